//! What is known of one query and its reply.

use std::time::Duration;

use domain::base::Name;
use domain::base::iana::{OptRcode, Rtype};
use serde::Serialize;

use crate::clients::{Client, Source};
use crate::clock::Now;
use crate::cookies::CookieState;
use crate::policy::Cut;
use crate::wire::{first_label, suffixes};

/// The live view makes labels of this form; see webapp/telemetry/live.py.
const LABEL_PREFIX: &[u8] = b"live-";
const LABEL_DIGITS: usize = 16;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Udp,
    Tcp,
}

/// What counts are kept by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject {
    pub server: usize,
    pub is_recursive: bool,
    pub source: Source,
    pub zone: i64,
}

/// The only names that are stored: those that a visitor made in order to watch them.
#[derive(Serialize)]
pub struct Watched {
    label: String,
    name: String,
}

impl Watched {
    pub fn in_name(name: &[u8]) -> Option<Box<Self>> {
        let label = suffixes(name).map(first_label).find(|label| {
            label.strip_prefix(LABEL_PREFIX).is_some_and(|digits| {
                digits.len() == LABEL_DIGITS && digits.iter().all(u8::is_ascii_hexdigit)
            })
        })?;
        let name = Name::from_slice(name).ok()?.fmt_with_dot().to_string();
        Some(Box::new(Self { label: String::from_utf8_lossy(label).into(), name }))
    }
}

pub struct Exchange {
    pub arrived: Now,
    /// In uptime.
    pub replied: Duration,
    pub client: Client,
    pub subject: Subject,
    pub is_proved: bool,
    /// None if the edge refused the query itself.
    pub question: Option<u64>,
    pub watched: Option<Box<Watched>>,
    pub qtype: Option<Rtype>,
    pub transport: Transport,
    pub buffer: Option<u16>,
    pub dnssec_ok: bool,
    pub cookie: CookieState,
    pub rcode: OptRcode,
    pub query_bytes: usize,
    /// None if the reply was cut without asking PowerDNS.
    pub full_bytes: Option<usize>,
    pub sent_bytes: usize,
    pub cut: Option<Cut>,
    /// The link's MTU, if the datagram was larger.
    pub mtu: Option<u32>,
}
