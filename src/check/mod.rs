//! Verdicts on a design, from any engine, in the source's terms.

mod assertions;
mod blocked;
mod count;
mod outcome;
mod preconditions;
mod replay;
mod temporal;
mod trace;
mod unreachable;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use self::count::{Statistics, count};
pub use self::outcome::{Answer, ErrorState, Finding, FindingKind, Report, Status, Verdict};
pub use self::replay::{Judge, Replayed};
use self::temporal::Checked;
pub use self::trace::{Narrator, Shown, Trace, TraceStep, Visit};
use crate::design::{Design, Session};
use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::{Answers, Budget, Counts, Engine, Undecided, builtin};
use crate::ir::core::Core;
use crate::ir::{Claim, Model};
use crate::pending::{nusmv, spin};
use crate::prepare;
use crate::source::Sources;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineName {
    /// Explicit states; needs nothing installed
    #[default]
    Builtin,
    /// NuSMV or nuXmv
    #[value(alias = "nuxmv")]
    Nusmv,
    /// SPIN, with a C compiler
    Spin,
    /// FDR's `refines`; only for `check`
    Fdr,
    /// The slow interpreter that defines what models mean; only for `stats`
    Reference,
}

impl EngineName {
    pub fn word(self) -> &'static str {
        match self {
            EngineName::Builtin => "builtin",
            EngineName::Nusmv => "nusmv",
            EngineName::Spin => "spin",
            EngineName::Fdr => "fdr",
            EngineName::Reference => "reference",
        }
    }
}

/// Which engine runs, and for how long.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "engine-options")]
pub struct Options {
    /// The checker to use
    #[arg(long, value_enum, default_value_t)]
    pub engine: EngineName,
    /// The outside checker's program, or the folder that holds it [default: found on PATH]
    #[arg(long, value_name = "PATH")]
    pub engine_path: Option<PathBuf>,
    /// Give up after this many states
    #[arg(long, value_name = "N")]
    pub max_states: Option<u64>,
    /// Give up after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds".into())
}

/// An engine with its budget, whose clock is running.
pub struct Checker<'a> {
    pub options: &'a Options,
    pub budget: Budget<'a>,
    /// The kinds of finding that are failures.
    pub deny: &'a [FindingKind],
    /// Also look at each Z part's preconditions.
    pub preconditions: bool,
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options) -> Self {
        let deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let budget = Budget { max_states: options.max_states, deadline, ..Budget::default() };
        Checker { options, budget, deny: &[], preconditions: false }
    }

    fn engine(&self) -> Box<dyn Engine> {
        let path = self.options.engine_path.clone();
        match self.options.engine {
            EngineName::Builtin => Box::new(builtin::Builtin),
            EngineName::Nusmv => Box::new(nusmv::NuSmv { path }),
            EngineName::Spin => Box::new(spin::Spin { path }),
            name @ (EngineName::Fdr | EngineName::Reference) => Box::new(NotForCores(name)),
        }
    }

    /// The answer to each temporal property of a model that is one machine, with its run if it has one.
    pub fn counterexamples(
        &self,
        model: Model,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<(Answer, Option<Replayed>)>, Reported> {
        Ok(self.temporal(model, sources, diagnostics)?.answers)
    }

    fn temporal(
        &self,
        model: Model,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Result<Checked, Reported> {
        temporal::check(model, &*self.engine(), &self.budget, sources, diagnostics)
    }

    /// Decides the design's properties or, if it has none, whether it can deadlock.
    pub fn check(&self, design: &Design, session: &mut Session<'_>) -> Result<Report, Reported> {
        let mut source = design.model.to_model();
        if source.properties.is_empty() {
            let deadlock_free = temporal::deadlock_freedom(&mut source);
            source.properties.push(deadlock_free);
        }
        let Session { sources, diagnostics, .. } = session;
        let composed = prepare::one_machine(&source, diagnostics)?;
        let is_temporal: Vec<bool> =
            composed.properties.iter().map(|property| property.temporal().is_some()).collect();
        let checked = self.temporal(composed, sources, diagnostics)?;
        let Checked { about, answers, mut errors, mut findings, mut unfinished, gaps } = checked;
        let sized =
            is_temporal.contains(&false).then(|| prepare::sized(source.clone(), diagnostics)).transpose()?;
        let mut answers = answers.into_iter();
        let mut properties = Vec::new();
        for (property, is_temporal) in source.properties.iter().zip(is_temporal) {
            match (&property.claim, sized.as_ref().filter(|_| !is_temporal)) {
                (Claim::Assertion(assertion), Some(model)) => {
                    properties.push(assertions::check(
                        model,
                        property,
                        assertion,
                        &self.budget,
                        sources,
                        &mut errors,
                    ));
                }
                _ => properties.extend(answers.next().map(|(answer, _)| answer)),
            }
        }
        if self.preconditions
            || self.deny.iter().any(|kind| matches!(kind, FindingKind::Overlap | FindingKind::Blocked))
        {
            let model = prepare::sized(source, diagnostics)?;
            match preconditions::findings(&model, &self.budget, sources) {
                Ok(found) => findings.extend(found),
                Err(Undecided(reason)) => unfinished = unfinished.or(Some(reason)),
            }
        }
        findings.iter_mut().for_each(|finding| finding.is_denied = self.deny.contains(&finding.kind));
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
}

/// Stands for an engine that takes the full model, where one that takes a core is asked for.
struct NotForCores(EngineName);

impl Engine for NotForCores {
    fn check(&self, _: &Core, _: &Budget<'_>) -> Result<Answers, Undecided> {
        Err(Undecided(format!("the engine `{}` cannot decide temporal formulas", self.0.word())))
    }

    fn count(&self, _: &Core, _: &Budget<'_>) -> Result<Counts, Undecided> {
        Err(Undecided(format!("the engine `{}` cannot count states", self.0.word())))
    }
}
