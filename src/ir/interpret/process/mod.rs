//! The operational meaning of processes.
//!
//! A state is a canonical [`Term`]: calls, guards and conditionals are unfolded without a step, and
//! locals that nothing reads are dropped. Hidden events, `|~|`, a time-out and the hand-over at `;`
//! are steps. Termination is not: a term has *finished* when all its parts have, and it keeps its
//! data. A choice or an interrupt with a finished side takes an internal step to that side.

mod events;
mod moves;
mod syntax;
mod term;
mod unfold;

use std::cell::RefCell;

pub use self::events::{EventId, Events, RelationId, SetId};
pub use self::moves::{DetailId, Label, Move};
pub use self::term::{InstanceId, Join, Space, Term, TermId};
use super::{Interpreter, Step, System, Valuation};
use crate::ir::{MachineId, ProcessId, Value};

/// One process of a model, as a transition system.
pub struct Processes<'i> {
    space: RefCell<Space<'i>>,
    root: ProcessId,
}

/// A machine that runs in some state of a process.
#[derive(Clone, Debug)]
pub struct Running {
    pub machine: MachineId,
    pub arguments: Vec<Value>,
    pub variables: Valuation,
}

impl<'i> Processes<'i> {
    pub fn new(interpreter: &'i Interpreter<'i>, root: ProcessId) -> Self {
        Processes { space: RefCell::new(Space::new(interpreter)), root }
    }

    /// From left to right.
    pub fn running(&self, state: TermId) -> Vec<Running> {
        self.space.borrow().running(state)
    }
}

impl System for Processes<'_> {
    type State = TermId;

    fn initial(&self) -> Vec<Step<TermId>> {
        let space = &mut *self.space.borrow_mut();
        let root = space.root(self.root);
        space.starts(root).iter().map(|&start| space.step(start)).collect()
    }

    fn steps(&self, &state: &TermId) -> Vec<Step<TermId>> {
        let space = &mut *self.space.borrow_mut();
        space.moves(state).iter().map(|&next| space.step(next)).collect()
    }

    fn finished(&self, &state: &TermId) -> bool {
        self.space.borrow().finished(state)
    }
}
