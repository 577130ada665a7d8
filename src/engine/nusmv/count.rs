//! Reads how many states NuSMV reaches.

use foldhash::HashMap;

use crate::back::nusmv::{Meaning, Translation};
use crate::engine::Undecided;

/// The answer to `print_reachable_states`, unless it is rounded.
pub fn printed(answer: &str) -> Option<u128> {
    answer.split_once("reachable states: ")?.1.split(' ').next()?.parse().ok()
}

/// Counts the stable states in the decision diagram of the reachable ones, which is in Graphviz's
/// notation. Every variable is a word or a boolean.
pub fn in_diagram(dot: &str, translation: &Translation) -> Option<Result<u128, Undecided>> {
    let mut diagram = Diagram::default();
    let (mut rank, mut root) = (None, None);
    for line in dot.lines() {
        let parts: Vec<_> = line.split('"').collect();
        match parts[..] {
            ["{ rank = same; ", bit, ";"] if bit != "CONST NODES" => {
                let name = bit.trim().split('.').next()?;
                let is_free =
                    matches!(translation.variables.get(name)?.meaning, Meaning::Slot(_) | Meaning::Other);
                diagram.free.push(is_free);
                rank = Some(diagram.free.len() - 1);
            }
            ["}"] => rank = None,
            ["", node, ";"] => diagram.ranks.extend(rank.map(|rank| (node, rank))),
            ["", node, " [label = ", value, "];"] => {
                diagram.leaves.extend([(node, value == "TRUE" || value == "1")])
            }
            ["", from, " -> ", to, _] if from.trim() == "Reachables" => root = Some(to),
            ["", from, " -> ", to, ";"] => diagram.set.extend([(from, to)]),
            ["", from, " -> ", to, " [style = dashed];"] => diagram.clear.extend([(from, to)]),
            _ => {}
        }
    }
    let ours = translation
        .variables
        .values()
        .filter(|variable| matches!(variable.meaning, Meaning::Slot(_) | Meaning::Other));
    let bits: u32 = ours.map(|variable| variable.width.unwrap_or(1)).sum();
    let untested = bits.checked_sub(diagram.free.iter().filter(|&&is_free| is_free).count() as u32)?;
    let count = diagram.count(root?, 0, &mut HashMap::default())?.and_then(|count| double(count, untested));
    Some(count.ok_or_else(|| Undecided("NuSMV reaches more than 2^128 states".to_owned())))
}

fn double(count: u128, times: u32) -> Option<u128> {
    if count == 0 { Some(0) } else { count.checked_mul(1u128.checked_shl(times)?) }
}

#[derive(Default)]
struct Diagram<'a> {
    /// For each rank, whether its bit may be set in a stable state.
    free: Vec<bool>,
    ranks: HashMap<&'a str, usize>,
    set: HashMap<&'a str, &'a str>,
    clear: HashMap<&'a str, &'a str>,
    leaves: HashMap<&'a str, bool>,
}

impl<'a> Diagram<'a> {
    /// How many values of the bits from rank `from` on satisfy the node. The outer `None` is for a
    /// malformed diagram, and the inner one for overflow.
    fn count(
        &self,
        node: &'a str,
        from: usize,
        memo: &mut HashMap<&'a str, Option<u128>>,
    ) -> Option<Option<u128>> {
        let rank = self.ranks.get(node).copied().unwrap_or(self.free.len());
        let skipped = self.free.get(from..rank)?.iter().filter(|&&is_free| is_free).count() as u32;
        let count = if let Some(&holds) = self.leaves.get(node) {
            Some(holds.into())
        } else if let Some(&count) = memo.get(node) {
            count
        } else {
            let clear = self.count(self.clear.get(node)?, rank + 1, memo)?;
            let set = if *self.free.get(rank)? {
                self.count(self.set.get(node)?, rank + 1, memo)?
            } else {
                Some(0)
            };
            *memo.entry(node).or_insert(clear.zip(set).and_then(|(clear, set)| clear.checked_add(set)))
        };
        Some(count.and_then(|count| double(count, skipped)))
    }
}
