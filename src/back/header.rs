//! Comments, and the one that opens every file: what it was made from, and how to check it.

use super::namer::Renaming;
use crate::ir::About;
use crate::ir::core::Omission;

/// The column at which printers break lines where they can.
pub const WIDTH: usize = 100;

/// How a target writes comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comments {
    /// `-- text`, in NuSMV and CSP_M.
    Dashes,
    /// `/* text */`, in Promela.
    Stars,
}

impl Comments {
    /// A whole comment on one line, whatever `text` holds.
    pub fn line(self, text: &str) -> String {
        match self {
            Comments::Dashes => format!("-- {}", self.defuse(text)).trim_end().to_owned(),
            Comments::Stars => format!("/* {} */", self.defuse(text)),
        }
    }

    /// The text on one line, with nothing that opens or closes a comment or hides what follows.
    fn defuse(self, text: &str) -> String {
        let is_hidden = |c: char| {
            c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
        };
        let pieces = text.split(is_hidden).map(str::trim).filter(|piece| !piece.is_empty());
        let text = pieces.collect::<Vec<_>>().join(" ");
        match self {
            Comments::Dashes => text,
            Comments::Stars => text.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /"),
        }
    }

    fn block(self, lines: &[String]) -> String {
        let (open, margin, close) = match self {
            Comments::Dashes => ("", "--", ""),
            Comments::Stars => ("/*\n", " *", " */\n"),
        };
        let lines = lines.iter().map(|line| format!("{margin} {line}").trim_end().to_owned() + "\n");
        format!("{open}{}{close}", lines.collect::<String>())
    }
}

pub struct Header<'a> {
    pub about: &'a About,
    pub renamed: &'a [Renaming],
    pub omitted: &'a [Omission],
    /// The commands that check the file. `FILE` stands for it, so that its bytes do not depend on its name.
    pub commands: &'a [String],
    /// Paragraphs on how to read the result.
    pub reading: &'a [String],
}

impl Header<'_> {
    /// The comment, ending in a line break.
    pub fn print(&self, comments: Comments) -> String {
        let About { name, files, bounds, notes, .. } = self.about;
        let mut page = Page { comments, lines: Vec::new() };
        let from = if files.is_empty() { String::new() } else { format!(" from {}", files.join(", ")) };
        page.wrap("", "", &format!("{name}, translated{from} by spectrans."));
        page.list("Bounds:", bounds.iter().map(ToString::to_string));
        notes.iter().for_each(|note| page.paragraph(note));
        page.list(
            "Renamed:",
            self.renamed.iter().map(|name| format!("\"{}\" is {}", name.source, name.target)),
        );
        page.list(
            "Not checked by this file:",
            self.omitted.iter().map(|omission| format!("{}: {}", omission.name, omission.reason)),
        );
        page.list("To check this file, with its name for FILE:", self.commands.iter().cloned());
        self.reading.iter().for_each(|paragraph| page.paragraph(paragraph));
        comments.block(&page.lines)
    }
}

struct Page {
    comments: Comments,
    lines: Vec<String>,
}

impl Page {
    fn paragraph(&mut self, text: &str) {
        self.lines.push(String::new());
        self.wrap("", "", text);
    }

    fn list(&mut self, title: &str, items: impl ExactSizeIterator<Item = String>) {
        if items.len() > 0 {
            self.paragraph(title);
            items.for_each(|item| self.wrap("  ", "    ", &item));
        }
    }

    fn wrap(&mut self, first_indent: &str, indent: &str, text: &str) {
        let text = self.comments.defuse(text);
        let mut words = text.split(' ');
        let mut line = format!("{first_indent}{}", words.next().unwrap_or_default());
        for word in words {
            if line.chars().count() + word.chars().count() + "--  ".len() > WIDTH {
                self.lines.push(std::mem::replace(&mut line, indent.to_owned()));
            } else {
                line.push(' ');
            }
            line.push_str(word);
        }
        self.lines.push(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_comment() {
        assert_eq!(Comments::Dashes.line("a\r\n  INIT FALSE\u{2028}b"), "-- a INIT FALSE b");
        assert_eq!(Comments::Stars.line("*/ c_code /*/ *\\\n/"), "/* * / c_code / * / *\\ / */");
    }
}
