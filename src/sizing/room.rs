//! Types with holes: ranges and capacities that are still to be chosen.

use crate::ir::{Interval, Type, Value};

/// A range wider than this, such as that of the natural numbers, counts as a hole.
const WIDEST_DECLARED: u128 = 1 << 32;

/// One hole, and what has been seen in it.
#[derive(Clone, Copy, Debug)]
pub enum Hole {
    Range {
        declared: Option<Interval>,
        seen: Option<Interval>,
        in_collection: bool,
    },
    /// A sequence has a slot for each place, where a bag only counts.
    Capacity {
        seen: u32,
        takes_slots: bool,
    },
}

fn is_open(range: Option<Interval>) -> bool {
    range.is_none_or(|range| range.size() > WIDEST_DECLARED)
}

/// The type's holes, outer ones first.
pub fn holes(ty: &Type) -> Vec<Hole> {
    fn collect(ty: &Type, in_collection: bool, found: &mut Vec<Hole>) {
        match ty {
            &Type::Int(declared) if is_open(declared) => {
                found.push(Hole::Range { declared, seen: None, in_collection })
            }
            Type::Seq { capacity: None, .. } | Type::Bag { capacity: None, .. } => {
                found.push(Hole::Capacity { seen: 0, takes_slots: matches!(ty, Type::Seq { .. }) })
            }
            _ => {}
        }
        // Each possible member of a set, a bag or a map's domain costs a slot.
        let is_keyed = matches!(ty, Type::Set(_) | Type::Bag { .. } | Type::Map { .. });
        ty.parts().into_iter().for_each(|part| collect(part, in_collection || is_keyed, found));
    }
    let mut found = Vec::new();
    collect(ty, false, &mut found);
    found
}

/// Makes the holes of `ty` wide enough for the value, and returns whether any grew.
pub fn widen(ty: &Type, value: &Value, holes: &mut [Hole]) -> bool {
    let mut grew = false;
    let own = match (ty, value, holes.first_mut()) {
        (&Type::Int(declared), &Value::Int(number), Some(Hole::Range { seen, .. })) if is_open(declared) => {
            grew = !seen.is_some_and(|seen| seen.contains(number));
            *seen = Some(seen.unwrap_or(Interval::point(number)).hull(Interval::point(number)));
            1
        }
        (
            Type::Seq { capacity: None, .. } | Type::Bag { capacity: None, .. },
            _,
            Some(Hole::Capacity { seen, .. }),
        ) => {
            let needed = match value {
                Value::Seq(items) => items.len() as u32,
                Value::Bag(counts) => counts.values().max().map_or(0, |&count| count as u32),
                _ => 0,
            };
            grew = needed > *seen;
            *seen = needed.max(*seen);
            1
        }
        _ => 0,
    };
    let mut rest = &mut holes[own..];
    for (index, part) in ty.parts().into_iter().enumerate() {
        let (inner, later) = rest.split_at_mut(self::holes(part).len());
        if !inner.is_empty() {
            parts_at(value, index).into_iter().for_each(|value| grew |= widen(part, value, inner));
        }
        rest = later;
    }
    grew
}

/// The values inside `value` that have the type's part at this index.
fn parts_at(value: &Value, index: usize) -> Vec<&Value> {
    match value {
        Value::Set(members) => members.iter().collect(),
        Value::Seq(items) => items.iter().collect(),
        Value::Bag(counts) => counts.keys().collect(),
        Value::Map(entries) if index == 0 => entries.keys().collect(),
        Value::Map(entries) => entries.values().collect(),
        _ => value.fields().get(index).into_iter().collect(),
    }
}

/// What to put in a hole. `None` leaves it open.
pub trait Filler {
    fn range(
        &mut self,
        declared: Option<Interval>,
        seen: Option<Interval>,
        in_collection: bool,
    ) -> Option<Interval>;
    fn capacity(&mut self, seen: u32, takes_slots: bool) -> Option<u32>;
}

pub fn fill(ty: &Type, holes: &[Hole], filler: &mut impl Filler) -> Type {
    fill_from(ty, &mut holes.iter().copied(), filler)
}

fn fill_from(ty: &Type, holes: &mut impl Iterator<Item = Hole>, filler: &mut impl Filler) -> Type {
    let mut capacity = ty.capacity();
    match ty {
        &Type::Int(range) if is_open(range) => {
            let Some(Hole::Range { declared, seen, in_collection }) = holes.next() else { return ty.clone() };
            let within = |chosen: Interval| {
                declared
                    .map_or(chosen, |all| Interval::new(chosen.low.max(all.low), chosen.high.min(all.high)))
            };
            return Type::Int(filler.range(declared, seen, in_collection).map(within).or(declared));
        }
        Type::Seq { capacity: None, .. } | Type::Bag { capacity: None, .. } => {
            if let Some(Hole::Capacity { seen, takes_slots }) = holes.next() {
                capacity = filler.capacity(seen, takes_slots);
            }
        }
        _ => {}
    }
    let mut inner = |part: &Type| fill_from(part, holes, filler);
    match ty {
        Type::Tuple(fields) => Type::Tuple(fields.iter().map(inner).collect()),
        Type::Set(element) => Type::set(inner(element)),
        Type::Seq { element, .. } => Type::seq(inner(element), capacity),
        Type::Bag { element, .. } => Type::bag(inner(element), capacity),
        Type::Map { key, value } => Type::map(inner(key), inner(value)),
        _ => ty.clone(),
    }
}
