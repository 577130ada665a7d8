//! Puts the nodes of one level in rows, so that most arrows point down and all are short.

use std::collections::{BTreeSet, VecDeque};

use super::simplex::Program;

/// The row of each node; the two ends of an arrow are in different rows. What comes first in
/// `roots` is highest.
pub fn rank(count: usize, arrows: &[(usize, usize)], roots: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut targets = vec![Vec::new(); count];
    arrows.iter().for_each(|&(from, to)| targets[from].push(to));
    let mut program = Program::new(count);
    let mut is_earlier = vec![false; count];
    let mut sources = vec![Vec::new(); count];
    arrows.iter().for_each(|&(from, to)| sources[to].push(from));
    for from in breadth_first(&targets, roots) {
        // Only an arrow on a cycle points up, and only to a node that is nearer to the start.
        let leads_here: BTreeSet<usize> = breadth_first(&sources, [from].into_iter()).into_iter().collect();
        for &to in &targets[from] {
            match is_earlier[to] && leads_here.contains(&to) {
                true => program.separate(to, from, 1, 2),
                false => program.separate(from, to, 1, 4),
            }
        }
        is_earlier[from] = true;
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
