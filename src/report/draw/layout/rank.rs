//! Puts the nodes of one level in rows, so that most arrows point down and all are short.

use std::collections::VecDeque;

use super::simplex::Program;

/// The row of each node; the two ends of an arrow are in different rows. What comes first in
/// `roots` is highest.
pub fn rank(count: usize, arrows: &[(usize, usize)], roots: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut targets = vec![Vec::new(); count];
    arrows.iter().for_each(|&(from, to)| targets[from].push(to));
    let mut below = vec![Vec::new(); count];
    let mut program = Program::new(count);
    for from in breadth_first(&targets, roots) {
        for &to in &targets[from] {
            let closes_cycle = breadth_first(&below, [to].into_iter()).contains(&from);
            let (upper, lower) = if closes_cycle { (to, from) } else { (from, to) };
            below[upper].push(lower);
            program.separate(upper, lower, 1, if closes_cycle { 2 } else { 4 });
        }
    }
    program.solve().into_iter().map(|row| row as usize).collect()
}

fn breadth_first(targets: &[Vec<usize>], roots: impl Iterator<Item = usize>) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; targets.len()], Vec::new());
    for root in roots {
        let mut queue = VecDeque::from([root]);
        while let Some(node) = queue.pop_front() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                queue.extend(&targets[node]);
            }
        }
    }
    order
}
