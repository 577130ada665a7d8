//! Decides which terms get a name, so that a file grows with the number of distinct terms.

use foldhash::{HashMap, HashSet};

use crate::ir::core::TermId;

/// A term of up to this many operators and operands reads better than a name for it.
const SMALL: u64 = 8;

pub struct Sharing {
    /// Every term under the roots, operands first.
    pub used: Vec<TermId>,
    /// Those to name, operands first.
    pub shared: Vec<TermId>,
}

impl Sharing {
    /// A root counts once for each time that it is given. `has_name` picks the terms that the caller names anyway.
    pub fn new(
        roots: impl IntoIterator<Item = TermId>,
        operands: impl Fn(TermId) -> Vec<TermId>,
        has_name: impl Fn(TermId) -> bool,
    ) -> Self {
        let mut pending: Vec<TermId> = roots.into_iter().collect();
        let (mut seen, mut repeated) = (HashSet::default(), HashSet::default());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(operands(id));
            } else {
                repeated.insert(id);
            }
        }
        let mut used: Vec<TermId> = seen.into_iter().collect();
        used.sort_unstable();
        let (mut sizes, mut shared) = (HashMap::<TermId, u64>::default(), Vec::new());
        for &id in &used {
            let size = 1 + operands(id).iter().map(|operand| sizes.get(operand).unwrap_or(&1)).sum::<u64>();
            if has_name(id) || (size > SMALL && repeated.contains(&id)) {
                shared.push(id);
            } else {
                sizes.insert(id, size);
            }
        }
        Sharing { used, shared }
    }
}
