//! Works out how a table was saved: its delimiter, the line of its header, and its decimal mark.

use std::collections::{BTreeMap, BTreeSet};

use super::Row;
use super::fields::Fields;
use crate::front::traces::cell::Cell;
use crate::front::traces::input::Input;
use crate::front::traces::names;

/// In order of preference.
const DELIMITERS: [u8; 4] = *b"\t;,|";

const SAMPLE_ROWS: usize = 200;

/// How many rows may stand above the header.
const MAX_PREAMBLE: usize = 40;

const UNITS: &[&str] = &[
    "-", "%", "s", "ms", "us", "µs", "ns", "sec", "min", "h", "m", "mm", "cm", "km", "m/s", "km/h", "g",
    "kg", "°C", "°F", "degC", "deg", "rad", "V", "mV", "mA", "kW", "kWh", "Hz", "rpm", "Pa", "kPa", "bar",
    "psi", "Nm",
];

pub struct Layout {
    pub delimiter: u8,
    pub header_line: u64,
    /// The first line above the header that is not blank.
    pub title_line: Option<u64>,
    pub units_line: Option<u64>,
    /// How many fields most rows have, empty ones at their end included.
    pub width: usize,
    pub decimal_comma: bool,
}

impl Layout {
    pub fn of(head: &[u8]) -> Layout {
        let mut best = (b',', sample(head, b','));
        let mut best_score = 0;
        for delimiter in DELIMITERS {
            let rows = sample(head, delimiter);
            let (width, count) = usual_width(&rows);
            // A delimiter that the header lacks belongs to the values.
            let splits_names =
                rows.iter().take(MAX_PREAMBLE).any(|row| row.cells.len() > 1 && names_columns(row));
            let score = count + if splits_names { SAMPLE_ROWS } else { 0 };
            if width > 1 && score > best_score {
                (best, best_score) = ((delimiter, rows), score);
            }
        }
        if best_score == 0 {
            // Blanks are part of a value, unless they set a column of numbers apart on every line.
            let rows = sample(head, b' ');
            let (width, count) = usual_width(&rows);
            let is_even = width > 1 && count == rows.iter().filter(|row| filled(row) > 0).count();
            if is_even && heads_numbers(&rows[0], &rows[1..]) {
                best = (b' ', rows);
            }
        }
        let (delimiter, rows) = best;
        let width = usual_width(&rows).0;
        let (above, table) = rows.split_at(header_index(&rows, width));
        let data = table.get(1..).unwrap_or_default();
        let marks = |mark| data.iter().flat_map(Row::cells).any(|cell| is_decimal_with(mark, cell));
        Layout {
            delimiter,
            header_line: table.first().map_or(1, |row| row.line),
            title_line: above.iter().find(|row| filled(row) > 0).map(|row| row.line),
            units_line: units_line(data),
            width,
            decimal_comma: delimiter != b',' && marks(b',') && !marks(b'.'),
        }
    }
}

fn sample(head: &[u8], delimiter: u8) -> Vec<Row> {
    let (mut input, mut row, mut rows) = (Input::of(head), Row::default(), Vec::new());
    let mut fields = Fields::new(delimiter);
    while rows.len() < SAMPLE_ROWS {
        match fields.read(&mut input, &mut row) {
            Ok(true) => rows.push(row.clone()),
            Ok(false) => break,
            Err(_) => {}
        }
    }
    rows
}

pub fn filled(row: &Row) -> usize {
    row.cells().filter(|cell| !cell.is_empty()).count()
}

/// The most common number of fields, and how many rows have it.
fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| filled(row) > 0) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((1, 0))
}

/// Whether a row could be a header: it has only words, and none twice.
fn names_columns(row: &Row) -> bool {
    let mut seen = BTreeSet::new();
    let is_name = |cell| matches!(Cell::parse(cell), Cell::Word(_)) && seen.insert(cell);
    filled(row) > 0 && row.cells().filter(|cell| !cell.is_empty()).all(is_name)
}

pub fn has_run(row: &Row) -> bool {
    row.cells().any(|cell| names::run_rank(&String::from_utf8_lossy(cell)).is_some())
}

