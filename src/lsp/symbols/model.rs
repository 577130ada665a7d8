//! What only the model knows of names: their types, the names that expressions bind, and a chart's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Kind, Reach, Symbol};
use crate::ir::{LocalId, Model, Reading};
use crate::lsp::analysis::Files;
use crate::source::Span;

pub fn add_from_model(model: &Model, files: &mut Files<'_>, symbols: &mut Vec<Symbol>) {
    let is_chart = !model.locations.is_empty();
    let mut known: BTreeMap<(PathBuf, usize), usize> =
        symbols.iter().map(|symbol| (symbol.source.path.clone(), symbol.name_range.start)).zip(0..).collect();
    let declared = known.clone();
    for (kind, name, span, ty) in facts(model) {
        let Some((source, range)) = files.locate(span) else { continue };
        let key = (source.path.clone(), range.start);
        if let Some(symbol) =
            known.get(&key).map(|&index| &mut symbols[index]).filter(|it| !is_chart || it.name == name)
        {
            symbol.ty = symbol.ty.take().or(ty);
            if symbol.kind == Kind::Definition && kind != Kind::Local {
                symbol.kind = kind;
            }
            continue;
        }
        // A name that an expression binds lasts, at most, until its declaration ends.
        let outer =
            declared.range((key.0.clone(), 0)..=key.clone()).rev().map(|(_, &index)| &symbols[index].extent);
        let end = || outer.into_iter().find(|extent| extent.contains(&range.start)).map(|extent| extent.end);
        let reach = match kind {
            Kind::Local if !is_chart && files.sources.snippet(span) == name => {
                end().map(|end| Reach::Local(range.start..end))
            }
            Kind::State | Kind::Event | Kind::Variable if is_chart => Some(Reach::Global),
            _ => None,
        };
        if let Some(reach) = reach {
            known.insert(key, symbols.len());
            symbols.push(Symbol {
                name: name.into(),
                kind,
                source,
                name_range: range.clone(),
                extent: range,
                reach,
                owner: None,
                ty,
            });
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
    facts.extend(
        model.locals.values().map(|it| (Kind::Local, &*it.name, it.span, Some(model.show_type(&it.ty)))),
    );
    facts.extend(model.locations.values().map(|it| (Kind::State, &*it.name, it.span, None)));
    facts.extend(model.channels.values().map(|it| (Kind::Event, &*it.name, it.span, None)));
    facts
}
