//! Types, and the values that they hold.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{ChannelId, EnumId};
use crate::source::Span;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const fn new(low: i64, high: i64) -> Self {
        Interval { low, high }
    }

    pub const fn point(value: i64) -> Self {
        Interval { low: value, high: value }
    }

    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn covers(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Interval) -> Self {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// How many integers it holds.
    pub fn size(self) -> u128 {
        (i128::from(self.high) - i128::from(self.low) + 1).max(0) as u128
    }

    pub fn values(self) -> std::ops::RangeInclusive<i64> {
        self.low..=self.high
    }

    /// The member nearest to zero.
    pub fn simplest(self) -> i64 {
        self.low.max(self.high.min(0))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.low, self.high)
    }
}

/// A set of values. A range or capacity of `None` is unbounded; sizing bounds those of variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int(Option<Interval>),
    Enum(EnumId),
    /// A channel with all its fields.
    Event,
    Tuple(Vec<Type>),
    Set(Box<Type>),
    /// At most `capacity` elements long.
    Seq {
        element: Box<Type>,
        capacity: Option<u32>,
    },
    /// At most `capacity` copies of each element.
    Bag {
        element: Box<Type>,
        capacity: Option<u32>,
    },
    /// A partial function.
    Map {
        key: Box<Type>,
        value: Box<Type>,
    },
    /// Stands for any type in polymorphic functions and process parameters. No variable has it.
    Any,
}

impl Type {
    pub const INT: Type = Type::Int(None);

    pub fn range(low: i64, high: i64) -> Type {
        Type::Int(Some(Interval::new(low, high)))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Box::new(element))
    }

    pub fn seq(element: Type, capacity: Option<u32>) -> Type {
        Type::Seq { element: Box::new(element), capacity }
    }

    pub fn bag(element: Type, capacity: Option<u32>) -> Type {
        Type::Bag { element: Box::new(element), capacity }
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map { key: Box::new(key), value: Box::new(value) }
    }

    /// The types directly inside it.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Tuple(fields) => fields.iter().collect(),
            Type::Set(element) | Type::Seq { element, .. } | Type::Bag { element, .. } => vec![element],
            Type::Map { key, value } => vec![key, value],
            Type::Bool | Type::Int(_) | Type::Enum(_) | Type::Event | Type::Any => Vec::new(),
        }
    }

    pub fn capacity(&self) -> Option<u32> {
        if let Type::Seq { capacity, .. } | Type::Bag { capacity, .. } = self { *capacity } else { None }
    }

    /// Whether every range and capacity in it is given.
    pub fn is_finite(&self) -> bool {
        match self {
            Type::Int(None)
            | Type::Seq { capacity: None, .. }
            | Type::Bag { capacity: None, .. }
            | Type::Any => false,
            _ => self.parts().into_iter().all(Type::is_finite),
        }
    }
}

/// A named, finite, non-recursive sum type.
#[derive(Clone, Debug)]
pub struct Enumeration {
    pub name: String,
    pub span: Span,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    /// Finite types.
    pub fields: Vec<Type>,
}

impl Enumeration {
    /// An enumeration of bare names.
    pub fn plain<S: Into<String>>(
        name: impl Into<String>,
        span: Span,
        names: impl IntoIterator<Item = S>,
    ) -> Self {
        let variants = names.into_iter().map(|name| Variant { name: name.into(), fields: Vec::new() });
        Enumeration { name: name.into(), span, variants: variants.collect() }
    }
}

/// One variant of one enumeration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    pub enumeration: EnumId,
    pub index: u32,
}

/// Something that happens: a channel, and a value for each of its fields.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub channel: ChannelId,
    pub fields: Vec<Value>,
}

/// Each value has one representation, so `==` is equality of values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(i64),
    /// A variant with no fields.
    Variant(Tag),
    /// A variant with at least one field.
    Tagged(Tag, Arc<Vec<Value>>),
    Event(Arc<Event>),
    Tuple(Arc<Vec<Value>>),
    Set(Arc<BTreeSet<Value>>),
    Seq(Arc<Vec<Value>>),
    /// Counts are positive.
    Bag(Arc<BTreeMap<Value, i64>>),
    Map(Arc<BTreeMap<Value, Value>>),
}

impl Value {
    pub fn variant(tag: Tag, fields: Vec<Value>) -> Value {
        if fields.is_empty() { Value::Variant(tag) } else { Value::Tagged(tag, Arc::new(fields)) }
    }

    pub fn event(channel: ChannelId, fields: Vec<Value>) -> Value {
        Value::Event(Arc::new(Event { channel, fields }))
    }

    pub fn tuple(fields: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(Arc::new(fields.into_iter().collect()))
    }

    pub fn set(elements: impl IntoIterator<Item = Value>) -> Value {
        Value::Set(Arc::new(elements.into_iter().collect()))
    }

    pub fn seq(elements: impl IntoIterator<Item = Value>) -> Value {
        Value::Seq(Arc::new(elements.into_iter().collect()))
    }

    pub fn bag(elements: impl IntoIterator<Item = Value>) -> Value {
        let mut counts = BTreeMap::new();
        for element in elements {
            *counts.entry(element).or_insert(0) += 1;
        }
        Value::Bag(Arc::new(counts))
    }

    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::Map(Arc::new(entries.into_iter().collect()))
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(value) = self { Some(*value) } else { None }
    }

    /// The fields of a tuple, a variant or an event. Other values have none.
    pub fn fields(&self) -> &[Value] {
        match self {
            Value::Tuple(fields) | Value::Tagged(_, fields) => fields,
            Value::Event(event) => &event.fields,
            _ => &[],
        }
    }

    pub fn tag(&self) -> Option<Tag> {
        if let Value::Variant(tag) | Value::Tagged(tag, _) = self { Some(*tag) } else { None }
    }
}
