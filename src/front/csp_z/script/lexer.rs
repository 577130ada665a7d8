//! The tokens of CSP_M, and where its declarations end.
//!
//! A line break ends a declaration if the text so far could be a whole one and the next line could
//! start one. `<` and `>` bracket a sequence or compare, by what stands around them.

use logos::Logos;

use crate::diagnostic::Diagnostic;
use crate::front::codes::SYNTAX;
use crate::front::csp_z::codes::UNSUPPORTED;
use crate::front::csp_z::errors::too_long;
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::source::{FileId, Span};

/// How many operators and brackets one declaration may have. This also bounds the depth of its tree.
const MAX_OPERATORS: usize = 25_000;
/// How many tokens of any kind. A table has many, and no depth.
const MAX_TOKENS: usize = 1_000_000;

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    #[regex("[A-Za-z][A-Za-z0-9_]*'*")] Name,
    #[regex("[0-9]+")] Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)] Text,
    #[regex(r"\[[A-Z]{1,2}=")] Refines,
    #[regex(r":[ \t]*\[[ \t]*[a-z][a-z \t\-]*(\[[A-Za-z]*\][ \t]*)?\]")] Check,
    #[token("and")] And, #[token("or")] Or, #[token("not")] Not,
    #[token("if")] If, #[token("then")] Then, #[token("else")] Else,
    #[token("let")] Let, #[token("within")] Within,
    #[token("true")] True, #[token("false")] False,
    #[token("channel")] Channel, #[token("assert")] Assert, #[token("include")] Include,
    #[token("datatype")] Datatype, #[token("subtype")] Subtype, #[token("nametype")] Nametype,
    #[token("transparent")] #[token("external")] Import,
    #[token("(")] OpenRound, #[token(")")] CloseRound,
    #[token("{")] OpenCurly, #[token("}")] CloseCurly,
    #[token("[")] OpenSquare, #[token("]")] CloseSquare,
    #[token("{|")] OpenProductions, #[token("|}")] CloseProductions,
    #[regex(r"\(\|[ \t\r\n]")] OpenMap, #[token("|)")] CloseMap,
    #[token("[|")] OpenInterface, #[token("|]")] CloseInterface,
    #[token("[[")] OpenRenaming, #[token("]]")] CloseRenaming,
    #[token("[]")] ExternalChoice, #[token("|~|")] InternalChoice,
    #[token("|||")] Interleave, #[token("||")] Parallel,
    #[token("/\\")] Interrupt, #[token("[>")] Timeout, #[token(";")] Semicolon,
    #[token("\\")] Backslash, #[token("|\\")] Project,
    #[token("->")] Arrow, #[token("&")] Guard,
    #[token("?")] Input, #[token("!")] Output, #[token("$")] Dollar,
    #[token(".")] Dot, #[token("..")] Dots, #[token(",")] Comma, #[token(":")] Colon,
    #[token("|")] Bar, #[token("@")] At, #[token("@@")] Both, #[token("_")] Wildcard,
    #[token("=")] Define, #[token("=>")] Yields, #[token("<-")] From, #[token("<->")] Link,
    #[token("==")] Equal, #[token("!=")] Unequal,
    #[token("<")] Less, #[token("<=")] AtMost, #[token(">")] Greater, #[token(">=")] AtLeast,
    #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Times, #[token("/")] Divide,
    #[token("%")] Modulo, #[token("#")] Length, #[token("^")] Concat,
    #[token("::")] OfType,
    #[token("\\begin{")] #[token("\\end{")] Latex,
    #[token("module")] #[token("instance")] #[token("exports")] #[token("endmodule")] #[token("Timed")]
    #[token("|>")] #[token("[+")] #[token("/+")] #[regex(r"'([^'\\\n]|\\[^\n])'")] Unsupported,
    OpenSeq, CloseSeq, AssertNot,
    /// Between two definitions of a `let`.
    Newline,
}

impl Token {
    fn ends_operand(self) -> bool {
        use Token::*;
        matches!(self, Name | Number | Text | True | False | Wildcard | Check | CloseRenaming)
            || matches!(self, CloseRound | CloseCurly | CloseProductions | CloseMap | CloseSeq)
    }

