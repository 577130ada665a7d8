//! Turns the LaTeX of a Z paragraph into tokens, dropping what only affects its looks.

use std::ops::Range;

use logos::Logos;

use super::tex::{Macro, group};
use super::words::{Class, Token, Words};
use crate::front::codes::TOO_LARGE;
use crate::front::csp_z::errors::{Outcome, syntax, too_long};
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::source::{FileId, Span};

pub type Spanned = (usize, Token, usize);

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s~&$]+|\\[,;:! \t\r\n/]|\\t[0-9]")]
enum Lexeme {
    #[regex(r"[A-Za-zÀ-ÖØ-öø-ɏ]([A-Za-zÀ-ÖØ-öø-ɏ0-9]|\\_|_[A-Za-z0-9])*")]
    Name,
    #[regex(r"\\[A-Za-z]+")]
    Command,
    #[regex("[0-9]+")]
    Number,
    #[regex("['′?!]")]
    Stroke,
    #[regex(r"_[A-Za-z0-9]|_\{[A-Za-z0-9]+\}|[₀-₉]")]
    Subscript,
    #[regex(r"\\\\(\*|\[-?[0-9.]+ ?[a-z][a-z]\])?")]
    Break,
    #[regex(r"==|::=|:=|<=|>=|\.\.|\\[{}#_]|[()\[\],:;|@=<>+\-*/#]")]
    #[regex(r"[^\x00-\x7F\sÀ-ÖØ-öø-ɏ′₀-₉]")]
    Symbol,
    #[token(".")]
    Dot,
    #[token("^")]
    Caret,
    #[token("{")]
    OpenGroup,
    #[token("}")]
    CloseGroup,
    #[token("%")]
    Comment,
}

/// Commands that change only the looks of what follows them.
#[rustfmt::skip]
const LOOKS: &[&str] = &[
    "quad", "qquad", "left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "mathit", "mathrm", "mathsf",
    "mathbf", "mathtt", "mathcal", "mathord", "mathop", "mathbin", "mathrel", "operatorname", "mbox", "hbox",
    "text", "textit", "textrm", "textsf", "textbf", "texttt", "textsc", "emph", "it", "rm", "sf", "bf", "tt",
    "hfill", "noindent", "nonumber", "relax", "allowbreak", "pagebreak", "nopagebreak", "small", "footnotesize",
    "displaystyle", "ensuremath", "xspace", "nolimits",
];

/// How many words and symbols one paragraph may have, once its macros are expanded.
const MAX_LEXEMES: usize = 50_000;
/// How many bytes one name, with its decorations, or one use of a macro may come to.
const MAX_NAME: usize = 1000;
const MAX_EXPANSION: usize = 10_000;

/// Letters that start the names of framing schemas.
const GREEK: &[&str] = &["Phi", "Psi", "Gamma", "Theta", "Lambda", "Pi", "Sigma", "Omega"];

/// Commands that are dropped with their argument.
const ASIDES: &[&str] = &[
    "hspace", "vspace", "label", "Label", "index", "phantom", "hphantom", "comment", "zcomment", "footnote",
    "t", "end",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// In a Z environment. fuzz reads what follows `%% `, and other tools do not.
    Latex { reads_hidden: bool },
    /// Among CSP_M, where braces are a set's and `--` starts a comment.
    Bare,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    words: &'a mut Words,
    read: &'a mut Read,
}

/// What a paragraph's lexer shares with those of the macros in it.
struct Read {
    file: FileId,
    style: Style,
    tokens: Vec<Spanned>,
    /// For each open brace, the token that closing it gives.
    groups: Vec<Option<Token>>,
    /// Where each macro that is being expanded is used, outermost first.
    expanding: Vec<Range<usize>>,
    lexemes: usize,
}

