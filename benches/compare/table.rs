//! Prints the results as a Markdown table, a line as soon as it is known.

use crate::measure::{Cost, Measured};

#[derive(Clone, Copy)]
pub enum Unit {
    Time,
    Memory,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The other figure is at least so many times ours.
    Ahead(f64),
    /// Ours is at most so many times the other.
    Within(f64),
}

impl Unit {
    fn of(self, cost: Cost) -> f64 {
        match self {
            Unit::Time => cost.seconds,
            Unit::Memory => cost.bytes,
        }
    }

    fn show(self, cost: Cost) -> String {
        match self {
            Unit::Time if cost.seconds < 1.0 => format!("{} ms", rounded(cost.seconds * 1e3)),
            Unit::Time => format!("{} s", rounded(cost.seconds)),
            Unit::Memory => format!("{} MB", rounded(cost.bytes / 1e6)),
        }
    }
}

fn rounded(number: f64) -> String {
    format!("{number:.*}", if number < 20.0 { 1 } else { 0 })
}

pub fn header() {
    println!("| What | Ours | Against | Theirs | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|---|");
}

/// `met` is `None` where there is no target, or a figure is missing.
pub fn line(cells: [&str; 6], met: Option<bool>) {
    println!("| {} | {} |", cells.join(" | "), met.map_or("", |met| if met { "yes" } else { "**no**" }));
}

pub fn cell<T>(figure: &Measured<T>, show: impl FnOnce(&T) -> String) -> String {
    figure.as_ref().map_or_else(|why| format!("not measured: {why}"), show)
}

pub fn compare(
    what: &str,
    ours: &Measured<Cost>,
    against: &str,
    theirs: &Measured<Cost>,
    unit: Unit,
    target: Target,
) {
    let share =
        ours.as_ref().ok().zip(theirs.as_ref().ok()).map(|(&ours, &theirs)| unit.of(ours) / unit.of(theirs));
    let less = if let Unit::Time = unit { "faster" } else { "less" };
    let (ratio, goal, met) = match target {
        Target::Ahead(factor) => (
            share.map(|share| format!("{}x {less}", rounded(1.0 / share))),
            format!("{factor}x {less}"),
            share.map(|share| 1.0 / share >= factor),
        ),
        Target::Within(factor) => (
            share.map(|share| format!("{}x", rounded(share))),
            format!("within {factor}x"),
            share.map(|share| share <= factor),
        ),
    };
    let [ours, theirs] = [ours, theirs].map(|figure| cell(figure, |&cost| unit.show(cost)));
    line([what, &ours, against, &theirs, &ratio.unwrap_or_default(), &goal], met);
}

/// A line for the time, and one for the memory.
pub fn compare_both(
    what: &str,
    ours: &Measured<Cost>,
    against: &str,
    theirs: &Measured<Cost>,
    target: Target,
) {
    compare(&format!("{what}: time"), ours, against, theirs, Unit::Time, target);
    compare(&format!("{what}: memory"), ours, against, theirs, Unit::Memory, target);
}

/// A cost with nothing to set against it. `goal` is met if the run succeeded.
pub fn alone(what: &str, ours: &Measured<Cost>, goal: Option<&str>) {
    let figure = cell(ours, |&cost| format!("{}, {}", Unit::Time.show(cost), Unit::Memory.show(cost)));
    line([what, &figure, "", "", "", goal.unwrap_or("")], goal.filter(|_| ours.is_ok()).map(|_| true));
}
