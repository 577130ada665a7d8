//! How formulas are read: spellings, precedence, names, step bounds and vacuity.

use super::{check, example_text, expect};
use crate::support::Sandbox;

/// One run, which then stays in its last row.
const RUN: &str = "n,p,q,r\n0,true,false,false\n1,true,false,false\n2,false,true,false\n3,false,false,true\n";

#[test]
fn both_spellings_and_the_order_of_operators() {
    expect(
        "a.csv",
        RUN,
        "",
        &[
            ("holds", "ltl [] (p && n == 1 -> <> (q || r))"),
            ("holds", "ltl G (p & n = 1 -> F (q | r))"),
            ("holds", "ltl □ (p ∧ n ≥ 1 → ◇ ¬p)"),
            ("holds", "ltl not q and (p or r)"),
            ("holds", "ltl FG r & GF r & []<>r"),
            ("holds", "ltl ! n = 1"),
            ("holds", "ltl X X n = 2"),
            // (!q) U q, not !(q U q)
            ("holds", "ltl !r U q & p"),
            ("fails", "ltl !r U (q & p)"),
            ("fails", "ltl G p U q"),
            ("holds", "ltl p | q & r"),
            ("holds", "ltl q -> p -> r"),
            ("fails", "ltl (q -> p) -> r"),
            ("fails", "ltl p | q -> r"),
            ("holds", "ltl (F q <-> F r) & (p xor q)"),
            ("holds", "ltl n <= 3 W false"),
            ("fails", "ltl n <= 3 U false"),
            ("holds", "ltl q V !r"),
            ("fails", "ltl q V p"),
            ("holds", "ctl A [p & n < 2 U q | r]"),
            ("holds", "ctl E[p U q] & A(p U q) & A[p W q] & AG EF r & A[] !deadlock & E<> q"),
            ("fails", "ctl EG p"),
            ("holds", "ltl assume F q guarantee F r"),
            ("fails", "ltl assume F q guarantee G p"),
            ("holds", "ltl F end & G (end -> r) & G !deadlock"),
        ],
    );
}

#[test]
fn step_bounds_count_steps() {
    expect(
        "a.csv",
        RUN,
        "",
        &[
            ("holds", "ltl G[0,1] p"),
            ("fails", "ltl G[0,2] p"),
            ("holds", "ltl F[0,2] q"),
            ("fails", "ltl F[0,1] q"),
            ("fails", "ltl <>[3,9] q"),
            ("holds", "ltl [][3..9] r"),
            ("holds", "ltl X[2] q"),
            ("holds", "ltl p U[1,2] q"),
            ("fails", "ltl p U[0,1] q"),
            ("fails", "ltl p U[3,3] r"),
            ("holds", "ltl G (q -> G[1,2] n = 3)"),
            ("holds", "ctl AF[2,2] q & EG[0,1] p & A[p U[0,2] q]"),
            ("fails", "ctl AG[1,2] p"),
            ("holds", "ltl G (p -> F[0,1000] r)"),
        ],
    );
}

#[test]
fn edges_and_earlier_values() {
    expect(
        "a.csv",
        RUN,
        "",
        &[
            ("holds", "ltl G (rise(q) <-> n = 1)"),
            ("holds", "invariant n = prev(n) + 1 | n = 0 | end"),
            ("holds", "ltl prev(n) = 0 & prev(p)"),
            ("holds", "invariant q & !prev(q) <-> n = 2"),
            ("holds", "invariant prev(n > 1 & q) = (r & !end)"),
            ("fails", "invariant n = prev(n)"),
        ],
    );
}

#[test]
fn no_word_is_reserved() {
    let run = "X,F,A,U,G,host,before\n1,A,true,2,false,F,0\n2,X,false,1,true,G,1\n";
    expect(
        "a.csv",
        run,
        "",
        &[
            ("holds", "ltl X = 1 & X X = 2 & F F = X & F = A"),
            ("holds", "ltl A U G"),
            ("holds", "ltl U = 2 U U = 1"),
            ("holds", "ltl F G G"),
            ("holds", "ltl G X + U = 3 & G X - 1 < 2 & G X-1 < 2 & G -X < 0"),
            ("holds", "ltl X in {1} & X \"X\" in 2..3"),
            ("holds", "ctl A & A[A U G] & A X G"),
            ("holds", "ltl A &\nhost = 'F' & host != F"),
            ("holds", "ltl absence(before = 1) before G"),
        ],
    );
}

