//! Bounds the TCP connections. When all are in use, the party that holds most loses its oldest.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};

/// How many clients may at one time leave us holding answers that they do not read.
const MAX_STALLED: usize = 48;

#[derive(Default)]
struct Open {
    /// Dropping a sender ends its connection.
    by_party: HashMap<IpAddr, BTreeMap<u64, oneshot::Sender<()>>>,
    count: usize,
    next_id: u64,
}

impl Open {
    fn remove(&mut self, party: IpAddr, id: u64) {
        if let Some(held) = self.by_party.get_mut(&party) {
            self.count -= usize::from(held.remove(&id).is_some());
            if held.is_empty() {
                self.by_party.remove(&party);
            }
        }
    }

    fn oldest_of_the_greediest(&self) -> Option<(IpAddr, u64)> {
        let oldest = self.by_party.iter().filter_map(|(&party, held)| {
            Some((std::cmp::Reverse(held.len()), *held.first_key_value()?.0, party))
        });
        oldest.min().map(|(_, id, party)| (party, id))
    }
}

pub struct Connections {
    limit: usize,
    open: Mutex<Open>,
    pub stalled: Semaphore,
}

pub struct Admitted {
    connections: &'static Connections,
    party: IpAddr,
    id: u64,
    /// Completes when the connection must make room.
    pub evicted: oneshot::Receiver<()>,
}

impl Connections {
    pub fn new(limit: usize) -> Self {
        Self { limit, open: Mutex::default(), stalled: Semaphore::new(MAX_STALLED) }
    }

    pub fn admit(&'static self, party: IpAddr) -> Admitted {
        let mut open = self.open.lock();
        if open.count >= self.limit
            && let Some((party, id)) = open.oldest_of_the_greediest()
        {
            open.remove(party, id);
        }
        let ((sender, evicted), id) = (oneshot::channel(), open.next_id);
        open.by_party.entry(party).or_default().insert(id, sender);
        open.next_id += 1;
        open.count += 1;
        Admitted { connections: self, party, id, evicted }
    }

    pub fn count(&self) -> usize {
        self.open.lock().count
    }
}

impl Drop for Admitted {
    fn drop(&mut self) {
        self.connections.open.lock().remove(self.party, self.id);
    }
}
