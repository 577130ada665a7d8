//! Texts and paths as the protocol has them: lines, UTF-16 columns and URIs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use lsp_types::{Position, Uri};

#[derive(Debug)]
pub struct Text {
    pub content: String,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn new(content: String) -> Self {
        let ends = content.match_indices(['\n', '\r']).filter(|&(at, _)| !content[at..].starts_with("\r\n"));
        Text { line_starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect(), content }
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.content.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.content[self.line_starts[line]..offset].encode_utf16().count() as u32)
    }

    pub fn range(&self, bytes: &Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// A position past the end of its line is at that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return self.content.len() };
        let mut units = 0;
        let is_there = |character: char| {
            units += character.len_utf16();
            matches!(character, '\n' | '\r') || units > position.character as usize
        };
        self.content[start..].find(is_there).map_or(self.content.len(), |length| start + length)
    }
}

/// One stretch of a text replaced by another.
pub struct Edit {
    removed: Range<usize>,
    inserted: usize,
}

impl Edit {
    /// The shortest one that turns `old` into `new`.
    pub fn between(old: &str, new: &str) -> Self {
        let same = |pair: &(u8, u8)| pair.0 == pair.1;
        let head = old.bytes().zip(new.bytes()).take_while(same).count();
        let tail = old.bytes().skip(head).rev().zip(new.bytes().skip(head).rev()).take_while(same).count();
        Edit { removed: head..old.len() - tail, inserted: new.len() - head - tail }
    }

    /// Where a range of the old text is now.
    pub fn moved(&self, range: &Range<usize>) -> Range<usize> {
        let Range { start, end } = self.removed;
        let after = |offset: usize| start + self.inserted + offset.saturating_sub(end);
        let first = if range.start >= end { after(range.start) } else { range.start.min(start) };
        first..first.max(if range.end <= start { range.end } else { after(range.end) })
    }
}

pub fn path_of(uri: &Uri) -> PathBuf {
    let path = uri.path().as_estr().decode().into_string_lossy();
    // On Windows, the path of `file:///C:/a` starts at the drive.
    PathBuf::from(if cfg!(windows) { path.trim_start_matches('/') } else { &path })
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file:///{}", path.trim_start_matches('/').bytes().map(encode).collect::<String>()).parse().ok()
}
