//! Puts the nodes of one level in rows, so that most arrows point down and all are short.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::simplex::Program;

/// The row of each node; the two ends of an arrow are in different rows. What comes first in
/// `roots` is highest.
pub fn rank(count: usize, arrows: &[(usize, usize)], roots: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut targets = vec![Vec::new(); count];
    arrows.iter().for_each(|&(from, to)| targets[from].push(to));
    let depths = distances(&targets, roots);
    let leads =
        |targets: &[Vec<usize>], from, to: usize| distances(targets, [from].into_iter())[to].is_some();
    // The arrows between nodes that are equally far from the start, as they will point.
    let mut level = vec![Vec::new(); count];
    let mut program = Program::new(count);
    for &(from, to) in arrows {
        let points_up = match depths[to].cmp(&depths[from]) {
            Ordering::Greater => false,
            Ordering::Less => leads(&targets, to, from),
            Ordering::Equal => leads(&level, to, from),
        };
        let (upper, lower) = if points_up { (to, from) } else { (from, to) };
        if depths[to] == depths[from] {
            level[upper].push(lower);
        }
        program.separate(upper, lower, 1, if points_up { 2 } else { 4 });
    }
    program.solve().into_iter().map(|row| row as usize).collect()
}

/// How many arrows lead to each node from the first root that reaches it.
fn distances(targets: &[Vec<usize>], roots: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let mut distances = vec![None; targets.len()];
    for root in roots {
        let mut queue = VecDeque::from([(root, 0)]);
        while let Some((node, distance)) = queue.pop_front() {
            if distances[node].is_none() {
                distances[node] = Some(distance);
                queue.extend(targets[node].iter().map(|&next| (next, distance + 1)));
            }
        }
    }
    distances
}
