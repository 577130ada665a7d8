//! Which states are active, and how they are exited and entered.
//!
//! A compound state has a variable for its active child. While it is inactive, that variable rests at
//! the child that it starts in, so that an inactive region never tells two states apart.

use std::borrow::Cow;

use super::{Compiler, Piece};
use crate::front::chart::data::events::{Message, Origin, Trigger};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::tree::{Chart, Descriptor, StateId, Transition, TransitionId};
use crate::ir::{
    Block, EnumId, Enumeration, ExprId, Lifetime, Location, LocationId, LocationKind, MarkId, MarkKind,
    Model, ScopeId, Stmt, Tag, Type, Value, Variable, VariableId, index_of,
};

/// What the model has for one state.
pub(super) struct Level {
    /// Its own if it has children, or else its parent's.
    pub scope: ScopeId,
    /// Its place among its parent's children.
    position: u32,
    /// Whether it is active, given that its parent is.
    is_chosen: ExprId,
    /// There is none if it has no choice of child.
    pub variable: Option<(VariableId, EnumId)>,
    /// The chart as a whole has none.
    pub location: Option<(LocationId, MarkId)>,
}

impl Compiler<'_> {
    pub(super) fn level(&self, state: StateId) -> &Level {
        &self.levels[index_of(state)]
    }

    /// The child of `state` that is `inner` or holds it.
    pub(super) fn child_towards(&self, state: StateId, inner: StateId) -> StateId {
        let children = &self.chart.states[state].children;
        children[children.partition_point(|&child| child <= inner).saturating_sub(1)]
    }

    pub(super) fn resting_child(&self, state: StateId) -> StateId {
        let states = &self.chart.states;
        let target = states[state].default[0];
        let is_own_history = states[state].histories.contains(&target);
        self.child_towards(state, if is_own_history { states[target].default[0] } else { target })
    }

    /// The value that stands for a child in its parent's variable.
    pub(super) fn tag(&self, child: StateId) -> Option<Value> {
        let (_, enumeration) = self.level(self.chart.states[child].parent?).variable?;
        Some(Value::Variant(Tag { enumeration, index: self.level(child).position }))
    }

    /// Whether a state is active, given that its parent is.
    pub(super) fn is_chosen(&self, child: StateId) -> ExprId {
        self.level(child).is_chosen
    }

    pub(super) fn declare_states(&mut self) {
        let chart = self.chart;
        let mut bare_names = foldhash::HashMap::<&str, usize>::default();
        if chart.sessions.len() > 1 {
            chart.states.values().for_each(|state| *bare_names.entry(&state.name).or_default() += 1);
        }
        for (id, state) in chart.states.iter() {
            let invoke = chart.sessions[state.session].invoked_by;
            let outer = state.parent.or(invoke.map(|invoke| chart.invokes[invoke].state));
            let is_ambiguous =
                state.parent.is_some() && bare_names.get(&*state.name).is_some_and(|&count| count > 1);
            let name = if is_ambiguous {
                chart.qualified(state.session, &state.name)
            } else {
                state.name.to_string()
            };
            let scope = match outer.map(|outer| self.level(outer).scope) {
                Some(outer) if !state.children.is_empty() => self.data.model.scope(&name, state.span, outer),
                outer => outer.unwrap_or(Model::ROOT),
            };
            let siblings = state.parent.map_or(&[][..], |parent| &chart.states[parent].children);
            let position = siblings.partition_point(|&sibling| sibling < id) as u32;
            let is_chosen = match state.parent.and_then(|parent| self.level(parent).variable) {
                Some((variable, enumeration)) if !chart.is_history(id) => {
                    self.exprs().holds(variable, Value::Variant(Tag { enumeration, index: position }))
                }
                _ => self.exprs().bool(true),
            };
            self.levels.push(Level { scope, position, is_chosen, variable: None, location: None });
            let active = match (state.parent, invoke) {
                _ if chart.is_history(id) => self.exprs().bool(false),
                (Some(parent), _) => {
                    let outer = self.data.active[index_of(parent)];
                    self.exprs().both(outer, is_chosen)
                }
                (None, Some(invoke)) => {
                    self.data.scopes.insert(state.session, scope);
                    self.is_running(invoke)
                }
                (None, None) => self.exprs().bool(true),
            };
            self.data.active.push(active);
            if state.kind == LocationKind::Compound && state.children.len() > 1 {
                self.declare_variable(id, &name);
            }
            if outer.is_some() {
                self.declare_location(id, name, active);
            }
        }
        self.transition_marks =
            chart.transitions.values().map(|transition| self.declare_transition(transition)).collect();
    }

    fn declare_variable(&mut self, id: StateId, name: &str) {
        let (states, scope) = (&self.chart.states, self.level(id).scope);
        let state = &states[id];
        let index = state.children.partition_point(|&child| child < self.resting_child(id)) as u32;
        let names = state.children.iter().map(|&child| &*states[child].name);
        let model = &mut self.data.model;
        let enumeration =
            model.enumerations.alloc(Enumeration::plain(format!("{name}_states"), state.span, names));
        let initial = Value::Variant(Tag { enumeration, index });
        let variable = model.declare(
            self.data.machine,
            Variable::new(name, state.span, scope, Type::Enum(enumeration), initial),
        );
        self.data.owned.entry(state.session).or_default().push(variable);
        self.levels[index_of(id)].variable = Some((variable, enumeration));
    }

    fn declare_location(&mut self, id: StateId, name: String, active: ExprId) {
        let (chart, scope) = (self.chart, self.level(id).scope);
        let state = &chart.states[id];
        let is_default = |parent: StateId| {
            chart.is_parallel(parent) && !chart.is_history(id)
                || chart.states[parent].default.iter().any(|&target| chart.contains(id, target))
        };
        let parent =
            state.parent.and_then(|parent| self.level(parent).location).map(|(location, _)| location);
        let (label, initial) = (format!("enter {name}"), state.parent.is_some_and(is_default));
        let location = Location { name, span: state.span, parent, kind: state.kind, initial, active };
        let location = self.data.model.locations.alloc(location);
        let kind = if chart.is_history(id) { MarkKind::Silent } else { MarkKind::Entry(location) };
        self.levels[index_of(id)].location = Some((location, self.mark(label, state.span, scope, kind)));
    }

    fn declare_transition(&mut self, transition: &Transition) -> MarkId {
        let states = &self.chart.states;
        let mut trigger = String::new();
        let condition = transition.condition.as_ref().map(|condition| format!("[{}]", condition.at.line()));
        for word in transition.descriptors.iter().map(Descriptor::spelling).chain(condition.map(Cow::Owned)) {
            trigger.extend([if trigger.is_empty() { "" } else { " " }, &word]);
        }
        let shaft = if trigger.is_empty() { "" } else { "--" };
        let mut label = [&states[transition.source].name, " ", shaft, &trigger, "-->"].concat();
        label.extend(transition.targets.iter().flat_map(|&target| [" ", &states[target].name]));
        let location = |state: StateId| self.level(state).location.map(|(location, _)| location);
        let to = transition.targets.iter().filter_map(|&target| location(target)).collect();
        let kind = location(transition.source).map_or(MarkKind::Operation, |from| MarkKind::Transition {
            from,
            to,
            trigger,
        });
        let scope = self.level(states[transition.source].parent.unwrap_or(transition.source)).scope;
        self.mark(label, transition.span, scope, kind)
    }

    /// A microstep of one transition.
    pub(super) fn take(&mut self, transition: TransitionId) -> Block {
        self.piece(Piece::Take(transition, self.relayed_by(transition)), |this| {
            let mut block = this.exit_for(transition);
            block.extend(this.content(transition));
            block.extend(this.enter_for(transition));
            block
        })
    }

    /// Passes the transition's mark and exits its exit set.
    pub(super) fn exit_for(&mut self, transition: TransitionId) -> Block {
        let mut block = vec![Stmt::Mark(self.transition_marks[index_of(transition)])];
        if let Some(domain) = self.chart.domain(transition) {
            let special = self.exit_towards_history(transition, domain);
            block.extend(
                special
                    .unwrap_or_else(|| self.exit_inside(domain, self.chart.transitions[transition].source)),
            );
        }
        block
    }

    pub(super) fn content(&mut self, id: TransitionId) -> Block {
        let transition = &self.chart.transitions[id];
        if transition.actions.is_empty() {
            return Vec::new();
        }
        let (session, trigger) =
            (self.chart.states[transition.source].session, Trigger::Matching(&transition.descriptors));
        let relayed = self.relayed_by(id);
        let trigger = relayed.as_deref().map_or(trigger, Trigger::Exactly);
        self.piece(Piece::Content(id, relayed.clone()), |this| {
            this.block(&transition.actions, session, trigger)
        })
    }

    pub(super) fn enter_for(&mut self, transition: TransitionId) -> Block {
        let targets = &self.chart.transitions[transition].targets;
        self.chart
            .domain(transition)
            .map_or_else(Vec::new, |domain| self.enter_inside(domain, targets, false))
    }

    /// Exits all that is active inside a state, in reverse document order. `known` is active, and is
    /// that state or lies inside it.
    pub(super) fn exit_inside(&mut self, state: StateId, known: StateId) -> Block {
        let chart = self.chart;
        let children = &chart.states[state].children;
        if chart.is_parallel(state) {
            let exit =
                |&region| self.exit(region, if chart.contains(region, known) { known } else { region });
            return children.iter().rev().flat_map(exit).collect();
        }
        if state != known {
            return self.exit(self.child_towards(state, known), known);
        }
        let mut arms: Vec<_> =
            children.iter().map(|&child| (self.is_chosen(child), self.exit(child, child))).collect();
        arms.retain(|(_, arm)| !arm.is_empty());
        self.branch(arms, Vec::new())
    }

    fn exit(&mut self, state: StateId, known: StateId) -> Block {
        let compile = |this: &mut Self| {
            let mut block = [this.record(state), this.exit_inside(state, known), this.depart(state)].concat();
            let may_have_moved =
                |_: &_| state == known || this.child_towards(state, known) != this.resting_child(state);
            block.extend(
                this.reset(this.level(state).variable.filter(may_have_moved).map(|(variable, _)| variable)),
            );
            block
        };
        if state == known { self.piece(Piece::Exit(state), compile) } else { compile(self) }
    }

    fn handlers(&mut self, state: StateId, on_entry: bool) -> Block {
        let own = &self.chart.states[state];
        let handlers = if on_entry { &own.on_entry } else { &own.on_exit };
        handlers.iter().flat_map(|actions| self.block(actions, own.session, Trigger::Matching(&[]))).collect()
    }

    pub(super) fn depart(&mut self, state: StateId) -> Block {
        self.piece(Piece::Depart(state), |this| {
            let mut block = this.handlers(state, false);
            block.extend(this.cancel_invokes(state));
            block.extend(this.data.flag(state).map(|flag| this.set_flag(flag, false)));
            block
        })
    }

    /// Enters a state, and inside it the targets or else its default.
    pub(super) fn enter(&mut self, state: StateId, targets: &[StateId]) -> Block {
        let inner: Vec<StateId> = targets
            .iter()
            .copied()
            .filter(|&target| target != state && self.chart.contains(state, target))
            .collect();
        if self.chart.states[state].children.is_empty() {
            return self.arrive(state);
        }
        self.piece(Piece::Enter(state, inner.clone()), |this| {
            [this.arrive(state), this.enter_inside(state, &inner, true), this.forget_histories(state)]
                .concat()
        })
    }

    /// `is_fresh` if the state itself has just been entered, and not stayed active.
    pub(super) fn enter_inside(&mut self, state: StateId, targets: &[StateId], is_fresh: bool) -> Block {
        let own = &self.chart.states[state];
        match targets.first() {
            Some(target) if own.histories.contains(target) => self.enter_history(state, *target, is_fresh),
            _ if own.kind == LocationKind::Parallel => {
                own.children.iter().flat_map(|&region| self.enter(region, targets)).collect()
            }
            Some(&target) => {
                let child = self.child_towards(state, target);
                self.choose(state, child, is_fresh).into_iter().chain(self.enter(child, targets)).collect()
            }
            None => {
                let actions = self.block(&own.default_actions, own.session, Trigger::Matching(&[]));
                [actions, self.enter_inside(state, &own.default, is_fresh)].concat()
            }
        }
    }

    pub(super) fn choose(&mut self, state: StateId, child: StateId, is_fresh: bool) -> Block {
        let changes = |_: &_| !is_fresh || child != self.resting_child(state);
        let update = self.level(state).variable.filter(changes).zip(self.tag(child));
        update.map(|((variable, _), tag)| self.set(variable, tag)).into_iter().collect()
    }

    /// What happens as a state becomes active, before any of its children do.
    pub(super) fn arrive(&mut self, state: StateId) -> Block {
        self.piece(Piece::Arrive(state), |this| {
            let own = &this.chart.states[state];
            let mut block: Block =
                this.level(state).location.map(|(_, mark)| Stmt::Mark(mark)).into_iter().collect();
            block.extend(this.data.flag(state).map(|flag| this.set_flag(flag, true)));
            block.extend(own.invokes.iter().map(|&invoke| this.schedule_invoke(invoke)));
            let binds = own.parent.is_some() && this.chart.sessions[own.session].binds_late;
            if binds && own.data.iter().any(|datum| datum.value.is_some()) {
                let flag =
                    this.data.declare_flag(own.session, &format!("{}_bound", own.name), Lifetime::State);
                let bind = [vec![this.set_flag(flag, true)], this.bind(state, false)].concat();
                let bound = this.exprs().variable(flag);
                block.extend(this.branch([(bound, Vec::new())], bind));
            }
            block.extend(this.handlers(state, true));
            if let (LocationKind::Final, Some(parent)) = (own.kind, own.parent) {
                block.extend(this.finish(state, parent));
            }
            block
        })
    }

    /// What entering a final state brings about.
    fn finish(&mut self, state: StateId, parent: StateId) -> Block {
        let chart = self.chart;
        let session = chart.states[state].session;
        let Some(grandparent) = chart.states[parent].parent else {
            return [self.handlers(state, false), self.end_session(state)].concat();
        };
        let done = |state: StateId| {
            Message::new(format!("done.state.{}", chart.states[state].name), Origin::Platform)
        };
        let mut block = self
            .with_done_data(state, done(parent), |this, message, slots| this.raise(session, message, slots));
        if chart.is_parallel(grandparent) && self.hears(session, &done(grandparent).name) {
            let (all, raise) = (self.is_done(grandparent), self.raise(session, done(grandparent), &[]));
            block.extend(self.when(all, raise));
        }
        block
    }

    fn is_done(&mut self, state: StateId) -> ExprId {
        let chart = self.chart;
        let children = chart.states[state].children.iter().copied();
        if chart.is_parallel(state) {
            let regions: Vec<_> = children.map(|region| self.is_done(region)).collect();
            return self.exprs().all(regions);
        }
        let finals = children.filter(|&child| chart.states[child].kind == LocationKind::Final);
        let flags: Vec<_> = finals.map(|state| self.data.watch(state)).collect();
        let flags: Vec<_> = flags.into_iter().map(|flag| self.exprs().variable(flag)).collect();
        self.exprs().any(flags)
    }

    /// Whether the chart has reached a final state at its top level.
    pub(super) fn is_finished(&mut self) -> ExprId {
        let states = &self.chart.states;
        let finals = states[self.root(Chart::TOP)]
            .children
            .iter()
            .filter(|&&child| states[child].kind == LocationKind::Final);
        let active: Vec<_> = finals.map(|&state| self.data.active[index_of(state)]).collect();
        self.exprs().any(active)
    }
}
