//! An index of the gaps that cached denials span, so that random names do not reach PowerDNS.
//!
//! It only says where in the cache to look. An old entry thus costs a miss, never a wrong answer.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use crate::wire::{Gap, suffixes};

const MAX_BYTES: usize = 8 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 250;

/// All in one order, by the place that each starts after.
type Gaps = BTreeMap<Box<[u8]>, Arc<Gap>>;

#[derive(Default)]
pub struct Denials {
    by_parent: HashMap<Box<[u8]>, Gaps>,
    bytes: usize,
}

impl Denials {
    pub fn find(&self, name: &[u8]) -> Option<Arc<Gap>> {
        let gaps = self.by_parent.get(suffixes(name).nth(1)?)?;
        let place = gaps.values().next()?.order.place(name)?;
        let (_, gap) = gaps.range::<[u8], _>((Unbounded, Excluded(&*place))).next_back()?;
        gap.holds(&place).then(|| gap.clone())
    }

    pub fn add(&mut self, name: &[u8], gap: Arc<Gap>) {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        if let Some(parent) = suffixes(name).nth(1) {
            let gaps = self.by_parent.entry(parent.into()).or_default();
            if gaps.values().next().is_some_and(|other| other.order != gap.order) {
                gaps.clear();
            }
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
