//! Text in pictures: wrapped, cut to size, and measured without a font at hand.

use crate::report::text::printable;

/// All of these have Helvetica's widths.
pub const FONT_FAMILY: &str = "Helvetica, Arial, 'Liberation Sans', Arimo, sans-serif";

const WRAP_AT: usize = 36;
/// A last line may be this much longer, so that a few letters get no line of their own.
const WRAP_SLACK: usize = 6;
const MAX_LINES_PER_ENTRY: usize = 5;
const MAX_LINES: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Font {
    Name,
    Detail,
}

impl Font {
    pub fn size(self) -> i32 {
        match self {
            Font::Name => 13,
            Font::Detail => 11,
        }
    }

    pub fn line_height(self) -> i32 {
        self.size() + 4
    }

    pub fn width(self, text: &str) -> i32 {
        let boldness = if self == Font::Name { 112 } else { 102 };
        text.chars().map(advance).sum::<i32>() * self.size() * boldness / 10_000 + 1
    }
}

/// At least the width of a character, in hundredths of the font's size, in Helvetica and in DejaVu Sans,
/// which many Linux systems fall back on.
fn advance(character: char) -> i32 {
    match character {
        'i' | 'j' | 'l' | '\'' => 29,
        ' ' | ',' | '.' | '/' | ':' | ';' | 'I' | '\\' | '|' => 34,
        '(' | ')' | '[' | ']' | '-' | '!' | 'f' | 'r' | 't' => 41,
        'c' | 's' | 'z' | '_' | '"' | '*' | '`' | '?' => 55,
        'm' | 'M' | '%' => 95,
        'W' | '@' => 102,
        'w' | '#' | '&' | '+' | '<' | '=' | '>' | '^' | '~' => 84,
        'A' | 'B' | 'E' | 'F' | 'J' | 'K' | 'L' | 'P' | 'S' | 'T' | 'V' | 'X' | 'Y' | 'Z' => 70,
        'A'..='Z' => 78,
        '\0'..='\x7f' => 63,
        '\u{80}'..='\u{24f}' => 78,
        '\u{250}'..='\u{ffff}' => 102,
        _ => 130,
    }
}

#[derive(Debug, Default)]
pub struct Caption {
    pub lines: Vec<(Font, String)>,
    pub width: i32,
    pub height: i32,
}

impl Caption {
    /// The labels of an arrow that stands for several.
    pub fn alternatives<'a>(labels: impl IntoIterator<Item = &'a String>) -> Self {
        let mut labels: Vec<String> = labels.into_iter().cloned().collect();
        if labels.len() > 1 {
            labels.iter_mut().filter(|label| label.is_empty()).for_each(|label| *label = "(no event)".into());
            labels[1..].iter_mut().for_each(|label| label.insert_str(0, "or "));
        }
        Caption::new("", &labels)
    }

    /// An empty name takes no line.
    pub fn new<'a>(name: &str, details: impl IntoIterator<Item = &'a String>) -> Self {
        let mut lines: Vec<_> = wrap(name).into_iter().map(|line| (Font::Name, line)).collect();
        let mut details = details.into_iter();
        while lines.len() < MAX_LINES
            && let Some(detail) = details.next()
        {
            lines.extend(wrap(detail).into_iter().map(|line| (Font::Detail, line)));
        }
        if let more @ 1.. = details.count() {
            lines.push((Font::Detail, format!("… and {more} more")));
        }
        Caption {
            width: lines.iter().map(|(font, line)| font.width(line)).max().unwrap_or(0),
            height: lines.iter().map(|(font, _)| font.line_height()).sum(),
            lines,
        }
    }
}

fn wrap(text: &str) -> Vec<String> {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let characters: Vec<char> = printable(&words).chars().collect();
    let (mut rest, mut lines) = (&characters[..], Vec::new());
    while !rest.is_empty() && lines.len() < MAX_LINES_PER_ENTRY {
        let after = |breaks: &str| {
            (WRAP_AT / 3..WRAP_AT).rev().find(|&index| breaks.contains(rest[index])).map(|index| index + 1)
        };
        let before_guard = || (4..WRAP_AT).find(|&index| rest[index..].starts_with(&[' ', '[']));
        let length = match rest.len() {
            short if short <= WRAP_AT + WRAP_SLACK => short,
            _ => before_guard()
                .or_else(|| [" ", ",(&|=", "._/"].into_iter().find_map(after))
                .unwrap_or(WRAP_AT),
        };
        lines.push(rest[..length].iter().collect::<String>().trim().to_owned());
        rest = &rest[length..];
    }
    if let Some(last) = lines.last_mut().filter(|_| !rest.is_empty()) {
        last.push('…');
    }
    lines
}
