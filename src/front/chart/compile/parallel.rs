//! The general microstep: select in every region, drop conflicts, then exit, act and enter in turn.
//!
//! A *thread* is the root or a region, down to the next `<parallel>`. It selects at most one
//! transition. Threads select inner ones first, and a transition is dropped if its domain meets that
//! of one that is already selected; the W3C's rule for conflicts comes to the same.

use foldhash::HashSet;

use super::Compiler;
use super::select::{Candidate, Plan};
use crate::front::chart::data::Condition;
use crate::front::chart::data::logic::Logic;
use crate::front::chart::tree::{SessionId, StateId, TransitionId};
use crate::ir::{Binary, Block, ExprId, Lifetime, Stmt, Type, Value, VariableId};
use crate::source::Span;

/// A thread's variable holds one of these, or a later number for the transition that it selected.
const NOTHING: i64 = 0;
/// Some atomic state in the thread has found no transition so far.
const SEEKING: i64 = 1;

struct Thread {
    root: StateId,
    transitions: Vec<TransitionId>,
}

struct Selection<'p> {
    session: SessionId,
    plan: &'p Plan,
    /// Inner ones first.
    threads: Vec<Thread>,
    /// The threads that a transition from an inner one may exit as a whole.
    claimable: HashSet<StateId>,
    /// The threads in which a transition may be pre-empted by one from an inner thread.
    contested: HashSet<StateId>,
    /// The actions of an outer transition may run among those of inner ones.
    interleaves: bool,
    may_decline: bool,
    may_insist: bool,
}

