//! An index of the gaps that cached denials span, so that random names do not reach PowerDNS.
//!
//! It only says where in the cache to look. An old entry thus costs a miss, never a wrong answer.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use crate::wire::{Gap, first_label, suffixes};

const MAX_BYTES: usize = 4 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 400;

/// By the label that each starts after.
type Gaps = BTreeMap<Box<[u8]>, Arc<Gap>>;

#[derive(Default)]
pub struct Denials {
    by_parent: HashMap<Box<[u8]>, Gaps>,
    bytes: usize,
}

impl Denials {
    pub fn find(&self, name: &[u8]) -> Option<Arc<Gap>> {
        let (gaps, label) = (self.by_parent.get(suffixes(name).nth(1)?)?, first_label(name));
        let (_, gap) = gaps.range::<[u8], _>((Unbounded, Excluded(label))).next_back()?;
        gap.holds(label).then(|| gap.clone())
    }

    pub fn add(&mut self, name: &[u8], gap: Arc<Gap>) {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        if let Some(parent) = suffixes(name).nth(1) {
            let gaps = self.by_parent.entry(parent.into()).or_default();
            if gaps.insert(gap.after.clone(), gap).is_none() {
                self.bytes += name.len() + ENTRY_OVERHEAD_BYTES;
            }
        }
    }

    /// Gaps that have since merged would hide the one that replaces them.
    pub fn forget(&mut self, is_affected: impl Fn(&[u8]) -> bool) {
        self.by_parent.retain(|parent, _| !is_affected(parent));
    }
}
