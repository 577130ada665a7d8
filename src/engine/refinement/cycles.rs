//! Finds cycles of internal steps.

/// A cycle through the nodes below `count`, as positions in `edges`, if there is one.
pub(super) fn find(count: usize, edges: &[(usize, usize)]) -> Option<Vec<usize>> {
    if edges.is_empty() {
        return None;
    }
    let mut leaving = vec![Vec::new(); count];
    edges.iter().enumerate().rev().for_each(|(position, &(from, _))| leaving[from].push(position));
    // For each node on the path, how many edges lead up to it.
    let mut depths = vec![None; count];
    let mut path: Vec<usize> = Vec::new();
    for root in 0..count {
        let mut node = root;
        loop {
            depths[node] = Some(path.len());
            if let Some(edge) = leaving[node].pop() {
                path.push(edge);
                node = edges[edge].1;
                if let Some(depth) = depths[node] {
                    return Some(path.split_off(depth));
                }
            } else {
                depths[node] = None;
                let Some(edge) = path.pop() else { break };
                node = edges[edge].0;
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_diamond_is_no_cycle_and_a_cycle_leaves_out_its_stem() {
        assert_eq!(find(4, &[(0, 1), (0, 2), (1, 3), (2, 3)]), None);
        assert_eq!(find(4, &[(0, 3), (0, 1), (1, 2), (2, 1)]), Some(vec![2, 3]));
        assert_eq!(find(2, &[(1, 1)]), Some(vec![0]));
    }
}
