//! Messages about the user's input. Each pass declares its own codes with [`codes!`](crate::codes).

use crate::source::Span;

/// A stable name for one kind of diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub id: &'static str,
}

/// Declares diagnostic codes as constants. Each summary is that code's line in the manual.
#[macro_export]
#[doc(hidden)]
macro_rules! codes {
    ($($name:ident = $id:literal, $summary:literal;)*) => {
        $(#[doc = $summary] pub const $name: $crate::diagnostic::Code = $crate::diagnostic::Code { id: $id };)*
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// One message. Its first label is the primary one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub labels: Vec<Label>,
    pub hints: Vec<String>,
}

/// How many valid names a hint lists before it gives up on listing them all.
const LISTED_CHOICES: usize = 12;

impl Diagnostic {
    fn new(severity: Severity, code: Code, message: String) -> Self {
        Diagnostic { severity, code: code.id, message, labels: Vec::new(), hints: Vec::new() }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        if !span.is_none() {
            self.labels.push(Label { span, text: text.into() });
        }
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Hints at the choice that is spelled most like `given`, or else lists the choices.
    pub fn suggest<S: AsRef<str>>(self, given: &str, choices: impl IntoIterator<Item = S>) -> Self {
        let choices: indexmap::IndexSet<String> = choices.into_iter().map(|c| c.as_ref().into()).collect();
        let given = given.to_lowercase();
        let nearest = choices
            .iter()
            .map(|choice| (strsim::osa_distance(&given, &choice.to_lowercase()), choice))
            .filter(|&(distance, _)| distance <= (given.chars().count() + 1) / 3)
            .min_by_key(|&(distance, _)| distance);
        if let Some((_, choice)) = nearest {
            return self.hint(format!("did you mean `{choice}`?"));
        }
        if choices.is_empty() {
            return self;
        }
        let listed: Vec<_> = choices.iter().take(LISTED_CHOICES).map(|c| format!("`{c}`")).collect();
        let more = match choices.len() - listed.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        self.hint(format!("the choices are {}{more}", listed.join(", ")))
    }
}

/// Proof that an error is among the [`Diagnostics`], so that a failed pass need carry nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// What a run has to say about its input, in the order found and without repeats.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    seen: foldhash::HashSet<(String, Option<Span>)>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        let key = (diagnostic.message.clone(), diagnostic.labels.first().map(|label| label.span));
        if self.seen.insert(key) {
            self.list.push(diagnostic);
        }
    }

    /// Records an error, for `return Err(diagnostics.fail(…))` and `map_err`.
    pub fn fail(&mut self, diagnostic: Diagnostic) -> Reported {
        self.push(diagnostic);
        Reported
    }

    /// Runs a pass that has a fallback: what it has to say is kept only if it succeeds.
    pub fn attempt<T>(&mut self, pass: impl FnOnce(&mut Diagnostics) -> Result<T, Reported>) -> Option<T> {
        let mut said = Diagnostics::default();
        let result = pass(&mut said).ok()?;
        said.list.into_iter().for_each(|diagnostic| self.push(diagnostic));
        Some(result)
    }

    /// Fails if any error has been recorded.
    pub fn finish(&self) -> Result<(), Reported> {
        if self.errors == 0 { Ok(()) } else { Err(Reported) }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }

    /// Takes what has been recorded since the last call.
    pub fn drain(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.list)
    }
}
