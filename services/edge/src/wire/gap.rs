//! Which other names would get the very same NXDOMAIN.

use domain::base::Message;
use domain::base::iana::{Rcode, Rtype};
use domain::base::name::{Name, ToName};
use domain::rdata::Nsec;

use super::{Question, first_label, for_each_record, suffixes};

/// The labels between which a name has no children. Neither end is in the gap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// Empty if the gap starts with the first child.
    pub after: Box<[u8]>,
    pub before: Option<Box<[u8]>>,
}

impl Gap {
    /// Two missing names with one parent have one closest encloser, and so one wildcard proof.
    /// If one NSEC record covers both, their denials hold the same records (RFC 4035 §3.1.3.2).
    pub(super) fn around(question: &Question, answer: &Message<[u8]>) -> Option<Self> {
        if answer.header().rcode() != Rcode::NXDOMAIN || answer.header_counts().ancount() > 0 {
            return None;
        }
        let name = Name::from_slice(question.name()).ok()?;
        let (parent, mut gap) = (suffixes(question.name()).nth(1)?, None);
        for_each_record(answer, |(record, _)| {
            if record.rtype() == Rtype::NSEC
                && let Some(nsec) = record.to_record::<Nsec<_, _>>()?
            {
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
        gap.filter(|gap| gap.holds(first_label(question.name())))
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
    let is_child = |suffix: &&[u8]| suffixes(suffix).nth(1) == Some(parent);
    Some(first_label(suffixes(name.as_slice()).find(is_child)?).into())
}
