//! The built-in engine: it enumerates the states of a core, and decides properties on their graph.
//!
//! `code` compiles the core, `search` finds its states, and `temporal` looks for counterexamples.

mod code;
pub(super) mod memory;
mod search;
mod temporal;
mod watch;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use self::code::{Program, Purpose};
pub use self::search::survey::{Survey, survey};
use self::search::{Search, StateId};
use self::temporal::{Plan, System, Trail};
use self::watch::Watch;
use super::{Answers, Budget, Counts, Engine, ErrorRun, Run, Undecided, Verdict};
use crate::ir::core::{Core, TermId, Valuation};

/// After so many states, and again after each `PAUSE_FACTOR` times as many, a search ends if
/// [enough](Budget::enough) properties have failed. Below that it always goes on, to find every error.
const FIRST_PAUSE: usize = 1 << 21;
const PAUSE_FACTOR: usize = 8;

pub struct Builtin;

impl Engine for Builtin {
    fn check(&self, core: &Core, budget: &Budget<'_>) -> Result<Answers, Undecided> {
        let watch = Watch::new(budget);
        let mut atoms = IndexSet::<TermId, RandomState>::default();
        let mut number = |atom: &TermId| atoms.insert_full(*atom).0;
        let fairness: Vec<usize> = core.fairness.iter().map(&mut number).collect();
        let claims = core.properties.iter().map(|property| property.claim.map(&mut number));
        let plans: Vec<Plan> = claims.map(|claim| Plan::new(&claim, !fairness.is_empty())).collect();
        let task = Task { core, atoms: atoms.into_iter().collect(), fairness };

        Ok(task.answer(&plans, &watch))
    }

    fn count(&self, core: &Core, budget: &Budget<'_>) -> Result<Counts, Undecided> {
        let (watch, program) = (Watch::new(budget), Program::compile(core, &[core.finished], Purpose::Count));
        let mut search = Search::new(&program, &watch, false);
        search.run(usize::MAX)?;
        Ok(Counts {
            states: search.graph.expanded as u128,
            transitions: Some(search.transitions),
            initial: Some(search.graph.initial as u64),
            deadlocks: Some(search.deadlocks),
            errors: search.graph.errors.into_keys().collect(),
        })
    }
}

struct Task<'a> {
    core: &'a Core,
    atoms: Vec<TermId>,
    fairness: Vec<usize>,
}

impl Task<'_> {
    fn answer(&self, plans: &[Plan], watch: &Watch<'_>) -> Answers {
        let (program, enough) =
            (Program::compile(self.core, &self.atoms, Purpose::Check), watch.budget.enough);
        let mut search = Search::new(&program, watch, plans.iter().any(|plan| plan.needs_edges()));
        let mut pause = if enough.is_some() { FIRST_PAUSE } else { usize::MAX };
        let unfinished = loop {
            match search.run(pause) {
                Ok(true) => break None,
                Err(reason) => break Some(reason),
                Ok(false) => {
                    let reason =
                        format!("the search ended after {pause} states, as every property had failed");
                    let (reason, mut decisive) = (Undecided(reason), plans.iter().take(enough.unwrap_or(0)));
                    let system = System::new(&search.graph, &self.fairness, watch);
                    if decisive.all(|plan| plan.is_refuted_for_good(&system, &reason)) {
                        break Some(reason);
                    }
                    pause = pause.saturating_mul(PAUSE_FACTOR);
                }
            }
        };
        let passed = unfinished.is_none().then(|| search.passed());
        let graph = search.into_graph();

        let valuations = |states: &[StateId]| -> Vec<Valuation> {
            states.iter().map(|&state| program.layout.valuation(graph.store.state(state))).collect()
        };
        let watch = watch.with_grace();
        let system = System::new(&graph, &self.fairness, &watch);
        let decide = |plan: &Plan| match plan.counterexample(&system, unfinished.as_ref()) {
            Ok(Some(Trail { nodes, loop_from })) => {
                Verdict::Fails(Run { states: valuations(&nodes), loop_from })
            }
            Ok(None) => unfinished.clone().map_or(Verdict::Holds, Verdict::Unknown),
            Err(reason) => Verdict::Unknown(reason),
        };
        let verdicts = plans.iter().map(decide).collect();
        let run = |(&error, &state)| ErrorRun { error, states: valuations(&graph.path_to(state)) };
        let mut errors: Vec<ErrorRun> = graph.errors.iter().map(run).collect();
        errors.sort_by_key(|run| run.states.len());
        Answers { verdicts, errors, unfinished, passed }
    }
}
