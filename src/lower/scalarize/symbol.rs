//! Values whose scalars are terms, and what can be done with one whatever its type.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use la_arena::{Idx, RawIdx};

use super::Scalarizer;
use crate::ir::core::{Comparison, Sort, TermId, Terms};
use crate::ir::{Tag, Value, index_of, product};

/// The most values that one symbol is split into.
pub const MAX_CASES: usize = 1 << 16;

#[derive(Clone, Debug)]
pub enum Symbol {
    /// The result of an operator outside its domain. An earlier check keeps it from being used.
    Undefined,
    Scalar(TermId),
    Tuple(Rc<Vec<Symbol>>),
    /// A variant of an enumeration that has fields or, if the tag is an integer, an event. It has a
    /// tuple of fields for each tag that it may have.
    Tagged {
        tag: TermId,
        payloads: Rc<BTreeMap<i64, Symbol>>,
    },
    /// Items from `length` on mean nothing.
    Seq {
        length: TermId,
        items: Rc<Vec<Symbol>>,
    },
    /// An entry for each key that it may have.
    Keyed(Keyed, Rc<Entries>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyed {
    Set,
    Bag,
    Map,
}

/// An entry's weight, and its value if it is in a map.
type Filled = (i64, Option<Value>);

pub type Entries = BTreeMap<Value, Entry>;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Whether the key is there or, in a bag, how often.
    pub weight: TermId,
    /// Undefined except in a map.
    pub value: Symbol,
}

impl Entry {
    pub fn bare(weight: TermId) -> Self {
        Entry { weight, value: Symbol::Undefined }
    }
}

impl Keyed {
    pub fn absent(self, terms: &mut Terms) -> TermId {
        if self == Keyed::Bag { terms.int(0) } else { terms.bool(false) }
    }

    fn assemble(self, entries: impl Iterator<Item = (Value, i64, Option<Value>)>) -> Option<Value> {
        let present = entries.filter(|&(_, weight, _)| weight > 0);
        Some(match self {
            Keyed::Set => Value::set(present.map(|(key, ..)| key)),
            Keyed::Bag => Value::Bag(Arc::new(present.map(|(key, count, _)| (key, count)).collect())),
            Keyed::Map => {
                Value::map(present.map(|(key, _, value)| Some((key, value?))).collect::<Option<Vec<_>>>()?)
            }
        })
    }
}

impl Symbol {
    pub fn tuple(fields: impl IntoIterator<Item = Symbol>) -> Symbol {
        Symbol::Tuple(Rc::new(fields.into_iter().collect()))
    }

    pub fn tagged(tag: TermId, index: i64, fields: Symbol) -> Symbol {
        Symbol::Tagged { tag, payloads: Rc::new(BTreeMap::from([(index, fields)])) }
    }

    /// A field of a tuple, or an item of a sequence.
    pub fn part(&self, index: usize) -> Symbol {
        match self {
            Symbol::Tuple(parts) | Symbol::Seq { items: parts, .. } => parts.get(index).cloned(),
            _ => None,
        }
        .unwrap_or(Symbol::Undefined)
    }

    pub fn payload(&self, tag: i64) -> Symbol {
        if let Symbol::Tagged { payloads, .. } = self { payloads.get(&tag).cloned() } else { None }
            .unwrap_or(Symbol::Undefined)
    }

    pub fn entries(&self) -> Rc<Entries> {
        if let Symbol::Keyed(_, entries) = self { entries.clone() } else { Rc::default() }
    }

    /// The scalar itself, a variant's tag, or a sequence's length.
    pub fn head(&self) -> Option<TermId> {
        match self {
            Symbol::Scalar(term) | Symbol::Tagged { tag: term, .. } | Symbol::Seq { length: term, .. } => {
                Some(*term)
            }
            Symbol::Undefined | Symbol::Tuple(_) | Symbol::Keyed(..) => None,
        }
    }

