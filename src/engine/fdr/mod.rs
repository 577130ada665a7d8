//! Drives FDR's `refines` on the printed CSP_M, and reads its JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::outside::{Tool, Workspace};
use super::{Budget, Undecided};
use crate::back::cspm::{self, Subject};
use crate::diagnostic::Diagnostics;
use crate::ir::{Claim, ErrorSite, Valid};

const REFINES: Tool = Tool {
    names: &["refines"],
    install: "get FDR from https://cocotec.io/fdr/, and put its `bin` folder on PATH",
};

/// FDR numbers events from here; 1 is an internal step, and 0 marks a process that took no part.
const FIRST_EVENT: u64 = 2;

pub struct Fdr {
    pub path: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answers {
    /// One for each of the model's properties. `Holds` is worthless if an error state can be reached.
    pub verdicts: Vec<Verdict>,
    /// Each error that can be reached, with the visible events of a way there.
    pub errors: Vec<(ErrorSite, Vec<String>)>,
    /// Why it is not known whether some error can be reached.
    pub unfinished: Option<Undecided>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    /// With the visible events of FDR's counterexample, as the printed file spells them.
    Fails(Vec<String>),
    Unknown(Undecided),
}

#[derive(Deserialize)]
struct Report {
    errors: Vec<serde_json::Value>,
    #[serde(default)]
    event_map: BTreeMap<String, String>,
    #[serde(default)]
    results: Vec<Checked>,
}

#[derive(Deserialize)]
struct Checked {
    result: Option<u8>,
    #[serde(default)]
    errors: Vec<serde_json::Value>,
    #[serde(default)]
    counterexamples: Vec<Counterexample>,
}

#[derive(Deserialize)]
struct Counterexample {
    implementation_behaviour: Option<Behaviour>,
}

#[derive(Deserialize)]
struct Behaviour {
    #[serde(default)]
    trace: Vec<u64>,
    error_event: Option<u64>,
}

fn complaint(errors: &[serde_json::Value]) -> Option<Undecided> {
    let first = errors.first()?;
    let text = first.as_str().map_or_else(|| first.to_string(), str::to_owned);
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .take(60)
        .collect();
    Some(Undecided(format!("refines reports an error: {}", words.join(" "))))
}

impl Report {
    fn verdict(&self, checked: &Checked) -> Verdict {
        match (complaint(&checked.errors), checked.result) {
            (Some(complaint), _) => Verdict::Unknown(complaint),
            (None, Some(1)) if checked.counterexamples.is_empty() => Verdict::Holds,
            (None, Some(0)) => {
                let behaviour =
                    checked.counterexamples.first().and_then(|first| first.implementation_behaviour.as_ref());
                let events = behaviour
                    .into_iter()
                    .flat_map(|behaviour| behaviour.trace.iter().chain(&behaviour.error_event));
                let visible = events.filter(|&&event| event >= FIRST_EVENT);
                Verdict::Fails(
                    visible.filter_map(|event| self.event_map.get(&event.to_string()).cloned()).collect(),
                )
            }
            _ => Verdict::Unknown(Undecided("refines gave no verdict".into())),
        }
    }
}

impl Fdr {
    pub fn check(
        &self,
        model: &Valid,
        options: &cspm::Options,
        budget: &Budget<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Answers, Undecided> {
        let program = REFINES.find(self.path.as_deref())?;
        // We negate verdicts ourselves: whether FDR's `result` does is not documented.
        let mut plain = model.to_model();
        let mut negated = Vec::new();
        for property in &mut plain.properties {
            negated.push(match &mut property.claim {
                Claim::Assertion(assertion) => std::mem::take(&mut assertion.negated),
                Claim::Temporal(_) => false,
            });
        }
        let script = plain.validate().ok().and_then(|plain| cspm::script(&plain, options, diagnostics).ok());
        let (printed, subjects) =
            script.ok_or_else(|| Undecided("the model cannot be printed as CSP_M".into()))?;

        let workspace = Workspace::new(budget.deadline)?;
        workspace.write("model.csp", &printed.text)?;
        let output = workspace.run(&program, ["--format", "json", "--quiet", "model.csp"])?;
        let report: Report = serde_json::from_str(&output.stdout).map_err(|_| output.unreadable())?;
        complaint(&report.errors).map_or(Ok(()), Err)?;
        if report.results.len() != subjects.len() {
            return Err(output.unreadable());
        }
        let verdicts: Vec<Verdict> = report.results.iter().map(|checked| report.verdict(checked)).collect();
        // Its exit codes are not documented either, so only a failed assertion explains a bad one.
        if verdicts.iter().all(|verdict| *verdict == Verdict::Holds) {
            output.successful()?;
        }

        let mut reasons = printed.omitted.into_iter().map(|omission| omission.reason);
        let mut asserted = subjects.into_iter().zip(verdicts).peekable();
        let mut answers = Answers { verdicts: Vec::new(), errors: Vec::new(), unfinished: None };
        for (index, negated) in negated.into_iter().enumerate() {
            answers.verdicts.push(
                match asserted.next_if(|(subject, _)| *subject == Subject::Property(index)) {
                    Some((_, Verdict::Holds)) if negated => Verdict::Fails(Vec::new()),
                    Some((_, Verdict::Fails(_))) if negated => Verdict::Holds,
                    Some((_, verdict)) => verdict,
                    None => {
                        let reason = reasons.next().unwrap_or_default();
                        Verdict::Unknown(Undecided(format!(
                            "FDR cannot check it: {reason}; use another engine"
                        )))
                    }
                },
            );
        }
        for (subject, verdict) in asserted {
            match (subject, verdict) {
                (Subject::Error(site), Verdict::Fails(events)) => answers.errors.push((site, events)),
                (Subject::Error(_), Verdict::Unknown(reason)) => answers.unfinished = Some(reason),
                _ => {}
            }
        }
        Ok(answers)
    }
}
