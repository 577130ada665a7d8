//! Objects and arrays: their fields are places of their own, and references to them are constants.

use std::rc::Rc;

use indexmap::IndexSet;

use super::Place;
use super::causes::{CauseId, Reason};
use super::evaluate::Evaluation;
use super::logic::Logic;
use super::value::{Case, Constant, Dynamic, Object, RecordKind};
use crate::front::chart::script::ast::{Excerpt, Operator};
use crate::ir::ExprId;

/// How many kinds of event one `<send>` may make by its data, and how deep that data may nest.
const MAX_VARIANTS: usize = 64;
const MAX_DEPTH: usize = 6;
/// An object that would get more fields than this, by keys that code computes, is unknown.
const MAX_KEYS: usize = 1024;
/// So is an array that grows by more than this while the chart runs.
const MAX_GROWTH: usize = 8;

pub const LENGTH: &str = "length";

pub(super) struct Fresh {
    pub at: Excerpt,
    pub is_array: bool,
    pub keys: IndexSet<Rc<str>>,
}

impl Evaluation<'_, '_> {
    pub fn object(&mut self, fields: Vec<(Rc<str>, Dynamic)>, is_array: bool, at: &Excerpt) -> Dynamic {
        let object = Object::Fresh(self.fresh.len());
        let keys = fields.iter().map(|(key, _)| key.clone()).collect();
        self.fresh.push(Fresh { at: at.clone(), is_array, keys });
        for (key, value) in fields {
            self.define(Place::Field(object, key), value, at);
        }
        self.constant(Constant::Object(object))
    }

    pub(super) fn array(&mut self, items: Vec<Dynamic>, at: &Excerpt) -> Dynamic {
        let length = (LENGTH.into(), self.constant(Constant::Int(items.len() as i64)));
        let fields = items.into_iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
        self.object(fields.chain([length]).collect(), true, at)
    }

    pub(super) fn description(&self, object: Object) -> (&IndexSet<Rc<str>>, bool) {
        match object {
            Object::Fresh(index) => (&self.fresh[index].keys, self.fresh[index].is_array),
            Object::Kept(index) => {
                let kept = &self.data.knowledge.objects[index];
                (&kept.keys, kept.is_array)
            }
        }
    }

    /// Its keys, and whether it is an array, if it is an object of either sort.
    pub(super) fn keys(&self, constant: &Constant) -> Option<(Vec<Rc<str>>, bool)> {
        match constant {
            Constant::Object(object) => {
                let (keys, is_array) = self.description(*object);
                Some((keys.iter().cloned().collect(), is_array))
            }
            Constant::Record(record) => Some((
                record.fields.iter().map(|(key, _)| key.clone()).collect(),
                record.kind == RecordKind::Array,
            )),
            _ => None,
        }
    }

    pub(super) fn field(&mut self, owner: &Constant, key: &str, at: &Excerpt) -> Dynamic {
        match owner {
            Constant::Object(object) if self.description(*object).0.contains(key) => {
                self.load(&Place::Field(*object, key.into()))
            }
            Constant::Object(object) => self.load(&Place::Rest(*object)),
            Constant::Record(record) => match record.fields.iter().rfind(|(known, _)| **known == *key) {
                Some((_, Constant::Unknown(cause))) => {
                    let cause = self.member_of_unknown(*cause, at);
                    self.only(Case::unknown(cause))
                }
                Some((_, value)) => self.constant(value.clone()),
                // The host may have more event processors than SCXML's own.
                None if record.kind == RecordKind::Unique => self.unknown(Reason::HostName, at),
                None => self.constant(Constant::Undefined),
            },
            Constant::Text(text) if text.is_ascii() => match key.parse::<usize>() {
                Ok(index) => {
                    self.constant(text.get(index..=index).map_or(Constant::Undefined, Constant::text))
                }
                Err(_) if key == LENGTH => self.constant(Constant::Int(text.len() as i64)),
                Err(_) => self.constant(Constant::Undefined),
            },
            _ => self.unknown(Reason::Unsupported, at),
        }
    }

    /// The hint for what comes from outside should name the very member that is read.
    fn member_of_unknown(&mut self, cause: CauseId, at: &Excerpt) -> CauseId {
        use Reason::*;
        match self.data.knowledge.causes[cause].reason {
            reason @ (Payload | Forwarded | AnyEvent | ErrorDetails) if at.text().starts_with("_event") => {
                self.because(reason, at)
            }
            _ => cause,
        }
    }

