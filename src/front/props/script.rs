//! Reads `.props` files and command-line formulas. Each statement is parsed apart, so that one
//! mistake hides no other.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use indexmap::IndexMap;
use lalrpop_util::ParseError;

use super::classify::classify;
use super::codes;
use super::grammar::FormulaParser;
use super::token::{Spanned, Token, lex, unquote};
use super::tree::{Builder, Kind, Node};
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::syntax::{syntax_error, too_deep};
use crate::front::{self, Context, Host};
use crate::source::{FileId, Span};

/// Where properties come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    File(PathBuf),
    Invariant(String),
    Ctl(String),
    Ltl(String),
}

/// Everything that the requests say, not yet checked against a model.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub(super) definitions: IndexMap<String, Definition>,
    pub(super) statements: Vec<Statement>,
    pub(super) fairness: Vec<Node>,
    hosts: Vec<Host>,
}

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub name_span: Span,
    pub body: Node,
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub name: String,
    pub name_span: Span,
    pub logic: Logic,
    pub body: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Logic {
    Invariant,
    Ctl,
    Ltl,
}

impl Logic {
    fn keyword(self) -> &'static str {
        match self {
            Logic::Invariant => "invariant",
            Logic::Ctl => "ctl",
            Logic::Ltl => "ltl",
        }
    }
}

/// A named statement, for an editor's outline.
#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub keyword: &'static str,
    pub name_span: Span,
    pub body: Span,
}

impl Script {
    pub fn hosts(&self) -> Vec<Host> {
        self.hosts.clone()
    }

    /// The definitions, then the properties.
    pub fn declarations(&self) -> Vec<Declaration<'_>> {
        let definitions = self.definitions.iter().map(|(name, it)| Declaration {
            name,
            keyword: "define",
            name_span: it.name_span,
            body: it.body.span,
        });
        let properties = self.statements.iter().map(|it| Declaration {
            name: &it.name,
            keyword: it.logic.keyword(),
            name_span: it.name_span,
            body: it.body.span,
        });
        definitions.chain(properties).collect()
    }

    /// Every name that a formula spells.
    pub fn mentioned(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        let definitions = self.definitions.values().map(|definition| &definition.body);
        let bodies = definitions.chain(self.statements.iter().map(|it| &it.body)).chain(&self.fairness);
        bodies.for_each(|body| body.collect_names(&mut names));
        names
    }
}

/// Formulas from the command line are named `p1`, `p2`, … and may use the files' definitions.
pub fn parse(requests: &[Request], cx: &mut Context<'_>) -> Result<Script, Reported> {
    let mut reader = Reader { cx, script: Script::default(), names: HashMap::new(), outcome: Ok(()) };
    let mut given = 0;
    for request in requests {
        let (option, logic, text) = match request {
            Request::File(path) => {
                let read = reader.cx.load(path, Span::NONE).map(|file| reader.file(file));
                reader.outcome = reader.outcome.and(read);
                continue;
            }
            Request::Invariant(text) => ("--invariant", Logic::Invariant, text),
            Request::Ctl(text) => ("--ctl", Logic::Ctl, text),
            Request::Ltl(text) => ("--ltl", Logic::Ltl, text),
        };
        given += 1;
        let source = Builder { file: reader.cx.sources.add(option, text), text };
        let read = reader.formula(&source, &lex(text), 0);
        let added = read.and_then(|body| reader.property(format!("p{given}"), body.span, logic, body));
        reader.report(added);
    }
    reader.outcome.map(|()| reader.script)
}

const KEYWORDS: [&str; 6] = ["define", "invariant", "ctl", "ltl", "fairness", "host"];

struct Reader<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    script: Script,
    /// Where each property got its name.
    names: HashMap<String, Span>,
    outcome: Result<(), Reported>,
}

impl Reader<'_, '_> {
    fn report(&mut self, result: Result<(), Diagnostic>) {
        if let Err(diagnostic) = result {
            self.outcome = Err(self.cx.diagnostics.fail(diagnostic));
        }
    }

