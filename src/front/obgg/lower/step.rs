//! Lowers one rule of one object, or the start of the graph.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Holder, Lowering};
use crate::front::obgg::syntax::Operator;
use crate::front::obgg::typed::{self, Action, Graph, Send, Sort, Term, Typed};
use crate::ir::{self, Binary, Clause, ErrorSite, Expr, ExprId, Exprs, Mark, MarkKind, Model, Role, Rule};
use crate::ir::{Shape, Stmt, Type, Unary, Value, VariableId};
use crate::source::Span;

pub struct Step<'l, 'g> {
    lowering: &'l mut Lowering<'g>,
    rule: Rule,
    /// The object whose rule it is.
    this: Option<usize>,
    locals: BTreeMap<usize, ExprId>,
    /// All are assigned at once, at the end.
    updates: IndexMap<VariableId, ExprId>,
}

impl<'l, 'g> Step<'l, 'g> {
    fn new(lowering: &'l mut Lowering<'g>, rule: Rule, this: Option<usize>) -> Self {
        Step { lowering, rule, this, locals: BTreeMap::new(), updates: IndexMap::new() }
    }

    /// What is constant goes into the variables' initial values, and the rest into the rule.
    pub fn start(lowering: &'l mut Lowering<'g>, graph: &Graph) -> Rule {
        let mut step = Step::new(lowering, Rule::new("start", Span::NONE, Model::ROOT), None);
        for (index, object) in graph.objects.iter().enumerate() {
            for (attribute, field) in object.fields.iter().enumerate() {
                if step.lowering.literal(field).is_none() {
                    let value = step.term(field);
                    step.assign(index, attribute, value, object.name.span);
                }
            }
        }
        for send in &graph.sends {
            if step.pend_initially(send).is_none() {
                step.send(send);
            }
        }
        step.finish()
    }

    fn pend_initially(&mut self, send: &Send) -> Option<()> {
        let Term::Object(object) = send.target else { return None };
        let arguments: Option<Vec<Value>> =
            send.arguments.iter().map(|term| self.lowering.literal(term)).collect();
        let contents = <[Value; 1]>::try_from(arguments?).map_or_else(Value::tuple, |[only]| only);
        let &(pending, _) = self.lowering.objects[object].mailboxes.get(&send.message)?;
        let Value::Bag(counts) = &mut self.lowering.model.variables[pending].initial else { return None };
        *Arc::make_mut(counts).entry(contents).or_insert(0) += 1;
        Some(())
    }

    pub fn rule(lowering: &'l mut Lowering<'g>, object: usize, rule: &typed::Rule) -> Rule {
        let (name, scope) =
            (format!("{}.{}", lowering.objects[object].name, rule.name.text), lowering.objects[object].scope);
        let taken = MarkKind::Consumption { message: rule.message.clone() };
        let marks = [(name.clone(), MarkKind::Operation), (format!("takes {}", rule.message), taken)].map(
            |(label, kind)| lowering.model.marks.alloc(Mark { label, span: rule.name.span, scope, kind }),
        );
        let mut step = Step::new(lowering, Rule::new(name, rule.span, scope), Some(object));
        step.rule.body.extend(marks.map(Stmt::Mark));
        step.take(object, rule);
        if let Some((guard, span)) = &rule.guard {
            let condition = step.term(guard);
            step.rule.clauses.push(Clause::Require { condition, span: *span });
        }
        let places = step.reserve(rule);
        let mut places = places.into_iter();
        for action in &rule.body {
            match action {
                Action::Assign { attribute, value, span } => {
                    let value = step.term(value);
                    step.assign(object, *attribute, value, *span);
                }
                Action::Send(send) => step.send(send),
                Action::Let { local, value } => {
                    let value = step.term(value);
                    let value = step.named(&rule.locals[*local], value);
                    step.locals.insert(*local, value);
                }
                Action::New { entity, fields, span, .. } => {
                    step.create(*entity, fields, places.next().unwrap_or_default(), *span)
                }
            }
        }
        step.finish()
    }

    fn finish(mut self) -> Rule {
        if !self.updates.is_empty() {
            self.rule
                .body
                .push(Stmt::Assign { updates: self.updates.into_iter().collect(), span: self.rule.span });
        }
        self.rule
    }

