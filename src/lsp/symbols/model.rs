//! What only the model knows of names: their types, the names that expressions bind, and a chart's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::lookup::word_at;
use super::{Kind, Reach, Symbol};
use crate::ir::{LocalId, Model, Reading};
use crate::lsp::analysis::{Files, Source};
use crate::source::Span;

/// The positions of symbols, by where their names start.
type Index = BTreeMap<(PathBuf, usize), usize>;

fn index(symbols: &[Symbol]) -> Index {
    symbols.iter().map(|symbol| (symbol.source.path.clone(), symbol.name_range.start)).zip(0..).collect()
}

fn bare(name: &str, kind: Kind, (source, range): (Rc<Source>, Range<usize>), ty: Option<String>) -> Symbol {
    let (name_range, reach) = (range.clone(), Reach::Global);
    Symbol { name: name.into(), kind, source, name_range, extent: range, reach, owner: None, ty }
}

pub fn add_from_model(model: &Model, files: &mut Files<'_>, symbols: &mut Vec<Symbol>) {
    let is_chart = !model.locations.is_empty();
    let declared = index(symbols);
    for (kind, name, span, ty) in facts(model) {
        let Some((source, range)) = files.locate(span) else { continue };
        match declared.get(&(source.path.clone(), range.start)).map(|&index| &mut symbols[index]) {
            Some(symbol) => {
                // In the model, a process also takes the parameters of its spec.
                let is_plain = kind == Kind::Process
                    && !source.text.content[symbol.name_range.end..].trim_start().starts_with('(');
                symbol.ty = symbol.ty.take().or(if is_plain { Some("process".into()) } else { ty });
                if symbol.kind == Kind::Definition {
                    symbol.kind = kind;
                }
            }
            None if is_chart && matches!(kind, Kind::State | Kind::Event | Kind::Variable) => {
                symbols.push(bare(name, kind, (source, range), ty));
            }
            None => {}
        }
    }
    if !is_chart {
        add_locals(model, files, symbols, &declared);
    }
}

/// A local's span may be that of all that binds it, so its name is looked for from there on. It is
/// taken to last until its declaration ends.
fn add_locals(model: &Model, files: &mut Files<'_>, symbols: &mut Vec<Symbol>, declared: &Index) {
    let undecorated = |name: &str| name.trim_end_matches(['\'', '?', '!']).to_owned();
    let components: BTreeSet<String> =
        symbols.iter().filter(|it| it.kind == Kind::Variable).map(|it| undecorated(&it.name)).collect();
    let parameters: Vec<Symbol> = symbols.iter().filter(|it| it.kind == Kind::Local).cloned().collect();
    let mut known = declared.clone();
    for local in model.locals.values().filter(|local| !local.name.is_empty()) {
        let Some((source, Range { start, .. })) = files.locate(local.span) else { continue };
        let before = declared.range((source.path.clone(), 0)..=(source.path.clone(), start)).rev();
        let Some(outer) = before.map(|(_, &index)| &symbols[index]).find(|it| it.extent.contains(&start))
        else {
            continue;
        };
        let (text, end) = (&source.text.content, outer.extent.end);
        let is_component = outer.kind == Kind::Schema && components.contains(&undecorated(&local.name));
        let mut mentions = text
            .get(start..end)
            .unwrap_or_default()
            .match_indices(&local.name)
            .map(|(at, name)| start + at..start + at + name.len());
        let Some(range) = mentions.find(|range| !is_component && word_at(text, range.start, "_") == *range)
        else {
            continue;
        };
        let is_inherited = |other: &Symbol| {
            other.name == local.name
                && other.name_range.end <= outer.extent.start
                && other.source.path == source.path
                && matches!(&other.reach, Reach::Local(part) if part.contains(&start))
        };
        if parameters.iter().any(is_inherited) {
            continue;
        }
        let ty = Some(model.show_type(&local.ty));
        let index = *known.entry((source.path.clone(), range.start)).or_insert(symbols.len());
        match symbols.get_mut(index) {
            Some(symbol) => symbol.ty = symbol.ty.take().or(ty),
            None => symbols.push(Symbol {
                reach: Reach::Local(range.start..end),
                ..bare(&local.name, Kind::Local, (source, range), ty)
            }),
        }
    }
}

fn facts(model: &Model) -> Vec<(Kind, &str, Span, Option<String>)> {
    let signature = |parameters: &[LocalId], result: String| {
        let types: Vec<String> =
            parameters.iter().map(|&local| model.show_type(&model.locals[local].ty)).collect();
        Some(if types.is_empty() { result } else { format!("({}) -> {result}", types.join(", ")) })
    };
    let mut facts = Vec::new();
    facts.extend(
        model
            .constants
            .values()
            .map(|it| (Kind::Constant, &*it.name, it.span, Some(model.show_type(&it.ty)))),
    );
    facts.extend(model.functions.values().map(|it| {
        (Kind::Function, &*it.name, it.span, signature(&it.parameters, model.show_type(&it.result)))
    }));
    facts.extend(
        model
            .definitions
            .values()
            .map(|it| (Kind::Process, &*it.name, it.span, signature(&it.parameters, "process".into()))),
    );
    for observable in model.machines.values().flat_map(|machine| &machine.observables) {
        let show = |(_, reading): &(_, Reading)| {
            if let Reading::Value { ty, .. } = reading { Some(model.show_type(ty)) } else { None }
        };
        let types: Vec<String> = observable.cases.iter().filter_map(show).collect();
        facts.push((
            Kind::Variable,
            &observable.name,
            observable.span,
            (!types.is_empty()).then(|| types.join(" or ")),
        ));
    }
    facts.extend(model.locations.values().map(|it| (Kind::State, &*it.name, it.span, None)));
    facts.extend(model.channels.values().map(|it| (Kind::Event, &*it.name, it.span, None)));
    facts
}
