//! Evaluates one term again and again, for other values of its inputs.

use indexmap::IndexSet;

use crate::ir::core::{Array, Core, Term, TermId};

pub(super) fn entry(array: &Array, index: i64) -> i64 {
    let entry = usize::try_from(index).ok().and_then(|index| array.entries.get(index));
    entry.or(array.entries.first()).copied().unwrap_or(array.domain.range.low)
}

pub struct Evaluator<'a> {
    core: &'a Core,
    /// Each term to compute, operands first, with the places of their values.
    program: Vec<(&'a Term, Vec<usize>)>,
    /// Those of the inputs, then those of the program.
    values: Vec<i64>,
    result: usize,
}

impl<'a> Evaluator<'a> {
    /// Every slot, parameter and `Stuck` under the root must be one of the inputs, or under one.
    pub fn new(core: &'a Core, root: TermId, inputs: &[TermId]) -> Self {
        fn place<'a>(
            core: &'a Core,
            id: TermId,
            places: &mut IndexSet<TermId>,
            program: &mut Vec<(&'a Term, Vec<usize>)>,
        ) -> usize {
            places.get_index_of(&id).unwrap_or_else(|| {
                let operands = core.terms[id].children().into_iter();
                let operands = operands.map(|operand| place(core, operand, places, program)).collect();
                program.push((&core.terms[id], operands));
                places.insert_full(id).0
            })
        }
        let (mut places, mut program) = (inputs.iter().copied().collect(), Vec::new());
        let result = place(core, root, &mut places, &mut program);
        Evaluator { core, program, values: vec![0; places.len()], result }
    }

    /// `inputs` has a value for each input, and they are distinct terms.
    pub fn evaluate(&mut self, inputs: &[i64]) -> i64 {
        self.values[..inputs.len()].copy_from_slice(inputs);
        for (position, (term, operands)) in self.program.iter().enumerate() {
            let operand = |index: usize| self.values[operands[index]];
            self.values[inputs.len() + position] = match term {
                Term::Constant(_, value) => *value,
                Term::Lookup(array, _) => entry(&self.core.arrays[*array], operand(0)),
                Term::Not(_) => 1 - operand(0),
                Term::All(parts) => (0..parts.len()).all(|part| operand(part) != 0).into(),
                Term::Any(parts) => (0..parts.len()).any(|part| operand(part) != 0).into(),
                Term::Compare(op, ..) => op.apply(operand(0), operand(1)).into(),
                Term::Arithmetic(op, ..) => op.apply(operand(0), operand(1)),
                Term::Cases { arms, .. } => {
                    let taken = (0..arms.len()).find(|arm| operand(2 * arm) != 0);
                    operand(taken.map_or(2 * arms.len(), |arm| 2 * arm + 1))
                }
                Term::Slot(_) | Term::Parameter(_) | Term::Stuck => unreachable!("it is an input"),
            };
        }
        self.values[self.result]
    }
}
