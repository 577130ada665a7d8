//! Breadth-first search of any [`System`].

use std::ops::ControlFlow;

use indexmap::IndexSet;

use super::{Step, System};
use crate::ir::ErrorSite;

/// What a search found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub states: u64,
    /// Distinct triples of state, event and next state.
    pub transitions: u64,
    pub initial: u64,
    pub deadlocks: u64,
    /// Without repeats.
    pub errors: Vec<ErrorSite>,
    /// Whether every reachable state was visited.
    pub complete: bool,
}

/// Shows `visit` the initial steps, with no state, and then each state with its steps, until it breaks.
pub fn explore<S: System>(
    system: &S,
    mut visit: impl FnMut(Option<&S::State>, &[Step<S::State>]) -> ControlFlow<()>,
) -> Census {
    let mut census = Census::default();
    let mut seen = IndexSet::<S::State, foldhash::fast::RandomState>::default();
    let mut state = None;
    for next_index in 0.. {
        let steps = state.as_ref().map_or_else(|| system.initial(), |state| system.steps(state));
        let flow = visit(state.as_ref(), &steps);
        census.deadlocks +=
            u64::from(steps.is_empty() && state.as_ref().is_some_and(|s| !system.finished(s)));
        let mut edges = foldhash::HashSet::default();
        for Step { trail, next } in steps {
            match next {
                Ok(next) => drop(edges.insert((trail.event, seen.insert_full(next).0))),
                Err(error) if census.errors.contains(&error) => {}
                Err(error) => census.errors.push(error),
            }
        }
        *(if state.is_some() { &mut census.transitions } else { &mut census.initial }) += edges.len() as u64;
        state = seen.get_index(next_index).cloned();
        census.complete = state.is_none();
        if census.complete || flow.is_break() {
            break;
        }
    }
    Census { states: seen.len() as u64, ..census }
}
