//! Chooses the ranges and capacities that neither the source nor the user gave.
//!
//! It explores the model within a fixed budget. If that shows every state, each variable gets just
//! what it needs; otherwise it gets a default. No choice can make a verdict wrong, because leaving a
//! chosen range is a limit that every target checks.

mod chooser;
mod compiled;
mod given;
mod growth;
mod interpreted;
mod room;

use self::chooser::{Chooser, Evidence};
use self::given::MICROSTEPS;
pub use self::given::apply_given;
use self::growth::Survey;
use self::room::{fill, holes};
use crate::ir::{Binary, Bound, DEFAULT_MICROSTEPS, Expr, Extent, Interval, Model, Outlook};
use crate::ir::{Value, VariableId, walk};

/// How far to explore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Some hundred thousand states.
    Usual,
    /// Some millions, for when the usual rooms have proved too small.
    Thorough,
}

impl Effort {
    /// In the interpreter's fuel.
    fn budget(self) -> u64 {
        match self {
            Effort::Usual => 8_000_000,
            Effort::Thorough => 200_000_000,
        }
    }
}

/// The fuel of a first look, which settles a small model sooner than compiling it would.
const GLANCE: u64 = 40_000;

/// Gives every variable of a machine finite room, limits settling, and lists the choices in `about`.
pub fn size(model: &mut Model, effort: Effort) {
    let variables: Vec<VariableId> = match model.sole_machine() {
        Some(machine) => model.machines[machine].variables.clone(),
        None => model.machines.values().flat_map(|machine| machine.variables.iter().copied()).collect(),
    };
    let mut open = variables.clone();
    open.retain(|&id| !holes(model.variables[id].storage()).is_empty());
    let settles = model.machines.values().any(|machine| !machine.settle.is_empty());
    if !open.is_empty() || (settles && model.microsteps.is_none()) {
        choose(model, open, effort.budget());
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

/// Explores on the built-in engine where that can take the model, and on the interpreter elsewhere.
fn survey(
    model: &Model,
    open: &[VariableId],
    thresholds: Interval,
    patience: u64,
    budget: &mut u64,
) -> Survey {
    let mut survey = Survey::new(model, open, patience);
    if let Some(machine) = model.sole_machine() {
        survey.interpret(model, GLANCE, budget);
        if survey.is_over() || survey.compile(model, machine, thresholds, budget).is_some() {
            return survey;
        }
    }
    survey.interpret(model, Effort::Usual.budget(), budget);
    // What the interpreter has not shown by now, it would take too long to.
    *budget = if survey.is_over() { *budget } else { 0 };
    survey
}

fn choose(model: &mut Model, mut open: Vec<VariableId>, mut budget: u64) {
    let thresholds = thresholds(model);
    let patience = (2 * thresholds.size()).clamp(256, u64::MAX.into()) as u64;
    let mut was_cut = false;
    loop {
        let mut found = survey(model, &open, thresholds, patience, &mut budget);
        // A total over nested loops grows more often than any one guard explains, and yet has an end.
        if !was_cut
            && found.may_yet_end()
            && let longer = survey(model, &open, thresholds, u64::MAX, &mut (budget / 4))
            && longer.is_complete
        {
            found = longer;
        }
        let is_exact = found.is_complete && !found.is_cut && !was_cut;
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
            match model.about.outlook {
                Outlook::Endless(_) => {}
                _ if growth.runs_away => {
                    model.about.outlook = Outlook::Endless(model.variables[id].name.clone())
                }
                _ if !found.is_complete => model.about.outlook = Outlook::Unknown,
                _ => {}
            }
        }
        open.retain(|id| !found.variables[id].runs_away);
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
