//! The W3C's algorithm (Appendix D) run directly on sets of states, as an oracle for the compiler.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    State,
    Parallel,
    Final,
    History { deep: bool },
}

#[derive(Clone)]
pub enum Action {
    /// Folds a number into `trace`, so that the order of actions shows.
    Note(i64),
    NoteIfIn(usize, i64),
    Raise(String),
}

#[derive(Clone, Copy)]
pub enum Condition {
    In(usize),
    TraceIsMultiple(i64),
}

#[derive(Clone)]
pub struct Transition {
    pub source: usize,
    pub event: Option<String>,
    pub condition: Option<Condition>,
    pub targets: Vec<usize>,
    pub internal: bool,
    pub actions: Vec<Action>,
}

pub struct State {
    pub kind: Kind,
    pub parent: Option<usize>,
    /// Of a compound state or a history.
    pub default: (Vec<usize>, Vec<Action>),
    pub on_entry: Vec<Action>,
    pub on_exit: Vec<Action>,
}

/// States are numbered in document order, from the root.
pub struct Chart {
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
}

pub const MODULUS: i64 = 1009;

impl Chart {
    pub fn is_history(&self, state: usize) -> bool {
        matches!(self.states[state].kind, Kind::History { .. })
    }

    pub fn children(&self, state: usize) -> Vec<usize> {
        (0..self.states.len())
            .filter(|&it| self.states[it].parent == Some(state) && !self.is_history(it))
            .collect()
    }

    pub fn ancestors(&self, state: usize) -> Vec<usize> {
        std::iter::successors(self.states[state].parent, |&it| self.states[it].parent).collect()
    }

    pub fn is_inside(&self, state: usize, outer: usize) -> bool {
        self.ancestors(state).contains(&outer)
    }

    pub fn is_compound(&self, state: usize) -> bool {
        self.states[state].kind == Kind::State && !self.children(state).is_empty()
    }
}

#[derive(Clone)]
pub struct Interpreter<'c> {
    chart: &'c Chart,
    pub trace: i64,
    configuration: BTreeSet<usize>,
    histories: BTreeMap<usize, Vec<usize>>,
    queue: VecDeque<String>,
    running: bool,
}

#[derive(Default)]
struct Entry {
    states: BTreeSet<usize>,
    by_default: BTreeSet<usize>,
    history_actions: BTreeMap<usize, Vec<Action>>,
}

impl<'c> Interpreter<'c> {
    /// `None` if the chart does not settle soon, here as in [`Interpreter::send`].
    pub fn start(chart: &'c Chart) -> Option<Self> {
        let mut this = Interpreter {
            chart,
            trace: 0,
            configuration: BTreeSet::new(),
            histories: BTreeMap::new(),
            queue: VecDeque::new(),
            running: true,
        };
        let targets = chart.states[0].default.0.clone();
        this.enter(&[&Transition {
            source: 0,
            event: None,
            condition: None,
            targets,
            internal: true,
            actions: Vec::new(),
        }]);
        this.settle()?;
        Some(this)
    }

    pub fn send(&mut self, event: &str) -> Option<()> {
        if self.running {
            self.microstep(&self.select(Some(event)));
        }
        self.settle()
    }

    pub fn atomic(&self) -> Vec<usize> {
        self.configuration.iter().copied().filter(|&state| self.chart.children(state).is_empty()).collect()
    }

    fn settle(&mut self) -> Option<()> {
        for _ in 0..40 {
            let mut enabled = self.select(None);
            if enabled.is_empty() || !self.running {
                let Some(event) = self.queue.pop_front().filter(|_| self.running) else { return Some(()) };
                enabled = self.select(Some(&event));
            }
            self.microstep(&enabled);
        }
        None
    }

