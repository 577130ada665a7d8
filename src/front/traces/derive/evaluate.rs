//! Works out a derived variable on one row.

use super::syntax::{Arithmetic, Comparison};
use crate::front::traces::cell::{Cell, shown};
use crate::front::traces::decimal::Decimal;

/// Where a value comes from: a column that is read, or an earlier derivation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Input(usize),
    Derived(usize),
}

#[derive(Clone, Debug)]
pub enum Formula {
    Slot(Slot),
    Bool(bool),
    Number(Decimal),
    Word(String),
    Not(Box<Formula>),
    Absolute(Box<Formula>),
    Compare(Comparison, Box<[Formula; 2]>),
    Compute(Arithmetic, Box<[Formula; 2]>),
    If(Box<[Formula; 3]>),
    /// The label after the last of the ascending limits that the value reaches.
    Band {
        value: Box<Formula>,
        limits: Vec<Decimal>,
        labels: Vec<Formula>,
    },
}

/// Why a formula has no value.
pub struct Undefined {
    pub reason: String,
    pub culprit: Vec<u8>,
}

impl Undefined {
    fn not_a(kind: &str, cell: Cell<'_>) -> Undefined {
        let mut culprit = Vec::new();
        cell.write(&mut culprit);
        Undefined { reason: format!("`{}` is not {kind}", shown(&culprit)), culprit }
    }
}

impl Formula {
    pub fn value<'a>(&'a self, cells: &impl Fn(Slot) -> &'a [u8]) -> Result<Cell<'a>, Undefined> {
        Ok(match self {
            Formula::Slot(slot) => Cell::parse(cells(*slot)),
            Formula::Bool(value) => Cell::Bool(*value),
            Formula::Number(number) => Cell::Number(*number),
            Formula::Word(word) => Cell::Word(word.as_bytes()),
            Formula::Not(operand) => Cell::Bool(!operand.holds(cells)?),
            Formula::Absolute(operand) => match operand.number(cells)? {
                Some(number) if number < Decimal::ZERO => {
                    compute(Arithmetic::Subtract, Decimal::ZERO, number)?
                }
                number => number.map_or(Cell::EMPTY, Cell::Number),
            },
            Formula::Compare(comparison, sides) => {
                let [left, right] = &**sides;
                let order = || Ok(left.number(cells)?.zip(right.number(cells)?).map(|(a, b)| a.cmp(&b)));
                Cell::Bool(match comparison {
                    Comparison::Equal => left.equals(right, cells)?,
                    Comparison::Unequal => !left.equals(right, cells)?,
                    Comparison::Less => order()?.is_some_and(|order| order.is_lt()),
                    Comparison::AtMost => order()?.is_some_and(|order| order.is_le()),
                    Comparison::Greater => order()?.is_some_and(|order| order.is_gt()),
                    Comparison::AtLeast => order()?.is_some_and(|order| order.is_ge()),
                })
            }
            Formula::Compute(operation, sides) => {
                match sides[0].number(cells)?.zip(sides[1].number(cells)?) {
                    Some((left, right)) => compute(*operation, left, right)?,
                    None => Cell::EMPTY,
                }
            }
            Formula::If(parts) => parts[if parts[0].holds(cells)? { 1 } else { 2 }].value(cells)?,
            Formula::Band { value, limits, labels } => match value.number(cells)? {
                Some(number) => labels[limits.partition_point(|limit| *limit <= number)].value(cells)?,
                None => Cell::EMPTY,
            },
        })
    }

    /// The words that it can yield, so that a property may name a band that no row fell in.
    pub fn outcomes(&self) -> Vec<String> {
        match self {
            Formula::Word(word) => vec![word.clone()],
            Formula::If(parts) => parts[1..].iter().flat_map(Formula::outcomes).collect(),
            Formula::Band { labels, .. } => labels.iter().flat_map(Formula::outcomes).collect(),
            _ => Vec::new(),
        }
    }

    /// Quoted text is compared letter for letter, so that `"1.10"` is not `1.1`.
    fn equals<'a>(
        &'a self,
        other: &'a Formula,
        cells: &impl Fn(Slot) -> &'a [u8],
    ) -> Result<bool, Undefined> {
        match (self, other) {
            (Formula::Slot(slot), Formula::Word(word)) | (Formula::Word(word), Formula::Slot(slot)) => {
                Ok(cells(*slot) == word.as_bytes())
            }
            _ => Ok(self.value(cells)? == other.value(cells)?),
        }
    }

    /// `None` for an empty cell or a placeholder such as `NA`.
    fn number<'a>(&'a self, cells: &impl Fn(Slot) -> &'a [u8]) -> Result<Option<Decimal>, Undefined> {
        match self.value(cells)? {
            Cell::Number(number) => Ok(Some(number)),
            cell if cell.is_placeholder() => Ok(None),
            cell @ Cell::Word(padded) => {
                Decimal::parse(padded).map(Some).ok_or_else(|| Undefined::not_a("a number", cell))
            }
            cell => Err(Undefined::not_a("a number", cell)),
        }
    }

    fn holds<'a>(&'a self, cells: &impl Fn(Slot) -> &'a [u8]) -> Result<bool, Undefined> {
        match self.value(cells)? {
            Cell::Bool(value) => Ok(value),
            cell if cell.is_placeholder() => Ok(false),
            cell => Err(Undefined::not_a("true or false", cell)),
        }
    }
}

fn compute(operation: Arithmetic, left: Decimal, right: Decimal) -> Result<Cell<'static>, Undefined> {
    let result = match operation {
        Arithmetic::Add => left.plus(right),
        Arithmetic::Subtract => left.minus(right),
        Arithmetic::Multiply => left.times(right),
        Arithmetic::Divide => left.over(right),
        Arithmetic::Modulo => left.modulo(right),
    };
    let reason = if right == Decimal::ZERO { "it divides by zero" } else { "it needs more than 38 digits" };
    result.map(Cell::Number).ok_or_else(|| Undefined { reason: reason.to_owned(), culprit: Vec::new() })
}
