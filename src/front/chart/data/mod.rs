//! The data model. Code is evaluated symbolically, so that a whole script becomes one assignment.
//!
//! What a variable can hold is found by compiling the chart again until nothing new turns up: each
//! pass lays variables out by the [`Knowledge`] that the earlier ones gathered.

mod attributes;
mod builtins;
pub mod causes;
mod cells;
mod commit;
mod evaluate;
pub mod events;
mod foreign;
pub mod hosts;
pub mod logic;
mod objects;
mod observe;
mod operators;
mod statements;
pub mod value;

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use self::causes::{CauseId, Causes, Reason};
pub use self::cells::Place;
use self::cells::{Cell, Shape};
pub use self::commit::{Condition, Effects};
pub use self::evaluate::{Evaluation, Purpose, Setting};
use self::events::{Aspect, EventVariables, Message};
use self::hosts::Hosts;
pub use self::objects::LENGTH;
use super::tree::{Chart, SessionId, StateId};
use super::warnings::MAX_HINTED;
use crate::diagnostic::Diagnostic;
use crate::ir::{ExprId, Lifetime, MachineId, Model, ScopeId, Type, Value, Variable, VariableId};
use crate::source::Span;

/// What the passes so far have found out. It only grows.
#[derive(Debug, Default)]
pub struct Knowledge {
    pub causes: Causes,
    shapes: IndexMap<Place, Shape>,
    objects: IndexMap<Site, Kept>,
    /// The events that `_event` can be in each session.
    events: HashMap<SessionId, IndexSet<Message>>,
    /// What code that runs for several events reads of `_event`, in each session.
    shared_aspects: HashMap<SessionId, IndexSet<Aspect>>,
    /// Some code changes an event's data in place.
    changes_records: Option<CauseId>,
    /// The states that `In()` asks about in the middle of a microstep.
    watched: IndexSet<StateId>,
    /// The pass under way has found something new, so its model is no good.
    pub grew: bool,
    /// The places, by name, that can hold too many computed values.
    overgrown: IndexSet<(SessionId, String)>,
    /// Some of it came from an assumption that has been dropped, and would only make the model larger.
    pub is_misled: bool,
}

impl Knowledge {
    /// Forgets all but what has been given up.
    pub fn start_again(&mut self) {
        *self = Knowledge { overgrown: std::mem::take(&mut self.overgrown), ..Knowledge::default() };
    }
}

/// Where an object is made. Code that is compiled twice makes two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Site {
    session: SessionId,
    span: Span,
    occurrence: usize,
}

#[derive(Debug)]
struct Kept {
    name: String,
    is_array: bool,
    keys: IndexSet<Rc<str>>,
    /// How many keys it had when it was made.
    first_keys: usize,
    /// It is made as its session starts, so there is only ever one.
    is_single: bool,
    /// Several of its kind may exist at once and differ, so it is not modelled.
    is_lost: bool,
}

/// One pass's model, and the variables that hold the chart's data in it.
pub struct Data<'a> {
    pub chart: &'a Chart,
    pub hosts: &'a Hosts,
    pub knowledge: &'a mut Knowledge,
    pub model: Model,
    pub machine: MachineId,
    /// For each state, when it is active between two microsteps.
    pub active: Vec<ExprId>,
    pub scopes: HashMap<SessionId, ScopeId>,
    /// The variables of each session.
    pub owned: HashMap<SessionId, Vec<VariableId>>,
    /// The sessions that listen for errors by name. In these, even that host code succeeds is a guess.
    pub wary: foldhash::HashSet<SessionId>,
    pub warnings: Vec<Diagnostic>,
    /// How often code has read `_event`.
    pub event_reads: usize,
    /// Every place that has been stored to, in order.
    pub stores: Vec<Place>,
    /// The variables of the `host` lines that say what comes with an input.
    pub payloads: IndexMap<Span, VariableId>,
    host_fails: Option<VariableId>,
    declared: foldhash::HashSet<Place>,
    cells: HashMap<Place, Cell>,
    /// The values of the integer variables that have only a few.
    few: HashMap<VariableId, Vec<i64>>,
    events: HashMap<SessionId, EventVariables>,
    /// Of expressions, written out.
    sizes: HashMap<ExprId, usize>,
    flags: HashMap<StateId, VariableId>,
    occurrences: HashMap<(SessionId, Span), usize>,
}

