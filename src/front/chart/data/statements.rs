//! Control flow. Every branch is evaluated, under the condition that leads to it.
//!
//! Where that condition is unknown the code runs *in doubt*: what it stores is unknown, and its
//! jumps leave the code after them in doubt too.

use std::rc::Rc;

use super::Place;
use super::causes::{CauseId, Reason};
use super::evaluate::{Evaluation, Written};
use super::foreign::Use;
use super::logic::Logic;
use super::value::{Case, Constant, Dynamic, Object, Truth};
use crate::front::chart::script::ast::{Binding, Excerpt, Function, Jump, Loop, Node, Operator, Statement};
use crate::ir::ExprId;

/// A loop whose length depends on the state is followed this far; after that, what it writes is unknown.
const MAX_UNROLLED: usize = 8;
const MAX_CALL_DEPTH: usize = 32;

pub(super) struct Frame {
    pub parent: Option<usize>,
}

/// Where the jumps of one kind have been taken, and where they may have been.
#[derive(Clone, Copy)]
struct Jumps {
    taken: ExprId,
    doubted: ExprId,
}

/// The control state of the call under way.
pub(super) struct Flow {
    pub frame: Option<usize>,
    /// The first frame that belongs to this call.
    base: usize,
    depth: usize,
    doubt: ExprId,
    /// Whether the call itself is in doubt, which does not touch its locals.
    inherited: ExprId,
    breaks: Jumps,
    continues: Jumps,
    returns: Jumps,
    result: Vec<(ExprId, Case)>,
}

impl Flow {
    pub fn new(never: ExprId) -> Self {
        let none = Jumps { taken: never, doubted: never };
        Flow {
            frame: None,
            base: 0,
            depth: 0,
            doubt: never,
            inherited: never,
            breaks: none,
            continues: none,
            returns: none,
            result: Vec::new(),
        }
    }
}

impl Evaluation<'_, '_> {
    fn any_of<const N: usize>(&mut self, parts: [ExprId; N]) -> ExprId {
        let never = self.exprs().bool(false);
        parts.into_iter().fold(never, |so_far, part| self.exprs().either(so_far, part))
    }

    fn local_doubt(&mut self) -> ExprId {
        let Flow { doubt, breaks, continues, returns, .. } = self.flow;
        self.any_of([doubt, breaks.doubted, continues.doubted, returns.doubted])
    }

    fn whole_doubt(&mut self) -> ExprId {
        let local = self.local_doubt();
        self.any_of([local, self.flow.inherited, self.may_throw])
    }

    /// Runs code where `guard` holds, unless that is nowhere.
    pub(super) fn under<T>(
        &mut self,
        guard: ExprId,
        doubt: ExprId,
        run: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let (outer, outer_doubt) = (self.live, self.flow.doubt);
        let inner = self.exprs().both(outer, guard);
        if self.exprs().is_false(inner) {
            return None;
        }
        (self.live, self.flow.doubt) = (inner, self.any_of([outer_doubt, doubt]));
        let result = run(self);
        self.live = if self.live == inner {
            outer
        } else {
            let skipped = self.exprs().unless(outer, guard);
            self.any_of([skipped, self.live])
        };
        self.flow.doubt = outer_doubt;
        Some(result)
    }

    pub(super) fn when<T>(&mut self, truth: Truth, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let possible = truth.possible(self.exprs());
        self.under(possible, truth.maybe, run)
    }

    pub fn load(&mut self, place: &Place) -> Dynamic {
        let (live, exprs) = (self.live, &mut self.data.model.exprs);
        let value = match self.written.get(place) {
            Some(written) if exprs.entails(live, written.last.0) => written.last.1.clone(),
            _ => self.held(place),
        };
        let exprs = self.exprs();
        let possible = |(guard, _): &(ExprId, Case)| {
            let here = exprs.both(live, *guard);
            !exprs.is_false(here)
        };
        let cases: Vec<_> = value.0.into_iter().filter(possible).collect();
        Dynamic::merge(exprs, cases)
    }

    /// A place's value, wherever control is.
    pub(super) fn held(&mut self, place: &Place) -> Dynamic {
        match self.written.get(place) {
            Some(written) => written.value.clone(),
            None if place.lasts() => {
                let starting = self.setting.starting && self.data.owner(place) == self.setting.session;
                self.data.load(place, starting)
            }
            None => self.constant(Constant::Undefined),
        }
    }

    fn doubted(&mut self, doubt: ExprId, value: Dynamic) -> Dynamic {
        let is_unknown = matches!(value.0[..], [(_, Case::Is(Constant::Unknown(_)))]);
        let Some(cause) = self.cause.filter(|_| !is_unknown) else { return value };
        let (unknown, live) = (self.only(Case::unknown(cause)), self.live);
        if self.exprs().entails(live, doubt) {
            unknown
        } else {
            Dynamic::select(self.exprs(), doubt, unknown, value)
        }
    }

