//! Runs statements on terms instead of values, to get each slot's next value as one term.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use la_arena::{Arena, ArenaMap};

use crate::back::scalar::{Memo, are_exclusive, substitute};
use crate::ir::ErrorId;
use crate::ir::core::{Core, Parameter, ParameterId, Procedure, SlotId, Stmt, Term, TermId};

/// How many terms and assignments all bodies may come to, with each call spelled out.
const EFFORT: usize = 20_000_000;

type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;

/// The new value of each slot that gets one.
pub type Changes = IndexMap<SlotId, TermId>;

/// The slot that tells which error a step ended in. Its value 0 is none.
pub struct ErrorSlot {
    pub slot: SlotId,
    pub values: HashMap<ErrorId, i64>,
}

pub struct Executor<'a> {
    procedures: &'a Arena<Procedure>,
    errors: &'a ErrorSlot,
    /// The present value of each slot.
    values: ArenaMap<SlotId, TermId>,
    /// The inputs for the first, second and later [`Stmt::Choose`] of each slot. Paths that exclude each
    /// other share them, since NuSMV's diagrams can double with each input.
    inputs: IndexMap<SlotId, Vec<ParameterId>>,
    /// How many of them the present path may have used.
    used: IndexMap<SlotId, usize>,
    effort: usize,
}

impl<'a> Executor<'a> {
    pub fn new(
        procedures: &'a Arena<Procedure>,
        errors: &'a ErrorSlot,
        values: ArenaMap<SlotId, TermId>,
    ) -> Self {
        Executor {
            procedures,
            errors,
            values,
            inputs: IndexMap::default(),
            used: IndexMap::default(),
            effort: EFFORT,
        }
    }

    pub fn term(&mut self, core: &mut Core, term: TermId) -> TermId {
        if core.terms.as_constant(term).is_some() {
            return term;
        }
        let mut memo = Memo::default();
        let result = substitute(core, term, &mut memo, &mut |core, id| match core.terms[id] {
            Term::Slot(slot) => Some(self.values[slot]),
            _ => None,
        });
        self.effort = self.effort.saturating_sub(memo.len());
        result
    }

    pub fn inputs(&self) -> impl Iterator<Item = ParameterId> {
        self.inputs.values().flatten().copied()
    }

    /// What a move's body changes, or `None` if that takes too much work. Statements after a failure run
    /// as if there had been none: they are total, and nobody looks at an error state's other slots.
    pub fn body(&mut self, core: &mut Core, body: &[Stmt]) -> Option<Changes> {
        self.used.clear();
        self.block(core, body)
    }

    fn block(&mut self, core: &mut Core, block: &[Stmt]) -> Option<Changes> {
        let none = core.terms.constant(core.slots[self.errors.slot].domain.sort, 0);
        let (mut before, mut failures) = (Changes::default(), Vec::new());
        for stmt in block {
            let changes = self.stmt(core, stmt)?;
            self.effort = self.effort.checked_sub(1 + changes.len())?;
            for (slot, value) in changes {
                if slot != self.errors.slot {
                    before.entry(slot).or_insert(std::mem::replace(&mut self.values[slot], value));
                } else if let Term::Cases { arms, otherwise } = &core.terms[value]
                    && *otherwise == none
                    && arms.iter().all(|&(_, error)| !core.terms.domain(error).range.contains(0))
                {
                    failures.extend(arms);
                } else {
                    let succeeds = core.terms.equal(value, none);
                    failures.push((core.terms.not(succeeds), value));
                }
            }
        }
        let mut changes = Changes::default();
        for (slot, old) in before {
            let new = std::mem::replace(&mut self.values[slot], old);
            changes.extend((new != old).then_some((slot, new)));
        }
        let error = core.terms.cases(failures, none);
        changes.extend((error != none).then_some((self.errors.slot, error)));
        Some(changes)
    }

    fn stmt(&mut self, core: &mut Core, stmt: &Stmt) -> Option<Changes> {
        let change = match *stmt {
            Stmt::Assign(slot, value) => (slot, self.term(core, value)),
            Stmt::Choose(slot) => {
                let (name, domain) = (format!("any_{}", core.slots[slot].name), core.slots[slot].domain);
                let (inputs, used) =
                    (self.inputs.entry(slot).or_default(), self.used.entry(slot).or_default());
                if *used == inputs.len() {
                    inputs.push(core.parameters.alloc(Parameter { name, domain }));
                }
                *used += 1;
                (slot, core.terms.parameter(inputs[*used - 1], domain))
            }
            Stmt::Fail(error) => {
                let slot = self.errors.slot;
                (slot, core.terms.constant(core.slots[slot].domain.sort, self.errors.values[&error]))
            }
            Stmt::Call(procedure) => return self.block(core, &self.procedures[procedure].body),
            Stmt::Branch { ref arms, ref otherwise } => return self.branch(core, arms, otherwise),
            Stmt::Mark(_) | Stmt::Output(_) => return Some(Changes::default()),
        };
        Some(Changes::from_iter([change]))
    }

    fn branch(
        &mut self,
        core: &mut Core,
        arms: &[(TermId, Vec<Stmt>)],
        otherwise: &[Stmt],
    ) -> Option<Changes> {
        let exclusive = are_exclusive(&core.terms, arms);
        let (mut outcomes, mut otherwise) = (Vec::new(), otherwise);
        let (at_entry, mut most) = (self.used.clone(), self.used.clone());
        let mut run = |this: &mut Self, core: &mut Core, arm| {
            let changes = this.block(core, arm);
            for (slot, used) in std::mem::replace(&mut this.used, at_entry.clone()) {
                most.entry(slot).and_modify(|most| *most = used.max(*most)).or_insert(used);
            }
            changes
        };
        for (condition, arm) in arms {
            let condition = self.term(core, *condition);
            match core.terms.as_bool(condition) {
                None => outcomes.push((condition, run(self, core, arm)?)),
                Some(false) => {}
                Some(true) => {
                    otherwise = arm;
                    break;
                }
            }
        }
        let otherwise = run(self, core, otherwise)?;
        self.used = most;

        let mut touching = IndexMap::<SlotId, Vec<(TermId, TermId)>>::default();
        for (condition, changes) in &outcomes {
            changes
                .iter()
                .for_each(|(&slot, &value)| touching.entry(slot).or_default().push((*condition, value)));
        }
        for &slot in otherwise.keys() {
            touching.entry(slot).or_default();
        }
        let mut merged = Changes::default();
        for (slot, mut cases) in touching {
            let after = |changes: &Changes| changes.get(&slot).copied().unwrap_or(self.values[slot]);
            if !exclusive || otherwise.contains_key(&slot) {
                cases = outcomes.iter().map(|(condition, changes)| (*condition, after(changes))).collect();
            }
            let fallback = after(&otherwise);
            self.effort = self.effort.checked_sub(cases.len())?;
            let value =
                if exclusive { select(core, cases, fallback) } else { core.terms.cases(cases, fallback) };
            merged.insert(slot, value);
        }
        Some(merged)
    }
}

/// Cases whose conditions exclude each other, with one arm for each value.
pub fn select(core: &mut Core, cases: Vec<(TermId, TermId)>, otherwise: TermId) -> TermId {
    let mut conditions = IndexMap::<TermId, Vec<TermId>>::default();
    for (condition, value) in cases.into_iter().filter(|&(_, value)| value != otherwise) {
        conditions.entry(value).or_default().push(condition);
    }
    let arms: Vec<_> = conditions.into_iter().map(|(value, any)| (core.terms.any(any), value)).collect();
    core.terms.cases(arms, otherwise)
}
