//! How a value of a finite type is kept in scalars, one representation to a value: a bit for each
//! possible member of a set, a count for each of a bag, a length and slots for a sequence. Places
//! that are not in use hold the simplest value of their range.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Scalarizer;
use super::symbol::{Entry, Keyed, MAX_CASES, Symbol};
use crate::ir::core::{
    Comparison, Domain, Parameter, ParameterId, Slot, SlotId, Sort, Term, TermId, Terms, Valuation,
};
use crate::ir::{Interval, Lifetime, ScopeId, Type, Value, VariableId, index_of};

/// What the scalars of a layout are.
pub enum Storage<'a> {
    Slots { scope: ScopeId, lifetime: Lifetime },
    Parameters(&'a mut Vec<ParameterId>),
}

/// Reads a model's variables back from a valuation of its core.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    pub(super) variables: BTreeMap<VariableId, Symbol>,
}

impl Layouts {
    /// `None` for a variable that the core does not keep.
    pub fn read(&self, terms: &Terms, variable: VariableId, valuation: &Valuation) -> Option<Value> {
        let read = reader(terms, |slot| valuation.get(index_of(slot)).copied());
        self.variables.get(&variable)?.value(terms, &read)
    }

    pub fn slots(&self, terms: &Terms, variable: VariableId) -> Vec<SlotId> {
        let mut slots = Vec::new();
        self.variables.get(&variable).into_iter().for_each(|layout| {
            layout.map_terms(&mut |term| {
                slots.extend(if let Term::Slot(slot) = terms[term] { Some(slot) } else { None });
                term
            });
        });
        slots
    }

    /// The fullest values of a variable whose slots keep to these ranges: one with the least numbers in
    /// it, and one with the greatest.
    pub fn extremes(
        &self,
        terms: &Terms,
        variable: VariableId,
        range: impl Fn(SlotId) -> Interval,
    ) -> Option<[Value; 2]> {
        let layout = self.variables.get(&variable)?;
        let low = reader(terms, |slot| Some(range(slot).low));
        let high = reader(terms, |slot| Some(range(slot).high));
        Some([layout.value_by(terms, &high, &low)?, layout.value(terms, &high)?])
    }
}

fn reader(terms: &Terms, read: impl Fn(SlotId) -> Option<i64>) -> impl Fn(TermId) -> Option<i64> {
    move |term| if let Term::Slot(slot) = terms[term] { read(slot) } else { terms.as_constant(term) }
}

