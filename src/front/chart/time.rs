//! Lengths of time, as delays and options spell them.

use std::fmt;
use std::str::FromStr;

/// Each unit in microseconds, longest first.
const UNITS: [(&str, u64); 6] = [
    ("d", 86_400_000_000),
    ("h", 3_600_000_000),
    ("m", 60_000_000),
    ("s", 1_000_000),
    ("ms", 1000),
    ("us", 1),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration {
    pub microseconds: u64,
}

impl Duration {
    /// A `delay`, where interpreters take a bare number for milliseconds.
    pub(super) fn of_delay(text: &str) -> Option<Duration> {
        text.parse().or_else(|_| format!("{text}ms").parse()).ok()
    }

    /// The time that a word such as `+10ms` lets pass in a simulation.
    pub(super) fn of_pause(word: &str) -> Option<Duration> {
        Duration::of_delay(word.strip_prefix('+')?)
    }

    /// The longest time that both are multiples of.
    pub(super) fn common(self, other: Duration) -> Duration {
        match other.microseconds {
            0 => self,
            divisor => other.common(Duration { microseconds: self.microseconds % divisor }),
        }
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = UNITS.iter().find(|(name, _)| text.trim()[number.len()..].eq_ignore_ascii_case(name));
        let amount = number.trim().parse::<f64>().ok().filter(|amount| (0.0..1e13).contains(amount));
        match (amount, unit) {
            (Some(amount), Some((_, unit))) => {
                Ok(Duration { microseconds: (amount * *unit as f64).round() as u64 })
            }
            _ => Err("expected a time such as 1s, 0.5s or 250ms".to_owned()),
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fits = |(_, unit): &&(&str, u64)| self.microseconds.is_multiple_of(*unit);
        let (name, unit) = UNITS[3..].iter().find(fits).unwrap_or(&UNITS[5]);
        write!(f, "{}{name}", self.microseconds / unit)
    }
}
