//! Why something is unknown, and the warnings that say so.

use indexmap::IndexSet;

use crate::diagnostic::Diagnostic;
use crate::front::chart::codes;
use crate::front::chart::warnings::{Warning, some_of};
use crate::ir::{Mark, MarkKind, ScopeId};
use crate::source::Span;

const MAX_QUOTED: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CauseId {
    index: usize,
    /// Its reason is [`Reason::Payload`].
    pub is_payload: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    HostCall,
    HostAction,
    HostName,
    /// A function of the chart's that the host is given.
    Callback,
    /// A variable, which holds what other causes have made unknown.
    Held,
    /// What comes with an input.
    Payload,
    /// The same, sent on in another event.
    Forwarded,
    AnyEvent,
    ErrorDetails,
    Delivery,
    Crowd,
    Unsupported,
    Growing,
    Aliased,
    EffectInCondition,
    Service,
    UnknownChart,
}

impl Reason {
    fn predicate(self) -> &'static str {
        match self {
            Reason::HostCall => "is host code, so its result is unknown",
            Reason::HostAction => "is host code, so it may change any data",
            Reason::HostName => "is not declared, so its value is the host's and unknown",
            Reason::Payload | Reason::Forwarded => "comes from outside, so it is unknown",
            Reason::Callback => {
                "gives the host a function to call at any time, so what that writes is unknown"
            }
            Reason::Held => "is unknown",
            Reason::ErrorDetails => "is unknown for an error, since each interpreter puts its own data there",
            Reason::Crowd => {
                "can pile up delayed events, so past the first few, their number and their times are unknown"
            }
            Reason::AnyEvent => "is unknown for an event that stands for many",
            Reason::Delivery => "leaves the chart, so it may fail",
            Reason::Unsupported => "is beyond what can be modelled, so its outcome is unknown",
            Reason::Growing => "can take too many values, so some are unknown",
            Reason::Aliased => "is an object that changes while it is shared, so it is unknown",
            Reason::EffectInCondition => "changes data inside a condition, so that data is unknown",
            Reason::Service => "is an outside service, so its events are taken to be inputs",
            Reason::UnknownChart => "is a chart that cannot be read here, so it may send anything",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub reason: Reason,
    pub text: String,
    pub span: Span,
}

impl Cause {
    fn quoted(&self) -> String {
        match self.text.char_indices().nth(MAX_QUOTED) {
            Some((end, _)) => format!("`{}…`", &self.text[..end]),
            None => format!("`{}`", self.text),
        }
    }

    fn message(&self) -> String {
        format!("{} {}", self.quoted(), self.reason.predicate())
    }

    fn hint(&self) -> String {
        let code = if self.text.len() > MAX_QUOTED { "…".to_owned() } else { self.text.replace('"', "'") };
        let line =
            |meaning: &str| format!("in a .props file, say what it means: host \"{code}\" := {meaning}");
        match self.reason {
            Reason::HostCall | Reason::HostName | Reason::Unsupported | Reason::Held => line("any bool"),
            Reason::HostAction | Reason::Callback => line("unknown, if it changes no data and never fails"),
            Reason::Payload | Reason::Forwarded => line("any 0..3"),
            Reason::ErrorDetails => "other interpreters may put nothing there".to_owned(),
            Reason::Crowd => {
                "make `--input-gap` longer than the delays of timers that start each other".to_owned()
            }
            Reason::Growing => "keep it to a few fixed values".to_owned(),
            Reason::Aliased => "keep one reference to it, or make it in `<data>`".to_owned(),
            Reason::EffectInCondition => "move the change into the transition's actions".to_owned(),
            Reason::Delivery => "this matters only because the chart listens for the error".to_owned(),
            Reason::Service | Reason::AnyEvent => "`--inputs` says which events can come".to_owned(),
            Reason::UnknownChart => "give the chart inline, or as a local file in `src`".to_owned(),
        }
    }
}

/// Each cause, and whether the model came to depend on it.
#[derive(Debug, Default)]
pub struct Causes {
    all: IndexSet<Cause>,
    mattering: IndexSet<CauseId>,
    /// For each variable's cause, those of the values that are stored there.
    sources: foldhash::HashMap<CauseId, IndexSet<CauseId>>,
}

impl Causes {
    pub fn add(&mut self, reason: Reason, text: impl Into<String>, span: Span) -> CauseId {
        let (index, _) = self.all.insert_full(Cause { reason, text: text.into(), span });
        CauseId { index, is_payload: reason == Reason::Payload }
    }

    pub fn derive(&mut self, held: CauseId, source: CauseId) {
        self.sources.entry(held).or_default().insert(source);
    }

    /// The causes that some go back to, through any number of variables.
    fn origins(&self, ids: impl IntoIterator<Item = CauseId>) -> Vec<&Cause> {
        let mut found = IndexSet::<CauseId>::from_iter(ids);
        let mut next = 0;
        while let Some(id) = found.get_index(next) {
            found.extend(self.sources.get(id).into_iter().flatten());
            next += 1;
        }
        found.into_iter().map(|id| &self[id]).filter(|cause| cause.reason != Reason::Held).collect()
    }

    /// A mark for a step or a value that rests on a cause.
    pub fn mark(&self, id: CauseId, scope: ScopeId) -> Mark {
        let origins = self.origins([id]);
        let first = origins.first().copied().unwrap_or(&self[id]);
        let names: IndexSet<String> = origins.iter().map(|cause| cause.quoted()).collect();
        let (label, span) = match names.len() {
            0 | 1 => (first.message(), first.span),
            _ => (format!("{} after any of {}", self[id].message(), some_of(names.iter())), self[id].span),
        };
        Mark { label, span, scope, kind: MarkKind::Guess { hint: first.hint() } }
    }

    pub fn matters(&mut self, id: CauseId) {
        self.mattering.insert(id);
    }

    pub fn nothing_matters(&mut self) {
        self.mattering.clear();
    }

    /// A warning for each cause that matters; errors if `strict`.
    pub fn warnings(&self, strict: bool) -> Vec<Warning> {
        let mut causes = self.origins(self.mattering.iter().copied());
        causes.sort_by_key(|cause| (cause.span.file, cause.span.start, std::cmp::Reverse(cause.span.end)));
        // A `host` line for a whole chain of calls and members settles its first links too.
        causes.dedup_by(|part, whole| {
            !part.span.is_none() && part.span.start == whole.span.start && whole.text.starts_with(&part.text)
        });
        let new = if strict { Diagnostic::error } else { Diagnostic::warning };
        let warning = |cause: &Cause| Warning {
            kind: cause.reason.predicate(),
            subject: cause.quoted(),
            diagnostic: new(codes::ABSTRACTED, cause.message()).label(cause.span, "here").hint(cause.hint()),
        };
        causes.into_iter().map(warning).collect()
    }
}

impl std::ops::Index<CauseId> for Causes {
    type Output = Cause;

    fn index(&self, id: CauseId) -> &Cause {
        &self.all[id.index]
    }
}