    pub fn map_terms(&self, f: &mut impl FnMut(TermId) -> TermId) -> Symbol {
        match self {
            Symbol::Undefined => Symbol::Undefined,
            Symbol::Scalar(term) => Symbol::Scalar(f(*term)),
            Symbol::Tuple(fields) => Symbol::tuple(fields.iter().map(|field| field.map_terms(f))),
            Symbol::Tagged { tag, payloads } => Symbol::Tagged {
                tag: f(*tag),
                payloads: Rc::new(payloads.iter().map(|(&tag, fields)| (tag, fields.map_terms(f))).collect()),
            },
            Symbol::Seq { length, items } => Symbol::Seq {
                length: f(*length),
                items: Rc::new(items.iter().map(|item| item.map_terms(f)).collect()),
            },
            Symbol::Keyed(kind, entries) => {
                let entry = |(key, entry): (&Value, &Entry)| {
                    (key.clone(), Entry { weight: f(entry.weight), value: entry.value.map_terms(f) })
                };
                Symbol::Keyed(*kind, Rc::new(entries.iter().map(entry).collect()))
            }
        }
    }

    /// The value that it stands for, if `read` knows every term that matters.
    pub fn value(&self, terms: &Terms, read: &impl Fn(TermId) -> Option<i64>) -> Option<Value> {
        self.value_by(terms, read, read)
    }

    /// The same, where `extent` reads lengths and weights.
    pub fn value_by(
        &self,
        terms: &Terms,
        extent: &impl Fn(TermId) -> Option<i64>,
        read: &impl Fn(TermId) -> Option<i64>,
    ) -> Option<Value> {
        let inner = |part: &Symbol| part.value_by(terms, extent, read);
        let each = |parts: &[Symbol]| parts.iter().map(inner).collect::<Option<Vec<_>>>();
        match self {
            Symbol::Undefined => None,
            Symbol::Scalar(term) => Some(scalar_value(terms.domain(*term).sort, read(*term)?)),
            Symbol::Tuple(fields) => each(fields).map(Value::tuple),
            Symbol::Tagged { tag, payloads } => {
                let index = read(*tag)?;
                Some(tagged_value(terms.domain(*tag).sort, index, &inner(payloads.get(&index)?)?))
            }
            Symbol::Seq { length, items } => {
                each(items.get(..usize::try_from(extent(*length)?).ok()?)?).map(Value::seq)
            }
            Symbol::Keyed(kind, entries) => {
                let entry = |(key, entry): (&Value, &Entry)| {
                    Some((key.clone(), extent(entry.weight)?, inner(&entry.value)))
                };
                kind.assemble(entries.iter().map(entry).collect::<Option<Vec<_>>>()?.into_iter())
            }
        }
    }
}

fn scalar_value(sort: Sort, number: i64) -> Value {
    match sort {
        Sort::Bool => Value::Bool(number != 0),
        Sort::Int => Value::Int(number),
        Sort::Enum(enumeration) => Value::Variant(Tag { enumeration, index: number as u32 }),
    }
}

fn tagged_value(sort: Sort, index: i64, fields: &Value) -> Value {
    let (index, fields) = (index as u32, fields.fields().to_vec());
    match sort {
        Sort::Enum(enumeration) => Value::variant(Tag { enumeration, index }, fields),
        Sort::Bool | Sort::Int => Value::event(Idx::from_raw(RawIdx::from_u32(index)), fields),
    }
}

impl Scalarizer<'_> {
    pub(super) fn constant_value(&self, symbol: &Symbol) -> Option<Value> {
        symbol.value(&self.core.terms, &|term| self.core.terms.as_constant(term))
    }

