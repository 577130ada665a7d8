//! Reads what a verifier prints.

use crate::back::promela::{Probed, STATE_ENDS, VALUES};
use crate::engine::outside::runs::{Trace, initial_valuation};
use crate::ir::core::Core;
use crate::ir::index_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Complete,
    Violated,
    TooDeep,
    OutOfMemory,
}

/// How a search ended, and how many states it stored. A search that was cut short may still say
/// "errors: 0", so that alone is no pass.
pub fn outcome(report: &str) -> Option<(Outcome, u64)> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| report.contains(phrase));
    let stored =
        report.lines().find_map(|line| line.split_once(" states, stored")?.0.trim().parse::<f64>().ok());
    let outcome = if says(&["max search depth too small", "depth limit reached"]) {
        Outcome::TooDeep
    } else if says(&["pan:1: assertion violated", "pan:1: acceptance cycle", "pan:1: accept stutter"]) {
        Outcome::Violated
    } else if says(&["out of memory", "reached -DMEMLIM bound"]) {
        Outcome::OutOfMemory
    } else if says(&["errors: 0\n"]) && !says(&["Search not completed", "error:"]) && stored.is_some() {
        Outcome::Complete
    } else {
        return None;
    };
    Some((outcome, stored.unwrap_or(0.0) as u64))
}

/// The states that a replayed trail prints.
pub fn trail(replay: &str, core: &Core, model: &Probed) -> Option<Trace> {
    let (mut trace, mut values) = (Trace::default(), Vec::<i64>::new());
    for line in replay.lines() {
        if let Some(numbers) = line.strip_prefix(VALUES) {
            values.extend(
                numbers
                    .split_whitespace()
                    .map(|number| number.parse::<i64>().ok())
                    .collect::<Option<Vec<_>>>()?,
            );
        } else if line.contains("START OF CYCLE") {
            trace.loops.push(trace.states.len());
        } else if line == STATE_ENDS {
            let (&error, shown) =
                values.split_first().filter(|(_, shown)| shown.len() == model.shown.len())?;
            if error != 0 {
                let error = *model.errors.get(usize::try_from(error - 1).ok()?)?;
                return Some(Trace { error: Some(error), loops: Vec::new(), ..trace });
            }
            let mut state = initial_valuation(core);
            model.shown.iter().zip(shown).for_each(|(&slot, &value)| state[index_of(slot)] = value);
            trace.states.push(state);
            values.clear();
        }
    }
    trace.loops.retain(|&from| from < trace.states.len());
    Some(trace)
}
