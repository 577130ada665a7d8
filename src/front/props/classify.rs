//! Tells operators from names, so that the language reserves no word.
//!
//! After an operand, a word such as `U` can only be an operator. Where an operand is due, a word
//! such as `X` is an operator if an operand can start right after it: `X p`, but not `X = 1`.

use super::token::{Spanned, Token};
use super::tree::{Infix, Modality, Prefix, Steps};
use crate::ir::Paths;

/// What an enclosing bracket or keyword is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Bracket,
    Path,
    Sequence,
    Between,
}

pub fn classify(text: &str, tokens: &[Spanned]) -> Vec<(usize, Token, usize)> {
    let mut classifier = Classifier {
        text,
        tokens,
        starts: vec![false; tokens.len() + 1],
        closers: closers(tokens),
        open: Vec::new(),
        has_after: false,
        done: Vec::new(),
    };
    for index in (0..tokens.len()).rev() {
        classifier.starts[index] = classifier.can_start_operand(index);
    }
    let mut index = 0;
    while index < tokens.len() {
        index = classifier.advance(index);
    }
    classifier.done
}

/// For each opening bracket, the index of the one that closes it.
fn closers(tokens: &[Spanned]) -> Vec<usize> {
    let (mut closers, mut open) = (vec![tokens.len(); tokens.len()], Vec::new());
    for (index, (token, _)) in tokens.iter().enumerate() {
        match token {
            Token::OpenParen | Token::OpenBracket => open.push(index),
            Token::CloseParen | Token::CloseBracket => {
                open.pop().into_iter().for_each(|at| closers[at] = index)
            }
            _ => {}
        }
    }
    closers
}

fn infix_word(word: &str) -> Option<Token> {
    Some(match word {
        "U" => Token::Until(Infix::Until(None)),
        "W" => Token::Until(Infix::WeakUntil),
        "V" | "R" => Token::Until(Infix::Release),
        "in" => Token::Compare(Infix::In),
        "mod" => Token::Product(Infix::Modulo),
        "and" => Token::And,
        "or" => Token::Or(Infix::Or),
        "xor" => Token::Or(Infix::Xor),
        "implies" => Token::Implies,
        "guarantee" => Token::Guarantee,
        "globally" => Token::Globally,
        "before" => Token::Before,
        "after" => Token::After,
        "between" => Token::Between,
        "until" => Token::ScopeUntil,
        _ => return None,
    })
}

/// The operators in a word such as `G`, `AG` or `GF`.
fn prefix_letters(word: &str) -> Option<Vec<Prefix>> {
    let letter = |letter| match letter {
        'A' => Some(Prefix::Quantifier(Paths::All)),
        'E' => Some(Prefix::Quantifier(Paths::Some)),
        'G' => Some(Prefix::Temporal(Modality::Always, None)),
        'F' => Some(Prefix::Temporal(Modality::Eventually, None)),
        'X' => Some(Prefix::Temporal(Modality::Next, None)),
        _ => None,
    };
    word.chars().map(letter).collect()
}

struct Classifier<'a> {
    text: &'a str,
    tokens: &'a [Spanned],
    /// Whether an operand can start at each index, and at the end.
    starts: Vec<bool>,
    closers: Vec<usize>,
    open: Vec<Open>,
    /// A scope with `after` has begun, so an `until` is its end.
    has_after: bool,
    done: Vec<(usize, Token, usize)>,
}

impl<'a> Classifier<'a> {
    fn token(&self, index: usize) -> Token {
        self.tokens.get(index).map_or(Token::Invalid, |(token, _)| *token)
    }

