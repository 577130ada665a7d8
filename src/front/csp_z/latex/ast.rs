//! The syntax of Z. Predicates, expressions and schemas are all expressions.

use std::rc::Rc;

use crate::source::Span;

/// A name with its decorations, or an operator, in one spelling.
#[derive(Clone, Debug)]
pub struct Ident {
    pub text: Rc<str>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Paragraph {
    Given(Vec<Ident>),
    Free {
        name: Ident,
        branches: Vec<(Ident, Option<Expr>)>,
    },
    /// An abbreviation or a schema. One that is `bare` stands outside any environment.
    Definition {
        name: Ident,
        formals: Vec<Ident>,
        body: Expr,
        bare: bool,
    },
    Axioms {
        formals: Vec<Ident>,
        text: SchemaText,
    },
}

#[derive(Debug, Default)]
pub struct SchemaText {
    pub declarations: Vec<Declaration>,
    pub predicate: Option<Box<Expr>>,
}

#[derive(Debug)]
pub enum Declaration {
    Typed(Vec<Ident>, Expr),
    Equal(Ident, Expr),
    /// One schema to include; or, in brackets, the items of a list.
    Bare(Vec<Expr>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Name(Rc<str>),
    Number(i64),
    Tuple(Vec<Expr>),
    Product(Vec<Expr>),
    Display(Bracket, Vec<Expr>),
    Binding(Vec<(Ident, Expr)>),
    Apply(Box<Expr>, Box<Expr>),
    /// A function or a generic, with its operands.
    Operator(Ident, Vec<Expr>),
    /// A relation, with its operands. A chain becomes a conjunction of these, which share operands.
    Relation(Ident, Vec<Rc<Expr>>),
    Not(Box<Expr>),
    Logic(Connective, Vec<Expr>),
    If(Box<[Expr; 3]>),
    Bind(Binder, SchemaText, Option<Box<Expr>>),
    Schema(SchemaText),
    Select(Box<Expr>, Ident),
    Theta(Box<Expr>),
    Decorate(Box<Expr>, Rc<str>),
    /// `S[X]`, `S[new/old]` or `S[name := value]`
    Bracketed(Box<Expr>, Vec<Expr>),
    Pre(Box<Expr>),
    Calculus(Calculus, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Set,
    Seq,
    Bag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
    Implies,
    Iff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calculus {
    Hide,
    Project,
    Compose,
    Pipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Forall,
    Exists,
    Unique,
    Set,
    Lambda,
    Mu,
    Let,
}

impl Expr {
    pub fn ident(&self) -> Option<Ident> {
        if let Kind::Name(text) = &self.kind {
            Some(Ident { text: text.clone(), span: self.span })
        } else {
            None
        }
    }
}

impl Declaration {
    pub fn names(&self) -> &[Ident] {
        match self {
            Declaration::Typed(names, _) => names,
            Declaration::Equal(name, _) => std::slice::from_ref(name),
            Declaration::Bare(_) => &[],
        }
    }
}

impl Paragraph {
    /// The abbreviations, schemas and constants that it declares.
    pub fn defined(&self) -> Vec<&Ident> {
        match self {
            Paragraph::Definition { name, .. } => vec![name],
            Paragraph::Axioms { text, .. } => text.declarations.iter().flat_map(Declaration::names).collect(),
            Paragraph::Given(_) | Paragraph::Free { .. } => Vec::new(),
        }
    }
}

impl SchemaText {
    /// The items, if this is only a list of expressions.
    pub fn into_list(mut self) -> Result<Vec<Expr>, SchemaText> {
        match (&mut self.declarations[..], &self.predicate) {
            ([], None) => Ok(Vec::new()),
            ([Declaration::Bare(items)], None) => Ok(std::mem::take(items)),
            _ => Err(self),
        }
    }
}
