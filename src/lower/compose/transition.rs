//! Rules under construction: their events can still be narrowed, renamed and synchronised.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Composer;
use crate::ir::interpret::Environment;
use crate::ir::interpret::process::EventId;
use crate::ir::{Action, Binary, ChannelId, Clause, Expr, ExprId, Rule, Shape, Type, Value};
use crate::source::Span;

#[derive(Clone)]
pub(super) struct Transition {
    /// Without its event.
    pub rule: Rule,
    /// Sorted, and all on one channel. An internal step has none.
    pub events: Rc<[EventId]>,
    pub fields: Fields,
}

#[derive(Clone)]
pub(super) enum Fields {
    /// The rule does the same for each of the events.
    Free,
    /// The rule's clauses settle the event. If they are not `exact`, they allow other events too.
    Bound { values: Vec<ExprId>, exact: bool },
}

impl Transition {
    pub fn is_visible(&self) -> bool {
        !self.events.is_empty() && !self.rule.hidden
    }

    /// The transition on those of its events that pass, if any do.
    pub fn filter(&self, keep: impl Fn(EventId) -> bool) -> Option<Transition> {
        self.narrowed(self.events.iter().copied().filter(|&event| keep(event)).collect())
    }

    pub fn narrowed(&self, events: Vec<EventId>) -> Option<Transition> {
        if events.is_empty() {
            return None;
        }
        let mut narrowed = self.clone();
        if events.len() < self.events.len() {
            narrowed.events = events.into();
            if let Fields::Bound { exact, .. } = &mut narrowed.fields {
                *exact = false;
            }
        }
        Some(narrowed)
    }

    fn draws(&self) -> usize {
        self.rule.clauses.iter().filter(|clause| matches!(clause, Clause::Draw { .. })).count()
    }
}

