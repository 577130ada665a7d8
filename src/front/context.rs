//! What a front end is handed: files to read, and somewhere to complain.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;

use super::codes;
use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::source::{FileId, Sources, Span};

/// The largest file that is read whole. Logs are streamed and have no such limit.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Opens files for the front ends, which do no I/O of their own. A path may be opened many times.
pub trait Loader {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>>;
}

/// Files held in memory, by path.
impl Loader for std::collections::BTreeMap<std::path::PathBuf, String> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        let text = self.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(text.clone())))
    }
}

/// A `host "call" := meaning` line of a `.props` file.
#[derive(Clone, Debug)]
pub struct Host {
    pub call: String,
    pub call_span: Span,
    /// Unparsed: the notation that makes the call reads it.
    pub meaning: Span,
}

/// What the command and the properties tell a front end before it builds the model.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub hosts: Vec<Host>,
    /// Every name that some property spells.
    pub mentioned: BTreeSet<String>,
    /// `--main`: the process or the partial system to take.
    pub main: Option<String>,
    /// The events that `simulate` will send, in order, as typed.
    pub script: Option<Vec<String>>,
}

pub struct Context<'a> {
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub loader: &'a dyn Loader,
    pub bounds: &'a Bounds,
    pub requests: &'a Requests,
}

impl Context<'_> {
    /// Opens a file. `wanted_at` is the include that asks for it, if any.
    pub fn open(&mut self, path: &Path, wanted_at: Span) -> Result<Box<dyn Read + Send>, Reported> {
        self.loader.open(path).map_err(|error| self.unreadable(path, wanted_at, &error))
    }

    pub fn unreadable(&mut self, path: &Path, wanted_at: Span, error: &io::Error) -> Reported {
        let message = format!("cannot read `{}`: {error}", path.display());
        self.diagnostics.fail(Diagnostic::error(codes::UNREADABLE, message).label(wanted_at, "named here"))
    }

    pub fn load_bytes(&mut self, path: &Path, wanted_at: Span) -> Result<Vec<u8>, Reported> {
        let mut bytes = Vec::new();
        let read = self.open(path, wanted_at)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| self.unreadable(path, wanted_at, &error))? as u64 > MAX_TEXT_BYTES {
            let message = format!("`{}` is larger than {} MiB", path.display(), MAX_TEXT_BYTES >> 20);
            let diagnostic = Diagnostic::error(codes::TOO_LARGE, message).label(wanted_at, "named here");
            return Err(self.diagnostics.fail(diagnostic));
        }
        Ok(bytes)
    }

    /// Reads a file as UTF-8, or as its byte-order mark says.
    pub fn load(&mut self, path: &Path, wanted_at: Span) -> Result<FileId, Reported> {
        let bytes = self.load_bytes(path, wanted_at)?;
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        // A lone carriage return ends a line too. Offsets stay as they are in the file.
        let lines: Vec<String> = text.split("\r\n").map(|part| part.replace('\r', "\n")).collect();
        Ok(self.sources.add(path.display().to_string(), &lines.join("\r\n")))
    }
}
