//! Drives SPIN: has it write a verifier, compiles that, and runs it once for each claim.

mod report;
mod verifier;

use std::path::PathBuf;

use self::verifier::{Search, Verifier};
use super::outside::runs::{Judge, refused};
use super::{Answers, Budget, Counts, Engine, ErrorRun, Undecided, Verdict};
use crate::back::promela::{self, CHECKS};
use crate::ir::core::Core;

/// SPIN prints eight digits of a count.
const ROUNDED: u64 = 100_000_000;

pub struct Spin {
    pub path: Option<PathBuf>,
}

impl Spin {
    fn verifier<'a>(&self, core: &'a Core, budget: &'a Budget<'a>) -> Result<Verifier<'a>, Undecided> {
        Verifier::new(self.path.as_deref(), core, || promela::probed(core).map_err(refused), budget)
    }
}

impl Engine for Spin {
    fn check(&self, core: &Core, budget: &Budget<'_>) -> Result<Answers, Undecided> {
        let mut verifier = self.verifier(core, budget)?;
        let judge = Judge::new(core)?;
        let mut verdict = |property| match verifier.search(property)? {
            Search::Complete { .. } => Ok(Verdict::Holds),
            Search::Violated(trace) => (judge.failure(property, trace, false))
                .ok_or_else(|| Undecided("SPIN finds it false, but its trail does not show why".to_owned())),
        };
        let verdicts = (0..core.properties.len())
            .map(|property| verdict(property).unwrap_or_else(Verdict::Unknown))
            .collect();
        let mut errors = Vec::new();
        let unfinished =
            if verifier.may_fail() { find_errors(&mut verifier, core, &mut errors).err() } else { None };
        Ok(Answers { verdicts, errors, unfinished, passed: None })
    }

    fn count(&self, source: &Core, budget: &Budget<'_>) -> Result<Counts, Undecided> {
        let mut core = Core { fairness: Vec::new(), properties: Vec::new(), ..source.clone() };
        let claim = crate::ir::Temporal::Invariant(core.terms.bool(true));
        core.properties.push(crate::ir::core::Property {
            name: "everything".to_owned(),
            text: String::new(),
            claim,
        });
        let mut verifier = self.verifier(&core, budget)?;
        let mut errors = Vec::new();
        let clean = find_errors(&mut verifier, &core, &mut errors)?;
        let stored =
            match clean.map_or_else(|| verifier.search(0), |stored| Ok(Search::Complete { stored }))? {
                Search::Complete { stored } => stored,
                Search::Violated(_) => {
                    return Err(Undecided("SPIN refutes a claim that is always true".to_owned()));
                }
            };
        if stored >= ROUNDED {
            return Err(Undecided(format!("SPIN stored about {stored} states, and rounds so large a count")));
        }
        // One state comes before the initial ones, and one stands for each kind of error.
        let states = stored.saturating_sub(1 + errors.len() as u64).into();
        Ok(Counts { states, errors: errors.into_iter().map(|run| run.error).collect(), ..Counts::default() })
    }
}

/// Adds a run to each kind of error that can be reached. With none, tells how many states SPIN stored.
fn find_errors(
    verifier: &mut Verifier<'_>,
    core: &Core,
    runs: &mut Vec<ErrorRun>,
) -> Result<Option<u64>, Undecided> {
    for (claim, kind) in (core.properties.len()..).zip(CHECKS) {
        if runs.iter().any(|run| Some(core.errors[run.error].kind) == kind) {
            continue;
        }
        match verifier.search(claim)? {
            Search::Complete { stored } if kind.is_none() => return Ok(Some(stored)),
            Search::Complete { .. } => {}
            Search::Violated(trace) => {
                let run = trace.into_error_run();
                runs.push(
                    run.ok_or_else(|| Undecided("SPIN finds an error, but its trail shows none".to_owned()))?,
                );
            }
        }
    }
    Ok(None)
}
