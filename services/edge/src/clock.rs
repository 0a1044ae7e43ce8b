//! The time, read once for a batch of queries and then passed down.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

#[derive(Clone, Copy)]
pub struct Now {
    /// For intervals: it never goes back.
    pub uptime: Duration,
    pub unix: Duration,
}

impl Now {
    pub fn read() -> Self {
        Self {
            uptime: STARTED.elapsed(),
            unix: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }
}
