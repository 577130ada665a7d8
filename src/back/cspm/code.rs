//! The syntax of CSP_M, and its layout.
//!
//! Parsers disagree on the finer points of precedence, so operators that rarely meet get brackets.
//! A line break ends a definition unless it follows an operator or comes before one that can start
//! nothing, so lines break only there.

use pretty::{Arena, DocAllocator, DocBuilder};

use crate::back::header::{Comments, WIDTH};

/// A longer chain of `else if` is split in two levels, since parsers recurse on it.
const LONGEST_CHAIN: usize = 200;

/// How tightly a form binds, from the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// Swallows everything to its right.
    Open,
    Process,
    Prefix,
    Dotted,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Length,
    Concat,
    Atom,
}

#[derive(Clone, Debug)]
pub(super) enum Code {
    /// Its lines are laid out already.
    Text(Level, String),
    /// Parts with nothing between them.
    Glued(Level, Vec<Code>),
    /// `open items | statements close`
    Bracketed {
        open: String,
        items: Vec<Code>,
        statements: Vec<Code>,
        close: &'static str,
    },
    /// Items with a separator, as many on a line as fit.
    Filled(&'static str, Vec<Code>),
    /// Operands, with the operator at the end of a line.
    Infix(Level, &'static str, Vec<Code>),
    /// Operands, with the operator at the start of a line.
    Composed(Box<Code>, Vec<Code>),
    /// A head that ends in `->`, `&` or `@`, and what follows it.
    Headed(Level, Box<Code>, Box<Code>),
    If(Vec<(Code, Code)>, Box<Code>),
    Let(Vec<Item>, Box<Code>),
    /// Comment lines, and what they are about.
    Noted(Vec<String>, Box<Code>),
}

/// A line of a file or of a `let`.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Gap,
    Comment(String),
    Define(Code, Code),
    Line(Code),
    /// Written as it is: bulk data needs no layout.
    Raw(String),
}

impl<S: Into<String>> From<S> for Code {
    fn from(name: S) -> Code {
        Code::Text(Level::Atom, name.into())
    }
}

impl Code {
    pub fn int(value: i64) -> Code {
        Code::from(if value < 0 { format!("({value})") } else { value.to_string() })
    }

    /// With no arguments, the bare name.
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Code>) -> Code {
        let arguments: Vec<Code> = arguments.into_iter().collect();
        if arguments.is_empty() { name.into() } else { Code::list(&format!("{name}("), arguments, ")") }
    }

    pub fn list(open: &str, items: impl IntoIterator<Item = Code>, close: &'static str) -> Code {
        Code::Bracketed {
            open: open.into(),
            items: items.into_iter().collect(),
            statements: Vec::new(),
            close,
        }
    }

    /// CSP_M has no tuple of one field or of none.
    pub fn tuple(mut fields: Vec<Code>) -> Code {
        match fields.len() {
            0 => Code::int(0),
            1 => fields.remove(0),
            _ => Code::list("(", fields, ")"),
        }
    }

    pub fn set(items: impl IntoIterator<Item = Code>) -> Code {
        Code::list("{", items, "}")
    }

    pub fn seq(items: impl IntoIterator<Item = Code>) -> Code {
        Code::list("<", items.into_iter().map(Code::within_seq), ">")
    }

    pub fn set_of(item: Code, statements: Vec<Code>) -> Code {
        Code::Bracketed { open: "{".into(), items: vec![item], statements, close: "}" }
    }

    pub fn seq_of(item: Code, statements: Vec<Code>) -> Code {
        Code::Bracketed { open: "<".into(), items: vec![item.within_seq()], statements, close: ">" }
    }

    fn within_seq(self) -> Code {
        if self.level() == Level::Dotted { self } else { self.at_least(Level::Sum) }
    }

    /// The union of any number of sets.
    pub fn union(mut sets: Vec<Code>) -> Code {
        match sets.len() {
            0 => Code::set([]),
            1 => sets.remove(0),
            2 => Code::call("union", sets),
            _ => Code::list("Union({", sets, "})"),
        }
    }

    pub fn generator(pattern: Code, arrow: &str, source: Code) -> Code {
        let source = source.at_least(if arrow == ":" { Level::Atom } else { Level::Or });
        Code::Glued(Level::Atom, vec![pattern, format!(" {arrow} ").into(), source])
    }

    pub fn dotted(head: &str, fields: impl IntoIterator<Item = Code>) -> Code {
        let mut parts = vec![Code::from(head)];
        parts.extend(fields.into_iter().flat_map(|field| [".".into(), field.at_least(Level::Atom)]));
        if parts.len() == 1 { head.into() } else { Code::Glued(Level::Dotted, parts) }
    }

