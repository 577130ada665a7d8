//! What NuSMV and Promela have in common: analyses of the core, and rewrites that keep its meaning.

mod branches;
mod choices;
mod claims;
mod evaluate;
mod layout;
mod names;
mod rewrite;
mod sharing;

pub use self::branches::{are_exclusive, exclusive_prefix};
pub use self::choices::{Among, Choices, Pick, stuck};
pub use self::claims::{collapse, excuse_errors};
pub use self::evaluate::Evaluator;
pub use self::layout::{Doc, Level, by_scope, chain, levels, render};
pub use self::names::{Names, Spelling, viewed};
pub use self::rewrite::{Legaliser, Memo, Restrictions, rebuild, substitute, within};
pub use self::sharing::Sharing;
use crate::diagnostic::Diagnostic;
use crate::ir::core::{Arithmetic, Block, Core, Domain, Procedure, ProcedureId, Rule};
use crate::ir::core::{Slot, SlotId, Stmt, TermId, walk};
use crate::ir::{ErrorId, ErrorKind, Interval, Lifetime, Model};

pub mod codes {
    crate::codes! {
        TOO_LARGE = "T001", "A rule or an expression is too large for the target";
        TOO_WIDE = "T002", "A value may need more bits than the target's integers have";
    }
}

pub fn too_large(what: &str) -> Diagnostic {
    Diagnostic::error(codes::TOO_LARGE, format!("{what} is too large for this target"))
        .hint("narrow the model with `--bound` or `--size`, or check it with the built-in engine")
}

/// Refuses a term, and names the variables in it.
pub fn too_wide(core: &Core, term: TermId, target: &str, bits: u32) -> Diagnostic {
    let read = core.terms.reachable([term]).into_iter().filter_map(|id| match core.terms[id] {
        crate::ir::core::Term::Slot(slot) => Some(format!("`{}`", core.slots[slot].name)),
        _ => None,
    });
    let read = read.take(4).collect::<Vec<_>>().join(", ");
    let what = if read.is_empty() { "a value".to_owned() } else { format!("a value computed from {read}") };
    does_not_fit(&what, target, bits)
}

pub fn does_not_fit(what: &str, target: &str, bits: u32) -> Diagnostic {
    Diagnostic::error(codes::TOO_WIDE, format!("{what} may not fit in {target}'s {bits}-bit integers"))
        .hint("narrow the ranges with `--bound`, or check the model with the built-in engine")
}

/// A copy of the core with no long chain of tests, and with the limit on settling spelled out.
pub fn prepare(source: &Core) -> Core {
    let mut core = source.clone();
    change_blocks(&mut core, &mut branches::balance);
    if let Some(mut settling) = core.settling.take().filter(|settling| !settling.rules.is_empty()) {
        let range = Interval::new(0, settling.limit.into());
        let counter = add_slot(&mut core, "microsteps", Domain::int(range), 0, Lifetime::Step);
        let (count, one) = (read(&mut core, counter), core.terms.int(1));
        let body = vec![
            when(core.terms.is(count, range.high), vec![Stmt::Fail(settling.error)]),
            Stmt::Assign(counter, core.terms.arithmetic(Arithmetic::Add, count, one)),
        ];
        let name = "count_microstep".to_owned();
        let procedure = core.procedures.alloc(Procedure { name, scope: Model::ROOT, body });
        settling.rules.iter_mut().for_each(|rule| rule.body.insert(0, Stmt::Call(procedure)));
        core.settling = Some(settling);
    }
    core
}

pub fn add_slot(core: &mut Core, name: &str, domain: Domain, initial: i64, lifetime: Lifetime) -> SlotId {
    core.slots.alloc(Slot { name: name.to_owned(), scope: Model::ROOT, domain, initial, lifetime })
}

pub fn read(core: &mut Core, slot: SlotId) -> TermId {
    core.terms.slot(slot, core.slots[slot].domain)
}

pub fn set(core: &mut Core, slot: SlotId, value: i64) -> Stmt {
    Stmt::Assign(slot, core.terms.constant(core.slots[slot].domain.sort, value))
}

pub fn reset(core: &mut Core, slot: SlotId) -> Stmt {
    set(core, slot, core.slots[slot].initial)
}

pub fn when(condition: TermId, then: Block) -> Stmt {
    Stmt::Branch { arms: vec![(condition, then)], otherwise: Vec::new() }
}

/// Replaces the body of every procedure, in order, then that of every rule, and the repeat.
pub fn change_blocks(core: &mut Core, change: &mut impl FnMut(&mut Core, Block) -> Block) {
    for id in core.procedures.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        let body = std::mem::take(&mut core.procedures[id].body);
        core.procedures[id].body = change(core, body);
    }
    change_rules(core, &mut |core, rule| rule.body = change(core, std::mem::take(&mut rule.body)));
    let repeat = std::mem::take(&mut core.repeat);
    core.repeat = change(core, repeat);
}

pub fn change_rules(core: &mut Core, change: &mut impl FnMut(&mut Core, &mut Rule)) {
    let (mut start, mut rules) = (core.start.take(), std::mem::take(&mut core.rules));
    let mut settling = core.settling.take();
    let settle_rules = settling.iter_mut().flat_map(|settling| &mut settling.rules);
    start.iter_mut().chain(&mut rules).chain(settle_rules).for_each(|rule| change(core, rule));
    (core.start, core.rules, core.settling) = (start, rules, settling);
}

/// Visits the statements of the blocks, and once those of each procedure that they may call.
/// Returns those procedures, in the core's order.
pub fn walk_calls<'a>(
    core: &'a Core,
    blocks: impl IntoIterator<Item = &'a Block>,
    visit: &mut impl FnMut(&'a Stmt),
) -> Vec<ProcedureId> {
    let mut called = std::collections::BTreeSet::new();
    let mut pending: Vec<_> = blocks.into_iter().collect();
    while let Some(block) = pending.pop() {
        walk(block, &mut |stmt| match stmt {
            Stmt::Call(procedure) if called.insert(*procedure) => {
                pending.push(&core.procedures[*procedure].body)
            }
            _ => visit(stmt),
        });
    }
    called.into_iter().collect()
}

/// The errors that some statement raises, faults first.
pub fn raised_errors(core: &Core) -> Vec<ErrorId> {
    let mut errors = std::collections::BTreeSet::new();
    walk_calls(core, core.all_rules().map(|rule| &rule.body), &mut |stmt| {
        if let Stmt::Fail(error) = *stmt {
            errors.insert((core.errors[error].kind, error));
        }
    });
    errors.into_iter().map(|(_, error)| error).collect()
}

pub fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Fault => "fault",
        ErrorKind::Limit => "limit",
    }
}
