//! The CSP operators, with their standard operational meaning. Expressions here read no variables.

use super::{ChannelId, Clause, DefinitionId, ExprId, LocalId, MachineId, ProcessId, ScopeId};
use crate::source::Span;

#[derive(Clone, Debug)]
pub enum Process {
    Stop,
    Skip,
    Diverge,
    /// May do or refuse any event of the set.
    Chaos(ExprId),
    /// Always offers every event of the set.
    Run(ExprId),
    Prefix {
        offer: Offer,
        then: ProcessId,
        span: Span,
    },
    Guard {
        condition: ExprId,
        then: ProcessId,
    },
    If {
        condition: ExprId,
        then: ProcessId,
        otherwise: ProcessId,
    },
    Let {
        local: LocalId,
        value: ExprId,
        body: ProcessId,
    },
    Binary {
        operator: Operator,
        left: ProcessId,
        right: ProcessId,
        span: Span,
    },
    /// The operator, over the body for each way to satisfy the clauses.
    Replicated {
        operator: Replicator,
        clauses: Vec<Clause>,
        body: ProcessId,
        span: Span,
    },
    Hide {
        process: ProcessId,
        events: ExprId,
    },
    /// `pairs` is a set of (old, new) tuples of events.
    Rename {
        process: ProcessId,
        pairs: ExprId,
    },
    Call {
        definition: DefinitionId,
        arguments: Vec<ExprId>,
        span: Span,
    },
    /// The environment chooses among the machine's events; the initial state, and the state after
    /// each event, are the machine's own choice, made in that same step.
    Machine {
        machine: MachineId,
        arguments: Vec<ExprId>,
    },
    /// A control process in parallel with the machine that holds its data, on `interface`. The
    /// machine never terminates by itself: the whole terminates when `control` does.
    Governed {
        control: ProcessId,
        interface: ExprId,
        data: ProcessId,
    },
}

/// The events that a prefix offers.
#[derive(Clone, Debug)]
pub enum Offer {
    /// One entry for each of the channel's fields.
    Channel { channel: ChannelId, fields: Vec<Field> },
    /// An expression whose value is an event.
    Event(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub enum Field {
    Output(ExprId),
    /// Any value of the field's set, or of `from`. Later fields see the local.
    Input {
        local: LocalId,
        from: Option<ExprId>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    ExternalChoice,
    InternalChoice,
    Sequence,
    Interrupt,
    Timeout,
    Interleave,
    /// Synchronises on a set of events.
    Interface(ExprId),
    /// Each side keeps to its own set of events, and they synchronise on those in both.
    Alphabetised(ExprId, ExprId),
    /// Synchronises and hides each (left, right) tuple of events in a set.
    Linked(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub enum Replicator {
    ExternalChoice,
    InternalChoice,
    Sequence,
    Interleave,
    Interface(ExprId),
    /// The alphabet sees the clauses' locals.
    Alphabetised(ExprId),
    Linked(ExprId),
}

/// A named process. Its body sees only its own parameters: front ends lift local definitions.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub parameters: Vec<LocalId>,
    pub body: ProcessId,
}

/// A claim about processes, which need not be the system.
#[derive(Clone, Debug)]
pub struct Assertion {
    pub negated: bool,
    pub process: ProcessId,
    pub test: Test,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    DeadlockFree(Semantics),
    DivergenceFree,
    Deterministic(Semantics),
    Refines { specification: ProcessId, semantics: Semantics },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semantics {
    Traces,
    Failures,
    FailuresDivergences,
}
