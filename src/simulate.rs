//! Steps through a model on the reference interpreter.

use indexmap::{IndexMap, IndexSet};

use crate::check::Visit;
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::{Instance, Step, System, Trail, Valuation};
use crate::ir::{Channel, ErrorSite, Event, Model, Role, Rule};

pub mod codes {
    crate::codes! {
        UNKNOWN_EVENT = "U001", "`simulate` was given an event that the model does not have";
    }
}

/// Where the model may be in several states, this many are kept in case a later event needs another.
const MAX_ALTERNATIVES: usize = 1024;

/// How many events that the model sent itself, or hidden steps, may come between two listed ones.
const MAX_UNLISTED: usize = 10_000;

/// Why a simulation could not go on.
#[derive(Clone, Debug)]
pub enum Halt {
    UnknownEvent(Diagnostic),
    Refused { event: String, offered: Vec<String> },
    Error(ErrorSite),
}

/// A state that the events so far may have led to.
struct Alternative {
    visit: Visit,
    /// Its place among the alternatives one event earlier.
    parent: usize,
}

pub struct Simulation<'a> {
    machine: &'a Instance<'a>,
    model: &'a Model,
    /// The initial states, then the states after each event.
    levels: Vec<Vec<Alternative>>,
}

impl<'a> Simulation<'a> {
    pub fn start(machine: &'a Instance<'a>) -> Result<Self, ErrorSite> {
        let mut simulation = Simulation { machine, model: machine.interpreter().model, levels: Vec::new() };
        let steps: Vec<_> = machine.initial().into_iter().map(|step| (0, step)).collect();
        if steps.is_empty() {
            return Err(ErrorSite::fault(
                "nothing satisfies the initial condition",
                machine.machine().start.span,
            ));
        }
        simulation.advance(steps)?;
        Ok(simulation)
    }

    /// One run that has the events sent so far.
    pub fn run(&self) -> Vec<Visit> {
        let mut index = 0;
        let visit = |level: &Vec<Alternative>| {
            let Alternative { visit, parent } = &level[index];
            index = *parent;
            visit.clone()
        };
        let mut visits: Vec<Visit> = self.levels.iter().rev().map(visit).collect();
        visits.reverse();
        visits
    }

    fn states(&self) -> impl Iterator<Item = &Valuation> {
        self.levels.last().into_iter().flatten().map(|alternative| &alternative.visit.state)
    }

    /// The events that can come next.
    pub fn offered(&self) -> Vec<String> {
        let interpreter = self.machine.interpreter();
        let mut events = IndexSet::new();
        for state in self.states().flat_map(|state| self.past_hidden(state)) {
            for (rule, action) in self.rules().filter_map(|rule| Some((rule, rule.event.as_ref()?))) {
                interpreter.solve(&rule.clauses, &mut self.machine.environment(&state), &mut |found| {
                    let fields = found.and_then(|env| interpreter.evaluate_all(&action.fields, env));
                    events.extend(
                        fields
                            .map(|fields| self.model.show_event(&Event { channel: action.channel, fields })),
                    );
                });
            }
        }
        events.into_iter().collect()
    }

    fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.machine.machine().rules.iter()
    }

    /// The steps of the rules whose event is on such a channel.
    fn steps_on(&self, state: &Valuation, is_wanted: impl Fn(&Channel) -> bool) -> Vec<Step<Valuation>> {
        let is_on = |rule: &&Rule| {
            rule.event.as_ref().is_some_and(|action| is_wanted(&self.model.channels[action.channel]))
        };
        self.rules().filter(is_on).flat_map(|rule| self.machine.take(rule, state)).collect()
    }

    /// `word` is an event, or the first part of one such as `put` for `put.1`.
    pub fn send(&mut self, word: &str) -> Result<(), Halt> {
        let model = self.model;
        let named = || {
            model.channels.values().filter(|channel| !matches!(channel.role, Role::Output | Role::Message))
        };
        let channel = named().find(|channel| channel.name == word);
        let is_meant = |event: &Event| match channel {
            Some(_) => self.model.channels[event.channel].name == word,
            None => !event.fields.is_empty() && starts_with_words(&self.model.show_event(event), word),
        };
        let is_input = channel.is_some_and(|channel| channel.role == Role::Input);
        let mut taken = Vec::new();
        for (parent, state) in self.states().enumerate() {
            let before = taken.len();
            let may_be_meant = |channel: &Channel| starts_with_words(word, &channel.name);
            let steps =
                self.past_hidden(state).into_iter().flat_map(|state| self.steps_on(&state, may_be_meant));
            taken.extend(
                steps
                    .filter(|step| step.trail.event.as_ref().is_some_and(is_meant))
                    .map(|step| (parent, step)),
            );
            if is_input && taken.len() == before {
                let channel = self.model.channels.iter().find(|(_, channel)| channel.name == word);
                let event = channel.map(|(channel, _)| Event { channel, fields: Vec::new() });
                taken.push((
                    parent,
                    Step { trail: Trail { event, ..Trail::default() }, next: Ok(state.clone()) },
                ));
            }
        }
        if !taken.is_empty() {
            return self.advance(taken).map_err(Halt::Error);
        }
        if named().any(|channel| starts_with_words(word, &channel.name)) {
            return Err(Halt::Refused { event: word.to_owned(), offered: self.offered() });
        }
        let diagnostic = Diagnostic::error(codes::UNKNOWN_EVENT, format!("the model has no event `{word}`"));
        Err(Halt::UnknownEvent(diagnostic.suggest(word, named().map(|channel| &channel.name))))
    }

    /// A state, and those that hidden and internal steps lead to from it.
    fn past_hidden(&self, state: &Valuation) -> IndexSet<Valuation> {
        let mut states = IndexSet::from([state.clone()]);
        let mut next = 0;
        while let Some(state) = states.get_index(next).cloned().filter(|_| next < MAX_UNLISTED) {
            let unseen = self.rules().filter(|rule| rule.hidden || rule.event.is_none());
            states.extend(
                unseen.flat_map(|rule| self.machine.take(rule, &state)).filter_map(|step| step.next.ok()),
            );
            next += 1;
        }
        states
    }

    fn advance(&mut self, steps: Vec<(usize, Step<Valuation>)>) -> Result<(), ErrorSite> {
        let mut level = IndexMap::new();
        let mut first_error = None;
        for (parent, step) in steps {
            match self.drain(step) {
                Ok(visit) if level.len() < MAX_ALTERNATIVES => {
                    level.entry(visit.state.clone()).or_insert(Alternative { visit, parent });
                }
                Ok(_) => break,
                Err(error) => drop(first_error.get_or_insert(error)),
            }
        }
        match first_error {
            Some(error) if level.is_empty() => return Err(error),
            _ => self.levels.push(level.into_values().collect()),
        }
        Ok(())
    }

    /// Goes on for as long as the model has an event of its own waiting.
    fn drain(&self, Step { mut trail, next }: Step<Valuation>) -> Result<Visit, ErrorSite> {
        let mut state = next?;
        for _ in 0..MAX_UNLISTED {
            let Some(step) = self.steps_on(&state, |channel| channel.role == Role::Queued).into_iter().next()
            else {
                return Ok(Visit { trail: Some(trail), state });
            };
            trail.outputs.extend(step.trail.outputs);
            trail.marks.extend(step.trail.marks);
            state = step.next?;
        }
        Err(ErrorSite::limit(
            format!("the model has sent itself {MAX_UNLISTED} events without a rest"),
            trail.span,
        ))
    }
}

/// Whether `text` is `start`, or `start` and more after a dot.
fn starts_with_words(text: &str, start: &str) -> bool {
    text.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
