//! Pure expressions. Equal expressions share one id.
//!
//! Evaluation is strict and from left to right, except that `All`, `Any`, `Cases` and clauses stop
//! as soon as the answer is known. Only [`Expr::Checked`] raises an error: a front end wraps every
//! partial operator in one, or guards it, and an operator used outside its domain is our bug.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{ChannelId, ConstantId, ErrorId, FunctionId, LocalId, MachineId, MarkId, TableId, VariableId};
use super::{Tag, Type, Value};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Literal(Value),
    Constant(ConstantId),
    Variable(VariableId),
    Local(LocalId),
    /// The entry of a table at an index counted from 0. Partial.
    Lookup(TableId, ExprId),
    Call(FunctionId, Vec<ExprId>),
    Not(ExprId),
    All(Vec<ExprId>),
    Any(Vec<ExprId>),
    /// The value of the first arm whose condition holds.
    Cases {
        arms: Vec<(ExprId, ExprId)>,
        otherwise: ExprId,
    },
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// Builds a compound value from its parts.
    Build(Shape, Vec<ExprId>),
    /// Every value of a type, as a set. An infinite one may only be the right side of `Member`.
    Values(Type),
    /// The set of a channel's events whose first fields are the given ones.
    Events(ChannelId, Vec<ExprId>),
    /// Combines `body` over every way to satisfy the clauses.
    Fold {
        fold: Fold,
        clauses: Vec<Clause>,
        body: ExprId,
    },
    Let {
        local: LocalId,
        value: ExprId,
        body: ExprId,
    },
    /// `value`, provided that `condition` holds; otherwise the step ends in the error.
    Checked {
        condition: ExprId,
        error: ErrorId,
        value: ExprId,
    },
    /// Only in properties, fairness conditions and their atoms.
    Probe(Probe),
}

/// What a property can ask about a run, beyond the values of variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Probe {
    /// The step that led here had this event or output; `fields` may be a prefix of the channel's.
    Occurred { channel: ChannelId, fields: Vec<Value> },
    /// The step that led here passed this mark.
    Passed(MarkId),
    /// The value a step earlier, or the present one in an initial state. It holds no other probe
    /// than `Instance`.
    Previous(ExprId),
    /// No step is possible, and the model has finished.
    End,
    /// No step is possible, and the model has not finished.
    Deadlock,
    /// An expression over the variables of one machine, in a system of several processes.
    Instance { machine: MachineId, arguments: Vec<Value>, expr: ExprId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    /// A field of a tuple, counted from 0.
    Field {
        index: u32,
        of: u32,
    },
    /// Whether a value is of this variant.
    Is(Tag),
    /// A field of a variant. Partial.
    Payload(Tag, u32),
    /// Whether an event is on this channel.
    IsOn(ChannelId),
    /// A field of an event. Partial.
    EventField(ChannelId, u32),
    /// The number of elements of a set.
    Card,
    /// The set of subsets of a set.
    Subsets,
    /// The union of a set of sets.
    Flatten,
    /// The only element of a set. Partial.
    Only,
    /// The least of a set of integers. Partial.
    Least,
    /// The greatest of a set of integers. Partial.
    Greatest,
    Length,
    /// Partial.
    Head,
    /// Partial.
    Tail,
    /// The set of a sequence's elements.
    Elements,
    /// A set's elements as a sequence, in ascending order.
    Sorted,
    /// The set of a bag's elements.
    Support,
    /// The set of a map's keys.
    Keys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// On two values of any one type.
    Equal,
    Less,
    AtMost,
    Add,
    Subtract,
    Multiply,
    /// Rounds down. Partial.
    Divide,
    /// Takes the divisor's sign. Partial.
    Modulo,
    /// The set of integers from the left operand to the right.
    Range,
    /// `element, set`
    Member,
    Subset,
    Union,
    Intersection,
    Difference,
    Concat,
    /// `sequence, index`, counted from 0. Partial.
    At,
    /// `bag, element`
    Count,
    BagSum,
    /// Counts stop at zero.
    BagDifference,
    /// `map, key`. Partial.
    Get,
    /// Two maps; the right one wins.
    Override,
    /// `map, key`
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Tuple,
    Variant(Tag),
    Event(ChannelId),
    Set,
    Seq,
    Bag,
    /// From (key, value) tuples; the last with a key wins.
    Map,
}

/// The body is evaluated for every solution, so whether an error is raised depends on no order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Forall,
    Exists,
    Sum,
    Set,
    /// In the order drawn. Every clause draws from a sequence.
    Seq,
    Bag,
    /// The body is a (key, value) tuple. Bodies with the same key must have the same value.
    Map,
}

/// One part of a comprehension, or of a rule's header. Later clauses see the locals of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// Tries each element of a finite set, in ascending order, or of a sequence, in its order.
    Draw {
        local: LocalId,
        from: ExprId,
    },
    Let {
        local: LocalId,
        value: ExprId,
    },
    /// In a rule, the span is what a user is shown as the reason why the rule is blocked.
    Require {
        condition: ExprId,
        span: Span,
    },
}

impl Clause {
    pub fn require(condition: ExprId) -> Clause {
        Clause::Require { condition, span: Span::NONE }
    }

