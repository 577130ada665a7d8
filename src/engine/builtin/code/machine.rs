//! Runs the bytecode.

use super::layout::Field;
use super::program::{Address, Op, Program, STUCK};
use crate::engine::Undecided;
use crate::engine::builtin::watch::{Watch, too_many_outcomes};
use crate::ir::{ErrorId, Interval, index_of};

/// How much work goes by between two looks at the budget.
const POLL: u64 = 1 << 20;

/// Once a body has come to this many choices, one that it comes to again in the same way is skipped.
const MANY_CHOICES: u32 = 16;

/// The values that a slot has been given.
#[derive(Clone, Copy)]
pub struct Extent {
    pub range: Interval,
    /// How often the range has grown.
    pub growths: u64,
}

/// A `Choose` that has values left. Its frame and its return addresses are on stacks of their own.
struct Choice {
    resume: usize,
    field: Field,
    next: i64,
    calls: usize,
}

pub struct Machine<'a> {
    program: &'a Program<'a>,
    watch: &'a Watch<'a>,
    frame: Vec<u64>,
    /// The frame as every rule finds it.
    source: Vec<u64>,
    registers: Vec<i64>,
    /// For each shared term, when it was last computed, and its value then.
    memos: Vec<(u64, i64)>,
    /// Ticks whenever a slot or a parameter changes.
    clock: u64,
    /// Counts instructions, and words that are copied. A state costs the same whoever expands it.
    pub work: u64,
    /// Past this much work, the step under way is given up.
    pub most_work: u64,
    next_poll: u64,
    calls: Vec<usize>,
    choices: Vec<Choice>,
    saved_frames: Vec<u64>,
    saved_calls: Vec<usize>,
    /// How many choices the present body has come to, and the later ones with their frames and calls.
    choices_met: u32,
    ways_met: foldhash::HashSet<Vec<u64>>,
    /// A bit for each atom.
    pub holding: Vec<u8>,
    /// The errors that were met, for the caller to take.
    pub errors: Vec<ErrorId>,
    pub passed: Vec<bool>,
    /// For each slot, in a survey.
    pub extents: Vec<Extent>,
    /// Whether one of them has grown, for the caller to take.
    pub has_grown: bool,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, watch: &'a Watch<'a>) -> Self {
        Machine {
            program,
            watch,
            frame: program.layout.initial.clone(),
            source: program.layout.initial.clone(),
            registers: program.registers.clone(),
            memos: vec![(0, 0); program.memos],
            clock: 0,
            work: 0,
            most_work: u64::MAX,
            next_poll: POLL,
            calls: Vec::new(),
            choices: Vec::new(),
            saved_frames: Vec::new(),
            saved_calls: Vec::new(),
            choices_met: 0,
            ways_met: Default::default(),
            holding: vec![0; program.atoms.div_ceil(8)],
            errors: Vec::new(),
            passed: vec![false; program.core.marks.len()],
            extents: Vec::new(),
            has_grown: false,
        }
    }

    /// Starts from a frame that begins with these words, and has initial values in the rest.
    pub fn load(&mut self, words: &[u64]) {
        let (given, rest) = (words.len(), self.program.layout.step_end);
        copy(&mut self.source[..given], words);
        copy(&mut self.source[given..rest], &self.program.layout.initial[given..rest]);
        copy(&mut self.frame, &self.source);
    }

    pub fn set_stuck(&mut self, stuck: bool) {
        self.registers[STUCK as usize] = stuck.into();
    }

    pub fn fail(&mut self, error: ErrorId) {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    /// Looks at the budget now and then, given how many words of results are waiting.
    pub fn poll(&mut self, words: usize) -> Result<(), Undecided> {
        if self.work > self.most_work {
            return Err(too_many_outcomes());
        }
        if self.work < self.next_poll {
            return Ok(());
        }
        self.next_poll = self.work + POLL;
        self.watch.in_time()?;
        self.watch.afford(4 * (words + self.ways_met.len() * self.frame.len()) * size_of::<u64>())
    }

    /// Appends the first `width` words of each result to `results`, and tells whether a rule was
    /// enabled. The frame is afterwards as it was before.
    pub fn run(&mut self, entry: Address, width: usize, results: &mut Vec<u64>) -> Result<bool, Undecided> {
        let program = self.program;
        let (ops, tables) = (&program.ops[..], &program.tables[..]);
        let (mut at, mut after_rule) = (entry as usize, None);
        self.clock += 1;
        // When the frame last changed. A restored frame takes its old time, and so its old memos.
        let loaded = self.clock;
        let mut changed = loaded;
        loop {
            let (frame, registers) = (&mut self.frame[..], &mut self.registers[..]);
            let (mut clock, mut work) = (self.clock, self.work);
            macro_rules! r {
                ($register:expr) => {
                    registers[$register as usize]
                };
            }
            macro_rules! jump_if {
                ($condition:expr, $target:expr) => {
                    if $condition {
                        at = $target as usize;
                    }
                };
            }
            // The instructions that need more than the frame and the registers leave this loop.
            let rare = loop {
                let op = &ops[at];
                at += 1;
                work += 1;
                match *op {
                    Op::Load { to, field } => r!(to) = field.read(frame),
                    Op::Store { from, field } => {
                        field.write(frame, r!(from));
                        clock += 1;
                        changed = clock;
                    }
                    Op::Set { word, mask, bits } => {
                        frame[word as usize] = frame[word as usize] & !mask | bits;
                        clock += 1;
                        changed = clock;
                    }
                    Op::Move { to, from } => r!(to) = r!(from),
                    Op::Add { to, left, right } => r!(to) = r!(left).saturating_add(r!(right)),
                    Op::Compute { op, to, left, right } => r!(to) = op.apply(r!(left), r!(right)),
                    Op::Min { to, left, right } => r!(to) = r!(left).min(r!(right)),
                    Op::Max { to, left, right } => r!(to) = r!(left).max(r!(right)),
                    Op::Lookup { to, array, index } => {
                        let entries = program.arrays[array as usize];
                        let entry = usize::try_from(r!(index)).ok().and_then(|index| entries.get(index));
                        r!(to) = entry.or(entries.first()).copied().unwrap_or(0);
                    }
                    Op::Recall { parametric, to, memo, target } => {
                        let (computed, value) = self.memos[memo as usize];
                        if computed == if parametric { clock } else { changed } {
                            r!(to) = value;
                        } else {
                            self.calls.push(at);
                            at = target as usize;
                        }
                    }
                    Op::Remember { from } => {
                        at = self.calls.pop().unwrap_or(at);
                        if let Op::Recall { parametric, to, memo, .. } = ops[at - 1] {
                            self.memos[memo as usize] = (if parametric { clock } else { changed }, r!(from));
                            r!(to) = r!(from);
                        }
                    }
                    Op::Jump { target } => at = target as usize,
                    Op::IfBits { word, target, mask, bits } => {
                        jump_if!(frame[word as usize] & mask == bits, target)
                    }
                    Op::UnlessBits { word, target, mask, bits } => {
                        jump_if!(frame[word as usize] & mask != bits, target)
                    }
                    Op::IfEqual { left, right, target } => jump_if!(r!(left) == r!(right), target),
                    Op::UnlessEqual { left, right, target } => jump_if!(r!(left) != r!(right), target),
                    Op::IfLess { left, right, target } => jump_if!(r!(left) < r!(right), target),
                    Op::UnlessLess { left, right, target } => jump_if!(r!(left) >= r!(right), target),
                    Op::SwitchField { table, field } => {
                        let entry = frame[field.word as usize] >> field.shift & field.mask;
                        at = tables[table as usize + entry as usize] as usize;
                    }
                    Op::Switch { on, table, length, low } => {
                        let entry = (r!(on).wrapping_sub(low) as u64).min(length.into());
                        at = tables[table as usize + entry as usize] as usize;
                    }
                    Op::First { parameter, low, high, target } => {
                        r!(parameter) = r!(low);
                        clock += 1;
                        jump_if!(r!(low) > r!(high), target);
                    }
                    Op::Next { parameter, high, target } => {
                        if r!(parameter) < r!(high) {
                            r!(parameter) += 1;
                            clock += 1;
                            at = target as usize;
                            if work >= self.next_poll {
                                break op;
                            }
                        }
                    }
                    Op::Call { target } => {
                        self.calls.push(at);
                        at = target as usize;
                    }
                    Op::Return => at = self.calls.pop().unwrap_or(at),
                    Op::Begin { target } => after_rule = Some(target as usize),
                    Op::Mark { mark } => self.passed[index_of(mark)] = true,
                    Op::Note { slot, from } => {
                        let extent = &mut self.extents[slot as usize];
                        if !extent.range.contains(r!(from)) {
                            extent.range = extent.range.hull(Interval::point(r!(from)));
                            extent.growths += 1;
                            self.has_grown = true;
                        }
                    }
                    Op::Holds { atom } => self.holding[atom as usize / 8] |= 1 << (atom % 8),
                    Op::Emit | Op::Fail { .. } | Op::Choose { .. } | Op::Halt => break op,
                }
            };
            (self.clock, self.work) = (clock + 1, work + self.frame.len() as u64);
            match *rare {
                Op::Halt => return Ok(after_rule.is_some()),
                Op::Next { .. } => {
                    self.work = work;
                    self.poll(results.len())?;
                    continue;
                }
                Op::Choose { field } => self.branch(at, field),
                Op::Emit => append(results, &self.frame[..width]),
                Op::Fail { error } => self.fail(error),
                _ => {}
            }
            if let Some(resume) = self.backtrack() {
                (at, changed) = (resume, self.clock);
                self.poll(results.len())?;
            } else {
                copy(&mut self.frame, &self.source);
                self.calls.clear();
                if std::mem::take(&mut self.choices_met) > MANY_CHOICES {
                    self.ways_met = Default::default();
                }
                (at, changed) = (after_rule.unwrap_or(at), loaded);
            }
        }
    }

    /// Choices in a row that change nothing would otherwise double the work, each of them.
    fn branch(&mut self, resume: usize, field: Field) {
        self.choices_met = self.choices_met.saturating_add(1);
        if self.choices_met > MANY_CHOICES {
            let places = self.calls.iter().chain([&resume]).map(|&place| place as u64);
            self.work += 4 * self.frame.len() as u64 + 32;
            if !self.ways_met.insert(self.frame.iter().copied().chain(places).collect()) {
                return;
            }
        }
        self.choices.push(Choice { resume, field, next: field.low, calls: self.calls.len() });
        self.saved_frames.extend_from_slice(&self.frame);
        self.saved_calls.extend_from_slice(&self.calls);
    }

    /// Takes the next value of the latest choice, and tells where to go on.
    #[inline]
    fn backtrack(&mut self) -> Option<usize> {
        let choice = self.choices.last_mut()?;
        let (frame_at, calls_at) =
            (self.saved_frames.len() - self.frame.len(), self.saved_calls.len() - choice.calls);
        copy(&mut self.frame, &self.saved_frames[frame_at..]);
        self.calls.clear();
        self.calls.extend_from_slice(&self.saved_calls[calls_at..]);
        let resume = choice.resume;
        if choice.next < choice.field.read(&self.frame) {
            choice.field.write(&mut self.frame, choice.next);
            choice.next += 1;
        } else {
            self.choices.pop();
            self.saved_frames.truncate(frame_at);
            self.saved_calls.truncate(calls_at);
        }
        Some(resume)
    }
}

/// Most frames are a word or two, for which calling `memcpy` costs more than the rest of a step.
#[inline]
fn copy(to: &mut [u64], from: &[u64]) {
    match (to, from) {
        ([], _) => {}
        ([a], [x]) => *a = *x,
        ([a, b], [x, y]) => (*a, *b) = (*x, *y),
        (to, from) => to.copy_from_slice(from),
    }
}

/// Likewise.
#[inline]
pub fn append(to: &mut Vec<u64>, words: &[u64]) {
    match *words {
        [only] => to.push(only),
        [first, second] => to.extend([first, second]),
        _ => to.extend_from_slice(words),
    }
}
