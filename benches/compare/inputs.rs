//! Families of models, each with a size.

use std::io::{Result, Write};

use crate::measure::{Bench, Measured};

#[derive(Clone, Copy)]
pub enum Input {
    /// A chart of so many states in a cycle, each with a way home.
    Ring(usize),
    /// A chart of so many regions, each a cycle of four on its own event.
    Parallel(usize),
    /// A chart of so many nested levels, each with a shallow history.
    History(usize),
    /// A chart of so many regions under a deep history, which pass a raised event along as a carry.
    Odometer(usize),
    /// CSP_Z: so many philosophers, one of them left-handed, with forks in Z.
    Philosophers(usize),
    /// CSP_Z: a counter of so many values.
    Counter(usize),
    /// CSP_Z: a partial function from so many names to six dates.
    Register(usize),
    /// CSP_Z: a queue of so many places, with the plain process that it refines.
    Queue(usize),
    /// OBGG: two users who may each be so many messages ahead, and nodes that restore their order.
    Ordering(usize),
    /// OBGG: a token on a ring of so many objects.
    Token(usize),
    /// Runs of a controller with so many levels.
    Log { runs: usize, length: usize, levels: u8 },
}

impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (family, size) = match *self {
            Input::Ring(size) => ("ring", size),
            Input::Parallel(size) => ("parallel", size),
            Input::History(size) => ("history", size),
            Input::Odometer(size) => ("odometer", size),
            Input::Philosophers(size) => ("philosophers", size),
            Input::Counter(size) => ("counter", size),
            Input::Register(size) => ("register", size),
            Input::Queue(size) => ("queue", size),
            Input::Ordering(size) => ("ordering", size),
            Input::Token(size) => ("token", size),
            Input::Log { runs, length, .. } => return write!(f, "log {runs}x{length}"),
        };
        write!(f, "{family} {size}")
    }
}

impl Input {
    /// The command that translates it, and its extension.
    pub fn notation(self) -> (&'static str, &'static str) {
        match self {
            Input::Ring(_) | Input::Parallel(_) | Input::History(_) | Input::Odometer(_) => {
                ("scxml", "scxml")
            }
            Input::Philosophers(_) | Input::Counter(_) | Input::Register(_) | Input::Queue(_) => {
                ("csp_z", "cspz")
            }
            Input::Ordering(_) | Input::Token(_) => ("obgg", "obgg"),
            Input::Log { .. } => ("traces", "csv"),
        }
    }

    /// Writes it, and gives the file's name.
    pub fn file(self, bench: &Bench) -> Measured<String> {
        let name = format!("{}.{}", self.to_string().replace(' ', "-"), self.notation().1);
        bench.file(&name, |out| self.write(out)).map(|()| name)
    }

    fn write(self, out: &mut dyn Write) -> Result<()> {
        let text = match self {
            Input::Ring(size) => chart(&ring(size)),
            Input::Parallel(size) => {
                chart(&format!("<parallel id=\"p\">\n{}</parallel>\n", each(size, region)))
            }
            Input::History(size) => chart(&history(size)),
            Input::Odometer(size) => chart(&odometer(size)),
            Input::Philosophers(size) => sized(include_str!("models/philosophers.cspz"), size),
            Input::Counter(size) => sized(include_str!("models/counter.cspz"), size),
            Input::Register(size) => sized(include_str!("models/register.cspz"), size),
            Input::Queue(size) => include_str!("../../examples/queue.cspz")
                .replace(" 3", &format!(" {size}"))
                .replace("assert Queue [F= OnePlace", ""),
            Input::Ordering(size) => include_str!("../../examples/ordering.obgg")
                .replace("WINDOW = 2", &format!("WINDOW = {size}")),
            Input::Token(size) => token(size),
            Input::Log { runs, length, levels } => {
                writeln!(out, "run,mode,level,pump")?;
                return samples(runs, length, levels).try_for_each(|(run, sample)| {
                    writeln!(out, "{run},{},{},{}", MODES[sample.mode], sample.level, sample.pump)
                });
            }
        };
        out.write_all(text.as_bytes())
    }
}

