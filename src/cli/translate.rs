//! The four verbs that translate.

use std::path::Path;
use std::time::Duration;

use super::Shell;
use super::arguments::Translate;
use crate::back::cspm;
use crate::check::Status;
use crate::design::Notation;
use crate::diagnostic::Reported;
use crate::front::csp_z;
use crate::source::Span;
use crate::translate::{Target, translate};

impl Shell<'_> {
    pub(super) fn translate(
        &mut self,
        notation: Notation,
        arguments: &Translate,
    ) -> Result<Status, Reported> {
        let output = arguments.output.as_deref();
        if arguments.print_mappings {
            return self.write(output, &cspm::mappings(&csp_z::toolkit_model()));
        }
        let target = arguments.to.or(output.and_then(Target::of)).unwrap_or(Target::home_of(notation));
        if arguments.mappings.is_some() && target != Target::Cspm {
            return Err(self.misuse(
                "`--mappings` only applies when printing CSP_M".into(),
                "leave it out, or give `--to cspm`",
            ));
        }
        let design = self.read(&arguments.files, Some(notation), &arguments.shaping, None)?;
        let mappings = arguments.mappings.as_deref().map(|path| self.mappings(path)).transpose()?;
        let text =
            translate(&design.model, target, &cspm::Options { mappings }, &mut self.session.diagnostics)?;
        match output {
            Some(path) if arguments.check => self.compare(path, &text),
            _ => self.write(output, &text),
        }
    }

    fn mappings(&mut self, path: &Path) -> Result<String, Reported> {
        self.disk.allow([path.to_owned()]);
        let (bounds, requests) = Default::default();
        let cx = &mut self.session.context(&bounds, &requests);
        csp_z::check_mappings(path, cspm::is_helper, cx)?;
        let file = cx.load(path, Span::NONE)?;
        Ok(self.session.sources.text(file).to_string())
    }

    fn compare(&mut self, path: &Path, text: &str) -> Result<Status, Reported> {
        let name = path.display().to_string();
        if !path.exists() {
            return self.print(format!("`{name}` does not exist\n")).map(|_| Status::Failure);
        }
        let stored = std::fs::read(path).map_err(|error| {
            self.session.context(&Default::default(), &Default::default()).unreadable(
                path,
                Span::NONE,
                &error,
            )
        })?;
        // Version control may have changed the line ends.
        let stored = String::from_utf8_lossy(&stored).replace("\r\n", "\n");
        if stored == text {
            return Ok(Status::Success);
        }
        let diff =
            similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(stored.as_str(), text);
        self.print(diff.unified_diff().header(&name, "the translation").to_string()).map(|_| Status::Failure)
    }
}
