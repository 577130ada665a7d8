//! How a value is held, and what is known of it before the model runs.
//!
//! Z has only sets, but the IR handles sequences and maps far better than their graphs. A form
//! says which of these holds a value, and bounds its integers and lengths.

use super::types::{Sort, Ty, Unifier};
use crate::ir::{EnumId, Interval, Model, Type, Value};

/// What a free choice among infinitely many integers is cut to, unless `--bound` says otherwise.
pub const DEFAULT_RANGE: Interval = Interval::new(0, 7);
/// The size of a given set, and the longest sequence chosen freely, unless `--size` says otherwise.
pub const DEFAULT_SIZE: u32 = 3;

/// Integers between two ends. An end that is as far out as it can be is no end at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ALL: Range = Range { low: -i64::MAX, high: i64::MAX };

    pub fn new(low: i64, high: i64) -> Range {
        Range { low: low.max(Range::ALL.low), high: high.max(Range::ALL.low) }
    }

    pub fn from(low: i64) -> Range {
        Range::new(low, Range::ALL.high)
    }

    pub fn point(value: i64) -> Range {
        Range::new(value, value)
    }

    pub fn has_low(self) -> bool {
        self.low != Range::ALL.low
    }

    pub fn has_high(self) -> bool {
        self.high != Range::ALL.high
    }

    pub fn is_finite(self) -> bool {
        self.has_low() && self.has_high()
    }

    pub fn covers(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What the two share. A range is never empty, so if that is nothing this is one point of `self`.
    pub fn meet(self, other: Range) -> Range {
        let low = other.low.clamp(self.low, self.high.max(self.low));
        Range::new(low, self.high.min(other.high).max(low))
    }

    pub fn plus(self, other: Range) -> Range {
        let (low, high) = (self.low.saturating_add(other.low), self.high.saturating_add(other.high));
        Range::new(
            if self.has_low() && other.has_low() { low } else { Range::ALL.low },
            if self.has_high() && other.has_high() { high } else { Range::ALL.high },
        )
    }

    pub fn negated(self) -> Range {
        Range::new(-self.high, -self.low)
    }

    pub fn times(self, other: Range) -> Range {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.saturating_mul(b)));
        corners.concat().into_iter().map(Range::point).reduce(Range::hull).unwrap_or(Range::ALL)
    }

    fn cut(self, given: Option<Interval>) -> Range {
        let Interval { low, high } = DEFAULT_RANGE;
        match given {
            Some(given) => self.meet(Range::new(given.low, given.high)),
            None if self.is_finite() => self,
            None if self.has_low() && self.low > high => Range::new(self.low, self.low.saturating_add(high)),
            None if self.has_low() => Range::new(self.low, high),
            None if self.has_high() && self.high < low => {
                Range::new(self.high.saturating_sub(high), self.high)
            }
            None => Range::new(low, if self.has_high() { self.high } else { high }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The form of the elements of an empty collection.
    Nothing,
    Bool,
    Int(Range),
    Enum(EnumId),
    Event,
    Tuple(Vec<Form>),
    Set(Box<Form>),
    /// The elements, and the greatest length if one is known.
    Seq(Box<Form>, Option<u32>),
    /// The keys and the values of a function.
    Function(Holder, Box<Form>, Box<Form>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Pairs,
    Map,
}

impl Form {
    pub const INT: Form = Form::Int(Range::ALL);

    pub fn set(self) -> Form {
        Form::Set(Box::new(self))
    }

    pub fn seq(self, longest: Option<u32>) -> Form {
        Form::Seq(Box::new(self), longest)
    }

    pub fn pair(self, second: Form) -> Form {
        Form::Tuple(vec![self, second])
    }

    pub fn function(holder: Holder, key: Form, value: Form) -> Form {
        Form::Function(holder, Box::new(key), Box::new(value))
    }

    /// The form of all values of a type. One that nothing settles is taken to be the integers.
    pub fn of_type(ty: &Ty, types: &Unifier) -> Form {
        let Ty::Is(sort, parts) = types.head(ty) else { return Form::INT };
        let parts: Vec<Form> = parts.iter().map(|part| Form::of_type(part, types)).collect();
        match (sort, &parts[..]) {
            (Sort::Bool, _) => Form::Bool,
            (Sort::Enum(id), _) => Form::Enum(id),
            (Sort::Event, _) => Form::Event,
            (Sort::Tuple | Sort::Dotted | Sort::Binding(_), _) => Form::record(parts),
            (Sort::Set, [element]) => element.clone().set(),
            (Sort::Seq, [element]) => element.clone().seq(None),
            (Sort::Map | Sort::Partial, [keys @ .., value]) => {
                Form::function(Holder::Map, Form::record(keys.to_vec()), value.clone())
            }
            _ => Form::INT,
        }
    }

    /// A tuple, except that one field stands for itself, and no field at all is `true`.
    pub fn record(mut fields: Vec<Form>) -> Form {
        if fields.len() > 1 { Form::Tuple(fields) } else { fields.pop().unwrap_or(Form::Bool) }
    }

    pub fn of_value(value: &Value) -> Form {
        fn all<'v>(values: impl IntoIterator<Item = &'v Value>) -> Form {
            values.into_iter().fold(Form::Nothing, |form, value| form.join(&Form::of_value(value)))
        }
        match value {
            Value::Bool(_) => Form::Bool,
            Value::Int(value) => Form::Int(Range::point(*value)),
            Value::Variant(tag) | Value::Tagged(tag, _) => Form::Enum(tag.enumeration),
            Value::Event(_) => Form::Event,
            Value::Tuple(fields) => Form::Tuple(fields.iter().map(Form::of_value).collect()),
            Value::Set(elements) => all(elements.iter()).set(),
            Value::Seq(items) => all(items.iter()).seq(u32::try_from(items.len()).ok()),
            Value::Bag(counts) => Form::function(Holder::Map, all(counts.keys()), Form::INT),
            Value::Map(entries) => Form::function(Holder::Map, all(entries.keys()), all(entries.values())),
        }
    }

    /// Its type as CSP_M sees it.
    pub fn ty(&self, types: &mut Unifier) -> Ty {
        match self {
            Form::Nothing => types.fresh(),
            Form::Bool => Ty::bool(),
            Form::Int(_) => Ty::int(),
            Form::Enum(id) => Ty::enumeration(*id),
            Form::Event => Ty::event(),
            Form::Tuple(fields) => Ty::of(Sort::Tuple, fields.iter().map(|field| field.ty(types))),
            Form::Set(element) => element.ty(types).set(),
            Form::Seq(element, _) => element.ty(types).seq(),
            Form::Function(Holder::Pairs, key, value) => key.ty(types).relation(value.ty(types)),
            Form::Function(Holder::Map, key, value) => Ty::of(Sort::Map, [key.ty(types), value.ty(types)]),
        }
    }

    pub fn export(&self) -> Type {
        match self {
            Form::Nothing => Type::Any,
            Form::Bool => Type::Bool,
            Form::Int(range) if range.is_finite() => Type::range(range.low, range.high),
            Form::Int(_) => Type::INT,
            Form::Enum(id) => Type::Enum(*id),
            Form::Event => Type::Event,
            Form::Tuple(fields) => Type::Tuple(fields.iter().map(Form::export).collect()),
            Form::Set(element) => Type::set(element.export()),
            Form::Seq(element, longest) => Type::seq(element.export(), *longest),
            Form::Function(Holder::Pairs, ..) => Type::set(self.element().export()),
            Form::Function(Holder::Map, key, value) => Type::map(key.export(), value.export()),
        }
    }

    pub fn range(&self) -> Range {
        if let Form::Int(range) = self { *range } else { Range::ALL }
    }

    pub fn field(&self, index: usize) -> Form {
        match self {
            Form::Tuple(fields) => fields.get(index).cloned().unwrap_or(Form::Nothing),
            _ => Form::Nothing,
        }
    }

    /// The form of a collection's members, where a sequence or a function is the set of its pairs.
    pub fn element(&self) -> Form {
        match self {
            Form::Set(element) => (**element).clone(),
            Form::Seq(element, longest) => {
                let last = longest.map_or(Range::ALL.high, |longest| longest.max(1).into());
                Form::Int(Range::new(1, last)).pair((**element).clone())
            }
            Form::Function(_, key, value) => (**key).clone().pair((**value).clone()),
            _ => Form::Nothing,
        }
    }

    pub fn parts(&self) -> Vec<&Form> {
        match self {
            Form::Tuple(fields) => fields.iter().collect(),
            Form::Set(element) | Form::Seq(element, _) => vec![element],
            Form::Function(_, key, value) => vec![key, value],
            _ => Vec::new(),
        }
    }

    /// A copy with each direct part replaced; `f` is also told the part's position.
    pub fn map(&self, mut f: impl FnMut(usize, &Form) -> Form) -> Form {
        match self {
            Form::Tuple(fields) => {
                Form::Tuple(fields.iter().enumerate().map(|(at, part)| f(at, part)).collect())
            }
            Form::Set(element) => f(0, element).set(),
            Form::Seq(element, longest) => f(0, element).seq(*longest),
            Form::Function(holder, key, value) => Form::function(*holder, f(0, key), f(1, value)),
            _ => self.clone(),
        }
    }

    fn zip(&self, other: &Form, f: impl Fn(&Form, &Form) -> Form) -> Form {
        let others = other.parts();
        self.map(|at, part| others.get(at).map_or_else(|| part.clone(), |other| f(part, other)))
    }

    /// A form that can hold the values of both.
    pub fn join(&self, other: &Form) -> Form {
        match (self, other) {
            (Form::Nothing, form) | (form, Form::Nothing) => form.clone(),
            (Form::Int(left), Form::Int(right)) => Form::Int(left.hull(*right)),
            (Form::Seq(left, a), Form::Seq(right, b)) => {
                left.join(right).seq(a.zip(*b).map(|(a, b)| a.max(b)))
            }
            (Form::Function(..), Form::Function(Holder::Pairs, ..)) => other.zip(self, Form::join),
            (Form::Function(..), Form::Function(..)) | (Form::Tuple(_), _) => self.zip(other, Form::join),
            (Form::Set(empty), form) | (form, Form::Set(empty)) if **empty == Form::Nothing => form.clone(),
            (Form::Set(_) | Form::Seq(..) | Form::Function(..), _) => {
                self.element().join(&other.element()).set()
            }
            _ => self.clone(),
        }
    }

    /// A form for values that are of both. It is held as `self` is, unless that is a plain set.
    pub fn meet(&self, other: &Form) -> Form {
        match (self, other) {
            (Form::Nothing, form) | (form, Form::Nothing) => form.clone(),
            (Form::Set(_), Form::Seq(..) | Form::Function(..)) => other.narrowed(self),
            (Form::Tuple(_), _) | (Form::Set(_), Form::Set(_)) => self.zip(other, Form::meet),
            _ => self.narrowed(other),
        }
    }

    /// The same way to hold a value, with the bounds of both forms.
    pub fn narrowed(&self, by: &Form) -> Form {
        match (self, by) {
            (_, Form::Nothing) => self.clone(),
            (Form::Nothing, _) => by.clone(),
            (Form::Int(range), _) => Form::Int(range.meet(by.range())),
            (Form::Tuple(_), _) => self.zip(by, Form::narrowed),
            (Form::Set(element), _) => element.narrowed(&by.element()).set(),
            (Form::Function(..), _) => self.zip(&by.element(), Form::narrowed),
            (Form::Seq(element, longest), _) => {
                let last = by.element().field(0).range();
                let other = match by {
                    Form::Seq(_, longest) => *longest,
                    _ => u32::try_from(last.high.max(0)).ok(),
                };
                element.narrowed(&by.element().field(1)).seq(longest.iter().copied().chain(other).min())
            }
            _ => self.clone(),
        }
    }

    /// The same way to hold a value, with no bounds.
    pub fn widened(&self) -> Form {
        match self {
            Form::Int(_) => Form::INT,
            Form::Seq(element, _) => element.widened().seq(None),
            _ => self.map(|_, part| part.widened()),
        }
    }

    /// With every function in it held in this way.
    pub fn held_as(&self, holder: Holder) -> Form {
        match self.map(|_, part| part.held_as(holder)) {
            Form::Function(_, key, value) => Form::Function(holder, key, value),
            other => other,
        }
    }

    /// Whether every value of this form is one of `other`.
    pub fn is_within(&self, other: &Form) -> bool {
        let parts_within =
            || self.parts().iter().zip(other.parts()).all(|(part, other)| part.is_within(other));
        match (self, other) {
            (Form::Nothing, _) => true,
            (_, Form::Nothing) => false,
            (Form::Int(range), _) => other.range().covers(*range),
            (Form::Seq(_, longest), Form::Seq(_, room)) => {
                room.is_none_or(|room| longest.is_some_and(|longest| longest <= room)) && parts_within()
            }
            (Form::Function(..), Form::Function(..)) | (Form::Tuple(_), _) => parts_within(),
            (_, Form::Set(element)) => self.element().is_within(element),
            (_, Form::Seq(..) | Form::Function(..)) => self.element() == Form::Nothing,
            _ => true,
        }
    }

    /// How many values it has, as far as that can be counted; `None` if infinitely many.
    pub fn count(&self, model: &Model) -> Option<u64> {
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.min(64) as u32);
        Some(match self {
            Form::Nothing => 0,
            Form::Bool => 2,
            Form::Int(range) => {
                range.is_finite().then(|| range.high.abs_diff(range.low).saturating_add(1))?
            }
            Form::Enum(id) => {
                let variants = model.enumerations[*id].variants.iter();
                let counts = variants.map(|variant| {
                    let fields = variant.fields.iter().map(Form::of_export);
                    Form::Tuple(fields.collect()).count(model)
                });
                counts.collect::<Option<Vec<_>>>()?.into_iter().fold(0, u64::saturating_add)
            }
            Form::Event => return None,
            Form::Tuple(fields) => fields
                .iter()
                .try_fold(1, |count: u64, field| Some(count.saturating_mul(field.count(model)?)))?,
            Form::Set(element) => power(2, element.count(model)?),
            Form::Seq(element, longest) => {
                let (each, longest) = (element.count(model)?, u64::from((*longest)?));
                if each == 1 {
                    return Some(longest + 1);
                }
                (0..=longest.min(64)).map(|length| power(each, length)).fold(0, u64::saturating_add)
            }
            Form::Function(_, key, value) => power(value.count(model)?.saturating_add(1), key.count(model)?),
        })
    }

    pub fn of_export(ty: &Type) -> Form {
        match ty {
            Type::Any => Form::Nothing,
            Type::Bool => Form::Bool,
            Type::Int(range) => {
                Form::Int(range.map_or(Range::ALL, |range| Range::new(range.low, range.high)))
            }
            Type::Enum(id) => Form::Enum(*id),
            Type::Event => Form::Event,
            Type::Tuple(fields) => Form::Tuple(fields.iter().map(Form::of_export).collect()),
            Type::Set(element) => Form::of_export(element).set(),
            Type::Seq { element, capacity } => Form::of_export(element).seq(*capacity),
            Type::Bag { element, .. } => Form::function(Holder::Map, Form::of_export(element), Form::INT),
            Type::Map { key, value } => {
                Form::function(Holder::Map, Form::of_export(key), Form::of_export(value))
            }
        }
    }

    pub fn is_finite(&self) -> bool {
        match self {
            Form::Int(range) => range.is_finite(),
            Form::Seq(_, None) => false,
            _ => self.parts().into_iter().all(Form::is_finite),
        }
    }

    /// Whether it is a collection that can have no members.
    pub fn is_empty(&self) -> bool {
        match self {
            Form::Seq(_, Some(0)) => true,
            Form::Set(first) | Form::Seq(first, _) | Form::Function(_, first, _) => **first == Form::Nothing,
            _ => false,
        }
    }

    /// Whether it is a collection whose pairs are known to be a function.
    pub fn is_function(&self) -> bool {
        matches!(self, Form::Seq(..) | Form::Function(..)) || self.is_empty()
    }

    pub fn any_part(&self, test: &impl Fn(&Form) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any_part(test))
    }

    /// The finite part to try, given what the user chose for its integers and its lengths.
    pub fn cut(&self, range: Option<Interval>, size: Option<u32>) -> Form {
        match self {
            Form::Int(whole) => Form::Int(whole.cut(range)),
            Form::Seq(element, longest) => {
                let longest = longest.iter().copied().chain(size).min().unwrap_or(DEFAULT_SIZE);
                element.cut(range, size).seq(Some(longest))
            }
            _ => self.map(|_, part| part.cut(range, size)),
        }
    }

    /// `cut`, one larger wherever this form is infinite and the user chose nothing. The values that
    /// this adds stand for all that were cut off.
    pub fn beyond(&self, cut: &Form, range: Option<Interval>, size: Option<u32>) -> Form {
        match (self, cut) {
            (Form::Int(whole), Form::Int(cut)) if range.is_none() && !whole.is_finite() => {
                Form::Int(match whole.has_high() {
                    true => Range::new(cut.low.saturating_sub(1), cut.high),
                    false => Range::new(cut.low, cut.high.saturating_add(1)),
                })
            }
            (Form::Seq(element, None), Form::Seq(inner, longest)) if size.is_none() => {
                element.beyond(inner, range, size).seq(longest.map(|longest| longest.saturating_add(1)))
            }
            _ => cut.zip(self, |cut, whole| whole.beyond(cut, range, size)),
        }
    }
}
