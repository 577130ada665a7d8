//! The steps of a machine.

use std::sync::Arc;

use foldhash::HashSet;

use super::operators::too_many;
use super::{Environment, Interpreter, Locals, Step, System, Trail, Valuation, too_many_outcomes};
use crate::ir::{
    Action, ErrorSite, Event, ExprId, Lifetime, Machine, MachineId, Rule, Stmt, Value, VariableId, index_of,
};
use crate::source::Span;

/// A step that has applied this many settle rules without repeating a valuation ends in a limit.
pub const MAX_MICROSTEPS: u32 = 10_000;

/// The message of the fault of a step whose settling comes back to a valuation.
pub const NEVER_SETTLES: &str = "a step never settles: it loops for ever";

/// The fuel that one more outcome of a step burns, besides copying the variables.
const STEP_COST: usize = 16;

/// The most fuel that the steps of one rule may burn, and the most outcomes that one block may have.
/// Past either, the outcomes found so far are followed by a limit.
const RULE_FUEL: u64 = 60_000_000;
const MAX_OUTCOMES: usize = 4096;

/// Past this many valuations in one step, ways to the same one count as one, whatever marks they passed.
const MAX_TOLD_APART: usize = 1024;

/// A machine with its arguments.
#[derive(Clone)]
pub struct Instance<'i> {
    interpreter: &'i Interpreter<'i>,
    machine: &'i Machine,
    arguments: Locals,
}

/// A step under way.
#[derive(Clone)]
struct Progress {
    variables: Vec<Value>,
    trail: Trail,
    error: Option<ErrorSite>,
}

/// The search through one step's settling.
#[derive(Default)]
struct Settling {
    path: HashSet<Vec<Value>>,
    visited: HashSet<(Vec<Value>, Trail)>,
}

impl<'i> Interpreter<'i> {
    pub fn instance(&'i self, machine: MachineId, arguments: &[Value]) -> Instance<'i> {
        let machine = &self.model.machines[machine];
        let arguments = machine.parameters.iter().copied().zip(arguments.iter().cloned()).collect();
        Instance { interpreter: self, machine, arguments }
    }
}

impl System for Instance<'_> {
    type State = Valuation;

    fn initial(&self) -> Vec<Step<Valuation>> {
        let variables: Vec<Value> =
            self.interpreter.model.variables.values().map(|v| v.initial.clone()).collect();
        self.take(&self.machine.start, &variables)
    }

    fn steps(&self, state: &Valuation) -> Vec<Step<Valuation>> {
        self.machine.rules.iter().flat_map(|rule| self.take(rule, state)).collect()
    }

    fn finished(&self, state: &Valuation) -> bool {
        self.interpreter.test(self.machine.finished, &mut self.environment(state)) == Ok(true)
    }
}

