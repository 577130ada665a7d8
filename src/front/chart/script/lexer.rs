//! Tokens, with what ECMAScript leaves to context made explicit: semicolons, blocks and regular expressions.

use std::rc::Rc;

use logos::Logos;

use super::ast::{Binding, Jump, Literal, Operator, Prefix};
use super::{Dialect, MAX_INTEGER};
use crate::front::syntax::MAX_NESTING;

/// The most tokens in one statement, with its `else` parts. Its tree, which passes recurse on, is no deeper.
pub const MAX_CHAIN: usize = 10_000;

#[derive(Logos, Clone, Debug, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
pub enum Token {
    #[regex(r"//[^\n]*", allow_greedy = true)]
    #[regex(r"/\*[^*]*\*+([^/*][^*]*\*+)*/")]
    Comment,
    #[regex(r"[A-Za-z_$\u{c0}-\u{167f}\u{3040}-\u{d7ff}][A-Za-z0-9_$\u{c0}-\u{167f}\u{3040}-\u{d7ff}]*", |lexer| Rc::from(lexer.slice()))]
    Name(Rc<str>),
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|0[xX][0-9a-fA-F]+", |lexer| number(lexer.slice()))]
    #[regex(r#""([^"\\\n]|\\(.|\n))*"|'([^'\\\n]|\\(.|\n))*'"#, |lexer| string(lexer.slice()))]
    #[regex(r"`[^`]*`", |lexer| template(lexer.slice()))]
    Literal(Literal),
    #[token("||", |_| Operator::Or)]
    #[token("&&", |_| Operator::And)]
    #[token("|", |_| Operator::BitOr)]
    #[token("^", |_| Operator::BitXor)]
    #[token("&", |_| Operator::BitAnd)]
    #[token("==", |_| Operator::Equal { strict: false })]
    #[token("===", |_| Operator::Equal { strict: true })]
    #[token("!=", |_| Operator::Unequal { strict: false })]
    #[token("~=", |_| Operator::Unequal { strict: false })]
    #[token("!==", |_| Operator::Unequal { strict: true })]
    #[token("<", |_| Operator::Less)]
    #[token("<=", |_| Operator::AtMost)]
    #[token(">", |_| Operator::Greater)]
    #[token(">=", |_| Operator::AtLeast)]
    #[token("<<", |_| Operator::ShiftLeft)]
    #[token(">>", |_| Operator::ShiftRight)]
    #[token("*", |_| Operator::Multiply)]
    #[token("/", |_| Operator::Divide)]
    #[token("%", |_| Operator::Remainder)]
    Binary(Operator),
    #[token("+", |_| Operator::Add)]
    #[token("-", |_| Operator::Subtract)]
    Sign(Operator),
    #[token("!", |_| Prefix::Not)]
    #[token("~", |_| Prefix::Complement)]
    Prefix(Prefix),
    #[token("++", |_| Operator::Add)]
    #[token("--", |_| Operator::Subtract)]
    Step(Operator),
    #[regex(r"[-+*/%|&^]?=", |lexer| Some(compound(lexer.slice())))]
    Assign(Option<Operator>),
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenList,
    #[token("]")]
    CloseList,
    #[token("{")]
    OpenObject,
    #[token("}")]
    CloseBrace,
    #[token(".")]
    Dot,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token("=>")]
    Arrow,
    OpenBlock,
    Declare(Binding),
    Jump(Jump),
    Function,
    DeclareFunction,
    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    Try,
    Catch,
}

fn number(text: &str) -> Literal {
    let value = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&text[2..], 16).ok(),
        // Octal in some languages, decimal in others.
        [b'0', b'0'..=b'9', ..] => None,
        _ => text.parse::<f64>().ok().filter(|value| value.fract() == 0.0).map(|value| value as i64),
    };
    value.filter(|&value| value <= MAX_INTEGER).map_or(Literal::Other, Literal::Int)
}

