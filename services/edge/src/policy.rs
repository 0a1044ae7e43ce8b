//! Which answers may go over UDP.

use serde::Serialize;

/// What crosses any IPv6 path in one packet: 1280 less the IPv6 and UDP headers.
pub const SAFE_BYTES: u16 = 1232;
pub const FRAGMENTING_BYTES: u16 = 4096;
/// RFC 1035 §4.2.1, and the least that an EDNS buffer counts for (RFC 6891 §6.2.3).
pub const CLASSIC_BYTES: u16 = 512;

/// Why an answer was cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    /// It is larger than the client's buffer.
    Buffer,
    /// The client would take it, but it is larger than we send in this zone.
    Limit,
    /// This zone sends it, but only to a proved address.
    Unproved,
    Budget,
    /// Too many queries are waiting for PowerDNS.
    Busy,
    /// The question is ANY (RFC 8482 §4.4).
    Any,
}

pub fn cut_for_size(
    size: usize,
    buffer: Option<u16>,
    zone_fragments: bool,
    is_proved: bool,
) -> Option<Cut> {
    let limit = if zone_fragments { FRAGMENTING_BYTES } else { SAFE_BYTES };
    if size > buffer.unwrap_or(0).max(CLASSIC_BYTES).into() {
        Some(Cut::Buffer)
    } else if size > limit.into() {
        Some(Cut::Limit)
    } else if size > SAFE_BYTES.into() && !is_proved {
        Some(Cut::Unproved)
    } else {
        None
    }
}
