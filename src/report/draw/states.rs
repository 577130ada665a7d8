//! The reachable states of a small model, as a diagram.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::diagram::{Diagram, Node, NodeId, Shape};
use crate::check::{Narrator, Trace, TraceStep, Visit};
use crate::design::Design;
use crate::diagnostic::{Diagnostics, Reported};
use crate::ir::interpret::{Interpreter, Step, System, Trail, Valuation};
use crate::ir::{Model, Role};
use crate::prepare;
use crate::source::Sources;

pub struct States {
    pub diagram: Diagram,
    /// The values in each node that is a state.
    shown: BTreeMap<NodeId, TraceStep>,
    /// The steps from each node. Those from `START` lead to the initial states.
    steps: BTreeMap<NodeId, Vec<(Option<String>, NodeId)>>,
}

const START: NodeId = 0;

/// The states within `depth` steps of the start, or `None` if there are more than `most`.
pub fn states(
    design: &Design,
    depth: usize,
    most: usize,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Option<States>, Reported> {
    let mut source = design.model.to_model();
    source.properties.clear();
    let model = prepare::sized(prepare::one_machine(&source, diagnostics)?, diagnostics)?;
    let Some(machine) = model.sole_machine() else { return Ok(None) };
    let interpreter = Interpreter::new(&model);
    let system = interpreter.instance(machine, &[]);
    let narrator = Narrator::new(&interpreter, &model.machines[machine], sources);
    // The end of a recorded run is shown on its last node, and not as one more state.
    let ends_run = |state: &Valuation| design.recording.is_some() && system.finished(state);

    let mut graph =
        States { diagram: Diagram::new(&model.about.name), shown: BTreeMap::new(), steps: BTreeMap::new() };
    graph.diagram.add(Node::new(None, Shape::Start, ""));
    let mut seen: IndexMap<Valuation, (NodeId, usize)> = IndexMap::new();
    let mut errors = BTreeMap::new();
    let (mut from, mut distance, mut steps) = (START, 0, system.initial());
    for index in 0.. {
        let mut is_cut = false;
        for Step { trail, next } in steps {
            let event = trail.event.as_ref().map(|event| model.show_event(event));
            let to = match next {
                Ok(state) if ends_run(&state) => {
                    graph.diagram.nodes[from].shape = Shape::Final;
                    graph.steps.entry(from).or_default().push((event, from));
                    continue;
                }
                Ok(state) if seen.contains_key(&state) => seen[&state].0,
                _ if distance > depth => {
                    is_cut = true;
                    continue;
                }
                Ok(_) if seen.len() >= most => return Ok(None),
                Ok(state) => {
                    let node = graph.diagram.add(Node::new(None, Shape::Plain, ""));
                    graph.shown.insert(node, narrator.step(&Visit { trail: None, state: state.clone() }));
                    seen.insert(state, (node, distance + 1));
                    node
                }
                Err(error) => *errors.entry(error.message).or_insert_with_key(|message| {
                    graph.diagram.add(Node {
                        details: vec![message.clone()],
                        ..Node::new(None, Shape::Trouble, "error")
                    })
                }),
            };
            graph.diagram.connect(from, to, &label(&model, &trail, design.recording.is_some()));
            graph.steps.entry(from).or_default().push((event, to));
        }
        if is_cut {
            graph.diagram.nodes[from].details.push("(goes on)".into());
        }
        let Some((state, &(node, steps_away))) = seen.get_index(index) else { break };
        (from, distance, steps) = (node, steps_away, system.steps(state));
        if steps.is_empty() {
            graph.diagram.nodes[from].shape =
                if system.finished(state) { Shape::Final } else { Shape::Trouble };
        }
    }
    graph.write_captions(design.recording.is_some());
    Ok(Some(graph))
}

/// A log's outputs only repeat its values, and messages show in the states that hold them.
fn label(model: &Model, trail: &Trail, is_log: bool) -> String {
    let event = trail.event.as_ref().map(|event| model.show_event(event));
    let event = event.map(|event| if trail.hidden { format!("({event})") } else { event });
    let outputs =
        trail.outputs.iter().filter(|it| !is_log && model.channels[it.channel].role != Role::Message);
    let outputs: Vec<String> = outputs.map(|output| model.show_event(output)).collect();
    let outputs = (!outputs.is_empty()).then(|| format!("/ {}", outputs.join(", ")));
    let doubt = trail.guesses(model).next().map(|_| "(guessed)".to_owned());
    event.into_iter().chain(outputs).chain(doubt).collect::<Vec<_>>().join(" ")
}

impl States {
    /// Names each state by its active locations, and lists the variables that are not the same in all.
    /// The states of a log with one variable go by its value.
    fn write_captions(&mut self, is_log: bool) {
        let first = self.shown.values().next().map(|step| &step.state);
        let varies = |name: &String| {
            self.shown.len() == 1
                || self.shown.values().any(|step| step.state.get(name) != first.and_then(|it| it.get(name)))
        };
        let names: BTreeSet<&String> = self.shown.values().flat_map(|step| step.state.keys()).collect();
        let varying: BTreeSet<&String> = names.into_iter().filter(|name| varies(name)).collect();
        for (&id, step) in &self.shown {
            let node = &mut self.diagram.nodes[id];
            match step
                .state
                .first()
                .filter(|(_, value)| is_log && step.state.len() == 1 && !value.text.is_empty())
            {
                Some((_, value)) => node.name = value.text.clone(),
                None => {
                    let values = step.state.iter().filter(|(name, _)| varying.contains(name));
                    node.details.splice(0..0, values.map(|(name, value)| format!("{name} = {}", value.text)));
                    node.name = step.active.join(", ");
                }
            }
            if node.shape == Shape::Trouble {
                node.details.push("(deadlock)".into());
            }
        }
    }

    /// The path of the diagram with the events and the values of a run, if there is exactly one: for
    /// each step, its node and the arrow that leads there.
    pub fn follow(&self, trace: &Trace) -> Option<Vec<(NodeId, Option<usize>)>> {
        // For each step, the nodes that it can reach, each with those that it can come from.
        let mut reached = vec![BTreeMap::from([(START, BTreeSet::new())])];
        for step in &trace.steps {
            let mut next = BTreeMap::<NodeId, BTreeSet<NodeId>>::new();
            for &from in reached.last()?.keys() {
                let moves =
                    self.steps.get(&from).into_iter().flatten().filter(|(event, _)| *event == step.event);
                let targets = moves.map(|&(_, to)| to).chain(step.is_repeat.then_some(from));
                let fits = |to: &NodeId| {
                    self.shown.get(to).is_some_and(|it| it.state == step.state && it.active == step.active)
                };
                targets.filter(fits).for_each(|to| _ = next.entry(to).or_default().insert(from));
            }
            reached.push(next);
        }
        let only = |nodes: &BTreeSet<NodeId>| nodes.first().copied().filter(|_| nodes.len() == 1);
        let mut node = only(&reached.last()?.keys().copied().collect())?;
        let mut path = Vec::new();
        for sources in reached[1..].iter().rev() {
            let from = only(sources.get(&node)?)?;
            path.push((node, self.diagram.arrows.get_index_of(&(from, node))));
            node = from;
        }
        path.reverse();
        Some(path)
    }
}