fn string(quoted: &str) -> Literal {
    let mut text = String::new();
    let mut characters = quoted[1..quoted.len() - 1].chars();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        text.push(match escaped {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(other) if other.is_ascii_punctuation() => other,
            Some(_) => return Literal::Other,
        });
    }
    Literal::Text(text.into())
}

fn template(quoted: &str) -> Option<Literal> {
    match quoted.split_once("${") {
        Some((_, code)) => (!may_act(code.trim_end_matches('`'))).then_some(Literal::Other),
        None => Some(string(quoted)),
    }
}

/// Whether code that cannot be read has what could be a call or an assignment.
pub fn may_act(code: &str) -> bool {
    let tokens: Vec<_> = Token::lexer(code).map(Result::ok).collect();
    let assigns = |token: &Option<Token>| match token {
        Some(Token::Name(word)) => &**word == "delete",
        other => matches!(other, Some(Token::Assign(_) | Token::Step(_))),
    };
    // Lua needs no parentheses around a string or a table.
    let calls = |pair: &[Option<Token>]| match pair {
        [Some(Token::Name(_)), Some(Token::Literal(_) | Token::OpenObject)] => true,
        [before, Some(Token::Open)] => {
            !matches!(before, Some(Token::Binary(_) | Token::Sign(_) | Token::Open | Token::Comma))
        }
        _ => false,
    };
    code.contains('`') || tokens.iter().any(assigns) || tokens.windows(2).any(calls)
}

fn compound(text: &str) -> Option<Operator> {
    match Token::lexer(text.trim_end_matches('=')).next()? {
        Ok(Token::Binary(operator) | Token::Sign(operator)) => Some(operator),
        _ => None,
    }
}

