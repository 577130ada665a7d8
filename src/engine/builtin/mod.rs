//! The built-in engine: it enumerates the states of a core, and decides properties on their graph.
//!
//! `code` compiles the core, `search` finds its states, and `temporal` looks for counterexamples.

mod code;
mod memory;
mod search;
mod temporal;
mod watch;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use self::code::{Program, Purpose};
use self::search::{Graph, Search, StateId};
use self::temporal::{Plan, System, Trail};
use self::watch::Watch;
use super::{Answers, Budget, Counts, Engine, ErrorRun, Run, Undecided, Verdict};
use crate::ir::MarkKind;
use crate::ir::core::{Core, TermId, Valuation};

/// After so many states, and again after each `PAUSE_FACTOR` times as many, a search ends if every
/// property has failed. Below that it always goes on, to find every error.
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

        let mut answers = task.answer(&plans.iter().collect::<Vec<_>>(), Purpose::Check, &watch);
        let mut guesses = core.marks.iter().filter(|(_, mark)| matches!(mark.kind, MarkKind::Guess { .. }));
        if guesses.any(|(id, _)| answers.passed.as_ref().is_none_or(|passed| passed.contains(&id))) {
            task.prefer_real_runs(&plans, &mut answers, &watch.with_grace());
        }
        Ok(answers)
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
    fn answer(&self, plans: &[&Plan], purpose: Purpose, watch: &Watch<'_>) -> Answers {
        let program = Program::compile(self.core, &self.atoms, purpose);
        let mut search = Search::new(&program, watch, plans.iter().any(|plan| plan.needs_edges()));
        let mut pause = if plans.is_empty() { usize::MAX } else { FIRST_PAUSE };
        let mut failures = None;
        let unfinished = loop {
            match search.run(pause) {
                Ok(true) => break None,
                Err(reason) => break Some(reason),
                Ok(false) => {
                    let reason =
                        format!("the search ended after {pause} states, as every property had failed");
                    let reason = Undecided(reason);
                    failures = self.all_failures(plans, &search.graph, &reason, watch);
                    if failures.is_some() {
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
        let fails = |trail: Trail| {
            Verdict::Fails(Run { states: valuations(&trail.nodes), loop_from: trail.loop_from })
        };
        let watch = watch.with_grace();
        let system = System::new(&graph, &self.fairness, &watch);
        let decide = |plan: &&Plan| match plan.counterexample(&system, unfinished.as_ref()) {
            Ok(Some(trail)) => fails(trail),
            Ok(None) => unfinished.clone().map_or(Verdict::Holds, Verdict::Unknown),
            Err(reason) => Verdict::Unknown(reason),
        };
        let verdicts = match failures {
            Some(trails) => trails.into_iter().map(fails).collect(),
            None => plans.iter().map(decide).collect(),
        };
        let run = |(&error, &state)| ErrorRun { error, states: valuations(&graph.path_to(state)) };
        let mut errors: Vec<ErrorRun> = graph.errors.iter().map(run).collect();
        errors.sort_by_key(|run| run.states.len());
        Answers { verdicts, errors, unfinished, passed }
    }

    /// A counterexample to every plan, if the graph so far has them, and no more of it could have a
    /// shorter one.
    fn all_failures(
        &self,
        plans: &[&Plan],
        graph: &Graph,
        missing: &Undecided,
        watch: &Watch<'_>,
    ) -> Option<Vec<Trail>> {
        let system = System::new(graph, &self.fairness, watch);
        let horizon = graph.path_to(graph.expanded as StateId).len();
        let failure = |plan: &&Plan| {
            let trail = plan.counterexample(&system, Some(missing)).ok()??;
            (trail.loop_from.is_some() || trail.nodes.len() <= horizon).then_some(trail)
        };
        plans.iter().map(failure).collect()
    }

    /// Replaces each run by one that leans on no guess, where there is one.
    fn prefer_real_runs(&self, plans: &[Plan], answers: &mut Answers, watch: &Watch<'_>) {
        // What a branching formula says of all steps cannot be told from some of them.
        let (failed, verdicts): (Vec<&Plan>, Vec<&mut Verdict>) = (plans.iter().zip(&mut answers.verdicts))
            .filter(|(plan, verdict)| {
                matches!(verdict, Verdict::Fails(_)) && !matches!(plan, Plan::Branching(_))
            })
            .unzip();
        if failed.is_empty() && answers.errors.is_empty() {
            return;
        }
        let real = self.answer(&failed, Purpose::CheckWithoutGuesses, watch);
        for (verdict, real) in verdicts.into_iter().zip(real.verdicts) {
            if matches!(real, Verdict::Fails(_)) {
                *verdict = real;
            }
        }
        let guessed = std::mem::replace(&mut answers.errors, real.errors);
        for run in guessed {
            if answers.errors.iter().all(|real| real.error != run.error) {
                answers.errors.push(run);
            }
        }
    }
}
