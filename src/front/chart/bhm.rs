//! SOLIMVA's behavioural models: a flat list of transitions, as text.

use std::rc::Rc;

use unicode_normalization::UnicodeNormalization;

use super::codes;
use super::script::Dialect;
use super::scxml::xml::undecodable;
use super::tree::{Action, ActionKind, Chart, Descriptor, StateId, Transition};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ir::LocationKind;
use crate::source::{FileId, Span};

/// What comes before each field of a record.
const HEADINGS: [&str; 4] = ["Src State:", "Inp Ev Trans:", "Out Ev Trans:", "Dest State:"];

struct Field {
    text: Rc<str>,
    span: Span,
}

pub fn is_bhm(text: &str) -> bool {
    text.trim_start().starts_with("Src")
}

pub fn read(title: &str, file: FileId, text: &str, diagnostics: &mut Diagnostics) -> Chart {
    let mut chart = Chart { has_plain_events: true, ..Chart::default() };
    let session = chart.add_session(title, Span::new(file, 0..0), Dialect::Unstated);
    let root = chart.sessions[session].root;
    let headings = headings(text);
    let first = headings.first().map_or(text.len(), |(_, range)| range.start);
    if headings.is_empty() || !text[..first].trim().is_empty() {
        let line = text.lines().next().unwrap_or("").len();
        diagnostics.push(malformed(Span::new(file, 0..line.min(first)), 0));
    }
    let ends = headings.iter().skip(1).map(|(_, range)| range.start).chain([text.len()]);
    let fields: Vec<_> = (headings.iter().zip(ends))
        .map(|((index, range), end)| (*index, range.start, field(file, text, range.end..end, *index < 3)))
        .collect();
    for record in fields.chunk_by(|_, (next, ..)| *next != 0) {
        let span = Span::new(file, record[0].1..record[record.len() - 1].2.span.end as usize);
        let is_sound =
            |index: &usize| record.get(*index).is_some_and(|(at, _, f)| at == index && !f.text.is_empty());
        let missing = (0..HEADINGS.len()).find(|index| !is_sound(index));
        let ([(.., source), (.., input), (.., output), (.., target)], None) = (record, missing) else {
            diagnostics.push(malformed(span, missing.unwrap_or(0)));
            continue;
        };
        if let Some((.., damaged)) =
            record.iter().find(|(.., field)| field.text.contains(char::REPLACEMENT_CHARACTER))
        {
            diagnostics.push(undecodable(damaged.span));
        }
        let (source, target) = (state(&mut chart, source), state(&mut chart, target));
        let present = |field: &Field| (&*field.text != "null").then(|| field.text.clone());
        let emit = present(output).map(|name| Action { span: output.span, kind: ActionKind::Output(name) });
        chart.transitions.alloc(Transition {
            span,
            source,
            descriptors: present(input)
                .map(|prefix| Descriptor { prefix, wildcard: false })
                .into_iter()
                .collect(),
            condition: None,
            targets: vec![target],
            internal: false,
            actions: emit.into_iter().collect(),
        });
    }
    let root = &mut chart.states[root];
    root.default.extend(root.children.first());
    root.last = root.children.last().copied().unwrap_or(root.last);
    chart
}

/// Which heading stands where. A line may break between any two words.
fn headings(text: &str) -> Vec<(usize, std::ops::Range<usize>)> {
    let pattern = HEADINGS.map(|heading| heading.replace(' ', r"\s+")).join("|");
    let Ok(pattern) = regex::Regex::new(&pattern) else { return Vec::new() };
    let index = |found: &str| HEADINGS.iter().position(|heading| heading[..3] == found[..3]);
    pattern.find_iter(text).filter_map(|found| Some((index(found.as_str())?, found.range()))).collect()
}

/// Undoes the wrapping of lines, which may also fall after the hyphen in `16-be`.
fn field(file: FileId, text: &str, range: std::ops::Range<usize>, ends_in_dash: bool) -> Field {
    let is_blank = |character: char| character.is_whitespace() || character == '\0';
    let raw = text[range.clone()].trim_start_matches(is_blank);
    let start = range.end - raw.len();
    let raw = raw
        .trim_end()
        .strip_suffix(['-', '–', '—'])
        .filter(|_| ends_in_dash)
        .unwrap_or(raw)
        .trim_end_matches(is_blank);
    let mut joined = String::new();
    for line in raw.lines() {
        let hyphenated =
            joined.strip_suffix('-').is_some_and(|word| word.ends_with(|c: char| c.is_ascii_digit()));
        if !joined.is_empty() && !hyphenated {
            joined.push(' ');
        }
        joined.push_str(&line.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    Field { text: joined.nfc().collect::<String>().into(), span: Span::new(file, start..start + raw.len()) }
}

fn state(chart: &mut Chart, name: &Field) -> StateId {
    let session = &chart.sessions[Chart::TOP];
    if let Some(&known) = session.states.get(&name.text) {
        return known;
    }
    let id =
        chart.add_state(name.text.clone(), name.span, LocationKind::Atomic, Chart::TOP, Some(session.root));
    chart.sessions[Chart::TOP].states.insert(name.text.clone(), id);
    id
}

fn malformed(span: Span, missing: usize) -> Diagnostic {
    Diagnostic::error(codes::BAD_RECORD, format!("this record lacks its `{}` field", HEADINGS[missing]))
        .label(span, "here")
        .hint("a record is `Src State: A - Inp Ev Trans: event - Out Ev Trans: null - Dest State: B`")
}
