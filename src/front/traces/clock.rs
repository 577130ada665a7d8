//! The column that rows are sorted by, or that must not run backwards.

use std::borrow::Cow;

use super::cell::{Cell, shown};
use super::codes;
use super::formats::Row;
use super::input::Remark;
use super::time::{self, DateOrder, Moment};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct Clock {
    pub name: String,
    pub column: usize,
    /// The column of dates, where this one has only the time of day.
    pub day: Option<usize>,
    pub order: DateOrder,
}

/// The last time seen in a run, which is known to be valid. It is empty before the first.
#[derive(Default)]
pub struct Stamp {
    text: Vec<u8>,
    line: u64,
}

impl Clock {
    #[inline]
    fn text<'r>(&self, row: &'r Row) -> Cow<'r, [u8]> {
        match self.day.filter(|_| !row.cell(self.column).is_empty()) {
            Some(day) => [row.cell(day), row.cell(self.column)].join(&b' ').into(),
            None => row.cell(self.column).into(),
        }
    }

    /// The moment to sort a row by. `other` is that of another row of its run.
    pub fn key(&self, row: &Row, other: Option<Moment>) -> Result<Moment, Box<Remark>> {
        let text = self.text(row);
        let comparable = |now: &Moment| other.is_none_or(|other| other.kind == now.kind);
        Moment::parse(&text, self.order).filter(comparable).ok_or_else(|| {
            let message = match &*text {
                [] => format!("this row has no `{}` to be ordered by", self.name),
                _ => format!(
                    "`{}` cannot be put in order with the other values of `{}`",
                    shown(&text),
                    self.name
                ),
            };
            let hint = "the column should hold only numbers, or only times such as `2024-01-31 13:05:00`";
            Remark::on(row.line, &text, Diagnostic::error(codes::NOT_A_TIME, message).hint(hint))
        })
    }

    /// Moves a run's time on to that of a row, which must not be earlier. A row may have none.
    #[inline]
    pub fn advance(&self, last: &mut Stamp, row: &Row) -> Result<(), Box<Remark>> {
        let text = self.text(row);
        let mut outcome = Ok(());
        if !time::plainly_follows(&last.text, &text) {
            if Cell::parse(&text).is_placeholder() {
                return Ok(());
            }
            let before = Moment::parse(&last.text, self.order);
            let now = self.key(row, before).map_err(|mut remark| {
                remark.diagnostic.hints.push("`--file-order` does not look at times".into());
                remark
            })?;
            let in_both_readings =
                |before: Moment| self.order != DateOrder::Unknown || now.swapped() < before.swapped();
            if before.is_some_and(|before| now < before && in_both_readings(before)) {
                outcome = Err(self.backwards(row, last.line));
            }
        }
        (*text).clone_into(&mut last.text);
        last.line = row.line;
        outcome
    }

    fn backwards(&self, row: &Row, earlier: u64) -> Box<Remark> {
        let name = &self.name;
        let message =
            format!("`{name}` runs backwards: this row is earlier than line {earlier} of the same run");
        let quote = if name.contains(' ') { "'" } else { "" };
        let error = Diagnostic::error(codes::BACKWARDS, message)
            .hint(format!(
                "`--order {quote}{name}{quote}` sorts each run; `--file-order` keeps the rows as they are"
            ))
            .hint("if a new run starts here, name the column that tells runs apart with `--run`");
        Remark::on(row.line, row.cell(self.column), error)
    }

    /// Fails if rows, each a moment and a line, would be sorted otherwise with the month first.
    pub fn confirm_order(
        &self,
        sorted: impl Iterator<Item = (Moment, u64)> + Clone,
    ) -> Result<(), Box<Remark>> {
        let mut pairs = sorted.clone().zip(sorted.skip(1)).take_while(|_| self.order == DateOrder::Unknown);
        let Some(((_, line), (_, other))) = pairs.find(|(one, next)| next.0.swapped() < one.0.swapped())
        else {
            return Ok(());
        };
        let doubt = format!("whether `{}` has the day or the month first", self.name);
        let error = Diagnostic::error(
            codes::NOT_A_TIME,
            format!("whether this row comes before line {other} depends on {doubt}"),
        );
        Err(Remark::at(line, error.hint("save the dates like `2024-01-31`")))
    }
}
