//! The environment: which events it may send, and the steps that they make.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::Compiler;
use super::invoke::Status;
use crate::diagnostic::Diagnostic;
use crate::front::chart::data::causes::Reason;
use crate::front::chart::data::events::{Message, Origin, Trigger};
use crate::front::chart::data::logic::Logic;
use crate::front::chart::data::value::Constant;
use crate::front::chart::tree::{Chart, InvokeId, Service, SessionId};
use crate::front::chart::{Duration, codes};
use crate::ir::{Block, ExprId, Lifetime, Role, Stmt, index_of};
use crate::source::Span;

pub(super) struct Input {
    pub session: SessionId,
    pub name: Rc<str>,
    pub span: Span,
    /// It stands for every event that a descriptor with a `*` matches.
    vague: bool,
    /// It comes from this invocation, and only while that runs.
    from: Option<InvokeId>,
    /// It is an input only because the chart was not known to produce it.
    pub is_presumed: bool,
}

/// The step for an input, short of what the clock and the queues ask.
pub(super) struct Offer {
    pub enabled: ExprId,
    pub surely: ExprId,
    pub body: Block,
}

fn is_under(name: &str, word: &str) -> bool {
    name.split('.').next() == Some(word)
}

fn list<'n>(names: impl IntoIterator<Item = &'n Rc<str>>) -> String {
    let names: IndexSet<&str> = names.into_iter().map(|name| &**name).collect();
    if names.is_empty() { "none".to_owned() } else { Vec::from_iter(names).join(", ") }
}

