//! JSON Lines, and arrays of objects. Nested keys are joined by dots.

use std::borrow::Cow;
use std::fmt;
use std::io::BufRead;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Columns, Reader, Row};
use crate::diagnostic::Diagnostic;
use crate::front::traces::codes;
use crate::front::traces::input::{self, Failure, Input, Remark};

/// Each level is parsed again, so the depth is kept small.
const MAX_DEPTH: usize = 64;
/// Parsing an object takes many times its size.
const MAX_OBJECT_BYTES: usize = 4 << 20;

pub struct Json {
    input: Input,
    /// Objects are found by their braces, not by line ends.
    free_form: bool,
    record: Vec<u8>,
    flattener: Flattener,
}

impl Json {
    pub fn new(input: Input, head: &[u8]) -> Json {
        let first = head.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let free_form = first.starts_with(b"[") || first.trim_ascii() == b"{";
        Json { input, free_form, record: Vec::new(), flattener: Flattener::default() }
    }

    /// Reads the next line that is not blank, and gives its number.
    fn next_line(&mut self) -> Result<Option<u64>, Failure> {
        while self.record.trim_ascii().is_empty() {
            self.record.clear();
            if !self.input.append_line(&mut self.record)? {
                return Ok(None);
            }
        }
        Ok(Some(self.input.line() - 1))
    }

    /// Reads up to the brace that closes the next object, and gives the line that it starts on.
    fn next_object(&mut self) -> Result<Option<u64>, Failure> {
        let (mut line, mut depth, mut quoted, mut escaped) = (None, 0, false, false);
        while let Some(&byte) = self.input.fill_buf()?.first() {
            if line.is_some() || !(byte.is_ascii_whitespace() || b"[,]".contains(&byte)) {
                let line = *line.get_or_insert(self.input.line());
                if self.record.len() > MAX_OBJECT_BYTES {
                    return Ok(Some(line));
                }
                self.record.push(byte);
            }
            self.input.consume(1);
            match (byte, quoted) {
                _ if escaped => escaped = false,
                (b'\\', true) => escaped = true,
                (b'"', _) => quoted = !quoted,
                (b'{', false) => depth += 1,
                (b'}', false) if depth <= 1 => break,
                (b'}', false) => depth -= 1,
                _ => {}
            }
        }
        Ok(line)
    }
}

impl Reader for Json {
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure> {
        self.record.clear();
        let line = if self.free_form { self.next_object()? } else { self.next_line()? };
        let Some(line) = line else { return Ok(false) };
        if self.record.len() > MAX_OBJECT_BYTES {
            return Err(input::too_long(line, MAX_OBJECT_BYTES).into());
        }
        row.line = line;
        let text = str::from_utf8(&self.record).map_err(|_| input::not_unicode(&self.record, line))?;
        self.flattener.row(text, row).or_else(|_| self.flattener.row(&quote_non_numbers(text), row))?;
        Ok(true)
    }

    fn columns(&self) -> &Columns {
        &self.flattener.columns
    }
}

#[derive(Default)]
struct Flattener {
    columns: Columns,
    path: String,
    rows: u64,
    /// For each column, the last row that gave it a value.
    given_in: Vec<u64>,
}

impl Flattener {
    fn row(&mut self, text: &str, row: &mut Row) -> Result<(), Box<Remark>> {
        row.clear();
        self.path.clear();
        self.rows += 1;
        self.object(text, 0, row)
    }

    fn object(&mut self, text: &str, depth: usize, row: &mut Row) -> Result<(), Box<Remark>> {
        let line = row.line;
        if depth == MAX_DEPTH {
            let message = format!("this object nests more than {MAX_DEPTH} deep");
            return Err(Remark::at(line, Diagnostic::error(crate::front::codes::TOO_LARGE, message)));
        }
        let invalid = |error| invalid(line, &error);
        let Members(members) = serde_json::from_str(text).map_err(invalid)?;
        let prefix = self.path.len();
        for (Text(key), value) in members {
            self.path.truncate(prefix);
            self.path.push_str(key.trim());
            let value = value.get();
            let cell = match value.as_bytes() {
                [b'{', ..] => {
                    self.path.push('.');
                    self.object(value, depth + 1, row)?;
                    continue;
                }
                [b'[', ..] => {
                    serde_json::from_str::<serde_json::Value>(value).map_err(invalid)?.to_string().into()
                }
                [b'"', ..] => serde_json::from_str::<Text>(value).map_err(invalid)?.0,
                b"null" => "".into(),
                _ => value.into(),
            };
            let column = super::column(&mut self.columns, &self.path, line)?;
            self.given_in.resize(self.columns.len(), 0);
            if std::mem::replace(&mut self.given_in[column], self.rows) == self.rows {
                let error =
                    Diagnostic::error(codes::MALFORMED, format!("this row gives `{}` twice", self.path));
                return Err(Remark::on(line, key.as_bytes(), error));
            }
            row.set(column, cell.as_bytes());
        }
        Ok(())
    }
}

/// Python writes `NaN` and `Infinity` bare, though JSON has no such numbers.
fn quote_non_numbers(text: &str) -> Cow<'_, str> {
    static STRING_OR_NON_NUMBER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""((?:[^"\\]|\\.)*)"|(NaN|-?Infinity)"#).ok());
    STRING_OR_NON_NUMBER.as_ref().map_or(text.into(), |pattern| pattern.replace_all(text, r#""$1$2""#))
}

fn invalid(line: u64, error: &serde_json::Error) -> Box<Remark> {
    let reason = error.to_string();
    let reason = reason.rsplit_once(" at line ").map_or(&*reason, |(reason, _)| reason);
    let diagnostic = Diagnostic::error(codes::MALFORMED, format!("this is not a JSON object: {reason}"))
        .hint(r#"each line holds one object, such as {"run": 1, "state": "Idle"}"#);
    Remark::at(line, diagnostic)
}

/// A string, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members, with values as they are spelled, so that no number is rounded.
struct Members<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
