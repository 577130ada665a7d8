//! Object-based graph grammars: objects that react to unordered messages.

mod check;
mod close;
pub mod codes;
mod lexer;
mod lower;
mod pools;
pub mod syntax;
mod typed;

use std::path::PathBuf;

use lalrpop_util::lalrpop_mod;

pub use self::close::{CloseOptions, close};
use self::syntax::{INITIAL, Item};
use self::typed::{Grammar, Graph};
use super::Context;
use super::syntax::syntax_error;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::ir::{Bound, Extent, Model};
use crate::source::{FileId, Sources, Span};

lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/obgg.rs"
);

/// More syntax errors than this mean that the file is no grammar at all.
const MAX_SYNTAX_ERRORS: usize = 20;

/// The files are read as one grammar.
pub fn read(paths: &[PathBuf], cx: &mut Context) -> Result<Model, Reported> {
    let (_, grammar) = load(paths, cx)?;
    let graph = main_graph(&grammar, cx)?;
    let sizes = pools::sizes(&grammar, graph, cx.bounds);
    let bound = |(&entity, &size): (&usize, &u32)| Bound {
        name: grammar.entities[entity].name.text.clone(),
        extent: Extent::Size(size),
    };
    if let Some(excess) = sizes.iter().find(|(_, size)| **size > pools::MAX_POOL).map(bound) {
        let message = format!("`{excess}` asks for more than {} objects", pools::MAX_POOL);
        return Err(cx.diagnostics.fail(Diagnostic::error(super::codes::TOO_LARGE, message)));
    }
    let stem = paths.first().and_then(|path| path.file_stem()).map(|stem| stem.to_string_lossy());
    let name =
        cx.requests.main.as_deref().or(stem.as_deref().filter(|stem| *stem != "-")).unwrap_or("system");
    let (mut model, _) = lower::lower(name, &grammar, graph, &sizes);
    model.about.files =
        paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect();
    model.about.bounds = sizes.iter().map(bound).collect();
    model.about.notes.extend(cx.requests.main.iter().map(|main| format!("The system is `--main {main}`.")));
    Ok(model)
}

/// The items of a file, but for those with a syntax error, which is reported.
pub fn parse(file: FileId, sources: &Sources, diagnostics: &mut Diagnostics) -> Vec<Item> {
    let text = sources.text(file);
    let (tokens, mut errors) = lexer::tokens(file, &text);
    let mut recovered = Vec::new();
    let parsed = grammar::FileParser::new().parse(file, &mut recovered, tokens);
    let (items, fatal) = parsed.map_or_else(|error| (Vec::new(), Some(error)), |items| (items, None));
    let found = recovered.into_iter().map(|recovery| recovery.error).chain(fatal).take(MAX_SYNTAX_ERRORS);
    errors.truncate(MAX_SYNTAX_ERRORS);
    // The parser does not see what the lexer refused, so from there on it cannot be trusted.
    let start = |error: &Diagnostic| error.labels.first().map(|label| label.span.start);
    let refused = errors.first().and_then(start).unwrap_or(u32::MAX);
    errors.extend(
        found.map(|error| syntax_error(sources, file, error)).filter(|error| start(error) < Some(refused)),
    );
    // A second error on a line is most likely an echo of the first.
    let line = |error: &Diagnostic| Some(sources.place(error.labels.first()?.span)?.line);
    errors.sort_by_key(line);
    errors.dedup_by_key(|error| line(error));
    errors.into_iter().for_each(|error| diagnostics.push(error));
    items
}

fn load(paths: &[PathBuf], cx: &mut Context) -> Result<(Vec<Item>, Grammar), Reported> {
    let mut items = Vec::new();
    for path in paths {
        if let Ok(file) = cx.load(path, Span::NONE) {
            items.extend(parse(file, cx.sources, cx.diagnostics));
        }
    }
    cx.diagnostics.finish()?;
    let grammar = check::check(&items, cx.diagnostics)?;
    Ok((items, grammar))
}

fn main_graph<'g>(grammar: &'g Grammar, cx: &mut Context) -> Result<&'g Graph, Reported> {
    let name = cx.requests.main.as_deref().unwrap_or(INITIAL);
    let error = match (grammar.graphs.get(name), &cx.requests.main, grammar.graphs.first()) {
        (Some(graph), ..) => return Ok(graph),
        (None, None, Some((_, only))) if grammar.graphs.len() == 1 => return Ok(only),
        (None, None, None) => Diagnostic::error(codes::NO_GRAPH, "the grammar has no `initial` graph")
            .hint("add one with the objects and their first messages: `initial { a = A { } send a.Start }`"),
        (None, None, Some(_)) => Diagnostic::error(
            codes::NO_GRAPH,
            "the grammar has no `initial` graph, so `--main` must name a partial system",
        )
        .suggest("", grammar.graphs.keys()),
        (None, Some(_), _) => {
            Diagnostic::error(codes::NO_GRAPH, format!("no partial system is called `{name}`"))
                .suggest(name, grammar.graphs.keys())
        }
    };
    Err(cx.diagnostics.fail(error))
}
