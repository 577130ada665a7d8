//! Models past the sizes at which the checkers' parsers and buffers give out.

use std::fmt::Write;

use spectrans::back::{nusmv, promela};
use spectrans::ir::core::{Arithmetic, Comparison, Core, Domain, Parameter, Procedure, Rule, Stmt};
use spectrans::ir::{Interval, Model};

use super::{assert_states, assert_verdict, chart, nusmv_reaches, spin_stores};
use crate::builtin::cores::{advance, counter, empty, grid, rule};
use crate::support::Sandbox;

#[track_caller]
fn assert_count(core: &Core, states: u64) {
    let [smv, pml] = [nusmv::print, promela::print].map(|print| print(core).unwrap().text);
    assert_eq!((nusmv_reaches(&smv), spin_stores(&pml)), (states, states));
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_log_of_twenty_thousand_nodes() {
    let mut log = String::from("run,x,y\n");
    for (run, step) in (0..100).flat_map(|run| (0..200).map(move |step| (run, step))) {
        writeln!(log, "{run},{run},{}", (run * step) % 7 - 3).unwrap();
    }
    let sandbox = Sandbox::with("l.csv", log);
    assert_states(&sandbox, &["traces", "l.csv", "--run", "run"], 20_100);
    assert_verdict(
        &sandbox,
        &["traces", "l.csv", "--run", "run", "--ctl", "AG (x = 8 & y = -3 -> AX (y = -2 | end))"],
        true,
    );
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_rule_too_long_for_one_d_step() {
    let state = |n: usize| {
        format!(r#"<state id="s{n}"><transition event="next" target="s{}"/></state>"#, (n + 1) % 700)
    };
    assert_states(&chart(&(0..700).map(state).collect::<String>()), &["scxml", "c.scxml"], 700);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_long_branch_whose_order_matters() {
    let mut core = empty();
    let (id, value) = counter(&mut core, 100);
    let arm = |bound| {
        let (bound, next) = (core.terms.int(bound), core.terms.int(bound + 2));
        (core.terms.compare(Comparison::AtMost, value, bound), vec![Stmt::Assign(id, next)])
    };
    let branch = Stmt::Branch { arms: (0..99).map(arm).collect(), otherwise: Vec::new() };
    core.rules.push(rule(core.terms.bool(true), vec![branch]));
    assert_count(&core, 51);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn calls_nested_deeper_than_inlines_may_be() {
    let mut core = empty();
    let counter = counter(&mut core, 4);
    let mut body = vec![advance(&mut core, counter)];
    for _ in 0..40 {
        body =
            vec![Stmt::Call(core.procedures.alloc(Procedure { name: "p".into(), scope: Model::ROOT, body }))];
    }
    core.rules.push(rule(core.terms.bool(true), body));
    assert_count(&core, 5);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_term_that_doubles_at_each_level_is_printed_once() {
    let mut core = empty();
    let (id, start) = counter(&mut core, 60);
    let (terms, mut value) = (&mut core.terms, start);
    for level in 0..60 {
        let (is_here, next) = (terms.is(start, level), terms.int(level + 1));
        let is_behind = terms.compare(Comparison::Less, value, next);
        let moves = terms.and(is_here, is_behind);
        value = terms.if_else(moves, next, value);
    }
    core.rules.push(rule(core.terms.bool(true), vec![Stmt::Assign(id, value)]));
    assert_count(&core, 61);
}

/// One rule that sets a counter to any multiple of seven that is above it.
fn jumping(high: i64) -> Core {
    let mut core = empty();
    let ((id, value), domain) = (counter(&mut core, high), Domain::int(Interval::new(0, high)));
    let parameter = core.parameters.alloc(Parameter { name: "to".into(), domain });
    let (to, seven) = (core.terms.parameter(parameter, domain), core.terms.int(7));
    let remainder = core.terms.arithmetic(Arithmetic::Modulo, to, seven);
    let guard = [core.terms.is(remainder, 0), core.terms.compare(Comparison::Less, value, to)];
    core.rules.push(Rule {
        parameters: vec![parameter],
        ..rule(core.terms.all(guard), vec![Stmt::Assign(id, to)])
    });
    core
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn a_parameter_with_many_values_is_searched_for() {
    assert_count(&jumping(1500), 1500 / 7 + 1);
}

#[test]
fn a_parameter_with_too_many_values_is_refused() {
    for print in [nusmv::print, promela::print] {
        assert_eq!(print(&jumping(1_000_000_000)).unwrap_err().code, "T001");
    }
}

#[test]
#[ignore = "needs NuSMV"]
fn a_count_that_nusmv_rounds_is_still_exact() {
    use spectrans::engine::{Budget, Engine, nusmv::NuSmv};
    let counts = NuSmv { path: None }.count(&grid(30, 2).0, &Budget::default()).unwrap();
    assert_eq!(counts.states, 3u128.pow(30));
}

#[test]
#[ignore = "needs NuSMV"]
fn many_regions_are_interleaved_without_an_input() {
    let region = |n| {
        let state = |from, to| {
            format!(r#"<state id="{from}{n}"><transition event="e{n}" target="{to}{n}"/></state>"#)
        };
        format!(r#"<state id="r{n}">{}{}<state id="c{n}"/></state>"#, state("a", "b"), state("b", "c"))
    };
    let sandbox =
        chart(&format!(r#"<parallel id="p">{}</parallel>"#, (0..20).map(region).collect::<String>()));
    let formulas =
        ["--ctl", "AF deadlock", "--ctl", "AG (In(a3) -> AX !In(c3))", "--ltl", "X X !(event(e0) & In(c0))"];
    let smv = super::translate(&sandbox, &[&["scxml", "c.scxml"], &formulas[..]].concat(), "nusmv");
    assert!(!smv.contains("IVAR"));
    let check = sandbox.run(&[&["check", "c.scxml", "--json", "--engine", "nusmv"], &formulas[..]].concat());
    assert_eq!(check.exits(1).verdicts(), ["holds", "holds", "fails"]);
    let stats = sandbox.run(&["stats", "c.scxml", "--json", "--engine", "nusmv"]);
    assert_eq!(stats.exits(0).json()["states"], 3u64.pow(20));
}
