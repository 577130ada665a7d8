//! Timers that inputs start faster than they fire.
//!
//! A short search shows whether a chart has them. If it has, each timer gets room for a few events. With no
//! `--input-gap`, one more is a limit that asks for a gap. With one, events can still pile up where inputs win
//! ties; those that find no room are then abstracted, as any number of events that may come at any time.

use std::collections::BinaryHeap;

use indexmap::IndexSet;

use super::Compiler;
use super::timers::{Timer, TimerKey};
use crate::bounds::Bounds;
use crate::front::chart::Duration;
use crate::front::chart::data::causes::Reason;
use crate::ir::interpret::{Interpreter, System, Valuation};
use crate::ir::{Block, ErrorSite, Role, Stmt, Type, Unary, Value, index_of};
use crate::source::Span;

/// How many states the search visits, and the interpreter's fuel for them.
const MAX_VISITS: usize = 1000;
const FUEL: u64 = 3_000_000;
/// With no gap, a timer with this many events is taken to get ever more.
const ENDLESS: u64 = 49;
/// With one, it takes this many more than the gap accounts for.
const UNACCOUNTED: u64 = 2;
/// The room that the timers share where there is no gap. Each event multiplies the states.
const SHARED_ROOM: usize = 8;

/// The name under which `--size` takes the room of each timer.
const SIZE: &str = "timers";

/// What is known of timers that pile up, before any of them is compiled.
#[derive(Clone, Copy)]
pub(super) struct Crowd {
    count: usize,
    longest: Duration,
    /// The `<send>` of one that piles up.
    span: Span,
    given_room: Option<u32>,
}

impl Compiler<'_> {
    /// How many inputs can come while one of a timer's events is pending, if there is a gap.
    fn inputs_within(&self, key: &TimerKey) -> Option<u64> {
        Some(key.delay.unwrap_or_default().microseconds / self.gap()?.microseconds + 1)
    }

    /// Always goes on from the state with the most pending events. A wrong answer costs only precision.
    pub(super) fn find_crowd(&self, bounds: &Bounds) -> Option<Crowd> {
        let model = &self.data.model;
        let has_inputs = model.channels.values().any(|channel| channel.role == Role::Input);
        if self.script.is_some() || self.timers.all.is_empty() || !has_inputs {
            return None;
        }
        let pending = |state: &Valuation, timer: &Timer| match &state[index_of(timer.waits)] {
            Value::Seq(waits) => waits.len() as u64,
            _ => 0,
        };
        let too_many = |key| self.inputs_within(key).map_or(ENDLESS, |inputs| inputs + UNACCOUNTED);
        let interpreter = Interpreter::new(model).fuelled(FUEL);
        let machine = interpreter.instance(self.data.machine, &[]);
        let (mut seen, mut waiting, mut steps) = (IndexSet::new(), BinaryHeap::new(), machine.initial());
        let mut crowded = None;
        for _ in 0..MAX_VISITS {
            for state in steps.into_iter().filter_map(|step| step.next.ok()) {
                let mut timers = self.timers.all.iter();
                crowded = crowded.or(timers.find(|(key, timer)| pending(&state, timer) >= too_many(key)));
                let total: u64 = self.timers.all.values().map(|timer| pending(&state, timer)).sum();
                let (index, is_new) = seen.insert_full(state);
                waiting.extend(is_new.then_some((total, index)));
            }
            if interpreter.fuel() == 0 || crowded.is_some() && self.gap().is_none() {
                break;
            }
            // If the states run out, the timers are bounded after all.
            let (_, next) = waiting.pop()?;
            steps = machine.steps(&seen[next]);
        }
        Some(Crowd {
            span: crowded?.1.span,
            count: self.timers.all.len(),
            longest: self.timers.all.keys().filter_map(|key| key.delay.ok()).max().unwrap_or_default(),
            given_room: bounds.sizes.get(SIZE),
        })
    }

    /// Runs `start` if the timer has room for another event.
    pub(super) fn within_room(&mut self, key: &TimerKey, timer: Timer, start: Block, span: Span) -> Block {
        let Some(crowd) = self.crowd else { return start };
        let enough = self.inputs_within(key).unwrap_or((SHARED_ROOM / crowd.count) as u64);
        let room = crowd.given_room.unwrap_or(enough.min(ENDLESS) as u32).max(1);
        let overflow = if self.gap().is_some() && key.message.slots == 0 {
            let cause = self.data.cause(Reason::Crowd, "<send>", span);
            let many = self.timer(&TimerKey { delay: Err(cause), ..key.clone() }, true, span);
            let start = self.add_event(many, &[], span);
            self.unless_full(many, 1, start, Vec::new())
        } else {
            let gap = crowd.longest.max(self.gap().unwrap_or(Duration { microseconds: 500_000 }));
            let message = format!(
                "inputs can start timers faster than they fire; keep inputs apart with `--input-gap {}`, \
                 `<cancel>` the stale timers, or raise `--size {SIZE}={room}`",
                Duration { microseconds: gap.microseconds.saturating_mul(2) }
            );
            vec![Stmt::Fail(self.data.model.errors.alloc(ErrorSite::limit(message, crowd.span)))]
        };
        self.unless_full(timer, room, start, overflow)
    }

    fn unless_full(&mut self, timer: Timer, room: u32, start: Block, overflow: Block) -> Block {
        if let Type::Seq { capacity, .. } = &mut self.data.model.variables[timer.waits].ty {
            *capacity = Some(room);
        }
        let (length, room) = (self.apply(Unary::Length, timer.waits), self.exprs().int(room.into()));
        let is_full = self.exprs().equal(length, room);
        self.branch([(is_full, overflow)], start)
    }
}