impl Scalarizer<'_> {
    pub(super) fn scalar(&mut self, name: &str, domain: Domain, storage: &mut Storage<'_>) -> TermId {
        if domain.range.size() <= 1 {
            return self.core.terms.constant(domain.sort, domain.range.low);
        }
        let name = name.to_owned();
        match storage {
            &mut Storage::Slots { scope, lifetime } => {
                let initial = domain.range.simplest();
                let slot = self.core.slots.alloc(Slot { name, scope, domain, initial, lifetime });
                self.core.terms.slot(slot, domain)
            }
            Storage::Parameters(parameters) => {
                let parameter = self.core.parameters.alloc(Parameter { name, domain });
                parameters.push(parameter);
                self.core.terms.parameter(parameter, domain)
            }
        }
    }

    /// Fresh scalars for a value of the type.
    pub(super) fn lay_out(&mut self, name: &str, ty: &Type, storage: &mut Storage<'_>) -> Symbol {
        if self.core.slots.len() + self.core.parameters.len() > MAX_CASES {
            return self.refuse(format!("`{name}` needs more than {MAX_CASES} scalars"));
        }
        let up_to = |high: usize| Interval::new(0, high as i64);
        match ty {
            Type::Bool => Symbol::Scalar(self.scalar(name, Domain::BOOL, storage)),
            Type::Int(Some(range)) => Symbol::Scalar(self.scalar(name, Domain::int(*range), storage)),
            Type::Enum(enumeration) => {
                let variants = &self.model.enumerations[*enumeration].variants;
                let domain =
                    Domain { sort: Sort::Enum(*enumeration), range: up_to(variants.len().saturating_sub(1)) };
                let tag = self.scalar(name, domain, storage);
                if !self.has_fields[index_of(*enumeration)] {
                    return Symbol::Scalar(tag);
                }
                let payloads = (0..).zip(variants).map(|(index, variant)| {
                    (
                        index,
                        self.lay_out_fields(&format!("{name}_{}", variant.name), &variant.fields, storage),
                    )
                });
                Symbol::Tagged { tag, payloads: Rc::new(payloads.collect()) }
            }
            Type::Tuple(fields) => self.lay_out_fields(name, fields, storage),
            Type::Seq { element, capacity: Some(capacity) } if *capacity as usize <= MAX_CASES => {
                let length =
                    self.scalar(&format!("{name}_length"), Domain::int(up_to(*capacity as usize)), storage);
                let items =
                    (1..=*capacity).map(|place| self.lay_out(&format!("{name}_{place}"), element, storage));
                Symbol::Seq { length, items: Rc::new(items.collect()) }
            }
            Type::Set(element) => {
                self.lay_out_entries(name, Keyed::Set, element, Domain::BOOL, None, storage)
            }
            Type::Bag { element, capacity: Some(capacity) } => {
                let count = Domain::int(up_to(*capacity as usize));
                self.lay_out_entries(name, Keyed::Bag, element, count, None, storage)
            }
            Type::Map { key, value } => {
                self.lay_out_entries(name, Keyed::Map, key, Domain::BOOL, Some(value), storage)
            }
            Type::Int(None) | Type::Seq { .. } | Type::Bag { .. } | Type::Event | Type::Any => self.refuse(
                format!("`{name}` ranges over {}, which has no finite form", self.model.show_type(ty)),
            ),
        }
    }

    fn lay_out_fields(&mut self, name: &str, fields: &[Type], storage: &mut Storage<'_>) -> Symbol {
        if let [only] = fields {
            return Symbol::tuple([self.lay_out(name, only, storage)]);
        }
        Symbol::tuple(
            (1..).zip(fields).map(|(place, ty)| self.lay_out(&format!("{name}_{place}"), ty, storage)),
        )
    }

    fn lay_out_entries(
        &mut self,
        name: &str,
        kind: Keyed,
        key: &Type,
        weight: Domain,
        value: Option<&Type>,
        storage: &mut Storage<'_>,
    ) -> Symbol {
        let Some(keys) = self.model.values(key).filter(|keys| keys.len() <= MAX_CASES) else {
            return self.refuse(format!("`{name}` has more than {MAX_CASES} possible elements"));
        };
        let mut entries = Vec::new();
        for key in keys {
            let name = self.name_with(name, &key);
            let entry = match value {
                None => Entry::bare(self.scalar(&name, weight, storage)),
                Some(value) => Entry {
                    weight: self.scalar(&format!("{name}_defined"), weight, storage),
                    value: self.lay_out(&name, value, storage),
                },
            };
            entries.push((key, entry));
        }
        self.keyed(kind, entries)
    }

    /// A name for the part of `name` that belongs to a value: `birthday_Ann_May`.
    pub(super) fn name_with(&self, name: &str, value: &Value) -> String {
        let shown = self.model.show(value).replace('-', "minus");
        let words = shown.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.fold(name.to_owned(), |name, word| format!("{name}_{word}"))
    }

    /// Pairs each scalar of a layout with what it holds when the layout holds `value`.
    pub(super) fn fill(&mut self, layout: &Symbol, value: &Symbol) -> Vec<(TermId, TermId)> {
        let mut pairs = Vec::new();
        let always = self.core.terms.bool(true);
        self.fill_if(always, layout, value, &mut pairs);
        pairs.retain(|&(scalar, _)| self.core.terms.as_constant(scalar).is_none());
        pairs
    }

    fn fill_if(&mut self, used: TermId, layout: &Symbol, value: &Symbol, pairs: &mut Vec<(TermId, TermId)>) {
        let mut head = None;
        if let Some(scalar) = layout.head() {
            let domain = self.core.terms.domain(scalar);
            let unused = self.core.terms.constant(domain.sort, domain.range.simplest());
            let given = value.head().unwrap_or(unused);
            pairs.push((scalar, self.core.terms.if_else(used, given, unused)));
            head = Some(given);
        }
        match (layout, head) {
            (Symbol::Tuple(fields), _) => {
                fields
                    .iter()
                    .enumerate()
                    .for_each(|(i, field)| self.fill_if(used, field, &value.part(i), pairs));
            }
            (Symbol::Tagged { payloads, .. }, Some(tag)) => {
                for (&index, fields) in payloads.iter() {
                    let has_tag = self.core.terms.is(tag, index);
                    let used = self.core.terms.and(used, has_tag);
                    self.fill_if(used, fields, &value.payload(index), pairs);
                }
            }
            (Symbol::Seq { items, .. }, Some(length)) => {
                for (index, item) in items.iter().enumerate() {
                    let within = self.within(index, length);
                    let used = self.core.terms.and(used, within);
                    self.fill_if(used, item, &value.part(index), pairs);
                }
            }
            (Symbol::Keyed(kind, places), _) => {
                let (entries, absent) = (value.entries(), Entry::bare(kind.absent(&mut self.core.terms)));
                for (key, place) in places.iter() {
                    let entry = entries.get(key).unwrap_or(&absent);
                    self.fill_if(used, &Symbol::Scalar(place.weight), &Symbol::Scalar(entry.weight), pairs);
                    if *kind == Keyed::Map {
                        let used = self.core.terms.and(used, entry.weight);
                        self.fill_if(used, &place.value, &entry.value, pairs);
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether the value is of the type.
    pub(super) fn admits(&mut self, ty: &Type, value: &Symbol) -> TermId {
        let mut parts = Vec::new();
        match (ty, value) {
            (Type::Int(Some(range)), Symbol::Scalar(term)) => parts.push(self.in_range(*term, *range)),
            (Type::Tuple(types), _) => parts.extend(self.admits_fields(types, value)),
            (Type::Enum(enumeration), Symbol::Tagged { tag, payloads }) => {
                for (&index, fields) in payloads.iter() {
                    let types = &self.model.enumerations[*enumeration].variants[index as usize].fields;
                    let (has_tag, admitted) =
                        (self.core.terms.is(*tag, index), self.admits_fields(types, fields));
                    parts.extend(
                        admitted.into_iter().map(|admitted| self.core.terms.implies(has_tag, admitted)),
                    );
                }
            }
            (Type::Seq { element, capacity }, Symbol::Seq { length, items }) => {
                parts.extend(capacity.map(|capacity| self.at_most(*length, capacity.into())));
                for (index, item) in items.iter().enumerate() {
                    let (used, admitted) = (self.within(index, *length), self.admits(element, item));
                    parts.push(self.core.terms.implies(used, admitted));
                }
            }
            (
                Type::Set(key) | Type::Bag { element: key, .. } | Type::Map { key, .. },
                Symbol::Keyed(_, entries),
            ) => {
                for (member, entry) in entries.iter() {
                    if !self.model.admits(key, member) {
                        parts.push(self.core.terms.is(entry.weight, 0));
                    } else if let Some(capacity) = ty.capacity() {
                        parts.push(self.at_most(entry.weight, capacity.into()));
                    } else if let Type::Map { value, .. } = ty {
                        let admitted = self.admits(value, &entry.value);
                        parts.push(self.core.terms.implies(entry.weight, admitted));
                    }
                }
            }
            _ => {}
        }
        self.core.terms.all(parts)
    }

    fn admits_fields(&mut self, types: &[Type], fields: &Symbol) -> Vec<TermId> {
        types.iter().enumerate().map(|(index, ty)| self.admits(ty, &fields.part(index))).collect()
    }

    fn at_most(&mut self, term: TermId, high: i64) -> TermId {
        let high = self.core.terms.int(high);
        self.core.terms.compare(Comparison::AtMost, term, high)
    }

    fn in_range(&mut self, term: TermId, range: Interval) -> TermId {
        let (low, high) = (self.core.terms.int(range.low), self.core.terms.int(range.high));
        self.between(low, term, high)
    }

    pub(super) fn between(&mut self, low: TermId, term: TermId, high: TermId) -> TermId {
        let above = self.core.terms.compare(Comparison::AtMost, low, term);
        let below = self.core.terms.compare(Comparison::AtMost, term, high);
        self.core.terms.and(above, below)
    }
}
