//! Puts the machine together: a rule for each input, queued event and timer, and the settle rules.

use foldhash::HashMap;

use super::clock::{Clock, Moment};
use super::inputs::{Input, Offer};
use super::invoke::Status;
use super::{Compiler, sharing};
use crate::front::chart::Duration;
use crate::front::chart::data::events::Trigger;
use crate::front::chart::data::logic::Logic;
use crate::front::chart::tree::{Chart, InvokeId, Service, SessionId, StateId};
use crate::ir::{
    Action, Block, Clause, Expr, ExprId, Fold, Lifetime, MarkKind, Model, Role, Rule, Stmt, Type, Value,
    index_of,
};
use crate::source::Span;

/// Guarded blocks: for each message of a queue, whether it is the first and what is done with it.
type Arms = Vec<(ExprId, Block)>;

/// The bodies of the rules, which are compiled before the queues and timers that their guards read are all known.
#[derive(Default)]
struct Bodies {
    eventless: HashMap<SessionId, (ExprId, Block)>,
    launches: HashMap<InvokeId, Block>,
    queued: HashMap<(SessionId, bool), Arms>,
    timers: Vec<Block>,
}

impl Compiler<'_> {
    pub(super) fn build(&mut self) {
        self.declare_states();
        self.declare_histories();
        self.declare_payloads();
        let inputs = self.inputs();
        for input in &inputs {
            self.channel(&self.chart.qualified(input.session, &input.name), input.span, Role::Input);
        }
        let mut bodies = self.set_up_sessions();
        let mut start = self.start_session(Chart::TOP);
        let offers: Vec<Offer> = inputs.iter().map(|input| self.offer(input)).collect();
        while self.compile_arrivals(&mut bodies) {}

        let pauses: Vec<_> = self
            .script
            .into_iter()
            .flatten()
            .filter_map(|word| Some((word, Duration::of_pause(word)?)))
            .collect();
        let clock = self.declare_clock(&pauses.iter().map(|&(_, time)| time).collect::<Vec<_>>());
        start.splice(0..0, clock.map(|clock| self.begin(&clock, Moment::Timer)));
        let busy: Vec<_> =
            self.chart.sessions.iter().flat_map(|(session, _)| self.settle(session, &mut bodies)).collect();
        let (busy, drained) = (self.exprs().any(busy), self.is_drained());
        let mut at_rest = self.exprs().unless(drained, busy);
        if let Some(clock) = &clock {
            let settled = self.is_moment(clock, Moment::Settled);
            for (name, guard, body) in self.tick(clock, at_rest) {
                self.settle_rule(name, Chart::TOP, guard, body);
            }
            at_rest = self.exprs().both(at_rest, settled);
        }
        self.input_rules(&inputs, offers, clock.as_ref(), at_rest);
        self.arrival_rules(bodies, clock.as_ref());
        self.pause_rules(&pauses, clock.as_ref());
        self.fill_cancellations();
        self.data.observe();
        self.fill_halts();
        self.name_messages();
        self.data.give_up_shared_objects();
        let finished = self.is_finished();
        let machine = &mut self.data.model.machines[self.data.machine];
        (machine.start.body, machine.finished) = (start, finished);
        sharing::tidy(&mut self.data.model);
        let is_produced =
            |input: &Input| input.is_presumed && self.produced.contains(&(Chart::TOP, input.name.clone()));
        self.data.knowledge.is_misled |= inputs.iter().any(is_produced);
    }

    fn declare_payloads(&mut self) {
        for (line, ty) in self.data.hosts.lines().filter_map(|line| Some((line, line.payload()?))) {
            let initial =
                if let Type::Int(Some(range)) = ty { Value::Int(range.low) } else { Value::Bool(false) };
            let variable = self.data.declare(Chart::TOP, &line.call, ty.clone(), initial, Lifetime::Step);
            self.data.payloads.insert(line.span, variable);
        }
    }

    /// Data is set up before any other code is compiled, so that constants become initial values.
    fn set_up_sessions(&mut self) -> Bodies {
        let chart = self.chart;
        let mut bodies = Bodies::default();
        let mut with_data: HashMap<Option<InvokeId>, Vec<StateId>> = HashMap::default();
        for (id, state) in chart.states.iter().filter(|(_, state)| !state.data.is_empty()) {
            with_data.entry(chart.sessions[state.session].invoked_by).or_default().push(id);
        }
        self.run(Chart::TOP).setup = self.set_up(Chart::TOP, &with_data.remove(&None).unwrap_or_default());
        for (invoke, _) in chart.invokes.iter() {
            bodies
                .launches
                .insert(invoke, self.launch(invoke, &with_data.remove(&Some(invoke)).unwrap_or_default()));
        }
        for (session, _) in chart.sessions.iter() {
            bodies.eventless.insert(session, self.eventless(session));
        }
        for (id, invoke) in chart.invokes.iter() {
            if let Service::Chart(child) = invoke.service {
                let (running, start) = (self.is_running(id), self.start_session(child));
                bodies.launches.entry(id).or_default().extend(self.when(running, start));
            }
        }
        bodies
    }

    fn eventless(&mut self, session: SessionId) -> (ExprId, Block) {
        let candidates = self.eventless_candidates(session, Trigger::Matching(&[]));
        let is_restless =
            self.run(session).hears_all || !candidates.iter().all(|candidate| self.is_plain(candidate));
        let reaction = self.reaction(session, candidates, None);
        let running = self.data.active[index_of(self.root(session))];
        let (mut guard, mut body) = (self.exprs().both(running, reaction.enabled), reaction.body);
        if is_restless {
            let flag = self.data.declare_flag(session, "alert", Lifetime::Step);
            self.run(session).alert = Some(flag);
            let alert = self.exprs().variable(flag);
            guard = self.exprs().both(alert, guard);
            let insist = self.temporary_flag("insist", None, Lifetime::Step);
            body.push(self.set_flag(insist, false));
            if reaction.may_decline {
                let fired = self.temporary_flag("fired", None, Lifetime::Rule);
                body.push(Stmt::assign(flag, self.exprs().variable(fired), Span::NONE));
            }
        }
        (guard, body)
    }

    /// Compiles what the events that have been sent so far do. Gives whether there were new ones.
    fn compile_arrivals(&mut self, bodies: &mut Bodies) -> bool {
        let mut found = false;
        for (session, is_external) in self.chart.sessions.iter().flat_map(|(id, _)| [(id, false), (id, true)])
        {
            let arms = bodies.queued.entry((session, is_external)).or_default();
            while let Some((message, is_first, pop)) = self.pop(session, is_external, arms.len()) {
                arms.push((is_first, [pop, self.receive(session, &message, is_external)].concat()));
                found = true;
            }
        }
        while let Some((key, &timer)) = self.timers.all.get_index(bodies.timers.len()) {
            bodies.timers.push(self.fire(&key.clone(), timer));
            found = true;
        }
        found
    }

    fn rule(
        &mut self,
        name: &str,
        session: SessionId,
        span: Span,
        guard: ExprId,
        body: Block,
    ) -> Option<Rule> {
        let clauses = if self.exprs().is_true(guard) { Vec::new() } else { vec![Clause::require(guard)] };
        let rule = Rule::new(self.chart.qualified(session, name), span, self.data.scopes[&session]);
        (!self.exprs().is_false(guard)).then_some(Rule { clauses, body, ..rule })
    }

    fn settle_rule(&mut self, name: &str, session: SessionId, guard: ExprId, body: Block) {
        let rule = self.rule(name, session, self.chart.states[self.root(session)].span, guard, body);
        self.data.model.machines[self.data.machine].settle.extend(rule);
    }

    fn add_rule(&mut self, rule: Option<Rule>, role: Role) {
        if let Some(rule) = rule {
            let event = Some(Action::plain(self.channel(&rule.name, rule.span, role)));
            self.data.model.machines[self.data.machine].rules.push(Rule { event, ..rule });
        }
    }

    /// Eventless transitions come first, then internal events, then invocations. Gives when each has work.
    fn settle(&mut self, session: SessionId, bodies: &mut Bodies) -> Vec<ExprId> {
        let empty = self.is_empty(session, false);
        let arms = bodies.queued.remove(&(session, false)).unwrap_or_default();
        let internal = (self.exprs().not(empty), self.one_of(arms));
        let (mut starting, mut launches) = (Vec::new(), Vec::new());
        for invoke in self.runs[&session].invokes.clone() {
            let is_starting = self.has_status(invoke, Status::Starting);
            launches.extend(self.when(is_starting, bodies.launches.remove(&invoke).unwrap_or_default()));
            starting.push(is_starting);
        }
        let invoke = (self.exprs().any(starting), launches);
        let phases = bodies.eventless.remove(&session).into_iter().chain([internal, invoke]);
        let mut earlier = Vec::new();
        for (name, (has_work, body)) in
            ["eventless transition", "internal event", "invoke"].into_iter().zip(phases)
        {
            let is_behind = self.data.model.exprs.any(earlier.iter().copied());
            let guard = self.exprs().unless(has_work, is_behind);
            self.settle_rule(name, session, guard, body);
            earlier.push(has_work);
        }
        earlier
    }

    /// Parameters for what comes with an input, the statements that keep them, and some conditions on them.
    fn draw_payloads<const N: usize>(
        &mut self,
        mut conditions: [ExprId; N],
    ) -> (Vec<Clause>, Block, [ExprId; N]) {
        let (mut clauses, mut block) = (Vec::new(), Vec::new());
        for &variable in self.data.payloads.values() {
            let model = &mut self.data.model;
            let own = model.variables[variable].clone();
            let local = model.local(own.name, own.span, own.ty.clone());
            let (old, new) = (model.exprs.variable(variable), model.exprs.local(local));
            clauses.push(Clause::Draw { local, from: model.exprs.add(Expr::Values(own.ty)) });
            block.push(Stmt::assign(variable, new, Span::NONE));
            conditions =
                conditions.map(|it| model.exprs.rewrite(it, &mut |_, expr| (expr == old).then_some(new)));
        }
        (clauses, block, conditions)
    }

    fn input_rules(&mut self, inputs: &[Input], offers: Vec<Offer>, clock: Option<&Clock>, at_rest: ExprId) {
        let mut allowed = vec![self.is_drained()];
        allowed.extend(clock.and_then(|clock| self.admits_input(clock)));
        if self.script.is_none() && offers.iter().any(|offer| offer.enabled != offer.surely) {
            allowed.extend(self.stuck(&offers, at_rest));
        }
        let allowed = self.exprs().all(allowed);
        for (input, offer) in inputs.iter().zip(offers) {
            let (draws, mut body, [enabled]) = self.draw_payloads([offer.enabled]);
            body.extend(clock.map(|clock| self.begin(clock, Moment::Input)));
            body.extend(self.options.input_gap.map_or_else(Vec::new, |_| self.may_be_overtaken()));
            body.extend(offer.body);
            let guard = self.exprs().both(allowed, enabled);
            let rule = self.rule(&input.name, input.session, input.span, guard, body);
            self.add_rule(
                rule.map(|rule| Rule { clauses: [draws, rule.clauses].concat(), ..rule }),
                Role::Input,
            );
        }
        let has_inputs = !self.data.model.machines[self.data.machine].rules.is_empty();
        if has_inputs && (self.gap().is_none() || self.timers.all.keys().any(|key| key.delay.is_err())) {
            self.require_progress();
        }
    }

    /// A state whose steps all rest on guesses may have none. Gives the condition that the chart is not stuck.
    fn stuck(&mut self, offers: &[Offer], at_rest: ExprId) -> Option<ExprId> {
        let enabled = self.data.model.exprs.any(offers.iter().map(|offer| offer.enabled));
        let surely = self.data.model.exprs.any(offers.iter().map(|offer| offer.surely));
        let [enabled, surely] = [enabled, surely].map(|condition| {
            let (draws, _, [condition]) = self.draw_payloads([condition]);
            if draws.is_empty() { condition } else { self.exprs().fold(Fold::Exists, draws, condition) }
        });
        let (idle, doubtful) = (self.has_no_timer(), self.exprs().unless(enabled, surely));
        if self.exprs().is_false(doubtful) || self.guesses.is_empty() {
            return None;
        }
        let stuck = self.data.declare_flag(Chart::TOP, "stuck", Lifetime::State);
        let asked = self.temporary_flag("asked_if_stuck", None, Lifetime::Step);
        let blame = self.blame_for_being_stuck();
        let exprs = self.exprs();
        let (is_stuck, was_asked) = (exprs.variable(stuck), exprs.variable(asked));
        let (first_time, is_free) = (exprs.not(was_asked), exprs.not(is_stuck));
        let guard = exprs.all([first_time, at_rest, idle, doubtful]);
        let body = vec![self.set_flag(asked, true), Stmt::Choose(stuck), Stmt::when(is_stuck, blame)];
        self.settle_rule("stuck", Chart::TOP, guard, body);
        Some(is_free)
    }

    /// Marks the guess of the first unknown condition of an active state.
    fn blame_for_being_stuck(&mut self) -> Block {
        let (chart, label) = (self.chart, "this state may have no way out");
        let mut arms = Vec::new();
        for (id, condition) in self.doubtful.clone() {
            let transition = &chart.transitions[id];
            let Some((cause, node)) = condition.cause.zip(transition.condition.as_ref()) else { continue };
            let active = self.data.active[index_of(transition.source)];
            let is_open = self.exprs().unless(condition.may, condition.can);
            arms.push((
                self.exprs().both(active, is_open),
                vec![self.guess_that(label, cause, node.at.span)],
            ));
        }
        let hint = "the warnings say what is unknown".to_owned();
        let other = self.mark(label.to_owned(), Span::NONE, Model::ROOT, MarkKind::Guess { hint });
        self.branch(arms, vec![Stmt::Mark(other)])
    }

    fn arrival_rules(&mut self, mut bodies: Bodies, clock: Option<&Clock>) {
        let drained = self.is_drained();
        for (session, _) in self.chart.sessions.iter() {
            for (index, (is_first, body)) in
                bodies.queued.remove(&(session, true)).into_iter().flatten().enumerate()
            {
                let body = clock.into_iter().flat_map(|clock| self.count_burst(clock)).chain(body).collect();
                let name = self.queue(session, true).messages[index].name.clone();
                let rule = self.rule(&name, session, Span::NONE, is_first, body);
                self.add_rule(rule, Role::Queued);
            }
        }
        for ((key, timer), mut body) in self.timers.all.clone().into_iter().zip(bodies.timers) {
            let guard = match clock.filter(|_| key.delay.is_ok()) {
                Some(clock) => self.is_due(clock, timer.waits),
                None => {
                    let empty = self.has_none(timer.waits);
                    self.exprs().unless(drained, empty)
                }
            };
            body.splice(
                0..0,
                clock.map(|clock| {
                    self.begin(clock, if key.delay.is_ok() { Moment::Timer } else { Moment::Other })
                }),
            );
            body.splice(0..0, if key.delay.is_ok() { self.may_be_overtaken() } else { Vec::new() });
            let rule = self.rule(&key.message.name, key.owner, timer.span, guard, body);
            self.add_rule(
                rule,
                if self.script.is_some() && key.delay.is_ok() { Role::Queued } else { Role::Timer },
            );
        }
    }

    fn pause_rules(&mut self, pauses: &[(&String, Duration)], clock: Option<&Clock>) {
        for (word, time) in pauses.iter().copied().collect::<indexmap::IndexSet<_>>() {
            let body = clock
                .and_then(|clock| Some(self.add(clock.passed?, clock.units(time))))
                .into_iter()
                .collect();
            let always = self.exprs().bool(true);
            let rule = self.rule(word, Chart::TOP, Span::NONE, always, body);
            self.add_rule(rule, Role::Input);
        }
    }
}
