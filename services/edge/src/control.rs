//! A private HTTP port: the worker flushes here as it does at PowerDNS, and anyone with the key
//! can read the edge's health while the database is down.

use std::hash::{BuildHasher, RandomState};

use domain::base::{Name, ToName};
use tiny_http::{Method, Request, Response, Server};

use crate::front::Front;
use crate::telemetry::Health;

const FLUSH: &str = "/api/v1/servers/localhost/cache/flush";

pub fn serve(server: Server, key: &str, fronts: &'static [Front], health: impl Fn() -> Health) {
    // Hashes are compared, so that the time taken says nothing of the key.
    let hasher = RandomState::new();
    for request in server.incoming_requests() {
        let sent = request.headers().iter().find(|header| header.field.equiv("X-API-Key"));
        let is_allowed =
            sent.is_some_and(|sent| hasher.hash_one(sent.value.as_str()) == hasher.hash_one(key));
        let (status, body) = match (request.method(), request.url().split('?').next()) {
            _ if !is_allowed => (401, "the X-API-Key header is missing or wrong".into()),
            (Method::Put, Some(FLUSH)) => flush(&request, fronts),
            (Method::Get, Some("/health")) => (200, serde_json::json!(health()).to_string()),
            _ => (404, "there is no such call".into()),
        };
        // A caller that has gone needs no answer.
        let _ = request.respond(Response::from_string(body).with_status_code(status));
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
