//! Test generation.

mod charts;
mod faults;
mod scale;
mod scion;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use spectrans::testgen::covering_array;

use self::charts::{Behaviour, scxml};
use crate::support::{Outcome, Sandbox, example};

fn testgen(name: &str, design: &str, options: &[&str]) -> Outcome {
    Sandbox::with(name, design).run(&[&["testgen", name], options].concat())
}

fn suite_of(chart: &str, options: &[&str]) -> Value {
    testgen("a.scxml", chart, &[&["--json"], options].concat()).exits(0).json()
}

fn database() -> String {
    std::fs::read_to_string(example("database.scxml")).unwrap()
}

fn tests(suite: &Value) -> impl Iterator<Item = &Vec<Value>> {
    suite["tests"].as_array().unwrap().iter().map(|test| test["steps"].as_array().unwrap())
}

fn figures(covered: usize, reachable: usize, total: usize) -> Value {
    json!({ "covered": covered, "reachable": reachable, "total": total })
}

#[test]
fn twelve_steps_cover_the_database_whatever_the_seed() {
    for seed in 0..8 {
        let suite = suite_of(&database(), &["--seed", &seed.to_string()]);
        assert_eq!(suite["coverage"]["transitions"], figures(8, 8, 8));
        assert_eq!(suite["coverage"]["restorations"], figures(3, 3, 3));
        assert_eq!(suite["cost"], 12);
        assert!(Behaviour::of(&database()).passes(&suite));
    }
    Sandbox::examples(&["database.scxml"])
        .run(&["testgen", "database.scxml"])
        .snapshot("testgen", "database");
}

#[test]
fn the_criterion_and_the_length_shape_the_suite() {
    // W T11 T12 F needs 3 steps, W T21 T22 two more in a second test.
    let states = suite_of(&database(), &["--cover", "states"]);
    assert_eq!((&states["cost"], &states["coverage"]["states"]), (&json!(5), &figures(9, 9, 9)));

    // After each of add, retrieve, lambda1 and lambda2 come 2 transitions, after each done 3, after
    // exc 1, and after handled_exc 5.
    let pairs = suite_of(&database(), &["--cover", "pairs"]);
    assert_eq!(pairs["coverage"]["pairs"], figures(20, 20, 20));
    let neighbours = tests(&pairs).flat_map(|steps| steps[1..].windows(2));
    let neighbours: BTreeSet<_> =
        neighbours.map(|two| [0, 1].map(|at| two[at]["event"].to_string())).collect();
    assert_eq!(neighbours.len(), 20);

    let short = suite_of(&database(), &["--max-length", "3"]);
    assert!(tests(&short).all(|steps| steps.len() <= 4) && short["uncovered"] == json!([]));
    let too_short = suite_of(&database(), &["--max-length", "2"]);
    assert_eq!(too_short["coverage"]["transitions"], figures(6, 8, 8));
    assert_eq!(too_short["coverage"]["restorations"], figures(1, 3, 3));
}

#[test]
fn himost_makes_tests_from_nine_rows() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    let arguments = ["testgen", "database.scxml", "--method", "himost"];
    sandbox.run(&arguments).snapshot("testgen", "himost");
    let suite = sandbox.run(&[&arguments[..], &["--json", "--formulas", "a.props"]].concat()).exits(0).json();
    assert_eq!(suite["himost"]["rows"], 9);
    assert!(Behaviour::of(&database()).passes(&suite));
    let all: Vec<_> = tests(&suite).collect();
    assert!(!all.is_empty() && all.iter().all(|steps| steps.len() > 3));
    assert!(all.iter().all(|steps| all.iter().filter(|other| other.starts_with(steps)).count() == 1));

    let verdicts = sandbox.run(&["check", "database.scxml", "a.props", "--json"]).verdicts();
    let patterns = suite["himost"]["patterns"].as_object().unwrap();
    let total = |figure| patterns.values().map(|it| it[figure].as_u64().unwrap() as usize).sum::<usize>();
    assert_eq!(verdicts.len(), total("formulas"));
    assert_eq!(verdicts.iter().filter(|it| *it == "fails").count(), total("counterexamples"));

    let other = suite_of(
        &database(),
        &["--method", "himost", "--seed", "5", "--patterns", "PC1,rec", "--threshold", "4"],
    );
    assert_ne!(other["himost"]["sets"], suite["himost"]["sets"]);
    assert_eq!(Vec::from_iter(other["himost"]["patterns"].as_object().unwrap().keys()), ["REC", "PC1"]);
    assert!(tests(&other).all(|steps| steps.len() > 5));
}

#[test]
#[ignore = "needs NuSMV"]
fn himost_runs_on_nusmv() {
    let counterexamples = |engine| {
        let suite = suite_of(&database(), &["--method", "himost", "--engine", engine]);
        assert!(Behaviour::of(&database()).passes(&suite));
        ["ABS", "REC", "PC1", "PC2"]
            .map(|pattern| suite["himost"]["patterns"][pattern]["counterexamples"].clone())
    };
    assert_eq!(counterexamples("nusmv"), counterexamples("builtin"));
}

