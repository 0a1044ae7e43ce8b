//! Lets a denial's records stand behind a question whose first label has another length.

use domain::base::Message;
use domain::base::iana::Rtype;
use domain::base::wire::ParseError;

use super::{HEADER_BYTES, MAX_LABEL_BYTES, Question, first_label, for_each_record};

const POINTER_BITS: u16 = 0xc000;

/// So that it still fits in a pointer once it has moved.
const MAX_TARGET: usize = !POINTER_BITS as usize - MAX_LABEL_BYTES;

/// The compression pointers (RFC 1035 §4.1.4). All that they point to moves as one.
pub struct Pointers {
    /// Counted from the first record.
    places: Vec<usize>,
    label_bytes: u16,
}

impl Pointers {
    /// None if one points to the first label itself, as when the SOA's mailbox is the missing name.
    pub fn find(question: &Question, answer: &Message<[u8]>) -> Option<Self> {
        let (bytes, label_bytes) = (answer.as_slice(), first_label(question.name()).len());
        let movable = HEADER_BYTES + 1 + label_bytes..=MAX_TARGET;
        let (first_record, mut places) = (HEADER_BYTES + question.section().len(), Vec::new());
        let unfit = || ParseError::form_error("it cannot be moved");
        let mut skip_name = |mut at: usize, end: usize| loop {
            match bytes.get(at..end) {
                Some([0, ..]) => return Ok(at + 1),
                Some(&[length @ 1..64, ..]) => at += 1 + usize::from(length),
                Some(&[high @ 0xc0..=0xff, low, ..]) => {
                    let target = u16::from_be_bytes([high, low]) & !POINTER_BITS;
                    places.push(at - first_record);
                    return movable.contains(&target.into()).then_some(at + 2).ok_or_else(unfit);
                }
                _ => return Err(unfit()),
            }
        };
        for_each_record(answer, |(record, place)| {
            let names_in_data = match record.rtype() {
                Rtype::SOA => 2,
                // No name in their data is compressed (RFC 4034 §3.1.7, §4.1.1).
                Rtype::RRSIG | Rtype::NSEC | Rtype::NSEC3 | Rtype::OPT => 0,
                _ => return Err(unfit()),
            };
            skip_name(place.start, place.end)?;
            let data = place.end - usize::from(record.rdlen());
            (0..names_in_data).try_fold(data, |at, _| skip_name(at, place.end)).map(drop)
        })
        .ok()?;
        Some(Self { places, label_bytes: label_bytes as u16 })
    }

    pub fn adjust(&self, records: &mut [u8], name: &[u8]) {
        for &place in &self.places {
            let pointer = u16::from_be_bytes([records[place], records[place + 1]]);
            let moved = pointer - self.label_bytes + u16::from(name[0]);
            records[place..][..2].copy_from_slice(&moved.to_be_bytes());
        }
    }
}
