//! The firing rules.

use std::rc::Rc;

use super::events::EventId;
use super::term::{InstanceId, Join, Space, Term, TermId};
use super::unfold::ClosureId;
use crate::ir::interpret::operators::{misuse, too_many};
use crate::ir::interpret::{Environment, Locals, Step, System, Trail, Valuation};
use crate::ir::{ChannelId, ErrorSite, Event, Field, MAX_LISTED, Offer, Process, Value};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label {
    Silent,
    Hidden(EventId),
    Visible(EventId),
}

impl Label {
    /// The event that other processes see.
    pub fn visible(self) -> Option<EventId> {
        if let Label::Visible(event) = self { Some(event) } else { None }
    }

    pub fn event(self) -> Option<EventId> {
        if let Label::Visible(event) | Label::Hidden(event) = self { Some(event) } else { None }
    }
}

/// The span, marks and outputs of a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DetailId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub label: Label,
    pub detail: DetailId,
    pub next: TermId,
}

impl Move {
    fn silent(next: TermId) -> Move {
        Move { label: Label::Silent, detail: DetailId::default(), next }
    }
}

/// A move whose next term may not exist yet.
#[derive(Clone, Copy)]
struct Draft {
    label: Label,
    detail: DetailId,
    next: Next,
}

#[derive(Clone, Copy)]
enum Next {
    Term(TermId),
    Parallel(Join, TermId, TermId),
}

