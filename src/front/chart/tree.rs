//! A statechart, with its names resolved. Both notations are read into it.

use std::borrow::Cow;
use std::rc::Rc;

use indexmap::IndexSet;
use la_arena::{Arena, Idx};

use super::script::ast::{Excerpt, Node, Statement};
use super::script::{Dialect, Vocabulary};
use crate::ir::LocationKind;
use crate::source::Span;

pub type StateId = Idx<State>;
pub type TransitionId = Idx<Transition>;
pub type SessionId = Idx<Session>;
pub type InvokeId = Idx<Invoke>;

#[derive(Debug, Default)]
pub struct Chart {
    /// The first is the chart itself, and each `<invoke>` of a chart has its own.
    pub sessions: Arena<Session>,
    /// In document order.
    pub states: Arena<State>,
    pub transitions: Arena<Transition>,
    pub invokes: Arena<Invoke>,
    pub vocabulary: Vocabulary,
    /// An event's name is one piece of text: its dots divide nothing, and `done` and `error` are not special.
    pub has_plain_events: bool,
    /// The events that the chart raises or sends to itself under a fixed name.
    pub produced: IndexSet<(SessionId, Rc<str>)>,
}

#[derive(Debug)]
pub struct Session {
    pub root: StateId,
    pub invoked_by: Option<InvokeId>,
    /// The `name` attribute.
    pub name: Option<Rc<str>>,
    pub dialect: Dialect,
    pub binds_late: bool,
    pub scripts: Vec<Action>,
    pub states: foldhash::HashMap<Rc<str>, StateId>,
}

#[derive(Debug)]
pub struct State {
    pub name: Rc<str>,
    pub span: Span,
    pub kind: LocationKind,
    pub session: SessionId,
    /// A session's root has none.
    pub parent: Option<StateId>,
    /// The last state inside it, or itself.
    pub last: StateId,
    pub children: Vec<StateId>,
    pub histories: Vec<StateId>,
    /// Where a compound state or a history leads by default, and what is done on the way.
    pub default: Vec<StateId>,
    pub default_actions: Vec<Action>,
    pub on_entry: Vec<Vec<Action>>,
    pub on_exit: Vec<Vec<Action>>,
    pub data: Vec<Datum>,
    pub invokes: Vec<InvokeId>,
    pub done_data: Payload,
}

#[derive(Debug)]
pub struct Datum {
    pub name: Rc<str>,
    pub span: Span,
    pub value: Option<Node>,
}

#[derive(Debug)]
pub struct Transition {
    pub span: Span,
    pub source: StateId,
    /// With none, it is eventless.
    pub descriptors: Vec<Descriptor>,
    pub condition: Option<Node>,
    pub targets: Vec<StateId>,
    pub internal: bool,
    pub actions: Vec<Action>,
}

#[derive(Clone, Debug)]
pub struct Descriptor {
    /// Matches the names that start with these dot-separated words; empty, it matches all.
    pub prefix: Rc<str>,
    /// It was written with a `*`.
    pub wildcard: bool,
}

impl Descriptor {
    pub fn parse(text: &str) -> Self {
        let prefix = text.strip_suffix(".*").unwrap_or(text).trim_end_matches('.');
        Descriptor { prefix: if prefix == "*" { "" } else { prefix }.into(), wildcard: text.ends_with('*') }
    }

    pub fn spelling(&self) -> Cow<'_, str> {
        match (&*self.prefix, self.wildcard) {
            ("", _) => "*".into(),
            (prefix, true) => format!("{prefix}.*").into(),
            (prefix, false) => prefix.into(),
        }
    }
}

#[derive(Debug)]
pub struct Action {
    pub span: Span,
    pub kind: ActionKind,
}

impl Action {
    /// Whether it sends an event whose name or target is computed from `_event`.
    pub fn relays(&self) -> bool {
        match &self.kind {
            ActionKind::Send(send) => {
                send.event.iter().chain(&send.target).any(|node| node.at.text().contains("_event"))
            }
            ActionKind::If(arms) => arms.iter().flat_map(|(_, actions)| actions).any(Action::relays),
            ActionKind::Foreach { body, .. } => body.iter().any(Action::relays),
            _ => false,
        }
    }
}

#[derive(Debug)]
pub enum ActionKind {
    Raise(Rc<str>),
    /// An event for the outside.
    Output(Rc<str>),
    Assign {
        location: Node,
        value: Node,
    },
    Script(Vec<Statement>),
    Log(Node),
    /// An arm with no condition is the `<else>`.
    If(Vec<(Option<Node>, Vec<Action>)>),
    Foreach {
        array: Node,
        item: Node,
        index: Option<Node>,
        body: Vec<Action>,
    },
    Send(Box<Send>),
    Cancel(Node),
    /// An element that only the host knows.
    Custom(Excerpt),
}

