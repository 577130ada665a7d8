//! Compiles a chart to a machine whose steps are the macrosteps of the W3C's algorithm (Appendix D).
//!
//! A rule takes one external event; settle rules run the chart to completion. Exit sets, entry sets
//! and conflicts are worked out here, so the machine only branches on which states are active.

mod actions;
mod clock;
mod configuration;
mod crowds;
mod history;
mod inputs;
mod invoke;
mod parallel;
mod queues;
mod rules;
mod select;
mod send;
mod sharing;
mod timers;

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use self::configuration::Level;
use self::crowds::Crowd;
use self::history::Memory;
use self::queues::Queue;
use self::select::{Reaction, ReactionKey};
use self::timers::Timers;
use super::Options;
use super::data::causes::CauseId;
use super::data::events::Message;
use super::data::hosts::Hosts;
use super::data::{Condition, Data, Knowledge};
use super::tree::{Chart, InvokeId, SessionId, StateId, TransitionId};
use super::warnings::{self, Warning};
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::{self, Context, Requests};
use crate::ir::{
    Block, Channel, ChannelId, EnumId, ExprId, Exprs, Lifetime, Mark, MarkId, MarkKind, Model, ProcedureId,
    Role, ScopeId, Stmt, Value, VariableId,
};
use crate::source::Span;

/// Each pass carries what is known of the data one assignment or event further.
const MAX_PASSES: usize = 1000;

pub fn compile(chart: &Chart, hosts: &Hosts, options: &Options, cx: &mut Context) -> Result<Model, Reported> {
    let mut knowledge = Knowledge::default();
    let mut produced = chart.produced.clone();
    let mut crowd = None;
    for _ in 0..MAX_PASSES {
        let data = Data::new(chart, hosts, &mut knowledge);
        let mut compiler = Compiler::new(data, options, cx.requests, &mut produced, crowd);
        compiler.build();
        if compiler.data.knowledge.is_misled {
            knowledge.start_again();
        } else if compiler.data.knowledge.grew {
            continue;
        } else if crowd.is_none()
            && let Some(found) = compiler.find_crowd(cx.bounds)
        {
            crowd = Some(found);
        } else {
            let Data { model, warnings, .. } = compiler.data;
            let all = (warnings.into_iter().map(Warning::from))
                .chain(knowledge.causes.warnings(options.strict))
                .chain(hosts.unused().map(Warning::from));
            warnings::report(all, cx.diagnostics);
            // A range for data whose values are all known is needless, but no mistake.
            for datum in chart.states.values().flat_map(|state| &state.data) {
                cx.bounds.ranges.get(&datum.name);
            }
            return cx.diagnostics.finish().map(|()| model);
        }
    }
    let message = format!("values pass through more than {MAX_PASSES} assignments and events in a row");
    Err(cx.diagnostics.fail(Diagnostic::error(front::codes::TOO_LARGE, message)))
}

/// What is compiled for one session.
#[derive(Default)]
struct Run {
    /// The transitions by the prefixes of their descriptors, in document order.
    listeners: IndexMap<Rc<str>, Vec<TransitionId>>,
    /// The prefixes that some descriptor has with no `*`.
    spelt: foldhash::HashSet<Rc<str>>,
    eventless: Vec<TransitionId>,
    /// An eventless transition's condition may read `_event`, so every event matters.
    hears_all: bool,
    internal: Queue,
    external: Queue,
    invokes: Vec<InvokeId>,
    /// Sets up the data.
    setup: Block,
    /// Forgets what a session that ends leaves behind. Its body is filled in last.
    halt: Option<ProcedureId>,
    /// Holds while eventless transitions are still to be tried, where one try may not settle them.
    alert: Option<VariableId>,
}

impl Run {
    /// Whether it listens for an error by name, and not just through `*`.
    fn expects(&self, error: &str) -> bool {
        ["error", error].iter().any(|name| self.listeners.contains_key(*name))
    }
}

/// Code that is compiled once, however many places run it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Piece {
    Arrive(StateId),
    Depart(StateId),
    Exit(StateId),
    Enter(StateId, Vec<StateId>),
    Restore(StateId),
    Content(TransitionId, Option<Rc<Message>>),
    Take(TransitionId, Option<Rc<Message>>),
    Finalize(InvokeId),
}

