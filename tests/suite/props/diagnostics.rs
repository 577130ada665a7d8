//! What users are told about faulty properties.

use crate::support::Sandbox;

const LOG: &str = "mode,n,ready,temp\nidle,0,true,1.5\nbusy,3,false,2\n";

fn on_log(name: &str, props: &str, code: i32) {
    let sandbox = Sandbox::with("a.csv", LOG).file("a.props", props);
    sandbox.run(&["check", "a.csv", "--props", "a.props"]).exits(code).snapshot("props", name);
}

#[test]
fn each_statement_gets_its_own_syntax_error() {
    let props = "\
lt a := G ready
ltl G ready
ltl b := G (ready ->
ltl c := G (0 < n < 3)
ltl d := G (ready
ltl e := mode = \"idle
ltl f := org:resource = 1
ltl g := ready & absence(ready) before ready
ltl h := F ready
ltl h := G ready
host ready := true
host \"f()\" :=
";
    on_log("syntax", props, 2);
}

#[test]
fn names_and_types() {
    let props = "\
define a := !b
define b := a
define unused := speed > 1
invariant i1 := mod = idle | mode = bussy
invariant i2 := n & mode < busy & ready = 1
invariant i3 := sise(n) = 1 | size(n) = 1 | abs(1, 2) = 1
invariant i4 := In(idle) | event(go)
invariant i5 := n / 0 = 1 | temp / 2 = 1 | n = 99999999999999999999
invariant i6 := prev(prev(n)) = 1 | prev(end)
";
    on_log("names_and_types", props, 2);
}

#[test]
fn operators_in_the_wrong_logic() {
    let props = "\
invariant a := G ready
ltl b := AG ready
ctl c := AG F ready
ctl d := AG rise(ready)
ctl e := A (ready & AX ready)
ltl f := (F ready) = ready
ltl g := F[3] ready | G[2,1] ready
fairness F ready
";
    on_log("wrong_logic", props, 2);
}

#[test]
fn misused_patterns() {
    let props = "\
ltl a := respons(ready, n = 3) globally
ltl b := response(ready)
ltl c := bounded_existence(ready, n)
ctl d := constrained_chain(ready, n = 0, n = 3, mode = idle)
";
    on_log("patterns", props, 2);
}

#[test]
fn a_file_with_no_property_is_refused() {
    on_log("empty", "-- nothing yet\n", 2);
}

#[test]
fn warnings_and_notes() {
    let both = Sandbox::with("a.csv", "mode,idle\nidle,no\n");
    both.run(&["check", "a.csv", "--invariant", "mode != idle"])
        .exits(0)
        .snapshot("props", "variable_or_value");
    on_log("warnings", "define ready := n = 0\ninvariant a := mode != \"bussy\" & (ready | 6 / n = 2)\n", 0);
}

#[test]
fn events_and_instances() {
    let formula = "event(upp) | event(up.3) | event(eat.1.1) | eat | holder = {} | Fork.holder = {} \
                   | Fork(7).holder = {} | Fork(0).owner = {}";
    let outcome = Sandbox::with("a.cspz", super::example_text("philosophers.cspz")).run(&[
        "check",
        "a.cspz",
        "--invariant",
        formula,
    ]);
    let messages: Vec<_> = outcome.stderr.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(
        messages,
        [
            "error[P001]: the model has no event `upp`",
            "error[P001]: `up` never carries `3` there",
            "error[P001]: the model has no event `eat.1.1`",
            "error[P001]: the model has no variable `eat`",
            "error[P002]: say whose `holder` this is",
            "error[P005]: `Fork` has the wrong number of arguments",
            "error[P005]: `7` is not in `0..2`",
            "error[P001]: `Fork` has no variable `owner`",
        ]
    );
}

#[test]
fn formulas_past_a_limit_are_refused() {
    let doubling: String =
        (0..60).map(|level| format!("define d{} := d{level} & X d{level}\n", level + 1)).collect();
    let chain: String = (0..5000).map(|level| format!("define c{} := !c{level}\n", level + 1)).collect();
    for props in [
        format!("ltl a := {}ready", "!".repeat(100_000)),
        format!("ltl a := {}ready{}", "(X ".repeat(5000), ")".repeat(5000)),
        format!("define d0 := ready\n{doubling}ltl a := d60"),
        format!("define c0 := ready\n{chain}ltl a := c5000"),
        format!("ltl a := F ready{}", " <-> F ready".repeat(60)),
        "ltl a := G[0,1000] F[0,1000] G[0,1000] ready".to_owned(),
    ] {
        let outcome =
            Sandbox::with("a.csv", LOG).file("a.props", props).run(&["check", "a.csv", "a.props"]).exits(2);
        assert!(outcome.stderr.contains("F002"), "{}", outcome.stderr);
    }
    let long = format!("invariant a := n >= 0{}", " & n < 9".repeat(20_000));
    Sandbox::with("a.csv", LOG).file("a.props", long).run(&["check", "a.csv", "a.props"]).exits(0);
}