    /// Applies an operation to each key. An index that has many values is tried on the known keys.
    fn each_key(
        &mut self,
        owner: &Constant,
        key: Dynamic,
        at: &Excerpt,
        mut apply: impl FnMut(&mut Self, Result<Rc<str>, Option<CauseId>>) -> Dynamic,
    ) -> Dynamic {
        self.each(key, |this, key| match (key, this.keys_if_indexed(owner)) {
            (Case::Int(index), Some(keys)) if this.data.integers(index, true).is_none() => {
                let mut cases: Vec<_> =
                    keys.into_iter().map(|n| (this.is(index, n), Case::Is(Constant::Int(n)))).collect();
                let known = this.data.model.exprs.any(cases.iter().map(|&(guard, _)| guard));
                cases.push((this.exprs().not(known), Case::Is(Constant::Undefined)));
                this.each(Dynamic(cases), |this, key| match key {
                    Case::Is(Constant::Int(index)) => apply(this, Ok(index.to_string().into())),
                    _ => apply(this, Err(None)),
                })
            }
            (key, _) => {
                let key = this.only(key);
                this.each_constant(key, at, |this, key| match (key.spelling(), key) {
                    (Some(key), _) => apply(this, Ok(key)),
                    (None, Constant::Unknown(cause)) => apply(this, Err(Some(cause))),
                    (None, _) => {
                        let cause = this.because(Reason::Unsupported, at);
                        apply(this, Err(Some(cause)))
                    }
                })
            }
        })
    }

    fn keys_if_indexed(&self, owner: &Constant) -> Option<Vec<i64>> {
        Some(self.keys(owner)?.0.iter().filter_map(|key| key.parse().ok()).collect())
    }

    pub(super) fn member(&mut self, owner: Dynamic, key: Dynamic, at: &Excerpt) -> Dynamic {
        let value = self.each(owner, |this, owner| match owner {
            Case::Is(Constant::Unknown(cause)) => {
                let cause = this.member_of_unknown(cause, at);
                this.risk(cause);
                this.only(Case::unknown(cause))
            }
            Case::Is(owner) if owner.is_nullish() && this.dialect().coerces() => this.throw(),
            Case::Is(owner) => this.each_key(&owner, key.clone(), at, |this, key| match key {
                Ok(key) => this.field(&owner, &key, at),
                Err(None) => this.field(&owner, "-", at),
                Err(Some(cause)) => this.only(Case::unknown(cause)),
            }),
            Case::Bool(_) | Case::Int(_) => this.constant(Constant::Undefined),
        });
        if self.dialect().coerces() {
            return value;
        }
        // Another language may fail on a missing member, or count a negative index from the end.
        self.each(value, |this, case| match case {
            Case::Is(Constant::Undefined) => this.unknown(Reason::Unsupported, at),
            _ => this.only(case),
        })
    }

    pub(super) fn set_member(&mut self, owner: Dynamic, key: Dynamic, value: Dynamic, at: &Excerpt) {
        self.each(owner, |this, owner| {
            match owner {
                Case::Is(Constant::Object(object)) => {
                    this.each_key(&Constant::Object(object), key.clone(), at, |this, key| {
                        match key {
                            Ok(key) => this.set_field(object, key, value.clone(), at),
                            Err(cause) => {
                                let cause = cause.unwrap_or_else(|| this.because(Reason::Growing, at));
                                this.forget_object(object, cause, at);
                            }
                        }
                        Dynamic::default()
                    });
                }
                Case::Is(Constant::Record(_)) => this.change_record(at),
                Case::Is(Constant::Unknown(cause)) => {
                    this.risk(cause);
                    let key = key.constant(&this.data.model.exprs).and_then(|key| key.spelling());
                    this.forget_members(key, cause, at);
                }
                Case::Is(owner) if owner.is_nullish() => drop(this.throw()),
                _ => {}
            }
            Dynamic::default()
        });
    }

    pub(super) fn change_record(&mut self, at: &Excerpt) {
        if self.data.knowledge.changes_records.is_none() {
            self.data.knowledge.changes_records = Some(self.because(Reason::Aliased, at));
            self.data.knowledge.grew = true;
        }
    }

    fn set_field(&mut self, object: Object, key: Rc<str>, value: Dynamic, at: &Excerpt) {
        let (keys, is_array) = self.description(object);
        let is_new = !keys.contains(&key);
        let room = match object {
            Object::Kept(index) if is_array && !self.setting.starting => {
                self.data.knowledge.objects[index].first_keys + MAX_GROWTH
            }
            _ => MAX_KEYS,
        };
        if is_array && *key == *LENGTH || is_new && keys.len() >= room {
            let cause = self.because(Reason::Growing, at);
            return self.forget_object(object, cause, at);
        }
        let place = Place::Field(object, key.clone());
        if is_new {
            let absent = self.held(&Place::Rest(object));
            self.define(place.clone(), absent, at);
            match object {
                Object::Fresh(index) => self.fresh[index].keys.insert(key.clone()),
                Object::Kept(index) => {
                    self.data.knowledge.grew = true;
                    self.data.knowledge.objects[index].keys.insert(key.clone())
                }
            };
        }
        self.store(place, value, at);
        if let (true, Ok(index)) = (is_array, key.parse::<u32>()) {
            let place = Place::Field(object, LENGTH.into());
            let (length, needed) = (self.load(&place), self.constant(Constant::Int(i64::from(index) + 1)));
            let short = self.binary(Operator::Less, length, needed.clone(), at);
            let short = self.truth(short, at);
            self.when(short, |this| this.store(place, needed, at));
        }
    }

