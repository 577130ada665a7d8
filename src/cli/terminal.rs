//! Standard output, diagnostics on standard error, and the progress line.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::term::termcolor::Buffer;
use indicatif::{HumanCount, ProgressBar};

use super::arguments::DiagnosticFormat;
use crate::diagnostic::{Diagnostic, Label, Severity};
use crate::report::json;
use crate::report::text::{Style, printable};
use crate::source::{Sources, Span};

/// Past this many diagnostics, the rest are only counted.
const SHOWN_DIAGNOSTICS: usize = 100;

/// On a longer line, as in minified XML, an excerpt shows only this much around its label.
const LONGEST_LINE: usize = 240;

fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn style() -> Style {
    Style { colour: wants_colour(&io::stdout()) }
}

/// A reader that has gone, as `head` does, is no error.
pub fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// If standard error cannot be written, there is nowhere to say so.
pub fn complain(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}

pub fn show_diagnostics(mut diagnostics: Vec<Diagnostic>, sources: &mut Sources, format: DiagnosticFormat) {
    if format == DiagnosticFormat::Json {
        return complain(
            diagnostics.iter().map(|d| format!("{}\n", json::diagnostic(d, sources))).collect::<String>(),
        );
    }
    if diagnostics.len() > SHOWN_DIAGNOSTICS {
        diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    }
    let mut buffer = if wants_colour(&io::stderr()) { Buffer::ansi() } else { Buffer::no_color() };
    let config = codespan_reporting::term::Config::default();
    for diagnostic in diagnostics.iter().take(SHOWN_DIAGNOSTICS) {
        let drawn = to_codespan(diagnostic, sources);
        if codespan_reporting::term::emit_to_write_style(&mut buffer, &config, sources, &drawn).is_err() {
            let _ = writeln!(buffer, "{}", drawn.message);
        }
    }
    if let Some(more) = diagnostics.len().checked_sub(SHOWN_DIAGNOSTICS).filter(|&more| more > 0) {
        let _ = writeln!(buffer, "and {more} more; `--diagnostics json` has them all");
    }
    complain(buffer.as_slice());
}

fn to_codespan(
    diagnostic: &Diagnostic,
    sources: &mut Sources,
) -> codespan::Diagnostic<crate::source::FileId> {
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Note => codespan::Severity::Note,
    };
    let label = |(index, Label { span, text }): (usize, &Label)| {
        let style = if index == 0 { codespan::LabelStyle::Primary } else { codespan::LabelStyle::Secondary };
        let span = fit_for_terminal(*span, sources);
        codespan::Label::new(style, span.file, span.range()).with_message(printable(text))
    };
    codespan::Diagnostic::new(severity)
        .with_code(diagnostic.code)
        .with_message(printable(&diagnostic.message))
        .with_labels(diagnostic.labels.iter().enumerate().map(label).collect())
        .with_notes(diagnostic.hints.iter().map(|hint| format!("hint: {}", printable(hint))).collect())
}

/// Moves a span to a short, harmless excerpt if its lines are very long or hold control characters.
fn fit_for_terminal(span: Span, sources: &mut Sources) -> Span {
    let text = sources.text(span.file);
    let start = text.floor_char_boundary(span.start as usize);
    let end = text.floor_char_boundary(span.end as usize).max(start);
    let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[end..].find('\n').map_or(text.len(), |newline| end + newline);
    let is_harmful = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    let lines = &text[line_start..line_end];
    let is_fit = lines.lines().all(|line| line.len() <= LONGEST_LINE) && !lines.contains(is_harmful);
    let Some(place) = sources.place(span).filter(|_| !is_fit) else {
        return Span::new(span.file, start..end);
    };
    let end = end.min(text.floor_char_boundary(start + LONGEST_LINE / 2));
    let from = text.floor_char_boundary(start.saturating_sub(LONGEST_LINE / 4)).max(line_start);
    let to = text.floor_char_boundary(end + LONGEST_LINE / 4).min(line_end);
    let clean = |range: std::ops::Range<usize>| text[range].replace(is_harmful, "\u{fffd}");
    let (before, labelled) = (clean(from..start), clean(start..end));
    let file = sources.add_excerpt(place.file, place.line, &format!("{before}{labelled}{}", clean(end..to)));
    Span::new(file, before.len()..before.len() + labelled.len())
}

/// A line that counts states. It appears only on a terminal, and only once a search takes a while.
pub struct Progress {
    started: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn start() -> Self {
        Progress { started: Instant::now(), bar: OnceLock::new() }
    }

    pub fn update(&self, states: u64) {
        if self.started.elapsed() > Duration::from_millis(300) {
            let bar = self.bar.get_or_init(ProgressBar::new_spinner);
            bar.set_message(format!(
                "{} states in {} s",
                HumanCount(states),
                self.started.elapsed().as_secs()
            ));
            bar.tick();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
    }
}
