//! Gives each variable its type, once all its values are known.

use foldhash::HashMap;

use super::cell::{Cell, is_padded};
use super::codes;
use super::input::Remark;
use super::values::{Meaning, Sighting, Values};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    /// Held as a count of units of so many decimal places.
    Number {
        scale: u32,
    },
    Text,
}

/// One value of a variable. They are ordered as the model lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// 0 or 1 for a boolean, and units for a number.
    Scalar(i64),
    /// An index into the words.
    Word(u32),
}

#[derive(Clone, Debug)]
pub struct Domain {
    pub name: String,
    pub sort: Sort,
    /// All the values of text; for other sorts, the placeholders. Declared ones come first.
    pub words: Vec<String>,
    /// For each of the variable's [`Values`].
    pub entries: Vec<Entry>,
}

fn is_placeholder(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Word(word) if Cell::Word(word.as_bytes()).is_placeholder())
}

fn scalar(meaning: &Meaning, sort: Sort) -> Option<i64> {
    match (meaning, sort) {
        (Meaning::Bool(value), Sort::Bool) => Some(i64::from(*value)),
        (Meaning::Number(number), Sort::Number { scale }) => number.units_at(scale)?.try_into().ok(),
        _ => None,
    }
}

impl Domain {
    pub fn new(name: &str, values: &Values) -> Domain {
        let proper = || values.list.keys().filter(|meaning| !is_placeholder(meaning));
        let scales =
            proper().map(|meaning| if let Meaning::Number(number) = meaning { number.scale() } else { 0 });
        let sort = [Sort::Number { scale: scales.max().unwrap_or(0) }, Sort::Bool]
            .into_iter()
            .find(|&sort| proper().all(|meaning| scalar(meaning, sort).is_some()))
            .unwrap_or(Sort::Text);
        let mut entries = vec![Entry::Scalar(0); values.list.len()];
        let mut words = Vec::new();
        for (index, (meaning, sighting)) in values.list.iter().enumerate() {
            match scalar(meaning, sort) {
                Some(scalar) => entries[index] = Entry::Scalar(scalar),
                None => words.push((sighting.place.map(|_| &sighting.text), index)),
            }
        }
        words.sort_unstable();
        for (rank, &(_, index)) in words.iter().enumerate() {
            entries[index] = Entry::Word(rank as u32);
        }
        let words = words.into_iter().map(|(_, index)| values.list[index].text.clone()).collect();
        Domain { name: name.to_owned(), sort, words, entries }
    }

    /// What the user may not expect of how a column of text was read, each with its file.
    pub fn doubts(&self, values: &Values) -> Vec<(usize, Remark)> {
        let remark = |(sighting, diagnostic): (&Sighting, Diagnostic)| {
            let (file, line) = sighting.place?;
            Some((file, *Remark::on(line, sighting.text.as_bytes(), diagnostic)))
        };
        if self.sort != Sort::Text {
            return Vec::new();
        }
        [self.spoiler(values), self.look_alike(values)].into_iter().flatten().filter_map(remark).collect()
    }

    /// The value that makes text of what looks like a column of numbers.
    fn spoiler<'a>(&self, values: &'a Values) -> Option<(&'a Sighting, Diagnostic)> {
        let proper = values.list.iter().filter(|(meaning, _)| !is_placeholder(meaning)).map(|entry| entry.1);
        let (numbers, words): (Vec<&Sighting>, Vec<&Sighting>) =
            proper.partition(|value| matches!(Cell::parse(value.text.as_bytes()), Cell::Number(_)));
        let Some(word) = words.first() else {
            let longest = numbers.into_iter().max_by_key(|number| number.text.len())?;
            let message =
                format!("`{}` is read as text, since its numbers need more than 18 digits", self.name);
            return Some((
                longest,
                Diagnostic::warning(codes::READ_AS, message).hint("`--derive` can compare them"),
            ));
        };
        let numeral = |value: &&Sighting| {
            value.text.contains(char::is_numeric)
                && !value.text.contains(|letter: char| letter.is_alphabetic() || letter == '[')
        };
        let grouped =
            words.iter().all(|word| numeral(word) && (!numbers.is_empty() || word.text.contains(',')));
        if words.iter().any(|word| is_padded(word.text.as_bytes()))
            || !grouped && numbers.len() <= words.len()
        {
            return None;
        }
        let message = format!("`{}` is read as text, since `{}` is not a number", self.name, word.shown());
        let hint = "a number is written like `-1234.5`, with no unit and no separator of thousands";
        Some((word, Diagnostic::warning(codes::READ_AS, message).hint(hint)))
    }

    /// The first value that differs from an earlier one only in case, accents or a full stop.
    fn look_alike<'a>(&self, values: &'a Values) -> Option<(&'a Sighting, Diagnostic)> {
        let mut seen = HashMap::default();
        values.list.values().filter(|value| value.text.chars().count() > 1).find_map(|value| {
            let plain = deunicode::deunicode(&value.text).to_lowercase();
            let plain = plain.trim_matches(|letter: char| letter == '.' || letter.is_control()).to_owned();
            let earlier: &Sighting = seen.insert(plain, value)?;
            let message = format!(
                "`{}` and `{}` are different values of `{}`",
                value.shown(),
                earlier.shown(),
                self.name
            );
            Some((
                value,
                Diagnostic::warning(codes::SIMILAR_VALUES, message)
                    .hint("if they mean the same, spell them alike"),
            ))
        })
    }
}
