//! Results as plain text.

pub use super::table::{changes, table};
use crate::check::{Answer, ErrorState, Finding, Report, Statistics, Trace, Verdict};
use crate::ir::{About, ErrorKind};
use crate::source::{Sources, Span};

/// More findings than this, of one kind, are counted and not listed.
const LISTED_FINDINGS: usize = 30;

/// Users' text, with nothing left in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// Whether verdicts are coloured.
#[derive(Clone, Copy)]
pub struct Style {
    pub colour: bool,
}

impl Style {
    fn tag(self, word: &str) -> String {
        let colour = match word {
            "holds" => 32,
            "fails" | "fault" | "denied" => 31,
            _ => 33,
        };
        if self.colour { format!("\x1b[1;{colour}m{word:<8}\x1b[0m ") } else { format!("{word:<8} ") }
    }
}

const INDENT: &str = "         ";

fn located(message: &str, span: Span, sources: &Sources) -> String {
    printable(&sources.place(span).map_or(message.to_owned(), |place| format!("{message} ({place})")))
}

fn with_run(line: String, trace: Option<&Trace>) -> String {
    line + "\n" + &trace.map_or(String::new(), |trace| format!("\n{}\n", table(trace, INDENT)))
}

fn about(about: &About) -> String {
    let bounds = about.bounds.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    let bounds = (!bounds.is_empty()).then(|| format!("Bounds: {bounds}"));
    let lines: String = about.notes.iter().chain(&bounds).map(|line| printable(line) + "\n").collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

pub fn report(report: &Report, sources: &Sources, style: Style) -> String {
    let mut text = about(&report.about);
    text.extend(report.errors.iter().map(|found| error(found, sources, style)));
    text.extend(report.properties.iter().map(|found| answer(found, sources, style)));
    for kind in report.findings.chunk_by(|left, right| left.kind == right.kind) {
        text.extend(kind.iter().take(LISTED_FINDINGS).map(|found| finding(found, sources, style)));
        if kind.len() > LISTED_FINDINGS {
            text += &format!("{INDENT}and {} more; --json has them all\n", kind.len() - LISTED_FINDINGS);
        }
    }
    let is_said = |reason: &&String| {
        report
            .properties
            .iter()
            .any(|a| matches!(&a.verdict, Verdict::Unknown { reason: said, .. } if said == *reason))
    };
    if let Some(reason) = report.unfinished.as_ref().filter(|reason| !is_said(reason)) {
        text += &format!("{}the search is not complete: {}\n", style.tag("unknown"), printable(reason));
    }
    text.trim_end().to_owned() + "\n"
}

fn answer(answer: &Answer, sources: &Sources, style: Style) -> String {
    let formula = answer.text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut line = style.tag(answer.verdict.word()) + &printable(&answer.name);
    if formula != answer.name {
        line += &format!(": {}", printable(&formula));
    }
    if let Verdict::Unknown { reason, span } = &answer.verdict {
        line += &format!("\n{INDENT}{}", located(reason, *span, sources));
    }
    with_run(line, answer.trace.as_ref())
}

pub fn error(error: &ErrorState, sources: &Sources, style: Style) -> String {
    let tag = style.tag(if error.kind == ErrorKind::Fault { "fault" } else { "limit" });
    let doubt = if error.is_certain { "" } else { ", on a run that may not be real" };
    with_run(tag + &located(&error.message, error.span, sources) + doubt, error.trace.as_ref())
}

fn finding(finding: &Finding, sources: &Sources, style: Style) -> String {
    let tag = style.tag(if finding.is_denied { "denied" } else { "finding" });
    let message = format!("{}: {}", finding.kind.word(), finding.message);
    with_run(tag + &located(&message, finding.span, sources), finding.trace.as_ref())
}

pub fn statistics(statistics: &Statistics, sources: &Sources, style: Style) -> String {
    let mut text = about(&statistics.about);
    match &statistics.counts {
        Ok(counts) => {
            let others = [
                ("transitions", counts.transitions),
                ("initial", counts.initial),
                ("deadlocks", counts.deadlocks),
            ];
            let others = others.into_iter().filter_map(|(name, count)| Some((name, u128::from(count?))));
            text.extend(
                [("states", counts.states)]
                    .into_iter()
                    .chain(others)
                    .map(|(name, n)| format!("{name:<12} {n}\n")),
            );
        }
        Err(reason) => text += &format!("{}{}\n", style.tag("unknown"), printable(&reason.0)),
    }
    text.extend(statistics.errors.iter().map(|found| error(found, sources, style)));
    text
}