    pub(super) fn lift(&mut self, value: &Value) -> Symbol {
        let yes = self.core.terms.bool(true);
        let mut each = |parts: &[Value]| parts.iter().map(|part| self.lift(part)).collect::<Vec<_>>();
        match value {
            Value::Bool(value) => Symbol::Scalar(self.core.terms.bool(*value)),
            Value::Int(value) => Symbol::Scalar(self.core.terms.int(*value)),
            Value::Variant(tag) | Value::Tagged(tag, _) => {
                let fields = each(value.fields());
                self.variant(*tag, fields)
            }
            Value::Event(event) => {
                let fields = each(&event.fields);
                self.event(index_of(event.channel), fields)
            }
            Value::Tuple(fields) => Symbol::tuple(each(fields)),
            Value::Seq(items) => {
                let items = each(items);
                self.sequence(items)
            }
            Value::Set(members) => {
                self.keyed(Keyed::Set, members.iter().map(|key| (key.clone(), Entry::bare(yes))))
            }
            Value::Bag(counts) => {
                let entry =
                    |(key, &count): (&Value, _)| (key.clone(), Entry::bare(self.core.terms.int(count)));
                let entries: Vec<_> = counts.iter().map(entry).collect();
                self.keyed(Keyed::Bag, entries)
            }
            Value::Map(entries) => {
                let entry =
                    |(key, value): (&Value, _)| (key.clone(), Entry { weight: yes, value: self.lift(value) });
                let entries: Vec<_> = entries.iter().map(entry).collect();
                self.keyed(Keyed::Map, entries)
            }
        }
    }

    pub(super) fn variant(&mut self, tag: Tag, fields: Vec<Symbol>) -> Symbol {
        let term = self.core.terms.constant(Sort::Enum(tag.enumeration), tag.index.into());
        if self.has_fields[index_of(tag.enumeration)] {
            Symbol::tagged(term, tag.index.into(), Symbol::tuple(fields))
        } else {
            Symbol::Scalar(term)
        }
    }

    pub(super) fn event(&mut self, channel: usize, fields: Vec<Symbol>) -> Symbol {
        Symbol::tagged(self.core.terms.int(channel as i64), channel as i64, Symbol::tuple(fields))
    }

    pub(super) fn sequence(&mut self, items: Vec<Symbol>) -> Symbol {
        Symbol::Seq { length: self.core.terms.int(items.len() as i64), items: Rc::new(items) }
    }

    /// Leaves out the keys that are surely absent.
    pub(super) fn keyed(&self, kind: Keyed, entries: impl IntoIterator<Item = (Value, Entry)>) -> Symbol {
        let possible = |(_, entry): &(Value, Entry)| self.core.terms.as_constant(entry.weight) != Some(0);
        Symbol::Keyed(kind, Rc::new(entries.into_iter().filter(possible).collect()))
    }

    /// `index < length`
    pub(super) fn within(&mut self, index: usize, length: TermId) -> TermId {
        let index = self.core.terms.int(index as i64);
        self.core.terms.compare(Comparison::Less, index, length)
    }

