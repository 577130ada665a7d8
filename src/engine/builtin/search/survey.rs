//! Finds how far some slots go, within a fixed amount of work.
//!
//! The search is breadth-first, but starts afresh from each state that breaks a record. So it follows
//! what keeps growing far beyond the depth that it could reach level by level.

use std::collections::BTreeSet;
use std::ops::Range;

use super::store::{LOOKUP_WORK, StateId, Store};
use crate::engine::builtin::code::{Extent, Program, Purpose, Stepper};
use crate::engine::builtin::watch::Watch;
use crate::engine::{Budget, Undecided};
use crate::ir::core::{Core, Valuation};
use crate::ir::{ErrorId, Interval};

/// What keeping a state costs, in instructions.
const STATE_WORK: u64 = 64;

/// A survey that has to be repeated goes on for as long again and this much, to learn more from this one.
const AFTERMATH: u64 = 100_000;

pub struct Survey {
    /// For each slot. Only those of the watched ones mean anything.
    pub extents: Vec<Extent>,
    /// The most settle rules that a step applies. It is more than the core's limit if a step needs more.
    pub microsteps: u32,
    /// Every state was seen.
    pub is_complete: bool,
    pub work: u64,
}

/// `meet` is shown each error once, with the state whose step ends in it unless that is the start. It
/// tells whether the survey will have to be repeated.
pub fn survey(
    core: &Core,
    watched: &[bool],
    allowance: u64,
    meet: &mut dyn FnMut(ErrorId, Option<Valuation>) -> bool,
) -> Survey {
    let (watch, program) =
        (Watch::new(&Budget::default()), Program::compile(core, &[], Purpose::Survey(watched)));
    let mut stepper = Stepper::new(&program, &watch, allowance);
    let extent = |initial| Extent { range: Interval::point(initial), growths: 0 };
    stepper.machine.extents = core.slots.values().map(|slot| extent(slot.initial)).collect();
    let store = Store::new(program.layout.state_end, program.layout.state_bits);
    let mut climb = Climb { program: &program, watch: &watch, stepper, store, allowance };
    let is_complete = climb.run(meet).unwrap_or(false);
    let Stepper { machine, microsteps, .. } = climb.stepper;
    Survey { extents: machine.extents, microsteps, is_complete, work: machine.work }
}

struct Climb<'a> {
    program: &'a Program<'a>,
    watch: &'a Watch<'a>,
    stepper: Stepper<'a>,
    store: Store,
    allowance: u64,
}

impl Climb<'_> {
    /// Tells whether it saw every state.
    fn run(&mut self, meet: &mut dyn FnMut(ErrorId, Option<Valuation>) -> bool) -> Result<bool, Undecided> {
        let (mut results, mut met) = (Vec::new(), BTreeSet::new());
        // The states that wait, as runs of numbers. The last run is served first, from its start.
        let mut waiting: Vec<Range<StateId>> = Vec::new();
        let mut source = None;
        self.stepper.start(&mut results)?;
        loop {
            for error in self.stepper.machine.errors.drain(..).filter(|&error| met.insert(error)) {
                if meet(error, source.map(|id| self.program.layout.valuation(self.store.state(id)))) {
                    self.allowance = self.allowance.min(2 * self.stepper.machine.work + AFTERMATH);
                }
            }
            let found = self.admit(&results)?;
            match (waiting.last_mut(), std::mem::take(&mut self.stepper.machine.has_grown)) {
                (Some(run), false) if run.end == found.start => run.end = found.end,
                _ => waiting.push(found),
            }
            while waiting.pop_if(|run| run.start == run.end).is_some() {}
            source = waiting.last_mut().and_then(Iterator::next);
            let Some(state) = source.filter(|_| self.stepper.machine.work < self.allowance) else {
                return Ok(source.is_none());
            };
            results.clear();
            self.stepper.expand(self.store.state(state), &mut results)?;
        }
    }

    /// The numbers of the states that are new.
    fn admit(&mut self, results: &[u64]) -> Result<Range<StateId>, Undecided> {
        let (first, states) = (self.store.count(), results.chunks_exact(self.program.layout.state_end));
        self.store.reserve(states.len(), self.watch)?;
        self.store.warm(states.clone().map(|state| self.store.tag(state)));
        for state in states {
            let tag = self.store.tag(state);
            self.stepper.machine.work += LOOKUP_WORK;
            if let Err(place) = self.store.find(state, tag) {
                self.store.insert(state, tag, place);
                self.stepper.machine.work += STATE_WORK;
            }
        }
        Ok(first as StateId..self.store.count() as StateId)
    }
}
