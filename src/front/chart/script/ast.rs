//! Expressions and statements of the data model.

use std::ops::Range;
use std::rc::Rc;

use crate::source::Span;

/// A stretch of code, which may differ from the file's text by XML's escapes.
#[derive(Clone, Debug)]
pub struct Excerpt {
    whole: Rc<Whole>,
    range: Range<usize>,
    pub span: Span,
}

#[derive(Debug)]
struct Whole {
    text: Box<str>,
    /// Offsets in the text, with their offsets in the file; between two, both advance alike.
    /// There are none if the file does not spell the text out.
    anchors: Vec<(usize, usize)>,
}

impl Excerpt {
    pub fn new(text: &str, span: Span) -> Self {
        let is_spelt = span.range().len() == text.len();
        Excerpt::anchored(text, span, is_spelt.then_some((0, span.start as usize)).into_iter().collect())
    }

    pub fn anchored(text: &str, span: Span, anchors: Vec<(usize, usize)>) -> Self {
        Excerpt { whole: Rc::new(Whole { text: text.into(), anchors }), range: 0..text.len(), span }
    }

    pub fn nowhere() -> Self {
        Excerpt::new("", Span::NONE)
    }

    /// Offsets count from the start of this excerpt.
    pub fn part(&self, start: usize, end: usize) -> Excerpt {
        let range = self.range.start + start..self.range.start + end;
        let in_file = |offset: usize| {
            let anchors = &self.whole.anchors;
            let (from, to) = anchors[..anchors.partition_point(|&(from, _)| from <= offset)].last()?;
            Some(to + offset - from)
        };
        let found = in_file(range.start).zip(in_file(range.end));
        let span = found.map_or(self.span, |(start, end)| Span::new(self.span.file, start..end));
        Excerpt { whole: self.whole.clone(), range, span }
    }

    pub fn trimmed(&self) -> Excerpt {
        let text = self.text();
        let start = text.len() - text.trim_start().len();
        self.part(start, start + text.trim().len())
    }

    pub fn text(&self) -> &str {
        self.whole.text.get(self.range.clone()).unwrap_or("")
    }

