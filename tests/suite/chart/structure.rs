//! Hierarchy, history, events, and the size of the state space.

use super::{chart, configurations, run, states, verdicts};
use crate::support::Sandbox;

fn transition(event: &str, target: &str) -> String {
    format!(r#"<transition event="{event}" target="{target}"/>"#)
}

#[test]
fn the_database_chart_has_its_states_and_its_history() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    let stats = sandbox.run(&["stats", "database.scxml", "--json"]).exits(0).json();
    assert_eq!([&stats["states"], &stats["transitions"], &stats["deadlocks"]], [8, 14, 0]);
    let run = sandbox.run(&["simulate", "database.scxml", "--json", "add", "lambda1", "exc", "handled_exc"]);
    assert_eq!(super::names(&run.json()["steps"][4]["active"]), "T11");
}

#[test]
fn a_plain_chart_is_branches_and_assignments() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    sandbox.run(&["scxml", "database.scxml", "--to", "ir"]).exits(0).snapshot("chart", "database_ir");
}

#[test]
fn regions_multiply_and_add_nothing() {
    let region = |k: usize| {
        let state = |i: usize| {
            format!(
                r#"<state id="r{k}s{i}">{}</state>"#,
                transition(&format!("e{k}"), &format!("r{k}s{}", (i + 1) % 4))
            )
        };
        format!(r#"<state id="r{k}">{}</state>"#, (0..4).map(state).collect::<String>())
    };
    let sandbox =
        chart(&format!(r#"<parallel id="p">{}</parallel>"#, (0..4).map(region).collect::<String>()));
    assert_eq!(states(&sandbox, &[]), 256);
}

/// Each of the 6 levels has recorded its leaf or the next level, and the chart is paused or not: 2 * 2^6.
#[test]
fn a_history_that_is_stale_or_unrecorded_adds_no_state() {
    let mut inner = format!(r#"<state id="z">{}</state>"#, transition("out5", "a5"));
    for k in (0..6).rev() {
        let leave = if k > 0 {
            transition(&format!("out{}", k - 1), &format!("a{}", k - 1))
        } else {
            transition("pause", "off")
        };
        let down = transition("in", &if k < 5 { format!("h{}", k + 1) } else { "z".to_owned() });
        inner = format!(
            r#"<state id="l{k}">{leave}<history id="h{k}"><transition target="a{k}"/></history><state id="a{k}">{down}</state>{inner}</state>"#
        );
    }
    assert_eq!(
        states(&chart(&format!(r#"{inner}<state id="off">{}</state>"#, transition("resume", "h0"))), &[]),
        128
    );
}

#[test]
fn a_history_reached_from_inside_gives_what_the_last_exit_recorded() {
    let sandbox = chart(
        r#"<state id="p"><history id="h"/><transition event="leave" target="out"/>
             <state id="a"><transition event="next" target="b"/></state>
             <state id="b"><transition event="next" target="c"/></state>
             <state id="c"><transition event="back" target="h"/></state></state>
           <state id="out"><transition event="resume" target="h"/></state>"#,
    );
    assert_eq!(configurations(&sandbox, &["next", "next", "back"]), ["a", "b", "c", "a"]);
    assert_eq!(
        configurations(&sandbox, &["next", "leave", "resume", "next", "back"]),
        ["a", "b", "out", "b", "c", "b"]
    );
}

const DOOR: &str = r#"
    <state id="shut"><transition event="push" target="moving"><raise event="latch"/></transition></state>
    <state id="moving"><transition event="latch" target="open"/><transition event="jam" target="broken"/></state>
    <state id="open"><transition event="pull" target="shut"/><transition event="remove" target="gone"/></state>
    <state id="broken"/><final id="gone"/>"#;

#[test]
fn inputs_are_what_the_chart_listens_for_and_does_not_produce() {
    let stats = run(&chart(DOOR), "stats", &[]).exits(0).stdout;
    assert!(stats.contains("Inputs: push, jam, pull, remove."), "{stats}");
    assert!(stats.contains("produces them: latch."), "{stats}");
    assert_eq!(states(&chart(DOOR), &[]), 3);
    assert_eq!(states(&chart(DOOR), &["--inputs", "push,unheard"]), 2);
    assert_eq!(states(&chart(DOOR), &["--closed"]), 1);
}

#[test]
fn a_step_is_a_macrostep_and_a_final_state_is_the_end() {
    let formulas =
        ["G !In(moving)", "G (event(push) -> In(open))", "G (end <-> In(gone))", "G !deadlock", "F end"];
    assert_eq!(verdicts(&chart(DOOR), &[], &formulas), ["holds", "holds", "holds", "holds", "fails"]);
}

#[test]
fn check_lists_what_can_never_happen() {
    let findings = run(&chart(DOOR), "check", &["--json"]).json()["findings"].to_string();
    assert!(findings.contains("broken") && findings.contains("jam"), "{findings}");
    assert!(!findings.contains("latch"), "{findings}");
}

#[test]
fn a_macrostep_that_never_ends_is_a_fault() {
    let sandbox = chart(
        r#"<state id="a"><transition event="go" target="b"/></state>
           <state id="b"><transition target="c"/></state><state id="c"><transition target="b"/></state>"#,
    );
    let errors = run(&sandbox, "check", &["--json"]).exits(1).json()["errors"].to_string();
    assert!(errors.contains("never"), "{errors}");
}

#[test]
fn a_star_gets_an_input_of_its_own() {
    let sandbox = chart(
        r#"<state id="a"><transition event="other" target="a"/><transition event="*" target="b"/></state><state id="b"/>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["G In(a)"]), ["fails"]);
    assert_eq!(verdicts(&sandbox, &["--inputs", "other.x"], &["G In(a)"]), ["holds"]);
}

#[test]
fn a_name_that_a_condition_spells_is_an_input() {
    let sandbox = chart(
        r#"<state id="a"><transition event="key" cond="_event.name == 'key.q'" target="b"/></state><state id="b"/>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["G In(a)"]), ["fails"]);
}

#[test]
fn an_event_that_the_chart_ignores_or_sends_away_is_an_output() {
    let sandbox = chart(
        r#"<state id="a"><transition event="go" target="a"><send event="beep"/><send event="log" target="http://example.org/"/></transition></state>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["G (event(go) <-> event(beep) & event(log))"]), ["holds"]);
    assert_eq!(states(&sandbox, &[]), 1);
}

#[test]
fn an_event_that_is_relayed_under_a_computed_name_is_no_input() {
    let sandbox = chart(
        r#"<state id="a"><transition event="left right"><send eventexpr="'go.' + _event.name"/></transition>
             <transition event="go.left" target="b"/></state><state id="b"/>"#,
    );
    let formulas = ["G (event(left) -> X In(b))", "G (event(right) -> event(go.right) & X In(a))"];
    assert_eq!(verdicts(&sandbox, &["--strict"], &formulas), ["holds", "holds"]);
}

#[test]
fn an_input_can_wake_an_eventless_transition_that_reads_the_event() {
    let sandbox = chart(
        r#"<state id="a"><transition cond="_event &amp;&amp; _event.name == 'poke'" target="b"/></state><state id="b"/>"#,
    );
    assert_eq!(configurations(&sandbox, &["nudge", "poke"]), ["a", "a", "b"]);
    assert_eq!(verdicts(&sandbox, &["--inputs", "nudge,poke"], &["X In(b)"]), ["holds"]);
}

#[test]
fn a_property_may_name_an_input_that_the_options_leave_out() {
    let sandbox = chart(r#"<state id="a"><transition event="go stop" target="b"/></state><state id="b"/>"#);
    assert_eq!(
        verdicts(&sandbox, &["--inputs", "go"], &["G !event(stop)", "G !event(go)"]),
        ["holds", "fails"]
    );
}

/// Appendix D takes the domain from the states that the history leads to, and enters from the history's parent.
#[test]
fn a_history_that_leads_back_into_a_state_does_not_exit_it() {
    let sandbox = chart(
        r#"<datamodel><data id="left" expr="false"/></datamodel>
           <state><history id="h" type="deep"><transition target="b"/></history>
             <state><onexit><assign location="left" expr="true"/></onexit>
               <state id="a"><transition event="go" target="h"/></state><state id="b"/></state></state>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["X In(b) & G !left"]), ["holds"]);
}

#[test]
fn a_chart_that_has_ended_takes_no_transition_of_its_root() {
    let sandbox = chart(
        r#"<transition event="reset" target="a"/><state id="a"><transition event="stop" target="z"/></state><final id="z"/>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["G (In(z) -> end)", "G !event(reset)"]), ["holds", "fails"]);
}
