//! Which transitions an event enables. Where at most one can fire, that is a plain branch on the states.

use std::rc::Rc;

use foldhash::HashMap;

use super::Compiler;
use crate::front::chart::data::events::{Message, Trigger};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::data::value::Truth;
use crate::front::chart::data::{Condition, Purpose, Setting};
use crate::front::chart::tree::{Action, Chart, SessionId, StateId, TransitionId};
use crate::ir::{Block, ExprId, LocationKind};

pub(super) type Candidate = (TransitionId, Condition);

pub(super) type ReactionKey = (Vec<Candidate>, Option<ExprId>, Option<Rc<Message>>);

/// What a session does in one microstep.
#[derive(Clone)]
pub(super) struct Reaction {
    /// A transition may fire, or a condition may raise an error that is listened for.
    pub enabled: ExprId,
    /// The same, without leaning on a guess.
    pub surely: ExprId,
    /// To be run where it is enabled.
    pub body: Block,
    /// The body may fire nothing after all. If it fires something, it sets the flag `fired`.
    pub may_decline: bool,
}

/// The part of the tree that leads to some candidates.
#[derive(Default)]
pub(super) struct Plan {
    own: HashMap<StateId, Vec<Candidate>>,
    children: HashMap<StateId, Vec<StateId>>,
}

impl Plan {
    pub fn own(&self, state: StateId) -> &[Candidate] {
        self.own.get(&state).map_or(&[], Vec::as_slice)
    }

    pub fn children(&self, state: StateId) -> &[StateId] {
        self.children.get(&state).map_or(&[], Vec::as_slice)
    }
}

