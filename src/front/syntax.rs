//! Syntax errors from the lalrpop parsers, in the user's terms.

use lalrpop_util::ParseError;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};

/// How deep brackets and operators may nest in any notation. Passes recurse on this depth.
pub const MAX_NESTING: usize = 1000;

/// More alternatives than this help nobody.
const LISTED_TOKENS: usize = 8;

/// Words a parser's error. Terminals should be named as users would: `"name"`, `"number"`, `":="`.
pub fn syntax_error<Token>(
    sources: &Sources,
    file: FileId,
    error: ParseError<usize, Token, Diagnostic>,
) -> Diagnostic {
    let (range, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::InvalidToken { location } => (location..location, Vec::new()),
        ParseError::UnrecognizedEof { location, expected } => (location..location, expected),
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => (start..end, expected),
        ParseError::ExtraToken { token: (start, _, end) } => (start..end, Vec::new()),
    };
    let span = Span::new(file, range);
    let message = match sources.snippet(span) {
        "" => "the text ends too soon".to_owned(),
        found if found.trim().is_empty() => "the line ends too soon".to_owned(),
        found => format!("unexpected `{}`", found.trim()),
    };
    let diagnostic = Diagnostic::error(codes::SYNTAX, message).label(span, "here");
    if expected.is_empty() {
        return diagnostic;
    }
    let names: Vec<String> = expected.iter().take(LISTED_TOKENS).map(|name| terminal(name)).collect();
    let rest = if expected.len() > LISTED_TOKENS { ", …" } else { "" };
    diagnostic.hint(format!("expected {}{rest}", names.join(", ")))
}

/// lalrpop gives terminals as they stand in the grammar, quoted and escaped.
fn terminal(name: &str) -> String {
    match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(quoted) => format!("`{}`", quoted.replace("\\\\", "\\")),
        None => name.to_lowercase(),
    }
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(codes::TOO_LARGE, format!("this nests more than {MAX_NESTING} deep"))
        .label(span, "here")
}
