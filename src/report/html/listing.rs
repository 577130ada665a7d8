//! The lines of the sources around each step.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::runs::kept;
use crate::check::Trace;
use crate::design::{Design, Session};
use crate::report::text::printable;

/// How many lines are shown on each side of a step's own.
pub const CONTEXT: u64 = 3;

const MAX_LINE_CHARACTERS: usize = 300;

/// For each file, its name and its lines by number.
pub fn listing(traces: &[&Trace], design: &Design, session: &Session<'_>) -> Value {
    let mut wanted = BTreeMap::<&str, BTreeSet<u64>>::new();
    for place in traces.iter().flat_map(|trace| kept(trace)).filter_map(|(_, step)| step.source.as_ref()) {
        wanted
            .entry(&place.file)
            .or_default()
            .extend(place.line.saturating_sub(CONTEXT).max(1)..=place.line + CONTEXT);
    }
    let lines = |(file, wanted): (&str, BTreeSet<u64>)| {
        let lines: BTreeMap<u64, String> = match (&design.recording, session.sources.named(file)) {
            // A log that can no longer be read leaves the page with its line numbers alone.
            (Some(recording), _) => recording.lines(session.loader, file, &wanted).unwrap_or_default(),
            (None, Some(id)) => {
                let text = session.sources.text(id);
                (1..)
                    .zip(text.lines())
                    .filter(|(number, _)| wanted.contains(number))
                    .map(|(number, line)| (number, line.into()))
                    .collect()
            }
            (None, None) => BTreeMap::new(),
        };
        json!([
            file,
            lines.iter().map(|(number, line)| (number, shortened(line))).collect::<BTreeMap<_, _>>()
        ])
    };
    wanted.into_iter().map(lines).collect()
}

fn shortened(line: &str) -> String {
    let (kept, mark) =
        line.char_indices().nth(MAX_LINE_CHARACTERS).map_or((line, ""), |(end, _)| (&line[..end], "…"));
    printable(&kept.replace('\t', "    ")) + mark
}
