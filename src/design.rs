//! Reads a design in any notation, together with its properties.

use std::path::{Path, PathBuf};

use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::front::{Context, Loader, Requests, chart, csp_z, obgg, props, traces};
use crate::ir::{Interval, Model, Valid};
use crate::sizing;
use crate::source::Sources;

pub mod codes {
    crate::codes! {
        INTERNAL = "M002", "An internal error: spectrans built a model that is not valid";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Notation {
    #[value(name = "csp_z")]
    CspZ,
    Scxml,
    Traces,
    Obgg,
}

const EXTENSIONS: [(Notation, &[&str]); 4] = [
    (Notation::CspZ, &["cspz", "csp", "cspm", "tex", "zed"]),
    (Notation::Scxml, &["scxml", "xml", "bhm"]),
    (Notation::Traces, &["csv", "tsv", "jsonl", "ndjson", "json", "xes", "log", "txt", "gz"]),
    (Notation::Obgg, &["obgg"]),
];

impl Notation {
    pub fn of(path: &Path) -> Option<Notation> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        EXTENSIONS
            .iter()
            .find(|(_, known)| known.contains(&extension.as_str()))
            .map(|&(notation, _)| notation)
    }
}

/// What shapes a model. Each option means the same under every command.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "design")]
pub struct Options {
    /// The range of an integer that the source leaves unbounded
    #[arg(long = "bound", value_name = "NAME=LO..HI", value_parser = parse_bound, help_heading = "Bounds")]
    pub bounds: Vec<(String, Interval)>,
    /// The size of a given set, or the capacity of a queue, a sequence or a bag
    #[arg(long = "size", value_name = "NAME=N", value_parser = parse_size, help_heading = "Bounds")]
    pub sizes: Vec<(String, u32)>,
    /// The process or the partial system to take
    #[arg(long, value_name = "NAME", help_heading = "CSP_Z and OBGG")]
    pub main: Option<String>,
    #[command(flatten, next_help_heading = "CSP_Z")]
    pub csp_z: csp_z::Options,
    #[command(flatten, next_help_heading = "Statecharts")]
    pub chart: chart::Options,
    #[command(flatten, next_help_heading = "Logs")]
    pub traces: traces::Options,
    #[arg(skip)]
    pub properties: Vec<props::Request>,
    /// The events that a simulation will send.
    #[arg(skip)]
    pub script: Option<Vec<String>>,
}

fn parse_bound(text: &str) -> Result<(String, Interval), String> {
    let parts = text.rsplit_once('=').and_then(|(name, range)| Some((name, range.split_once("..")?)));
    let numbers = parts.and_then(|(name, (low, high))| {
        Some((name.trim(), low.trim().parse::<i32>().ok()?, high.trim().parse::<i32>().ok()?))
    });
    match numbers {
        Some((name, low, high)) if low <= high => {
            Ok((name.to_owned(), Interval::new(low.into(), high.into())))
        }
        Some(_) => Err("the range is empty".into()),
        None => Err("write a name and two 32-bit integers, as in `count=0..100`".into()),
    }
}

fn parse_size(text: &str) -> Result<(String, u32), String> {
    let parts =
        text.rsplit_once('=').and_then(|(name, size)| Some((name.trim(), size.trim().parse::<u16>().ok()?)));
    parts
        .map(|(name, size)| (name.to_owned(), size.into()))
        .ok_or("write a name and a size up to 65535, as in `NAME=5`".into())
}

/// Where files come from, and what reading them has turned up.
pub struct Session<'a> {
    pub loader: &'a dyn Loader,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

/// A model with its properties. Its variables have the room that the user gave, and no other yet.
pub struct Design {
    pub model: Valid,
    /// The runs that a model of logs was merged from.
    pub recording: Option<traces::Recording>,
}

impl<'a> Session<'a> {
    pub fn new(loader: &'a dyn Loader) -> Self {
        Session { loader, sources: Sources::default(), diagnostics: Diagnostics::default() }
    }

    pub fn context<'c>(&'c mut self, bounds: &'c Bounds, requests: &'c Requests) -> Context<'c> {
        Context {
            sources: &mut self.sources,
            diagnostics: &mut self.diagnostics,
            loader: self.loader,
            bounds,
            requests,
        }
    }

    pub fn read(
        &mut self,
        notation: Notation,
        paths: &[PathBuf],
        options: &Options,
    ) -> Result<Design, Reported> {
        let bounds = Bounds {
            ranges: options.bounds.iter().cloned().collect(),
            sizes: options.sizes.iter().cloned().collect(),
        };
        let mut requests =
            Requests { main: options.main.clone(), script: options.script.clone(), ..Requests::default() };
        // Errors in the properties do not hide those in the model.
        let script = props::parse(&options.properties, &mut self.context(&bounds, &requests));
        if let Ok(script) = &script {
            (requests.hosts, requests.mentioned) = (script.hosts(), script.mentioned());
        }
        let cx = &mut self.context(&bounds, &requests);
        let (mut model, recording) = match notation {
            Notation::CspZ => (csp_z::read(paths, &options.csp_z, cx)?, None),
            Notation::Scxml => (chart::read(paths, &options.chart, cx)?, None),
            Notation::Traces => {
                traces::read(paths, &options.traces, cx).map(|(model, runs)| (model, Some(runs)))?
            }
            Notation::Obgg => (obgg::read(paths, cx)?, None),
        };
        sizing::apply_given(&mut model, &bounds);
        bounds.report_unused(&mut self.diagnostics);
        props::resolve(&script?, &mut model, &self.sources, &mut self.diagnostics)?;
        self.diagnostics.finish()?;
        recording.iter().for_each(|recording| recording.adapt_properties(&mut model));
        Ok(Design { model: validate(model, &mut self.diagnostics)?, recording })
    }
}

pub fn validate(model: Model, diagnostics: &mut Diagnostics) -> Result<Valid, Reported> {
    model.validate().map_err(|invalid| {
        let diagnostic = Diagnostic::error(codes::INTERNAL, format!("internal error {}", invalid.0));
        diagnostics.fail(diagnostic.hint("this is a fault in spectrans; please report it with the input"))
    })
}