impl<'i> Instance<'i> {
    pub fn machine(&self) -> &'i Machine {
        self.machine
    }

    pub fn interpreter(&self) -> &'i Interpreter<'i> {
        self.interpreter
    }

    pub fn environment<'a>(&self, variables: &'a [Value]) -> Environment<'a> {
        Environment::new(variables, self.arguments.clone())
    }

    /// The steps that begin with one rule.
    pub fn take(&self, rule: &Rule, variables: &[Value]) -> Vec<Step<Valuation>> {
        let trail = Trail { span: rule.span, hidden: rule.hidden, ..Trail::default() };
        let mut steps = Vec::new();
        let mut settling = Settling::default();
        let reserve = self.interpreter.fuel().saturating_sub(RULE_FUEL);
        self.interpreter.fuel.update(|fuel| fuel - reserve);
        for progress in self.apply(rule, variables, &trail) {
            self.settle(progress, &mut settling, &mut steps);
        }
        self.interpreter.fuel.update(|fuel| fuel + reserve);
        steps
    }

    fn apply(&self, rule: &Rule, variables: &[Value], trail: &Trail) -> Vec<Progress> {
        let mut results = Vec::new();
        self.interpreter.solve(&rule.clauses, &mut self.environment(variables), &mut |found| {
            let mut progress = Progress { variables: variables.to_vec(), trail: trail.clone(), error: None };
            let ready = found.and_then(|env| {
                let record = variables.iter().map(weight).sum::<usize>() + list_weight(trail.outputs.len());
                self.interpreter.burn(STEP_COST + record)?;
                if let Some(action) = &rule.event {
                    progress.trail.event = Some(self.event(action, env)?);
                }
                Ok(env)
            });
            match ready {
                Ok(env) => results.extend(self.run(&rule.body, vec![progress], &env.locals)),
                Err(error) => results.push(Progress { error: Some(error), ..progress }),
            }
        });
        results.iter_mut().for_each(|progress| self.reset(Lifetime::Rule, &mut progress.variables));
        results
    }

    fn settle(&self, mut progress: Progress, search: &mut Settling, steps: &mut Vec<Step<Valuation>>) {
        let mut finish = |trail, next| steps.push(Step { trail, next });
        if let Some(error) = progress.error {
            return finish(progress.trail, Err(error));
        }
        let trail = Trail { microsteps: progress.trail.microsteps + 1, ..progress.trail.clone() };
        let followers: Vec<Progress> = self
            .machine
            .settle
            .iter()
            .flat_map(|rule| self.apply(rule, &progress.variables, &trail))
            .collect();
        if followers.is_empty() {
            self.reset(Lifetime::Step, &mut progress.variables);
            return finish(progress.trail, Ok(Arc::new(progress.variables)));
        }
        let span = self.latest_span(&followers[0].trail);
        if progress.trail.microsteps == MAX_MICROSTEPS {
            let message = format!("a step has not settled after {MAX_MICROSTEPS} microsteps");
            return finish(progress.trail, Err(ErrorSite::limit(message, span)));
        }
        if !search.path.insert(progress.variables.clone()) {
            return finish(progress.trail, Err(ErrorSite::fault(NEVER_SETTLES, span)));
        }
        for follower in followers {
            let mut trail = follower.trail.clone();
            if search.visited.len() > MAX_TOLD_APART {
                trail.marks = follower.trail.guesses(self.interpreter.model).take(1).collect();
            }
            if follower.error.is_some() || search.visited.insert((follower.variables.clone(), trail)) {
                self.settle(follower, search, steps);
            }
        }
        search.path.remove(&progress.variables);
    }

    fn latest_span(&self, trail: &Trail) -> Span {
        let marks = trail.marks.iter().rev().map(|&mark| &self.interpreter.model.marks[mark]);
        marks.filter(|mark| mark.kind.is_action()).map(|mark| mark.span).next().unwrap_or(trail.span)
    }

    fn reset(&self, lifetime: Lifetime, variables: &mut [Value]) {
        for &id in &self.machine.variables {
            let variable = &self.interpreter.model.variables[id];
            if variable.lifetime == lifetime {
                variables[index_of(id)] = variable.initial.clone();
            }
        }
    }

    fn event(&self, action: &Action, env: &mut Environment<'_>) -> Result<Event, ErrorSite> {
        Ok(Event { channel: action.channel, fields: self.interpreter.evaluate_all(&action.fields, env)? })
    }

    /// Takes each step under way through a block.
    fn run(&self, block: &[Stmt], mut under_way: Vec<Progress>, locals: &Locals) -> Vec<Progress> {
        for stmt in block {
            let mut next = Vec::with_capacity(under_way.len());
            for progress in under_way {
                match progress.error {
                    Some(_) => next.push(progress),
                    None => self.execute(stmt, progress, locals, &mut next),
                }
            }
            if let Some(last) = next.get_mut(MAX_OUTCOMES) {
                last.error = Some(too_many_outcomes());
                next.truncate(MAX_OUTCOMES + 1);
            }
            under_way = next;
        }
        under_way
    }

    fn execute(&self, stmt: &Stmt, mut progress: Progress, locals: &Locals, results: &mut Vec<Progress>) {
        let (interpreter, model) = (self.interpreter, self.interpreter.model);
        let mut env = Environment::new(&progress.variables, locals.clone());
        let outcome = match stmt {
            Stmt::Assign { updates, span } => interpreter
                .evaluate_all(&stmt.exprs(), &mut env)
                .and_then(|values| self.assign(updates, values, *span, &mut progress.variables)),
            Stmt::Branch { arms, otherwise } => {
                let taken = arms.iter().find_map(|(condition, arm)| {
                    interpreter.test(*condition, &mut env).map(|holds| holds.then_some(arm)).transpose()
                });
                match taken.unwrap_or(Ok(otherwise)) {
                    Ok(arm) => return results.extend(self.run(arm, vec![progress], locals)),
                    Err(error) => Err(error),
                }
            }
            Stmt::Choose(variable) => match self.choices(*variable) {
                Ok(values) => {
                    return results.extend(values.into_iter().map(|value| {
                        let mut chosen = progress.clone();
                        chosen.variables[index_of(*variable)] = value;
                        chosen
                    }));
                }
                Err(error) => Err(error),
            },
            Stmt::Call(procedure) => {
                return results.extend(self.run(
                    &model.procedures[*procedure].body,
                    vec![progress],
                    &self.arguments,
                ));
            }
            Stmt::Output(action) => {
                self.event(action, &mut env).map(|event| progress.trail.outputs.push(event))
            }
            Stmt::Fail(error) => Err(model.errors[*error].clone()),
            Stmt::Mark(mark) => {
                if !progress.trail.marks.contains(mark) {
                    progress.trail.marks.push(*mark);
                }
                Ok(())
            }
        };
        results.push(Progress { error: outcome.err(), ..progress });
    }

    fn choices(&self, variable: VariableId) -> Result<Vec<Value>, ErrorSite> {
        let model = self.interpreter.model;
        let values = model.values(&model.variables[variable].ty).ok_or_else(too_many)?;
        self.interpreter.burn(values.len() * (STEP_COST + model.variables.len())).map(|()| values)
    }

    /// A fault of any variable comes before a limit of any, so that no room can hide it.
    fn assign(
        &self,
        updates: &[(VariableId, ExprId)],
        values: Vec<Value>,
        span: Span,
        variables: &mut [Value],
    ) -> Result<(), ErrorSite> {
        let model = self.interpreter.model;
        let pairs = || updates.iter().map(|&(id, _)| id).zip(&values);
        if let Some(watcher) = self.interpreter.watcher {
            pairs().for_each(|(id, value)| watcher(id, value));
        }
        if let Some((id, _)) = pairs().find(|&(id, value)| !model.admits(&model.variables[id].ty, value)) {
            return Err(model.out_of_type(id, span));
        }
        let outgrows = |&(id, value): &(VariableId, &Value)| {
            model.variables[id].room.as_ref().is_some_and(|room| !model.admits(room, value))
        };
        if let Some((id, _)) = pairs().find(outgrows) {
            return Err(model.out_of_room(id, span));
        }
        updates.iter().zip(values).for_each(|(&(id, _), value)| variables[index_of(id)] = value);
        Ok(())
    }
}

/// What it costs to keep a value in the record of a step's settling.
fn weight(value: &Value) -> usize {
    1 + if let Value::Seq(items) = value { list_weight(items.len()) } else { 0 }
}

/// Long queues, and long lists of outputs, are what hurts.
fn list_weight(length: usize) -> usize {
    length.saturating_sub(16) * 64
}
