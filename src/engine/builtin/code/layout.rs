//! Where each slot lies in a *frame* of 64-bit words.
//!
//! A frame holds the state, then the event if events are told apart, then the slots that last for a
//! step, then those that last for a rule. So dropping what has expired is taking a prefix.

use crate::ir::core::{Core, SlotId, Valuation};
use crate::ir::{Lifetime, index_of};

/// Some bits of one word, which hold a value's distance from `low`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    /// Before shifting.
    pub mask: u64,
    pub low: i64,
    pub word: u32,
    pub shift: u8,
}

impl Field {
    pub fn whole(word: usize) -> Field {
        Field { mask: u64::MAX, low: 0, word: word as u32, shift: 0 }
    }

    pub fn place(self) -> u64 {
        self.mask << self.shift
    }

    pub fn encode(self, value: i64) -> u64 {
        (value.wrapping_sub(self.low) as u64 & self.mask) << self.shift
    }

    pub fn read(self, frame: &[u64]) -> i64 {
        ((frame[self.word as usize] >> self.shift & self.mask) as i64).wrapping_add(self.low)
    }

    pub fn write(self, frame: &mut [u64], value: i64) {
        let word = &mut frame[self.word as usize];
        *word = *word & !self.place() | self.encode(value);
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    fields: Vec<Field>,
    /// The frame in which every slot has its initial value.
    pub initial: Vec<u64>,
    /// How many bits of a state can be set.
    pub state_bits: usize,
    pub state_end: usize,
    pub event_end: usize,
    pub step_end: usize,
}

impl Layout {
    pub fn new(core: &Core, event_words: usize) -> Layout {
        let mut fields = vec![Field::default(); core.slots.len()];
        let state_end = pack(core, Lifetime::State, 0, &mut fields).max(1);
        let state_bits = fields.iter().map(|field| field.mask.count_ones() as usize).sum();
        let event_end = state_end + event_words;
        let step_end = pack(core, Lifetime::Step, event_end, &mut fields);
        let mut initial = vec![0; pack(core, Lifetime::Rule, step_end, &mut fields)];
        for (field, slot) in fields.iter().zip(core.slots.values()) {
            field.write(&mut initial, slot.initial);
        }
        Layout { fields, initial, state_bits, state_end, event_end, step_end }
    }

    pub fn field(&self, slot: SlotId) -> Field {
        self.fields[index_of(slot)]
    }

    pub fn valuation(&self, state: &[u64]) -> Valuation {
        let frame = [state, &self.initial[state.len()..]].concat();
        self.fields.iter().map(|field| field.read(&frame)).collect()
    }
}

/// Lays out the slots of one lifetime from word `first` on, and returns the next free word.
fn pack(core: &Core, lifetime: Lifetime, first: usize, fields: &mut [Field]) -> usize {
    let (mut end, mut used) = (first, u64::BITS);
    for (field, slot) in fields.iter_mut().zip(core.slots.values()) {
        if slot.lifetime != lifetime {
            continue;
        }
        let range = slot.domain.range;
        field.low = range.low;
        let Some(top) = range.high.abs_diff(range.low).checked_ilog2() else { continue };
        if used + top >= u64::BITS {
            (end, used) = (end + 1, 0);
        }
        field.mask = u64::MAX >> (u64::BITS - 1 - top);
        (field.word, field.shift) = (end as u32 - 1, used as u8);
        used += top + 1;
    }
    end
}
