//! Plain CSP_M: values, and processes against others that are written out in full.

use super::{counts, run};

/// Requires every assertion to hold.
#[track_caller]
fn all_hold(script: &str) {
    let outcome = run("a.csp", script, "check", &["--json"]);
    let report = outcome.json();
    let failed =
        report["properties"].as_array().unwrap().iter().filter(|property| property["verdict"] != "holds");
    assert_eq!(failed.map(|property| &property["name"]).collect::<Vec<_>>(), [""; 0], "{}", report["errors"]);
    assert_eq!(outcome.exits(0).verdicts().len(), script.matches("assert ").count());
}

#[track_caller]
fn all_true(definitions: &str, facts: &str) {
    let assertions = facts
        .lines()
        .filter(|fact| !fact.trim().is_empty())
        .map(|fact| format!("assert SKIP [F= ({fact}) & SKIP\n"));
    all_hold(&format!("{definitions}\n{}", assertions.collect::<String>()));
}

#[track_caller]
fn all_equivalent(definitions: &str, pairs: &[(&str, &str)]) {
    let assertions =
        pairs.iter().map(|(left, right)| format!("assert {left} [FD= {right}\nassert {right} [FD= {left}\n"));
    all_hold(&format!("{definitions}\n{}", assertions.collect::<String>()));
}

#[test]
fn operators_bind_and_round_as_in_cspm() {
    all_true(
        "channel c : {0..3}",
        "(-7)/2 == -4 and (-7)%2 == 1 and 7/(-2) == -4 and 7%(-2) == -1
         -7/2 == -3
         8 / -2 / 2 == -8
         #<1>^<2> == 2
         (c.1+1) == (c.2)
         (if true then 1 else 2 + 3) == 1
         not 1 == 2 and true
         {1} < {1, 2} and not {1} < {1} and <1> <= <1, 2> and not <2> <= <1, 2>
         (1, 5) < (2, 0) and (1, 1) <= (1, 1) and not (1, 1) < (1, 1)",
    );
}

#[test]
fn collections_and_comprehensions() {
    all_true(
        "datatype T = A | B.{0, 2}.Bool\nnametype P = {0..1}.{2..3}\nsubtype S = B.{0}",
        "{x, x + 10 | x <- {1..3}, x != 2} == {1, 3, 11, 13}
         <x * y | x <- <1, 2>, y <- <3, 4>, (x > 1)> == <6, 8>
         {y | (1, y) <- {(1, 2), (2, 3)}} == {2}
         card(T) == 5 and card(P) == 4 and S == {B.0.true, B.0.false}
         {n | B.n.true <- T} == {0, 2} and {| B.2 |} == {B.2.false, B.2.true}
         Union({{1}, {2}}) == {1, 2} and Inter({{1, 2}, {2, 3}}) == {2} and card(Set({1..3})) == 8
         seq({3, 1}) == <1, 3> and set(<1, 1>) == {1} and concat(<<1>, <>, <2>>) == <1..2> and elem(1, <1>)
         mapLookup(mapUpdate((| 1 => 2 |), 1, 3), 1) == 3 and not mapMember(mapDelete((| 1 => 2 |), 1), 1)
         mapToList(mapFromList(<(x % 2, x) | x <- <1..4>>)) == <(0, 4), (1, 3)>
         member(5, Int) and member(<true>, Seq(Bool)) and not member(-1, {0..})",
    );
}

#[test]
fn functions_may_be_recursive_polymorphic_local_and_arguments() {
    all_true(
        "len :: (<a>) -> Int
         len(<>) = 0
         len(<_>^s) = 1 + len(s)
         final(_^<x>) = x
         even(0) = true
         even(n) = odd(n - 1)
         odd(0) = false
         odd(n) = even(n - 1)
         map(f, s) = <f(x) | x <- s>
         add(x)(y) = x + y
         (low, high) = (1, 9)
         none = {}
         first(s) = let h = head(s) within if null(s) then 0 else h
         scale(k, s) =
           let times(x) = k * x
               all(<>) = <>
               all(<x>^rest) = <times(x)>^all(rest)
           within all(s)",
        "len(<1, 2>) == 2 and len(<true>) == 1 and len(<>) == 0 and final(<1, 2>) == 2
         even(10) and odd(7)
         map(\\ x @ x + high, <low>) == <10> and map(add(2), <1>) == <3> and map(card, <{1}>) == <1>
         union(none, {1}) == {1} and union(none, {true}) == {true}
         first(<>) == 0 and first(<4>) == 4
         scale(3, <1, 2>) == <3, 6>",
    );
}

