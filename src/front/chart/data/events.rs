//! Events with all that they carry, and the system variables.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::Data;
use super::causes::{CauseId, Reason};
use super::cells::label;
use super::value::{Case, Constant, Dynamic, RecordKind};
use crate::front::chart::tree::{Descriptor, InvokeId, Service, SessionId};
use crate::ir::{EnumId, Enumeration, Lifetime, Stmt, Tag, Type, Value, VariableId, index_of};
use crate::source::Span;

pub const PROCESSOR: &str = "http://www.w3.org/TR/scxml/#SCXMLEventProcessor";
pub const SYSTEM_VARIABLES: [&str; 5] = ["_event", "_sessionid", "_name", "_ioprocessors", "_x"];

/// Beyond this many kinds of event in a session, new ones carry unknown data.
const MAX_KINDS: usize = 512;
const MAX_COMPUTED_NAME: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Platform,
    Internal,
    /// Sent by this session.
    Session(Option<SessionId>),
    /// An input: all that comes with it is unknown, for this cause.
    Outside(CauseId),
}

/// A kind of event. Only its integers vary: they travel beside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub name: Rc<str>,
    /// Why its true name is unknown, if it stands for many.
    pub vague: Option<CauseId>,
    pub origin: Origin,
    pub send_id: Option<Rc<str>>,
    /// The `<invoke>` whose child sent it.
    pub invoke: Option<InvokeId>,
    pub data: Constant,
    /// How many integers travel with it.
    pub slots: usize,
}

impl Message {
    pub fn new(name: impl Into<Rc<str>>, origin: Origin) -> Self {
        let name = name.into();
        Message {
            name,
            vague: None,
            origin,
            send_id: None,
            invoke: None,
            data: Constant::Undefined,
            slots: 0,
        }
    }
}

