//! The states, transitions and operations that no run comes to.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Finding, FindingKind};
use crate::ir::{LocationKind, MarkId, MarkKind, Model};

/// `passed` holds every mark that some step passes, the start's included.
pub fn findings(model: &Model, passed: &BTreeSet<MarkId>) -> Vec<Finding> {
    let entry = |&mark: &MarkId| {
        if let MarkKind::Entry(location) = model.marks[mark].kind { Some(location) } else { None }
    };
    let mut entered = HashSet::default();
    for location in passed.iter().filter_map(entry) {
        let mut ancestors = std::iter::successors(Some(location), |&inner| model.locations[inner].parent);
        ancestors.all(|ancestor| entered.insert(ancestor));
    }
    let mut findings = Vec::new();
    for (id, location) in model.locations.iter() {
        if !entered.contains(&id) && !matches!(location.kind, LocationKind::History { .. }) {
            let message = format!("the state `{}` can never be active", location.name);
            findings.push(Finding::new(FindingKind::Unreachable, &location.name, message, location.span));
        }
    }
    // Several marks may stand for one piece of the source, as for each object of an entity.
    let mut accounted: HashSet<_> = passed
        .iter()
        .map(|&mark| &model.marks[mark])
        .filter(|m| m.kind.is_action())
        .map(|m| m.span)
        .collect();
    for mark in model.marks.values() {
        let message = match mark.kind {
            MarkKind::Transition { .. } => format!("the transition `{}` can never fire", mark.label),
            MarkKind::Operation => format!("`{}` is never enabled", mark.label),
            _ => continue,
        };
        if !mark.span.is_none() && accounted.insert(mark.span) {
            findings.push(Finding::new(FindingKind::Unreachable, &mark.label, message, mark.span));
        }
    }
    findings
}
