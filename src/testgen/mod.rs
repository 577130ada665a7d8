//! Test suites from models: a short one that covers everything, or HiMoST's from counterexamples.
//!
//! Every test is a walk in a [`graph::Graph`] of the reference interpreter's own steps, so its
//! expected results are the model's by construction.

mod beam;
mod cone;
mod files;
mod goals;
mod graph;
mod himost;
mod json;
mod plan;
mod search;
mod suite;
mod table;

use std::path::PathBuf;

use self::goals::Goals;
use self::graph::Graph;
pub use self::himost::{Pattern, covering_array};
pub use self::suite::{Coverage, Experiment, Fault, Gap, Step, Suite, Test, Yield};
use crate::check::Checker;
use crate::design::{Design, Session};
use crate::diagnostic::{Diagnostic, Reported};
use crate::ir::interpret::Interpreter;
use crate::prepare;

pub mod codes {
    crate::codes! {
        NOTHING_TO_COVER = "P101", "The model has nothing of the kind that `testgen` was asked to cover";
        TOO_MANY = "P102", "`testgen` would have too many pairs or formulas";
        NO_SCRIPT = "P103", "A test cannot be written as a SCION script";
        WRONG_METHOD = "P104", "An option of `testgen` belongs to the other method";
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// A short suite that covers all that can be covered
    #[default]
    Cover,
    /// Counterexamples to specification patterns over a covering array of the events
    Himost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Criterion {
    /// Enter every state
    States,
    /// Also fire every transition, operation or rule, and restore each child of each history
    #[default]
    Transitions,
    /// Also fire every two transitions that can follow each other directly
    Pairs,
}

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "testgen")]
pub struct Options {
    /// How the tests are made
    #[arg(long, value_enum, default_value_t)]
    pub method: Method,
    /// What `cover` must cover [default: transitions]
    #[arg(long, value_enum, value_name = "WHAT")]
    pub cover: Option<Criterion>,
    /// The most steps in one test
    #[arg(long, value_name = "STEPS")]
    pub max_length: Option<usize>,
    /// The patterns that `himost` fills [default: all four]
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, value_name = "NAMES")]
    pub patterns: Vec<Pattern>,
    /// `himost` keeps the counterexamples with more steps than this [default: 2]
    #[arg(long, value_name = "STEPS")]
    pub threshold: Option<usize>,
    /// Fixes how `himost` splits the events, and how `cover` breaks ties
    #[arg(long, default_value_t, value_name = "N")]
    pub seed: u64,
    /// Also write `himost`'s formulas, as a `.props` file
    #[arg(long, value_name = "FILE")]
    pub formulas: Option<PathBuf>,
    /// Also write each test of a chart as a SCION script, into this folder
    #[arg(long, value_name = "FOLDER")]
    pub scion: Option<PathBuf>,
}

impl Options {
    /// The first option given that the method would ignore.
    fn misplaced(&self) -> Option<Diagnostic> {
        let options = [
            ("--cover", self.cover.is_some(), Method::Cover),
            ("--patterns", !self.patterns.is_empty(), Method::Himost),
            ("--threshold", self.threshold.is_some(), Method::Himost),
            ("--formulas", self.formulas.is_some(), Method::Himost),
        ];
        let (option, _, method) =
            options.into_iter().find(|&(_, given, method)| given && method != self.method)?;
        let method = if method == Method::Cover { "cover" } else { "himost" };
        Some(Diagnostic::error(codes::WRONG_METHOD, format!("`{option}` needs `--method {method}`")))
    }
}

/// `checker` gives the budget of the search and, for `himost`, the engine.
pub fn generate(
    design: &Design,
    options: &Options,
    checker: &Checker<'_>,
    session: &mut Session<'_>,
) -> Result<Suite, Reported> {
    if let Some(diagnostic) = options.misplaced() {
        return Err(session.diagnostics.fail(diagnostic));
    }
    if design.recording.is_some() {
        let diagnostic = Diagnostic::error(codes::NOTHING_TO_COVER, "a log has no events for a test to send");
        return Err(session
            .diagnostics
            .fail(diagnostic.hint("give a statechart, a CSP_Z file or a graph grammar")));
    }
    let mut source = design.model.to_model();
    source.properties.clear();
    source.fairness.clear();
    let formulas = match options.method {
        Method::Himost => Some(himost::Formulas::add_to(&mut source, options, session)?),
        Method::Cover => None,
    };
    let model = prepare::one_machine(&source, &mut session.diagnostics)?;
    let machine = model.sole_machine().ok_or(Reported)?;
    let criterion = options.cover.unwrap_or_default();
    let goals =
        Goals::of(&model, machine, criterion).map_err(|diagnostic| session.diagnostics.fail(diagnostic))?;
    let interpreter = Interpreter::new(&model);
    let mut graph = Graph::new(interpreter.instance(machine, &[]), &goals, checker.budget);
    let mut planner = plan::Planner::new(&mut graph, options.seed);

    // Covering everything also shows what can be covered, which every suite is measured against.
    let everything = planner.cover(&vec![true; goals.list.len()], None);
    let impossible = planner.impossible.clone();
    let wanted: Vec<bool> = goals.list.iter().map(|goal| goal.kind.is_asked_by(criterion)).collect();
    let (walks, experiment) = match formulas {
        Some(formulas) => {
            let runs = checker.counterexamples(model.clone(), &session.sources, &mut session.diagnostics)?;
            let (walks, experiment) = formulas.harvest(&mut graph, runs, options);
            (walks, Some(experiment))
        }
        None if options.max_length.is_none() && !wanted.contains(&false) => (everything, None),
        None => {
            let possible =
                wanted.iter().zip(planner.graph.reached()).map(|(&wanted, &reached)| wanted && reached);
            (planner.cover(&possible.collect::<Vec<_>>(), options.max_length), None)
        }
    };
    let outcome = suite::Outcome { walks, impossible, wanted, experiment };
    Ok(Suite::new(&mut graph, outcome, options, &session.sources))
}
