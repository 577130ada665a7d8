//! Z after type checking: few operators, no schemas, and predicates as boolean terms.
//!
//! Variables go by name, as in Z, so including a schema is no more than copying its conjuncts.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use foldhash::HashMap;

use crate::front::csp_z::form::Form;
use crate::front::csp_z::types::Ty;
use crate::ir::{EnumId, ExprId, FunctionId, Tag};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    /// The number tells apart variables that had to be renamed. It is 0 in the source.
    Local(Rc<str>, u32),
    /// The index of a constant.
    Global(usize),
}

impl Name {
    pub fn of(text: &str) -> Name {
        Name::Local(text.into(), 0)
    }

    pub fn text(&self) -> &str {
        if let Name::Local(text, _) = self { text } else { "" }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    /// A variable that we add has none: its conditions tell its form.
    pub ty: Option<Ty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    Forall,
    /// Its body is `true`.
    Exists,
    Set,
    /// A set whose body is a pair, and whose variables the first of the pair determines.
    Lambda,
    Mu,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arrow {
    pub total: bool,
    pub injective: bool,
    pub surjective: bool,
}

/// Which pairs of a relation to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Restriction {
    /// 0 for the domain, 1 for the range.
    pub side: usize,
    pub keep: bool,
}

#[rustfmt::skip]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Int(i64),
    /// Of no operands, `And` is true and `Or` is false.
    And, Or, Not, Implies, Iff, If,
    Equal, In, Less, AtMost, Subset, Prefix, Suffix, Infix, IsFunction, IsSeq, Is(Tag),
    /// Of one field it is that field, and of none it is `true`.
    Tuple, Field { index: usize, of: usize },
    Construct(Tag), Payload(Tag),
    Set, Seq, Apply,
    Add, Subtract, Multiply, Divide, Modulo, Negate, Card, Min, Max,
    Range, Union, Intersection, Difference, UnionAll, IntersectionAll,
    Dom, Ran, Identity, Compose, Inverse, Image, Override, Closure, Iterate,
    /// `relation, set`
    Restrict(Restriction),
    Concat, Head, Tail, Last, Front, Reverse, Filter, Squash, Join, Take, Drop,
    /// All the values of a form.
    All(Form),
    /// All the values of a type, which may not be known until checking is over.
    Carrier(Ty),
    Sum(EnumId), Power, Product, Functions(Arrow), Seqs,
    /// A value of the CSP part. If it is a set, `exact` tells that it has every member of its form.
    Foreign { expr: ExprId, form: Form, exact: bool },
    /// A function of the CSP part, with the forms of its parameters and then of its result.
    Call(FunctionId, Vec<Form>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Name(Name),
    Op(Op, Vec<Term>),
    /// The variables, what must hold of them, and the body.
    Bind(Binder, Vec<Variable>, Term, Term),
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    pub free: BTreeSet<Name>,
    /// How many nodes it has when it is written out.
    pub size: usize,
    hash: u64,
}

/// Two terms are equal if they are the same text of the source, with the same variables.
#[derive(Clone, Debug)]
pub struct Term(Rc<Node>);

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
            || (self.0.hash == other.0.hash && self.span == other.span && self.kind == other.kind)
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::ops::Deref for Term {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

pub type Substitution = HashMap<Name, Term>;

impl Term {
    fn new(kind: Kind, span: Span) -> Term {
        let parts = match &kind {
            Kind::Name(_) => Vec::new(),
            Kind::Op(_, operands) => operands.iter().collect(),
            Kind::Bind(_, _, condition, body) => vec![condition, body],
        };
        let mut free: BTreeSet<Name> = parts.iter().flat_map(|part| part.free.iter().cloned()).collect();
        match &kind {
            Kind::Name(name) => _ = free.insert(name.clone()),
            Kind::Bind(_, variables, ..) => {
                variables.iter().for_each(|variable| _ = free.remove(&variable.name))
            }
            Kind::Op(..) => {}
        }
        let size = parts.iter().fold(1usize, |size, part| size.saturating_add(part.size));
        let hash = foldhash::fast::FixedState::default().hash_one((&kind, span));
        Term(Rc::new(Node { kind, span, free, size, hash }))
    }

    pub fn name(name: Name, span: Span) -> Term {
        Term::new(Kind::Name(name), span)
    }

    pub fn op(op: Op, operands: impl IntoIterator<Item = Term>, span: Span) -> Term {
        let mut operands: Vec<Term> = operands.into_iter().collect();
        match (&op, &operands[..]) {
            (Op::And | Op::Or | Op::Tuple | Op::Field { of: 1, .. }, [_]) => operands.remove(0),
            (Op::Field { index, .. }, [whole])
                if whole
                    .operands(&Op::Tuple)
                    .is_some_and(|parts| parts.iter().all(|part| part.size == 1)) =>
            {
                whole.operands(&Op::Tuple).map_or(whole, |parts| &parts[*index]).clone()
            }
            _ => Term::new(Kind::Op(op, operands), span),
        }
    }

    pub fn bind(binder: Binder, variables: Vec<Variable>, condition: Term, body: Term, span: Span) -> Term {
        Term::new(Kind::Bind(binder, variables, condition, body), span)
    }

    pub fn exists(variables: Vec<Variable>, condition: Term, span: Span) -> Term {
        if variables.is_empty() {
            condition
        } else {
            Term::bind(Binder::Exists, variables, condition, Term::op(Op::And, [], span), span)
        }
    }

    pub fn int(value: i64, span: Span) -> Term {
        Term::op(Op::Int(value), [], span)
    }

    pub fn as_name(&self) -> Option<&Name> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_op(&self) -> Option<(&Op, &[Term])> {
        if let Kind::Op(op, operands) = &self.kind { Some((op, operands)) } else { None }
    }

    pub fn operands(&self, of: &Op) -> Option<&[Term]> {
        self.as_op().filter(|(op, _)| *op == of).map(|(_, operands)| operands)
    }

    pub fn conjuncts(&self) -> Vec<Term> {
        self.operands(&Op::And)
            .map_or_else(|| vec![self.clone()], |parts| parts.iter().flat_map(Term::conjuncts).collect())
    }

    pub fn globals(&self) -> impl Iterator<Item = usize> {
        self.free.iter().filter_map(|name| if let Name::Global(index) = name { Some(*index) } else { None })
    }

    /// Replaces free names. A bound variable that would capture a name is renamed.
    pub fn substitute(&self, by: &Substitution) -> Term {
        if !self.free.iter().any(|name| by.contains_key(name)) {
            return self.clone();
        }
        match &self.kind {
            Kind::Name(name) => match &by[name].kind {
                Kind::Name(other) => Term::name(other.clone(), self.span),
                _ => by[name].clone(),
            },
            Kind::Op(op, operands) => {
                Term::op(op.clone(), operands.iter().map(|operand| operand.substitute(by)), self.span)
            }
            Kind::Bind(binder, variables, condition, body) => {
                let mut inner: Substitution =
                    self.free.iter().filter_map(|name| Some((name.clone(), by.get(name)?.clone()))).collect();
                let incoming: BTreeSet<Name> =
                    inner.values().flat_map(|term| term.free.iter().cloned()).collect();
                let mut taken = &(&incoming | &condition.free) | &body.free;
                taken.extend(variables.iter().map(|variable| variable.name.clone()));
                let mut variables = variables.clone();
                for variable in variables.iter_mut().filter(|variable| incoming.contains(&variable.name)) {
                    let text: Rc<str> = variable.name.text().into();
                    let copies = (1..).map(|copy| Name::Local(text.clone(), u32::MAX - copy));
                    let fresh = copies.into_iter().find(|name| !taken.contains(name)).unwrap_or(Name::of(""));
                    taken.insert(fresh.clone());
                    inner.insert(
                        std::mem::replace(&mut variable.name, fresh.clone()),
                        Term::name(fresh, variable.span),
                    );
                }
                Term::bind(
                    *binder,
                    variables,
                    condition.substitute(&inner),
                    body.substitute(&inner),
                    self.span,
                )
            }
        }
    }
}

impl Variable {
    pub fn term(&self) -> Term {
        Term::name(self.name.clone(), self.span)
    }
}

/// Writes terms that all stand for one place in the source.
#[derive(Clone, Copy)]
pub struct At(pub Span);

impl At {
    pub fn op<const N: usize>(self, op: Op, operands: [&Term; N]) -> Term {
        Term::op(op, operands.map(Term::clone), self.0)
    }

    pub fn all(self, parts: impl IntoIterator<Item = Term>) -> Term {
        Term::op(Op::And, parts, self.0)
    }

    pub fn any(self, parts: impl IntoIterator<Item = Term>) -> Term {
        Term::op(Op::Or, parts, self.0)
    }

    pub fn not(self, term: &Term) -> Term {
        self.op(Op::Not, [term])
    }

    pub fn int(self, value: i64) -> Term {
        Term::int(value, self.0)
    }

    pub fn equal(self, left: &Term, right: &Term) -> Term {
        self.op(Op::Equal, [left, right])
    }

    pub fn member(self, element: &Term, set: &Term) -> Term {
        self.op(Op::In, [element, set])
    }

    pub fn side(self, pair: &Term, index: usize) -> Term {
        self.op(Op::Field { index, of: 2 }, [pair])
    }

    pub fn bind(self, binder: Binder, variable: &Variable, condition: Term, body: Term) -> Term {
        Term::bind(binder, vec![variable.clone()], condition, body, self.0)
    }

    /// `\lambda variable : domain @ result`
    pub fn lambda(self, variable: &Variable, domain: &Term, result: &Term) -> Term {
        self.bind(
            Binder::Lambda,
            variable,
            self.member(&variable.term(), domain),
            self.op(Op::Tuple, [&variable.term(), result]),
        )
    }

    /// `\{ variable : set | condition \}`
    pub fn filter(self, variable: &Variable, set: &Term, condition: Term) -> Term {
        self.bind(
            Binder::Set,
            variable,
            self.all([self.member(&variable.term(), set), condition]),
            variable.term(),
        )
    }
}
