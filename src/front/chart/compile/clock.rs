//! The clock, which tells the timers how much time has passed.
//!
//! It counts in the longest unit that divides every delay. Whole units give every order that real clocks
//! allow, since a tie goes either way. Time passes once nothing else is left to do in a step. An input lets
//! it pass only if a timer starts beside an older one, since until then the moment makes no difference.

use super::Compiler;
use super::timers::JUST_SENT;
use crate::diagnostic::Diagnostic;
use crate::front::chart::Duration;
use crate::front::chart::data::logic::Logic;
use crate::front::chart::script::MAX_INTEGER;
use crate::front::chart::tree::Chart;
use crate::front::codes;
use crate::ir::{
    Binary, Block, Clause, EnumId, Enumeration, ErrorSite, ExprId, Fold, Lifetime, Stmt, Tag, Type, Unary,
    Value, VariableId,
};
use crate::source::Span;

/// How many events a chart may send itself in one instant while a timer is pending.
const MAX_BURST: i64 = 255;

/// What began the present instant, until the clock has been brought up to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Settled,
    Input,
    Timer,
    /// Something that may come at any time, whatever the gap between inputs.
    Other,
    /// The time since the last instant is known.
    Measured,
    /// It has been taken off each timer.
    Counted,
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    unit: Duration,
    longest: i64,
    moment: (VariableId, EnumId),
    /// The shortest wait, as it was when the instant began.
    soonest: VariableId,
    /// With `--input-gap`, the time until the next input may come, and the whole gap.
    gap: Option<(VariableId, i64)>,
    /// In a simulation, the time that has passed and that the timers have not been told of.
    pub passed: Option<VariableId>,
    /// Counts the events that the chart sends itself in one instant. If they never end, a timer would
    /// really fire among them; the count then reaches a limit, and no verdict is given.
    burst: Option<VariableId>,
}

impl Clock {
    pub fn units(&self, time: Duration) -> i64 {
        (time.microseconds / self.unit.microseconds).min(MAX_INTEGER as u64) as i64
    }
}

