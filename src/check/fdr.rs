//! Checks with FDR. It names only the events of a counterexample, so the built-in engine finds the run.

use super::{Answer, Checker, EngineName, Options, Report, Verdict};
use crate::back::cspm;
use crate::design::{Design, Session};
use crate::diagnostic::Reported;
use crate::engine::Undecided;
use crate::engine::fdr::{self, Fdr};
use crate::ir::{Model, Property};
use crate::prepare;

pub fn check(
    checker: &Checker<'_>,
    design: &Design,
    model: Model,
    session: &mut Session<'_>,
) -> Result<Report, Reported> {
    let sized = prepare::sized(model.clone(), &mut session.diagnostics)?;
    let fdr = Fdr { path: checker.options.engine_path.clone() };
    let found =
        fdr.check(&sized, &cspm::Options { mappings: None }, &checker.budget, &mut session.diagnostics);
    let fdr::Answers { verdicts, errors, unfinished } = found.unwrap_or_else(|reason| fdr::Answers {
        verdicts: vec![fdr::Verdict::Unknown(reason.clone()); model.properties.len()],
        errors: Vec::new(),
        unfinished: Some(reason),
    });
    let needs_runs =
        !errors.is_empty() || verdicts.iter().any(|verdict| matches!(verdict, fdr::Verdict::Fails(_)));
    let builtin = Options { engine: EngineName::Builtin, ..checker.options.clone() };
    let builtin = Checker { options: &builtin, ..*checker };
    let own = (needs_runs || !checker.deny.is_empty())
        .then(|| builtin.decide(design, model, session))
        .transpose()?;

    let unfinished = unfinished.map(|Undecided(reason)| reason);
    let error = errors.first().map(|(error, _)| error);
    let doubt = error.map(|error| Verdict::Unknown { reason: error.message.clone(), span: error.span });
    let doubt = doubt.or(unfinished.clone().map(Verdict::unknown));
    let answer = |(index, (property, verdict)): (usize, (&Property, fdr::Verdict))| {
        let own = own.as_ref().and_then(|own| own.properties.get(index));
        let verdict = match (verdict, own) {
            (fdr::Verdict::Fails(_), Some(own)) if own.trace.is_some() || own.verdict == Verdict::Fails => {
                return own.clone();
            }
            (fdr::Verdict::Fails(events), _) => Verdict::unknown(format!(
                "FDR refutes it after <{}>, but that could not be replayed",
                events.join(", ")
            )),
            (fdr::Verdict::Holds, Some(own)) if own.verdict == Verdict::Fails => return own.clone(),
            (fdr::Verdict::Holds, _) => doubt.clone().unwrap_or(Verdict::Holds),
            (fdr::Verdict::Unknown(Undecided(reason)), _) => Verdict::unknown(reason),
        };
        let vacuous = own.is_some_and(|own| own.vacuous);
        Answer { vacuous, ..Answer::new(property, verdict, None) }
    };
    let properties = sized.properties.iter().zip(verdicts).enumerate().map(answer).collect();
    let (errors, findings, cut_short) =
        own.map(|own| (own.errors, own.findings, own.unfinished)).unwrap_or_default();
    let unfinished = unfinished.or(cut_short.filter(|_| !checker.deny.is_empty()));
    Ok(Report {
        engine: EngineName::Fdr.word(),
        about: sized.about.clone(),
        properties,
        errors,
        findings,
        unfinished,
    })
}
