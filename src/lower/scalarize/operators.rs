//! The operators, on symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Scalarizer;
use super::symbol::{Entry, Keyed, MAX_CASES, Symbol};
use crate::ir::core::{Arithmetic, Comparison, TermId};
use crate::ir::{Binary, Fold, Interval, Shape, Unary, Value, index_of};

/// Elements, each with the condition under which it is there.
pub type Guarded = Vec<(TermId, Symbol)>;

impl Scalarizer<'_> {
    pub(super) fn condition(&mut self, symbol: &Symbol) -> TermId {
        symbol.head().unwrap_or_else(|| self.core.terms.bool(false))
    }

    pub(super) fn number(&mut self, symbol: &Symbol) -> TermId {
        symbol.head().unwrap_or_else(|| self.core.terms.int(0))
    }

    /// The elements of a set or a sequence, in order.
    pub(super) fn elements(&mut self, collection: &Symbol) -> Guarded {
        match collection {
            Symbol::Seq { length, items } => items
                .iter()
                .enumerate()
                .map(|(index, item)| (self.within(index, *length), item.clone()))
                .collect(),
            _ => collection.entries().iter().map(|(key, entry)| (entry.weight, self.lift(key))).collect(),
        }
    }

    pub(super) fn build(&mut self, shape: Shape, parts: Vec<Symbol>) -> Symbol {
        let fold = match shape {
            Shape::Tuple => return Symbol::tuple(parts),
            Shape::Variant(tag) => return self.variant(tag, parts),
            Shape::Event(channel) => return self.event(index_of(channel), parts),
            Shape::Seq => return self.sequence(parts),
            Shape::Set => Fold::Set,
            Shape::Bag => Fold::Bag,
            Shape::Map => Fold::Map,
        };
        let always = self.core.terms.bool(true);
        self.gather(fold, parts.into_iter().map(|part| (always, part)).collect())
    }

    pub(super) fn gather(&mut self, fold: Fold, bodies: Guarded) -> Symbol {
        let mut each = |join: fn(&mut Self, TermId, &Symbol) -> TermId| -> Vec<TermId> {
            bodies.iter().map(|(when, body)| join(self, *when, body)).collect()
        };
        match fold {
            Fold::Forall => {
                let parts = each(|this, when, body| {
                    let holds = this.condition(body);
                    this.core.terms.implies(when, holds)
                });
                Symbol::Scalar(self.core.terms.all(parts))
            }
            Fold::Exists => {
                let parts = each(|this, when, body| {
                    let holds = this.condition(body);
                    this.core.terms.and(when, holds)
                });
                Symbol::Scalar(self.core.terms.any(parts))
            }
            Fold::Sum => {
                let parts = each(|this, when, body| {
                    let (amount, zero) = (this.number(body), this.core.terms.int(0));
                    this.core.terms.if_else(when, amount, zero)
                });
                Symbol::Scalar(self.sum(&parts))
            }
            Fold::Seq => self.compact(bodies),
            Fold::Set => self.gather_entries(Keyed::Set, bodies),
            Fold::Bag => self.gather_entries(Keyed::Bag, bodies),
            Fold::Map => self.gather_entries(Keyed::Map, bodies),
        }
    }

    /// A balanced tree, because checkers overflow their stacks on long chains.
    fn sum(&mut self, parts: &[TermId]) -> TermId {
        match parts {
            [] => self.core.terms.int(0),
            [only] => *only,
            _ => {
                let (left, right) = parts.split_at(parts.len().div_ceil(2));
                let (left, right) = (self.sum(left), self.sum(right));
                self.core.terms.arithmetic(Arithmetic::Add, left, right)
            }
        }
    }

    /// How many of the conditions hold.
    fn count(&mut self, conditions: impl IntoIterator<Item = TermId>) -> TermId {
        let (one, zero) = (self.core.terms.int(1), self.core.terms.int(0));
        let ones: Vec<TermId> =
            conditions.into_iter().map(|when| self.core.terms.if_else(when, one, zero)).collect();
        self.sum(&ones)
    }

    fn gather_entries(&mut self, kind: Keyed, bodies: Guarded) -> Symbol {
        let mut sources: BTreeMap<Value, Guarded> = BTreeMap::new();
        for (when, body) in bodies {
            let (key, value) =
                if kind == Keyed::Map { (body.part(0), body.part(1)) } else { (body, Symbol::Undefined) };
            let Some(cases) = self.split(&key) else { return self.refuse_split() };
            for (key, has_key) in cases {
                sources.entry(key).or_default().push((self.core.terms.and(when, has_key), value.clone()));
            }
        }
        let mut entries = Vec::new();
        for (key, mut sources) in sources {
            let conditions = sources.iter().map(|&(when, _)| when);
            let weight =
                if kind == Keyed::Bag { self.count(conditions) } else { self.core.terms.any(conditions) };
            sources.reverse();
            entries.push((key, Entry { weight, value: self.select(sources) }));
        }
        self.keyed(kind, entries)
    }

    pub(super) fn refuse_split(&mut self) -> Symbol {
        self.refuse(format!("an element of a set can take more than {MAX_CASES} values"))
    }

    /// The sequence of the elements that are there.
    fn compact(&mut self, elements: Guarded) -> Symbol {
        let mut length = self.core.terms.int(0);
        let mut sources: Vec<Guarded> = Vec::new();
        for (when, element) in elements {
            sources.push(Vec::new());
            for place in self.core.terms.domain(length).range.values() {
                let is_next = self.core.terms.is(length, place);
                sources[place as usize].push((self.core.terms.and(when, is_next), element.clone()));
            }
            let added = self.count([when]);
            length = self.core.terms.arithmetic(Arithmetic::Add, length, added);
        }
        Symbol::Seq {
            length,
            items: Rc::new(sources.into_iter().map(|sources| self.select(sources)).collect()),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, operand: &Symbol) -> Symbol {
        let has_tag = |this: &mut Self, index: i64| {
            operand.head().map_or(Symbol::Undefined, |tag| Symbol::Scalar(this.core.terms.is(tag, index)))
        };
        match op {
            Unary::Negate => {
                let zero = Symbol::Scalar(self.core.terms.int(0));
                self.binary(Binary::Subtract, &zero, operand)
            }
            Unary::Field { index, .. } => operand.part(index as usize),
            Unary::Is(tag) => has_tag(self, tag.index.into()),
            Unary::IsOn(channel) => has_tag(self, index_of(channel) as i64),
            Unary::Payload(tag, index) => operand.payload(tag.index.into()).part(index as usize),
            Unary::EventField(channel, index) => {
                operand.payload(index_of(channel) as i64).part(index as usize)
            }
            Unary::Card => Symbol::Scalar(self.count(operand.entries().values().map(|entry| entry.weight))),
            Unary::Subsets => self.subsets(operand),
            Unary::Flatten => {
                let mut members = Vec::new();
                for (when, set) in self.elements(operand) {
                    members.extend(self.elements(&set).into_iter().map(|(_, member)| (when, member)));
                }
                self.gather(Fold::Set, members)
            }
            Unary::Only | Unary::Least | Unary::Greatest => {
                let mut members = self.elements(operand);
                if op == Unary::Greatest {
                    members.reverse();
                }
                self.select(members)
            }
            Unary::Length => Symbol::Scalar(self.number(operand)),
            Unary::Head => operand.part(0),
            Unary::Tail => match operand {
                Symbol::Seq { length, items } if items.len() > 1 => {
                    let one = self.core.terms.int(1);
                    let length = self.core.terms.arithmetic(Arithmetic::Subtract, *length, one);
                    Symbol::Seq { length, items: Rc::new(items[1..].to_vec()) }
                }
                _ => self.sequence(Vec::new()),
            },
            Unary::Elements | Unary::Sorted => {
                let elements = self.elements(operand);
                self.gather(if op == Unary::Sorted { Fold::Seq } else { Fold::Set }, elements)
            }
            Unary::Support | Unary::Keys => {
                let mut members = Vec::new();
                for (key, entry) in operand.entries().iter() {
                    let present = if op == Unary::Keys { entry.weight } else { self.within(0, entry.weight) };
                    members.push((key.clone(), Entry::bare(present)));
                }
                self.keyed(Keyed::Set, members)
            }
        }
    }

    fn subsets(&mut self, set: &Symbol) -> Symbol {
        let mut subsets = vec![(Vec::new(), self.core.terms.bool(true))];
        for (member, entry) in set.entries().iter() {
            if subsets.len() >= MAX_CASES {
                return self.refuse_split();
            }
            for (mut larger, when) in subsets.clone() {
                larger.push(member.clone());
                subsets.push((larger, self.core.terms.and(when, entry.weight)));
            }
        }
        self.keyed(
            Keyed::Set,
            subsets.into_iter().map(|(members, when)| (Value::set(members), Entry::bare(when))),
        )
    }

    /// `Member` and `Subset` are not here: they go by the form of their right side.
    pub(super) fn binary(&mut self, op: Binary, left: &Symbol, right: &Symbol) -> Symbol {
        let compare = |this: &mut Self, op| {
            let (left, right) = (this.number(left), this.number(right));
            Symbol::Scalar(this.core.terms.compare(op, left, right))
        };
        let calculate = |this: &mut Self, op| match (left.head(), right.head()) {
            (Some(left), Some(right)) => Symbol::Scalar(this.core.terms.arithmetic(op, left, right)),
            _ => Symbol::Undefined,
        };
        match op {
            Binary::Equal => Symbol::Scalar(self.equal(left, right)),
            Binary::Less => compare(self, Comparison::Less),
            Binary::AtMost => compare(self, Comparison::AtMost),
            Binary::Add => calculate(self, Arithmetic::Add),
            Binary::Subtract => calculate(self, Arithmetic::Subtract),
            Binary::Multiply => calculate(self, Arithmetic::Multiply),
            Binary::Divide => calculate(self, Arithmetic::Divide),
            Binary::Modulo => calculate(self, Arithmetic::Modulo),
            Binary::Range => self.range(left, right),
            Binary::Union | Binary::Intersection | Binary::Difference => {
                self.by_key(Keyed::Set, op, left, right)
            }
            Binary::BagSum | Binary::BagDifference => self.by_key(Keyed::Bag, op, left, right),
            Binary::Override => self.by_key(Keyed::Map, op, left, right),
            Binary::Remove => {
                let removed = self.build(Shape::Set, vec![right.clone()]);
                self.by_key(Keyed::Map, Binary::Difference, left, &removed)
            }
            Binary::Concat => self.concat(left, right),
            Binary::At => {
                let Symbol::Seq { items, .. } = left else { return Symbol::Undefined };
                let index = self.number(right);
                let arms = (0..)
                    .zip(items.iter())
                    .map(|(i, item)| (self.core.terms.is(index, i), item.clone()))
                    .collect();
                self.select(arms)
            }
            Binary::Count => {
                let counts: Vec<_> =
                    self.matching(left, right).into_iter().map(|(is, e)| (is, e.weight)).collect();
                let zero = self.core.terms.int(0);
                Symbol::Scalar(self.core.terms.cases(counts, zero))
            }
            Binary::Get => {
                let values =
                    self.matching(left, right).into_iter().map(|(is, entry)| (is, entry.value)).collect();
                self.select(values)
            }
            Binary::Member | Binary::Subset => Symbol::Undefined,
        }
    }

    /// The entries whose key may be `key`, each with the condition that it is.
    pub(super) fn matching(&mut self, keyed: &Symbol, key: &Symbol) -> Vec<(TermId, Entry)> {
        let entries = keyed.entries();
        if let Some(key) = self.constant_value(key) {
            return Vec::from_iter(
                entries.get(&key).map(|entry| (self.core.terms.bool(true), entry.clone())),
            );
        }
        let compare = |(candidate, entry): (&Value, &Entry)| {
            let candidate = self.lift(candidate);
            (self.equal(key, &candidate), entry.clone())
        };
        entries.iter().map(compare).collect()
    }

    pub(super) fn hull(&self, low: TermId, high: TermId) -> Interval {
        Interval::new(self.core.terms.domain(low).range.low, self.core.terms.domain(high).range.high)
    }

    fn range(&mut self, low: &Symbol, high: &Symbol) -> Symbol {
        let (low, high) = (self.number(low), self.number(high));
        let hull = self.hull(low, high);
        if hull.size() > MAX_CASES as u128 {
            return self.refuse_split();
        }
        let member = |number| {
            let term = self.core.terms.int(number);
            (Value::Int(number), Entry::bare(self.between(low, term, high)))
        };
        let members: Vec<_> = hull.values().map(member).collect();
        self.keyed(Keyed::Set, members)
    }

    /// A range as a sequence.
    pub(super) fn ascending(&mut self, low: &Symbol, high: &Symbol) -> Symbol {
        let (low, high) = (self.number(low), self.number(high));
        let longest = self.hull(low, high).size();
        if longest > MAX_CASES as u128 {
            return self.refuse_split();
        }
        let terms = &mut self.core.terms;
        let mut plus = |term, amount| {
            let amount = terms.int(amount);
            terms.arithmetic(Arithmetic::Add, term, amount)
        };
        let items = (0..longest as i64).map(|place| Symbol::Scalar(plus(low, place))).collect();
        let end = plus(high, 1);
        let (length, zero) = (terms.arithmetic(Arithmetic::Subtract, end, low), terms.int(0));
        let has_items = terms.compare(Comparison::AtMost, low, high);
        Symbol::Seq { length: terms.if_else(has_items, length, zero), items: Rc::new(items) }
    }

    fn by_key(&mut self, kind: Keyed, op: Binary, left: &Symbol, right: &Symbol) -> Symbol {
        let (left, right) = (left.entries(), right.entries());
        let absent = Entry::bare(kind.absent(&mut self.core.terms));
        let mut entries = Vec::new();
        for key in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
            let (left, right) = (left.get(key).unwrap_or(&absent), right.get(key).unwrap_or(&absent));
            let terms = &mut self.core.terms;
            let weight = match op {
                Binary::Intersection => terms.and(left.weight, right.weight),
                Binary::Difference => {
                    let kept = terms.not(right.weight);
                    terms.and(left.weight, kept)
                }
                Binary::BagSum => terms.arithmetic(Arithmetic::Add, left.weight, right.weight),
                Binary::BagDifference => {
                    let suffices = terms.compare(Comparison::AtMost, right.weight, left.weight);
                    let rest = terms.arithmetic(Arithmetic::Subtract, left.weight, right.weight);
                    terms.if_else(suffices, rest, absent.weight)
                }
                _ => terms.or(left.weight, right.weight),
            };
            let otherwise = terms.bool(true);
            let value = match kind {
                Keyed::Map => {
                    self.select(vec![(right.weight, right.value.clone()), (otherwise, left.value.clone())])
                }
                Keyed::Set | Keyed::Bag => Symbol::Undefined,
            };
            entries.push((key.clone(), Entry { weight, value }));
        }
        self.keyed(kind, entries)
    }

    fn concat(&mut self, left: &Symbol, right: &Symbol) -> Symbol {
        let (Symbol::Seq { length: front, items: first }, Symbol::Seq { length: back, items: second }) =
            (left, right)
        else {
            return Symbol::Undefined;
        };
        let mut items = Vec::new();
        for place in 0..first.len() + second.len() {
            let offsets = (place + 1).saturating_sub(second.len())..=place.min(first.len());
            let mut arms: Guarded = offsets
                .map(|offset| (self.core.terms.is(*front, offset as i64), right.part(place - offset)))
                .collect();
            arms.push((self.core.terms.bool(true), left.part(place)));
            items.push(self.select(arms));
        }
        Symbol::Seq {
            length: self.core.terms.arithmetic(Arithmetic::Add, *front, *back),
            items: Rc::new(items),
        }
    }
}
