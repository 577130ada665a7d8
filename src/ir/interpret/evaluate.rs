//! The values of expressions.

use std::collections::BTreeMap;

use super::operators::{self, misuse, too_many};
use super::{Interpreter, Locals, Trail};
use crate::ir::{Binary, ChannelId, Clause, ErrorSite, Event, Expr, ExprId, Fold, Probe, Type, Unary, Value};
use crate::ir::{index_of, product};
use crate::source::Span;

/// How deep functions may call each other.
const MAX_CALL_DEPTH: u32 = 10_000;

/// What an expression can see.
#[derive(Clone, Debug, Default)]
pub struct Environment<'a> {
    pub variables: &'a [Value],
    pub locals: Locals,
    pub moment: Moment<'a>,
    call_depth: u32,
}

/// Where a state stands in a run; what probes ask about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment<'a> {
    /// The step that led here; `None` in an initial state and after a repeat.
    pub trail: Option<&'a Trail>,
    /// `None` in an initial state.
    pub previous: Option<&'a [Value]>,
    pub stuck: bool,
    pub finished: bool,
}

impl<'a> Environment<'a> {
    pub fn new(variables: &'a [Value], locals: Locals) -> Self {
        Environment { variables, locals, ..Environment::default() }
    }

    pub fn at(variables: &'a [Value], moment: Moment<'a>) -> Self {
        Environment { variables, moment, ..Environment::default() }
    }
}

type Evaluated<T = Value> = Result<T, ErrorSite>;