impl<'a> Lexer<'a> {
    pub fn tokens(
        text: &str,
        file: FileId,
        range: Range<usize>,
        style: Style,
        words: &mut Words,
    ) -> Outcome<Vec<Spanned>> {
        let (tokens, groups, expanding) = Default::default();
        let mut read = Read { file, style, tokens, groups, expanding, lexemes: 0 };
        Lexer { text: &text[..range.end], at: range.start, words, read: &mut read }.run()?;
        let mut depth = 0usize;
        for (start, token, end) in &read.tokens {
            depth = (depth + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
            if depth > MAX_NESTING {
                return Err(too_deep(Span::new(file, *start..*end)));
            }
        }
        Ok(without_soft_breaks(read.tokens))
    }

    fn run(&mut self) -> Outcome<()> {
        while let Some((lexeme, range)) = self.next()? {
            self.read.lexemes += 1;
            if self.read.lexemes > MAX_LEXEMES {
                return Err(too_long("paragraph", MAX_LEXEMES, "words and symbols", self.span(range)));
            }
            self.take(lexeme, range)?;
        }
        Ok(())
    }

    /// Where some of the text is in the file. All that a macro gives is where the macro is used.
    fn place(&self, range: Range<usize>) -> Range<usize> {
        self.read.expanding.first().map_or(range, Range::clone)
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.read.file, self.place(range))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn next(&mut self) -> Outcome<Option<(Lexeme, Range<usize>)>> {
        let mut lexer = Lexeme::lexer(self.rest());
        let Some(lexeme) = lexer.next() else { return Ok(None) };
        let start = self.at + lexer.span().start;
        let Ok(lexeme) = lexeme else {
            let found = self.text[start..].chars().next().unwrap_or_default();
            return Err(syntax(format!("unexpected `{found}`"), self.span(start..start + found.len_utf8())));
        };
        self.at += lexer.span().end;
        Ok(Some((lexeme, start..self.at)))
    }

    fn push(&mut self, start: usize, token: Token) {
        let Range { start, end } = self.place(start..self.at);
        self.read.tokens.push((start, token, end));
    }

    fn push_word(&mut self, start: usize, word: &str) {
        self.push(start, self.words.token(word));
    }

    fn skip_line(&mut self) {
        self.at += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    fn take(&mut self, lexeme: Lexeme, range: Range<usize>) -> Outcome<()> {
        let (start, text) = (range.start, &self.text[range]);
        match lexeme {
            Lexeme::Comment => {
                let hidden = self.read.style == Style::Latex { reads_hidden: true }
                    && self.text[..start].ends_with('\n')
                    && (self.rest().starts_with("% ") || self.rest().starts_with("%\t"));
                if hidden { self.at += 1 } else { self.skip_line() }
            }
            Lexeme::Symbol if self.read.style == Style::Bare && self.text[start..].starts_with("--") => {
                self.skip_line()
            }
            Lexeme::Name => self.name(start, &text.replace("\\_", "_")),
            Lexeme::Command => self.command(start, text)?,
            Lexeme::Number => self.push(start, Token::word(text, Class::Number)),
            Lexeme::Break => self.push(start, Token::Separator),
            Lexeme::Symbol => self.push_word(start, text),
            Lexeme::Stroke | Lexeme::Subscript => self.decorate(start, text)?,
            Lexeme::Dot => self.selection(start)?,
            Lexeme::Caret => self.superscript(start)?,
            Lexeme::OpenGroup if self.read.style == Style::Bare => {
                self.read.groups.push(Some(Token::CloseSet));
                self.push(start, Token::OpenSet);
            }
            Lexeme::OpenGroup => self.read.groups.push(None),
            Lexeme::CloseGroup => {
                if let Some(Some(token)) = self.read.groups.pop() {
                    self.push(start, token);
                }
            }
        }
        Ok(())
    }

    /// `\Delta`, `\Xi` and the like are part of the name that follows them. A space marks those two.
    fn name(&mut self, start: usize, name: &str) {
        let joint = |(_, token, _): &Spanned| match token {
            Token::Word(word) if matches!(&*word.text, r"\Delta" | r"\Xi") => Some(format!("{} ", word.text)),
            Token::Word(word) => match word.text.rsplit_once('\\') {
                Some((before, greek)) if GREEK.contains(&greek) => Some(format!("{before}{greek}")),
                _ => None,
            },
            _ => None,
        };
        let follows = self.words.token(name).class() == Some(Class::Name);
        match self.read.tokens.last().and_then(joint).filter(|_| follows) {
            Some(joint) => {
                let start = self.read.tokens.pop().map_or(start, |(start, ..)| start);
                self.push(start, Token::word(&format!("{joint}{name}"), Class::Name));
            }
            None => self.push_word(start, name),
        }
    }

    fn decorate(&mut self, start: usize, text: &str) -> Outcome<()> {
        let touching = self.text[..start].ends_with(|c: char| c.is_alphanumeric() || "}'?!)]".contains(c));
        if text == "!" && !touching && self.rest().starts_with('=') {
            self.at += 1;
            self.push_word(start, "!=");
            return Ok(());
        }
        let stroke = match text.chars().next() {
            Some('′') => "'".to_owned(),
            Some(digit @ '₀'..='₉') => format!("_{}", digit as u32 - '₀' as u32),
            _ => text.replace(['{', '}'], ""),
        };
        match self.read.tokens.pop() {
            Some((first, Token::Word(word), _)) if word.text.len() > MAX_NAME => {
                return Err(too_long("name", MAX_NAME, "bytes", self.span(first..self.at)));
            }
            Some((first, Token::Word(word), _)) if word.class != Class::Number => {
                let text = format!("{}{stroke}", word.text);
                match word.class {
                    Class::Name => self.push_word(first, &text),
                    class => self.push(first, Token::word(&text, class)),
                }
            }
            Some((first, Token::Binder(_), _)) if stroke == "_1" => self.push_word(first, r"\exists_1"),
            Some((first, Token::Turnstile, _)) => self.push(first, Token::Turnstile),
            last => {
                self.read.tokens.extend(last);
                self.push(start, Token::word(&stroke, Class::Stroke));
            }
        }
        Ok(())
    }

    /// A full stop selects a component, unless it ends a sentence.
    fn selection(&mut self, start: usize) -> Outcome<()> {
        let ahead = self.rest().trim_start_matches([' ', '\t']);
        if ahead.starts_with(char::is_alphanumeric)
            && let Some((_, name)) = self.next()?
        {
            self.push(start, Token::word(&self.text[name].replace("\\_", "_"), Class::Select));
        }
        Ok(())
    }

    fn superscript(&mut self, start: usize) -> Outcome<()> {
        let closures =
            [("+", r"\plus"), ("*", r"\star"), (r"\sim", r"\inv"), ("-1", r"\inv"), (r"\prime", "'")];
        for (mark, word) in closures {
            let braced =
                self.rest().strip_prefix('{').and_then(|rest| rest.strip_prefix(mark)?.strip_prefix('}'));
            if let Some(rest) = braced.or_else(|| self.rest().strip_prefix(mark)) {
                self.at = self.text.len() - rest.len();
                if word == "'" {
                    self.decorate(start, word)?
                } else {
                    self.push_word(start, word)
                }
                return Ok(());
            }
        }
        self.push(start, Token::OpenPower);
        match self.next()? {
            Some((Lexeme::OpenGroup, _)) => self.read.groups.push(Some(Token::ClosePower)),
            Some((lexeme @ (Lexeme::Name | Lexeme::Number), range)) => {
                self.take(lexeme, range)?;
                self.push(self.at, Token::ClosePower);
            }
            _ => {}
        }
        Ok(())
    }

    fn command(&mut self, start: usize, text: &str) -> Outcome<()> {
        match &text[1..] {
            name if LOOKS.contains(&name) => {}
            name if ASIDES.contains(&name) => drop(self.argument()),
            "begin" => {
                if self.argument() == "array" {
                    self.at += self.rest().find('{').unwrap_or(0);
                    self.argument();
                }
            }
            "mathbb" | "Bbb" => {
                let word = match self.argument() {
                    "N" => r"\nat",
                    "Z" => r"\num",
                    "B" => r"\bool",
                    "P" => r"\power",
                    "F" => r"\finset",
                    _ => &self.text[start..self.at],
                };
                self.push_word(start, word);
            }
            "not" => {
                let relation = self.next()?.map_or("", |(_, range)| &self.text[range]);
                self.push_word(start, &format!("{text}{relation}"));
            }
            "inrel" => {
                let name = self.argument().replace("\\_", "_");
                self.push(start, Token::word(&name, Class::Relation));
            }
            kind @ ("relation" | "function" | "generic") => self.template(start, kind)?,
            _ => match self.words.macro_for(text) {
                Some(definition) => self.expand(start, text, &definition)?,
                None => self.name(start, text),
            },
        }
        Ok(())
    }

    /// A macro that is not Z, or that gives a declared name its looks, is a name from then on.
    fn expand(&mut self, start: usize, name: &str, definition: &Macro) -> Outcome<()> {
        if let Some((pieces, rest)) = definition.expand(self.rest()) {
            let (used, before) = (start..self.text.len() - rest.len(), self.read.tokens.len());
            if self.read.expanding.len() == MAX_NESTING {
                return Err(too_deep(self.span(used)));
            }
            if pieces.iter().map(|piece| piece.len()).sum::<usize>() > MAX_EXPANSION {
                return Err(too_long("macro", MAX_EXPANSION, "bytes", self.span(used)));
            }
            self.read.expanding.push(used.clone());
            let expanded = Lexer { text: &pieces.concat(), at: 0, words: self.words, read: self.read }.run();
            self.read.expanding.pop();
            let is_declared = [":", "==", r"\defs"].iter().any(|mark| rest.trim_start().starts_with(mark));
            match expanded {
                Err(error) if error.code == TOO_LARGE.id => return Err(error),
                Ok(()) if !is_declared || self.read.tokens.len() <= before + 1 => {
                    self.at = used.end;
                    return Ok(());
                }
                _ => self.read.tokens.truncate(before),
            }
            self.words.declare(name, Class::Name);
        }
        self.name(start, name);
        Ok(())
    }

    /// Passes a group in braces, and gives what it holds.
    fn argument(&mut self) -> &'a str {
        let Some((inside, rest)) = group(self.rest().trim_start_matches(['*', ' '])) else { return "" };
        self.at = self.text.len() - rest.len();
        inside.trim()
    }

    /// An operator template of ISO Z, such as `\function 30 \leftassoc (\_ op \_)`.
    fn template(&mut self, start: usize, kind: &str) -> Outcome<()> {
        let end = self.rest().find(')').map_or(self.text.len(), |end| self.at + end + 1);
        let (heading, shape) = self.text[self.at..end].split_once('(').unwrap_or_default();
        let shape = shape.replace(['~', ')'], " ").replace(r"\varg", r"\_");
        let precedence: u32 = heading.split_whitespace().find_map(|word| word.parse().ok()).unwrap_or(30);
        let (before, after) = (shape.trim().starts_with(r"\_"), shape.trim().ends_with(r"\_"));
        let word = shape.trim().trim_start_matches(r"\_").trim_end_matches(r"\_").trim();
        let class = match (kind, before, after) {
            _ if word.contains(char::is_whitespace) => None,
            ("relation", true, true) => Some(Class::Relation),
            ("relation", false, true) => Some(Class::PrefixRelation),
            ("function", true, true) => Some(Class::Infix((precedence / 10).clamp(1, 6) as u8)),
            ("generic", true, true) => Some(Class::Generic),
            ("function" | "generic", false, true) => Some(Class::Prefix),
            ("function" | "generic", true, false) => Some(Class::Postfix),
            _ => None,
        };
        let unsupported =
            || syntax("only infix, prefix and postfix operators can be declared", self.span(start..end));
        self.words.declare(word, class.ok_or_else(unsupported)?);
        self.at = end;
        Ok(())
    }
}

/// Keeps only the line breaks that stand between two whole phrases, and drops a final comma.
fn without_soft_breaks(tokens: Vec<Spanned>) -> Vec<Spanned> {
    let mut kept: Vec<Spanned> = Vec::with_capacity(tokens.len());
    let mut pending = None;
    for token in tokens {
        if token.1 == Token::Separator {
            pending.get_or_insert(token);
            continue;
        }
        let after_operand = kept.last().is_some_and(|(_, last, _)| last.ends_operand());
        kept.extend(pending.take().filter(|_| after_operand && token.1.starts_operand()));
        kept.push(token);
    }
    kept.pop_if(|(_, token, _)| *token == Token::Comma);
    kept
}