    fn exprs(&mut self) -> &mut Exprs {
        &mut self.lowering.model.exprs
    }

    fn draw(&mut self, name: &str, ty: Type, from: ExprId) -> ExprId {
        let local = self.lowering.model.local(name, self.rule.span, ty);
        self.rule.clauses.push(Clause::Draw { local, from });
        self.exprs().local(local)
    }

    fn named(&mut self, name: &Typed, value: ExprId) -> ExprId {
        if matches!(self.exprs()[value], Expr::Literal(_) | Expr::Local(_) | Expr::Variable(_)) {
            return value;
        }
        let ty = self.lowering.type_of(name.sort);
        let local = self.lowering.model.local(&name.name.text, name.name.span, ty);
        self.rule.clauses.push(Clause::Let { local, value });
        self.exprs().local(local)
    }

    /// The variable's value after what the rule has done to it so far.
    fn updated(&mut self, variable: VariableId) -> ExprId {
        let before = self.exprs().variable(variable);
        self.updates.get(&variable).copied().unwrap_or(before)
    }

    /// Draws one of the pending messages, and removes it.
    fn take(&mut self, object: usize, rule: &typed::Rule) {
        let message =
            &self.lowering.grammar.entities[self.lowering.objects[object].entity].messages[&rule.message];
        let (pending, _) = self.lowering.objects[object].mailboxes[&rule.message];
        let (bag, ty, count) =
            (self.updated(pending), self.lowering.contents(message), message.parameters.len());
        let kinds = self.exprs().unary(Unary::Support, bag);
        let contents = self.draw(if count == 1 { &rule.locals[0].name.text } else { "message" }, ty, kinds);
        for (index, local) in rule.locals.iter().enumerate().take(count) {
            let field = Unary::Field { index: index as u32, of: count as u32 };
            let argument = if count == 1 { contents } else { self.exprs().unary(field, contents) };
            let argument = self.named(local, argument);
            self.locals.insert(index, argument);
        }
        let channel = self.lowering.channel(self.rule.name.clone(), rule.name.span, message, Role::Offered);
        self.rule.event = Some(ir::Action { channel, fields: self.locals.values().copied().collect() });
        let one = self.exprs().build(Shape::Bag, [contents]);
        let rest = self.exprs().binary(Binary::BagDifference, bag, one);
        self.updates.insert(pending, rest);
    }

    /// A value, which is a fault if it is outside the range of the place that it is for.
    fn within(&mut self, value: ExprId, place: &Typed, what: impl FnOnce() -> String, span: Span) -> ExprId {
        let Sort::Int(Some(range)) = place.sort else { return value };
        let model = &mut self.lowering.model;
        let known = match model.exprs[value] {
            Expr::Literal(Value::Int(number)) => Some(Type::range(number, number)),
            Expr::Variable(variable) => Some(model.variables[variable].ty.clone()),
            Expr::Local(local) => Some(model.locals[local].ty.clone()),
            Expr::Binary(Binary::Modulo, _, divisor) => model
                .exprs
                .as_int(divisor)
                .filter(|&divisor| divisor > 0)
                .map(|divisor| Type::range(0, divisor - 1)),
            _ => None,
        };
        if matches!(known, Some(Type::Int(Some(known))) if range.covers(known)) {
            return value;
        }
        let error =
            model.errors.alloc(ErrorSite::fault(format!("{} leaves its range, {range}", what()), span));
        let exprs = &mut model.exprs;
        let (low, high) = (exprs.int(range.low), exprs.int(range.high));
        let inside = [exprs.binary(Binary::AtMost, low, value), exprs.binary(Binary::AtMost, value, high)];
        let condition = exprs.all(inside);
        exprs.checked(condition, error, value)
    }

    fn assign(&mut self, object: usize, attribute: usize, value: ExprId, span: Span) {
        let owner = &self.lowering.objects[object];
        let place = &self.lowering.grammar.entities[owner.entity].attributes[attribute];
        if let Holder::Variable(variable) = owner.attributes[attribute] {
            let name = format!("`{}.{}`", owner.name, place.name.text);
            let value = self.within(value, place, || name, span);
            self.updates.insert(variable, value);
        }
    }

