//! Events, sets of them and relations between them, each kept once and known by a number.

use std::ops::Index;

use super::term::Pool;
use crate::ir::interpret::operators::{elements, misuse, pair};
use crate::ir::{ChannelId, ErrorSite, Event, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SetId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelationId(u32);

/// Both lists are sorted. Whole channels are not listed: they may be infinite.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct EventSet {
    pub channels: Vec<ChannelId>,
    pub events: Vec<EventId>,
}

#[derive(Default)]
pub struct Events {
    events: Pool<Event>,
    sets: Pool<EventSet>,
    /// Sorted, and the same for its inverse.
    relations: Pool<[Vec<(EventId, EventId)>; 2]>,
}

impl Events {
    pub fn event(&mut self, event: Event) -> EventId {
        EventId(self.events.insert_full(event).0 as u32)
    }

    pub(super) fn set(&mut self, EventSet { channels, events }: EventSet) -> SetId {
        let channels = sorted(channels);
        let events =
            sorted(events.into_iter().filter(|&event| channels.binary_search(&self[event].channel).is_err()));
        SetId(self.sets.insert_full(EventSet { channels, events }).0 as u32)
    }

    pub(super) fn members(&self, set: SetId) -> &EventSet {
        &self.sets[set.0 as usize]
    }

    fn relation(&mut self, pairs: Vec<(EventId, EventId)>) -> RelationId {
        let inverse = sorted(pairs.iter().map(|&(from, to)| (to, from)));
        RelationId(self.relations.insert_full([sorted(pairs), inverse]).0 as u32)
    }

    fn event_of(&mut self, value: &Value) -> Result<EventId, ErrorSite> {
        let Value::Event(event) = value else { return Err(misuse()) };
        Ok(self.event((**event).clone()))
    }

    pub(super) fn events_of(&mut self, set: &Value) -> Result<Vec<EventId>, ErrorSite> {
        elements(set).ok_or_else(misuse)?.into_iter().map(|member| self.event_of(member)).collect()
    }

    pub(super) fn relation_of(&mut self, value: &Value) -> Result<RelationId, ErrorSite> {
        let mut pairs = Vec::new();
        for member in elements(value).ok_or_else(misuse)? {
            let (from, to) = pair(member)?;
            pairs.push((self.event_of(&from)?, self.event_of(&to)?));
        }
        Ok(self.relation(pairs))
    }

    pub(super) fn is_empty(&self, set: SetId) -> bool {
        let EventSet { channels, events } = self.members(set);
        channels.is_empty() && events.is_empty()
    }

    pub fn contains(&self, set: SetId, event: EventId) -> bool {
        let EventSet { channels, events } = self.members(set);
        (!channels.is_empty() && channels.binary_search(&self[event].channel).is_ok())
            || events.binary_search(&event).is_ok()
    }

    pub(super) fn union(&mut self, left: SetId, right: SetId) -> SetId {
        let (left, right) = (self.members(left), self.members(right));
        self.set(EventSet {
            channels: [&left.channels[..], &right.channels].concat(),
            events: [&left.events[..], &right.events].concat(),
        })
    }

    pub(super) fn intersection(&mut self, left: SetId, right: SetId) -> SetId {
        let (own, other) = (self.members(left), self.members(right));
        let channels = own.channels.iter().copied().filter(|channel| other.channels.contains(channel));
        let listed = own.events.iter().chain(&other.events).copied();
        let events = listed.filter(|&event| self.contains(left, event) && self.contains(right, event));
        self.set(EventSet { channels: channels.collect(), events: events.collect() })
    }

    /// What the relation pairs an event with.
    pub fn image(&self, relation: RelationId, event: EventId) -> Vec<EventId> {
        partners(&self.relations[relation.0 as usize][0], event)
    }

    pub fn preimage(&self, relation: RelationId, event: EventId) -> Vec<EventId> {
        partners(&self.relations[relation.0 as usize][1], event)
    }

    /// As [`Events::image`], but an event that the relation does not name stays itself.
    pub fn renamed(&self, relation: RelationId, event: EventId) -> Vec<EventId> {
        let image = self.image(relation, event);
        if image.is_empty() { vec![event] } else { image }
    }

    /// One renaming that does both.
    pub(super) fn chain(&mut self, first: RelationId, second: RelationId) -> RelationId {
        let named = [first, second].into_iter().flat_map(|id| &self.relations[id.0 as usize][0]);
        let mut pairs = Vec::new();
        for from in sorted(named.map(|&(from, _)| from)) {
            for between in self.renamed(first, from) {
                pairs.extend(self.renamed(second, between).into_iter().map(|to| (from, to)));
            }
        }
        self.relation(pairs)
    }
}

impl Index<EventId> for Events {
    type Output = Event;

    fn index(&self, id: EventId) -> &Event {
        &self.events[id.0 as usize]
    }
}

fn partners(pairs: &[(EventId, EventId)], event: EventId) -> Vec<EventId> {
    let from = &pairs[pairs.partition_point(|&(from, _)| from < event)..];
    from.iter().take_while(|&&(from, _)| from == event).map(|&(_, to)| to).collect()
}

pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}
