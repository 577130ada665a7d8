//! Statements as Promela. All of a step is atomic, so SPIN stores no state inside it, and whatever
//! has no choice in it goes into a `d_step`, which SPIN runs as one piece of C.

use foldhash::HashMap;

use super::expression::{Binding, Expressions};
use super::program::{Action, Pick};
use crate::back::header::Comments;
use crate::back::scalar::{exclusive_prefix, kind_name};
use crate::ir::core::{Domain, ProcedureId, SlotId, Stmt, TermId};
use crate::ir::{ErrorId, MarkKind};

/// SPIN's limit is 2,047 of its own statements, which are more than ours.
const HEAVIEST: u64 = 900;

/// A branch with more arms than this is long.
const MANY_ARMS: usize = 16;

/// A range of up to this many values is listed.
const LISTED: u128 = 4;

pub type Lines = Vec<String>;

/// The lines with a prefix before the first, and as many spaces before the others.
pub fn hang(prefix: &str, lines: Lines) -> Lines {
    let margin = " ".repeat(prefix.len());
    let lines = lines.iter().flat_map(|line| line.split('\n')).enumerate();
    lines.map(|(position, line)| format!("{}{line}", if position == 0 { prefix } else { &margin })).collect()
}

/// `keyword { … }`, on one line if that is short.
pub fn braced(keyword: &str, lines: Lines) -> Lines {
    match &lines[..] {
        [only] if only.len() < 60 && only.ends_with(';') => {
            vec![format!("{keyword} {{ {} }};", only.trim_end_matches(';'))]
        }
        _ => [vec![format!("{keyword} {{")], hang("  ", lines), vec!["};".to_owned()]].concat(),
    }
}

/// An `if` or a `do` with these options.
pub fn selection(open: &str, close: &str, options: impl IntoIterator<Item = Lines>) -> Lines {
    let options = options.into_iter().flat_map(|option| hang(":: ", option));
    std::iter::once(open.to_owned()).chain(options).chain([format!("{close};")]).collect()
}

/// Whether the lines hold more than comments.
pub fn has_code(lines: &Lines) -> bool {
    lines.iter().any(|line| !line.starts_with("/*"))
}

pub fn guarded(guard: &str, mut body: Lines) -> Lines {
    if !has_code(&body) {
        body.push("skip;".to_owned());
    }
    match &body[..] {
        [only] if guard.len() + only.len() < 70 => vec![format!("{guard} -> {only}")],
        _ => [vec![format!("{guard} ->")], body].concat(),
    }
}

/// How much there is to some statements, with every call spelled out.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub statements: u64,
    chooses: bool,
}

impl Weight {
    fn of(statements: u64) -> Weight {
        Weight { statements, chooses: false }
    }

    fn plus(self, other: Weight) -> Weight {
        Weight {
            statements: self.statements.saturating_add(other.statements),
            chooses: self.chooses || other.chooses,
        }
    }

    /// How many of the first weights fit one `d_step`, and their sum.
    fn fitting(weights: impl Iterator<Item = Weight>) -> (usize, Weight) {
        let sums = weights.scan(Weight::default(), |sum, weight| {
            *sum = sum.plus(weight);
            Some(*sum)
        });
        (1..).zip(sums).take_while(|(_, sum)| sum.fits_a_d_step()).last().unwrap_or_default()
    }

    pub fn fits_a_d_step(self) -> bool {
        !self.chooses && self.statements <= HEAVIEST
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    InDStep,
    Open,
}

pub struct Statements<'a> {
    pub expressions: &'a Expressions<'a>,
    pub weights: HashMap<ProcedureId, Weight>,
    /// The procedures that are an `inline`. Others are spelled out where they are called.
    pub inlines: HashMap<ProcedureId, String>,
}

