//! Infers that a query is the sequel of an earlier one: the same question, from the same network,
//! soon after a reply that was truncated or fragmented.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::HashMap;
use ipnet::IpNet;
use serde::Serialize;

use super::exchange::{Exchange, Subject, Transport};
use crate::policy::Cut;

const WINDOW: Duration = Duration::from_secs(10);
/// Of truncations, and as many again of fragmented replies.
const MAX_FOLLOWED: usize = 50_000;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SequelKind {
    TcpFallback,
    RepeatedUnchanged,
    RepeatedSmaller,
    RepeatedOverTcp,
}

#[derive(Clone, Copy)]
pub struct Sequel {
    pub kind: SequelKind,
    pub after: Duration,
}

/// By network and not by address, because a resolver may have several.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub subject: Subject,
    pub network: IpNet,
    question: u64,
}

#[derive(Default)]
struct Truncations {
    in_window: u32,
    /// How many of those have had their TCP query.
    retried: u32,
    latest: Duration,
}

struct Fragments {
    sent: Duration,
    buffer: Option<u16>,
}

#[derive(Default)]
pub struct Joins {
    truncated: HashMap<Key, Truncations>,
    oldest_first: VecDeque<(Duration, Key)>,
    fragmented: HashMap<Key, Fragments>,
}

impl Joins {
    /// Also gives whether the exchange called for following, and there was no room to.
    pub fn add(&mut self, exchange: &Exchange, network: IpNet) -> (Option<Sequel>, bool) {
        let Some(question) = exchange.question else { return (None, exchange.cut.is_some()) };
        let key = Key { subject: exchange.subject, network, question };
        let sequel = self.fallback(&key, exchange).or_else(|| self.repeat(&key, exchange));
        (sequel, !self.follow(key, exchange))
    }

    /// Calls `never_retried` for each truncation whose time is up.
    pub fn expire(&mut self, uptime: Duration, mut never_retried: impl FnMut(Key)) {
        self.fragmented.retain(|_, fragments| uptime < fragments.sent + WINDOW);
        while let Some(&(at, key)) = self.oldest_first.front()
            && uptime >= at + WINDOW
        {
            self.oldest_first.pop_front();
            if let Entry::Occupied(mut entry) = self.truncated.entry(key) {
                let truncations = entry.get_mut();
                truncations.in_window -= 1;
                match truncations.retried {
                    0 => never_retried(key),
                    _ => truncations.retried -= 1,
                }
                if truncations.in_window == 0 {
                    entry.remove();
                }
            }
        }
    }

    /// One TCP query answers for one truncation.
    fn fallback(&mut self, key: &Key, exchange: &Exchange) -> Option<Sequel> {
        if exchange.transport != Transport::Tcp {
            return None;
        }
        let waiting = self.truncated.get_mut(key).filter(|all| all.retried < all.in_window)?;
        let sequel = soon_after(waiting.latest, exchange, SequelKind::TcpFallback)?;
        waiting.retried += 1;
        Some(sequel)
    }

    fn repeat(&mut self, key: &Key, exchange: &Exchange) -> Option<Sequel> {
        let fragments = self.fragmented.remove(key)?;
        let kind = match exchange.transport {
            Transport::Tcp => SequelKind::RepeatedOverTcp,
            Transport::Udp if exchange.buffer < fragments.buffer => SequelKind::RepeatedSmaller,
            Transport::Udp => SequelKind::RepeatedUnchanged,
        };
        soon_after(fragments.sent, exchange, kind)
    }

    fn follow(&mut self, key: Key, exchange: &Exchange) -> bool {
        let at = exchange.replied;
        if let Some(cut) = exchange.cut {
            // A flood is soon cut for these reasons, and must leave room for the rest.
            let is_suspect = matches!(cut, Cut::Budget | Cut::Busy | Cut::Any);
            if self.oldest_first.len() >= MAX_FOLLOWED / if is_suspect { 2 } else { 1 } {
                return false;
            }
            self.oldest_first.push_back((at, key));
            let truncations = self.truncated.entry(key).or_default();
            truncations.in_window += 1;
            truncations.latest = at;
        } else if exchange.mtu.is_some() {
            if self.fragmented.len() >= MAX_FOLLOWED {
                return false;
            }
            self.fragmented.insert(key, Fragments { sent: at, buffer: exchange.buffer });
        }
        true
    }
}

fn soon_after(earlier: Duration, exchange: &Exchange, kind: SequelKind) -> Option<Sequel> {
    let after = exchange.arrived.uptime.saturating_sub(earlier);
    (after <= WINDOW).then_some(Sequel { kind, after })
}
