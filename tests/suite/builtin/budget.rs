//! A search that is cut short keeps its counterexamples, and never says that a property holds.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use spectrans::engine::builtin::Builtin;
use spectrans::engine::{Budget, Engine, Undecided, Verdict};
use spectrans::ir::core::{Core, Domain, Parameter, Rule};
use spectrans::ir::{Formula, Interval, Temporal};
use spectrans::logic::build::{always, eventually, next, on_some_path};

use super::cores::{claim, empty, grid, rule};

/// A counter up to `high`, with two claims that fail at once and three that take the whole graph.
fn long_count(high: i64) -> Core {
    let (mut core, counters) = grid(1, high);
    let [zero, last] = [0, high].map(|value| core.terms.is(counters[0], value));
    claim(&mut core, Temporal::Invariant(zero));
    claim(&mut core, Temporal::Ltl(next(Formula::Atom(zero))));
    let early = core.terms.not(last);
    claim(&mut core, Temporal::Invariant(early));
    claim(&mut core, Temporal::Ltl(always(eventually(Formula::Atom(last)))));
    claim(&mut core, Temporal::Ctl(on_some_path(eventually(Formula::Atom(last)))));
    core
}

#[track_caller]
fn is_cut_short(core: &Core, budget: &Budget<'_>, option: &str) {
    let answers = Builtin.check(core, budget).unwrap();
    let names_option = |Undecided(reason): &Undecided| reason.contains(option);
    let (failed, open) = answers.verdicts.split_at(2);
    assert!(failed.iter().all(|verdict| matches!(verdict, Verdict::Fails(run) if run.states.len() == 2)));
    assert!(open.iter().all(|verdict| matches!(verdict, Verdict::Unknown(reason) if names_option(reason))));
    assert!(answers.unfinished.as_ref().is_some_and(names_option) && answers.passed.is_none());
    assert!(Builtin.count(core, budget).is_err_and(|reason| names_option(&reason)));
}

#[test]
fn the_limit_on_states_is_exact() {
    let at_most = |states| Budget { max_states: Some(states), ..Budget::default() };
    is_cut_short(&long_count(99), &at_most(99), "--max-states");
    let answers = Builtin.check(&long_count(99), &at_most(100)).unwrap();
    assert_eq!((&answers.verdicts[3..], answers.unfinished), (&[Verdict::Holds, Verdict::Holds][..], None));
}

#[test]
fn an_endless_search_ends_once_enough_properties_have_failed() {
    let mut core = long_count(1 << 60);
    core.properties.swap(1, 2);
    core.properties.truncate(2);
    let answers = Builtin.check(&core, &Budget { enough: Some(1), ..Budget::default() }).unwrap();
    assert!(matches!(answers.verdicts[..], [Verdict::Fails(_), Verdict::Unknown(_)]));
    assert!(answers.unfinished.is_some_and(|Undecided(reason)| reason.contains("had failed")));
}

fn soon() -> Budget<'static> {
    Budget { deadline: Some(Instant::now() + Duration::from_secs(1)), ..Budget::default() }
}

#[test]
fn a_deadline_ends_a_search_that_reports_its_progress() {
    let found = AtomicU64::new(0);
    let progress = |states| assert!(found.swap(states, Ordering::Relaxed) < states);
    is_cut_short(&long_count(1 << 60), &Budget { progress: Some(&progress), ..soon() }, "--timeout");
    assert!(found.into_inner() > 0);
}

#[test]
fn a_deadline_ends_a_step_that_would_take_forever() {
    let mut core = empty();
    let domain = Domain::int(Interval::new(0, i64::MAX));
    let id = core.parameters.alloc(Parameter { name: "any".into(), domain });
    let any = core.terms.parameter(id, domain);
    let (zero, last) = (core.terms.is(any, 0), core.terms.is(any, i64::MAX));
    let guard = core.terms.or(zero, last);
    core.rules.push(Rule { parameters: vec![id], ..rule(guard, Vec::new()) });
    assert!(Builtin.count(&core, &soon()).is_err_and(|Undecided(reason)| reason.contains("--timeout")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_search_stops_before_it_reaches_a_limit_on_memory() {
    let region = |number| {
        let flip = format!(r#"<transition event="e{number}" target="on{number}"/>"#);
        format!(
            r#"<state id="r{number}"><state id="off{number}">{flip}</state><state id="on{number}"/></state>"#
        )
    };
    let regions: String = (0..300).map(region).collect();
    let chart = format!(
        r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><parallel id="p">{regions}</parallel></scxml>"#
    );
    let sandbox = crate::support::Sandbox::with("wide.scxml", chart);
    let script = r#"ulimit -d 150000 && exec "$0" check wide.scxml"#;
    let output =
        sandbox.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_spectrans")]).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(3) && said.contains("before memory ran out"), "{said}");
}