impl Compiler<'_> {
    pub(super) fn hears(&self, session: SessionId, name: &str) -> bool {
        let run = &self.runs[&session];
        run.hears_all || self.chart.matching(name).any(|prefix| run.listeners.contains_key(prefix))
    }

    fn relays(&self, transition: TransitionId) -> bool {
        self.chart.transitions[transition].actions.iter().any(Action::relays)
    }

    pub(super) fn relayed_by(&self, transition: TransitionId) -> Option<Rc<Message>> {
        self.relayed.clone().filter(|_| self.relays(transition))
    }

    pub(super) fn reaction_to(
        &mut self,
        session: SessionId,
        message: &Message,
        unless: Option<ExprId>,
    ) -> Reaction {
        let listeners = &self.runs[&session].listeners;
        let matching = self.chart.matching(&message.name).filter_map(|prefix| listeners.get(prefix));
        let mut transitions: Vec<TransitionId> = matching.flatten().copied().collect();
        transitions.sort();
        transitions.dedup();
        let candidates = self.candidates(session, &transitions, Trigger::Exactly(message));
        self.relayed = transitions.iter().any(|&id| self.relays(id)).then(|| Rc::new(message.clone()));
        let reaction = self.reaction(session, candidates, unless);
        self.relayed = None;
        reaction
    }

    pub(super) fn eventless_candidates(&mut self, session: SessionId, trigger: Trigger) -> Vec<Candidate> {
        self.candidates(session, &self.runs[&session].eventless.clone(), trigger)
    }

    fn candidates(
        &mut self,
        session: SessionId,
        transitions: &[TransitionId],
        trigger: Trigger,
    ) -> Vec<Candidate> {
        let (always, never) = (self.exprs().bool(true), self.exprs().bool(false));
        let throws = Truth { yes: never, maybe: never };
        let plain =
            Condition { must: always, may: always, can: always, can_fail: never, throws, cause: None };
        let mut candidates = Vec::with_capacity(transitions.len());
        for &id in transitions {
            let condition = match (&self.chart.transitions[id].condition, self.conditions.get(&id)) {
                (None, _) => plain,
                (_, Some(&known)) => known,
                (Some(node), None) => {
                    let reads = self.data.event_reads;
                    let found = self.data.condition(
                        node,
                        Setting { session, trigger, starting: false },
                        Purpose::Guard,
                    );
                    let found = Condition { throws: self.noticed(found.throws, id), ..found };
                    self.conditions.extend((reads == self.data.event_reads).then_some((id, found)));
                    found
                }
            };
            let condition = self.until_the_end(condition, self.chart.transitions[id].source);
            if condition.cause.is_some() && !condition.is_certain() {
                self.doubtful.insert(id, condition);
            }
            if condition.may != never || condition.throws != throws {
                candidates.push((id, condition));
            }
        }
        candidates
    }

    /// The drafts allow transitions on the root and on final states, which stay active here when the chart has ended.
    fn until_the_end(&mut self, condition: Condition, source: StateId) -> Condition {
        let (root, own) = (self.root(Chart::TOP), &self.chart.states[source]);
        if source != root && (own.parent != Some(root) || own.kind != LocationKind::Final) {
            return condition;
        }
        let finished = self.is_finished();
        let Condition { must, may, can, throws, .. } = condition;
        let [must, may, can, yes, maybe] =
            [must, may, can, throws.yes, throws.maybe].map(|it| self.exprs().unless(it, finished));
        Condition { must, may, can, throws: Truth { yes, maybe }, ..condition }
    }

    /// The failures of a transition's condition that make a difference. Even an error that nothing listens
    /// for makes the chart try its eventless transitions again, and so fail again.
    fn noticed(&mut self, throws: Truth, id: TransitionId) -> Truth {
        let (transition, never) = (&self.chart.transitions[id], self.exprs().bool(false));
        match self.hears(self.chart.states[transition.source].session, "error.execution") {
            true => throws,
            false => Truth {
                yes: if transition.descriptors.is_empty() { throws.yes } else { never },
                maybe: never,
            },
        }
    }

    pub(super) fn plan(&self, candidates: &[Candidate]) -> Plan {
        let mut plan = Plan::default();
        for &candidate in candidates {
            let mut state = self.chart.transitions[candidate.0].source;
            let mut is_new = !plan.own.contains_key(&state) && !plan.children.contains_key(&state);
            plan.own.entry(state).or_default().push(candidate);
            while let (true, Some(parent)) = (is_new, self.chart.states[state].parent) {
                is_new = !plan.own.contains_key(&parent) && !plan.children.contains_key(&parent);
                plan.children.entry(parent).or_default().push(state);
                state = parent;
            }
        }
        plan.children.values_mut().for_each(|children| children.sort());
        plan
    }

    /// Whether some active state at or inside an active one has a candidate that passes a test.
    pub(super) fn exists(&mut self, plan: &Plan, state: StateId, is_sure: bool) -> ExprId {
        let mut ways = Vec::new();
        let inner: Vec<_> =
            plan.children(state).iter().map(|&child| (child, self.exists(plan, child, is_sure))).collect();
        let covers = !inner.is_empty() && inner.len() == self.chart.states[state].children.len();
        if covers && inner.iter().all(|&(_, way)| way == inner[0].1) {
            ways.push(inner[0].1);
        } else {
            for (child, way) in inner {
                let chosen = self.is_chosen(child);
                ways.push(self.exprs().both(chosen, way));
            }
        }
        for (_, Condition { may, can, throws, .. }) in plan.own(state) {
            ways.extend([if is_sure { *can } else { *may }, throws.yes]);
            ways.extend((!is_sure).then_some(throws.maybe));
        }
        ways.retain(|&way| !self.data.model.exprs.is_false(way));
        if let [only] = ways[..] { only } else { self.exprs().any(ways) }
    }

    pub(super) fn is_plain(&self, (_, condition): &Candidate) -> bool {
        let exprs = &self.data.model.exprs;
        condition.is_certain()
            && exprs.is_false(condition.throws.yes)
            && exprs.is_false(condition.throws.maybe)
    }

    /// If `unless` is given, the reaction must do something where that is false, as an input is no step otherwise.
    pub(super) fn reaction(
        &mut self,
        session: SessionId,
        candidates: Vec<Candidate>,
        unless: Option<ExprId>,
    ) -> Reaction {
        let is_plain = candidates.iter().all(|candidate| self.is_plain(candidate));
        let key = (candidates, unless.filter(|_| !is_plain), self.relayed.clone());
        if let Some(reaction) = self.reactions.get(&key) {
            return reaction.clone();
        }
        let (plan, root) = (self.plan(&key.0), self.root(session));
        let enabled = self.exists(&plan, root, false);
        let surely = if is_plain { enabled } else { self.exists(&plan, root, true) };
        let all_move = key.0.iter().all(|&(id, _)| !self.chart.transitions[id].targets.is_empty());
        let body = if is_plain && self.fires_one(&plan, root, false, all_move) {
            self.first_enabled(&plan, root)
        } else {
            self.microstep(session, &plan, &key.0, key.1)
        };
        let reaction =
            Reaction { enabled, surely, body: self.share("react in", root, body), may_decline: !is_plain };
        self.reactions.insert(key, reaction.clone());
        reaction
    }

    /// Whether no two candidates fire together. One region can select an outer transition while
    /// another selects an inner one; if both have targets, the inner one wins.
    fn fires_one(&self, plan: &Plan, state: StateId, has_outer: bool, all_move: bool) -> bool {
        let (children, has_outer) = (plan.children(state), has_outer || !plan.own(state).is_empty());
        let is_shared = self.chart.is_parallel(state)
            && (children.len() > 1 || children.len() == 1 && has_outer && !all_move);
        !is_shared && children.iter().all(|&child| self.fires_one(plan, child, has_outer, all_move))
    }

    /// Fires the innermost enabled transition, given that there is one.
    fn first_enabled(&mut self, plan: &Plan, state: StateId) -> Block {
        let mut arms = Vec::new();
        for &child in plan.children(state) {
            let (chosen, enabled) = (self.is_chosen(child), self.exists(plan, child, false));
            arms.push((self.exprs().both(chosen, enabled), self.first_enabled(plan, child)));
        }
        for &(transition, condition) in plan.own(state) {
            arms.push((condition.must, self.take(transition)));
            if self.exprs().is_true(condition.must) {
                break;
            }
        }
        match <[_; 1]>::try_from(arms) {
            Ok([(_, only)]) => only,
            Err(arms) => self.branch(arms, Vec::new()),
        }
    }
}
