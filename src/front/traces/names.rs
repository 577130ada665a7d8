//! What people usually call the columns that are not variables.

/// Best first, and without case or punctuation.
const RUNS: &[&str] = &[
    "caseconceptname",
    "run",
    "runid",
    "trace",
    "traceid",
    "case",
    "caseid",
    "runno",
    "runnumber",
    "runname",
    "traceno",
    "tracenumber",
    "caseno",
    "casenumber",
    "execution",
    "executionid",
    "episode",
    "episodeid",
    "trial",
    "trialid",
    "sessionid",
];

const TIMES: &[&str] = &[
    "timetimestamp",
    "timestamp",
    "datetime",
    "time",
    "ts",
    "eventtime",
    "logtime",
    "simtime",
    "unixtime",
    "completetimestamp",
    "elapsed",
    "elapsedtime",
    "uptime",
    "millis",
    "date",
];

const TIME_UNITS: &[&str] =
    &["", "s", "sec", "secs", "seconds", "ms", "millis", "us", "µs", "ns", "min", "utc"];

const IDS: &[&str] = &["id", "uuid", "guid", "index", "idx", "row", "line", "seq", "no", "nr", "instance"];

fn squeezed(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// How good a name this is for the run column; lower is better.
pub fn run_rank(name: &str) -> Option<usize> {
    let name = squeezed(name);
    RUNS.iter().position(|usual| *usual == name)
}

/// How good a name this is for the time column; lower is better. It may end in a unit.
pub fn time_rank(name: &str) -> Option<usize> {
    let name = squeezed(name);
    TIMES.iter().position(|usual| name.strip_prefix(usual).is_some_and(|unit| TIME_UNITS.contains(&unit)))
}

/// Whether its last word is `id` or the like.
pub fn is_id(name: &str) -> bool {
    let last = name.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
    IDS.contains(&&*last.to_lowercase()) || name.ends_with("Id") || name.ends_with("ID")
}

/// The name that a column with an empty header gets.
pub fn unnamed(index: usize) -> String {
    format!("column {}", index + 1)
}

/// Whether it is the index that a data frame or a spreadsheet writes before the first column.
pub fn is_index(name: &str) -> bool {
    name == unnamed(0) || name == "Unnamed: 0" || name == "#"
}

/// The name that is spelled as given, or else the only one that differs in letter case alone.
pub fn find<'a>(given: &str, names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let (given, lowercase) = (given.trim(), given.trim().to_lowercase());
    let alike: Vec<&String> = names.filter(|name| name.to_lowercase() == lowercase).collect();
    match alike[..] {
        [only] => Some(only),
        _ => alike.into_iter().find(|name| *name == given),
    }
}
