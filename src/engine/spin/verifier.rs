//! The C program that SPIN writes for a model.

use std::path::{Path, PathBuf};

use super::report::{self, Outcome};
use crate::back::promela::Probed;
use crate::engine::builtin::memory::headroom;
use crate::engine::outside::runs::Trace;
use crate::engine::outside::{Tool, Workspace};
use crate::engine::{Budget, Undecided};
use crate::ir::core::Core;

const SPIN: Tool = Tool {
    names: &["spin"],
    install: "run `apt install spin` or `brew install spin`, or pass `--engine-path`",
};

const COMPILER: Tool =
    Tool { names: &["gcc", "cc", "clang"], install: "SPIN needs a C compiler; run `apt install gcc`" };

/// Most searches are over before an optimising compiler would be, so the first try goes without.
const QUICK_MEGABYTES: u64 = 64;
const QUICK_DEPTH: u64 = 200_000;

/// Where the system does not tell how much memory is free.
const DEFAULT_MEGABYTES: u64 = 4096;

/// What a verifier takes for each level of its search's stack, at most.
const BYTES_PER_LEVEL: u64 = 64;

/// A depth limit that is reached is raised by this factor, while memory lasts.
const DEEPER: u64 = 16;

pub enum Search {
    Complete { stored: u64 },
    Violated(Trace),
}

pub struct Verifier<'a> {
    core: &'a Core,
    model: Probed,
    budget: &'a Budget<'a>,
    compiler: PathBuf,
    workspace: Workspace,
    is_optimised: bool,
    megabytes: u64,
    depth: u64,
}

impl<'a> Verifier<'a> {
    pub fn new(
        path: Option<&Path>,
        core: &'a Core,
        model: impl FnOnce() -> Result<Probed, Undecided>,
        budget: &'a Budget<'a>,
    ) -> Result<Self, Undecided> {
        let (spin, compiler, model) = (SPIN.find(path)?, COMPILER.find(None)?, model()?);
        let workspace = Workspace::new(budget.deadline)?;
        workspace.write("model.pml", &model.text)?;
        let output = workspace.run(&spin, ["-a", "model.pml"])?.successful()?;
        if !workspace.path("pan.c").exists() || output.stdout.contains("Error") {
            return Err(output.unreadable());
        }
        let verifier = Verifier {
            core,
            model,
            budget,
            compiler,
            workspace,
            is_optimised: false,
            megabytes: QUICK_MEGABYTES,
            depth: QUICK_DEPTH,
        };
        verifier.compile()?;
        Ok(verifier)
    }

    pub fn may_fail(&self) -> bool {
        !self.model.errors.is_empty()
    }

    fn compile(&self) -> Result<(), Undecided> {
        let level = if self.is_optimised { "-O1" } else { "-O0" };
        let memory = format!("-DMEMLIM={}", self.megabytes);
        let options = [level, &memory, "-w", "-DNOREDUCE", "-DNOFAIR", "-o", "pan", "pan.c"];
        let options = options.into_iter().chain(self.model.vector_option.as_deref());
        self.workspace.run(&self.compiler, options)?.successful().map(drop)
    }

    /// Checks the claim with this position in [`Probed::claims`].
    pub fn search(&mut self, claim: usize) -> Result<Search, Undecided> {
        let name = self.model.claims[claim].clone().map_err(Undecided)?;
        let pan = self.workspace.path("pan");
        loop {
            let table = if self.is_optimised { "-w24" } else { "-w18" };
            let depth = format!("-m{}", self.depth);
            let run =
                |mode: &[&str]| self.workspace.run(&pan, [mode, &[table, &depth, "-N", &name]].concat());
            let output = run(&["-a", "-b", "-n"])?;
            let (outcome, stored) = report::outcome(&output.stdout).ok_or_else(|| output.unreadable())?;
            let exceeded = self.budget.max_states.filter(|&most| stored.saturating_sub(1) > most);
            match (outcome, exceeded) {
                (Outcome::Violated, _) => {
                    let output = run(&["-r", "-S"])?;
                    let trace = report::trail(&output.stdout, self.core, &self.model);
                    return trace.map(Search::Violated).ok_or_else(|| output.unreadable());
                }
                (_, Some(most)) => {
                    return Err(Undecided(format!(
                        "SPIN stored more than {most} states; raise `--max-states`"
                    )));
                }
                (Outcome::Complete, None) => return output.successful().map(|_| Search::Complete { stored }),
                _ if !self.is_optimised => {
                    self.is_optimised = true;
                    self.megabytes = headroom().map_or(DEFAULT_MEGABYTES, |bytes| (bytes >> 20) * 3 / 4);
                    self.depth *= DEEPER;
                    self.compile()?;
                }
                (Outcome::TooDeep, None) if self.depth < self.deepest() => {
                    self.depth = self.deepest().min(self.depth * DEEPER)
                }
                (Outcome::TooDeep, None) => {
                    return Err(Undecided(format!(
                        "SPIN reached its depth limit of {} steps; try `--engine builtin`",
                        self.depth
                    )));
                }
                (Outcome::OutOfMemory, None) => {
                    return Err(Undecided(
                        "SPIN ran out of memory; narrow the model with `--bound` or `--size`".to_owned(),
                    ));
                }
            }
        }
    }

    /// The stack may take half of the memory.
    fn deepest(&self) -> u64 {
        ((self.megabytes << 20) / 2 / BYTES_PER_LEVEL).min(i32::MAX as u64)
    }
}
