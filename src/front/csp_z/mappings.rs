//! Checks a `--mappings` file, whose text is otherwise copied into the output unread.

use std::path::Path;

use super::codes;
use super::csp::group::Group;
use super::errors::{counted, syntax};
use super::script::ast::Declaration;
use super::script::{Reader, Script};
use super::toolkit::Toolkit;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::front::Context;
use crate::source::Span;

/// `is_helper` tells the printer's own functions, which may be replaced as the toolkit's may.
pub fn check_mappings(
    path: &Path,
    is_helper: impl Fn(&str) -> bool,
    cx: &mut Context,
) -> Result<(), Reported> {
    let mut reader = Reader::default();
    reader.file(path, Span::NONE, cx);
    let script = reader.finish();
    let (group, toolkit) = (definitions(&script, cx.diagnostics), Toolkit::complete());
    for (&name, definition) in &group.definitions {
        let is_used =
            || group.definitions.values().any(|other| other.name != name && other.free.contains_key(name));
        match toolkit.functions.values().find(|tool| tool.name == name).map(|tool| tool.parameters.len()) {
            Some(wanted) if definition.arities != [wanted] => {
                let message = format!("the operator `{name}` takes {}", counted(wanted, "argument"));
                cx.diagnostics.push(Diagnostic::error(codes::ARITY, message).label(definition.span, "here"));
            }
            None if !is_helper(name) && !is_used() => {
                let message = format!("no operator is called `{name}`, so this replaces nothing");
                let warning =
                    Diagnostic::warning(codes::UNKNOWN_NAME, message).label(definition.span, "here");
                cx.diagnostics.push(warning.suggest(name, toolkit.functions.values().map(|tool| &tool.name)));
            }
            _ => {}
        }
    }
    cx.diagnostics.finish()
}

fn definitions<'a>(script: &'a Script, diagnostics: &mut Diagnostics) -> Group<'a> {
    let mut group = Group::default();
    let mut has_more = script.files.len() > 1 || !script.specs.is_empty() || !script.paragraphs.is_empty();
    for (_, declaration) in &script.declarations {
        match declaration {
            Declaration::Binding(binding) => {
                group.add(binding, |_| false).unwrap_or_else(|error| diagnostics.push(error))
            }
            _ => has_more = true,
        }
    }
    if has_more {
        diagnostics.push(syntax("the file of `--mappings` may hold only definitions of CSP_M", Span::NONE));
    }
    group
}