fn keyword(word: &str, dialect: Dialect) -> Option<Token> {
    Some(match word {
        "true" => Token::Literal(Literal::Bool(true)),
        "false" => Token::Literal(Literal::Bool(false)),
        "null" => Token::Literal(Literal::Null),
        "in" => Token::Binary(Operator::In),
        "instanceof" => Token::Binary(Operator::InstanceOf),
        "typeof" => Token::Prefix(Prefix::TypeOf),
        "delete" => Token::Prefix(Prefix::Delete),
        "new" => Token::Prefix(Prefix::New),
        "var" => Token::Declare(Binding::Function),
        "let" | "const" => Token::Declare(Binding::Block),
        "break" => Token::Jump(Jump::Break),
        "continue" => Token::Jump(Jump::Continue),
        "return" => Token::Jump(Jump::Return),
        "throw" => Token::Jump(Jump::Throw),
        "function" => Token::Function,
        "if" => Token::If,
        "else" => Token::Else,
        "for" => Token::For,
        "while" => Token::While,
        "do" => Token::Do,
        "switch" => Token::Switch,
        "case" => Token::Case,
        "default" => Token::Default,
        "try" => Token::Try,
        "catch" => Token::Catch,
        _ if dialect == Dialect::EcmaScript => return None,
        "True" | "TRUE" => Token::Literal(Literal::Bool(true)),
        "False" | "FALSE" => Token::Literal(Literal::Bool(false)),
        "and" => Token::Binary(Operator::And),
        "or" => Token::Binary(Operator::Or),
        "not" => Token::Prefix(Prefix::Not),
        "eq" => Token::Binary(Operator::Equal { strict: false }),
        "ne" => Token::Binary(Operator::Unequal { strict: false }),
        "lt" => Token::Binary(Operator::Less),
        "le" => Token::Binary(Operator::AtMost),
        "gt" => Token::Binary(Operator::Greater),
        "ge" => Token::Binary(Operator::AtLeast),
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// No ECMAScript looks like this.
    Broken,
    Unread,
    TooDeep,
    TooLong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Script,
    Expression,
    /// An expression in which `=` compares.
    Condition,
}

pub type Spanned = (usize, Token, usize);

/// What may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Statement,
    Operand,
    /// An operand has just ended.
    Operator,
    /// A brace here opens the body of a function that is an operand.
    Body,
}

struct Bracket {
    opener: Token,
    /// The position after it closes.
    then: Position,
    /// The `?` inside it that still lack their `:`.
    questions: usize,
    /// The tokens of the statement or the item at hand, and of the longest so far.
    chain: usize,
    longest: usize,
}

impl Bracket {
    fn new(opener: Token, then: Position) -> Self {
        Bracket { opener, then, questions: 0, chain: 0, longest: 0 }
    }
}

struct Scanner {
    tokens: Vec<Spanned>,
    brackets: Vec<Bracket>,
    position: Position,
}

/// The tokens of a script, or of an expression, which is given as a statement that holds it.
pub fn tokens(text: &str, dialect: Dialect, form: Form) -> Result<Vec<Spanned>, Failure> {
    let is_script = form == Form::Script;
    let outermost = Bracket::new(Token::OpenBlock, Position::Statement);
    let position = if is_script { Position::Statement } else { Position::Operand };
    let mut scanner = Scanner { tokens: Vec::new(), brackets: vec![outermost], position };
    let mut lexer = Token::lexer(text);
    while let Some(token) = lexer.next() {
        let unclosed = lexer.slice().starts_with(['"', '\'']);
        let mut token = token.map_err(|()| if unclosed { Failure::Broken } else { Failure::Unread })?;
        let named = scanner.last(0) == Some(&Token::Dot) || scanner.expects_key();
        match &token {
            // In Lua and Python, `//` divides and `--` does not count down.
            Token::Comment | Token::Step(_) if dialect == Dialect::Other => return Err(Failure::Unread),
            Token::Comment => continue,
            Token::Assign(None) if form == Form::Condition => {
                token = Token::Binary(Operator::Equal { strict: false })
            }
            Token::Name(word) if !named => token = keyword(word, dialect).unwrap_or(token),
            _ if lexer.slice().starts_with('/') && scanner.position != Position::Operator => {
                lexer.bump(pattern_length(lexer.remainder()).ok_or(Failure::Unread)?);
                token = Token::Literal(Literal::Other);
            }
            _ => {}
        }
        // Their blocks go by words and indentation, which would pass here for statements of their own.
        if dialect == Dialect::Other
            && matches!(token, Token::If | Token::While | Token::For | Token::Do | Token::Function)
        {
            return Err(Failure::Unread);
        }
        let since = scanner.tokens.last().map_or(0, |&(.., end)| end);
        let new_line = text.get(since..lexer.span().start).is_some_and(|gap| gap.contains('\n'));
        scanner.push(token, lexer.span(), new_line && (is_script || scanner.brackets.len() > 1))?;
    }
    if scanner.brackets.len() > 1 {
        return Err(Failure::Broken);
    }
    scanner.end_statement();
    Ok(scanner.tokens)
}

/// The length of a regular expression and its flags, after the opening slash.
fn pattern_length(rest: &str) -> Option<usize> {
    let (mut escaped, mut in_class) = (false, false);
    let end = rest.find(|character| {
        match character {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '[' | ']' => in_class = character == '[',
            _ => return character == '/' && !in_class,
        }
        false
    })?;
    Some(end + 1 + rest[end + 1..].bytes().take_while(u8::is_ascii_lowercase).count())
}

impl Scanner {
    fn last(&self, back: usize) -> Option<&Token> {
        self.tokens.iter().nth_back(back).map(|(_, token, _)| token)
    }

    fn is_inside(&self, opener: Token) -> bool {
        self.brackets.last().is_some_and(|bracket| bracket.opener == opener)
    }

    fn expects_key(&self) -> bool {
        self.is_inside(Token::OpenObject) && matches!(self.last(0), Some(Token::OpenObject | Token::Comma))
    }

    fn end_statement(&mut self) {
        if self.position != Position::Statement {
            let end = self.tokens.last().map_or(0, |&(.., end)| end);
            self.tokens.push((end, Token::Semicolon, end));
            self.position = Position::Statement;
        }
    }

    /// The position after the parenthesis that opens now has closed.
    fn after_parenthesis(&self) -> Position {
        let head = if matches!(self.last(0), Some(Token::Name(_))) { self.last(1) } else { None };
        match (self.last(0), head) {
            (Some(Token::If | Token::For | Token::While | Token::Switch | Token::Catch), _)
            | (_, Some(Token::DeclareFunction)) => Position::Statement,
            (Some(Token::Function), _) | (_, Some(Token::Function)) => Position::Body,
            _ => Position::Operator,
        }
    }

    fn push(
        &mut self,
        mut token: Token,
        range: std::ops::Range<usize>,
        new_line: bool,
    ) -> Result<(), Failure> {
        use Token::*;
        let continues = matches!(
            token,
            Binary(_)
                | Sign(_)
                | Assign(_)
                | Open
                | OpenList
                | Dot
                | Comma
                | Semicolon
                | Colon
                | Question
                | Arrow
        );
        let ended =
            self.position == Position::Operator && !continues || matches!(self.last(0), Some(Jump(_)));
        if self.is_inside(OpenBlock) && (token == CloseBrace || new_line && ended) {
            self.end_statement();
        }
        self.lengthen(&token)?;
        let mut opens = None;
        self.position = match (&token, self.position) {
            (OpenObject, Position::Statement | Position::Body) => {
                token = OpenBlock;
                opens =
                    Some(if self.position == Position::Body { Position::Operator } else { self.position });
                Position::Statement
            }
            (OpenObject | OpenList | Open, _) => {
                opens = Some(if token == Open { self.after_parenthesis() } else { Position::Operator });
                Position::Operand
            }
            (Close | CloseList | CloseBrace, _) => {
                let bracket = if self.brackets.len() > 1 { self.brackets.pop() } else { None };
                let bracket = bracket.ok_or(Failure::Broken)?;
                self.brackets.last_mut().into_iter().for_each(|outer| outer.chain += bracket.longest);
                match (bracket.opener, &token) {
                    (Open, Close) | (OpenList, CloseList) | (OpenBlock | OpenObject, CloseBrace) => {
                        bracket.then
                    }
                    _ => return Err(Failure::Broken),
                }
            }
            (Function, Position::Statement) => {
                token = DeclareFunction;
                Position::Operand
            }
            (Question | Colon, _) => self.after_question_or_colon(token == Question),
            (Semicolon, _) if self.is_inside(OpenBlock) => Position::Statement,
            (Else | Do | Try, _) => Position::Statement,
            (Name(_) | Literal(_), _) | (Step(_), Position::Operator) => Position::Operator,
            (Arrow, _) => Position::Body,
            _ => Position::Operand,
        };
        self.brackets.extend(opens.map(|then| Bracket::new(token.clone(), then)));
        self.tokens.push((range.start, token, range.end));
        if self.brackets.len() > MAX_NESTING { Err(Failure::TooDeep) } else { Ok(()) }
    }

    fn lengthen(&mut self, token: &Token) -> Result<(), Failure> {
        let follows_statement = self.position == Position::Statement
            && matches!(self.last(0), Some(Token::Semicolon | Token::CloseBrace));
        let Some(bracket) = self.brackets.last_mut() else { return Ok(()) };
        bracket.longest = bracket.longest.max(bracket.chain);
        let is_new_item = *token == Token::Comma && bracket.opener != Token::OpenBlock;
        bracket.chain =
            if is_new_item || follows_statement && *token != Token::Else { 0 } else { bracket.chain + 1 };
        if bracket.longest > MAX_CHAIN { Err(Failure::TooLong) } else { Ok(()) }
    }

    fn after_question_or_colon(&mut self, is_question: bool) -> Position {
        match self.brackets.last_mut() {
            Some(bracket) if is_question => bracket.questions += 1,
            Some(bracket) if bracket.questions > 0 => bracket.questions -= 1,
            Some(Bracket { opener: Token::OpenBlock, .. }) => return Position::Statement,
            _ => {}
        }
        Position::Operand
    }
}
