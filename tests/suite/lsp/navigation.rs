//! Definitions, hovers and outlines.

use serde_json::Value;

use super::editor::Editor;
use crate::support::Sandbox;

/// As `outer(inner inner) next`.
fn names(symbols: &Value) -> String {
    let show = |symbol: &Value| match (symbol["name"].as_str().unwrap(), names(&symbol["children"])) {
        (name, inner) if inner.is_empty() => name.to_owned(),
        (name, inner) => format!("{name}({inner})"),
    };
    symbols.as_array().unwrap().iter().map(show).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_definitions(editor: &mut Editor, name: &str, cases: &[(&str, &str)]) {
    for (marked, expected) in cases {
        let found = editor.definitions(name, marked).join(" ").replace(&format!("{name}:"), "");
        assert_eq!(found, *expected, "{marked}");
    }
}

#[test]
fn a_grammar() {
    let name = "ordering.obgg";
    let mut editor = Editor::on_examples(&[name]);
    let outline = "WINDOW Seq User(node generated GenMsg Msg Generate Consume1 Consume2) \
                   Node(user peer seq_s seq_e seq_rp MsgSnd SndMsg ProcMsg Send Receive Process) \
                   initial(user1 user2 node1 node2) Reordering(node1)";
    assert_eq!(names(&editor.outline(name)), outline);
    let cases = [
        ("node: ^Node", "21:Node"),
        ("send node.MsgSnd^", "28:MsgSnd"),
        ("send us^er.Msg", "22:user"),
        ("when ^seq ==", "40:seq"),
        ("seq_rp := ^seq\n    send", "36:seq"),
        ("node: ^node1", "50:node1"),
        ("send ^node1.SndMsg(0)", "58:node1"),
        ("^send node1", ""),
    ];
    assert_definitions(&mut editor, name, &cases);
    assert_eq!(editor.hover(name, "(^seq_s + 1)"), "attribute\n```\nseq_s : 0..3\nseq_s: Seq\n```");
    assert!(editor.hover(name, "peer.^SndMsg").contains("SndMsg : (seq: Seq)"));
    assert!(editor.hover(name, "< ^WINDOW").contains("const WINDOW = 2"));
}

#[test]
fn a_member_is_that_of_the_receivers_entity() {
    let mut editor = Editor::start(Sandbox::default());
    editor.open(
        "g.obgg",
        "entity A { b: B  message Go  rule R on Go { send b.Go  send self.Go } }\nentity B { message Go }",
    );
    assert_definitions(&mut editor, "g.obgg", &[("b.^Go", "2:Go"), ("self.^Go", "1:Go"), ("on ^Go", "1:Go")]);
}

#[test]
fn a_csp_z_spec() {
    let name = "queue.cspz";
    let mut editor = Editor::on_examples(&[name]);
    let outline = "ITEM Queue(put get main State(items) Init com_put(x?) com_get(x!)) Buffer OnePlace";
    assert_eq!(names(&editor.outline(name)), outline);
    let cases = [
        ("= ^put?x -> main", "5:put"),
        ("3 & ^put", "5:put"),
        ("\\Delta ^State", "10:State"),
        ("^items' = items \\cat", "11:items"),
        ("\\langle ^x? ", "24:x?"),
        ("\\langle ^x! ", "31:x!"),
        ("x? : ^ITEM", "2:ITEM"),
        ("[T= ^OnePlace", "39:OnePlace"),
        ("tail(^s)", "37:s"),
        ("get!^x -> OnePlace", "39:x"),
        ("assert ^Queue", "4:Queue"),
    ];
    assert_definitions(&mut editor, name, &cases);
    assert!(editor.hover(name, "\\# ^items").contains("items : \\seq ITEM"));
    assert!(editor.hover(name, "= ^put?x -> main").contains("[x: ITEM]"));
    assert!(editor.hover(name, "assert ^Buffer").contains("Buffer : (seq of int) -> process"));
    assert!(editor.hover(name, "tail(^s)").contains("s : seq of int"));
}

#[test]
fn properties_reach_into_their_design() {
    let name = "ordering.props";
    let mut editor = Editor::on_examples(&[name, "ordering.obgg"]);
    assert_eq!(
        names(&editor.outline(name)),
        "R0 R1 R2 P0 P1 P2 arrive_in_order arrive_out_of_order processed_in_order"
    );
    let cases = [
        ("<> ^P2", "7:P2"),
        ("node1.^Receive", "ordering.obgg:36:Receive"),
        ("node1.^seq_rp", "ordering.obgg:26:seq_rp"),
    ];
    assert_definitions(&mut editor, name, &cases);
    assert!(editor.hover(name, "node1.^seq_rp").contains("seq_rp : 0..3"));

    let mut editor = Editor::start(Sandbox::examples(&["database.scxml"]));
    editor.open("database.props", "invariant p := !In(T12)");
    assert!(editor.definitions("database.props", "T^12")[0].starts_with("database.scxml:17:"));
}

#[test]
fn what_was_known_lasts_while_the_file_has_errors() {
    let mut editor = Editor::on_examples(&["ordering.obgg", "ordering.props"]);
    editor.outline("ordering.obgg");
    editor.replace("ordering.obgg", "const WINDOW", "entity New {\n\nconst WINDOW");
    assert!(!editor.diagnostics("ordering.obgg").is_empty());
    assert_definitions(
        &mut editor,
        "ordering.obgg",
        &[("node: ^Node", "23:Node"), ("< ^WINDOW", "4:WINDOW")],
    );
    assert!(editor.hover("ordering.obgg", "(^seq_s + 1)").contains("seq_s : 0..3"));

    editor.open("ordering.props", &editor.sandbox.read("ordering.props"));
    editor.outline("ordering.props");
    editor.replace("ordering.props", "define R0", "ltl unfinished := (\ndefine R0");
    assert_definitions(&mut editor, "ordering.props", &[("<> ^P2", "8:P2")]);
}

#[test]
fn a_chart() {
    let mut editor = Editor::on_examples(&["database.scxml"]);
    assert!(editor.definitions("database.scxml", "target=\"T^12")[0].starts_with("database.scxml:17:"));
    assert!(names(&editor.outline("database.scxml")).contains("T11 lambda1 T12"));
}

#[test]
fn a_specs_parameter_is_seen_from_its_processes() {
    let name = "philosophers.cspz";
    let mut editor = Editor::on_examples(&[name]);
    assert_eq!(editor.definitions(name, "up.^id?by"), editor.definitions(name, "Fork(^id"));
    assert!(editor.hover(name, "-> ^main").contains("main : process"));
}
