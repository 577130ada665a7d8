//! Chooses between NuSMV's two kinds of number.
//!
//! It enumerates the values of an integer, which reads well and is slow for a wide range. A word is a
//! vector of bits. The two do not mix, so all terms that meet in an operator get the same kind.

use foldhash::HashMap;

use super::system::System;
use super::table::Tables;
use crate::back::scalar::too_wide;
use crate::diagnostic::Diagnostic;
use crate::ir::Interval;
use crate::ir::core::{Sort, Term, TermId};

/// The most values that a variable of NuSMV's integer type gets.
pub const NARROW: u128 = 1024;

/// The most pairs of values that an operator on integers may have to go through.
const PAIRS: u128 = 1 << 16;

pub const INTEGERS: Interval = Interval::new(-(i32::MAX as i64), i32::MAX as i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub signed: bool,
    pub width: u32,
}

impl Word {
    /// The least negative value is kept clear, since no literal spells it.
    pub fn holding(range: Interval, signed: bool) -> Word {
        let largest = range.low.unsigned_abs().max(range.high.unsigned_abs());
        Word { signed, width: (u64::BITS - largest.leading_zeros() + u32::from(signed)).max(1) }
    }

    /// The word of the same signedness that a variable with this range is declared as.
    pub fn narrowed(self, range: Interval) -> Word {
        Word::holding(range, self.signed)
    }

    pub fn literal(self, value: i64) -> String {
        let (sign, kind) = (if value < 0 { "-" } else { "" }, if self.signed { 's' } else { 'u' });
        format!("{sign}0{kind}d{}_{}", self.width, value.unsigned_abs())
    }
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} word[{}]", if self.signed { "signed" } else { "unsigned" }, self.width)
    }
}

/// Which terms are words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Readable,
    /// All but booleans, so that each valuation of NuSMV's bits is at most one state.
    Bits,
}

/// The word type of each term that has one. A constant takes the type of its place.
pub fn choose(
    system: &System,
    tables: &Tables,
    used: &[TermId],
    encoding: Encoding,
) -> Result<HashMap<TermId, Word>, Diagnostic> {
    let terms = &system.core.terms;
    let size = |id: TermId| terms.domain(id).range.size();
    let mut neighbours = HashMap::<TermId, Vec<TermId>>::default();
    let mut meet = |one: TermId, other: TermId| {
        neighbours.entry(one).or_default().push(other);
        neighbours.entry(other).or_default().push(one);
    };
    for variable in &system.variables {
        variable.next.into_iter().for_each(|next| meet(variable.term, next));
    }
    for &(position, value) in system.moves.iter().flat_map(|step| &step.updates) {
        meet(system.variables[position].term, value);
    }
    let mut seeds = Vec::new();
    for &id in used {
        let domain = terms.domain(id);
        if domain.range.low == i64::MIN || domain.range.high == i64::MAX {
            return Err(too_wide(&system.core, id, "NuSMV", 64));
        }
        let mut is_wide = !INTEGERS.covers(domain.range) || size(id) > PAIRS;
        match terms[id] {
            _ if tables.contains_key(&id) => is_wide |= size(id) > NARROW,
            Term::Slot(_) | Term::Parameter(_) => is_wide |= size(id) > NARROW,
            Term::Compare(_, left, right) | Term::Arithmetic(_, left, right) => {
                meet(left, right);
                if domain.sort == Sort::Int {
                    meet(id, left);
                    meet(id, right);
                }
                let fits = [left, right].iter().all(|&operand| INTEGERS.covers(terms.domain(operand).range));
                if terms.domain(left).sort == Sort::Int
                    && (!fits || size(left).saturating_mul(size(right)) > PAIRS)
                {
                    seeds.extend([left, right]);
                }
            }
            Term::Cases { ref arms, otherwise } => {
                arms.iter().map(|&(_, value)| value).chain([otherwise]).for_each(|value| meet(id, value));
            }
            _ => {}
        }
        if (is_wide && domain.sort == Sort::Int) || (encoding == Encoding::Bits && domain.sort != Sort::Bool)
        {
            seeds.push(id);
        }
    }

    let mut words = HashMap::default();
    for seed in seeds {
        let (mut pending, mut members, mut range) = (vec![seed], Vec::new(), Interval::point(0));
        while let Some(id) = pending.pop() {
            range = range.hull(terms.domain(id).range);
            if terms.as_constant(id).is_none() && !words.contains_key(&id) {
                words.insert(id, Word { signed: false, width: 0 });
                members.push(id);
                pending.extend(neighbours.remove(&id).unwrap_or_default());
            }
        }
        words.extend(members.into_iter().map(|id| (id, Word::holding(range, range.low < 0))));
    }
    Ok(words)
}