    /// The text on one line.
    pub fn line(&self) -> String {
        self.text().split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Text(Rc<str>),
    /// A fraction, a huge number, a regular expression or a template.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal { strict: bool },
    Unequal { strict: bool },
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    InstanceOf,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    fn precedence(self) -> u8 {
        use Operator::*;
        match self {
            Or => 0,
            And => 1,
            BitOr => 2,
            BitXor => 3,
            BitAnd => 4,
            Equal { .. } | Unequal { .. } => 5,
            Less | AtMost | Greater | AtLeast | In | InstanceOf => 6,
            ShiftLeft | ShiftRight => 7,
            Add | Subtract => 8,
            Multiply | Divide | Remainder => 9,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Not,
    Complement,
    Sign(Operator),
    TypeOf,
    Delete,
    New,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub at: Excerpt,
    pub kind: Expression,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Literal),
    Name(Rc<str>),
    Array(Vec<Node>),
    Object(Vec<(Rc<str>, Node)>),
    Function(Function),
    /// The object and the key.
    Member(Box<[Node; 2]>),
    Call(Box<Node>, Vec<Node>),
    Unary(Prefix, Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
    /// The target and the value.
    Assign(Option<Operator>, Box<[Node; 2]>),
    /// `++` and `--`.
    Step {
        by: Operator,
        target: Box<Node>,
        gives_old: bool,
    },
    /// The comma operator, and parentheses.
    Sequence(Vec<Node>),
    /// Certainly not ECMAScript: evaluating it is an error.
    Broken,
    /// Code that the grammar does not cover.
    Unread,
}

/// Compared by identity.
#[derive(Clone, Debug)]
pub struct Function(pub Rc<Definition>);

#[derive(Debug)]
pub struct Definition {
    pub parameters: Vec<Rc<str>>,
    pub body: Vec<Statement>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Function {}

impl std::hash::Hash for Function {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `var`
    Function,
    /// `let` and `const`
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
    Return,
    Throw,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Evaluate(Node),
    /// A whole script that the grammar does not cover, or whose file cannot be had.
    Unread(Excerpt),
    Declare(Binding, Vec<(Rc<str>, Option<Node>)>),
    Function(Rc<str>, Node),
    Block(Vec<Statement>),
    If(Node, Box<Statement>, Box<Statement>),
    Loop(Box<Loop>),
    /// `for … in` and `for … of`: the variable, the collection and the body.
    Each(Excerpt, Rc<str>, Node, Box<Statement>),
    Switch(Node, Vec<(Option<Node>, Vec<Statement>)>),
    Try(Excerpt, Vec<Statement>, Rc<str>, Vec<Statement>),
    Jump(Jump, Option<Node>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub test: Option<Node>,
    pub next: Option<Node>,
    pub body: Statement,
    pub tests_first: bool,
}

impl Statement {
    pub fn each(
        at: Excerpt,
        (binding, name, over): (Option<Binding>, Rc<str>, Node),
        body: Statement,
    ) -> Self {
        let declare = binding.map(|binding| Statement::Declare(binding, vec![(name.clone(), None)]));
        Statement::Block(
            declare.into_iter().chain([Statement::Each(at, name, over, Box::new(body))]).collect(),
        )
    }

    /// Adds the names that `var` and `function` declare here, which belong to the enclosing function.
    pub fn hoist(&self, names: &mut Vec<Rc<str>>) {
        let mut all = |list: &[Statement]| list.iter().for_each(|statement| statement.hoist(names));
        match self {
            Statement::Declare(Binding::Function, list) => {
                names.extend(list.iter().map(|(name, _)| name.clone()))
            }
            Statement::Function(name, _) => names.push(name.clone()),
            Statement::Block(list) => all(list),
            Statement::If(_, then, otherwise) => [then, otherwise].iter().for_each(|arm| arm.hoist(names)),
            Statement::Loop(repeat) => repeat.body.hoist(names),
            Statement::Each(.., body) => body.hoist(names),
            Statement::Switch(_, cases) => cases.iter().for_each(|(_, body)| all(body)),
            Statement::Try(_, body, _, handler) => [body, handler].into_iter().for_each(|list| all(list)),
            Statement::Evaluate(_)
            | Statement::Unread(_)
            | Statement::Declare(Binding::Block, _)
            | Statement::Jump(..) => {}
        }
    }
}

impl Expression {
    pub fn function(parameters: Vec<Rc<str>>, body: Vec<Statement>) -> Self {
        Expression::Function(Function(Rc::new(Definition { parameters, body })))
    }

    /// The parameters were parsed as an expression.
    pub fn arrow(parameters: Node, body: Vec<Statement>) -> Self {
        let name = |node: &Node| node.as_name().cloned();
        let names = match &parameters.bare().kind {
            Expression::Sequence(list) => list.iter().map(name).collect(),
            _ => name(&parameters).map(|only| vec![only]),
        };
        names.map_or(Expression::Unread, |names| Expression::function(names, body))
    }
}

impl Node {
    pub fn new(at: Excerpt, kind: Expression) -> Self {
        Node { at, kind }
    }

    pub fn text(text: &str, span: Span) -> Self {
        Node::new(Excerpt::new(text, span), Expression::Literal(Literal::Text(text.into())))
    }

    pub fn sequence(at: Excerpt, parts: Vec<Node>) -> Self {
        match <[Node; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => Node::new(at, Expression::Sequence(parts)),
        }
    }

    /// Groups a chain of binary operators by their precedence.
    pub fn chain(first: Node, rest: Vec<(Operator, Node)>) -> Self {
        let join = |(left, operator): (Node, Operator), right: Node| {
            let mut at = left.at.clone();
            (at.range.end, at.span) = (right.at.range.end, at.span.to(right.at.span));
            Node::new(at, Expression::Binary(operator, Box::new([left, right])))
        };
        let mut waiting: Vec<(Node, Operator)> = Vec::new();
        let mut last = first;
        for (operator, next) in rest {
            while let Some(left) = waiting.pop_if(|(_, left)| left.precedence() >= operator.precedence()) {
                last = join(left, last);
            }
            waiting.push((std::mem::replace(&mut last, next), operator));
        }
        waiting.into_iter().rfold(last, |right, left| join(left, right))
    }

    /// Without its parentheses.
    pub fn bare(&self) -> &Node {
        match &self.kind {
            Expression::Sequence(parts) if parts.len() == 1 => parts[0].bare(),
            _ => self,
        }
    }

    pub fn as_name(&self) -> Option<&Rc<str>> {
        if let Expression::Name(name) = &self.bare().kind { Some(name) } else { None }
    }

    pub fn as_text(&self) -> Option<&Rc<str>> {
        if let Expression::Literal(Literal::Text(text)) = &self.bare().kind { Some(text) } else { None }
    }

    /// The name that a chain of members and calls starts from.
    pub fn root(&self) -> Option<&Rc<str>> {
        match &self.bare().kind {
            Expression::Member(parts) => parts[0].root(),
            Expression::Call(callee, _) => callee.root(),
            _ => self.as_name(),
        }
    }

    /// Whether it is plain data, as JSON is.
    pub fn is_data(&self) -> bool {
        match &self.kind {
            Expression::Literal(_) => true,
            Expression::Unary(Prefix::Sign(_), operand) => matches!(operand.kind, Expression::Literal(_)),
            Expression::Array(items) => items.iter().all(Node::is_data),
            Expression::Object(fields) => fields.iter().all(|(_, value)| value.is_data()),
            _ => false,
        }
    }
}
