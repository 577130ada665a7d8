//! History states. A memory is kept only while something can still read it.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Compiler, Piece};
use crate::front::chart::data::events::Trigger;
use crate::front::chart::data::logic::Logic;
use crate::front::chart::tree::{StateId, TransitionId};
use crate::ir::{Block, ExprId, Lifetime, LocationKind, MarkKind, Stmt, Variable, VariableId};
use crate::source::Span;

#[derive(Clone)]
pub(super) struct Memory {
    /// A copy of the variable of each state that is remembered.
    copies: IndexMap<StateId, VariableId>,
    /// There is none if the default is itself something that could have been recorded.
    recorded: Option<VariableId>,
    /// A transition can reach the history while its parent stays active.
    is_read_inside: bool,
}

impl Compiler<'_> {
    pub(super) fn declare_histories(&mut self) {
        let chart = self.chart;
        let mut used: HashSet<StateId> =
            chart.states.values().flat_map(|state| state.default.iter().copied()).collect();
        let mut read_inside = HashSet::default();
        for (id, transition) in chart.transitions.iter() {
            for &history in transition.targets.iter().filter(|&&target| chart.is_history(target)) {
                used.insert(history);
                read_inside.extend((chart.domain(id) == chart.states[history].parent).then_some(history));
            }
        }
        for (parent, state) in chart.states.iter() {
            state.histories.iter().for_each(|&history| self.show_default(history));
            for &history in state.histories.iter().filter(|history| used.contains(history)) {
                self.declare_memory(parent, history, read_inside.contains(&history));
            }
        }
    }

    /// No step passes this mark: it is for pictures.
    fn show_default(&mut self, id: StateId) {
        let own = &self.chart.states[id];
        let location = |state: StateId| self.level(state).location.map(|(location, _)| location);
        let to = own.default.iter().filter_map(|&target| location(target)).collect();
        if let Some(history) = location(id) {
            self.mark(
                format!("default of {}", own.name),
                own.span,
                self.level(id).scope,
                MarkKind::Default { history, to },
            );
        }
    }

    fn is_deep(&self, history: StateId) -> bool {
        self.chart.states[history].kind == LocationKind::History { deep: true }
    }

    fn declare_memory(&mut self, parent: StateId, history: StateId, is_read_inside: bool) {
        let chart = self.chart;
        let own = &chart.states[history];
        let mut choices = HashMap::default();
        // From inside, a default and a record of the same states may differ in what they exit.
        let is_recordable = own.default_actions.is_empty()
            && !(is_read_inside && self.is_deep(history))
            && (self.is_deep(history)
                || own.default.iter().all(|&target| chart.states[target].parent == Some(parent)))
            && self.completion(parent, &own.default, self.is_deep(history), &mut choices);
        let mut copies = IndexMap::new();
        let mut waiting = vec![parent];
        while let Some(state) = waiting.pop() {
            if let Some((original, _)) = self.level(state).variable {
                let Variable { ty, initial, .. } = self.data.model.variables[original].clone();
                let default =
                    choices.get(&state).filter(|_| is_recordable).and_then(|&child| self.tag(child));
                let name = if state == parent {
                    own.name.to_string()
                } else {
                    format!("{}_{}", own.name, chart.states[state].name)
                };
                let copy =
                    self.data.declare(own.session, &name, ty, default.unwrap_or(initial), Lifetime::State);
                copies.insert(state, copy);
            }
            if self.is_deep(history) {
                waiting.extend(chart.states[state].children.iter().rev());
            }
        }
        let recorded = (!is_recordable)
            .then(|| self.data.declare_flag(own.session, &format!("{}_recorded", own.name), Lifetime::State));
        for &variable in copies.values().chain(&recorded) {
            let scope = self.level(parent).scope;
            let variable = &mut self.data.model.variables[variable];
            (variable.scope, variable.span) = (scope, own.span);
        }
        self.memories.insert(history, Memory { copies, recorded, is_read_inside });
    }

    /// Finds the child that each state gets on the way to some targets, unless that takes actions or a history.
    fn completion(
        &self,
        state: StateId,
        targets: &[StateId],
        deep: bool,
        choices: &mut HashMap<StateId, StateId>,
    ) -> bool {
        let own = &self.chart.states[state];
        let inner: Vec<_> =
            targets.iter().copied().filter(|&it| it != state && self.chart.contains(state, it)).collect();
        match inner.first() {
            _ if own.children.is_empty() => true,
            Some(target) if own.histories.contains(target) => false,
            _ if own.kind == LocationKind::Parallel => {
                !deep || own.children.iter().all(|&region| self.completion(region, &inner, deep, choices))
            }
            Some(&target) => {
                let child = self.child_towards(state, target);
                choices.insert(state, child);
                !deep || self.completion(child, &inner, deep, choices)
            }
            None => own.default_actions.is_empty() && self.completion(state, &own.default, deep, choices),
        }
    }

    fn memories_of(&self, state: StateId) -> Vec<Memory> {
        self.chart.states[state]
            .histories
            .iter()
            .filter_map(|history| self.memories.get(history).cloned())
            .collect()
    }

    /// Fills the histories of a state that is about to be exited.
    pub(super) fn record(&mut self, state: StateId) -> Block {
        let mut updates = Vec::new();
        for memory in self.memories_of(state) {
            for (remembered, copy) in memory.copies {
                updates.extend(
                    self.level(remembered)
                        .variable
                        .map(|(original, _)| (copy, self.exprs().variable(original))),
                );
            }
            updates.extend(memory.recorded.map(|flag| (flag, self.exprs().bool(true))));
        }
        let block =
            if updates.is_empty() { Vec::new() } else { vec![Stmt::Assign { updates, span: Span::NONE }] };
        self.share("remember", state, block)
    }

    /// Once a state has been entered, its next exit overwrites its histories before anything reads them.
    pub(super) fn forget_histories(&mut self, state: StateId) -> Block {
        let stale = self.memories_of(state).into_iter().filter(|memory| !memory.is_read_inside);
        self.reset(stale.flat_map(|memory| memory.copies.into_values().chain(memory.recorded)))
            .into_iter()
            .collect()
    }

    /// Whether all that a history leads to lies inside the end of a path down from its parent.
    fn leads_inside(&mut self, history: StateId, path: &[StateId]) -> ExprId {
        let (chart, memory) = (self.chart, self.memories[&history].clone());
        let is_inside = |target: &StateId| {
            !chart.is_history(*target)
                && path.iter().all(|state| state != target && chart.contains(*state, *target))
        };
        let by_default = self.exprs().bool(chart.states[history].default.iter().all(is_inside));
        let is_deep = self.is_deep(history);
        let mut by_record = self.exprs().bool(is_deep);
        for &state in path {
            let copy = chart.states[state].parent.and_then(|parent| memory.copies.get(&parent));
            if let Some((&copy, tag)) = copy.zip(self.tag(state)) {
                let is_remembered = self.exprs().holds(copy, tag);
                by_record = self.exprs().both(by_record, is_remembered);
            }
        }
        let Some(recorded) = memory.recorded else { return by_record };
        let recorded = self.exprs().variable(recorded);
        self.exprs().if_else(recorded, by_record, by_default)
    }

    /// The exits of a transition to a history of its own domain, unless they are those of any other.
    ///
    /// The algorithm goes by the states that the history leads to. A state that holds both them and the source
    /// is not exited, although it is entered again.
    pub(super) fn exit_towards_history(&mut self, id: TransitionId, domain: StateId) -> Option<Block> {
        let (chart, transition) = (self.chart, &self.chart.transitions[id]);
        let &[history] = &transition.targets[..] else { return None };
        if !chart.states[domain].histories.contains(&history) {
            return None;
        }
        let around = transition
            .internal
            .then_some(transition.source)
            .into_iter()
            .chain(chart.ancestors(transition.source));
        let mut path: Vec<_> =
            around.filter(|&state| state != domain && chart.contains(domain, state)).collect();
        path.reverse();
        path.truncate(
            path.iter().take_while(|&&state| chart.states[state].kind == LocationKind::Compound).count(),
        );
        let stays: Vec<_> =
            (1..=path.len()).map(|length| self.leads_inside(history, &path[..length])).collect();
        let innermost = *path.last().filter(|_| !self.data.model.exprs.is_false(stays[0]))?;
        let mut block = self.exit_inside(innermost, transition.source);
        for (&state, stays) in path.iter().zip(stays).rev() {
            let (record, depart) = (self.record(state), self.depart(state));
            let cancel = self.cancel_invokes(state);
            let (before, after) =
                (self.branch([(stays, Vec::new())], record), self.branch([(stays, cancel)], depart));
            block = [before, block, after].concat();
            block.extend(self.reset(self.level(state).variable.map(|(variable, _)| variable)));
        }
        Some(block)
    }

    pub(super) fn enter_history(&mut self, parent: StateId, history: StateId, is_fresh: bool) -> Block {
        let own = &self.chart.states[history];
        let memory = self.memories[&history].clone();
        let restore = self.piece(Piece::Restore(history), |this| this.restore(parent, history, &memory));
        let Some(recorded) = memory.recorded else { return restore };
        // The algorithm runs a default's actions as part of entering the parent.
        let actions = if is_fresh { &own.default_actions[..] } else { &[] };
        let actions = self.block(actions, own.session, Trigger::Matching(&[]));
        let default = [actions, self.enter_inside(parent, &own.default, is_fresh)].concat();
        let recorded = self.exprs().variable(recorded);
        self.branch([(recorded, restore)], default)
    }

    fn restore(&mut self, state: StateId, history: StateId, memory: &Memory) -> Block {
        let chart = self.chart;
        let mut arms = Vec::new();
        for &child in &chart.states[state].children {
            let mut arm = self.choose(state, child, false);
            if self.is_deep(history) && !chart.states[child].children.is_empty() {
                arm.extend(
                    [self.arrive(child), self.restore(child, history, memory), self.forget_histories(child)]
                        .concat(),
                );
            } else {
                arm.splice(0..0, self.restoration(history, child));
                arm.extend(self.enter(child, &[]));
            }
            let remembered = memory.copies.get(&state).zip(self.tag(child));
            arms.push((remembered.map(|(&copy, tag)| self.exprs().holds(copy, tag)), arm));
        }
        if !memory.copies.contains_key(&state) {
            return arms.into_iter().flat_map(|(_, arm)| arm).collect();
        }
        self.branch(arms.into_iter().filter_map(|(remembered, arm)| Some((remembered?, arm))), Vec::new())
    }

    fn restoration(&mut self, history: StateId, child: StateId) -> Option<Stmt> {
        let (own, scope) = (&self.chart.states[history], self.level(history).scope);
        let label = format!("{} restores {}", own.name, self.chart.states[child].name);
        let kind = MarkKind::Restoration {
            history: self.level(history).location?.0,
            child: self.level(child).location?.0,
        };
        Some(Stmt::Mark(self.mark(label, own.span, scope, kind)))
    }
}
