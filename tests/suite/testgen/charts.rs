//! Seeded charts, their faulty variants, and what a chart does as a table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use fastrand::Rng;
use indexmap::IndexSet;
use serde_json::Value;
use spectrans::check::{Narrator, Visit};
use spectrans::design::{Notation, Options, Session};
use spectrans::ir::interpret::{Interpreter, System};

pub fn scxml(body: &str) -> String {
    format!("<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\">{body}</scxml>\n")
}

/// A chart with nesting, regions and histories. Each region has events of its own and keeps its
/// transitions to itself, since interpreters differ over transitions that conflict across regions.
pub fn random(seed: u64) -> String {
    scxml(&region(&mut Rng::with_seed(seed), "s", 2))
}

fn region(rng: &mut Rng, name: &str, depth: u32) -> String {
    let mut targets = Vec::new();
    let mut text = states(rng, name, depth, &mut targets);
    while let Some(at) = text.find('@') {
        let mut events: Vec<_> = (0..6).collect();
        rng.shuffle(&mut events);
        let transitions = events[..rng.usize(0..3)].iter().map(|event| {
            format!(
                "<transition event=\"{name}e{event}\" target=\"{}\"/>",
                targets[rng.usize(..targets.len())]
            )
        });
        text.replace_range(at..=at, &transitions.collect::<String>());
    }
    text
}

/// Three states in a cycle. Each `@` is a place for more transitions.
fn states(rng: &mut Rng, parent: &str, depth: u32, targets: &mut Vec<String>) -> String {
    let state = |index| {
        let id = format!("{parent}{index}");
        targets.push(id.clone());
        let onward = format!("<transition event=\"{parent}next\" target=\"{parent}{}\"/>@", (index + 1) % 3);
        match if depth == 0 { 0 } else { rng.u8(..7) } {
            0..4 => format!("<state id=\"{id}\">{onward}</state>\n"),
            4 => {
                let mut region = |name| {
                    format!("<state id=\"{id}{name}\">{}</state>", region(rng, &format!("{id}{name}"), 0))
                };
                format!("<parallel id=\"{id}\">{onward}{}{}</parallel>\n", region("a"), region("b"))
            }
            _ => {
                targets.extend([format!("{id}h"), format!("{id}h")]);
                let kind = if rng.bool() { "deep" } else { "shallow" };
                let history =
                    format!("<history id=\"{id}h\" type=\"{kind}\"><transition target=\"{id}0\"/></history>");
                format!(
                    "<state id=\"{id}\">{onward}{}{history}</state>\n",
                    states(rng, &id, depth - 1, targets)
                )
            }
        }
    };
    (0..3).map(state).collect()
}

/// The chart with one transition's target changed to each other state, and with each history
/// replaced by its default.
pub fn variants(chart: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(chart).unwrap();
    let named = |tags: &'static [&str]| {
        document.descendants().filter(move |node| tags.iter().any(|&tag| node.has_tag_name(tag)))
    };
    let mut variants = Vec::new();
    for transition in named(&["transition"]).filter(|it| it.has_attribute("event")) {
        let target = transition.attribute_node("target").unwrap();
        for other in named(&["state", "parallel"])
            .filter_map(|it| it.attribute("id"))
            .filter(|&id| id != target.value())
        {
            let range = target.range_value();
            variants.push([&chart[..range.start], other, &chart[range.end..]].concat());
        }
    }
    for history in named(&["history"]) {
        let default = history.first_element_child().unwrap().attribute("target").unwrap();
        let target = |id| format!("target=\"{id}\"");
        variants.push(chart.replace(&target(history.attribute("id").unwrap()), &target(default)));
    }
    variants
}

/// For each state of a deterministic chart, what is active and where each event leads.
pub struct Behaviour(Vec<(Value, BTreeMap<String, usize>)>);

impl Behaviour {
    pub fn of(chart: &str) -> Behaviour {
        let path = PathBuf::from("a.scxml");
        let files = BTreeMap::from([(path.clone(), chart.to_owned())]);
        let mut session = Session::new(&files);
        let model = session.read(Notation::Scxml, &[path], &Options::default()).unwrap().model;
        let interpreter = Interpreter::new(&model);
        let machine = interpreter.instance(model.sole_machine().unwrap(), &[]);
        let narrator = Narrator::new(&interpreter, machine.machine(), &session.sources);
        let mut states = IndexSet::from([machine.initial().remove(0).next.unwrap()]);
        let mut table = Vec::new();
        while let Some(state) = states.get_index(table.len()).cloned() {
            let steps = machine.steps(&state).into_iter();
            let steps = steps.map(|it| {
                (model.show_event(&it.trail.event.unwrap()), states.insert_full(it.next.unwrap()).0)
            });
            table.push((narrator.step(&Visit { trail: None, state }).active.into(), steps.collect()));
        }
        Behaviour(table)
    }

    fn after(&self, state: usize, event: &str) -> usize {
        self.0[state].1.get(event).copied().unwrap_or(state)
    }

    pub fn passes(&self, suite: &Value) -> bool {
        super::tests(suite).all(|steps| {
            let mut state = 0;
            steps.iter().all(|step| {
                state = step["event"].as_str().map_or(state, |event| self.after(state, event));
                self.0[state].0 == step["active"]
            })
        })
    }

    /// Whether some sequence of events tells the two apart.
    pub fn differs_from(&self, other: &Behaviour) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![(0, 0)]);
        while let Some((ours, theirs)) = pending.pop() {
            if self.0[ours].0 != other.0[theirs].0 {
                return true;
            }
            let events = self.0[ours].1.keys().chain(other.0[theirs].1.keys());
            let pairs = events.map(|event| (self.after(ours, event), other.after(theirs, event)));
            pending.extend(pairs.filter(|&pair| seen.insert(pair)));
        }
        false
    }
}
