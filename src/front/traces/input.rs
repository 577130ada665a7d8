//! Opens a log as a stream of lines, and points diagnostics at them.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use super::cell::shown;
use super::codes;
use crate::diagnostic::Diagnostic;
use crate::front::{Context, Loader};
use crate::source::Span;

/// The longest line, record or XML tag.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: usize = 64 << 10;

/// How many bytes of a line a diagnostic shows on each side of what it points at.
const EXCERPT_MARGIN: usize = 200;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

type Stream = Box<dyn Read + Send>;

/// A log's text, unzipped, in UTF-8 and with `\n` for every line end.
pub struct Input {
    text: BufReader<Stream>,
    /// How many line ends have been consumed.
    lines: u64,
}

impl Input {
    /// Also gives the start of the text, in whole lines where it has any.
    pub fn open(
        loader: &dyn Loader,
        path: &Path,
        encoding: Option<&'static Encoding>,
    ) -> io::Result<(Input, Vec<u8>)> {
        let (magic, mut stream) = peek(loader.open(path)?, GZIP_MAGIC.len())?;
        if magic == GZIP_MAGIC {
            stream = Box::new(MultiGzDecoder::new(stream));
        }
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        let stream = LineEnds { inner: decoding.build(stream), after_return: false };
        let (mut head, stream) = peek(Box::new(stream), HEAD_BYTES)?;
        if head.len() == HEAD_BYTES
            && let Some(end) = head.iter().rposition(|&byte| byte == b'\n')
        {
            head.truncate(end + 1);
        }
        Ok((Input { text: BufReader::with_capacity(HEAD_BYTES, stream), lines: 0 }, head))
    }

    pub fn of(text: &[u8]) -> Input {
        Input { text: BufReader::new(Box::new(Cursor::new(text.to_vec()))), lines: 0 }
    }

    /// The number of the line that the next byte is on.
    pub fn line(&self) -> u64 {
        self.lines + 1
    }

    /// Reads a line that is still to come. One past the end is empty.
    pub fn skip_to(&mut self, line: u64) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        while self.line() <= line {
            text.clear();
            if !self.append_line(&mut text)? {
                break;
            }
        }
        Ok(text)
    }

    /// Adds the next line to `out`, without its end. False at the end of the file.
    pub fn append_line(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let room = MAX_RECORD_BYTES.saturating_sub(out.len()) as u64;
        let length = (&mut self.text).take(room).read_until(b'\n', out)?;
        if out.len() >= MAX_RECORD_BYTES {
            return Err(too_long(self.line(), MAX_RECORD_BYTES));
        }
        if length > 0 {
            out.pop_if(|byte| *byte == b'\n');
            self.lines += 1;
        }
        Ok(length > 0)
    }
}

pub fn too_long(line: u64, bytes: usize) -> io::Error {
    io::Error::other(format!("the row at line {line} is longer than {} MiB", bytes >> 20))
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(out)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.text.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.lines += self.text.buffer().iter().take(length).filter(|&&byte| byte == b'\n').count() as u64;
        self.text.consume(length);
    }
}

fn peek(mut stream: Stream, length: usize) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    (&mut stream).take(length as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// Turns `\r\n` and `\r` into `\n`.
struct LineEnds<R> {
    inner: R,
    after_return: bool,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.inner.read(out)?;
            if length == 0 || !(self.after_return || out[..length].contains(&b'\r')) {
                return Ok(length);
            }
            let mut kept = 0;
            for index in 0..length {
                let byte = out[index];
                out[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// A diagnostic about a line. Logs are not kept, so its excerpt is fetched when it is reported.
#[derive(Clone, Debug)]
pub struct Remark {
    pub diagnostic: Diagnostic,
    pub line: u64,
    /// The text to underline, if the line has it; else the whole line is.
    pub culprit: Vec<u8>,
}

impl Remark {
    pub fn at(line: u64, diagnostic: Diagnostic) -> Box<Remark> {
        Remark::on(line, b"", diagnostic)
    }

    pub fn on(line: u64, culprit: &[u8], diagnostic: Diagnostic) -> Box<Remark> {
        Box::new(Remark { diagnostic, line, culprit: culprit.to_vec() })
    }
}

/// Why a reader has no row.
#[derive(Debug)]
pub enum Failure {
    /// Reading may go on.
    Line(Box<Remark>),
    File(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::File(error)
    }
}

impl From<Box<Remark>> for Failure {
    fn from(remark: Box<Remark>) -> Self {
        Failure::Line(remark)
    }
}

/// A name or a value as text, with one spelling for each accented letter.
pub fn text(bytes: &[u8], line: u64) -> Result<String, Box<Remark>> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.trim().nfc().collect()),
        Err(_) => Err(not_unicode(bytes, line)),
    }
}

pub fn not_unicode(bytes: &[u8], line: u64) -> Box<Remark> {
    let error = Diagnostic::error(codes::ENCODING, format!("`{}` is not UTF-8", shown(bytes)));
    Remark::on(line, bytes, error.hint("name the file's encoding, as in `--encoding windows-1252`"))
}

/// Reports remarks, each with the index of its file, reading each file once for their excerpts.
pub fn report(
    mut remarks: Vec<(usize, Remark)>,
    paths: &[PathBuf],
    encoding: Option<&'static Encoding>,
    cx: &mut Context,
) {
    remarks.sort_by_key(|(file, remark)| (*file, remark.line));
    for remarks in remarks.chunk_by(|one, other| one.0 == other.0) {
        let path = &paths[remarks[0].0];
        let mut input = Input::open(cx.loader, path, encoding).map_or_else(|_| Input::of(b""), |open| open.0);
        let mut line = Vec::new();
        for (_, remark) in remarks {
            if input.line() <= remark.line {
                line = input.skip_to(remark.line).unwrap_or_default();
            }
            let (excerpt, range) = excerpt(&line, &remark.culprit);
            let file = cx.sources.add_excerpt(path.display().to_string(), remark.line, &excerpt);
            cx.diagnostics.push(remark.diagnostic.clone().label(Span::new(file, range), ""));
        }
    }
}

fn excerpt(line: &[u8], culprit: &[u8]) -> (String, std::ops::Range<usize>) {
    let printable = |bytes| {
        String::from_utf8_lossy(bytes)
            .replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
    };
    let (line, culprit) = (printable(line), printable(culprit));
    let stands_alone = |&start: &usize| {
        !line[..start].ends_with(char::is_alphanumeric)
            && !line[start + culprit.len()..].starts_with(char::is_alphanumeric)
    };
    let found = line.match_indices(&culprit).map(|(start, _)| start).find(stands_alone);
    let range = found.filter(|_| !culprit.is_empty()).map_or(0..line.len(), |at| at..at + culprit.len());
    let end = line.floor_char_boundary(range.end.min(range.start + EXCERPT_MARGIN));
    let from = line.floor_char_boundary(range.start.saturating_sub(EXCERPT_MARGIN));
    let to = line.floor_char_boundary(end + EXCERPT_MARGIN);
    (line[from..to].to_owned(), range.start - from..end - from)
}