    fn send(&mut self, send: &Send) {
        let grammar = self.lowering.grammar;
        let target = self.term(&send.target);
        // A stub that is generated lacks only messages that nobody sends.
        let Some(message) = grammar.entities[send.entity].messages.get(&send.message) else { return };
        let argument = |(term, parameter): (&Term, &Typed)| {
            let value = self.term(term);
            let what = || format!("the argument `{}` of `{}`", parameter.name.text, send.message);
            self.within(value, parameter, what, send.span)
        };
        let fields: Vec<ExprId> = send.arguments.iter().zip(&message.parameters).map(argument).collect();
        let contents =
            if let [only] = fields[..] { only } else { self.exprs().build(Shape::Tuple, fields.clone()) };
        let (one, none) = (self.exprs().build(Shape::Bag, [contents]), self.exprs().literal(Value::bag([])));

        let known = self.exprs().as_literal(target).and_then(Value::tag);
        let members = &self.lowering.family(send.entity).1;
        let receivers = known.map_or_else(
            || members.clone(),
            |tag| members.get(tag.index as usize).copied().into_iter().collect(),
        );
        for receiver in receivers {
            let object = &self.lowering.objects[receiver];
            let (tag, mailbox) = (object.tag, object.mailboxes.get(&send.message).copied());
            let refusal = format!("`{}` is sent `{}`, which it does not declare", object.name, send.message);
            let reference = self.exprs().variant(tag);
            let is_target = self.exprs().equal(target, reference);
            let effect = match mailbox {
                Some((pending, channel)) => {
                    let (before, added) = (self.updated(pending), self.exprs().if_else(is_target, one, none));
                    let after = self.exprs().binary(Binary::BagSum, before, added);
                    self.updates.insert(pending, after);
                    Stmt::Output(ir::Action { channel, fields: fields.clone() })
                }
                None => Stmt::Fail(self.lowering.model.errors.alloc(ErrorSite::fault(refusal, send.span))),
            };
            self.rule.body.push(if known.is_some() { effect } else { Stmt::when(is_target, vec![effect]) });
        }
    }

    /// Takes the next objects of their pools for the rule's `new`s. For each `new`, gives the
    /// objects that it may be, and when.
    fn reserve(&mut self, rule: &typed::Rule) -> Vec<Vec<(ExprId, usize)>> {
        let mut taken = BTreeMap::<usize, i64>::new();
        let mut places = Vec::new();
        for action in &rule.body {
            let Action::New { local, entity, .. } = *action else { continue };
            let (pool, earlier) = (self.lowering.pools[&entity].clone(), taken.entry(entity).or_insert(0));
            let free = pool.objects.iter().skip(*earlier as usize).zip(0..);
            let choices: Vec<_> = free
                .map(|(&object, made)| (self.exprs().holds(pool.made, Value::Int(made)), object))
                .collect();
            *earlier += 1;
            let first = ir::Tag { enumeration: self.lowering.family(entity).0, index: 0 };
            let Lowering { model, objects, .. } = &mut *self.lowering;
            let mut arms: Vec<_> = choices
                .iter()
                .map(|&(when, object)| (when, model.exprs.variant(objects[object].tag)))
                .collect();
            let last = arms.pop().map_or_else(|| model.exprs.variant(first), |(_, object)| object);
            let reference = model.exprs.cases(arms, last);
            let reference = self.named(&rule.locals[local], reference);
            self.locals.insert(local, reference);
            places.push(choices);
        }
        for (entity, count) in taken {
            let pool = self.lowering.pools[&entity].clone();
            let exprs = self.exprs();
            let (made, count, size) =
                (exprs.variable(pool.made), exprs.int(count), exprs.int(pool.objects.len() as i64));
            let after = exprs.binary(Binary::Add, made, count);
            let is_full = exprs.binary(Binary::Less, size, after);
            self.rule.body.push(Stmt::when(is_full, vec![Stmt::Fail(pool.exhausted)]));
            self.updates.insert(pool.made, after);
        }
        places
    }

