//! `<send>`, `<cancel>` and `<donedata>`: an arm for each way that their attributes can come out.

use std::rc::Rc;

use super::Compiler;
use super::actions::Site;
use super::queues::Destination;
use super::timers::TimerKey;
use crate::diagnostic::Diagnostic;
use crate::front::chart::data::causes::{CauseId, Reason};
use crate::front::chart::data::events::{self, Message, Origin, Trigger};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::data::value::Constant;
use crate::front::chart::data::{Evaluation, Purpose};
use crate::front::chart::script::ast::{Excerpt, Node};
use crate::front::chart::tree::{InvokeId, Payload, Send, Service, SessionId, StateId};
use crate::front::chart::{Duration, codes};
use crate::ir::{Block, ExprId, index_of};
use crate::source::Span;

/// One `<send>` with more outcomes than this sends an unknown event.
const MAX_OUTCOMES: usize = 4096;

type Ways = Vec<(ExprId, Constant)>;

/// One outcome of a `<send>`.
#[derive(Clone)]
struct Letter<'l> {
    send: &'l Send,
    site: Site<'l>,
    id: Option<Rc<str>>,
    slots: &'l [ExprId],
    name: Constant,
    target: Constant,
    processor: Constant,
    delay: Constant,
    data: Constant,
}

fn ways(code: &mut Evaluation, attribute: Option<&Node>) -> Ways {
    let Some(node) = attribute else { return vec![(code.exprs().bool(true), Constant::Undefined)] };
    let value = code.attribute(node);
    code.enumerate(value, &node.at)
}

/// What an event's data may be. Data that no code reads is evaluated only for its errors.
fn data(code: &mut Evaluation, payload: &Payload, slots: &mut Vec<ExprId>, at: &Excerpt) -> Ways {
    let fields = code.parameters(&payload.parameters);
    let value = match &payload.content {
        Some(content) => code.attribute(content),
        None if fields.is_empty() => code.constant(Constant::Undefined),
        None => code.object(fields, false, at),
    };
    if code.data.chart.vocabulary.reads_field("data") {
        code.freeze(value, slots, at)
    } else {
        ways(code, None)
    }
}

