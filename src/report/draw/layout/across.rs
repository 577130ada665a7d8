//! Places the items of ordered layers from left to right, so that arrows run straight.

use std::collections::BTreeMap;

use super::layers::{Item, Joint, Kind, LOWER, Layers, UPPER};
use super::simplex::Program;

/// The least distance between two arrows at a node's side.
pub const PORT_GAP: i32 = 12;

/// The left side of each item. `taken` gives the offsets, on one side of a node, of the arrows inside it.
pub fn place(layers: &mut Layers, taken: impl Fn(Kind, usize) -> Vec<i32>) -> Vec<i32> {
    let positions = layers.positions();
    let sides: Vec<(usize, usize)> = (0..layers.items.len())
        .filter(|&item| !layers.items[item].is_on_arrow())
        .flat_map(|item| [(item, UPPER), (item, LOWER)])
        .collect();
    for &(item, side) in &sides {
        spread_ports(layers, &positions, item, side, taken(layers.items[item].kind, side));
    }
    let lefts = solve(layers, &positions);
    for &(item, side) in &sides {
        straighten(layers, &lefts, item, side, &taken(layers.items[item].kind, side));
    }
    lefts
}

/// Spaces the arrows on one side of a node evenly, in the order of their other ends.
fn spread_ports(layers: &mut Layers, positions: &[i64], item: usize, side: usize, mut taken: Vec<i32>) {
    let width = layers.items[item].size.width;
    let mut links = std::mem::take(&mut layers.items[item].links[side]);
    links.sort_by_key(|&link| layers.key(layers.links[link].ends[side], positions));
    let joints: Vec<Joint> = links.iter().map(|&link| layers.links[link].ends[1 - side]).collect();
    let mut previous = 0;
    for (index, joint) in joints.iter().enumerate().filter(|_| width > 2 * PORT_GAP) {
        if joint.is_fixed {
            previous = joint.offset;
            continue;
        }
        let free = joints[index..].iter().take_while(|joint| !joint.is_fixed).count();
        let next = joints.get(index + free).map_or(width, |joint| joint.offset);
        let wanted = previous + (next - previous) / (free as i32 + 1);
        let near = || (0..width).flat_map(|distance| [wanted + distance, wanted - distance]);
        let clear_by = |gap| near().find(|&offset| clearance(offset, width, &taken) >= gap);
        previous = [PORT_GAP, PORT_GAP / 2].into_iter().find_map(clear_by).unwrap_or(wanted);
        taken.push(previous);
        layers.links[links[index]].ends[1 - side].offset = previous;
    }
    layers.items[item].links[side] = links;
}

/// The distance to the nearest arrow or corner; negative outside the node.
fn clearance(offset: i32, width: i32, taken: &[i32]) -> i32 {
    taken.iter().map(|other| (offset - other).abs()).fold(offset.min(width - offset), i32::min)
}

/// Slides each arrow along a node's side, if that takes the bend out of it and crosses no other.
fn straighten(layers: &mut Layers, lefts: &[i32], item: usize, side: usize, taken: &[i32]) {
    let Item { size, links, .. } = &layers.items[item];
    for &link in links[side].iter().chain(links[side].iter().rev()) {
        let (own, far) = (layers.links[link].ends[1 - side], layers.links[link].ends[side]);
        let wanted = lefts[far.item] + far.offset - lefts[item];
        let others = links[side].iter().filter(|&&other| other != link);
        let others: Vec<i32> =
            others.map(|&other| layers.links[other].ends[1 - side].offset).chain(taken.to_vec()).collect();
        let passes = |&other: &i32| (other < wanted) != (other < own.offset);
        if !own.is_fixed && clearance(wanted, size.width, &others) >= PORT_GAP && !others.iter().any(passes) {
            layers.links[link].ends[1 - side].offset = wanted;
        }
    }
}

fn solve(layers: &Layers, positions: &[i64]) -> Vec<i32> {
    let (count, columns) = columns(layers, positions);
    // A column stands for the middle of its items.
    let half = |item: usize| layers.items[item].size.width / 2;
    let mut gaps = BTreeMap::new();
    for pair in layers.rows.iter().flat_map(|row| row.windows(2)) {
        let (left, right) = (&layers.items[pair[0]], &layers.items[pair[1]]);
        let space = if left.is_on_arrow() || right.is_on_arrow() { 14 } else { 22 };
        let gap = gaps.entry((columns[pair[0]], columns[pair[1]])).or_insert(0);
        *gap = (left.width() - half(pair[0]) + space + half(pair[1])).max(*gap);
    }
    let mut program = Program::new(count);
    gaps.into_iter().for_each(|((left, right), gap)| program.separate(left, right, gap, 0));
    for row in &layers.rows {
        if let (Some(&first), Some(&last)) = (row.first(), row.last()) {
            program.extend(columns[first], half(first), 0);
            program.extend(columns[last], 0, layers.items[last].width() - half(last));
        }
    }
    for link in layers.links.iter().filter(|link| columns[link.ends[0].item] != columns[link.ends[1].item]) {
        let is_dot = |joint: &Joint| !layers.items[joint.item].is_on_arrow() && half(joint.item) <= PORT_GAP;
        let weight = if link.ends.iter().any(is_dot) { 8 } else { 2 };
        program.align(link.ends.map(|joint| (columns[joint.item], joint.offset - half(joint.item))), weight);
    }
    let middles = program.solve();
    let lefts = || (0..layers.items.len()).map(|item| middles[columns[item]] - half(item));
    let least = lefts().min().unwrap_or(0);
    lefts().map(|left| left - least).collect()
}

/// Joins the slots of an arrow into one straight column, as far as it crosses no other column.
/// Gives the number of columns, and each item's.
fn columns(layers: &Layers, positions: &[i64]) -> (usize, Vec<usize>) {
    let (mut count, mut columns) = (0, vec![0; layers.items.len()]);
    for row in &layers.rows {
        let mut rightmost = -1;
        for &item in row {
            let above = layers.neighbours(item, UPPER).next().map(|joint| joint.item).filter(|&above| {
                layers.items[item].is_on_arrow()
                    && layers.items[above].is_on_arrow()
                    && positions[above] > rightmost
            });
            match above {
                Some(above) => (columns[item], rightmost) = (columns[above], positions[above]),
                None => (columns[item], count) = (count, count + 1),
            }
        }
    }
    (count, columns)
}
