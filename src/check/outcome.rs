//! What checking found, in the source's terms.

use super::Trace;
use crate::ir::{About, ErrorKind, Property};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Report {
    pub engine: &'static str,
    pub about: About,
    /// The file's assertions, then the properties asked for.
    pub properties: Vec<Answer>,
    pub errors: Vec<ErrorState>,
    pub findings: Vec<Finding>,
    /// Why the search for errors or for a denied finding was cut short.
    pub unfinished: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub name: String,
    pub text: String,
    pub verdict: Verdict,
    /// It holds only because some part of it never occurs; a finding says which.
    pub vacuous: bool,
    /// The counterexample or, with `Unknown`, a run that may be one.
    pub trace: Option<Trace>,
}

impl Answer {
    pub fn new(property: &Property, verdict: Verdict, trace: Option<Trace>) -> Self {
        Answer { name: property.name.clone(), text: property.text.clone(), verdict, vacuous: false, trace }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    Unknown { reason: String, span: Span },
}

impl Verdict {
    pub fn unknown(reason: impl Into<String>) -> Verdict {
        Verdict::Unknown { reason: reason.into(), span: Span::NONE }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Fails => "fails",
            Verdict::Unknown { .. } => "unknown",
        }
    }
}

/// A fault or a limit that a run reaches.
#[derive(Clone, Debug)]
pub struct ErrorState {
    pub kind: ErrorKind,
    pub message: String,
    pub span: Span,
    /// False if the run to it leans on an abstraction.
    pub is_certain: bool,
    pub trace: Option<Trace>,
}

/// Something that is likely a mistake, though no property forbids it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    /// The state, transition, operation or property that it is about.
    pub subject: String,
    pub message: String,
    pub span: Span,
    /// `--deny` names its kind.
    pub is_denied: bool,
    pub trace: Option<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FindingKind {
    /// A state with no step, in a model that has not finished
    Deadlock,
    /// A state that is never active, a transition that never fires, or an operation that is never enabled
    Unreachable,
    /// A property that holds only because its trigger never occurs
    Vacuous,
    /// A state of a Z part where two preconditions hold
    Overlap,
    /// A state of a Z part where no precondition holds
    Blocked,
}

impl FindingKind {
    pub fn word(self) -> &'static str {
        match self {
            FindingKind::Deadlock => "deadlock",
            FindingKind::Unreachable => "unreachable",
            FindingKind::Vacuous => "vacuous",
            FindingKind::Overlap => "overlap",
            FindingKind::Blocked => "blocked",
        }
    }
}

impl Finding {
    pub fn new(kind: FindingKind, subject: impl Into<String>, message: String, span: Span) -> Self {
        Finding { kind, subject: subject.into(), message, span, is_denied: false, trace: None }
    }
}

/// The worst thing that a command found; its number is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    Undecided = 3,
}

impl Status {
    pub fn of_errors(errors: &[ErrorState]) -> Status {
        if errors.iter().any(|error| error.kind == ErrorKind::Fault && error.is_certain) {
            Status::Failure
        } else if errors.is_empty() {
            Status::Success
        } else {
            Status::Undecided
        }
    }
}

impl Report {
    pub fn status(&self) -> Status {
        let errors = Status::of_errors(&self.errors);
        let verdicts = || self.properties.iter().map(|answer| &answer.verdict);
        let is_denied = self.findings.iter().any(|finding| finding.is_denied);
        if errors == Status::Failure || is_denied || verdicts().any(|verdict| *verdict == Verdict::Fails) {
            Status::Failure
        } else if self.unfinished.is_some() || verdicts().any(|verdict| *verdict != Verdict::Holds) {
            Status::Undecided
        } else {
            errors
        }
    }
}
