//! What a picture shows, before anything has a place: nested boxes, and arrows between them.

use indexmap::{IndexMap, IndexSet};

use super::caption::Caption;

/// The position of a node in [`Diagram::nodes`].
pub type NodeId = usize;

#[derive(Debug, Default)]
pub struct Diagram {
    pub title: String,
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    /// Arrows with the same source and target are one, with all their labels.
    pub arrows: IndexMap<(NodeId, NodeId), IndexSet<String>>,
}

#[derive(Debug)]
pub struct Node {
    pub parent: Option<NodeId>,
    pub shape: Shape,
    pub name: String,
    /// Lines under the name.
    pub details: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The dot that an initial arrow leaves.
    Start,
    Plain,
    Final,
    History {
        deep: bool,
    },
    /// Its children are all active at once.
    Parallel,
    /// A deadlock or an error.
    Trouble,
    /// It is shown only because an arrow of the picture ends there.
    Outside,
}

impl Node {
    pub fn new(parent: Option<NodeId>, shape: Shape, name: impl Into<String>) -> Self {
        Node { parent, shape, name: name.into(), details: Vec::new() }
    }

    pub fn caption(&self) -> Caption {
        match self.shape {
            Shape::History { deep } => Caption::new(if deep { "H*" } else { "H" }, []),
            _ => Caption::new(&self.name, &self.details),
        }
    }
}

impl Diagram {
    pub fn new(title: &str) -> Self {
        Diagram { title: title.into(), ..Diagram::default() }
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Gives the arrow's position in [`Diagram::arrows`].
    pub fn connect(&mut self, from: NodeId, to: NodeId, label: &str) -> usize {
        let entry = self.arrows.entry((from, to));
        let index = entry.index();
        entry.or_default().insert(label.to_owned());
        index
    }

    /// How many boxes there are; dots do not count.
    pub fn boxes(&self) -> usize {
        self.nodes.iter().filter(|node| node.shape != Shape::Start).count()
    }

    /// The children of each node and, last, the outermost nodes.
    pub fn children(&self) -> Vec<Vec<NodeId>> {
        let mut children = vec![Vec::new(); self.nodes.len() + 1];
        for (id, node) in self.nodes.iter().enumerate() {
            children[node.parent.unwrap_or(self.nodes.len())].push(id);
        }
        children
    }

    /// A node and the nodes around it, from the inside out.
    pub fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&inner| self.nodes[inner].parent)
    }

    pub fn is_region(&self, node: NodeId) -> bool {
        let Node { parent, shape, .. } = self.nodes[node];
        matches!(shape, Shape::Plain | Shape::Parallel)
            && parent.is_some_and(|parent| self.nodes[parent].shape == Shape::Parallel)
    }
}
