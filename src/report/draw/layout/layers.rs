//! One level of nesting, cut into layers. Every node, label and passing arrow has a slot of its own
//! in a layer, and arrows bend only between layers, so nothing can cover a text.

use super::Size;
use crate::report::draw::diagram::NodeId;

#[derive(Default)]
pub struct Layers {
    pub items: Vec<Item>,
    pub links: Vec<Link>,
    /// The items of each layer, from the left. The first and last layers are the level's borders.
    pub rows: Vec<Vec<usize>>,
}

pub struct Item {
    pub kind: Kind,
    pub size: Size,
    /// Room on the right, for an arrow from a node to itself.
    pub annex: Size,
    /// The links on its upper side and on its lower side.
    pub links: [Vec<usize>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Node(NodeId),
    /// The caption of the node that the level is inside. It stays first in the first layer.
    Heading,
    Label(usize),
    /// An arrow passes here.
    Lane,
}

/// The part of an arrow between two neighbouring layers.
pub struct Link {
    pub arrow: usize,
    /// The upper one, then the lower one.
    pub ends: [Joint; 2],
}

#[derive(Clone, Copy)]
pub struct Joint {
    pub item: usize,
    /// From the item's left side.
    pub offset: i32,
    /// The arrow goes on inside the item, so that the offset cannot change.
    pub is_fixed: bool,
}

pub const UPPER: usize = 0;
pub const LOWER: usize = 1;

impl Item {
    pub fn width(&self) -> i32 {
        self.size.width + self.annex.width
    }

    pub fn is_on_arrow(&self) -> bool {
        matches!(self.kind, Kind::Label(_) | Kind::Lane)
    }
}

impl Layers {
    /// Gives the middle of the new item.
    pub fn add(&mut self, layer: usize, kind: Kind, size: Size) -> Joint {
        self.rows[layer].push(self.items.len());
        self.items.push(Item { kind, size, annex: Size::default(), links: Default::default() });
        Joint { item: self.items.len() - 1, offset: size.width / 2, is_fixed: false }
    }

    pub fn link(&mut self, arrow: usize, upper: Joint, lower: Joint) {
        self.items[upper.item].links[LOWER].push(self.links.len());
        self.items[lower.item].links[UPPER].push(self.links.len());
        self.links.push(Link { arrow, ends: [upper, lower] });
    }

    /// The far ends of the links on one side of an item.
    pub fn neighbours(&self, item: usize, side: usize) -> impl Iterator<Item = Joint> {
        self.items[item].links[side].iter().map(move |&link| self.links[link].ends[side])
    }

    /// For each item, how many come before it in its layer.
    pub fn positions(&self) -> Vec<i64> {
        let mut positions = vec![0; self.items.len()];
        for row in &self.rows {
            row.iter().zip(0..).for_each(|(&item, position)| positions[item] = position);
        }
        positions
    }

    /// Sorts the joints of one layer from left to right.
    pub fn key(&self, joint: Joint, positions: &[i64]) -> i64 {
        let width = self.items[joint.item].size.width.max(1);
        positions[joint.item] * 1024
            + if joint.is_fixed { i64::from(joint.offset) * 1000 / i64::from(width) } else { 500 }
    }
}
