//! A first look at each log, to learn what its columns hold.

use std::path::PathBuf;

use super::cell::Cell;
use super::decimal::Decimal;
use super::formats::{self, Columns, Format, Patterns, Reader, Row};
use super::input::{Failure, Input};
use super::names;
use super::options::Options;
use super::time::{DateOrder, Kind, Moment};
use crate::front::Loader;

/// How many rows are kept of each file, and how many bytes of them.
const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_BYTES: usize = 4 << 20;

/// How many cells of a column are tried as times or numbers.
const TYPE_SAMPLE: usize = 50;

/// The logs, and how to open them.
#[derive(Clone, Debug)]
pub struct Logs {
    pub paths: Vec<PathBuf>,
    pub options: Options,
    pub patterns: Option<Patterns>,
}

impl Logs {
    pub fn open(&self, file: usize, loader: &dyn Loader) -> Result<(Format, Box<dyn Reader>), Failure> {
        let input = Input::open(loader, &self.paths[file], self.options.encoding)?;
        formats::open(&self.paths[file], input, self.patterns.as_ref())
    }

    /// Visits rows until `visit` says no more. Bad lines are only counted: the scan reports them.
    fn skim(reader: &mut dyn Reader, mut visit: impl FnMut(&Row) -> bool) -> Result<usize, Failure> {
        let (mut row, mut bad) = (Row::default(), 0);
        while bad < SAMPLE_ROWS {
            match reader.next(&mut row) {
                Ok(true) if visit(&row) => {}
                Ok(_) => break,
                Err(Failure::Line(_)) => bad += 1,
                Err(failure) => return Err(failure),
            }
        }
        Ok(bad)
    }

    /// With `whole`, it reads to the end of a file that has no header, to find every column.
    pub fn survey(&self, file: usize, whole: bool, loader: &dyn Loader) -> Result<Survey, Failure> {
        let (format, mut reader) = self.open(file, loader)?;
        let headless = matches!(format, Format::Json | Format::Xes);
        let (mut rows, mut bytes, mut widest, mut complete) = (Vec::new(), 0, 0, true);
        let bad = Logs::skim(&mut *reader, |row| {
            let room = rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES;
            if room || row.width() > widest {
                bytes += row.cells().map(|cell| cell.len() + 8).sum::<usize>();
                widest = widest.max(row.width());
                rows.push(row.clone());
            }
            complete = room || whole || !headless;
            room || whole && headless
        })?;
        let columns = reader.columns().clone();
        let run = run_candidates(format, &columns, &rows);
        let profile = |(column, name): (usize, &String)| match reader.declared(column) {
            Some(values) => Profile { declared: values.iter().cloned().collect(), ..Profile::default() },
            None => Profile::of(name, column, run.first().copied(), &rows),
        };
        let profiles = columns.iter().enumerate().map(profile).collect();
        Ok(Survey { format, columns, profiles, run, rows: rows.len(), complete, flawed: bad > 0 })
    }

    /// Reads on until a date such as `31/01/2024` shows whether the day comes first.
    pub fn date_order(&self, file: usize, column: usize, loader: &dyn Loader) -> Result<DateOrder, Failure> {
        let (mut order, mut doubted) = (None, false);
        Logs::skim(&mut *self.open(file, loader)?.1, |row| {
            let read = |order| Moment::parse(row.cell(column), order);
            match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
                (Some(_), None) => order = Some(DateOrder::DayFirst),
                (None, Some(_)) => order = Some(DateOrder::MonthFirst),
                (Some(_), Some(_)) if !doubted && !super::time::has_either_order(row.cell(column)) => {
                    order = Some(DateOrder::DayFirst);
                }
                (day_first, _) => doubted |= day_first.is_some(),
            }
            order.is_none()
        })?;
        Ok(order.unwrap_or(DateOrder::Unknown))
    }
}

pub struct Survey {
    pub format: Format,
    pub columns: Columns,
    pub profiles: Vec<Profile>,
    /// The columns that are named like a run column, best first.
    pub run: Vec<usize>,
    /// How many rows were looked at.
    pub rows: usize,
    /// Whether every column has been met.
    pub complete: bool,
    /// Whether some line could not be read.
    pub flawed: bool,
}

