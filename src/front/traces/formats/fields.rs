//! Splits delimited text into fields.
//!
//! Unlike the `csv` crate, it sees a quote after a blank (`a, "b, c"`), refuses a quote that is never
//! closed instead of swallowing the rows after it, and knows the line that each row starts on.

use std::ops::Range;

use super::Row;
use crate::diagnostic::Diagnostic;
use crate::front::traces::codes;
use crate::front::traces::input::{Failure, Input, Remark};

/// Reads one record. False at the end of the file.
pub fn read(input: &mut Input, delimiter: u8, row: &mut Row) -> Result<bool, Failure> {
    row.clear();
    row.line = input.line();
    if !input.append_line(&mut row.bytes)? {
        return Ok(false);
    }
    row.is_plain = split(&row.bytes, delimiter, &mut row.cells);
    if row.is_plain {
        return Ok(true);
    }
    row.cells.clear();
    let mut start = 0;
    loop {
        let rest = &row.bytes[start..];
        let mut end = start + rest.iter().position(|&byte| byte == delimiter).unwrap_or(rest.len());
        match row.bytes[start..end].trim_ascii_start() {
            [b'"', inside @ ..] => {
                let inside = end - inside.len();
                end = quoted(input, delimiter, inside, row)?;
            }
            _ => row.cells.push(start..end),
        }
        if end == row.bytes.len() {
            return Ok(true);
        }
        start = end + 1;
    }
}

/// Splits a line that has no quote, eight bytes at a time. False if it has one.
#[inline]
fn split(line: &[u8], delimiter: u8, cells: &mut Vec<Range<usize>>) -> bool {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    // The top bit of each byte of the word that is `wanted`.
    let find = |word: u64, wanted: u8| {
        let others = word ^ u64::from_ne_bytes([wanted; 8]);
        !(((others & LOW_BITS) + LOW_BITS) | others | LOW_BITS)
    };
    let (words, rest) = line.as_chunks();
    let last = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let (mut start, mut quotes) = (0, 0);
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).chain([last]).enumerate() {
        quotes |= find(word, b'"');
        let mut found = find(word, delimiter);
        while found != 0 {
            let end = 8 * index + found.trailing_zeros() as usize / 8;
            cells.push(start..end);
            (start, found) = (end + 1, found & (found - 1));
        }
    }
    cells.push(start..line.len());
    quotes == 0
}

/// Unescapes a quoted field in place, reading more lines if it goes on, and gives where it ends.
fn quoted(input: &mut Input, delimiter: u8, start: usize, row: &mut Row) -> Result<usize, Failure> {
    let (mut from, mut to) = (start, start);
    loop {
        match row.bytes[from..] {
            [b'"', b'"', ..] => from += 1,
            [b'"', ..] => break,
            [_, ..] => {}
            [] => {
                row.bytes.push(b'\n');
                if !input.append_line(&mut row.bytes)? {
                    return Err(bad_quote(row, "this row opens a quote that is never closed"));
                }
            }
        }
        row.bytes[to] = row.bytes[from];
        (from, to) = (from + 1, to + 1);
    }
    row.cells.push(start..to);
    let after = &row.bytes[from + 1..];
    let length = after.iter().position(|&byte| byte == delimiter).unwrap_or(after.len());
    if !after[..length].trim_ascii().is_empty() {
        return Err(bad_quote(row, "this row has text after a closing quote"));
    }
    Ok(from + 1 + length)
}

fn bad_quote(row: &Row, message: &str) -> Failure {
    let hint = r#"a value with a quote in it is itself quoted, and the quote doubled: "a ""b"" c""#;
    Remark::at(row.line, Diagnostic::error(codes::MALFORMED, message).hint(hint)).into()
}
