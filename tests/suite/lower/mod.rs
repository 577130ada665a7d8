//! The core must be the same transition system as the model that it was lowered from.

pub mod generate;
mod sizing;

use std::ops::ControlFlow;

use spectrans::engine::builtin::Builtin;
use spectrans::engine::{Budget, Engine};
use spectrans::ir::interpret::{Interpreter, explore};
use spectrans::lower::lower;

#[test]
fn random_machines_keep_their_states_steps_and_faults() {
    let models = std::env::var("SPECTRANS_MACHINES").map_or(300, |count| count.parse().unwrap());
    let mut with_many_states = 0;
    for seed in 0..models {
        let model = generate::machine(seed).validate().unwrap();
        let interpreter = Interpreter::new(&model);
        let mut visited = 0;
        let census = explore(&interpreter.instance(model.sole_machine().unwrap(), &[]), |_, _| {
            visited += 1;
            if visited > 150 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if !census.complete {
            continue;
        }
        let story = || format!("seed {seed}\n{}", model.to_text());
        assert!(census.errors.iter().all(|error| !error.message.contains("internal")), "{}", story());
        let core =
            lower(model.clone()).unwrap_or_else(|refusal| panic!("{}\n{}", refusal.message, story())).core;
        let counts = Builtin.count(&core, &Budget::default()).unwrap();
        assert_eq!(
            (
                counts.states as u64,
                counts.transitions,
                counts.initial,
                counts.deadlocks,
                counts.errors.is_empty()
            ),
            (
                census.states,
                Some(census.transitions),
                Some(census.initial),
                Some(census.deadlocks),
                census.errors.is_empty()
            ),
            "{}",
            story()
        );
        with_many_states += u64::from(census.states >= 5);
    }
    assert!(with_many_states * 3 >= models, "only {with_many_states} models did much");
}

#[test]
fn an_expression_that_doubles_at_each_level_is_printed_once() {
    use spectrans::ir::{Binary, Constant, Expr, Model, Type};
    let mut model = Model::new("doubling");
    let mut value = model.exprs.add(Expr::Values(Type::Bool));
    for _ in 0..60 {
        value = model.exprs.binary(Binary::Union, value, value);
    }
    let (span, ty) = (Default::default(), Type::set(Type::Bool));
    model.constants.alloc(Constant { name: "both".into(), span, scope: Model::ROOT, ty, value });
    let text = model.to_text();
    assert!(
        text.len() < 100_000 && text.contains("constant both = %1\n") && text.contains("\n%10 ="),
        "{text}"
    );
}
