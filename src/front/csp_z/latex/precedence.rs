//! Builds Z phrases from the flat runs that the grammar finds. Documents declare operators of their
//! own, so the levels cannot be in the grammar.

use std::iter::Peekable;
use std::rc::Rc;

use super::ast::{
    Binder, Bracket, Calculus, Connective, Declaration, Expr, Ident, Kind, Paragraph, SchemaText,
};
use super::words::{Class, Word};
use crate::front::csp_z::errors::{Outcome, syntax, too_large};
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::source::Span;

pub enum Piece {
    Word(Word),
    Operand(Kind),
    Square(SchemaText),
    Binder(Binder, SchemaText),
    If(Expr, Expr),
    /// A postfix operator with an operand of its own: an image or an iteration.
    Suffix(&'static str, Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Open,
    Pipe,
    Compose,
    Hide,
    Project,
    Iff,
    Implies,
    Or,
    And,
    Relation,
    Generic,
    Cross,
    Infix(u8),
    Application,
    Postfix,
}

impl Piece {
    /// How tightly it holds the operand before it.
    fn level(&self) -> Level {
        let Piece::Word(word) = self else {
            return if matches!(self, Piece::Square(_) | Piece::Suffix(..)) {
                Level::Postfix
            } else {
                Level::Application
            };
        };
        match word.class {
            Class::Calculus(Calculus::Pipe) => Level::Pipe,
            Class::Calculus(Calculus::Compose) => Level::Compose,
            Class::Calculus(Calculus::Hide) => Level::Hide,
            Class::Calculus(Calculus::Project) => Level::Project,
            Class::Logic(Connective::Iff) => Level::Iff,
            Class::Logic(Connective::Implies) => Level::Implies,
            Class::Logic(Connective::Or) => Level::Or,
            Class::Logic(Connective::And) => Level::And,
            Class::Relation => Level::Relation,
            Class::Generic => Level::Generic,
            Class::Cross => Level::Cross,
            Class::Infix(priority) => Level::Infix(priority),
            Class::Postfix | Class::Select | Class::Stroke => Level::Postfix,
            _ => Level::Application,
        }
    }
}

struct Run {
    pieces: Peekable<std::vec::IntoIter<(Span, Piece)>>,
    /// The span of the last piece taken.
    last: Span,
}

pub fn resolve(pieces: Vec<(Span, Piece)>, span: Span) -> Outcome<Expr> {
    let is_hole = |piece: &Piece| matches!(piece, Piece::Word(word) if word.class == Class::Hole);
    let mut others = pieces.iter().map(|(_, piece)| piece).filter(|piece| !is_hole(piece));
    if let (Some(Piece::Word(word)), None, 2..) = (others.next(), others.next(), pieces.len()) {
        return Ok(Expr { kind: Kind::Name(word.text.clone()), span });
    }
    Run { pieces: pieces.into_iter().peekable(), last: span }.climb(Level::Open, 0)
}

impl Run {
    fn next_if(&mut self, wanted: impl Fn(Level) -> bool) -> Option<Piece> {
        let (span, piece) = self.pieces.next_if(|(_, piece)| wanted(piece.level()))?;
        self.last = span;
        Some(piece)
    }

    fn ident(&self, text: &Rc<str>) -> Ident {
        Ident { text: text.clone(), span: self.last }
    }

    /// Reads a phrase whose operators all bind tighter than `above`.
    fn climb(&mut self, above: Level, mut depth: usize) -> Outcome<Expr> {
        if depth > MAX_NESTING {
            return Err(too_deep(self.last));
        }
        let mut left = self.operand(depth + 1)?;
        loop {
            let start = left.span;
            let kind = if above < Level::Application
                && self.pieces.peek().is_some_and(|(_, next)| next.level() == Level::Application)
            {
                Kind::Apply(left.into(), self.climb(Level::Application, depth + 1)?.into())
            } else if let Some(piece) = self.next_if(|level| level > above) {
                self.extend(left, piece, depth + 1)?
            } else {
                return Ok(left);
            };
            depth += 1;
            if depth > MAX_NESTING {
                return Err(too_deep(self.last));
            }
            left = Expr { kind, span: start.to(self.last) };
        }
    }

    fn operand(&mut self, depth: usize) -> Outcome<Expr> {
        let piece =
            self.next_if(|_| true).ok_or_else(|| syntax("this needs an operand after it", self.last))?;
        let start = self.last;
        let kind = match piece {
            Piece::Operand(kind) => kind,
            Piece::Square(text) => Kind::Schema(text),
            Piece::Binder(binder, text) => {
                let level =
                    if matches!(binder, Binder::Lambda | Binder::Mu) { Level::Relation } else { Level::Open };
                Kind::Bind(binder, text, Some(self.climb(level, depth)?.into()))
            }
            Piece::If(condition, then) => {
                let predicates = matches!(then.kind, Kind::Relation(..) | Kind::Logic(..) | Kind::Not(_));
                let otherwise = self.climb(if predicates { Level::Open } else { Level::Relation }, depth)?;
                Kind::If([condition, then, otherwise].into())
            }
            Piece::Word(Word { text, class }) => match class {
                Class::Name => Kind::Name(text),
                Class::Number => Kind::Number(text.parse().map_err(|_| too_large(start))?),
                Class::Not => Kind::Not(self.climb(Level::And, depth)?.into()),
                Class::Pre => Kind::Pre(self.climb(Level::And, depth)?.into()),
                Class::Theta => Kind::Theta(self.schema_reference(depth)?.into()),
                Class::PrefixRelation => {
                    Kind::Relation(self.ident(&text), vec![self.climb(Level::Relation, depth)?.into()])
                }
                _ if class == Class::Prefix || &*text == "-" => {
                    Kind::Operator(self.ident(&text), vec![self.climb(Level::Infix(u8::MAX), depth)?])
                }
                _ => return Err(syntax(format!("`{text}` needs an operand before it"), start)),
            },
            Piece::Suffix(..) => return Err(syntax("this needs a relation before it", start)),
        };
        Ok(Expr { kind, span: start.to(self.last) })
    }

