//! From a place in a text to the symbols that the name there may mean.

use std::ops::Range;
use std::path::Path;

use super::{Reach, Symbol};

/// No more of a dotted path than this is followed.
const MAX_QUALIFIERS: usize = 8;

/// The name at an offset, and its declarations: one, unless the text alone cannot tell them apart.
pub fn look_up<'a>(
    symbols: &'a [Symbol],
    path: &Path,
    text: &str,
    offset: usize,
) -> Option<(Range<usize>, Vec<&'a Symbol>)> {
    Finder { symbols, path, text }.at(offset, MAX_QUALIFIERS)
}

struct Finder<'a, 't> {
    symbols: &'a [Symbol],
    path: &'t Path,
    text: &'t str,
}

impl<'a> Finder<'a, '_> {
    fn at(&self, offset: usize, qualifiers: usize) -> Option<(Range<usize>, Vec<&'a Symbol>)> {
        spellings(self.text, offset).into_iter().find_map(|range| {
            let name = self.text[range.clone()].replace("\\_", "_");
            let named: Vec<&Symbol> = self.symbols.iter().filter(|symbol| symbol.name == name).collect();
            let owner = self.owner_before(range.start, qualifiers);
            let distance = |symbol: &Symbol| self.distance(symbol, range.start, owner);
            let least = named.iter().filter_map(|symbol| distance(symbol)).min()?;
            Some((
                range.clone(),
                named.into_iter().filter(|symbol| distance(symbol) == Some(least)).collect(),
            ))
        })
    }

    /// In `peer.Send`, the entity of `peer`.
    fn owner_before(&self, start: usize, qualifiers: usize) -> Option<&'a Symbol> {
        let before = self.text[..start].strip_suffix('.')?;
        let (_, found) = self.at(before.len(), qualifiers.checked_sub(1)?)?;
        let owner = found.first()?.owner.as_ref()?;
        self.symbols.iter().find(|symbol| symbol.name == *owner && symbol.reach == Reach::Global)
    }

    /// The less, the likelier it is that the symbol is meant at the offset.
    fn distance(&self, symbol: &Symbol, offset: usize, owner: Option<&Symbol>) -> Option<(u8, usize)> {
        let holds =
            |symbol: &Symbol, part: &Range<usize>| symbol.source.path == self.path && part.contains(&offset);
        Some(match &symbol.reach {
            _ if holds(symbol, &symbol.name_range) => (0, 0),
            Reach::Member(part) if owner.is_some_and(|owner| owner.extent == *part) => (1, 0),
            Reach::Member(part) | Reach::Local(part) if holds(symbol, part) => (2, part.len()),
            // A file's own definition hides a name of the design.
            Reach::Global => (3, usize::from(symbol.source.path != self.path)),
            Reach::Member(part) => {
                let around = self
                    .symbols
                    .iter()
                    .filter(|outer| holds(outer, &outer.extent) && outer.extent.contains(&part.start));
                (4, around.map(|outer| outer.extent.len()).min().unwrap_or(usize::MAX))
            }
            Reach::Local(_) => return None,
        })
    }
}

/// What the name at an offset may be, likeliest first: a quoted text; a word with its Z decorations,
/// or with fewer of them; a dotted event.
fn spellings(text: &str, offset: usize) -> Vec<Range<usize>> {
    let line_start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let quoted = text[line_start..offset].matches('"').count() % 2 == 1;
    let quoted = text[..offset].rfind('"').zip(text[offset..].find('"')).filter(|_| quoted);
    let word = word_at(text, offset, "_");
    let decorations =
        text[word.end..].chars().take_while(|character| "'?!".contains(*character)).take(3).count();
    let decorated = (0..=decorations).rev().map(|count| word.start..word.end + count);
    let quoted = quoted.map(|(open, close)| open + 1..offset + close);
    quoted
        .into_iter()
        .chain(decorated)
        .chain([word_at(text, offset, "_.-")])
        .filter(|range| !range.is_empty())
        .collect()
}

/// LaTeX writes an underscore as `\_`.
pub fn word_at(text: &str, offset: usize, joiners: &str) -> Range<usize> {
    let belongs = |&(at, character): &(usize, char)| {
        character.is_alphanumeric() || joiners.contains(character) || text[at..].starts_with("\\_")
    };
    let start = text[..offset].char_indices().rev().take_while(belongs).last().map_or(offset, |(at, _)| at);
    let after = text[offset..].char_indices().map(|(at, character)| (offset + at, character));
    start..after.into_iter().find(|it| !belongs(it)).map_or(text.len(), |(at, _)| at)
}
