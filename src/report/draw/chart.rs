//! A chart as a diagram: its locations, and the marks of its transitions.

use std::collections::BTreeMap;

use super::diagram::{Diagram, Node, NodeId, Shape};
use crate::ir::{LocationId, LocationKind, MarkId, MarkKind, Model};

pub struct Chart {
    pub diagram: Diagram,
    /// The node of each location that is shown.
    pub nodes: BTreeMap<LocationId, NodeId>,
    /// The arrows of each transition that has some.
    pub arrows: BTreeMap<MarkId, Vec<usize>>,
}

/// Shows `depth` levels of what is inside `within`, or inside the whole chart.
pub fn chart(model: &Model, within: Option<LocationId>, depth: usize) -> Chart {
    let diagram = Diagram::new(&model.about.name);
    let mut chart = Chart { diagram, nodes: BTreeMap::new(), arrows: BTreeMap::new() };
    // The node that stands for each location: its own, or that of the folded one around it.
    let mut stand_ins: BTreeMap<LocationId, (NodeId, usize)> = BTreeMap::new();
    let mut folded: BTreeMap<NodeId, usize> = BTreeMap::new();
    let mut dots = BTreeMap::new();
    for (id, location) in model.locations.iter() {
        let around = location.parent.and_then(|parent| stand_ins.get(&parent).copied());
        let (parent, level) = match around {
            Some((node, level)) if level >= depth => {
                stand_ins.insert(id, (node, level));
                *folded.entry(node).or_default() += 1;
                continue;
            }
            Some((node, level)) => (Some(node), level + 1),
            None if within.is_none_or(|within| within == id) => (None, usize::from(within.is_none())),
            None => continue,
        };
        let node = chart.diagram.add(Node::new(parent, shape(location.kind), &location.name));
        stand_ins.insert(id, (node, level));
        chart.nodes.insert(id, node);
        if location.initial && !chart.diagram.is_region(node) && within != Some(id) {
            let dot =
                *dots.entry(parent).or_insert_with(|| chart.diagram.add(Node::new(parent, Shape::Start, "")));
            chart.diagram.connect(dot, node, "");
        }
    }
    for (node, count) in folded {
        chart.diagram.nodes[node].details.push(format!("({count} inside)"));
    }
    chart.add_transitions(model, &stand_ins.into_iter().map(|(id, (node, _))| (id, node)).collect());
    chart
}

fn shape(kind: LocationKind) -> Shape {
    match kind {
        LocationKind::Atomic | LocationKind::Compound => Shape::Plain,
        LocationKind::Final => Shape::Final,
        LocationKind::Parallel => Shape::Parallel,
        LocationKind::History { deep } => Shape::History { deep },
    }
}

impl Chart {
    fn add_transitions(&mut self, model: &Model, stand_ins: &BTreeMap<LocationId, NodeId>) {
        let mut outside = BTreeMap::new();
        for (mark, kind) in model.marks.iter().map(|(id, mark)| (id, &mark.kind)) {
            let (from, to, trigger) = match kind {
                MarkKind::Transition { from, to, trigger } => (from, to, trigger.as_str()),
                MarkKind::Default { history, to } => (history, to, ""),
                _ => continue,
            };
            // A transition with no target is a line in its state's box.
            if let Some(&node) = self.nodes.get(from).filter(|_| to.is_empty()) {
                let trigger = if trigger.is_empty() { "no event" } else { trigger };
                self.diagram.nodes[node].details.push(format!("on {trigger}"));
            }
            for ends in to.iter().map(|to| [from, to]) {
                let is_shown = ends.iter().all(|end| self.nodes.contains_key(end));
                if !is_shown && stand_ins.get(ends[0]) == stand_ins.get(ends[1]) {
                    continue;
                }
                let [from, to] = ends.map(|end| {
                    let far =
                        || self.diagram.add(Node::new(None, Shape::Outside, &model.locations[*end].name));
                    stand_ins.get(end).copied().unwrap_or_else(|| *outside.entry(end).or_insert_with(far))
                });
                self.arrows.entry(mark).or_default().push(self.diagram.connect(from, to, trigger));
            }
        }
    }
}
