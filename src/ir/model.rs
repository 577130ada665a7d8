//! The model: arenas of declarations, linked by typed ids.

use la_arena::{Arena, Idx};

use super::{
    Definition, Enumeration, ExprId, Exprs, Location, Machine, Mark, Observable, Procedure, Process,
};
use super::{Property, Reading, Rule, Scope, Tag, Type, Value, Variable, Variant};
use crate::source::Span;

/// The room for settling where exploring does not show how much is needed.
pub const DEFAULT_MICROSTEPS: u32 = 63;

pub type ChannelId = Idx<Channel>;
pub type ConstantId = Idx<Constant>;
pub type DefinitionId = Idx<Definition>;
pub type EnumId = Idx<Enumeration>;
pub type ErrorId = Idx<ErrorSite>;
pub type FunctionId = Idx<Function>;
pub type LocalId = Idx<Local>;
pub type LocationId = Idx<Location>;
pub type MachineId = Idx<Machine>;
pub type MarkId = Idx<Mark>;
pub type ProcedureId = Idx<Procedure>;
pub type ProcessId = Idx<Process>;
pub type ScopeId = Idx<Scope>;
pub type TableId = Idx<Table>;
pub type VariableId = Idx<Variable>;

#[derive(Clone, Debug)]
pub struct Model {
    pub about: About,
    pub exprs: Exprs,
    pub enumerations: Arena<Enumeration>,
    pub constants: Arena<Constant>,
    pub tables: Arena<Table>,
    pub functions: Arena<Function>,
    pub locals: Arena<Local>,
    pub channels: Arena<Channel>,
    /// A parent comes before its children.
    pub scopes: Arena<Scope>,
    pub variables: Arena<Variable>,
    pub procedures: Arena<Procedure>,
    pub machines: Arena<Machine>,
    /// In document order.
    pub locations: Arena<Location>,
    pub marks: Arena<Mark>,
    pub errors: Arena<ErrorSite>,
    pub processes: Arena<Process>,
    pub definitions: Arena<Definition>,
    /// The process that properties speak of.
    pub system: ProcessId,
    pub properties: Vec<Property>,
    /// Only runs on which each of these holds again and again count.
    pub fairness: Vec<ExprId>,
    /// How many settle rules a step of the core may apply. Sizing sets it.
    pub microsteps: Option<u32>,
    /// The fault of a step that settles for ever, if sizing has shown that only such a step needs more.
    pub endless: Option<ErrorSite>,
}

/// What a reader of a translation, or of a verdict, must know about how the model was made.
#[derive(Clone, Debug, Default)]
pub struct About {
    pub name: String,
    /// The sources' file names, without their folders.
    pub files: Vec<String>,
    /// Each range or size that the user or we chose.
    pub bounds: Vec<Bound>,
    /// Whole sentences, such as the list of a chart's inputs.
    pub notes: Vec<String>,
    pub outlook: Outlook,
}

/// Whether the rooms that we chose hold every run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outlook {
    /// They do, or we chose none.
    #[default]
    Finite,
    /// They hold what a look at some of the states showed.
    Unknown,
    /// They do not: this variable seems to grow for ever.
    Endless(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    pub name: String,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Range(super::Interval),
    Size(u32),
}

impl std::fmt::Display for Bound {
    /// As the option that would set it.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.extent {
            Extent::Range(range) => write!(f, "--bound {}={range}", self.name),
            Extent::Size(size) => write!(f, "--size {}={size}", self.name),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub ty: Type,
    /// Closed: it reads no variable and no outer local.
    pub value: ExprId,
}

/// Bulk data: booleans, integers or variants with no fields.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub ty: Type,
    pub entries: std::sync::Arc<Vec<Value>>,
}

/// Its body reads no variable, and no local but its parameters. It may be recursive.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub parameters: Vec<LocalId>,
    pub result: Type,
    pub body: ExprId,
    /// An operator of the notation's toolkit and not the user's own; `--mappings` may replace it.
    pub toolkit: bool,
}

/// A name bound by a clause, a `let`, a parameter or an input.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Channel {
    /// An event is shown as this name and its fields, joined by dots.
    pub name: String,
    pub span: Span,
    /// For each field, a closed expression for the set of its values.
    pub fields: Vec<ExprId>,
    pub role: Role,
}

impl Channel {
    pub fn plain(name: impl Into<String>, span: Span, role: Role) -> Self {
        Channel { name: name.into(), span, fields: Vec::new(), role }
    }
}

