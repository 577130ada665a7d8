//! Finds how many objects each entity's pool needs, by exploring with ever larger pools.
//!
//! No size can make a verdict wrong, because a pool that runs out is a limit.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::lower::{Pool, lower};
use super::typed::{Grammar, Graph};
use crate::bounds::Bounds;
use crate::ir::interpret::{Interpreter, explore};
use crate::ir::{Model, Value};

/// The most that `--size` may ask for.
pub const MAX_POOL: u32 = 1000;

/// An entity that needs more objects than this is taken to need ever more, and gets the default.
const LARGEST_FOUND: u32 = 64;
const DEFAULT_POOL: u32 = 4;

/// Roughly, the rules tried and the variables copied in one exploration.
const BUDGET: usize = 2_000_000;

/// The size of the pool of each entity that rules create.
pub fn sizes(grammar: &Grammar, graph: &Graph, bounds: &Bounds) -> BTreeMap<usize, u32> {
    let alive = grammar.with_creations(graph.objects.iter().map(|object| object.entity));
    let created = alive.iter().flat_map(|&entity| grammar.entities[entity].creations());
    let given = |entity: usize| bounds.sizes.get(&grammar.entities[entity].name.text);
    let mut sizes: BTreeMap<usize, u32> =
        created.map(|entity| (entity, given(entity).unwrap_or(DEFAULT_POOL))).collect();
    let mut open: Vec<usize> = sizes.keys().copied().filter(|&entity| given(entity).is_none()).collect();
    while !open.is_empty() && sizes.values().all(|&size| size <= MAX_POOL) {
        let (model, pools) = lower("", grammar, graph, &sizes);
        match usage(&model, &pools, &open) {
            Usage::Exhausted(entity) if sizes[&entity] < LARGEST_FOUND => {
                sizes.insert(entity, 2 * sizes[&entity]);
            }
            Usage::Exhausted(entity) => {
                sizes.insert(entity, DEFAULT_POOL);
                open.retain(|&other| other != entity);
            }
            Usage::AtMost(needed) => {
                sizes.extend(open.drain(..).zip(needed));
            }
            Usage::Unknown => break,
        }
    }
    sizes
}

enum Usage {
    Exhausted(usize),
    /// How many objects each open entity needs.
    AtMost(Vec<u32>),
    Unknown,
}

fn usage(model: &Model, pools: &BTreeMap<usize, Pool>, open: &[usize]) -> Usage {
    let Some(machine) = model.sole_machine() else { return Usage::Unknown };
    let (rules, variables) = (model.machines[machine].rules.len(), &model.machines[machine].variables);
    let counters = open.iter().filter_map(|entity| variables.iter().position(|&id| id == pools[entity].made));
    let counters: Vec<usize> = counters.collect();
    let (mut needed, mut exhausted, mut spent) = (vec![0; open.len()], None, 0);
    let census = explore(&Interpreter::new(model).instance(machine, &[]), |state, steps| {
        for (needed, &counter) in needed.iter_mut().zip(&counters) {
            let made = state.and_then(|state| state.get(counter)).and_then(Value::as_int);
            *needed = made.map_or(0, |made| made as u32).max(*needed);
        }
        let mut errors = steps.iter().filter_map(|step| step.next.as_ref().err());
        exhausted = errors
            .find_map(|error| open.iter().find(|entity| model.errors[pools[entity].exhausted] == *error));
        spent += rules + steps.len() * variables.len() / 4;
        if exhausted.is_some() || spent > BUDGET { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    match exhausted {
        Some(&entity) => Usage::Exhausted(entity),
        // A step that ends in a fault may need more objects than any state has.
        None if census.complete && census.errors.is_empty() => Usage::AtMost(needed),
        None => Usage::Unknown,
    }
}
