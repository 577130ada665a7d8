//! Compiles terms: values into registers, conditions into jumps, and tests of one value into tables.

use foldhash::HashMap;

use super::assembler::{Assembler, Signature, signature};
use super::layout::Layout;
use super::program::{Address, Op, Register, STUCK};
use crate::ir::core::{Arithmetic, Comparison, Core, ParameterId, Term, TermId};
use crate::ir::index_of;

/// A term with several users is compiled once, and its value is kept, if it is larger than this.
const INLINE_SIZE: u32 = 12;

/// Fewer cases than this are tested one by one.
const TABLE_CASES: usize = 3;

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

/// A condition, seen as "`subject` has one of `values`, and `rest` hold".
struct Test {
    values: Vec<i64>,
    rest: Vec<TermId>,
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
        if self.facts[condition.index()].shared {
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
    fn jump_on_value(&mut self, subject: TermId, value: i64, when: bool, target: Address) {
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

    /// Any condition as "this term has this value".
    pub fn equation(&self, condition: TermId) -> (TermId, i64) {
        match self.core.terms[condition] {
            _ if self.facts[condition.index()].shared => (condition, 1),
            Term::Not(operand) => (operand, 0),
            Term::Compare(Comparison::Equal, left, right) => {
                self.core.terms.as_constant(right).map_or((condition, 1), |value| (left, value))
            }
            _ => (condition, 1),
        }
    }

    /// A disjunction as "this term has one of these values".
    fn membership(&self, condition: TermId) -> Option<(TermId, Vec<i64>)> {
        let Term::Any(parts) = &self.core.terms[condition] else { return None };
        let subject = self.equation(*parts.first()?).0;
        let values = parts.iter().map(|&part| self.equation(part)).map(|(s, v)| (s == subject).then_some(v));
        Some((subject, values.collect::<Option<_>>()?))
    }

    /// Jumps to the label of the subject's value; the values differ. It never falls through.
    pub fn switch(&mut self, subject: TermId, mut cases: Vec<(i64, Address)>, otherwise: Address) {
        cases.sort_unstable();
        if cases.len() < TABLE_CASES {
            for &(value, label) in &cases {
                self.jump_on_value(subject, value, true, label);
            }
            return self.code.emit(Op::Jump { target: otherwise });
        }
        if let Term::Slot(slot) = self.core.terms[subject]
            && let field = self.layout.field(slot)
            && is_dense(field.mask, &cases)
        {
            let table = self.code.table(spread(&cases, field.low, field.mask + 1, otherwise));
            return self.code.emit(Op::SwitchField { table, field });
        }
        let on = self.value(subject);
        self.bisect(on, &cases, otherwise);
    }

    fn bisect(&mut self, on: Register, cases: &[(i64, Address)], otherwise: Address) {
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        if is_dense(high.abs_diff(low), cases) {
            let length = high.abs_diff(low) + 1;
            let table = self.code.table(spread(cases, low, length + 1, otherwise));
            return self.code.emit(Op::Switch { on, table, length: length as u32, low });
        }
        let (below, above) = cases.split_at(cases.len() / 2);
        let (right, target) = (self.code.constant(above[0].0), self.code.label());
        self.code.emit(Op::UnlessLess { left: on, right, target });
        self.bisect(on, below, otherwise);
        self.code.place(target);
        self.bisect(on, above, otherwise);
    }

    /// The conjuncts of a condition that is not shared.
    fn parts(&self, condition: TermId) -> Vec<TermId> {
        match &self.core.terms[condition] {
            Term::All(parts) if !self.facts[condition.index()].shared => parts.clone(),
            _ => vec![condition],
        }
    }

    fn test_of(&self, condition: TermId, subject: TermId) -> Option<Test> {
        if let Some((tested, values)) = self.unshared_membership(condition) {
            return (tested == subject).then_some(Test { values, rest: Vec::new() });
        }
        let mut rest = self.parts(condition);
        let position = rest.iter().position(|&part| self.equation(part).0 == subject)?;
        Some(Test { values: vec![self.equation(rest.remove(position)).1], rest })
    }

    fn unshared_membership(&self, condition: TermId) -> Option<(TermId, Vec<i64>)> {
        if self.facts[condition.index()].shared { None } else { self.membership(condition) }
    }

    /// The subject that the first arms all test, and their tests, if a table is worth having.
    fn leading_tests<T>(&self, arms: &[(TermId, T)]) -> Option<(TermId, Vec<Test>)> {
        /// How many conjuncts of the first arm are tried as the subject.
        const CANDIDATES: usize = 4;
        let first = arms.first()?.0;
        let subjects = match self.unshared_membership(first) {
            Some((subject, _)) => vec![subject],
            None => self.parts(first).iter().take(CANDIDATES).map(|&part| self.equation(part).0).collect(),
        };
        let tests = |subject| arms.iter().map_while(move |arm| self.test_of(arm.0, subject));
        // Looking only so far keeps a long chain of arms from being read again for each of them.
        let variety = |subject| {
            let mut values: Vec<i64> = tests(subject).take(64).flat_map(|test| test.values).collect();
            values.sort_unstable();
            values.dedup();
            values.len()
        };
        let (variety, subject) = subjects.into_iter().map(|subject| (variety(subject), subject)).max()?;
        (variety >= TABLE_CASES).then(|| (subject, tests(subject).collect()))
    }

    /// Runs `body` of the first arm whose condition holds.
    pub fn select<T>(
        &mut self,
        mut arms: &[(TermId, T)],
        otherwise: &T,
        mut body: impl FnMut(&mut Self, &T),
    ) {
        let end = self.code.label();
        // An arm's writes do not reach the arms after it, but any of them may reach the end.
        let (before, mut after) = (self.code.writes, self.code.writes);
        let mut take = |this: &mut Self, arm: &T| {
            body(this, arm);
            this.code.emit(Op::Jump { target: end });
            after.iter_mut().zip(this.code.writes).for_each(|(any, own)| *any = own.max(*any));
            this.code.writes = before;
        };
        while let Some((condition, arm)) = arms.first() {
            let past = self.code.label();
            if let Some((subject, tests)) = self.leading_tests(arms) {
                let mut first_with = HashMap::default();
                let mut exits = Vec::new();
                for test in tests.iter().rev() {
                    let label = self.code.label();
                    let later = test.values.iter().map(|&value| first_with.insert(value, label));
                    exits.push((label, later.fold(None, Option::or).unwrap_or(past)));
                }
                self.switch(subject, first_with.into_iter().collect(), past);
                for ((test, (_, arm)), &(label, next)) in tests.iter().zip(arms).zip(exits.iter().rev()) {
                    self.code.place(label);
                    self.require(&test.rest, next);
                    take(self, arm);
                }
                arms = &arms[tests.len()..];
            } else {
                self.jump(*condition, false, past);
                take(self, arm);
                arms = &arms[1..];
            }
            self.code.place(past);
        }
        body(self, otherwise);
        self.code.writes.iter_mut().zip(after).for_each(|(own, any)| *own = any.max(*own));
        self.code.place(end);
    }
}

/// Whether a table over `span + 1` values is small enough for these cases.
fn is_dense(span: u64, cases: &[(i64, Address)]) -> bool {
    span < 8 * cases.len() as u64 + 16
}

fn spread(cases: &[(i64, Address)], low: i64, length: u64, otherwise: Address) -> Vec<Address> {
    let mut labels = vec![otherwise; length as usize];
    cases.iter().for_each(|&(value, label)| labels[value.abs_diff(low) as usize] = label);
    labels
}
