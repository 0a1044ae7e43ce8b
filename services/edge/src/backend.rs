//! One question to PowerDNS. It goes over UDP, because its TCP side answers one miss at a time.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use domain::base::Message;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UdpSocket};

use crate::wire::{MAX_MESSAGE_BYTES, Question};

/// Long enough for a denial that is signed online with SLH-DSA.
pub const TIMEOUT: Duration = Duration::from_secs(8);
/// The recursor drops a longer query that comes over UDP.
const MAX_UDP_QUERY_BYTES: usize = 512;

pub struct Backend {
    address: SocketAddr,
    /// A socket carries one question at a time, so large answers cannot overflow its buffer.
    idle: Mutex<Vec<UdpSocket>>,
}

impl Backend {
    pub fn new(address: SocketAddr) -> Self {
        Self { address, idle: Mutex::default() }
    }

    pub async fn ask(&self, question: &Question) -> io::Result<Vec<u8>> {
        let mut query = question.message().to_vec();
        query[..2].copy_from_slice(&fastrand::u16(..).to_be_bytes());
        let exchange = async {
            if query.len() <= MAX_UDP_QUERY_BYTES {
                let answer = self.over_udp(&query).await?;
                if Message::from_slice(&answer).is_ok_and(|message| !message.header().tc()) {
                    return Ok(answer);
                }
            }
            self.over_tcp(&query).await
        };
        let answer = tokio::time::timeout(TIMEOUT, exchange).await??;
        if !answer.starts_with(&query[..2]) {
            return Err(ErrorKind::InvalidData.into());
        }
        Ok(answer)
    }

    async fn over_udp(&self, query: &[u8]) -> io::Result<Vec<u8>> {
        let idle = self.idle.lock().pop();
        let socket = match idle {
            Some(socket) => socket,
            None => {
                let socket = UdpSocket::bind(any_address_like(self.address.ip())).await?;
                socket.connect(self.address).await?;
                socket
            }
        };
        socket.send(query).await?;
        let mut answer = Vec::with_capacity(MAX_MESSAGE_BYTES);
        socket.recv_buf(&mut answer).await?;
        self.idle.lock().push(socket);
        Ok(answer)
    }

    async fn over_tcp(&self, query: &[u8]) -> io::Result<Vec<u8>> {
        let mut stream = TcpStream::connect(self.address).await?;
        stream.write_all(&[&(query.len() as u16).to_be_bytes(), query].concat()).await?;
        let mut answer = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut answer).await?;
        Ok(answer)
    }
}

pub fn any_address_like(address: IpAddr) -> SocketAddr {
    match address {
        IpAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        IpAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}