impl Compiler<'_> {
    fn thread_of(&self, state: StateId) -> StateId {
        let starts = |&state: &StateId| {
            self.chart.states[state].parent.is_none_or(|parent| self.chart.is_parallel(parent))
        };
        std::iter::once(state).chain(self.chart.ancestors(state)).find(starts).unwrap_or(state)
    }

    fn outer_threads(&self, thread: StateId) -> Vec<StateId> {
        let outer = |&thread: &StateId| Some(self.thread_of(self.chart.states[thread].parent?));
        std::iter::successors(outer(&thread), outer).collect()
    }

    /// The variable for a thread's selection, with room for a value.
    fn selected(&mut self, thread: StateId, value: i64) -> VariableId {
        let variable = self.temporary_flag("selected", Some(thread), Lifetime::Rule);
        let own = &mut self.data.model.variables[variable];
        let high = if let Type::Int(Some(range)) = own.ty { range.high } else { SEEKING };
        (own.ty, own.initial) = (Type::range(NOTHING, high.max(value)), Value::Int(NOTHING));
        variable
    }

    fn has_selected(&mut self, thread: StateId, value: i64) -> ExprId {
        let variable = self.selected(thread, value);
        self.exprs().holds(variable, Value::Int(value))
    }

    fn set_selected(&mut self, thread: StateId, value: i64) -> Stmt {
        let variable = self.selected(thread, value);
        self.set(variable, Value::Int(value))
    }

    pub(super) fn microstep(
        &mut self,
        session: SessionId,
        plan: &Plan,
        candidates: &[Candidate],
        unless: Option<ExprId>,
    ) -> Block {
        let chart = self.chart;
        let (mut claimable, mut homes, mut outer, mut acting) =
            <(HashSet<_>, HashSet<_>, HashSet<_>, HashSet<_>)>::default();
        for &(id, _) in candidates {
            let thread = self.thread_of(chart.transitions[id].source);
            let home = chart.domain(id).map(|domain| self.thread_of(domain));
            claimable.extend(home.filter(|&home| home != thread));
            homes.extend(home);
            outer.extend(self.outer_threads(thread));
            acting.extend((!chart.transitions[id].actions.is_empty()).then_some(thread));
        }
        let has_targetless = candidates.iter().any(|&(id, _)| chart.transitions[id].targets.is_empty());
        let is_eventless = candidates.iter().any(|&(id, _)| chart.transitions[id].descriptors.is_empty());
        let may_decline = !candidates.iter().all(|candidate| self.is_plain(candidate));
        let mut selection = Selection {
            session,
            plan,
            threads: Vec::new(),
            claimable,
            contested: &homes & &outer,
            interleaves: has_targetless && acting.len() > 1 && !acting.is_disjoint(&outer),
            may_decline,
            may_insist: may_decline && (is_eventless || unless.is_some()),
        };
        let root = self.root(session);
        let select = self.select_in_thread(&mut selection, root);
        let mut block = self.share("select in", root, select);
        if let Some(excuse) = unless {
            block.extend(self.insist(session, excuse, block.clone()));
        }
        for thread in selection.threads.iter().rev() {
            block.extend(self.for_selected(thread, Self::exit_for));
        }
        block.extend(self.act(&selection));
        for thread in &selection.threads {
            block.extend(self.for_selected(thread, Self::enter_for));
        }
        block
    }

    /// Whether the microstep so far has neither fired a transition nor raised an error.
    pub(super) fn has_declined(&mut self, session: SessionId) -> ExprId {
        let fired = self.temporary_flag("fired", None, Lifetime::Rule);
        let (fired, quiet) = (self.exprs().variable(fired), self.is_empty(session, false));
        self.exprs().unless(quiet, fired)
    }

    /// A body cannot block, so if the open conditions all came out false, they are asked again and come out true.
    fn insist(&mut self, session: SessionId, excuse: ExprId, select: Block) -> Block {
        let (flag, declined) =
            (self.temporary_flag("insist", None, Lifetime::Step), self.has_declined(session));
        let again = [vec![self.set_flag(flag, true)], select, vec![self.set_flag(flag, false)]].concat();
        let needed = self.exprs().unless(declined, excuse);
        self.when(needed, again)
    }

    fn for_selected(&mut self, thread: &Thread, part: fn(&mut Self, TransitionId) -> Block) -> Block {
        let mut arms = Vec::new();
        for (value, &transition) in (SEEKING + 1..).zip(&thread.transitions) {
            arms.push((self.has_selected(thread.root, value), part(self, transition)));
        }
        arms.retain(|(_, arm)| !arm.is_empty());
        self.branch(arms, Vec::new())
    }

    /// A transition's actions run in the place of the first atomic state that selected it.
    fn act(&mut self, selection: &Selection) -> Block {
        if !selection.interleaves {
            return selection
                .threads
                .iter()
                .flat_map(|thread| self.for_selected(thread, Self::content))
                .collect();
        }
        let mut acts = foldhash::HashMap::<StateId, Block>::default();
        for thread in selection.threads.iter().rev() {
            let outer =
                self.outer_threads(thread.root).first().map_or_else(Vec::new, |outer| acts[outer].clone());
            let mut own = self.for_selected(thread, Self::content);
            if !own.is_empty() {
                let flag = self.temporary_flag("acted", Some(thread.root), Lifetime::Rule);
                own.insert(0, self.set_flag(flag, true));
                let acted = self.exprs().variable(flag);
                own = self.branch([(acted, Vec::new())], own);
            }
            let seeking = self.has_selected(thread.root, SEEKING);
            let act = self.branch([(seeking, outer)], own);
            acts.insert(thread.root, self.share("act for", thread.root, act));
        }
        selection.threads.iter().flat_map(|thread| acts[&thread.root].clone()).collect()
    }

    fn select_in_thread(&mut self, selection: &mut Selection, root: StateId) -> Block {
        let mut thread = Thread { root, transitions: Vec::new() };
        let block =
            [vec![self.set_selected(root, SEEKING)], self.select_in(selection, &mut thread, root)].concat();
        selection.threads.push(thread);
        block
    }

    fn select_in(&mut self, selection: &mut Selection, thread: &mut Thread, state: StateId) -> Block {
        let plan = selection.plan;
        let mut block = if self.chart.is_parallel(state) {
            self.select_in_regions(selection, thread.root, state)
        } else {
            let arm = |&child| (self.is_chosen(child), self.select_in(selection, thread, child));
            let arms: Vec<_> = plan.children(state).iter().map(arm).collect();
            self.branch(arms, Vec::new())
        };
        for &(transition, condition) in plan.own(state) {
            let span = self.chart.transitions[transition]
                .condition
                .as_ref()
                .map_or_else(Default::default, |it| it.at.span);
            let (mut decide, holds) = self.decide(condition, selection.session, span, selection.may_insist);
            decide.extend(self.further_errors(selection, state, condition, span));
            let accept = self.accept(selection, thread, transition);
            let attempt = [decide, self.when(holds, accept)].concat();
            let seeking = if block.is_empty() {
                self.exprs().bool(true)
            } else {
                self.has_selected(thread.root, SEEKING)
            };
            block.extend(self.when(seeking, attempt));
        }
        block
    }

    /// Each atomic state that is still seeking asks a condition for itself, and gets an error of its own.
    fn further_errors(
        &mut self,
        selection: &Selection,
        source: StateId,
        condition: Condition,
        span: Span,
    ) -> Block {
        let (session, may_throw) = (selection.session, condition.throws.possible(self.exprs()));
        if self.exprs().is_false(may_throw) {
            return Vec::new();
        }
        if !self.hears(session, "error.execution") {
            let error = self.error("error.execution");
            let unheard = self.push(session, false, error, &[]);
            return self.when(may_throw, unheard);
        }
        let ((count, most), report) =
            (self.seekers(selection, source), self.report_failure(condition, session, span));
        let report = self.share("fail in", source, report);
        let repeat = |earlier| {
            let earlier = self.exprs().int(earlier);
            let is_another = self.exprs().binary(Binary::Less, earlier, count);
            self.when(is_another, report.clone())
        };
        (1..most).flat_map(repeat).collect()
    }

    /// How many atomic states in an active state have found no transition, and the most that there can be.
    fn seekers(&mut self, selection: &Selection, state: StateId) -> (ExprId, i64) {
        let (chart, none, one) = (self.chart, self.exprs().int(0), self.exprs().int(1));
        let (mut total, mut most) = if chart.is_parallel(state) { (none, 0) } else { (one, 1) };
        for &child in &chart.states[state].children {
            let (mut count, inner) = self.seekers(selection, child);
            if chart.is_parallel(state) {
                if selection.threads.iter().any(|thread| thread.root == child) {
                    let seeking = self.has_selected(child, SEEKING);
                    count = self.exprs().if_else(seeking, count, none);
                }
                (total, most) = (self.exprs().binary(Binary::Add, total, count), most + inner);
            } else if inner > 1 {
                let chosen = self.is_chosen(child);
                (total, most) = (self.exprs().if_else(chosen, count, total), most.max(inner));
            }
        }
        (total, most)
    }

    fn select_in_regions(&mut self, selection: &mut Selection, thread: StateId, state: StateId) -> Block {
        let (all, mut regions) =
            (&self.chart.states[state].children, selection.plan.children(state).to_vec());
        let idle = all.iter().copied().find(|region| regions.binary_search(region).is_err());
        if selection.interleaves {
            regions.extend(idle);
            regions.sort();
        }
        let mut block: Block =
            regions.iter().flat_map(|&region| self.select_in_thread(selection, region)).collect();
        let has_outer = std::iter::once(state)
            .chain(self.chart.ancestors(state))
            .any(|it| !selection.plan.own(it).is_empty());
        if idle.is_none() && has_outer {
            let seeking: Vec<_> = regions.iter().map(|&region| self.has_selected(region, SEEKING)).collect();
            let (seeking, served) = (self.exprs().any(seeking), self.set_selected(thread, NOTHING));
            block.extend(self.branch([(seeking, Vec::new())], vec![served]));
        }
        block
    }

    /// Selects a transition, unless it conflicts with one that is already selected.
    fn accept(&mut self, selection: &Selection, thread: &mut Thread, transition: TransitionId) -> Block {
        thread.transitions.push(transition);
        let mut accept = vec![self.set_selected(thread.root, SEEKING + thread.transitions.len() as i64)];
        let (mut raised, mut conflicts) = (Vec::new(), Vec::new());
        if selection.may_decline {
            raised.push(self.temporary_flag("fired", None, Lifetime::Rule));
        }
        if let Some(home) = self.chart.domain(transition).map(|domain| self.thread_of(domain)) {
            for outer in std::iter::once(home).chain(self.outer_threads(home)) {
                if selection.contested.contains(&outer) {
                    let moved = self.temporary_flag("moved", Some(outer), Lifetime::Rule);
                    raised.push(moved);
                    conflicts.extend((outer == home).then_some(moved));
                }
                if selection.claimable.contains(&outer) {
                    let exited = self.temporary_flag("exited", Some(outer), Lifetime::Rule);
                    if outer == home { raised.push(exited) } else { conflicts.push(exited) }
                }
            }
        }
        accept.extend(raised.into_iter().map(|flag| self.set_flag(flag, true)));
        let conflicts: Vec<_> = conflicts.into_iter().map(|flag| self.exprs().variable(flag)).collect();
        let (conflict, drop) = (self.exprs().any(conflicts), self.set_selected(thread.root, NOTHING));
        self.branch([(conflict, vec![drop])], accept)
    }
}
