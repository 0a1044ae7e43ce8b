//! Who is asking.

use std::net::IpAddr;

use ipnet::IpNet;

/// Which of the test bed's own parts sent a query, counted from 1; 0 is everyone else.
pub type Source = usize;
pub const PUBLIC: Source = 0;

#[derive(Clone, Copy)]
pub struct Client {
    pub address: IpAddr,
    pub source: Source,
    pub listed: bool,
}

impl Client {
    /// The unit that shares a budget, a queue and a part of the connections.
    pub fn party(&self) -> IpAddr {
        if self.listed { self.address } else { self.cut(24, 56).addr() }
    }

    /// All that is ever stored of an address.
    pub fn network(&self) -> IpNet {
        self.cut(24, 48)
    }

    fn cut(&self, ipv4_bits: u8, ipv6_bits: u8) -> IpNet {
        let bits = if self.address.is_ipv4() { ipv4_bits } else { ipv6_bits };
        IpNet::new_assert(self.address, bits).trunc()
    }
}