/// Whether a row has a name above a column of numbers or booleans.
fn heads_numbers(row: &Row, below: &[Row]) -> bool {
    let below = || below.iter().filter(|row| filled(row) > 0);
    let is_typed = |column| below().all(|row| !matches!(Cell::parse(row.cell(column)), Cell::Word(_)));
    below().next().is_some()
        && row
            .cells()
            .enumerate()
            .any(|(column, name)| !Cell::parse(name).is_placeholder() && is_typed(column))
}

fn header_index(rows: &[Row], width: usize) -> usize {
    let top = &rows[..rows.len().min(MAX_PREAMBLE)];
    let is_title = |row: &Row| {
        let comment = row.cell(0).starts_with(b"#") && row.cells.len() != width;
        let alone = filled(row) == 1 && !row.cell(0).is_empty();
        filled(row) == 0 || comment || alone && top.iter().any(|other| filled(other) > 1) && width > 1
    };
    let first =
        top.iter().position(|row| !is_title(row)).or_else(|| rows.iter().position(|row| filled(row) > 0));
    let Some(first) = first else { return rows.len() };
    // Details of an export, or a title with a delimiter in it, stand above a better row of names.
    let outranks_first = |index: usize| {
        let (row, set_apart) = (&top[index], filled(&top[index - 1]) == 0);
        let fuller = top[first..index].iter().all(|above| filled(above) < filled(row));
        let typed = !has_run(&rows[first]) && heads_numbers(row, &rows[index + 1..]);
        let marked = set_apart || has_run(row) && !has_run(&rows[first]);
        let sentence = width == 1 && index == first + 2 && rows[first].cell(0).contains(&b' ');
        let reasons =
            [marked && (fuller || typed), typed && rows[first].cells.len() != width, set_apart && sentence];
        names_columns(row) && row.cells.len() == width && reasons.contains(&true)
    };
    (first + 1..top.len()).find(|&index| outranks_first(index)).unwrap_or(first)
}

/// The line of a first row that only gives the units of columns of numbers.
fn units_line(data: &[Row]) -> Option<u64> {
    let [first, second, ..] = data else { return None };
    let is_unit = |cell: &[u8]| {
        matches!(cell, [] | [b'(', .., b')'] | [b'[', .., b']'])
            || UNITS.iter().any(|unit| unit.as_bytes() == cell)
    };
    let above_number =
        |(unit, below): (&[u8], _)| !unit.is_empty() && matches!(Cell::parse(below), Cell::Number(_));
    (first.cells().all(is_unit) && first.cells().zip(second.cells()).any(above_number)).then_some(first.line)
}

/// The digits before and after `mark`, if the cell is a number whose thousands may be grouped.
fn split_number(mark: u8, cell: &[u8]) -> Option<(String, &str)> {
    let text = str::from_utf8(cell).ok()?;
    let (whole, fraction) = text.split_once(char::from(mark)).unwrap_or((text, "0"));
    let grouping = [if mark == b',' { '.' } else { ',' }, ' ', '\u{a0}', '\u{202f}'];
    let groups: Vec<&str> = whole.strip_prefix('-').unwrap_or(whole).split(grouping).collect();
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let grouped =
        groups.len() == 1 || groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    (grouped && digits(fraction) && groups.into_iter().all(digits))
        .then(|| (whole.replace(grouping, ""), fraction))
}

/// Whether `mark` can only be a decimal mark in this cell, as in `12,5` but not in `1,250`.
fn is_decimal_with(mark: u8, cell: &[u8]) -> bool {
    let other = if mark == b',' { b'.' } else { b',' };
    let below_one = matches!(cell, [b'0', ..] | [b'-', b'0', ..]);
    cell.contains(&mark)
        && split_number(mark, cell).is_some()
        && (below_one || split_number(other, cell).is_none())
}

/// `1.234,5` as `1234.5`. `None` if the cell is no such number, or is plain digits.
pub fn with_decimal_point(cell: &[u8]) -> Option<String> {
    if cell.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let (whole, fraction) = split_number(b',', cell)?;
    Some(if cell.contains(&b',') { format!("{whole}.{fraction}") } else { whole })
}
