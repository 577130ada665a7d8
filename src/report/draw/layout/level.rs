//! Lays out what is directly inside one node, given the sizes of the nodes there.

use std::collections::BTreeSet;

use super::layers::{Joint, Kind, LOWER, Layers, UPPER};
use super::{End, LOOP_REACH, PADDING, Piece, Plan, Point, Rect, Size, across, order};
use crate::report::draw::diagram::{NodeId, Shape};

/// An arrow runs straight for this long at a node, which leaves room for its head.
const STUB: i32 = 9;

/// A row of nodes with no arrows between them may be at least this wide.
const ROW_WIDTH: i32 = 900;

/// A node with all that is in it, measured from its own corner.
#[derive(Default)]
pub struct Level {
    pub size: Size,
    pub nodes: Vec<(NodeId, Rect)>,
    pub labels: Vec<(usize, Rect)>,
    pub points: Vec<(usize, Point)>,
    /// The arrows that meet its upper and its lower border, and where.
    pub ports: [Vec<(usize, i32)>; 2],
}

/// `inner` has the level of each node that is in this one.
pub fn lay_out(plan: &Plan<'_>, container: usize, inner: &[Level]) -> Level {
    let mut layers = cut(plan, container, inner);
    order::order(&mut layers);
    let lefts = across::place(&mut layers, |kind, side| match kind {
        Kind::Node(node) => inner[node].ports[side].iter().map(|&(_, offset)| offset).collect(),
        _ => Vec::new(),
    });
    let content = layers.items.iter().zip(&lefts).map(|(item, left)| left + item.width()).max().unwrap_or(0);
    let width = (content + 2 * PADDING).max(plan.least_width(container));
    let lefts: Vec<i32> = lefts.iter().map(|left| left + (width - content) / 2).collect();
    stack(plan, &layers, &lefts, width)
}

/// The row of each child. Those that no arrow ties to another fill rows of a pleasant width.
fn rows(plan: &Plan<'_>, container: usize, inner: &[Level]) -> Vec<usize> {
    let children = &plan.children[container];
    let tied: BTreeSet<NodeId> = plan.pieces[container]
        .iter()
        .filter_map(|piece| {
            if let [End::Node(upper), End::Node(lower)] = piece.ends { Some([upper, lower]) } else { None }
        })
        .flatten()
        .collect();
    let area: f64 = children
        .iter()
        .map(|&child| inner[child].size)
        .map(|it| f64::from(it.width) * f64::from(it.height))
        .sum();
    let limit = ROW_WIDTH.max((area * 3.0).sqrt() as i32);
    let (mut row, mut filled) = (usize::from(!tied.is_empty()), 0);
    let row_of = |&child: &NodeId| {
        if tied.contains(&child) {
            return plan.ranks[child];
        }
        let width = inner[child].size.width;
        (row, filled) =
            if filled > 0 && filled + width > limit { (row + 1, width) } else { (row, filled + width) };
        row
    };
    children.iter().map(row_of).collect()
}