struct Compiler<'a> {
    data: Data<'a>,
    chart: &'a Chart,
    options: &'a Options,
    /// The events that `simulate` will send.
    script: Option<&'a [String]>,
    /// The names that properties spell.
    mentioned: &'a BTreeSet<String>,
    crowd: Option<Crowd>,
    /// The events that each session is sent by the chart itself.
    produced: &'a mut IndexSet<(SessionId, Rc<str>)>,
    /// By state.
    levels: Vec<Level>,
    /// By transition.
    transition_marks: Vec<MarkId>,
    memories: HashMap<StateId, Memory>,
    runs: HashMap<SessionId, Run>,
    statuses: HashMap<InvokeId, (VariableId, EnumId)>,
    timers: Timers,
    pieces: HashMap<Piece, Block>,
    conditions: HashMap<TransitionId, Condition>,
    /// The conditions of transitions that may rest on a guess.
    doubtful: IndexMap<TransitionId, Condition>,
    reactions: HashMap<ReactionKey, Reaction>,
    /// The event that the reaction being compiled relays. Code for all events at once would have a
    /// case for each, and the targets repeat a procedure for every event that calls it.
    relayed: Option<Rc<Message>>,
    channels: HashMap<(String, u8), ChannelId>,
    guesses: HashMap<(CauseId, Span), MarkId>,
    /// Variables that last no longer than a step, by their purpose and their state.
    temporaries: HashMap<(&'static str, Option<StateId>), VariableId>,
    /// How many places so far stop a block of actions by setting a flag.
    failures: usize,
    /// How many places so far queue or cancel an event.
    postings: usize,
    /// How often the loops around the action at hand run it.
    rounds: usize,
}

impl<'a> Compiler<'a> {
    fn new(
        mut data: Data<'a>,
        options: &'a Options,
        requests: &'a Requests,
        produced: &'a mut IndexSet<(SessionId, Rc<str>)>,
        crowd: Option<Crowd>,
    ) -> Self {
        let chart = data.chart;
        let mut runs: HashMap<SessionId, Run> =
            chart.sessions.iter().map(|(id, _)| (id, Run::default())).collect();
        for (id, transition) in chart.transitions.iter() {
            let session = chart.states[transition.source].session;
            let run = runs.entry(session).or_default();
            for descriptor in &transition.descriptors {
                run.listeners.entry(descriptor.prefix.clone()).or_default().push(id);
                run.spelt.extend((!descriptor.wildcard).then(|| descriptor.prefix.clone()));
            }
            if transition.descriptors.is_empty() {
                run.eventless.push(id);
                let text = transition.condition.as_ref().map_or("", |condition| condition.at.text());
                let may_call = text.matches('(').count() > text.matches("In(").count();
                run.hears_all |= chart.vocabulary.reads_event() && (text.contains("_event") || may_call);
            }
        }
        data.wary.extend(
            runs.iter().filter(|(_, run)| run.expects("error.execution")).map(|(&session, _)| session),
        );
        for (id, invoke) in chart.invokes.iter() {
            runs.entry(chart.states[invoke.state].session).or_default().invokes.push(id);
        }
        Compiler {
            data,
            chart,
            options,
            script: requests.script.as_deref(),
            mentioned: &requests.mentioned,
            crowd,
            produced,
            levels: Vec::new(),
            transition_marks: Vec::new(),
            memories: HashMap::default(),
            runs,
            statuses: HashMap::default(),
            timers: Timers::default(),
            pieces: HashMap::default(),
            conditions: HashMap::default(),
            doubtful: IndexMap::new(),
            reactions: HashMap::default(),
            relayed: None,
            channels: HashMap::default(),
            guesses: HashMap::default(),
            temporaries: HashMap::default(),
            failures: 0,
            postings: 0,
            rounds: 1,
        }
    }

    fn exprs(&mut self) -> &mut Exprs {
        &mut self.data.model.exprs
    }

    fn run(&mut self, session: SessionId) -> &mut Run {
        self.runs.entry(session).or_default()
    }

    fn root(&self, session: SessionId) -> StateId {
        self.chart.sessions[session].root
    }

    fn set(&mut self, variable: VariableId, value: Value) -> Stmt {
        Stmt::assign(variable, self.exprs().literal(value), Span::NONE)
    }

