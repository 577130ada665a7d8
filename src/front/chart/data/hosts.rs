//! The meanings that `host` lines give to code.

use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::front::Context;
use crate::front::chart::codes;
use crate::front::chart::script::ast::{Excerpt, Expression, Node};
use crate::front::chart::script::{Dialect, MAX_INTEGER, Parser, Vocabulary};
use crate::ir::Type;
use crate::source::Span;

#[derive(Debug)]
pub enum Meaning {
    /// Booleans, or a range of integers.
    Any(Type),
    Code(Node),
}

#[derive(Debug)]
pub struct Line {
    pub call: String,
    pub span: Span,
    pub meaning: Meaning,
    pub used: std::cell::Cell<bool>,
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
    let bound =
        |text: &str| text.trim().parse::<i32>().ok().map(i64::from).filter(|n| n.abs() <= MAX_INTEGER);
    let (low, high) = words.split_once("..")?;
    let (low, high) = (bound(low)?, bound(high)?);
    (low <= high).then(|| Type::range(low, high))
}

impl Hosts {
    pub fn read(vocabulary: &mut Vocabulary, cx: &mut Context) -> Hosts {
        let mut lines = IndexMap::new();
        for host in &cx.requests.hosts {
            let text = cx.sources.snippet(host.meaning);
            let meaning =
                match text.trim().strip_prefix("any").filter(|rest| rest.starts_with(char::is_whitespace)) {
                    Some(words) => any(words).map(Meaning::Any),
                    None => {
                        let mut parser =
                            Parser { dialect: Dialect::Unstated, vocabulary, diagnostics: cx.diagnostics };
                        let node = parser.expression(Excerpt::new(text, host.meaning));
                        (!matches!(node.kind, Expression::Unread)).then_some(Meaning::Code(node))
                    }
                };
            let Some(meaning) = meaning else {
                let diagnostic = Diagnostic::error(codes::BAD_HOST, "this meaning cannot be read")
                    .label(host.meaning, "here")
                    .hint("write `any bool`, `any LO..HI` or an ECMAScript expression");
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
