//! Machines: variables, and rules that change them.
//!
//! A *step* applies one rule and then *settles*: while some settle rule is enabled, any one that is
//! enabled is applied. Only the valuation that results is a state. A rule is enabled when its clauses
//! can be satisfied or raise an error; a body never blocks.

use super::{
    ChannelId, Clause, ErrorId, ExprId, LocalId, LocationId, MarkId, ProcedureId, ScopeId, VariableId,
};
use super::{Type, Value};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Machine {
    pub name: String,
    pub span: Span,
    /// The root of its tree of scopes.
    pub scope: ScopeId,
    /// Fixed for each instance. The system's sole machine has none.
    pub parameters: Vec<LocalId>,
    pub variables: Vec<VariableId>,
    /// Applied once to the variables' initial values, and settled, to give the initial states.
    pub start: Rule,
    pub rules: Vec<Rule>,
    /// They have no events.
    pub settle: Vec<Rule>,
    /// Whether a state with no step is `end` and not `deadlock`. As a process, the machine then terminates.
    pub finished: ExprId,
    pub observables: Vec<Observable>,
}

impl Machine {
    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        std::iter::once(&self.start).chain(&self.rules).chain(&self.settle)
    }

    pub fn all_rules_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        std::iter::once(&mut self.start).chain(&mut self.rules).chain(&mut self.settle)
    }
}

/// One level of a model's hierarchy. Back ends group declarations and updates by it.
#[derive(Clone, Debug)]
pub struct Scope {
    pub name: String,
    pub span: Span,
    pub parent: Option<ScopeId>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Any text. `--bound` and `--size` go by it, and targets get a legal name like it.
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    /// Assigning a value outside it is a fault.
    pub ty: Type,
    /// The finite part of `ty` that we make room for; leaving it is a limit. Sizing fills it in
    /// wherever `ty` is infinite and the front end left it `None`.
    pub room: Option<Type>,
    pub initial: Value,
    pub lifetime: Lifetime,
}

impl Variable {
    pub fn new(name: impl Into<String>, span: Span, scope: ScopeId, ty: Type, initial: Value) -> Self {
        Variable { name: name.into(), span, scope, ty, room: None, initial, lifetime: Lifetime::State }
    }

    pub fn lasting(self, lifetime: Lifetime) -> Self {
        Variable { lifetime, ..self }
    }

    /// The values that it can be given.
    pub fn storage(&self) -> &Type {
        self.room.as_ref().unwrap_or(&self.ty)
    }
}

/// When a variable goes back to its initial value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    /// After each rule, be it a settle rule: a temporary.
    Rule,
    /// After each step has settled, so that it never tells two states apart.
    Step,
    /// Never.
    State,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    /// The parameters and the guard.
    pub clauses: Vec<Clause>,
    /// Its fields are evaluated after the clauses and before the body. `None` is an internal step.
    pub event: Option<Action>,
    /// The event is named by properties and in runs, but no other process sees it.
    pub hidden: bool,
    pub body: Block,
}

impl Rule {
    /// A rule that is always enabled and does nothing, to be filled in.
    pub fn new(name: impl Into<String>, span: Span, scope: ScopeId) -> Self {
        Rule {
            name: name.into(),
            span,
            scope,
            clauses: Vec::new(),
            event: None,
            hidden: false,
            body: Vec::new(),
        }
    }
}

/// An event, with an expression for each field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub channel: ChannelId,
    pub fields: Vec<ExprId>,
}

impl Action {
    pub fn plain(channel: ChannelId) -> Self {
        Action { channel, fields: Vec::new() }
    }
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    /// Evaluates every value, then assigns them all. No variable appears twice.
    Assign {
        updates: Vec<(VariableId, ExprId)>,
        span: Span,
    },
    /// Runs the first arm whose condition holds.
    Branch {
        arms: Vec<(ExprId, Block)>,
        otherwise: Block,
    },
    /// Gives the variable any value of its type, which is finite.
    Choose(VariableId),
    /// An event sent to the outside in the course of a step.
    Output(Action),
    Fail(ErrorId),
    Call(ProcedureId),
    /// Changes nothing; the step records that it passed here.
    Mark(MarkId),
}

impl Stmt {
    pub fn assign(variable: VariableId, value: ExprId, span: Span) -> Stmt {
        Stmt::Assign { updates: vec![(variable, value)], span }
    }

    pub fn when(condition: ExprId, then: Block) -> Stmt {
        Stmt::Branch { arms: vec![(condition, then)], otherwise: Vec::new() }
    }

