//! Compiles terms: values into registers, and conditions into jumps.

use super::assembler::{Assembler, Signature, signature};
use super::layout::Layout;
use super::program::{Address, Op, Register, STUCK};
use crate::ir::core::{Arithmetic, Comparison, Core, ParameterId, Term, TermId};
use crate::ir::index_of;

/// A term with several users is compiled once, and its value is kept, if it is larger than this.
const INLINE_SIZE: u32 = 12;

#[derive(Clone, Copy, Default)]
struct Facts {
    reads: Signature,
    uses: u32,
    /// With shared subterms as one each.
    size: u32,
    parametric: bool,
    shared: bool,
}

pub struct Compiler<'a> {
    pub core: &'a Core,
    pub layout: Layout,
    pub code: Assembler,
    facts: Vec<Facts>,
    parameters: Vec<Register>,
    /// The shared terms that are called, with their labels. The index is the memo's.
    routines: indexmap::IndexMap<TermId, Address, foldhash::fast::RandomState>,
}

impl<'a> Compiler<'a> {
    /// `roots` has each term as often as it will be compiled.
    pub fn new(core: &'a Core, layout: Layout, roots: &[TermId]) -> Self {
        let mut facts = vec![Facts::default(); core.terms.count()];
        let mut used = core.terms.reachable(roots.iter().copied());
        used.sort_unstable();
        for id in roots.iter().copied().chain(used.iter().flat_map(|&id| core.terms[id].children())) {
            facts[id.index()].uses += 1;
        }
        for id in used {
            let mut own = Facts { size: 1, ..facts[id.index()] };
            match core.terms[id] {
                Term::Slot(slot) => own.reads = signature(slot),
                Term::Parameter(_) => own.parametric = true,
                _ => {}
            }
            for child in core.terms[id].children() {
                let child = facts[child.index()];
                own.reads |= child.reads;
                own.parametric |= child.parametric;
                own.size = own.size.saturating_add(if child.shared { 1 } else { child.size });
            }
            own.shared = own.uses > 1 && own.size > INLINE_SIZE;
            facts[id.index()] = own;
        }
        let mut code = Assembler::new(core.terms.count());
        let parameters = core.parameters.iter().map(|_| code.register()).collect();
        Compiler { core, layout, code, facts, parameters, routines: Default::default() }
    }

    pub fn is_parametric(&self, id: TermId) -> bool {
        self.facts[id.index()].parametric
    }

    pub fn is_shared(&self, id: TermId) -> bool {
        self.facts[id.index()].shared
    }

    pub fn parameter(&self, parameter: ParameterId) -> Register {
        self.parameters[index_of(parameter)]
    }

    /// Compiles the shared terms that were called, and returns how many there are.
    pub fn routines(&mut self) -> usize {
        let mut done = 0;
        while let Some((&id, &label)) = self.routines.get_index(done) {
            self.code.enter(label);
            let from = self.code.register();
            self.compute(id, from);
            self.code.emit(Op::Remember { from });
            done += 1;
        }
        done
    }

    /// The register that has the term's value with no more code.
    fn at_hand(&mut self, id: TermId) -> Option<Register> {
        match self.core.terms[id] {
            Term::Constant(_, value) => Some(self.code.constant(value)),
            Term::Parameter(parameter) => Some(self.parameter(parameter)),
            Term::Stuck => Some(STUCK),
            _ => self.code.recall(id, self.facts[id.index()].reads),
        }
    }

    pub fn value(&mut self, id: TermId) -> Register {
        self.at_hand(id).unwrap_or_else(|| {
            let to = self.code.register();
            self.value_into(id, to);
            self.code.learn(id, to);
            to
        })
    }

    fn value_into(&mut self, id: TermId, to: Register) {
        let Facts { shared, parametric, .. } = self.facts[id.index()];
        if let Some(from) = self.at_hand(id) {
            self.code.emit(Op::Move { to, from });
        } else if shared {
            let entry = self.routines.entry(id);
            let (memo, target) = (entry.index() as u32, *entry.or_insert_with(|| self.code.label()));
            self.code.emit(Op::Recall { parametric, to, memo, target });
        } else {
            self.compute(id, to);
        }
    }