/// Who brings an event about. It guides `simulate` and `testgen`, and changes no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The environment offers it, and waits if the model refuses.
    Offered,
    /// The environment sends it, and it is lost if the model ignores it.
    Input,
    /// The model sent it to itself, and takes it without waiting.
    Queued,
    /// It comes when time has passed.
    Timer,
    /// Only in [`Stmt::Output`](super::Stmt::Output).
    Output,
    /// An output from one part of the model to another. Runs show it, but no other process sees it.
    Message,
}

/// A way for a step to end in an error state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorSite {
    pub kind: ErrorKind,
    /// A limit's message names the option that lifts it.
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ErrorKind {
    /// The model is wrong.
    Fault,
    /// The model left a range or a capacity that we chose.
    Limit,
}

impl ErrorSite {
    pub fn fault(message: impl Into<String>, span: Span) -> Self {
        ErrorSite { kind: ErrorKind::Fault, message: message.into(), span }
    }

    pub fn limit(message: impl Into<String>, span: Span) -> Self {
        ErrorSite { kind: ErrorKind::Limit, message: message.into(), span }
    }
}

impl Model {
    /// A model whose system is `STOP`, with one scope: the root.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let mut processes = Arena::new();
        let system = processes.alloc(Process::Stop);
        Model {
            scopes: Arena::from_iter([Scope { name: name.clone(), span: Span::NONE, parent: None }]),
            about: About { name, ..About::default() },
            exprs: Exprs::default(),
            enumerations: Arena::new(),
            constants: Arena::new(),
            tables: Arena::new(),
            functions: Arena::new(),
            locals: Arena::new(),
            channels: Arena::new(),
            variables: Arena::new(),
            procedures: Arena::new(),
            machines: Arena::new(),
            locations: Arena::new(),
            marks: Arena::new(),
            errors: Arena::new(),
            processes,
            definitions: Arena::new(),
            system,
            properties: Vec::new(),
            fairness: Vec::new(),
            microsteps: None,
            endless: None,
        }
    }

    pub const ROOT: ScopeId = Idx::from_raw(la_arena::RawIdx::from_u32(0));

    pub fn scope(&mut self, name: impl Into<String>, span: Span, parent: ScopeId) -> ScopeId {
        self.scopes.alloc(Scope { name: name.into(), span, parent: Some(parent) })
    }

    pub fn local(&mut self, name: impl Into<String>, span: Span, ty: Type) -> LocalId {
        self.locals.alloc(Local { name: name.into(), span, ty })
    }

    /// Adds a machine with no variables and no rules, which never finishes.
    pub fn machine(&mut self, name: impl Into<String>, span: Span, scope: ScopeId) -> MachineId {
        let finished = self.exprs.bool(false);
        self.machines.alloc(Machine {
            name: name.into(),
            span,
            scope,
            parameters: Vec::new(),
            variables: Vec::new(),
            start: Rule::new("start", span, scope),
            rules: Vec::new(),
            settle: Vec::new(),
            finished,
            observables: Vec::new(),
        })
    }

    pub fn declare(&mut self, machine: MachineId, variable: Variable) -> VariableId {
        let id = self.variables.alloc(variable);
        self.machines[machine].variables.push(id);
        id
    }

    /// Shows a variable to properties and in runs, as it is and under its own name.
    pub fn observe(&mut self, machine: MachineId, variable: VariableId) {
        let Variable { name, span, ty, .. } = self.variables[variable].clone();
        let reading = Reading::Value { expr: self.exprs.variable(variable), ty };
        let cases = vec![(self.exprs.bool(true), reading)];
        self.machines[machine].observables.push(Observable { name, span, cases });
    }

    /// Makes one machine the whole system.
    pub fn run_alone(&mut self, machine: MachineId) {
        self.system = self.processes.alloc(Process::Machine { machine, arguments: Vec::new() });
    }

    /// The machine that is the whole system, if there is one.
    pub fn sole_machine(&self) -> Option<MachineId> {
        match &self.processes[self.system] {
            Process::Machine { machine, arguments } if arguments.is_empty() => Some(*machine),
            _ => None,
        }
    }

    pub fn variant(&self, tag: Tag) -> &Variant {
        &self.enumerations[tag.enumeration].variants[tag.index as usize]
    }

    /// Whether the model has steps that may not be real.
    pub fn is_abstracted(&self) -> bool {
        self.marks.values().any(|mark| matches!(mark.kind, super::MarkKind::Guess { .. }))
    }
}

/// The position of an id in its arena.
pub fn index_of<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}