    pub fn store(&mut self, place: Place, value: Dynamic, at: &Excerpt) {
        let live = self.live;
        if self.exprs().is_false(live) {
            return;
        }
        let is_own = matches!(place, Place::Local(frame, _) if frame >= self.flow.base);
        let doubt = if is_own { self.local_doubt() } else { self.whole_doubt() };
        let new = self.doubted(doubt, value);
        // Reading the old value at run time would keep it from being preset.
        let old = if self.exprs().is_true(live) { Dynamic::default() } else { self.held(&place) };
        let value = Dynamic::select(self.exprs(), live, new.clone(), old);
        self.touched.insert(place.clone());
        self.written.insert(place, Written { value, last: (live, new), at: at.clone() });
    }

    /// Gives a new place its first value.
    pub(super) fn define(&mut self, place: Place, value: Dynamic, at: &Excerpt) {
        let last = (self.exprs().bool(true), value.clone());
        self.written.insert(place, Written { value, last, at: at.clone() });
    }

    /// Splits the live paths into those that surely get here, which stop, and those in doubt.
    fn divert(&mut self, doubt: ExprId, before: Jumps) -> Jumps {
        let live = self.live;
        let sure = self.exprs().unless(live, doubt);
        self.live = self.exprs().both(live, doubt);
        Jumps { taken: self.any_of([before.taken, sure]), doubted: self.any_of([before.doubted, self.live]) }
    }

    pub(super) fn throw(&mut self) -> Dynamic {
        let doubt = self.whole_doubt();
        let after = self.divert(doubt, Jumps { taken: self.thrown, doubted: self.may_throw });
        (self.thrown, self.may_throw) = (after.taken, after.doubted);
        match self.cause.filter(|_| !self.data.model.exprs.is_false(self.live)) {
            Some(cause) => self.only(Case::unknown(cause)),
            None => Dynamic::default(),
        }
    }

    fn open_frame(&mut self, parent: Option<usize>) -> usize {
        self.frames.push(Frame { parent });
        self.flow.frame = Some(self.frames.len() - 1);
        self.frames.len() - 1
    }

