//! Ends the search of a model that may be infinite, where the user has set no limit.
//!
//! It counts work and not time, and looks at it after fixed numbers of states, so that every run ends
//! at the same state.

use super::Graph;
use crate::engine::{Budget, Undecided};
use crate::ir::Outlook;

/// In instructions: about a minute of one core.
const WHILE_IT_MAY_HOLD: u64 = 30_000_000_000;

/// Once no property can hold any more, and only a counterexample could come of the search.
const FOR_COUNTEREXAMPLES: u64 = 400_000_000;

const FOR_ONE_STATE: u64 = 200_000_000;

pub struct Patience<'a> {
    /// `Finite` where the search is to go on to its end.
    outlook: &'a Outlook,
    pub spent: u64,
    next_review: usize,
}

impl<'a> Patience<'a> {
    pub fn new(outlook: &'a Outlook, budget: &Budget<'_>) -> Self {
        Patience {
            outlook: if budget.has_limit() { &Outlook::Finite } else { outlook },
            spent: 0,
            next_review: 0,
        }
    }

    pub fn for_one_state(&self) -> u64 {
        if *self.outlook == Outlook::Finite { u64::MAX } else { FOR_ONE_STATE }
    }

    /// How many states may be expanded before the next review.
    pub fn review(&mut self, graph: &Graph) -> Result<usize, Undecided> {
        if graph.expanded < self.next_review {
            return Ok(self.next_review);
        }
        let why = match self.outlook {
            Outlook::Finite => return Ok(usize::MAX),
            Outlook::Endless(name) if self.spent > FOR_COUNTEREXAMPLES => {
                format!("`{name}` seems to grow for ever")
            }
            Outlook::Unknown if self.spent > FOR_COUNTEREXAMPLES && !graph.errors.is_empty() => {
                "a step can end in an error".to_owned()
            }
            Outlook::Unknown if self.spent > WHILE_IT_MAY_HOLD => "the model may be infinite".to_owned(),
            _ => {
                self.next_review = graph.expanded + graph.expanded / 4 + 1;
                return Ok(self.next_review);
            }
        };
        Err(Undecided(format!(
            "the search ended after {} states, as {why}; make the model smaller with --bound or --size, \
             or search on with --max-states or --timeout",
            graph.expanded
        )))
    }
}
