//! Lets a browser prove that a name resolved: it connects here and names the host in its TLS
//! ClientHello. There is no certificate, so the handshake goes no further.

use std::time::Duration;

use rustls::server::Acceptor;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::clock::Now;
use crate::server::Edge;
use crate::tcp::accept_each;

const PATIENCE: Duration = Duration::from_secs(5);
/// A ClientHello with a post-quantum key share takes about 2,000 bytes.
const MAX_HELLO_BYTES: u64 = 8192;
/// A fatal handshake_failure (RFC 8446 §6). After a bare close, browsers would try again.
const ALERT: [u8; 7] = [21, 3, 3, 0, 2, 2, 40];

pub async fn serve(edge: &'static Edge, listener: TcpListener) {
    accept_each(edge, listener, move |mut stream, _| async move {
        let host = timeout(PATIENCE, host_named(&mut stream)).await.ok().flatten();
        let host = host.unwrap_or_default();
        let now = Now::read();
        if let Some(run) = host.split('.').find_map(|label| edge.runs.get(label.as_bytes(), now)) {
            run.note_hello(&host);
        }
        stream.write_all(&ALERT).await
    })
    .await;
}

async fn host_named(stream: &mut TcpStream) -> Option<String> {
    let (mut acceptor, mut stream) = (Acceptor::default(), stream.take(MAX_HELLO_BYTES));
    let mut buffer = [0; 1024];
    loop {
        let length = stream.read(&mut buffer).await.ok().filter(|&length| length > 0)?;
        let mut unread = &buffer[..length];
        while !unread.is_empty() {
            acceptor.read_tls(&mut unread).ok()?;
        }
        if let Some(accepted) = acceptor.accept().ok()? {
            return accepted.client_hello().server_name().map(str::to_ascii_lowercase);
        }
    }
}
