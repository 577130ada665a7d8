//! The core: one machine over bounded scalars and constant arrays, which NuSMV, Promela and the
//! built-in engine all run.
//!
//! Steps and settling mean what they do in the full IR. What was implicit there is spelled out here:
//! every term is total, every error is a [`Stmt::Fail`], and an assignment that is reached keeps its
//! slot in range. A *valuation* gives each slot, in order, an integer: 0 or 1 for a boolean, and the
//! variant's index for an enumeration.

mod term;

use la_arena::{Arena, Idx};

pub use self::term::{Arithmetic, Comparison, Term, TermId, Terms};
use super::{About, ChannelId, EnumId, Enumeration, ErrorId, ErrorSite, Interval, Lifetime, Mark, MarkId};
use super::{Channel, ErrorKind, Scope, ScopeId, Temporal};
use crate::source::Span;

pub type SlotId = Idx<Slot>;
pub type ParameterId = Idx<Parameter>;
pub type ArrayId = Idx<Array>;
pub type ProcedureId = Idx<Procedure>;

/// A value for each slot, in the order of [`Core::slots`].
pub type Valuation = Vec<i64>;

/// Scopes, enumerations, channels, marks and errors keep the ids that they have in the full model.
#[derive(Clone, Debug)]
pub struct Core {
    pub about: About,
    pub scopes: Arena<Scope>,
    /// Only the variants' names matter here: their fields have slots of their own.
    pub enumerations: Arena<Enumeration>,
    pub channels: Arena<Channel>,
    pub marks: Arena<Mark>,
    pub errors: Arena<ErrorSite>,
    pub terms: Terms,
    pub slots: Arena<Slot>,
    pub parameters: Arena<Parameter>,
    pub arrays: Arena<Array>,
    /// Each calls only earlier ones, and reads no parameter.
    pub procedures: Arena<Procedure>,
    /// Applied to the slots' initial values, and settled, to give the initial states. With `None`,
    /// the initial values are the one initial state, and it is stable.
    pub start: Option<Rule>,
    pub rules: Vec<Rule>,
    pub settling: Option<Settling>,
    /// What a state with no step does in order to repeat. It only assigns, and is not settled.
    pub repeat: Block,
    /// Whether a state with no step is `end`.
    pub finished: TermId,
    /// The source's variables that have no slot of their own, for readers of a printed file.
    pub views: Vec<View>,
    pub properties: Vec<Property>,
    pub fairness: Vec<TermId>,
    /// Properties that the core cannot carry; a printer names them in its header.
    pub omitted: Vec<Omission>,
}

#[derive(Clone, Debug)]
pub struct Settling {
    pub rules: Vec<Rule>,
    /// How many settle rules one step may apply. If one is still enabled then, the step ends in `error`.
    pub limit: u32,
    pub error: ErrorId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Enum(EnumId),
}

/// A sort, and the integers that stand for the values in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    pub sort: Sort,
    pub range: Interval,
}

impl Domain {
    pub const BOOL: Domain = Domain { sort: Sort::Bool, range: Interval::new(0, 1) };

    pub fn int(range: Interval) -> Domain {
        Domain { sort: Sort::Int, range }
    }
}

/// One scalar of the state.
#[derive(Clone, Debug)]
pub struct Slot {
    /// Its variable's name, followed by its place there if it is one of several: `items_length`.
    pub name: String,
    pub scope: ScopeId,
    pub domain: Domain,
    pub initial: i64,
    /// Whoever runs the core sets the slot back to `initial` when its lifetime ends.
    pub lifetime: Lifetime,
}

/// A scalar that a rule chooses. Each belongs to one rule.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub domain: Domain,
}

/// Constant data, indexed from 0.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub domain: Domain,
    pub entries: Vec<i64>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub channel: Option<ChannelId>,
    /// The scalars of the event's fields: two steps have one event if these and the channel agree.
    pub fields: Vec<TermId>,
    pub parameters: Vec<ParameterId>,
    /// A conjunction, with the conjuncts on earlier parameters first.
    pub guard: TermId,
    pub body: Block,
}

pub type Block = Vec<Stmt>;

/// Statements run one after the other, and each sees what the earlier ones assigned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    Assign(SlotId, TermId),
    /// Runs the first arm whose condition holds.
    Branch {
        arms: Vec<(TermId, Block)>,
        otherwise: Block,
    },
    /// Gives the slot any value of its domain.
    Choose(SlotId),
    /// Ends the step at once, in an error state.
    Fail(ErrorId),
    Call(ProcedureId),
    Mark(MarkId),
    /// Changes nothing: a property that names the output has a slot for it.
    Output(ChannelId),
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: String,
    pub scope: ScopeId,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    /// As the user wrote it.
    pub text: String,
    pub claim: Temporal<TermId>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub scope: ScopeId,
    pub value: TermId,
}

/// A property that a target does not get, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub name: String,
    pub reason: String,
}

impl Core {
    pub fn settle_rules(&self) -> &[Rule] {
        self.settling.as_ref().map_or(&[], |settling| &settling.rules)
    }

    pub fn is_limit(&self, error: ErrorId) -> bool {
        self.errors[error].kind == ErrorKind::Limit
    }

    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        self.start.iter().chain(&self.rules).chain(self.settle_rules())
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
