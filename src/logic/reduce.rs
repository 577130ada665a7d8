//! Makes automata smaller without changing what they accept.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::automaton::{Edge, Literal, State, components, conjoin, is_subset, last_first};

/// Above these sizes, a reduction would cost more time than it saves.
const MAX_STATES_TO_MERGE: usize = 600;
const MAX_EDGES_TO_SIMULATE: usize = 500;

pub(super) fn reduce(states: Vec<State>) -> Vec<State> {
    let mut states = merge_alike(without_dead_states(states));
    while edge_count(&states) <= MAX_EDGES_TO_SIMULATE {
        let before = (states.len(), edge_count(&states));
        states = without_dead_states(by_simulation(states));
        if (states.len(), edge_count(&states)) == before {
            break;
        }
    }
    states
}

fn edge_count(states: &[State]) -> usize {
    states.iter().map(|state| state.edges.len()).sum()
}

/// Keeps the states that can reach an accepting cycle.
fn without_dead_states(mut states: Vec<State>) -> Vec<State> {
    let component = components(&states.iter().map(State::targets).collect::<Vec<_>>());
    let mut alive = vec![false; states.len()];
    for index in last_first(&component) {
        let (state, own) = (&states[index], component[index]);
        let mut onward = state.edges.iter().map(|edge| component[edge.target]);
        alive[own] |= onward.any(|other| alive[other] || (other == own && state.accepting));
    }
    if !alive[component[0]] {
        return vec![State::default()];
    }
    states.iter_mut().for_each(|state| state.edges.retain(|edge| alive[component[edge.target]]));
    quotient(&states, |state| state)
}

/// Replaces each state by its representative, and numbers those that can be reached breadth-first.
fn quotient(states: &[State], representative: impl Fn(usize) -> usize) -> Vec<State> {
    let mut order = IndexSet::from([representative(0)]);
    let mut result = Vec::new();
    while let Some(&index) = order.get_index(result.len()) {
        let edges = redirected(&states[index], |target| order.insert_full(representative(target)).0);
        result.push(State { accepting: states[index].accepting, edges });
    }
    result
}

/// The state's edges with new targets, sorted, and with `a & b` and `a & !b` joined into `a`.
fn redirected(state: &State, mut target: impl FnMut(usize) -> usize) -> Vec<Edge> {
    let mut pending: Vec<_> = state
        .edges
        .iter()
        .map(|edge| Edge { target: target(edge.target), guard: edge.guard.clone() })
        .collect();
    let mut edges = BTreeSet::new();
    while let Some(mut edge) = pending.pop() {
        let joins = |&index: &usize| {
            let mut twin = edge.clone();
            twin.guard[index] = twin.guard[index].negated();
            edges.remove(&twin)
        };
        if let Some(index) = (0..edge.guard.len()).rev().find(joins) {
            edge.guard.remove(index);
            pending.push(edge);
        } else {
            edges.insert(edge);
        }
    }
    edges.into_iter().collect()
}

/// Merges bisimilar states.
fn merge_alike(states: Vec<State>) -> Vec<State> {
    if states.len() > MAX_STATES_TO_MERGE {
        return quotient(&states, |state| state);
    }
    let mut class = vec![0; states.len()];
    loop {
        let mut signatures = indexmap::IndexMap::new();
        let refined = states.iter().enumerate().map(|(index, state)| {
            let signature = (class[index], state.accepting, redirected(state, |target| class[target]));
            *signatures.entry(signature).or_insert(index)
        });
        let refined: Vec<_> = refined.collect();
        if refined == class {
            return quotient(&states, |state| class[state]);
        }
        class = refined;
    }
}

/// Direct simulation: `result[a][b]` if `b` can match every run from `a`, accepting whenever it does.
fn simulation(states: &[State]) -> Vec<Vec<bool>> {
    let row = |low: &State| states.iter().map(|high| high.accepting || !low.accepting).collect();
    let mut below: Vec<Vec<bool>> = states.iter().map(row).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (low, high) in
            (0..states.len()).rev().flat_map(|low| (0..states.len()).map(move |high| (low, high)))
        {
            let matched = |edge: &Edge| {
                let better = states[high].edges.iter().filter(|other| below[edge.target][other.target]);
                covers(&better.map(|other| &other.guard[..]).collect::<Vec<_>>(), &edge.guard, 4)
            };
            if below[low][high] && !states[low].edges.iter().all(matched) {
                below[low][high] = false;
                changed = true;
            }
        }
    }
    below
}

/// Whether `guard` implies one of `guards`, as far as splitting on `depth` atoms shows.
fn covers(guards: &[&[Literal]], guard: &[Literal], depth: usize) -> bool {
    if guards.iter().any(|other| is_subset(other, guard)) {
        return true;
    }
    if depth == 0 || guards.len() < 2 {
        return false;
    }
    let compatible = guards.iter().find(|other| other.iter().all(|it| !guard.contains(&it.negated())));
    compatible.and_then(|other| other.iter().find(|literal| !guard.contains(literal))).is_some_and(|&split| {
        [split.negated(), split]
            .iter()
            .all(|&side| conjoin(guard, &[side]).is_some_and(|guard| covers(guards, &guard, depth - 1)))
    })
}

/// Merges states that simulate each other, and takes no edge where one to a better state is enabled.
fn by_simulation(mut states: Vec<State>) -> Vec<State> {
    let below = simulation(&states);
    for State { edges, .. } in &mut states {
        for index in (0..edges.len()).rev() {
            let mut edge = edges.remove(index);
            let better = || edges.iter().filter(|other| below[edge.target][other.target]);
            if covers(&better().map(|other| &other.guard[..]).collect::<Vec<_>>(), &edge.guard, 4) {
                continue;
            }
            for other in better().filter(|other| !below[other.target][edge.target]) {
                let extra: Vec<_> = other.guard.iter().filter(|it| !edge.guard.contains(it)).collect();
                if let [only] = extra[..] {
                    edge.guard = conjoin(&edge.guard, &[only.negated()]).unwrap_or(edge.guard);
                }
            }
            edges.insert(index, edge);
        }
    }
    quotient(&states, |state| {
        (0..state).find(|&other| below[state][other] && below[other][state]).unwrap_or(state)
    })
}
