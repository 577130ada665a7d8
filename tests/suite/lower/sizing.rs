//! Models that are too large for a glance get the room that they need, or are found to have no end.

use crate::support::Sandbox;

/// A condition, and the value that each variable gets.
type Transition<'a> = (&'a str, &'a [(&'a str, &'a str)]);

/// A chart of one state with these counters.
fn chart(counters: &[&str], transitions: &[Transition<'_>]) -> Sandbox {
    let data: String = counters.iter().map(|name| format!(r#"<data id="{name}" expr="0"/>"#)).collect();
    let transition = |(number, (condition, updates)): (usize, &Transition<'_>)| {
        let assign = |(name, value): &(&str, &str)| format!(r#"<assign location="{name}" expr="{value}"/>"#);
        let (condition, updates) =
            (condition.replace('<', "&lt;"), String::from_iter(updates.iter().map(assign)));
        format!(r#"<transition event="e{number}" cond="{condition}">{updates}</transition>"#)
    };
    let transitions: String = transitions.iter().enumerate().map(transition).collect();
    let body = format!(r#"<datamodel>{data}</datamodel><state id="s">{transitions}</state>"#);
    Sandbox::with(
        "a.scxml",
        format!(r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0">{body}</scxml>"#),
    )
}

#[test]
fn totals_that_no_guard_mentions_get_just_their_range() {
    let sandbox = chart(
        &["a", "b", "earned", "spent"],
        &[
            ("a < 100", &[("a", "a + 1"), ("earned", "earned + 700")]),
            ("b < 100", &[("b", "b + 1"), ("spent", "spent - 90")]),
        ],
    );
    let report = sandbox.run(&["stats", "a.scxml"]).exits(0).stdout;
    assert!(
        report.contains("--bound earned=0..70000") && report.contains("--bound spent=-9000..0"),
        "{report}"
    );
    assert_eq!(sandbox.run(&["stats", "a.scxml", "--json"]).json()["states"], 101 * 101);
}

#[test]
fn a_total_over_nested_loops_is_not_taken_to_run_away() {
    let sandbox = chart(
        &["minutes", "seconds", "total"],
        &[
            ("seconds < 59", &[("seconds", "seconds + 1"), ("total", "total + 1")]),
            (
                "seconds == 59 &amp;&amp; minutes < 59",
                &[("seconds", "0"), ("minutes", "minutes + 1"), ("total", "total + 1")],
            ),
        ],
    );
    assert_eq!(sandbox.run(&["stats", "a.scxml", "--json"]).exits(0).json()["states"], 60 * 60);
}

#[test]
fn a_large_finite_bag_needs_no_option() {
    let grammar = "entity Pump {\n  left: 0..300\n  message Tick\n  message Drop\n  \
        rule Fill on Tick when left > 0 {\n    left := left - 1\n    send self.Tick\n    send self.Drop\n  }\n  \
        rule Drain on Drop {}\n}\ninitial {\n  pump = Pump { left: 300 }\n  send pump.Tick\n}\n";
    let sandbox = Sandbox::with("a.obgg", grammar);
    // After n fills, from none to n drops are pending.
    assert_eq!(sandbox.run(&["stats", "a.obgg", "--json"]).exits(0).json()["states"], (1..=301).sum::<u32>());
    assert!(sandbox.run(&["obgg", "a.obgg"]).exits(0).stdout.contains("--size pump.Drop=300"));
}

#[test]
fn a_room_that_proves_too_small_late_in_a_search_is_widened() {
    let sandbox = chart(
        &["n", "total"],
        &[("n < 400000", &[("n", "n + 1")]), ("n == 400000", &[("total", "n + n + n")])],
    );
    assert_eq!(
        sandbox.run(&["check", "a.scxml", "--json", "--invariant", "total >= 0"]).exits(0).verdicts(),
        ["holds"]
    );
}

#[test]
fn a_search_of_many_endless_counters_ends_and_keeps_its_counterexample() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let sums = names.map(|name| format!("{name} + 1"));
    let updates: Vec<_> = names.iter().zip(&sums).map(|(&name, sum)| [(name, sum.as_str())]).collect();
    let transitions: Vec<_> = updates.iter().map(|update| ("true", &update[..])).collect();
    let claims = ["--invariant", "a + b + c + d + e + f + g + h >= 0", "--invariant", "a < 3"];
    let outcome =
        chart(&names, &transitions).run(&[&["check", "a.scxml", "--json"], &claims[..]].concat()).exits(1);
    assert_eq!(outcome.verdicts(), ["unknown", "fails"]);
    assert!(outcome.stdout.contains("seems to grow for ever"), "{}", outcome.stdout);
}
