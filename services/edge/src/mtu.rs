//! Whether a datagram is too large for the link that it leaves by.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::{IpAddr, UdpSocket};

use rustix::net::sockopt::{ip_mtu, ipv6_mtu};

use crate::backend::any_address_like;
use crate::clock::Now;

const MAX_REMEMBERED: usize = 4096;

/// What the kernel said in one second of uptime.
type Remembered = (u64, HashMap<IpAddr, Option<u32>>);

thread_local!(static MTUS: RefCell<Remembered> = RefCell::default());

/// Gives the MTU only if it is exceeded.
pub fn exceeded(payload: usize, to: IpAddr, now: Now) -> Option<u32> {
    // The IP and UDP headers, and the packet that every link carries (RFC 791, RFC 8200 §5).
    let (headers, always_fits) = if to.is_ipv4() { (28, 576) } else { (48, 1280) };
    let packet = (payload + headers) as u32;
    if packet <= always_fits {
        return None;
    }
    let mtu = MTUS.with_borrow_mut(|(second, mtus)| {
        if *second != now.uptime.as_secs() || mtus.len() >= MAX_REMEMBERED {
            *second = now.uptime.as_secs();
            mtus.clear();
        }
        *mtus.entry(to).or_insert_with(|| of_route(to))
    });
    mtu.filter(|&mtu| packet > mtu)
}

fn of_route(to: IpAddr) -> Option<u32> {
    // Connecting a UDP socket picks the route and sends nothing.
    let socket = UdpSocket::bind(any_address_like(to)).ok()?;
    socket.connect((to, 53)).ok()?;
    if to.is_ipv4() { ip_mtu(&socket) } else { ipv6_mtu(&socket) }.ok()
}
