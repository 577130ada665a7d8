//! Turns a system of processes into one machine with the same transition system.
//!
//! Each sequential process is enumerated and gets a variable for its state, and each machine is
//! copied. Parallel, hiding and renaming then combine their rules; no product is enumerated, unless
//! it stands under a prefix, a choice or `;`.

mod assertions;
mod enumerate;
mod instance;
mod network;
mod sequential;
mod transition;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub use self::assertions::as_temporal;
use self::instance::Copied;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::{EventId, Space, TermId};
use crate::ir::{ChannelId, MachineId, Model, ScopeId};
use crate::source::Span;

pub mod codes {
    crate::codes! {
        CUT_SHORT = "R001", "A sequential process has too many states, and is cut short";
        TOO_WIDE = "R002", "A system has too many events or ways to synchronise";
        NOT_RUNNING = "R003", "A property names a spec that is no part of the system";
    }
}

/// A model whose system is a sole machine. What assertions speak of stays in its arenas.
pub fn compose(model: &Model, diagnostics: &mut Diagnostics) -> Result<Model, Reported> {
    let mut composed = model.clone();
    if model.sole_machine().is_some() {
        return Ok(composed);
    }
    let interpreter = Interpreter::new(model);
    let mut space = Space::new(&interpreter);
    let machine = composed.machine(&model.about.name, Span::NONE, Model::ROOT);
    composed.run_alone(machine);
    let composer = Composer {
        root: space.root(model.system),
        interpreter: &interpreter,
        space,
        model: composed,
        machine,
        names: HashMap::default(),
        copies: Vec::new(),
        alphabets: HashMap::default(),
        reached: None,
        diagnostics,
    };
    composer.run()
}

struct Composer<'a> {
    /// Of the source.
    interpreter: &'a Interpreter<'a>,
    space: Space<'a>,
    root: TermId,
    model: Model,
    machine: MachineId,
    /// How many components have each name.
    names: HashMap<String, usize>,
    copies: Vec<Copied>,
    /// Every event of a channel, sorted.
    alphabets: HashMap<ChannelId, Rc<[EventId]>>,
    /// Once it has been tried: every term in a reachable state of the system, if they are few enough.
    reached: Option<Option<Rc<HashSet<TermId>>>>,
    diagnostics: &'a mut Diagnostics,
}

impl Composer<'_> {
    fn run(mut self) -> Result<Model, Reported> {
        let whole = self.part(self.root, Model::ROOT).map_err(|error| self.diagnostics.fail(error))?;
        let rules = whole.transitions.into_iter().map(|transition| self.rule(transition)).collect();
        let machine = &mut self.model.machines[self.machine];
        (machine.rules, machine.finished) = (rules, whole.finished);
        self.show_copies();
        self.resolve_probes()?;
        Ok(self.model)
    }

    /// The name, numbered if another component has it.
    fn unique(&mut self, name: String) -> String {
        let count = self.names.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 { name } else { format!("{name}#{count}") }
    }

    /// A level for a component, unless its parent is already named after it.
    fn level(&mut self, name: &str, span: Span, parent: ScopeId) -> ScopeId {
        if self.model.scopes[parent].name == name { parent } else { self.model.scope(name, span, parent) }
    }
}

type Composed<T> = Result<T, Diagnostic>;
