//! Executable content. An action that fails raises `error.execution` and stops its block.

use std::rc::Rc;

use indexmap::IndexSet;

use super::Compiler;
use crate::diagnostic::Diagnostic;
use crate::front::chart::data::causes::{CauseId, Reason};
use crate::front::chart::data::events::{Message, Origin, Trigger};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::data::value::{Case, Constant};
use crate::front::chart::data::{Condition, Effects, Evaluation, LENGTH, Place, Purpose, Setting};
use crate::front::chart::script::ast::{Excerpt, Node};
use crate::front::chart::tree::{Action, ActionKind, SessionId, StateId};
use crate::front::codes;
use crate::ir::{Binary, Block, ErrorSite, ExprId, Lifetime, Stmt};
use crate::source::Span;

/// Targets write out each round of a loop.
const MAX_ROUNDS: usize = 20_000;

/// Where an action stands.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub setting: Setting<'s>,
    pub span: Span,
    /// Nothing follows it in its block, so a failure has nothing to stop.
    pub is_last: bool,
}

impl<'s> Site<'s> {
    pub fn alone(session: SessionId, trigger: Trigger<'s>, span: Span) -> Self {
        Site { setting: Setting { session, trigger, starting: false }, span, is_last: true }
    }
}

struct Foreach<'f> {
    array: &'f Node,
    item: &'f Node,
    index: Option<&'f Node>,
    body: &'f [Action],
}

