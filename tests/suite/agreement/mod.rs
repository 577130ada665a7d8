//! The built-in engine, NuSMV and SPIN must agree on seeded random models and formulas.
//!
//! `SPECTRANS_MODELS=200` asks for more models than the quick set has, and `SPECTRANS_SEED` for others.

mod generate;

use std::ops::Range;

use spectrans::check::{Checker, EngineName, Options, Report, Verdict};
use spectrans::design::{Design, Session};
use spectrans::engine::builtin::Builtin;
use spectrans::engine::nusmv::NuSmv;
use spectrans::engine::spin::Spin;
use spectrans::engine::{Budget, Engine};
use spectrans::ir::core::Core;
use spectrans::ir::{ErrorKind, Model};
use spectrans::{back, logic, lower, prepare};

use crate::targets::{nusmv_says, spin_says};

fn seeds(quick: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("SPECTRANS_SEED").unwrap_or(0);
    first..first + number("SPECTRANS_MODELS").unwrap_or(quick)
}

fn core_of(model: &Model) -> Core {
    lower::lower(prepare::sized(model.clone(), &mut Default::default()).unwrap()).unwrap().core
}

/// Every counterexample in it has been replayed on the reference interpreter.
fn check(model: &Model, engine: EngineName) -> Report {
    let options = Options { engine, ..Options::default() };
    let design = Design { model: model.clone().validate().unwrap(), recording: None };
    Checker::new(&options).check(&design, &mut Session::new(&std::collections::BTreeMap::new())).unwrap()
}

/// The number of states, and whether a fault and a limit can be reached.
fn census(engine: &dyn Engine, core: &Core) -> Result<(u128, [bool; 2]), String> {
    let counts = engine.count(core, &Budget::default()).map_err(|reason| reason.0)?;
    let reached = |kind| counts.errors.iter().any(|&error| core.errors[error].kind == kind);
    Ok((counts.states, [ErrorKind::Fault, ErrorKind::Limit].map(reached)))
}

#[track_caller]
fn assert_same_counts(core: &Core, story: &str) {
    let expected = census(&Builtin, core);
    assert_eq!(census(&NuSmv { path: None }, core), expected, "NuSMV, {story}");
    assert_eq!(census(&Spin { path: None }, core), expected, "SPIN, {story}");
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn the_engines_agree_on_verdicts_and_counts() {
    let mut tally = std::collections::BTreeMap::<_, usize>::new();
    for seed in seeds(12) {
        let model = generate::model(seed);
        let story = format!("seed {seed}\n{}", model.to_text());
        assert_same_counts(&core_of(&model), &story);
        let [builtin, nusmv, spin] =
            [EngineName::Builtin, EngineName::Nusmv, EngineName::Spin].map(|engine| check(&model, engine));
        for (index, property) in model.properties.iter().enumerate() {
            let expected = &builtin.properties[index].verdict;
            let is_linear = logic::as_ltl(property.temporal().unwrap()).is_some();
            for report in [Some(&nusmv), is_linear.then_some(&spin)].into_iter().flatten() {
                let verdict = &report.properties[index].verdict;
                let story =
                    format!("{} on {}: {verdict:?} for {expected:?}, {story}", report.engine, property.name);
                assert_eq!(verdict.word(), expected.word(), "{story}");
                assert!(
                    !matches!(verdict, Verdict::Unknown { reason, .. } if reason.contains("internal")),
                    "{story}"
                );
            }
            *tally.entry((if is_linear { "all three" } else { "not SPIN" }, expected.word())).or_default() +=
                1;
        }
    }
    println!("pairs of a model and a formula: {tally:?}");
    let total: usize = tally.values().sum();
    assert!(["holds", "fails"].iter().all(|&word| tally[&("all three", word)] * 8 > total), "{tally:?}");
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_file_with_one_property_is_checked_as_it_stands() {
    for seed in seeds(12) {
        let mut model = generate::model(seed);
        model.properties = vec![model.properties.swap_remove(seed as usize % generate::FORMULAS)];
        let core = core_of(&model);
        let answers = Builtin.check(&core, &Budget::default()).unwrap();
        let holds = answers.errors.is_empty() && answers.verdicts == [spectrans::engine::Verdict::Holds];
        let (smv, promela) = (back::nusmv::print(&core).unwrap(), back::promela::print(&core).unwrap());
        assert_eq!(nusmv_says(&smv.text), holds, "seed {seed}\n{}", smv.text);
        if promela.omitted.is_empty() {
            assert_eq!(spin_says(&promela.text).0, holds, "seed {seed}\n{}", promela.text);
        }
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn every_term_and_statement_gives_the_same_states() {
    for seed in seeds(40) {
        let core = crate::builtin::cores::Generator::core(seed);
        // Some have slots that are too wide for SPIN.
        if core.slots.values().all(|slot| slot.domain.range.size() < 1 << 31) {
            assert_same_counts(&core, &format!("seed {seed}"));
        }
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn collections_give_the_same_states() {
    for seed in seeds(8) {
        let model = crate::lower::generate::machine(seed);
        assert_same_counts(&core_of(&model), &format!("seed {seed}\n{}", model.to_text()));
    }
}