    /// A name with its brackets and decorations, but not with a selection.
    fn schema_reference(&mut self, depth: usize) -> Outcome<Expr> {
        if depth > MAX_NESTING {
            return Err(too_deep(self.last));
        }
        let mut reference = self.operand(depth + 1)?;
        for _ in 0..MAX_NESTING {
            let belongs = |(_, piece): &(Span, Piece)| {
                matches!(piece, Piece::Square(_) | Piece::Word(Word { class: Class::Stroke, .. }))
            };
            let Some((last, piece)) = self.pieces.next_if(belongs) else { break };
            self.last = last;
            reference = Expr { span: reference.span.to(last), kind: self.extend(reference, piece, depth)? };
        }
        Ok(reference)
    }

    fn extend(&mut self, left: Expr, piece: Piece, depth: usize) -> Outcome<Kind> {
        let level = piece.level();
        let Word { text, class } = match piece {
            Piece::Word(word) => word,
            Piece::Suffix(name, operand) => {
                return Ok(Kind::Operator(self.ident(&name.into()), vec![left, operand]));
            }
            Piece::Square(text) => {
                let items = text
                    .into_list()
                    .map_err(|_| syntax("an operator is missing before this schema", self.last))?;
                return Ok(Kind::Bracketed(left.into(), items));
            }
            _ => return Err(syntax("an operator is missing before this", self.last)),
        };
        let operator = self.ident(&text);
        Ok(match class {
            Class::Postfix => Kind::Operator(operator, vec![left]),
            Class::Select => Kind::Select(left.into(), operator),
            Class::Stroke => Kind::Decorate(left.into(), text),
            Class::Relation => self.relations(left, operator, depth)?,
            Class::Generic => Kind::Operator(operator, vec![left, self.climb(Level::Relation, depth)?]),
            Class::Calculus(op) => Kind::Calculus(op, left.into(), self.climb(level, depth)?.into()),
            Class::Logic(op @ Connective::Implies) => {
                Kind::Logic(op, vec![left, self.climb(Level::Iff, depth)?])
            }
            Class::Logic(op @ Connective::Iff) => Kind::Logic(op, vec![left, self.climb(level, depth)?]),
            Class::Logic(op) => Kind::Logic(op, self.operands(left, level, depth)?),
            Class::Cross => Kind::Product(self.operands(left, level, depth)?),
            _ => Kind::Operator(operator, vec![left, self.climb(level, depth)?]),
        })
    }

    fn operands(&mut self, first: Expr, level: Level, depth: usize) -> Outcome<Vec<Expr>> {
        let mut operands = vec![first, self.climb(level, depth)?];
        while self.next_if(|next| next == level).is_some() {
            operands.push(self.climb(level, depth)?);
        }
        Ok(operands)
    }

    fn relations(&mut self, first: Expr, mut operator: Ident, depth: usize) -> Outcome<Kind> {
        let (mut left, mut links) = (Rc::new(first), Vec::new());
        loop {
            let right = Rc::new(self.climb(Level::Relation, depth)?);
            links.push(Expr {
                span: left.span.to(right.span),
                kind: Kind::Relation(operator, vec![left, right.clone()]),
            });
            let Some(Piece::Word(next)) = self.next_if(|level| level == Level::Relation) else {
                return Ok(conjunction(links, Span::NONE).kind);
            };
            (left, operator) = (right, self.ident(&next.text));
        }
    }
}

pub fn conjunction(mut parts: Vec<Expr>, span: Span) -> Expr {
    if parts.len() == 1 { parts.remove(0) } else { Expr { kind: Kind::Logic(Connective::And, parts), span } }
}

/// What stands between `\{` and `\}`: a list, or a comprehension.
pub fn set(text: SchemaText, body: Option<Expr>) -> Kind {
    match body {
        Some(body) => Kind::Bind(Binder::Set, text, Some(body.into())),
        None => text.into_list().map_or_else(
            |text| Kind::Bind(Binder::Set, text, None),
            |items| Kind::Display(Bracket::Set, items),
        ),
    }
}

pub fn name(expr: &Expr) -> Outcome<Ident> {
    expr.ident()
        .ok_or_else(|| syntax("expected a name", expr.span).hint("`\\\\` or `;` separates declarations"))
}

pub fn names(exprs: &[Expr]) -> Outcome<Vec<Ident>> {
    exprs.iter().map(name).collect()
}

/// `left == body`, where the left side may have generic parameters.
pub fn definition(left: Expr, body: Expr) -> Outcome<Paragraph> {
    let (name, formals) = match &left.kind {
        Kind::Bracketed(inner, formals) => (name(inner)?, names(formals)?),
        Kind::Operator(operator, formals) => (operator.clone(), names(formals)?),
        _ => (name(&left)?, Vec::new()),
    };
    Ok(Paragraph::Definition { name, formals, body, bare: false })
}

/// A phrase that stands alone: given sets, or a constraint on the constants.
pub fn lone(expr: Expr) -> Outcome<Paragraph> {
    if let Kind::Schema(SchemaText { declarations, predicate: None }) = &expr.kind
        && let [Declaration::Bare(items)] = &declarations[..]
    {
        return names(items).map(Paragraph::Given);
    }
    let text = SchemaText { declarations: Vec::new(), predicate: Some(expr.into()) };
    Ok(Paragraph::Axioms { formals: Vec::new(), text })
}
