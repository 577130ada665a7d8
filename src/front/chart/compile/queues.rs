//! The internal and external queues. A session has them only if it is sent events that it listens for.

use indexmap::IndexSet;

use super::Compiler;
use crate::front::chart::data::events::{Message, Origin, distinct_names};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::data::value::Constant;
use crate::front::chart::tree::{Chart, Service, SessionId};
use crate::ir::{
    Action, Binary, Block, EnumId, Enumeration, ExprId, Lifetime, Role, Shape, Stmt, Tag, Type, Unary, Value,
    VariableId,
};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Destination {
    Internal(SessionId),
    External(SessionId),
    Outside,
}

#[derive(Default)]
pub(super) struct Queue {
    pub messages: IndexSet<Message>,
    kinds: Option<(VariableId, EnumId)>,
    /// The integers that travel with the messages, in the same order.
    numbers: Option<VariableId>,
}

impl Queue {
    pub fn variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        self.kinds.map(|(variable, _)| variable).into_iter().chain(self.numbers)
    }
}

impl Compiler<'_> {
    pub(super) fn queue(&mut self, session: SessionId, is_external: bool) -> &mut Queue {
        let run = self.run(session);
        if is_external { &mut run.external } else { &mut run.internal }
    }

    pub(super) fn sequence(
        &mut self,
        session: SessionId,
        name: &str,
        element: Type,
        lifetime: Lifetime,
    ) -> VariableId {
        self.data.declare(session, name, Type::seq(element, None), Value::seq([]), lifetime)
    }

    pub(super) fn append(&mut self, sequence: VariableId, elements: &[ExprId], span: Span) -> Stmt {
        let exprs = self.exprs();
        let (old, new) = (exprs.variable(sequence), exprs.build(Shape::Seq, elements.iter().copied()));
        Stmt::assign(sequence, exprs.binary(Binary::Concat, old, new), span)
    }

    pub(super) fn apply(&mut self, op: Unary, sequence: VariableId) -> ExprId {
        let sequence = self.exprs().variable(sequence);
        self.exprs().unary(op, sequence)
    }

    pub(super) fn drop_first(&mut self, sequence: VariableId) -> Stmt {
        Stmt::assign(sequence, self.apply(Unary::Tail, sequence), Span::NONE)
    }

    pub(super) fn has_none(&mut self, sequence: VariableId) -> ExprId {
        let (length, zero) = (self.apply(Unary::Length, sequence), self.exprs().int(0));
        self.exprs().equal(length, zero)
    }

    /// Whether a sequence has a first element, and it is this one.
    pub(super) fn starts_with(&mut self, sequence: VariableId, element: ExprId) -> ExprId {
        let (empty, head) = (self.has_none(sequence), self.apply(Unary::Head, sequence));
        let exprs = self.exprs();
        let (filled, equal) = (exprs.not(empty), exprs.equal(head, element));
        exprs.both(filled, equal)
    }

    pub(super) fn is_empty(&mut self, session: SessionId, is_external: bool) -> ExprId {
        match self.queue(session, is_external).kinds {
            Some((variable, _)) => self.has_none(variable),
            None => self.exprs().bool(true),
        }
    }

    pub(super) fn push(
        &mut self,
        session: SessionId,
        is_external: bool,
        message: Message,
        slots: &[ExprId],
    ) -> Block {
        let message = self.data.trim(session, message);
        let (name, lifetime) =
            if is_external { ("external", Lifetime::State) } else { ("internal", Lifetime::Step) };
        let (variable, enumeration) = self.queue(session, is_external).kinds.unwrap_or_else(|| {
            let title = self.chart.qualified(session, &format!("{name}_events"));
            let enumeration = self.data.model.enumerations.alloc(Enumeration {
                name: title,
                span: Span::NONE,
                variants: Vec::new(),
            });
            (self.sequence(session, &format!("{name}_queue"), Type::Enum(enumeration), lifetime), enumeration)
        });
        let slots = &slots[..message.slots];
        let queue = self.queue(session, is_external);
        queue.kinds = Some((variable, enumeration));
        let index = queue.messages.insert_full(message).0 as u32;
        let tag = self.exprs().variant(Tag { enumeration, index });
        let mut block = Vec::new();
        if !slots.is_empty() {
            let numbers = self.queue(session, is_external).numbers;
            let numbers = numbers
                .unwrap_or_else(|| self.sequence(session, &format!("{name}_data"), Type::INT, lifetime));
            self.queue(session, is_external).numbers = Some(numbers);
            block.push(self.append(numbers, slots, Span::NONE));
        }
        block.push(self.append(variable, &[tag], Span::NONE));
        self.postings += 1;
        block
    }

    /// Moves the first integers of a sequence to where the code of `_event` reads them.
    pub(super) fn unpack(&mut self, numbers: Option<VariableId>, receiver: SessionId, count: usize) -> Block {
        let slots = numbers.into_iter().flat_map(|numbers| (0..count).map(move |slot| (numbers, slot)));
        let moves = slots.flat_map(|(numbers, slot)| {
            let (slot, head) = (self.data.event_slot(receiver, slot), self.apply(Unary::Head, numbers));
            [Stmt::assign(slot, head, Span::NONE), self.drop_first(numbers)]
        });
        moves.collect()
    }

    /// Whether a queue's first message is the one with this index, and the statements that take it out.
    pub(super) fn pop(
        &mut self,
        session: SessionId,
        is_external: bool,
        index: usize,
    ) -> Option<(Message, ExprId, Block)> {
        let queue = self.queue(session, is_external);
        let (message, (variable, enumeration), numbers) =
            (queue.messages.get_index(index)?.clone(), queue.kinds?, queue.numbers);
        let tag = self.exprs().variant(Tag { enumeration, index: index as u32 });
        let block = [vec![self.drop_first(variable)], self.unpack(numbers, session, message.slots)].concat();
        Some((message, self.starts_with(variable, tag), block))
    }

    pub(super) fn name_messages(&mut self) {
        for queue in self.runs.values().flat_map(|run| [&run.internal, &run.external]) {
            if let Some((_, enumeration)) = queue.kinds {
                let names = distinct_names(queue.messages.iter().map(|message| &*message.name));
                self.data.model.enumerations[enumeration].variants =
                    Enumeration::plain("", Span::NONE, names).variants;
            }
        }
    }

    pub(super) fn raise(&mut self, session: SessionId, message: Message, slots: &[ExprId]) -> Block {
        if self.hears(session, &message.name) {
            self.push(session, false, message, slots)
        } else {
            Vec::new()
        }
    }

    pub(super) fn output(&mut self, name: &str, span: Span) -> Block {
        vec![Stmt::Output(Action::plain(self.channel(name, span, Role::Output)))]
    }

    /// Whether an external event can make a difference to a session or to those that it forwards to.
    pub(super) fn minds(&self, session: SessionId, message: &Message) -> bool {
        let forwards = self.runs[&session].invokes.iter().map(|&invoke| &self.chart.invokes[invoke]).any(|invoke| {
            matches!(invoke.service, Service::Chart(child) if invoke.autoforward && self.minds(child, &Message { invoke: None, ..message.clone() }))
        });
        let is_finalized =
            message.invoke.is_some_and(|invoke| !self.chart.invokes[invoke].finalize.is_empty());
        forwards || is_finalized || self.hears(session, &message.name)
    }

    /// Sends an event to a session. One that nothing listens for is meant for whoever watches the chart.
    pub(super) fn post(
        &mut self,
        session: SessionId,
        message: Message,
        slots: &[ExprId],
        span: Span,
    ) -> Block {
        if self.minds(session, &message) {
            self.push(session, true, message, slots)
        } else {
            self.output(&message.name, span)
        }
    }

    /// What a session does with an event whose integers are in place, before it selects transitions.
    pub(super) fn take_in(&mut self, session: SessionId, message: &Message) -> Block {
        let mut block: Block = self.data.set_event(session, message).into_iter().collect();
        block.extend(self.run(session).alert.map(|flag| self.set_flag(flag, true)));
        block
    }

    /// The first microstep for an event that the chart produced.
    pub(super) fn receive(&mut self, session: SessionId, message: &Message, is_external: bool) -> Block {
        let mut block = self.take_in(session, message);
        if is_external {
            block.extend(message.invoke.into_iter().flat_map(|invoke| self.finalize(invoke, session)));
            block.extend(self.forward(session, message).1);
        }
        let reaction = self.reaction_to(session, message, None);
        block.extend(self.when(reaction.enabled, reaction.body));
        block
    }

    /// Passes an event on to the children that ask for it. Also gives when there is such a child.
    pub(super) fn forward(&mut self, session: SessionId, message: &Message) -> (ExprId, Block) {
        let (mut any, mut block) = (self.exprs().bool(false), Vec::new());
        let mut copy = Message { invoke: None, ..message.clone() };
        if let Origin::Outside(cause) = copy.origin {
            let cause = self.data.forwarded(cause);
            (copy.origin, copy.data) = (Origin::Outside(cause), Constant::Unknown(cause));
        }
        for invoke in self.runs[&session].invokes.clone() {
            let own = &self.chart.invokes[invoke];
            let Service::Chart(child) = own.service else { continue };
            if own.autoforward && self.minds(child, &copy) {
                let slots: Vec<_> = (0..copy.slots).map(|slot| self.data.event_slot(session, slot)).collect();
                let slots: Vec<_> = slots.into_iter().map(|slot| self.exprs().variable(slot)).collect();
                let (running, push) = (self.is_running(invoke), self.push(child, true, copy.clone(), &slots));
                block.extend(self.when(running, push));
                any = self.exprs().either(any, running);
            }
        }
        (any, block)
    }

    /// Whether no session has an external event waiting.
    pub(super) fn is_drained(&mut self) -> ExprId {
        let chart: &Chart = self.chart;
        let empty: Vec<_> = chart.sessions.iter().map(|(session, _)| self.is_empty(session, true)).collect();
        self.exprs().all(empty)
    }
}
