//! Adapts a core for a driver, which must find real counterexamples even where errors can be reached.
//! An error is then no failed assertion, which would end the search, but a state with no way out.

use foldhash::{HashMap, HashSet};

use crate::back::scalar::{self, add_slot, change_blocks, change_rules, read, set, when};
use crate::ir::core::{Block, Core, Domain, Procedure, ProcedureId, Property, SlotId, Stmt, TermId, walk};
use crate::ir::{ErrorId, ErrorKind, Interval, Lifetime, Model, Temporal};

pub struct Probe {
    /// The slots whose values a trail shows after each step. The first tells the error, if any.
    pub shown: Vec<SlotId>,
    /// What the error's values stand for, from 1 on.
    pub errors: Vec<ErrorId>,
    /// Run last in each step, it leaves one error state for each kind of error.
    pub forget: Block,
}

/// The invariants that are added after the core's own properties: no error, no fault, no limit.
pub const CHECKS: [Option<ErrorKind>; 3] = [None, Some(ErrorKind::Fault), Some(ErrorKind::Limit)];

pub fn attach(core: &mut Core) -> Probe {
    let errors = scalar::raised_errors(core);
    let lasting: Vec<_> =
        core.slots.iter().filter(|(_, slot)| slot.lifetime == Lifetime::State).map(|(id, _)| id).collect();
    let error =
        add_slot(core, "error", Domain::int(Interval::new(0, errors.len() as i64)), 0, Lifetime::State);
    let code = read(core, error);
    let running = core.terms.is(code, 0);
    let failed = core.terms.not(running);
    let faults = errors.iter().filter(|&&id| core.errors[id].kind == ErrorKind::Fault).count() as i64;
    let is_fault = scalar::within(&mut core.terms, code, Interval::new(1, faults));
    let is_limit = scalar::within(&mut core.terms, code, Interval::new(faults + 1, errors.len() as i64));

    let mut cutter = Cutter {
        error,
        running,
        codes: errors.iter().copied().zip(1..).collect(),
        failing: HashSet::default(),
    };
    for (id, Procedure { body, .. }) in core.procedures.iter() {
        if body.iter().any(|stmt| cutter.may_fail(stmt)) {
            cutter.failing.insert(id);
        }
    }
    change_blocks(core, &mut |core, block| cutter.cut(core, block));
    change_rules(core, &mut |core, rule| rule.guard = core.terms.and(running, rule.guard));
    for property in &mut core.properties {
        property.claim = scalar::excuse_errors(&mut core.terms, &property.claim, failed);
    }
    core.fairness.iter_mut().for_each(|condition| *condition = core.terms.and(*condition, running));
    for (name, bad) in [("no_error", failed), ("no_fault", is_fault), ("no_limit", is_limit)] {
        let claim = Temporal::Invariant(core.terms.not(bad));
        core.properties.push(Property { name: name.to_owned(), text: String::new(), claim });
    }

    let mut forget = Block::new();
    if !errors.is_empty() {
        let mut body: Block = lasting.iter().map(|&slot| scalar::reset(core, slot)).collect();
        body.push(Stmt::Branch {
            arms: vec![(is_fault, vec![set(core, error, 1)])],
            otherwise: vec![set(core, error, errors.len() as i64)],
        });
        let procedure =
            core.procedures.alloc(Procedure { name: "forget".to_owned(), scope: Model::ROOT, body });
        forget.push(when(failed, vec![Stmt::Call(procedure)]));
    }
    Probe { shown: [vec![error], lasting].concat(), errors, forget }
}

struct Cutter {
    error: SlotId,
    running: TermId,
    codes: HashMap<ErrorId, i64>,
    failing: HashSet<ProcedureId>,
}

impl Cutter {
    fn may_fail(&self, stmt: &Stmt) -> bool {
        let mut found = false;
        walk(std::slice::from_ref(stmt), &mut |stmt| {
            found |= matches!(stmt, Stmt::Fail(_))
                || matches!(stmt, Stmt::Call(called) if self.failing.contains(called));
        });
        found
    }

    /// Records each failure, and skips whatever follows one.
    fn cut(&self, core: &mut Core, block: Block) -> Block {
        let mut stretches = vec![Block::new()];
        let mut after_risk = false;
        for stmt in block {
            if std::mem::replace(&mut after_risk, self.may_fail(&stmt)) {
                stretches.push(Block::new());
            }
            let stmt = match stmt {
                // A procedure that nothing calls may raise an error that has no code.
                Stmt::Fail(error) => set(core, self.error, self.codes.get(&error).copied().unwrap_or(0)),
                Stmt::Branch { arms, otherwise } => Stmt::Branch {
                    arms: arms.into_iter().map(|(condition, arm)| (condition, self.cut(core, arm))).collect(),
                    otherwise: self.cut(core, otherwise),
                },
                other => other,
            };
            stretches.last_mut().into_iter().for_each(|stretch| stretch.push(stmt.clone()));
        }
        let later = stretches.split_off(1).into_iter().map(|stretch| when(self.running, stretch));
        stretches.into_iter().flatten().chain(later).collect()
    }
}
