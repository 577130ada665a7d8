//! Verdicts on a design, from any engine, in the source's terms.

mod assertions;
mod blocked;
mod count;
mod decide;
mod fdr;
mod guesses;
mod outcome;
mod preconditions;
mod questions;
mod recorded;
mod replay;
mod search;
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
use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::{Answers, Budget, Counts, Engine, Undecided, builtin, nusmv, spin};
use crate::ir::Model;
use crate::ir::core::Core;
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