impl Interpreter<'_> {
    /// The value of an expression that reads no variable.
    pub fn evaluate_closed(&self, expr: ExprId, locals: &Locals) -> Evaluated {
        self.evaluate(expr, &mut Environment::new(&[], locals.clone()))
    }

    pub fn test(&self, condition: ExprId, env: &mut Environment<'_>) -> Evaluated<bool> {
        self.evaluate(condition, env)?.as_bool().ok_or_else(misuse)
    }

    pub fn evaluate_all(&self, exprs: &[ExprId], env: &mut Environment<'_>) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|&expr| self.evaluate(expr, env)).collect()
    }

    pub fn evaluate(&self, expr: ExprId, env: &mut Environment<'_>) -> Evaluated {
        let model = self.model;
        self.burn(1)?;
        match &model.exprs[expr] {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Constant(constant) => self.constants[index_of(*constant)]
                .get_or_init(|| self.evaluate(model.constants[*constant].value, &mut Environment::default()))
                .clone(),
            Expr::Variable(variable) => env.variables.get(index_of(*variable)).cloned().ok_or_else(misuse),
            Expr::Local(local) => env
                .locals
                .iter()
                .rfind(|(bound, _)| bound == local)
                .map(|(_, value)| value.clone())
                .ok_or_else(misuse),
            Expr::Lookup(table, index) => {
                operators::at(&model.tables[*table].entries, &self.evaluate(*index, env)?).ok_or_else(misuse)
            }
            Expr::Call(function, arguments) => {
                let function = &model.functions[*function];
                if env.call_depth == MAX_CALL_DEPTH {
                    let message = format!("`{}` recurses more than {MAX_CALL_DEPTH} deep", function.name);
                    return Err(ErrorSite::limit(message, function.span));
                }
                let locals =
                    function.parameters.iter().copied().zip(self.evaluate_all(arguments, env)?).collect();
                let mut callee =
                    Environment { locals, call_depth: env.call_depth + 1, ..Environment::default() };
                self.evaluate(function.body, &mut callee)
            }
            Expr::Not(operand) => Ok(Value::Bool(!self.test(*operand, env)?)),
            Expr::All(parts) => Ok(Value::Bool(!self.some_part_is(false, parts, env)?)),
            Expr::Any(parts) => Ok(Value::Bool(self.some_part_is(true, parts, env)?)),
            Expr::Cases { arms, otherwise } => {
                for &(condition, value) in arms {
                    if self.test(condition, env)? {
                        return self.evaluate(value, env);
                    }
                }
                self.evaluate(*otherwise, env)
            }
            Expr::Unary(op, operand) => operators::unary(*op, &self.evaluate(*operand, env)?),
            Expr::Binary(Binary::Member, element, set) => {
                let element = self.evaluate(*element, env)?;
                self.contains(*set, &[&element], env).map(Value::Bool)
            }
            Expr::Binary(Binary::Subset, part, set) => match self.evaluate(*part, env)? {
                Value::Set(part) => self.contains(*set, &Vec::from_iter(part.iter()), env).map(Value::Bool),
                _ => Err(misuse()),
            },
            Expr::Binary(op, left, right) => {
                operators::binary(*op, &self.evaluate(*left, env)?, &self.evaluate(*right, env)?)
            }
            Expr::Build(shape, parts) => operators::build(*shape, self.evaluate_all(parts, env)?),
            Expr::Values(Type::Event) => {
                let events = model.channels.iter().map(|(channel, _)| self.events(channel, &[]));
                let events: Vec<Vec<Event>> = events.collect::<Evaluated<_>>()?;
                Ok(Value::set(events.into_iter().flatten().map(|event| Value::Event(event.into()))))
            }
            Expr::Values(ty) => model.values(ty).map(Value::set).ok_or_else(too_many),
            Expr::Events(channel, prefix) => {
                let events = self.events(*channel, &self.evaluate_all(prefix, env)?)?;
                Ok(Value::set(events.into_iter().map(|event| Value::Event(event.into()))))
            }
            Expr::Fold { fold, clauses, body } => self.fold(*fold, clauses, *body, env),
            Expr::Let { local, value, body } => {
                let value = self.evaluate(*value, env)?;
                env.locals.push((*local, value));
                let result = self.evaluate(*body, env);
                env.locals.pop();
                result
            }
            Expr::Checked { condition, error, value } => {
                if self.test(*condition, env)? {
                    self.evaluate(*value, env)
                } else {
                    Err(model.errors[*error].clone())
                }
            }
            Expr::Probe(probe) => self.probe(probe, env),
        }
    }

    fn some_part_is(&self, wanted: bool, parts: &[ExprId], env: &mut Environment<'_>) -> Evaluated<bool> {
        for &part in parts {
            if self.test(part, env)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether all the elements are in the set, which is not listed where its form tells.
    pub fn contains(&self, set: ExprId, elements: &[&Value], env: &mut Environment<'_>) -> Evaluated<bool> {
        let model = self.model;
        match &model.exprs[set] {
            Expr::Values(ty) => Ok(elements.iter().all(|element| model.admits(ty, element))),
            Expr::Constant(constant) if is_rule_not_list(&model.exprs[model.constants[*constant].value]) => {
                self.contains(model.constants[*constant].value, elements, env)
            }
            Expr::Binary(Binary::Range, low, high) => {
                let range = self.evaluate(*low, env)?..=self.evaluate(*high, env)?;
                Ok(elements.iter().all(|element| range.contains(element)))
            }
            Expr::Unary(Unary::Subsets, universe) => {
                let members = elements.iter().map(|element| operators::elements(element).ok_or_else(misuse));
                let members: Vec<Vec<&Value>> = members.collect::<Evaluated<_>>()?;
                self.contains(*universe, &members.concat(), env)
            }
            Expr::Events(channel, prefix) => {
                let prefix = self.evaluate_all(prefix, env)?;
                let is_among = |event: &Event| event.channel == *channel && event.fields.starts_with(&prefix);
                Ok(elements.iter().all(|element| matches!(element, Value::Event(event) if is_among(event))))
            }
            _ => match self.evaluate(set, env)? {
                Value::Set(set) => Ok(elements.iter().all(|element| set.contains(element))),
                _ => Err(misuse()),
            },
        }
    }

    /// The channel's events whose first fields are `prefix`.
    pub fn events(&self, channel: ChannelId, prefix: &[Value]) -> Evaluated<Vec<Event>> {
        let mut columns: Vec<Vec<Value>> = prefix.iter().map(|value| vec![value.clone()]).collect();
        for &field in self.model.channels[channel].fields.iter().skip(prefix.len()) {
            columns.push(self.draws(field, &mut Environment::default())?);
        }
        Ok(product(&columns)
            .ok_or_else(too_many)?
            .into_iter()
            .map(|fields| Event { channel, fields })
            .collect())
    }

    /// The elements of a set or a sequence.
    pub fn draws(&self, from: ExprId, env: &mut Environment<'_>) -> Evaluated<Vec<Value>> {
        let from = self.evaluate(from, env)?;
        let elements = operators::elements(&from).ok_or_else(misuse)?;
        self.burn(4 * elements.len())?;
        Ok(elements.into_iter().cloned().collect())
    }

    /// Calls `found` for each way to satisfy the clauses, and for each error raised in trying.
    pub fn solve<'a>(
        &self,
        clauses: &[Clause],
        env: &mut Environment<'a>,
        found: &mut dyn FnMut(Evaluated<&mut Environment<'a>>),
    ) {
        let Some((&clause, rest)) = clauses.split_first() else { return found(Ok(env)) };
        let (local, values) = match clause {
            Clause::Draw { local, from } => (local, self.draws(from, env)),
            Clause::Let { local, value } => (local, self.evaluate(value, env).map(|value| vec![value])),
            Clause::Require { condition, .. } => {
                return match self.test(condition, env) {
                    Ok(true) => self.solve(rest, env, found),
                    Ok(false) => {}
                    Err(error) => found(Err(error)),
                };
            }
        };
        match values {
            Ok(values) => {
                for value in values {
                    env.locals.push((local, value));
                    self.solve(rest, env, found);
                    env.locals.pop();
                }
            }
            Err(error) => found(Err(error)),
        }
    }

    /// The locals of each way to satisfy clauses that read no variable.
    pub fn solutions(&self, clauses: &[Clause], locals: &Locals) -> Evaluated<Vec<Locals>> {
        let mut solutions = Vec::new();
        let mut env = Environment::new(&[], locals.clone());
        self.solve(clauses, &mut env, &mut |found| solutions.push(found.map(|env| env.locals.clone())));
        solutions.into_iter().collect()
    }

    fn fold(&self, fold: Fold, clauses: &[Clause], body: ExprId, env: &mut Environment<'_>) -> Evaluated {
        let mut bodies = Vec::new();
        self.solve(clauses, env, &mut |found| bodies.push(found.and_then(|env| self.evaluate(body, env))));
        let bodies: Vec<Value> = bodies.into_iter().collect::<Evaluated<_>>()?;
        Ok(match fold {
            Fold::Forall => Value::Bool(!bodies.contains(&Value::Bool(false))),
            Fold::Exists => Value::Bool(bodies.contains(&Value::Bool(true))),
            Fold::Sum => {
                bodies.iter().try_fold(Value::Int(0), |sum, n| operators::binary(Binary::Add, &sum, n))?
            }
            Fold::Set => Value::set(bodies),
            Fold::Seq => Value::seq(bodies),
            Fold::Bag => Value::bag(bodies),
            Fold::Map => {
                Value::map(bodies.iter().map(operators::pair).collect::<Evaluated<BTreeMap<_, _>>>()?)
            }
        })
    }

    fn probe(&self, probe: &Probe, env: &mut Environment<'_>) -> Evaluated {
        let Moment { trail, previous, stuck, finished } = env.moment;
        Ok(Value::Bool(match probe {
            Probe::Occurred { channel, fields } => trail.is_some_and(|trail| {
                let mut events = trail.event.iter().chain(&trail.outputs);
                events.any(|event| event.channel == *channel && event.fields.starts_with(fields))
            }),
            Probe::Passed(mark) => trail.is_some_and(|trail| trail.marks.contains(mark)),
            Probe::End => stuck && finished,
            Probe::Deadlock => stuck && !finished,
            Probe::Previous(expr) => {
                let variables = previous.unwrap_or(env.variables);
                return self.evaluate(*expr, &mut Environment::new(variables, env.locals.clone()));
            }
            // Composing the system replaces these.
            Probe::Instance { .. } => return Err(ErrorSite::fault("a process has no variables", Span::NONE)),
        }))
    }
}

/// Whether membership of this set is decided without listing it.
fn is_rule_not_list(set: &Expr) -> bool {
    matches!(
        set,
        Expr::Values(_)
            | Expr::Constant(_)
            | Expr::Binary(Binary::Range, ..)
            | Expr::Unary(Unary::Subsets, _)
    )
}
