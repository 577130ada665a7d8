//! What the files look like.

use super::chart;
use crate::support::Sandbox;

fn snapshots(sandbox: &Sandbox, command: &[&str], name: &str) {
    for target in ["nusmv", "promela"] {
        sandbox
            .run(&[command, &["--to", target]].concat())
            .exits(0)
            .snapshot("targets", &format!("{name}_{target}"));
    }
}

#[test]
fn a_chart_shows_its_levels() {
    let command =
        ["scxml", "database.scxml", "--ctl", "AG (In(T11) -> AX In(T1) | In(F))", "--ctl", "AG EF In(W)"];
    snapshots(&Sandbox::examples(&["database.scxml"]), &command, "levels");
}

#[test]
fn a_log_is_tables() {
    snapshots(&Sandbox::examples(&["xy.log"]), &["traces", "xy.log"], "tables");
}

#[test]
fn settling_and_errors_are_spelled_out() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/></datamodel>
<state id="idle"><transition event="go" target="busy"/></state>
<state id="busy">
  <transition cond="n &lt; 3"><assign location="n" expr="n + 1"/></transition>
  <transition target="idle"/>
</state>"#,
    );
    snapshots(
        &sandbox,
        &["scxml", "c.scxml", "--bound", "n=0..2", "--ltl", "G (n = 0 -> X F n > 0)"],
        "settling",
    );
}

#[test]
fn a_range_too_wide_for_spin_is_named() {
    let sandbox = chart(
        r#"<datamodel><data id="n" expr="0"/></datamodel>
<state id="s"><transition event="up"><assign location="n" expr="n * n + 1"/></transition></state>"#,
    );
    sandbox
        .run(&["scxml", "c.scxml", "--bound", "n=0..100000", "--to", "promela"])
        .exits(2)
        .snapshot("targets", "too_wide");
}
