//! The data model. The expected values are those that ECMAScript gives.

use serde_json::{Value, json};

use super::{chart, configurations, run, states, steps, verdicts};
use crate::support::Sandbox;

/// The value of `r` after a script has run with `n` at -7, 0 and 3 in turn. `n` is not a constant of the model.
fn results(script: &str) -> Vec<Value> {
    let sandbox = chart(&format!(
        r#"<datamodel><data id="n" expr="0"/><data id="r" expr="0"/></datamodel>
           <state id="s">
             <transition event="add"><assign location="n" expr="n + 1"/></transition>
             <transition event="low"><assign location="n" expr="n - 7"/></transition>
             <transition event="run"><script><![CDATA[{script}]]></script></transition>
           </state>"#
    ));
    let steps = steps(
        &sandbox,
        &["--strict", "run", "add", "add", "add", "run", "low", "low", "add", "add", "add", "add", "run"],
    );
    [12, 1, 5].map(|step| steps[step]["state"]["r"].clone()).to_vec()
}

#[test]
fn operators_mean_what_they_do_in_ecmascript() {
    for (code, expected) in [
        ("n % 4", json!([-3, 0, 3])),
        ("n % -2", json!([-1, 0, 1])),
        ("n ? 'yes' : null", json!(["yes", "null", "yes"])),
        ("n || 5", json!([-7, 5, 3])),
        ("n && 'x'", json!(["x", 0, "x"])),
        ("n == '3'", json!([false, false, true])),
        ("n === '3'", json!([false, false, false])),
        ("n == false", json!([false, true, false])),
        ("n < undefined || n >= undefined", json!([false, false, false])),
        ("(n > 0) + (n >= 0)", json!([0, 1, 2])),
        ("typeof (n > 0 ? n : undefined)", json!(["undefined", "undefined", "number"])),
        ("Math.max(Math.abs(n), 2) - 1 - 1", json!([5, 0, 1])),
        ("[4, 5, 6, 7][n]", json!(["undefined", 4, 7])),
        ("'k' + (n > 0 ? 1 : 2) + 1", json!(["k21", "k21", "k11"])),
        ("[3, 0].indexOf(n)", json!([-1, 1, 0])),
        ("Math.floor(n / 2)", json!([-4, 0, 1])),
    ] {
        assert_eq!(json!(results(&format!("r = {code}"))), expected, "{code}");
    }
}

#[test]
fn statements_mean_what_they_do_in_ecmascript() {
    for (script, expected) in [
        ("if (n < 0) r = 1\nelse if (n) r = 2\nelse { r = 3 }", json!([1, 3, 2])),
        (
            "r = 0; for (let i = 0; i < 5; i++) { if (i == n) continue; if (i == 4) break; r += i }",
            json!([6, 6, 3]),
        ),
        ("switch (n) { case 0: r = 1; case 3: r += 10; break; default: r = -1 }", json!([-1, 11, 21])),
        ("function sign(x) { if (x < 0) return -1\n return x ? 1 : 0 }\nr = sign(n)", json!([-1, 0, 1])),
        ("{ const twice = x => 2 * x; let n = 4; r = twice(n) }", json!([8, 8, 8])),
        ("{ let a = {v: 1}, b = a; b.v = n; r = a.v }", json!([-7, 0, 3])),
        ("try { r = 1; if (n) throw 0; r = 2 } catch (e) { r *= 5 }", json!([5, 2, 5])),
        ("r = 0; [1, 2].forEach((item, index) => { r += item * n + index })", json!([-20, 1, 10])),
        ("r = n; r = r++ + ++r", json!([-12, 2, 8])),
    ] {
        assert_eq!(json!(results(script)), expected, "{script}");
    }
}

#[test]
fn a_guarded_counter_needs_no_bound() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/></datamodel>
           <state id="s"><transition event="up" cond="n &lt; 300"><assign location="n" expr="n + 1"/></transition></state>"#,
    );
    assert_eq!(states(&sandbox, &[]), 301);
    assert_eq!(verdicts(&sandbox, &[], &["G n <= 300", "G n < 300"]), ["holds", "fails"]);
}

#[test]
fn an_unguarded_counter_gives_no_false_proof() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/></datamodel>
           <state id="s"><transition event="up"><assign location="n" expr="n + 1"/></transition></state>"#,
    );
    assert_eq!(verdicts(&sandbox, &["--bound", "n=0..9"], &["G n < 100"]), ["unknown"]);
}

#[test]
fn properties_name_strings_fields_and_elements() {
    let sandbox = chart(
        r#"<datamodel><data id="mode"/><data id="door">{"open": false, "locks": [1, 0]}</data><data id="same" expr="door"/></datamodel>
           <state id="s"><transition event="go">
             <assign location="mode" expr="'busy'"/><assign location="same.open" expr="true"/><assign location="door.locks[1]" expr="2"/>
           </transition></state>"#,
    );
    let formulas = [
        "mode = undefined & !door.open",
        "X (mode = busy & door.open & door.locks[1] = 2)",
        "G door.locks[1] = 0",
    ];
    assert_eq!(verdicts(&sandbox, &["--strict"], &formulas), ["holds", "holds", "fails"]);
    assert_eq!(states(&sandbox, &[]), 2);
}

