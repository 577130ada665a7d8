//! Large charts. The time limits are far above what a debug build needs; a walk of the product would pass them all.

use serde_json::Value;

use super::charts::scxml;
use super::{figures, testgen};

fn suite(body: &str) -> Value {
    testgen("a.scxml", &scxml(body), &["--json", "--timeout", "120"]).exits(0).json()
}

/// Regions of five states: a cycle of four, a way back from the third, and one that nothing enters.
fn regions(count: usize, back: impl Fn(usize) -> String) -> String {
    let region = |r| {
        let state = |s| {
            let back = if s == 2 {
                format!("<transition event='{}' target='r{r}s0'/>", back(r))
            } else {
                String::new()
            };
            format!(
                "<state id='r{r}s{s}'><transition event='e{r}' target='r{r}s{}'/>{back}</state>",
                (s + 1) % 4
            )
        };
        format!("<state id='r{r}'>{}</state>", (0..5).map(state).collect::<String>())
    };
    format!("<parallel id='p'>{}</parallel>", (0..count).map(region).collect::<String>())
}

#[test]
fn many_regions_are_covered_and_their_dead_parts_proved_dead() {
    // Each region needs a turn of its cycle, and two steps and the way back.
    let apart = suite(&regions(40, |region| format!("back{region}")));
    assert_eq!(
        (&apart["coverage"]["transitions"], &apart["cost"]),
        (&figures(200, 200, 240), &Value::from(280))
    );
    assert_eq!(suite(&regions(40, |_| "reset".into()))["coverage"]["transitions"], figures(200, 200, 240));
}

#[test]
fn a_thousand_states_in_a_ring() {
    let state =
        |s| format!("<state id='s{s}'><transition event='next' target='s{}'/></state>", (s + 1) % 1000);
    let suite = suite(&(0..1000).map(state).collect::<String>());
    assert_eq!(
        (&suite["coverage"]["transitions"], &suite["cost"]),
        (&figures(1000, 1000, 1000), &Value::from(1000))
    );
}

#[test]
fn an_endless_counter_leaves_only_what_depends_on_it_undecided() {
    let chart = scxml(
        "<datamodel><data id='n' expr='0'/></datamodel>
         <state id='a'>
           <transition event='up'><assign location='n' expr='n + 2'/></transition>
           <transition event='far' cond='n == 100' target='a'/>
           <transition event='odd' cond='n == 7' target='a'/>
         </state>",
    );
    let suite = testgen("a.scxml", &chart, &["--json", "--max-states", "500"]).exits(3).json();
    let transitions = &suite["coverage"]["transitions"];
    assert_eq!((&transitions["covered"], &transitions["undecided"]), (&Value::from(2), &Value::from(1)));
}

#[test]
fn a_ring_of_histories_has_every_child_restored() {
    let group = |g| {
        let state =
            |s| format!("<state id='g{g}s{s}'><transition event='n' target='g{g}s{}'/></state>", (s + 1) % 5);
        let history = format!("<history id='h{g}'><transition target='g{g}s0'/></history>");
        let out = format!("<transition event='out' target='h{}'/>", (g + 1) % 30);
        format!("<state id='g{g}'>{history}{out}{}</state>", (0..5).map(state).collect::<String>())
    };
    assert_eq!(
        suite(&(0..30).map(group).collect::<String>())["coverage"]["restorations"],
        figures(150, 150, 150)
    );
}