impl Statements<'_> {
    pub fn weight(&self, block: &[Stmt]) -> Weight {
        let weigh = |stmt: &Stmt| match stmt {
            Stmt::Assign(..) | Stmt::Fail(_) => Weight::of(1),
            Stmt::Choose(_) => Weight { statements: 1, chooses: true },
            Stmt::Call(procedure) => self.weights[procedure].plus(Weight::of(2)),
            Stmt::Branch { arms, otherwise } => (arms.iter().map(|(_, arm)| arm).chain([otherwise]))
                .fold(Weight::default(), |sum, arm| sum.plus(self.weight(arm)).plus(Weight::of(3))),
            Stmt::Mark(_) | Stmt::Output(_) => Weight::default(),
        };
        block.iter().map(weigh).fold(Weight::default(), Weight::plus)
    }

    /// An option of a loop. Unless it is `inside` an atomic sequence, it is one by itself.
    pub fn action(&self, action: &Action, inside: bool) -> Lines {
        let guard = self.expressions.text(action.guard);
        let mut lines = if action.picks.is_empty() && self.weight(&action.body).fits_a_d_step() {
            braced("d_step", guarded(&guard, self.plain(&action.body)))
        } else {
            let lines = guarded(&guard, self.effect(action));
            if inside { lines } else { braced("atomic", lines) }
        };
        lines.insert(0, Comments::Stars.line(&action.name));
        lines
    }

    /// What follows the guard.
    pub fn effect(&self, action: &Action) -> Lines {
        action
            .picks
            .iter()
            .flat_map(|(slot, pick)| self.pick(*slot, pick))
            .chain(self.block(&action.body))
            .collect()
    }

    /// For a place that is in no `d_step`.
    pub fn block(&self, block: &[Stmt]) -> Lines {
        let (mut lines, mut rest) = (Lines::new(), block);
        while let [first, others @ ..] = rest {
            match Weight::fitting(rest.iter().map(|stmt| self.weight(std::slice::from_ref(stmt)))) {
                (0, _) => {
                    lines.extend(self.stmt(first, Place::Open));
                    rest = others;
                }
                (length, sum) => {
                    let stretch = self.plain(&rest[..length]);
                    lines.extend(if sum.statements > 1 { braced("d_step", stretch) } else { stretch });
                    rest = &rest[length..];
                }
            }
        }
        lines
    }

    /// For a block that fits a `d_step`.
    pub fn plain(&self, block: &[Stmt]) -> Lines {
        block.iter().flat_map(|stmt| self.stmt(stmt, Place::InDStep)).collect()
    }

    fn inner(&self, block: &[Stmt], place: Place) -> Lines {
        if place == Place::Open { self.block(block) } else { self.plain(block) }
    }

    fn stmt(&self, stmt: &Stmt, place: Place) -> Lines {
        let Expressions { core, names, .. } = self.expressions;
        match stmt {
            Stmt::Assign(slot, value) => {
                vec![format!("{} = {};", names.slots[*slot], self.expressions.text(*value))]
            }
            Stmt::Branch { arms, otherwise } => self.branch(arms, otherwise, place),
            Stmt::Choose(slot) => self.any_of(*slot, core.slots[*slot].domain),
            Stmt::Fail(error) => self.assertion("false", *error),
            Stmt::Call(procedure) => match self.inlines.get(procedure) {
                Some(name) => vec![format!("{name}();")],
                None => {
                    [self.inner(&core.procedures[*procedure].body, place), vec!["skip;".to_owned()]].concat()
                }
            },
            Stmt::Mark(mark) => match core.marks[*mark].kind {
                MarkKind::Silent | MarkKind::Entry(_) => Lines::new(),
                _ => vec![Comments::Stars.line(&core.marks[*mark].label)],
            },
            Stmt::Output(channel) => {
                vec![Comments::Stars.line(&format!("output {}", core.channels[*channel].name))]
            }
        }
    }

    fn assertion(&self, condition: &str, error: ErrorId) -> Lines {
        let site = &self.expressions.core.errors[error];
        let comment = Comments::Stars.line(&format!("{}: {}", kind_name(site.kind), site.message));
        vec![format!("assert({condition}); {comment}")]
    }

    /// SPIN takes any option that holds, so only those that exclude each other share an `if`.
    fn branch(&self, arms: &[(TermId, Vec<Stmt>)], otherwise: &[Stmt], place: Place) -> Lines {
        match arms {
            [] => return self.inner(otherwise, place),
            [(condition, arm), later @ ..] if let [Stmt::Fail(error)] = arm[..] => {
                let check = self.assertion(&self.expressions.negation(*condition), error);
                return [check, self.branch(later, otherwise, place)].concat();
            }
            _ => {}
        }
        let (first, later) = arms.split_at(exclusive_prefix(&self.expressions.core.terms, arms));
        let option = |(test, arm): &(TermId, Vec<Stmt>), place| {
            guarded(&self.expressions.text(*test), self.inner(arm, place))
        };
        let (mut options, mut rest) = (Vec::new(), first);
        // A C compiler is slow on thousands of transitions, so the arms of a long branch share a few.
        while let Some(next) = rest.first() {
            let weights = rest.iter().map(|(_, arm)| self.weight(arm).plus(Weight::of(3)));
            let length =
                if place == Place::Open && first.len() > MANY_ARMS { Weight::fitting(weights).0 } else { 0 };
            options.push(match length {
                0 | 1 => option(next, place),
                _ => braced(
                    "d_step",
                    selection("if", "fi", rest[..length].iter().map(|arm| option(arm, Place::InDStep))),
                ),
            });
            rest = &rest[length.max(1)..];
        }
        options.push(guarded("else", self.branch(later, otherwise, place)));
        selection("if", "fi", options)
    }

    fn any_of(&self, slot: SlotId, domain: Domain) -> Lines {
        let (name, spell) =
            (&self.expressions.names.slots[slot], |value| self.expressions.constant(domain.sort, value));
        if domain.range.size() <= LISTED {
            return selection(
                "if",
                "fi",
                domain.range.values().map(|value| vec![format!("{name} = {};", spell(value))]),
            );
        }
        count_up(name, &spell(domain.range.low), &spell(domain.range.high))
    }

    fn pick(&self, slot: SlotId, pick: &Pick) -> Lines {
        let Expressions { core, names, .. } = self.expressions;
        let (name, domain) = (&names.slots[slot], core.slots[slot].domain);
        let spell = |value| self.expressions.constant(domain.sort, value);
        match pick {
            Pick::Range { low, high } if low == high => {
                vec![format!("{name} = {};", self.expressions.text(*low))]
            }
            Pick::Range { low, high } => {
                match core.terms.as_constant(*low).zip(core.terms.as_constant(*high)) {
                    Some((low, high)) if low <= high => {
                        self.any_of(slot, Domain { range: crate::ir::Interval::new(low, high), ..domain })
                    }
                    _ => count_up(
                        name,
                        &self.expressions.text(*low),
                        &self.expressions.operand(*high, Binding::Sum),
                    ),
                }
            }
            Pick::Options(options) => {
                let option = |&(value, test): &(i64, TermId)| {
                    guarded(&self.expressions.text(test), vec![format!("{name} = {};", spell(value))])
                };
                selection("if", "fi", options.iter().map(option))
            }
            Pick::Search(condition) => {
                let condition = self.expressions.text(*condition);
                let stop = guarded(&condition, vec!["break;".to_owned()]);
                let back = selection("do", "od", [stop.clone(), vec![format!("else -> {name}--;")]]);
                let overshot = guarded(
                    "else",
                    [vec!["/* back to the last that fits */".to_owned()], back, vec!["break;".to_owned()]]
                        .concat(),
                );
                let on = vec![format!("{name} < {} -> {name}++;", spell(domain.range.high))];
                looping(format!("{name} = {};", spell(domain.range.low)), [stop, on, overshot])
            }
        }
    }
}

fn count_up(name: &str, low: &str, high: &str) -> Lines {
    looping(
        format!("{name} = {low};"),
        [vec!["break;".to_owned()], vec![format!("{name} < {high} -> {name}++;")]],
    )
}

/// It ends in a `skip`, because a `break` may not lead straight into a `d_step`.
fn looping(first: String, options: impl IntoIterator<Item = Lines>) -> Lines {
    [vec![first], selection("do", "od", options), vec!["skip;".to_owned()]].concat()
}
