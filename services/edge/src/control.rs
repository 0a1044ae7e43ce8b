//! A private HTTP port. With one key, the worker flushes here as it does at PowerDNS, and reads the
//! edge's health. With another, the webapp opens, reads and closes probe runs.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use domain::base::{Name, ToName};
use tiny_http::{Method, Request, Response, Server};

use crate::clock::Now;
use crate::config::Config;
use crate::front::Front;
use crate::runs::{Runs, Secret};
use crate::telemetry::Health;

const FLUSH: &str = "/api/v1/servers/localhost/cache/flush";
const RUNS: &str = "/runs/";
const BETWEEN_SWEEPS: Duration = Duration::from_secs(10);

pub fn serve(
    server: Server,
    config: &Config,
    fronts: &'static [Front],
    runs: &Runs,
    health: impl Fn() -> Health,
) {
    // Hashes are compared, so that the time taken says nothing of the key.
    let hasher = RandomState::new();
    while let Ok(request) = server.recv_timeout(BETWEEN_SWEEPS) {
        let Some(request) = request else {
            runs.sweep(Now::read());
            continue;
        };
        let path = request.url().split('?').next().unwrap_or_default();
        let key = if path.starts_with(RUNS) { &config.runs_key } else { &config.control_key };
        let sent = request.headers().iter().find(|header| header.field.equiv("X-API-Key"));
        let is_allowed =
            sent.is_some_and(|sent| hasher.hash_one(sent.value.as_str()) == hasher.hash_one(key));
        let secret = path.strip_prefix(RUNS).and_then(|text| text.as_bytes().try_into().ok());
        let (status, body) = match (request.method(), path, secret) {
            _ if !is_allowed => (401, "the X-API-Key header is missing or wrong".into()),
            (Method::Put, FLUSH, _) => flush(&request, fronts),
            (Method::Get, "/health", _) => (200, serde_json::json!(health()).to_string()),
            (method, _, Some(secret)) => run(method, secret, runs),
            _ => (404, "there is no such call".into()),
        };
        // A caller that has gone needs no answer.
        let _ = request.respond(Response::from_string(body).with_status_code(status));
    }
}

fn run(method: &Method, secret: Secret, runs: &Runs) -> (u16, String) {
    let now = Now::read();
    match (method, runs.get(&secret, now)) {
        (Method::Put, _) if runs.open(secret, now) => (200, String::new()),
        (Method::Put, _) => (503, "too many runs are under way".into()),
        (Method::Get, Some(run)) => (200, run.to_json()),
        (Method::Delete, Some(_)) => {
            runs.close(&secret, now);
            (200, String::new())
        }
        _ => (404, "there is no such run".into()),
    }
}

fn flush(request: &Request, fronts: &[Front]) -> (u16, String) {
    let (_, query) = request.url().split_once('?').unwrap_or_default();
    let domain = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "domain");
    let Some(name) = domain.and_then(|(_, text)| text.parse::<Name<Vec<u8>>>().ok()) else {
        return (400, "domain must be a domain name".into());
    };
    let name: Name<Vec<u8>> = name.to_canonical_name();
    for front in fronts {
        front.upstream.flush(name.as_slice());
    }
    (200, String::new())
}
