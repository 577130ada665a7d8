//! Many moves that each touch a few variables are better told as a disjunction.
//!
//! With an input that picks the move, NuSMV takes the image of a set of states once for each move.
//! A disjunction takes one pass, but its diagram is small only if the moves are local.

use foldhash::HashMap;

use crate::ir::core::{Term, TermId, Terms};

/// With fewer moves or variables the input costs little, and it names the moves in NuSMV's traces.
const MANY: usize = 16;

/// The most bits that the diagram may have to remember at any point of the variables' order.
const WIDEST: u32 = 20;

/// `variables` is in NuSMV's order, and `moves` has the terms that each move reads or writes.
pub fn pays(terms: &Terms, variables: &[TermId], moves: &[Vec<TermId>]) -> bool {
    if variables.len() < MANY || moves.len() < MANY {
        return false;
    }
    let positions: HashMap<TermId, usize> = variables.iter().copied().zip(1..).collect();
    let position = |id: &TermId| positions.get(id).copied().unwrap_or(0);
    let bits = |id: &TermId| (terms.domain(*id).range.size() - 1).ilog2() + 1;
    let mut needed_until = HashMap::<TermId, usize>::default();
    for roots in moves {
        let mut touched = terms.reachable(roots.iter().copied());
        touched.retain(|&id| matches!(terms[id], Term::Slot(_) | Term::Parameter(_)));
        if touched.iter().map(bits).sum::<u32>() > WIDEST {
            return false;
        }
        let last = touched.iter().map(position).max().unwrap_or(0);
        for id in touched {
            needed_until.entry(id).and_modify(|until| *until = last.max(*until)).or_insert(last);
        }
    }
    let mut changes = vec![0i64; variables.len() + 2];
    for (id, until) in &needed_until {
        changes[position(id)] += i64::from(bits(id));
        changes[until + 1] -= i64::from(bits(id));
    }
    let mut widths = changes.into_iter().scan(0, |width, change| {
        *width += change;
        Some(*width)
    });
    widths.all(|width| width <= WIDEST.into())
}

/// A stretch of variables, by position. Stretches nest as the halves of halves of all variables.
pub type Stretch = std::ops::Range<usize>;

pub fn halves(stretch: &Stretch) -> [Stretch; 2] {
    let middle = stretch.start.midpoint(stretch.end);
    [stretch.start..middle, middle..stretch.end]
}

/// The fewest stretches within this one that hold all its variables but the written ones, which are sorted.
pub fn unwritten(stretch: Stretch, written: &[usize]) -> Vec<Stretch> {
    if written.is_empty() || stretch.len() == 1 {
        return Vec::from_iter(written.is_empty().then_some(stretch));
    }
    let [first, second] = halves(&stretch);
    let (earlier, later) = written.split_at(written.partition_point(|position| first.contains(position)));
    [unwritten(first, earlier), unwritten(second, later)].concat()
}