    /// Runs a script, or a function's body.
    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Statement::Function(name, node) = statement {
                let function = self.value(node);
                self.store(self.place(name), function, &node.at);
            }
        }
        for statement in statements {
            if self.exhausted.is_none() && !self.data.model.exprs.is_false(self.live) {
                self.statement(statement);
            }
        }
    }

    /// Runs code in a frame that has the variables which `let` declares among these statements.
    fn scoped<'s>(&mut self, statements: impl Iterator<Item = &'s Statement>, run: impl FnOnce(&mut Self)) {
        let outer = self.flow.frame;
        for statement in statements {
            let Statement::Declare(Binding::Block, list) = statement else { continue };
            let frame = self.open_frame(self.flow.frame);
            for (name, _) in list {
                let undefined = self.constant(Constant::Undefined);
                self.define(Place::Local(frame, name.clone()), undefined, &Excerpt::nowhere());
            }
        }
        run(self);
        self.flow.frame = outer;
    }

    fn block(&mut self, statements: &[Statement]) {
        self.scoped(statements.iter(), |this| this.statements(statements));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(node) => drop(match self.host_line(node) {
                Some(line) => self.as_the_line_says(line, node, Use::Statement),
                None => self.value(node),
            }),
            Statement::Unread(at) => self.opaque_action(at, Reason::Unsupported),
            Statement::Function(..) => {}
            Statement::Block(statements) => self.block(statements),
            Statement::Declare(_, list) => {
                list.iter().for_each(|(name, value)| self.declare(name, value.as_ref()))
            }
            Statement::If(test, then, otherwise) => {
                let truth = self.test(test);
                let opposite = truth.not(self.exprs());
                self.when(truth, |this| this.statement(then));
                self.when(opposite, |this| this.statement(otherwise));
            }
            Statement::Loop(repeat) => self.breakable(|this| this.repeat(repeat)),
            Statement::Each(at, name, over, body) => {
                self.value(over);
                let cause = self.because(Reason::Unsupported, at);
                self.breakable(|this| {
                    this.repeat_in_doubt(cause, at, |this| {
                        this.store(this.place(name), Dynamic::default(), at);
                        this.iterate(body);
                    });
                });
            }
            Statement::Switch(subject, cases) => {
                let all = cases.iter().flat_map(|(_, body)| body);
                self.scoped(all, |this| this.breakable(|this| this.switch(subject, cases)));
            }
            Statement::Try(at, body, name, handler) => self.attempt(at, body, name, handler),
            Statement::Jump(jump, value) => self.jump(*jump, value.as_ref()),
        }
    }

    fn declare(&mut self, name: &Rc<str>, value: Option<&Node>) {
        if let Some(node) = value {
            let value = self.value(node);
            self.store(self.place(name), value, &node.at);
        }
    }

    fn jump(&mut self, jump: Jump, value: Option<&Node>) {
        let value = match value {
            Some(node) => self.value(node),
            None => self.constant(Constant::Undefined),
        };
        let doubt = self.local_doubt();
        match jump {
            Jump::Throw => drop(self.throw()),
            Jump::Break => self.flow.breaks = self.divert(doubt, self.flow.breaks),
            Jump::Continue => self.flow.continues = self.divert(doubt, self.flow.continues),
            Jump::Return => {
                let live = self.live;
                let sure = self.exprs().unless(live, doubt);
                let cases = value.within(self.exprs(), sure);
                self.flow.result.extend(cases);
                self.flow.returns = self.divert(doubt, self.flow.returns);
            }
        }
    }

    /// What can make control leave a statement for good.
    fn escapes(&self) -> [ExprId; 3] {
        [self.thrown, self.flow.returns.taken, self.flow.continues.taken]
    }

    fn no_jumps(&mut self) -> Jumps {
        let never = self.exprs().bool(false);
        Jumps { taken: never, doubted: never }
    }

    /// Runs the code that `break` leaves. The doubt of an outer `break` stays in force.
    fn breakable(&mut self, run: impl FnOnce(&mut Self)) {
        let (live, escapes, doubt, outer) = (self.live, self.escapes(), self.flow.doubt, self.flow.breaks);
        (self.flow.doubt, self.flow.breaks) = (self.any_of([doubt, outer.doubted]), self.no_jumps());
        run(self);
        self.live =
            if self.escapes() == escapes { live } else { self.any_of([self.live, self.flow.breaks.taken]) };
        (self.flow.doubt, self.flow.breaks) = (doubt, outer);
    }

    /// Runs the code that `continue` leaves.
    fn iterate(&mut self, body: &Statement) {
        let (doubt, outer) = (self.flow.doubt, self.flow.continues);
        (self.flow.doubt, self.flow.continues) = (self.any_of([doubt, outer.doubted]), self.no_jumps());
        let before = (self.live, self.thrown, self.flow.returns.taken, self.flow.breaks.taken);
        self.statement(body);
        let stayed = before == (before.0, self.thrown, self.flow.returns.taken, self.flow.breaks.taken);
        self.live = if stayed { before.0 } else { self.any_of([self.live, self.flow.continues.taken]) };
        (self.flow.doubt, self.flow.continues) = (doubt, outer);
    }

    fn repeat(&mut self, repeat: &Loop) {
        let at = repeat.test.as_ref().map_or_else(Excerpt::nowhere, |test| test.at.clone());
        let mut tests = repeat.tests_first;
        // Gives whether its test depended on the state.
        let mut round = |this: &mut Self| {
            let mut was_open = repeat.test.is_none();
            if let Some(test) = repeat.test.as_ref().filter(|_| std::mem::replace(&mut tests, true)) {
                let ends = this.test(test).not(this.exprs());
                was_open = this.exprs().as_bool(ends.yes).is_none();
                this.when(ends, |this| this.jump(Jump::Break, None));
            }
            if !this.data.model.exprs.is_false(this.live) {
                this.iterate(&repeat.body);
                repeat.next.iter().for_each(|next| drop(this.value(next)));
            }
            was_open || !this.data.model.exprs.is_false(this.flow.breaks.doubted)
        };
        let mut open_rounds = 0;
        while !self.data.model.exprs.is_false(self.live) && self.spend(1, &at).is_none() {
            if open_rounds == MAX_UNROLLED {
                let cause = self.because(Reason::Unsupported, &at);
                return self.repeat_in_doubt(cause, &at, |this| {
                    round(this);
                });
            }
            open_rounds += usize::from(round(self));
        }
    }

    /// Makes unknown all that any number of rounds can write.
    pub(super) fn repeat_in_doubt(&mut self, cause: CauseId, at: &Excerpt, mut round: impl FnMut(&mut Self)) {
        let (frames, objects) = (self.frames.len(), self.fresh.len());
        let outer = std::mem::take(&mut self.touched);
        let always = self.exprs().bool(true);
        let mut known = usize::MAX;
        while self.touched.len() != known && self.spend(1, at).is_none() {
            known = self.touched.len();
            self.cause = Some(cause);
            self.under(always, always, |this| {
                round(this);
                this.touched.retain(|place| match place {
                    Place::Local(frame, _) => *frame < frames,
                    Place::Field(Object::Fresh(object), _) | Place::Rest(Object::Fresh(object)) => {
                        *object < objects
                    }
                    _ => true,
                });
                for place in this.touched.clone() {
                    this.store(place, Dynamic::default(), at);
                }
            });
        }
        self.touched.extend(outer);
    }

    fn switch(&mut self, subject: &Node, cases: &[(Option<Node>, Vec<Statement>)]) {
        let subject = self.value(subject);
        let never = self.exprs().bool(false);
        let nowhere = Truth { yes: never, maybe: never };
        let (mut matched, mut starts) = (nowhere, Vec::new());
        for label in cases.iter().map(|(label, _)| label) {
            starts.push(label.as_ref().map(|label| {
                let value = self.value(label);
                let equal = self.binary(Operator::Equal { strict: true }, subject.clone(), value, &label.at);
                let equal = self.truth(equal, &label.at);
                let first = matched.not(self.exprs()).and(self.exprs(), equal);
                matched = matched.or(self.exprs(), equal);
                first
            }));
        }
        let mut started = nowhere;
        for (start, (_, body)) in starts.into_iter().zip(cases) {
            let start = start.unwrap_or_else(|| matched.not(self.exprs()));
            started = started.or(self.exprs(), start);
            self.when(started, |this| this.statements(body));
        }
    }

    fn attempt(&mut self, at: &Excerpt, body: &[Statement], name: &Rc<str>, handler: &[Statement]) {
        let outer = (self.thrown, self.may_throw, self.host.may_fail, self.flow.inherited);
        let none = self.no_jumps();
        self.flow.inherited = self.any_of([self.flow.inherited, self.may_throw]);
        (self.thrown, self.may_throw, self.host.may_fail) = (none.taken, none.doubted, true);
        self.block(body);
        let (thrown, doubted) = (self.thrown, self.may_throw);
        (self.thrown, self.may_throw, self.host.may_fail, self.flow.inherited) = outer;
        self.live = self.any_of([self.live, thrown]);
        // The body's locals were stored as if nothing had failed.
        let locals: Vec<_> =
            self.touched.iter().filter(|place| matches!(place, Place::Local(..))).cloned().collect();
        self.under(doubted, doubted, |this| {
            locals.into_iter().for_each(|it| this.store(it, Dynamic::default(), at))
        });
        let caught = Truth { yes: self.exprs().unless(thrown, doubted), maybe: doubted };
        self.when(caught, |this| {
            let outer = this.flow.frame;
            let (frame, error) = (this.open_frame(outer), this.unknown(Reason::Unsupported, at));
            this.define(Place::Local(frame, name.clone()), error, at);
            this.block(handler);
            this.flow.frame = outer;
        });
    }

    /// Inlines a call of one of the chart's own functions.
    pub(super) fn apply(
        &mut self,
        (function, closure): (&Function, Option<usize>),
        receiver: Option<Dynamic>,
        arguments: &[Dynamic],
        at: &Excerpt,
    ) -> Dynamic {
        if self.flow.depth == MAX_CALL_DEPTH {
            self.spend(usize::MAX / 2 - self.operations.min(usize::MAX / 2), at);
            return self.unknown(Reason::Unsupported, at);
        }
        let (live, thrown, never) = (self.live, self.thrown, self.exprs().bool(false));
        let inherited = self.whole_doubt();
        let inner =
            Flow { base: self.frames.len(), depth: self.flow.depth + 1, inherited, ..Flow::new(never) };
        let outer = std::mem::replace(&mut self.flow, inner);
        let frame = self.open_frame(closure);
        let mut names = function.0.parameters.clone();
        function.0.body.iter().for_each(|statement| statement.hoist(&mut names));
        let given = arguments.iter().take(function.0.parameters.len());
        let undefined = self.constant(Constant::Undefined);
        let blank = names.into_iter().map(|name| (name, undefined.clone()));
        let bound = function.0.parameters.iter().cloned().zip(given.cloned());
        for (name, value) in blank.chain(bound).chain(receiver.map(|receiver| ("this".into(), receiver))) {
            self.define(Place::Local(frame, name), value, at);
        }
        self.block(&function.0.body);
        self.jump(Jump::Return, None);
        let Flow { mut result, returns, .. } = std::mem::replace(&mut self.flow, outer);
        result.extend(self.cause.map(|cause| (returns.doubted, Case::unknown(cause))));
        self.live = if self.thrown == thrown { live } else { self.any_of([returns.taken, returns.doubted]) };
        match self.exhausted {
            Some(cause) => self.only(Case::unknown(cause)),
            None => Dynamic::merge(self.exprs(), result),
        }
    }
}
