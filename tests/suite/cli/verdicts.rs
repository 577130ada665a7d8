//! What `check`, `stats` and `simulate` make of faults, limits, findings and budgets.

use serde_json::json;

use crate::support::Sandbox;

/// A chart with one state `s` and the integers `n` and `m`, both 0.
fn counter(transitions: &str) -> Sandbox {
    let chart = format!(
        "<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\" datamodel=\"ecmascript\">\n  \
         <datamodel><data id=\"n\" expr=\"0\"/><data id=\"m\" expr=\"0\"/></datamodel>\n  \
         <state id=\"s\">\n    {transitions}\n  </state>\n</scxml>\n"
    );
    Sandbox::with("a.scxml", chart)
}

fn on(event: &str, condition: &str, variable: &str, value: &str) -> String {
    format!(
        "<transition event=\"{event}\" cond=\"{condition}\"><assign location=\"{variable}\" expr=\"{value}\"/></transition>"
    )
}

fn unbounded() -> Sandbox {
    counter(&(on("tick", "true", "n", "n + 1") + &on("flip", "true", "m", "1 - m")))
}

#[test]
fn a_guarded_counter_needs_no_option() {
    for limit in [3, 300, 100_000] {
        let sandbox = counter(&on("tick", &format!("n &lt; {limit}"), "n", "n + 1"));
        assert_eq!(sandbox.run(&["stats", "a.scxml", "--json"]).exits(0).json()["states"], limit + 1);
    }
}

#[test]
fn an_exceeded_bound_is_undecided_and_names_the_option() {
    let outcome =
        unbounded().run(&["check", "a.scxml", "--bound", "n=0..2", "--invariant", "n >= 0"]).exits(3);
    outcome.snapshot("cli", "exceeded_bound");
    unbounded().run(&["check", "a.scxml", "--invariant", "n >= 0"]).exits(3);
    unbounded().run(&["stats", "a.scxml"]).exits(3);
}

#[test]
fn a_real_counterexample_stands_though_a_limit_is_reached() {
    let outcome = unbounded().run(&[
        "check",
        "a.scxml",
        "--json",
        "--invariant",
        "n < 1000",
        "--ltl",
        "G (n = 1 -> X n = 1)",
    ]);
    assert_eq!(outcome.verdicts(), ["fails", "fails"]);
    assert_eq!(outcome.exits(1).json()["properties"][0]["trace"]["steps"].as_array().unwrap().len(), 1001);
}

#[test]
fn a_counter_that_no_property_reads_is_no_obstacle_and_is_still_shown() {
    unbounded().run(&["check", "a.scxml", "--invariant", "m <= 1"]).exits(0);
    let outcome = unbounded().run(&["check", "a.scxml", "--json", "--ltl", "F m = 1"]).exits(1);
    let steps = outcome.json()["properties"][0]["trace"]["steps"].clone();
    assert_eq!((&steps[1]["event"], &steps[1]["state"]), (&json!("tick"), &json!({ "n": 1, "m": 0 })));
}

#[test]
fn a_spent_budget_is_undecided() {
    let sandbox = counter(&on("tick", "n &lt; 5000", "n", "n + 1"));
    for budget in [["--max-states", "100"], ["--timeout", "0"]] {
        let outcome = sandbox
            .run(&["check", "a.scxml", "--json", "--invariant", "n >= 0", budget[0], budget[1]])
            .exits(3);
        assert!(outcome.json()["properties"][0]["reason"].as_str().unwrap().contains(budget[0]));
    }
}

#[test]
fn settling_for_ever_is_a_fault() {
    let chart = "<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\">\n  \
                 <state id=\"idle\"><transition event=\"go\" target=\"ping\"/></state>\n  \
                 <state id=\"ping\"><transition target=\"pong\"/></state>\n  \
                 <state id=\"pong\"><transition target=\"ping\"/></state>\n</scxml>";
    let sandbox = Sandbox::with("a.scxml", chart);
    sandbox.run(&["check", "a.scxml"]).exits(1).snapshot("cli", "endless_macrostep");
    sandbox.run(&["stats", "a.scxml"]).exits(1);
    sandbox.run(&["simulate", "a.scxml", "go"]).exits(1);
}

#[test]
fn findings_fail_only_when_denied() {
    let sandbox =
        counter(&(on("tick", "n &lt; 1", "n", "n + 1") + "\n    " + &on("never", "n == 2", "m", "1")));
    let check =
        |deny: &[&str]| sandbox.run(&[&["check", "a.scxml", "--ltl", "G (m = 1 -> F n = 0)"], deny].concat());
    check(&[]).exits(0).snapshot("cli", "findings");
    for kind in ["deadlock", "unreachable", "vacuous"] {
        check(&["--deny", kind]).exits(1);
    }
    let sound = Sandbox::examples(&["database.scxml"]);
    sound.run(&["check", "database.scxml", "--deny", "deadlock,unreachable,vacuous"]).exits(0);
}