    fn create(&mut self, entity: usize, fields: &[Term], places: Vec<(ExprId, usize)>, span: Span) {
        let entity = &self.lowering.grammar.entities[entity];
        for (index, (field, attribute)) in fields.iter().zip(entity.attributes.values()).enumerate() {
            let value = self.term(field);
            let what = || format!("`{}` of a new `{}`", attribute.name.text, entity.name.text);
            let value = self.within(value, attribute, what, span);
            for &(when, object) in &places {
                if let Holder::Variable(variable) = self.lowering.objects[object].attributes[index] {
                    let before = self.updated(variable);
                    let after = self.exprs().if_else(when, value, before);
                    self.updates.insert(variable, after);
                }
            }
        }
    }

    fn term(&mut self, term: &Term) -> ExprId {
        match (term, self.this) {
            (Term::This, Some(this)) => self.term(&Term::Object(this)),
            (Term::Attribute(index), Some(this)) => self.lowering.attribute(this, *index),
            (Term::Local(index), _) => self.locals[index],
            (Term::Not(operand), _) => {
                let operand = self.term(operand);
                self.exprs().not(operand)
            }
            (Term::Binary(operator, sides, span), _) => {
                let [left, right] = sides.each_ref().map(|side| self.term(side));
                self.binary(*operator, left, right, *span)
            }
            (Term::If(parts), _) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.term(part));
                self.exprs().if_else(condition, then, otherwise)
            }
            (Term::Any(sort), _) => self.any(*sort),
            (Term::Between(ends, span), _) => {
                let [low, high] = ends.each_ref().map(|end| self.term(end));
                let error = ErrorSite::fault("`any` has an empty range to choose from", *span);
                let error = self.lowering.model.errors.alloc(error);
                let is_proper = self.exprs().binary(Binary::AtMost, low, high);
                let high = self.exprs().if_else(is_proper, high, low);
                let range = self.exprs().binary(Binary::Range, low, high);
                let choice = self.draw("choice", Type::INT, range);
                self.exprs().checked(is_proper, error, choice)
            }
            _ => {
                let value = self.lowering.literal(term).unwrap_or(Value::Bool(false));
                self.exprs().literal(value)
            }
        }
    }

    fn any(&mut self, sort: Sort) -> ExprId {
        let ty = self.lowering.type_of(sort);
        let values = self.exprs().add(Expr::Values(ty.clone()));
        let choice = self.draw("choice", ty, values);
        if let Sort::Reference(entity) = sort {
            let members = self.lowering.family(entity).1.clone();
            let Lowering { model: Model { exprs, .. }, objects, .. } = &mut *self.lowering;
            let mut conditions = vec![exprs.bool(!members.is_empty())];
            for object in members.into_iter().map(|member| &objects[member]) {
                let reference = exprs.variant(object.tag);
                let is_chosen = exprs.equal(choice, reference);
                conditions.push(exprs.implies(is_chosen, object.exists));
            }
            self.rule.clauses.push(Clause::require(exprs.all(conditions)));
        }
        choice
    }

    fn binary(&mut self, operator: Operator, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let Model { exprs, errors, .. } = &mut self.lowering.model;
        match operator {
            Operator::Or => exprs.or(left, right),
            Operator::And => exprs.and(left, right),
            Operator::Equal => exprs.equal(left, right),
            Operator::Unequal => exprs.unequal(left, right),
            Operator::Less => exprs.binary(Binary::Less, left, right),
            Operator::AtMost => exprs.binary(Binary::AtMost, left, right),
            Operator::Greater => exprs.binary(Binary::Less, right, left),
            Operator::AtLeast => exprs.binary(Binary::AtMost, right, left),
            Operator::Add => exprs.binary(Binary::Add, left, right),
            Operator::Subtract => exprs.binary(Binary::Subtract, left, right),
            Operator::Multiply => exprs.binary(Binary::Multiply, left, right),
            Operator::Divide | Operator::Modulo => {
                let operator = if operator == Operator::Divide { Binary::Divide } else { Binary::Modulo };
                exprs.checked_division(
                    operator,
                    left,
                    right,
                    errors.alloc(ErrorSite::fault("division by zero", span)),
                )
            }
        }
    }
}