#[test]
fn inputs_take_patterns_sets_and_the_remaining_fields() {
    all_equivalent(
        "datatype M = Data.{0..2} | Ack\nchannel c, d : {0..1}.{0..1}\nchannel m : {Data.0, Ack}\nchannel t : ({0..1}, Bool)\nchannel o : {0..2}",
        &[
            ("c?x -> d!x -> STOP", "c?x?y -> d.x.y -> STOP"),
            ("c?x:{1}!x -> STOP", "c.1.1 -> STOP"),
            ("c?0.y -> o!y -> STOP", "c.0.0 -> o.0 -> STOP [] c.0.1 -> o.1 -> STOP"),
            ("m.Data?n -> o!n -> STOP", "m.Data.0 -> o.0 -> STOP"),
            ("m?Ack -> STOP", "m.Ack -> STOP"),
            ("t?(n, true) -> o!n -> STOP", "[] n : {0..1} @ t.(n, true) -> o.n -> STOP"),
            ("o$n:{0, 1} -> STOP", "o.0 -> STOP |~| o.1 -> STOP"),
            ("[] e : {c, d} @ e.0?y -> STOP", "c.0?y -> STOP [] d.0?y -> STOP"),
        ],
    );
}

#[test]
fn channels_and_processes_may_be_arguments() {
    all_equivalent(
        "channel a, b, e
         channel left, mid, right : Bool
         Copy(in, out) = in?x -> out!x -> Copy(in, out)
         Twice(P) = P ; P
         Count(n) = let Up(i) = if i < n then a -> Up(i + 1) else Done
                        Done = b -> SKIP
                    within Up(0)",
        &[
            ("Twice(a -> SKIP)", "a -> a -> SKIP"),
            ("Twice(Count(1))", "a -> b -> a -> b -> SKIP"),
            (
                "Copy(left, right) [right <-> left] Copy(left, right)",
                "(Copy(left, mid) [| {| mid |} |] Copy(mid, right)) \\ {| mid |}",
            ),
            ("Copy(left, mid) [[ mid <- right ]]", "Copy(left, right)"),
            ("; x : <a, b> @ x -> SKIP", "a -> b -> SKIP"),
            ("|| x : {a, b} @ [{x, e}] x -> e -> STOP", "a -> b -> e -> STOP [] b -> a -> e -> STOP"),
            ("a -> if true then STOP else SKIP [] b -> STOP", "a -> STOP"),
            ("a -> STOP /\\ b -> STOP", "a -> b -> STOP [] b -> STOP"),
        ],
    );
}

#[test]
fn assertions_may_be_negated_and_have_options() {
    all_hold(
        "transparent sbisim
         channel a
         P = a -> P
         print 1 + 1
         assert sbisim(P) :[deadlock-free [F]] :[partial order reduce]
         assert not P \\ {a} :[divergence free]
         assert P :[has trace [T]]: <a, a>
         assert not STOP
           [T= P",
    );
}

#[test]
fn a_line_break_ends_a_definition_only_where_it_can() {
    let script = "channel a,\n  b\n{- a {- nested -} comment -}\n% and one of LaTeX's\nspec = a ->\n  spec\n  [] b -> STOP -- the end\r\n";
    assert_eq!(counts("a.csp", script, &[]), (2, 2));
}

#[test]
fn includes_are_read_from_beside_the_file() {
    let sandbox =
        crate::support::Sandbox::with("lib/a.csp", "include \"b.csp\"\nSystem = tick -> tick -> STOP");
    let stats =
        sandbox.file("lib/b.csp", "channel tick").run(&["stats", "lib/a.csp", "--json"]).exits(0).json();
    assert_eq!(stats["states"], 3);
}

#[test]
fn main_may_be_a_call() {
    assert_eq!(counts("a.csp", "channel a\nP(n) = n > 0 & a -> P(n - 1)", &["--main", "P(4)"]), (5, 4));
}

#[test]
fn an_input_of_any_integer_is_a_limit_until_it_is_bounded() {
    let script = "channel c : Int\nP = c?x -> (x != 100 & P)\nassert P :[deadlock free]";
    assert_eq!(run("a.csp", script, "check", &["--json"]).exits(3).verdicts(), ["unknown"]);
    assert_eq!(
        run("a.csp", script, "check", &["--json", "--bound", "c=0..3"]).exits(0).verdicts(),
        ["holds"]
    );
    assert_eq!(
        run("a.csp", script, "check", &["--json", "--bound", "c=99..100"]).exits(1).verdicts(),
        ["fails"]
    );
}
