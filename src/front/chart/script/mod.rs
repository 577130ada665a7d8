//! Reads the code in a chart. What cannot be read is kept as such, to be abstracted later.

pub mod ast;
pub mod lexer;

use std::rc::Rc;

use indexmap::IndexSet;

use self::ast::{Excerpt, Expression, Literal, Node, Operator, Statement};
pub use self::lexer::may_act;
use self::lexer::{Failure, Form, MAX_CHAIN, Spanned, Token};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::front::{codes, syntax};

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/ecmascript.rs"
);

/// Every target holds integers up to this size.
pub const MAX_INTEGER: i64 = i32::MAX as i64;

const MAX_CODE_BYTES: usize = 1 << 20;

/// The language of a chart's expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    EcmaScript,
    /// No data model is named: ECMAScript's meaning, but its words and variables may be another language's.
    Unstated,
    /// JEXL and Groovy, where zero is false as in ECMAScript.
    CLike,
    /// C++ and Promela: the same, but a mistake stops the compiler, and nothing turns it into an error event.
    Compiled,
    /// Lua, Python and the rest.
    Other,
}

impl Dialect {
    pub fn named(datamodel: Option<&str>) -> Dialect {
        let name = datamodel.unwrap_or("").trim().to_lowercase();
        match name.split(':').next().unwrap_or("") {
            "ecmascript" | "javascript" | "js" => Dialect::EcmaScript,
            "" | "null" | "minimal" => Dialect::Unstated,
            "jexl" | "groovy" => Dialect::CLike,
            "cplusplus" | "promela" => Dialect::Compiled,
            _ => Dialect::Other,
        }
    }

    /// Whether values of different types mix as they do in ECMAScript.
    pub fn coerces(self) -> bool {
        matches!(self, Dialect::EcmaScript | Dialect::Unstated)
    }
}

/// Whether a list of names with spaces between them has this one.
pub fn lists(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == name)
}

/// What the code of a chart spells, as far as the model's size depends on it.
#[derive(Debug, Default)]
pub struct Vocabulary {
    event_fields: IndexSet<Rc<str>>,
    whole_event: bool,
    /// The strings that `_event.name` is compared with.
    pub event_names: IndexSet<Rc<str>>,
    pub strings: IndexSet<Rc<str>>,
    /// Some script was not read, so any function that it may define can write data.
    pub has_unread_script: bool,
}

impl Vocabulary {
    pub fn reads_event(&self) -> bool {
        self.whole_event || !self.event_fields.is_empty()
    }

    pub fn reads_field(&self, field: &str) -> bool {
        self.whole_event || self.event_fields.contains(field)
    }

    fn note(&mut self, tokens: &[Spanned]) {
        let token = |index: usize| tokens.get(index).map(|(_, token, _)| token);
        for index in 0..tokens.len() {
            match (token(index), token(index + 1), token(index + 2)) {
                (Some(Token::Literal(Literal::Text(text))), ..) => drop(self.strings.insert(text.clone())),
                (Some(Token::Name(name)), Some(Token::Dot), Some(Token::Name(field)))
                    if &**name == "_event" =>
                {
                    self.event_fields.insert(field.clone());
                    for sides in [
                        (index + 3, index + 4, index + 5),
                        (index.wrapping_sub(1), index.wrapping_sub(2), index.wrapping_sub(3)),
                    ] {
                        if let Some(Token::Binary(Operator::Equal { .. } | Operator::Unequal { .. })) =
                            token(sides.0)
                            && let Some(Token::Literal(Literal::Text(text))) = token(sides.1)
                            && !matches!(token(sides.2), Some(Token::Sign(_)))
                            && &**field == "name"
                        {
                            self.event_names.insert(text.clone());
                        }
                    }
                }
                (Some(Token::Name(name)), ..) if &**name == "_event" => self.whole_event = true,
                _ => {}
            }
        }
    }
}

pub struct Parser<'a> {
    pub dialect: Dialect,
    pub vocabulary: &'a mut Vocabulary,
    pub diagnostics: &'a mut Diagnostics,
}

impl Parser<'_> {
    pub fn expression(&mut self, code: Excerpt) -> Node {
        self.single(code, Form::Expression)
    }

    /// An expression in which `=` compares, as it does in properties.
    pub fn condition(&mut self, code: Excerpt) -> Node {
        self.single(code, Form::Condition)
    }

    fn single(&mut self, code: Excerpt, form: Form) -> Node {
        match self.parse(&code, form).map(<[Statement; 1]>::try_from) {
            Ok(Ok([Statement::Evaluate(node)])) => node,
            Err(Failure::Broken) if self.dialect.coerces() => Node::new(code, Expression::Broken),
            _ => Node::new(code, Expression::Unread),
        }
    }

    pub fn script(&mut self, code: Excerpt) -> Vec<Statement> {
        self.parse(&code, Form::Script).unwrap_or_else(|_| {
            self.vocabulary.has_unread_script = true;
            vec![Statement::Unread(code)]
        })
    }

    /// The text between two tags: JSON, or else a string with its spaces normalised.
    pub fn content(&mut self, code: Excerpt) -> Node {
        let node = self.expression(code.clone());
        if node.is_data() || !self.dialect.coerces() {
            return node;
        }
        let text = Node::text(&code.line(), code.span);
        self.vocabulary.strings.extend(text.as_text().cloned());
        text
    }

    fn too_large(&mut self, code: &Excerpt, message: String) {
        self.diagnostics.push(Diagnostic::error(codes::TOO_LARGE, message).label(code.span, "here"));
    }

    fn parse(&mut self, code: &Excerpt, form: Form) -> Result<Vec<Statement>, Failure> {
        if code.text().len() > MAX_CODE_BYTES {
            self.too_large(code, format!("this code is longer than {} MiB", MAX_CODE_BYTES >> 20));
            return Err(Failure::Unread);
        }
        let tokens = lexer::tokens(code.text(), self.dialect, form).inspect_err(|failure| match failure {
            Failure::TooDeep => self.diagnostics.push(syntax::too_deep(code.span)),
            Failure::TooLong => {
                self.too_large(code, format!("a statement here has more than {MAX_CHAIN} tokens"))
            }
            Failure::Broken | Failure::Unread => {}
        })?;
        let cannot_start = |token: &Token| matches!(token, Token::Jump(_) | Token::Dot | Token::Binary(_));
        let cannot_end = |token: &Token| matches!(token, Token::Dot | Token::Binary(_) | Token::Sign(_));
        if let [(_, first, _), .., (_, last, _), _] | [(_, first @ last, _), _] = &tokens[..]
            && (cannot_start(first) || cannot_end(last))
        {
            return Err(Failure::Broken);
        }
        self.vocabulary.note(&tokens);
        grammar::ScriptParser::new().parse(code, tokens.into_iter().map(Ok)).map_err(|_| Failure::Unread)
    }
}