/// What is known of `_event` where some code runs.
#[derive(Clone, Copy, Debug)]
pub enum Trigger<'a> {
    Nothing,
    Exactly(&'a Message),
    /// With no descriptors, it may be any event, or none.
    Matching(&'a [Descriptor]),
    /// An event from this invocation.
    From(InvokeId),
}

/// One field of `_event`, or all of it.
pub(super) type Aspect = Option<Rc<str>>;

#[derive(Debug, Default)]
pub(super) struct EventVariables {
    aspects: IndexMap<Aspect, AspectVariable>,
    slots: Vec<VariableId>,
}

/// Holds what code that runs for several events sees of `_event`.
#[derive(Debug)]
struct AspectVariable {
    variable: VariableId,
    enumeration: EnumId,
    /// By variant. The first is for no event.
    values: IndexSet<Constant>,
}

pub fn session_id(session: SessionId) -> String {
    format!("session{}", index_of(session) + 1)
}

pub fn address(session: SessionId) -> String {
    format!("#_scxml_{}", session_id(session))
}

impl Data<'_> {
    /// Drops what no code reads, so that events that act alike are one.
    pub fn trim(&mut self, receiver: SessionId, mut message: Message) -> Message {
        let reads = |field| self.chart.vocabulary.reads_field(field);
        if !reads("data") {
            (message.data, message.slots) = (Constant::Undefined, 0);
        }
        message.vague = message.vague.filter(|_| reads("name"));
        message.send_id = message.send_id.filter(|_| reads("sendid"));
        message.invoke =
            message.invoke.filter(|&id| reads("invokeid") || !self.chart.invokes[id].finalize.is_empty());
        message.origin = match message.origin {
            Origin::Outside(cause) => Origin::Outside(cause),
            _ if !reads("type") && !reads("origin") && !reads("origintype") => Origin::Internal,
            Origin::Session(_) if !reads("origin") => Origin::Session(None),
            origin => origin,
        };
        let known = self.knowledge.events.get(&receiver);
        if known.is_some_and(|known| known.len() > MAX_KINDS && !known.contains(&message))
            && message.data != Constant::Undefined
        {
            message.data = Constant::Unknown(self.cause(Reason::Growing, "_event.data", Span::NONE));
            message.slots = 0;
        }
        message
    }

    /// Names that are computed from names could go on growing for ever.
    pub fn has_room_for(&self, receiver: SessionId, name: &str) -> bool {
        let known = self.knowledge.events.get(&receiver).filter(|known| known.len() > MAX_KINDS);
        let is_crowded = known.is_some_and(|known| known.iter().all(|message| *message.name != *name));
        self.chart.vocabulary.strings.contains(name) || name.len() <= MAX_COMPUTED_NAME && !is_crowded
    }

    /// The variable for an aspect, and its value where `_event` is seen as this.
    fn aspect_holding(
        &mut self,
        session: SessionId,
        aspect: &Aspect,
        seen: &Constant,
    ) -> (VariableId, Value) {
        if !self.events.entry(session).or_default().aspects.contains_key(aspect) {
            let mut names = IndexMap::from([(Constant::Undefined, "nothing".to_owned())]);
            for message in self.knowledge.events.get(&session).into_iter().flatten() {
                let record = self.record(message, aspect);
                let name = match (&record, aspect) {
                    (Constant::Record(own), Some(_)) if let [(_, only)] = &own.fields[..] => label(only),
                    _ => message.name.to_string(),
                };
                names.entry(record).or_insert(name);
            }
            let name = aspect.as_ref().map_or("_event".to_owned(), |field| format!("_event.{field}"));
            let title = self.chart.qualified(session, &format!("{name}_values"));
            let enumeration = self.model.enumerations.alloc(Enumeration::plain(
                title,
                Span::NONE,
                distinct_names(names.values()),
            ));
            let nothing = Value::Variant(Tag { enumeration, index: 0 });
            let variable = self.declare(session, &name, Type::Enum(enumeration), nothing, Lifetime::Step);
            let own = AspectVariable { variable, enumeration, values: names.into_keys().collect() };
            self.events.entry(session).or_default().aspects.insert(aspect.clone(), own);
        }
        let own = &mut self.events.entry(session).or_default().aspects[aspect];
        let index = own.values.insert_full(seen.clone()).0 as u32;
        (own.variable, Value::Variant(Tag { enumeration: own.enumeration, index }))
    }

    /// The variable for one of the integers that came with `_event`.
    pub fn event_slot(&mut self, session: SessionId, slot: usize) -> VariableId {
        for index in self.events.entry(session).or_default().slots.len()..=slot {
            let name = format!("_event_data_{}", index + 1);
            let variable = self.declare(session, &name, Type::INT, Value::Int(0), Lifetime::Step);
            self.events.entry(session).or_default().slots.push(variable);
        }
        self.events[&session].slots[slot]
    }

    /// Makes a message `_event`, if code that is shared between events reads that.
    pub fn set_event(&mut self, session: SessionId, message: &Message) -> Option<Stmt> {
        if !self.chart.vocabulary.reads_event() {
            return None;
        }
        self.knowledge.grew |= self.knowledge.events.entry(session).or_default().insert(message.clone());
        let mut updates = Vec::new();
        for aspect in self.knowledge.shared_aspects.get(&session).cloned().unwrap_or_default() {
            let (variable, value) = self.aspect_holding(session, &aspect, &self.record(message, &aspect));
            updates.push((variable, self.model.exprs.literal(value)));
        }
        (!updates.is_empty()).then_some(Stmt::Assign { updates, span: Span::NONE })
    }

    /// `_event`, with only the field that is about to be read, if that is known.
    pub(super) fn event(&mut self, session: SessionId, trigger: Trigger, aspect: &Aspect) -> Dynamic {
        self.event_reads += 1;
        let possible: IndexSet<Constant> = match trigger {
            Trigger::Nothing => [Constant::Undefined].into(),
            Trigger::Exactly(message) => [self.record(message, aspect)].into(),
            Trigger::From(invoke) => {
                let is_child = matches!(self.chart.invokes[invoke].service, Service::Chart(_));
                let is_from = |it: &&Message| {
                    if is_child { it.invoke == Some(invoke) } else { matches!(it.origin, Origin::Outside(_)) }
                };
                let known = self.knowledge.events.get(&session).into_iter().flatten();
                known.filter(is_from).map(|message| self.record(message, aspect)).collect()
            }
            Trigger::Matching(descriptors) => {
                let accepts =
                    |prefix: &str| descriptors.iter().any(|descriptor| *descriptor.prefix == *prefix);
                let known = self.knowledge.events.get(&session).into_iter().flatten();
                let matching =
                    known.filter(|it| descriptors.is_empty() || self.chart.matching(&it.name).any(accepts));
                let nothing = descriptors.is_empty().then_some(Constant::Undefined);
                nothing.into_iter().chain(matching.map(|message| self.record(message, aspect))).collect()
            }
        };
        if possible.len() <= 1 {
            return Dynamic(
                possible.into_iter().map(|only| (self.model.exprs.bool(true), Case::Is(only))).collect(),
            );
        }
        self.knowledge.grew |=
            self.knowledge.shared_aspects.entry(session).or_default().insert(aspect.clone());
        let guarded = possible.into_iter().map(|seen| {
            let (variable, value) = self.aspect_holding(session, aspect, &seen);
            (self.model.exprs.holds(variable, value), Case::Is(seen))
        });
        Dynamic(guarded.collect())
    }

    fn record(&self, message: &Message, aspect: &Aspect) -> Constant {
        let unsaid = if let Origin::Outside(cause) = message.origin {
            Constant::Unknown(cause)
        } else {
            Constant::Undefined
        };
        let (kind, origin, processor) = match message.origin {
            Origin::Platform => ("platform", unsaid.clone(), unsaid.clone()),
            Origin::Internal => ("internal", unsaid.clone(), unsaid.clone()),
            Origin::Outside(_) => ("external", unsaid.clone(), unsaid.clone()),
            Origin::Session(sender) => {
                let origin = sender.map_or(Constant::Undefined, |sender| Constant::text(&address(sender)));
                ("external", origin, Constant::text(PROCESSOR))
            }
        };
        let text = |text: Option<&Rc<str>>| text.map_or(unsaid.clone(), |text| Constant::Text(text.clone()));
        let fields = [
            ("name", message.vague.map_or_else(|| Constant::Text(message.name.clone()), Constant::Unknown)),
            ("type", Constant::text(kind)),
            ("sendid", text(message.send_id.as_ref())),
            ("origin", origin),
            ("origintype", processor),
            ("invokeid", text(message.invoke.map(|invoke| &self.chart.invokes[invoke].id))),
            ("data", message.data.clone()),
        ];
        Constant::record(
            RecordKind::Object,
            fields.into_iter().filter(|(key, _)| aspect.as_deref().is_none_or(|field| field == *key)),
        )
    }

    pub(super) fn system_variable(&self, session: SessionId, name: &str) -> Option<Constant> {
        Some(match name {
            "_sessionid" => Constant::text(&session_id(session)),
            "_name" => self.chart.sessions[session].name.clone().map_or(Constant::Undefined, Constant::Text),
            "_ioprocessors" => {
                let own =
                    Constant::record(RecordKind::Unique, [("location", Constant::text(&address(session)))]);
                Constant::record(RecordKind::Unique, [(PROCESSOR, own.clone()), ("scxml", own)])
            }
            _ => return None,
        })
    }
}

/// Names for an enumeration's variants, with a number after those that repeat.
pub fn distinct_names(names: impl IntoIterator<Item = impl Into<String>>) -> IndexSet<String> {
    let mut distinct = IndexSet::new();
    for name in names {
        let mut candidate = name.into();
        while distinct.contains(&candidate) {
            candidate = format!("{candidate} {}", distinct.len());
        }
        distinct.insert(candidate);
    }
    distinct
}
