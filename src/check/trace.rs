//! A run as users see it: events, active states and the values of their own variables.

use indexmap::IndexMap;

use crate::ir::interpret::{Environment, Interpreter, Trail, Valuation};
use crate::ir::{
    Channel, Event, LocationId, LocationKind, Machine, Mark, MarkId, MarkKind, Model, Reading, Role, Value,
};
use crate::source::{Place, Sources};

/// One state of a run of the reference interpreter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    /// How it was reached; `None` if the state before had no step and repeats.
    pub trail: Option<Trail>,
    pub state: Valuation,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The first is the initial state.
    pub steps: Vec<TraceStep>,
    /// The step that follows the last one, in a lasso.
    pub loop_from: Option<usize>,
    /// For logs: whether one run took this very path.
    pub recorded: Option<bool>,
    /// Whole sentences that explain the run.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct TraceStep {
    pub event: Option<String>,
    pub is_hidden: bool,
    /// The state before had no step.
    pub is_repeat: bool,
    /// The message that the step took.
    pub consumed: Option<String>,
    pub outputs: Vec<String>,
    /// The atomic states that are active.
    pub active: Vec<String>,
    /// Every active location, compound ones too.
    pub locations: Vec<LocationId>,
    pub state: IndexMap<String, Shown>,
    /// What the step assumed of things that the model leaves open.
    pub guesses: Vec<String>,
    pub marks: Vec<MarkId>,
    pub source: Option<Place>,
}

/// A value, as text and as JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub text: String,
    pub json: serde_json::Value,
}

impl Shown {
    pub fn value(model: &Model, value: &Value) -> Shown {
        Shown { text: model.show(value), json: to_json(model, value) }
    }

    fn decimal(units: i64, scale: u32) -> Shown {
        let digits = format!("{:0>width$}", units.unsigned_abs(), width = scale as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale as usize);
        let text = format!("{}{whole}.{fraction}", if units < 0 { "-" } else { "" })
            .trim_end_matches('.')
            .to_owned();
        // A double holds 15 digits exactly; a longer number stays text.
        let json = text.parse().ok().filter(|_| digits.len() <= 15).unwrap_or_else(|| text.clone().into());
        Shown { text, json }
    }
}

fn to_json(model: &Model, value: &Value) -> serde_json::Value {
    let each = |values: &mut dyn Iterator<Item = &Value>| values.map(|value| to_json(model, value)).collect();
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(value) => (*value).into(),
        Value::Variant(_) | Value::Tagged(..) | Value::Event(_) => model.show(value).into(),
        Value::Tuple(parts) | Value::Seq(parts) => each(&mut parts.iter()),
        Value::Set(members) => each(&mut members.iter()),
        Value::Bag(counts) => {
            each(&mut counts.iter().flat_map(|(member, &n)| std::iter::repeat_n(member, n as usize)))
        }
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| (model.show(key), to_json(model, value))).collect()
        }
    }
}

/// Tells the runs of a model whose system is one machine.
pub struct Narrator<'a> {
    interpreter: &'a Interpreter<'a>,
    machine: &'a Machine,
    sources: &'a Sources,
}

impl<'a> Narrator<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, machine: &'a Machine, sources: &'a Sources) -> Self {
        Narrator { interpreter, machine, sources }
    }

    pub fn trace(&self, visits: &[Visit], loop_from: Option<usize>) -> Trace {
        Trace { steps: visits.iter().map(|visit| self.step(visit)).collect(), loop_from, ..Trace::default() }
    }

    pub fn step(&self, visit: &Visit) -> TraceStep {
        let model = self.interpreter.model;
        let env = &mut Environment::new(&visit.state, Vec::new());
        let is_active = |active, env: &mut Environment<'_>| self.interpreter.test(active, env) == Ok(true);
        let locations: Vec<_> =
            model.locations.iter().filter(|(_, location)| is_active(location.active, env)).collect();
        let atomic =
            locations.iter().filter(|(_, l)| matches!(l.kind, LocationKind::Atomic | LocationKind::Final));
        let state = self.machine.observables.iter().filter_map(|observable| {
            let (_, reading) = observable.cases.iter().find(|(when, _)| is_active(*when, env))?;
            Some((observable.name.clone(), self.read(reading, env)?))
        });
        let step = TraceStep {
            is_repeat: visit.trail.is_none(),
            active: atomic.map(|(_, location)| location.name.clone()).collect(),
            locations: locations.iter().map(|&(id, _)| id).collect(),
            state: state.collect(),
            ..TraceStep::default()
        };
        match &visit.trail {
            Some(trail) => self.with_trail(step, trail),
            None => step,
        }
    }

    fn with_trail(&self, step: TraceStep, trail: &Trail) -> TraceStep {
        let model = self.interpreter.model;
        let marks = || trail.marks.iter().map(|&mark| &model.marks[mark]);
        let span = marks().find(|mark| mark.kind.is_action()).map_or(trail.span, |mark| mark.span);
        let message = |name: &str, arguments: &[Value]| match arguments {
            [] => name.to_owned(),
            _ => format!("{name}{}", model.show(&Value::tuple(arguments.iter().cloned()))),
        };
        let consumed = |mark: &Mark| match &mark.kind {
            MarkKind::Consumption { message: name } => Some(message(name, &trail.event.as_ref()?.fields)),
            _ => None,
        };
        let output = |event: &Event| match &model.channels[event.channel] {
            Channel { role: Role::Message, name, .. } => message(name.trim_end_matches('!'), &event.fields),
            _ => model.show_event(event),
        };
        TraceStep {
            event: trail.event.as_ref().map(|event| model.show_event(event)),
            is_hidden: trail.hidden,
            consumed: marks().find_map(consumed),
            outputs: trail.outputs.iter().map(output).collect(),
            guesses: marks()
                .filter(|mark| matches!(mark.kind, MarkKind::Guess { .. }))
                .map(|m| m.label.clone())
                .collect(),
            marks: trail.marks.clone(),
            source: self.sources.place(span),
            ..step
        }
    }

    fn read(&self, reading: &Reading, env: &mut Environment<'_>) -> Option<Shown> {
        Some(match reading {
            Reading::Value { expr, .. } => {
                Shown::value(self.interpreter.model, &self.interpreter.evaluate(*expr, env).ok()?)
            }
            Reading::Decimal { units, scale } => {
                Shown::decimal(self.interpreter.evaluate(*units, env).ok()?.as_int()?, *scale)
            }
            Reading::Word(word) => Shown { text: word.clone(), json: word.clone().into() },
            Reading::Unknown(_) => Shown { text: "?".into(), json: serde_json::Value::Null },
        })
    }
}
