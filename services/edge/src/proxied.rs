//! Takes the connections that dnsdist makes for its DoT and DoH clients.

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::Duration;

use proxy_header::{Error, ParseConfig, ProxyHeader};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::front::Front;
use crate::tcp::{Connection, accept_each};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_HEADER_BYTES: usize = 512;
const VERSION_2: ParseConfig = ParseConfig { include_tlvs: false, allow_v1: false, allow_v2: true };

pub async fn serve(front: &'static Front, listener: TcpListener) {
    accept_each(front.edge, listener, move |mut stream, proxy| async move {
        let mut input = Vec::new();
        let client = timeout(PATIENCE, named_client(&mut stream, &mut input)).await??;
        Connection { front, stream, from: client.unwrap_or(proxy), input }.serve().await
    })
    .await;
}

/// None where the proxy asks for itself. What follows the header stays in `input`.
async fn named_client(stream: &mut TcpStream, input: &mut Vec<u8>) -> io::Result<Option<IpAddr>> {
    while input.len() < MAX_HEADER_BYTES && stream.read_buf(input).await? > 0 {
        match ProxyHeader::parse(input, VERSION_2) {
            Ok((header, length)) => {
                let client = header.proxied_address().map(|a| a.source.ip().to_canonical());
                input.drain(..length);
                return Ok(client);
            }
            Err(Error::BufferTooShort) => {}
            Err(_) => break,
        }
    }
    Err(ErrorKind::InvalidData.into())
}
