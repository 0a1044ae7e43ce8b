//! What goes to the database in one transaction. webapp/telemetry/sql/edge.sql reads the JSON.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ipnet::IpNet;
use serde_json::{Value, json};

use super::counts::{Counts, Measure};
use super::exchange::Subject;
use super::rows::Row;
use crate::clock::Now;

/// These bound what waits while the database is away.
const MAX_MINUTES: usize = 30;
const MAX_NETWORKS: usize = 10_000;
const MAX_ROWS: usize = 10_000;

/// What the numbers of a `Subject` stand for.
pub struct Names<'a> {
    pub edge: &'a str,
    pub servers: Vec<&'a str>,
    pub sources: Vec<&'a str>,
}

#[derive(Default)]
pub struct NetworkCounts {
    pub counts: Counts,
    /// The largest that it advertised over UDP.
    pub buffer: Option<u16>,
}

#[derive(Default)]
pub struct Report {
    minutes: BTreeMap<u64, HashMap<Subject, Counts>>,
    networks: HashMap<IpNet, NetworkCounts>,
    rows: Vec<Row>,
}

impl Report {
    pub(super) fn new(
        now: Now,
        subjects: HashMap<Subject, Counts>,
        networks: HashMap<IpNet, NetworkCounts>,
        rows: Vec<Row>,
    ) -> Self {
        let minute = (!subjects.is_empty()).then_some((now.unix.as_secs() / 60 * 60, subjects));
        Self { minutes: minute.into_iter().collect(), networks, rows }
    }

    pub fn is_empty(&self) -> bool {
        self.minutes.is_empty()
    }

    pub fn total(&self, measure: Measure) -> u64 {
        self.minutes.values().flat_map(|minute| minute.values()).map(|counts| counts[measure]).sum()
    }

    /// Gives how many rows were dropped. Counts never are: at worst they go to an earlier minute.
    pub fn absorb(&mut self, later: Self) -> usize {
        for (minute, subjects) in later.minutes {
            let last =
                self.minutes.keys().next_back().filter(|_| self.minutes.len() >= MAX_MINUTES);
            let ours = self.minutes.entry(last.copied().unwrap_or(minute)).or_default();
            for (subject, counts) in subjects {
                *ours.entry(subject).or_default() += &counts;
            }
        }
        let mut dropped = 0;
        for (network, theirs) in later.networks {
            if self.networks.len() >= MAX_NETWORKS && !self.networks.contains_key(&network) {
                dropped += 1;
                continue;
            }
            let ours = self.networks.entry(network).or_default();
            ours.counts += &theirs.counts;
            ours.buffer = ours.buffer.max(theirs.buffer);
        }
        self.rows.extend(later.rows);
        dropped + self.rows.drain(self.rows.len().min(MAX_ROWS)..).count()
    }

    /// Written piece by piece, since the whole as a tree would take ten times the memory.
    pub fn to_json(&self, names: &Names) -> String {
        let subject = |subject: &Subject| {
            let (server, source) = (names.servers[subject.server], names.sources[subject.source]);
            json!({"server": server, "source": source, "zone": subject.zone})
        };
        let measures = |counts: &Counts| counts.measures().collect::<BTreeMap<_, _>>();
        let tallies = self.minutes.iter().flat_map(|(minute, subjects)| {
            subjects.iter().map(move |(key, counts)| {
                let buckets: Vec<_> = counts.buckets().collect();
                json!({"minute": minute, "subject": subject(key), "counts": measures(counts), "buckets": buckets})
            })
        });
        let networks = self.networks.iter().map(|(network, NetworkCounts { counts, buffer })| {
            json!({"network": network, "buffer": buffer, "counts": measures(counts)})
        });
        let rows = self.rows.iter().map(|Row { exchange, sequel, weight }| {
            json!({
                "at": exchange.arrived.unix.as_secs_f64(),
                "subject": subject(&exchange.subject),
                "network": exchange.client.network(),
                "watched": exchange.watched,
                "type": exchange.qtype.map(|qtype| qtype.to_string()),
                "transport": exchange.transport,
                "buffer": exchange.buffer,
                "dnssec_ok": exchange.dnssec_ok,
                "cookie": exchange.cookie,
                "rcode": exchange.rcode.to_string(),
                "query_bytes": exchange.query_bytes,
                "full_bytes": exchange.full_bytes,
                "sent_bytes": exchange.sent_bytes,
                "cut": exchange.cut,
                "exceeded_mtu": exchange.mtu,
                "inferred": sequel.map(|sequel| sequel.kind),
                "after_ms": sequel.map(|sequel| sequel.after.as_micros() as f64 / 1000.0),
                "weight": weight,
            })
        });
        let (tallies, networks, rows) = (list(tallies), list(networks), list(rows));
        format!(r#"{{"tallies":[{tallies}],"networks":[{networks}],"rows":[{rows}]}}"#)
    }
}

fn list(items: impl Iterator<Item = Value>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}
