//! Evaluates expressions, over values that are expressions of the model.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::causes::{CauseId, Reason};
use super::events::{SYSTEM_VARIABLES, Trigger};
use super::foreign::{Host, Use};
use super::logic::Logic;
use super::objects::Fresh;
use super::statements::{Flow, Frame};
use super::value::{Case, Constant, Dynamic, Truth};
use super::{Data, Place};
use crate::diagnostic::Diagnostic;
use crate::front::chart::codes;
use crate::front::chart::script::Dialect;
use crate::front::chart::script::ast::{Excerpt, Expression, Literal, Node, Operator, Prefix};
use crate::front::chart::tree::SessionId;
use crate::ir::{ExprId, Exprs};

/// How much one piece of code may compute, with its loops unrolled and its calls inlined.
const MAX_OPERATIONS: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A transition's `cond`, asked between two microsteps.
    Guard,
    /// The `cond` of an `<if>`.
    Test,
    /// A `<log>` or an early `<data>`. As in conditions, the W3C allows no effect on other data.
    Query,
    /// Anything else. Host code may change any data here.
    Action,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub session: SessionId,
    pub trigger: Trigger<'a>,
    /// The session is setting up its data, once and unconditionally.
    pub starting: bool,
}

/// What a place was given in the course of an evaluation.
pub(super) struct Written {
    pub value: Dynamic,
    /// The last value stored, and the condition under which it was.
    pub last: (ExprId, Dynamic),
    pub at: Excerpt,
}

pub struct Evaluation<'e, 'a> {
    pub data: &'e mut Data<'a>,
    /// The session whose names are in scope.
    pub session: SessionId,
    pub(super) setting: Setting<'e>,
    pub(super) purpose: Purpose,
    pub(super) written: IndexMap<Place, Written>,
    /// Every place written since this was last cleared.
    pub(super) touched: IndexSet<Place>,
    pub(super) fresh: Vec<Fresh>,
    pub(super) frames: Vec<Frame>,
    pub(super) flow: Flow,
    /// When control reaches the code at hand, or may.
    pub(super) live: ExprId,
    pub(super) thrown: ExprId,
    pub(super) may_throw: ExprId,
    /// The last unknown that control depended on.
    pub(super) cause: Option<CauseId>,
    /// Why the evaluation was given up.
    pub(super) exhausted: Option<CauseId>,
    pub(super) operations: usize,
    pub(super) host: Host,
}

impl<'e, 'a> Evaluation<'e, 'a> {
    pub fn new(data: &'e mut Data<'a>, setting: Setting<'e>, purpose: Purpose) -> Self {
        let (live, never) = (data.model.exprs.bool(true), data.model.exprs.bool(false));
        Evaluation {
            host: Host::new(data, setting.session),
            data,
            session: setting.session,
            setting,
            purpose,
            written: IndexMap::new(),
            touched: IndexSet::new(),
            fresh: Vec::new(),
            frames: Vec::new(),
            flow: Flow::new(never),
            live,
            thrown: never,
            may_throw: never,
            cause: None,
            exhausted: None,
            operations: 0,
        }
    }

    pub fn exprs(&mut self) -> &mut Exprs {
        &mut self.data.model.exprs
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.data.chart.sessions[self.session].dialect
    }

    pub(super) fn is_condition(&self) -> bool {
        matches!(self.purpose, Purpose::Guard | Purpose::Test)
    }

    pub fn only(&mut self, case: Case) -> Dynamic {
        Dynamic::only(self.exprs(), case)
    }

    pub fn constant(&mut self, constant: Constant) -> Dynamic {
        let case = match (constant, self.data.knowledge.changes_records) {
            (Constant::Slot(slot), _) => {
                let variable = self.data.event_slot(self.session, slot);
                Case::Int(self.exprs().variable(variable))
            }
            (Constant::Record(_), Some(cause)) => Case::unknown(cause),
            (constant, _) => Case::of(self.exprs(), constant),
        };
        self.only(case)
    }

    pub(super) fn because(&mut self, reason: Reason, at: &Excerpt) -> CauseId {
        self.data.cause(reason, at.line(), at.span)
    }

    pub(super) fn unknown(&mut self, reason: Reason, at: &Excerpt) -> Dynamic {
        let cause = self.because(reason, at);
        self.only(Case::unknown(cause))
    }

