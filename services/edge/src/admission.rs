//! Shares PowerDNS fairly among those whose questions miss the cache.
//!
//! A party has a few turns at a time, so a flood waits in its own queue. Forged addresses can be
//! any party, so unproved senders have queues of their own, and half of the turns between them.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const LANES: usize = 1024;
const WAITING_FOR_A_PARTY: usize = 256;
const WAITING_FOR_A_CLASS: usize = 2048;

/// A place in the queue. UDP needs one; a TCP client is simply not read from while it waits.
pub struct Place(#[expect(dead_code)] [OwnedSemaphorePermit; 2]);
/// The right to have one question at PowerDNS.
pub struct Turn(#[expect(dead_code)] [OwnedSemaphorePermit; 2]);

#[derive(Clone, Copy)]
pub struct Asker {
    pub party: IpAddr,
    pub is_proved: bool,
}

struct Queue {
    places: Arc<Semaphore>,
    turns: Arc<Semaphore>,
}

impl Queue {
    fn new(places: usize, turns: usize) -> Self {
        Self { places: Semaphore::new(places).into(), turns: Semaphore::new(turns).into() }
    }
}

struct Class {
    all: Queue,
    lanes: Box<[Queue]>,
}

pub struct Admission {
    classes: [Class; 2],
    hasher: RandomState,
}

impl Admission {
    pub fn new(turns_for_a_party: usize, turns_in_all: usize) -> Self {
        let class = |_| Class {
            all: Queue::new(WAITING_FOR_A_CLASS, turns_in_all / 2),
            lanes: (0..LANES).map(|_| Queue::new(WAITING_FOR_A_PARTY, turns_for_a_party)).collect(),
        };
        Self { classes: std::array::from_fn(class), hasher: RandomState::new() }
    }

    pub fn place(&self, asker: Asker) -> Option<Place> {
        let take = |queue: &Queue| queue.places.clone().try_acquire_owned().ok();
        let [lane, all] = self.queues(asker);
        Some(Place([take(lane)?, take(all)?]))
    }

    pub fn has_free_turn(&self, asker: Asker) -> bool {
        self.queues(asker).iter().all(|queue| queue.turns.available_permits() > 0)
    }

    pub async fn turn(&self, asker: Asker) -> Option<Turn> {
        let take = |queue: &Queue| queue.turns.clone().acquire_owned();
        let [lane, all] = self.queues(asker);
        Some(Turn([take(lane).await.ok()?, take(all).await.ok()?]))
    }

    fn queues(&self, asker: Asker) -> [&Queue; 2] {
        let class = &self.classes[usize::from(asker.is_proved)];
        [&class.lanes[self.hasher.hash_one(asker.party) as usize % LANES], &class.all]
    }
}
