//! Whole steps: a rule and its settling, or the repeat of a state that has none.

use super::machine::{Machine, append};
use super::program::{Address, Program};
use crate::engine::Undecided;
use crate::engine::builtin::watch::Watch;

/// Each result of a step is a state followed by its event, if the program tells events apart.
pub struct Stepper<'a> {
    program: &'a Program<'a>,
    pub machine: Machine<'a>,
    /// The frames that have taken some number of settle rules, and those that have taken one more.
    layer: Vec<u64>,
    next_layer: Vec<u64>,
    /// An earlier layer. If it comes again, settling can go on forever.
    landmark: Vec<u64>,
    /// The most work that the steps of one state may take.
    allowance: u64,
    /// The most settle rules that a step has applied, or would have.
    pub microsteps: u32,
}

impl<'a> Stepper<'a> {
    pub fn new(program: &'a Program<'a>, watch: &'a Watch<'a>, allowance: u64) -> Self {
        let (machine, (layer, next_layer, landmark)) = (Machine::new(program, watch), Default::default());
        Stepper { program, machine, layer, next_layer, landmark, allowance, microsteps: 0 }
    }

    pub fn start(&mut self, results: &mut Vec<u64>) -> Result<(), Undecided> {
        let Program { core, layout, entries, .. } = self.program;
        self.machine.most_work = self.allowance;
        self.machine.load(&[]);
        match core.start {
            Some(_) => self.apply(entries.start, results).map(drop),
            None => self.machine.run(entries.start, layout.event_end, results).map(drop),
        }
    }

    /// Appends the state's successors, evaluates the atoms in it, and tells whether it is stuck.
    pub fn expand(&mut self, state: &[u64], results: &mut Vec<u64>) -> Result<bool, Undecided> {
        let Program { layout, entries, atoms, .. } = self.program;
        self.machine.most_work = self.machine.work.saturating_add(self.allowance);
        self.machine.load(state);
        let stuck = !self.apply(entries.rules, results)?;
        if self.program.core.settling.is_some() && (stuck || *atoms > 0) {
            self.machine.load(state);
        }
        if stuck {
            self.machine.run(entries.repeat, layout.event_end, results)?;
        }
        if *atoms > 0 {
            self.machine.holding.iter_mut().for_each(|bits| *bits = 0);
            self.machine.set_stuck(stuck);
            self.machine.run(entries.atoms, 0, results)?;
        }
        self.machine.poll(results.len())?;
        Ok(stuck)
    }

    /// Applies the rules at `entry`, settles, and tells whether one was enabled.
    fn apply(&mut self, entry: Address, results: &mut Vec<u64>) -> Result<bool, Undecided> {
        let Program { core, layout, entries, .. } = self.program;
        let Some(settling) = &core.settling else {
            return self.machine.run(entry, layout.event_end, results);
        };
        let width = layout.step_end;
        self.layer.clear();
        self.landmark.clear();
        let enabled = self.machine.run(entry, width, &mut self.layer)?;
        let mut applied = 0u32;
        while !self.layer.is_empty() {
            self.next_layer.clear();
            let mut branched = false;
            let check_only = applied == settling.limit;
            for frame in self.layer.chunks_exact(width) {
                let (before, errors) = (self.next_layer.len(), self.machine.errors.len());
                self.machine.load(frame);
                if !self.machine.run(entries.settle, width, &mut self.next_layer)? {
                    append(results, &frame[..layout.event_end]);
                    continue;
                }
                self.microsteps = self.microsteps.max(applied.saturating_add(1));
                if check_only {
                    // The rule is one too many, so nothing that it would do counts.
                    self.machine.errors.truncate(errors);
                    self.machine.fail(settling.error);
                    self.next_layer.clear();
                }
                branched |= self.next_layer.len() > before + width;
                self.machine.poll(self.next_layer.len() + results.len())?;
            }
            if branched {
                let mut frames: Vec<&[u64]> = self.next_layer.chunks_exact(width).collect();
                frames.sort_unstable();
                frames.dedup();
                self.layer.clear();
                frames.into_iter().for_each(|frame| append(&mut self.layer, frame));
            } else {
                std::mem::swap(&mut self.layer, &mut self.next_layer);
            }
            applied = applied.saturating_add(1);
            if !self.landmark.is_empty() && self.layer == self.landmark {
                self.machine.fail(settling.error);
                break;
            }
            if applied >= 8 && applied.is_power_of_two() {
                self.landmark.clone_from(&self.layer);
            }
        }
        Ok(enabled)
    }
}
