//! Compiles conditions that test one term for different values into jump tables.

use foldhash::HashMap;

use super::program::{Address, Op, Register};
use super::terms::Compiler;
use crate::ir::core::{Comparison, Term, TermId};

/// Fewer cases than this are tested one by one.
const TABLE_CASES: usize = 3;

/// A condition, seen as "`subject` has one of `values`, and `rest` hold".
struct Test {
    values: Vec<i64>,
    rest: Vec<TermId>,
}

/// Where the code of a case goes and, for each of its values that a later case has too, the next such case.
pub struct Link {
    pub label: Address,
    pub onward: Vec<(i64, Address)>,
}

impl Compiler<'_> {
    /// Any condition as "this term has this value".
    fn equation(&self, condition: TermId) -> (TermId, i64) {
        match self.core.terms[condition] {
            _ if self.is_shared(condition) => (condition, 1),
            Term::Not(operand) => (operand, 0),
            Term::Compare(Comparison::Equal, left, right) => {
                self.core.terms.as_constant(right).map_or((condition, 1), |value| (left, value))
            }
            _ => (condition, 1),
        }
    }

    /// A disjunction as "this term has one of these values".
    pub fn membership(&self, condition: TermId) -> Option<(TermId, Vec<i64>)> {
        let Term::Any(parts) = &self.core.terms[condition] else { return None };
        let subject = self.equation(*parts.first()?).0;
        let values = parts.iter().map(|&part| self.equation(part)).map(|(s, v)| (s == subject).then_some(v));
        Some((subject, values.collect::<Option<_>>()?))
    }

    /// Any condition as "this term has one of these values".
    pub fn restriction(&self, condition: TermId) -> (TermId, Vec<i64>) {
        let (subject, value) = self.equation(condition);
        let membership = if self.is_shared(condition) { None } else { self.membership(condition) };
        membership.unwrap_or_else(|| (subject, vec![value]))
    }

    /// Jumps to the first case that has the subject's value among its own, and links the cases up.
    pub fn dispatch<'v>(
        &mut self,
        subject: TermId,
        cases: impl DoubleEndedIterator<Item = &'v [i64]>,
        otherwise: Address,
    ) -> Vec<Link> {
        let mut first_with = HashMap::default();
        let link = |values: &[i64]| {
            let label = self.code.label();
            let onward = values.iter().filter_map(|&value| Some((value, first_with.insert(value, label)?)));
            Link { label, onward: onward.collect() }
        };
        let mut links: Vec<Link> = cases.rev().map(link).collect();
        links.reverse();
        self.switch(subject, first_with.into_iter().collect(), otherwise);
        links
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
            Term::All(parts) if !self.is_shared(condition) => parts.clone(),
            _ => vec![condition],
        }
    }

    fn test_of(&self, condition: TermId, subject: TermId) -> Option<Test> {
        let mut rest = self.parts(condition);
        let position = rest.iter().position(|&part| self.restriction(part).0 == subject)?;
        Some(Test { values: self.restriction(rest.remove(position)).1, rest })
    }

    /// The subject that the first arms all test, and their tests, if a table is worth having.
    fn leading_tests<T>(&self, arms: &[(TermId, T)]) -> Option<(TermId, Vec<Test>)> {
        /// How many conjuncts of the first arm are tried as the subject.
        const CANDIDATES: usize = 4;
        let subjects =
            self.parts(arms.first()?.0).into_iter().take(CANDIDATES).map(|part| self.restriction(part).0);
        let tests = |subject| arms.iter().map_while(move |arm| self.test_of(arm.0, subject));
        // Looking only so far keeps a long chain of arms from being read again for each of them.
        let variety = |subject| {
            let mut values: Vec<i64> = tests(subject).take(64).flat_map(|test| test.values).collect();
            values.sort_unstable();
            values.dedup();
            values.len()
        };
        let (variety, subject) = subjects.map(|subject| (variety(subject), subject)).max()?;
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
                let links = self.dispatch(subject, tests.iter().map(|test| &test.values[..]), past);
                for ((test, (_, arm)), Link { label, onward }) in tests.iter().zip(arms).zip(links) {
                    let failed = self.code.label();
                    self.code.place(label);
                    self.require(&test.rest, failed);
                    take(self, arm);
                    if self.code.is_aimed_at(failed) {
                        self.code.place(failed);
                        self.switch(subject, onward, past);
                    }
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
