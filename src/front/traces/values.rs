//! Numbers the values and the valuations of a log as it meets them.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::cell::{Cell, shown};
use super::codes;
use super::decimal::Decimal;
use super::derive::Slot;
use super::formats::Row;
use super::input::{self, Remark};
use super::plan::Plan;
use crate::diagnostic::Diagnostic;

/// Ends each cell in a key. No UTF-8 text has this byte.
const CELL_END: u8 = 0xff;

/// How many rows may differ in their variables. Each takes a few hundred bytes.
const MAX_VALUATIONS: usize = 1_000_000;

pub fn too_many(message: String) -> Diagnostic {
    Diagnostic::error(crate::front::codes::TOO_LARGE, message)
        .hint("take fewer `--vars`, or turn readings into bands with `--derive`")
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Meaning {
    Bool(bool),
    Number(Decimal),
    Word(String),
}

/// How a value was first spelled, and in which file and line unless it was declared.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub text: String,
    pub place: Option<(usize, u64)>,
}

/// The values of one variable.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub list: IndexMap<Meaning, Sighting, RandomState>,
    /// Whether two spellings were taken as one value, as `1.0` and `1` are.
    pub respelled: bool,
    verbatim: bool,
}

impl Values {
    fn add(&mut self, text: String, place: Option<(usize, u64)>) -> u32 {
        let meaning = match Cell::parse(text.as_bytes()) {
            Cell::Bool(value) if !self.verbatim => Meaning::Bool(value),
            Cell::Number(number) if !self.verbatim => Meaning::Number(number),
            _ => Meaning::Word(text.clone()),
        };
        let entry = self.list.entry(meaning);
        let index = entry.index() as u32;
        self.respelled |= entry.or_insert_with(|| Sighting { text: text.clone(), place }).text != text;
        index
    }
}

/// The valuations met so far. Reading the same logs again gives each the same number.
#[derive(Debug)]
pub struct Valuations {
    pub variables: Vec<Values>,
    /// For each, the index of each variable's value.
    pub list: IndexSet<Box<[u32]>, RandomState>,
    /// Most rows are spelled like an earlier one, and cost one look-up here.
    by_spelling: HashMap<Box<[u8]>, u32>,
    /// The same, by the text of a line from the first variable to the last.
    by_line: HashMap<Box<[u8]>, u32>,
    key: Vec<u8>,
    derived: Row,
}

impl Valuations {
    pub fn new(plan: &Plan) -> Self {
        let variables = plan.variables.iter().map(|variable| {
            let mut values = Values { verbatim: variable.verbatim, ..Values::default() };
            for text in &variable.declared {
                values.add(text.clone(), None);
            }
            values
        });
        Valuations {
            variables: variables.collect(),
            list: IndexSet::default(),
            by_spelling: HashMap::default(),
            by_line: HashMap::default(),
            key: Vec::new(),
            derived: Row::default(),
        }
    }

    /// Another file may have other columns in the same places.
    pub fn forget_spellings(&mut self) {
        self.by_line.clear();
    }

    /// As [`Valuations::of`], for a row whose variables are all in the text `spelling`.
    #[inline]
    pub fn spelled<'a>(
        &mut self,
        spelling: &[u8],
        plan: &Plan,
        place: (usize, u64),
        input: impl Fn(usize) -> &'a [u8],
    ) -> Result<u32, Box<Remark>> {
        if let Some(&known) = self.by_line.get(spelling) {
            return Ok(known);
        }
        let number = self.of(plan, place, input)?;
        self.by_line.insert(spelling.into(), number);
        Ok(number)
    }

    /// The number of the valuation of a row, of which `input` gives the cells that the plan reads.
    #[inline]
    pub fn of<'a>(
        &mut self,
        plan: &Plan,
        (file, line): (usize, u64),
        input: impl Fn(usize) -> &'a [u8],
    ) -> Result<u32, Box<Remark>> {
        self.derived.clear();
        for derivation in &plan.derivations.list {
            self.key.clear();
            match derivation.formula.value(&|slot| cell(slot, &input, &self.derived)) {
                Ok(value) => value.write(&mut self.key),
                Err(undefined) => {
                    let message =
                        format!("`{}` has no value on this row: {}", derivation.name, undefined.reason);
                    return Err(Remark::on(
                        line,
                        &undefined.culprit,
                        Diagnostic::error(codes::DERIVATION, message),
                    ));
                }
            }
            self.derived.push(&self.key);
        }
        self.key.clear();
        for variable in &plan.variables {
            self.key.extend_from_slice(cell(variable.slot, &input, &self.derived));
            self.key.push(CELL_END);
        }
        if let Some(&known) = self.by_spelling.get(&self.key[..]) {
            return Ok(known);
        }
        if self.by_spelling.len() == MAX_VALUATIONS {
            let message = format!("more than {MAX_VALUATIONS} rows differ in their variables");
            return Err(Remark::at(line, too_many(message)));
        }
        let values = plan.variables.iter().zip(&mut self.variables).map(|(variable, values)| {
            let text = input::text(cell(variable.slot, &input, &self.derived), line)?;
            Ok(values.add(text, Some((file, line))))
        });
        let number = self.list.insert_full(values.collect::<Result<_, Box<Remark>>>()?).0 as u32;
        self.by_spelling.insert(self.key[..].into(), number);
        Ok(number)
    }
}

#[inline]
fn cell<'a: 'b, 'b>(slot: Slot, input: &impl Fn(usize) -> &'a [u8], derived: &'b Row) -> &'b [u8] {
    match slot {
        Slot::Input(index) => input(index),
        Slot::Derived(index) => derived.cell(index),
    }
}

impl Sighting {
    pub fn shown(&self) -> String {
        shown(self.text.as_bytes())
    }
}
