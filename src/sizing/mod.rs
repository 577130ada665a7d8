//! Chooses the ranges and capacities that neither the source nor the user gave.
//!
//! It explores the model within a fixed budget. If that shows every state, each variable gets just
//! what it needs; otherwise it gets a default. No choice can make a verdict wrong, because leaving a
//! chosen range is a limit that every target checks.

mod given;
mod room;
mod survey;

use self::given::MICROSTEPS;
pub use self::given::apply_given;
use self::room::{Filler, fill, holes};
use self::survey::survey;
use crate::ir::{Binary, Bound, DEFAULT_MICROSTEPS, Expr, Extent, Interval, Model, Value, VariableId, walk};

/// The interpreter's fuel: enough for some tens of thousands of states.
const BUDGET: u64 = 8_000_000;

/// An integer with no known range gets at least up to this, or [`DEFAULT_IN_COLLECTION`] in a set.
const DEFAULT_INTEGER: i64 = 127;
const DEFAULT_IN_COLLECTION: i64 = 7;
/// The capacity of what seems to grow for ever.
const DEFAULT_CAPACITY: u32 = 7;

#[derive(Clone, Copy)]
enum Evidence {
    Exact,
    Partial,
    RunsAway,
}

struct Chooser {
    evidence: Evidence,
    /// Holds every number that the model compares something with.
    thresholds: Interval,
}

impl Filler for Chooser {
    fn range(
        &mut self,
        declared: Option<Interval>,
        seen: Option<Interval>,
        in_collection: bool,
    ) -> Option<Interval> {
        let origin = Interval::point(declared.map_or(0, Interval::simplest));
        let seen = seen.unwrap_or(origin);
        // One less than a power of two costs no more bits than anything below it.
        let beyond = |n: i64, least: i64| {
            ((n.unsigned_abs().min(1 << 30) + 2).next_power_of_two() as i64 - 1).max(least)
        };
        let (least, reach) = match in_collection {
            true => (DEFAULT_IN_COLLECTION, Interval::point(0)),
            false => (DEFAULT_INTEGER, self.thresholds),
        };
        let reach = match self.evidence {
            Evidence::Exact => return Some(seen),
            Evidence::Partial => reach.hull(seen),
            Evidence::RunsAway => reach,
        };
        let low = if seen.low < 0 { -beyond(reach.low.min(0), least) - 1 } else { 0 };
        Some(Interval::new(low, beyond(reach.high.max(0), least)).hull(origin))
    }

    fn capacity(&mut self, seen: u32) -> Option<u32> {
        Some(match self.evidence {
            Evidence::Exact => seen,
            Evidence::Partial => (seen + 2).max((2 * seen + 1).min(15)),
            Evidence::RunsAway => DEFAULT_CAPACITY,
        })
    }
}

/// Gives every variable of a machine finite room, limits settling, and lists the choices in `about`.
pub fn size(model: &mut Model) {
    let variables: Vec<VariableId> = match model.sole_machine() {
        Some(machine) => model.machines[machine].variables.clone(),
        None => model.machines.values().flat_map(|machine| machine.variables.iter().copied()).collect(),
    };
    let mut open = variables.clone();
    open.retain(|&id| !holes(model.variables[id].storage()).is_empty());
    let settles = model.machines.values().any(|machine| !machine.settle.is_empty());
    if !open.is_empty() || (settles && model.microsteps.is_none()) {
        choose(model, open);
    }
    let mut bounds: Vec<Bound> = variables.into_iter().flat_map(|id| model.room_bounds(id)).collect();
    let microsteps = model.microsteps.filter(|_| settles);
    bounds.extend(microsteps.map(|limit| Bound { name: MICROSTEPS.into(), extent: Extent::Size(limit) }));
    for bound in bounds {
        if !model.about.bounds.contains(&bound) {
            model.about.bounds.push(bound);
        }
    }
}

