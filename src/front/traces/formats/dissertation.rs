//! The dissertation's format: each variable's name and values on two lines, `TRACES`, and a line per run.

use super::{Columns, Reader, Row};
use crate::diagnostic::Diagnostic;
use crate::front::traces::cell::{Cell, shown};
use crate::front::traces::codes;
use crate::front::traces::input::{self, Failure, Input, Remark};

pub fn opens_runs(line: &[u8]) -> bool {
    line.trim_ascii().eq_ignore_ascii_case(b"TRACES")
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub struct Dissertation {
    input: Input,
    columns: Columns,
    declared: Vec<Columns>,
    /// The line of the present run, and how much of it has been read.
    run: Vec<u8>,
    position: usize,
}

impl Dissertation {
    pub fn new(mut input: Input) -> Result<Self, Failure> {
        let (mut columns, mut declared) = (Columns::default(), Vec::new());
        let mut text = Vec::new();
        let shape = "each variable takes two lines above `TRACES`: its name, then its values";
        loop {
            let line = input.line();
            text.clear();
            let named = columns.len() > declared.len();
            let message = if !input.append_line(&mut text)? || opens_runs(&text) {
                match columns.last() {
                    None => "no variable is declared above this line".to_owned(),
                    Some(name) if named => format!("`{name}` has no line of values"),
                    Some(_) => {
                        return Ok(Dissertation { input, columns, declared, run: Vec::new(), position: 0 });
                    }
                }
            } else {
                let found: Vec<_> =
                    words(&text).map(|word| input::text(word, line)).collect::<Result<_, _>>()?;
                match &found[..] {
                    [] => {}
                    _ if named => declared.push(found.iter().cloned().collect()),
                    [name] => super::declare(&mut columns, name, line)?,
                    _ => {
                        let error = Diagnostic::error(codes::HEADER, "expected the name of one variable");
                        return Err(Remark::at(line, error.hint(shape)).into());
                    }
                }
                continue;
            };
            return Err(Remark::at(line, Diagnostic::error(codes::HEADER, message).hint(shape)).into());
        }
    }

    /// Moves to the next line that is not blank.
    fn next_run(&mut self) -> Result<bool, Failure> {
        while self.run[self.position..].trim_ascii_start().is_empty() {
            self.run.clear();
            self.position = 0;
            if !self.input.append_line(&mut self.run)? {
                return Ok(false);
            }
            let (count, width) = (words(&self.run).count(), self.columns.len());
            if count % width != 0 {
                self.run.clear();
                let message = format!("this run has {count} values, but each step takes {width}");
                let hint = format!("its last step would stop before `{}`", self.columns[count % width]);
                let error = Diagnostic::error(codes::ROW_LENGTH, message).hint(hint);
                return Err(Remark::at(self.input.line() - 1, error).into());
            }
        }
        Ok(true)
    }

    fn check(&self, column: usize, row: &Row) -> Result<(), Box<Remark>> {
        let (word, declared) = (row.cell(column), &self.declared[column]);
        if str::from_utf8(word).is_ok_and(|word| declared.contains(word)) {
            return Ok(());
        }
        let text = input::text(word, row.line)?;
        if declared.iter().any(|value| Cell::parse(value.as_bytes()) == Cell::parse(text.as_bytes())) {
            return Ok(());
        }
        let message = format!("`{}` is not a declared value of `{}`", shown(word), self.columns[column]);
        let error = Diagnostic::error(codes::UNDECLARED_VALUE, message).suggest(&text, declared);
        Err(Remark::on(row.line, word, error))
    }
}

impl Reader for Dissertation {
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure> {
        if !self.next_run()? {
            return Ok(false);
        }
        row.clear();
        row.line = self.input.line() - 1;
        row.section = row.line;
        for _ in 0..self.columns.len() {
            let rest = self.run[self.position..].trim_ascii_start();
            let word = words(rest).next().unwrap_or_default();
            row.push(word);
            self.position = self.run.len() - rest.len() + word.len();
        }
        (0..self.columns.len()).try_for_each(|column| self.check(column, row))?;
        Ok(true)
    }

    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn declared(&self, column: usize) -> Option<&Columns> {
        self.declared.get(column)
    }
}
