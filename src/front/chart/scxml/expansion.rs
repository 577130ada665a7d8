//! How large a chart may come to, with its entities written out and every file counted each time that it is read.

use std::sync::LazyLock;

use regex::Regex;

const MAX_BYTES: usize = 128 << 20;
const MAX_TAGS: usize = 1_000_000;
const MAX_FILES: usize = 10_000;
/// How many more entities the XML parser lets one reference bring in.
const MAX_INNER_REFERENCES: usize = 255;

static DECLARATION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"<!ENTITY[^"'>]*("[^"]*"|'[^']*')"#).ok());

#[derive(Default)]
pub struct Expansion {
    files: usize,
    bytes: usize,
    tags: usize,
}

impl Expansion {
    /// Counts one more file, before it is parsed.
    pub fn add(&mut self, text: &str) {
        let tags = |text: &str| text.bytes().filter(|&byte| byte == b'<').count();
        let values = entity_values(text);
        let copies = if values.is_empty() { 0 } else { references(text) };
        let copies =
            copies * if values.iter().any(|value| references(value) > 0) { MAX_INNER_REFERENCES } else { 1 };
        let expanded = |size: &dyn Fn(&str) -> usize| {
            copies
                .saturating_mul(values.iter().map(|value| size(value)).max().unwrap_or(0))
                .saturating_add(size(text))
        };
        self.files += 1;
        self.bytes = self.bytes.saturating_add(expanded(&str::len));
        self.tags = self.tags.saturating_add(expanded(&tags));
    }

    /// The error is the limit that has been passed.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Expansion { files, .. } if *files > MAX_FILES => Err(format!("{MAX_FILES} files")),
            Expansion { bytes, .. } if *bytes > MAX_BYTES => Err(format!("{} MiB", MAX_BYTES >> 20)),
            Expansion { tags, .. } if *tags > MAX_TAGS => Err(format!("{MAX_TAGS} tags")),
            _ => Ok(()),
        }
    }
}

fn entity_values(text: &str) -> Vec<&str> {
    let pattern = text.contains("<!ENTITY").then(|| DECLARATION.as_ref()).flatten();
    let found = pattern.into_iter().flat_map(|pattern| pattern.captures_iter(text));
    found.filter_map(|declaration| Some(declaration.get(1)?.as_str())).collect()
}

/// How often a text names an entity that is not XML's own.
fn references(text: &str) -> usize {
    let is_own =
        |rest: &&str| ["#", "lt;", "gt;", "amp;", "quot;", "apos;"].iter().any(|own| rest.starts_with(own));
    text.split('&').skip(1).filter(|rest| !is_own(rest)).count()
}
