//! The command line.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, CommandFactory, Parser, Subcommand};

use crate::check::{self, FindingKind};
use crate::design::{self, Notation};
use crate::front::props::Request;
use crate::front::{chart, csp_z, obgg, traces};
use crate::report::draw;
use crate::testgen;
use crate::translate::Target;

const EXAMPLES: &str = "\
Examples:
  spectrans scxml chart.scxml -o chart.smv
  spectrans csp_z spec.cspz --to promela
  spectrans check chart.scxml --ltl 'G (event(exc) -> F In(A))'
  spectrans check runs.csv --props runs.props --engine nusmv
  spectrans simulate chart.scxml add exc

Exit codes:
  0  done; every property holds
  1  a property fails, or the model has a fault or a denied finding
  2  bad input or usage; nothing was written
  3  nothing fails, but something is undecided";

/// Compiles designs to model checkers, and brings the verdicts back in the design's own terms.
#[derive(Parser)]
#[command(name = "spectrans", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
    /// How diagnostics are written to standard error
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT", help_heading = "Output")]
    pub diagnostics: DiagnosticFormat,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DiagnosticFormat {
    #[default]
    Text,
    /// One object on each line
    Json,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Translate CSP_Z, plain CSP_M or a Z document; by default to CSP_M
    #[command(name = "csp_z", alias = "cspz", alias = "csp-z")]
    #[command(after_help = "Example:\n  spectrans csp_z spec.cspz -o spec.csp")]
    CspZ(Translate),
    /// Translate an SCXML or .bhm statechart; by default to NuSMV
    #[command(after_help = "Example:\n  spectrans scxml chart.scxml --invariant '!In(F)' -o chart.pml")]
    Scxml(Translate),
    /// Merge execution logs into one model and translate it; by default to NuSMV
    #[command(
        after_help = "Example:\n  spectrans traces monday.csv tuesday.csv --vars mode,speed -o runs.smv"
    )]
    Traces(Translate),
    /// Translate an object-based graph grammar; by default to Promela
    #[command(after_help = "Example:\n  spectrans obgg system.obgg -o system.pml")]
    Obgg(Translate),
    /// Decide the file's assertions and the properties given or, with neither, look for deadlock
    #[command(after_help = "Examples:\n  spectrans check chart.scxml --deny unreachable\n  \
                            spectrans check runs.csv --ctl 'AG (mode = spray -> AX mode != wipe)' --json")]
    Check(Check),
    /// Count the reachable states
    #[command(after_help = "Example:\n  spectrans stats chart.scxml --engine spin")]
    Stats(Stats),
    /// Step through a model; with no events, on a terminal, pick each from those on offer
    #[command(after_help = "Example:\n  spectrans simulate chart.scxml start +500ms stop")]
    Simulate(Simulate),
    /// Make a test suite from a model
    #[command(
        after_help = "Examples:\n  spectrans testgen chart.scxml\n  spectrans testgen chart.scxml --method himost --json"
    )]
    Testgen(Testgen),
    /// Write one entity of a graph grammar, closed by stubs and a driver, as a grammar
    #[command(after_help = "Example:\n  spectrans close system.obgg --entity Node -o node.obgg")]
    Close(Close),
    /// Draw a chart, a merged log, a grammar's objects, or the states of a small model
    #[command(after_help = "Example:\n  spectrans draw chart.scxml -o chart.svg")]
    Draw(Draw),
    /// Serve an editor, on standard input and output
    Lsp {
        /// Changes nothing; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  spectrans completions bash > ~/.local/share/bash-completion/completions/spectrans"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page of spectrans or of one command, in roff
    #[command(after_help = "Example:\n  spectrans man check | man -l -")]
    Man { command: Option<String> },
}

/// Everything that shapes a model or says what to claim of it.
#[derive(Args)]
pub struct Shaping {
    /// Read properties, fairness conditions and `host` lines from a file
    #[arg(long, value_name = "FILE", help_heading = "Properties")]
    props: Vec<PathBuf>,
    /// A condition that must hold in every state; formulas are named p1, p2, … in the order given
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, help_heading = "Properties")]
    invariant: Vec<String>,
    /// A CTL formula
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, help_heading = "Properties")]
    ctl: Vec<String>,
    /// An LTL formula
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true, help_heading = "Properties")]
    ltl: Vec<String>,
    #[command(flatten)]
    design: design::Options,
}

impl Shaping {
    /// `matches` are the verb's, which know the order in which properties were given.
    pub fn options(&self, matches: &ArgMatches) -> design::Options {
        let mut requests: Vec<(usize, Request)> = Vec::new();
        let mut add = |id, given: Vec<Request>| {
            requests.extend(matches.indices_of(id).into_iter().flatten().zip(given))
        };
        add("props", self.props.iter().cloned().map(Request::File).collect());
        add("invariant", self.invariant.iter().cloned().map(Request::Invariant).collect());
        add("ctl", self.ctl.iter().cloned().map(Request::Ctl).collect());
        add("ltl", self.ltl.iter().cloned().map(Request::Ltl).collect());
        requests.sort_by_key(|&(position, _)| position);
        design::Options {
            properties: requests.into_iter().map(|(_, request)| request).collect(),
            ..self.design.clone()
        }
    }
}

