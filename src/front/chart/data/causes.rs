//! Why something is unknown, and the warnings that say so.

use indexmap::{IndexMap, IndexSet};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::front::chart::codes;
use crate::source::Span;

/// Causes of one kind beyond this many share one warning.
const SHOWN_OF_A_KIND: usize = 4;
const NAMED_IN_A_FOLD: usize = 8;
const MAX_QUOTED: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CauseId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    HostCall,
    HostAction,
    HostName,
    /// What comes with an input.
    Payload,
    /// The same, sent on in another event.
    Forwarded,
    AnyEvent,
    Delivery,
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

    pub fn message(&self) -> String {
        format!("{} {}", self.quoted(), self.reason.predicate())
    }

    pub fn hint(&self) -> String {
        let code = if self.text.len() > MAX_QUOTED { "…".to_owned() } else { self.text.replace('"', "'") };
        let line =
            |meaning: &str| format!("in a .props file, say what it means: host \"{code}\" := {meaning}");
        match self.reason {
            Reason::HostCall | Reason::HostName | Reason::Unsupported => line("any bool"),
            Reason::HostAction => line("true, if it changes no data"),
            Reason::Payload | Reason::Forwarded => line("any 0..3"),
            Reason::Growing => "keep it to a few fixed values".to_owned(),
            Reason::Aliased => "keep one reference to it, or make it in `<data>`".to_owned(),
            Reason::EffectInCondition => "move the change into the transition's actions".to_owned(),
            Reason::Delivery => {
                "this matters only because the chart listens for `error.communication`".to_owned()
            }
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
}

impl Causes {
    pub fn add(&mut self, reason: Reason, text: impl Into<String>, span: Span) -> CauseId {
        CauseId(self.all.insert_full(Cause { reason, text: text.into(), span }).0)
    }

    pub fn matters(&mut self, id: CauseId) {
        self.mattering.insert(id);
    }

    pub fn nothing_matters(&mut self) {
        self.mattering.clear();
    }

    /// One warning for each cause that matters, with repeats folded; errors if `strict`.
    pub fn report(&self, strict: bool, diagnostics: &mut Diagnostics) {
        let mut causes: Vec<&Cause> = self.mattering.iter().map(|&id| &self[id]).collect();
        causes.sort_by_key(|cause| (cause.span.file, cause.span.start, std::cmp::Reverse(cause.span.end)));
        // A `host` line for a whole chain of calls and members settles its first links too.
        causes.dedup_by(|part, whole| {
            !part.span.is_none() && part.span.start == whole.span.start && whole.text.starts_with(&part.text)
        });
        let mut kinds: IndexMap<&str, IndexMap<&str, Vec<&Cause>>> = IndexMap::new();
        for cause in causes {
            kinds.entry(cause.reason.predicate()).or_default().entry(&cause.text).or_default().push(cause);
        }
        let new = if strict { Diagnostic::error } else { Diagnostic::warning };
        for texts in kinds.values() {
            let groups: Vec<&Vec<&Cause>> = texts.values().collect();
            let shown = if groups.len() > SHOWN_OF_A_KIND + 1 { SHOWN_OF_A_KIND } else { groups.len() };
            for (index, group) in groups.iter().enumerate().take(shown + 1) {
                let label = match group.len() - 1 {
                    0 => "here".to_owned(),
                    1 => "here, and in 1 other place".to_owned(),
                    others => format!("here, and in {others} other places"),
                };
                let mut diagnostic = new(codes::ABSTRACTED, group[0].message())
                    .label(group[0].span, label)
                    .hint(group[0].hint());
                if index == shown {
                    let rest = &groups[shown + 1..];
                    let names: Vec<_> =
                        rest.iter().take(NAMED_IN_A_FOLD).map(|group| group[0].quoted()).collect();
                    let more = if rest.len() > names.len() { ", …" } else { "" };
                    let fold = format!("the same goes for {} more: {}{more}", rest.len(), names.join(", "));
                    diagnostic = diagnostic.hint(fold);
                }
                diagnostics.push(diagnostic);
            }
        }
    }
}

impl std::ops::Index<CauseId> for Causes {
    type Output = Cause;

    fn index(&self, id: CauseId) -> &Cause {
        &self.all[id.0]
    }
}
