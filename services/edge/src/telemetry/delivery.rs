//! Empties the ledger each second, and stores each report exactly once.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::types::{ToSql, Type};

use super::report::{Names, Report};
use super::{Health, Incident, Telemetry};
use crate::clock::Now;
use crate::database::Database;

const INTERVAL: Duration = Duration::from_secs(1);
const HEARTBEAT: Duration = Duration::from_secs(5);
const LAST_TRY: Duration = Duration::from_secs(3);

struct Courier<'a, H> {
    names: Names<'a>,
    health: H,
    database: Database,
    /// With the number, this lets the database tell a report that it already has.
    run: i64,
    number: i64,
    /// Sent, perhaps stored, and so never changed.
    unconfirmed: Option<String>,
}

impl<H: Fn() -> Health> Courier<'_, H> {
    async fn deliver(&mut self, waiting: &RefCell<Report>) -> bool {
        let report = self.unconfirmed.get_or_insert_with(|| waiting.take().to_json(&self.names));
        let health = serde_json::json!((self.health)()).to_string();
        let store = self.database.run(async |client| {
            let call = "SELECT edge.store($1, $2, $3, $4::jsonb, $5::jsonb)";
            let arguments: [(&(dyn ToSql + Sync), _); 5] = [
                (&self.names.edge, Type::TEXT),
                (&self.run, Type::INT8),
                (&self.number, Type::INT8),
                (&health, Type::TEXT),
                (report, Type::TEXT),
            ];
            Ok(client.query_typed(call, &arguments).await?)
        });
        let is_stored = store.await.is_some();
        if is_stored {
            (self.unconfirmed, self.number) = (None, self.number + 1);
        }
        is_stored
    }
}

pub async fn deliver_until(
    stop: impl Future<Output = ()>,
    telemetry: &Telemetry,
    names: Names<'_>,
    health: impl Fn() -> Health,
    database: Database,
) {
    let run = Now::read().unix.as_micros() as i64;
    let mut courier = Courier { names, health, database, run, number: 0, unconfirmed: None };
    let (waiting, collected) = (RefCell::<Report>::default(), Notify::new());
    let collect = || {
        let report = telemetry.ledger.lock().collect(Now::read());
        let dropped = waiting.borrow_mut().absorb(report);
        telemetry.incidents[Incident::DroppedRows as usize].fetch_add(dropped as u64, Relaxed);
    };
    let collecting = async {
        loop {
            collect();
            collected.notify_one();
            sleep(INTERVAL).await;
        }
    };
    let delivering = async {
        let mut due = Instant::now();
        loop {
            collected.notified().await;
            let has_news = courier.unconfirmed.is_some() || !waiting.borrow().is_empty();
            if (has_news || Instant::now() >= due) && courier.deliver(&waiting).await {
                due = Instant::now() + HEARTBEAT;
            }
        }
    };
    tokio::select! {
        () = stop => {}
        () = collecting => {}
        () = delivering => {}
    }

    collect();
    let last = async { courier.deliver(&waiting).await && courier.deliver(&waiting).await };
    if timeout(LAST_TRY, last).await != Ok(true) {
        eprintln!("stopped with counts that the database has not taken");
    }
}
