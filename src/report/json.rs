//! Results as JSON.

use codespan_reporting::files::Files;
use serde_json::{Map, Value, json};

use crate::check::{Answer, ErrorState, Finding, Report, Statistics, Trace, TraceStep, Verdict};
use crate::diagnostic::Diagnostic;
use crate::ir::{About, ErrorKind, Extent};
use crate::source::{Sources, Span};

fn source(sources: &Sources, span: Span) -> Value {
    sources.place(span).map(|place| place.to_string()).into()
}

fn bounds(about: &About) -> Value {
    let extent = |extent| match extent {
        Extent::Range(range) => Value::from(format!("{range}")),
        Extent::Size(size) => size.into(),
    };
    about.bounds.iter().map(|bound| (bound.name.clone(), extent(bound.extent))).collect()
}

pub fn report(report: &Report, sources: &Sources) -> Value {
    let mut object = json!({
        "engine": report.engine,
        "bounds": bounds(&report.about),
        "notes": report.about.notes,
        "errors": report.errors.iter().map(|found| error(found, sources)).collect::<Value>(),
        "findings": report.findings.iter().map(|found| finding(found, sources)).collect::<Value>(),
        "properties": report.properties.iter().map(|found| answer(found, sources)).collect::<Value>(),
    });
    if let Some(reason) = &report.unfinished {
        object["unfinished"] = reason.as_str().into();
    }
    object
}

fn answer(answer: &Answer, sources: &Sources) -> Value {
    let mut object =
        json!({ "name": answer.name, "verdict": answer.verdict.word(), "vacuous": answer.vacuous });
    if let Verdict::Unknown { reason, span } = &answer.verdict {
        object["reason"] =
            sources.place(*span).map_or(reason.clone(), |place| format!("{reason} ({place})")).into();
    }
    object["trace"] = answer.trace.as_ref().map(trace).into();
    object
}

pub fn error(error: &ErrorState, sources: &Sources) -> Value {
    json!({
        "kind": if error.kind == ErrorKind::Fault { "fault" } else { "limit" },
        "message": error.message,
        "source": source(sources, error.span),
        "certain": error.is_certain,
        "trace": error.trace.as_ref().map(trace),
    })
}

fn finding(finding: &Finding, sources: &Sources) -> Value {
    json!({
        "kind": finding.kind.word(),
        "name": finding.subject,
        "message": finding.message,
        "source": source(sources, finding.span),
        "denied": finding.is_denied,
        "trace": finding.trace.as_ref().map(trace),
    })
}

pub fn trace(trace: &Trace) -> Value {
    let mut object = json!({ "loop_from": trace.loop_from });
    if let Some(recorded) = trace.recorded {
        object["recorded"] = recorded.into();
    }
    object["steps"] = trace.steps.iter().map(step).collect();
    object["notes"] = trace.notes.clone().into();
    object
}

pub fn step(step: &TraceStep) -> Value {
    let state: Map<_, _> =
        step.state.iter().map(|(name, shown)| (name.clone(), shown.json.clone())).collect();
    let source = step.source.as_ref().map(ToString::to_string);
    let mut object = json!({ "event": step.event, "active": step.active, "state": state, "source": source });
    for (key, list) in [("outputs", &step.outputs), ("guesses", &step.guesses)] {
        if !list.is_empty() {
            object[key] = list.clone().into();
        }
    }
    if let Some(message) = &step.consumed {
        object["consumed"] = message.as_str().into();
    }
    if step.is_hidden {
        object["hidden"] = true.into();
    }
    object
}

pub fn statistics(statistics: &Statistics, sources: &Sources) -> Value {
    let mut object = match &statistics.counts {
        Ok(counts) => json!({
            "states": u64::try_from(counts.states).map_or(Value::from(counts.states as f64), Value::from),
            "transitions": counts.transitions,
            "initial": counts.initial,
            "deadlocks": counts.deadlocks,
        }),
        Err(reason) => json!({ "states": null, "reason": reason.0 }),
    };
    if !statistics.about.bounds.is_empty() {
        object["bounds"] = bounds(&statistics.about);
    }
    if !statistics.errors.is_empty() {
        object["errors"] = statistics.errors.iter().map(|found| error(found, sources)).collect();
    }
    object
}

pub fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let label = |label: &crate::diagnostic::Label| {
        let position = |offset: u32| {
            let location = sources.location(label.span.file, offset as usize).ok();
            location.map(|at| json!({ "line": at.line_number, "column": at.column_number }))
        };
        let file = sources.name(label.span.file);
        json!({ "file": file, "start": position(label.span.start), "end": position(label.span.end), "text": label.text })
    };
    json!({
        "severity": format!("{:?}", diagnostic.severity).to_lowercase(),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "labels": diagnostic.labels.iter().map(label).collect::<Value>(),
        "hints": diagnostic.hints,
    })
}
