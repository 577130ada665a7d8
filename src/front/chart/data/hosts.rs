//! The meanings that `host` lines give to code.

use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::front::Context;
use crate::front::chart::codes;
use crate::front::chart::script::ast::{Excerpt, Expression, Node};
use crate::front::chart::script::{Dialect, Parser, Vocabulary};
use crate::ir::Type;
use crate::source::Span;

#[derive(Debug)]
pub enum Meaning {
    /// Booleans, or a range of integers.
    Any(Type),
    /// The result is unknown, but the code neither writes nor fails.
    Unknown,
    /// They differ in whether `=` compares or assigns.
    Code { as_value: Node, as_statement: Node },
}

#[derive(Debug)]
pub struct Line {
    pub call: String,
    pub span: Span,
    pub meaning: Meaning,
    used: std::cell::Cell<bool>,
}

impl Line {
    /// The values of what comes with an input, which stay the same throughout its step.
    pub fn payload(&self) -> Option<&Type> {
        match &self.meaning {
            Meaning::Any(ty) if self.call.trim_start().starts_with("_event") && !self.call.contains('(') => {
                Some(ty)
            }
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Hosts(IndexMap<String, Line>);

/// Spaces and the kind of quotes make no difference.
fn key(code: &str) -> String {
    let significant =
        code.trim().trim_end_matches(';').chars().filter(|character| !character.is_whitespace());
    significant.map(|character| if character == '"' { '\'' } else { character }).collect()
}

fn any(words: &str) -> Option<Type> {
    if words.trim() == "bool" {
        return Some(Type::Bool);
    }
    let bound = |text: &str| text.trim().parse::<i32>().ok().map(i64::from);
    let (low, high) = words.split_once("..")?;
    let (low, high) = (bound(low)?, bound(high)?);
    (low <= high).then(|| Type::range(low, high))
}

fn meaning(code: Excerpt, parser: &mut Parser) -> Option<Meaning> {
    let text = code.text().trim().trim_end_matches(';');
    if let Some(("any", words)) = text.split_once(char::is_whitespace) {
        return any(words).map(Meaning::Any);
    }
    if text == "unknown" {
        return Some(Meaning::Unknown);
    }
    let (as_value, assigning) = (parser.condition(code.clone()), parser.expression(code));
    let is_read = |node: &Node| !matches!(node.kind, Expression::Unread);
    let as_statement = if is_read(&assigning) { assigning } else { as_value.clone() };
    is_read(&as_value).then_some(Meaning::Code { as_value, as_statement })
}

impl Hosts {
    pub fn read(vocabulary: &mut Vocabulary, cx: &mut Context) -> Hosts {
        let mut lines = IndexMap::new();
        for host in &cx.requests.hosts {
            let code = Excerpt::new(cx.sources.snippet(host.meaning), host.meaning);
            let mut parser = Parser { dialect: Dialect::Unstated, vocabulary, diagnostics: cx.diagnostics };
            let Some(meaning) = meaning(code, &mut parser) else {
                let diagnostic = Diagnostic::error(codes::BAD_HOST, "this meaning cannot be read")
                    .label(host.meaning, "here")
                    .hint("write `any bool`, `any LO..HI`, `unknown` or an ECMAScript expression");
                cx.diagnostics.push(diagnostic);
                continue;
            };
            let line = Line { call: host.call.clone(), span: host.call_span, meaning, used: false.into() };
            if let Some(first) = lines.insert(key(&host.call), line) {
                let diagnostic =
                    Diagnostic::error(codes::BAD_HOST, format!("`{}` has two meanings", host.call));
                cx.diagnostics
                    .push(diagnostic.label(host.call_span, "the second").label(first.span, "the first"));
            }
        }
        Hosts(lines)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.0.values()
    }

    pub fn unused(&self) -> impl Iterator<Item = Diagnostic> {
        self.lines().filter(|line| !line.used.get()).map(|line| {
            let message = format!("the chart has no code that reads `{}`", line.call);
            Diagnostic::warning(codes::BAD_HOST, message).label(line.span, "never used")
        })
    }

    pub fn of_text(&self, code: &Excerpt) -> Option<&Line> {
        if self.0.is_empty() {
            return None;
        }
        self.0.get(&key(code.text())).inspect(|line| line.used.set(true))
    }

    /// A line may name a function alone, for all its calls.
    pub fn of(&self, node: &Node) -> Option<&Line> {
        match &node.kind {
            _ if node.as_text().is_some() => None,
            Expression::Call(callee, _) => self.of_text(&node.at).or_else(|| self.of_text(&callee.at)),
            _ => self.of_text(&node.at),
        }
    }
}
