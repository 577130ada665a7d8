//! A graph of states together with its fairness conditions.

use std::cell::OnceCell;

use super::paths::{Node, Recurring, components};
use crate::engine::Undecided;
use crate::engine::builtin::search::{Graph, StateId};
use crate::engine::builtin::watch::Watch;

/// A truth value for each expanded state.
pub type StateSet = Vec<bool>;

pub struct System<'a> {
    pub graph: &'a Graph,
    pub watch: &'a Watch<'a>,
    /// The atoms that must hold again and again.
    pub fairness: &'a [usize],
    fair: OnceCell<Result<StateSet, Undecided>>,
}

impl<'a> System<'a> {
    pub fn new(graph: &'a Graph, fairness: &'a [usize], watch: &'a Watch<'a>) -> Self {
        System { graph, watch, fairness, fair: OnceCell::new() }
    }

    pub fn conditions(&self) -> Recurring<impl Fn(usize, Node) -> bool> {
        let holds = |condition: usize, state| self.graph.holds(self.fairness[condition], state);
        Recurring { count: self.fairness.len(), holds }
    }

    /// Tells whether a fair run leaves a state. With no conditions, every state counts.
    pub fn fair(&self) -> Result<impl Fn(StateId) -> bool + Copy, Undecided> {
        let find = || self.lasting(|_| true, self.nowhere()?, true);
        let fair = (!self.fairness.is_empty()).then(|| self.fair.get_or_init(find).as_ref());
        let fair = fair.transpose().map_err(Undecided::clone)?;
        Ok(move |state: StateId| fair.is_none_or(|fair| fair[state as usize]))
    }

    pub fn nowhere(&self) -> Result<StateSet, Undecided> {
        self.watch.filled(false, self.graph.expanded)
    }

    /// Adds to `goals` the states from which a path stays `within` until it reaches a goal or, if
    /// `forever` will do, stays there and is fair.
    pub fn lasting(
        &self,
        within: impl Fn(StateId) -> bool,
        goals: StateSet,
        forever: bool,
    ) -> Result<StateSet, Undecided> {
        let (mut good, conditions) = (goals.clone(), self.conditions());
        let within = |state| within(state) && !goals[state as usize];
        components(self.graph, within, self.watch, |members, cyclic| {
            let leads_on = |&state: &StateId| self.graph.successors(state).any(|next| good[next as usize]);
            if forever && cyclic && conditions.are_met_in(members) || members.iter().any(leads_on) {
                members.iter().for_each(|&state| good[state as usize] = true);
            }
        })?;
        Ok(good)
    }
}
