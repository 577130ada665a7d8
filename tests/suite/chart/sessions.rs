//! `<invoke>`: child charts and outside services.

use super::{chart, configurations, document, states, verdicts};

const WORKER: &str = r##"
    <datamodel><data id="left" expr="0"/></datamodel>
    <state id="working"><onexit><send event="leaving" target="#_parent"/></onexit>
      <transition event="work" cond="left > 1"><assign location="left" expr="left - 1"/></transition>
      <transition event="work" target="finished"/></state>
    <final id="finished"><donedata><param name="left" expr="left"/></donedata></final>"##;

fn boss() -> crate::support::Sandbox {
    let body = r#"
        <datamodel><data id="result" expr="0"/></datamodel>
        <state id="idle"><transition event="hire" target="busy"/><transition event="leaving" target="haunted"/></state>
        <state id="busy">
          <invoke id="worker" src="parts/worker.scxml" autoforward="true"><param name="left" expr="2"/>
            <finalize><if cond="_event.data"><assign location="result" expr="_event.data.left"/></if></finalize></invoke>
          <transition event="done.invoke.worker" target="over"/><transition event="fire" target="idle"/></state>
        <state id="haunted"/><final id="over"/>"#;
    chart(body).file("parts/worker.scxml", document(WORKER))
}

#[test]
fn a_child_gets_its_parameters_and_forwarded_events_and_reports_back() {
    assert_eq!(
        configurations(&boss(), &["hire", "work", "work"]),
        ["idle", "busy working", "busy working", "over"]
    );
    let formulas = ["G (In(over) -> result = 1)", "G (In(working) -> worker.left > 0)", "G !In(over)"];
    assert_eq!(verdicts(&boss(), &["--strict"], &formulas), ["holds", "holds", "fails"]);
}

#[test]
fn a_cancelled_child_is_silent_and_starts_afresh() {
    assert_eq!(
        verdicts(&boss(), &[], &["G !In(haunted)", "G (event(hire) -> worker.left = 2)"]),
        ["holds", "holds"]
    );
    assert_eq!(
        configurations(&boss(), &["hire", "work", "fire", "hire", "work"]).last().unwrap(),
        "busy working"
    );
}

const CALL: &str = r#"
    <state id="calling"><invoke id="call" type="voice"/>
      <transition event="done.invoke" target="ended"/><transition event="error.hangup" target="ended"/></state>
    <state id="ended"><transition event="done.invoke" target="twice"/></state><state id="twice"/>"#;

#[test]
fn an_outside_service_may_answer_while_it_runs() {
    assert_eq!(
        verdicts(&chart(CALL), &[], &["X In(ended)", "G !In(twice)", "G !event(error.hangup)"]),
        ["holds", "holds", "fails"]
    );
    assert_eq!(states(&chart(CALL), &["--closed"]), 1);
}

#[test]
fn a_chart_that_cannot_be_read_may_do_anything() {
    let body = r#"<state id="s"><invoke type="scxml" src="chart.scxml"/><transition event="news" target="t"/></state><state id="t"/>"#;
    assert_eq!(verdicts(&chart(body), &["--closed"], &["G In(s)", "F In(t)"]), ["unknown", "unknown"]);
}
