//! Keeps a search within its budget, and within the machine's memory.

use std::time::{Duration, Instant};

use super::memory::headroom;
use crate::engine::{Budget, Undecided};

/// Less than this is allocated without asking the system.
const TRIFLE: usize = 1 << 20;

/// What is left for trifles, and for showing the answers.
const SPARE: u64 = 48 << 20;

#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub budget: Budget<'a>,
    started: Instant,
}

impl<'a> Watch<'a> {
    pub fn new(budget: &Budget<'a>) -> Self {
        Watch { budget: *budget, started: Instant::now() }
    }

    /// With a little more time, in which to get counterexamples out of the states that were found.
    pub fn with_grace(&self) -> Self {
        let extend = |deadline: Instant| {
            let grace = deadline.saturating_duration_since(self.started) / 4 + Duration::from_millis(100);
            deadline.checked_add(grace)
        };
        Watch { budget: Budget { deadline: self.budget.deadline.and_then(extend), ..self.budget }, ..*self }
    }

    pub fn in_time(&self) -> Result<(), Undecided> {
        match self.budget.deadline {
            Some(deadline) if Instant::now() >= deadline => {
                Err(Undecided("the search ran out of time; raise --timeout".into()))
            }
            _ => Ok(()),
        }
    }

    /// The same, for a loop that counts its short turns.
    pub fn tick(&self, turn: usize) -> Result<(), Undecided> {
        if turn % 4096 == 4095 { self.in_time() } else { Ok(()) }
    }

    /// Fails unless so many more bytes can be had.
    pub fn afford(&self, bytes: usize) -> Result<(), Undecided> {
        if bytes >= TRIFLE && headroom().is_some_and(|room| room < bytes as u64 + SPARE) {
            return Err(out_of_memory());
        }
        Ok(())
    }

    /// Makes room for more items.
    #[inline]
    pub fn reserve<T>(&self, list: &mut Vec<T>, more: usize) -> Result<(), Undecided> {
        if list.capacity() - list.len() >= more { Ok(()) } else { self.grow(list, more) }
    }

    #[cold]
    fn grow<T>(&self, list: &mut Vec<T>, more: usize) -> Result<(), Undecided> {
        let more = more.max(list.len() / 4).max(256);
        // The system does not count the room that other lists have reserved and not yet filled.
        self.afford(more.saturating_mul(4 * size_of::<T>()))?;
        self.extend(list, more)
    }

    /// Makes room for just so many more items, which the caller adds at once.
    pub fn extend<T>(&self, list: &mut Vec<T>, more: usize) -> Result<(), Undecided> {
        self.afford(more.saturating_mul(size_of::<T>()))?;
        list.try_reserve_exact(more).map_err(|_| out_of_memory())
    }

    #[inline]
    pub fn push<T>(&self, list: &mut Vec<T>, item: T) -> Result<(), Undecided> {
        self.reserve(list, 1)?;
        list.push(item);
        Ok(())
    }

    pub fn filled<T: Clone>(&self, item: T, length: usize) -> Result<Vec<T>, Undecided> {
        self.afford(length.saturating_mul(size_of::<T>()))?;
        Ok(vec![item; length])
    }
}

pub fn out_of_memory() -> Undecided {
    let advice = "make the model smaller with --bound or --size, or try --engine nusmv";
    Undecided(format!("the search stopped before memory ran out; {advice}"))
}

pub fn too_many_outcomes() -> Undecided {
    let advice = "make the model smaller, or search on with --timeout";
    Undecided(format!("one state has too many ways to go on; {advice}"))
}