    /// The symbol of the first arm whose condition holds. It means nothing if none does.
    pub(super) fn select(&mut self, mut arms: Vec<(TermId, Symbol)>) -> Symbol {
        let terms = &self.core.terms;
        arms.retain(|(when, symbol)| {
            terms.as_bool(*when) != Some(false) && !matches!(symbol, Symbol::Undefined)
        });
        if let Some(sure) = arms.iter().position(|(when, _)| terms.as_bool(*when) == Some(true)) {
            arms.truncate(sure + 1);
        }
        let Some((_, last)) = arms.last().cloned() else { return Symbol::Undefined };
        if arms.len() == 1 {
            return last;
        }
        let heads: Vec<_> = arms.iter().filter_map(|(when, symbol)| Some((*when, symbol.head()?))).collect();
        let head = last.head().map(|otherwise| self.core.terms.cases(heads, otherwise));
        let mut column = |part: &dyn Fn(&Symbol) -> Symbol| {
            self.select(arms.iter().map(|(when, symbol)| (*when, part(symbol))).collect())
        };
        match (&last, head) {
            (Symbol::Scalar(_), Some(head)) => Symbol::Scalar(head),
            (Symbol::Tuple(fields), _) => {
                Symbol::tuple((0..fields.len()).map(|i| column(&|symbol| symbol.part(i))))
            }
            (Symbol::Tagged { .. }, Some(tag)) => {
                let mut tags = BTreeSet::new();
                for (_, symbol) in &arms {
                    if let Symbol::Tagged { payloads, .. } = symbol {
                        tags.extend(payloads.keys().copied());
                    }
                }
                let payloads = tags.into_iter().map(|tag| (tag, column(&|symbol| symbol.payload(tag))));
                Symbol::Tagged { tag, payloads: Rc::new(payloads.collect()) }
            }
            (Symbol::Seq { .. }, Some(length)) => {
                let room =
                    |symbol: &Symbol| if let Symbol::Seq { items, .. } = symbol { items.len() } else { 0 };
                let room = arms.iter().map(|(_, symbol)| room(symbol)).max().unwrap_or(0);
                Symbol::Seq {
                    length,
                    items: Rc::new((0..room).map(|i| column(&|symbol| symbol.part(i))).collect()),
                }
            }
            (Symbol::Keyed(kind, _), _) => self.select_entries(*kind, &arms),
            _ => Symbol::Undefined,
        }
    }

    fn select_entries(&mut self, kind: Keyed, arms: &[(TermId, Symbol)]) -> Symbol {
        let arms: Vec<(TermId, Rc<Entries>)> =
            arms.iter().map(|(when, symbol)| (*when, symbol.entries())).collect();
        let absent = Entry::bare(kind.absent(&mut self.core.terms));
        let keys: BTreeSet<&Value> = arms.iter().flat_map(|(_, entries)| entries.keys()).collect();
        let mut entries = Vec::new();
        for key in keys {
            let column = arms.iter().map(|(when, entries)| (*when, entries.get(key).unwrap_or(&absent)));
            let otherwise = column.clone().next_back().map_or(absent.weight, |(_, entry)| entry.weight);
            let weight =
                self.core.terms.cases(column.clone().map(|(when, entry)| (when, entry.weight)), otherwise);
            let value = self.select(column.map(|(when, entry)| (when, entry.value.clone())).collect());
            entries.push((key.clone(), Entry { weight, value }));
        }
        self.keyed(kind, entries)
    }