    /// Applies an operation to each case, with control narrowed to it.
    pub(super) fn each(
        &mut self,
        value: Dynamic,
        mut apply: impl FnMut(&mut Self, Case) -> Dynamic,
    ) -> Dynamic {
        let never = self.exprs().bool(false);
        let mut cases = Vec::new();
        for (guard, case) in value.0 {
            let result = self.under(guard, never, |this| apply(this, case));
            cases.extend(result.unwrap_or_default().within(self.exprs(), guard));
        }
        Dynamic::merge(self.exprs(), cases)
    }

    /// Each value that is possible, with its guard. Too many integers are unknown.
    pub fn enumerate(&mut self, value: Dynamic, at: &Excerpt) -> Vec<(ExprId, Constant)> {
        let mut constants = Vec::new();
        for (guard, case) in value.0 {
            let ways = match case {
                Case::Is(constant) => vec![(guard, constant)],
                Case::Bool(yes) => {
                    vec![(yes, Constant::Bool(true)), (self.exprs().not(yes), Constant::Bool(false))]
                }
                Case::Int(number) => match self.data.integers(number, true) {
                    Some(values) => {
                        values.into_iter().map(|n| (self.is(number, n), Constant::Int(n))).collect()
                    }
                    None => vec![(guard, Constant::Unknown(self.because(Reason::Growing, at)))],
                },
            };
            constants
                .extend(ways.into_iter().map(|(way, constant)| (self.exprs().both(guard, way), constant)));
        }
        constants.retain(|(guard, _)| !self.data.model.exprs.is_false(*guard));
        constants
    }

    pub(super) fn is(&mut self, number: ExprId, value: i64) -> ExprId {
        let value = self.exprs().int(value);
        self.exprs().equal(number, value)
    }

    /// Applies an operation to each value that is possible.
    pub(super) fn each_constant(
        &mut self,
        value: Dynamic,
        at: &Excerpt,
        mut apply: impl FnMut(&mut Self, Constant) -> Dynamic,
    ) -> Dynamic {
        let cases =
            self.enumerate(value, at).into_iter().map(|(guard, constant)| (guard, Case::Is(constant)));
        self.each(Dynamic(cases.collect()), |this, case| match case.constant(&this.data.model.exprs) {
            Some(constant) => apply(this, constant),
            None => Dynamic::default(),
        })
    }

    /// Counts work, and gives the cause for giving up once there has been too much.
    pub(super) fn spend(&mut self, work: usize, at: &Excerpt) -> Option<CauseId> {
        self.operations += work;
        if self.operations > MAX_OPERATIONS && self.exhausted.is_none() {
            self.exhausted = Some(self.because(Reason::Unsupported, at));
        }
        self.exhausted
    }

    /// Evaluates what an attribute holds.
    pub fn attribute(&mut self, node: &Node) -> Dynamic {
        let assigns = matches!(node.bare().kind, Expression::Assign(None, _));
        // In XPath, `=` compares.
        if assigns && !self.dialect().coerces() && self.data.hosts.of(node).is_none() {
            return self.unknown(Reason::Unsupported, &node.at);
        }
        self.value(node)
    }

    pub(super) fn value(&mut self, node: &Node) -> Dynamic {
        if let Some(cause) = self.spend(1, &node.at) {
            return self.only(Case::unknown(cause));
        }
        match self.host_line(node) {
            Some(line) => self.as_the_line_says(line, node, Use::Value),
            None => self.compute(node),
        }
    }