    fn set_flag(&mut self, flag: VariableId, value: bool) -> Stmt {
        self.set(flag, Value::Bool(value))
    }

    /// Puts variables back to their initial values.
    fn reset(&mut self, variables: impl IntoIterator<Item = VariableId>) -> Option<Stmt> {
        let Model { exprs, variables: all, .. } = &mut self.data.model;
        let updates: Vec<_> =
            variables.into_iter().map(|id| (id, exprs.literal(all[id].initial.clone()))).collect();
        (!updates.is_empty()).then_some(Stmt::Assign { updates, span: Span::NONE })
    }

    fn temporary_flag(
        &mut self,
        purpose: &'static str,
        state: Option<StateId>,
        lifetime: Lifetime,
    ) -> VariableId {
        if let Some(&flag) = self.temporaries.get(&(purpose, state)) {
            return flag;
        }
        let name =
            state.map_or(purpose.to_owned(), |state| format!("{}_{purpose}", self.chart.states[state].name));
        let flag = self.data.declare_flag(Chart::TOP, &name, lifetime);
        self.temporaries.insert((purpose, state), flag);
        flag
    }

    /// A branch without the arms that can never be taken, or that make no difference.
    fn branch(&mut self, arms: impl IntoIterator<Item = (ExprId, Block)>, mut otherwise: Block) -> Block {
        let mut kept = Vec::new();
        for (condition, arm) in arms {
            match self.exprs().as_bool(condition) {
                Some(false) => {}
                Some(true) => {
                    otherwise = arm;
                    break;
                }
                None => kept.push((condition, arm)),
            }
        }
        while kept.pop_if(|(_, arm)| *arm == otherwise).is_some() {}
        if kept.is_empty() { otherwise } else { vec![Stmt::Branch { arms: kept, otherwise }] }
    }

    fn when(&mut self, condition: ExprId, then: Block) -> Block {
        self.branch([(condition, then)], Vec::new())
    }

    fn mark(&mut self, label: String, span: Span, scope: ScopeId, kind: MarkKind) -> MarkId {
        self.data.model.marks.alloc(Mark { label, span, scope, kind })
    }

    fn channel(&mut self, name: &str, span: Span, role: Role) -> ChannelId {
        let channels = &mut self.data.model.channels;
        *self
            .channels
            .entry((name.to_owned(), role as u8))
            .or_insert_with(|| channels.alloc(Channel::plain(name, span, role)))
    }

    /// Records that a step leans on something unknown.
    fn guess_mark(&mut self, cause: CauseId, span: Span) -> Stmt {
        if let Some(&mark) = self.guesses.get(&(cause, span)) {
            return Stmt::Mark(mark);
        }
        self.data.knowledge.causes.matters(cause);
        let mark = self.data.knowledge.causes.mark(cause, Model::ROOT);
        let mark = self.data.model.marks.alloc(Mark { span, ..mark });
        self.guesses.insert((cause, span), mark);
        Stmt::Mark(mark)
    }

    /// The same, in words of its own.
    fn guess_that(&mut self, label: &str, cause: CauseId, span: Span) -> Stmt {
        self.data.knowledge.causes.matters(cause);
        let mark = self.data.knowledge.causes.mark(cause, Model::ROOT);
        Stmt::Mark(self.data.model.marks.alloc(Mark {
            label: format!("{label}, as {}", mark.label),
            span,
            ..mark
        }))
    }

    /// Runs any one of the options, which is a guess if it has a cause.
    fn guess(&mut self, cause: Option<CauseId>, span: Span, mut options: Vec<Block>) -> Block {
        options.dedup();
        let mark = cause.filter(|_| options.len() > 1).map(|cause| self.guess_mark(cause, span));
        mark.into_iter().chain(self.any_of(options)).collect()
    }

    fn any_of(&mut self, mut options: Vec<Block>) -> Block {
        if options.len() <= 1 {
            return options.pop().unwrap_or_default();
        }
        let flag = self.temporary_flag("choice", None, Lifetime::Rule);
        let second = options.split_off(options.len() / 2);
        let (first, second, chosen) =
            (self.any_of(options), self.any_of(second), self.exprs().variable(flag));
        vec![Stmt::Choose(flag), Stmt::Branch { arms: vec![(chosen, second)], otherwise: first }]
    }
}
