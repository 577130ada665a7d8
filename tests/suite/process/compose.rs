//! The composed machine must be the same transition system as the processes.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use spectrans::diagnostic::Diagnostics;
use spectrans::engine::builtin::Builtin;
use spectrans::engine::{Budget, Engine};
use spectrans::ir::interpret::process::Processes;
use spectrans::ir::interpret::{Interpreter, System, explore};
use spectrans::ir::{Model, Reading, Value, index_of};
use spectrans::lower::compose::compose;
use spectrans::prepare;

use super::generate::specification;
use super::graph::unfold;
use super::{read, seeds};
use crate::support::Sandbox;

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// For each state, a hash of its data and of all that can follow it; sorted.
fn colours<S: System>(system: &S, data: impl Fn(&S::State) -> Vec<Value>) -> Option<Vec<u64>> {
    let states = unfold(system)?;
    let own = |(state, steps): &(Option<S::State>, Vec<_>)| {
        hash(state.as_ref().map(|state| (data(state), steps.is_empty() && system.finished(state))))
    };
    let mut colours: Vec<u64> = states.iter().map(own).collect();
    loop {
        let refined = states.iter().zip(&colours).map(|((_, steps), own)| {
            let steps = steps.iter().map(|step| {
                let next = step.next.as_ref().map(|&next| colours[next]).map_err(|error| error.kind);
                // An error ends a composed step at once, before a partner's marks.
                let marks = next.is_ok().then(|| BTreeSet::from_iter(&step.trail.marks));
                (&step.trail.event, step.trail.hidden, marks, next)
            });
            hash((own, BTreeSet::from_iter(steps)))
        });
        let mut refined: Vec<u64> = refined.collect();
        if BTreeSet::from_iter(&refined).len() == BTreeSet::from_iter(&colours).len() {
            refined.sort_unstable();
            return Some(refined);
        }
        colours = refined;
    }
}

/// The number of states, if there are few enough to compare.
#[track_caller]
fn compare(text: &str) -> Option<usize> {
    let model = read(text);
    let interpreter = Interpreter::new(&model);
    let processes = Processes::new(&interpreter, model.system);
    // Machines that come and go are told apart by name, so only the values in use are compared.
    let in_use = |values: Vec<(&Model, spectrans::ir::VariableId, Value)>| {
        let values = values.into_iter().filter(|(model, id, value)| model.variables[*id].initial != *value);
        BTreeSet::from_iter(values.map(|(.., value)| value)).into_iter().collect::<Vec<_>>()
    };
    let expected = colours(&processes, |&state| {
        let mut values = Vec::new();
        for running in processes.running(state) {
            let variables = &model.machines[running.machine].variables;
            values.extend(variables.iter().map(|&id| (&*model, id, running.variables[index_of(id)].clone())));
        }
        in_use(values)
    })?;
    let composed = compose(&model, &mut Diagnostics::default()).unwrap().validate().unwrap();
    let interpreter = Interpreter::new(&composed);
    let instance = interpreter.instance(composed.sole_machine().unwrap(), &[]);
    let found = colours(&instance, |state| {
        let read = |observable: &spectrans::ir::Observable| {
            let Reading::Value { expr, .. } = observable.cases[0].1 else { unreachable!() };
            let bare = observable.name.rsplit('.').next().unwrap();
            let (id, _) = model.variables.iter().find(|(_, variable)| variable.name == bare).unwrap();
            (&*model, id, interpreter.evaluate(expr, &mut instance.environment(state)).unwrap())
        };
        in_use(instance.machine().observables.iter().map(read).collect())
    });
    assert!(
        found.as_ref() == Some(&expected),
        "{} states against {:?}\n{text}",
        expected.len(),
        found.as_ref().map(Vec::len)
    );

    let census = explore(&instance, |_, _| std::ops::ControlFlow::Continue(()));
    let diagnostics = &mut Diagnostics::default();
    let sized = prepare::sized(composed.to_model(), diagnostics).unwrap();
    let core = prepare::lowered(sized.clone(), diagnostics)
        .unwrap_or_else(|_| panic!("{diagnostics:?}\n{text}"))
        .core;
    let counts = Builtin.count(&core, &Budget::default()).unwrap();
    assert_eq!(
        (counts.states as u64, counts.transitions),
        (census.states, Some(census.transitions)),
        "{text}"
    );
    Some(expected.len() - 1)
}

