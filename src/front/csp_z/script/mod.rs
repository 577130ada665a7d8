//! Reads files into a script: CSP_M declarations and Z paragraphs, each at the top or in a spec.

pub mod ast;
mod lexer;
mod precedence;

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use lalrpop_util::lalrpop_mod;

use self::ast::{Declaration, Expr, Ident};
use self::lexer::{Lexer, Token, is_given_sets};
use super::codes;
use super::errors::{Outcome, syntax, too_long};
use super::latex::{self, Found, Parameters, Words, ast::Paragraph};
use crate::diagnostic::Diagnostic;
use crate::front::Context;
use crate::front::syntax::syntax_error;
use crate::source::{FileId, Span};

lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/cspm.rs"
);

/// How deep files may include each other.
const MAX_INCLUDE_DEPTH: usize = 64;
/// How much CSP_M and Z all the files may hold together. Prose does not count.
const MAX_BYTES: usize = 4 << 20;

/// Where a declaration stands: at the top, or in the spec with this index.
pub type Place = Option<usize>;

#[derive(Debug, Default)]
pub struct Script {
    pub files: Vec<String>,
    /// Some file is LaTeX, with prose around its Z.
    pub has_prose: bool,
    pub specs: Vec<Spec>,
    pub declarations: Vec<(Place, Declaration)>,
    pub paragraphs: Vec<(Place, Paragraph)>,
}

#[derive(Debug)]
pub struct Spec {
    pub name: Ident,
    pub parameters: Parameters,
}

#[derive(Default)]
pub struct Reader {
    script: Script,
    words: Words,
    place: Place,
    read: Vec<PathBuf>,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    bytes: usize,
}

impl Reader {
    pub fn finish(self) -> Script {
        self.script
    }