    /// The length of an array, and each element that it may have.
    pub fn elements(&mut self, array: &Constant, at: &Excerpt) -> Option<(Dynamic, Vec<Dynamic>)> {
        self.keys(array).filter(|(_, is_array)| *is_array)?;
        let length = self.field(array, LENGTH, at);
        let count = self.keys_if_indexed(array)?.into_iter().max().map_or(0, |last| last + 1);
        if self.spend(count as usize, at).is_some() {
            return Some((self.unknown(Reason::Growing, at), Vec::new()));
        }
        Some((length, (0..count).map(|index| self.field(array, &index.to_string(), at)).collect()))
    }

    /// Each constant that a value may be once it is copied into an event. Integers that vary go to `slots`.
    pub fn freeze(
        &mut self,
        value: Dynamic,
        slots: &mut Vec<ExprId>,
        at: &Excerpt,
    ) -> Vec<(ExprId, Constant)> {
        let mut variants = self.freeze_within(value, slots, at, MAX_DEPTH);
        if variants.len() > MAX_VARIANTS {
            variants = vec![(self.exprs().bool(true), Constant::Unknown(self.because(Reason::Growing, at)))];
        }
        variants
    }

    fn freeze_within(
        &mut self,
        value: Dynamic,
        slots: &mut Vec<ExprId>,
        at: &Excerpt,
        depth: usize,
    ) -> Vec<(ExprId, Constant)> {
        let mut variants = Vec::new();
        for (guard, case) in value.0 {
            let always = self.exprs().bool(true);
            let inner = match case {
                Case::Int(number) if self.exprs().as_int(number).is_none() => {
                    let idle = self.exprs().int(0);
                    slots.push(self.exprs().if_else(guard, number, idle));
                    vec![(always, Constant::Slot(slots.len() - 1))]
                }
                Case::Is(owner @ (Constant::Object(_) | Constant::Record(_))) if depth > 0 => {
                    self.freeze_object(&owner, slots, at, depth - 1)
                }
                Case::Is(Constant::Unknown(cause)) => {
                    vec![(always, Constant::Unknown(self.data.forwarded(cause)))]
                }
                Case::Is(Constant::Object(_) | Constant::Record(_) | Constant::Function(..)) => {
                    vec![(always, Constant::Unknown(self.because(Reason::Unsupported, at)))]
                }
                other => self.enumerate(Dynamic(vec![(always, other)]), at),
            };
            variants
                .extend(inner.into_iter().map(|(way, constant)| (self.exprs().both(guard, way), constant)));
        }
        variants.retain(|(guard, _)| !self.data.model.exprs.is_false(*guard));
        variants
    }

    fn freeze_object(
        &mut self,
        owner: &Constant,
        slots: &mut Vec<ExprId>,
        at: &Excerpt,
        depth: usize,
    ) -> Vec<(ExprId, Constant)> {
        let (keys, is_array) = self.keys(owner).unwrap_or_default();
        let always = self.exprs().bool(true);
        let rest = self.field(owner, "-", at).constant(&self.data.model.exprs);
        if rest != Some(Constant::Undefined) || self.spend(keys.len(), at).is_some() {
            return vec![(always, Constant::Unknown(self.because(Reason::Aliased, at)))];
        }
        let mut records = vec![(always, Vec::new())];
        for key in &keys {
            let value = self.field(owner, key, at);
            let mut variants = self.freeze_within(value, slots, at, depth);
            if records.len() * variants.len() > MAX_VARIANTS {
                variants = vec![(always, Constant::Unknown(self.because(Reason::Growing, at)))];
            }
            let mut longer = Vec::new();
            for (guard, fields) in records {
                for (way, constant) in &variants {
                    let guard = self.exprs().both(guard, *way);
                    if !self.exprs().is_false(guard) {
                        longer.push((guard, [&fields[..], &[(&**key, constant.clone())]].concat()));
                    }
                }
            }
            records = longer;
        }
        let kind = if is_array { RecordKind::Array } else { RecordKind::Object };
        records.into_iter().map(|(guard, fields)| (guard, Constant::record(kind, fields))).collect()
    }

    /// A copy that shares no object with the original.
    pub fn copy(&mut self, value: Dynamic, at: &Excerpt) -> Dynamic {
        self.copy_within(value, at, MAX_DEPTH)
    }

    fn copy_within(&mut self, value: Dynamic, at: &Excerpt, depth: usize) -> Dynamic {
        self.each(value, |this, case| {
            let Case::Is(owner @ Constant::Object(original)) = case else { return this.only(case) };
            let (keys, is_array) = this.keys(&owner).unwrap_or_default();
            if depth == 0 || this.spend(keys.len(), at).is_some() {
                return this.unknown(Reason::Growing, at);
            }
            let mut fields = Vec::new();
            for key in keys {
                let value = this.field(&owner, &key, at);
                fields.push((key, this.copy_within(value, at, depth - 1)));
            }
            let rest = this.load(&Place::Rest(original));
            this.define(Place::Rest(Object::Fresh(this.fresh.len())), rest, at);
            this.object(fields, is_array, at)
        })
    }
}
