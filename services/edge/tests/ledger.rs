//! What the ledger counts and infers, with the clock in our hands.

use std::net::Ipv4Addr;
use std::time::Duration;

use domain::base::iana::OptRcode;
use pqdns_edge::clients::{Client, PUBLIC};
use pqdns_edge::clock::Now;
use pqdns_edge::cookies::CookieState;
use pqdns_edge::policy::Cut;
use pqdns_edge::telemetry::Measure::*;
use pqdns_edge::telemetry::{Exchange, Ledger, Names, Report, Subject, Transport};
use serde_json::Value;

fn at(seconds: u64) -> Now {
    let time = Duration::from_secs(seconds);
    Now { uptime: time, unix: time }
}

fn udp(seconds: u64, network: u32, question: u64) -> Exchange {
    Exchange {
        arrived: at(seconds),
        replied: at(seconds).uptime,
        client: Client {
            address: Ipv4Addr::from(network << 8 | 7).into(),
            source: PUBLIC,
            listed: false,
        },
        subject: Subject { server: 0, is_recursive: false, source: PUBLIC, zone: 1 },
        is_proved: false,
        question: Some(question),
        watched: None,
        qtype: None,
        transport: Transport::Udp,
        buffer: Some(4096),
        dnssec_ok: true,
        cookie: CookieState::None,
        rcode: OptRcode::NOERROR,
        query_bytes: 50,
        full_bytes: Some(3000),
        sent_bytes: 3000,
        cut: None,
        mtu: None,
    }
}

fn truncated(seconds: u64, network: u32, question: u64) -> Exchange {
    Exchange { cut: Some(Cut::Limit), ..udp(seconds, network, question) }
}

fn tcp(seconds: u64, network: u32, question: u64) -> Exchange {
    Exchange { transport: Transport::Tcp, is_proved: true, ..udp(seconds, network, question) }
}

fn report_of(exchanges: impl IntoIterator<Item = Exchange>) -> Report {
    let mut ledger = Ledger::default();
    exchanges.into_iter().for_each(|exchange| ledger.record(exchange));
    ledger.collect(at(100))
}

fn json(report: &Report) -> Value {
    let names = Names { edge: "test", servers: vec!["children"], sources: vec!["public"] };
    serde_json::from_str(&report.to_json(&names)).unwrap()
}

#[test]
fn a_fallback_is_the_same_question_from_the_same_network_in_time() {
    let fates = |exchanges: Vec<Exchange>| {
        let report = report_of(exchanges);
        [TcpFallbacks, NeverRetried].map(|measure| report.total(measure))
    };
    assert_eq!(fates(vec![truncated(0, 1, 1), tcp(10, 1, 1)]), [1, 0]);
    assert_eq!(fates(vec![truncated(0, 1, 1), tcp(11, 1, 1)]), [0, 1]);
    assert_eq!(fates(vec![truncated(0, 1, 1), tcp(1, 2, 1), tcp(1, 1, 2)]), [0, 1]);
    assert_eq!(fates(vec![truncated(0, 1, 1), tcp(1, 1, 1), tcp(1, 1, 1)]), [1, 0]);
    assert_eq!(fates(vec![truncated(0, 1, 1), truncated(1, 1, 1), tcp(2, 1, 1)]), [1, 1]);
}

#[test]
fn repeats_after_fragments_are_told_apart_and_counted_as_one_answer() {
    let fragmented = |seconds| Exchange { mtu: Some(1500), ..udp(seconds, 1, 1) };
    let smaller = Exchange { buffer: Some(1232), ..truncated(2, 1, 1) };
    let report = report_of([
        fragmented(0),
        fragmented(1),
        smaller,
        tcp(3, 1, 1),
        fragmented(30),
        tcp(31, 1, 1),
    ]);
    let measures = [
        Fragmented,
        RepeatedUnchanged,
        RepeatedSmaller,
        RepeatedOverTcp,
        TcpFallbacks,
        SignedAnswers,
    ];
    assert_eq!(measures.map(|measure| report.total(measure)), [3, 1, 1, 1, 1, 2]);
}

#[test]
fn a_forged_flood_is_counted_exactly_and_leaves_room_for_a_real_resolver() {
    let flood = (1000..301_000).map(|n| Exchange { cut: Some(Cut::Budget), ..udp(0, n, n.into()) });
    let report = report_of(flood.chain([truncated(0, 1, 1), tcp(0, 1, 1)]));
    assert_eq!([Queries, TcpFallbacks].map(|measure| report.total(measure)), [300_002, 1]);
    assert_eq!(report.total(NeverRetried) + report.total(NotFollowed), 300_000);

    let sent = json(&report);
    let (networks, rows) = (sent["networks"].as_array().unwrap(), sent["rows"].as_array().unwrap());
    assert!(networks.len() < 3000 && networks.iter().any(|row| row["network"] == "0.0.1.0/24"));
    let weights: f64 = rows.iter().map(|row| row["weight"].as_f64().unwrap()).sum();
    assert_eq!((rows.len(), weights.round()), (20, 300_002.0));
}

#[test]
fn a_long_outage_drops_rows_and_no_counts() {
    let (mut ledger, mut waiting, mut dropped) = (Ledger::default(), Report::default(), 0);
    for second in 0..7200 {
        (0..5).for_each(|question| ledger.record(udp(second, 1, question)));
        dropped += waiting.absorb(ledger.collect(at(second)));
    }
    let sent = json(&waiting);
    assert_eq!(waiting.total(Queries), 36_000);
    assert_eq!(sent["rows"].as_array().unwrap().len() + dropped, 36_000);
    assert!(dropped > 0 && sent["tallies"].as_array().unwrap().len() <= 30);
}
