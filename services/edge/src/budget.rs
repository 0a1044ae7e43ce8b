//! How many bytes may go to senders who have not proved their address.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::clock::Now;

/// Parties that share a slot share a budget, so forged addresses can neither grow nor reset it.
const SLOTS: usize = 1 << 18;
const BURST: Duration = Duration::from_secs(1);

/// A leaky bucket, kept as the moment in nanoseconds at which it will have drained.
#[derive(Default)]
struct Bucket(AtomicU64);

impl Bucket {
    fn take(&self, cost: u64, now: u64) -> bool {
        let filled = |drained: u64| Some(drained.max(now) + cost).filter(|&end| fits(end, now));
        self.0.fetch_update(Relaxed, Relaxed, filled).is_ok()
    }

    fn holds(&self, cost: u64, now: u64) -> bool {
        fits(self.0.load(Relaxed).max(now) + cost, now)
    }
}

fn fits(drained: u64, now: u64) -> bool {
    drained <= now + BURST.as_nanos() as u64
}

fn cost(bytes: usize, per_second: NonZeroU32) -> u64 {
    (bytes as u64 * 1_000_000_000).div_ceil(per_second.get().into())
}

pub struct Budget {
    parties: Box<[Bucket]>,
    total: Bucket,
    party_rate: NonZeroU32,
    total_rate: NonZeroU32,
    hasher: RandomState,
}

impl Budget {
    /// The rates are bytes a second.
    pub fn new(party_rate: NonZeroU32, total_rate: NonZeroU32) -> Self {
        let parties = (0..SLOTS).map(|_| Bucket::default()).collect();
        Self {
            parties,
            total: Bucket::default(),
            party_rate,
            total_rate,
            hasher: RandomState::new(),
        }
    }

    pub fn spend(&self, party: IpAddr, bytes: usize, now: Now) -> bool {
        let (now, of_total) = (now.uptime.as_nanos() as u64, cost(bytes, self.total_rate));
        self.total.holds(of_total, now)
            && self.bucket(party).take(cost(bytes, self.party_rate), now)
            && self.total.take(of_total, now)
    }

    /// For a sender with an allowance of its own.
    pub fn spend_of_total(&self, bytes: usize, now: Now) -> bool {
        self.total.take(cost(bytes, self.total_rate), now.uptime.as_nanos() as u64)
    }

    pub fn has(&self, party: IpAddr, bytes: usize, now: Now) -> bool {
        let now = now.uptime.as_nanos() as u64;
        self.total.holds(cost(bytes, self.total_rate), now)
            && self.bucket(party).holds(cost(bytes, self.party_rate), now)
    }

    fn bucket(&self, party: IpAddr) -> &Bucket {
        &self.parties[self.hasher.hash_one(party) as usize % SLOTS]
    }
}