impl Compiler<'_> {
    pub(super) fn send(&mut self, send: &Send, site: Site) -> Block {
        let at = Excerpt::new("<send>", site.span);
        let generated = || {
            Rc::from(format!(
                "send.{}.{}",
                index_of(site.setting.session) + 1,
                self.timers.generate_id(site.span)
            ))
        };
        let id = send.id.clone().or(send.id_location.is_some().then(generated));
        let mut code = Evaluation::new(&mut self.data, site.setting, Purpose::Action);
        code.write_id(send.id_location.as_ref(), id.as_ref());
        let mut slots = Vec::new();
        let mut parts = [&send.event, &send.target, &send.processor, &send.delay]
            .map(|it| ways(&mut code, it.as_ref()))
            .to_vec();
        parts.push(data(&mut code, &send.payload, &mut slots, &at));
        let effects = code.finish(site.span);
        let mut outcomes = vec![(self.exprs().bool(true), Vec::new())];
        for mut part in parts {
            if outcomes.len() * part.len() > MAX_OUTCOMES {
                let cause = self.data.cause(Reason::Growing, at.text(), at.span);
                part = vec![(self.exprs().bool(true), Constant::Unknown(cause))];
            }
            let mut longer = Vec::new();
            for ((guard, values), (way, value)) in
                outcomes.iter().flat_map(|it| part.iter().map(move |way| (it, way)))
            {
                longer.push((
                    self.exprs().both(*guard, *way),
                    [&values[..], std::slice::from_ref(value)].concat(),
                ));
            }
            longer.retain(|(guard, _)| !self.data.model.exprs.is_false(*guard));
            outcomes = longer;
        }
        let mut arms = Vec::new();
        for (guard, values) in outcomes {
            let Ok([name, target, processor, delay, data]) = <[Constant; 5]>::try_from(values) else {
                continue;
            };
            let letter =
                Letter { send, site, id: id.clone(), slots: &slots, name, target, processor, delay, data };
            arms.push((guard, self.route(&letter)));
        }
        let then = self.one_of(arms);
        self.perform(effects, site, then, |this| this.fail(site, id))
    }

    /// A branch whose guards exclude each other and leave nothing out.
    pub(super) fn one_of(&mut self, mut arms: Vec<(ExprId, Block)>) -> Block {
        let last = arms.pop().map(|(_, arm)| arm).unwrap_or_default();
        arms.retain(|(_, arm)| *arm != last);
        self.branch(arms, last)
    }

    /// Fails, with a warning if the attribute can never be anything else.
    fn reject(&mut self, letter: &Letter, attribute: &Option<Node>, what: &str) -> Block {
        if let Some((node, text)) = attribute.as_ref().and_then(|node| Some((node, node.as_text()?))) {
            let diagnostic = Diagnostic::warning(codes::ALWAYS_FAILS, format!("`{text}` is not {what}"));
            self.data.warnings.push(diagnostic.label(node.at.span, "this raises `error.execution`"));
        }
        self.fail(letter.site, letter.id.clone())
    }

    fn route(&mut self, letter: &Letter) -> Block {
        let (session, span) = (letter.site.setting.session, letter.site.span);
        match &letter.processor {
            Constant::Undefined => {}
            Constant::Text(name) if [events::PROCESSOR, "scxml"].contains(&&**name) => {}
            Constant::Text(name) if name.starts_with(char::is_alphabetic) => {
                let mut options = vec![self.dispatch(letter, Destination::Outside)];
                // An unknown address may be the chart's own.
                let Constant::Unknown(cause) = letter.target else { return options.concat() };
                options.push(self.dispatch_to_session(letter, session));
                return self.guess(Some(cause), span, options);
            }
            Constant::Unknown(cause) => {
                let own = self.route(&Letter { processor: Constant::Undefined, ..letter.clone() });
                let options = vec![self.dispatch(letter, Destination::Outside), own];
                return self.guess(Some(*cause), span, options);
            }
            _ => return self.reject(letter, &letter.send.processor, "the name of an event processor"),
        }
        let target = match &letter.target {
            Constant::Undefined => "",
            Constant::Text(target) => target,
            Constant::Unknown(cause) => {
                let mut options = vec![
                    self.dispatch(letter, Destination::Outside),
                    self.dispatch(letter, Destination::Internal(session)),
                ];
                options.extend(
                    self.chart
                        .sessions
                        .iter()
                        .map(|(receiver, _)| self.dispatch_to_session(letter, receiver)),
                );
                return self.guess(Some(*cause), span, options);
            }
            _ => return self.reject(letter, &letter.send.target, "a target"),
        };
        let is_named =
            |invoke: &&InvokeId| target.strip_prefix("#_") == Some(&*self.chart.invokes[**invoke].id);
        let invokes: Vec<InvokeId> = self.runs[&session].invokes.iter().filter(is_named).copied().collect();
        let addressed =
            self.chart.sessions.iter().map(|(id, _)| id).find(|&id| events::address(id) == target);
        match (target, addressed, self.chart.parent_of(session)) {
            ("", ..) => self.dispatch_to_session(letter, session),
            ("#_internal" | "_internal", ..) => self.dispatch(letter, Destination::Internal(session)),
            ("#_parent", _, Some(receiver)) | (_, Some(receiver), _) => {
                self.dispatch_to_session(letter, receiver)
            }
            ("#_parent", ..) => self.dispatch(letter, Destination::Outside),
            _ if target.starts_with("#_") => {
                let mut arms = Vec::new();
                for invoke in invokes {
                    let service = self.chart.invokes[invoke].service;
                    let to = if let Service::Chart(child) = service {
                        Destination::External(child)
                    } else {
                        Destination::Outside
                    };
                    arms.push((self.is_running(invoke), self.dispatch(letter, to)));
                }
                let undeliverable = self.undeliverable(letter);
                self.branch(arms, undeliverable)
            }
            _ if target.contains([':', '/']) => self.dispatch(letter, Destination::Outside),
            _ => self.reject(
                letter,
                &letter.send.target,
                "a target that SCXML's own event processor can reach",
            ),
        }
    }

    fn undeliverable(&mut self, letter: &Letter) -> Block {
        self.raise_error(letter.site.setting.session, "error.communication", letter.id.clone())
    }

    /// A child that is being cancelled is heard by nobody.
    fn dispatch_to_session(&mut self, letter: &Letter, receiver: SessionId) -> Block {
        let sender = letter.site.setting.session;
        let block = self.dispatch(letter, Destination::External(receiver));
        if sender == receiver {
            return block;
        }
        let [sends, receives] =
            [sender, receiver].map(|session| self.data.active[index_of(self.root(session))]);
        let undeliverable =
            if self.exprs().is_true(receives) { Vec::new() } else { self.undeliverable(letter) };
        let block = self.branch([(receives, block)], undeliverable);
        self.when(sends, block)
    }

    fn dispatch(&mut self, letter: &Letter, to: Destination) -> Block {
        let (sender, span) = (letter.site.setting.session, letter.site.span);
        let spelt = letter.send.event.as_ref().map_or("message".to_owned(), |event| event.at.line());
        let name = match (&letter.name, letter.name.spelling(), to) {
            (Constant::Undefined, ..) | (_, None, Destination::Outside) => spelt.as_str().into(),
            (_, Some(name), Destination::Outside) => name,
            (
                Constant::Unknown(cause),
                _,
                Destination::Internal(receiver) | Destination::External(receiver),
            ) => {
                return self.dispatch_unknown(letter, to, receiver, *cause);
            }
            (_, name, Destination::Internal(receiver) | Destination::External(receiver)) => {
                let Some(name) = name.filter(|name| self.data.has_room_for(receiver, name)) else {
                    let cause = self.data.cause(Reason::Growing, spelt, span);
                    return self.dispatch_unknown(letter, to, receiver, cause);
                };
                // An event that is only echoed still has to come from outside first.
                if spelt != "_event.name" || receiver != sender {
                    self.produced.insert((receiver, name.clone()));
                }
                name
            }
        };
        self.deliver(letter, to, name, false)
    }

    /// An unknown event is any that the receiver listens for, or one that it ignores.
    fn dispatch_unknown(
        &mut self,
        letter: &Letter,
        to: Destination,
        receiver: SessionId,
        cause: CauseId,
    ) -> Block {
        let names = self.stand_ins(receiver);
        let options = names.into_iter().map(|name| self.deliver(letter, to, name, true));
        let options = std::iter::once(Vec::new()).chain(options).collect();
        self.guess(Some(cause), letter.site.span, options)
    }

    fn deliver(&mut self, letter: &Letter, to: Destination, name: Rc<str>, vague: bool) -> Block {
        let (sender, span) = (letter.site.setting.session, letter.site.span);
        let is_to_parent =
            self.chart.parent_of(sender).is_some_and(|parent| to == Destination::External(parent));
        let message = Message {
            name,
            vague: vague.then(|| self.data.cause(Reason::AnyEvent, "_event.name", Span::NONE)),
            origin: if let Destination::Internal(_) = to {
                Origin::Internal
            } else {
                Origin::Session(Some(sender))
            },
            send_id: letter.id.clone(),
            invoke: self.chart.sessions[sender].invoked_by.filter(|_| is_to_parent),
            data: letter.data.clone(),
            slots: letter.slots.len(),
        };
        let delay = match (&letter.delay, letter.delay.spelling()) {
            (Constant::Undefined, _) => Ok(Duration::default()),
            (Constant::Unknown(cause), _) => Err(*cause),
            (_, text) => match text.and_then(|text| Duration::of_delay(&text)) {
                Some(delay) => Ok(delay),
                None => return self.reject(letter, &letter.send.delay, "a time such as `1s` or `250ms`"),
            },
        };
        if delay != Ok(Duration::default()) {
            let key = TimerKey { owner: sender, to, message, id: letter.id.clone(), delay };
            return self.start_timer(key, letter.slots, letter.send.id_location.is_some(), span);
        }
        match to {
            Destination::Internal(receiver) => self.raise(receiver, message, letter.slots),
            Destination::External(receiver) => self.post(receiver, message, letter.slots, span),
            Destination::Outside => {
                let (output, undeliverable) = (self.output(&message.name, span), self.undeliverable(letter));
                if undeliverable.is_empty() {
                    return output;
                }
                let cause = self.data.cause(Reason::Delivery, "<send>", span);
                if self.runs[&sender].expects("error.communication") {
                    return self.guess(Some(cause), span, vec![output, undeliverable]);
                }
                let doubt = self.guess_mark(cause, span);
                self.any_of(vec![output, [vec![doubt], undeliverable].concat()])
            }
        }
    }

    pub(super) fn cancel(&mut self, id: &Node, site: Site) -> Block {
        let mut code = Evaluation::new(&mut self.data, site.setting, Purpose::Action);
        let ids = ways(&mut code, Some(id));
        let effects = code.finish(site.span);
        self.postings += 1;
        let mut arms = Vec::new();
        for (guard, id) in ids {
            let id = if let Constant::Unknown(cause) = id { Some(Err(cause)) } else { id.spelling().map(Ok) };
            arms.push((
                guard,
                id.map_or_else(Vec::new, |id| self.cancel_timers(site.setting.session, id, site.span)),
            ));
        }
        let then = self.one_of(arms);
        self.perform(effects, site, then, |this| this.fail(site, None))
    }

    /// Sends the event for a final state, with its data or, if that fails, after an error and without.
    pub(super) fn with_done_data(
        &mut self,
        state: StateId,
        message: Message,
        mut send: impl FnMut(&mut Self, Message, &[ExprId]) -> Block,
    ) -> Block {
        let own = &self.chart.states[state];
        let site = Site::alone(own.session, Trigger::Matching(&[]), own.span);
        let (mut code, mut slots) =
            (Evaluation::new(&mut self.data, site.setting, Purpose::Action), Vec::new());
        let ways = data(&mut code, &own.done_data, &mut slots, &Excerpt::new("<donedata>", own.span));
        let effects = code.finish(site.span);
        let arm = |(guard, data)| {
            (guard, send(self, Message { data, slots: slots.len(), ..message.clone() }, &slots))
        };
        let arms = ways.into_iter().map(arm).collect();
        let then = self.one_of(arms);
        self.perform(effects, site, then, |this| [this.fail(site, None), send(this, message, &[])].concat())
    }
}
