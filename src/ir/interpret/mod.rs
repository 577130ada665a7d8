//! The reference interpreter: the definition of what a model means. It is plain and not fast.

mod evaluate;
mod explore;
mod machine;
mod operators;
pub mod process;

use std::cell::{Cell, OnceCell};
use std::hash::Hash;
use std::sync::Arc;

pub use self::evaluate::{Environment, Moment};
pub use self::explore::{Census, explore};
pub use self::machine::{Instance, MAX_MICROSTEPS, NEVER_SETTLES};
use super::{ErrorSite, Event, LocalId, MarkId, MarkKind, Model, Value, VariableId};
use crate::source::Span;

/// A value for every variable of the model, by [`index_of`](super::index_of) its id.
pub type Valuation = Arc<Vec<Value>>;

/// Bound locals; a later entry hides an earlier one.
pub type Locals = Vec<(LocalId, Value)>;

/// Told of every value that is about to be assigned.
pub type Watcher<'m> = &'m dyn Fn(VariableId, &Value);

/// Evaluates the expressions of one model.
pub struct Interpreter<'m> {
    pub model: &'m Model,
    constants: Vec<OnceCell<Result<Value, ErrorSite>>>,
    watcher: Option<Watcher<'m>>,
    /// How much more work it may do, in about the time that one operator takes.
    fuel: Cell<u64>,
}

impl<'m> Interpreter<'m> {
    pub fn new(model: &'m Model) -> Self {
        Interpreter {
            model,
            constants: vec![OnceCell::new(); model.constants.len()],
            watcher: None,
            fuel: Cell::new(u64::MAX),
        }
    }

    /// Once the fuel is burnt, every step ends in a limit.
    pub fn fuelled(self, fuel: u64) -> Self {
        Interpreter { fuel: Cell::new(fuel), ..self }
    }

    pub fn fuel(&self) -> u64 {
        self.fuel.get()
    }

    fn burn(&self, amount: usize) -> Result<(), ErrorSite> {
        self.fuel.set(self.fuel().saturating_sub(amount as u64));
        match self.fuel() {
            0 => Err(too_many_outcomes()),
            _ => Ok(()),
        }
    }

    pub fn watched_by(self, watcher: Watcher<'m>) -> Self {
        Interpreter { watcher: Some(watcher), ..self }
    }
}

fn too_many_outcomes() -> ErrorSite {
    ErrorSite::limit(
        "a step is too long, or has too many outcomes, for the interpreter to follow",
        Span::NONE,
    )
}

/// A transition system.
pub trait System {
    type State: Clone + Eq + Hash;

    /// The steps into the initial states. They have no event.
    fn initial(&self) -> Vec<Step<Self::State>>;

    /// Every step from a state, in a fixed order. The repeat of a state with none is not among them.
    fn steps(&self, state: &Self::State) -> Vec<Step<Self::State>>;

    /// Whether a state with no step is `end` and not `deadlock`.
    fn finished(&self, state: &Self::State) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step<State> {
    pub trail: Trail,
    /// The next state, or the error that the step ends in.
    pub next: Result<State, ErrorSite>,
}

/// What happened in a step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trail {
    pub event: Option<Event>,
    /// No other process sees the event.
    pub hidden: bool,
    /// The rule or the prefix that took the step.
    pub span: Span,
    pub outputs: Vec<Event>,
    /// In the order first passed.
    pub marks: Vec<MarkId>,
    /// How many settle rules were applied.
    pub microsteps: u32,
}

impl Trail {
    /// The marks that say that this step may not be real.
    pub fn guesses<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = MarkId> + 'a {
        self.marks.iter().copied().filter(|&mark| matches!(model.marks[mark].kind, MarkKind::Guess { .. }))
    }
}

impl<State> Step<State> {
    pub fn map<Other>(self, f: impl FnOnce(State) -> Other) -> Step<Other> {
        Step { trail: self.trail, next: self.next.map(f) }
    }
}
