//! A check's results as one page that needs no other file, with each run to step through.

mod listing;
mod pictures;
mod runs;

use serde_json::json;

use self::pictures::{Pictures, concern_system};
use super::draw::svg::escape;
use crate::check::{Report, Status, Trace, Verdict};
use crate::design::{Design, Session};
use crate::ir::ErrorKind;
use crate::source::{Sources, Span};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const VIEWER: &str = include_str!("viewer.html");

/// A verdict, an error or a finding.
struct Entry<'a> {
    /// The word that `check` prints first.
    tag: &'static str,
    title: &'a str,
    formula: &'a str,
    remark: String,
    span: Span,
    trace: Option<&'a Trace>,
    /// Its run is surely one of the system, which is what pictures show.
    is_of_system: bool,
}

pub fn page(report: &Report, design: &Design, session: &Session<'_>) -> String {
    let entries = entries(report, &concern_system(&design.model));
    let traces: Vec<&Trace> = entries.iter().filter_map(|entry| entry.trace).collect();
    let mut pictures = Pictures::new(design, &session.sources, !traces.is_empty());
    let run = |entry: &Entry<'_>| {
        let trace = entry.trace?;
        Some(runs::run(trace, entry.is_of_system.then(|| pictures.illustrate(trace)).flatten()))
    };
    let runs: Vec<_> = entries.iter().filter_map(run).collect();
    let data = json!({ "runs": runs, "context": listing::CONTEXT, "sources": listing::listing(&traces, design, session) });
    // Inside a script element, only `<` can begin markup; in JSON it occurs only within strings.
    let data = data.to_string().replace('<', "\\u003c");

    let mut numbers = 0..;
    let list: String = entries
        .iter()
        .map(|entry| entry.item(entry.trace.and_then(|_| numbers.next()), &session.sources))
        .collect();
    let figures: String =
        pictures.svgs.iter().map(|svg| format!("<figure hidden>{svg}</figure>\n")).collect();
    let title = escape(&report.about.name);
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}: spectrans check</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
         <nav>\n<h1>{title}</h1>\n{}<ul id=\"results\">\n{list}</ul>\n{}</nav>\n\
         <main>\n{VIEWER}<section id=\"pictures\">\n{figures}</section>\n</main>\n\
         <script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>\n</body>\n</html>\n",
        summary(report),
        about(report),
    )
}

fn entries<'a>(report: &'a Report, concern_system: &[bool]) -> Vec<Entry<'a>> {
    let is_of_system = !concern_system.contains(&false);
    let entry = |tag, title, span, trace| Entry {
        tag,
        title,
        formula: "",
        remark: String::new(),
        span,
        trace,
        is_of_system,
    };
    let mut entries = Vec::new();
    for error in &report.errors {
        let tag = if error.kind == ErrorKind::Fault { "fault" } else { "limit" };
        let remark = if error.is_certain { "" } else { "The run to it may not be real." };
        entries.push(Entry {
            remark: remark.into(),
            ..entry(tag, &error.message, error.span, error.trace.as_ref())
        });
    }
    for (index, answer) in report.properties.iter().enumerate() {
        let (remark, span) = match &answer.verdict {
            Verdict::Unknown { reason, span } => (reason.clone(), *span),
            _ if answer.vacuous => ("It holds only vacuously.".into(), Span::NONE),
            _ => (String::new(), Span::NONE),
        };
        let formula = if answer.text == answer.name { "" } else { &answer.text };
        entries.push(Entry {
            formula,
            remark,
            is_of_system: concern_system.get(index) != Some(&false),
            ..entry(answer.verdict.word(), &answer.name, span, answer.trace.as_ref())
        });
    }
    for finding in &report.findings {
        let tag = if finding.is_denied { "denied" } else { "finding" };
        entries.push(Entry {
            remark: finding.message.clone(),
            ..entry(tag, finding.kind.word(), finding.span, finding.trace.as_ref())
        });
    }
    entries.extend(report.unfinished.iter().map(|reason| Entry {
        remark: reason.clone(),
        ..entry("unknown", "the search is not complete", Span::NONE, None)
    }));
    entries
}

impl Entry<'_> {
    fn item(&self, run: Option<usize>, sources: &Sources) -> String {
        let Entry { tag, title, .. } = self;
        let mut html =
            format!("<li><span class=\"tag {tag}\">{tag}</span> <strong>{}</strong>", escape(title));
        let formula = self.formula.split_whitespace().collect::<Vec<_>>().join(" ");
        let place = sources.place(self.span).map_or(String::new(), |place| place.to_string());
        for (element, text) in [("code", &formula), ("p", &self.remark), ("small", &place)] {
            html.extend((!text.is_empty()).then(|| format!("<{element}>{}</{element}>", escape(text))));
        }
        html.extend(run.map(|run| format!("<button data-run=\"{run}\">Step through the run</button>")));
        html + "</li>\n"
    }
}

fn summary(report: &Report) -> String {
    let (class, sentence) = match report.status() {
        Status::Success => ("holds", "Every property holds."),
        Status::Failure | Status::BadInput => ("fails", "The check fails."),
        Status::Undecided => ("unknown", "Nothing fails, but something is undecided."),
    };
    format!("<p id=\"summary\" class=\"{class}\">{sentence}</p>\n")
}

fn about(report: &Report) -> String {
    let about = &report.about;
    let checked = format!("{}, checked by the {} engine.", about.files.join(", "), report.engine);
    let bounds: Vec<String> = about.bounds.iter().map(ToString::to_string).collect();
    let bounds = (!bounds.is_empty()).then(|| format!("Bounds: {}", bounds.join(" ")));
    let lines = [checked].into_iter().chain(about.notes.iter().cloned()).chain(bounds);
    format!(
        "<footer>{}</footer>\n",
        lines.map(|line| format!("<p>{}</p>", escape(&line))).collect::<String>()
    )
}
