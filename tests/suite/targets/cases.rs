//! The papers' cases. The counts come from independent enumerations.

use super::{assert_states, assert_verdict, spin_says, translate};
use crate::support::Sandbox;

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn both_checkers_count_the_states_of_each_case() {
    for (command, states) in [
        (&["csp_z", "cuckoo.cspz"][..], 61),
        (&["csp_z", "queue.cspz", "--main", "Queue"], 15),
        (&["csp_z", "philosophers.cspz"], 35),
        (&["scxml", "database.scxml"], 8),
        (&["scxml", "pdc.bhm"], 4),
        (&["traces", "xy.log"], 9),
        (&["traces", "wiper-fixed.log"], 20),
        (&["traces", "wiper-faulty.csv"], 27),
        (&["obgg", "ordering.obgg", "--main", "Reordering"], 114),
    ] {
        assert_states(&Sandbox::examples(&[command[1]]), command, states);
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn both_checkers_count_the_states_of_the_whole_grammar() {
    assert_states(&Sandbox::examples(&["ordering.obgg"]), &["obgg", "ordering.obgg"], 11_558);
}

#[test]
#[ignore = "needs SPIN"]
fn with_no_property_spin_tells_a_deadlock_from_an_end() {
    for (command, is_free) in [
        (["csp_z", "philosophers.cspz"], false),
        (["scxml", "pdc.bhm"], false),
        (["scxml", "database.scxml"], true),
        (["traces", "xy.log"], true),
    ] {
        let (is_clean, report) =
            spin_says(&translate(&Sandbox::examples(&[command[1]]), &command, "promela"));
        assert_eq!(is_clean, is_free, "{report}");
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn the_wiper_logs_get_the_dissertations_verdicts() {
    let sandbox = Sandbox::examples(&["wiper-fixed.log", "wiper-faulty.csv"]);
    let waits = "AG (EstadoMC = EjetandoAgua -> AX (EstadoMC = Esperando | EstadoMC = EjetandoAgua))";
    assert_verdict(&sandbox, &["traces", "wiper-fixed.log", "--ctl", waits], true);
    assert_verdict(&sandbox, &["traces", "wiper-faulty.csv", "--ctl", waits], false);
    let fourth = "ControlePaletas = 2 -> EstadoMotor = 2";
    assert_verdict(&sandbox, &["traces", "wiper-fixed.log", "--invariant", fourth], false);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn the_reordering_gets_the_papers_verdicts() {
    let sandbox = Sandbox::examples(&["ordering.obgg", "ordering.props"]);
    for engine in ["nusmv", "spin"] {
        let check = ["check", "ordering.obgg", "--main", "Reordering", "--props", "ordering.props", "--json"];
        let outcome = sandbox.run(&[&check[..], &["--engine", engine]].concat());
        assert_eq!(outcome.exits(1).verdicts(), ["fails", "fails", "holds"], "{engine}");
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn next_means_one_step_however_long_it_settles() {
    let sandbox = super::chart(
        r#"<datamodel><data id="n" expr="0"/></datamodel>
<state id="idle"><transition event="go" target="busy"/></state>
<state id="busy">
  <transition cond="n &lt; 3"><assign location="n" expr="n + 1"/></transition>
  <transition target="done"/>
</state>
<state id="done"><transition event="again" target="idle"><assign location="n" expr="0"/></transition></state>"#,
    );
    assert_states(&sandbox, &["scxml", "c.scxml"], 2);
    assert_verdict(&sandbox, &["scxml", "c.scxml", "--ltl", "G (In(idle) -> X (n = 3))"], true);
    assert_verdict(&sandbox, &["scxml", "c.scxml", "--ctl", "AF In(busy)"], false);
}
