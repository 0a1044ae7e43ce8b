//! Whole answers, bounded by bytes.

use std::hash::RandomState;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::RwLock;
use quick_cache::sync::DefaultLifecycle;
use quick_cache::{Equivalent, Weighter};

use crate::clock::Now;
use crate::denials::Denials;
use crate::wire::{Answer, Gap, Question, is_at_or_below, suffixes};

/// A publication flushes the cache, so this only bounds how long an edit by hand goes unseen.
const FRESH: Duration = Duration::from_secs(20);
/// While PowerDNS or its database is down, the last answer is better than none (RFC 8767).
const USABLE: Duration = Duration::from_secs(3600);
const BETWEEN_RENEWALS: Duration = Duration::from_secs(2);
const ENTRY_OVERHEAD_BYTES: usize = 400;
const USUAL_ENTRY_BYTES: u64 = 2048;

pub enum Cached {
    Fresh(Arc<Answer>),
    /// The caller should ask PowerDNS, and use this if no answer comes.
    Old(Arc<Answer>),
    Missing,
}

/// With a gap, it stands for each child of the question's name in that gap.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key(Question, Option<Arc<Gap>>);

#[derive(Hash)]
struct Exactly<'a>(&'a Question, Option<Arc<Gap>>);

impl Equivalent<Key> for Exactly<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        *self.0 == key.0 && self.1 == key.1
    }
}

struct Entry {
    answer: Arc<Answer>,
    fetched: Duration,
    renew_at_millis: AtomicU64,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Arc<Entry>> for ByBytes {
    fn weight(&self, key: &Key, entry: &Arc<Entry>) -> u64 {
        (key.0.message().len() + entry.answer.bytes() + ENTRY_OVERHEAD_BYTES) as u64
    }
}

pub struct Cache {
    entries: quick_cache::sync::Cache<Key, Arc<Entry>, ByBytes, RandomState>,
    denials: RwLock<Denials>,
}

impl Cache {
    pub fn new(bytes: u64) -> Self {
        let count = (bytes / USUAL_ENTRY_BYTES) as usize;
        let (hasher, lifecycle) = (RandomState::new(), DefaultLifecycle::default());
        let entries = quick_cache::sync::Cache::with(count, bytes, ByBytes, hasher, lifecycle);
        Self { entries, denials: RwLock::default() }
    }

    /// An old entry is given as such to one caller at a time; the others take it as it is.
    pub fn get(&self, question: &Question, now: Now) -> Cached {
        let Some(entry) = self.entry(question).filter(|entry| now.uptime < entry.fetched + USABLE)
        else {
            return Cached::Missing;
        };
        let postpone =
            |due| (millis(now.uptime) >= due).then(|| millis(now.uptime + BETWEEN_RENEWALS));
        match entry.renew_at_millis.fetch_update(Relaxed, Relaxed, postpone) {
            Ok(_) => Cached::Old(entry.answer.clone()),
            Err(_) => Cached::Fresh(entry.answer.clone()),
        }
    }

    pub fn get_new(&self, question: &Question, now: Now) -> Option<Arc<Answer>> {
        let entry = self.entry(question).filter(|entry| now.uptime < entry.fetched + FRESH)?;
        Some(entry.answer.clone())
    }

    pub fn put(&self, question: &Question, answer: Arc<Answer>, now: Now) {
        self.remove(question);
        let key = match answer.gap() {
            Some(gap) => {
                self.denials.write().add(question.name(), gap.clone());
                Key(question.about_parent(), Some(gap.clone()))
            }
            None => Key(question.clone(), None),
        };
        let renew_at_millis = millis(now.uptime + FRESH).into();
        self.entries.insert(key, Arc::new(Entry { answer, fetched: now.uptime, renew_at_millis }));
    }

    pub fn remove(&self, question: &Question) {
        self.entries.remove(&Exactly(question, None));
        if let Some(key) = self.gap_key(question) {
            self.entries.remove(&key);
        }
    }

    /// Forgets all at and below a name, and the denials that could cover it.
    pub fn flush(&self, top: &[u8]) {
        let is_affected =
            |name: &[u8]| is_at_or_below(name, top) || Some(name) == suffixes(top).nth(1);
        self.denials.write().forget(is_affected);
        self.entries.retain(|Key(question, _), _| !is_affected(question.name()));
    }

    pub fn bytes(&self) -> u64 {
        self.entries.weight()
    }

    fn entry(&self, question: &Question) -> Option<Arc<Entry>> {
        let exact = self.entries.get(&Exactly(question, None));
        exact.or_else(|| self.entries.get(&self.gap_key(question)?))
    }

    fn gap_key(&self, question: &Question) -> Option<Key> {
        let gap = self.denials.read().find(question.name())?;
        Some(Key(question.about_parent(), Some(gap)))
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}