    /// The expressions of this statement itself, in evaluation order.
    pub fn exprs(&self) -> Vec<ExprId> {
        match self {
            Stmt::Assign { updates, .. } => updates.iter().map(|&(_, value)| value).collect(),
            Stmt::Branch { arms, .. } => arms.iter().map(|&(condition, _)| condition).collect(),
            Stmt::Output(action) => action.fields.clone(),
            Stmt::Choose(_) | Stmt::Fail(_) | Stmt::Call(_) | Stmt::Mark(_) => Vec::new(),
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut ExprId> {
        match self {
            Stmt::Assign { updates, .. } => updates.iter_mut().map(|(_, value)| value).collect(),
            Stmt::Branch { arms, .. } => arms.iter_mut().map(|(condition, _)| condition).collect(),
            Stmt::Output(action) => action.fields.iter_mut().collect(),
            Stmt::Choose(_) | Stmt::Fail(_) | Stmt::Call(_) | Stmt::Mark(_) => Vec::new(),
        }
    }
}

/// Visits every statement of a block, outer ones first. It does not follow calls.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        if let Stmt::Branch { arms, otherwise } = stmt {
            arms.iter().for_each(|(_, arm)| walk(arm, visit));
            walk(otherwise, visit);
        }
    }
}

/// Replaces every statement of a block by the statements that `expand` gives for it, inner ones first.
pub fn expand(block: Block, expand_one: &mut impl FnMut(Stmt, &mut Block)) -> Block {
    let mut result = Vec::with_capacity(block.len());
    for stmt in block {
        let stmt = match stmt {
            Stmt::Branch { arms, otherwise } => Stmt::Branch {
                arms: arms.into_iter().map(|(condition, arm)| (condition, expand(arm, expand_one))).collect(),
                otherwise: expand(otherwise, expand_one),
            },
            other => other,
        };
        expand_one(stmt, &mut result);
    }
    result
}

/// Statements that several rules share. It sees no locals but its machine's parameters, and calls
/// only procedures that were declared before it.
#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub body: Block,
}

/// A point of the source that a step can pass. Runs, coverage and findings are told in marks.
#[derive(Clone, Debug)]
pub struct Mark {
    /// As a user would call it: `W --add--> T1`. Back ends print it as a comment.
    pub label: String,
    pub span: Span,
    pub scope: ScopeId,
    pub kind: MarkKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A move between locations; `trigger` is its event and condition as the source has them.
    Transition { from: LocationId, to: Vec<LocationId>, trigger: String },
    /// An operation, or a rule of a grammar.
    Operation,
    /// The step takes a message, whose arguments are the fields of the step's event.
    Consumption { message: String },
    /// A location becomes active.
    Entry(LocationId),
    /// Where a history leads when it has nothing to restore. No step need pass it.
    Default { history: LocationId, to: Vec<LocationId> },
    /// A history restores one child.
    Restoration { history: LocationId, child: LocationId },
    /// The step leans on something that the model leaves open, so it may not be real. `hint` tells
    /// the user how to settle it.
    Guess { hint: String },
    /// Something that a tester has to arrange, such as waiting for a timer.
    Arrangement,
    /// Only for [`Probe::Passed`](super::Probe::Passed).
    Silent,
}

impl MarkKind {
    /// Whether the mark stands for something that the source says the model does.
    pub fn is_action(&self) -> bool {
        matches!(self, MarkKind::Transition { .. } | MarkKind::Operation)
    }
}

/// A control state that `In(…)` can name.
#[derive(Clone, Debug)]
pub struct Location {
    pub name: String,
    pub span: Span,
    pub parent: Option<LocationId>,
    pub kind: LocationKind,
    /// Entered by default when its parent is.
    pub initial: bool,
    pub active: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationKind {
    Atomic,
    Final,
    Compound,
    Parallel,
    /// Never active.
    History {
        deep: bool,
    },
}

/// A variable as the source has it: what properties name, and what runs show.
#[derive(Clone, Debug)]
pub struct Observable {
    pub name: String,
    pub span: Span,
    /// The first case whose condition holds gives the value. The last condition is `true`.
    pub cases: Vec<(ExprId, Reading)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Properties compare an enumeration's values with bare or quoted names.
    Value { expr: ExprId, ty: Type },
    /// The integer `units`, divided by ten to the power `scale`.
    Decimal { units: ExprId, scale: u32 },
    /// A value of its own, such as `undefined` or the empty cell `""`. Only that name equals it,
    /// and no `<` or `>` is true of it.
    Word(String),
    /// The model does not know the value, for the reason that this [`MarkKind::Guess`] gives.
    Unknown(MarkId),
}
