//! The values of a type: listing them, and telling whether a value is one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Model, Tag, Type, Value};

/// The most values that are ever listed at once.
pub const MAX_LISTED: usize = 1 << 21;

impl Model {
    /// Every value of the type, in ascending order. `None` if there are more than [`MAX_LISTED`], and
    /// for events, whose fields need an interpreter.
    pub fn values(&self, ty: &Type) -> Option<Vec<Value>> {
        let mut values: Vec<Value> = match ty {
            Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Type::Int(range) => {
                range.filter(|range| range.size() <= MAX_LISTED as u128)?.values().map(Value::Int).collect()
            }
            Type::Enum(enumeration) => {
                let mut values = Vec::new();
                for (index, variant) in self.enumerations[*enumeration].variants.iter().enumerate() {
                    let tag = Tag { enumeration: *enumeration, index: index as u32 };
                    values
                        .extend(self.rows(&variant.fields)?.into_iter().map(|row| Value::variant(tag, row)));
                }
                values
            }
            Type::Tuple(fields) => self.rows(fields)?.into_iter().map(Value::tuple).collect(),
            Type::Set(element) => subsets(&self.values(element)?)?,
            Type::Seq { element, capacity } => {
                let elements = self.values(element)?;
                let mut values = Vec::new();
                for length in 0..=(*capacity)? as usize {
                    values.extend(product(&vec![elements.clone(); length])?.into_iter().map(Value::seq));
                    if values.len() > MAX_LISTED {
                        return None;
                    }
                }
                values
            }
            Type::Bag { element, capacity } => {
                let counts: Vec<i64> = (1..=i64::from((*capacity)?)).collect();
                let bags = partial_maps(&self.values(element)?, &counts)?;
                bags.into_iter().map(|counts| Value::Bag(Arc::new(counts))).collect()
            }
            Type::Map { key, value } => {
                partial_maps(&self.values(key)?, &self.values(value)?)?.into_iter().map(Value::map).collect()
            }
            Type::Event | Type::Any => return None,
        };
        values.sort();
        Some(values)
    }

    fn rows(&self, fields: &[Type]) -> Option<Vec<Vec<Value>>> {
        product(&fields.iter().map(|field| self.values(field)).collect::<Option<Vec<_>>>()?)
    }

    pub fn admits(&self, ty: &Type, value: &Value) -> bool {
        let all_admitted = |types: &[Type], values: &[Value]| {
            types.len() == values.len() && types.iter().zip(values).all(|(ty, value)| self.admits(ty, value))
        };
        match (ty, value) {
            (Type::Any, _) | (Type::Bool, Value::Bool(_)) | (Type::Event, Value::Event(_)) => true,
            (Type::Int(range), Value::Int(value)) => range.is_none_or(|range| range.contains(*value)),
            (Type::Enum(enumeration), Value::Variant(tag) | Value::Tagged(tag, _)) => {
                tag.enumeration == *enumeration && all_admitted(&self.variant(*tag).fields, value.fields())
            }
            (Type::Tuple(types), Value::Tuple(fields)) => all_admitted(types, fields),
            (Type::Set(element), Value::Set(members)) => {
                members.iter().all(|member| self.admits(element, member))
            }
            (Type::Seq { element, capacity }, Value::Seq(items)) => {
                capacity.is_none_or(|capacity| items.len() <= capacity as usize)
                    && items.iter().all(|item| self.admits(element, item))
            }
            (Type::Bag { element, capacity }, Value::Bag(counts)) => counts.iter().all(|(member, &count)| {
                capacity.is_none_or(|capacity| count <= capacity.into()) && self.admits(element, member)
            }),
            (Type::Map { key, value }, Value::Map(entries)) => {
                entries.iter().all(|entry| self.admits(key, entry.0) && self.admits(value, entry.1))
            }
            _ => false,
        }
    }

    /// Whether a value of the right shape can still be outside the type.
    pub fn restricts(&self, ty: &Type) -> bool {
        match ty {
            Type::Int(range) => range.is_some(),
            Type::Enum(enumeration) => {
                let variants = &self.enumerations[*enumeration].variants;
                variants.iter().flat_map(|variant| &variant.fields).any(|field| self.restricts(field))
            }
            _ => ty.capacity().is_some() || ty.parts().into_iter().any(|part| self.restricts(part)),
        }
    }

    /// The value that stands in a place that is not in use: false, zero, the first variant, or empty.
    /// `None` if the type has no such value.
    pub fn simplest(&self, ty: &Type) -> Option<Value> {
        let each = |types: &[Type]| types.iter().map(|ty| self.simplest(ty)).collect::<Option<Vec<_>>>();
        Some(match ty {
            Type::Bool => Value::Bool(false),
            Type::Int(range) => Value::Int(range.map_or(0, |range| range.simplest())),
            Type::Enum(enumeration) => {
                let fields = each(&self.enumerations[*enumeration].variants.first()?.fields)?;
                Value::variant(Tag { enumeration: *enumeration, index: 0 }, fields)
            }
            Type::Tuple(fields) => Value::tuple(each(fields)?),
            Type::Set(_) => Value::set([]),
            Type::Seq { .. } => Value::seq([]),
            Type::Bag { .. } => Value::bag([]),
            Type::Map { .. } => Value::map([]),
            Type::Event | Type::Any => return None,
        })
    }
}

/// Every way to pick one item from each column; `None` past [`MAX_LISTED`].
pub fn product<T: Clone>(columns: &[Vec<T>]) -> Option<Vec<Vec<T>>> {
    let count = columns.iter().try_fold(1usize, |count, column| count.checked_mul(column.len()))?;
    if count > MAX_LISTED {
        return None;
    }
    let extend = |rows: Vec<Vec<T>>, column: &Vec<T>| {
        let longer = |row: &Vec<T>, item: &T| [&row[..], std::slice::from_ref(item)].concat();
        rows.iter().flat_map(|row| column.iter().map(move |item| longer(row, item))).collect()
    };
    Some(columns.iter().fold(vec![Vec::new()], extend))
}

pub(super) fn subsets(elements: &[Value]) -> Option<Vec<Value>> {
    Some(partial_maps(elements, &[()])?.into_iter().map(|chosen| Value::set(chosen.into_keys())).collect())
}

fn partial_maps<T: Clone>(keys: &[Value], values: &[T]) -> Option<Vec<BTreeMap<Value, T>>> {
    let entries = |key: &Value| {
        std::iter::once(None).chain(values.iter().map(|value| Some((key.clone(), value.clone())))).collect()
    };
    let rows = product(&keys.iter().map(entries).collect::<Vec<Vec<_>>>())?;
    Some(rows.into_iter().map(|row| row.into_iter().flatten().collect()).collect())
}
