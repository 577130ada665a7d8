//! Statecharts: W3C SCXML and SOLIMVA's `.bhm`, read into one tree and compiled to one machine.

mod bhm;
mod compile;
mod data;
mod script;
mod scxml;
mod time;
mod tree;
mod warnings;

use std::path::PathBuf;

use self::data::hosts::Hosts;
pub use self::time::Duration;
use super::Context;
use crate::diagnostic::{Diagnostic, Reported};
use crate::ir::Model;
use crate::source::Span;

pub mod codes {
    crate::codes! {
        BAD_XML = "S001", "A chart is not well-formed XML";
        UNKNOWN_NAME = "S002", "SCXML has no such element or attribute";
        MISPLACED = "S003", "An element stands where SCXML does not allow it";
        MISSING = "S004", "An element lacks something that it needs";
        BAD_VALUE = "S005", "An attribute has a value that SCXML does not allow";
        DUPLICATE = "S006", "Two states have one id";
        UNKNOWN_STATE = "S007", "No state has this id";
        BAD_TARGETS = "S008", "Some states cannot be entered as a transition or a default asks";
        NOT_LOCAL = "S009", "A chart refers to something that is not a local file";
        CYCLE = "S010", "Files include each other";
        BAD_RECORD = "S011", "A record of a `.bhm` file is incomplete";
        ABSTRACTED = "S012", "Part of a chart cannot be modelled, and is abstracted";
        ALWAYS_FAILS = "S013", "Some code raises an error event whenever it runs";
        BAD_HOST = "S014", "A `host` line cannot be read, or matches nothing in the chart";
        IGNORED_INPUT = "S015", "The chart never listens for an event that `--inputs` names";
        ONE_CHART = "S016", "More than one chart was given";
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "scxml")]
pub struct Options {
    /// The events that the environment may send [default: those that the chart listens for and never produces]
    #[arg(long, value_name = "EVENTS", value_delimiter = ',', conflicts_with = "closed")]
    pub inputs: Option<Vec<String>>,
    /// The environment sends no events
    #[arg(long)]
    pub closed: bool,
    /// The least time between two inputs, such as 1s or 250ms
    #[arg(long, value_name = "TIME")]
    pub input_gap: Option<Duration>,
    /// Refuse a chart that cannot be modelled exactly
    #[arg(long)]
    pub strict: bool,
}

pub fn read(paths: &[PathBuf], options: &Options, cx: &mut Context) -> Result<Model, Reported> {
    let [path] = paths else {
        let diagnostic =
            Diagnostic::error(codes::ONE_CHART, format!("expected one chart, not {}", paths.len()));
        return Err(cx
            .diagnostics
            .fail(diagnostic.hint("a chart brings in others with `<invoke>` or `<xi:include>`")));
    };
    let title =
        path.file_stem().filter(|stem| *stem != "-").map_or("chart".into(), |stem| stem.to_string_lossy());
    let mut files = scxml::xml::Files::default();
    let file = files.load(path, Span::NONE, cx)?;
    let text = cx.sources.text(file);
    let mut chart = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("bhm")) || bhm::is_bhm(&text)
    {
        bhm::read(&title, file, &text, cx.diagnostics)
    } else {
        scxml::read(&title, path, file, &mut files, cx)?
    };
    let hosts = Hosts::read(&mut chart.vocabulary, cx);
    cx.diagnostics.finish()?;
    let mut model = compile::compile(&chart, &hosts, options, cx)?;
    model.about.files = files.names.into_iter().collect();
    Ok(model)
}
