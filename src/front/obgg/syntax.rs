//! A grammar as it is written.

use crate::diagnostic::Diagnostic;
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::source::Span;

/// The name of the graph that is not partial.
pub const INITIAL: &str = "initial";

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: Name,
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Clone, Debug)]
pub enum ItemKind {
    Constant(Expr),
    Type(Type),
    Entity(Vec<Member>),
    Graph(Vec<Part>),
}

#[derive(Clone, Debug)]
pub struct Type {
    pub form: TypeForm,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeForm {
    Named(Name),
    Range(Expr, Expr),
    Variants(Vec<Name>),
}

#[derive(Clone, Debug)]
pub enum Member {
    Attribute { name: Name, ty: Type, default: Option<Expr> },
    Message { name: Name, parameters: Vec<(Name, Type)> },
    Rule(Rule),
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Name,
    pub span: Span,
    pub message: Name,
    pub parameters: Vec<Name>,
    pub guard: Option<Expr>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(Vec<Name>, Expr),
    Send(Send),
    Let(Name, Expr),
    New(Name, Creation),
}

#[derive(Clone, Debug)]
pub struct Send {
    pub target: Vec<Name>,
    pub message: Name,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Creation {
    pub entity: Name,
    pub fields: Vec<(Name, Expr)>,
}

/// What an initial graph or a partial system is made of.
#[derive(Clone, Debug)]
pub enum Part {
    Object(Name, Creation),
    Send(Send),
    Stub(Name, Vec<Rule>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Box<Form>,
    pub span: Span,
    depth: usize,
}

#[derive(Clone, Debug)]
pub enum Form {
    Bool(bool),
    Int(i64),
    /// Names joined by dots.
    Path(Vec<Name>),
    Not(Expr),
    Negate(Expr),
    Binary(Expr, Operator, Expr),
    If(Expr, Expr, Expr),
    Any(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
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
}

impl Expr {
    pub fn new(form: Form, span: Span) -> Result<Expr, Diagnostic> {
        let below = match &form {
            Form::Not(operand) | Form::Negate(operand) => operand.depth,
            Form::Binary(left, _, right) | Form::Any(Type { form: TypeForm::Range(left, right), .. }) => {
                left.depth.max(right.depth)
            }
            Form::If(condition, then, otherwise) => condition.depth.max(then.depth).max(otherwise.depth),
            Form::Bool(_) | Form::Int(_) | Form::Path(_) | Form::Any(_) => 0,
        };
        if below == MAX_NESTING {
            return Err(too_deep(span));
        }
        Ok(Expr { form: Box::new(form), span, depth: below + 1 })
    }
}