    fn file(&mut self, file: FileId) {
        let text = self.cx.sources.text(file);
        let tokens = lex(&text);
        if tokens.is_empty() {
            let message = format!("`{}` holds no property", self.cx.sources.name(file));
            // Falling back on deadlock freedom would pass a file that lost its contents.
            self.outcome = Err(self.cx.diagnostics.fail(Diagnostic::error(codes::EMPTY, message)));
        }
        let mut starts: Vec<_> =
            (0..tokens.len()).filter(|&index| starts_statement(&text, &tokens, index)).collect();
        starts.push(tokens.len());
        for bounds in starts.windows(2) {
            let read = self.statement(&Builder { file, text: &text }, &tokens[bounds[0]..bounds[1]]);
            self.report(read);
        }
    }

    fn statement(&mut self, source: &Builder<'_>, tokens: &[Spanned]) -> Result<(), Diagnostic> {
        let Some(((first, range), rest)) = tokens.split_first() else { return Ok(()) };
        let (keyword, span) = (&source.text[range.clone()], Span::new(source.file, range.clone()));
        let malformed =
            |message: String| Diagnostic::error(front::codes::SYNTAX, message).label(span, "here");
        let logic = match keyword {
            _ if *first == Token::Host => return self.host(keyword, span),
            "host" => {
                let diagnostic = malformed("this `host` line names no call".into());
                return Err(diagnostic.hint("write it as `host \"isValid()\" := any bool`"));
            }
            "fairness" => {
                let condition = self.formula(source, rest, range.end)?;
                self.script.fairness.push(condition);
                return Ok(());
            }
            "define" => None,
            "invariant" => Some(Logic::Invariant),
            "ctl" => Some(Logic::Ctl),
            "ltl" => Some(Logic::Ltl),
            _ => {
                return Err(malformed(format!("a statement cannot start with `{keyword}`"))
                    .suggest(keyword, KEYWORDS));
            }
        };
        let Some(length) = name_length(rest).filter(|&length| length == 1 || logic.is_some()) else {
            let diagnostic = malformed(format!("`{keyword}` needs a name and `:=`"));
            return Err(diagnostic.hint(format!("write it as `{keyword} NAME := FORMULA`")));
        };
        let name_span = Span::new(source.file, rest[0].1.start..rest[length - 1].1.end);
        let name = unquote(&source.text[name_span.range()]);
        let body = self.formula(source, &rest[length + 1..], rest[length].1.end)?;
        match logic {
            Some(logic) => self.property(name, name_span, logic, body),
            None => match self.script.definitions.insert(name.clone(), Definition { name_span, body }) {
                Some(first) => Err(duplicate("definitions", &name, first.name_span, name_span)),
                None => Ok(()),
            },
        }
    }

    fn property(&mut self, name: String, span: Span, logic: Logic, body: Node) -> Result<(), Diagnostic> {
        if let Some(first) = self.names.insert(name.clone(), span) {
            return Err(duplicate("properties", &name, first, span));
        }
        self.script.statements.push(Statement { name, name_span: span, logic, body });
        Ok(())
    }

    fn host(&mut self, line: &str, span: Span) -> Result<(), Diagnostic> {
        let rest = &line["host".len()..];
        let within = |start: usize, end: usize| {
            let offset = span.range().end - rest.len();
            Span::new(span.file, offset + start..offset + end)
        };
        let [(_, call), (_, assign), ..] = &lex(rest)[..] else { return Ok(()) };
        let meaning = rest[assign.end..].trim_start();
        if meaning.is_empty() {
            let diagnostic = Diagnostic::error(front::codes::SYNTAX, "this `host` line gives no meaning");
            return Err(diagnostic.label(span, "here").hint("after `:=`, write `any bool` or an expression"));
        }
        let host = Host {
            call: unquote(&rest[call.clone()]),
            call_span: within(call.start, call.end),
            meaning: within(rest.len() - meaning.len(), rest.len()),
        };
        self.script.hosts.push(host);
        Ok(())
    }