    /// Of one operand, that operand. Only the first may bind as loosely as the operator itself.
    pub fn infix(level: Level, operator: &'static str, mut operands: Vec<Code>) -> Code {
        if operands.len() == 1 {
            return operands.remove(0);
        }
        let operand = |(index, operand): (usize, Code)| match operand.level() {
            own if own > level || (own == level && index == 0 && level != Level::Comparison) => operand,
            _ => operand.bracketed(),
        };
        Code::Infix(level, operator, operands.into_iter().enumerate().map(operand).collect())
    }

    pub fn compare(left: Code, operator: &'static str, right: Code) -> Code {
        Code::infix(Level::Comparison, operator, vec![left, right])
    }

    pub fn all(parts: Vec<Code>) -> Code {
        if parts.is_empty() { "true".into() } else { Code::infix(Level::And, "and", parts) }
    }

    pub fn any(parts: Vec<Code>) -> Code {
        if parts.is_empty() { "false".into() } else { Code::infix(Level::Or, "or", parts) }
    }

    pub fn negated(self) -> Code {
        match self {
            Code::Infix(level, "==", operands) => Code::Infix(level, "!=", operands),
            Code::Infix(level, "!=", operands) => Code::Infix(level, "==", operands),
            Code::Glued(Level::Not, mut parts) => parts.remove(1),
            other => Code::Glued(Level::Not, vec!["not ".into(), other.at_least(Level::Atom)]),
        }
    }

    pub fn composed(operator: impl Into<Code>, mut operands: Vec<Code>) -> Code {
        if operands.len() == 1 {
            return operands.remove(0);
        }
        let operand = |operand: Code| operand.at_least(Level::Prefix);
        Code::Composed(Box::new(operator.into()), operands.into_iter().map(operand).collect())
    }

    /// `head -> then` or `head & then`.
    pub fn prefixed(head: Code, arrow: &str, then: Code) -> Code {
        let head = Code::Glued(Level::Atom, vec![head.at_least(Level::Dotted), format!(" {arrow}").into()]);
        Code::Headed(Level::Prefix, head.into(), then.at_least(Level::Prefix).into())
    }

    pub fn replicated(operator: impl Into<Code>, statements: Vec<Code>, body: Code) -> Code {
        let head = Code::Glued(Level::Atom, vec![operator.into(), Code::list(" ", statements, " @")]);
        Code::Headed(Level::Open, head.into(), body.at_least(Level::Prefix).into())
    }

    pub fn if_else(condition: Code, then: Code, otherwise: Code) -> Code {
        Code::cases(vec![(condition, then)], otherwise)
    }

    pub fn cases(mut arms: Vec<(Code, Code)>, otherwise: Code) -> Code {
        if arms.len() > LONGEST_CHAIN {
            let block = |block: &[(Code, Code)]| {
                let (inner, last) = block.split_at(block.len() - 1);
                let applies = Code::any(block.iter().map(|(condition, _)| condition.clone()).collect());
                (applies, Code::cases(inner.to_vec(), last[0].1.clone()))
            };
            return Code::cases(arms.chunks(LONGEST_CHAIN).map(block).collect(), otherwise);
        }
        match otherwise {
            _ if arms.is_empty() => otherwise,
            Code::If(more, last) if arms.len() + more.len() <= LONGEST_CHAIN => {
                arms.extend(more);
                Code::If(arms, last)
            }
            _ => Code::If(arms, otherwise.into()),
        }
    }

    pub fn let_in(mut items: Vec<Item>, body: Code) -> Code {
        match body {
            _ if items.is_empty() => body,
            Code::Let(more, body) => {
                items.extend(more);
                Code::Let(items, body)
            }
            _ => Code::Let(items, body.into()),
        }
    }

    pub fn noted(self, notes: Vec<String>) -> Code {
        if notes.is_empty() { self } else { Code::Noted(notes, self.into()) }
    }

    /// Whether it is one word, which costs nothing to repeat.
    pub fn is_word(&self) -> bool {
        matches!(self, Code::Text(Level::Atom, _))
    }

    pub fn is_open(&self) -> bool {
        self.level() == Level::Open
    }

    fn level(&self) -> Level {
        match self {
            Code::Text(level, _)
            | Code::Glued(level, _)
            | Code::Infix(level, ..)
            | Code::Headed(level, ..) => *level,
            Code::Bracketed { .. } => Level::Atom,
            Code::Composed(..) => Level::Process,
            Code::If(..) | Code::Let(..) | Code::Filled(..) => Level::Open,
            Code::Noted(_, code) => code.level(),
        }
    }

    pub fn at_least(self, level: Level) -> Code {
        if self.level() >= level { self } else { self.bracketed() }
    }

    fn bracketed(self) -> Code {
        Code::list("(", [self], ")")
    }