impl Composer<'_> {
    pub(super) fn channel_of(&self, transition: &Transition) -> Option<ChannelId> {
        transition.events.first().map(|&event| self.space.events[event].channel)
    }

    pub(super) fn rule(&mut self, mut transition: Transition) -> Rule {
        let Some(channel) = self.channel_of(&transition) else { return transition.rule };
        let fields = self.bind(&mut transition, channel);
        let name = match transition.events[..] {
            [only] => self.model.show_event(&self.space.events[only]),
            _ => self.model.channels[channel].name.clone(),
        };
        let name = format!("{}: {name}", transition.rule.name);
        Rule { name, event: Some(Action { channel, fields }), ..transition.rule }
    }

    /// Both at once, on the events that they share.
    pub(super) fn synchronise(&mut self, left: &Transition, right: &Transition) -> Option<Transition> {
        let (few, many) = if left.events.len() < right.events.len() { (left, right) } else { (right, left) };
        let shared = few.events.iter().copied().filter(|event| many.events.binary_search(event).is_ok());
        let shared: Vec<EventId> = shared.collect();
        let body = (!shared.is_empty()).then(|| [&left.rule.body[..], &right.rule.body].concat())?;
        // The side with fewer choices goes first, so that the other need not choose its fields.
        let rank = |side: &Transition| (matches!(side.fields, Fields::Bound { .. }), side.draws());
        let (first, second) = if rank(left) <= rank(right) { (left, right) } else { (right, left) };
        let mut joint = second.narrowed(shared)?;
        if let (
            Fields::Bound { values: given, exact: first_exact },
            Fields::Bound { values, exact: second_exact },
        ) = (&first.fields, &second.fields)
        {
            for (&field, &value) in values.iter().zip(given) {
                self.equate(&mut joint.rule.clauses, field, value);
            }
            joint.fields = Fields::Bound { values: given.clone(), exact: *first_exact && *second_exact };
        }
        joint.rule = Rule {
            name: match left.rule.name == right.rule.name {
                true => left.rule.name.clone(),
                false => format!("{}, {}", left.rule.name, right.rule.name),
            },
            span: if left.rule.span.is_none() { right.rule.span } else { left.rule.span },
            scope: self.common_scope(left.rule.scope, right.rule.scope),
            clauses: [&first.rule.clauses[..], &joint.rule.clauses].concat(),
            body,
            ..joint.rule
        };
        Some(joint)
    }

    /// The transition under other names: `pairs` gives each of its events with a new name.
    pub(super) fn rename(
        &mut self,
        transition: &Transition,
        pairs: Vec<(EventId, EventId)>,
    ) -> Vec<Transition> {
        let is_free = matches!(transition.fields, Fields::Free);
        let mut groups = indexmap::IndexMap::<_, (Vec<EventId>, BTreeSet<EventId>)>::new();
        for (from, to) in pairs {
            let (old, new) = (&self.space.events[from], &self.space.events[to]);
            // A rule that reads its fields needs a copy for each event whose fields change.
            let apart = (!is_free && old.fields != new.fields).then_some(from);
            let group = groups.entry((new.channel, apart)).or_default();
            group.0.push(from);
            group.1.insert(to);
        }
        let mut renamed = Vec::new();
        for ((_, apart), (mut from, to)) in groups {
            from.dedup();
            let Some(mut copy) = transition.narrowed(from) else { continue };
            if let Some(event) = apart {
                self.bind(&mut copy, self.space.events[event].channel);
                copy.fields = Fields::Free;
            }
            renamed.push(Transition { events: to.into_iter().collect(), ..copy });
        }
        renamed
    }

    /// Adds the clauses that keep a transition to its events, and gives the fields.
    fn bind(&mut self, transition: &mut Transition, channel: ChannelId) -> Vec<ExprId> {
        let given = match &transition.fields {
            Fields::Bound { values, exact: true } => return values.clone(),
            Fields::Bound { values, exact: false } => Some(values),
            Fields::Free => None,
        };
        let rows: Vec<Vec<Value>> =
            transition.events.iter().map(|&event| self.space.events[event].fields.clone()).collect();
        let clauses = &mut transition.rule.clauses;
        let (mut fields, mut combinations) = (Vec::new(), 1usize);
        for (index, whole) in self.model.channels[channel].fields.clone().into_iter().enumerate() {
            let column: BTreeSet<Value> = rows.iter().map(|row| row[index].clone()).collect();
            combinations = combinations.saturating_mul(column.len());
            let given = given.map(|values| values[index]);
            if let (1, Some(only)) = (column.len(), column.first()) {
                let only = self.model.exprs.literal(only.clone());
                given.into_iter().for_each(|field| self.equate(clauses, field, only));
                fields.push(only);
                continue;
            }
            let set = self.set(column, whole);
            fields.push(given.unwrap_or_else(|| {
                let name = format!("{}_{}", self.model.channels[channel].name, index + 1);
                let local = self.model.local(name, Span::NONE, Type::Any);
                clauses.push(Clause::Draw { local, from: set });
                self.model.exprs.local(local)
            }));
            if let Some(field) = given.filter(|_| set != whole) {
                clauses.push(Clause::require(self.model.exprs.binary(Binary::Member, field, set)));
            }
        }
        if combinations > rows.len() {
            let exprs = &mut self.model.exprs;
            let mut alternatives = Vec::new();
            for row in rows {
                let equal = |(&field, value)| {
                    let value = exprs.literal(value);
                    exprs.equal(field, value)
                };
                let equalities: Vec<ExprId> = fields.iter().zip(row).map(equal).collect();
                alternatives.push(exprs.all(equalities));
            }
            clauses.push(Clause::require(exprs.any(alternatives)));
        }
        fields
    }

    /// An expression for some values of a field.
    fn set(&mut self, values: BTreeSet<Value>, whole: ExprId) -> ExprId {
        let all = self.interpreter.evaluate(whole, &mut Environment::default());
        let exprs = &mut self.model.exprs;
        match (values.first(), values.last()) {
            _ if matches!(all, Ok(Value::Set(all)) if *all == values) => whole,
            (Some(&Value::Int(low)), Some(&Value::Int(high)))
                if high.abs_diff(low) + 1 == values.len() as u64 =>
            {
                let (low, high) = (exprs.int(low), exprs.int(high));
                exprs.binary(Binary::Range, low, high)
            }
            _ => {
                let members: Vec<ExprId> = values.into_iter().map(|value| exprs.literal(value)).collect();
                exprs.build(Shape::Set, members)
            }
        }
    }

    /// Makes the clauses require `field = value`; a field that they drew is no longer a choice.
    fn equate(&mut self, clauses: &mut Vec<Clause>, field: ExprId, value: ExprId) {
        let exprs = &mut self.model.exprs;
        let drawn = clauses.iter().enumerate().find_map(|(position, &clause)| match clause {
            Clause::Draw { local, from } if exprs[field] == Expr::Local(local) => {
                Some((position, local, from))
            }
            _ => None,
        });
        match drawn {
            Some((position, local, from)) => {
                let is_offered = Clause::require(exprs.binary(Binary::Member, field, from));
                clauses.splice(position..=position, [Clause::Let { local, value }, is_offered]);
            }
            None => clauses.push(Clause::require(exprs.equal(field, value))),
        }
    }
}