    /// `start` is where the formula would be, if it is missing.
    fn formula(&self, source: &Builder<'_>, tokens: &[Spanned], start: usize) -> Result<Node, Diagnostic> {
        let tokens = match tokens {
            [rest @ .., (Token::Semicolon, _)] => rest,
            _ => tokens,
        };
        match FormulaParser::new().parse(source, classify(source.text, tokens)) {
            Ok(node) if node.kind == Kind::TooDeep => {
                Err(too_deep(Span { end: node.span.start + 1, ..node.span }))
            }
            Ok(node) => Ok(node),
            Err(mut error) => {
                let hint = advice(source.text, &mut error, start);
                Err(syntax_error(self.cx.sources, source.file, error).hint(hint))
            }
        }
    }
}

/// The grammar's terminals stand for whole classes of operators, so this words what it expected.
fn advice(text: &str, error: &mut ParseError<usize, Token, Diagnostic>, start: usize) -> String {
    let (found, expected) = match error {
        ParseError::UnrecognizedToken { token: (start, token, end), expected } => {
            (Some((*token, &text[*start..*end])), std::mem::take(expected))
        }
        ParseError::UnrecognizedEof { location, expected } => {
            *location = start.max(*location);
            (None, std::mem::take(expected))
        }
        _ => (None, Vec::new()),
    };
    let expects = |terminal: &str| expected.iter().any(|it| it.trim_matches('"') == terminal);
    let closers = [")", "]", "}", ">", "guarantee", "and"];
    match (found, closers.into_iter().find(|closer| expects(closer))) {
        (Some((Token::Invalid, text)), _) if text.ends_with('(') => "this bracket is never closed".into(),
        (Some((Token::Invalid, text)), _) if text.starts_with(['"', '\'']) => {
            "this quote is never closed".into()
        }
        (Some((Token::Invalid, _)), _) => {
            "put a name that has such characters in plain quotes, as in `\"org:resource\"`".into()
        }
        _ if expects("NAME") => "expected a name, a number or a formula".into(),
        (Some((Token::Compare(_), _)), _) => "comparisons do not chain; join them with `&`".into(),
        (Some((Token::Before | Token::After | Token::Between, _)), _) => {
            "put the pattern and its scope in brackets".into()
        }
        (_, Some(closer)) => format!("expected an operator or `{closer}`"),
        (_, None) => "expected an operator or the end of the formula".into(),
    }
}

fn duplicate(what: &str, name: &str, first: Span, second: Span) -> Diagnostic {
    Diagnostic::error(codes::DUPLICATE, format!("two {what} are named `{name}`"))
        .label(second, "the second")
        .label(first, "the first")
}

/// The most tokens in a property's name, such as `req-4.2`.
const MAX_NAME_TOKENS: usize = 32;

/// How many tokens, with no space between them, stand before `:=`.
fn name_length(tokens: &[Spanned]) -> Option<usize> {
    let length = tokens.iter().take(MAX_NAME_TOKENS).position(|(token, _)| *token == Token::Assign)?;
    (length > 0 && tokens[..length].windows(2).all(|pair| pair[0].1.end == pair[1].1.start)).then_some(length)
}

fn starts_statement(text: &str, tokens: &[Spanned], index: usize) -> bool {
    let Some((previous, before)) = index.checked_sub(1).map(|index| &tokens[index]) else { return true };
    let ((token, range), rest) = (&tokens[index], &tokens[index + 1..]);
    let starts_line = text[before.end..range.start].contains(['\n', '\r']) || *previous == Token::Semicolon;
    let is_keyword = KEYWORDS.contains(&&text[range.clone()]);
    // A line that goes on with a variable such as `host` has an operator next.
    let goes_on = rest.first().is_none_or(|(next, _)| {
        use Token::*;
        matches!(
            next,
            Compare(_) | Less | Greater | And | Or(_) | Implies | Iff | Plus | Product(_) | Dot | CloseParen
        )
    });
    let names_something =
        name_length(rest).is_some() && rest.first().is_some_and(|(_, next)| next.start > range.end);
    *token == Token::Host
        || *previous == Token::Host
        || (starts_line && is_keyword && !goes_on)
        || (names_something && (is_keyword || starts_line))
}
