//! The order of a file's parts, and the breaking of its lines.

use foldhash::{HashMap, HashSet};
use pretty::{Arena, DocAllocator, DocBuilder};

use crate::ir::ScopeId;
use crate::ir::core::Core;

pub type Doc<'a> = DocBuilder<'a, Arena<'a>>;

/// Parsers recurse on a flat chain of operators, so a longer one gets brackets.
const LONGEST_CHAIN: usize = 200;

/// Builds a document in an arena of its own, and lays it out.
pub fn render(width: usize, build: impl for<'a> FnOnce(&'a Arena<'a>) -> Doc<'a>) -> String {
    let arena = Arena::new();
    build(&arena).pretty(width).to_string()
}

/// The parts, with an associative operator between them. Lines break after it, when they are full.
pub fn chain<'a>(arena: &'a Arena<'a>, mut parts: Vec<Doc<'a>>, operator: &'static str) -> Doc<'a> {
    let join = |parts: &[Doc<'a>]| {
        let separator = arena.text(operator).append(arena.softline());
        arena.intersperse(parts.iter().cloned(), separator)
    };
    while parts.len() > LONGEST_CHAIN {
        parts = parts.chunks(LONGEST_CHAIN).map(|chunk| join(chunk).parens()).collect();
    }
    join(&parts)
}

pub struct Level {
    pub scope: ScopeId,
    /// `Level T1, in A`
    pub title: String,
}

/// The scopes that are in use and those above them, each before those under it.
pub fn levels(core: &Core, in_use: impl IntoIterator<Item = ScopeId>) -> Vec<Level> {
    let mut wanted = HashSet::default();
    for scope in in_use {
        let mut next = Some(scope);
        while let Some(scope) = next.filter(|&scope| wanted.insert(scope)) {
            next = core.scopes[scope].parent;
        }
    }
    let scopes = || core.scopes.iter().filter(|(id, _)| wanted.contains(id));
    let mut children = by_scope(scopes().filter_map(|(id, scope)| Some((scope.parent?, id))));
    let mut pending: Vec<_> =
        scopes().filter(|(_, scope)| scope.parent.is_none()).map(|(id, _)| id).rev().collect();
    let mut levels = Vec::new();
    while let Some(id) = pending.pop() {
        let scope = &core.scopes[id];
        let place = scope.parent.map_or(String::new(), |parent| format!(", in {}", core.scopes[parent].name));
        levels.push(Level { scope: id, title: format!("Level {}{place}", scope.name) });
        pending.extend(children.remove(&id).unwrap_or_default().into_iter().rev());
    }
    levels
}

pub fn by_scope<T>(items: impl IntoIterator<Item = (ScopeId, T)>) -> HashMap<ScopeId, Vec<T>> {
    let mut groups = HashMap::<ScopeId, Vec<T>>::default();
    for (scope, item) in items {
        groups.entry(scope).or_default().push(item);
    }
    groups
}
