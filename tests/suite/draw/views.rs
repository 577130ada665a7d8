//! What each view shows, and how `draw` refuses.

use std::collections::BTreeSet;

use super::geometry::Picture;
use super::{MARKUP, chart};
use crate::support::Sandbox;

#[track_caller]
fn draw(sandbox: &Sandbox, arguments: &[&str]) -> Picture {
    let picture = Picture::read(&sandbox.run(&[&["draw"], arguments].concat()).exits(0).stdout);
    picture.assert_tidy(&arguments.join(" "));
    picture
}

#[track_caller]
fn example(arguments: &[&str]) -> Picture {
    draw(&Sandbox::examples(&arguments[..1]), arguments)
}

fn set(connections: &str) -> BTreeSet<String> {
    connections.split(',').map(|connection| connection.trim().to_owned()).collect()
}

#[test]
fn a_chart_has_its_nesting_history_and_initial_states() {
    let picture = example(&["database.scxml"]);
    let expected = "--> A, --> W, --> T11, --> T21, H --> W, A -exc-> F, F -handled_exc-> H, W -add-> T1, \
                    W -retrieve-> T2, T11 -lambda1-> T12, T12 -done_a-> W, T21 -lambda2-> T22, T22 -done_r-> W";
    assert_eq!(picture.connections(), set(expected));
    let around = ["A", "F", "H", "T1", "T12", "T21"].map(|name| picture.around(name));
    assert_eq!(around, [None, None, Some("A"), Some("A"), Some("T1"), Some("T2")]);
}

#[test]
fn regions_finals_deep_history_and_transitions_with_no_target() {
    let text = chart(
        r#"<parallel id="P"><history id="back" type="deep"><transition target="a"/></history>
             <state id="L"><state id="a"><transition event="tick"/><transition event="x" target="z"/></state><final id="z"/></state>
             <state id="R"><state id="b"/></state></parallel>"#,
    );
    let picture = draw(&Sandbox::with("m.scxml", text), &["m.scxml"]);
    assert_eq!(["P", "L", "R", "a"].map(|name| picture.shape(name).is_dashed), [false, true, true, false]);
    assert_eq!(["a", "z"].map(|name| picture.shape(name).is_double), [false, true]);
    assert_eq!(picture.shape("back").lines, ["H*"]);
    assert_eq!(picture.shape("a").lines, ["a", "on tick"]);
    assert_eq!(picture.connections(), set("--> P, --> a, --> b, back --> a, a -x-> z"));
}

#[test]
fn depth_folds_states_and_keeps_the_transitions_between_them() {
    let picture = example(&["database.scxml", "--depth", "1"]);
    assert_eq!(picture.connections(), set("--> A, A -exc-> F, F -handled_exc-> A"));
    assert_eq!(picture.shape("A").lines, ["A", "(8 inside)"]);
}

#[test]
fn within_keeps_the_transitions_that_cross_the_border() {
    let picture = example(&["database.scxml", "--within", "T1"]);
    assert_eq!(picture.connections(), set("--> T11, W -add-> T1, T11 -lambda1-> T12, T12 -done_a-> W"));
    assert!(picture.shape("W").is_dashed);
}

#[test]
fn a_grammar_has_its_objects_and_messages() {
    let expected = "-GenMsg-> user1 : User, user1 : User -GenMsg-> user1 : User, user1 : User -MsgSnd-> node1 : Node, \
                    node1 : Node -Msg-> user1 : User, node1 : Node -ProcMsg-> node1 : Node, node1 : Node -SndMsg-> node2 : Node";
    let mirrored = expected.replace('1', "#").replace('2', "1").replace('#', "2");
    assert_eq!(example(&["ordering.obgg"]).connections(), set(&format!("{expected}, {mirrored}")));
}

