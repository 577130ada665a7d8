//! Random logs under each merge, against the definitions of the merges.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::path::PathBuf;

use spectrans::bounds::Bounds;
use spectrans::diagnostic::Diagnostics;
use spectrans::front::traces::{self, Merge, Merged};
use spectrans::front::{Context, Requests};
use spectrans::ir::interpret::{Interpreter, Step, System, Valuation};
use spectrans::ir::{Model, Value};
use spectrans::source::Sources;

/// The values of `x` and `y` at each step.
pub type Run = Vec<[i64; 2]>;

/// Some runs, and a log of them in which they may be interleaved.
pub fn random_log(random: &mut fastrand::Rng) -> (Vec<Run>, String) {
    let run = |random: &mut fastrand::Rng| {
        (0..random.usize(1..7)).map(|_| [random.i64(0..3), random.i64(0..2)]).collect()
    };
    let runs: Vec<Run> = (0..random.usize(1..7)).map(|_| run(random)).collect();
    let mut order: Vec<usize> =
        runs.iter().enumerate().flat_map(|(index, run)| vec![index; run.len()]).collect();
    match random.u8(0..3) {
        0 => random.shuffle(&mut order),
        1 => order.reverse(),
        _ => {}
    }
    let (mut log, mut steps) =
        ("run,x,y\n".to_owned(), runs.iter().map(|run| run.iter()).collect::<Vec<_>>());
    for run in order {
        let [x, y] = steps[run].next().unwrap();
        writeln!(log, "{run},{x},{y}").unwrap();
    }
    (runs, log)
}

fn read(log: &str, merge: Merge) -> (Model, Merged) {
    let path = PathBuf::from("log.csv");
    let mut cx = Context {
        sources: &mut Sources::default(),
        diagnostics: &mut Diagnostics::default(),
        loader: &BTreeMap::from([(path.clone(), log.to_owned())]),
        bounds: &Bounds::default(),
        requests: &Requests::default(),
    };
    let options = traces::Options { merge: Some(merge), ..Default::default() };
    let (model, recording) = traces::read(&[path], &options, &mut cx).unwrap();
    (model, recording.merged())
}

fn by_definition(runs: &[Run], merge: Merge) -> Merged {
    let node = |run: &Run, step: usize| match merge {
        Merge::Time => (step, run[step..=step].to_vec()),
        Merge::State => (0, run[step..=step].to_vec()),
        Merge::Prefix => (0, run[..=step].to_vec()),
        Merge::Window(width) => (0, run[(step + 1).saturating_sub(width)..=step].to_vec()),
    };
    let steps = || runs.iter().flat_map(|run| (0..run.len()).map(move |step| (run, step)));
    let edges =
        steps().filter(|&(_, step)| step > 0).map(|(run, step)| (node(run, step - 1), node(run, step)));
    Merged {
        runs: runs.len() as u64,
        nodes: steps().map(|(run, step)| node(run, step)).collect::<BTreeSet<_>>().len() as u64,
        edges: edges.collect::<BTreeSet<_>>().len() as u64,
        initial: runs.iter().map(|run| run[0]).collect::<BTreeSet<_>>().len() as u64,
    }
}

/// Whether the model can show these values in turn, and then end.
fn has_path(model: &Model, run: &Run) -> bool {
    let interpreter = Interpreter::new(model);
    let machine = interpreter.instance(model.sole_machine().unwrap(), &[]);
    let shows = |step: &Step<Valuation>, values: &[i64; 2]| {
        step.trail.outputs.first().is_some_and(|output| output.fields == values.map(Value::Int))
    };
    let mut steps = machine.initial();
    for values in run {
        let fitting = steps.into_iter().filter(|step| shows(step, values));
        steps = fitting.flat_map(|step| machine.steps(&step.next.unwrap())).collect();
    }
    steps.into_iter().any(|step| machine.finished(&step.next.unwrap()))
}

#[test]
fn every_recorded_run_is_a_path_under_each_merge() {
    for seed in 0..200 {
        let (runs, log) = random_log(&mut fastrand::Rng::with_seed(seed));
        for merge in
            [Merge::Time, Merge::State, Merge::Prefix, Merge::Window(1), Merge::Window(2), Merge::Window(3)]
        {
            let (model, merged) = read(&log, merge);
            assert_eq!(merged, by_definition(&runs, merge), "{merge} on\n{log}");
            assert!(runs.iter().all(|run| has_path(&model, run)), "{merge} on\n{log}");
        }
    }
}

#[test]
fn the_prefix_merge_has_no_other_path() {
    for seed in 0..100 {
        let (runs, log) = random_log(&mut fastrand::Rng::with_seed(seed));
        let (model, _) = read(&log, Merge::Prefix);
        for (one, other) in runs.iter().zip(runs.iter().cycle().skip(1)) {
            for cut in 1..=one.len().min(other.len()) {
                let spliced = [&one[..cut], &other[cut..]].concat();
                assert_eq!(has_path(&model, &spliced), runs.contains(&spliced), "{spliced:?} in\n{log}");
            }
        }
    }
}