#[test]
fn an_object_that_is_made_again_does_not_change_the_old_one() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/><data id="old" expr="{v: 0}"/><data id="now" expr="{v: 0}"/></datamodel>
           <state id="s"><transition event="go" cond="n &lt; 3"><script>old = now; now = {v: ++n}</script></transition></state>"#,
    );
    assert_ne!(verdicts(&sandbox, &[], &["G (n = 2 -> old.v = 2)"]), ["holds"]);
}

#[test]
fn a_failure_stops_its_block_and_no_other() {
    let sandbox = chart(
        r#"<datamodel><data id="o"/><data id="log" expr="''"/></datamodel>
           <state id="a">
             <onentry><if cond="true"><script>log += 'a'; o.x = 1; log += 'b'</script></if><script>log += 'c'</script></onentry>
             <onentry><assign location="o" expr="log == 'a'"/></onentry>
             <transition event="error.execution" cond="o" target="b"/>
           </state><state id="b"/>"#,
    );
    assert_eq!(configurations(&sandbox, &[]), ["b"]);
}

/// Appendix D asks the condition once for each atomic state that has found no transition of its own.
#[test]
fn a_condition_fails_once_for_each_state_that_asks_it() {
    let sandbox = chart(
        r#"<datamodel><data id="o"/><data id="errors" expr="0"/></datamodel>
           <parallel><transition event="go" cond="o.x"/><transition event="error"><script>errors++</script></transition>
             <state/><state><parallel><state/><state><state id="a"><transition event="go" target="b"/></state><state id="b"/></state></parallel></state>
           </parallel>"#,
    );
    let errors: Vec<_> =
        steps(&sandbox, &["go", "go"]).iter().map(|step| step["state"]["errors"].clone()).collect();
    assert_eq!(json!(errors), json!([0, 2, 5]));
}

#[test]
fn an_eventless_condition_that_fails_is_asked_for_ever() {
    let sandbox = chart(
        r#"<datamodel><data id="o"/></datamodel><state id="a"><transition cond="o.x" target="b"/></state><state id="b"/>"#,
    );
    assert_eq!(
        run(&sandbox, "check", &["--closed", "--json", "--invariant", "!In(b)"]).exits(1).json()["errors"][0]
            ["kind"],
        "fault"
    );
}

#[test]
fn foreach_walks_a_copy() {
    let sandbox = chart(
        r#"<datamodel><data id="list" expr="[1, 2, 3]"/><data id="sum" expr="0"/></datamodel>
           <state id="a"><onentry><foreach array="list" item="x" index="i">
             <assign location="list[2]" expr="9"/><assign location="sum" expr="sum + x * i"/>
           </foreach></onentry></state>"#,
    );
    assert_eq!(steps(&sandbox, &["--strict"])[0]["state"]["sum"], 8);
}

#[test]
fn late_binding_binds_once_on_first_entry() {
    let text = r#"<scxml binding="late" datamodel="ecmascript">
        <state id="a"><transition event="go" target="b"/></state>
        <state id="b"><datamodel><data id="x" expr="1"/></datamodel><transition event="go" target="a"><assign location="x" expr="2"/></transition></state>
    </scxml>"#;
    let found: Vec<_> = steps(&Sandbox::with("chart.scxml", text), &["go", "go", "go"])
        .iter()
        .map(|step| step["state"]["x"].clone())
        .collect();
    assert_eq!(json!(found), json!(["undefined", 1, 2, 2]));
}

#[test]
fn events_carry_the_values_that_they_were_sent_with() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/><data id="got" expr="0"/></datamodel>
           <state id="s">
             <transition event="go" cond="n &lt; 4">
               <send event="value" namelist="n"/><assign location="n" expr="n + 1"/>
               <send event="value"><param name="n" expr="n * 10"/></send>
             </transition>
             <transition event="value"><assign location="got" expr="_event.data.n"/></transition>
           </state>"#,
    );
    let formula = "G (event(go) -> X (got = n - 1 & X got = n * 10))";
    assert_eq!(verdicts(&sandbox, &["--strict"], &[formula]), ["holds"]);
}

fn in_language(datamodel: &str, condition: &str) -> Sandbox {
    let text = format!(
        r#"<scxml datamodel="{datamodel}"><datamodel><data id="n" expr="0"/></datamodel>
           <state id="a"><transition event="go" cond="{condition}" target="b"/></state><state id="b"/></scxml>"#
    );
    Sandbox::with("chart.scxml", text)
}

#[test]
fn other_languages_work_where_they_mean_the_same() {
    for (datamodel, condition) in [
        ("jexl", "n lt 1 and not (n eq 5)"),
        ("lua", "n ~= 1 or false"),
        ("cplusplus:M:m.h", "!n"),
        ("null", "In(a)"),
    ] {
        assert_eq!(
            configurations(&in_language(datamodel, condition), &["--strict", "go"]),
            ["a", "b"],
            "{condition}"
        );
    }
    for (datamodel, condition) in [
        ("lua", "n"),
        ("python", "(n - 1) % 3 == 2"),
        ("python", "n // 2 == 1"),
        ("cplusplus", "(n + 1) / 2 == 0"),
        ("xpath", "n = 1"),
    ] {
        run(&in_language(datamodel, condition), "stats", &["--strict"]).exits(2);
    }
}