    /// Reads a file, unless it has been read before. Errors go to the context.
    pub fn file(&mut self, path: &Path, wanted_at: Span, cx: &mut Context) {
        let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        if let Some(first) = self.open.iter().position(|open| *open == tidy) {
            let cycle = self.open[first..].iter().chain([&tidy]).map(|path| format!("`{}`", path.display()));
            let message =
                format!("the files include each other: {}", Vec::from_iter(cycle).join(" includes "));
            return cx.diagnostics.push(Diagnostic::error(codes::CIRCULAR, message).label(wanted_at, "here"));
        }
        if self.read.contains(&tidy) {
            return;
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            let message = format!("files include each other more than {MAX_INCLUDE_DEPTH} deep");
            return cx.diagnostics.push(Diagnostic::error(codes::CIRCULAR, message).label(wanted_at, "here"));
        }
        self.read.push(tidy.clone());
        let Ok(file) = cx.load(path, wanted_at) else { return };
        self.script.files.push(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let text = cx.sources.text(file);
        let document = latex::is_document(path, &text);
        self.script.has_prose |= document;
        let mixed = document && text.lines().any(|line| ends_spec(line.trim_start()).is_some());
        let lexer = Lexer { text: &text, file, at: 0 };
        let mut source =
            Source { lexer, path, reads_hidden: document && latex::reads_hidden(&text), outer: self.place };
        self.open.push(tidy);
        while self.bytes <= MAX_BYTES {
            let in_prose = document && self.place.is_none() && !(mixed && source.at_csp_line());
            match if in_prose { self.prose(&mut source, cx) } else { self.item(&mut source, cx) } {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => cx.diagnostics.push(error),
            }
        }
        self.open.pop();
        if self.place != source.outer {
            cx.diagnostics.push(self.unended());
            self.place = source.outer;
        }
    }

    /// Counts what is about to be parsed.
    fn spend(&mut self, span: Span) -> Outcome<()> {
        self.bytes += (span.end - span.start) as usize;
        if self.bytes <= MAX_BYTES {
            return Ok(());
        }
        Err(too_long("specification", MAX_BYTES >> 20, "MiB", Span { end: span.start, ..span }))
    }

    fn unended(&self) -> Diagnostic {
        let span = self.place.map_or(Span::NONE, |spec| self.script.specs[spec].name.span);
        Diagnostic::error(codes::SPEC, "this spec is never ended")
            .label(span, "begun here")
            .hint("add `end_spec`")
    }

    fn z<'a>(&'a mut self, source: &Source<'a>, cx: &'a Context) -> latex::Reader<'a> {
        let Lexer { text, file, .. } = source.lexer;
        latex::Reader {
            sources: cx.sources,
            text,
            file,
            words: &mut self.words,
            reads_hidden: source.reads_hidden,
        }
    }

    fn add(&mut self, paragraphs: Vec<Paragraph>) {
        let place = self.place;
        self.script.paragraphs.extend(paragraphs.into_iter().map(|paragraph| (place, paragraph)));
    }

    fn environment(&mut self, source: &mut Source, cx: &Context) -> Outcome<()> {
        let mut at = source.lexer.at;
        let paragraphs = self.z(source, cx).environment(&mut at);
        let start = std::mem::replace(&mut source.lexer.at, at);
        self.spend(source.span(start..at))?;
        paragraphs.map(|paragraphs| self.add(paragraphs))
    }

    /// Reads on in a LaTeX document, and tells whether there is more.
    fn prose(&mut self, source: &mut Source, cx: &mut Context) -> Outcome<bool> {
        match latex::next_in_prose(
            source.lexer.text,
            &mut source.lexer.at,
            source.reads_hidden,
            &mut self.words,
        ) {
            Found::End => return Ok(false),
            Found::LineStart => {}
            Found::Stray(place) => return Err(latex::unread(source.span(place))),
            Found::Unclosed(place) => {
                return Err(syntax("a brace after this is never closed", source.span(place)));
            }
            Found::Environment => self.environment(source, cx)?,
            Found::Parents(list) => {
                for name in
                    source.lexer.text[list.clone()].split(',').map(|name| name.trim().replace("\\_", "_"))
                {
                    let is_here = source.has_section(&name) || name.ends_with("toolkit") || name == "prelude";
                    let mut files = ["tex", "zed"]
                        .into_iter()
                        .map(|extension| source.path.with_file_name(format!("{name}.{extension}")));
                    if let Some(path) = files.find(|path| !is_here && cx.loader.open(path).is_ok()) {
                        self.file(&path, source.span(list.clone()), cx);
                    }
                }
            }
            Found::Input(name) => {
                let mut path = source.path.with_file_name(source.lexer.text[name.clone()].trim());
                if path.extension().is_none() {
                    path.set_extension("tex");
                }
                let span = source.span(name);
                if cx.loader.open(&path).is_ok() {
                    self.file(&path, span, cx);
                } else {
                    let message = "this file cannot be read, so any Z in it is left out";
                    cx.diagnostics.push(
                        Diagnostic::warning(crate::front::codes::UNREADABLE, message).label(span, "here"),
                    );
                }
            }
        }
        Ok(true)
    }

    /// Reads one thing among CSP_M, and tells whether there is more.
    fn item(&mut self, source: &mut Source, cx: &mut Context) -> Outcome<bool> {
        source.lexer.skip_space()?;
        let (start, rest) = (source.lexer.at, source.lexer.rest());
        let (word, after) = split_name(rest);
        let names_next = after.starts_with(|c: char| c.is_ascii_alphabetic());
        if rest.is_empty() {
            return Ok(false);
        } else if rest.starts_with(r"\begin") {
            self.environment(source, cx)?;
        } else if let Some(after) = ends_spec(rest) {
            self.end_spec(source, after)?;
        } else if word == "spec" && names_next {
            self.begin_spec(source, after, cx)?;
        } else if matches!(word, "channel" | "chan" | "local_channel" | r"local\_channel" | "lchan")
            && names_next
        {
            self.channel(source, word, after, cx)?;
        } else if word == "print" && !after.starts_with('=') {
            source.lexer.at += word.len();
            drop(source.lexer.declaration());
        } else if (!word.is_empty() && (after.starts_with("==") || after.starts_with("::=")))
            || is_given_sets(source.lexer.line())
        {
            source.lexer.at += bare_length(rest);
            self.spend(source.span(start..source.lexer.at))?;
            let paragraphs = self.z(source, cx).bare(start..source.lexer.at)?;
            self.add(paragraphs);
        } else {
            let tokens = source.lexer.declaration();
            self.spend(source.span(start..source.lexer.at))?;
            let tokens = tokens?;
            match (!tokens.is_empty()).then(|| parse(tokens, source.lexer.file, cx)).transpose()? {
                Some(Declaration::Include(name)) => {
                    self.file(&source.path.with_file_name(name.text.trim_matches('"')), name.span, cx);
                }
                declaration => {
                    self.script.declarations.extend(declaration.map(|declaration| (self.place, declaration)))
                }
            }
        }
        Ok(true)
    }

    fn begin_spec(&mut self, source: &mut Source, after: &str, cx: &mut Context) -> Outcome<()> {
        if self.place.is_some() {
            cx.diagnostics.push(self.unended());
        }
        let (name, after) = source.name(after);
        let index = self.script.specs.len();
        self.place = Some(index);
        self.script.specs.push(Spec { name, parameters: Vec::new() });
        if after.starts_with('(') {
            let range = source.brackets(after)?;
            let parameters = self.z(source, cx).parameters(range)?;
            self.script.specs[index].parameters = parameters;
        }
        Ok(())
    }

    fn end_spec(&mut self, source: &mut Source, after: &str) -> Outcome<()> {
        let start = source.lexer.at;
        let (name, _) = source.name(after);
        let error = |message: String| {
            Diagnostic::error(codes::SPEC, message).label(source.span(start..source.lexer.at), "here")
        };
        let spec = self.place.take().ok_or_else(|| error("this `end_spec` has no `spec`".into()))?;
        let begun = &self.script.specs[spec].name;
        if name.text.is_empty() || name.text == begun.text {
            return Ok(());
        }
        Err(error(format!("this ends `{}`, not `{}`", begun.text, name.text)).label(begun.span, "begun here"))
    }

    fn channel(
        &mut self,
        source: &mut Source,
        keyword: &str,
        mut after: &str,
        cx: &mut Context,
    ) -> Outcome<()> {
        let (start, local) = (source.lexer.at, keyword.starts_with('l'));
        let (first_name, mut names) = (source.offset(after), Vec::new());
        let record = loop {
            let (name, rest) = source.name(after);
            names.push(name);
            match rest.strip_prefix(',') {
                Some(rest) => after = rest.trim_start(),
                None => {
                    break rest.strip_prefix(':').map(str::trim_start).filter(|rest| rest.starts_with('['));
                }
            }
        };
        let declaration = if let Some(record) = record {
            let range = source.brackets(record)?;
            let fields = ast::ChannelType::Record(self.z(source, cx).parameters(range)?);
            Declaration::Channel { names, fields, local }
        } else {
            source.lexer.at = first_name;
            let tokens =
                [vec![(start, Token::Channel, start + keyword.len())], source.lexer.declaration()?].concat();
            match parse(tokens, source.lexer.file, cx)? {
                Declaration::Channel { names, fields, .. } => Declaration::Channel { names, fields, local },
                other => other,
            }
        };
        self.script.declarations.push((self.place, declaration));
        Ok(())
    }
}