    pub(super) fn compute(&mut self, node: &Node) -> Dynamic {
        let at = &node.at;
        match &node.kind {
            Expression::Literal(Literal::Null) => self.constant(Constant::Null),
            Expression::Literal(Literal::Bool(value)) => self.constant(Constant::Bool(*value)),
            Expression::Literal(Literal::Int(value)) => self.constant(Constant::Int(*value)),
            Expression::Literal(Literal::Text(text)) => self.constant(Constant::Text(text.clone())),
            Expression::Literal(Literal::Other) => self.unknown(Reason::Unsupported, at),
            Expression::Name(name) => self.name(name, at),
            Expression::Array(items) => {
                let items = items.iter().map(|item| self.value(item)).collect();
                self.array(items, at)
            }
            Expression::Object(fields) => {
                let fields = fields.iter().map(|(key, value)| (key.clone(), self.value(value))).collect();
                self.object(fields, false, at)
            }
            Expression::Function(function) => {
                self.constant(Constant::Function(function.clone(), self.flow.frame))
            }
            Expression::Member(parts) => {
                let object =
                    match parts[0].as_name().filter(|name| &***name == "_event" && !self.exists(name)) {
                        Some(_) => {
                            self.data.event(self.session, self.setting.trigger, &parts[1].as_text().cloned())
                        }
                        None => self.value(&parts[0]),
                    };
                let key = self.value(&parts[1]);
                self.member(object, key, at)
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments, at),
            Expression::Unary(Prefix::Not, _) => {
                let truth = self.test_parts(node);
                self.boolean(truth)
            }
            Expression::Binary(Operator::And | Operator::Or, _) if !self.dialect().coerces() => {
                let truth = self.test_parts(node);
                self.boolean(truth)
            }
            Expression::Binary(operator @ (Operator::And | Operator::Or), parts) => {
                let left = self.value(&parts[0]);
                let truth = self.truth(left.clone(), at);
                let goes_on = if *operator == Operator::And { truth } else { truth.not(self.exprs()) };
                self.conditional(goes_on, |this| this.value(&parts[1]), |_| left)
            }
            Expression::Unary(prefix, operand) => self.unary(*prefix, operand, at),
            Expression::Binary(Operator::InstanceOf, parts) => self.instance_of(&parts[0], &parts[1], at),
            Expression::Binary(operator, parts) => {
                let (left, right) = (self.value(&parts[0]), self.value(&parts[1]));
                self.binary(*operator, left, right, at)
            }
            Expression::Conditional(parts) => {
                let truth = self.test(&parts[0]);
                self.conditional(truth, |this| this.value(&parts[1]), |this| this.value(&parts[2]))
            }
            Expression::Assign(operator, parts) => self.update(&parts[0], operator.is_some(), |this, old| {
                let value = this.value(&parts[1]);
                if let Some(operator) = operator { this.binary(*operator, old, value, at) } else { value }
            }),
            Expression::Step { by, target, gives_old } => {
                let mut before = Dynamic::default();
                let after = self.update(target, true, |this, old| {
                    let one = this.constant(Constant::Int(1));
                    before = this.number(old, at);
                    this.binary(*by, before.clone(), one, at)
                });
                if *gives_old { before } else { after }
            }
            // In Lua and Python, a comma makes a tuple or assigns several values at once.
            Expression::Sequence(parts)
                if parts.len() == 1 || parts.len() > 1 && self.dialect() != Dialect::Other =>
            {
                parts.iter().fold(Dynamic::default(), |_, part| self.value(part))
            }
            Expression::Broken => self.refuse(at, format!("`{}` is not ECMAScript", at.line())),
            Expression::Unread | Expression::Sequence(_) => self.unread(at),
        }
    }

    /// Code that always fails.
    pub fn refuse(&mut self, at: &Excerpt, message: String) -> Dynamic {
        let diagnostic = Diagnostic::warning(codes::ALWAYS_FAILS, message);
        self.data.warnings.push(diagnostic.label(at.span, "this raises `error.execution`"));
        self.throw()
    }

    pub(super) fn conditional(
        &mut self,
        truth: Truth,
        then: impl FnOnce(&mut Self) -> Dynamic,
        otherwise: impl FnOnce(&mut Self) -> Dynamic,
    ) -> Dynamic {
        let cause = self.cause;
        let opposite = truth.not(self.exprs());
        let mut cases = self.when(truth, then).unwrap_or_default().within(self.exprs(), truth.yes);
        cases.extend(self.when(opposite, otherwise).unwrap_or_default().within(self.exprs(), opposite.yes));
        cases.extend(cause.map(|cause| (truth.maybe, Case::unknown(cause))));
        Dynamic::merge(self.exprs(), cases)
    }

    pub(super) fn boolean(&mut self, truth: Truth) -> Dynamic {
        let known = self.exprs().not(truth.maybe);
        let unknown = self.cause.map(|cause| (truth.maybe, Case::unknown(cause)));
        Dynamic::merge(self.exprs(), [(known, Case::Bool(truth.yes))].into_iter().chain(unknown))
    }

