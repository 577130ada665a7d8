//! Finds how many objects each entity's pool needs, by exploring with ever larger pools.
//!
//! No size can make a verdict wrong, because a pool that runs out is a limit.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::lower::{Pool, lower};
use super::typed::{Grammar, Graph};
use crate::bounds::Bounds;
use crate::ir::Model;
use crate::ir::interpret::{Interpreter, Step, System, Valuation, explore};

/// The most that `--size` may ask for.
pub const MAX_POOL: u32 = 1000;

/// An entity that needs more objects than this is taken to need ever more, and gets the default.
const LARGEST_FOUND: u32 = 64;
const DEFAULT_POOL: u32 = 4;

/// Roughly, the rules tried and the variables copied in one exploration.
const BUDGET: usize = 2_000_000;

const WALK_LENGTH: usize = 1000;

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
    let Some(id) = model.sole_machine() else { return Usage::Unknown };
    let interpreter = Interpreter::new(model);
    let (machine, variables) = (interpreter.instance(id, &[]), &model.machines[id].variables);
    let counters: Vec<usize> =
        open.iter().filter_map(|entity| variables.iter().position(|&id| id == pools[entity].made)).collect();
    let made = |state: &Valuation| -> Vec<u32> {
        counters.iter().map(|&counter| state[counter].as_int().unwrap_or(0) as u32).collect()
    };
    let exhausted = |steps: &[Step<Valuation>]| {
        let mut errors = steps.iter().filter_map(|step| step.next.as_ref().err());
        errors.find_map(|error| {
            open.iter().copied().find(|entity| model.errors[pools[entity].exhausted] == *error)
        })
    };
    let cost = |steps: &[Step<Valuation>]| model.machines[id].rules.len() + steps.len() * variables.len();

    // A walk that creates whenever it can goes deeper than a search of every state ever would.
    let (mut steps, mut random, mut spent) = (machine.initial(), fastrand::Rng::with_seed(0), 0);
    for _ in 0..WALK_LENGTH {
        if let Some(entity) = exhausted(&steps) {
            return Usage::Exhausted(entity);
        }
        spent += cost(&steps);
        let states = steps.into_iter().filter_map(|step| step.next.ok());
        match states.max_by_key(|state| (made(state).into_iter().sum::<u32>(), random.u32(..))) {
            Some(state) if spent < BUDGET => steps = machine.steps(&state),
            _ => break,
        }
    }

    let (mut needed, mut lacking, mut spent) = (vec![0; open.len()], None, 0);
    let census = explore(&machine, |state, steps| {
        needed
            .iter_mut()
            .zip(state.into_iter().flat_map(made))
            .for_each(|(most, made)| *most = made.max(*most));
        lacking = exhausted(steps);
        spent += cost(steps);
        if lacking.is_some() || spent > BUDGET { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    match lacking {
        Some(entity) => Usage::Exhausted(entity),
        // A step that ends in a fault may need more objects than any state has.
        None if census.complete && census.errors.is_empty() => Usage::AtMost(needed),
        None => Usage::Unknown,
    }
}
