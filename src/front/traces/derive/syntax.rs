//! The tokens and the syntax tree of `--derive`.

use std::ops::Range;

use logos::Logos;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"\s+")]
pub enum Token<'a> {
    #[regex(r"[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}\p{N}_]+)*")]
    Name(&'a str),
    #[regex(r#""[^"]*"|'[^']*'"#, |lexer| &lexer.slice()[1..lexer.slice().len() - 1])]
    Quoted(&'a str),
    #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number(&'a str),
    #[regex("==?", |_| Comparison::Equal)]
    #[token("!=", |_| Comparison::Unequal)]
    #[token("<", |_| Comparison::Less)]
    #[token("<=", |_| Comparison::AtMost)]
    #[token(">", |_| Comparison::Greater)]
    #[token(">=", |_| Comparison::AtLeast)]
    Comparison(Comparison),
    #[token("*", |_| Arithmetic::Multiply)]
    #[token("/", |_| Arithmetic::Divide)]
    #[regex("%|mod", |_| Arithmetic::Modulo, priority = 10)]
    Product(Arithmetic),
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
    #[regex(r"\|\|?")]
    #[token("or")]
    Or,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token(":=")]
    Defines,
    #[token(",")]
    Comma,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

pub struct Definition<'a> {
    pub name: &'a str,
    pub at: Range<usize>,
    pub value: Term<'a>,
}

pub struct Term<'a> {
    pub at: Range<usize>,
    pub form: Box<Form<'a>>,
}

pub enum Form<'a> {
    Name(&'a str),
    Quoted(&'a str),
    Number(&'a str),
    Negate(Term<'a>),
    Not(Term<'a>),
    And(Term<'a>, Term<'a>),
    Or(Term<'a>, Term<'a>),
    Compare(Term<'a>, Comparison, Term<'a>),
    Compute(Term<'a>, Arithmetic, Term<'a>),
    If(Term<'a>, Term<'a>, Term<'a>),
    Call(&'a str, Vec<Term<'a>>),
}