#[test]
fn covering_arrays_have_every_pair() {
    for events in 3..40_usize {
        let sizes = [events.div_ceil(3), (events + 1) / 3, events / 3];
        for (one, other) in [(0, 1), (0, 2), (1, 2)] {
            let pairs: BTreeSet<_> = covering_array(sizes).iter().map(|row| (row[one], row[other])).collect();
            assert_eq!(pairs.len(), sizes[one] * sizes[other]);
        }
    }
}

const GUARDED: &str = r##"
  <datamodel><data id="n" expr="0"/></datamodel>
  <state id="idle">
    <transition event="coin" cond="n &lt; 2"><assign location="n" expr="n + 1"/></transition>
    <transition event="push" cond="n == 2" target="check"/>
    <transition event="push" cond="n == 3" target="jammed"/>
  </state>
  <state id="check"><transition target="open"><send event="click" target="#_parent"/></transition></state>
  <state id="open">
    <transition event="pass" cond="isClear()" target="closing"/>
  </state>
  <state id="closing">
    <onentry><send event="shut" delay="2s"/></onentry>
    <transition event="shut" target="done"/>
  </state>
  <state id="jammed"><transition event="kick" target="idle"/></state>
  <final id="done"/>
"##;

#[test]
fn a_suite_says_what_to_arrange_and_what_cannot_be_covered() {
    testgen("a.scxml", &scxml(GUARDED), &["--scion", "scripts"]).exits(0).snapshot("testgen", "guarded");
    let suite = suite_of(&scxml(GUARDED), &[]);
    assert_eq!(suite["coverage"]["transitions"], figures(5, 5, 7));
    let steps = tests(&suite).last().unwrap();
    let events: Vec<_> = steps[1..].iter().map(|step| step["event"].as_str().unwrap()).collect();
    assert_eq!(events, ["coin", "coin", "push", "pass", "shut"]);
    assert_eq!((&steps[2]["state"]["n"], &steps[3]["outputs"]), (&json!(2), &json!(["click"])));
    assert!(steps[4]["arrange"][0].as_str().unwrap().contains("isClear()"));
    assert!(steps[5]["arrange"][0].as_str().unwrap().contains("2s"));
}

#[test]
fn events_that_a_chart_sends_itself_are_not_stimuli() {
    let chart = scxml(
        r#"<state id="a"><transition event="go" target="b"><send event="on"/></transition></state>
           <state id="b"><transition event="on" target="c"/></state><state id="c"/>"#,
    );
    let suite = suite_of(&chart, &[]);
    assert_eq!((&suite["cost"], &suite["coverage"]["transitions"]), (&json!(1), &figures(2, 2, 2)));
    assert_eq!(suite["tests"][0]["steps"][1]["active"], json!(["c"]));
}

#[test]
fn operations_rules_and_plain_events_are_covered() {
    // The queue has put and get, the forks up and down, and the two entities three rules each.
    for (name, count) in [("queue.cspz", 2), ("philosophers.cspz", 2), ("ordering.obgg", 6), ("pdc.bhm", 4)] {
        let suite = Sandbox::examples(&[name]).run(&["testgen", name, "--json"]).exits(0).json();
        assert_eq!(suite["coverage"]["transitions"], figures(count, count, count), "{name}");
    }
    let process = "channel a, b, c\nSystem = a -> (b -> STOP [] c -> System)\n";
    assert_eq!(testgen("a.csp", process, &["--json"]).exits(0).json()["cost"], 4);
}

#[test]
fn requests_that_make_no_sense_are_refused() {
    testgen("a.csv", "x\n1\n", &[]).exits(2).snapshot("testgen", "log");
    testgen("a.scxml", &scxml("<state id='a'/>"), &["--threshold", "1"])
        .exits(2)
        .snapshot("testgen", "wrong_method");
    testgen("a.scxml", &scxml("<state id='a'/>"), &["--method", "himost"])
        .exits(2)
        .snapshot("testgen", "no_events");
}

#[test]
fn what_lies_behind_a_bound_is_undecided_and_a_fault_is_a_failure() {
    let chart = scxml(
        "<datamodel><data id='n' expr='0'/></datamodel>
         <state id='a'>
           <transition event='up'><assign location='n' expr='n + 1'/></transition>
           <transition event='far' cond='n == 5' target='a'/>
         </state>",
    );
    let bounded = testgen("a.scxml", &chart, &["--json", "--bound", "n=0..3"]).exits(3).json();
    assert_eq!(bounded["coverage"]["transitions"]["undecided"], 1);
    assert_eq!(suite_of(&chart, &["--bound", "n=0..5"])["coverage"]["transitions"], figures(2, 2, 2));

    let grammar = "entity E {\n n: 0..1\n message M\n rule Up on M { n := n + 1\n send self.M }\n}\n\
                   initial {\n e = E { n: 0 }\n send e.M\n}\n";
    let faulty = testgen("a.obgg", grammar, &["--json"]).exits(1).json();
    assert_eq!((&faulty["cost"], &faulty["errors"][0]["kind"]), (&json!(1), &json!("fault")));
}
