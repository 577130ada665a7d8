//! Seeded formulas and words over a few numbered atoms.

use fastrand::Rng;
use spectrans::ir::Formula;
use spectrans::logic::build::*;
use spectrans::logic::holds_on_lasso;

pub const ATOMS: u8 = 3;

pub fn atom(index: u8) -> Formula<u8> {
    Formula::Atom(index)
}

/// An LTL formula, or a CTL one if `quantified`.
pub fn formula(rng: &mut Rng, depth: u32, quantified: bool) -> Formula<u8> {
    let choice = if depth == 0 { 0 } else { rng.u8(0..11) };
    let leaf = if rng.u8(..20) == 0 { constant(rng.bool()) } else { atom(rng.u8(..ATOMS)) };
    let quantifier = if rng.u8(..3) == 0 { on_some_path } else { on_all_paths };
    let mut part = || formula(rng, depth - 1, quantified);
    let temporal = match choice {
        0 => return leaf,
        1 | 2 => return not(part()),
        3 => return and(part(), part()),
        4 => return or(part(), part()),
        5 => return implies(leaf, part()),
        6 => next(part()),
        7 => always(part()),
        8 => eventually(part()),
        9 => until(part(), part()),
        _ => weak_until(part(), part()),
    };
    if quantified { quantifier(temporal) } else { temporal }
}

/// Each letter has a bit for each atom.
#[derive(Clone, Debug)]
pub struct Lasso {
    pub letters: Vec<u8>,
    pub loop_from: usize,
}

impl Lasso {
    pub fn random(rng: &mut Rng, longest: usize) -> Lasso {
        let letters: Vec<_> = (0..rng.usize(1..=longest)).map(|_| rng.u8(..)).collect();
        Lasso { loop_from: rng.usize(..letters.len()), letters }
    }

    /// At any position, however far.
    pub fn holds(&self, atom: u8, position: usize) -> bool {
        let cycle = self.letters.len() - self.loop_from;
        let index =
            position.checked_sub(self.loop_from).map_or(position, |past| self.loop_from + past % cycle);
        self.letters[index] >> atom & 1 == 1
    }

    pub fn after(&self, position: usize) -> usize {
        if position + 1 == self.letters.len() { self.loop_from } else { position + 1 }
    }

    pub fn satisfies(&self, formula: &Formula<u8>) -> bool {
        holds_on_lasso(formula, self.letters.len(), self.loop_from, &mut |&atom, at| self.holds(atom, at))
    }
}
