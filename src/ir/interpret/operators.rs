//! The operators, on values.

use std::sync::Arc;

use crate::ir::domain::subsets;
use crate::ir::{Binary, ErrorSite, Interval, MAX_LISTED, Shape, Unary, Value};
use crate::source::Span;

/// What a valid model never causes.
pub(super) fn misuse() -> ErrorSite {
    ErrorSite::fault("internal error: an operator was used outside its domain", Span::NONE)
}

pub(super) fn too_many() -> ErrorSite {
    ErrorSite::limit(
        format!("a set has more than {MAX_LISTED} values; narrow it with --bound or --size"),
        Span::NONE,
    )
}

fn overflow() -> ErrorSite {
    ErrorSite::limit("an integer does not fit in 64 bits", Span::NONE)
}

pub(super) fn elements(collection: &Value) -> Option<Vec<&Value>> {
    match collection {
        Value::Set(members) => Some(members.iter().collect()),
        Value::Seq(items) => Some(items.iter().collect()),
        _ => None,
    }
}

pub(super) fn at(items: &[Value], index: &Value) -> Option<Value> {
    items.get(usize::try_from(index.as_int()?).ok()?).cloned()
}

pub(super) fn pair(value: &Value) -> Result<(Value, Value), ErrorSite> {
    match value.fields() {
        [key, value] => Ok((key.clone(), value.clone())),
        _ => Err(misuse()),
    }
}

pub(super) fn build(shape: Shape, parts: Vec<Value>) -> Result<Value, ErrorSite> {
    Ok(match shape {
        Shape::Tuple => Value::tuple(parts),
        Shape::Variant(tag) => Value::variant(tag, parts),
        Shape::Event(channel) => Value::event(channel, parts),
        Shape::Set => Value::set(parts),
        Shape::Seq => Value::seq(parts),
        Shape::Bag => Value::bag(parts),
        Shape::Map => Value::map(parts.iter().map(pair).collect::<Result<Vec<_>, _>>()?),
    })
}

pub(super) fn unary(op: Unary, operand: &Value) -> Result<Value, ErrorSite> {
    let field = |index: u32| operand.fields().get(index as usize).cloned();
    let result = match (op, operand) {
        (Unary::Negate, Value::Int(value)) => Some(Value::Int(value.checked_neg().ok_or_else(overflow)?)),
        (Unary::Field { index, .. }, Value::Tuple(_)) => field(index),
        (Unary::Is(tag), _) => Some(Value::Bool(operand.tag() == Some(tag))),
        (Unary::Payload(tag, index), Value::Tagged(actual, _)) if tag == *actual => field(index),
        (Unary::IsOn(channel), Value::Event(event)) => Some(Value::Bool(event.channel == channel)),
        (Unary::EventField(channel, index), Value::Event(event)) if event.channel == channel => field(index),
        (Unary::Card, Value::Set(members)) => Some(Value::Int(members.len() as i64)),
        (Unary::Subsets, Value::Set(members)) => {
            Some(Value::set(subsets(&Vec::from_iter(members.iter().cloned())).ok_or_else(too_many)?))
        }
        (Unary::Flatten, Value::Set(sets)) => sets
            .iter()
            .map(elements)
            .collect::<Option<Vec<_>>>()
            .map(|sets| Value::set(sets.concat().into_iter().cloned())),
        (Unary::Only, Value::Set(members)) if members.len() == 1 => members.first().cloned(),
        (Unary::Least, Value::Set(members)) => members.first().cloned(),
        (Unary::Greatest, Value::Set(members)) => members.last().cloned(),
        (Unary::Length, Value::Seq(items)) => Some(Value::Int(items.len() as i64)),
        (Unary::Head, Value::Seq(items)) => items.first().cloned(),
        (Unary::Tail, Value::Seq(items)) => items.get(1..).map(|rest| Value::seq(rest.iter().cloned())),
        (Unary::Elements, Value::Seq(items)) => Some(Value::set(items.iter().cloned())),
        (Unary::Sorted, Value::Set(members)) => Some(Value::seq(members.iter().cloned())),
        (Unary::Support, Value::Bag(counts)) => Some(Value::set(counts.keys().cloned())),
        (Unary::Keys, Value::Map(entries)) => Some(Value::set(entries.keys().cloned())),
        _ => None,
    };
    result.ok_or_else(misuse)
}

/// `Member` and `Subset` are not here: they need not evaluate their right side.
pub(super) fn binary(op: Binary, left: &Value, right: &Value) -> Result<Value, ErrorSite> {
    Ok(match (op, left, right) {
        (Binary::Equal, ..) => Value::Bool(left == right),
        (Binary::Range, Value::Int(low), Value::Int(high)) => {
            if Interval::new(*low, *high).size() > MAX_LISTED as u128 {
                return Err(too_many());
            }
            Value::set((*low..=*high).map(Value::Int))
        }
        (Binary::Divide | Binary::Modulo, _, Value::Int(0)) => return Err(misuse()),
        (_, Value::Int(left), Value::Int(right)) => op.on_integers(*left, *right).ok_or_else(overflow)?,
        (Binary::Union, Value::Set(left), Value::Set(right)) => Value::set(left.union(right).cloned()),
        (Binary::Intersection, Value::Set(left), Value::Set(right)) => {
            Value::set(left.intersection(right).cloned())
        }
        (Binary::Difference, Value::Set(left), Value::Set(right)) => {
            Value::set(left.difference(right).cloned())
        }
        (Binary::Concat, Value::Seq(left), Value::Seq(right)) => {
            Value::seq(left.iter().chain(right.iter()).cloned())
        }
        (Binary::At, Value::Seq(items), index) => at(items, index).ok_or_else(misuse)?,
        (Binary::Count, Value::Bag(counts), member) => Value::Int(counts.get(member).copied().unwrap_or(0)),
        (Binary::BagSum | Binary::BagDifference, Value::Bag(left), Value::Bag(right)) => {
            let sign = if op == Binary::BagSum { 1 } else { -1 };
            let mut counts = (**left).clone();
            for (member, count) in right.iter() {
                let total = counts.entry(member.clone()).or_insert(0);
                *total = total.checked_add(sign * count).ok_or_else(overflow)?;
            }
            counts.retain(|_, count| *count > 0);
            Value::Bag(Arc::new(counts))
        }
        (Binary::Get, Value::Map(entries), key) => entries.get(key).cloned().ok_or_else(misuse)?,
        (Binary::Override, Value::Map(left), Value::Map(right)) => {
            Value::map(left.iter().chain(right.iter()).map(|(key, value)| (key.clone(), value.clone())))
        }
        (Binary::Remove, Value::Map(entries), key) => {
            let mut entries = (**entries).clone();
            entries.remove(key);
            Value::Map(Arc::new(entries))
        }
        _ => return Err(misuse()),
    })
}