impl Compiler<'_> {
    /// The least time between two inputs, where there is one.
    pub(super) fn gap(&self) -> Option<Duration> {
        self.options.input_gap.filter(|gap| gap.microseconds > 0 && self.script.is_none())
    }

    fn timed(&self) -> Vec<(Duration, VariableId)> {
        self.timers.all.iter().filter_map(|(key, timer)| Some((key.delay.ok()?, timer.waits))).collect()
    }

    /// A chart needs no clock if it has one kind of timer and nothing else to tell the time by.
    pub(super) fn declare_clock(&mut self, pauses: &[Duration]) -> Option<Clock> {
        let (timed, drained) = (self.timed(), self.is_drained());
        let gap = self.gap();
        let has_queues = !self.exprs().is_true(drained);
        let longest = timed.iter().map(|&(delay, _)| delay).chain(gap).max()?;
        if timed.is_empty() || timed.len() == 1 && gap.is_none() && self.script.is_none() && !has_queues {
            return None;
        }
        let times = timed.iter().map(|&(delay, _)| delay).chain(gap).chain(pauses.iter().copied());
        let unit = times.fold(Duration::default(), Duration::common);
        if longest.microseconds / unit.microseconds >= MAX_INTEGER as u64 {
            let message =
                format!("the times {longest} and {unit} are too far apart to be counted on one clock");
            self.data.warnings.push(Diagnostic::error(codes::TOO_LARGE, message));
        }
        self.data.model.about.notes.push(format!("Timers count in units of {unit}."));
        let units = |time: Duration| (time.microseconds / unit.microseconds).min(MAX_INTEGER as u64) as i64;
        for &(delay, waits) in &timed {
            let ty = &mut self.data.model.variables[waits].ty;
            *ty = Type::seq(Type::range(JUST_SENT, units(delay)), ty.capacity());
        }
        let moments = Enumeration::plain(
            "moments",
            Span::NONE,
            ["settled", "input", "timer", "other", "measured", "counted"],
        );
        let enumeration = self.data.model.enumerations.alloc(moments);
        let settled = Value::Variant(Tag { enumeration, index: Moment::Settled as u32 });
        let moment =
            self.data.declare(Chart::TOP, "moment", Type::Enum(enumeration), settled, Lifetime::State);
        let mut counter = |name, ty| self.data.declare(Chart::TOP, name, ty, Value::Int(0), Lifetime::State);
        Some(Clock {
            unit,
            longest: units(longest),
            moment: (moment, enumeration),
            soonest: counter("soonest", Type::range(0, units(longest))),
            gap: gap.map(|gap| (counter("input_gap", Type::range(0, units(gap))), units(gap))),
            passed: self
                .script
                .map(|_| counter("time_passed", Type::range(0, pauses.iter().copied().map(units).sum()))),
            burst: (has_queues && self.script.is_none()).then(|| counter("events_while_timed", Type::INT)),
        })
    }

    fn moment(clock: &Clock, moment: Moment) -> Value {
        Value::Variant(Tag { enumeration: clock.moment.1, index: moment as u32 })
    }

    pub(super) fn is_moment(&mut self, clock: &Clock, moment: Moment) -> ExprId {
        self.exprs().holds(clock.moment.0, Self::moment(clock, moment))
    }

    pub(super) fn begin(&mut self, clock: &Clock, moment: Moment) -> Stmt {
        self.set(clock.moment.0, Self::moment(clock, moment))
    }

    fn compare(&mut self, op: Binary, left: VariableId, right: VariableId) -> ExprId {
        let exprs = self.exprs();
        let (left, right) = (exprs.variable(left), exprs.variable(right));
        exprs.binary(op, left, right)
    }

    pub(super) fn add(&mut self, variable: VariableId, amount: i64) -> Stmt {
        let exprs = self.exprs();
        let (old, amount) = (exprs.variable(variable), exprs.int(amount));
        Stmt::assign(variable, exprs.binary(Binary::Add, old, amount), Span::NONE)
    }

    pub(super) fn count_burst(&mut self, clock: &Clock) -> Block {
        let Some(burst) = clock.burst else { return Vec::new() };
        let (idle, count) = (self.has_no_timer(), self.add(burst, 1));
        let message = "the chart keeps sending itself events while a timer is pending, so the timer's moment is not known";
        let error = self.data.model.errors.alloc(ErrorSite::limit(message, Span::NONE));
        let is_endless = self.exprs().holds(burst, Value::Int(MAX_BURST));
        self.branch([(idle, Vec::new()), (is_endless, vec![Stmt::Fail(error)])], vec![count])
    }

    /// Whether the gap lets an input come before the next timer.
    pub(super) fn admits_input(&mut self, clock: &Clock) -> Option<ExprId> {
        Some(self.compare(Binary::AtMost, clock.gap?.0, clock.soonest))
    }

    /// Timers that are due at one instant may fire before the events that the first of them causes.
    pub(super) fn is_due(&mut self, clock: &Clock, waits: VariableId) -> ExprId {
        let soonest = self.exprs().variable(clock.soonest);
        let moments = [Moment::Settled, Moment::Timer].map(|moment| self.is_moment(clock, moment));
        let mut parts = vec![self.starts_with(waits, soonest), self.exprs().any(moments)];
        parts.extend(clock.passed.map(|passed| self.compare(Binary::AtMost, clock.soonest, passed)));
        self.exprs().all(parts)
    }

    /// The settle rules that bring the timers up to the present instant, once nothing else is left to do.
    /// As one rule, every timer would depend on every other, which is very slow for a symbolic checker.
    pub(super) fn tick(&mut self, clock: &Clock, at_rest: ExprId) -> [(&'static str, ExprId, Block); 3] {
        let elapsed = self.data.declare(
            Chart::TOP,
            "elapsed",
            Type::range(0, clock.longest),
            Value::Int(0),
            Lifetime::Step,
        );
        let begun = [Moment::Input, Moment::Timer, Moment::Other].map(|moment| self.is_moment(clock, moment));
        let begun = self.exprs().any(begun);
        [
            ("time passes", self.exprs().both(at_rest, begun), self.measure(clock, elapsed)),
            ("timers count down", self.is_moment(clock, Moment::Measured), self.count_down(clock, elapsed)),
            (
                "the next timer is found",
                self.is_moment(clock, Moment::Counted),
                self.find_soonest(clock, elapsed),
            ),
        ]
    }

    fn measure(&mut self, clock: &Clock, elapsed: VariableId) -> Block {
        let mut block = self.choose_elapsed(clock, elapsed);
        let after_input = self.is_moment(clock, Moment::Input);
        let restarts = clock.gap.into_iter().chain(clock.passed.map(|passed| (passed, 0)));
        for (variable, restart) in restarts {
            let (is_over, rest) = (
                self.compare(Binary::AtMost, variable, elapsed),
                self.compare(Binary::Subtract, variable, elapsed),
            );
            let exprs = self.exprs();
            let arms = [(after_input, exprs.int(restart)), (is_over, exprs.int(0))];
            block.push(Stmt::assign(variable, exprs.cases(arms, rest), Span::NONE));
        }
        block.push(self.begin(clock, Moment::Measured));
        block
    }

    fn count_down(&mut self, clock: &Clock, elapsed: VariableId) -> Block {
        let mut block = Vec::new();
        for (delay, waits) in self.timed() {
            let local = self.data.model.local("wait", Span::NONE, Type::range(JUST_SENT, clock.units(delay)));
            let (empty, exprs) = (self.has_none(waits), self.exprs());
            let (wait, from, elapsed) = (exprs.local(local), exprs.variable(waits), exprs.variable(elapsed));
            let (just_sent, whole) = (exprs.int(JUST_SENT), exprs.int(clock.units(delay)));
            let (is_new, rest) =
                (exprs.equal(wait, just_sent), exprs.binary(Binary::Subtract, wait, elapsed));
            let body = exprs.if_else(is_new, whole, rest);
            let later = exprs.fold(Fold::Seq, vec![Clause::Draw { local, from }], body);
            block.push(Stmt::when(exprs.not(empty), vec![Stmt::assign(waits, later, Span::NONE)]));
        }
        block.push(self.begin(clock, Moment::Counted));
        block
    }

    fn find_soonest(&mut self, clock: &Clock, elapsed: VariableId) -> Block {
        let (mut block, mut idle) = (vec![self.set(clock.soonest, Value::Int(clock.longest))], Vec::new());
        for (_, waits) in self.timed() {
            let (empty, head, exprs) = (self.has_none(waits), self.apply(Unary::Head, waits), self.exprs());
            let (soonest, zero) = (exprs.variable(clock.soonest), exprs.int(0));
            // No wait is negative by now, but saying so spares every target a check of the range.
            let is_sooner = [
                exprs.not(empty),
                exprs.binary(Binary::AtMost, zero, head),
                exprs.binary(Binary::Less, head, soonest),
            ];
            block.push(Stmt::when(exprs.all(is_sooner), vec![Stmt::assign(clock.soonest, head, Span::NONE)]));
            idle.push(empty);
        }
        let idle = self.exprs().all(idle);
        let stopped = self.reset([clock.soonest].into_iter().chain(clock.gap.map(|(wait, _)| wait)));
        block.extend(self.when(idle, stopped.into_iter().collect()));
        block.extend(self.reset([clock.moment.0, elapsed].into_iter().chain(clock.burst)));
        block
    }

    fn choose_elapsed(&mut self, clock: &Clock, elapsed: VariableId) -> Block {
        let (mut any_new, mut any_old) = (Vec::new(), Vec::new());
        for (_, waits) in self.timed() {
            let (empty, head, length) =
                (self.has_none(waits), self.apply(Unary::Head, waits), self.apply(Unary::Length, waits));
            let exprs = self.exprs();
            let (all, one, just_sent, pending) =
                (exprs.variable(waits), exprs.int(1), exprs.int(JUST_SENT), exprs.not(empty));
            let end = exprs.binary(Binary::Subtract, length, one);
            let last = exprs.binary(Binary::At, all, end);
            let (is_new, is_old) = (exprs.equal(last, just_sent), exprs.unequal(head, just_sent));
            any_new.push(exprs.both(pending, is_new));
            any_old.push(exprs.both(pending, is_old));
        }
        let (any_new, any_old) = (self.exprs().any(any_new), self.exprs().any(any_old));
        let copy =
            |this: &mut Self, from| vec![Stmt::assign(elapsed, this.exprs().variable(from), Span::NONE)];
        let mut open = Vec::new();
        if let Some(passed) = clock.passed {
            let (is_within, exact) =
                (self.compare(Binary::AtMost, passed, clock.soonest), copy(self, passed));
            open = self.when(is_within, exact);
        } else {
            let (is_late, latest) =
                (self.compare(Binary::Less, clock.soonest, elapsed), copy(self, clock.soonest));
            let overlaps = self.exprs().both(any_new, any_old);
            open.push(Stmt::when(overlaps, vec![Stmt::Choose(elapsed), Stmt::when(is_late, latest)]));
        }
        if let Some((wait, _)) = clock.gap {
            let (after_input, is_early) =
                (self.is_moment(clock, Moment::Input), self.compare(Binary::Less, elapsed, wait));
            let too_early = self.exprs().both(after_input, is_early);
            open.push(Stmt::when(too_early, copy(self, wait)));
        }
        let (after_timer, due) = (self.is_moment(clock, Moment::Timer), copy(self, clock.soonest));
        self.branch([(after_timer, due)], open)
    }
}
