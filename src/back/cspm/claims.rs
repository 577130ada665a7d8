//! Assertions: the source's own, one for each error event, and those on a probed copy of the system.

use super::code::{Code, Item, Level};
use super::machine::Written;
use super::plan::{Asserted, parts};
use super::process::hide;
use super::{Printer, Subject};
use crate::ir::{Assertion, Claim, ErrorKind, ErrorSite, ExprId, Process, Property, Semantics, Test};
use crate::logic::Automaton;

/// The names that every probe uses.
struct Probes<'w> {
    written: &'w Written,
    starts: String,
    steps: String,
    violated: String,
}

fn letters(semantics: Semantics) -> &'static str {
    match semantics {
        Semantics::Traces => "T",
        Semantics::Failures => "F",
        Semantics::FailuresDivergences => "FD",
    }
}

fn line(parts: Vec<Code>) -> Item {
    Item::Line(Code::Glued(Level::Open, [vec!["assert ".into()], parts].concat()))
}

/// The assertion that a process does none of some events.
fn never(process: Code, events: Vec<Code>) -> Item {
    line(vec!["STOP [T= ".into(), hide(process, Code::call("diff", ["Events".into(), Code::set(events)]))])
}

impl Printer<'_> {
    /// The event that stands for an error.
    pub(super) fn error_event(&mut self, site: &ErrorSite) -> Code {
        let key = (site.kind, site.message.clone());
        let kind = if site.kind == ErrorKind::Fault { "fault" } else { "limit" };
        let mut name = || {
            let words = site.message.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            self.names.event(&[kind].into_iter().chain(words.take(4)).collect::<Vec<_>>().join("_"))
        };
        self.errors.entry(key).or_insert_with(|| (name(), site.clone())).0.as_str().into()
    }

    /// The process that an error state is. It repeats its event, so that it is no deadlock.
    pub(super) fn failed(&mut self) -> String {
        self.failed.get_or_insert_with(|| self.names.namer.fresh("Failed")).clone()
    }

    /// A channel of ours, declared if it is used.
    pub(super) fn own_event(&mut self, hint: &'static str, meaning: &'static str) -> String {
        self.own_events.entry(hint).or_insert_with(|| (self.names.event(hint), meaning)).0.clone()
    }

    /// The assertions for the properties, and the definitions that they need.
    pub(super) fn claims(
        &mut self,
        system: Option<&str>,
        probed: Option<&Written>,
        items: &mut Vec<Item>,
    ) -> Vec<(Subject, Vec<Item>)> {
        let (model, plan) = (self.model, self.plan);
        let is_watched = |asserted| matches!(asserted, &Asserted::Invariant(_) | &Asserted::Watched(_));
        let probes = probed
            .filter(|_| plan.asserted.iter().any(is_watched))
            .map(|written| self.probes(written, items));
        let deadlock_free = || line(vec![system.unwrap_or("STOP").into(), " :[deadlock free [F]]".into()]);
        let mut claims = Vec::new();
        for (index, (property, asserted)) in model.properties.iter().zip(&plan.asserted).enumerate() {
            let comment = Item::comment(format!("{}: {}", property.name, property.text));
            let lines = match (asserted, &property.claim, &probes) {
                (_, Claim::Assertion(assertion), _) => vec![self.assertion(assertion)],
                (Asserted::DeadlockFree, ..) => vec![comment, deadlock_free()],
                (Asserted::Invariant(_) | Asserted::Watched(_), _, Some(probes)) => {
                    items.extend([Item::Gap, comment.clone()]);
                    let probe = self.probe(property, asserted, probes, items);
                    vec![comment, never(probe.into(), vec![(&probes.violated).into()])]
                }
                _ => continue,
            };
            claims.push((Subject::Property(index), lines));
        }
        if model.properties.is_empty() && system.is_some() {
            claims.push((Subject::Deadlock, vec![deadlock_free()]));
        }
        claims
    }

    /// One assertion for each error of the system, and one for all the errors of any other process asserted of.
    pub(super) fn error_claims(&mut self, system: Option<&str>) -> Vec<(Subject, Vec<Item>)> {
        let errors: Vec<(String, ErrorSite)> = self.errors.values().cloned().collect();
        let mut claims = Vec::new();
        let Some((_, first)) = errors.first() else { return claims };
        for (event, site) in errors.iter().filter(|_| system.is_some()) {
            let lines = vec![
                Item::comment(&site.message),
                never(system.unwrap_or_default().into(), vec![event.into()]),
            ];
            claims.push((Subject::Error(site.clone()), lines));
        }
        let mut seen = foldhash::HashSet::default();
        for root in self.model.root_processes() {
            let has_machine =
                parts(self.model, root).into_iter().any(|part| matches!(part, Process::Machine { .. }));
            if has_machine && root != self.model.system {
                let process = self.process(root);
                if seen.is_empty() {
                    seen.insert(format!("{:?}", self.process(self.model.system)));
                }
                if seen.insert(format!("{process:?}")) {
                    let events = errors.iter().map(|(event, _)| event.into()).collect();
                    let site = ErrorSite {
                        message: "a process of an assertion reaches an error state".into(),
                        ..first.clone()
                    };
                    claims.push((
                        Subject::Error(site),
                        vec![Item::comment("No error here either"), never(process, events)],
                    ));
                }
            }
        }
        claims
    }

    fn assertion(&mut self, assertion: &Assertion) -> Item {
        let mut parts = Vec::from_iter(assertion.negated.then(|| "not ".into()));
        let process = self.process(assertion.process).at_least(Level::Process);
        parts.extend(match assertion.test {
            Test::DeadlockFree(semantics) => {
                vec![process, format!(" :[deadlock free [{}]]", letters(semantics)).into()]
            }
            Test::DivergenceFree => vec![process, " :[divergence free]".into()],
            Test::Deterministic(semantics) => {
                vec![process, format!(" :[deterministic [{}]]", letters(semantics)).into()]
            }
            Test::Refines { specification, semantics } => {
                vec![
                    self.process(specification).at_least(Level::Process),
                    format!(" [{}= ", letters(semantics)).into(),
                    process,
                ]
            }
        });
        line(parts)
    }

    fn probes<'w>(&mut self, written: &'w Written, items: &mut Vec<Item>) -> Probes<'w> {
        let violated = self.own_event("violated", "A probe has seen its property fail.");
        let (stuck, [state]) = (self.names.bind("stuck"), self.names.brief(["state"]));
        items.extend([Item::Gap, Item::comment("The runs that probes watch: a state with no step repeats")]);
        items.push(Item::define(&stuck, [(&state).into()], self.is_stuck(written, &state)));
        let [starts, steps] = self.probed_steps(written, &stuck, &self.plan.repeat, items);
        self.view.stops = Some((stuck, written.finished.clone()));
        Probes { written, starts, steps, violated }
    }

    /// Defines a process that does `violated` where the property fails, and gives its name.
    fn probe(
        &mut self,
        property: &Property,
        asserted: &Asserted,
        probes: &Probes<'_>,
        items: &mut Vec<Item>,
    ) -> String {
        let kind = if let Asserted::Watched(_) = asserted { "advance" } else { "holds" };
        let [test, watch, probe] =
            [kind, "Watch", "Probe"].map(|kind| self.names.bind(&format!("{kind}_{}", property.name)));
        let mark = self.names.mark();
        let [state, phase, later, event, next] =
            ["state", "phase", "later", "event", "next"].map(|name| Code::from(self.names.bind(name)));
        let step = Code::tuple(vec![event.clone(), next.clone()]);
        let mut choices = vec![Code::generator(step, ":", Code::call(&probes.steps, [state.clone()]))];
        let (mut parameters, mut onwards, mut first) = (vec![state.clone()], vec![next], vec![state.clone()]);
        let mut fails = Code::call(&test, [state.clone()]).negated();
        match asserted {
            Asserted::Watched(automaton) => {
                items.push(Item::comment(
                    "The phases that an automaton may take on seeing a state; -1 is a violation.",
                ));
                items.push(self.of_state(probes.written, &test, [phase.clone()], |this| {
                    this.advance(automaton, &phase)
                }));
                let phases = Code::call(&test, [state.clone(), phase.clone()]);
                fails = Code::call("member", [Code::int(-1), phases.clone()]);
                choices.push(Code::generator(later.clone(), ":", phases));
                parameters.push(phase);
                onwards.push(later);
                first.push(Code::int(0));
            }
            Asserted::Invariant(atoms) => items.push(self.of_state(probes.written, &test, [], |this| {
                Code::all(atoms.iter().map(|&(atom, value)| this.literal(atom, value)).collect())
            })),
            _ => {}
        }
        self.names.release(mark);
        let go_on = Code::replicated("[]", choices, Code::prefixed(event, "->", Code::call(&watch, onwards)));
        let violation = Code::prefixed((&probes.violated).into(), "->", "STOP".into());
        items.push(Item::define(&watch, parameters, Code::if_else(fails, violation, go_on)));
        let start = Code::generator(state, ":", (&probes.starts).into());
        items.push(Item::define(&probe, [], Code::replicated("[]", vec![start], Code::call(&watch, first))));
        probe
    }

    fn advance(&mut self, automaton: &Automaton<ExprId>, phase: &Code) -> Code {
        let number =
            |state: usize| Code::int(if automaton.states[state].accepting { -1 } else { state as i64 });
        let mut phases = Vec::new();
        for (index, state) in
            automaton.states.iter().enumerate().filter(|&(index, state)| index == 0 || !state.accepting)
        {
            let mut targets = Vec::new();
            for edge in &state.edges {
                let guard = edge
                    .guard
                    .iter()
                    .map(|literal| self.literal(automaton.atoms[literal.atom], literal.positive));
                targets.push(Code::set_of(number(edge.target), guard.collect()));
            }
            phases.push((Code::compare(phase.clone(), "==", Code::int(index as i64)), Code::union(targets)));
        }
        let last = phases.pop().map_or(Code::set([]), |(_, targets)| targets);
        Code::cases(phases, last)
    }
}
