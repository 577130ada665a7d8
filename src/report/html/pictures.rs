//! The picture that goes with each run, and what is lit in it at each step.

use super::runs::MAX_STEPS;
use crate::check::Trace;
use crate::design::Design;
use crate::diagnostic::Diagnostics;
use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::Space;
use crate::ir::{Claim, Model, Property};
use crate::report::draw::chart::{Chart, chart};
use crate::report::draw::objects::Objects;
use crate::report::draw::sequence::sequence_chart;
use crate::report::draw::states::{States, states};
use crate::report::draw::svg::{arrow_part, node_part, step_part};
use crate::report::draw::{DEFAULT_MAX_NODES, as_svg, fits};
use crate::source::Sources;

/// A chart that is too large is folded to the first of these depths that is small enough.
const DEPTHS: [usize; 7] = [usize::MAX, 8, 5, 4, 3, 2, 1];

pub struct Pictures<'a> {
    /// The first is that of the model, if it has one.
    pub svgs: Vec<String>,
    subject: Option<Subject<'a>>,
}

enum Subject<'a> {
    Chart(Chart),
    Objects(Objects<'a>),
    States(States),
}

pub struct Illustration {
    /// A position in [`Pictures::svgs`].
    pub picture: usize,
    /// For each step, the names of the parts to light.
    pub lit: Vec<Vec<String>>,
}

impl<'a> Pictures<'a> {
    /// A state graph takes a search, so it is made only if there are runs to show in it.
    pub fn new(design: &'a Design, sources: &Sources, has_runs: bool) -> Self {
        let model = &*design.model;
        let drawn = if !model.locations.is_empty() {
            folded_chart(model).map(|(svg, chart)| (Some(svg), Subject::Chart(chart)))
        } else if let Some(objects) = Objects::of(model) {
            Some((as_svg(&objects.diagram()), Subject::Objects(objects)))
        } else if has_runs {
            // Checking has already reported whatever this search has to say.
            let graph = states(design, usize::MAX, DEFAULT_MAX_NODES, sources, &mut Diagnostics::default());
            graph
                .ok()
                .flatten()
                .and_then(|graph| Some((Some(as_svg(&graph.diagram)?), Subject::States(graph))))
        } else {
            None
        };
        let (svg, subject) = drawn.unzip();
        Pictures { svgs: svg.into_iter().flatten().collect(), subject }
    }

    pub fn illustrate(&mut self, trace: &Trace) -> Option<Illustration> {
        match self.subject.as_ref()? {
            Subject::Chart(chart) => {
                let lit = trace.steps.iter().map(|step| {
                    let nodes = step.locations.iter().filter_map(|location| chart.nodes.get(location));
                    let arrows = step.marks.iter().filter_map(|mark| chart.arrows.get(mark)).flatten();
                    nodes.copied().map(node_part).chain(arrows.copied().map(arrow_part)).collect()
                });
                Some(Illustration { picture: 0, lit: lit.collect() })
            }
            Subject::States(graph) => {
                let parts = |(node, arrow): (usize, Option<usize>)| {
                    [node_part(node)].into_iter().chain(arrow.map(arrow_part)).collect()
                };
                Some(Illustration { picture: 0, lit: graph.follow(trace)?.into_iter().map(parts).collect() })
            }
            Subject::Objects(_) if trace.steps.len() > MAX_STEPS => None,
            Subject::Objects(objects) => {
                self.svgs.push(sequence_chart(objects, trace));
                let lit = (0..trace.steps.len()).map(|step| vec![step_part(step)]).collect();
                Some(Illustration { picture: self.svgs.len() - 1, lit })
            }
        }
    }
}

/// For each property, whether its runs are the system's. An assertion may be about another process.
pub fn concern_system(model: &Model) -> Vec<bool> {
    let interpreter = Interpreter::new(model);
    let mut space = Space::new(&interpreter);
    let concerns = |property: &Property| match &property.claim {
        Claim::Temporal(_) => true,
        Claim::Assertion(assertion) => space.root(assertion.process) == space.root(model.system),
    };
    model.properties.iter().map(concerns).collect()
}

fn folded_chart(model: &Model) -> Option<(String, Chart)> {
    let charts = DEPTHS.into_iter().map(|depth| chart(model, None, depth));
    charts
        .filter(|chart| fits(&chart.diagram, DEFAULT_MAX_NODES))
        .find_map(|chart| Some((as_svg(&chart.diagram)?, chart)))
}
