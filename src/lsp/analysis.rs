//! Reads one file as the commands would, and keeps its diagnostics and the names that it can use.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::codes;
use super::symbols::{self, Symbol, Symbols};
use super::text::{Edit, Text};
use crate::bounds::Bounds;
use crate::design::{self, Notation, Session};
use crate::diagnostic::{Diagnostic, Severity};
use crate::front::props::{self, Request};
use crate::front::{Loader, Requests};
use crate::source::{FileId, Sources, Span};

/// Properties are resolved against the first file beside them with their stem and one of these
/// extensions. Logs are not among them, since what they mean depends on options.
const DESIGN_EXTENSIONS: [&str; 6] = ["cspz", "obgg", "scxml", "bhm", "csp", "tex"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Design(Notation),
    Properties,
}

impl Language {
    pub fn of(path: &Path) -> Option<Language> {
        if path.extension()?.eq_ignore_ascii_case("props") {
            return Some(Language::Properties);
        }
        Notation::of(path).filter(|&notation| notation != Notation::Traces).map(Language::Design)
    }
}

/// A file as it was read.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: Text,
}

/// Finds the file that a span is in.
pub struct Files<'a> {
    pub sources: &'a Sources,
    known: BTreeMap<FileId, Rc<Source>>,
}

impl Files<'_> {
    pub fn locate(&mut self, span: Span) -> Option<(Rc<Source>, Range<usize>)> {
        let read = || Source {
            path: self.sources.name(span.file).into(),
            text: Text::new(self.sources.text(span.file).to_string()),
        };
        (!span.is_none())
            .then(|| (self.known.entry(span.file).or_insert_with(|| Rc::new(read())).clone(), span.range()))
    }
}

pub struct Problem {
    pub diagnostic: Diagnostic,
    /// Where each label is.
    pub places: Vec<(Rc<Source>, Range<usize>)>,
    /// Its first label is in the file that was analysed.
    pub is_here: bool,
}

#[derive(Default)]
pub struct Analysis {
    pub problems: Vec<Problem>,
    pub symbols: Vec<Symbol>,
}

/// While there are errors, what `before` knew fills the gaps.
pub fn analyse(path: &Path, language: Language, loader: &dyn Loader, before: &Analysis) -> Analysis {
    let read = catch_unwind(AssertUnwindSafe(|| read(path, language, loader)));
    let (mut analysis, is_sound) = read.unwrap_or_else(|_| {
        let diagnostic =
            Diagnostic::error(design::codes::INTERNAL, "internal error: spectrans crashed on this file");
        (
            Analysis {
                problems: vec![Problem { diagnostic, places: Vec::new(), is_here: false }],
                symbols: Vec::new(),
            },
            false,
        )
    });
    if !is_sound {
        carry_over(&before.symbols, &mut analysis.symbols, loader);
    }
    analysis
}

/// Also tells whether there was no error.
fn read(path: &Path, language: Language, loader: &dyn Loader) -> (Analysis, bool) {
    let beside =
        |extension: &str| Some(path.with_extension(extension)).filter(|path| loader.open(path).is_ok());
    let (design, properties) = match language {
        // A chart's `host` lines are among its properties.
        Language::Design(Notation::Scxml) => (Some((Notation::Scxml, path.to_owned())), beside("props")),
        Language::Design(notation) => (Some((notation, path.to_owned())), None),
        Language::Properties => {
            let design = DESIGN_EXTENSIONS.into_iter().find_map(beside);
            (design.and_then(|design| Some((Notation::of(&design)?, design))), Some(path.to_owned()))
        }
    };
    let options = design::Options {
        properties: properties.iter().cloned().map(Request::File).collect(),
        ..Default::default()
    };
    let (bounds, requests) = (Bounds::default(), Requests::default());
    let mut session = Session::new(loader);
    let model = design
        .as_ref()
        .and_then(|(notation, path)| session.read(*notation, std::slice::from_ref(path), &options).ok());
    let script = props::parse(&options.properties, &mut session.context(&bounds, &requests));
    let (is_sound, diagnostics) = (session.diagnostics.finish().is_ok(), session.diagnostics.drain());

    let mut declared = Symbols::default();
    if let Some((notation, path)) = &design {
        symbols::declare(*notation, path, &mut session.context(&bounds, &requests), &mut declared);
    }
    if let (Ok(script), Language::Properties) = (&script, language) {
        symbols::declare_properties(script, &mut declared);
    }
    let mut files = Files { sources: &session.sources, known: BTreeMap::new() };
    let mut symbols = declared.locate(&mut files);
    model.iter().for_each(|design| symbols::add_from_model(&design.model, &mut files, &mut symbols));

    let problem = |diagnostic: Diagnostic| {
        let places: Vec<_> = diagnostic.labels.iter().filter_map(|label| files.locate(label.span)).collect();
        Problem { is_here: places.first().is_some_and(|(source, _)| source.path == path), diagnostic, places }
    };
    let mut problems: Vec<Problem> = diagnostics.into_iter().map(problem).collect();
    match language {
        Language::Design(_) => problems.retain(|it| {
            it.places.first().map(|(source, _)| &source.path) != properties.as_ref() || it.places.is_empty()
        }),
        Language::Properties => keep_own(&mut problems),
    }
    (Analysis { problems, symbols }, is_sound)
}

/// The design's own problems show in the design. Here, one warning says what they mean for the properties.
fn keep_own(problems: &mut Vec<Problem>) {
    let is_designs_error =
        |problem: &Problem| !problem.is_here && problem.diagnostic.severity == Severity::Error;
    let first = problems.iter().position(is_designs_error).map(|index| problems.remove(index));
    problems.retain(|problem| problem.is_here);
    problems.extend(first.map(|problem| {
        let message = format!(
            "the properties are only parsed, since the design has errors: {}",
            problem.diagnostic.message
        );
        Problem {
            diagnostic: Diagnostic {
                labels: problem.diagnostic.labels,
                ..Diagnostic::warning(codes::UNRESOLVED, message)
            },
            ..problem
        }
    }));
}

/// Keeps each old symbol whose name is still there, at its new place.
fn carry_over(old: &[Symbol], new: &mut Vec<Symbol>, loader: &dyn Loader) {
    let mut session = Session::new(loader);
    let (bounds, requests) = (Bounds::default(), Requests::default());
    let sources: BTreeMap<&PathBuf, &Rc<Source>> =
        old.iter().map(|symbol| (&symbol.source.path, &symbol.source)).collect();
    let reload = |(path, before): (&PathBuf, &Rc<Source>)| {
        let file = session.context(&bounds, &requests).load(path, Span::NONE).ok()?;
        let now = Source { path: path.clone(), text: Text::new(session.sources.text(file).to_string()) };
        Some((path.clone(), (Edit::between(&before.text.content, &now.text.content), Rc::new(now))))
    };
    let edits: BTreeMap<PathBuf, (Edit, Rc<Source>)> = sources.into_iter().filter_map(reload).collect();
    let key = |symbol: &Symbol| (symbol.source.path.clone(), symbol.name_range.start, symbol.name.clone());
    let found: BTreeMap<_, usize> = new.iter().map(key).zip(0..).collect();
    for symbol in old
        .iter()
        .filter_map(|symbol| edits.get(&symbol.source.path).and_then(|(edit, now)| symbol.after(edit, now)))
    {
        match found.get(&key(&symbol)) {
            Some(&index) => new[index].ty = new[index].ty.take().or(symbol.ty),
            None => new.push(symbol),
        }
    }
}
