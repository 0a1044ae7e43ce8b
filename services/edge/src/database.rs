//! A connection to PostgreSQL that is made again after any failure.

use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::{Client, NoTls};

const TIMEOUT: Duration = Duration::from_secs(15);

struct Connection(Client, AbortHandle);

impl Drop for Connection {
    fn drop(&mut self) {
        // It would wait for ever for a server that hangs.
        self.1.abort();
    }
}

pub struct Database {
    config: tokio_postgres::Config,
    purpose: &'static str,
    connection: Option<Connection>,
    last_failure: String,
}

impl Database {
    pub fn new(config: &tokio_postgres::Config, purpose: &'static str) -> Self {
        Self { config: config.clone(), purpose, connection: None, last_failure: String::new() }
    }

    /// A failure is logged, unless it is the same as the last.
    pub async fn run<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> anyhow::Result<T>,
    ) -> Option<T> {
        let attempt = async {
            let connection = match self.connection.take() {
                Some(connection) => connection,
                None => {
                    let (client, driver) = self.config.connect(NoTls).await?;
                    Connection(client, tokio::spawn(driver).abort_handle())
                }
            };
            let result = work(&connection.0).await?;
            self.connection = Some(connection);
            anyhow::Ok(result)
        };
        let outcome =
            tokio::time::timeout(TIMEOUT, attempt).await.unwrap_or_else(|e| Err(e.into()));
        let failure = outcome.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
        if !failure.is_empty() && failure != self.last_failure {
            eprintln!("cannot {}: {failure}", self.purpose);
        }
        self.last_failure = failure;
        outcome.ok()
    }
}
