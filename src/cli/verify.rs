//! `check` and `stats`.

use super::Shell;
use super::arguments::{Check, Stats};
use super::terminal::{self, Progress};
use crate::check::{self, Checker, EngineName, Status};
use crate::diagnostic::Reported;
use crate::engine::Budget;
use crate::report::{html, json, text};

/// Runs a search with a progress line.
pub(super) fn watched<T>(checker: Checker<'_>, search: impl FnOnce(&Checker<'_>) -> T) -> T {
    let progress = Progress::start();
    let update = |states| progress.update(states);
    search(&Checker { budget: Budget { progress: Some(&update), ..checker.budget }, ..checker })
}

impl Shell<'_> {
    pub(super) fn check(&mut self, arguments: &Check) -> Result<Status, Reported> {
        if arguments.engine.engine == EngineName::Reference {
            return Err(
                self.misuse("the reference interpreter only counts states".into(), "use it with `stats`")
            );
        }
        let checker = Checker {
            deny: &arguments.deny,
            preconditions: arguments.preconditions,
            ..Checker::new(&arguments.engine)
        };
        let design = self.read(&arguments.files, arguments.common.from, &arguments.shaping, None)?;
        arguments.report.iter().try_for_each(|path| self.refuse_if_input(path))?;
        let report = watched(checker, |checker| checker.check(&design, &mut self.session))?;
        if let Some(path) = &arguments.report {
            self.write(Some(path), &html::page(&report, &design, &self.session))?;
        }
        match arguments.common.json {
            true => self.print_json(&json::report(&report, &self.session.sources))?,
            false => self.print(text::report(&report, &self.session.sources, terminal::style()))?,
        };
        Ok(report.status())
    }

    pub(super) fn stats(&mut self, arguments: &Stats) -> Result<Status, Reported> {
        if arguments.engine.engine == EngineName::Fdr {
            return Err(
                self.misuse("FDR does not count our states".into(), "use `builtin`, `nusmv` or `spin`")
            );
        }
        let checker = Checker::new(&arguments.engine);
        let design = self.read(&arguments.files, arguments.common.from, &arguments.shaping, None)?;
        let statistics =
            watched(checker, |checker| check::count(&design.model, checker, &mut self.session.diagnostics))?;
        let merged = design.recording.map(|recording| recording.merged());
        if arguments.common.json {
            let mut object = json::statistics(&statistics, &self.session.sources);
            merged.into_iter().for_each(|merged| object["merged"] = serde_json::json!(merged));
            self.print_json(&object)?;
        } else {
            let mut lines = text::statistics(&statistics, &self.session.sources, terminal::style());
            lines.extend(merged.map(|merged| {
                format!(
                    "merged       {} runs into {} nodes and {} edges\n",
                    merged.runs, merged.nodes, merged.edges
                )
            }));
            self.print(lines)?;
        }
        Ok(statistics.status())
    }
}