    pub fn expr(self) -> ExprId {
        match self {
            Clause::Draw { from: expr, .. }
            | Clause::Let { value: expr, .. }
            | Clause::Require { condition: expr, .. } => expr,
        }
    }

    pub fn local(self) -> Option<LocalId> {
        match self {
            Clause::Draw { local, .. } | Clause::Let { local, .. } => Some(local),
            Clause::Require { .. } => None,
        }
    }

    pub fn with_expr(self, expr: ExprId) -> Clause {
        match self {
            Clause::Draw { local, .. } => Clause::Draw { local, from: expr },
            Clause::Let { local, .. } => Clause::Let { local, value: expr },
            Clause::Require { span, .. } => Clause::Require { condition: expr, span },
        }
    }
}

impl Expr {
    /// Whether it is a literal or a variable, of which nothing is worth remembering.
    pub fn is_plain(&self) -> bool {
        matches!(self, Expr::Literal(_) | Expr::Variable(_))
    }

    /// The direct subexpressions, in evaluation order.
    pub fn children(&self) -> Vec<ExprId> {
        let mut children = Vec::new();
        self.map(|child| {
            children.push(child);
            child
        });
        children
    }

    /// A copy with each direct subexpression replaced, in evaluation order.
    pub fn map(&self, mut f: impl FnMut(ExprId) -> ExprId) -> Expr {
        let mut each = |list: &[ExprId]| list.iter().map(|&child| f(child)).collect();
        match self {
            Expr::Call(function, arguments) => Expr::Call(*function, each(arguments)),
            Expr::All(parts) => Expr::All(each(parts)),
            Expr::Any(parts) => Expr::Any(each(parts)),
            Expr::Build(shape, parts) => Expr::Build(*shape, each(parts)),
            Expr::Events(channel, fields) => Expr::Events(*channel, each(fields)),
            Expr::Lookup(table, index) => Expr::Lookup(*table, f(*index)),
            Expr::Not(operand) => Expr::Not(f(*operand)),
            Expr::Cases { arms, otherwise } => Expr::Cases {
                arms: arms.iter().map(|&(condition, value)| (f(condition), f(value))).collect(),
                otherwise: f(*otherwise),
            },
            Expr::Unary(op, operand) => Expr::Unary(*op, f(*operand)),
            Expr::Binary(op, left, right) => Expr::Binary(*op, f(*left), f(*right)),
            Expr::Fold { fold, clauses, body } => Expr::Fold {
                fold: *fold,
                clauses: clauses.iter().map(|clause| clause.with_expr(f(clause.expr()))).collect(),
                body: f(*body),
            },
            Expr::Let { local, value, body } => Expr::Let { local: *local, value: f(*value), body: f(*body) },
            Expr::Checked { condition, error, value } => {
                Expr::Checked { condition: f(*condition), error: *error, value: f(*value) }
            }
            Expr::Probe(Probe::Previous(expr)) => Expr::Probe(Probe::Previous(f(*expr))),
            Expr::Probe(Probe::Instance { machine, arguments, expr }) => Expr::Probe(Probe::Instance {
                machine: *machine,
                arguments: arguments.clone(),
                expr: f(*expr),
            }),
            Expr::Literal(_)
            | Expr::Constant(_)
            | Expr::Variable(_)
            | Expr::Local(_)
            | Expr::Values(_)
            | Expr::Probe(_) => self.clone(),
        }
    }
}

/// The arena of expressions. A subexpression's id is always lower than its parent's.
#[derive(Clone, Debug, Default)]
pub struct Exprs {
    nodes: IndexSet<Expr, RandomState>,
}

impl Exprs {
    /// Adds an expression as it stands. [`Exprs::add`] also simplifies it.
    pub(super) fn intern(&mut self, expr: Expr) -> ExprId {
        ExprId(self.nodes.insert_full(expr).0 as u32)
    }

    /// Every distinct expression under the roots, parents first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<ExprId> {
        let mut seen: IndexSet<ExprId, RandomState> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&id) = seen.get_index(next) {
            seen.extend(self[id].children());
            next += 1;
        }
        seen.into_iter().collect()
    }

    /// Rebuilds an expression, replacing each outermost subexpression for which `replace` has an answer.
    pub fn rewrite(
        &mut self,
        root: ExprId,
        replace: &mut impl FnMut(&mut Exprs, ExprId) -> Option<ExprId>,
    ) -> ExprId {
        self.rewrite_shared(root, &mut foldhash::HashMap::default(), replace)
    }

    /// As [`Exprs::rewrite`], reusing the answers in `done` from calls with the same `replace`.
    pub fn rewrite_shared(
        &mut self,
        root: ExprId,
        done: &mut foldhash::HashMap<ExprId, ExprId>,
        replace: &mut impl FnMut(&mut Exprs, ExprId) -> Option<ExprId>,
    ) -> ExprId {
        if let Some(&result) = done.get(&root) {
            return result;
        }
        let result = replace(self, root).unwrap_or_else(|| {
            let rebuilt = self[root].clone().map(|child| self.rewrite_shared(child, done, replace));
            if rebuilt == self[root] { root } else { self.add(rebuilt) }
        });
        done.insert(root, result);
        result
    }
}

impl std::ops::Index<ExprId> for Exprs {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.nodes[id.0 as usize]
    }
}
