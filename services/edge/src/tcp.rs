//! Serves TCP: many queries on a connection, each answered as soon as it can be (RFC 7766 §6.2.1.1).

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::clock::Now;
use crate::front::{Front, Outcome, Request};
use crate::server::Edge;
use crate::telemetry::{Exchange, Incident, Transport};
use crate::udp::MAX_QUERY_BYTES;

/// From the last whole query or reply, so a client that sends a byte at a time gains nothing.
const IDLE: Duration = Duration::from_secs(10);
const STALL: Duration = Duration::from_secs(5);
const BACKLOG: u32 = 4096;
/// Fixed, so that one answer always fits, and a client that does not read can hold no more.
const SEND_BUFFER_BYTES: u32 = 128 << 10;
const READ_BYTES: usize = 1024;
const WRITE_BYTES: usize = 60_000;
const MAX_WAITING: usize = 8;

// Replies are put together here, so that an idle connection holds no buffer.
thread_local!(static BATCH: RefCell<(Vec<u8>, Vec<Exchange>)> = RefCell::default());

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Connections inherit these.
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(front: &'static Front, listener: TcpListener) {
    accept_each(front.edge, listener, move |stream, from| async move {
        Connection { front, stream, from, input: Vec::new() }.serve().await
    })
    .await;
}

/// Each connection counts against the edge's bound, and is cut short if it must make room.
pub async fn accept_each<Served: Future<Output = io::Result<()>> + Send + 'static>(
    edge: &'static Edge,
    listener: TcpListener,
    serve: impl Fn(TcpStream, IpAddr) -> Served,
) {
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        let Some(client) = edge.client(from.ip(), &edge.directory.load()) else {
            edge.telemetry.note(Incident::IgnoredMessages);
            continue;
        };
        let party = client.party();
        let (mut admitted, served) = (edge.connections.admit(party), serve(stream, from.ip()));
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = &mut admitted.evicted => edge.telemetry.note(Incident::EvictedConnections),
                _ = served => {}
            }
            drop(admitted);
        });
    }
}

pub struct Connection {
    pub front: &'static Front,
    pub stream: TcpStream,
    pub from: IpAddr,
    pub input: Vec<u8>,
}

impl Connection {
    pub async fn serve(&mut self) -> io::Result<()> {
        // Tasks of their own, or a client that stops reading would sit on its turns at PowerDNS.
        let (front, mut waiting, mut is_open) = (self.front, JoinSet::new(), true);
        let (mut ready, mut active_at) = (Vec::new(), Instant::now());
        let mut idle = std::pin::pin!(sleep(IDLE));
        loop {
            let (now, mut taken, mut bytes) = (Now::read(), 0, 0);
            while waiting.len() < MAX_WAITING
                && bytes < WRITE_BYTES
                && let Some(message) = next_message(&self.input[taken..])?
            {
                taken += 2 + message.len();
                let Some(request) = front.receive(message, self.from, Transport::Tcp, now) else {
                    front.edge.telemetry.note(Incident::IgnoredMessages);
                    return Ok(());
                };
                match front.decide(&request) {
                    Ok(outcome) => {
                        bytes += outcome.bytes();
                        ready.push((request, outcome));
                    }
                    Err(wait) => drop(waiting.spawn(async move {
                        let outcome = front.wait(&request, wait).await;
                        (request, outcome)
                    })),
                }
            }
            self.input.drain(..taken);
            if !ready.is_empty() {
                self.write(std::mem::take(&mut ready), now).await?;
                active_at = Instant::now();
                if bytes >= WRITE_BYTES {
                    tokio::task::consume_budget().await;
                    continue;
                }
            }
            if !is_open && waiting.is_empty() {
                return Ok(());
            }
            self.input.reserve(READ_BYTES);
            tokio::select! {
                biased;
                Some(done) = waiting.join_next() => ready.push(done?),
                read = self.stream.read_buf(&mut self.input), if is_open && waiting.len() < MAX_WAITING => {
                    is_open = read? > 0;
                }
                () = &mut idle, if waiting.is_empty() => {
                    if active_at.elapsed() >= IDLE {
                        return Ok(());
                    }
                    idle.as_mut().reset(active_at + IDLE);
                }
            }
        }
    }

    async fn write(&mut self, ready: Vec<(Request, Outcome)>, now: Now) -> io::Result<()> {
        let edge = self.front.edge;
        let unsent = BATCH.with_borrow_mut(|(out, exchanges)| {
            out.clear();
            for (request, outcome) in ready {
                exchanges.push(self.front.reply(&request, &outcome, now, out));
            }
            edge.telemetry.record(exchanges.drain(..));
            let flags = rustix::net::SendFlags::NOSIGNAL;
            out[rustix::net::send(&self.stream, out, flags).unwrap_or(0)..].to_vec()
        });
        if unsent.is_empty() {
            return Ok(());
        }
        if let Ok(_stalled) = edge.connections.stalled.try_acquire()
            && let Ok(written) = timeout(STALL, self.stream.write_all(&unsent)).await
        {
            return written;
        }
        edge.telemetry.note(Incident::EvictedConnections);
        // Or the kernel would go on holding what is queued.
        self.stream.set_zero_linger()?;
        Err(ErrorKind::TimedOut.into())
    }
}

fn next_message(input: &[u8]) -> io::Result<Option<&[u8]>> {
    let Some((length, rest)) = input.split_first_chunk() else { return Ok(None) };
    match usize::from(u16::from_be_bytes(*length)) {
        length @ ..=MAX_QUERY_BYTES => Ok(rest.get(..length)),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}