impl Space<'_> {
    /// The move as the reference interpreter tells it.
    pub fn step(&self, taken: Move) -> Step<TermId> {
        let trail = Trail {
            event: taken.label.event().map(|event| self.events[event].clone()),
            hidden: matches!(taken.label, Label::Hidden(_)),
            ..self.details[taken.detail.0 as usize].clone()
        };
        Step { trail, next: self.error(taken.next).map_or(Ok(taken.next), Err) }
    }

    /// Silent moves into each state that a term stands for, once its machines have started.
    pub fn starts(&mut self, id: TermId) -> Vec<Move> {
        if !self.facts[id.index()].unstarted {
            return vec![Move::silent(id)];
        }
        let term = self[id].clone();
        if let Term::Unstarted(instance) = term {
            let initial = self.machine(instance).initial();
            return initial.into_iter().map(|step| self.machine_move(instance, step)).collect();
        }
        let mut partial = vec![(DetailId::default(), term.clone())];
        for (position, operand) in term.operands().enumerate() {
            let starts = self.starts(operand);
            let pairs = partial.iter().flat_map(|so_far| starts.iter().map(move |start| (so_far, start)));
            partial = pairs
                .map(|((detail, term), start)| {
                    (self.merge(*detail, start.detail), term.with(position, start.next))
                })
                .collect();
        }
        partial.into_iter().map(|(detail, term)| Move { detail, ..Move::silent(self.term(term)) }).collect()
    }

    /// Every move of a state, in a fixed order.
    pub fn moves(&mut self, id: TermId) -> Rc<[Move]> {
        // Most terms of a large system are asked about once, so only a second time is remembered.
        let visited = std::mem::replace(&mut self.facts[id.index()].visited, true);
        if visited && let Some(moves) = self.moves.get(&id) {
            return moves.clone();
        }
        let moves: Rc<[Move]> = self.fire(id).into();
        if visited {
            self.bulk += moves.len();
            self.moves.insert(id, moves.clone());
        }
        moves
    }

    fn fire(&mut self, id: TermId) -> Vec<Move> {
        let mut moves = Vec::new();
        let term = self[id].clone();
        match term {
            Term::Stop | Term::Skip | Term::Unstarted(_) | Term::Error(_) => {}
            Term::Diverge => moves.push(Move::silent(id)),
            Term::Chaos(events) | Term::Run(events) => {
                let stay = |&event| Move { label: Label::Visible(event), ..Move::silent(id) };
                moves.extend(self.events.members(events).events.iter().map(stay));
                if let Term::Chaos(_) = term {
                    moves.push(Move::silent(self.term(Term::Stop)));
                }
            }
            Term::Waiting(closure) => {
                if let Err(error) = self.take(closure, &mut moves) {
                    moves = vec![Move::silent(self.fail(error))];
                }
            }
            Term::External(_) | Term::Interrupt(..) | Term::Timeout(..) => {
                for (position, operand) in term.operands().enumerate() {
                    if self.finished(operand) {
                        moves.push(Move::silent(operand));
                    }
                    let events_decide = position > 0 || !matches!(term, Term::Interrupt(..));
                    for &inner in self.moves(operand).iter() {
                        let decides = events_decide && inner.label.visible().is_some();
                        moves.push(if decides { inner } else { self.within(&term, position, inner) });
                    }
                }
                if let Term::Timeout(_, after) = term {
                    let after = self.open(after);
                    self.enter(Move::silent(after), &mut moves);
                }
            }
            Term::Sequence(first, ref rest) => {
                moves.extend(self.moves(first).iter().map(|&inner| self.within(&term, 0, inner)));
                if let (true, [second, rest @ ..]) = (self.finished(first), &rest[..]) {
                    let after = self.sequence(*second, rest);
                    self.enter(Move::silent(after), &mut moves);
                }
            }
            Term::Parallel(Join::Governed(_), control, _) if self.finished(control) => {}
            Term::Parallel(join, left, right) => {
                moves.extend(self.parallel(join, left, right).into_iter().map(|draft| self.made(draft)))
            }
            Term::Confine(operand, alphabet) => {
                for &inner in self.moves(operand).iter() {
                    if inner.label.visible().is_none_or(|event| self.events.contains(alphabet, event)) {
                        moves.push(self.within(&term, 0, inner));
                    }
                }
            }
            Term::Hide(operand, hidden) => {
                for &inner in self.moves(operand).iter() {
                    let event = inner.label.visible().filter(|&event| self.events.contains(hidden, event));
                    moves.push(Move {
                        label: event.map_or(inner.label, Label::Hidden),
                        ..self.within(&term, 0, inner)
                    });
                }
            }
            Term::Rename(operand, relation) => {
                for &inner in self.moves(operand).iter() {
                    let outer = self.within(&term, 0, inner);
                    match inner.label.visible() {
                        None => moves.push(outer),
                        Some(event) => {
                            let names = self.events.renamed(relation, event).into_iter();
                            moves.extend(names.map(|event| Move { label: Label::Visible(event), ..outer }));
                        }
                    }
                }
            }
            Term::Machine(instance, variables) => {
                let steps = self.machine(instance).steps(&variables);
                moves.extend(steps.into_iter().map(|step| self.machine_move(instance, step)));
            }
        }
        moves
    }

    /// An operand's move, under an operator that stays.
    fn within(&mut self, term: &Term, position: usize, inner: Move) -> Move {
        Move { next: self.term(term.with(position, inner.next)), ..inner }
    }

    /// Adds a move to a term whose machines may have yet to start. One that cannot start is `STOP`.
    fn enter(&mut self, taken: Move, moves: &mut Vec<Move>) {
        let starts = self.starts(taken.next);
        if starts.is_empty() {
            moves.push(Move { next: self.term(Term::Stop), ..taken });
        }
        for start in starts {
            moves.push(Move { detail: self.merge(taken.detail, start.detail), next: start.next, ..taken });
        }
    }

    fn made(&mut self, Draft { label, detail, next }: Draft) -> Move {
        let next = match next {
            Next::Term(term) => term,
            Next::Parallel(join, left, right) => self.term(Term::Parallel(join, left, right)),
        };
        Move { label, detail, next }
    }

    /// The moves of one side of a parallel. An interleaving offers far more than its partner takes, so
    /// the terms that it would come to are not made until they are needed.
    fn drafts(&mut self, side: TermId, outer: Join) -> Vec<Draft> {
        let interleaves = |join| matches!(join, Join::Interface(shared) if self.events.is_empty(shared));
        match self[side] {
            Term::Parallel(join, left, right) if interleaves(join) && !interleaves(outer) => {
                self.parallel(join, left, right)
            }
            _ => {
                let draft =
                    |&Move { label, detail, next }: &Move| Draft { label, detail, next: Next::Term(next) };
                self.moves(side).iter().map(draft).collect()
            }
        }
    }

    fn parallel(&mut self, join: Join, left: TermId, right: TermId) -> Vec<Draft> {
        // The right side's moves that need a partner, by the partner's event.
        let mut waiting: Vec<(EventId, Draft)> = Vec::new();
        let mut alone = Vec::new();
        for inner in self.drafts(right, join) {
            let before = waiting.len();
            match (inner.label.visible(), join) {
                (Some(event), Join::Linked(links)) => {
                    waiting
                        .extend(self.events.preimage(links, event).into_iter().map(|event| (event, inner)));
                }
                (Some(event), _) if self.needs_partner(join, event) => waiting.push((event, inner)),
                _ => {}
            }
            if waiting.len() == before {
                alone.push(Draft { next: Next::Parallel(join, left, self.made(inner).next), ..inner });
            }
        }
        waiting.sort_by_key(|&(event, _)| event);
        let mut drafts = Vec::new();
        for inner in self.drafts(left, join) {
            let Some(event) = inner.label.visible().filter(|&event| self.needs_partner(join, event)) else {
                drafts.push(Draft { next: Next::Parallel(join, self.made(inner).next, right), ..inner });
                continue;
            };
            let from = &waiting[waiting.partition_point(|&(other, _)| other < event)..];
            for &(_, partner) in from.iter().take_while(|&&(other, _)| other == event) {
                drafts.push(Draft {
                    label: if let Join::Linked(_) = join { Label::Hidden(event) } else { inner.label },
                    detail: self.merge(inner.detail, partner.detail),
                    next: Next::Parallel(join, self.made(inner).next, self.made(partner).next),
                });
            }
        }
        drafts.append(&mut alone);
        drafts
    }

    /// For an event of the left side.
    pub fn needs_partner(&self, join: Join, event: EventId) -> bool {
        match join {
            Join::Interface(shared) | Join::Governed(shared) => self.events.contains(shared, event),
            Join::Linked(links) => !self.events.image(links, event).is_empty(),
        }
    }

    /// The moves of a prefix or an internal choice.
    fn take(&mut self, closure: ClosureId, moves: &mut Vec<Move>) -> Result<(), ErrorSite> {
        let (process, locals) = self.closure(closure);
        let mut branches = Vec::new();
        let span = match *process {
            Process::Prefix { ref offer, then, span } => {
                let offers = match *offer {
                    Offer::Channel { channel, ref fields } => self.offers(channel, fields, locals, span)?,
                    Offer::Event(event) => {
                        let Value::Event(event) = self.interpreter.evaluate_closed(event, &locals)? else {
                            return Err(misuse());
                        };
                        vec![(self.carried((*event).clone(), span)?, locals)]
                    }
                };
                branches
                    .extend(offers.into_iter().map(|(event, locals)| (Label::Visible(event), then, locals)));
                span
            }
            Process::Binary { left, right, span, .. } => {
                branches.extend([left, right].map(|side| (Label::Silent, side, locals.clone())));
                span
            }
            Process::Replicated { ref clauses, body, span, .. } => {
                let each = self.interpreter.solutions(clauses, &locals)?;
                if each.is_empty() {
                    return Err(ErrorSite::fault("`|~|` has nothing to choose from", span));
                }
                branches.extend(each.into_iter().map(|locals| (Label::Silent, body, locals)));
                span
            }
            _ => return Err(misuse()),
        };
        let detail = self.detail(Trail { span, ..Trail::default() });
        for (label, process, locals) in branches {
            let closure = self.close(process, &locals);
            let next = self.open(closure);
            self.enter(Move { label, detail, next }, moves);
        }
        Ok(())
    }

    fn offers(
        &mut self,
        channel: ChannelId,
        fields: &[Field],
        locals: Locals,
        span: Span,
    ) -> Result<Vec<(EventId, Locals)>, ErrorSite> {
        let interpreter = self.interpreter;
        let mut partial = vec![(Vec::new(), locals)];
        for (&field, &whole) in fields.iter().zip(&interpreter.model.channels[channel].fields) {
            let mut longer = Vec::new();
            for (values, locals) in partial {
                let mut env = Environment::new(&[], locals);
                let (local, choices) = match field {
                    Field::Output(value) => (None, vec![interpreter.evaluate(value, &mut env)?]),
                    Field::Input { local, from } => {
                        (Some(local), interpreter.draws(from.unwrap_or(whole), &mut env)?)
                    }
                };
                if longer.len() + choices.len() > MAX_LISTED {
                    return Err(ErrorSite { span, ..too_many() });
                }
                for value in choices {
                    let bound = env.locals.iter().cloned().chain(local.map(|local| (local, value.clone())));
                    let bound = bound.collect();
                    longer.push(([&values[..], &[value]].concat(), bound));
                }
            }
            partial = longer;
        }
        partial
            .into_iter()
            .map(|(fields, locals)| Ok((self.carried(Event { channel, fields }, span)?, locals)))
            .collect()
    }

    /// The event, provided that its channel carries its values.
    fn carried(&mut self, event: Event, span: Span) -> Result<EventId, ErrorSite> {
        let model = self.interpreter.model;
        let channel = &model.channels[event.channel];
        for (value, &set) in event.fields.iter().zip(&channel.fields) {
            if !self.interpreter.contains(set, &[value], &mut Environment::default())? {
                let (event, value) = (model.show_event(&event), model.show(value));
                let message = format!("`{event}` is not an event: `{}` does not carry {value}", channel.name);
                return Err(ErrorSite::fault(message, span));
            }
        }
        Ok(self.events.event(event))
    }

    fn machine_move(&mut self, instance: InstanceId, step: Step<Valuation>) -> Move {
        let Step { mut trail, next } = step;
        let hidden = std::mem::take(&mut trail.hidden);
        let label = match trail.event.take().map(|event| self.events.event(event)) {
            None => Label::Silent,
            Some(event) if hidden => Label::Hidden(event),
            Some(event) => Label::Visible(event),
        };
        let next = match next {
            Ok(variables) => self.term(Term::Machine(instance, variables)),
            Err(error) => self.fail(error),
        };
        Move { label, detail: self.detail(trail), next }
    }

    fn detail(&mut self, trail: Trail) -> DetailId {
        DetailId(self.details.insert_full(trail).0 as u32)
    }

    /// What two processes did in one step. The first one's span stands for both.
    fn merge(&mut self, first: DetailId, second: DetailId) -> DetailId {
        if let Some(&merged) = self.merged.get(&(first, second)) {
            return merged;
        }
        let (mut trail, other) = (self.details[first.0 as usize].clone(), &self.details[second.0 as usize]);
        if trail.span.is_none() {
            trail.span = other.span;
        }
        trail.outputs.extend_from_slice(&other.outputs);
        for mark in &other.marks {
            if !trail.marks.contains(mark) {
                trail.marks.push(*mark);
            }
        }
        trail.microsteps += other.microsteps;
        let merged = self.detail(trail);
        self.merged.insert((first, second), merged);
        merged
    }
}
