//! The files that go with a suite: HiMoST's formulas, and scripts for SCION's test framework.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::suite::{Step, Suite, Test};
use super::{Options, codes};
use crate::diagnostic::{Diagnostic, Diagnostics};

impl Suite {
    /// The files that the options ask for, besides the suite itself.
    pub fn files(&self, options: &Options, diagnostics: &mut Diagnostics) -> Vec<(PathBuf, String)> {
        let formulas = self.experiment.as_ref().map(|experiment| experiment.formulas.clone());
        let mut files = Vec::from_iter(options.formulas.clone().zip(formulas));
        let Some(folder) = &options.scion else { return files };
        for test in &self.tests {
            let steps = self.scriptable(test);
            files.extend(scion(&steps).map(|script| (folder.join(format!("{}.json", test.name)), script)));
            let message = match steps.len() {
                all if all == test.steps.len() => continue,
                0 => format!("`{}` gets no SCION script", test.name),
                step => format!("the SCION script of `{}` stops before step {step}", test.name),
            };
            let hint =
                "a script only sends events to a chart; it cannot wait for a timer or arrange a condition";
            diagnostics.push(Diagnostic::warning(codes::NO_SCRIPT, message).hint(hint));
        }
        files
    }

    /// The first steps of a test, as far as they are a chart's and need nothing but their events.
    fn scriptable(&self, test: &Test) -> Vec<&Step> {
        let steps = test.steps.iter().map(|&step| &self.steps[step]);
        steps
            .take_while(|step| !step.shown.active.is_empty() && step.arrange.is_empty() && !step.is_timer)
            .collect()
    }
}

/// `None` for no steps.
fn scion(steps: &[&Step]) -> Option<String> {
    let (start, rest) = steps.split_first()?;
    let event = |step: &&Step| json!({ "event": { "name": step.shown.event }, "nextConfiguration": step.shown.active });
    let script = json!({ "initialConfiguration": start.shown.active, "events": rest.iter().map(event).collect::<Value>() });
    Some(format!("{script:#}\n"))
}
