//! What exploring a model has shown of its variables.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::room::{Hole, holes, widen};
use crate::ir::interpret::{NEVER_SETTLES, Step};
use crate::ir::{ErrorKind, ErrorSite, Model, Type, Value, VariableId};

/// A sequence that outgrows this is taken to grow for ever.
const LONGEST: u32 = 48;

/// What has been seen of one variable.
pub struct Growth {
    pub holes: Vec<Hole>,
    /// How often they have grown.
    times: u64,
    /// It seems to grow for ever.
    pub runs_away: bool,
    /// The room that is being tried.
    pub trial: Option<Type>,
}

pub struct Survey {
    pub variables: IndexMap<VariableId, Growth, RandomState>,
    /// How often a variable may grow before it is taken to run away.
    patience: u64,
    any_runs_away: bool,
    pub microsteps: u32,
    /// The fault of a step that settles for ever.
    pub endless: Option<ErrorSite>,
    /// Every state was seen.
    pub is_complete: bool,
    /// A limit cut a run short.
    pub is_cut: bool,
    /// A variable has left the room that is being tried.
    pub is_outgrown: bool,
}

impl Survey {
    pub fn new(model: &Model, variables: &[VariableId], patience: u64) -> Survey {
        let growth = |&id: &VariableId| {
            let variable = &model.variables[id];
            let mut holes = holes(variable.storage());
            widen(variable.storage(), &variable.initial, &mut holes);
            (id, Growth { holes, times: 0, runs_away: false, trial: None })
        };
        Survey {
            variables: variables.iter().map(growth).collect(),
            patience,
            any_runs_away: false,
            microsteps: 0,
            endless: None,
            is_complete: false,
            is_cut: false,
            is_outgrown: false,
        }
    }

    /// Whether exploring further could change nothing, until what runs away is bounded.
    pub fn is_over(&self) -> bool {
        self.is_complete || self.any_runs_away
    }

    /// Whether something seems to run away only because it has grown so often.
    pub fn may_yet_end(&self) -> bool {
        self.any_runs_away && !self.variables.values().flat_map(|growth| &growth.holes).any(is_huge)
    }

    /// Takes down a value that a variable has come to by growing at most so many times.
    pub fn note(&mut self, model: &Model, id: VariableId, value: &Value, times: u64) {
        if let Some(growth) = self.variables.get_mut(&id)
            && let before = breadth(&growth.holes)
            && widen(model.variables[id].storage(), value, &mut growth.holes)
        {
            growth.times += times.clamp(1, breadth(&growth.holes).saturating_sub(before).max(1));
            growth.runs_away = growth.times > self.patience || growth.holes.iter().any(is_huge);
            self.any_runs_away |= growth.runs_away;
            self.is_outgrown |= growth.trial.as_ref().is_some_and(|room| !model.admits(room, value));
        }
    }

    /// Takes down how long some steps take to settle.
    pub fn note_settling<State>(&mut self, steps: &[Step<State>]) {
        for step in steps {
            match &step.next {
                Err(error) if error.message == NEVER_SETTLES => {
                    self.endless.get_or_insert_with(|| error.clone());
                }
                Err(error) if error.kind == ErrorKind::Limit => {}
                _ => self.microsteps = self.microsteps.max(step.trail.microsteps),
            }
        }
    }
}

/// How many numbers the holes have been seen to span, in all.
fn breadth(holes: &[Hole]) -> u64 {
    let span = |hole: &Hole| match *hole {
        Hole::Range { seen, .. } => seen.map_or(0, |seen| seen.high.abs_diff(seen.low)),
        Hole::Capacity { seen, .. } => seen.into(),
    };
    holes.iter().map(span).fold(0, u64::saturating_add)
}

fn is_huge(hole: &Hole) -> bool {
    match *hole {
        Hole::Range { seen, .. } => {
            seen.is_some_and(|seen| i32::try_from(seen.low).and(i32::try_from(seen.high)).is_err())
        }
        Hole::Capacity { seen, takes_slots } => takes_slots && seen > LONGEST,
    }
}