    fn doc<'a>(&'a self, arena: &'a Arena<'a>) -> Doc<'a> {
        let each = |parts: &'a [Code]| parts.iter().map(|part| part.doc(arena));
        let commas = |parts: &'a [Code]| arena.intersperse(each(parts), arena.text(",").append(arena.line()));
        let filled =
            |separator, parts| arena.intersperse(each(parts), arena.text(separator).append(arena.softline()));
        match self {
            Code::Filled(separator, parts) => filled(*separator, parts),
            Code::Text(_, text) => arena.intersperse(text.split('\n'), arena.hardline()),
            Code::Glued(_, parts) => arena.concat(each(parts)),
            Code::Bracketed { open, items, statements, close } => {
                let mut inside = match items.len() > 3 && items.iter().all(Code::is_word) {
                    true => filled(",", items),
                    false => commas(items).group(),
                };
                if !statements.is_empty() {
                    inside =
                        inside.append(arena.line()).append("| ").append(commas(statements).group().nest(2));
                }
                let inside = match open.len() <= 2 {
                    true => inside.align(),
                    false => arena.line_().append(inside).nest(2),
                };
                // `{-` would open a comment.
                let gap = if matches!(items.first(), Some(Code::Noted(..))) { " " } else { "" };
                arena.text(open).append(gap).append(inside).append(*close).group()
            }
            Code::Infix(_, operator, operands) => {
                let between = arena.text(" ").append(*operator).append(arena.line());
                arena.intersperse(each(operands), between).group()
            }
            Code::Composed(operator, operands) => {
                let between = arena.line().append(operator.doc(arena)).append(" ");
                arena.intersperse(each(operands).map(|operand| operand.nest(2)), between).group()
            }
            Code::Headed(level, head, body) => {
                let (mut doc, mut body) = (head.doc(arena), body);
                while let (Level::Prefix, Code::Headed(Level::Prefix, head, rest)) = (level, &**body) {
                    (doc, body) = (doc.append(arena.line().append(head.doc(arena)).group().nest(2)), rest);
                }
                doc.append(arena.line().append(body.doc(arena)).group().nest(2))
            }
            Code::If(arms, otherwise) => {
                let branch = |code: &'a Code| arena.line().append(code.doc(arena)).nest(2);
                let arm = |(condition, value): &'a (Code, Code)| {
                    let test = arena.text("if ").append(condition.doc(arena).nest(3)).append(" then");
                    test.append(branch(value)).group().append(arena.line()).append("else")
                };
                arena.intersperse(arms.iter().map(arm), " ").append(branch(otherwise).group()).group()
            }
            Code::Let(items, body) => {
                let line = if items.len() == 1 { arena.line() } else { arena.hardline() };
                let items = arena.intersperse(items.iter().map(|item| item.doc(arena)), arena.hardline());
                let body = arena.line().append(body.doc(arena)).nest(2).group();
                arena
                    .text("let")
                    .append(line.clone().append(items).nest(2))
                    .append(line)
                    .append("within")
                    .append(body)
                    .group()
            }
            Code::Noted(notes, code) => comments(arena, notes).append(code.doc(arena)),
        }
    }
}

type Doc<'a> = DocBuilder<'a, Arena<'a>>;

fn comments<'a>(arena: &'a Arena<'a>, notes: &[String]) -> Doc<'a> {
    arena.concat(notes.iter().map(|note| arena.text(Comments::Dashes.line(note)).append(arena.hardline())))
}

impl Item {
    pub fn comment(text: impl Into<String>) -> Item {
        Item::Comment(text.into())
    }

    /// `name(parameters) = body`
    pub fn define(name: &str, parameters: impl IntoIterator<Item = Code>, body: Code) -> Item {
        Item::Define(Code::call(name, parameters), body)
    }

    fn doc<'a>(&'a self, arena: &'a Arena<'a>) -> Doc<'a> {
        match self {
            Item::Gap => arena.nil(),
            Item::Comment(text) => arena.text(Comments::Dashes.line(text)),
            Item::Define(head, body) => {
                let (notes, body) =
                    if let Code::Noted(notes, body) = body { (&notes[..], &**body) } else { (&[][..], body) };
                comments(arena, notes)
                    .append(head.doc(arena))
                    .append(" =")
                    .append(arena.line().append(body.doc(arena)).nest(2).group())
            }
            Item::Line(code) => code.doc(arena).nest(2),
            Item::Raw(text) => arena.intersperse(text.split('\n'), arena.hardline()),
        }
    }
}

/// Appends the items, with no two gaps in a row.
pub(super) fn write(items: &[Item], text: &mut String) {
    for item in items {
        let laid_out;
        let lines = match item {
            Item::Gap if text.ends_with("\n\n") => continue,
            Item::Raw(raw) => raw,
            _ => {
                let arena = Arena::new();
                laid_out = item.doc(&arena).pretty(WIDTH).to_string();
                &laid_out
            }
        };
        for line in lines.split('\n') {
            text.push_str(line.trim_end());
            text.push('\n');
        }
    }
}
