//! Delayed events. A timer is the sequence of the times that its pending events still have to wait.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::Compiler;
use super::queues::Destination;
use crate::front::chart::Duration;
use crate::front::chart::data::causes::CauseId;
use crate::front::chart::data::events::{Message, Origin};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::tree::SessionId;
use crate::ir::{
    Block, ErrorSite, Expr, ExprId, Lifetime, MarkId, MarkKind, Model, Probe, ProcedureId, Stmt, Type,
    VariableId, index_of,
};
use crate::source::Span;

/// Stands for the whole delay of an event that was sent at this instant.
pub(super) const JUST_SENT: i64 = -1;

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
    /// Its one event stands for any number of them.
    pub is_many: bool,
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
        let timer = self.timer(&key, false, span);
        self.postings += 1;
        let mut block = Vec::new();
        if has_new_id {
            let message = "two events of this `<send>` are pending, and their generated ids are not told apart; give it an `id`";
            let (error, empty) =
                (self.data.model.errors.alloc(ErrorSite::limit(message, span)), self.has_none(timer.waits));
            block = self.branch([(empty, Vec::new())], vec![Stmt::Fail(error)]);
        }
        let start = self.add_event(timer, slots, span);
        block.extend(self.within_room(&key, timer, start, span));
        block
    }

    pub(super) fn timer(&mut self, key: &TimerKey, is_many: bool, span: Span) -> Timer {
        let timer = self.timers.all.get(key).copied().unwrap_or_else(|| {
            let name = format!("{}_{}", key.message.name, if is_many { "overflow" } else { "timer" });
            let waits = self.sequence(key.owner, &name, Type::range(JUST_SENT, JUST_SENT), Lifetime::State);
            self.data.model.variables[waits].span = span;
            let numbers = (key.message.slots > 0)
                .then(|| self.sequence(key.owner, &format!("{name}_data"), Type::INT, Lifetime::State));
            let relief = self.mark(format!("{name} ends"), span, Model::ROOT, MarkKind::Silent);
            Timer { span, waits, numbers, relief, is_many }
        });
        self.timers.all.insert(key.clone(), timer);
        timer
    }

    pub(super) fn add_event(&mut self, timer: Timer, slots: &[ExprId], span: Span) -> Block {
        let (numbers, just_sent) =
            (timer.numbers.map(|numbers| self.append(numbers, slots, span)), self.exprs().int(JUST_SENT));
        numbers.into_iter().chain([self.append(timer.waits, &[just_sent], span)]).collect()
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
        let mut block = vec![Stmt::Mark(arrangement), Stmt::Mark(timer.relief)];
        let leaves = std::iter::once(vec![self.drop_first(timer.waits)]).chain(timer.is_many.then(Vec::new));
        block.extend(self.any_of(leaves.collect()));
        block.extend(key.delay.err().map(|cause| self.guess_mark(cause, timer.span)));
        if let Destination::Internal(receiver) | Destination::External(receiver) = key.to {
            block.extend(self.unpack(timer.numbers, receiver, key.message.slots));
            let receive = self.receive(receiver, &key.message, key.to == Destination::External(receiver));
            block.extend(self.when(self.data.active[index_of(self.root(receiver))], receive));
        }
        block
    }

    pub(super) fn has_no_timer(&mut self) -> ExprId {
        let waits: Vec<_> = self.timers.all.values().map(|timer| timer.waits).collect();
        let empty: Vec<_> = waits.into_iter().map(|waits| self.has_none(waits)).collect();
        self.exprs().all(empty)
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
