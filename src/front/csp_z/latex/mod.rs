//! Reads Z as it is written in LaTeX.

pub mod ast;
mod lexer;
mod precedence;
mod prose;
mod tex;
mod words;

use std::ops::Range;

use lalrpop_util::{ParseError, lalrpop_mod};

use self::ast::{Declaration, Expr, Ident, Paragraph};
use self::lexer::{Lexer, Spanned, Style};
pub use self::prose::{Found, is_document, next_in_prose, reads_hidden, unread};
use self::tex::group;
use self::words::Token;
pub use self::words::Words;
use super::errors::{Outcome, syntax};
use crate::front::syntax::syntax_error;
use crate::source::{FileId, Sources, Span};

lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/z.rs"
);

/// Some parameters of a spec or fields of a channel, and the set that they range over.
pub type Parameters = Vec<(Vec<Ident>, Option<Expr>)>;

/// Reads the Z of one file.
pub struct Reader<'a> {
    pub sources: &'a Sources,
    pub text: &'a str,
    pub file: FileId,
    pub words: &'a mut Words,
    pub reads_hidden: bool,
}

impl Reader<'_> {
    /// Reads the environment that begins at `at`, and moves past it. Only Z environments have paragraphs.
    pub fn environment(&mut self, at: &mut usize) -> Outcome<Vec<Paragraph>> {
        let start = *at;
        *at +=
            if self.text[start..].starts_with(r"\begin[disabled]") { r"\begin[disabled]" } else { r"\begin" }
                .len();
        let (name, rest) = group(self.text[*at..].trim_start()).unwrap_or(("", &self.text[*at..]));
        let rest = rest.strip_prefix("[disabled]").unwrap_or(rest);
        *at = self.text.len() - rest.len();
        let Some(body) = prose::body(self.text, *at, name, self.reads_hidden) else {
            let heading = Span::new(self.file, start..*at);
            *at = self.text[*at..].find(r"\begin{").map_or(self.text.len(), |next| *at + next);
            return Err(syntax(format!("this `{name}` is never ended"), heading)
                .hint(format!("add `\\end{{{name}}}`")));
        };
        *at = body.end + format!("\\end{{{name}}}").len();
        let mark = |token: Token, at: usize| vec![(at, token, at)];
        let tokens = match name {
            "zed" | "syntax" => self.tokens(body.clone())?,
            "axdef" | "gendef" => {
                let formals = if name == "gendef" { self.bracketed(body.start) } else { None };
                let (formals, rest) = formals.unwrap_or((body.start..body.start, body.start));
                let boxed = mark(Token::Axioms, body.start);
                [boxed.clone(), self.tokens(formals)?, boxed, self.tokens(rest.min(body.end)..body.end)?]
                    .concat()
            }
            "schema" => {
                let unnamed = || syntax("this schema has no name", Span::new(self.file, start..body.start));
                let (_, rest) =
                    self.bracketed(body.start).filter(|(_, rest)| *rest <= body.end).ok_or_else(unnamed)?;
                let formals = self
                    .bracketed(rest)
                    .filter(|(_, end)| *end <= body.end && self.text[rest..].trim_start().starts_with('['));
                let rest = formals.map_or(rest, |(_, end)| end);
                let open = [mark(Token::Define, rest), mark(Token::OpenSquare, start)].concat();
                let close = vec![(body.end, Token::CloseSquare, *at)];
                [self.tokens(body.start..rest)?, open, self.tokens(rest..body.end)?, close].concat()
            }
            _ if prose::holds_z(&self.text[body.clone()]) => {
                return Err(prose::unread(Span::new(self.file, start..body.start)));
            }
            _ => Vec::new(),
        };
        self.parse(tokens)
    }

    /// What the brackets or braces at `at` hold, and where they end.
    fn bracketed(&self, at: usize) -> Option<(Range<usize>, usize)> {
        let text = self.text[at..].trim_start();
        let (inside, rest) = group(text).or_else(|| text.strip_prefix('[')?.split_once(']'))?;
        let end = self.text.len() - rest.len();
        Some((end - 1 - inside.len()..end - 1, end))
    }

    fn tokens(&mut self, range: Range<usize>) -> Outcome<Vec<Spanned>> {
        Lexer::tokens(
            self.text,
            self.file,
            range,
            Style::Latex { reads_hidden: self.reads_hidden },
            self.words,
        )
    }

    /// A paragraph that stands among CSP_M, outside any environment.
    pub fn bare(&mut self, range: Range<usize>) -> Outcome<Vec<Paragraph>> {
        let tokens = Lexer::tokens(self.text, self.file, range, Style::Bare, self.words)?;
        let mut paragraphs = self.parse(tokens)?;
        for paragraph in &mut paragraphs {
            if let Paragraph::Definition { bare, .. } = paragraph {
                *bare = true;
            }
        }
        Ok(paragraphs)
    }

    /// `x, y: T; z: U`, where a comma may stand for the semicolon, and a name may have no set.
    pub fn parameters(&mut self, range: Range<usize>) -> Outcome<Parameters> {
        let mut tokens = vec![(range.start, Token::Axioms, range.start); 2];
        let (mut depth, mut typed) = (0, false);
        for (start, mut token, end) in
            Lexer::tokens(self.text, self.file, range.clone(), Style::Bare, self.words)?
        {
            depth += i32::from(token.opens()) - i32::from(token.closes());
            if depth == 0 && typed && token == Token::Comma {
                token = Token::Separator;
            }
            typed = (typed || token == Token::Colon) && !(depth == 0 && token == Token::Separator);
            tokens.push((start, token, end));
        }
        let malformed = || {
            syntax("expected names and their sets, as in `x: T; y: U`", Span::new(self.file, range.clone()))
        };
        let text = match Reader::parse(self, tokens)?.pop() {
            Some(Paragraph::Axioms { text, .. }) if text.predicate.is_none() => text,
            _ => return Err(malformed()),
        };
        let parameter = |declaration| match declaration {
            Declaration::Typed(names, set) => Ok((names, Some(set))),
            Declaration::Bare(names) => Ok((precedence::names(&names)?, None)),
            Declaration::Equal(..) => Err(malformed()),
        };
        text.declarations.into_iter().map(parameter).collect()
    }

    fn parse(&self, tokens: Vec<Spanned>) -> Outcome<Vec<Paragraph>> {
        let parsed = grammar::ParagraphsParser::new().parse(self.file, tokens.into_iter().map(Ok));
        parsed.map_err(|error: ParseError<_, _, _>| syntax_error(self.sources, self.file, error))
    }
}
