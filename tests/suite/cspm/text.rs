//! What printed files look like.

use crate::support::Sandbox;

fn translate(command: &str, file: &str, more: &[&str], name: &str) {
    Sandbox::examples(&[file])
        .run(&[&[command, file, "--to", "cspm"], more].concat())
        .exits(0)
        .snapshot("cspm", name);
}

#[test]
fn the_cases() {
    translate("csp_z", "cuckoo.cspz", &[], "cuckoo");
    translate("csp_z", "queue.cspz", &[], "queue");
    translate("csp_z", "philosophers.cspz", &[], "philosophers");
    translate("scxml", "database.scxml", &[], "database");
    translate("scxml", "pdc.bhm", &[], "pdc");
    translate("traces", "xy.log", &[], "xy");
    translate("obgg", "ordering.obgg", &["--main", "Reordering"], "ordering");
}

#[test]
fn properties_are_probed_or_left_out() {
    let claims = [
        "--invariant",
        "Min <= 60",
        "--ltl",
        "G (event(bird) -> X Min = 1)",
        "--ltl",
        "G F Min = 0",
        "--ctl",
        "AG EF Min = 0",
    ];
    translate("csp_z", "cuckoo.cspz", &claims, "properties");
}

/// The printed file must also be a fixed point, and keep its verdicts.
fn reprint(name: &str, text: &str) {
    let sandbox = Sandbox::with("in.cspz", text);
    let outcome = sandbox.run(&["csp_z", "in.cspz"]).exits(0);
    outcome.snapshot("cspm", name);
    let expected = sandbox.run(&["check", "in.cspz", "--json"]).exits(0).verdicts();
    let found =
        sandbox.file("out.csp", &outcome.stdout).run(&["check", "out.csp", "--json"]).exits(0).verdicts();
    assert_eq!(found[..expected.len()], expected);
}

#[test]
fn every_process_operator() {
    reprint(
        "operators",
        r"channel a, b
channel d, e : {0..2}
P = (a -> P [] b -> SKIP) |~| (d?x:{0, 1} -> e!(x + 1) -> STOP [> DIV)
Q(n) = if n == 0 then SKIP ; Q(1) else n < 2 & (a -> STOP /\ b -> Q(n + 1))
R = (P [| {a} |] Q(0)) [ {a, b} || {| d, b |} ] (RUN({b}) ||| CHAOS({| d |}))
S = (P [ e <-> d ] P) [[ a <- b, d.0 <- a ]] \ {| e |}
T = (|| i : {0, 1} @ [{d.i}] d.i -> SKIP) ; (; i : <1, 0> @ e.i -> SKIP) ; (|~| i : {0, 1} @ Q(i))
assert not R :[divergence free]
assert not S :[deterministic [F]]
assert T [FD= T",
    );
}

#[test]
fn lexical_traps() {
    reprint(
        "traps",
        r"datatype Shape = Dot | Box.{(-1)..1}.Bool
channel n : {(-9)..9}
channel shape : Shape
side(Box.w._) = w
side(Dot) = 0 - 3
P(k) = n!(5 - (-k)) -> n!((-7) / k) -> n!(#<x | x <- <(-1), 2>, (x > 0)>) -> shape!Box.(-1).(k < (-1)) -> Q
Q = shape?s -> n!(-side(s)) -> STOP
assert P(2) [FD= n.7 -> n.(-4) -> n.1 -> shape.Box.(-1).false -> Q",
    );
}

const CLASHES: &str = r"V == 0 \upto 2
MODE ::= on | state
spec Box
  channel c: [x: V]
  channel event, r: []
  main = c?x -> main [] event -> SKIP [] r -> main
  \begin{schema}{State} head : V \\ next : V \rel V \\ mode : MODE \end{schema}
  \begin{schema}{Init} State' \where head' = 0 \land next' = \emptyset \land mode' = state \end{schema}
  \begin{schema}{com\_c}
    \Delta State \\ x? : V
  \where
    x? \notin \dom next \land next' = next \cup \{ x? \mapsto head \} \land head' = x? \land mode' = on
  \end{schema}
end_spec
assert not Box [T= c.1 -> c.1 -> STOP
assert Box [T= c.1 -> r -> c.2 -> event -> SKIP";

#[test]
fn names_that_clash_with_ours_and_with_csp_m() {
    reprint("clashes", CLASHES);
}

#[test]
fn mappings_replace_operators() {
    let mappings = "-- Nothing is in any domain.\r\ndom(r) =\r\n  none(r)\r\nnone(r) = {x | (x, _) <- r, false}\r\nunused(x) = x\r\n";
    let sandbox = Sandbox::with("in.cspz", CLASHES).file("mine.csp", mappings);
    sandbox.run(&["csp_z", "in.cspz", "--mappings", "mine.csp", "-o", "out.csp"]).exits(0);
    assert!(!sandbox.read("out.csp").contains("unused"));
    assert_eq!(sandbox.run(&["check", "out.csp", "--json"]).verdicts(), ["fails", "holds"]);
}

#[test]
fn mappings_are_checked() {
    let sandbox = Sandbox::with("in.csp", "P = STOP")
        .file("mine.csp", "dom(r, s) = r\nrann(r) = r\nonly(s) = head(seq(s))\nid(s) = {x |\nchannel c");
    sandbox.run(&["csp_z", "in.csp", "--mappings", "mine.csp"]).exits(2).snapshot("cspm", "bad_mappings");
}

#[test]
fn the_printed_mappings_change_nothing() {
    let sandbox = Sandbox::with("in.cspz", CLASHES);
    let mappings = sandbox.run(&["csp_z", "--print-mappings"]).exits(0);
    Sandbox::default().run(&["csp_z", "--print-mappings"]).snapshot("cspm", "mappings");
    let sandbox = sandbox.file("all.csp", mappings.stdout);
    sandbox.run(&["csp_z", "in.cspz", "--mappings", "all.csp", "-o", "out.csp"]).exits(0);
    assert_eq!(sandbox.run(&["check", "out.csp", "--json"]).verdicts(), ["holds", "holds"]);
}

#[test]
fn a_chart_that_settles_sends_and_fails() {
    let chart = r##"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" datamodel="ecmascript" name="Lamp">
  <datamodel><data id="n" expr="0"/></datamodel>
  <state id="off"><transition event="press" target="warm"/></state>
  <state id="warm"><onentry><assign location="n" expr="n + 1"/><raise event="ready"/></onentry>
    <transition event="ready" target="off"><send event="blink" target="#_parent"/></transition>
  </state>
</scxml>"##;
    Sandbox::with("lamp.scxml", chart)
        .run(&["scxml", "lamp.scxml", "--to", "cspm", "--bound", "n=0..3"])
        .exits(0)
        .snapshot("cspm", "lamp");
}

#[test]
fn a_large_integer_gets_a_warning() {
    Sandbox::with("big.csp", "channel c : Bool\nP(n) = c!(n < 4000000000) -> STOP\nSystem = P(1)")
        .run(&["csp_z", "big.csp"])
        .exits(0)
        .snapshot("cspm", "large_integer");
}
