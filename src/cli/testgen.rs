//! `testgen`.

use super::Shell;
use super::arguments::Testgen;
use super::verify::watched;
use super::watchdog::{REASON, Watchdog};
use crate::check::{Checker, Status};
use crate::diagnostic::Reported;
use crate::testgen::generate;

impl Shell<'_> {
    pub(super) fn testgen(&mut self, arguments: &Testgen) -> Result<Status, Reported> {
        let checker = Checker::new(&arguments.engine);
        let nothing = match arguments.common.json {
            true => serde_json::json!({ "tests": [], "reason": REASON }).to_string(),
            false => REASON.to_owned(),
        };
        let watchdog = Watchdog::start(arguments.engine.timeout, nothing + "\n");
        let files = std::slice::from_ref(&arguments.file);
        let design = self.read(files, arguments.common.from, &arguments.shaping, None)?;
        let suite =
            watched(checker, |checker| generate(&design, &arguments.suite, checker, &mut self.session))?;
        drop(watchdog);
        let extras = suite.files(&arguments.suite, &mut self.session.diagnostics);
        self.session.diagnostics.finish()?;
        for path in extras.iter().map(|(path, _)| path).chain(&arguments.output) {
            self.refuse_if_input(path)?;
        }
        for (path, text) in &extras {
            let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            made.map_err(|error| self.unwritable(&format!("`{}`", path.display()), &error))?;
            self.write(Some(path), text)?;
        }
        self.write(
            arguments.output.as_deref(),
            &if arguments.common.json { suite.json() } else { suite.table() },
        )?;
        Ok(suite.status())
    }
}