fn sized(template: &str, size: usize) -> String {
    format!("SIZE == {size}\n{template}")
}

pub fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn chart(body: &str) -> String {
    format!("<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\">\n{body}</scxml>\n")
}

fn state(name: &str, body: &str) -> String {
    format!("<state id=\"{name}\">{body}</state>\n")
}

fn transition(event: &str, target: &str) -> String {
    format!(r#"<transition event="{event}" target="{target}"/>"#)
}

fn ring(size: usize) -> String {
    let moves = |index| transition("next", &format!("s{}", (index + 1) % size)) + &transition("reset", "s0");
    each(size, |index| state(&format!("s{index}"), &moves(index)))
}

fn region(number: usize) -> String {
    let name = |index: usize| format!("r{number}s{}", index % 4);
    let states = each(4, |index| state(&name(index), &transition(&format!("e{number}"), &name(index + 1))));
    state(&format!("r{number}"), &states)
}

fn history(size: usize) -> String {
    let leave = |level: usize| transition(&format!("out{level}"), &format!("a{level}"));
    let wrap = |inner: String, level: usize| {
        let exit = level.checked_sub(1).map_or_else(|| transition("pause", "off"), leave);
        let memory = format!(r#"<history id="h{level}"><transition target="a{level}"/></history>"#);
        let deeper = if level + 1 < size { format!("h{}", level + 1) } else { "z".into() };
        let leaf = state(&format!("a{level}"), &transition("in", &deeper));
        state(&format!("l{level}"), &[exit, memory, leaf, inner].concat())
    };
    (0..size).rev().fold(state("z", &leave(size - 1)), wrap) + &state("off", &transition("resume", "h0"))
}

fn odometer(size: usize) -> String {
    let wheel = |number: usize| {
        let digit = |digit: usize| {
            let carry =
                if digit == 3 { format!(r#"<raise event="turn{}"/>"#, number + 1) } else { String::new() };
            let target = format!("w{number}d{}", (digit + 1) % 4);
            let turn = format!(r#"<transition event="turn{number}" target="{target}">{carry}</transition>"#);
            state(&format!("w{number}d{digit}"), &turn)
        };
        state(&format!("w{number}"), &each(4, digit))
    };
    let memory = r#"<history id="h" type="deep"><transition target="wheels"/></history>"#;
    let wheels = format!("<parallel id=\"wheels\">\n{}</parallel>\n", each(size, wheel));
    state("on", &[memory, &wheels, &transition("pause", "off")].concat())
        + &state("off", &transition("resume", "h"))
}

fn token(size: usize) -> String {
    let entity = "entity Station {\n  next: Station\n  visited: bool\n  message Token\n  \
                  rule Pass on Token {\n    visited := !visited\n    send next.Token\n  }\n}\n";
    let station =
        |index| format!("  s{index} = Station {{ next: s{}, visited: false }}\n", (index + 1) % size);
    format!("{entity}initial {{\n{}  send s0.Token\n}}\n", each(size, station))
}

pub const MODES: [&str; 8] = ["idle", "fill", "heat", "wash", "drain", "rinse", "spin", "dry"];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub time: usize,
    pub mode: usize,
    pub level: u8,
    pub pump: bool,
}

/// The rows of a log, each with its run. The mode stays or goes on to the next, and the level drifts.
pub fn samples(runs: usize, length: usize, levels: u8) -> impl Iterator<Item = (usize, Sample)> {
    (0..runs).flat_map(move |run| {
        let mut random = fastrand::Rng::with_seed(run as u64);
        let first = Sample { level: random.u8(..levels), ..Sample::default() };
        let step = move |last: &Sample| {
            Some(Sample {
                time: last.time + 1,
                mode: (last.mode + usize::from(random.u8(..3) == 0)) % MODES.len(),
                level: last.level.saturating_add_signed(random.i8(-1..=1)).min(levels - 1),
                pump: last.pump ^ (random.u8(..4) == 0),
            })
        };
        std::iter::successors(Some(first), step).take(length).map(move |sample| (run, sample))
    })
}