    fn is_declaration_keyword(self) -> bool {
        use Token::*;
        matches!(self, Channel | Assert | Include | Datatype | Subtype | Nametype | Import | Latex)
    }

    fn opens(self) -> bool {
        use Token::*;
        matches!(self, OpenRound | OpenCurly | OpenSquare | OpenProductions | OpenMap | OpenSeq)
            || matches!(self, OpenInterface | OpenRenaming | Let)
    }

    fn closes(self) -> bool {
        use Token::*;
        matches!(self, CloseRound | CloseCurly | CloseSquare | CloseProductions | CloseMap | CloseSeq)
            || matches!(self, CloseInterface | CloseRenaming | Within)
    }
}

pub type Spanned = (usize, Token, usize);

pub struct Lexer<'a> {
    pub text: &'a str,
    pub file: FileId,
    pub at: usize,
}

impl<'a> Lexer<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    /// Skips space and comments, and tells whether they held a line break.
    pub fn skip_space(&mut self) -> Result<bool, Diagnostic> {
        let start = self.at;
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            let first_on_line = || {
                self.text[..self.at]
                    .trim_end_matches([' ', '\t'])
                    .chars()
                    .next_back()
                    .is_none_or(|c| c == '\n')
            };
            if self.rest().starts_with("--") || (self.rest().starts_with('%') && first_on_line()) {
                self.at += self.line().len();
            } else if self.rest().starts_with("{-") {
                self.skip_block_comment()?;
            } else {
                return Ok(self.text[start..self.at].contains('\n'));
            }
        }
    }

    fn skip_block_comment(&mut self) -> Result<(), Diagnostic> {
        let (start, mut depth, bytes) = (self.at, 0, self.text.as_bytes());
        while self.at < bytes.len() {
            let step = match &bytes[self.at..] {
                [b'{', b'-', ..] => 1,
                [b'-', b'}', ..] => -1,
                _ => 0,
            };
            depth += step;
            self.at += if step == 0 { 1 } else { 2 };
            if depth == 0 {
                return Ok(());
            }
        }
        Err(Diagnostic::error(SYNTAX, "this comment is never closed")
            .label(Span::new(self.file, start..start + 2), "opened here")
            .hint("`{-` opens a comment; write `{(-1)..1}` for a set that starts with a negative number"))
    }

    /// The tokens of the next declaration; none if it only gives a type. It is passed even on an error.
    pub fn declaration(&mut self) -> Result<Vec<Spanned>, Diagnostic> {
        let (mut tokens, mut open): (Vec<Spanned>, Vec<Token>) = Default::default();
        // Where the tokens of each open `let`'s present definition start, and whether it defines nothing.
        let mut definitions = vec![(0, false)];
        let (mut error, mut operators) = (None, 0);
        let mut previous = None;
        loop {
            let broken = self.skip_space()?;
            let mut lexer = Token::lexer(self.rest());
            let Some(next) = lexer.next() else { break };
            let (start, mut end) = (self.at, self.at + lexer.span().end);
            let after_operand = previous.is_some_and(Token::ends_operand);
            let separates = broken && after_operand && self.starts_declaration(next);
            let begun = previous.is_some_and(|token| !token.is_declaration_keyword());
            let in_let = open.last() == Some(&Token::Let);
            if (separates && open.is_empty()) || (broken && begun && self.must_start_declaration(next, &open))
            {
                break;
            }
            if in_let
                && (separates || next == Ok(Token::Within))
                && let Some((first, typing)) = definitions.last_mut()
            {
                if std::mem::take(typing) {
                    tokens.truncate(*first);
                } else if separates {
                    tokens.push((start, Token::Newline, start));
                }
                *first = tokens.len();
            }
            while !self.text.is_char_boundary(end) {
                end += 1;
            }
            self.at = end;
            let span = Span::new(self.file, start..end);
            let token = match next {
                Ok(Token::Less) if !after_operand || separates => Token::OpenSeq,
                Ok(Token::Greater) if open.last() == Some(&Token::OpenSeq) && !self.operand_follows() => {
                    Token::CloseSeq
                }
                Ok(Token::Not) if previous == Some(Token::Assert) => Token::AssertNot,
                Ok(Token::Unsupported) => {
                    error.get_or_insert_with(|| unsupported(&self.text[start..end], span));
                    Token::Name
                }
                Ok(token) => token,
                Err(()) => {
                    let message = format!("unexpected `{}`", &self.text[start..end]);
                    error.get_or_insert_with(|| Diagnostic::error(SYNTAX, message).label(span, "here"));
                    Token::Name
                }
            };
            match (token, definitions.last_mut()) {
                (Token::OfType, Some((first, typing))) => {
                    *typing |=
                        tokens[*first..].iter().all(|token| matches!(token.1, Token::Name | Token::Comma));
                }
                (Token::Import, Some((_, typing))) if in_let => *typing = true,
                (Token::Let, _) => definitions.push((tokens.len() + 1, false)),
                (Token::Within, _) if in_let => drop(definitions.pop()),
                _ => {}
            }
            if token.opens() {
                open.push(token);
            } else if token.closes() {
                open.pop();
            }
            if open.len() > MAX_NESTING {
                error.get_or_insert_with(|| too_deep(span));
            }
            operators += usize::from(!matches!(token, Token::Name | Token::Number | Token::Comma));
            if operators > MAX_OPERATORS || tokens.len() > MAX_TOKENS {
                self.at = self.text.len();
                let most = if operators > MAX_OPERATORS { MAX_OPERATORS } else { MAX_TOKENS };
                return Err(error.unwrap_or_else(|| too_long("declaration", most, "symbols", span)));
            }
            tokens.push((start, token, end));
            previous = Some(token);
        }
        if definitions.first().is_some_and(|&(_, typing)| typing) {
            tokens.clear();
        }
        error.map_or(Ok(tokens), Err)
    }

    fn starts_declaration(&self, next: Result<Token, ()>) -> bool {
        match next {
            Ok(Token::OpenSquare) => is_given_sets(self.line()),
            Ok(
                Token::Name
                | Token::OpenRound
                | Token::OpenCurly
                | Token::Less
                | Token::Wildcard
                | Token::Unsupported,
            ) => true,
            Ok(token) => token.is_declaration_keyword(),
            Err(()) => true,
        }
    }

    /// Whether this line is a new declaration even though the last one is unfinished.
    fn must_start_declaration(&self, next: Result<Token, ()>, open: &[Token]) -> bool {
        let defines = || {
            let after = self.rest().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            let after = after.trim_start_matches([' ', '\t']);
            after.starts_with('=') && !after.starts_with("==") && !after.starts_with("=>")
        };
        next.is_ok_and(|next| next.is_declaration_keyword() && (next != Token::Import || open.is_empty()))
            || self.rest().starts_with("end_spec")
            || (next == Ok(Token::Name) && defines() && !open.contains(&Token::Let))
    }

    /// Whether a `>` is followed on its line by what can only be the other side of a comparison.
    fn operand_follows(&self) -> bool {
        let next = Token::lexer(self.rest().trim_start_matches([' ', '\t'])).next();
        matches!(next, Some(Ok(Token::Name | Token::Number)))
    }
}

/// Whether a line is `[A, B]` and no more.
pub fn is_given_sets(line: &str) -> bool {
    let Some((names, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) else {
        return false;
    };
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_\\".contains(c));
    names.split(',').all(|name| is_name(name.trim()))
        && (rest.trim().is_empty() || rest.trim().starts_with("--"))
}

fn unsupported(text: &str, span: Span) -> Diagnostic {
    let what = match text {
        "Timed" => "timed sections",
        "|>" => "exceptions (`[| … |>`)",
        "[+" | "/+" => "synchronising choices and interrupts",
        _ if text.starts_with('\'') => "characters",
        _ => "modules",
    };
    Diagnostic::error(UNSUPPORTED, format!("{what} are not supported")).label(span, "here")
}
