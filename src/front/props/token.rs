//! The tokens of the property language.

use std::ops::Range;

use logos::{Lexer, Logos};

use super::tree::{Infix, Prefix};

/// Words are only names here; `classify` finds the operators among them.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{feff}\u{200b}]+")]
#[logos(skip(r"(--|//)[^\r\n]*", allow_greedy = true))]
pub enum Token {
    #[regex(
        r"[0-9]*[a-zA-Z_$\u{c0}-\u{d6}\u{d8}-\u{f6}\u{f8}-\u{167f}\u{1e00}-\u{1fff}\u{3040}-\u{d7ff}]",
        rest_of_word
    )]
    Word,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    #[regex(r"'([^'\\\r\n]|\\[^\r\n])*'")]
    Quoted,
    #[regex(r"[0-9]+(\.[0-9]+)?")]
    Number,
    /// With its argument, which may be any text.
    #[regex(r"In[ \t\u{a0}]*\(", up_to_closing)]
    Location,
    #[regex(r"event[ \t\u{a0}]*\(", up_to_closing)]
    Event,
    /// A whole `host` line, whose meaning is in another notation.
    #[regex(
        r#"host[ \t\u{a0}]*("([^"\\\r\n]|\\[^\r\n])*"|'([^'\\\r\n]|\\[^\r\n])*')[ \t\u{a0}]*:="#,
        rest_of_line
    )]
    Host,
    #[regex("!|¬", |_| Prefix::Not)]
    Prefix(Prefix),
    #[regex("=|==|===", |_| Infix::Equal)]
    #[regex("!=|!==|≠", |_| Infix::Unequal)]
    #[regex("<=|≤", |_| Infix::AtMost)]
    #[regex(">=|≥", |_| Infix::AtLeast)]
    #[token("∈", |_| Infix::In)]
    Compare(Infix),
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*", |_| Infix::Multiply)]
    #[token("/", |_| Infix::Divide)]
    #[token("%", |_| Infix::Modulo)]
    Product(Infix),
    #[token("#")]
    Hash,
    #[regex(r"&|&&|∧|/\\")]
    And,
    #[regex(r"\||\|\||∨|\\/", |_| Infix::Or)]
    Or(Infix),
    #[regex("<->|<=>|↔")]
    Iff,
    #[regex("->|=>|→")]
    Implies,
    #[token(".")]
    Dot,
    #[token("..")]
    Dots,
    #[token(",")]
    Comma,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[regex(r"\[ ?\]|□")]
    Box,
    #[regex("<>|◇|◊")]
    Diamond,
    #[token(":=")]
    Assign,
    #[token(";")]
    Semicolon,
    Until(Infix),
    /// The `U` directly inside `A[…]`, which binds loosest.
    PathUntil(Infix),
    OpenPath,
    Assume,
    Guarantee,
    Globally,
    Before,
    After,
    Between,
    ScopeAnd,
    ScopeUntil,
    Invalid,
}

pub type Spanned = (Token, Range<usize>);

pub fn lex(text: &str) -> Vec<Spanned> {
    Token::lexer(text).spanned().map(|(token, range)| (token.unwrap_or(Token::Invalid), range)).collect()
}

fn rest_of_word(lexer: &mut Lexer<'_, Token>) {
    let rest = lexer.remainder();
    let continues = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$' | '\u{300}'..='\u{36f}');
    lexer.bump(rest.find(|it| !continues(it)).unwrap_or(rest.len()));
}

/// How far the argument of `In` or `event` may reach.
const MAX_ARGUMENT: usize = 4096;

fn up_to_closing(lexer: &mut Lexer<'_, Token>) -> bool {
    let mut depth = 0_usize;
    let closing = unquoted(lexer.remainder()).take_while(|&(at, _)| at < MAX_ARGUMENT).find(|&(_, it)| {
        depth += usize::from(it == '(');
        it == ')' && depth.checked_sub(1).map(|less| depth = less).is_none()
    });
    closing.map(|(at, _)| lexer.bump(at + 1)).is_some()
}

fn rest_of_line(lexer: &mut Lexer<'_, Token>) {
    let line = lexer.remainder().split(['\n', '\r']).next().unwrap_or_default();
    let starts_comment = |rest: &str| ["--", "//"].iter().any(|mark| rest.trim_start().starts_with(mark));
    let comment = unquoted(line).find(|&(at, it)| it.is_whitespace() && starts_comment(&line[at..]));
    lexer.bump(line[..comment.map_or(line.len(), |(at, _)| at)].trim_end().len());
}

/// The characters outside quotes, with their offsets. An apostrophe within a word opens no quote.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut open, mut escaped, mut previous) = (None, false, ' ');
    text.char_indices().filter(move |&(_, it)| {
        let outside = open.is_none();
        match open {
            _ if std::mem::take(&mut escaped) => {}
            Some(_) if it == '\\' => escaped = true,
            Some(mark) if it == mark || it == '\n' => open = None,
            None if it == '"' || (it == '\'' && !previous.is_alphanumeric()) => open = Some(it),
            _ => {}
        }
        previous = it;
        outside && open.is_none()
    })
}

/// What a quoted name stands for. Any other text stands for itself.
pub fn unquote(text: &str) -> String {
    if lex(text) != [(Token::Quoted, 0..text.len())] {
        return text.to_owned();
    }
    let mut characters = text[1..text.len() - 1].chars().peekable();
    let mut name = String::new();
    while let Some(it) = characters.next() {
        let escaped = characters.next_if(|next| it == '\\' && matches!(next, '"' | '\'' | '\\'));
        name.push(escaped.unwrap_or(it));
    }
    name
}

/// A name as a property would spell it: in quotes, unless it is one plain word.
pub fn quote(name: &str) -> String {
    if lex(name) == [(Token::Word, 0..name.len())] {
        return name.to_owned();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The text on one line, without its comments.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    let mut end = 0;
    for (_, range) in lex(text) {
        if range.start > end && !line.is_empty() {
            line.push(' ');
        }
        end = range.end;
        line.push_str(&text[range].replace(['\n', '\r'], " "));
    }
    line
}