/// An attribute and its `…expr` twin are both expressions here.
#[derive(Debug)]
pub struct Send {
    pub event: Option<Node>,
    pub target: Option<Node>,
    pub processor: Option<Node>,
    pub delay: Option<Node>,
    pub id: Option<Rc<str>>,
    pub id_location: Option<Node>,
    pub payload: Payload,
}

#[derive(Debug, Default)]
pub struct Payload {
    pub parameters: Vec<Parameter>,
    pub content: Option<Node>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Rc<str>,
    pub value: Node,
    /// It must name data that exists.
    pub is_location: bool,
}

#[derive(Debug)]
pub struct Invoke {
    pub span: Span,
    pub state: StateId,
    pub id: Rc<str>,
    pub id_location: Option<Node>,
    pub service: Service,
    pub parameters: Vec<Parameter>,
    pub autoforward: bool,
    pub finalize: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Chart(SessionId),
    /// A chart that is only known at run time.
    UnknownChart,
    Outside,
}

impl Chart {
    pub const TOP: SessionId = Idx::from_raw(la_arena::RawIdx::from_u32(0));

    /// Adds a session with a root and no other state.
    pub fn add_session(&mut self, title: &str, span: Span, dialect: Dialect) -> SessionId {
        let session = self.sessions.alloc(Session {
            root: next_id(&self.states),
            invoked_by: None,
            name: None,
            dialect,
            binds_late: false,
            scripts: Vec::new(),
            states: Default::default(),
        });
        self.add_state(title.into(), span, LocationKind::Compound, session, None);
        session
    }

    /// Whoever adds states inside it must set its `last`.
    pub fn add_state(
        &mut self,
        name: Rc<str>,
        span: Span,
        kind: LocationKind,
        session: SessionId,
        parent: Option<StateId>,
    ) -> StateId {
        let id = self.states.alloc(State {
            name,
            span,
            kind,
            session,
            parent,
            last: next_id(&self.states),
            children: Vec::new(),
            histories: Vec::new(),
            default: Vec::new(),
            default_actions: Vec::new(),
            on_entry: Vec::new(),
            on_exit: Vec::new(),
            data: Vec::new(),
            invokes: Vec::new(),
            done_data: Payload::default(),
        });
        match parent.map(|parent| &mut self.states[parent]) {
            Some(parent) if matches!(kind, LocationKind::History { .. }) => parent.histories.push(id),
            Some(parent) => parent.children.push(id),
            None => {}
        }
        id
    }

    /// The prefix of every descriptor that matches an event.
    pub fn matching<'n>(&self, name: &'n str) -> impl Iterator<Item = &'n str> + use<'n> {
        let divisible = if self.has_plain_events { "" } else { name };
        ["", name].into_iter().chain(divisible.match_indices('.').map(|(index, _)| &name[..index]))
    }

    /// Whether `inner` is `outer` or lies inside it. Both are of one session.
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        outer <= inner && inner <= self.states[outer].last
    }

    /// From the parent to the root.
    pub fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(self.states[state].parent, |&state| self.states[state].parent)
    }

    pub fn is_parallel(&self, state: StateId) -> bool {
        self.states[state].kind == LocationKind::Parallel
    }

    pub fn is_history(&self, state: StateId) -> bool {
        matches!(self.states[state].kind, LocationKind::History { .. })
    }

    /// The state inside which a transition exits and enters. A targetless one has none.
    pub fn domain(&self, transition: TransitionId) -> Option<StateId> {
        let Transition { source, targets, internal, .. } = &self.transitions[transition];
        targets.first()?;
        let encloses = |&state: &StateId| {
            self.states[state].kind == LocationKind::Compound
                && targets.iter().all(|&target| target != state && self.contains(state, target))
        };
        let own = (*internal || self.states[*source].parent.is_none()).then_some(*source);
        own.into_iter().chain(self.ancestors(*source)).find(encloses)
    }

    /// The session that invoked this one.
    pub fn parent_of(&self, session: SessionId) -> Option<SessionId> {
        Some(self.states[self.invokes[self.sessions[session].invoked_by?].state].session)
    }

    /// A name from a session, told apart from those of other sessions.
    pub fn qualified(&self, session: SessionId, name: &str) -> String {
        match self.sessions[session].invoked_by {
            Some(_) => format!("{}.{name}", self.states[self.sessions[session].root].name),
            None => name.to_owned(),
        }
    }
}

/// The id that the next element of an arena will get.
pub fn next_id<T>(arena: &Arena<T>) -> Idx<T> {
    Idx::from_raw((arena.len() as u32).into())
}
