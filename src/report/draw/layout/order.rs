//! Orders each layer so that few arrows cross: sweeps by barycentre, then swaps of neighbours.

use super::layers::{Kind, LOWER, Layers, UPPER};

const SWEEPS: usize = 8;

/// A small level is tried from many shuffled starts, until this many links have been swept.
const EFFORT: usize = 12_000;
const MAX_STARTS: usize = 24;

pub fn order(layers: &mut Layers) {
    let mut best = (crossings(layers), layers.rows.clone());
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..(EFFORT / layers.links.len().max(1)).clamp(1, MAX_STARTS) {
        for round in 0..SWEEPS {
            if best.0 == 0 {
                break;
            }
            sweep(layers, if round % 2 == 0 { UPPER } else { LOWER });
            // Swaps that gain nothing at once let a whole arrow move across another.
            swap_neighbours(layers, round % 4 >= 2);
            let count = crossings(layers);
            if count < best.0 {
                best = (count, layers.rows.clone());
            }
        }
        (0..layers.rows.len()).for_each(|layer| random.shuffle(movable(layers, layer)));
    }
    layers.rows = best.1;
}

fn movable(layers: &mut Layers, layer: usize) -> &mut [usize] {
    let row = &mut layers.rows[layer];
    let pinned = usize::from(row.first().is_some_and(|&item| layers.items[item].kind == Kind::Heading));
    &mut row[pinned..]
}

/// Sorts each layer by its neighbours on one side. An item that has none keeps its place.
fn sweep(layers: &mut Layers, side: usize) {
    let mut positions = layers.positions();
    let count = layers.rows.len();
    for layer in (0..count).map(|step| if side == UPPER { step } else { count - 1 - step }) {
        let degree = |item: usize| layers.items[item].links[side].len() as i64;
        let mut row = layers.rows[layer].clone();
        let mut linked: Vec<usize> = row.iter().copied().filter(|&item| degree(item) > 0).collect();
        linked.sort_by_cached_key(|&item| {
            layers.neighbours(item, side).map(|joint| layers.key(joint, &positions)).sum::<i64>()
                / degree(item)
        });
        row.iter_mut().filter(|item| degree(**item) > 0).zip(linked).for_each(|(slot, item)| *slot = item);
        row.iter().zip(0..).for_each(|(&item, position)| positions[item] = position);
        layers.rows[layer] = row;
    }
}

fn swap_neighbours(layers: &mut Layers, on_ties: bool) {
    let mut positions = layers.positions();
    for pass in 0..SWEEPS {
        let mut has_gained = false;
        for layer in 0..layers.rows.len() {
            for index in 1..layers.rows[layer].len() {
                let (left, right) = (layers.rows[layer][index - 1], layers.rows[layer][index]);
                let (now, swapped) = tangles(layers, &positions, left, right);
                if swapped < now || (on_ties && pass == 0 && now > 0 && swapped == now) {
                    has_gained = true;
                    layers.rows[layer].swap(index - 1, index);
                    positions.swap(left, right);
                }
            }
        }
        if !has_gained {
            break;
        }
    }
}

/// How often the links of two neighbours cross, as they stand and if they change places.
fn tangles(layers: &Layers, positions: &[i64], left: usize, right: usize) -> (usize, usize) {
    let mut counts = (0, 0);
    for side in [UPPER, LOWER] {
        for one in layers.neighbours(left, side).map(|joint| layers.key(joint, positions)) {
            for other in layers.neighbours(right, side).map(|joint| layers.key(joint, positions)) {
                counts = (counts.0 + usize::from(one > other), counts.1 + usize::from(one < other));
            }
        }
    }
    counts
}

fn crossings(layers: &Layers) -> usize {
    let positions = layers.positions();
    let mut count = 0;
    for row in &layers.rows {
        let links = row.iter().flat_map(|&item| &layers.items[item].links[LOWER]);
        let mut keys: Vec<[i64; 2]> =
            links.map(|&link| layers.links[link].ends.map(|joint| layers.key(joint, &positions))).collect();
        keys.sort_unstable();
        let mut seen = Vec::with_capacity(keys.len());
        for [_, lower] in keys {
            let index = seen.partition_point(|&earlier| earlier <= lower);
            count += seen.len() - index;
            seen.insert(index, lower);
        }
    }
    count
}
