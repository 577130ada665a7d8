//! A suite as text.

use std::collections::HashMap;

use super::suite::{Coverage, Experiment, Fault, Step, Suite};
use crate::report::text::{changes, printable};
use crate::source::Place;

fn at(place: &Option<Place>) -> String {
    place.as_ref().map_or(String::new(), |place| format!(" ({place})"))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn stimulus(step: &Step, is_start: bool) -> String {
    match &step.shown.event {
        Some(event) if step.shown.is_hidden || step.is_timer => format!("({})", printable(event)),
        Some(event) => printable(event),
        None if is_start => "(start)".into(),
        None => "(internal)".into(),
    }
}

fn expectation(step: &Step, before: Option<&Step>) -> String {
    let mut text = changes(&step.shown, before.map(|before| &before.shown)).join(", ");
    if text.is_empty() {
        text.push_str("no change");
    }
    if step.has_alternatives {
        text.push_str("; one of several outcomes");
    }
    step.arrange.iter().fold(text, |text, it| format!("{text}; arrange: {}", printable(it)))
}

fn coverage(coverage: &Coverage) -> String {
    let Coverage { what, covered, reachable, undecided, total } = coverage;
    let mut line = format!("{what:<13}{covered} of {total}");
    for (count, word) in [(total - reachable - undecided, "cannot be covered"), (*undecided, "undecided")] {
        if count > 0 {
            line.push_str(&format!(", {count} {word}"));
        }
    }
    line
}

fn experiment(experiment: &Experiment, lines: &mut Vec<String>) {
    for (letter, set) in ["P", "S", "T"].iter().zip(&experiment.sets) {
        lines.push(format!("{letter} is one of  {}", printable(&set.join(", "))));
    }
    lines.push(format!("the covering array has {}\n", counted(experiment.rows, "row")));
    lines.push("pattern  formulas  counterexamples  tests  steps  transitions".into());
    lines.extend(experiment.yields.iter().map(|it| {
        let name = it.pattern;
        format!(
            "{name:<7}{:>10}{:>17}{:>7}{:>7}{:>13}",
            it.formulas, it.counterexamples, it.tests, it.cost, it.transitions
        )
    }));
    if let Some(reason) = experiment.undecided.first() {
        lines.push(format!(
            "{} undecided: {}",
            counted(experiment.undecided.len(), "formula"),
            printable(reason)
        ));
    }
    lines.push(String::new());
}

impl Suite {
    /// Each test as a table, where a step expects what has changed; then the cost and the coverage.
    pub fn table(&self) -> String {
        let mut lines = Vec::new();
        let mut expectations = HashMap::new();
        for test in &self.tests {
            let stimuli: Vec<_> =
                test.steps.iter().enumerate().map(|(at, &it)| stimulus(&self.steps[it], at == 0)).collect();
            let width = stimuli.iter().map(|it| it.chars().count()).fold("stimulus".len(), usize::max);
            lines.push(format!("{}: {}", test.name, counted(test.steps.len() - 1, "step")));
            lines.push(format!("  step  {:<width$}  expect", "stimulus"));
            for (index, (&step, stimulus)) in test.steps.iter().zip(stimuli).enumerate() {
                let before = index.checked_sub(1).map(|before| &self.steps[test.steps[before]]);
                let expect =
                    expectations.entry(step).or_insert_with(|| expectation(&self.steps[step], before));
                lines.push(format!("{index:>6}  {stimulus:<width$}  {expect}"));
            }
            lines.push(String::new());
        }
        if !self.gaps.is_empty() {
            lines.push("not covered".into());
            lines.extend(
                self.gaps
                    .iter()
                    .map(|gap| printable(&format!("  {}{}: {}", gap.name, at(&gap.source), gap.reason))),
            );
            lines.push(String::new());
        }
        for Fault { message, source, is_certain } in &self.faults {
            let verb = if *is_certain { "has" } else { "may have" };
            lines.push(format!(
                "the model {verb} a fault, which the tests avoid: {}{}\n",
                printable(message),
                at(source)
            ));
        }
        self.experiment.iter().for_each(|it| experiment(it, &mut lines));
        lines.push(format!(
            "{:<13}{} in {}",
            "cost",
            counted(self.cost(), "step"),
            counted(self.tests.len(), "test")
        ));
        lines.extend(self.coverage.iter().map(coverage));
        lines.join("\n") + "\n"
    }
}
