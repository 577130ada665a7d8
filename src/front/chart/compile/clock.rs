//! Delayed events.
//!
//! A timer is the sequence of the times that its pending events still have to wait, counted in the
//! longest unit that divides every delay. Whole units give every order that real clocks allow, since a
//! tie goes either way. Time passes once nothing else is left to do in a step. An input lets it pass
//! only if a timer starts beside an older one, since until then the moment makes no difference.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::Compiler;
use super::send::Destination;
use crate::diagnostic::Diagnostic;
use crate::front::chart::Duration;
use crate::front::chart::data::causes::CauseId;
use crate::front::chart::data::events::{Message, Origin};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::script::MAX_INTEGER;
use crate::front::chart::tree::{Chart, SessionId};
use crate::front::codes;
use crate::ir::{
    Binary, Block, Clause, EnumId, Enumeration, ErrorSite, Expr, ExprId, Fold, Lifetime, MarkId, MarkKind,
    Model, Probe, ProcedureId, Stmt, Tag, Type, Unary, Value, VariableId, index_of,
};
use crate::source::Span;

/// Stands for the whole delay of an event that was sent at this instant.
const JUST_SENT: i64 = -1;
/// How many events a chart may send itself in one instant while a timer is pending.
const MAX_BURST: i64 = 255;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TimerKey {
    pub owner: SessionId,
    pub to: Destination,
    pub message: Message,
    pub id: Option<Rc<str>>,
    /// An event whose delay is unknown may come at any time.
    pub delay: Result<Duration, CauseId>,
}

#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub span: Span,
    pub waits: VariableId,
    numbers: Option<VariableId>,
    /// Passed when it fires or is cancelled.
    pub relief: MarkId,
}

/// The id that a `<cancel>` names, or why it is unknown.
type SendId = Result<Rc<str>, CauseId>;

#[derive(Default)]
pub(super) struct Timers {
    pub all: IndexMap<TimerKey, Timer>,
    /// Their bodies are filled in when every timer is known.
    cancellations: IndexMap<(SessionId, SendId), (ProcedureId, Span)>,
    generated_ids: IndexSet<Span>,
}

impl Timers {
    pub fn generate_id(&mut self, send: Span) -> usize {
        self.generated_ids.insert_full(send).0 + 1
    }
}

impl Timer {
    pub fn variables(self) -> impl Iterator<Item = VariableId> {
        std::iter::once(self.waits).chain(self.numbers)
    }
}

