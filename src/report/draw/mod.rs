//! Pictures of a model, as SVG or as DOT.
//!
//! A view makes a [`Diagram`] of the IR, [`layout`] gives its parts their places, and a writer prints it.

mod caption;
pub(super) mod chart;
mod diagram;
mod dot;
mod layout;
pub(super) mod objects;
pub(super) mod sequence;
pub(super) mod states;
pub(super) mod svg;

use std::path::Path;

use self::diagram::Diagram;
use self::objects::Objects;
use crate::design::{Design, Session};
use crate::diagnostic::{Diagnostic, Reported};
use crate::ir::{LocationId, Model};

pub mod codes {
    crate::codes! {
        TOO_LARGE = "D001", "The picture would be too large to read";
        NO_SUCH_VIEW = "D002", "The model has no such view, or the view has no such part";
        UNKNOWN_FORMAT = "D003", "The output's name is that of a format that `draw` does not write";
    }
}

pub(super) const DEFAULT_MAX_NODES: usize = 250;

/// A picture may have this many arrows for each node that it may have.
const ARROWS_PER_NODE: usize = 4;

/// More nodes than this are not laid out, whatever `--max-nodes` says.
const MAX_LAID_OUT: usize = 2000;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "draw-options")]
pub struct Options {
    /// What to show [default: the first of these that the model has]
    #[arg(long, value_enum)]
    pub view: Option<View>,
    /// Only this state of a chart, with what is inside it and the transitions that cross its border
    #[arg(long, value_name = "STATE")]
    pub within: Option<String>,
    /// Only this many levels of a chart, or the states within this many steps of the start
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub depth: Option<u32>,
    /// Refuse a picture with more boxes than this [default: 250]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub max_nodes: Option<u32>,
    /// The picture's format [default: by the output's extension, else svg]
    #[arg(long, value_enum)]
    pub to: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum View {
    /// A chart's states and transitions
    Chart,
    /// An OBGG's objects, and the messages that they may send
    Objects,
    /// Every reachable state and step; for logs, the merged graph
    States,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Svg,
    /// For Graphviz
    Dot,
}

/// The picture, as the text of a file. `output` is the name that it will have, if any.
pub fn draw(
    design: &Design,
    options: &Options,
    output: Option<&Path>,
    session: &mut Session<'_>,
) -> Result<String, Reported> {
    let Session { sources, diagnostics, .. } = session;
    let model = &*design.model;
    let format = options.format(output).map_err(|error| diagnostics.fail(error))?;
    let view = options.view(model).map_err(|error| diagnostics.fail(error))?;
    let within = options.within(model, view).map_err(|error| diagnostics.fail(error))?;
    let depth = options.depth.map_or(usize::MAX, |depth| depth as usize);
    let most = options.max_nodes.map_or(DEFAULT_MAX_NODES, |most| most as usize);
    let diagram = match view {
        View::Chart => Some(chart::chart(model, within, depth).diagram),
        View::Objects => Objects::of(model).map(|objects| objects.diagram()),
        View::States => states::states(design, depth, most, sources, diagnostics)?.map(|graph| graph.diagram),
    };
    let refusal = |message: String, way_out: &str| {
        Diagnostic::error(codes::TOO_LARGE, message).hint(narrowing(design, view)).hint(way_out)
    };
    let raise = "`--max-nodes N` raises the limit";
    let picture = match diagram {
        None => Err(refusal(format!("the picture would have more than {most} states"), raise)),
        Some(diagram) if !fits(&diagram, most) => {
            let (boxes, arrows, most_arrows) =
                (diagram.boxes(), diagram.arrows.len(), most * ARROWS_PER_NODE);
            let size = format!("the picture would have {boxes} boxes and {arrows} arrows");
            Err(refusal(format!("{size}, and the limits are {most} and {most_arrows}"), raise))
        }
        Some(diagram) if format == Format::Dot => Ok(dot::graph(&diagram)),
        Some(diagram) => as_svg(&diagram).ok_or_else(|| {
            refusal(
                "the picture is too tangled to lay out".into(),
                "`--to dot` leaves the layout to Graphviz",
            )
        }),
    };
    picture.map_err(|error| diagnostics.fail(error))
}

pub(super) fn fits(diagram: &Diagram, most: usize) -> bool {
    diagram.boxes() <= most && diagram.arrows.len() <= most * ARROWS_PER_NODE
}

pub(super) fn as_svg(diagram: &Diagram) -> Option<String> {
    let layout = fits(diagram, MAX_LAID_OUT).then(|| layout::lay_out(diagram))??;
    Some(svg::picture(diagram, &layout))
}

fn narrowing(design: &Design, view: View) -> &'static str {
    match view {
        View::Chart => "show fewer levels with `--depth N`, or one part with `--within STATE`",
        View::Objects => "take a partial system with `--main`, or fewer objects with `--size`",
        View::States if design.recording.is_some() => {
            "merge more with `--merge state`, keep fewer variables with `--vars`, or show the first steps with `--depth N`"
        }
        View::States => {
            "show the first steps with `--depth N`, or shrink the model with `--bound`, `--size` or `--main`"
        }
    }
}

impl Options {
    fn format(&self, output: Option<&Path>) -> Result<Format, Diagnostic> {
        let extension = output.and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase());
        match (self.to, extension.as_deref()) {
            (Some(format), _) => Ok(format),
            (None, None | Some("svg")) => Ok(Format::Svg),
            (None, Some("dot" | "gv")) => Ok(Format::Dot),
            (None, Some(other)) => Err(Diagnostic::error(
                codes::UNKNOWN_FORMAT,
                format!("`draw` does not write `.{other}` files"),
            )
            .hint("name the output `.svg` or `.dot`, or give `--to svg` or `--to dot`")),
        }
    }

    fn view(&self, model: &Model) -> Result<View, Diagnostic> {
        let own = match Objects::of(model) {
            _ if !model.locations.is_empty() => View::Chart,
            Some(_) => View::Objects,
            None => View::States,
        };
        match self.view {
            None => Ok(own),
            Some(view) if view == own || view == View::States => Ok(view),
            Some(_) => Err(Diagnostic::error(codes::NO_SUCH_VIEW, "this model has no such view")
                .hint("`chart` is for statecharts, `objects` for OBGG, and `states` for any model")),
        }
    }

    fn within(&self, model: &Model, view: View) -> Result<Option<LocationId>, Diagnostic> {
        let Some(name) = &self.within else { return Ok(None) };
        if view != View::Chart {
            let error =
                Diagnostic::error(codes::NO_SUCH_VIEW, "`--within` is only for the picture of a chart");
            return Err(error.hint("leave it out"));
        }
        let found = model.locations.iter().find(|(_, location)| location.name == *name);
        found.map(|(id, _)| Some(id)).ok_or_else(|| {
            Diagnostic::error(codes::NO_SUCH_VIEW, format!("the chart has no state `{name}`"))
                .suggest(name, model.locations.values().map(|location| &location.name))
        })
    }
}