/// A file that is being read.
struct Source<'a> {
    lexer: Lexer<'a>,
    path: &'a Path,
    reads_hidden: bool,
    /// Where it was included.
    outer: Place,
}

impl Source<'_> {
    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.lexer.file, range)
    }

    fn offset(&self, rest: &str) -> usize {
        self.lexer.text.len() - rest.len()
    }

    /// Moves past the name that `rest` starts with.
    fn name<'r>(&mut self, rest: &'r str) -> (Ident, &'r str) {
        let (start, (name, after)) = (self.offset(rest), split_name(rest));
        self.lexer.at = start + name.len();
        (Ident { text: name.replace("\\_", "_"), span: self.span(start..self.lexer.at) }, after)
    }

    /// Moves past the brackets that `rest` starts with, and gives their inside.
    fn brackets(&mut self, rest: &str) -> Outcome<Range<usize>> {
        let (start, mut depth) = (self.offset(rest), 0);
        let length = rest.find(|c| {
            depth += nesting(c);
            depth == 0
        });
        self.lexer.at = start;
        self.lexer.at += length.map_or(self.lexer.line().len(), |length| length + 1);
        let length =
            length.ok_or_else(|| syntax("this bracket is never closed", self.span(start..start + 1)))?;
        Ok(start + 1..start + length)
    }

    fn has_section(&self, name: &str) -> bool {
        let headings = self.lexer.text[..self.lexer.at].split(r"\SECTION").skip(1);
        headings
            .into_iter()
            .any(|rest| split_name(rest.trim_start_matches([' ', '~', '\\'])).0.replace("\\_", "_") == name)
    }

    /// Whether a line of a document that has specs in it is CSP_Z, and not prose.
    fn at_csp_line(&self) -> bool {
        let line = self.lexer.line().trim();
        let (word, after) = split_name(line);
        let (name, after_name) = split_name(after);
        let parameterless = after
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .map_or(after, |(_, rest)| rest.trim_start());
        match word {
            "" => false,
            "spec" => {
                !name.is_empty()
                    && (after_name.is_empty() || after_name.starts_with('(') || after_name.starts_with("--"))
            }
            "channel" | "chan" => {
                !name.is_empty() && (after_name.is_empty() || after_name.starts_with([':', ',']))
            }
            "datatype" | "nametype" | "subtype" => after_name.starts_with('='),
            "assert" => after.contains('['),
            "include" => after.starts_with('"'),
            _ => parameterless.starts_with('=') || after.starts_with("::="),
        }
    }
}