    fn select(&self, event: Option<&str>) -> Vec<&'c Transition> {
        let is_enabled = |transition: &&Transition| {
            let matches = match (transition.event.as_deref(), event) {
                (Some(descriptor), Some(name)) => {
                    descriptor == "*" || format!("{name}.").starts_with(&format!("{descriptor}."))
                }
                (descriptor, name) => descriptor == name,
            };
            matches
                && transition.condition.is_none_or(|condition| match condition {
                    Condition::In(state) => self.configuration.contains(&state),
                    Condition::TraceIsMultiple(factor) => self.trace % factor == 0,
                })
        };
        let mut enabled: Vec<&Transition> = Vec::new();
        for atomic in self.atomic() {
            let sources = [vec![atomic], self.chart.ancestors(atomic)].concat();
            let mut all = sources
                .iter()
                .flat_map(|&source| self.chart.transitions.iter().filter(move |it| it.source == source));
            enabled.extend(
                all.find(is_enabled).filter(|&found| !enabled.iter().any(|&it| std::ptr::eq(it, found))),
            );
        }
        let mut kept: Vec<&Transition> = Vec::new();
        for new in enabled {
            let conflicts = |old: &Transition| !self.exit_set(new).is_disjoint(&self.exit_set(old));
            if kept.iter().all(|old| !conflicts(old) || self.chart.is_inside(new.source, old.source)) {
                kept.retain(|old| !conflicts(old));
                kept.push(new);
            }
        }
        kept
    }

    fn effective(&self, targets: &[usize]) -> Vec<usize> {
        let resolve = |&target: &usize| match self.histories.get(&target) {
            Some(recorded) => recorded.clone(),
            None if self.chart.is_history(target) => self.effective(&self.chart.states[target].default.0),
            None => vec![target],
        };
        targets.iter().flat_map(resolve).collect()
    }

    fn domain(&self, transition: &Transition) -> Option<usize> {
        let targets = self.effective(&transition.targets);
        let own = transition.internal.then_some(transition.source);
        let encloses = |&state: &usize| {
            self.chart.is_compound(state) && targets.iter().all(|&it| self.chart.is_inside(it, state))
        };
        own.into_iter()
            .chain(self.chart.ancestors(transition.source))
            .find(encloses)
            .filter(|_| !targets.is_empty())
    }

    fn exit_set(&self, transition: &Transition) -> BTreeSet<usize> {
        let domain = self.domain(transition);
        self.configuration
            .iter()
            .copied()
            .filter(|&state| domain.is_some_and(|domain| self.chart.is_inside(state, domain)))
            .collect()
    }

    fn microstep(&mut self, transitions: &[&Transition]) {
        let chart = self.chart;
        let leaving: BTreeSet<usize> =
            transitions.iter().flat_map(|transition| self.exit_set(transition)).collect();
        for (history, state) in chart.states.iter().enumerate() {
            if let (Kind::History { deep }, Some(parent)) =
                (state.kind, state.parent.filter(|parent| leaving.contains(parent)))
            {
                let mut recorded = if deep { self.atomic() } else { chart.children(parent) };
                recorded
                    .retain(|&state| self.configuration.contains(&state) && chart.is_inside(state, parent));
                self.histories.insert(history, recorded);
            }
        }
        for &state in leaving.iter().rev() {
            self.act(&chart.states[state].on_exit);
            self.configuration.remove(&state);
        }
        transitions.iter().for_each(|transition| self.act(&transition.actions));
        self.enter(transitions);
    }

    fn act(&mut self, actions: &[Action]) {
        for action in actions {
            match action {
                Action::NoteIfIn(state, _) if !self.configuration.contains(state) => {}
                Action::Note(number) | Action::NoteIfIn(_, number) => {
                    self.trace = (self.trace * 31 + number) % MODULUS
                }
                Action::Raise(event) => self.queue.push_back(event.clone()),
            }
        }
    }

    fn enter(&mut self, transitions: &[&Transition]) {
        let (chart, mut entry) = (self.chart, Entry::default());
        for transition in transitions {
            transition.targets.iter().for_each(|&target| self.add_descendants(target, &mut entry));
            for target in self.effective(&transition.targets) {
                self.add_ancestors(target, self.domain(transition).unwrap(), &mut entry);
            }
        }
        for &state in &entry.states {
            self.configuration.insert(state);
            self.act(&chart.states[state].on_entry);
            if entry.by_default.contains(&state) {
                self.act(&chart.states[state].default.1);
            }
            self.act(entry.history_actions.get(&state).map_or(&[], Vec::as_slice));
            match chart.ancestors(state)[..] {
                _ if chart.states[state].kind != Kind::Final => {}
                [parent, grandparent, ..] => {
                    self.queue.push_back(format!("done.state.s{parent}"));
                    if chart.states[grandparent].kind == Kind::Parallel && self.is_done(grandparent) {
                        self.queue.push_back(format!("done.state.s{grandparent}"));
                    }
                }
                _ => {
                    self.running = false;
                    self.act(&chart.states[state].on_exit);
                }
            }
        }
    }

    fn is_done(&self, state: usize) -> bool {
        let mut children = self.chart.children(state).into_iter();
        match self.chart.states[state].kind {
            Kind::Parallel => children.all(|child| self.is_done(child)),
            _ => children.any(|child| {
                self.chart.states[child].kind == Kind::Final && self.configuration.contains(&child)
            }),
        }
    }

    fn add_all(&self, targets: &[usize], within: usize, entry: &mut Entry) {
        targets.iter().for_each(|&target| self.add_descendants(target, entry));
        targets.iter().for_each(|&target| self.add_ancestors(target, within, entry));
    }

    fn add_descendants(&self, state: usize, entry: &mut Entry) {
        let own = &self.chart.states[state];
        if let Some(parent) = own.parent.filter(|_| self.chart.is_history(state)) {
            if !self.histories.contains_key(&state) {
                entry.history_actions.insert(parent, own.default.1.clone());
            }
            return self.add_all(self.histories.get(&state).unwrap_or(&own.default.0), parent, entry);
        }
        entry.states.insert(state);
        if self.chart.is_compound(state) {
            entry.by_default.insert(state);
            self.add_all(&own.default.0, state, entry);
        }
        self.add_regions(state, entry);
    }

    fn add_ancestors(&self, state: usize, within: usize, entry: &mut Entry) {
        for ancestor in self.chart.ancestors(state).into_iter().take_while(|&ancestor| ancestor != within) {
            entry.states.insert(ancestor);
            self.add_regions(ancestor, entry);
        }
    }

    fn add_regions(&self, state: usize, entry: &mut Entry) {
        for region in
            self.chart.children(state).into_iter().filter(|_| self.chart.states[state].kind == Kind::Parallel)
        {
            if !entry.states.iter().any(|&it| it == region || self.chart.is_inside(it, region)) {
                self.add_descendants(region, entry);
            }
        }
    }
}