#[derive(Args)]
pub struct Translate {
    /// The source; `-` is standard input
    #[arg(value_name = "FILE", required_unless_present = "print_mappings")]
    pub files: Vec<PathBuf>,
    /// Write here and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The target [default: by the extension of -o, else the notation's home target]
    #[arg(long, value_enum, value_name = "TARGET")]
    pub to: Option<Target>,
    /// Write nothing: show how the -o file differs, and exit 1 if it does
    #[arg(long, requires = "output")]
    pub check: bool,
    /// CSP_M definitions that replace the built-in ones for Z operators
    #[arg(long, value_name = "FILE", help_heading = "CSP_Z")]
    pub mappings: Option<PathBuf>,
    /// Print the built-in CSP_M definitions of the Z operators
    #[arg(long, help_heading = "CSP_Z")]
    pub print_mappings: bool,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Check {
    /// The source, or several logs; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub engine: check::Options,
    /// Make these kinds of finding failures
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KINDS")]
    pub deny: Vec<FindingKind>,
    /// Also show the states of each Z part where preconditions overlap, and where none holds
    #[arg(long)]
    pub preconditions: bool,
    /// Also write a web page that steps through the counterexamples
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Stats {
    /// The source, or several logs; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub engine: check::Options,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Simulate {
    /// The source; `-` is standard input
    pub file: PathBuf,
    /// The events to send, in order; for a chart, `+10ms` lets time pass
    #[arg(value_name = "EVENT")]
    pub events: Vec<String>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Testgen {
    /// The source; `-` is standard input
    pub file: PathBuf,
    /// Write the suite here and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub suite: testgen::Options,
    #[command(flatten)]
    pub engine: check::Options,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Close {
    /// The grammar; `-` is standard input
    pub file: PathBuf,
    /// Write here and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The partial system to take the objects and the messages from
    #[arg(long, value_name = "NAME")]
    pub main: Option<String>,
    #[command(flatten)]
    pub closing: obgg::CloseOptions,
}

#[derive(Args)]
pub struct Draw {
    /// The source, or several logs; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Write here, as .svg or .dot, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The notation [default: by the file's extension]
    #[arg(long, value_enum, value_name = "NOTATION")]
    pub from: Option<Notation>,
    #[command(flatten)]
    pub picture: draw::Options,
    #[command(flatten)]
    pub shaping: Shaping,
}

#[derive(Args)]
pub struct Common {
    /// The notation [default: by the file's extension]
    #[arg(long, value_enum, value_name = "NOTATION")]
    pub from: Option<Notation>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The ids of the options that only some notations take, with those notations.
fn special_options() -> Vec<(String, &'static [Notation])> {
    fn ids<Options: Args>(notations: &'static [Notation]) -> Vec<(String, &'static [Notation])> {
        let command = Options::augment_args(Command::new(""));
        command.get_arguments().map(|argument| (argument.get_id().to_string(), notations)).collect()
    }
    let own = [
        ("mappings", &[Notation::CspZ][..]),
        ("print_mappings", &[Notation::CspZ]),
        ("main", &[Notation::CspZ, Notation::Obgg]),
    ];
    let mut options: Vec<_> = own.into_iter().map(|(id, notations)| (id.to_owned(), notations)).collect();
    options.extend(ids::<csp_z::Options>(&[Notation::CspZ]));
    options.extend(ids::<chart::Options>(&[Notation::Scxml]));
    options.extend(ids::<traces::Options>(&[Notation::Traces]));
    options
}

/// The first option given that the notation would ignore.
pub fn misplaced_option(matches: &ArgMatches, notation: Notation) -> Option<String> {
    let is_given = |id: &str| {
        matches.try_contains_id(id).is_ok() && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let (id, _) = special_options()
        .into_iter()
        .find(|(id, notations)| !notations.contains(&notation) && is_given(id))?;
    let verb = Translate::augment_args(Command::new(""));
    verb.get_arguments().find(|argument| *argument.get_id() == id)?.get_long().map(|long| format!("--{long}"))
}

/// The whole command line. A translation's help leaves out the options of other notations.
pub fn command() -> Command {
    let options = special_options();
    let verbs = [
        ("csp_z", Notation::CspZ),
        ("scxml", Notation::Scxml),
        ("traces", Notation::Traces),
        ("obgg", Notation::Obgg),
    ];
    Arguments::command().mut_subcommands(|verb| {
        let Some(&(_, notation)) = verbs.iter().find(|(name, _)| *name == verb.get_name()) else {
            return verb;
        };
        verb.mut_args(|argument| {
            let is_foreign = options
                .iter()
                .any(|(id, notations)| argument.get_id() == id && !notations.contains(&notation));
            if is_foreign { argument.hide(true) } else { argument }
        })
    })
}
