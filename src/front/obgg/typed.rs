//! A grammar whose names are resolved and whose types are right. Things refer to each other by index.

use indexmap::{IndexMap, IndexSet};

use super::syntax::{Name, Operator};
use crate::ir::Interval;
use crate::source::Span;

/// An entity named `Node_Stub` may stand wherever a `Node` is expected, and the other way round.
pub const STUB_SUFFIX: &str = "_Stub";

#[derive(Debug, Default)]
pub struct Grammar {
    pub enumerations: Vec<Enumeration>,
    pub entities: Vec<Entity>,
    pub graphs: IndexMap<String, Graph>,
}

#[derive(Debug)]
pub struct Enumeration {
    pub name: Name,
    pub variants: IndexSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int(Option<Interval>),
    Enum(usize),
    Reference(usize),
    /// Of what already has an error. It fits everywhere.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub name: Name,
    /// The entity that it is a stub of, or else itself.
    pub family: usize,
    pub attributes: IndexMap<String, Typed>,
    pub messages: IndexMap<String, Message>,
    pub rules: Vec<Rule>,
}

/// An attribute, a parameter or a local name.
#[derive(Clone, Debug)]
pub struct Typed {
    pub name: Name,
    pub sort: Sort,
    /// Where its type is written, if it is.
    pub written: Span,
    pub default: Option<Term>,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub name: Name,
    pub parameters: Vec<Typed>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Name,
    pub span: Span,
    pub message: String,
    /// The message's arguments come first.
    pub locals: Vec<Typed>,
    pub guard: Option<(Term, Span)>,
    pub body: Vec<Action>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Assign { attribute: usize, value: Term, span: Span },
    Send(Send),
    Let { local: usize, value: Term },
    New { local: usize, entity: usize, fields: Vec<Term>, span: Span },
}

#[derive(Clone, Debug)]
pub struct Send {
    pub target: Term,
    /// The target's declared type.
    pub entity: usize,
    pub message: String,
    pub arguments: Vec<Term>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub objects: Vec<Object>,
    pub sends: Vec<Send>,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub name: Name,
    pub entity: usize,
    /// A value for each attribute.
    pub fields: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Bool(bool),
    Int(i64),
    Variant {
        enumeration: usize,
        index: usize,
    },
    This,
    /// One of the graph's objects.
    Object(usize),
    Attribute(usize),
    Local(usize),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>, Span),
    If(Box<[Term; 3]>),
    /// Any value of a finite sort, or any object that exists.
    Any(Sort),
    /// Any integer in a range that depends on the state.
    Between(Box<[Term; 2]>, Span),
}

impl Grammar {
    pub fn family(&self, entity: usize) -> usize {
        self.entities[entity].family
    }

    /// The entities that can have objects, starting from these.
    pub fn with_creations(&self, entities: impl IntoIterator<Item = usize>) -> IndexSet<usize> {
        let mut found: IndexSet<usize> = entities.into_iter().collect();
        let mut next = 0;
        while let Some(&entity) = found.get_index(next) {
            found.extend(self.entities[entity].creations());
            next += 1;
        }
        found
    }
}

impl Entity {
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.rules.iter().flat_map(|rule| &rule.body)
    }

    pub fn sends(&self) -> impl Iterator<Item = &Send> {
        self.rules.iter().flat_map(Rule::sends)
    }

    /// The entities that its rules make objects of.
    pub fn creations(&self) -> impl Iterator<Item = usize> {
        self.actions()
            .filter_map(|action| if let Action::New { entity, .. } = action { Some(*entity) } else { None })
    }
}

impl Rule {
    /// The sort of each `any` in it.
    pub fn choices(&self) -> Vec<Sort> {
        let mut terms: Vec<&Term> = self.guard.iter().map(|(guard, _)| guard).collect();
        for action in &self.body {
            match action {
                Action::Assign { value, .. } | Action::Let { value, .. } => terms.push(value),
                Action::Send(Send { arguments: values, .. }) | Action::New { fields: values, .. } => {
                    terms.extend(values)
                }
            }
        }
        let mut sorts = Vec::new();
        while let Some(term) = terms.pop() {
            match term {
                Term::Any(sort) => sorts.push(*sort),
                Term::Not(operand) => terms.push(operand),
                Term::Binary(_, sides, _) | Term::Between(sides, _) => terms.extend(&**sides),
                Term::If(parts) => terms.extend(&**parts),
                _ => {}
            }
        }
        sorts
    }

    pub fn sends(&self) -> impl Iterator<Item = &Send> {
        self.body.iter().filter_map(|action| if let Action::Send(send) = action { Some(send) } else { None })
    }
}
