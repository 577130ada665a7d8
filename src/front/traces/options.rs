//! The options that shape the model of a log.

use std::fmt;
use std::str::FromStr;

use encoding_rs::Encoding;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "traces")]
pub struct Options {
    /// The column that tells runs apart, or `none` [default: `run`, `trace`, `case` or the like]
    #[arg(long, value_name = "COLUMN")]
    pub run: Option<String>,

    /// The columns to take as variables [default: all but the run, times and row ids]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub vars: Vec<String>,

    /// Add a variable computed from each row, such as 'hot := temp > 80.5'
    #[arg(long, value_name = "NAME := EXPRESSION")]
    pub derive: Vec<String>,

    /// Give an empty cell the last value that its column had in the same run
    #[arg(long, value_name = "HOW")]
    pub fill: Option<Fill>,

    /// Sort the rows of each run by a column of numbers or times
    #[arg(long, value_name = "COLUMN")]
    pub order: Option<String>,

    /// Keep the rows in the file's order even where time runs backwards
    #[arg(long, conflicts_with = "order")]
    pub file_order: bool,

    /// Read plain text: each line that matches is a row, and each named group a column
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub regex: Vec<String>,

    /// With --regex: a line that matches this ends a run
    #[arg(
        long,
        alias = "run-separator",
        value_name = "PATTERN",
        requires = "regex",
        allow_hyphen_values = true
    )]
    pub separator: Option<String>,

    /// Which rows become one node: time, state, prefix or window=K [default: time]
    #[arg(long, value_name = "HOW")]
    pub merge: Option<Merge>,

    /// The runs were cut off: an obligation that is still open when a run ends is not a failure
    #[arg(long)]
    pub open_ended: bool,

    /// The encoding of logs with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, windows-1252 or shift_jis")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Fill {
    Last,
}

/// What two rows must share, beyond their values, to become one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Merge {
    /// Their position in the run.
    #[default]
    Time,
    /// Nothing.
    State,
    /// Everything that came before.
    Prefix,
    /// The last so many valuations, their own included.
    Window(usize),
}

/// Each node keeps its window, so a wider one is better served by `prefix`.
const MAX_WINDOW: usize = 1000;

impl FromStr for Merge {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("window=").map(str::parse)) {
            ("time", _) => Ok(Merge::Time),
            ("state", _) => Ok(Merge::State),
            ("prefix", _) => Ok(Merge::Prefix),
            (_, Some(Ok(width @ 1..=MAX_WINDOW))) => Ok(Merge::Window(width)),
            _ => Err(format!("expected time, state, prefix, or window=K with K from 1 to {MAX_WINDOW}")),
        }
    }
}

impl fmt::Display for Merge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Merge::Time => f.write_str("time"),
            Merge::State => f.write_str("state"),
            Merge::Prefix => f.write_str("prefix"),
            Merge::Window(width) => write!(f, "window={width}"),
        }
    }
}
