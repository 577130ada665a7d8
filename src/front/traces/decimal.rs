//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;

/// Ten to this power still fits an `i128`.
const MAX_SCALE: u32 = 38;

/// `units` divided by ten to the power `scale`, with no zero at the end of the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    units: i128,
    scale: u32,
}

impl Decimal {
    pub const ZERO: Decimal = Decimal::whole(0);

    pub const fn whole(units: i128) -> Self {
        Decimal { units, scale: 0 }
    }

    fn new(mut units: i128, mut scale: u32) -> Option<Self> {
        while scale > 0 && units % 10 == 0 {
            (units, scale) = (units / 10, scale - 1);
        }
        (scale <= MAX_SCALE).then_some(Decimal { units, scale })
    }

    /// Reads `-12`, `0.50` or `1.5e3`. Leading zeros are let through.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (negative, text) = match text {
            // The second is the typographic minus sign.
            [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => (true, rest),
            [b'+', rest @ ..] => (false, rest),
            _ => (false, text),
        };
        let (whole, rest) = split_digits(text);
        let (mut fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        while let [kept @ .., b'0'] = fraction {
            fraction = kept;
        }
        let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
        let units = if whole.len() + fraction.len() <= 18 {
            i128::from(digits.fold(0, |units, digit| units * 10 + i64::from(digit)))
        } else {
            digits.try_fold(0i128, |units, digit| units.checked_mul(10)?.checked_add(digit.into()))?
        };
        let units = if negative { -units } else { units };
        let scale = u32::try_from(fraction.len()).ok()?;
        match rest {
            [] => (scale <= MAX_SCALE).then_some(Decimal { units, scale }),
            [b'e' | b'E', exponent @ ..] => {
                let exponent: i16 = str::from_utf8(exponent).ok()?.parse().ok()?;
                let shift = i64::from(exponent) - i64::from(scale);
                let size = u32::try_from(shift.unsigned_abs()).ok()?;
                if shift < 0 {
                    Decimal::new(units, size)
                } else {
                    Decimal::whole(units).units_at(size).map(Decimal::whole)
                }
            }
            _ => None,
        }
    }

    pub fn scale(self) -> u32 {
        self.scale
    }

    /// How many units of `scale` decimal places it holds, rounded down.
    pub fn units_at(self, scale: u32) -> Option<i128> {
        match scale.checked_sub(self.scale) {
            Some(0) => Some(self.units),
            Some(more) => self.units.checked_mul(10i128.checked_pow(more)?),
            None => Some(self.units.div_euclid(10i128.pow(self.scale - scale))),
        }
    }

    fn aligned(self, other: Decimal) -> Option<(i128, i128, u32)> {
        let scale = self.scale.max(other.scale);
        Some((self.units_at(scale)?, other.units_at(scale)?, scale))
    }

    pub fn plus(self, other: Decimal) -> Option<Decimal> {
        let (left, right, scale) = self.aligned(other)?;
        Decimal::new(left.checked_add(right)?, scale)
    }

    pub fn minus(self, other: Decimal) -> Option<Decimal> {
        self.plus(other.times(Decimal::whole(-1))?)
    }

    pub fn times(self, other: Decimal) -> Option<Decimal> {
        Decimal::new(self.units.checked_mul(other.units)?, self.scale + other.scale)
    }

    /// The quotient, rounded down to a whole number.
    pub fn over(self, other: Decimal) -> Option<Decimal> {
        let (left, right, _) = self.aligned(other)?;
        let left = if right < 0 { left.checked_neg()? } else { left };
        left.checked_div_euclid(right.checked_abs()?).map(Decimal::whole)
    }

    pub fn modulo(self, other: Decimal) -> Option<Decimal> {
        self.minus(self.over(other)?.times(other)?)
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.aligned(*other) {
            Some((left, right, _)) => left.cmp(&right),
            // The one that overflowed is further from zero.
            None if self.scale < other.scale => self.units.cmp(&0),
            None => 0.cmp(&other.units),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.scale == 0 {
            return write!(f, "{}", self.units);
        }
        let (size, one) = (self.units.unsigned_abs(), 10u128.pow(self.scale));
        let sign = if self.units < 0 { "-" } else { "" };
        write!(f, "{sign}{}.{:0width$}", size / one, size % one, width = self.scale as usize)
    }
}