#[test]
fn random_systems_keep_their_states_steps_data_and_errors() {
    let sizes: Vec<usize> = seeds(120).filter_map(|seed| compare(&specification(seed))).collect();
    assert!(sizes.iter().filter(|&&size| size >= 8).count() >= 50, "{sizes:?}");
}

#[test]
fn large_sequential_processes_go_into_tables() {
    let cell = "channel put, get : {0..19}\nCell(v) = put?x -> Cell(x) [] get!v -> Cell(v)\n";
    assert_eq!(
        compare(&format!("{cell}System = Cell(0) [| {{| get |}} |] (get?x:{{3, 4}} -> put!x -> STOP)")),
        Some(80)
    );
    assert_eq!(compare(&format!("{cell}System = Cell(0) [ get <-> put ] Cell(1)")), Some(400));
    let sets =
        "channel add : Set({0..4})\nBag(s) = [] x : {0..4} @ add!union(s, {x}) -> Bag(union(s, {x}))\n";
    assert_eq!(compare(&format!("{sets}System = Bag({{}}) ||| STOP")), Some(32));
}

#[test]
fn an_endless_process_may_be_bounded_by_its_partner() {
    let text = "channel up\nCount(n) = up -> Count(n + 1)\nSystem = Count(0) [| {up} |] (up -> up -> STOP)";
    assert_eq!(compare(text), Some(3));
}

#[test]
fn no_product_is_enumerated() {
    let model = read("channel a, b : {1..60}\nP(i) = a.i -> b.i -> P(i)\nSystem = ||| i : {1..60} @ P(i)");
    let composed = compose(&model, &mut Diagnostics::default()).unwrap();
    let machine = &composed.machines[composed.sole_machine().unwrap()];
    assert_eq!((machine.variables.len(), machine.rules.len()), (60, 120));
}

#[test]
fn properties_read_the_variables_of_each_instance() {
    let sandbox = Sandbox::examples(&["philosophers.cspz"]);
    let verdicts = |claims: &[&str]| {
        let claims = claims.iter().flat_map(|claim| ["--ltl", claim]);
        let arguments: Vec<&str> =
            ["check", "philosophers.cspz", "--json"].into_iter().chain(claims).collect();
        sandbox.run(&arguments).verdicts()
    };
    let claims = [
        "G (event(up.1.0) -> Fork(1).holder != prev(Fork(1).holder))",
        "G (event(up.1.0) -> Fork(0).holder != prev(Fork(0).holder))",
    ];
    assert_eq!(verdicts(&claims), ["fails", "holds", "fails"]);
}

#[test]
fn a_spec_that_does_not_run_cannot_be_probed() {
    let arguments = ["check", "queue.cspz", "--main", "OnePlace", "--invariant", "items = prev(items)"];
    Sandbox::examples(&["queue.cspz"]).run(&arguments).exits(2).snapshot("process", "not_running");
}

#[test]
fn an_endless_process_is_cut_short() {
    let sandbox = Sandbox::with("grow.csp", "channel up\nGrow(s) = up -> Grow(s ^ <0>)\nSystem = Grow(<>)");
    sandbox.run(&["csp_z", "grow.csp", "-o", "grow.smv"]).exits(0).snapshot("process", "cut_short");
    assert_eq!(sandbox.run(&["check", "grow.csp", "--json"]).exits(3).verdicts(), ["unknown"]);
}

#[test]
fn too_many_ways_to_synchronise_are_refused() {
    let text = "channel a\nA = a -> A\nCrowd = ||| i : {1..500} @ A\nSystem = Crowd [| {a} |] Crowd";
    Sandbox::with("crowd.csp", text)
        .run(&["csp_z", "crowd.csp", "-o", "crowd.smv"])
        .exits(2)
        .snapshot("process", "too_wide");
}
