//! `--derive`: variables computed from a row before it is merged.

mod evaluate;
pub mod syntax;

use lalrpop_util::lalrpop_mod;
use logos::Logos;

pub use self::evaluate::{Formula, Slot};
use self::syntax::{Arithmetic, Comparison, Form, Term, Token};
use super::cell::Cell;
use super::decimal::Decimal;
use super::formats::Columns;
use super::{codes, names};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::{MAX_NESTING, syntax_error, too_deep};
use crate::source::{FileId, Sources, Span};

lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/derive.rs"
);

#[derive(Clone, Debug)]
pub struct Derivation {
    pub name: String,
    pub span: Span,
    pub formula: Formula,
    /// Whether a later derivation reads it.
    pub used: bool,
}

/// The derivations so far, and the columns that they read.
#[derive(Clone, Debug, Default)]
pub struct Derivations {
    pub list: Vec<Derivation>,
    pub inputs: Columns,
}

impl Derivations {
    pub fn add(&mut self, text: &str, columns: &Columns, sources: &mut Sources) -> Result<(), Diagnostic> {
        let file = sources.add("--derive", text);
        let tokens = Token::lexer(text).spanned().map(|(token, at)| match token {
            Ok(token) => Ok((at.start, token, at.end)),
            Err(()) => Err(Diagnostic::error(crate::front::codes::SYNTAX, "unexpected character")
                .label(Span::new(file, at), "here")),
        });
        let definition = grammar::DefinitionParser::new().parse(tokens).map_err(|error| {
            syntax_error(sources, file, error)
                .hint("write `NAME := EXPRESSION`, and quote a name like \"org:group\"")
        })?;
        let (name, span) = (definition.name.to_owned(), Span::new(file, definition.at));
        if let Some(earlier) = self.list.iter().find(|earlier| earlier.name == name) {
            let error = Diagnostic::error(codes::DERIVATION, format!("`{name}` is derived twice"));
            return Err(error.label(span, "here").label(earlier.span, "and here"));
        }
        let formula =
            Resolver { derivations: self, columns, file, depth: 0 }.term(&definition.value, Wanted::Data);
        // One that is wrong still has its name, so that its uses are not reported too.
        let kept = formula.clone().unwrap_or(Formula::Bool(false));
        self.list.push(Derivation { name, span, formula: kept, used: false });
        formula.map(drop)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|derivation| derivation.name == name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Number,
    Truth,
    /// Anything but a bare word, which is then a misspelt column.
    Data,
    Anything,
}

struct Resolver<'a> {
    derivations: &'a mut Derivations,
    columns: &'a Columns,
    file: FileId,
    depth: usize,
}