fn cut(plan: &Plan<'_>, container: usize, inner: &[Level]) -> Layers {
    let (children, pieces) = (&plan.children[container], &plan.pieces[container]);
    // Nodes are at even depths, and labels at odd ones. Only a depth with something at it is a layer.
    let depths: Vec<usize> = rows(plan, container, inner).iter().map(|row| 2 * row + 2).collect();
    let bottom = depths.iter().max().unwrap_or(&0) + 2;
    let depth_of = |end: End| match end {
        End::Border(UPPER) => 0,
        End::Border(_) => bottom,
        End::Node(node) => depths[plan.sibling_index[node]],
    };
    let label_depth = |piece: &Piece| {
        piece.label.map(|_| {
            if plan.is_upward[piece.arrow] {
                depth_of(piece.ends[LOWER]) - 1
            } else {
                depth_of(piece.ends[UPPER]) + 1
            }
        })
    };
    let used: BTreeSet<usize> =
        depths.iter().copied().chain(pieces.iter().filter_map(label_depth)).chain([0, bottom]).collect();
    let used: Vec<usize> = used.into_iter().collect();
    let layer_at = |depth: usize| used.partition_point(|&above| above < depth);

    let mut layers = Layers { rows: vec![Vec::new(); used.len()], ..Layers::default() };
    let middles: Vec<Joint> = children
        .iter()
        .zip(&depths)
        .map(|(&child, &depth)| {
            let middle = layers.add(layer_at(depth), Kind::Node(child), inner[child].size);
            if let Some((_, label)) = plan.loops[child] {
                layers.items[middle.item].annex = Size { width: LOOP_REACH + label.width, ..label };
            }
            middle
        })
        .collect();
    if let Some(heading) = plan.heading(container) {
        layers.add(0, Kind::Heading, heading);
    }
    for piece in pieces {
        let [first, last] = piece.ends.map(|end| layer_at(depth_of(end)));
        let mut above = None;
        for (layer, &depth) in (first..).zip(&used[first..=last]) {
            let side = [(first, UPPER), (last, LOWER)].into_iter().find(|&(end, _)| end == layer);
            let joint = match (side.map(|(_, side)| (piece.ends[side], side)), piece.label) {
                (Some((End::Node(node), side)), _) => {
                    let middle = middles[plan.sibling_index[node]];
                    let port = inner[node].ports[1 - side].iter().find(|&&(arrow, _)| arrow == piece.arrow);
                    port.map_or(middle, |&(_, offset)| Joint { offset, is_fixed: true, ..middle })
                }
                (_, Some(size)) if label_depth(piece) == Some(depth) => {
                    layers.add(layer, Kind::Label(piece.arrow), size)
                }
                _ => layers.add(layer, Kind::Lane, Size::default()),
            };
            if let Some(above) = above.replace(joint) {
                layers.link(piece.arrow, above, joint);
            }
        }
    }
    layers
}

/// Gives each layer a band of the height, with more room between bands where arrows go far sideways.
fn stack(plan: &Plan<'_>, layers: &Layers, lefts: &[i32], width: i32) -> Level {
    let mut level = Level::default();
    let across = |joint: Joint| lefts[joint.item] + joint.offset;
    let mut top = 0;
    for (layer, row) in layers.rows.iter().enumerate() {
        let items = || row.iter().map(|&item| &layers.items[item]);
        let tallest = items().map(|item| item.size.height.max(item.annex.height)).max().unwrap_or(0);
        let is_last = layer + 1 == layers.rows.len();
        let stub = if items().any(|item| matches!(item.kind, Kind::Node(_))) || (is_last && !row.is_empty()) {
            STUB
        } else {
            0
        };
        let bottom = top + tallest + 2 * stub;
        for (item, &index) in items().zip(row) {
            let (y, height) = match item.kind {
                Kind::Node(node) if plan.diagram.is_region(node) => (0, tallest),
                Kind::Node(node) if plan.diagram.nodes[node].shape == Shape::Start => {
                    (tallest - item.size.height, item.size.height)
                }
                Kind::Node(_) => ((item.annex.height - item.size.height).max(0) / 2, item.size.height),
                _ => ((tallest - item.size.height) / 2, item.size.height),
            };
            let rect = Rect {
                corner: Point { x: lefts[index], y: top + stub + y },
                size: Size { height, ..item.size },
            };
            let heights = match item.kind {
                Kind::Node(_) => [[top, rect.corner.y], [rect.bottom(), bottom]],
                _ => [[top, bottom]; 2],
            };
            for side in [UPPER, LOWER] {
                for link in item.links[side].iter().map(|&link| &layers.links[link]) {
                    let x = across(link.ends[1 - side]);
                    level.points.extend(heights[side].map(|y| (link.arrow, Point { x, y })));
                    if layer == 0 || is_last {
                        level.ports[1 - side].push((link.arrow, x));
                    }
                }
            }
            match item.kind {
                Kind::Node(node) => level.nodes.push((node, rect)),
                Kind::Label(arrow) => level.labels.push((arrow, rect)),
                Kind::Heading | Kind::Lane => {}
            }
        }
        let links = items().flat_map(|item| &item.links[LOWER]).map(|&link| layers.links[link].ends);
        let sideways = links.map(|[upper, lower]| (across(upper) - across(lower)).abs()).max();
        level.size = Size { width, height: bottom };
        top = bottom + sideways.map_or(6, |distance| 8 + (3 * distance.isqrt()).min(110));
    }
    level
}
