//! Types as the source has them, and their unification. CSP_M and Z share both.

use std::rc::Rc;

use crate::ir::{EnumId, Model, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Unknown(u32),
    Is(Sort, Rc<[Ty]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Enum(EnumId),
    Event,
    Tuple,
    Set,
    Seq,
    Map,
    /// Values joined by dots, held as a tuple.
    Dotted,
    /// A channel or a constructor that lacks some fields: their types, then the type of the whole.
    /// It is held as a map from those fields to the whole.
    Partial,
    /// A schema's components, in the order of their names, held as a tuple.
    Binding(Rc<[Rc<str>]>),
    /// A parameter of a generic Z definition.
    Formal(Rc<str>),
}

impl Ty {
    pub fn of(sort: Sort, parts: impl IntoIterator<Item = Ty>) -> Ty {
        Ty::Is(sort, parts.into_iter().collect())
    }

    pub fn bool() -> Ty {
        Ty::of(Sort::Bool, [])
    }

    pub fn int() -> Ty {
        Ty::of(Sort::Int, [])
    }

    pub fn event() -> Ty {
        Ty::of(Sort::Event, [])
    }

    pub fn enumeration(id: EnumId) -> Ty {
        Ty::of(Sort::Enum(id), [])
    }

    pub fn set(self) -> Ty {
        Ty::of(Sort::Set, [self])
    }

    pub fn seq(self) -> Ty {
        Ty::of(Sort::Seq, [self])
    }

    pub fn pair(self, second: Ty) -> Ty {
        Ty::of(Sort::Tuple, [self, second])
    }

    /// The type of sets of pairs.
    pub fn relation(self, target: Ty) -> Ty {
        self.pair(target).set()
    }
}

/// What has been learnt of the unknown types.
#[derive(Debug, Default)]
pub struct Unifier {
    solutions: Vec<Option<Ty>>,
}

impl Unifier {
    pub fn fresh(&mut self) -> Ty {
        self.solutions.push(None);
        Ty::Unknown(self.solutions.len() as u32 - 1)
    }

    /// The type, with its outermost part as well known as it can be.
    pub fn head(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Unknown(index) = ty
            && let Some(solution) = &self.solutions[*index as usize]
        {
            ty = solution;
        }
        ty.clone()
    }

    /// The parts of a type that is known to be of this sort.
    pub fn parts(&self, ty: &Ty, wanted: &Sort) -> Option<Rc<[Ty]>> {
        match self.head(ty) {
            Ty::Is(sort, parts) if sort == *wanted => Some(parts),
            _ => None,
        }
    }

    pub fn is_unknown(&self, ty: &Ty) -> bool {
        matches!(self.head(ty), Ty::Unknown(_))
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&mut self, left: &Ty, right: &Ty) -> bool {
        let mut solved = Vec::new();
        let unified = self.merge(left, right, &mut solved);
        if !unified {
            solved.into_iter().for_each(|index| self.solutions[index as usize] = None);
        }
        unified
    }

    fn merge(&mut self, left: &Ty, right: &Ty, solved: &mut Vec<u32>) -> bool {
        match (self.head(left), self.head(right)) {
            (Ty::Unknown(left), Ty::Unknown(right)) if left == right => true,
            (Ty::Unknown(index), other) | (other, Ty::Unknown(index)) => {
                if self.occurs(index, &other) {
                    return false;
                }
                self.solutions[index as usize] = Some(other);
                solved.push(index);
                true
            }
            (Ty::Is(left_sort, left), Ty::Is(right_sort, right)) => {
                left_sort == right_sort
                    && left.len() == right.len()
                    && (Rc::ptr_eq(&left, &right)
                        || left.iter().zip(right.iter()).all(|(left, right)| self.merge(left, right, solved)))
            }
        }
    }

    fn occurs(&self, index: u32, ty: &Ty) -> bool {
        match self.head(ty) {
            Ty::Unknown(other) => other == index,
            Ty::Is(_, parts) => parts.iter().any(|part| self.occurs(index, part)),
        }
    }

    /// The type with its unknowns numbered in the order met, so that types that are alike are equal.
    pub fn scheme(&self, ty: &Ty) -> Scheme {
        fn number(types: &Unifier, ty: &Ty, met: &mut indexmap::IndexSet<u32>) -> Ty {
            match types.head(ty) {
                Ty::Unknown(index) => Ty::Unknown(met.insert_full(index).0 as u32),
                Ty::Is(sort, parts) => Ty::of(sort, parts.iter().map(|part| number(types, part, met))),
            }
        }
        let mut met = indexmap::IndexSet::new();
        Scheme { ty: number(self, ty, &mut met), unknowns: met.len() }
    }

    pub fn instantiate(&mut self, scheme: &Scheme) -> Ty {
        fn shift(ty: &Ty, by: u32) -> Ty {
            match ty {
                Ty::Unknown(index) => Ty::Unknown(index + by),
                Ty::Is(sort, parts) => Ty::of(sort.clone(), parts.iter().map(|part| shift(part, by))),
            }
        }
        let first = self.solutions.len();
        self.solutions.resize(first + scheme.unknowns, None);
        shift(&scheme.ty, first as u32)
    }

    /// Whether the type, written out, has more than this many parts.
    pub fn outgrows(&self, ty: &Ty, mut parts: usize) -> bool {
        let mut waiting = vec![ty.clone()];
        while let Some(ty) = waiting.pop() {
            let Some(left) = parts.checked_sub(1) else { return true };
            parts = left;
            if let Ty::Is(_, inner) = self.head(&ty) {
                waiting.extend(inner.iter().cloned());
            }
        }
        false
    }

    pub fn export(&self, ty: &Ty) -> Type {
        let Ty::Is(sort, parts) = self.head(ty) else { return Type::Any };
        let parts: Vec<Type> = parts.iter().map(|part| self.export(part)).collect();
        match (sort, &parts[..]) {
            (Sort::Bool, _) => Type::Bool,
            (Sort::Int, _) => Type::INT,
            (Sort::Enum(id), _) => Type::Enum(id),
            (Sort::Event, _) => Type::Event,
            (Sort::Tuple | Sort::Dotted, _) => Type::Tuple(parts),
            (Sort::Set, [element]) => Type::set(element.clone()),
            (Sort::Seq, [element]) => Type::seq(element.clone(), None),
            (Sort::Map | Sort::Partial, [key, value]) => Type::map(key.clone(), value.clone()),
            (Sort::Partial, [keys @ .., value]) => Type::map(Type::Tuple(keys.to_vec()), value.clone()),
            _ => Type::Any,
        }
    }

    /// In the notation of CSP_M.
    pub fn show(&self, ty: &Ty, model: &Model) -> String {
        let Ty::Is(sort, parts) = self.head(ty) else { return "_".into() };
        let parts: Vec<String> = parts.iter().map(|part| self.show(part, model)).collect();
        match sort {
            Sort::Bool => "Bool".into(),
            Sort::Int => "Int".into(),
            Sort::Enum(id) => model.enumerations[id].name.clone(),
            Sort::Event => "Event".into(),
            Sort::Formal(name) => name.to_string(),
            Sort::Tuple | Sort::Binding(_) => format!("({})", parts.join(", ")),
            Sort::Set => format!("{{{}}}", parts.concat()),
            Sort::Seq => format!("<{}>", parts.concat()),
            Sort::Map => format!("(| {} |)", parts.join(" => ")),
            Sort::Dotted => parts.join("."),
            Sort::Partial => parts.join("=>"),
        }
    }

    /// In the notation of Z.
    pub fn show_z(&self, ty: &Ty, model: &Model) -> String {
        let Ty::Is(sort, parts) = self.head(ty) else { return "_".into() };
        let shown = parts.iter().map(|part| match self.head(part) {
            Ty::Is(Sort::Tuple, _) => format!("({})", self.show_z(part, model)),
            _ => self.show_z(part, model),
        });
        let shown: Vec<String> = shown.collect();
        match sort {
            Sort::Int => "\\num".into(),
            Sort::Tuple => shown.join(" \\cross "),
            Sort::Set => format!("\\power {}", shown.concat()),
            Sort::Binding(names) => {
                let components = names.iter().zip(shown).map(|(name, ty)| format!("{name}: {ty}"));
                format!("[{}]", components.collect::<Vec<_>>().join("; "))
            }
            _ => self.show(ty, model),
        }
    }
}

/// A type whose unknowns stand for any types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    ty: Ty,
    unknowns: usize,
}
