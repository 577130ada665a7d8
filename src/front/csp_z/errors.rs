//! Errors that both notations raise, and results that are worked out once.

use std::cell::RefCell;
use std::rc::Rc;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::front::codes::{SYNTAX, TOO_LARGE};
use crate::source::Span;

/// An error travels up to the declaration that it spoils, so that callers may try another way first.
pub type Outcome<T> = Result<T, Diagnostic>;

pub fn syntax(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(SYNTAX, message).label(span, "here")
}

pub fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(TOO_LARGE, "this number does not fit in 64 bits").label(span, "here")
}

pub fn too_long(what: &str, most: usize, units: &str, span: Span) -> Diagnostic {
    Diagnostic::error(TOO_LARGE, format!("this {what} has more than {most} {units}")).label(span, "here")
}

pub fn duplicate(name: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error(codes::DUPLICATE, format!("`{name}` is declared twice"))
        .label(span, "again here")
        .label(first, "first here")
}

pub fn infinite(span: Span) -> Diagnostic {
    Diagnostic::error(codes::INFINITE, "this set is infinite, so its members cannot be listed")
        .label(span, "here")
        .hint("use a finite set, such as a range of integers")
}

/// `1 field`, `2 fields`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[derive(Debug)]
enum Progress<T> {
    Waiting,
    Busy,
    Done(Outcome<T>),
}

/// A result that is worked out when it is first needed. Clones share it.
#[derive(Clone, Debug)]
pub struct Lazy<T>(Rc<RefCell<Progress<T>>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Lazy(Rc::new(RefCell::new(Progress::Waiting)))
    }
}

impl<T: Clone> Lazy<T> {
    pub fn done(value: T) -> Self {
        Lazy(Rc::new(RefCell::new(Progress::Done(Ok(value)))))
    }

    pub fn get(&self) -> Option<T> {
        if let Progress::Done(Ok(value)) = &*self.0.borrow() { Some(value.clone()) } else { None }
    }

    /// `name` and `span` say what is being worked out, should that need itself.
    pub fn force(&self, name: &str, span: Span, compute: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        match &*self.0.borrow() {
            Progress::Waiting => {}
            Progress::Done(outcome) => return outcome.clone(),
            Progress::Busy => return Err(circular(name, span)),
        }
        self.0.replace(Progress::Busy);
        let outcome = compute();
        self.0.replace(Progress::Done(outcome.clone()));
        outcome
    }
}

pub fn circular(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(codes::CIRCULAR, format!("`{name}` is defined in terms of itself"))
        .label(span, "here")
        .hint("functions and processes may be recursive; types and constants may not")
}