impl<'a> Data<'a> {
    pub fn new(chart: &'a Chart, hosts: &'a Hosts, knowledge: &'a mut Knowledge) -> Self {
        let root = &chart.states[chart.sessions[Chart::TOP].root];
        let mut model = Model::new(&*root.name);
        let machine = model.machine(&*root.name, root.span, Model::ROOT);
        model.run_alone(machine);
        knowledge.grew = false;
        knowledge.causes.nothing_matters();
        let mut data = Data {
            chart,
            hosts,
            knowledge,
            model,
            machine,
            active: Vec::new(),
            scopes: HashMap::from_iter([(Chart::TOP, Model::ROOT)]),
            owned: HashMap::default(),
            wary: Default::default(),
            warnings: Vec::new(),
            event_reads: 0,
            stores: Vec::new(),
            payloads: IndexMap::new(),
            host_fails: None,
            declared: Default::default(),
            cells: HashMap::default(),
            few: HashMap::default(),
            events: HashMap::default(),
            sizes: HashMap::default(),
            flags: HashMap::default(),
            occurrences: HashMap::default(),
        };
        for state in chart.states.values() {
            for datum in &state.data {
                let place = Place::Global(state.session, datum.name.clone());
                data.shape(&place, datum.span);
                data.declared.insert(place);
            }
        }
        data
    }

    pub fn cause(&mut self, reason: Reason, text: impl Into<String>, span: Span) -> CauseId {
        self.knowledge.causes.add(reason, text, span)
    }

    /// Warns of a name that is none of the known ones.
    fn warn_of_name<'n>(
        &mut self,
        warning: Diagnostic,
        name: &str,
        known: impl Iterator<Item = &'n Rc<str>>,
    ) {
        self.warnings.push(if self.warnings.len() < MAX_HINTED {
            warning.suggest(name, known)
        } else {
            warning
        });
    }

    /// Adds a variable in the scope of a session, which forgets it when it ends.
    pub fn declare(
        &mut self,
        session: SessionId,
        name: &str,
        ty: Type,
        initial: Value,
        life: Lifetime,
    ) -> VariableId {
        let span = self.chart.states[self.chart.sessions[session].root].span;
        let variable =
            Variable::new(self.chart.qualified(session, name), span, self.scopes[&session], ty, initial);
        let id = self.model.declare(self.machine, variable.lasting(life));
        self.owned.entry(session).or_default().push(id);
        id
    }

    pub fn declare_flag(&mut self, session: SessionId, name: &str, lifetime: Lifetime) -> VariableId {
        self.declare(session, name, Type::Bool, Value::Bool(false), lifetime)
    }

    /// The variable that follows a state's entry and exit to the moment, if any code needs one.
    pub fn flag(&mut self, state: StateId) -> Option<VariableId> {
        self.knowledge.watched.contains(&state).then(|| self.watch(state))
    }

    pub fn watch(&mut self, state: StateId) -> VariableId {
        self.knowledge.grew |= self.knowledge.watched.insert(state);
        if let Some(&flag) = self.flags.get(&state) {
            return flag;
        }
        let own = &self.chart.states[state];
        let flag = self.declare_flag(own.session, &format!("in_{}", own.name), Lifetime::State);
        self.flags.insert(state, flag);
        flag
    }

    /// Tells apart the times that one piece of code is compiled.
    pub fn occurrence(&mut self, session: SessionId, span: Span) -> usize {
        let count = self.occurrences.entry((session, span)).or_default();
        *count += 1;
        *count
    }
}
