//! What the editor is told, in the protocol's own types.

use std::cmp::Reverse;
use std::ops::Range;

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DocumentSymbol, DocumentSymbolParams,
};
use lsp_types::{
    Hover, HoverContents, Location, MarkupContent, MarkupKind, NumberOrString, TextDocumentPositionParams,
};

use super::analysis::{Analysis, Problem, Source};
use super::symbols::{Reach, Symbol, look_up};
use super::workspace::Workspace;
use crate::diagnostic::Severity;

/// A hover shows at most this many lines of a declaration.
const HOVER_LINES: usize = 16;

fn location(workspace: &Workspace, source: &Source, range: &Range<usize>) -> Option<Location> {
    Some(Location::new(workspace.uri(&source.path)?, source.text.range(range)))
}

/// A problem in another file, or in none, shows at the start of this one.
pub fn diagnostics(workspace: &Workspace, analysis: &Analysis) -> Vec<Diagnostic> {
    let convert = |Problem { diagnostic, places, is_here }: &Problem| {
        let mut message = diagnostic.message.clone();
        let mut range = lsp_types::Range::default();
        match places.first() {
            Some((source, bytes)) if *is_here => range = source.text.range(bytes),
            Some((source, bytes)) => {
                let file = source.path.file_name().unwrap_or_default().display();
                message += &format!(" ({file}:{})", source.text.range(bytes).start.line + 1);
            }
            None => {}
        }
        message.extend(diagnostic.hints.iter().map(|hint| format!("\n{hint}")));
        let related =
            diagnostic.labels.iter().zip(places).filter(|(label, _)| !is_here || label.text != "here");
        let related = related.filter_map(|(label, (source, bytes))| {
            Some(DiagnosticRelatedInformation {
                location: location(workspace, source, bytes)?,
                message: label.text.clone(),
            })
        });
        Diagnostic {
            range,
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note => DiagnosticSeverity::INFORMATION,
            }),
            code: Some(NumberOrString::String(diagnostic.code.into())),
            source: Some("spectrans".into()),
            message,
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    };
    analysis.problems.iter().map(convert).collect()
}

fn named<'a>(
    workspace: &'a Workspace,
    at: &TextDocumentPositionParams,
) -> Option<(lsp_types::Range, Vec<&'a Symbol>)> {
    let document = workspace.document(&at.text_document.uri)?;
    let text = &document.text;
    let (range, found) =
        look_up(&document.analysis.symbols, &document.path, &text.content, text.offset(at.position))?;
    Some((text.range(&range), found))
}

pub fn definition(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Vec<Location>> {
    let (_, found) = named(workspace, at)?;
    found.iter().map(|symbol| location(workspace, &symbol.source, &symbol.name_range)).collect()
}

pub fn hover(workspace: &Workspace, at: &TextDocumentPositionParams) -> Option<Hover> {
    let (range, found) = named(workspace, at)?;
    let describe = |symbol: &&Symbol| {
        let mut lines: Vec<String> = symbol.ty.iter().map(|ty| format!("{} : {ty}", symbol.name)).collect();
        let declaration = symbol.declaration();
        lines.extend(declaration.iter().take(HOVER_LINES).map(|line| line.to_string()));
        lines.extend((declaration.len() > HOVER_LINES).then(|| "…".into()));
        // The fence is longer than any run of backticks in the user's text.
        let backticks =
            lines.iter().flat_map(|line| line.split(|character| character != '`')).map(str::len).max();
        let fence = "`".repeat(backticks.unwrap_or(0).max(2) + 1);
        format!("{}\n{fence}\n{}\n{fence}", symbol.kind.noun(), lines.join("\n"))
    };
    let value = found.iter().map(describe).collect::<Vec<_>>().join("\n\n");
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(range),
    })
}

pub fn outline(workspace: &Workspace, of: &DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
    let document = workspace.document(&of.text_document.uri)?;
    let is_listed =
        |symbol: &&Symbol| symbol.source.path == document.path && !matches!(symbol.reach, Reach::Local(_));
    let mut symbols: Vec<&Symbol> = document.analysis.symbols.iter().filter(is_listed).collect();
    symbols.sort_by_key(|symbol| (symbol.extent.start, Reverse(symbol.extent.end)));
    Some(nest(&symbols))
}

/// Puts each symbol under the one whose declaration holds it.
fn nest(mut symbols: &[&Symbol]) -> Vec<DocumentSymbol> {
    let mut level = Vec::new();
    while let Some((symbol, rest)) = symbols.split_first() {
        let is_inside =
            |other: &&&Symbol| other.extent.end <= symbol.extent.end && other.extent != symbol.extent;
        let (inner, rest) = rest.split_at(rest.iter().take_while(is_inside).count());
        #[allow(deprecated, reason = "the struct has no default, so its deprecated field must be named")]
        level.push(DocumentSymbol {
            name: symbol.name.clone(),
            detail: Some(symbol.ty.clone().unwrap_or_else(|| symbol.kind.noun())),
            kind: symbol.kind.icon(),
            range: symbol.source.text.range(&symbol.extent),
            selection_range: symbol.source.text.range(&symbol.name_range),
            children: Some(nest(inner)),
            tags: None,
            deprecated: None,
        });
        symbols = rest;
    }
    level
}
