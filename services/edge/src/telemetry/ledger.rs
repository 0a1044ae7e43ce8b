//! The counts since they were last collected.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use ipnet::IpNet;

use super::counts::{Counts, Measure};
use super::exchange::{Exchange, Subject, Transport};
use super::joins::Joins;
use super::report::{NetworkCounts, Report};
use super::rows::Sample;
use crate::clients::PUBLIC;
use crate::clock::Now;

/// How many networks are counted singly in a day. Forged addresses can take only half.
const NETWORKS_A_DAY: usize = 5000;
const DAY_SECONDS: u64 = 86_400;

#[derive(Default)]
pub struct Ledger {
    subjects: HashMap<Subject, Counts>,
    networks: HashMap<IpNet, NetworkCounts>,
    sample: Sample,
    joins: Joins,
    day: u64,
    networks_of_the_day: HashSet<IpNet>,
}

impl Ledger {
    pub fn record(&mut self, exchange: Exchange) {
        let network = exchange.client.network();
        let (sequel, is_not_followed) = self.joins.add(&exchange, network);
        let add_to = |counts: &mut Counts| {
            counts.add(&exchange, sequel);
            counts[Measure::NotFollowed] += u64::from(is_not_followed);
        };
        add_to(self.subjects.entry(exchange.subject).or_default());
        if is_listed_by_network(exchange.subject)
            && let Some(listed) = self.network(network, exchange.is_proved)
        {
            add_to(&mut listed.counts);
            if exchange.transport == Transport::Udp {
                listed.buffer = listed.buffer.max(exchange.buffer);
            }
        }
        self.sample.offer(exchange, sequel);
    }

    pub fn collect(&mut self, now: Now) -> Report {
        self.joins.expire(now.uptime, |key| {
            self.subjects.entry(key.subject).or_default()[Measure::NeverRetried] += 1;
            if is_listed_by_network(key.subject) && self.networks_of_the_day.contains(&key.network)
            {
                self.networks.entry(key.network).or_default().counts[Measure::NeverRetried] += 1;
            }
        });
        let day = now.unix.as_secs() / DAY_SECONDS;
        if std::mem::replace(&mut self.day, day) < day {
            self.networks_of_the_day =
                self.networks.keys().copied().take(NETWORKS_A_DAY / 4).collect();
        }
        let (subjects, networks) =
            (std::mem::take(&mut self.subjects), std::mem::take(&mut self.networks));
        Report::new(now, subjects, networks, std::mem::take(&mut self.sample).into_rows().collect())
    }

    fn network(&mut self, network: IpNet, is_proved: bool) -> Option<&mut NetworkCounts> {
        match self.networks.entry(network) {
            Entry::Occupied(entry) => Some(entry.into_mut()),
            Entry::Vacant(entry) => {
                let known = &mut self.networks_of_the_day;
                if known.len() < NETWORKS_A_DAY / if is_proved { 1 } else { 2 } {
                    known.insert(network);
                }
                known.contains(&network).then(|| entry.insert(NetworkCounts::default()))
            }
        }
    }
}

/// Those who ask our recursor are people, not resolvers.
fn is_listed_by_network(subject: Subject) -> bool {
    subject.source == PUBLIC && !subject.is_recursive
}
