//! Formulas as they are written. Expressions and temporal formulas share one tree.

use std::collections::BTreeSet;
use std::ops::Range;

use super::token::unquote;
use crate::front::syntax::MAX_NESTING;
use crate::ir::Paths;
use crate::logic::patterns::Scope;
use crate::source::{FileId, Span};

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub kind: Kind,
    pub operands: Vec<Node>,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Name(String),
    Quoted(String),
    Number(String),
    Location(String),
    /// The text between the brackets, quotes and all.
    Event(String),
    Prefix(Prefix),
    /// Two operands; `&` and `|` may have more.
    Infix(Infix),
    Negate,
    Size,
    /// What is called, then the arguments.
    Call,
    Index,
    Tuple,
    Set,
    Sequence,
    /// A pattern, then the scope's arguments.
    Scoped(Scope),
    /// Stands for whatever nests too deeply, and for everything around it.
    TooDeep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Not,
    Quantifier(Paths),
    Temporal(Modality, Option<Steps>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    Next,
    Always,
    Eventually,
}

/// The states from `first` to `last` steps ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    /// Absent in `[3]`.
    pub first: Option<u32>,
    pub last: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    And,
    Or,
    Xor,
    Implies,
    /// `assume … guarantee …`
    Guarantee,
    Iff,
    Until(Option<Steps>),
    WeakUntil,
    Release,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Range,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Dot,
}

impl Kind {
    pub fn quoted(text: &str) -> Kind {
        Kind::Quoted(unquote(text))
    }

    pub fn location(text: &str) -> Kind {
        Kind::Location(unquote(argument(text)))
    }

    pub fn event(text: &str) -> Kind {
        Kind::Event(argument(text).to_owned())
    }
}

fn argument(call: &str) -> &str {
    call.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(call).trim()
}

impl Node {
    /// The text of something that could be one name in the model, such as `node1.seq` or `a[0]`.
    pub fn spelling(&self) -> Option<String> {
        match (&self.kind, &self.operands[..]) {
            (Kind::Name(text) | Kind::Quoted(text) | Kind::Number(text), _) => Some(text.clone()),
            (Kind::Infix(Infix::Dot), [whole, part]) => {
                Some(format!("{}.{}", whole.spelling()?, part.spelling()?))
            }
            (Kind::Index, [whole, index]) => Some(format!("{}[{}]", whole.spelling()?, index.spelling()?)),
            _ => None,
        }
    }

    /// The name and the arguments of `name(arguments)`.
    pub fn as_call(&self) -> Option<(&str, &[Node])> {
        match (&self.kind, self.operands.split_first()?) {
            (Kind::Call, (Node { kind: Kind::Name(name), .. }, arguments)) => Some((name, arguments)),
            _ => None,
        }
    }

    pub fn collect_names(&self, names: &mut BTreeSet<String>) {
        names.extend(match &self.kind {
            Kind::Number(_) => None,
            Kind::Location(name) => Some(name.clone()),
            Kind::Event(text) => Some(unquote(text)),
            _ => self.spelling(),
        });
        self.operands.iter().for_each(|operand| operand.collect_names(names));
    }
}

/// Makes nodes for the parser.
pub struct Builder<'a> {
    pub file: FileId,
    pub text: &'a str,
}

impl Builder<'_> {
    pub fn node(&self, range: Range<usize>, kind: Kind, operands: Vec<Node>) -> Node {
        let span = Span::new(self.file, range);
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return Node { span, kind: Kind::TooDeep, operands: Vec::new(), depth };
        }
        Node { span, kind, operands, depth }
    }

    pub fn leaf(&self, range: Range<usize>, kind: impl FnOnce(&str) -> Kind) -> Node {
        self.node(range.clone(), kind(&self.text[range]), Vec::new())
    }

    pub fn infix(&self, mut left: Node, operator: Infix, right: Node) -> Node {
        let (kind, span) = (Kind::Infix(operator), left.span.to(right.span));
        if matches!(operator, Infix::And | Infix::Or) && left.kind == kind && right.depth < left.depth {
            left.operands.push(right);
            return Node { span, ..left };
        }
        self.node(span.range(), kind, vec![left, right])
    }

    pub fn postfix(&self, first: Node, kind: Kind, mut rest: Vec<Node>, end: usize) -> Node {
        let start = first.span.range().start;
        rest.insert(0, first);
        self.node(start..end, kind, rest)
    }

    pub fn scoped(&self, pattern: Node, scope: Scope, arguments: Vec<Node>) -> Node {
        let end = arguments.last().unwrap_or(&pattern).span.range().end;
        self.postfix(pattern, Kind::Scoped(scope), arguments, end)
    }

    pub fn parenthesized(&self, range: Range<usize>, items: Vec<Node>) -> Node {
        match <[Node; 1]>::try_from(items) {
            Ok([only]) => Node { span: Span::new(self.file, range), ..only },
            Err(items) => self.node(range, Kind::Tuple, items),
        }
    }
}
