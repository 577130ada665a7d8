//! Plain text, read through regular expressions.

use regex::bytes::{CaptureLocations, Regex};

use super::{Columns, Reader, Row};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::front::traces::codes;
use crate::front::traces::input::{self, Failure, Input, Remark};
use crate::front::traces::options::Options;

#[derive(Clone, Debug)]
struct Pattern {
    regex: Regex,
    found: CaptureLocations,
    /// Each named group, and its column.
    groups: Vec<(usize, usize)>,
}

/// `--regex` and `--separator`, compiled.
#[derive(Clone, Debug)]
pub struct Patterns {
    rows: Vec<Pattern>,
    separator: Option<Regex>,
    columns: Columns,
}

impl Patterns {
    pub fn compile(options: &Options, diagnostics: &mut Diagnostics) -> Option<Patterns> {
        let separator = options.separator.as_ref().and_then(|text| compile("--separator", text, diagnostics));
        let (mut rows, mut columns) = (Vec::new(), Columns::default());
        for text in &options.regex {
            let Some(regex) = compile("--regex", text, diagnostics) else { continue };
            let named = regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)));
            let groups: Vec<_> =
                named.map(|(group, name)| (group, columns.insert_full(name.into()).0)).collect();
            if groups.is_empty() {
                let error = Diagnostic::error(codes::PATTERN, format!("`--regex {text}` has no named group"));
                diagnostics.push(error.hint("each group such as `(?<state>\\w+)` becomes a column"));
            }
            rows.push(Pattern { found: regex.capture_locations(), regex, groups });
        }
        (!options.regex.is_empty()).then_some(Patterns { rows, separator, columns })
    }
}

fn compile(option: &str, text: &str, diagnostics: &mut Diagnostics) -> Option<Regex> {
    let invalid = |error: regex::Error| {
        let reason = error.to_string();
        let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let message = format!("`{option} {text}` is not a valid regular expression: {reason}");
        diagnostics.push(Diagnostic::error(codes::PATTERN, message));
    };
    Regex::new(text).map_err(invalid).ok()
}

pub struct Text {
    input: Input,
    patterns: Patterns,
    section: u64,
    matched: bool,
    /// How many lines matched nothing, and the first of them.
    skipped: Option<(u64, u64)>,
}

impl Text {
    pub fn new(input: Input, patterns: Patterns) -> Text {
        Text { input, patterns, section: 0, matched: false, skipped: None }
    }
}

impl Reader for Text {
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure> {
        loop {
            row.clear();
            row.line = self.input.line();
            if !self.input.append_line(&mut row.bytes)? {
                return Ok(false);
            }
            // A pattern would stop short at such a byte, and quietly take a part of the value.
            if str::from_utf8(&row.bytes).is_err() {
                return Err(input::not_unicode(&row.bytes, row.line).into());
            }
            if self.patterns.separator.as_ref().is_some_and(|separator| separator.is_match(&row.bytes)) {
                self.section += 1;
                continue;
            }
            if row.bytes.trim_ascii().is_empty() {
                continue;
            }
            for Pattern { regex, found, groups } in &mut self.patterns.rows {
                if regex.captures_read(found, &row.bytes).is_some() {
                    row.cells.resize(self.patterns.columns.len(), 0..0);
                    for &(group, column) in &*groups {
                        row.cells[column] = found.get(group).map_or(0..0, |(start, end)| start..end);
                    }
                    (row.section, self.matched) = (self.section, true);
                    return Ok(true);
                }
            }
            self.skipped.get_or_insert((0, row.line)).0 += 1;
        }
    }

    fn columns(&self) -> &Columns {
        &self.patterns.columns
    }

    fn remarks(&mut self) -> Vec<Remark> {
        let Some((count, line)) = self.skipped else { return Vec::new() };
        let diagnostic = match (self.matched, count) {
            (false, _) => Diagnostic::error(codes::PATTERN, "`--regex` matches no line of this file"),
            (true, 1) => {
                Diagnostic::note(codes::SKIPPED, "this line does not match `--regex`, and is skipped")
            }
            (true, _) => {
                let message =
                    format!("{count} lines do not match `--regex`, and are skipped; this is the first");
                Diagnostic::note(codes::SKIPPED, message)
            }
        };
        vec![*Remark::at(line, diagnostic)]
    }
}
