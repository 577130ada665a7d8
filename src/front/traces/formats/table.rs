//! CSV and TSV.

use super::fields::Fields;
use super::layout::{self, Layout};
use super::{Columns, Reader, Row};
use crate::diagnostic::Diagnostic;
use crate::front::traces::cell::{Cell, shown};
use crate::front::traces::input::{self, Failure, Input, Remark};
use crate::front::traces::time::{DateOrder, Moment};
use crate::front::traces::{codes, names};

pub struct Table {
    input: Input,
    fields: Fields,
    layout: Layout,
    header: Row,
    columns: Columns,
}

impl Table {
    /// `expected` says that the file's name promises a table, so that one column is no surprise.
    pub fn new(mut input: Input, head: &[u8], expected: bool) -> Result<Table, Failure> {
        let layout = Layout::of(head);
        let (mut fields, mut header) = (Fields::new(layout.delimiter), Row::default());
        input.skip_to(layout.header_line - 1)?;
        fields.read(&mut input, &mut header)?;
        let named = (0..header.cells.len()).rfind(|&column| !header.cell(column).is_empty());
        let named = named.map_or(0, |last| last + 1);
        let is_value = |cell: &[u8]| {
            !matches!(Cell::parse(cell), Cell::Word(_)) || Moment::parse(cell, DateOrder::Unknown).is_some()
        };
        let is_prose = |cell: &[u8]| {
            matches!(cell, [b'0'..=b'9' | b'[', ..]) || cell.split(|&byte| byte == b' ').count() > 4
        };
        let is_text = !expected && (named == 1 || header.cells().any(is_prose));
        if (is_text || header.cells().any(is_value)) && !layout::has_run(&header) {
            let error = Diagnostic::error(codes::HEADER, "this line does not look like the names of columns")
                .hint("a table starts with a header, such as `run,state,speed`")
                .hint("for plain text, say what to take from each line: `--regex '(?<level>\\w+): (?<event>.*)'`")
                .hint("in the dissertation's format, a line `TRACES` stands above the runs");
            return Err(Remark::at(header.line, error).into());
        }
        let mut columns = Columns::default();
        for (index, cell) in header.cells().take(named).enumerate() {
            if cell.contains(&0) {
                let error = Diagnostic::error(codes::ENCODING, "this is not text in UTF-8")
                    .hint("for UTF-16 with no byte-order mark, give `--encoding utf-16le`");
                return Err(Remark::at(header.line, error).into());
            }
            let name = if cell.is_empty() { names::unnamed(index) } else { input::text(cell, header.line)? };
            super::declare(&mut columns, &name, header.line)?;
        }
        Ok(Table { input, fields, layout, header, columns })
    }

    /// Empty fields after the last column are fine where the header or most rows have them.
    fn fits(&self, row: &Row) -> bool {
        let (length, wanted) = (row.cells.len(), self.columns.len());
        let padded = || {
            (wanted..=self.layout.width.max(self.header.cells.len())).contains(&length)
                && row.cells().skip(wanted).all(<[u8]>::is_empty)
        };
        length == wanted || padded()
    }

    fn misfit(&self, row: &Row) -> Box<Remark> {
        let (length, wanted) = (row.cells.len(), self.columns.len());
        let values = if length == 1 { "value" } else { "values" };
        let message = format!("this row has {length} {values}, but the header names {wanted}");
        let hint = match self.columns.get_index(length) {
            Some(missing) => format!("it stops before `{missing}`; an empty cell still needs its separator"),
            None => format!("quote a value that has a `{}` in it", shown(&[self.layout.delimiter])),
        };
        Remark::at(row.line, Diagnostic::error(codes::ROW_LENGTH, message).hint(hint))
    }
}

impl Reader for Table {
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure> {
        loop {
            if !self.fields.read(&mut self.input, row)? {
                return Ok(false);
            }
            // In a table of one column, `""` is how an empty cell is told from a blank line.
            let blank = row.cells().all(<[u8]>::is_empty) && (row.is_plain || row.width() > 1);
            if !blank && Some(row.line) != self.layout.units_line {
                break;
            }
        }
        if !self.fits(row) {
            return Err(self.misfit(row).into());
        }
        if self.columns.len() > 1 && row.cell(0) == self.header.cell(0) && row.cells().eq(self.header.cells())
        {
            let error = Diagnostic::error(codes::HEADER, "the header is repeated here")
                .hint("give each log as a file of its own, so that their runs are kept apart");
            return Err(Remark::at(row.line, error).into());
        }
        if self.layout.decimal_comma {
            for column in 0..self.columns.len() {
                if let Some(number) = layout::with_decimal_point(row.cell(column)) {
                    row.set(column, number.as_bytes());
                }
            }
        }
        Ok(true)
    }

    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn remarks(&mut self) -> Vec<Remark> {
        let Layout { header_line, title_line, units_line, decimal_comma, .. } = self.layout;
        let note = |line, code, message: &str| *Remark::at(line, Diagnostic::note(code, message));
        let title = "this is taken as the header, and what stands above it is skipped";
        let comma = "the numbers in this table are read with a decimal comma";
        let title = title_line.map(|_| note(header_line, codes::SKIPPED, title));
        let units = units_line.map(|line| note(line, codes::SKIPPED, "this row of units is skipped"));
        let comma = decimal_comma.then(|| note(header_line, codes::READ_AS, comma));
        [title, units, comma].into_iter().flatten().collect()
    }
}
