//! Gives every node, arrow and label of a diagram its place.
//!
//! Each level of nesting is a layered drawing of its own, from top to bottom. Rows are chosen from
//! the outside in, which tells through which border an arrow leaves a node. Sizes and places then
//! follow from the inside out.

mod across;
mod layers;
mod level;
mod order;
mod rank;
mod simplex;

use self::across::PORT_GAP;
use self::layers::{LOWER, UPPER};
use self::level::Level;
use super::caption::Caption;
use super::diagram::{Diagram, NodeId, Shape};

/// Between a node's border and what is inside it.
pub const PADDING: i32 = 12;

/// How far an arrow from a node to itself stands out, on the right.
pub const LOOP_REACH: i32 = 26;

/// The most rows that all arrows together may pass. Time and memory grow with it.
const MAX_SPAN: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    /// The upper left one.
    pub corner: Point,
    pub size: Size,
}

impl Point {
    fn plus(self, other: Point) -> Point {
        Point { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Rect {
    pub fn right(self) -> i32 {
        self.corner.x + self.size.width
    }

    pub fn bottom(self) -> i32 {
        self.corner.y + self.size.height
    }

    pub fn centre(self) -> Point {
        self.corner.plus(Point { x: self.size.width / 2, y: self.size.height / 2 })
    }
}

pub struct Layout {
    pub size: Size,
    pub nodes: Vec<Rect>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Default)]
pub struct Route {
    /// From the source to the target; it is upright at each. A loop has none.
    pub points: Vec<Point>,
    pub label: Option<Rect>,
}

/// The part of an arrow that runs within one level.
#[derive(Clone, Copy)]
struct Piece {
    arrow: usize,
    /// The upper one, then the lower one.
    ends: [End; 2],
    label: Option<Size>,
}

#[derive(Clone, Copy)]
enum End {
    Node(NodeId),
    /// `UPPER` or `LOWER`.
    Border(usize),
}

/// What is known before anything has a size. A list by container has the whole picture last.
struct Plan<'a> {
    diagram: &'a Diagram,
    children: Vec<Vec<NodeId>>,
    sibling_index: Vec<usize>,
    ranks: Vec<usize>,
    pieces: Vec<Vec<Piece>>,
    is_upward: Vec<bool>,
    /// For each node, its arrow to itself and the size of that one's label.
    loops: Vec<Option<(usize, Size)>>,
    /// For each node, how many arrows meet its upper and its lower side.
    degrees: Vec<[i32; 2]>,
}

/// `None` if the arrows are too many and too long.
pub fn lay_out(diagram: &Diagram) -> Option<Layout> {
    let plan = Plan::new(diagram);
    if plan.span() > MAX_SPAN {
        return None;
    }
    let count = diagram.nodes.len();
    let mut levels: Vec<Level> = (0..count).map(|_| Level::default()).collect();
    for node in (0..count).rev() {
        levels[node] = match plan.children[node].is_empty() {
            true => Level { size: plan.leaf_size(node), ..Level::default() },
            false => level::lay_out(&plan, node, &levels),
        };
    }
    let whole = level::lay_out(&plan, count, &levels);
    let routes = vec![Route::default(); diagram.arrows.len()];
    let mut layout = Layout { size: whole.size, nodes: vec![Rect::default(); count], routes };
    layout.insert(&whole, Point::default());
    for (node, level) in levels.iter().enumerate() {
        let rect = layout.nodes[node];
        layout.insert(level, rect.corner);
        // A region may have been stretched to the height of its neighbours.
        for &(arrow, x) in &level.ports[LOWER] {
            layout.routes[arrow].points.push(Point { x: rect.corner.x + x, y: rect.bottom() });
        }
        if let Some((arrow, size)) = plan.loops[node] {
            let corner = Point { x: rect.right() + LOOP_REACH, y: rect.centre().y - size.height / 2 };
            layout.routes[arrow].label = (size.width > 0).then_some(Rect { corner, size });
        }
    }
    for (route, &is_upward) in layout.routes.iter_mut().zip(&plan.is_upward) {
        route.points.sort_by_key(|point| if is_upward { -point.y } else { point.y });
        route.points.dedup();
    }
    Some(layout)
}

impl Layout {
    fn insert(&mut self, level: &Level, origin: Point) {
        let moved = |rect: Rect| Rect { corner: rect.corner.plus(origin), ..rect };
        level.nodes.iter().for_each(|&(node, rect)| self.nodes[node] = moved(rect));
        level.labels.iter().for_each(|&(arrow, rect)| self.routes[arrow].label = Some(moved(rect)));
        level.points.iter().for_each(|&(arrow, point)| self.routes[arrow].points.push(point.plus(origin)));
    }
}

impl<'a> Plan<'a> {
    fn new(diagram: &'a Diagram) -> Self {
        let count = diagram.nodes.len();
        let mut plan = Plan {
            diagram,
            children: diagram.children(),
            sibling_index: vec![0; count],
            ranks: vec![0; count],
            pieces: vec![Vec::new(); count + 1],
            is_upward: vec![false; diagram.arrows.len()],
            loops: vec![None; count],
            degrees: vec![[0; 2]; count],
        };
        for siblings in &plan.children {
            siblings.iter().enumerate().for_each(|(index, &node)| plan.sibling_index[node] = index);
        }
        let paths: Vec<_> = diagram.arrows.keys().map(|&(from, to)| plan.part(from, to)).collect();
        plan.rank(&paths);
        for (arrow, ((container, chains), labels)) in
            paths.into_iter().zip(diagram.arrows.values()).enumerate()
        {
            let Caption { width, height, .. } = Caption::alternatives(labels);
            let label = (width > 0).then_some(Size { width: width + 8, height: height + 2 });
            match chains.iter().all(Vec::is_empty) {
                true => plan.loops[container] = Some((arrow, label.unwrap_or_default())),
                false => plan.cut(arrow, container, chains, label),
            }
        }
        plan
    }

