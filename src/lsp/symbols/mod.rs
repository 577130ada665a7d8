//! The names that files declare. They come from the syntax, so that a file with errors has them too;
//! their types come from the model.

mod csp_z;
mod lookup;
mod model;
mod obgg;

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use lsp_types::SymbolKind;

pub use self::lookup::look_up;
pub use self::model::add_from_model;
use super::analysis::{Files, Source};
use super::text::Edit;
use crate::design::Notation;
use crate::front::Context;
use crate::front::props::Script;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub source: Rc<Source>,
    pub name_range: Range<usize>,
    /// The whole declaration, with the name in it.
    pub extent: Range<usize>,
    pub reach: Reach<Range<usize>>,
    /// What has the members that may follow it after a dot.
    pub owner: Option<String>,
    pub ty: Option<String>,
}

/// Where a name can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach<Part> {
    Global,
    /// In this part of the file; and elsewhere after a dot, or by including that part.
    Member(Part),
    Local(Part),
}

impl<Part> Reach<Part> {
    fn map<Other>(&self, convert: impl Fn(&Part) -> Other) -> Reach<Other> {
        match self {
            Reach::Global => Reach::Global,
            Reach::Member(part) => Reach::Member(convert(part)),
            Reach::Local(part) => Reach::Local(convert(part)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Attribute,
    Channel,
    Constant,
    Definition,
    Entity,
    Event,
    Function,
    Graph,
    Local,
    Message,
    Object,
    Process,
    Property,
    Rule,
    Schema,
    Spec,
    State,
    Type,
    Value,
    Variable,
}

impl Kind {
    pub fn noun(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn icon(self) -> SymbolKind {
        match self {
            Kind::Attribute => SymbolKind::FIELD,
            Kind::Channel | Kind::Event | Kind::Message => SymbolKind::EVENT,
            Kind::Constant => SymbolKind::CONSTANT,
            Kind::Definition | Kind::Function | Kind::Process => SymbolKind::FUNCTION,
            Kind::Entity | Kind::Spec => SymbolKind::CLASS,
            Kind::Graph => SymbolKind::MODULE,
            Kind::Local | Kind::Variable => SymbolKind::VARIABLE,
            Kind::Object | Kind::State => SymbolKind::OBJECT,
            Kind::Property => SymbolKind::PROPERTY,
            Kind::Rule => SymbolKind::METHOD,
            Kind::Schema => SymbolKind::STRUCT,
            Kind::Type => SymbolKind::ENUM,
            Kind::Value => SymbolKind::ENUM_MEMBER,
        }
    }
}

impl Symbol {
    /// The lines of its declaration, without their common indentation. A bare name says nothing that its type does not.
    pub fn declaration(&self) -> Vec<&str> {
        let text = &self.source.text.content;
        if self.extent == self.name_range && self.ty.is_some() {
            return Vec::new();
        }
        let mut lines: Vec<&str> = text.get(self.extent.clone()).unwrap_or_default().lines().collect();
        let line_start =
            text.get(..self.extent.start).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        let line = &text[line_start..];
        let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        lines.iter_mut().skip(1).for_each(|line| *line = line.strip_prefix(indent).unwrap_or(line));
        lines
    }

    /// The symbol in the edited text, unless the edit has changed its name.
    pub fn after(&self, edit: &Edit, now: &Rc<Source>) -> Option<Symbol> {
        let name_range = edit.moved(&self.name_range);
        let is_intact =
            now.text.content.get(name_range.clone()) == self.source.text.content.get(self.name_range.clone());
        let (extent, reach) = (edit.moved(&self.extent), self.reach.map(|part| edit.moved(part)));
        is_intact.then(|| Symbol { source: now.clone(), name_range, extent, reach, ..self.clone() })
    }
}

/// Symbols as a front end has them, with spans.
#[derive(Default)]
pub struct Symbols(Vec<Declared>);

struct Declared {
    name: String,
    kind: Kind,
    name_span: Span,
    extent: Span,
    reach: Reach<Span>,
    owner: Option<String>,
    ty: Option<String>,
}

impl Symbols {
    fn add(
        &mut self,
        kind: Kind,
        name: &str,
        name_span: Span,
        extent: Span,
        reach: Reach<Span>,
    ) -> &mut Declared {
        let first =
            if extent.file == name_span.file && extent.start < name_span.start { extent } else { name_span };
        let extent = first.to(extent).to(name_span);
        self.0.push_mut(Declared { name: name.into(), kind, name_span, extent, reach, owner: None, ty: None })
    }

    pub fn locate(self, files: &mut Files<'_>) -> Vec<Symbol> {
        let locate = |Declared { name, kind, name_span, extent, reach, owner, ty }| {
            let (source, name_range) = files.locate(name_span)?;
            Some(Symbol {
                name,
                kind,
                source,
                name_range,
                extent: extent.range(),
                reach: reach.map(|part| part.range()),
                owner,
                ty,
            })
        };
        self.0.into_iter().filter_map(locate).collect()
    }
}

pub fn declare(notation: Notation, path: &Path, cx: &mut Context<'_>, symbols: &mut Symbols) {
    match notation {
        Notation::Obgg => obgg::declare(path, cx, symbols),
        Notation::CspZ => csp_z::declare(path, cx, symbols),
        Notation::Scxml | Notation::Traces => {}
    }
}

pub fn declare_properties(script: &Script, symbols: &mut Symbols) {
    for declaration in script.declarations() {
        let kind = if declaration.keyword == "define" { Kind::Definition } else { Kind::Property };
        symbols.add(kind, declaration.name, declaration.name_span, declaration.body, Reach::Global);
    }
}
