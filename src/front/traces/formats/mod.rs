//! The formats of logs. Each is read as a stream of rows.

mod dissertation;
mod fields;
mod json;
mod layout;
mod pattern;
mod table;
mod xes;

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use indexmap::IndexSet;

pub use self::pattern::Patterns;
use super::codes;
use super::input::{Failure, Input, Remark};
use crate::diagnostic::Diagnostic;

/// Keys that are really data would otherwise make every row wider than the last.
const MAX_COLUMNS: usize = 10_000;

pub type Columns = IndexSet<String, foldhash::fast::RandomState>;

/// One row. Readers reuse it, so that reading allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line that it starts on.
    pub line: u64,
    /// Changes where the format itself marks the end of a run.
    pub section: u64,
    bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// `bytes` is a line of a table as it stands, with no quotes in it.
    is_plain: bool,
}

impl Row {
    /// A cell's text, with no blank at either end. A column that the row lacks is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |range| self.bytes[range.clone()].trim_ascii())
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    /// The text of some columns with their delimiters, if it is all that their cells depend on.
    #[inline]
    pub fn spelling(&self, columns: RangeInclusive<usize>) -> Option<&[u8]> {
        let (first, last) = (self.cells.get(*columns.start())?, self.cells.get(*columns.end())?);
        self.is_plain.then(|| &self.bytes[first.start..last.end])
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn push(&mut self, text: &[u8]) {
        self.set(self.cells.len(), text);
    }

    pub fn set(&mut self, column: usize, text: &[u8]) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, 0..0);
        }
        self.cells[column] = self.bytes.len()..self.bytes.len() + text.len();
        self.bytes.extend_from_slice(text);
        self.is_plain = false;
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.cells.clear();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Dissertation,
    Table,
    Json,
    Xes,
    Text,
}

pub trait Reader {
    /// Reads the next row. False at the end of the file.
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure>;

    /// The columns met so far. A format with no header finds more as it reads.
    fn columns(&self) -> &Columns;

    /// The values that the file itself allows in a column, if it lists them.
    fn declared(&self, _column: usize) -> Option<&Columns> {
        None
    }

    /// Notes on how the file was read.
    fn remarks(&mut self) -> Vec<Remark> {
        Vec::new()
    }
}

/// Tells the format from the start of the text, since `.log` and standard input may hold any.
pub fn open(
    path: &Path,
    (input, head): (Input, Vec<u8>),
    patterns: Option<&Patterns>,
) -> Result<(Format, Box<dyn Reader>), Failure> {
    if let Some(patterns) = patterns {
        return Ok((Format::Text, Box::new(pattern::Text::new(input, patterns.clone()))));
    }
    let name = path.to_string_lossy().to_lowercase();
    let extension = Path::new(name.trim_end_matches(".gz")).extension().and_then(|text| text.to_str());
    let start = head.trim_ascii_start();
    let after_bracket = start.strip_prefix(b"[").unwrap_or(start).trim_ascii_start();
    let tabular = matches!(extension, Some("csv" | "tsv"));
    Ok(
        if extension == Some("xes") || !tabular && (start.starts_with(b"<?xml") || start.starts_with(b"<log"))
        {
            (Format::Xes, Box::new(xes::Xes::new(input)))
        } else if matches!(extension, Some("json" | "jsonl" | "ndjson")) || after_bracket.starts_with(b"{") {
            (Format::Json, Box::new(json::Json::new(input, &head)))
        } else if !tabular && head.split(|&byte| byte == b'\n').any(dissertation::opens_runs) {
            (Format::Dissertation, Box::new(dissertation::Dissertation::new(input)?))
        } else {
            (Format::Table, Box::new(table::Table::new(input, &head, tabular || name == "-")?))
        },
    )
}

/// The index of a column, which is added if it is new.
fn column(columns: &mut Columns, name: &str, line: u64) -> Result<usize, Box<Remark>> {
    if let Some(index) = columns.get_index_of(name) {
        return Ok(index);
    }
    if columns.len() == MAX_COLUMNS {
        let message = format!("this log has more than {MAX_COLUMNS} columns");
        return Err(Remark::at(line, Diagnostic::error(crate::front::codes::TOO_LARGE, message)));
    }
    Ok(columns.insert_full(name.to_owned()).0)
}

/// Adds a column that a header names.
fn declare(columns: &mut Columns, name: &str, line: u64) -> Result<(), Box<Remark>> {
    if columns.contains(name) {
        let error = Diagnostic::error(codes::HEADER, format!("two columns are called `{name}`"));
        return Err(Remark::on(line, name.as_bytes(), error.hint("rename one of them")));
    }
    column(columns, name, line).map(drop)
}