    /// The innermost node that is or holds both ends, and the nodes from there down to each end.
    fn part(&self, from: NodeId, to: NodeId) -> (usize, [Vec<NodeId>; 2]) {
        let [mut from, mut to] = [from, to].map(|end| self.diagram.ancestry(end).collect::<Vec<_>>());
        let mut container = self.diagram.nodes.len();
        while let Some(shared) = from.pop_if(|outer| Some(&*outer) == to.last()) {
            container = shared;
            to.pop();
        }
        (container, [from, to].map(|chain| chain.into_iter().rev().collect()))
    }

    fn rank(&mut self, paths: &[(usize, [Vec<NodeId>; 2])]) {
        let mut arrows = vec![Vec::new(); self.children.len()];
        for (container, [from, to]) in paths {
            if let (Some(&from), Some(&to)) = (from.first(), to.first()) {
                arrows[*container].push((self.sibling_index[from], self.sibling_index[to]));
            }
        }
        for (siblings, arrows) in self.children.iter().zip(arrows).filter(|(_, arrows)| !arrows.is_empty()) {
            let starts = (0..siblings.len())
                .filter(|&index| self.diagram.nodes[siblings[index]].shape == Shape::Start);
            let ranks = rank::rank(siblings.len(), &arrows, starts.chain(0..siblings.len()));
            siblings.iter().zip(ranks).for_each(|(&node, rank)| self.ranks[node] = rank);
        }
    }

    /// Cuts an arrow into a piece for each level that it runs in.
    fn cut(&mut self, arrow: usize, container: usize, mut chains: [Vec<NodeId>; 2], label: Option<Size>) {
        if let [Some(&from), Some(&to)] = chains.each_ref().map(|chain| chain.first())
            && self.ranks[from] > self.ranks[to]
        {
            self.is_upward[arrow] = true;
            chains.reverse();
        }
        let ends = [UPPER, LOWER]
            .map(|side| chains[side].first().map_or(End::Border(side), |&node| End::Node(node)));
        self.pieces[container].push(Piece { arrow, ends, label });
        for side in [UPPER, LOWER] {
            chains[side].iter().for_each(|&node| self.degrees[node][1 - side] += 1);
            if chains[side].is_empty() {
                self.degrees[container][side] += 1;
            }
            for pair in chains[side].windows(2) {
                let mut ends = [End::Border(1 - side); 2];
                ends[side] = End::Node(pair[1]);
                self.pieces[pair[0]].push(Piece { arrow, ends, label: None });
            }
        }
    }

    fn span(&self) -> usize {
        let span = |siblings: &[NodeId], piece: &Piece| {
            let [upper, lower] = piece.ends.map(|end| match end {
                End::Node(node) => self.ranks[node],
                End::Border(side) => side * siblings.len(),
            });
            lower - upper
        };
        self.children
            .iter()
            .zip(&self.pieces)
            .flat_map(|(siblings, pieces)| pieces.iter().map(|piece| span(siblings, piece)))
            .sum()
    }

    /// The room for a container's caption.
    fn heading(&self, container: usize) -> Option<Size> {
        let caption = self.diagram.nodes.get(container)?.caption();
        Some(Size { width: caption.width, height: heading_height(&caption) })
    }

    /// Wide enough for the arrows on either side to keep apart.
    fn least_width(&self, node: usize) -> i32 {
        self.degrees.get(node).map_or(0, |&[upper, lower]| (upper.max(lower) + 1) * (PORT_GAP + 3))
    }

    fn leaf_size(&self, id: NodeId) -> Size {
        let node = &self.diagram.nodes[id];
        let caption = node.caption();
        let (width, height) = match node.shape {
            Shape::Start => return Size { width: 12, height: 12 },
            Shape::History { .. } => (30, 30),
            _ => (caption.width.max(16) + 2 * PADDING, caption.height.max(15) + 16),
        };
        Size { width: width.max(self.least_width(id)), height }
    }
}

/// The height of the band at the top of a container that holds its caption.
pub fn heading_height(caption: &Caption) -> i32 {
    caption.height + 10
}
