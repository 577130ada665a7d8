//! Delayed events come in every order that real clocks allow, and in no other.

use super::{chart, configurations, run, states, verdicts};
use crate::support::Sandbox;

/// `slow` starts at once. The input `go` may start `fast`, once. The first to arrive wins.
fn race(slow: &str, fast: &str, start_fast: &str) -> Sandbox {
    chart(&format!(
        r#"<state id="racing"><onentry><send event="slow" delay="{slow}"/></onentry>
             <state id="waiting"><transition {start_fast} target="both"/></state>
             <state id="both"><onentry><send event="fast" delay="{fast}"/></onentry>
               <transition event="fast" target="fast_won"/><transition event="slow" target="slow_won"/></state>
           </state><final id="fast_won"/><final id="slow_won"/>"#
    ))
}

const WINNERS: [&str; 2] = ["G !In(fast_won)", "G !In(slow_won)"];

#[test]
fn timers_that_start_together_fire_by_their_delays() {
    assert_eq!(verdicts(&race("1s", "999ms", ""), &[], &WINNERS), ["fails", "holds"]);
    assert_eq!(verdicts(&race("1s", "1.5s", ""), &[], &WINNERS), ["holds", "fails"]);
    assert_eq!(verdicts(&race("1s", "1000ms", ""), &[], &WINNERS), ["fails", "fails"]);
}

#[test]
fn an_input_may_come_at_any_moment() {
    assert_eq!(verdicts(&race("5s", "1s", r#"event="go""#), &[], &WINNERS), ["fails", "fails"]);
}

/// `go` comes within 1s, or not at all; so `next` is due by 3s, before `late`.
#[test]
fn a_timer_that_an_input_cancels_still_bounds_when_the_input_came() {
    let sandbox = chart(
        r#"<state id="all"><onentry><send event="late" delay="4s"/></onentry>
             <state id="a"><onentry><send id="t" event="soon" delay="1s"/></onentry><onexit><cancel sendid="t"/></onexit>
               <transition event="go" target="relay"><send event="hop"/></transition><transition event="soon" target="fine"/></state>
             <state id="relay"><transition event="hop" target="b"/></state>
             <state id="b"><onentry><send event="next" delay="2s"/></onentry>
               <transition event="next" target="fine"/><transition event="late" target="bad"/></state>
           </state><final id="fine"/><final id="bad"/>"#,
    );
    assert_eq!(verdicts(&sandbox, &[], &["F In(fine)"]), ["holds"]);
}

const BLINKER: &str = r#"
    <state id="on"><onentry><send id="t" event="dim" delay="300ms"/></onentry><onexit><cancel sendid="t"/></onexit>
      <transition event="dim" target="off"/><transition event="poke"/></state>
    <state id="off"><onentry><send id="u" event="light" delay="7s"/></onentry><onexit><cancel sendid="u"/></onexit>
      <transition event="light" target="on"/><transition event="again" target="off"/></state>"#;

#[test]
fn one_timer_at_a_time_costs_no_states() {
    assert_eq!(states(&chart(BLINKER), &[]), 2);
}

#[test]
fn inputs_cannot_put_a_timer_off_but_may_restart_it() {
    assert_eq!(verdicts(&chart(BLINKER), &[], &["G F In(off)", "G F In(on)"]), ["holds", "fails"]);
}

#[test]
fn a_gap_keeps_timers_from_piling_up() {
    let sandbox = chart(
        r#"<datamodel><data id="pending" expr="0"/></datamodel>
           <state id="s"><transition event="go"><send event="ring" delay="2500ms"/><script>pending++</script></transition>
             <transition event="ring"><script>pending--</script></transition></state>"#,
    );
    assert_eq!(
        verdicts(&sandbox, &["--input-gap", "1s"], &["G pending <= 3", "G pending <= 2"]),
        ["holds", "fails"]
    );
    assert_ne!(verdicts(&sandbox, &[], &["G pending <= 100"]), ["holds"]);
}

/// Each `kick` starts one more chain of timers, and one that wins a tie keeps the older chains alive.
const ECHO: &str = r#"
    <state id="ringing"><onentry><send event="ring" delay="1s"/></onentry>
      <transition event="ring" target="ringing"/><transition event="hush" target="quiet"/></state>
    <state id="quiet"><transition event="kick" target="ringing"/></state>"#;

#[test]
fn timers_that_pile_up_ask_for_a_gap() {
    let outcome = run(&chart(ECHO), "check", &["--json"]).exits(3).json();
    assert!(outcome["properties"][0]["reason"].as_str().unwrap().contains("--input-gap"), "{outcome}");
}

#[test]
fn timers_that_pile_up_on_ties_still_get_verdicts() {
    let formulas = [
        "G (event(hush) -> In(quiet))",
        "G In(ringing)",
        "G (event(kick) -> F (event(ring) | event(hush)))",
        // Enough ties refute this.
        "G (In(quiet) -> !G[0,6] (In(quiet) & X event(ring)))",
    ];
    assert_eq!(
        verdicts(&chart(ECHO), &["--input-gap", "1s"], &formulas),
        ["holds", "fails", "holds", "unknown"]
    );
    assert_eq!(
        verdicts(&chart(ECHO), &["--input-gap", "2s", "--strict"], &formulas),
        ["holds", "fails", "holds", "holds"]
    );
}

#[test]
fn a_chart_that_keeps_itself_busy_does_not_prove_that_its_timer_never_fires() {
    let sandbox = chart(
        r#"<state id="poll"><onentry><send event="timeout" delay="1s"/><send event="tick"/></onentry>
             <transition event="tick"><send event="tick"/></transition><transition event="timeout" target="late"/></state><final id="late"/>"#,
    );
    assert_ne!(verdicts(&sandbox, &[], &["G !In(late)"]), ["holds"]);
}

#[test]
fn a_simulation_keeps_exact_time() {
    let events = ["+299ms", "+1ms", "+6s", "again", "+6s", "+1300ms"];
    assert_eq!(configurations(&chart(BLINKER), &events), ["on", "on", "off", "off", "off", "off", "off"]);
    assert_eq!(configurations(&chart(BLINKER), &["+7400ms", "dim"]), ["on", "on", "off"]);
}

#[test]
fn an_unknown_delay_may_be_any() {
    let sandbox = chart(
        r#"<state id="s"><onentry><send event="a" delay="1s"/><send event="b" delayexpr="timeout()"/></onentry>
             <transition event="a" target="first"/><transition event="b" target="second"/></state><final id="first"/><final id="second"/>"#,
    );
    assert_eq!(
        verdicts(&sandbox, &[], &["F end", "F In(first)", "F In(second)"]),
        ["holds", "unknown", "unknown"]
    );
}
