//! A run as a table of steps.

use super::text::printable;
use crate::check::{Trace, TraceStep};

/// A longer run shows this many steps at each end.
const SHOWN_AT_EACH_END: usize = 100;

/// What changed is wrapped at this width.
const CHANGES_WIDTH: usize = 64;

pub fn table(trace: &Trace, indent: &str) -> String {
    let mut rows = vec![["step".to_owned(), "event".into(), "what changed".into(), "source".into()]];
    let left_out = SHOWN_AT_EACH_END..trace.steps.len().saturating_sub(SHOWN_AT_EACH_END);
    let mut asides = Vec::new();
    for (index, step) in trace.steps.iter().enumerate() {
        if trace.loop_from == Some(index) {
            asides.push((rows.len(), "-- the loop starts here --".to_owned()));
        }
        if index == left_out.start && !left_out.is_empty() {
            asides.push((rows.len(), format!("-- {} more steps; --json has them all --", left_out.len())));
        }
        if !left_out.contains(&index) {
            rows.extend(step_rows(index, step, index.checked_sub(1).map(|before| &trace.steps[before])));
        }
    }
    let has_column = |column: usize| rows.iter().skip(1).any(|row| !row[column].is_empty());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let columns: Vec<(usize, usize)> =
        (0..4).filter(|&column| has_column(column)).map(|c| (c, width(c))).collect();
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|_| !trace.steps.is_empty()) {
        lines.extend(asides.iter().filter(|(before, _)| *before == index).map(|(_, aside)| aside.clone()));
        let cell = |&(column, width): &(usize, usize)| match column {
            0 => format!("{:>width$}", row[column]),
            _ => format!("{:<width$}", row[column]),
        };
        lines.push(columns.iter().map(cell).collect::<Vec<_>>().join("  "));
    }
    lines.extend(trace.loop_from.map(|target| format!("-- and back to step {target}, for ever --")));
    lines.extend(trace.notes.iter().map(|note| printable(note)));
    lines.iter().map(|line| format!("{indent}{}\n", line.trim_end())).collect()
}

fn step_rows(index: usize, step: &TraceStep, before: Option<&TraceStep>) -> Vec<[String; 4]> {
    let event = match &step.event {
        Some(event) if step.is_hidden => format!("({event})"),
        Some(event) => event.clone(),
        None if step.is_repeat => "(stays)".into(),
        None => String::new(),
    };
    let source = step.source.as_ref().map_or(String::new(), ToString::to_string);
    let mut first = Some([index.to_string(), printable(&event), String::new(), printable(&source)]);
    let row = |changes: String| {
        let [number, event, _, source] = first.take().unwrap_or_default();
        [number, event, changes, source]
    };
    wrap(changes(step, before)).into_iter().map(row).collect()
}

/// What a step did; for the initial state, all that there is.
pub fn changes(step: &TraceStep, before: Option<&TraceStep>) -> Vec<String> {
    let is_new = |name: &&String| before.is_none_or(|before| !before.active.contains(name));
    let entered = step.active.iter().filter(is_new).map(|name| format!("In({name})"));
    let changed = step
        .state
        .iter()
        .filter(|&(name, now)| before.is_none_or(|before| before.state.get(name) != Some(now)));
    let changed = changed
        .map(|(name, now)| format!("{name} = {}", if now.text.is_empty() { "\"\"" } else { &now.text }));
    let outputs = step.outputs.iter().map(|output| format!("sends {output}"));
    let guesses = step.guesses.iter().map(|guess| format!("guess: {guess}"));
    let consumed = step.consumed.iter().map(|message| format!("takes {message}"));
    consumed
        .chain(entered)
        .chain(changed)
        .chain(outputs)
        .chain(guesses)
        .map(|change| printable(&change))
        .collect()
}

/// At least one line.
fn wrap(items: Vec<String>) -> Vec<String> {
    let mut lines = vec![String::new()];
    for item in items {
        match lines.last_mut() {
            Some(line) if line.is_empty() => *line = item,
            Some(line) if line.len() + item.len() < CHANGES_WIDTH => *line = format!("{line}, {item}"),
            Some(line) => {
                line.push(',');
                lines.push(item);
            }
            None => {}
        }
    }
    lines
}
