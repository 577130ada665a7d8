//! A run as the data that the page's script steps through.

use serde_json::{Value, json};

use super::pictures::Illustration;
use crate::check::{Trace, TraceStep};
use crate::report::text::{changes, printable};

/// Of a longer run, the page has half this many steps from each end.
pub const MAX_STEPS: usize = 2000;

/// The steps that the page has, with their numbers.
pub fn kept(trace: &Trace) -> impl Iterator<Item = (usize, &TraceStep)> {
    let left_out = MAX_STEPS / 2..trace.steps.len().saturating_sub(MAX_STEPS / 2);
    trace.steps.iter().enumerate().filter(move |(number, _)| !left_out.contains(number))
}

pub fn run(trace: &Trace, illustration: Option<Illustration>) -> Value {
    let mut steps = Vec::new();
    let mut last: Option<&TraceStep> = None;
    for (number, step) in kept(trace) {
        let event = match &step.event {
            Some(event) if step.is_hidden => format!("({event})"),
            Some(event) => event.clone(),
            None if step.is_repeat => "(stays)".into(),
            None => if number == 0 { "(start)" } else { "" }.into(),
        };
        steps.push(json!({
            "number": number,
            "event": printable(&event),
            "changes": changes(step, number.checked_sub(1).map(|before| &trace.steps[before])).join(", "),
            "values": updates(step, last.replace(step)),
            "lit": illustration.as_ref().and_then(|it| it.lit.get(number)).unwrap_or(&Vec::new()),
            "source": step.source.as_ref().map(|place| json!({ "file": place.file, "line": place.line })),
        }));
    }
    let mut notes = trace.notes.clone();
    notes.extend(
        trace
            .loop_from
            .map(|target| format!("After the last step the run goes back to step {target}, for ever.")),
    );
    if let left_out @ 1.. = trace.steps.len() - steps.len() {
        notes.push(format!("{left_out} steps in the middle are left out; --json has them all."));
    }
    json!({ "picture": illustration.map(|it| it.picture), "loopFrom": trace.loop_from, "notes": notes, "steps": steps })
}

/// Each variable with a new value; one that is gone has null.
fn updates(step: &TraceStep, last: Option<&TraceStep>) -> Vec<(String, Option<String>)> {
    let changed =
        step.state.iter().filter(|&(name, now)| last.is_none_or(|last| last.state.get(name) != Some(now)));
    let gone =
        last.into_iter().flat_map(|last| last.state.keys()).filter(|&name| !step.state.contains_key(name));
    let changed = changed.map(|(name, now)| (printable(name), Some(printable(&now.text))));
    changed.chain(gone.map(|name| (printable(name), None))).collect()
}
