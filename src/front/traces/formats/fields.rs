//! Reads delimited text a record at a time, so that each knows the line that it starts on.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::Row;
use crate::diagnostic::Diagnostic;
use crate::front::traces::codes;
use crate::front::traces::input::{Failure, Input, Remark};

/// More than a spreadsheet pads a row with.
const MAX_FIELDS: usize = 100_000;

pub struct Fields {
    delimiter: u8,
    parser: csv_core::Reader,
    /// The lines of a record that has quotes.
    lines: Vec<u8>,
}

impl Fields {
    pub fn new(delimiter: u8) -> Fields {
        let parser = ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Fields { delimiter, parser, lines: Vec::new() }
    }

    /// Reads one record. False at the end of the file.
    #[inline]
    pub fn read(&mut self, input: &mut Input, row: &mut Row) -> Result<bool, Failure> {
        row.clear();
        row.line = input.line();
        if !input.append_line(&mut row.bytes)? {
            return Ok(false);
        }
        let mut start = 0;
        for (end, &byte) in row.bytes.iter().enumerate() {
            if byte == self.delimiter {
                add(&mut row.cells, start..end, row.line)?;
                start = end + 1;
            } else if byte == b'"' {
                return self.unquote(input, row).map(|()| true);
            }
        }
        row.cells.push(start..row.bytes.len());
        row.is_plain = true;
        Ok(true)
    }

    /// Unlike `csv` alone, it sees a quote after a blank (`a, "b, c"`), and refuses one that is not closed
    /// where its field ends, which would swallow the rows after it.
    fn unquote(&mut self, input: &mut Input, row: &mut Row) -> Result<(), Failure> {
        std::mem::swap(&mut self.lines, &mut row.bytes);
        self.lines.push(b'\n');
        self.parser.reset();
        row.clear();
        row.is_plain = false;
        let (mut from, mut to) = (0, 0);
        loop {
            let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t') && **byte != self.delimiter;
            from += self.lines[from..].iter().take_while(is_blank).count();
            let (first, start) = (from, to);
            let is_last = loop {
                row.bytes.resize(self.lines.len(), 0);
                let (result, read, written) =
                    self.parser.read_field(&self.lines[from..], &mut row.bytes[to..]);
                (from, to) = (from + read, to + written);
                match result {
                    ReadFieldResult::Field { record_end } => break record_end,
                    _ if input.append_line(&mut self.lines)? => self.lines.push(b'\n'),
                    _ => return Err(bad_quote(row, "this row opens a quote that is never closed")),
                }
            };
            let (text, value) = (&self.lines[first..from - 1], &row.bytes[start..to]);
            let quoted_length = || value.len() + value.iter().filter(|&&byte| byte == b'"').count() + 2;
            if text.starts_with(b"\"")
                && !(text.trim_ascii_end().ends_with(b"\"") && text.len() == quoted_length())
            {
                return Err(bad_quote(row, "this row has text after a closing quote"));
            }
            add(&mut row.cells, start..to, row.line)?;
            if is_last {
                return Ok(());
            }
        }
    }
}

#[inline]
fn add(cells: &mut Vec<Range<usize>>, cell: Range<usize>, line: u64) -> std::io::Result<()> {
    if cells.len() == MAX_FIELDS {
        return Err(std::io::Error::other(format!(
            "the row at line {line} has more than {MAX_FIELDS} cells"
        )));
    }
    cells.push(cell);
    Ok(())
}

fn bad_quote(row: &Row, message: &str) -> Failure {
    let hint = r#"a value with a quote in it is itself quoted, and the quote doubled: "a ""b"" c""#;
    Remark::at(row.line, Diagnostic::error(codes::MALFORMED, message).hint(hint)).into()
}
