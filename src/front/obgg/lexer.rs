//! The tokens of a grammar.

use logos::Logos;

use super::syntax::Operator;
use crate::diagnostic::Diagnostic;
use crate::front::codes::{SYNTAX, TOO_LARGE};
use crate::source::{FileId, Span};

/// How many tokens one file may have.
const MAX_TOKENS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Token<'a> {
    #[regex(r"[\p{L}_][\p{L}\p{M}\p{N}_]*")]
    Name(&'a str),
    #[regex("[0-9]+", |lexer| lexer.slice().parse::<i32>().ok().map(i64::from))]
    Number(i64),
    #[token("true", |_| true)]
    #[token("false", |_| false)]
    Bool(bool),
    #[token("==", |_| Operator::Equal)]
    #[token("!=", |_| Operator::Unequal)]
    #[token("<", |_| Operator::Less)]
    #[token("<=", |_| Operator::AtMost)]
    #[token(">", |_| Operator::Greater)]
    #[token(">=", |_| Operator::AtLeast)]
    Comparison(Operator),
    #[token("*", |_| Operator::Multiply)]
    #[token("/", |_| Operator::Divide)]
    #[token("%", |_| Operator::Modulo)]
    Product(Operator),
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("!")]
    #[token("not")]
    Not,
    #[regex("&&?")]
    #[token("and")]
    And,
    #[token("||")]
    #[token("or")]
    Or,
    #[token("|")]
    Bar,
    #[token("=")]
    Is,
    #[token(":=")]
    Becomes,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("..")]
    Range,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("{")]
    Begin,
    #[token("}")]
    End,
    #[token("any")]
    Any,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("when")]
    When,
    // The rest are keywords only where `keyword` says so.
    Const,
    Entity,
    Enum,
    Initial,
    Let,
    Message,
    New,
    On,
    Partial,
    Rule,
    Send,
    Stub,
    Type,
}

pub type Spanned<'a> = (usize, Token<'a>, usize);

/// The tokens, and an error for each piece of text that is none.
pub fn tokens(file: FileId, text: &str) -> (Vec<Spanned<'_>>, Vec<Diagnostic>) {
    let (mut tokens, mut errors) = (Vec::new(), Vec::new());
    for (token, at) in Token::lexer(text).spanned() {
        if tokens.len() + errors.len() == MAX_TOKENS {
            let message = format!("this file has more than {MAX_TOKENS} words and symbols");
            return (
                Vec::new(),
                vec![Diagnostic::error(TOO_LARGE, message).label(Span::new(file, at), "here")],
            );
        }
        let found = &text[at.clone()];
        let message = match token {
            Ok(token) => {
                tokens.push((at.start, token, at.end));
                continue;
            }
            Err(()) if found.starts_with("/*") => "this comment is never closed".to_owned(),
            Err(()) if found.starts_with(|first: char| first.is_ascii_digit()) => {
                format!("a number may be at most {}", i32::MAX)
            }
            Err(()) => format!("unexpected character `{}`", found.escape_debug()),
        };
        errors.push(Diagnostic::error(SYNTAX, message).label(Span::new(file, at), "here"));
    }
    let (mut in_type, mut depth) = (false, 0);
    for index in 0..tokens.len() {
        match tokens[index].1 {
            Token::Name(word) => {
                tokens[index].1 = keyword(word, &tokens, index, depth, text).unwrap_or(Token::Name(word))
            }
            Token::Begin => depth += 1,
            Token::End => depth -= usize::from(depth > 0),
            Token::Bar if !in_type => tokens[index].1 = Token::Or,
            _ => {}
        }
        let token = tokens[index].1;
        in_type = token == Token::Type || in_type && matches!(token, Token::Name(_) | Token::Is | Token::Bar);
    }
    (tokens, errors)
}

/// Words such as `on`, `type` and `message` make good names, so most keywords are only keywords
/// at the start of an item, or before a name on the same line.
fn keyword<'a>(
    word: &str,
    tokens: &[Spanned<'a>],
    index: usize,
    depth: usize,
    text: &str,
) -> Option<Token<'a>> {
    let before = |distance: usize| Some(tokens[index.checked_sub(distance)?].1);
    let (start, next, _) = tokens.get(index + 1).copied().unwrap_or((text.len(), Token::Semicolon, 0));
    let starts_item = depth == 0 && ends_item(before(1));
    let opens = matches!(next, Token::Name(_)) && !text[tokens[index].2..start].contains(['\n', '\r']);
    let is_named = matches!(before(1), Some(Token::Rule | Token::On | Token::Message | Token::Dot));
    Some(match word {
        "on" if before(2) == Some(Token::Rule) => Token::On,
        "initial" if starts_item => Token::Initial,
        _ if !starts_item && (is_named || !opens) => return None,
        "const" => Token::Const,
        "entity" => Token::Entity,
        "enum" => Token::Enum,
        "let" => Token::Let,
        "message" => Token::Message,
        "new" => Token::New,
        "partial" => Token::Partial,
        "rule" => Token::Rule,
        "send" => Token::Send,
        "stub" => Token::Stub,
        "type" => Token::Type,
        _ => return None,
    })
}

fn ends_item(before: Option<Token<'_>>) -> bool {
    before.is_none_or(|token| {
        matches!(
            token,
            Token::End | Token::Close | Token::Semicolon | Token::Name(_) | Token::Number(_) | Token::Bool(_)
        )
    })
}