    /// Evaluates a condition in three-valued logic, where `unknown && false` is false.
    pub(super) fn test(&mut self, node: &Node) -> Truth {
        let node = node.bare();
        let is_logical = matches!(
            node.kind,
            Expression::Unary(Prefix::Not, _) | Expression::Binary(Operator::And | Operator::Or, _)
        );
        if is_logical && self.host_line(node).is_none() && self.spend(1, &node.at).is_none() {
            return self.test_parts(node);
        }
        let value = self.attribute(node);
        self.truth(value, &node.at)
    }

    fn test_parts(&mut self, node: &Node) -> Truth {
        match &node.kind {
            Expression::Unary(_, operand) => self.test(operand).not(self.exprs()),
            Expression::Binary(operator, parts) => {
                let left = self.test(&parts[0]);
                let goes_on = if *operator == Operator::And { left } else { left.not(self.exprs()) };
                match self.when(goes_on, |this| this.test(&parts[1])) {
                    Some(right) if *operator == Operator::And => left.and(self.exprs(), right),
                    Some(right) => left.or(self.exprs(), right),
                    None => left,
                }
            }
            _ => self.test(node),
        }
    }

    /// Where a name is kept: in a frame, or else among the session's data.
    pub(super) fn place(&self, name: &Rc<str>) -> Place {
        let mut frames = std::iter::successors(self.flow.frame, |&frame| self.frames[frame].parent);
        let local = frames.find(|&frame| self.written.contains_key(&Place::Local(frame, name.clone())));
        local.map_or(Place::Global(self.session, name.clone()), |frame| Place::Local(frame, name.clone()))
    }

    pub(super) fn exists(&self, name: &Rc<str>) -> bool {
        let place = self.place(name);
        self.written.contains_key(&place) || self.data.knowledge.shapes.contains_key(&place)
    }

    fn name(&mut self, name: &Rc<str>, at: &Excerpt) -> Dynamic {
        if self.exists(name) {
            return self.load(&self.place(name));
        }
        let chart = self.data.chart;
        let offered = chart.sessions[self.session].invoked_by.map(|invoke| &chart.invokes[invoke].parameters);
        match &**name {
            "undefined" => self.constant(Constant::Undefined),
            "NaN" => self.constant(Constant::NaN),
            "_event" => self.data.event(self.session, self.setting.trigger, &None),
            _ if let Some(constant) = self.data.system_variable(self.session, name) => {
                self.constant(constant)
            }
            // The parent offers it, so it is not the host's.
            _ if offered
                .is_some_and(|parameters| parameters.iter().any(|parameter| parameter.name == *name)) =>
            {
                self.refuse(at, format!("the child does not declare `{name}`, so it does not receive it"))
            }
            _ => {
                let cause = self.because(Reason::HostName, at);
                self.risk(cause);
                self.only(Case::unknown(cause))
            }
        }
    }

    /// Stores what `compute` makes of the target's old value, which is only read if `reads`.
    pub(super) fn update(
        &mut self,
        target: &Node,
        reads: bool,
        compute: impl FnOnce(&mut Self, Dynamic) -> Dynamic,
    ) -> Dynamic {
        let at = &target.at;
        if let Some(name) =
            target.as_name().filter(|name| SYSTEM_VARIABLES.contains(&&***name) && !self.exists(name))
        {
            return self.refuse(at, format!("`{name}` cannot be assigned to"));
        }
        match &target.bare().kind {
            Expression::Name(name) => {
                let old = if reads { self.name(name, at) } else { Dynamic::default() };
                let value = compute(self, old);
                self.store(self.place(name), value.clone(), at);
                value
            }
            Expression::Member(parts) => {
                let (object, key) = (self.value(&parts[0]), self.value(&parts[1]));
                let old =
                    if reads { self.member(object.clone(), key.clone(), at) } else { Dynamic::default() };
                let value = compute(self, old);
                self.set_member(object, key, value.clone(), at);
                value
            }
            Expression::Unread | Expression::Call(..) => {
                let cause = self.because(Reason::Unsupported, at);
                self.forget_all(cause, at);
                self.only(Case::unknown(cause))
            }
            _ => self.refuse(at, format!("`{}` cannot be assigned to", at.line())),
        }
    }
}
