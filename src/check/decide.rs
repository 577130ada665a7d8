//! Gives each of a design's properties to the engine that can decide it.

use super::questions::deadlock_freedom;
use super::temporal::{Checked, NO_REPLAY};
use super::{
    Answer, Checker, EngineName, FindingKind, Report, Verdict, assertions, fdr, preconditions, recorded,
    replay,
};
use crate::design::{Design, Session};
use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::Undecided;
use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::Processes;
use crate::ir::{Assertion, Claim, Model, Property, Semantics, Test};
use crate::prepare;
use crate::source::Sources;

impl Checker<'_> {
    /// Decides the design's properties or, if it has none, whether it can deadlock.
    pub fn check(&self, design: &Design, session: &mut Session<'_>) -> Result<Report, Reported> {
        let model = with_some_property(design);
        let mut report = match self.options.engine {
            EngineName::Fdr => fdr::check(self, design, model, session)?,
            _ => self.decide(design, model, session)?,
        };
        let is_about_preconditions =
            |kind: &FindingKind| matches!(kind, FindingKind::Overlap | FindingKind::Blocked);
        if self.preconditions || self.deny.iter().any(is_about_preconditions) {
            let model = prepare::sized(design.model.to_model(), &mut session.diagnostics)?;
            match preconditions::findings(&model, &self.budget, &session.sources) {
                Ok(found) => report.findings.extend(found),
                Err(Undecided(reason)) => drop(report.unfinished.get_or_insert(reason)),
            }
        }
        report.findings.iter_mut().for_each(|finding| finding.is_denied = self.deny.contains(&finding.kind));
        Ok(report)
    }

    /// The report of a check that never came to an answer.
    pub fn undecided(&self, design: Option<&Design>, reason: &str) -> Report {
        let model = design.map(with_some_property);
        let answer = |property: &Property| Answer::new(property, Verdict::unknown(reason), None);
        Report {
            engine: self.options.engine.word(),
            about: model.as_ref().map(|model| model.about.clone()).unwrap_or_default(),
            properties: model.iter().flat_map(|model| &model.properties).map(answer).collect(),
            errors: Vec::new(),
            findings: Vec::new(),
            unfinished: Some(reason.to_owned()),
        }
    }

    /// `model` is the design's, with at least one property.
    pub(super) fn decide(
        &self,
        design: &Design,
        mut model: Model,
        session: &mut Session<'_>,
    ) -> Result<Report, Reported> {
        let Session { sources, diagnostics, loader } = session;
        let only_assertions = design.model.properties.iter().all(|property| property.temporal().is_none());
        let (is_temporal, checked) = if only_assertions && model.sole_machine().is_none() {
            // Assertions can be decided on the processes themselves, even if they have no core.
            diagnostics
                .attempt(|attempt| self.on_core(&model, sources, attempt))
                .unwrap_or_else(|| without_core(&mut model))
        } else {
            self.on_core(&model, sources, diagnostics)?
        };
        let Checked { mut about, answers, mut errors, findings, unfinished, gaps } = checked;
        let sized =
            is_temporal.contains(&false).then(|| prepare::sized(model.clone(), diagnostics)).transpose()?;
        if sized.is_some() && self.options.engine != EngineName::Builtin {
            about
                .notes
                .push("The built-in engine decided the assertions that this engine cannot express.".into());
        }
        let mut answers = answers.into_iter();
        let mut properties = Vec::new();
        for (property, is_temporal) in model.properties.iter().zip(is_temporal) {
            properties.extend(match (&property.claim, sized.as_ref().filter(|_| !is_temporal)) {
                (Claim::Assertion(assertion), Some(sized)) => {
                    Some(assertions::check(sized, property, assertion, &self.budget, sources, &mut errors))
                }
                _ => answers.next().map(|(mut answer, run)| {
                    if let (Some(recording), Some(run)) = (&design.recording, run) {
                        answer.trace = recorded::explain(&model, recording, property, &run, *loader, sources);
                    }
                    answer
                }),
            });
        }
        let gap = gaps.into_iter().find(|(kind, _)| self.deny.contains(kind)).map(|(_, reason)| reason);
        Ok(Report {
            engine: self.options.engine.word(),
            about,
            properties,
            errors,
            findings,
            unfinished: unfinished.or(gap),
        })
    }

    /// Which properties are temporal once the model is one machine, and what the engine makes of those.
    fn on_core(
        &self,
        model: &Model,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Vec<bool>, Checked), Reported> {
        let composed = prepare::one_machine(model, diagnostics)?;
        let is_temporal = composed.properties.iter().map(|property| property.temporal().is_some()).collect();
        let mut checked = self.temporal(composed, sources, diagnostics)?;
        if model.sole_machine().is_none() {
            let interpreter = Interpreter::new(model);
            let processes = Processes::new(&interpreter, model.system);
            for (answer, run) in &mut checked.answers {
                if run.as_ref().is_some_and(|run| !replay::is_run_of(&processes, run)) {
                    answer.verdict = Verdict::unknown(NO_REPLAY);
                }
            }
        }
        Ok((is_temporal, checked))
    }
}

fn with_some_property(design: &Design) -> Model {
    let mut model = design.model.to_model();
    if model.properties.is_empty() {
        let deadlock_free = deadlock_freedom(&mut model);
        model.properties.push(deadlock_free);
    }
    model
}

/// Makes deadlock freedom an assertion too, and notes that no findings were looked for.
fn without_core(model: &mut Model) -> (Vec<bool>, Checked) {
    for property in model.properties.iter_mut().filter(|property| property.temporal().is_some()) {
        let test = Test::DeadlockFree(Semantics::Failures);
        property.claim = Claim::Assertion(Assertion { negated: false, process: model.system, test });
    }
    let reason = "findings need a system that can be translated to NuSMV and Promela";
    let gaps = [FindingKind::Deadlock, FindingKind::Unreachable].map(|kind| (kind, reason.to_owned())).into();
    (vec![false; model.properties.len()], Checked { about: model.about.clone(), gaps, ..Checked::default() })
}