impl Resolver<'_> {
    fn error(&self, term: &Term<'_>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(codes::DERIVATION, message).label(Span::new(self.file, term.at.clone()), "here")
    }

    fn term(&mut self, term: &Term<'_>, wanted: Wanted) -> Result<Formula, Diagnostic> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(Span::new(self.file, term.at.clone())));
        }
        self.depth += 1;
        let formula = self.form(term, wanted)?;
        self.depth -= 1;
        match (&formula, wanted) {
            (Formula::Bool(_) | Formula::Not(_) | Formula::Compare(..), Wanted::Number) => {
                Err(self.error(term, "expected a number, but this is true or false"))
            }
            (Formula::Number(_) | Formula::Absolute(_) | Formula::Compute(..), Wanted::Truth) => {
                Err(self.error(term, "expected a condition, but this is a number"))
            }
            _ => Ok(formula),
        }
    }

    fn pair(&mut self, sides: [&Term<'_>; 2], wanted: Wanted) -> Result<[Formula; 2], Diagnostic> {
        Ok([self.term(sides[0], wanted)?, self.term(sides[1], wanted)?])
    }

    fn form(&mut self, term: &Term<'_>, wanted: Wanted) -> Result<Formula, Diagnostic> {
        let truth = |formula| Formula::Not(Box::new(Formula::Not(Box::new(formula))));
        Ok(match &*term.form {
            Form::Name(name) if let Cell::Bool(value) = Cell::parse(name.as_bytes()) => Formula::Bool(value),
            Form::Name(name) | Form::Quoted(name) => self.name(term, name, wanted)?,
            Form::Number(text) => match Cell::parse(text.as_bytes()) {
                Cell::Word(_) if wanted == Wanted::Anything => Formula::Word((*text).to_owned()),
                _ => Formula::Number(self.constant(term)?),
            },
            Form::Negate(operand) => {
                let operand = self.term(operand, Wanted::Number)?;
                Formula::Compute(Arithmetic::Subtract, Box::new([Formula::Number(Decimal::ZERO), operand]))
            }
            Form::Not(operand) => Formula::Not(Box::new(self.term(operand, Wanted::Truth)?)),
            Form::And(left, right) => {
                let [left, right] = self.pair([left, right], Wanted::Truth)?;
                Formula::If(Box::new([left, truth(right), Formula::Bool(false)]))
            }
            Form::Or(left, right) => {
                let [left, right] = self.pair([left, right], Wanted::Truth)?;
                Formula::If(Box::new([left, Formula::Bool(true), truth(right)]))
            }
            Form::Compare(left, comparison @ (Comparison::Equal | Comparison::Unequal), right) => {
                let sides = self.pair([left, right], Wanted::Anything)?;
                match &sides {
                    [Formula::Word(_), Formula::Word(_) | Formula::Number(_) | Formula::Bool(_)] => {
                        self.term(left, Wanted::Data).map(drop)?
                    }
                    [Formula::Number(_) | Formula::Bool(_), Formula::Word(_)] => {
                        self.term(right, Wanted::Data).map(drop)?
                    }
                    _ => {}
                }
                Formula::Compare(*comparison, Box::new(sides))
            }
            Form::Compare(left, comparison, right) => {
                Formula::Compare(*comparison, Box::new(self.pair([left, right], Wanted::Number)?))
            }
            Form::Compute(left, operation, right) => {
                Formula::Compute(*operation, Box::new(self.pair([left, right], Wanted::Number)?))
            }
            Form::If(condition, then, otherwise) => {
                let condition = self.term(condition, Wanted::Truth)?;
                let wanted = if wanted == Wanted::Data { Wanted::Anything } else { wanted };
                let [then, otherwise] = self.pair([then, otherwise], wanted)?;
                Formula::If(Box::new([condition, then, otherwise]))
            }
            Form::Call(function, arguments) => match (*function, &arguments[..]) {
                ("abs", [operand]) => Formula::Absolute(Box::new(self.term(operand, Wanted::Number)?)),
                ("band", [value, rest @ ..]) if !rest.is_empty() => self.band(term, value, rest)?,
                _ => {
                    let hint =
                        "there are `abs(x)`, `band(x, 10, 20)` and `band(x, low, 10, normal, 20, high)`";
                    return Err(self
                        .error(term, format!("no function `{function}` takes these arguments"))
                        .hint(hint));
                }
            },
        })
    }

    fn name(&mut self, term: &Term<'_>, name: &str, wanted: Wanted) -> Result<Formula, Diagnostic> {
        if let Some(index) = self.derivations.position(name) {
            self.derivations.list[index].used = true;
            return Ok(Formula::Slot(Slot::Derived(index)));
        }
        let column = match wanted {
            Wanted::Anything => self.columns.get(name),
            _ => names::find(name, self.columns.iter()),
        };
        match column {
            Some(column) => {
                Ok(Formula::Slot(Slot::Input(self.derivations.inputs.insert_full(column.clone()).0)))
            }
            None if wanted == Wanted::Anything => Ok(Formula::Word(name.to_owned())),
            None => {
                let known =
                    self.columns.iter().chain(self.derivations.list.iter().map(|earlier| &earlier.name));
                let error = Diagnostic::error(codes::UNKNOWN_COLUMN, format!("no column is called `{name}`"));
                Err(error.label(Span::new(self.file, term.at.clone()), "here").suggest(name, known))
            }
        }
    }

    fn constant(&self, term: &Term<'_>) -> Result<Decimal, Diagnostic> {
        let number = match &*term.form {
            Form::Number(text) => Decimal::parse(text.as_bytes()),
            Form::Negate(operand) => Decimal::ZERO.minus(self.constant(operand)?),
            _ => None,
        };
        number.ok_or_else(|| self.error(term, "expected a plain number, of at most 38 digits"))
    }

    /// After the value come only limits, or labels with a limit between each two.
    fn band(&mut self, call: &Term<'_>, value: &Term<'_>, rest: &[Term<'_>]) -> Result<Formula, Diagnostic> {
        let value = Box::new(self.term(value, Wanted::Number)?);
        let label = |term: &Term<'_>| match *term.form {
            Form::Name(name) | Form::Quoted(name) => Some(Formula::Word(name.to_owned())),
            _ => None,
        };
        let (limits, labels): (Vec<_>, Option<Vec<_>>) = if label(&rest[0]).is_some() {
            (rest.iter().skip(1).step_by(2).collect(), rest.iter().step_by(2).map(label).collect())
        } else {
            let numbers = (0..=rest.len()).map(|index| Formula::Number(Decimal::whole(index as i128)));
            (rest.iter().collect(), Some(numbers.collect()))
        };
        let limits = limits.into_iter().map(|limit| self.constant(limit)).collect::<Result<Vec<_>, _>>()?;
        match labels {
            Some(labels)
                if labels.len() == limits.len() + 1 && limits.is_sorted_by(|low, high| low < high) =>
            {
                Ok(Formula::Band { value, limits, labels })
            }
            _ => Err(self
                .error(call, "`band` takes rising limits, with a label on each side of each or with none")
                .hint("as in `band(temp, cold, 1000, normal, 1200, hot)`")),
        }
    }
}
