//! Where answers come from: the cache, or else one query to PowerDNS for all who wait for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use domain::base::iana::OptRcode;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::admission::{Admission, Asker, Turn};
use crate::backend::{self, Backend};
use crate::cache::{Cache, Cached};
use crate::clock::Now;
use crate::config::FrontConfig;
use crate::wire::{Answer, Question, is_at_or_below};

/// How long a client waits for a new answer when there is an old one to give.
const PATIENCE: Duration = Duration::from_millis(20);
/// Turns for one party, and for all. The recursor spends its time waiting, so it takes more.
const AUTHORITATIVE_TURNS: (usize, usize) = (8, 48);
const RECURSIVE_TURNS: (usize, usize) = (32, 192);

/// Closes without a value if PowerDNS gives no answer.
type Flight = watch::Receiver<Option<Arc<Answer>>>;

pub struct Upstream {
    backend: Backend,
    pub cache: Option<Cache>,
    pub admission: Admission,
    flights: Mutex<HashMap<Question, Flight>>,
    pub asked: AtomicU64,
    pub failed: AtomicU64,
}

impl Upstream {
    pub fn new(config: &FrontConfig) -> Self {
        let (party, all) = if config.recursive { RECURSIVE_TURNS } else { AUTHORITATIVE_TURNS };
        let bytes = u64::from(config.cache_megabytes) << 20;
        Self {
            backend: Backend::new(config.backend),
            cache: (bytes > 0).then(|| Cache::new(bytes)),
            admission: Admission::new(party, all),
            flights: Mutex::default(),
            asked: 0.into(),
            failed: 0.into(),
        }
    }

    pub fn cached(&self, question: &Question, now: Now) -> Cached {
        self.cache.as_ref().map_or(Cached::Missing, |cache| cache.get(question, now))
    }

    pub async fn fetch(
        &'static self,
        question: &Question,
        asker: Asker,
        old: Option<Arc<Answer>>,
    ) -> Option<Arc<Answer>> {
        let fetching = async {
            let turn = self.admission.turn(asker).await?;
            let came_meanwhile = self.cache.as_ref().and_then(|c| c.get_new(question, Now::read()));
            if came_meanwhile.is_some() {
                return came_meanwhile;
            }
            self.flight(question, turn).wait_for(Option::is_some).await.ok()?.clone()
        };
        let patience = if old.is_some() { PATIENCE } else { backend::TIMEOUT };
        match timeout(patience, fetching).await {
            Ok(Some(answer)) if answer.rcode != OptRcode::SERVFAIL || old.is_none() => Some(answer),
            _ => old,
        }
    }

    /// Once this returns, no query that arrives gets an answer from before it.
    pub fn flush(&self, top: &[u8]) {
        self.flights.lock().retain(|question, _| !is_at_or_below(question.name(), top));
        if let Some(cache) = &self.cache {
            cache.flush(top);
        }
    }

    fn flight(&'static self, question: &Question, turn: Turn) -> Flight {
        let mut flights = self.flights.lock();
        let take_off = || {
            let (sender, flight) = watch::channel(None);
            // A task of its own, so that a client that hangs up does not free its turn early.
            tokio::spawn(self.fly(question.clone(), sender, turn));
            flight
        };
        flights.entry(question.clone()).or_insert_with(take_off).clone()
    }

    async fn fly(&self, question: Question, sender: watch::Sender<Option<Arc<Answer>>>, _: Turn) {
        let bytes = self.backend.ask(&question).await.unwrap_or_default();
        let answer = Answer::parse(&bytes, &question).map(Arc::new);

        self.asked.fetch_add(1, Relaxed);
        self.failed.fetch_add(answer.is_none().into(), Relaxed);

        let mut flights = self.flights.lock();
        // If a flush has dropped this flight, its answer may be of the zone as it was.
        if flights.get(&question).is_some_and(|flight| flight.same_channel(&sender.subscribe())) {
            flights.remove(&question);
            match (&self.cache, &answer) {
                (Some(cache), Some(answer)) if answer.is_conclusive() => {
                    cache.put(&question, answer.clone(), Now::read());
                }
                (Some(cache), Some(answer)) if answer.rcode != OptRcode::SERVFAIL => {
                    cache.remove(&question);
                }
                _ => {}
            }
        }
        sender.send_replace(answer);
    }
}
