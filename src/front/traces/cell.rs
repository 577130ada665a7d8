//! What the text of one cell stands for.

use super::decimal::Decimal;

/// What loggers and spreadsheets write where they have no number. Each stays a value of its own.
const PLACEHOLDERS: &[&str] = &[
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "-nan",
    "null",
    "none",
    "nil",
    "undefined",
    "missing",
    "unknown",
    "-",
    "--",
    "?",
    "<na>",
    "\\n",
    "#n/a",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
    "#null!",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell<'a> {
    Bool(bool),
    Number(Decimal),
    Word(&'a [u8]),
}

impl<'a> Cell<'a> {
    pub const EMPTY: Cell<'static> = Cell::Word(b"");

    pub fn parse(text: &'a [u8]) -> Self {
        if text.eq_ignore_ascii_case(b"true") {
            Cell::Bool(true)
        } else if text.eq_ignore_ascii_case(b"false") {
            Cell::Bool(false)
        } else if is_padded(text) {
            Cell::Word(text)
        } else {
            Decimal::parse(text).map_or(Cell::Word(text), Cell::Number)
        }
    }

    /// Whether it is empty, or a word such as `NA`, which a column of any type may hold.
    pub fn is_placeholder(self) -> bool {
        matches!(self, Cell::Word(text) if PLACEHOLDERS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())))
    }

    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Cell::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Cell::Number(number) => out.extend_from_slice(number.to_string().as_bytes()),
            Cell::Word(text) => out.extend_from_slice(text),
        }
    }
}

/// Whether it starts like `007`: a code, whose zeros matter.
pub fn is_padded(text: &[u8]) -> bool {
    matches!(text, [b'0', b'0'..=b'9', ..] | [b'-' | b'+', b'0', b'0'..=b'9', ..])
}

/// A cell's text for a message: on one line, and not too long.
pub fn shown(text: &[u8]) -> String {
    const WIDTH: usize = 60;
    let text = String::from_utf8_lossy(text);
    let mut shown = String::new();
    for letter in text.chars().take(WIDTH) {
        if letter.is_control() { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    if text.chars().nth(WIDTH).is_some() {
        shown.push('…');
    }
    shown
}
