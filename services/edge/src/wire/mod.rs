//! Messages as bytes: a client's query, PowerDNS's answer, and the reply made of the two.

mod answer;
mod gap;
mod pointers;
mod query;
mod reply;

use std::ops::Range;

use domain::base::iana::Rtype;
use domain::base::wire::ParseError;
use domain::base::{Message, ParsedRecord};

pub use answer::Answer;
pub use gap::Gap;
pub use query::{Edns, Query, Question};
pub use reply::Reply;

pub const HEADER_BYTES: usize = 12;
pub const MAX_MESSAGE_BYTES: usize = 65_535;
const MAX_LABEL_BYTES: usize = 63;
/// An OPT record without options.
const OPT_BYTES: usize = 11;
const DO_BIT: u32 = 0x8000;

/// A name in uncompressed wire form, and then each of its ancestors down to the root.
pub fn suffixes(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(name), |name| {
        name.get(usize::from(*name.first()?) + 1..).filter(|rest| !rest.is_empty())
    })
}

pub fn is_at_or_below(name: &[u8], top: &[u8]) -> bool {
    name.ends_with(top) && suffixes(name).any(|suffix| suffix.len() == top.len())
}

pub fn first_label(name: &[u8]) -> &[u8] {
    &name[1..][..name[0].into()]
}

/// A record, with the bytes of the message that it takes up.
type Placed<'a> = (ParsedRecord<'a, [u8]>, Range<usize>);

fn for_each_record<'a>(
    message: &'a Message<[u8]>,
    mut visit: impl FnMut(Placed<'a>) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let mut next = Some(message.answer()?);
    while let Some(mut section) = next {
        let mut start = section.pos();
        while let Some(record) = section.next() {
            visit((record?, start..section.pos()))?;
            start = section.pos();
        }
        next = section.next_section()?;
    }
    Ok(())
}

/// The fields of an OPT record (RFC 6891 §6.1.2).
struct Opt<'a> {
    buffer: u16,
    /// The upper bits of the rcode, the version, and the flags.
    word: u32,
    options: &'a [u8],
    start: usize,
}

impl<'a> Opt<'a> {
    fn find(message: &'a Message<[u8]>) -> Result<Option<Self>, ParseError> {
        let counts = message.header_counts();
        let mut before_additional = u32::from(counts.ancount()) + u32::from(counts.nscount());
        let mut found = None;
        for_each_record(message, |(record, place)| {
            if record.rtype() == Rtype::OPT {
                if found.is_some() || before_additional > 0 || message.as_slice()[place.start] != 0
                {
                    return Err(ParseError::form_error("a second or misplaced OPT record"));
                }
                found = Some(Self {
                    buffer: record.class().to_int(),
                    word: record.ttl().as_secs(),
                    options: &message.as_slice()[place.start + OPT_BYTES..place.end],
                    start: place.start,
                });
            }
            before_additional = before_additional.saturating_sub(1);
            Ok(())
        })?;
        Ok(found)
    }

    /// All but the options themselves, which the caller appends.
    fn write_head(out: &mut Vec<u8>, buffer: u16, word: u32, option_bytes: usize) {
        out.push(0);
        out.extend(Rtype::OPT.to_int().to_be_bytes());
        out.extend(buffer.to_be_bytes());
        out.extend(word.to_be_bytes());
        out.extend((option_bytes as u16).to_be_bytes());
    }
}