/// The name that a text starts with, and what follows it on its line.
fn split_name(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some(shorter) = rest
        .strip_prefix("\\_")
        .or_else(|| rest.strip_prefix(|c: char| c.is_ascii_alphanumeric() || "_'".contains(c)))
    {
        rest = shorter;
    }
    (&text[..text.len() - rest.len()], rest.trim_start_matches([' ', '\t']))
}

fn ends_spec(text: &str) -> Option<&str> {
    let (word, after) = split_name(text);
    matches!(word, "end_spec" | r"end\_spec").then_some(after)
}

fn nesting(c: char) -> i32 {
    i32::from("([{".contains(c)) - i32::from(")]}".contains(c))
}

/// How far a Z paragraph outside any environment goes: to the end of a line that leaves nothing open.
fn bare_length(text: &str) -> usize {
    let (mut length, mut depth) = (0, 0);
    for line in text.split_inclusive('\n') {
        length += line.len();
        let code = line.split("--").next().unwrap_or_default().trim_end();
        depth += code.chars().map(nesting).sum::<i32>();
        if depth <= 0
            && !code.ends_with(['|', '=', ','])
            && !text[length..].trim_start_matches([' ', '\t']).starts_with('|')
        {
            break;
        }
    }
    length
}

fn parse(tokens: Vec<lexer::Spanned>, file: FileId, cx: &Context) -> Outcome<Declaration> {
    let parsed =
        grammar::DeclarationParser::new().parse(&cx.sources.text(file), file, tokens.into_iter().map(Ok));
    parsed.map_err(|error| syntax_error(cx.sources, file, error))
}

/// A process that an option names, such as `Fork(0)`.
pub fn process_option(option: &str, text: &str, cx: &mut Context) -> Outcome<Expr> {
    let file = cx.sources.add(option, text);
    let tokens = [vec![(0, Token::Assert, 0)], Lexer { text, file, at: 0 }.declaration()?].concat();
    match parse(tokens, file, cx)? {
        Declaration::Assertion(assertion)
            if assertion.checks.is_empty() && assertion.refined_by.is_none() =>
        {
            Ok(assertion.process)
        }
        _ => Err(syntax("expected a process", Span::new(file, 0..text.len()))),
    }
}