    pub(super) fn equal(&mut self, left: &Symbol, right: &Symbol) -> TermId {
        let mut parts = Vec::new();
        if let (Some(left), Some(right)) = (left.head(), right.head()) {
            parts.push(self.core.terms.equal(left, right));
        }
        let mut equal_if = |this: &mut Self, used: TermId, left: &Symbol, right: &Symbol| {
            let equal = this.equal(left, right);
            parts.push(this.core.terms.implies(used, equal));
        };
        match (left, right) {
            (Symbol::Tuple(left), Symbol::Tuple(right)) => {
                let always = self.core.terms.bool(true);
                left.iter().zip(right.iter()).for_each(|(left, right)| equal_if(self, always, left, right));
            }
            (Symbol::Tagged { tag, payloads }, Symbol::Tagged { .. }) => {
                for (&index, fields) in payloads.iter() {
                    let used = self.core.terms.is(*tag, index);
                    equal_if(self, used, fields, &right.payload(index));
                }
            }
            (Symbol::Seq { length, items }, Symbol::Seq { items: others, .. }) => {
                for (index, (item, other)) in items.iter().zip(others.iter()).enumerate() {
                    let used = self.within(index, *length);
                    equal_if(self, used, item, other);
                }
            }
            (Symbol::Keyed(kind, left), Symbol::Keyed(_, right)) => {
                let always = self.core.terms.bool(true);
                let absent = Entry::bare(kind.absent(&mut self.core.terms));
                for key in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
                    let (left, right) = (left.get(key).unwrap_or(&absent), right.get(key).unwrap_or(&absent));
                    equal_if(self, always, &Symbol::Scalar(left.weight), &Symbol::Scalar(right.weight));
                    if *kind == Keyed::Map {
                        equal_if(self, left.weight, &left.value, &right.value);
                    }
                }
            }
            _ => {}
        }
        self.core.terms.all(parts)
    }

    /// Each value that the symbol may have, with the condition under which it has it. `None` past
    /// [`MAX_CASES`].
    pub(super) fn split(&mut self, symbol: &Symbol) -> Option<Vec<(Value, TermId)>> {
        if let Some(value) = self.constant_value(symbol) {
            return Some(vec![(value, self.core.terms.bool(true))]);
        }
        let mut cases = Vec::new();
        match symbol {
            Symbol::Undefined => {}
            Symbol::Scalar(term) => {
                let domain = self.core.terms.domain(*term);
                if domain.range.size() > MAX_CASES as u128 {
                    return None;
                }
                let case = |number| (scalar_value(domain.sort, number), self.core.terms.is(*term, number));
                cases.extend(domain.range.values().map(case));
            }
            Symbol::Tuple(fields) => {
                let columns = fields.iter().map(|field| self.split(field)).collect::<Option<Vec<_>>>()?;
                cases
                    .extend(self.combine(&columns)?.into_iter().map(|(row, when)| (Value::tuple(row), when)));
            }
            Symbol::Tagged { tag, payloads } => {
                let sort = self.core.terms.domain(*tag).sort;
                for (&index, fields) in payloads.iter() {
                    let has_tag = self.core.terms.is(*tag, index);
                    for (fields, when) in self.split(fields)? {
                        cases.push((tagged_value(sort, index, &fields), self.core.terms.and(has_tag, when)));
                    }
                }
            }
            Symbol::Seq { length, items } => {
                let columns = items.iter().map(|item| self.split(item)).collect::<Option<Vec<_>>>()?;
                for used in 0..=items.len() {
                    let has_length = self.core.terms.is(*length, used as i64);
                    for (row, when) in self.combine(&columns[..used])? {
                        cases.push((Value::seq(row), self.core.terms.and(has_length, when)));
                    }
                }
            }
            Symbol::Keyed(kind, entries) => {
                let columns = entries.values().map(|entry| self.split_entry(*kind, entry));
                let columns = columns.collect::<Option<Vec<_>>>()?;
                for (row, when) in self.combine(&columns)? {
                    let entries =
                        entries.keys().zip(row).map(|(key, (weight, value))| (key.clone(), weight, value));
                    cases.push((kind.assemble(entries)?, when));
                }
            }
        }
        cases.retain(|(_, when)| self.core.terms.as_bool(*when) != Some(false));
        (cases.len() <= MAX_CASES).then_some(cases)
    }

    fn split_entry(&mut self, kind: Keyed, entry: &Entry) -> Option<Vec<(Filled, TermId)>> {
        let mut cases = Vec::new();
        for (weight, has_weight) in self.split(&Symbol::Scalar(entry.weight))? {
            let weight = weight.as_int().unwrap_or((weight == Value::Bool(true)).into());
            if kind == Keyed::Map && weight > 0 {
                for (value, when) in self.split(&entry.value)? {
                    cases.push(((weight, Some(value)), self.core.terms.and(has_weight, when)));
                }
            } else if weight >= 0 {
                cases.push(((weight, None), has_weight));
            }
        }
        Some(cases)
    }

    fn combine<T: Clone>(&mut self, columns: &[Vec<(T, TermId)>]) -> Option<Vec<(Vec<T>, TermId)>> {
        columns
            .iter()
            .try_fold(1usize, |rows, column| rows.checked_mul(column.len()).filter(|&n| n <= MAX_CASES))?;
        let join = |row: Vec<(T, TermId)>| {
            let (values, conditions): (Vec<T>, Vec<TermId>) = row.into_iter().unzip();
            (values, self.core.terms.all(conditions))
        };
        Some(product(columns)?.into_iter().map(join).collect())
    }
}
