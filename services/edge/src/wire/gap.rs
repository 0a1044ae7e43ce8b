//! Which other names would get the very same NXDOMAIN.

use data_encoding::BASE32_DNSSEC;
use domain::base::iana::{Nsec3HashAlgorithm, Rcode, Rtype};
use domain::base::name::{Name, ToName};
use domain::base::{Message, ParsedRecord};
use domain::rdata::{Nsec, Nsec3};
use sha1::{Digest, Sha1};

use super::{Question, first_label, for_each_record, suffixes};

/// RFC 9276 advises none. More would make a cache hit costly.
const MAX_ITERATIONS: u16 = 10;

/// How a zone's chain orders the children of a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    ByLabel,
    ByHash { salt: Box<[u8]>, iterations: u16 },
}

impl Order {
    /// None for a label with unusual bytes, which PowerDNS answers otherwise.
    pub fn place(&self, name: &[u8]) -> Option<Box<[u8]>> {
        let label = first_label(name);
        if !label.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')) {
            return None;
        }
        let Self::ByHash { salt, iterations } = self else { return Some(label.into()) };
        // RFC 5155 §5.
        let hash = |data: &[u8]| Sha1::new().chain_update(data).chain_update(salt).finalize();
        Some((0..*iterations).fold(hash(name), |last, _| hash(&last))[..].into())
    }
}

/// The places between which a name has no children. Neither end is in the gap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    pub order: Order,
    /// Empty if the gap starts with the first place.
    pub after: Box<[u8]>,
    pub before: Option<Box<[u8]>>,
}

impl Gap {
    /// Two missing names with one parent have one closest encloser, and so one wildcard proof.
    /// If one record covers both, their denials are the same (RFC 4035 §3.1.3.2, RFC 5155 §7.2.2).
    pub(super) fn around(question: &Question, answer: &Message<[u8]>) -> Option<Self> {
        if answer.header().rcode() != Rcode::NXDOMAIN || answer.header_counts().ancount() > 0 {
            return None;
        }
        let (name, mut found) = (question.name(), None);
        let walked = for_each_record(answer, |(record, _)| {
            let gap = match record.rtype() {
                Rtype::NSEC => Self::of_nsec(&record, name),
                Rtype::NSEC3 => Self::of_nsec3(&record, name),
                _ => None,
            };
            let holds_name =
                |gap: &Self| gap.order.place(name).is_some_and(|place| gap.holds(&place));
            found = found.take().or(gap.filter(holds_name));
            Ok(())
        });
        walked.ok().and(found)
    }

    pub fn holds(&self, place: &[u8]) -> bool {
        *self.after < *place && self.before.as_deref().is_none_or(|before| place < before)
    }

    fn of_nsec(record: &ParsedRecord<[u8]>, name: &[u8]) -> Option<Self> {
        let nsec = record.to_record::<Nsec<_, _>>().ok()??;
        let (owner, next) = (nsec.owner(), nsec.data().next_name());
        let (parent, name) = (suffixes(name).nth(1)?, Name::from_slice(name).ok()?);
        let is_last = next.name_cmp(owner).is_le();
        (owner.name_cmp(name).is_lt() && (is_last || next.name_cmp(name).is_gt())).then(|| Self {
            order: Order::ByLabel,
            after: child_label(owner, parent).unwrap_or_default(),
            before: child_label(next, parent).filter(|_| !is_last),
        })
    }

    fn of_nsec3(record: &ParsedRecord<[u8]>, name: &[u8]) -> Option<Self> {
        let record = record.to_record::<Nsec3<_>>().ok()??;
        let (nsec3, iterations) = (record.data(), record.data().iterations());
        // With opt-out, a gap may hold delegations that are not signed (RFC 5155 §6).
        if nsec3.opt_out()
            || nsec3.hash_algorithm() != Nsec3HashAlgorithm::SHA1
            || iterations > MAX_ITERATIONS
        {
            return None;
        }
        let order = Order::ByHash { salt: nsec3.salt().as_slice().into(), iterations };
        let owner = BASE32_DNSSEC.decode(record.owner().first().as_slice()).ok()?;
        let next = nsec3.next_owner().as_slice();
        // The last record covers both ends.
        let (after, before) = match order.place(name)? {
            _ if *owner < *next => (&owner[..], Some(next)),
            place if *place < *next => (&[][..], Some(next)),
            _ => (&owner[..], None),
        };
        Some(Self { order, after: after.into(), before: before.map(Into::into) })
    }
}

/// The label just below `parent` on the way down to `name`, if that is the way.
fn child_label(name: &impl ToName, parent: &[u8]) -> Option<Box<[u8]>> {
    let name: Name<Vec<u8>> = name.to_canonical_name();
    let is_child = |suffix: &&[u8]| suffixes(suffix).nth(1) == Some(parent);
    Some(first_label(suffixes(name.as_slice()).find(is_child)?).into())
}