fn run_candidates(format: Format, columns: &Columns, rows: &[Row]) -> Vec<usize> {
    let is_switch = |column| rows.iter().all(|row| matches!(Cell::parse(row.cell(column)), Cell::Bool(_)));
    let mut ranked: Vec<(usize, usize)> = (columns.iter().enumerate())
        .filter_map(|(column, name)| Some((names::run_rank(name)?, column)))
        .filter(|&(_, column)| format != Format::Dissertation && !is_switch(column))
        .collect();
    ranked.sort_unstable();
    ranked.truncate(if format == Format::Xes { 1 } else { ranked.len() });
    ranked.into_iter().map(|(_, column)| column).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub time: Option<Timing>,
    /// No two of the rows seen have the same value, and the values look like labels, not readings.
    pub numbers_rows: bool,
    /// Most of its first cells are numbers.
    pub is_numeric: bool,
    /// Its cell in the first row.
    pub first: Vec<u8>,
    pub declared: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Readable(Kind),
    /// Named like a time, and full of digits, but in no form that we know.
    Unreadable,
}

impl Profile {
    fn of(name: &str, column: usize, run: Option<usize>, rows: &[Row]) -> Profile {
        let time = timing(name, column, run, rows);
        let first = &rows[..rows.len().min(TYPE_SAMPLE)];
        let numbers = first.iter().filter(|row| Decimal::parse(row.cell(column)).is_some()).count();
        Profile {
            time,
            first: first.first().map_or(Vec::new(), |row| row.cell(column).to_vec()),
            is_numeric: 2 * numbers > first.len(),
            numbers_rows: numbers_rows(name, column, rows),
            declared: Vec::new(),
        }
    }
}

fn timing(name: &str, column: usize, run: Option<usize>, rows: &[Row]) -> Option<Timing> {
    let given = rows.iter().map(|row| row.cell(column)).filter(|cell| !Cell::parse(cell).is_placeholder());
    let cells: Vec<&[u8]> = given.take(TYPE_SAMPLE).collect();
    let read = |cell| {
        Moment::parse(cell, DateOrder::DayFirst).or_else(|| Moment::parse(cell, DateOrder::MonthFirst))
    };
    let kinds: Vec<Kind> = cells.iter().filter_map(|cell| Some(read(cell)?.kind)).collect();
    let mostly = |kind: &Kind| 2 * kinds.iter().filter(|other| *other == kind).count() > cells.len();
    let kind = [Kind::Date, Kind::TimeOfDay, Kind::Number].into_iter().find(mostly);
    // A `t` that ever falls is more likely a temperature.
    let rising = || {
        let mut last = foldhash::HashMap::default();
        rows.iter().all(|row| {
            let now = read(row.cell(column));
            last.insert((row.section, run.map(|run| row.cell(run))), now).is_none_or(|before| before <= now)
        })
    };
    let named = names::time_rank(name).is_some();
    match kind {
        Some(kind) if named || kind == Kind::Date || name == "t" && rising() => Some(Timing::Readable(kind)),
        None if named
            && !cells.is_empty()
            && cells.iter().all(|cell| cell.iter().any(u8::is_ascii_digit)) =>
        {
            Some(Timing::Unreadable)
        }
        _ => None,
    }
}

fn numbers_rows(name: &str, column: usize, rows: &[Row]) -> bool {
    let cells = || rows.iter().map(|row| Cell::parse(row.cell(column)));
    let mut seen = foldhash::HashSet::default();
    if !cells().all(|cell| cell != Cell::EMPTY && seen.insert(cell)) {
        return false;
    }
    let whole = cells().all(|cell| matches!(cell, Cell::Number(number) if number.scale() == 0));
    let words = cells().all(|cell| matches!(cell, Cell::Word(_)));
    if names::is_index(name) { whole } else { names::is_id(name) || words || whole && cells().is_sorted() }
}

/// Gives a column the name that an earlier file has for it, where the two differ only in letter case.
pub fn align_names(surveys: &mut [Survey]) {
    let mut spellings = foldhash::HashMap::<String, String>::default();
    for survey in surveys {
        let mut usual =
            |name: &String| spellings.entry(name.to_lowercase()).or_insert_with(|| name.clone()).clone();
        let aligned: Columns = survey.columns.iter().map(&mut usual).collect();
        if aligned.len() == survey.columns.len() {
            survey.columns = aligned;
        }
    }
}