/// The figures are those of the examples' papers. A dot and its arrows come on top.
#[test]
fn state_graphs_have_the_known_nodes_and_edges() {
    let cases: [(&[&str], usize, usize); 6] = [
        (&["xy.log"], 6, 6 + 2),
        (&["wiper-fixed.log"], 17, 19 + 3),
        (&["wiper-faulty.csv"], 23, 23 + 4),
        (&["database.scxml", "--view", "states"], 8, 14 + 1),
        (&["cuckoo.cspz"], 61, 61 + 1),
        (&["philosophers.cspz"], 35, 66 + 1),
    ];
    for (arguments, nodes, edges) in cases {
        let picture = example(arguments);
        let drawn: usize = picture.arrows.iter().map(|arrow| arrow.labels.len().max(1)).sum();
        assert_eq!((picture.shapes.len(), drawn), (nodes + 1, edges), "{arguments:?}");
    }
}

#[test]
fn a_state_graph_marks_deadlocks_errors_and_where_it_is_cut() {
    let count = |picture: &Picture, line: &str| {
        picture.shapes.iter().filter(|it| it.lines.contains(&line.into())).count()
    };
    assert_eq!(count(&example(&["pdc.bhm", "--view", "states"]), "(deadlock)"), 1);
    let counter = "entity C { n: 0..3 message Up rule Step on Up { n := n + 1 send self.Up } }\n\
                   initial { c = C { n: 0 } send c.Up }";
    let sandbox = Sandbox::with("c.obgg", counter);
    let whole = draw(&sandbox, &["c.obgg", "--view", "states"]);
    assert_eq!((whole.shapes.len(), count(&whole, "error"), count(&whole, "c.n = 3")), (6, 1, 1));
    let start = draw(&sandbox, &["c.obgg", "--view", "states", "--depth", "2"]);
    assert_eq!((start.shapes.len(), count(&start, "(goes on)"), count(&start, "c.n = 2")), (4, 1, 1));
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::with("m.scxml", MARKUP);
    let picture = draw(&sandbox, &["m.scxml"]);
    assert_eq!(picture.shape("</script><img/src=x>").lines, ["</script><img/src=x>"]);
    assert_eq!(picture.shape(r#"a"];x\N&lt;"#).lines, [r#"a"];x\N&lt;"#]);
    sandbox.run(&["draw", "m.scxml", "--to", "dot"]).exits(0).snapshot("draw", "markup_in_dot");
    let controls = draw(&Sandbox::with("a.csv", "v\n\u{1}\u{ffff}\nb\n"), &["a.csv"]);
    assert_eq!(controls.shapes[1].lines, ["\\u{1}\u{fffd}"]);
}

#[test]
fn the_extension_chooses_the_format() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    let dot = sandbox.run(&["draw", "database.scxml", "--to", "dot"]).exits(0);
    dot.snapshot("draw", "database_dot");
    sandbox.run(&["draw", "database.scxml", "-o", "a.DOT"]).exits(0);
    assert_eq!(sandbox.read("a.DOT"), dot.stdout);
    sandbox.run(&["draw", "database.scxml", "-o", "a.svg"]).exits(0);
    assert!(sandbox.read("a.svg").starts_with("<svg "));
}

#[test]
fn refusals_name_a_way_out_and_write_nothing() {
    let cases: [(&str, &[&str]); 6] = [
        ("too_many_boxes", &["pdc.bhm", "--max-nodes", "3", "-o", "out.svg"]),
        ("too_many_states", &["xy.log", "--max-nodes", "5", "-o", "out.svg"]),
        ("no_such_view", &["xy.log", "--view", "chart", "-o", "out.svg"]),
        ("no_such_state", &["pdc.bhm", "--within", "Safety Operation Mod", "-o", "out.svg"]),
        ("within_a_log", &["xy.log", "--within", "x", "-o", "out.svg"]),
        ("unknown_format", &["xy.log", "-o", "out.png"]),
    ];
    for (name, arguments) in cases {
        let sandbox = Sandbox::examples(&arguments[..1]);
        sandbox.run(&[&["draw"], arguments].concat()).exits(2).snapshot("draw", name);
        assert!(!sandbox.path(arguments[arguments.len() - 1]).exists());
    }
}

#[test]
fn the_manuals_picture_is_current() {
    let drawn = Sandbox::examples(&["database.scxml"]).run(&["draw", "database.scxml"]).exits(0).stdout;
    let hint = "run `spectrans draw examples/database.scxml -o docs/database.svg`";
    assert!(drawn == include_str!("../../../docs/database.svg").replace('\r', ""), "{hint}");
}
