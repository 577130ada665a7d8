//! How much room to give for what was seen.

use super::room::Filler;
use crate::ir::Interval;

/// An integer with no known range gets at least up to this, or [`DEFAULT_IN_COLLECTION`] in a set.
const DEFAULT_INTEGER: i64 = 127;
const DEFAULT_IN_COLLECTION: i64 = 7;
/// The capacity of what seems to grow for ever.
const DEFAULT_CAPACITY: u32 = 7;

/// A trial gives a number this many times what was seen of it, since that costs only a few bits.
const AMPLE: u16 = 16;

#[derive(Clone, Copy)]
pub enum Evidence {
    Exact,
    Partial,
    /// The room is only for exploring further.
    Trial,
    RunsAway,
}

pub struct Chooser {
    pub evidence: Evidence,
    /// Holds every number that the model compares something with.
    pub thresholds: Interval,
}

impl Filler for Chooser {
    fn range(
        &mut self,
        declared: Option<Interval>,
        seen: Option<Interval>,
        in_collection: bool,
    ) -> Option<Interval> {
        let origin = Interval::point(declared.map_or(0, Interval::simplest));
        let seen = seen.unwrap_or(origin);
        // One less than a power of two costs no more bits than anything below it.
        let beyond = |n: i64, least: i64| {
            ((n.unsigned_abs().min(1 << 30) + 2).next_power_of_two() as i64 - 1).max(least)
        };
        let (least, reach) = match in_collection {
            true => (DEFAULT_IN_COLLECTION, Interval::point(0)),
            false => (DEFAULT_INTEGER, self.thresholds),
        };
        let reach = match self.evidence {
            Evidence::Exact => return Some(seen),
            Evidence::Trial if !in_collection => {
                let [low, high] = [seen.low, seen.high].map(|end| end.saturating_mul(AMPLE.into()));
                reach.hull(Interval::new(low, high))
            }
            Evidence::Partial | Evidence::Trial => reach.hull(seen),
            Evidence::RunsAway => reach,
        };
        let low = if seen.low < 0 { -beyond(reach.low.min(0), least) - 1 } else { 0 };
        Some(Interval::new(low, beyond(reach.high.max(0), least)).hull(origin))
    }

    fn capacity(&mut self, seen: u32, takes_slots: bool) -> Option<u32> {
        let twice = seen.saturating_mul(2).saturating_add(1);
        Some(match (self.evidence, takes_slots) {
            (Evidence::Exact, _) => seen,
            (Evidence::Partial, true) => (seen + 2).max(twice.min(15)),
            (Evidence::Partial, false) => twice.max(2),
            (Evidence::Trial, true) => twice + 2,
            (Evidence::Trial, false) => seen.max(1).saturating_mul(AMPLE.into()) - 1,
            (Evidence::RunsAway, _) => DEFAULT_CAPACITY,
        })
    }
}
