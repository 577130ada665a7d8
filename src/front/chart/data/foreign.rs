//! Code that is not the chart's own: what it may give, write and fail at, and what `host` lines say instead.

use std::rc::Rc;

use indexmap::IndexSet;

use super::causes::{CauseId, Reason};
use super::evaluate::{Evaluation, Purpose};
use super::hosts::{Line, Meaning};
use super::logic::Logic;
use super::objects::LENGTH;
use super::value::{Case, Constant, Dynamic, Object};
use super::{Data, Place};
use crate::front::chart::script::ast::{Excerpt, Expression, Node};
use crate::front::chart::script::{Dialect, may_act};
use crate::front::chart::tree::{Chart, SessionId};
use crate::ir::{Block, ExprId, Lifetime, Stmt, Type, Value, VariableId};

/// The most arguments that ECMAScript's own methods give a function, as `reduce` does.
const CALLBACK_ARGUMENTS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Value,
    Statement,
}

/// What one evaluation has to do with the host.
pub(super) struct Host {
    pub may_fail: bool,
    /// When control reaches host code that may fail.
    pub risked: ExprId,
    /// In a condition, the values that this evaluation takes for each `any`, and their last values.
    pub picks: Vec<(i64, i64)>,
    picked: usize,
    /// Elsewhere, the statements that choose them.
    pub choices: Block,
    in_line: bool,
}

impl Host {
    pub fn new(data: &mut Data, session: SessionId) -> Self {
        Host {
            may_fail: data.chart.sessions[session].dialect != Dialect::Compiled
                || data.wary.contains(&session),
            risked: data.model.exprs.bool(false),
            picks: Vec::new(),
            picked: 0,
            choices: Vec::new(),
            in_line: false,
        }
    }
}

impl Data<'_> {
    /// The variable that says, for each action in turn, whether its host code fails.
    pub fn host_fails(&mut self) -> VariableId {
        let flag =
            self.host_fails.unwrap_or_else(|| self.declare_flag(Chart::TOP, "host_fails", Lifetime::Rule));
        *self.host_fails.insert(flag)
    }
}

