//! The syntax of CSP_M. Processes, values and patterns are all expressions.

use crate::front::csp_z::latex::Parameters;
use crate::ir::Semantics;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Ident {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub enum Declaration {
    Binding(Binding),
    Channel {
        names: Vec<Ident>,
        fields: ChannelType,
        local: bool,
    },
    /// Each variant is a constructor, or one with a dot and a type for each field.
    Datatype {
        name: Ident,
        variants: Vec<Expr>,
    },
    Subtype {
        name: Ident,
        variants: Vec<Expr>,
    },
    Nametype {
        name: Ident,
        ty: Expr,
    },
    Assertion(Assertion),
    /// `transparent` or `external`.
    Import,
    Include(Ident),
}

#[derive(Debug)]
pub enum ChannelType {
    Dotted(Option<Expr>),
    /// `[x: T; y: U]`, whose sets are in Z.
    Record(Parameters),
}

/// `left = right`: a constant, a clause of a function or a process, or a pattern.
#[derive(Debug)]
pub struct Binding {
    pub left: Expr,
    pub right: Expr,
}

#[derive(Debug)]
pub struct Assertion {
    /// Of what follows `assert`.
    pub span: Span,
    pub negated: bool,
    pub process: Expr,
    /// The refinement's semantics, if we have it, and its implementation.
    pub refined_by: Option<(Option<Semantics>, Expr)>,
    /// Each `:[ … ]`, and what follows it if it ends in a colon.
    pub checks: Vec<(Ident, Option<Expr>)>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Name(String),
    Int(i64),
    Bool(bool),
    Text(String),
    Wildcard,
    Tuple(Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Lambda(Vec<Expr>, Box<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// An associative operator between two or more operands.
    Chain(Chain, Vec<Expr>),
    If(Box<[Expr; 3]>),
    Let(Vec<Binding>, Box<Expr>),
    Collection(Bracket, Items, Vec<Statement>),
    Map(Vec<(Expr, Expr)>),
    /// An event with inputs or outputs; it only makes sense before an arrow.
    Communication(Box<Expr>, Vec<Field>),
    Prefix(Box<Expr>, Box<Expr>),
    Compose(Box<Operator>, Box<Expr>, Box<Expr>),
    Replicated(Box<Operator>, Vec<Statement>, Box<Expr>),
    Rename(Box<Expr>, Links),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    /// `pattern : set`
    Within,
    /// `pattern @@ pattern`
    Both,
    Guard,
    Hide,
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    Dot,
    And,
    Or,
    Concat,
    ExternalChoice,
    Interleave,
}

#[derive(Debug)]
pub enum Operator {
    ExternalChoice,
    InternalChoice,
    Sequence,
    Interrupt,
    Timeout,
    Interleave,
    Interface(Expr),
    Alphabetised(Expr, Expr),
    /// The replicated alphabetised parallel.
    Alphabet(Expr),
    Linked(Links),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Set,
    Seq,
    /// `{| … |}`
    Productions,
}

#[derive(Debug)]
pub enum Items {
    Listed(Vec<Expr>),
    Range(Box<Expr>, Option<Box<Expr>>),
}

#[derive(Debug)]
pub enum Statement {
    Generator(Expr, Expr),
    Condition(Expr),
}

/// The pairs of a renaming or a linked parallel.
#[derive(Debug)]
pub struct Links {
    pub pairs: Vec<(Expr, Expr)>,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub enum Field {
    Output(Expr),
    /// `?pattern:from`, or with `$` if the choice is internal.
    Input {
        pattern: Expr,
        from: Option<Expr>,
        internal: bool,
    },
}

impl Expr {
    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The operands of a chain of this operator, which may be this expression alone.
    pub fn operands(&self, of: Chain) -> Vec<&Expr> {
        match &self.kind {
            Kind::Chain(chain, parts) if *chain == of => {
                parts.iter().flat_map(|part| part.operands(of)).collect()
            }
            _ => vec![self],
        }
    }

    /// Splits `pattern : set`.
    pub fn restricted(self) -> (Expr, Option<Expr>) {
        match self.kind {
            Kind::Binary(Binary::Within, pattern, set) => (*pattern, Some(*set)),
            _ => (self, None),
        }
    }
}

impl Statement {
    pub fn of(expr: Expr) -> Statement {
        match expr.restricted() {
            (pattern, Some(source)) => Statement::Generator(pattern, source),
            (condition, None) => Statement::Condition(condition),
        }
    }
}
