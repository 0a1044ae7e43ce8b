//! Serves one UDP socket, on a thread of its own, many datagrams to a system call.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::os::fd::AsRawFd;

use nix::libc;
use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrStorage, recvmmsg};
use rustix::net::addr::SocketAddrArg;
use rustix::net::sockopt::{self, Ipv4PathMtuDiscovery, Ipv6PathMtuDiscovery};
use rustix::net::{AddressFamily, MMsgHdr, SendAncillaryBuffer, SendFlags, SocketType};
use tokio::runtime::Handle;

use crate::clock::Now;
use crate::front::{Front, Request, Wait};
use crate::telemetry::{Incident, Transport};

const BATCH: usize = 32;
pub const MAX_QUERY_BYTES: usize = 4096;
/// The kernel gives no more than net.core.rmem_max and wmem_max.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// Services that answer any datagram, and so would keep a loop going: echo, daytime, chargen, time.
const LOOPING_PORTS: [u16; 5] = [0, 7, 13, 19, 37];

pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = rustix::net::socket(family, SocketType::DGRAM, None)?;
    sockopt::set_socket_reuseport(&socket, true)?;
    sockopt::set_socket_recv_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
    sockopt::set_socket_send_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
    // As PowerDNS does: a forged ICMP message must not make us send fragments.
    match address {
        SocketAddr::V4(_) => sockopt::set_ip_mtu_discover(&socket, Ipv4PathMtuDiscovery::OMIT)?,
        SocketAddr::V6(_) => sockopt::set_ipv6_mtu_discover(&socket, Ipv6PathMtuDiscovery::OMIT)?,
    }
    rustix::net::bind(&socket, &address)?;
    Ok(socket.into())
}

/// How many datagrams the kernel has dropped because the socket's buffer was full.
pub fn unread(socket: &UdpSocket) -> u64 {
    let mut figures = [0u32; libc::SK_MEMINFO_DROPS as usize + 1];
    let (socket, mut length) = (socket.as_raw_fd(), size_of_val(&figures) as libc::socklen_t);
    // SAFETY: the kernel writes at most `length` bytes, and `figures` has that many.
    unsafe {
        libc::getsockopt(
            socket,
            libc::SOL_SOCKET,
            libc::SO_MEMINFO,
            figures.as_mut_ptr().cast(),
            &mut length,
        )
    };
    figures[libc::SK_MEMINFO_DROPS as usize].into()
}

pub fn serve(front: &'static Front, socket: &'static UdpSocket, runtime: Handle) {
    let mut headers = MultiHeaders::<SockaddrStorage>::preallocate(BATCH, None);
    let mut buffers = vec![[0; MAX_QUERY_BYTES]; BATCH];
    let (mut received, mut exchanges, mut replies, mut out) = (vec![], vec![], vec![], vec![]);
    let telemetry = &front.edge.telemetry;
    loop {
        let mut slices: Vec<_> =
            buffers.iter_mut().map(|buffer| [IoSliceMut::new(buffer)]).collect();
        let wait_for_one = MsgFlags::MSG_WAITFORONE;
        if let Ok(batch) =
            recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, wait_for_one, None)
        {
            received
                .extend(batch.map(|datagram| (datagram.bytes, datagram.address.and_then(peer))));
        }
        let now = Now::read();
        for ((length, from), buffer) in received.drain(..).zip(&buffers) {
            let request = from.and_then(|from| {
                Some((from, front.receive(&buffer[..length], from.ip(), Transport::Udp, now)?))
            });
            let Some((from, request)) = request else {
                telemetry.note(Incident::IgnoredMessages);
                continue;
            };
            match front.decide(&request) {
                Ok(outcome) => {
                    let start = out.len();
                    exchanges.push(front.reply(&request, &outcome, now, &mut out));
                    replies.push((from, start..out.len()));
                }
                Err(wait) => drop(runtime.spawn(reply_later(front, socket, from, request, wait))),
            }
        }
        telemetry.record(exchanges.drain(..));
        send(front, socket, &replies, &out);
        replies.clear();
        out.clear();
    }
}

async fn reply_later(
    front: &'static Front,
    socket: &UdpSocket,
    to: SocketAddr,
    request: Request,
    wait: Wait,
) {
    let (outcome, mut out) = (front.wait(&request, wait).await, Vec::new());
    front.edge.telemetry.record([front.reply(&request, &outcome, Now::read(), &mut out)]);
    send(front, socket, &[(to, 0..out.len())], &out);
}

fn peer(address: SockaddrStorage) -> Option<SocketAddr> {
    let ipv4 = address.as_sockaddr_in().map(|&address| SocketAddr::from(address));
    let peer = ipv4.or_else(|| address.as_sockaddr_in6().map(|&address| address.into()))?;
    (!LOOPING_PORTS.contains(&peer.port())).then_some(peer)
}

fn send(front: &Front, socket: &UdpSocket, replies: &[(SocketAddr, Range<usize>)], out: &[u8]) {
    let mut parts: Vec<_> = replies
        .iter()
        .map(|(to, place)| {
            (to.as_any(), [IoSlice::new(&out[place.clone()])], SendAncillaryBuffer::default())
        })
        .collect();
    let mut messages: Vec<_> = parts
        .iter_mut()
        .map(|(to, data, control)| MMsgHdr::new_with_addr(to, data, control))
        .collect();
    let mut done = 0;
    while done < messages.len() {
        // An error is the first message's alone, such as a forged address with no route.
        done += rustix::net::sendmmsg(socket, &mut messages[done..], SendFlags::DONTWAIT)
            .unwrap_or_else(|_| {
                front.edge.telemetry.note(Incident::UnsentReplies);
                1
            });
    }
}