impl<'a> Evaluation<'_, 'a> {
    pub(super) fn host_line(&self, node: &Node) -> Option<&'a Line> {
        if self.host.in_line { None } else { self.data.hosts.of(node) }
    }

    pub(super) fn as_the_line_says(&mut self, line: &Line, node: &Node, usage: Use) -> Dynamic {
        if line.payload().is_some() {
            return self.payload(line, node);
        }
        if let Expression::Call(_, arguments) = &node.kind {
            let evaluate = |this: &mut Self| arguments.iter().for_each(|argument| drop(this.value(argument)));
            // A line that names only the function says nothing of its arguments.
            if self.data.hosts.of_text(&node.at).is_some() { self.vouched(evaluate) } else { evaluate(self) }
        }
        self.meaning(line, &node.at, usage)
    }

    /// Evaluates code whose host parts the user has vouched for.
    fn vouched<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::take(&mut self.host.may_fail), self.purpose);
        if self.purpose == Purpose::Action {
            self.purpose = Purpose::Query;
        }
        let result = run(self);
        (self.host.may_fail, self.purpose) = saved;
        result
    }

    fn payload(&mut self, line: &Line, node: &Node) -> Dynamic {
        let value = self.vouched(|this| this.compute(node));
        let Some(&variable) = self.data.payloads.get(&line.span) else { return value };
        self.each(value, |this, case| match case {
            Case::Is(Constant::Unknown(cause)) if cause.is_payload => {
                let value = this.exprs().variable(variable);
                this.only(if line.payload() == Some(&Type::Bool) {
                    Case::Bool(value)
                } else {
                    Case::Int(value)
                })
            }
            other => this.only(other),
        })
    }

    fn meaning(&mut self, line: &Line, at: &Excerpt, usage: Use) -> Dynamic {
        match &line.meaning {
            Meaning::Any(ty) => self.any(&line.call, ty),
            Meaning::Unknown => self.unknown(Reason::HostCall, at),
            Meaning::Code { as_value, as_statement } => {
                let outer = std::mem::replace(&mut self.host.in_line, true);
                let value = self.value(if usage == Use::Value { as_value } else { as_statement });
                self.host.in_line = outer;
                value
            }
        }
    }

    fn any(&mut self, call: &str, ty: &Type) -> Dynamic {
        let (low, high) = if let Type::Int(Some(range)) = ty { (range.low, range.high) } else { (0, 1) };
        let of = |number: i64| if *ty == Type::Bool { Value::Bool(number == 1) } else { Value::Int(number) };
        let value = if self.is_condition() {
            let host = &mut self.host;
            if host.picked == host.picks.len() {
                host.picks.push((low, high));
            }
            host.picked += 1;
            self.data.model.exprs.literal(of(host.picks[host.picked - 1].0))
        } else {
            let name = format!("host {call}");
            let variable = self.data.declare(self.session, &name, ty.clone(), of(low), Lifetime::Rule);
            self.host.choices.push(Stmt::Choose(variable));
            self.exprs().variable(variable)
        };
        self.only(if *ty == Type::Bool { Case::Bool(value) } else { Case::Int(value) })
    }

    /// Host code may fail here. In an action that is a choice, so that where it does not, all stays exact.
    pub(super) fn risk(&mut self, cause: CauseId) {
        if !self.host.may_fail {
            return;
        }
        let (mut fails, risked, may_throw) = (self.live, self.host.risked, self.may_throw);
        if !self.is_condition() {
            let flag = self.data.host_fails();
            let chosen = self.exprs().variable(flag);
            self.host.risked = self.exprs().either(risked, fails);
            fails = self.exprs().both(fails, chosen);
        }
        (self.cause, self.may_throw) = (Some(cause), self.exprs().either(may_throw, fails));
    }

    /// A whole element or script that only the host can run.
    pub fn opaque_action(&mut self, at: &Excerpt, reason: Reason) {
        match self.data.hosts.of_text(at) {
            Some(line) => self.meaning(line, at, Use::Statement),
            None => self.host_code(reason, at),
        };
    }

    /// Code that the grammar does not cover.
    pub(super) fn unread(&mut self, at: &Excerpt) -> Dynamic {
        if may_act(at.text()) { self.host_code(Reason::Unsupported, at) } else { self.fallible(at) }
    }

    /// An unknown value from code that may fail, but writes nothing.
    pub(super) fn fallible(&mut self, at: &Excerpt) -> Dynamic {
        let cause = self.because(Reason::Unsupported, at);
        self.risk(cause);
        self.only(Case::unknown(cause))
    }

    pub(super) fn host_code(&mut self, reason: Reason, at: &Excerpt) -> Dynamic {
        // A script that was not read may be where the function is defined.
        let may_be_own = self.data.chart.vocabulary.has_unread_script && self.purpose == Purpose::Query;
        let writes = self.purpose == Purpose::Action || may_be_own;
        let cause =
            self.because(if writes && reason == Reason::HostCall { Reason::HostAction } else { reason }, at);
        if writes {
            self.forget_all(cause, at);
        }
        self.risk(cause);
        self.only(Case::unknown(cause))
    }

    /// The host may change the objects that it is given, and call the functions at any time from now on.
    pub(super) fn host_call(
        &mut self,
        receiver: Option<Dynamic>,
        arguments: &[Dynamic],
        at: &Excerpt,
    ) -> Dynamic {
        for function in arguments.iter().filter(|argument| argument.may_be_function()) {
            let outer = std::mem::take(&mut self.touched);
            self.call_back(function, at);
            let cause = self.because(Reason::Callback, at);
            self.touched.iter().for_each(|place| self.data.spoil(place, cause, at.span));
            self.touched.extend(outer);
        }
        if self.purpose == Purpose::Query {
            let cause = self.because(Reason::HostCall, at);
            self.forget_reachable(arguments.iter().cloned().chain(receiver).collect(), cause, at);
        }
        self.host_code(Reason::HostCall, at)
    }

    /// Calls a function any number of times, with any arguments.
    pub(super) fn call_back(&mut self, function: &Dynamic, at: &Excerpt) -> Dynamic {
        let cause = self.because(Reason::Unsupported, at);
        let unknown = self.only(Case::unknown(cause));
        let arguments = vec![unknown.clone(); CALLBACK_ARGUMENTS];
        self.repeat_in_doubt(cause, at, |this| drop(this.invoke(function.clone(), None, &arguments, at)));
        unknown
    }

    fn forget(&mut self, places: Vec<Place>, cause: CauseId, at: &Excerpt) {
        for place in places {
            let unknown = self.only(Case::unknown(cause));
            self.store(place, unknown, at);
        }
    }

    fn places_of(&self, object: Object) -> Vec<Place> {
        let fields = self.description(object).0.iter().map(|key| Place::Field(object, key.clone()));
        fields.chain([Place::Rest(object)]).collect()
    }

    pub(super) fn forget_object(&mut self, object: Object, cause: CauseId, at: &Excerpt) {
        self.forget(self.places_of(object), cause, at);
    }

    /// Makes unknown the objects that some values lead to.
    fn forget_reachable(&mut self, mut values: Vec<Dynamic>, cause: CauseId, at: &Excerpt) {
        let mut objects = IndexSet::new();
        while let Some(value) = values.pop() {
            for (_, case) in value.0 {
                if let Case::Is(Constant::Object(object)) = case
                    && objects.insert(object)
                {
                    values.extend(self.places_of(object).iter().map(|place| self.load(place)));
                }
            }
        }
        objects.into_iter().for_each(|object| self.forget_object(object, cause, at));
    }

    /// All of the session's data but its functions, which host code is taken to leave alone.
    fn all_places(&mut self) -> Vec<Place> {
        let fresh = (0..self.fresh.len()).flat_map(|index| self.places_of(Object::Fresh(index)));
        let known = self.data.knowledge.shapes.keys().chain(self.written.keys());
        let own = known.filter(|place| place.lasts() && self.data.owner(place) == self.session);
        let places: IndexSet<Place> =
            own.filter(|place| !matches!(place, Place::Copy(..))).cloned().chain(fresh).collect();
        places.into_iter().filter(|place| !self.held(place).may_be_function()).collect()
    }

    pub(super) fn forget_all(&mut self, cause: CauseId, at: &Excerpt) {
        self.data.knowledge.causes.matters(cause);
        let places = self.all_places();
        self.forget(places, cause, at);
    }

    /// An unknown object may be any of the chart's own, or the global one.
    pub(super) fn forget_members(&mut self, key: Option<Rc<str>>, cause: CauseId, at: &Excerpt) {
        let mut places = self.all_places();
        places.retain(|place| match (place, &key) {
            (Place::Global(_, name) | Place::Field(_, name), Some(key)) => name == key || **name == *LENGTH,
            _ => true,
        });
        self.forget(places, cause, at);
    }
}
