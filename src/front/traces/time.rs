//! Reads times, in order to compare them.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::decimal::Decimal;

/// The decimal places that a moment keeps of a number.
const PLACES: u32 = 18;

const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S,%f", "%H:%M:%S%.f", "%H:%M", "%H.%M"];

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    /// The log does not tell. Dates are read day first, and [`Moment::swapped`] is the other reading.
    Unknown,
}

/// Only moments of one kind can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Number,
    TimeOfDay,
    Date,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub kind: Kind,
    /// The whole part, and the fraction.
    ticks: (i64, i64),
}

impl Moment {
    /// A date with no offset is taken to be in UTC, so the machine's time zone never matters.
    pub fn parse(text: &[u8], order: DateOrder) -> Option<Moment> {
        if let Some(number) = Decimal::parse(text) {
            let whole = number.units_at(0)?;
            let fraction = match number.scale() {
                0 => 0,
                _ => number.minus(Decimal::whole(whole))?.units_at(PLACES)?,
            };
            return Some(Moment { kind: Kind::Number, ticks: (whole.try_into().ok()?, fraction as i64) });
        }
        if text.get(4) == Some(&b'-')
            && let Ok(pieces) = Pieces::parse(text)
        {
            let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            return Some(Moment::at(Kind::Date, civil, pieces.to_numeric_offset().unwrap_or(Offset::UTC)));
        }
        if !text.iter().any(u8::is_ascii_digit) {
            return None;
        }
        let ordered = if order == DateOrder::MonthFirst { MONTH_FIRST } else { DAY_FIRST };
        let dated = ordered.iter().chain(DATES).find_map(|format| {
            let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
            let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
            let (time, offset) = match &text[length..] {
                [] => (Time::midnight(), Offset::UTC),
                [b' ' | b',' | b':' | b'T' | b'_', rest @ ..] => time_of_day(rest.trim_ascii())?,
                _ => return None,
            };
            Some(Moment::at(Kind::Date, date.to_datetime(time), offset))
        });
        dated.or_else(|| {
            let (time, offset) = time_of_day(text)?;
            Some(Moment::at(Kind::TimeOfDay, Date::ZERO.to_datetime(time), offset))
        })
    }

    fn at(kind: Kind, civil: DateTime, offset: Offset) -> Moment {
        let since = civil.duration_since(DateTime::ZERO) - SignedDuration::from_secs(offset.seconds().into());
        Moment { kind, ticks: (since.as_secs(), since.subsec_nanos().into()) }
    }

    /// The same date with its day and month changed round.
    pub fn swapped(self) -> Moment {
        let swap = || {
            let since = SignedDuration::new(self.ticks.0, self.ticks.1.try_into().ok()?);
            let civil = DateTime::ZERO.checked_add(since).ok()?;
            Some(Moment::at(
                self.kind,
                civil.with().month(civil.day()).day(civil.month()).build().ok()?,
                Offset::UTC,
            ))
        };
        swap().filter(|_| self.kind == Kind::Date).unwrap_or(self)
    }
}

fn time_of_day(text: &[u8]) -> Option<(Time, Offset)> {
    TIMES.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let offset = match text[length..].trim_ascii() {
            b"" | b"Z" | b"UTC" | b"GMT" => Offset::UTC,
            zone => {
                ["%:z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, zone).ok()?.offset())?
            }
        };
        Some((fields.to_time().ok()?, offset))
    })
}

/// Whether it starts with a date whose first two numbers could be a day and a month in either order.
pub fn has_either_order(text: &[u8]) -> bool {
    !text.iter().take(3).all(u8::is_ascii_digit)
        && DAY_FIRST.iter().any(|format| BrokenDownTime::parse_prefix(format, text).is_ok())
}

/// Whether `now` is no earlier than the valid time `before`, as far as can be seen without parsing
/// either: both are plain numbers or ISO times in one zone, and only their digits differ.
#[inline]
pub fn plainly_follows(before: &[u8], now: &[u8]) -> bool {
    let is_alike = |(old, new): (&u8, &u8)| (old == new) | (old.is_ascii_digit() & new.is_ascii_digit());
    if before.len() != now.len() || !before.iter().zip(now).fold(true, |all, pair| all & is_alike(pair)) {
        return false;
    }
    let sorts_as_text = match now {
        [_, _, _, _, b'-', _, _, b'-', .., b'0'..=b'9' | b'Z'] => {
            let tail = now.len().saturating_sub("+00:00".len()).max("0000-00-00".len());
            let zone = now.get(tail..).unwrap_or_default();
            !zone.iter().any(|byte| matches!(byte, b'+' | b'-')) || before.ends_with(zone)
        }
        _ => {
            !now.is_empty()
                && now.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b':'))
                && now.iter().filter(|&&byte| byte == b'.').count() <= 1
        }
    };
    sorts_as_text && before <= now
}