/// What began the present instant, until the clock has been brought up to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Settled,
    Input,
    Timer,
    /// Something that may come at any time, whatever the gap between inputs.
    Other,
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
    pub(super) fn start_timer(
        &mut self,
        mut key: TimerKey,
        slots: &[ExprId],
        has_new_id: bool,
        span: Span,
    ) -> Block {
        key.message = match key.to {
            Destination::Internal(receiver) | Destination::External(receiver) => {
                self.data.trim(receiver, key.message)
            }
            Destination::Outside => Message::new(key.message.name, Origin::Internal),
        };
        let slots = &slots[..key.message.slots];
        let timer = self.timers.all.get(&key).copied().unwrap_or_else(|| {
            let name = format!("{}_timer", key.message.name);
            let waits = self.sequence(key.owner, &name, Type::range(JUST_SENT, JUST_SENT), Lifetime::State);
            self.data.model.variables[waits].span = span;
            let numbers = (!slots.is_empty())
                .then(|| self.sequence(key.owner, &format!("{name}_data"), Type::INT, Lifetime::State));
            let relief = self.mark(format!("{name} ends"), span, Model::ROOT, MarkKind::Silent);
            Timer { span, waits, numbers, relief }
        });
        self.timers.all.insert(key, timer);
        self.postings += 1;
        let mut block = Vec::new();
        if has_new_id {
            let message = "two events of this `<send>` are pending, and their generated ids are not told apart; give it an `id`";
            let (error, empty) =
                (self.data.model.errors.alloc(ErrorSite::limit(message, span)), self.has_none(timer.waits));
            block = self.branch([(empty, Vec::new())], vec![Stmt::Fail(error)]);
        }
        block.extend(timer.numbers.map(|numbers| self.append(numbers, slots, span)));
        let just_sent = self.exprs().int(JUST_SENT);
        block.push(self.append(timer.waits, &[just_sent], span));
        block
    }

    pub(super) fn cancel_timers(&mut self, session: SessionId, id: SendId, span: Span) -> Block {
        let key = (session, id);
        let known = self.timers.cancellations.get(&key).map(|&(procedure, _)| procedure);
        let procedure = known.unwrap_or_else(|| self.procedure("cancel in", self.root(session), Vec::new()));
        self.timers.cancellations.entry(key).or_insert((procedure, span));
        vec![Stmt::Call(procedure)]
    }

    pub(super) fn stop(&mut self, timers: &[Timer]) -> Block {
        let reliefs = timers.iter().map(|timer| Stmt::Mark(timer.relief));
        reliefs.chain(self.reset(timers.iter().flat_map(|timer| timer.variables()))).collect()
    }

    pub(super) fn fill_cancellations(&mut self) {
        let mut by_id: IndexMap<(SessionId, Rc<str>), Vec<Timer>> = IndexMap::new();
        for (key, &timer) in &self.timers.all {
            key.id.iter().for_each(|id| by_id.entry((key.owner, id.clone())).or_default().push(timer));
        }
        for ((session, id), (procedure, span)) in std::mem::take(&mut self.timers.cancellations) {
            self.data.model.procedures[procedure].body = match id {
                Ok(id) => self.stop(by_id.get(&(session, id)).map_or(&[], Vec::as_slice)),
                Err(cause) => {
                    let own = by_id.iter().filter(|((owner, _), _)| *owner == session);
                    let options =
                        std::iter::once(Vec::new()).chain(own.map(|(_, timers)| self.stop(timers))).collect();
                    self.guess(Some(cause), span, options)
                }
            };
        }
    }

    /// The step in which a timer's first event arrives.
    pub(super) fn fire(&mut self, key: &TimerKey, timer: Timer) -> Block {
        let label = match key.delay {
            Ok(delay) => format!("wait for `{}`, which comes {delay} after it is sent", key.message.name),
            Err(_) => format!("wait for `{}`", key.message.name),
        };
        let arrangement = self.mark(label, timer.span, Model::ROOT, MarkKind::Arrangement);
        let mut block = vec![Stmt::Mark(arrangement), Stmt::Mark(timer.relief), self.drop_first(timer.waits)];
        block.extend(key.delay.err().map(|cause| self.guess_mark(cause, timer.span)));
        if let Destination::Internal(receiver) | Destination::External(receiver) = key.to {
            block.extend(self.unpack(timer.numbers, receiver, key.message.slots));
            let receive = self.receive(receiver, &key.message, key.to == Destination::External(receiver));
            block.extend(self.when(self.data.active[index_of(self.root(receiver))], receive));
        }
        block
    }

    fn timed(&self) -> Vec<(Duration, VariableId)> {
        self.timers.all.iter().filter_map(|(key, timer)| Some((key.delay.ok()?, timer.waits))).collect()
    }

    pub(super) fn has_no_timer(&mut self) -> ExprId {
        let waits: Vec<_> = self.timers.all.values().map(|timer| timer.waits).collect();
        let empty: Vec<_> = waits.into_iter().map(|waits| self.has_none(waits)).collect();
        self.exprs().all(empty)
    }

    /// A chart needs no clock if it has one kind of timer and nothing else to tell the time by.
    pub(super) fn declare_clock(&mut self, pauses: &[Duration]) -> Option<Clock> {
        let (timed, drained) = (self.timed(), self.is_drained());
        let gap = self.options.input_gap.filter(|gap| gap.microseconds > 0 && self.script.is_none());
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
            self.data.model.variables[waits].ty = Type::seq(Type::range(JUST_SENT, units(delay)), None);
        }
        let moments = Enumeration::plain("moments", Span::NONE, ["settled", "input", "timer", "other"]);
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

    /// Whatever takes time to come may really come after an event whose delay is unknown.
    pub(super) fn may_be_overtaken(&mut self) -> Block {
        let open: Vec<_> =
            self.timers.all.iter().filter_map(|(key, &timer)| Some((key.delay.err()?, timer))).collect();
        let doubt = |(cause, timer): (CauseId, Timer)| {
            let (empty, mark) = (self.has_none(timer.waits), self.guess_mark(cause, timer.span));
            self.branch([(empty, Vec::new())], vec![mark])
        };
        open.into_iter().flat_map(doubt).collect()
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

    /// Brings the timers up to the present instant.
    pub(super) fn tick(&mut self, clock: &Clock) -> Block {
        let range = Type::range(0, clock.longest);
        let elapsed = self.data.declare(Chart::TOP, "elapsed", range, Value::Int(0), Lifetime::Rule);
        let mut block = self.choose_elapsed(clock, elapsed);
        let (timed, mut idle) = (self.timed(), Vec::new());
        block.push(self.set(clock.soonest, Value::Int(clock.longest)));
        for (delay, waits) in timed {
            let local = self.data.model.local("wait", Span::NONE, Type::range(JUST_SENT, clock.units(delay)));
            let (empty, head, exprs) = (self.has_none(waits), self.apply(Unary::Head, waits), self.exprs());
            let (wait, from, elapsed) = (exprs.local(local), exprs.variable(waits), exprs.variable(elapsed));
            let (just_sent, whole, soonest) =
                (exprs.int(JUST_SENT), exprs.int(clock.units(delay)), exprs.variable(clock.soonest));
            let (is_new, rest) =
                (exprs.equal(wait, just_sent), exprs.binary(Binary::Subtract, wait, elapsed));
            let body = exprs.if_else(is_new, whole, rest);
            let later = exprs.fold(Fold::Seq, vec![Clause::Draw { local, from }], body);
            let (pending, is_sooner) = (exprs.not(empty), exprs.binary(Binary::Less, head, soonest));
            let sooner = Stmt::when(is_sooner, vec![Stmt::assign(clock.soonest, head, Span::NONE)]);
            block.push(Stmt::when(pending, vec![Stmt::assign(waits, later, Span::NONE), sooner]));
            idle.push(empty);
        }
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
        let idle = self.exprs().all(idle);
        let stopped = self.reset([clock.soonest].into_iter().chain(clock.gap.map(|(wait, _)| wait)));
        block.extend(self.when(idle, stopped.into_iter().collect()));
        block.extend(self.reset([clock.moment.0].into_iter().chain(clock.burst)));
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

    /// Inputs may come at any rate, but not so as to put a timer off for ever.
    pub(super) fn require_progress(&mut self) {
        for timer in self.timers.all.values().copied().collect::<Vec<_>>() {
            let (empty, relieved) =
                (self.has_none(timer.waits), self.exprs().add(Expr::Probe(Probe::Passed(timer.relief))));
            let fair = self.exprs().either(empty, relieved);
            self.data.model.fairness.push(fair);
        }
    }
}