impl Compiler<'_> {
    /// A name that only `*` matches.
    fn other_event(&self) -> Rc<str> {
        let mut name = "other".to_owned();
        while self.runs.values().any(|run| run.listeners.contains_key(&*name)) {
            name.push('_');
        }
        name.into()
    }

    /// An event for each of a session's descriptors.
    pub(super) fn stand_ins(&self, session: SessionId) -> Vec<Rc<str>> {
        let run = &self.runs[&session];
        let other = (run.hears_all || run.listeners.contains_key("")).then(|| self.other_event());
        run.listeners.keys().filter(|prefix| !prefix.is_empty()).cloned().chain(other).collect()
    }

    /// The events that a session or those that it forwards to listen for, and whether the chart produces each.
    fn listened(&self, session: SessionId, found: &mut IndexMap<Rc<str>, (Input, bool)>) {
        let (chart, run) = (self.chart, &self.runs[&session]);
        let compared =
            chart.vocabulary.event_names.iter().filter(|name| !name.is_empty() && self.hears(session, name));
        for name in self.stand_ins(session).into_iter().chain(compared.cloned()) {
            let transitions = run.listeners.get(&name).map_or(&[][..], Vec::as_slice);
            let is_spelt = run.spelt.contains(&name) || chart.vocabulary.event_names.contains(&name);
            let span = transitions.first().map_or(Span::NONE, |&id| chart.transitions[id].span);
            let is_produced =
                [session, Chart::TOP].iter().any(|&to| self.produced.contains(&(to, name.clone())));
            let input = Input {
                session: Chart::TOP,
                name: name.clone(),
                span,
                vague: !is_spelt,
                from: None,
                is_presumed: true,
            };
            found.entry(name).or_insert((input, is_produced));
        }
        for invoke in
            run.invokes.iter().map(|&invoke| &chart.invokes[invoke]).filter(|invoke| invoke.autoforward)
        {
            if let Service::Chart(child) = invoke.service {
                self.listened(child, found);
            }
        }
    }

    /// The events that an invocation which is not modelled may send.
    fn replies(&self, id: InvokeId, is_default: bool) -> Vec<Input> {
        let invoke = &self.chart.invokes[id];
        let session = self.chart.states[invoke.state].session;
        let mut names = self.stand_ins(session);
        match invoke.service {
            Service::UnknownChart => names.retain(|name| !is_under(name, "done")),
            Service::Outside if is_default => names
                .retain(|name| is_under(name, "error") || session != Chart::TOP && !is_under(name, "done")),
            _ => return Vec::new(),
        }
        names.push(format!("done.invoke.{}", invoke.id).into());
        names.retain(|name| self.hears(session, name));
        let reply = |name| Input {
            session,
            name,
            span: invoke.span,
            vague: false,
            from: Some(id),
            is_presumed: false,
        };
        names.into_iter().map(reply).collect()
    }

    pub(super) fn inputs(&mut self) -> Vec<Input> {
        let is_default = !self.options.closed && self.options.inputs.is_none();
        let mut listened = IndexMap::new();
        self.listened(Chart::TOP, &mut listened);
        let exact = |name: &str| {
            let span = listened.get(name).map_or(Span::NONE, |(input, _)| input.span);
            Input {
                session: Chart::TOP,
                name: name.into(),
                span,
                vague: false,
                from: None,
                is_presumed: false,
            }
        };
        let given: Vec<&str> = self
            .options
            .inputs
            .iter()
            .flatten()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty())
            .collect();
        for &name in given
            .iter()
            .filter(|&&name| !self.minds(Chart::TOP, &Message::new(name, Origin::Internal)))
            .collect::<Vec<_>>()
        {
            let diagnostic =
                Diagnostic::warning(codes::IGNORED_INPUT, format!("the chart never listens for `{name}`"));
            self.data.warnings.push(diagnostic.suggest(name, listened.keys()));
        }
        let typed = self
            .script
            .into_iter()
            .flatten()
            .map(String::as_str)
            .filter(|word| Duration::of_pause(word).is_none());
        let names: IndexSet<&str> = given.into_iter().chain(typed).collect();
        let mut inputs: Vec<Input> = names.iter().map(|name| exact(name)).collect();
        let mut left_out = Vec::new();
        for (name, (input, is_produced)) in listened {
            let is_platforms =
                !self.chart.has_plain_events && (is_under(&name, "done") || is_under(&name, "error"));
            match (is_default, is_produced) {
                _ if is_platforms || names.contains(&*name) => {}
                (true, true) => left_out.push(name),
                (true, false) => inputs.push(input),
                // One file of properties may serve for several sets of inputs.
                (false, false) if self.mentioned.contains(&*name) => {
                    self.channel(&name, input.span, Role::Input);
                }
                (false, _) => {}
            }
        }
        inputs.extend(self.chart.invokes.iter().flat_map(|(invoke, _)| self.replies(invoke, is_default)));
        let other = self.other_event();
        let notes = &mut self.data.model.about.notes;
        notes.push(format!("Inputs: {}.", list(inputs.iter().map(|input| &input.name))));
        if inputs.iter().any(|input| input.name == other) {
            notes.push(format!("The input `{other}` stands for any event that only `*` matches."));
        }
        if !left_out.is_empty() {
            notes.push(format!("Not inputs, since the chart produces them: {}.", list(&left_out)));
        }
        notes.extend(self.options.input_gap.map(|gap| format!("Inputs come at least {gap} apart.")));
        inputs
    }

    pub(super) fn offer(&mut self, input: &Input) -> Offer {
        let session = input.session;
        let cause = self.data.cause(Reason::Payload, "_event.data", Span::NONE);
        let vague = input.vague.then(|| self.data.cause(Reason::AnyEvent, "_event.name", Span::NONE));
        let message = Message {
            vague,
            data: Constant::Unknown(cause),
            ..Message::new(input.name.clone(), Origin::Outside(cause))
        };
        let message = self.data.trim(session, message);
        let mut body = self.take_in(session, &message);
        let (finalizes, finalize) = self.finalize_input(input);
        let (forwards, forward) = self.forward(session, &message);
        body.extend([finalize, forward].concat());
        let [wakes, surely_wakes] = self.wakes(session, &message);
        let has_effect = self.exprs().either(finalizes, forwards);
        let excuse = self.exprs().either(has_effect, wakes);
        let reaction = self.reaction_to(session, &message, Some(excuse));
        let mut react = reaction.body;
        if !self.exprs().is_false(excuse) {
            // If nothing else comes of the input, an eventless transition must.
            let mut demand = Vec::new();
            if !self.exprs().is_false(wakes) {
                let flag = self.temporary_flag("insist", None, Lifetime::Step);
                let insist = vec![self.set_flag(flag, true)];
                demand = self.branch([(has_effect, Vec::new())], insist);
            }
            if reaction.may_decline {
                let declined = self.has_declined(session);
                react.extend(self.when(declined, demand.clone()));
            }
            react = self.branch([(reaction.enabled, react)], demand);
        }
        body.extend(react);
        let exprs = self.exprs();
        let offer = Offer {
            enabled: exprs.either(reaction.enabled, excuse),
            surely: exprs.any([reaction.surely, forwards, surely_wakes]),
            body,
        };
        input.from.into_iter().fold(offer, |offer, invoke| self.reply(input, invoke, offer))
    }

    /// Whether asking the eventless transitions again, as every event makes the chart do, may and must fire one.
    fn wakes(&mut self, session: SessionId, message: &Message) -> [ExprId; 2] {
        if self.run(session).alert.is_none() {
            return [self.exprs().bool(false); 2];
        }
        let mut candidates = self.eventless_candidates(session, Trigger::Exactly(message));
        if !self.run(session).hears_all {
            candidates.retain(|candidate| !self.is_plain(candidate));
        }
        let plan = self.plan(&candidates);
        [false, true].map(|is_sure| self.exists(&plan, self.root(session), is_sure))
    }

    /// Any input may have come from an outside service, and then goes through its `<finalize>`.
    fn finalize_input(&mut self, input: &Input) -> (ExprId, Block) {
        let (mut any, mut block) = (self.exprs().bool(false), Vec::new());
        for invoke in self.runs[&input.session].invokes.clone() {
            let own = &self.chart.invokes[invoke];
            if own.finalize.is_empty()
                || matches!(own.service, Service::Chart(_))
                || input.from.is_some_and(|from| from != invoke)
            {
                continue;
            }
            let mut options = vec![self.finalize(invoke, input.session)];
            if input.from.is_none() {
                options.insert(0, Vec::new());
            }
            let (cause, active) =
                (self.data.cause(Reason::Service, &*own.id, own.span), self.data.active[index_of(own.state)]);
            let finalize = self.guess(Some(cause), own.span, options);
            block.extend(self.when(active, finalize));
            any = self.exprs().either(any, active);
        }
        (any, block)
    }

    fn reply(&mut self, input: &Input, invoke: InvokeId, mut offer: Offer) -> Offer {
        let (own, running) = (&self.chart.invokes[invoke], self.is_running(invoke));
        let mut first: Vec<Stmt> = is_under(&input.name, "done")
            .then(|| self.set_status(invoke, Status::Idle))
            .into_iter()
            .collect();
        if own.service == Service::UnknownChart {
            let cause = self.data.cause(Reason::UnknownChart, &*own.id, own.span);
            first.push(self.guess_mark(cause, own.span));
            offer.surely = self.exprs().bool(false);
        }
        let exprs = self.exprs();
        Offer {
            enabled: exprs.both(running, offer.enabled),
            surely: exprs.both(running, offer.surely),
            body: [first, offer.body].concat(),
        }
    }
}
