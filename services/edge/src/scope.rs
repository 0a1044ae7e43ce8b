//! Keeps a public recursor from being an open resolver.

use domain::base::iana::Rtype;
use domain::base::{Name, ToName};

use crate::wire::is_at_or_below;

/// What a client needs of the zones above, to check the chain of trust itself.
const OF_THE_CHAIN: [Rtype; 4] = [Rtype::DS, Rtype::DNSKEY, Rtype::SOA, Rtype::NS];

pub struct Scope(Name<Vec<u8>>);

impl Scope {
    pub fn new(domain: &str) -> anyhow::Result<Self> {
        Ok(Self(domain.parse::<Name<Vec<u8>>>()?.to_canonical_name()))
    }

    /// `name` is in wire form and lower case.
    pub fn allows(&self, name: &[u8], qtype: Option<Rtype>) -> bool {
        let domain = self.0.as_slice();
        is_at_or_below(name, domain)
            || (is_at_or_below(domain, name) && qtype.is_some_and(|t| OF_THE_CHAIN.contains(&t)))
    }
}
