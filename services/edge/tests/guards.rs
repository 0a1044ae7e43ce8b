//! Cookies, budgets and addresses, with the clock in our hands.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use data_encoding::HEXLOWER;
use domain::base::opt::{ComposeOptData, Cookie};
use domain::dep::octseq::Parser;
use pqdns_edge::Config;
use pqdns_edge::budget::Budget;
use pqdns_edge::clients::{Client, PUBLIC};
use pqdns_edge::clock::Now;
use pqdns_edge::cookies::{CookieState, Cookies};
use pqdns_edge::runs::{self, Runs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn at(time: Duration) -> Now {
    Now { uptime: time, unix: time }
}

/// With the secret of RFC 9018, appendix A.
fn check(sent: &str, address: &str, seconds: u64) -> (CookieState, String) {
    let hex = |text: &str| HEXLOWER.decode(text.as_bytes()).unwrap();
    let cookies = Cookies { secret: hex("e5e973e5a6b2a43f48e7dc849e37bfcf").try_into().unwrap() };
    let sent = Cookie::parse(&mut Parser::from_ref(&hex(sent))).unwrap();
    let now = at(Duration::from_secs(seconds));
    let ((state, answer), mut bytes) =
        (cookies.check(Some(&sent), address.parse().unwrap(), now), vec![]);
    let Ok(()) = answer.unwrap().compose_option(&mut bytes);
    (state, HEXLOWER.encode(&bytes))
}

const LEARNT: &str = "2464c4abcf10c957010000005cf79f111f8130c3eee29480";
const LEARNT_AT: u64 = 1_559_731_985;
const HOLDER: &str = "198.51.100.100";

#[test]
fn cookies_are_those_of_rfc_9018() {
    assert_eq!(check(&LEARNT[..16], HOLDER, LEARNT_AT), (CookieState::Client, LEARNT.into()));
    let renewed = "2464c4abcf10c957010000005cf7a871d4a564a1442aca77";
    assert_eq!(check(LEARNT, HOLDER, 1_559_734_385), (CookieState::Valid, renewed.into()));
}

#[test]
fn a_cookie_holds_for_one_address_and_one_hour() {
    assert_eq!(check(LEARNT, HOLDER, LEARNT_AT + 60), (CookieState::Valid, LEARNT.into()));
    assert_eq!(check(LEARNT, HOLDER, LEARNT_AT + 3600).0, CookieState::Valid);
    assert_eq!(check(LEARNT, HOLDER, LEARNT_AT + 3601).0, CookieState::Invalid);
    assert_eq!(check(LEARNT, HOLDER, LEARNT_AT - 301).0, CookieState::Invalid);
    assert_eq!(check(LEARNT, "198.51.100.101", LEARNT_AT).0, CookieState::Invalid);
}

#[test]
fn addresses_are_cut_for_budgets_and_further_for_storage() {
    let cut = |address: &str| {
        let client = Client { address: address.parse().unwrap(), source: PUBLIC, listed: false };
        format!("{} {}", client.party(), client.network())
    };
    assert_eq!(cut("192.0.2.77"), "192.0.2.0 192.0.2.0/24");
    assert_eq!(cut("2001:db8:1:2345::1"), "2001:db8:1:2300:: 2001:db8:1::/48");
}

#[test]
fn a_configuration_that_would_give_wrong_answers_is_refused() {
    let common = "name='a'\ndatabase=''\ncontrol='127.0.0.1:1'\ncontrol_key='k'\ncookie_secret=''\n\
        network_bytes_per_second=1\ntotal_bytes_per_second=1\nmax_connections=1\nlisted=[]\n\
        runs_key='r'\nbeacon=[]\n[own]\n\
        [fronts.a]\nbackend='127.0.0.1:2'\n";
    let refusal =
        |front| Config::from_text(&format!("{common}{front}")).err().map(|e| e.to_string());
    assert_eq!(refusal("listen=['127.0.0.1:3']"), None);
    assert!(refusal("listen=['0.0.0.0:3']").unwrap().contains("named addresses"));
    assert!(refusal("listen=[]\nproxied='192.0.2.1:3'").unwrap().contains("on loopback"));
    assert!(refusal("listen=[]\nrecursive=true\ncache_megabytes=1").unwrap().contains("no cache"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn no_span_of_time_gets_more_than_the_rate_and_one_burst(
        asks in prop::collection::vec((0u8..4, 1usize..1233, 0u64..8), 1..1500),
    ) {
        let (each, all) = (20_000, 50_000);
        let budget = Budget::new(NonZeroU32::new(each).unwrap(), NonZeroU32::new(all).unwrap());
        let (mut millis, mut granted) = (0, vec![]);
        for (party, bytes, pause) in asks {
            millis += pause;
            if budget.spend(IpAddr::from([192, 0, party, 0]), bytes, at(Duration::from_millis(millis))) {
                granted.push((millis, party, bytes as u64));
            }
        }
        prop_assert!(!granted.is_empty());
        for (first, &(start, party, _)) in granted.iter().enumerate() {
            let (mut its_own, mut total) = (0, 0);
            for &(end, other, bytes) in &granted[first..] {
                its_own += if other == party { bytes } else { 0 };
                total += bytes;
                let allowed = |rate: u32| u64::from(rate) * (1000 + end - start) / 1000;
                prop_assert!(its_own <= allowed(each) && total <= allowed(all));
            }
        }
    }
}

#[test]
fn a_run_draws_its_allowance_once_and_ends_by_itself() {
    let (runs, start) = (Runs::default(), at(Duration::ZERO));
    let name = b"\x03www\x0eabcdefghijkl07\x05probe\0";
    assert!(runs.in_name(name, start).is_none());
    assert!(runs.open(*b"abcdefghijkl", start));
    let drawn =
        |bytes| (0..1000).filter(|_| runs.in_name(name, start).unwrap().draw(bytes)).count();
    assert_eq!((drawn(1233), drawn(1000)), (20, runs::SMALL_ANSWER_BYTES / 1000));
    assert!(runs.open(*b"abcdefghijkl", start));
    assert_eq!((drawn(1233), drawn(1000)), (0, 0));
    assert!(runs.in_name(name, at(runs::LIFETIME)).is_none());
}

#[test]
fn the_runs_under_way_are_bounded() {
    let runs = Runs::default();
    let open = |number: usize, time| {
        runs.open(format!("{number:012}").as_bytes().try_into().unwrap(), at(time))
    };
    assert_eq!((0..1000).filter(|&number| open(number, Duration::ZERO)).count(), runs::MAX_RUNS);
    assert!(open(1000, runs::LIFETIME));
}