fn choose(model: &mut Model, mut open: Vec<VariableId>) {
    let thresholds = thresholds(model);
    let patience = (2 * thresholds.size()).clamp(256, u64::MAX.into()) as u64;
    let mut budget = BUDGET;
    let mut was_cut = false;
    loop {
        let found = survey(model, &open, patience, &mut budget);
        let is_exact = found.is_exact && !was_cut;
        // What runs away is bounded first, so that another look can get past it.
        let looks_again = budget > 0 && found.variables.values().any(|growth| growth.runs_away);
        for (&id, growth) in found.variables.iter().filter(|(_, growth)| growth.runs_away || !looks_again) {
            let evidence = match (growth.runs_away, is_exact) {
                (true, _) => Evidence::RunsAway,
                (false, true) => Evidence::Exact,
                (false, false) => Evidence::Partial,
            };
            let room =
                fill(model.variables[id].storage(), &growth.holes, &mut Chooser { evidence, thresholds });
            let room = if model.admits(&room, &model.variables[id].initial) {
                room
            } else {
                around_initial(model, id, thresholds)
            };
            model.variables[id].room = Some(room);
            open.retain(|&other| other != id);
        }
        if !looks_again {
            let guess = DEFAULT_MICROSTEPS.max(2 * found.microsteps + 1);
            if model.microsteps.is_none() {
                model.microsteps = Some(if is_exact { found.microsteps.max(1) } else { guess });
                model.endless = found.endless.filter(|_| is_exact);
            }
            return;
        }
        was_cut = true;
    }
}

/// Room for a variable that starts beyond the defaults.
fn around_initial(model: &Model, id: VariableId, thresholds: Interval) -> crate::ir::Type {
    let variable = &model.variables[id];
    let mut holes = holes(variable.storage());
    room::widen(variable.storage(), &variable.initial, &mut holes);
    let roomy = fill(variable.storage(), &holes, &mut Chooser { evidence: Evidence::Partial, thresholds });
    if model.admits(&roomy, &variable.initial) {
        return roomy;
    }
    fill(variable.storage(), &holes, &mut Chooser { evidence: Evidence::Exact, thresholds })
}

/// A guard such as `count < 1000` says how far a counter is meant to go.
fn thresholds(model: &Model) -> Interval {
    let mut roots = model.atoms();
    let rules = model.machines.values().flat_map(|machine| machine.all_rules());
    roots.extend(rules.flat_map(|rule| &rule.clauses).map(|clause| clause.expr()));
    let mut assigned = Vec::new();
    for body in model.bodies() {
        walk(body, &mut |stmt| {
            roots.extend(stmt.exprs());
            if let crate::ir::Stmt::Assign { updates, .. } = stmt {
                assigned
                    .extend(updates.iter().filter_map(|&(id, value)| Some((id, model.exprs.as_int(value)?))));
            }
        });
    }
    let mut operands = Vec::new();
    for expr in model.expressions_under(roots) {
        if let Expr::Binary(Binary::Less | Binary::AtMost | Binary::Equal | Binary::Modulo, left, right) =
            model.exprs[expr]
        {
            operands.extend([left, right]);
        }
    }
    let mut numbers = Vec::new();
    let mut compared = foldhash::HashSet::default();
    for expr in model.expressions_under(operands) {
        match model.exprs[expr] {
            Expr::Literal(Value::Int(number)) => numbers.push(number),
            Expr::Variable(id) => drop(compared.insert(id)),
            _ => {}
        }
    }
    numbers.extend(compared.iter().filter_map(|&id| model.variables[id].initial.as_int()));
    numbers.extend(assigned.into_iter().filter(|(id, _)| compared.contains(id)).map(|(_, number)| number));
    numbers
        .into_iter()
        .filter(|&n| i32::try_from(n).is_ok())
        .map(Interval::point)
        .fold(Interval::point(0), Interval::hull)
}