    fn compute(&mut self, id: TermId, to: Register) {
        let op = match &self.core.terms[id] {
            Term::Constant(..) | Term::Parameter(_) | Term::Stuck => Op::Move { to, from: self.value(id) },
            &Term::Slot(slot) => Op::Load { to, field: self.layout.field(slot) },
            &Term::Lookup(array, index) => {
                Op::Lookup { to, array: index_of(array) as u32, index: self.value(index) }
            }
            &Term::Arithmetic(op, left, right) => match (op, self.value(left), self.value(right)) {
                (Arithmetic::Add, left, right) => Op::Add { to, left, right },
                (_, left, right) => Op::Compute { op, to, left, right },
            },
            Term::Cases { arms, otherwise } => {
                return self.select(arms, otherwise, |this, &value| this.value_into(value, to));
            }
            Term::Not(_) | Term::All(_) | Term::Any(_) | Term::Compare(..) => {
                let (no, yes, end) = (self.code.constant(0), self.code.constant(1), self.code.label());
                self.code.emit(Op::Move { to, from: no });
                self.decide(id, false, end);
                self.code.emit(Op::Move { to, from: yes });
                return self.code.place(end);
            }
        };
        self.code.emit(op);
    }

    /// Jumps to `target` if the condition's value is `when`.
    pub fn jump(&mut self, condition: TermId, when: bool, target: Address) {
        if self.is_shared(condition) {
            self.jump_on_value(condition, 1, when, target);
        } else {
            self.decide(condition, when, target);
        }
    }

    pub fn require(&mut self, conditions: &[TermId], otherwise: Address) {
        conditions.iter().for_each(|&condition| self.jump(condition, false, otherwise));
    }

    fn decide(&mut self, condition: TermId, when: bool, target: Address) {
        let terms = &self.core.terms;
        match &terms[condition] {
            &Term::Constant(_, value) if (value != 0) == when => self.code.emit(Op::Jump { target }),
            Term::Constant(..) => {}
            &Term::Not(operand) => self.jump(operand, !when, target),
            Term::All(parts) | Term::Any(parts) => {
                let decisive = matches!(terms[condition], Term::Any(_));
                let past = self.code.label();
                let (on_decisive, otherwise) = if when == decisive { (target, past) } else { (past, target) };
                if let Some((subject, values)) = self.membership(condition) {
                    let cases = values.into_iter().map(|value| (value, on_decisive)).collect();
                    self.switch(subject, cases, otherwise);
                } else if let Some((&last, others)) = parts.split_last() {
                    others.iter().for_each(|&part| self.jump(part, decisive, on_decisive));
                    self.jump(last, when, target);
                }
                if self.code.is_aimed_at(past) {
                    self.code.place(past);
                }
            }
            &Term::Compare(op, left, right) => {
                if let (Comparison::Equal, Some(value)) = (op, terms.as_constant(right)) {
                    return self.jump_on_value(left, value, when, target);
                }
                let (left, right) = (self.value(left), self.value(right));
                self.code.emit(match (op, when) {
                    (Comparison::Equal, true) => Op::IfEqual { left, right, target },
                    (Comparison::Equal, false) => Op::UnlessEqual { left, right, target },
                    (Comparison::Less, true) => Op::IfLess { left, right, target },
                    (Comparison::Less, false) => Op::UnlessLess { left, right, target },
                    (Comparison::AtMost, true) => Op::UnlessLess { left: right, right: left, target },
                    (Comparison::AtMost, false) => Op::IfLess { left: right, right: left, target },
                });
            }
            _ => self.jump_on_value(condition, 1, when, target),
        }
    }

    /// Jumps to `target` if "`subject` is `value`" is `when`. The value is in the subject's range.
    pub fn jump_on_value(&mut self, subject: TermId, value: i64, when: bool, target: Address) {
        let op = if let Term::Slot(slot) = self.core.terms[subject] {
            let field = self.layout.field(slot);
            let (word, mask, bits) = (field.word, field.place(), field.encode(value));
            match when {
                // This form merges with its neighbours.
                true if field.mask == 1 => Op::UnlessBits { word, target, mask, bits: bits ^ mask },
                true => Op::IfBits { word, target, mask, bits },
                false => Op::UnlessBits { word, target, mask, bits },
            }
        } else {
            let (left, right) = (self.value(subject), self.code.constant(value));
            if when { Op::IfEqual { left, right, target } } else { Op::UnlessEqual { left, right, target } }
        };
        self.code.emit(op);
    }
}
