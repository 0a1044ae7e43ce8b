//! The probes that are under way: what their secret names may draw, and all that was seen of them.
//!
//! A verdict needs every exchange at once, so these are kept whole in memory and never sampled.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwap;
use domain::base::Name;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::clock::Now;
use crate::policy::SAFE_BYTES;
use crate::telemetry::Exchange;
use crate::wire::{first_label, suffixes};

/// A name belongs to a run if one of its labels starts with the run's secret.
pub type Secret = [u8; 12];

pub const LIFETIME: Duration = Duration::from_secs(120);
pub const MAX_RUNS: usize = 300;
/// What a run may draw over UDP without a cookie, apart from its network's budget.
pub const LARGE_ANSWERS: usize = 20;
pub const SMALL_ANSWER_BYTES: usize = 400_000;
/// Several times what the most talkative resolver causes.
const MAX_LOG_BYTES: usize = 600_000;

pub struct Run {
    opened: Now,
    large_answers: AtomicUsize,
    small_answer_bytes: AtomicUsize,
    log: Mutex<Log>,
}

/// The items of a JSON list, each with a comma before it.
#[derive(Default)]
struct Log {
    exchanges: String,
    hellos: String,
}

impl Log {
    fn is_full(&self) -> bool {
        self.exchanges.len() + self.hellos.len() >= MAX_LOG_BYTES
    }
}

impl Run {
    pub fn draw(&self, bytes: usize) -> bool {
        let (left, cost) = if bytes > SAFE_BYTES.into() {
            (&self.large_answers, 1)
        } else {
            (&self.small_answer_bytes, bytes)
        };
        left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(cost)).is_ok()
    }

    pub fn can_draw(&self) -> bool {
        self.small_answer_bytes.load(Relaxed) >= SAFE_BYTES.into()
    }

    pub fn note_exchange(&self, server: &str, name: &[u8], exchange: &Exchange) {
        self.note(
            |log| &mut log.exchanges,
            || {
                json!({
                    "at_ms": self.millis(exchange.arrived.uptime),
                    "replied_ms": self.millis(exchange.replied),
                    "address": exchange.client.address,
                    "name": Name::from_slice(name).map(|n| n.fmt_with_dot().to_string()).ok(),
                    "server": server,
                    "type": exchange.qtype.map(|qtype| qtype.to_string()),
                    "transport": exchange.transport,
                    "buffer": exchange.buffer,
                    "cookie": exchange.cookie,
                    "rcode": exchange.rcode.to_string(),
                    "bytes": exchange.full_bytes,
                    "cut": exchange.cut,
                    "exceeded_mtu": exchange.mtu,
                })
            },
        );
    }

    /// A browser connected to this host, and so had resolved it.
    pub fn note_hello(&self, host: &str) {
        self.note(|log| &mut log.hellos, || format!("{host}.").into());
    }

    pub fn to_json(&self) -> String {
        let log = self.log.lock();
        let [exchanges, hellos] = [&log.exchanges, &log.hellos].map(|l| l.trim_start_matches(','));
        // The time of day lets the logs of several edges be put in one order.
        let (is_whole, opened) = (!log.is_full(), self.opened.unix.as_millis());
        let lists = format!(r#""exchanges":[{exchanges}],"hellos":[{hellos}]"#);
        format!(r#"{{"is_whole":{is_whole},"opened_ms":{opened},{lists}}}"#)
    }

    fn note(&self, list: impl FnOnce(&mut Log) -> &mut String, item: impl FnOnce() -> Value) {
        let mut log = self.log.lock();
        if !log.is_full() {
            list(&mut log).push_str(&format!(",{}", item()));
        }
    }

    fn millis(&self, uptime: Duration) -> u128 {
        uptime.saturating_sub(self.opened.uptime).as_millis()
    }

    fn is_live(&self, now: Now) -> bool {
        now.uptime < self.opened.uptime + LIFETIME
    }
}

/// One thread opens and closes runs.
#[derive(Default)]
pub struct Runs(ArcSwap<HashMap<Secret, Arc<Run>>>);

impl Runs {
    /// False if too many are under way. Opening a run again does not renew what it may draw.
    pub fn open(&self, secret: Secret, now: Now) -> bool {
        let mut runs = self.live(now);
        let has_room = runs.len() < MAX_RUNS;
        if has_room {
            runs.entry(secret).or_insert_with(|| {
                Arc::new(Run {
                    opened: now,
                    large_answers: LARGE_ANSWERS.into(),
                    small_answer_bytes: SMALL_ANSWER_BYTES.into(),
                    log: Mutex::default(),
                })
            });
            self.0.store(runs.into());
        }
        has_room
    }

    pub fn close(&self, secret: &Secret, now: Now) {
        let mut runs = self.live(now);
        runs.remove(secret);
        self.0.store(runs.into());
    }

    /// Forgets the runs that their clients left, and the addresses in them.
    pub fn sweep(&self, now: Now) {
        self.0.store(self.live(now).into());
    }

    pub fn get(&self, label: &[u8], now: Now) -> Option<Arc<Run>> {
        let secret: &Secret = label.first_chunk()?;
        self.0.load().get(secret).filter(|run| run.is_live(now)).cloned()
    }

    /// `name` is in wire form and lower case.
    pub fn in_name(&self, name: &[u8], now: Now) -> Option<Arc<Run>> {
        suffixes(name).find_map(|suffix| self.get(first_label(suffix), now))
    }

    fn live(&self, now: Now) -> HashMap<Secret, Arc<Run>> {
        let mut runs = HashMap::clone(&self.0.load());
        runs.retain(|_, run| run.is_live(now));
        runs
    }
}
