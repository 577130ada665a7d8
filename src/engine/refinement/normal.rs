//! A process's normal form, built as far as it is asked for: one node for all that a trace may lead to.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::cycles;
use super::search::Meter;
use crate::engine::Undecided;
use crate::ir::interpret::process::{EventId, Move, Space, TermId};

/// What a stable state can do, sorted. `None` is termination.
pub(super) type Acceptance = Vec<Option<EventId>>;

#[derive(Default)]
pub(super) struct Node {
    /// Sorted by event.
    afters: Vec<(EventId, After)>,
    /// None contains another.
    pub acceptances: Vec<Acceptance>,
    pub finishes: bool,
    pub diverges: bool,
    /// What follows an error is not known.
    pub error: Option<TermId>,
}

enum After {
    States(Vec<TermId>),
    Node(u32),
}

impl Node {
    /// Everything that some state of the node can do.
    pub fn initials(&self) -> impl Iterator<Item = Option<EventId>> {
        self.finishes.then_some(None).into_iter().chain(self.afters.iter().map(|&(event, _)| Some(event)))
    }
}

#[derive(Default)]
pub(super) struct Normal {
    pub nodes: Vec<Node>,
    /// By the states before, and after, closing them under internal steps.
    known: HashMap<Vec<TermId>, u32>,
}

impl Normal {
    /// The node for some states, and all that they reach by internal steps.
    pub fn node(
        &mut self,
        space: &mut Space<'_>,
        meter: &mut Meter<'_>,
        mut seeds: Vec<TermId>,
    ) -> Result<u32, Undecided> {
        seeds.sort_unstable();
        seeds.dedup();
        if let Some(&known) = self.known.get(&seeds) {
            return Ok(known);
        }
        let mut states: IndexSet<TermId, RandomState> = seeds.iter().copied().collect();
        let mut node = Node::default();
        let (mut internal, mut visible) = (Vec::new(), Vec::new());
        let mut from = 0;
        while let Some(&state) = states.get_index(from) {
            meter.spend(space, from)?;
            let moves = space.moves(state);
            for taken in moves.iter() {
                match taken.label.visible() {
                    Some(event) => visible.push((event, taken.next)),
                    None => internal.push((from, states.insert_full(taken.next).0)),
                }
            }
            node.finishes |= space.finished(state);
            node.error = node.error.or(space.is_error(state).then_some(state));
            node.acceptances.extend(acceptance(space, state, &moves));
            from += 1;
        }
        node.diverges = cycles::find(states.len(), &internal).is_some();
        node.acceptances = minimal(node.acceptances);
        visible.sort_unstable();
        let after = |same: &[(EventId, TermId)]| {
            (same[0].0, After::States(same.iter().map(|&(_, next)| next).collect()))
        };
        node.afters = visible.chunk_by(|a, b| a.0 == b.0).map(after).collect();
        meter.keep(states.len() + visible.len());
        let mut closed: Vec<TermId> = states.into_iter().collect();
        closed.sort_unstable();
        let id = *self.known.entry(closed).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        self.known.insert(seeds, id);
        Ok(id)
    }

    /// `None` if the node cannot do the event.
    pub fn after(
        &mut self,
        space: &mut Space<'_>,
        meter: &mut Meter<'_>,
        node: u32,
        event: EventId,
    ) -> Result<Option<u32>, Undecided> {
        let afters = &mut self.nodes[node as usize].afters;
        let Ok(position) = afters.binary_search_by_key(&event, |&(event, _)| event) else { return Ok(None) };
        let next = match &mut afters[position].1 {
            After::Node(next) => *next,
            After::States(states) => {
                let states = std::mem::take(states);
                self.node(space, meter, states)?
            }
        };
        self.nodes[node as usize].afters[position].1 = After::Node(next);
        Ok(Some(next))
    }
}

/// `None` if the state is not stable.
pub(super) fn acceptance(space: &Space<'_>, state: TermId, moves: &[Move]) -> Option<Acceptance> {
    let events = moves.iter().map(|taken| taken.label.visible().map(Some));
    let mut acceptance: Acceptance = events.collect::<Option<_>>()?;
    acceptance.extend(space.finished(state).then_some(None));
    acceptance.sort_unstable();
    acceptance.dedup();
    Some(acceptance)
}

pub(super) fn is_within(part: &Acceptance, whole: &Acceptance) -> bool {
    part.len() <= whole.len() && part.iter().all(|event| whole.binary_search(event).is_ok())
}

fn minimal(mut acceptances: Vec<Acceptance>) -> Vec<Acceptance> {
    acceptances.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    acceptances.dedup();
    let mut kept: Vec<Acceptance> = Vec::new();
    for acceptance in acceptances {
        let mut smaller = kept.iter().take_while(|other| other.len() < acceptance.len());
        if !smaller.any(|other| is_within(other, &acceptance)) {
            kept.push(acceptance);
        }
    }
    kept
}
