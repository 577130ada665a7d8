//! The checkers: the built-in one, and a driver for each outside one.

pub mod builtin;
pub mod fdr;
pub mod nusmv;
pub mod outside;
pub mod refinement;
pub mod spin;

use std::collections::BTreeSet;
use std::time::Instant;

use crate::ir::core::{Core, Valuation};
use crate::ir::{ErrorId, MarkId};

/// Decides the temporal properties of a core.
pub trait Engine {
    fn check(&self, core: &Core, budget: &Budget<'_>) -> Result<Answers, Undecided>;

    /// Counts our states, as this engine measures them.
    fn count(&self, core: &Core, budget: &Budget<'_>) -> Result<Counts, Undecided>;
}

/// When a search must give up.
#[derive(Clone, Copy, Default)]
pub struct Budget<'a> {
    pub max_states: Option<u64>,
    pub deadline: Option<Instant>,
    /// A long search may end once this many properties, counted from the first, have all failed.
    pub enough: Option<usize>,
    /// Told now and then how many states have been found.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

impl Budget<'_> {
    /// Whether the user has said when to give up.
    pub fn has_limit(&self) -> bool {
        self.max_states.is_some() || self.deadline.is_some()
    }

    /// Whether a search that has come to this many states must stop.
    pub fn is_spent(&self, states: u64) -> bool {
        self.max_states.is_some_and(|most| states > most)
            || self.deadline.is_some_and(|end| Instant::now() > end)
    }

    pub fn spent(states: u64) -> Undecided {
        Undecided(format!("the search stopped at {states} states; raise --max-states or --timeout"))
    }
}

/// Why there is no answer: one line for the user, naming the option or the step that would get one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecided(pub String);

#[derive(Clone, Debug)]
pub struct Answers {
    /// One for each of the core's properties.
    pub verdicts: Vec<Verdict>,
    /// If a fault can be reached, at least one is here; likewise for limits.
    pub errors: Vec<ErrorRun>,
    /// Why the search for errors was cut short, if it was.
    pub unfinished: Option<Undecided>,
    /// Every mark that a step can pass, if the engine has seen every step.
    pub passed: Option<BTreeSet<MarkId>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Worthless if an error state can be reached; the caller sees to that.
    Holds,
    /// For an invariant or an LTL formula, a lasso that violates it, or a finite run that does so
    /// however it goes on. The same for a CTL formula with an LTL equivalent; for any other, a run
    /// from an initial state where it fails, as far as one run can show why.
    Fails(Run),
    Unknown(Undecided),
}

/// Stable states, from an initial one, each a step or a repeat away from the one before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub states: Vec<Valuation>,
    /// The state that follows the last one, in a lasso.
    pub loop_from: Option<usize>,
}

/// A run whose next step ends in an error. It is empty if the start does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorRun {
    pub error: ErrorId,
    pub states: Vec<Valuation>,
}

/// `None` where an engine cannot tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub states: u128,
    /// Distinct triples of state, event and next state. Repeats and errors do not count.
    pub transitions: Option<u64>,
    pub initial: Option<u64>,
    pub deadlocks: Option<u64>,
    /// Errors that can be reached; the counts leave their states out.
    pub errors: Vec<ErrorId>,
}