    fn spelling(&self, index: usize) -> &'a str {
        &self.text[self.tokens[index].1.clone()]
    }

    fn touches_next(&self, index: usize) -> bool {
        self.tokens.get(index + 1).is_some_and(|(_, next)| next.start == self.tokens[index].1.end)
    }

    fn can_start_operand(&self, index: usize) -> bool {
        match self.token(index) {
            Token::Word => infix_word(self.spelling(index)).is_none() || !self.starts[index + 1],
            // `X -y < 0`, but not `X - 1` or `X-1`.
            Token::Minus => self.touches_next(index) && !(index > 0 && self.touches_next(index - 1)),
            Token::Quoted
            | Token::Number
            | Token::Location
            | Token::Event
            | Token::Prefix(_)
            | Token::Hash => true,
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::Box | Token::Diamond => true,
            _ => false,
        }
    }

    /// A step bound such as `[0,2]` or `[3]` before an operand, and the index after it.
    fn steps(&self, index: usize) -> Option<(Steps, usize)> {
        let number = |index| {
            (self.token(index) == Token::Number).then(|| self.spelling(index).parse().unwrap_or(u32::MAX))
        };
        let is_pair = matches!(self.token(index + 2), Token::Comma | Token::Dots);
        let last = if is_pair { index + 3 } else { index + 1 };
        let steps = Steps { first: is_pair.then_some(number(index + 1)?), last: number(last)? };
        let bracketed =
            self.token(index) == Token::OpenBracket && self.token(last + 1) == Token::CloseBracket;
        (bracketed && self.starts[last + 2]).then_some((steps, last + 2))
    }

    /// Classifies the token at `index`, and gives the index of the next one to classify.
    fn advance(&mut self, index: usize) -> usize {
        use Token::*;
        match self.done.last().map(|&(_, token, _)| token) {
            Some(Word | Quoted | Number | Location | Event | Diamond | Globally) => self.after_operand(index),
            Some(CloseParen | CloseBracket | CloseBrace | Greater) => self.after_operand(index),
            Some(Dot) => self.after_dot(index),
            Some(Compare(_) | Plus | Minus | Product(_) | Hash | Dots) => self.operand(index),
            _ => self.prefix(index).unwrap_or_else(|| self.operand(index)),
        }
    }

    fn emit(&mut self, token: Token, index: usize, next: usize) -> usize {
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => self.open.push(Open::Bracket),
            Token::OpenPath => self.open.push(Open::Path),
            Token::Less => self.open.push(Open::Sequence),
            Token::Between => self.open.push(Open::Between),
            Token::After => self.has_after = true,
            Token::CloseParen
            | Token::CloseBracket
            | Token::CloseBrace
            | Token::Greater
            | Token::ScopeAnd => {
                self.open.pop();
            }
            _ => {}
        }
        self.done.push((self.tokens[index].1.start, token, self.tokens[next - 1].1.end));
        next
    }

    fn after_operand(&mut self, index: usize) -> usize {
        let inside = self.open.last().copied();
        let token = match self.token(index) {
            Token::Word if self.spelling(index) == "and" && inside == Some(Open::Between) => Token::ScopeAnd,
            Token::Word if self.spelling(index) == "until" && !self.has_after => {
                Token::Until(Infix::Until(None))
            }
            Token::Word => infix_word(self.spelling(index)).unwrap_or(Token::Word),
            Token::Less => Token::Compare(Infix::Less),
            Token::Greater if inside != Some(Open::Sequence) => Token::Compare(Infix::Greater),
            other => other,
        };
        let (token, next) = match (token, self.steps(index + 1)) {
            (Token::Until(Infix::Until(_)), Some((steps, next))) => {
                (Token::Until(Infix::Until(Some(steps))), next)
            }
            _ => (token, index + 1),
        };
        match token {
            Token::Until(operator) if inside == Some(Open::Path) => {
                self.emit(Token::PathUntil(operator), index, next)
            }
            _ => self.emit(token, index, next),
        }
    }

    /// In `pair.1.2`, the `1.2` is two fields.
    fn after_dot(&mut self, index: usize) -> usize {
        let (token, range) = self.tokens[index].clone();
        let Some(point) = self.spelling(index).find('.').filter(|_| token == Token::Number) else {
            return self.emit(token, index, index + 1);
        };
        let point = range.start + point;
        self.done.extend([
            (range.start, token, point),
            (point, Token::Dot, point + 1),
            (point + 1, token, range.end),
        ]);
        index + 1
    }

    fn operand(&mut self, index: usize) -> usize {
        // As values, `[]` and `<>` are both the empty sequence.
        let token = if self.token(index) == Token::Box { Token::Diamond } else { self.token(index) };
        self.emit(token, index, index + 1)
    }

    fn prefix(&mut self, index: usize) -> Option<usize> {
        let mut next = index + 1;
        let is_symbol = self.token(index) != Token::Word;
        if !(self.starts[next] || (is_symbol && self.token(next) == Token::Minus)) {
            return None;
        }
        let mut operators = match (self.token(index), self.spelling(index)) {
            (Token::Box, _) | (Token::Word, "always") => prefix_letters("G")?,
            (Token::Diamond, _) | (Token::Word, "eventually") => prefix_letters("F")?,
            (Token::Word, "not") => vec![Prefix::Not],
            (Token::Word, "assume") => return Some(self.emit(Token::Assume, index, next)),
            (Token::Word, word) => prefix_letters(word)?,
            _ => return None,
        };
        let mut opens_path = false;
        match (operators.last_mut()?, self.token(next)) {
            (Prefix::Temporal(_, bound), Token::OpenBracket) => {
                let (steps, after) = self.steps(next)?;
                (*bound, next) = (Some(steps), after);
            }
            // `A[0]` is an element.
            (Prefix::Quantifier(_), Token::OpenBracket) if self.closers[next] == next + 2 => return None,
            (Prefix::Quantifier(_), Token::OpenBracket) => opens_path = true,
            // `F(0).x` is a variable of an instance.
            (_, Token::OpenParen) if self.token(self.closers[next] + 1) == Token::Dot => return None,
            _ => {}
        }
        for operator in operators {
            self.emit(Token::Prefix(operator), index, next);
        }
        Some(if opens_path { self.emit(Token::OpenPath, next, next + 1) } else { next })
    }
}
