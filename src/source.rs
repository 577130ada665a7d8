//! Source texts, and positions in them.

use std::ops::Range;

use codespan_reporting::files::{self, Files};

/// Identifies a text in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in one text. The default span points nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of what no source spells out.
    pub const NONE: Span = Span { file: FileId(0), start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        if self.file == last.file { Span { end: last.end.max(self.end), ..self } } else { self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_none(self) -> bool {
        self.file == FileId(0)
    }
}

/// A line of a file, shown as `runs.csv:20`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u64,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug)]
struct Text {
    name: String,
    text: std::sync::Arc<str>,
    first_line: u64,
    line_starts: std::sync::OnceLock<Vec<usize>>,
}

impl Text {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| files::line_starts(&self.text).collect())
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset).saturating_sub(1)
    }
}

/// Every text that a run has read.
#[derive(Debug, Default)]
pub struct Sources {
    texts: Vec<Text>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: &str) -> FileId {
        self.add_excerpt(name, 1, text)
    }

    /// Adds a few lines of a file that is too large to keep.
    pub fn add_excerpt(&mut self, name: impl Into<String>, first_line: u64, text: &str) -> FileId {
        let line_starts = std::sync::OnceLock::new();
        self.texts.push(Text { name: name.into(), text: text.into(), first_line, line_starts });
        FileId(self.texts.len() as u32)
    }

    fn get(&self, file: FileId) -> Result<&Text, files::Error> {
        self.texts.get((file.0 as usize).wrapping_sub(1)).ok_or(files::Error::FileMissing)
    }

    /// The first text with this name that starts at its file's first line.
    pub fn named(&self, name: &str) -> Option<FileId> {
        let index = self.texts.iter().position(|text| text.name == name && text.first_line == 1)?;
        Some(FileId(index as u32 + 1))
    }

    pub fn name(&self, file: FileId) -> &str {
        self.get(file).map_or("", |text| &text.name)
    }

    /// A shared handle, so that a parser can hold the text while more files are added.
    pub fn text(&self, file: FileId) -> std::sync::Arc<str> {
        self.get(file).map_or_else(|_| "".into(), |text| text.text.clone())
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.get(span.file).ok().and_then(|text| text.text.get(span.range())).unwrap_or("")
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let text = self.get(span.file).ok()?;
        let line = text.first_line + text.line_index(span.start as usize) as u64;
        Some(Place { file: text.name.clone(), line })
    }
}

impl<'a> Files<'a> for Sources {
    type FileId = FileId;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: FileId) -> Result<&'a str, files::Error> {
        Ok(&self.get(id)?.name)
    }

    fn source(&'a self, id: FileId) -> Result<&'a str, files::Error> {
        Ok(&self.get(id)?.text)
    }

    fn line_index(&'a self, id: FileId, offset: usize) -> Result<usize, files::Error> {
        Ok(self.get(id)?.line_index(offset))
    }

    fn line_number(&'a self, id: FileId, line_index: usize) -> Result<usize, files::Error> {
        Ok(self.get(id)?.first_line as usize + line_index)
    }

    fn line_range(&'a self, id: FileId, line_index: usize) -> Result<Range<usize>, files::Error> {
        let text = self.get(id)?;
        let start_of = |index| text.line_starts().get(index).copied().unwrap_or(text.text.len());
        Ok(start_of(line_index)..start_of(line_index + 1))
    }
}
