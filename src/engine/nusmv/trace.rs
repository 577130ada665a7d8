//! Reads NuSMV's answer to one specification.

use crate::back::nusmv::{Meaning, Translation};
use crate::engine::outside::runs::{Trace, initial_valuation};
use crate::ir::core::{Core, Valuation};
use crate::ir::index_of;

#[derive(Clone)]
struct State {
    valuation: Valuation,
    phase: i64,
    error: i64,
    starts_loop: bool,
}

/// No trace if the specification is true, and `None` if the text says neither that nor why not.
pub fn read(answer: &str, core: &Core, translation: &Translation) -> Option<Option<Trace>> {
    let is_verdict = |line: &&str| line.starts_with("-- specification ") || line.starts_with("-- invariant ");
    let mut lines = answer.lines().map(str::trim).skip_while(|line| !is_verdict(line));
    // A formula with a `case` in it takes several lines.
    if lines.find(|line| line.ends_with(" is true") || line.ends_with(" is false"))?.ends_with(" is true") {
        return Some(None);
    }
    let mut states = Vec::<State>::new();
    let mut starts_loop = false;
    for line in lines {
        if line.starts_with("-- Loop starts here") {
            starts_loop = true;
        } else if line.starts_with("-> State:") {
            let first =
                || State { valuation: initial_valuation(core), phase: 0, error: 0, starts_loop: false };
            let before = states.last().cloned().unwrap_or_else(first);
            states.push(State { starts_loop: std::mem::take(&mut starts_loop), ..before });
        } else if let Some((name, value)) = line.split_once(" = ")
            && let Some(variable) = translation.variables.get(name)
        {
            let (state, value) =
                (states.last_mut()?, variable.symbols.get(value).copied().or_else(|| number(value))?);
            match variable.meaning {
                Meaning::Slot(slot) => state.valuation[index_of(slot)] = value,
                Meaning::Phase => state.phase = value,
                Meaning::Error => state.error = value,
                Meaning::Other => {}
            }
        }
    }
    if states.is_empty() {
        return None;
    }
    // The last state of a lasso is the first of its loop again.
    let is_lasso = states.iter().rev().skip(1).any(|state| state.starts_loop);
    let mut trace = Trace::default();
    let length = states.len();
    for (position, state) in states.into_iter().enumerate() {
        if state.error != 0 {
            let error = *translation.errors.get(usize::try_from(state.error - 1).ok()?)?;
            return Some(Some(Trace { error: Some(error), loops: Vec::new(), ..trace }));
        }
        if is_lasso && position + 1 == length {
            break;
        }
        trace.loops.extend((state.starts_loop && is_lasso).then_some(trace.states.len()));
        trace.states.extend((state.phase == 0).then_some(state.valuation));
    }
    trace.loops.retain(|&from| from < trace.states.len());
    Some(Some(trace))
}

/// An integer, or a word such as `-0sd8_5`.
fn number(text: &str) -> Option<i64> {
    let Some((kind, digits)) = text.split_once('_') else { return text.parse().ok() };
    let magnitude: i64 = digits.parse().ok().filter(|_| kind.contains('d'))?;
    Some(if kind.starts_with('-') { -magnitude } else { magnitude })
}
