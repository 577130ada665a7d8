//! `check` and `stats`.

use super::Shell;
use super::arguments::{Check, Stats};
use super::terminal::{self, Progress};
use super::watchdog::{REASON, Watchdog};
use crate::check::{self, Checker, EngineName, Report, Statistics, Status};
use crate::diagnostic::Reported;
use crate::engine::{Budget, Undecided};
use crate::front::traces::Merged;
use crate::report::{html, json, text};

/// Runs a search with a progress line.
pub(super) fn watched<T>(checker: Checker<'_>, search: impl FnOnce(&Checker<'_>) -> T) -> T {
    let progress = Progress::start();
    let update = |states| progress.update(states);
    search(&Checker { budget: Budget { progress: Some(&update), ..checker.budget }, ..checker })
}

impl Shell<'_> {
    pub(super) fn check(&mut self, arguments: &Check) -> Result<Status, Reported> {
        let Check { common, engine, .. } = arguments;
        if engine.engine == EngineName::Reference {
            return Err(
                self.misuse("the reference interpreter only counts states".into(), "use it with `stats`")
            );
        }
        let checker =
            Checker { deny: &arguments.deny, preconditions: arguments.preconditions, ..Checker::new(engine) };
        let watchdog =
            Watchdog::start(engine.timeout, self.verdicts(&checker.undecided(None, REASON), common.json));
        let design = self.read(&arguments.files, common.from, &arguments.shaping, None)?;
        watchdog.update(|| self.verdicts(&checker.undecided(Some(&design), REASON), common.json));
        arguments.report.iter().try_for_each(|path| self.refuse_if_input(path))?;
        let report = watched(checker, |checker| checker.check(&design, &mut self.session))?;
        drop(watchdog);
        if let Some(path) = &arguments.report {
            self.write(Some(path), &html::page(&report, &design, &self.session))?;
        }
        self.print(self.verdicts(&report, common.json)).map(|_| report.status())
    }

    fn verdicts(&self, report: &Report, as_json: bool) -> String {
        match as_json {
            true => format!("{:#}\n", json::report(report, &self.session.sources)),
            false => text::report(report, &self.session.sources, terminal::style()),
        }
    }

    pub(super) fn stats(&mut self, arguments: &Stats) -> Result<Status, Reported> {
        let Stats { common, engine, .. } = arguments;
        if engine.engine == EngineName::Fdr {
            return Err(
                self.misuse("FDR does not count our states".into(), "use `builtin`, `nusmv` or `spin`")
            );
        }
        let checker = Checker::new(engine);
        let none = Statistics {
            about: Default::default(),
            counts: Err(Undecided(REASON.into())),
            errors: Vec::new(),
        };
        let watchdog = Watchdog::start(engine.timeout, self.counts(&none, None, common.json));
        let design = self.read(&arguments.files, common.from, &arguments.shaping, None)?;
        let statistics =
            watched(checker, |checker| check::count(&design.model, checker, &mut self.session.diagnostics))?;
        drop(watchdog);
        let merged = design.recording.map(|recording| recording.merged());
        self.print(self.counts(&statistics, merged, common.json)).map(|_| statistics.status())
    }

    fn counts(&self, statistics: &Statistics, merged: Option<Merged>, as_json: bool) -> String {
        if !as_json {
            let mut lines = text::statistics(statistics, &self.session.sources, terminal::style());
            lines.extend(merged.map(|Merged { runs, nodes, edges, .. }| {
                format!("merged       {runs} runs into {nodes} nodes and {edges} edges\n")
            }));
            return lines;
        }
        let mut object = json::statistics(statistics, &self.session.sources);
        merged.into_iter().for_each(|merged| object["merged"] = serde_json::json!(merged));
        format!("{object:#}\n")
    }
}
