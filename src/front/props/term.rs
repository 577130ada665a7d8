//! What expressions and conditions resolve to.
//!
//! A value may be missing: the model may not know it, or it may be the head of an empty sequence.
//! Conditions on such values follow Kleene's three-valued logic.

use crate::ir::{ExprId, Exprs, Type};

/// An ordinary value. A number is `expr` divided by ten to the power `scale`.
#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: ExprId,
    pub ty: Type,
    pub scale: u32,
}

impl Typed {
    pub fn new(expr: ExprId, ty: Type) -> Typed {
        Typed { expr, ty, scale: 0 }
    }
}

/// An expression, by cases. At most one condition holds, and a value may be evaluated only where its own does.
#[derive(Clone, Debug)]
pub struct Term {
    pub values: Vec<(ExprId, Typed)>,
    pub words: Vec<(ExprId, String)>,
    /// Where the value is missing.
    pub missing: ExprId,
}

impl Term {
    pub fn plain(exprs: &mut Exprs, value: Typed) -> Term {
        Term { values: vec![(exprs.bool(true), value)], words: Vec::new(), missing: exprs.bool(false) }
    }

    pub fn word(exprs: &mut Exprs, word: &str) -> Term {
        Term { values: Vec::new(), words: vec![(exprs.bool(true), word.into())], missing: exprs.bool(false) }
    }

    pub fn expectation(&self) -> Expectation {
        Expectation {
            types: self.values.iter().map(|(_, value)| value.ty.clone()).collect(),
            words: self.words.iter().map(|(_, word)| word.clone()).collect(),
        }
    }
}

/// What an operand will be compared with, which tells what a bare name or an empty set is.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    pub types: Vec<Type>,
    pub words: Vec<String>,
}

impl Expectation {
    pub fn of(ty: &Type) -> Expectation {
        Expectation { types: Vec::from_iter((*ty != Type::Any).then(|| ty.clone())), words: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty() && self.words.is_empty()
    }
}

/// The conditions under which an operator's result has a value, gathered from its operands.
#[derive(Default)]
pub struct Proviso {
    present: Vec<ExprId>,
    missing: Vec<ExprId>,
}

impl Proviso {
    pub fn rely_on(&mut self, term: &Term, case: ExprId) {
        self.present.push(case);
        self.missing.push(term.missing);
    }

    /// The operator is partial: outside `domain` its result is missing.
    pub fn require(&mut self, exprs: &mut Exprs, domain: ExprId) {
        let outside = exprs.not(domain);
        self.missing.push(exprs.all(self.present.iter().copied().chain([outside])));
        self.present.push(domain);
    }

    pub fn truth(self, exprs: &mut Exprs, holds: ExprId) -> Truth {
        let (holds, missing) = (exprs.all(self.present.into_iter().chain([holds])), exprs.any(self.missing));
        Truth::unless_missing(exprs, holds, missing)
    }

    pub fn term(self, exprs: &mut Exprs, value: Typed) -> Term {
        Term {
            values: vec![(exprs.all(self.present), value)],
            words: Vec::new(),
            missing: exprs.any(self.missing),
        }
    }
}

/// A condition on one state. The two agree wherever no missing value matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth {
    pub surely: ExprId,
    pub possibly: ExprId,
}

impl Truth {
    pub fn exact(expr: ExprId) -> Truth {
        Truth { surely: expr, possibly: expr }
    }

    pub fn unless_missing(exprs: &mut Exprs, holds: ExprId, missing: ExprId) -> Truth {
        let present = exprs.not(missing);
        Truth { surely: exprs.and(present, holds), possibly: exprs.or(missing, holds) }
    }

    pub fn not(self, exprs: &mut Exprs) -> Truth {
        Truth { surely: exprs.not(self.possibly), possibly: exprs.not(self.surely) }
    }

    /// A conjunction, or else a disjunction.
    pub fn join(exprs: &mut Exprs, conjunction: bool, parts: &[Truth]) -> Truth {
        let mut join = |side: fn(&Truth) -> ExprId| {
            if conjunction { exprs.all(parts.iter().map(side)) } else { exprs.any(parts.iter().map(side)) }
        };
        Truth { surely: join(|part| part.surely), possibly: join(|part| part.possibly) }
    }

    pub fn undecided(self, exprs: &mut Exprs) -> ExprId {
        if self.surely == self.possibly {
            return exprs.bool(false);
        }
        let unsure = exprs.not(self.surely);
        exprs.and(self.possibly, unsure)
    }

    pub fn term(self, exprs: &mut Exprs) -> Term {
        Term { missing: self.undecided(exprs), ..Term::plain(exprs, Typed::new(self.surely, Type::Bool)) }
    }
}

/// Whether values of the two types can be compared, whatever their ranges and capacities.
pub fn alike(left: &Type, right: &Type) -> bool {
    match (left, right) {
        (Type::Any, _) | (_, Type::Any) => true,
        (Type::Enum(left), Type::Enum(right)) => left == right,
        _ => {
            let (ours, theirs) = (left.parts(), right.parts());
            std::mem::discriminant(left) == std::mem::discriminant(right)
                && ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(left, right)| alike(left, right))
        }
    }
}

/// The type with no ranges and no capacities.
pub fn unbounded(ty: &Type) -> Type {
    match ty {
        Type::Int(_) => Type::INT,
        Type::Tuple(fields) => Type::Tuple(fields.iter().map(unbounded).collect()),
        Type::Set(element) => Type::set(unbounded(element)),
        Type::Seq { element, .. } => Type::seq(unbounded(element), None),
        Type::Bag { element, .. } => Type::bag(unbounded(element), None),
        Type::Map { key, value } => Type::map(unbounded(key), unbounded(value)),
        Type::Bool | Type::Enum(_) | Type::Event | Type::Any => ty.clone(),
    }
}
