//! Builds an expression from the flat run of operands and operators that the grammar finds.
//!
//! `if`, `let` and the replicated operators reach as far right as they can from any position, which
//! a table of levels says more briefly than a grammar.

use std::iter::Peekable;

use super::ast::{Binary, Binding, Chain, Expr, Field, Kind, Operator, Statement, Unary};
use crate::source::Span;

pub enum Prefix {
    Unary(Unary),
    If(Expr, Expr),
    Let(Vec<Binding>),
    Lambda(Vec<Expr>),
    Replicated(Operator, Vec<Statement>),
}

pub enum Infix {
    Binary(Binary),
    Chain(Chain),
    Compose(Operator),
    Arrow,
    Output,
    Input { internal: bool },
}

pub enum Piece {
    Prefix(Span, Prefix),
    Operand(Expr),
    Infix(Infix),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Open,
    Both,
    Hide,
    Interleave,
    Parallel,
    InternalChoice,
    ExternalChoice,
    Interrupt,
    Timeout,
    Sequence,
    Arrow,
    Field,
    Within,
    Dot,
    Or,
    And,
    Not,
    Compare,
    Add,
    Multiply,
    Length,
    Concat,
}

impl Infix {
    fn level(&self) -> Level {
        match self {
            Infix::Binary(op) => match op {
                Binary::Both => Level::Both,
                Binary::Hide | Binary::Project => Level::Hide,
                Binary::Guard => Level::Arrow,
                Binary::Within => Level::Within,
                Binary::Add | Binary::Subtract => Level::Add,
                Binary::Multiply | Binary::Divide | Binary::Modulo => Level::Multiply,
                _ => Level::Compare,
            },
            Infix::Chain(Chain::Dot) => Level::Dot,
            Infix::Chain(Chain::And) => Level::And,
            Infix::Chain(Chain::Or) => Level::Or,
            Infix::Chain(Chain::Concat) => Level::Concat,
            Infix::Chain(Chain::ExternalChoice) => Level::ExternalChoice,
            Infix::Chain(Chain::Interleave) => Level::Interleave,
            Infix::Compose(Operator::InternalChoice) => Level::InternalChoice,
            Infix::Compose(Operator::Interrupt) => Level::Interrupt,
            Infix::Compose(Operator::Timeout) => Level::Timeout,
            Infix::Compose(Operator::Sequence) => Level::Sequence,
            Infix::Compose(_) => Level::Parallel,
            Infix::Arrow => Level::Arrow,
            Infix::Output | Infix::Input { .. } => Level::Field,
        }
    }

    fn join(self, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let field = match self {
            Infix::Binary(op) => return Expr { kind: Kind::Binary(op, left.into(), right.into()), span },
            Infix::Compose(op) => {
                return Expr { kind: Kind::Compose(op.into(), left.into(), right.into()), span };
            }
            Infix::Arrow => return Expr { kind: Kind::Prefix(left.into(), right.into()), span },
            Infix::Chain(op) => {
                let mut parts = match left.kind {
                    Kind::Chain(same, parts) if same == op => parts,
                    _ => vec![left],
                };
                parts.push(right);
                return Expr { kind: Kind::Chain(op, parts), span };
            }
            Infix::Output => Field::Output(right),
            Infix::Input { internal } => {
                let (pattern, from) = right.restricted();
                Field::Input { pattern, from, internal }
            }
        };
        let (head, mut fields) = match left.kind {
            Kind::Communication(head, fields) => (head, fields),
            _ => (left.into(), Vec::new()),
        };
        fields.push(field);
        Expr { kind: Kind::Communication(head, fields), span }
    }
}

impl Prefix {
    fn level(&self) -> Level {
        match self {
            Prefix::Unary(Unary::Not) => Level::Not,
            Prefix::Unary(Unary::Negate) => Level::Add,
            Prefix::Unary(Unary::Length) => Level::Length,
            _ => Level::Open,
        }
    }

    fn apply(self, operand: Expr) -> Kind {
        match self {
            Prefix::Unary(op) => Kind::Unary(op, operand.into()),
            Prefix::If(condition, then) => Kind::If([condition, then, operand].into()),
            Prefix::Let(bindings) => Kind::Let(bindings, operand.into()),
            Prefix::Lambda(patterns) => Kind::Lambda(patterns, operand.into()),
            Prefix::Replicated(op, statements) => Kind::Replicated(op.into(), statements, operand.into()),
        }
    }
}

/// `None` only if operands and operators do not alternate, which the grammar sees to.
pub fn resolve(pieces: Vec<Piece>) -> Option<Expr> {
    climb(&mut pieces.into_iter().peekable(), Level::Open)
}

/// Reads an expression whose operators all bind tighter than `above`.
fn climb(pieces: &mut Peekable<std::vec::IntoIter<Piece>>, above: Level) -> Option<Expr> {
    let mut left = match pieces.next()? {
        Piece::Operand(operand) => operand,
        Piece::Prefix(start, prefix) => {
            let operand = climb(pieces, prefix.level())?;
            Expr { span: start.to(operand.span), kind: prefix.apply(operand) }
        }
        Piece::Infix(_) => return None,
    };
    while let Some(Piece::Infix(op)) =
        pieces.next_if(|piece| matches!(piece, Piece::Infix(op) if op.level() > above))
    {
        let level = if op.level() == Level::Arrow { Level::Sequence } else { op.level() };
        let right = climb(pieces, level)?;
        left = op.join(left, right);
    }
    Some(left)
}
