//! The set of states that were found. Each is numbered in the order of its arrival.

use crate::engine::Undecided;
use crate::engine::builtin::code::append;
use crate::engine::builtin::watch::Watch;

pub type StateId = u32;

pub const ABSENT: StateId = StateId::MAX;

/// How many states can be numbered.
pub const CAPACITY: usize = 3 << 30;

/// What looking a state up costs, in instructions.
pub const LOOKUP_WORK: u64 = 16;

pub struct Store {
    width: usize,
    words: Vec<u64>,
    count: usize,
    /// Open addressing. An entry is a state's tag above its number plus one, or 0. The tag's top bits
    /// give its place, so the table grows without reading a state.
    table: Vec<u64>,
    shift: u32,
    /// States are so short that their tags differ, and a search never reads one.
    tags_suffice: bool,
}

impl Store {
    pub fn new(width: usize, bits: usize) -> Self {
        let (table, shift) = (vec![0; 1 << 7], u32::BITS - 7);
        Store { width, words: Vec::new(), count: 0, table, shift, tags_suffice: bits <= 32 }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn state(&self, id: StateId) -> &[u64] {
        &self.words[id as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn tag(&self, state: &[u64]) -> u32 {
        if self.tags_suffice {
            // Each of these steps can be undone.
            let tag = (state[0] as u32).wrapping_mul(0x9e37_79b1);
            return (tag ^ tag >> 15).wrapping_mul(0x85eb_ca6b);
        }
        let mix = |hash: u64, &word: &u64| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        };
        (state.iter().fold(0x243f_6a88_85a3_08d3, mix).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
    }

    /// Reads the places of some tags, so that their cache misses overlap and searches for them are quick.
    #[inline]
    pub fn warm(&self, tags: impl Iterator<Item = u32>) {
        std::hint::black_box(tags.fold(0, |sum, tag| sum ^ self.table[(tag >> self.shift) as usize]));
    }

    /// The state's number, or else the free place for it.
    #[inline]
    pub fn find(&self, state: &[u64], tag: u32) -> Result<StateId, usize> {
        let mut place = (tag >> self.shift) as usize;
        loop {
            let entry = self.table[place];
            let Some(id) = (entry as u32).checked_sub(1) else { return Err(place) };
            if (entry >> 32) as u32 == tag && (self.tags_suffice || self.state(id).iter().eq(state)) {
                return Ok(id);
            }
            place = (place + 1) & (self.table.len() - 1);
        }
    }

    /// Adds a state at the place that `find` gave. Room must have been reserved before that.
    #[inline]
    pub fn insert(&mut self, state: &[u64], tag: u32, place: usize) -> StateId {
        append(&mut self.words, state);
        self.count += 1;
        self.table[place] = u64::from(tag) << 32 | self.count as u64;
        self.count as StateId - 1
    }

    pub fn reserve(&mut self, more: usize, watch: &Watch<'_>) -> Result<(), Undecided> {
        watch.reserve(&mut self.words, more * self.width)?;
        while (self.count + more) * 4 > self.table.len() * 3 && self.shift > 0 {
            self.double(watch)?;
        }
        Ok(())
    }

    /// Works in place, from the end: an entry moves to about twice its place, where the rest have left.
    #[cold]
    fn double(&mut self, watch: &Watch<'_>) -> Result<(), Undecided> {
        let (table, length) = (&mut self.table, 1 << (u32::BITS - self.shift));
        watch.extend(table, length)?;
        table.resize(2 * length, 0);
        self.shift -= 1;
        let home = |entry: u64| (entry >> 32 >> self.shift) as usize;
        let mut deferred = Vec::new();
        for place in (0..length).rev() {
            let entry = std::mem::take(&mut table[place]);
            if entry != 0 {
                match table[home(entry)..].iter_mut().find(|other| **other == 0) {
                    Some(free) if home(entry) >= place => *free = entry,
                    _ => deferred.push(entry),
                }
            }
        }
        for entry in deferred {
            let (before, after) = table.split_at_mut(home(entry));
            after
                .iter_mut()
                .chain(before)
                .filter(|other| **other == 0)
                .take(1)
                .for_each(|free| *free = entry);
        }
        Ok(())
    }

    /// Frees the table. States can then only be read by their numbers.
    pub fn close(&mut self) {
        self.table = Vec::new();
    }
}
