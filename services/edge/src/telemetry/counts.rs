//! The measures, and what each exchange adds to them. docs/telemetry.md defines each.

use std::ops::{AddAssign, Index, IndexMut};

use domain::base::iana::OptRcode;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::exchange::{Exchange, Transport};
use super::joins::{Sequel, SequelKind};
use crate::cookies::CookieState;
use crate::policy::Cut;

#[derive(Clone, Copy, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Queries,
    Udp,
    Tcp,
    Ipv6,
    DnssecOk,
    WithCookie,
    WithValidCookie,
    Refused,
    Failed,
    BytesIn,
    BytesOut,
    SignedAnswers,
    SignedAnswerBytes,
    Truncated,
    CutByBuffer,
    CutByLimit,
    CutAsUnproved,
    CutByBudget,
    CutAsBusy,
    CutAsAny,
    TcpFallbacks,
    FallbackMicroseconds,
    NeverRetried,
    NotFollowed,
    Fragmented,
    RepeatedUnchanged,
    RepeatedSmaller,
    RepeatedOverTcp,
}

/// A name, and the upper edge of each bucket. webapp/telemetry/sql/findings.sql names the buckets.
const HISTOGRAMS: [(&str, [u32; BUCKETS]); 3] = [
    ("size", [512, 1232, 1452, 1472, 4096, 16_384, 65_535]),
    ("buffer", [0, 1231, 1232, 1452, 4095, 4096, 65_535]),
    ("fallback_ms", [1, 10, 50, 100, 250, 1000, 10_000]),
];
const BUCKETS: usize = 7;
const SIZE: usize = 0;
const BUFFER: usize = 1;
const FALLBACK_MS: usize = 2;

#[derive(Default)]
pub struct Counts {
    measures: [u64; Measure::COUNT],
    histograms: [[u64; BUCKETS]; HISTOGRAMS.len()],
}

impl Counts {
    pub fn add(&mut self, exchange: &Exchange, sequel: Option<Sequel>) {
        use Measure::*;
        let is_udp = exchange.transport == Transport::Udp;
        let has_failed = exchange.rcode == OptRcode::SERVFAIL;
        let is_refused =
            !has_failed && !matches!(exchange.rcode, OptRcode::NOERROR | OptRcode::NXDOMAIN);
        self[Queries] += 1;
        self[if is_udp { Udp } else { Tcp }] += 1;
        self[Ipv6] += u64::from(exchange.client.address.is_ipv6());
        self[DnssecOk] += u64::from(exchange.dnssec_ok);
        self[WithCookie] += u64::from(exchange.cookie != CookieState::None);
        self[WithValidCookie] += u64::from(exchange.cookie == CookieState::Valid);
        self[Refused] += u64::from(is_refused);
        self[Failed] += u64::from(has_failed);
        self[Fragmented] += u64::from(exchange.mtu.is_some());
        self[BytesIn] += exchange.query_bytes as u64;
        self[BytesOut] += exchange.sent_bytes as u64;
        if is_udp {
            // Zero stands for no EDNS.
            self.observe(BUFFER, exchange.buffer.map_or(0, |buffer| buffer.max(1).into()));
        }
        if let Some(cut) = exchange.cut {
            self[Truncated] += 1;
            self[match cut {
                Cut::Buffer => CutByBuffer,
                Cut::Limit => CutByLimit,
                Cut::Unproved => CutAsUnproved,
                Cut::Budget => CutByBudget,
                Cut::Busy => CutAsBusy,
                Cut::Any => CutAsAny,
            }] += 1;
        }
        match sequel {
            Some(Sequel { kind: SequelKind::TcpFallback, after }) => {
                self[TcpFallbacks] += 1;
                self[FallbackMicroseconds] += after.as_micros() as u64;
                self.observe(FALLBACK_MS, after.as_micros().div_ceil(1000) as u32);
            }
            Some(Sequel { kind: SequelKind::RepeatedUnchanged, .. }) => {
                self[RepeatedUnchanged] += 1
            }
            Some(Sequel { kind: SequelKind::RepeatedSmaller, .. }) => self[RepeatedSmaller] += 1,
            Some(Sequel { kind: SequelKind::RepeatedOverTcp, .. }) => self[RepeatedOverTcp] += 1,
            // An answer that has to be fetched again is still one answer.
            None => {
                let is_signed = exchange.dnssec_ok && !has_failed && !is_refused;
                if let Some(bytes) = exchange.full_bytes.filter(|_| is_signed) {
                    self[SignedAnswers] += 1;
                    self[SignedAnswerBytes] += bytes as u64;
                    self.observe(SIZE, bytes as u32);
                }
            }
        }
    }

    /// Each that is not zero, as name and count.
    pub fn measures(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let all = Measure::VARIANTS.iter().map(|&measure| (measure.into(), self[measure]));
        all.filter(|&(_, count)| count > 0)
    }

    /// Each that is not empty, as the histogram's name, the upper edge and the count.
    pub fn buckets(&self) -> impl Iterator<Item = (&'static str, u32, u64)> {
        let all = HISTOGRAMS.iter().zip(&self.histograms).flat_map(|((name, edges), counts)| {
            edges.iter().zip(counts).map(|(&edge, &count)| (*name, edge, count))
        });
        all.filter(|&(.., count)| count > 0)
    }

    fn observe(&mut self, histogram: usize, value: u32) {
        let bucket = HISTOGRAMS[histogram].1.iter().filter(|&&edge| edge < value).count();
        self.histograms[histogram][bucket.min(BUCKETS - 1)] += 1;
    }
}

impl Index<Measure> for Counts {
    type Output = u64;

    fn index(&self, measure: Measure) -> &u64 {
        &self.measures[measure as usize]
    }
}

impl IndexMut<Measure> for Counts {
    fn index_mut(&mut self, measure: Measure) -> &mut u64 {
        &mut self.measures[measure as usize]
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        let ours = self.measures.iter_mut().chain(self.histograms.as_flattened_mut());
        let theirs = other.measures.iter().chain(other.histograms.as_flattened());
        ours.zip(theirs).for_each(|(sum, count)| *sum += count);
    }
}
