//! Counts every exchange, joins each with what came before it, and hands that to PostgreSQL.
//!
//! Those who answer only add to a ledger in memory. Nothing there waits for the database.

mod counts;
mod delivery;
mod exchange;
mod joins;
mod ledger;
mod report;
mod rows;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use strum::{EnumCount, IntoStaticStr, VariantArray};

pub use counts::Measure;
pub use delivery::deliver_until;
pub use exchange::{Exchange, Subject, Transport, Watched};
pub use ledger::Ledger;
pub use report::{Names, Report};

use crate::wire::Question;

pub type Health = BTreeMap<&'static str, u64>;

/// What the edge let go, since it started.
#[derive(Clone, Copy, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Incident {
    IgnoredMessages,
    UnsentReplies,
    EvictedConnections,
    DroppedRows,
}

#[derive(Default)]
pub struct Telemetry {
    ledger: Mutex<Ledger>,
    incidents: [AtomicU64; Incident::COUNT],
    hasher: RandomState,
}

impl Telemetry {
    pub fn record(&self, exchanges: impl IntoIterator<Item = Exchange>) {
        let mut ledger = self.ledger.lock();
        exchanges.into_iter().for_each(|exchange| ledger.record(exchange));
    }

    pub fn note(&self, incident: Incident) {
        self.incidents[incident as usize].fetch_add(1, Relaxed);
    }

    /// Stands for a name and a type, so that the joins need keep no names.
    pub fn fingerprint(&self, question: &Question) -> u64 {
        self.hasher.hash_one(question.section())
    }

    pub fn health(&self) -> Health {
        let count = |&incident: &Incident| {
            (incident.into(), self.incidents[incident as usize].load(Relaxed))
        };
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let memory = |field| {
            let kilobytes =
                status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
            kilobytes.and_then(|text: &str| text.trim().parse::<u64>().ok()).unwrap_or(0) << 10
        };
        let memories =
            [("memory_bytes", memory("VmRSS:")), ("peak_memory_bytes", memory("VmHWM:"))];
        Incident::VARIANTS.iter().map(count).chain(memories).collect()
    }
}
