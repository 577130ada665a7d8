//! One thread's share of a search: it expands a range of states and changes nothing that is shared.

use std::ops::Range;

use super::store::{ABSENT, LOOKUP_WORK, StateId, Store};
use crate::engine::Undecided;
use crate::engine::builtin::code::{Program, Stepper};
use crate::engine::builtin::watch::Watch;
use crate::ir::ErrorId;

/// A scout leaves the rest of its range once it holds this many words.
const LOAD: usize = 1 << 18;

/// How many lookups wait for memory at once.
pub const OVERLAP: usize = 64;

/// A successor that was not in the store.
#[derive(Clone, Copy)]
pub struct Novelty {
    pub index: u32,
    pub tag: u32,
    pub parent: StateId,
}

#[repr(align(128))]
pub struct Scout<'a> {
    program: &'a Program<'a>,
    watch: &'a Watch<'a>,
    pub stepper: Stepper<'a>,
    results: Vec<u64>,
    tags: Vec<u32>,
    /// For each state that was expanded, where its successors end.
    pub ends: Vec<usize>,
    /// For each successor, its number or `ABSENT`.
    pub targets: Vec<StateId>,
    pub novelties: Vec<Novelty>,
    pub labels: Vec<u8>,
    pub errors: Vec<(ErrorId, StateId)>,
    /// If the program tells events apart, how many distinct steps these states have.
    pub transitions: u64,
    pub stuck: Vec<StateId>,
    /// What expanding these states took.
    pub work: u64,
    pub outcome: Result<(), Undecided>,
}

impl<'a> Scout<'a> {
    pub fn new(program: &'a Program<'a>, watch: &'a Watch<'a>, allowance: u64) -> Self {
        Scout {
            program,
            watch,
            stepper: Stepper::new(program, watch, allowance),
            results: Vec::new(),
            tags: Vec::new(),
            ends: Vec::new(),
            targets: Vec::new(),
            novelties: Vec::new(),
            labels: Vec::new(),
            errors: Vec::new(),
            transitions: 0,
            stuck: Vec::new(),
            work: 0,
            outcome: Ok(()),
        }
    }

    #[inline]
    pub fn successor(&self, index: usize) -> &[u64] {
        let layout = &self.program.layout;
        &self.results[index * layout.event_end..][..layout.state_end]
    }

    fn clear(&mut self) {
        self.results.clear();
        self.ends.clear();
        self.labels.clear();
        self.errors.clear();
        self.stuck.clear();
        self.transitions = 0;
    }

    /// Finds the initial states, as the successors of `ABSENT`.
    pub fn start(&mut self, store: &Store) -> Result<(), Undecided> {
        let outcome = self.stepper.start(&mut self.results);
        self.take_errors(ABSENT);
        outcome?;
        self.ends.push(self.results.len() / self.program.layout.event_end);
        self.look_up(store, ABSENT)
    }

    /// Expands the first states of the range: all, unless they have too many successors or `outcome` fails.
    pub fn expand(&mut self, store: &Store, states: Range<StateId>) {
        self.clear();
        let (first, before) = (states.start, self.stepper.machine.work);
        self.outcome = self.step(store, states);
        self.work =
            self.stepper.machine.work - before + LOOKUP_WORK * self.ends.last().map_or(0, |&end| end as u64);
        if let Err(reason) = self.look_up(store, first) {
            self.clear();
            self.outcome = Err(reason);
        }
    }

    fn step(&mut self, store: &Store, states: Range<StateId>) -> Result<(), Undecided> {
        let (state_end, width) = (self.program.layout.state_end, self.program.layout.event_end);
        for state in states {
            let before = self.results.len();
            let stuck = self.stepper.expand(store.state(state), &mut self.results);
            self.take_errors(state);
            if stuck? {
                self.stuck.push(state);
            } else if width > state_end {
                self.transitions += distinct(&self.results[before..], state_end, width) as u64;
            }
            self.stepper.machine.holding.iter().for_each(|&bits| self.labels.push(bits));
            self.ends.push(self.results.len() / width);
            if self.results.len() > LOAD {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn take_errors(&mut self, state: StateId) {
        if !self.stepper.machine.errors.is_empty() {
            self.errors.extend(self.stepper.machine.errors.drain(..).map(|error| (error, state)));
        }
    }

    fn look_up(&mut self, store: &Store, first: StateId) -> Result<(), Undecided> {
        let (state_end, width) = (self.program.layout.state_end, self.program.layout.event_end);
        let count = self.ends.last().copied().unwrap_or(0);
        self.tags.clear();
        self.targets.clear();
        self.novelties.clear();
        self.watch.reserve(&mut self.tags, count)?;
        self.watch.reserve(&mut self.targets, count)?;
        self.watch.reserve(&mut self.novelties, count)?;
        let successors = self.results[..count * width].chunks_exact(width).map(|words| &words[..state_end]);
        self.tags.extend(successors.clone().map(|state| store.tag(state)));
        let mut parent = 0;
        for (index, (state, &tag)) in successors.zip(&self.tags).enumerate() {
            if index % OVERLAP == 0 {
                store.warm(self.tags[index..].iter().take(OVERLAP).copied());
            }
            self.targets.push(store.find(state, tag).unwrap_or_else(|_| {
                while self.ends[parent] <= index {
                    parent += 1;
                }
                self.novelties.push(Novelty { index: index as u32, tag, parent: first + parent as StateId });
                ABSENT
            }));
        }
        Ok(())
    }
}

/// How many different steps these are. Each is a state and then, up to `width`, an event.
fn distinct(steps: &[u64], state_end: usize, width: usize) -> usize {
    let steps = steps.chunks_exact(width);
    if steps.clone().is_sorted_by(|earlier, later| earlier[state_end..] < later[state_end..]) {
        return steps.len();
    }
    let mut steps: Vec<&[u64]> = steps.collect();
    steps.sort_unstable();
    steps.dedup();
    steps.len()
}
