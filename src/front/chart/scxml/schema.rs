//! Which attributes and children each element may have, so that no misspelling passes in silence.

use super::xml::Element;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::front::chart::codes;
use crate::front::chart::script::lists;

const ACTIONS: &str = "raise if foreach log assign script send cancel";

/// Each element, with its attributes and its children. Names from the drafts of SCXML come last.
const ELEMENTS: &[(&str, &str, &str)] = &[
    (
        "scxml",
        "initial name version datamodel binding id initialstate exmode profile",
        "state parallel final datamodel script initial history transition",
    ),
    (
        "state",
        "id initial initialstate src final",
        "onentry onexit transition initial state parallel final history datamodel invoke",
    ),
    (
        "parallel",
        "id src initial",
        "onentry onexit transition state parallel history datamodel invoke initial",
    ),
    ("final", "id", "onentry onexit donedata"),
    ("initial", "id", "transition"),
    ("history", "id type", "transition"),
    ("transition", "event cond target type", ACTIONS),
    ("onentry", "", ACTIONS),
    ("onexit", "", ACTIONS),
    ("finalize", "", ACTIONS),
    ("datamodel", "", "data"),
    ("data", "id expr src name type", ""),
    ("donedata", "", "content param"),
    ("content", "expr", ""),
    ("param", "name expr location", ""),
    ("raise", "event", ""),
    ("if", "cond", "raise if foreach log assign script send cancel elseif else"),
    ("elseif", "cond", ""),
    ("else", "", ""),
    ("foreach", "array item index", ACTIONS),
    ("log", "label expr level", ""),
    ("assign", "location expr type name src", ""),
    ("script", "src", ""),
    (
        "send",
        "event eventexpr target targetexpr type typeexpr id idlocation delay delayexpr namelist targettype sendid hints",
        "content param",
    ),
    ("cancel", "sendid sendidexpr", ""),
    (
        "invoke",
        "type typeexpr src srcexpr id idlocation namelist autoforward targettype",
        "content param finalize",
    ),
];

fn entry(name: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    ELEMENTS.iter().find(|(known, ..)| *known == name)
}

fn is_near(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| strsim::osa_distance(known, &name.to_lowercase()) <= known.len() / 3)
}

/// Checks an element and all inside it, except data and inline charts.
pub fn check(element: &Element, diagnostics: &mut Diagnostics) {
    let mut found = Vec::new();
    collect(element, &mut found);
    // An editor may put its own attribute on every state.
    let mut warned = foldhash::HashSet::default();
    found.retain(|it| it.severity == Severity::Error || warned.insert(it.message.clone()));
    found.into_iter().for_each(|diagnostic| diagnostics.push(diagnostic));
}

fn collect(element: &Element, diagnostics: &mut Vec<Diagnostic>) {
    let Some(&(name, attributes, children)) = entry(&element.name) else { return };
    for attribute in element.attributes.iter().filter(|attribute| !lists(attributes, &attribute.name)) {
        let message = format!("`<{name}>` has no attribute `{}`", attribute.name);
        let diagnostic = if is_near(attributes, &attribute.name) {
            Diagnostic::error(codes::UNKNOWN_NAME, message).label(attribute.span, "here")
        } else {
            Diagnostic::warning(codes::UNKNOWN_NAME, message).label(attribute.span, "ignored")
        };
        diagnostics.push(diagnostic.suggest(&attribute.name, attributes.split_whitespace()));
    }
    if ["data", "content", "assign"].contains(&name) {
        return;
    }
    for child in element.children.iter().filter(|child| child.foreign.is_none()) {
        if lists(children, &child.name) {
            collect(child, diagnostics);
            continue;
        }
        let diagnostic = if entry(&child.name).is_some() {
            Diagnostic::error(codes::MISPLACED, format!("`<{}>` cannot stand in `<{name}>`", child.name))
        } else if is_near(children, &child.name) {
            Diagnostic::error(codes::UNKNOWN_NAME, format!("SCXML has no element `<{}>`", child.name))
        } else if lists(children, "raise") {
            // One of the host's own actions, which is abstracted.
            continue;
        } else {
            Diagnostic::warning(codes::UNKNOWN_NAME, format!("SCXML has no element `<{}>`", child.name))
        };
        diagnostics
            .push(diagnostic.label(child.span, "here").suggest(&child.name, children.split_whitespace()));
    }
}
