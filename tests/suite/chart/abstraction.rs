//! What cannot be modelled may go either way, and no verdict leans on it in silence.

use super::{chart, run, verdicts};
use crate::support::Sandbox;

const GATE: &str = r#"
    <state id="shut"><transition event="card" cond="isValid()" target="open"/></state>
    <state id="open"><transition event="pass" target="shut"/></state>"#;

fn hosted(body: &str, lines: &str) -> Sandbox {
    chart(body).file("host.props", lines)
}

const HOSTS: [&str; 2] = ["--props", "host.props"];

#[test]
fn a_counterexample_that_leans_on_a_host_call_is_unknown() {
    let formulas = ["G (event(pass) -> In(shut))", "G In(shut)", "G F In(open)", "In(open)"];
    assert_eq!(verdicts(&chart(GATE), &[], &formulas), ["holds", "unknown", "unknown", "fails"]);
}

#[test]
fn a_state_whose_steps_all_rest_on_guesses_may_be_stuck() {
    assert_eq!(verdicts(&chart(GATE), &[], &["G !deadlock"]), ["unknown"]);
    let with_exit = GATE.replacen("</state>", r#"<transition event="key" target="open"/></state>"#, 1);
    assert_eq!(verdicts(&chart(&with_exit), &[], &["G !deadlock", "G F In(open)"]), ["holds", "holds"]);
}

#[test]
fn a_host_line_settles_a_call() {
    let formulas = ["G In(shut)", "G F In(open)", "G (event(card) -> In(open))"];
    assert_eq!(
        verdicts(&hosted(GATE, r#"host "isValid()" := any bool"#), &HOSTS, &formulas),
        ["fails", "holds", "holds"]
    );
    assert_eq!(
        verdicts(&hosted(GATE, r#"host "isValid" := 1 > 2"#), &HOSTS, &formulas),
        ["holds", "fails", "holds"]
    );
}

#[test]
fn a_known_conjunct_decides_without_a_guess() {
    let body = r#"<datamodel><data id="armed" expr="false"/></datamodel>
        <state id="a"><transition event="go" cond="sensor() &amp;&amp; armed" target="b"/><transition event="go" target="c"/></state>
        <state id="b"/><state id="c"/>"#;
    assert_eq!(verdicts(&chart(body), &[], &["G !In(b)", "G !In(c)"]), ["holds", "fails"]);
}

const WRITER: &str = r#"
    <datamodel><data id="x" expr="0"/><data id="y" expr="0"/></datamodel>
    <state id="s">
      <transition event="read"><assign location="x" expr="sensor()"/></transition>
      <transition event="call"><script>update()</script></transition>
    </state>"#;

#[test]
fn what_an_action_may_write_becomes_unknown() {
    let formulas = ["G x = 0", "G y = 0"];
    assert_eq!(verdicts(&chart(WRITER), &["--inputs", "read"], &formulas), ["unknown", "unknown"]);
    let query = hosted(WRITER, "host \"sensor\" := unknown");
    assert_eq!(
        verdicts(&query, &[&HOSTS[..], &["--inputs", "read"]].concat(), &formulas),
        ["unknown", "holds"]
    );
    assert_eq!(verdicts(&chart(WRITER), &["--inputs", "call"], &formulas), ["unknown", "unknown"]);
    let sandbox = hosted(WRITER, "host \"sensor()\" := any 0..3\nhost \"update()\" := y = x");
    assert_eq!(verdicts(&sandbox, &HOSTS, &["G y <= 3", "G y < 3"]), ["holds", "fails"]);
}

#[test]
fn a_store_under_an_unknown_condition_is_unknown() {
    for script in [
        "if (_event.data) x = 1",
        "while (_event.data) { x = y; y = 1 }",
        "(function () { if (_event.data) return; x = 1 })()",
        "(function () { var seen = 0; _event.data.forEach(function () { seen = 1 }); x = seen })()",
    ] {
        let body = format!(
            r#"<datamodel><data id="x" expr="0"/><data id="y" expr="0"/><data id="z" expr="0"/></datamodel>
               <state id="s"><transition event="go"><script>{script}</script></transition></state>"#
        );
        assert_eq!(
            verdicts(&chart(&body), &[], &["G x = 0", "X x = 1", "G z = 0"]),
            ["unknown", "unknown", "holds"],
            "{script}"
        );
    }
}

#[test]
fn what_comes_with_an_input_is_one_value_throughout_its_step() {
    let body = r#"<datamodel><data id="level" expr="2"/></datamodel>
        <state id="s"><transition event="set" cond="_event.data.to &gt; 1"><assign location="level" expr="_event.data.to"/></transition></state>"#;
    let formulas = ["G level > 1", "G level < 5"];
    assert_eq!(verdicts(&chart(body), &[], &formulas), ["unknown", "unknown"]);
    assert_eq!(
        verdicts(&hosted(body, r#"host "_event.data.to" := any 0..5"#), &HOSTS, &formulas),
        ["holds", "fails"]
    );
}

#[test]
fn host_code_may_fail_where_the_chart_listens_for_that() {
    let body = r#"<state id="s"><onentry><script>start()</script></onentry><transition event="error.execution" target="failed"/></state><state id="failed"/>"#;
    assert_eq!(verdicts(&chart(body), &[], &["In(s)", "In(failed)"]), ["unknown", "unknown"]);
}

/// A chart that does this on `go`, with the data `x` and `y`.
fn acting(datamodel: &str, actions: &str) -> Sandbox {
    let text = format!(
        r#"<scxml datamodel="{datamodel}"><datamodel><data id="x" expr="0"/><data id="y" expr="0"/></datamodel>
           <state id="a"><transition event="go" target="b">{actions}</transition></state>
           <state id="b"><transition event="next" target="c"/></state><state id="c"/></scxml>"#
    );
    Sandbox::with("chart.scxml", text)
}

#[test]
fn host_code_that_fails_skips_the_rest_of_its_block() {
    let formulas = ["X In(c)", "G !In(c)"];
    for action in ["<script>beep()</script>", r#"<log expr="typo"/>"#, r#"<log expr="_event.data.text"/>"#] {
        let actions = format!(r#"{action}<raise event="next"/>"#);
        assert_eq!(
            verdicts(&acting("ecmascript", &actions), &[], &formulas),
            ["unknown", "fails"],
            "{action}"
        );
        assert_eq!(verdicts(&acting("cplusplus", &actions), &[], &formulas), ["holds", "fails"], "{action}");
    }
    let script = acting("ecmascript", "<script>y = 1; var got = _event.data.text; x = 1</script>");
    assert_eq!(verdicts(&script, &[], &["X y = 1", "X x = 1", "G x = 0"]), ["holds", "unknown", "fails"]);
}

#[test]
fn a_wildcard_hears_the_errors_of_the_host() {
    for action in ["<script>start()</script>", r#"<send event="hello" target="https://example.org/"/>"#] {
        let body = format!(
            r#"<state id="s"><onentry>{action}</onentry><transition event="*" target="caught"/></state><state id="caught"/>"#
        );
        assert_eq!(
            verdicts(&chart(&body), &["--closed"], &["In(s)", "In(caught)"]),
            ["unknown", "fails"],
            "{action}"
        );
    }
}

#[test]
fn an_expression_that_cannot_be_read_writes_only_if_it_calls_or_assigns() {
    for (code, verdict) in [
        ("2 * (y ** 2)", "holds"),
        ("f(y ** 2)", "unknown"),
        ("x++ ** 2", "unknown"),
        ("`${x = 1}`", "unknown"),
    ] {
        let sandbox = acting("ecmascript", &format!(r#"<assign location="y" expr="{code}"/>"#));
        assert_eq!(verdicts(&sandbox, &[], &["G x = 0"]), [verdict], "{code}");
    }
}

#[test]
fn a_log_changes_no_data() {
    assert_eq!(verdicts(&acting("ecmascript", r#"<log expr="now()"/>"#), &[], &["G x = 0"]), ["holds"]);
}

#[test]
fn a_function_that_the_host_is_given_may_run_at_any_time() {
    let actions = r#"<script>setTimeout(function () { x = 5 }, 10)</script><script>x = 0; y = 0</script>"#;
    let formulas = ["G (In(b) & y = 0 -> x = 0)", "x = 0"];
    assert_eq!(verdicts(&acting("cplusplus", actions), &[], &formulas), ["unknown", "unknown"]);
}

#[test]
fn another_language_is_not_read_as_ecmascript_where_it_differs() {
    for (language, script) in
        [("lua", "if (y == 1) then\n x = 1\n end"), ("python", "x, y = 1, 0"), ("python", "x = [0, 1][-1]")]
    {
        let sandbox = acting(language, &format!("<script>{script}</script>"));
        assert_eq!(verdicts(&sandbox, &[], &["X x = 1", "X x != 1"]), ["unknown", "unknown"], "{script}");
    }
}

#[test]
fn the_data_of_an_error_is_the_interpreters() {
    let body = r#"<state id="s"><onentry><script>throw 1</script></onentry>
        <transition event="error" cond="_event.data" target="told"/></state><state id="told"/>"#;
    assert_eq!(verdicts(&chart(body), &[], &["In(s)"]), ["unknown"]);
}

#[test]
fn in_a_host_line_equals_assigns_only_for_a_statement() {
    let actions =
        r#"<script>fill()</script><if cond="isFull()"><assign location="y" expr="isFull() ? 1 : 2"/></if>"#;
    let sandbox = acting("ecmascript", actions)
        .file("host.props", "host \"fill\" := x = 3\nhost \"isFull\" := x = 3 & y = 0");
    assert_eq!(verdicts(&sandbox, &HOSTS, &["X (x = 3 & y = 1)"]), ["holds"]);
}

#[test]
fn a_guess_names_all_that_it_may_rest_on() {
    let body = r#"<datamodel><data id="x" expr="0"/></datamodel>
        <state id="a"><transition event="go" cond="early()"/><transition event="one"><assign location="x" expr="_event.data"/></transition>
          <transition event="two" target="b"><assign location="x" expr="Math.random()"/></transition></state>
        <state id="b"><transition event="go" cond="x == 1" target="a"/></state>"#;
    let reason = run(&chart(body), "check", &["--json"]).json()["properties"][0]["reason"].to_string();
    assert!(reason.contains("Math.random()") && !reason.contains("early"), "{reason}");
}

#[test]
fn an_unknown_eventless_condition_is_asked_again_at_every_event() {
    let body = r#"<state id="a"><transition cond="ready()" target="b"/></state><state id="b"/>"#;
    let formulas = ["In(a) -> X In(a)", "F In(b)"];
    assert_eq!(verdicts(&chart(body), &["--closed"], &formulas), ["holds", "unknown"]);
    assert_eq!(verdicts(&chart(body), &["--inputs", "tick"], &formulas), ["unknown", "unknown"]);
}

#[test]
fn a_string_that_keeps_growing_ends_up_unknown() {
    let body = r#"<datamodel><data id="text" expr="''"/></datamodel>
        <state id="s"><transition event="key"><assign location="text" expr="text + 'x'"/></transition>
          <transition event="enter" cond="text.length == 50" target="t"/></state><state id="t"/>"#;
    assert_eq!(verdicts(&chart(body), &[], &["G In(s)"]), ["unknown"]);
}

#[test]
fn strict_refuses_an_abstraction() {
    run(&chart(GATE), "scxml", &["--strict"]).exits(2).snapshot("chart", "strict");
}

#[test]
fn repeated_warnings_are_folded() {
    let transitions: String =
        (0..40).map(|n| format!("<transition event=\"e{n}\" cond=\"ask{}()\"/>\n", n % 20)).collect();
    let outcome =
        run(&chart(&format!("<state id=\"s\">\n{transitions}</state>")), "scxml", &["--to", "ir"]).exits(0);
    assert_eq!(outcome.stderr.matches("warning[").count(), 5, "{}", outcome.stderr);
    assert!(
        outcome.stderr.contains("and in 1 other place") && outcome.stderr.contains("15 more"),
        "{}",
        outcome.stderr
    );
}