impl Compiler<'_> {
    /// One handler, or the actions of one transition.
    pub(super) fn block(&mut self, actions: &[Action], session: SessionId, trigger: Trigger) -> Block {
        let failures = self.failures;
        let mut block = self.actions(actions, Site::alone(session, trigger, Span::NONE));
        if std::mem::replace(&mut self.failures, failures) != failures {
            let flag = self.temporary_flag("failed", None, Lifetime::Rule);
            block.push(self.set_flag(flag, false));
        }
        block
    }

    fn actions(&mut self, actions: &[Action], site: Site) -> Block {
        self.in_turn(actions.len(), site, |this, index, site| {
            this.action(&actions[index], Site { span: actions[index].span, ..site })
        })
    }

    /// Runs some parts, each only if none before it has failed.
    fn in_turn(
        &mut self,
        count: usize,
        site: Site,
        mut part: impl FnMut(&mut Self, usize, Site) -> Block,
    ) -> Block {
        let (mut block, mut stretch, mut may_have_failed) = (Vec::new(), Vec::new(), false);
        for index in 0..count {
            let failures = self.failures;
            stretch.extend(part(self, index, Site { is_last: site.is_last && index + 1 == count, ..site }));
            if self.failures != failures || index + 1 == count {
                let stretch = std::mem::take(&mut stretch);
                block.extend(if may_have_failed { self.unless_failed(stretch) } else { stretch });
                may_have_failed = true;
            }
        }
        block
    }

    fn unless_failed(&mut self, block: Block) -> Block {
        let flag = self.temporary_flag("failed", None, Lifetime::Rule);
        let failed = self.exprs().variable(flag);
        let fine = self.exprs().not(failed);
        self.when(fine, block)
    }

    pub(super) fn error(&mut self, name: &str) -> Message {
        let details = self.data.cause(Reason::ErrorDetails, "_event.data", Span::NONE);
        Message { data: Constant::Unknown(details), ..Message::new(name, Origin::Platform) }
    }

    pub(super) fn raise_error(&mut self, session: SessionId, name: &str, send_id: Option<Rc<str>>) -> Block {
        let error = Message { send_id, ..self.error(name) };
        self.raise(session, error, &[])
    }

    pub(super) fn fail(&mut self, site: Site, send_id: Option<Rc<str>>) -> Block {
        let mut block = self.raise_error(site.setting.session, "error.execution", send_id);
        if !site.is_last {
            self.failures += 1;
            let flag = self.temporary_flag("failed", None, Lifetime::Rule);
            block.push(self.set_flag(flag, true));
        }
        block
    }

    /// Runs evaluated code, and `then` if it does not fail. `then` sees the data as it was before.
    pub(super) fn perform(
        &mut self,
        effects: Effects,
        site: Site,
        then: Block,
        fail: impl FnOnce(&mut Self) -> Block,
    ) -> Block {
        let may_throw = effects.throws.possible(self.exprs());
        let (fail, then) = match self.exprs().is_false(may_throw) {
            true => (None, then),
            false => (Some(fail(self)), self.share("go on in", self.root(site.setting.session), then)),
        };
        let fail = fail.filter(|fail| *fail != then);
        let doubt =
            (effects.cause.filter(|_| fail.is_some() && !self.data.model.exprs.is_false(effects.risked)))
                .map(|cause| self.guess_that("this action may fail", cause, site.span));
        let choice = self.choose_failure(&effects, doubt.as_ref(), site.setting.session);
        let mut arms = Vec::new();
        if let Some(fail) = fail {
            arms.push((effects.throws.yes, fail.clone()));
            let mut open = effects.throws.maybe;
            if let Some(doubt) = doubt {
                let (flag, exprs) = (self.data.host_fails(), self.exprs());
                let (chosen, never) = (exprs.variable(flag), exprs.bool(false));
                arms.push((exprs.both(open, chosen), [vec![doubt], fail.clone()].concat()));
                open = exprs.rewrite(open, &mut |_, expr| (expr == chosen).then_some(never));
            }
            if !self.exprs().is_false(open) {
                arms.push((open, self.guess(effects.cause, site.span, vec![then.clone(), fail])));
            }
        }
        [effects.choices, choice, self.branch(arms, then), effects.stores].concat()
    }

    /// Chooses whether host code fails, if that changes what is stored or, given its `doubt`, what runs next.
    fn choose_failure(&mut self, effects: &Effects, doubt: Option<&Stmt>, session: SessionId) -> Block {
        if self.exprs().is_false(effects.risked) {
            return Vec::new();
        }
        let (flag, exprs) = (self.data.host_fails(), self.exprs());
        let chosen = exprs.variable(flag);
        if doubt.is_none() && !exprs.reachable(effects.stores.iter().flat_map(Stmt::exprs)).contains(&chosen)
        {
            return Vec::new();
        }
        let even_success = doubt.filter(|_| self.data.wary.contains(&session)).cloned();
        let (choose, clear) =
            ([Stmt::Choose(flag)].into_iter().chain(even_success), self.set_flag(flag, false));
        self.branch([(effects.risked, choose.collect())], vec![clear])
    }

    pub(super) fn evaluate(
        &mut self,
        site: Site,
        purpose: Purpose,
        code: impl FnOnce(&mut Evaluation),
    ) -> Block {
        let mut evaluation = Evaluation::new(&mut self.data, site.setting, purpose);
        code(&mut evaluation);
        let effects = evaluation.finish(site.span);
        self.perform(effects, site, Vec::new(), |this| this.fail(site, None))
    }

    pub(super) fn action(&mut self, action: &Action, site: Site) -> Block {
        let session = site.setting.session;
        match &action.kind {
            ActionKind::Raise(name) => self.raise(session, Message::new(name.clone(), Origin::Internal), &[]),
            ActionKind::Output(name) => self.output(name, action.span),
            ActionKind::Assign { location, value } => self.evaluate(site, Purpose::Action, |code| {
                if code.is_location(location) {
                    let value = code.attribute(value);
                    code.assign(location, value);
                }
            }),
            ActionKind::Script(statements) => {
                self.evaluate(site, Purpose::Action, |code| code.statements(statements))
            }
            ActionKind::Log(value) => self.evaluate(site, Purpose::Query, |code| drop(code.attribute(value))),
            ActionKind::Custom(element) => {
                self.evaluate(site, Purpose::Action, |code| code.opaque_action(element, Reason::HostCall))
            }
            ActionKind::If(arms) => self.conditional(arms, site),
            ActionKind::Foreach { array, item, index, body } => {
                self.foreach(&Foreach { array, item, index: index.as_ref(), body }, site)
            }
            ActionKind::Send(send) => self.send(send, site),
            ActionKind::Cancel(id) => self.cancel(id, site),
        }
    }

    /// Raises the error of a condition that fails.
    pub(super) fn report_failure(&mut self, condition: Condition, session: SessionId, span: Span) -> Block {
        let (Condition { throws, cause, .. }, risked) = (condition, self.exprs().bool(false));
        let effects = Effects { choices: Vec::new(), stores: Vec::new(), throws, risked, cause };
        let site = Site::alone(session, Trigger::Nothing, span);
        self.perform(effects, site, Vec::new(), |this| this.fail(site, None))
    }

    /// Statements that settle a condition, and the expression that then tells how it came out.
    pub(super) fn decide(
        &mut self,
        condition: Condition,
        session: SessionId,
        span: Span,
        may_insist: bool,
    ) -> (Block, ExprId) {
        let Condition { must, may, can, can_fail, cause, .. } = condition;
        let mut block = self.report_failure(condition, session, span);
        if condition.is_certain() {
            return (block, must);
        }
        let flag = self.temporary_flag("holds", None, Lifetime::Rule);
        let holds = self.exprs().variable(flag);
        let mut open = vec![Stmt::Choose(flag)];
        if may_insist {
            let insist = self.temporary_flag("insist", None, Lifetime::Step);
            let (insist, force) = (self.exprs().variable(insist), self.set_flag(flag, true));
            open = self.branch([(insist, vec![force])], open);
        }
        let exprs = self.exprs();
        let is_real = match (can, can_fail) {
            _ if can == must && can_fail == exprs.not(may) => exprs.bool(false),
            _ if can == can_fail => can,
            _ => exprs.if_else(holds, can, can_fail),
        };
        if let Some(cause) = cause.filter(|_| !self.data.model.exprs.is_true(is_real)) {
            let (is_guess, mark) = (self.exprs().not(is_real), self.guess_mark(cause, span));
            open.extend(self.when(is_guess, vec![mark]));
        }
        let (yes, no) = (self.set_flag(flag, true), self.set_flag(flag, false));
        block.extend(self.branch([(must, vec![yes]), (may, open)], vec![no]));
        (block, holds)
    }

    fn conditional(&mut self, arms: &[(Option<Node>, Vec<Action>)], site: Site) -> Block {
        let mut plain = Vec::new();
        for (index, (test, actions)) in arms.iter().enumerate() {
            let Some(test) = test else {
                let otherwise = self.actions(actions, site);
                return self.branch(plain, otherwise);
            };
            let condition = self.data.condition(test, site.setting, Purpose::Test);
            let (decide, holds) = self.decide(condition, site.setting.session, test.at.span, false);
            let then = if self.exprs().is_false(holds) { Vec::new() } else { self.actions(actions, site) };
            if !decide.is_empty() {
                let rest = self.conditional(&arms[index + 1..], site);
                let otherwise = [decide, self.branch([(holds, then)], rest)].concat();
                return self.branch(plain, otherwise);
            }
            plain.push((holds, then));
        }
        self.branch(plain, Vec::new())
    }

    fn foreach(&mut self, foreach: &Foreach, site: Site) -> Block {
        let session = site.setting.session;
        let occurrence = self.data.occurrence(session, site.span);
        let copy = |key: &str| Place::Copy(session, site.span, occurrence, key.into());
        self.in_turn(2, site, {
            let mut count = 0;
            move |this, phase, site| match phase {
                0 => {
                    this.evaluate(site, Purpose::Action, |code| count = code.copy_array(foreach.array, &copy))
                }
                _ => this.walk(foreach, count, &copy, site),
            }
        })
    }

    /// Runs the body for each element of the copy.
    fn walk(&mut self, foreach: &Foreach, count: usize, copy: &dyn Fn(&str) -> Place, site: Site) -> Block {
        let lengths = Evaluation::new(&mut self.data, site.setting, Purpose::Action).load(&copy(LENGTH));
        let (stores, postings, failures) = (self.data.stores.len(), self.postings, self.failures);
        let (outer, rounds) = (self.rounds, self.rounds.saturating_mul(count.max(1)));
        if rounds > MAX_ROUNDS {
            let message =
                format!("with the loops around it, this `<foreach>` has more than {MAX_ROUNDS} rounds");
            self.data.warnings.push(Diagnostic::error(codes::TOO_LARGE, message).label(site.span, "here"));
            return Vec::new();
        }
        self.rounds = rounds;
        let body = self.actions(foreach.body, Site { is_last: false, ..site });
        self.rounds = outer;
        let (written, posts) =
            (self.data.stores[stores..].iter().cloned().collect(), self.postings != postings);
        let (body, may_fail) =
            (self.share("loop in", self.root(site.setting.session), body), self.failures != failures);
        let round = |this: &mut Self, site: Site, element: Result<usize, CauseId>| {
            this.in_turn(2, site, |this, phase, site| {
                if phase == 1 {
                    this.failures += usize::from(may_fail);
                    return body.clone();
                }
                this.evaluate(site, Purpose::Action, |code| {
                    let (item, index) = match element {
                        Ok(index) => (code.load(&copy(&index.to_string())), Constant::Int(index as i64)),
                        Err(cause) => (code.constant(Constant::Unknown(cause)), Constant::Unknown(cause)),
                    };
                    code.assign(foreach.item, item);
                    let index = code.constant(index);
                    foreach.index.into_iter().for_each(|target| code.assign(target, index.clone()));
                })
            })
        };
        let mut arms = Vec::new();
        for (guard, length) in lengths.0 {
            let arm = match length {
                Case::Int(length) => self.in_turn(count, site, |this, index, site| {
                    let position = this.exprs().int(index as i64);
                    let (exists, round) =
                        (this.exprs().binary(Binary::Less, position, length), round(this, site, Ok(index)));
                    this.when(exists, round)
                }),
                Case::Is(Constant::Unknown(cause)) => {
                    let last = round(self, site, Err(cause));
                    self.walk_unknown(cause, &written, last, posts, site)
                }
                _ => Vec::new(),
            };
            arms.push((guard, arm));
        }
        self.branch(arms, Vec::new())
    }

    /// Of any number of rounds, all but the last only leave what they write unknown, unless they queue events.
    fn walk_unknown(
        &mut self,
        cause: CauseId,
        written: &IndexSet<Place>,
        last: Block,
        posts: bool,
        site: Site,
    ) -> Block {
        let earlier = self.evaluate(site, Purpose::Action, |code| {
            for place in written.iter().filter(|place| !matches!(place, Place::Copy(..))) {
                let unknown = code.constant(Constant::Unknown(cause));
                code.store(place.clone(), unknown, &Excerpt::nowhere());
            }
        });
        let mut options = vec![Vec::new(), [earlier, last].concat()];
        if posts {
            let message = "this `<foreach>` queues events for an array of unknown length; give the array with a `host` line";
            options
                .push(vec![Stmt::Fail(self.data.model.errors.alloc(ErrorSite::limit(message, site.span)))]);
        }
        self.guess(Some(cause), site.span, options)
    }

    /// Gives a state's data their values.
    pub(super) fn bind(&mut self, state: StateId, starting: bool) -> Block {
        let own = &self.chart.states[state];
        let invoke = self.chart.sessions[own.session].invoked_by.filter(|_| own.parent.is_none());
        let passed = invoke.map_or(&[][..], |invoke| &self.chart.invokes[invoke].parameters);
        let trigger = if starting { Trigger::Nothing } else { Trigger::Matching(&[]) };
        let mut block = Vec::new();
        for datum in
            own.data.iter().filter(|datum| passed.iter().all(|parameter| parameter.name != datum.name))
        {
            let Some(node) = &datum.value else { continue };
            let site = Site {
                setting: Setting { session: own.session, trigger, starting },
                span: datum.span,
                is_last: true,
            };
            block.extend(self.evaluate(
                site,
                if starting { Purpose::Query } else { Purpose::Action },
                |code| {
                    let value = code.attribute(node);
                    code.store(Place::Global(own.session, datum.name.clone()), value, &node.at);
                },
            ));
        }
        block
    }

    /// Sets up a session's data and runs its scripts.
    pub(super) fn set_up(&mut self, session: SessionId, states: &[StateId]) -> Block {
        let own = &self.chart.sessions[session];
        let bound = states.iter().filter(|&&state| state == own.root || !own.binds_late);
        let mut block: Block = bound.flat_map(|&state| self.bind(state, true)).collect();
        for script in &own.scripts {
            let setting = Setting { session, trigger: Trigger::Nothing, starting: true };
            block.extend(self.action(script, Site { setting, span: script.span, is_last: true }));
        }
        block
    }
}