#[test]
fn states_events_and_patterns_on_a_chart() {
    expect(
        "a.scxml",
        &example_text("database.scxml"),
        "define adding := In(T1)",
        &[
            ("holds", "ltl [] (event(exc) -> In(F)) & In(W) & In('A') & !event(add)"),
            ("holds", "ltl G (In(F) -> X In(\"A\"))"),
            ("holds", "invariant event(handled_exc) -> prev(In(F))"),
            ("holds", "ctl AG (adding -> EF In(W))"),
            ("fails", "ctl absence(In(F)) globally"),
            ("holds", "ctl absence(In(T2)) between event(add) and event(done_a)"),
            ("holds", "ltl precedence(event(add), event(done_a))"),
            ("fails", "ltl precedence(event(done_a), event(add)) globally"),
            ("fails", "ltl response(event(add), event(done_a)) between In(A) and In(F)"),
            ("holds", "ltl response(event(add), event(lambda1)) before event(done_a)"),
            ("holds", "ctl existence(In(T12)) after event(lambda1) until In(W)"),
            ("holds", "ltl chain_precedence(event(add), event(lambda1), event(done_a)) globally & true"),
            ("fails", "ltl bounded_existence(In(F), 3) after adding"),
            (
                "holds",
                "ltl assume absence(event(exc)) globally guarantee response(event(add), event(done_a))",
            ),
        ],
    );
}

#[test]
fn fairness_restricts_runs_but_not_invariants() {
    let cases =
        |verdict| [(verdict, "ltl G F In(T1)"), (verdict, "ctl AG AF In(W)"), ("fails", "invariant !In(F)")];
    expect("a.scxml", &example_text("database.scxml"), "", &cases("fails"));
    expect("a.scxml", &example_text("database.scxml"), "fairness event(done_a)", &cases("holds"));
}

#[test]
fn a_trigger_that_never_occurs_is_named() {
    let cases = [
        ("ltl G (p -> F q)", None),
        ("ltl G (n = 7 -> F q)", Some("`n = 7`")),
        ("invariant p & q -> r", Some("`p & q`")),
        ("ctl AG (p -> AX (r -> AF q))", Some("`r`")),
        ("ltl G (p -> !q) & G (n > 3 -> q)", Some("`n > 3`")),
        ("ltl response(n = 7, q)", Some("`n = 7`")),
        ("ltl response(p, q) after r", Some("`p`")),
        ("ctl absence(p) between r and q", Some("`r and q`")),
        ("ltl absence(r) between p and q", None),
        ("ltl assume G p guarantee G q", Some("`G p`")),
    ];
    let report = check("a.csv", RUN, &[], "", &cases.map(|(formula, _)| formula)).json();
    for (index, (formula, part)) in cases.into_iter().enumerate() {
        assert_eq!(report["properties"][index]["vacuous"], part.is_some(), "{formula}");
        let finding =
            report["findings"].as_array().unwrap().iter().find(|it| it["name"] == format!("n{index}"));
        assert!(
            part.is_none_or(|part| finding.unwrap()["message"].as_str().unwrap().contains(part)),
            "{formula}"
        );
    }
}

#[test]
fn formulas_from_the_command_line_are_numbered_in_order_and_see_definitions() {
    let props = "\u{feff}-- a comment\r\nltl req-4.2 :=\r\n\tF late // another\r\ndefine late := n > most;\r\ndefine most := 2\r\n";
    let sandbox = Sandbox::with("a.csv", RUN).file("a.props", props);
    let outcome = sandbox.run(&[
        "check",
        "a.csv",
        "--ltl",
        "G late",
        "--props",
        "a.props",
        "--invariant",
        "late = r",
        "--json",
    ]);
    let names: Vec<_> =
        outcome.json()["properties"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
    assert_eq!(names, ["p1", "req-4.2", "p2"]);
    assert_eq!(outcome.verdicts(), ["fails", "holds", "holds"]);
}

#[test]
fn the_examples_get_the_papers_verdicts() {
    let files = ["wiper-fixed.log", "wiper-faulty.csv", "wiper.props", "ordering.obgg", "ordering.props"];
    let verdicts = |arguments: &[&str]| {
        Sandbox::examples(&files).run(&[&["check", "--json"], arguments].concat()).verdicts()
    };
    assert_eq!(verdicts(&["wiper-fixed.log", "--props", "wiper.props"]), ["holds", "holds"]);
    assert_eq!(verdicts(&["wiper-faulty.csv", "--props", "wiper.props"])[0], "fails");
    assert_eq!(
        verdicts(&["ordering.obgg", "--main", "Reordering", "--props", "ordering.props"]),
        ["fails", "fails", "holds"]
    );
}
