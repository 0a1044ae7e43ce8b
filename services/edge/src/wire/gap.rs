//! Which other names would get the very same NXDOMAIN.

use domain::base::Message;
use domain::base::iana::{Rcode, Rtype};
use domain::base::name::{Name, ToName};
use domain::rdata::Nsec;

use super::{HEADER_BYTES, Question, first_label, for_each_record, suffixes};

/// A compression pointer to the whole name of the question.
const POINTER_TO_QUESTION: [u8; 2] = [0xc0, HEADER_BYTES as u8];

/// The labels between which a name has no children. Neither end is in the gap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// Empty if the gap starts with the first child.
    pub after: Box<[u8]>,
    pub before: Option<Box<[u8]>>,
}

impl Gap {
    /// Two missing names with one parent have one closest encloser, and so one wildcard proof.
    /// If one NSEC record covers both, all records of their denials are the same (RFC 4035 §3.1.3.2).
    pub fn around(question: &Question, answer: &[u8]) -> Option<Self> {
        let message = Message::from_slice(answer).ok()?;
        if message.header().rcode() != Rcode::NXDOMAIN || message.header_counts().ancount() > 0 {
            return None;
        }
        let (name, parent) =
            (Name::from_slice(question.name()).ok()?, suffixes(question.name()).nth(1)?);
        let (mut gap, mut names_the_question) = (None, false);
        for_each_record(message, |(record, place)| {
            // The SOA's mailbox may be the very name that is missing. Signatures are never compressed.
            let is_plain = matches!(record.rtype(), Rtype::RRSIG | Rtype::NSEC);
            let end = if is_plain { place.end - usize::from(record.rdlen()) } else { place.end };
            names_the_question |=
                answer[place.start..end].windows(2).any(|w| w == POINTER_TO_QUESTION);
            if let Some(nsec) = record.to_record::<Nsec<_, _>>()? {
                let (owner, next) = (nsec.owner(), nsec.data().next_name());
                let is_last = next.name_cmp(owner).is_le();
                if owner.name_cmp(name).is_lt() && (is_last || next.name_cmp(name).is_gt()) {
                    gap = Some(Self {
                        after: child_label(owner, parent).unwrap_or_default(),
                        before: child_label(next, parent).filter(|_| !is_last),
                    });
                }
            }
            Ok(())
        })
        .ok()?;
        gap.filter(|gap| !names_the_question && gap.holds(first_label(question.name())))
    }

    pub fn holds(&self, label: &[u8]) -> bool {
        // PowerDNS answers otherwise for a name with unusual bytes.
        label.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
            && *self.after < *label
            && self.before.as_deref().is_none_or(|before| label < before)
    }
}

/// The label just below `parent` on the way down to `name`, if that is the way.
fn child_label(name: &impl ToName, parent: &[u8]) -> Option<Box<[u8]>> {
    let name: Name<Vec<u8>> = name.to_canonical_name();
    let child =
        suffixes(name.as_slice()).find(|&suffix| suffixes(suffix).nth(1) == Some(parent))?;
    Some(first_label(child).into())
}