#[test]
fn what_no_run_satisfies_is_not_passed() {
    let sandbox =
        Sandbox::examples(&["database.scxml"]).file("a.props", "fairness In(W) & In(F)\nltl p := G In(W)\n");
    for asked in [["--ltl", "assume G In(F) guarantee false"], ["--props", "a.props"]] {
        let report = sandbox.run(&["check", "database.scxml", "--json", asked[0], asked[1]]).exits(3).json();
        assert_eq!(report["properties"][0]["vacuous"], true);
    }
}

#[test]
fn properties_are_numbered_in_the_order_given() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    let outcome = sandbox.run(&[
        "check",
        "database.scxml",
        "--json",
        "--ltl",
        "F In(F)",
        "--invariant",
        "true",
        "--ctl",
        "AX In(W)",
    ]);
    assert_eq!(outcome.verdicts(), ["fails", "holds", "fails"]);
    assert_eq!(outcome.json()["properties"][2]["name"], "p3");
}

#[test]
fn a_lasso_is_shown_with_its_loop() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    sandbox
        .run(&["check", "database.scxml", "--ltl", "G (event(add) -> F event(done_a))"])
        .snapshot("cli", "lasso");
}

#[test]
fn a_deadlock_names_what_blocks_each_operation() {
    Sandbox::examples(&["philosophers.cspz"])
        .run(&["check", "philosophers.cspz"])
        .exits(1)
        .snapshot("cli", "deadlock");
}

#[test]
fn preconditions_are_compared_on_request() {
    let sandbox = Sandbox::examples(&["cuckoo.cspz", "queue.cspz"]);
    sandbox.run(&["check", "cuckoo.cspz", "--deny", "overlap,blocked"]).exits(0);
    let report = sandbox.run(&["check", "queue.cspz", "--preconditions", "--json"]).json();
    // A queue of one or two bits takes both `put` and `get`: 2 + 4 states.
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("in 6 states"), "{report}");
}

#[test]
fn simulation_follows_the_events() {
    let sandbox = Sandbox::examples(&["database.scxml", "queue.cspz"]);
    let run = sandbox
        .run(&["simulate", "database.scxml", "add", "lambda1", "add", "exc", "handled_exc", "--json"])
        .exits(0)
        .json();
    let active: Vec<_> =
        run["steps"].as_array().unwrap().iter().map(|step| step["active"][0].clone()).collect();
    assert_eq!(active, ["W", "T11", "T12", "T12", "F", "T11"]);
    let run = sandbox.run(&["simulate", "queue.cspz", "put.1", "put.0", "get", "--json"]).exits(0).json();
    assert_eq!(
        (&run["steps"][3]["event"], &run["steps"][3]["state"]["items"]),
        (&json!("get.1"), &json!([0]))
    );
    assert!(sandbox.run(&["simulate", "queue.cspz", "get.0"]).exits(1).stdout.contains("put.0, put.1"));
    assert!(sandbox.run(&["simulate", "queue.cspz", "putt"]).exits(2).stderr.contains("did you mean `put`?"));
}

#[cfg(unix)]
#[test]
fn the_timeout_also_covers_reading() {
    let (never_written, _kept_open) = std::io::pipe().unwrap();
    let arguments = ["check", "-", "--from", "traces", "--json", "--timeout", "0"];
    let sandbox = Sandbox::default();
    let output = sandbox
        .spectrans()
        .args(arguments)
        .env("TMPDIR", sandbox.path(""))
        .stdin(never_written)
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(report["unfinished"].as_str().unwrap().contains("--timeout"));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0, "nothing is left behind");
}

/// `bad` is one guess or two real steps away; `n` is unknown after `read`, and 9 after `x` and `y`.
fn real_runs_win_over_shorter_guessed_ones(engine: &str) {
    let chart = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" datamodel="ecmascript">
      <datamodel><data id="n" expr="0"/></datamodel>
      <state id="a">
        <transition event="go" cond="isReady()" target="bad"/>
        <transition event="read"><assign location="n" expr="_event.data.level"/></transition>
        <transition event="x" target="b"/>
      </state>
      <state id="b"><transition event="y" target="bad"><assign location="n" expr="9"/></transition></state>
      <state id="bad"/>
    </scxml>"#;
    let asked = ["--invariant", "!In(bad)", "--ltl", "G (In(a) -> !F In(bad))", "--invariant", "n < 5"];
    let outcome = Sandbox::with("a.scxml", chart)
        .run(&[&["check", "a.scxml", "--json", "--engine", engine], &asked[..]].concat());
    assert_eq!(outcome.verdicts(), ["fails"; 3], "{}", outcome.stdout);
}

#[test]
fn real_runs_win_in_the_built_in_engine() {
    real_runs_win_over_shorter_guessed_ones("builtin");
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn real_runs_win_in_the_outside_engines() {
    ["nusmv", "spin"].into_iter().for_each(real_runs_win_over_shorter_guessed_ones);
}
