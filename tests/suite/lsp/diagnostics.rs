//! Live diagnostics.

use super::editor::Editor;
use crate::support::Sandbox;

const NONE: [&str; 0] = [];

#[test]
fn a_mistake_shows_and_goes_as_it_is_typed_and_mended() {
    let cases = [
        ("ordering.obgg", "send node.MsgSnd", "send nod.MsgSnd", "14:nod"),
        ("queue.cspz", "get!x -> main", "get!x -> mian", "8:mian"),
        ("database.scxml", "target=\"T12\"", "target=\"T13\"", "15:T13"),
    ];
    for (name, right, wrong, underlined) in cases {
        let mut editor = Editor::on_examples(&[name]);
        assert_eq!(editor.underlined(name), NONE);
        editor.replace(name, right, wrong);
        assert_eq!(editor.underlined(name), [underlined]);
        let diagnostic = editor.diagnostics(name).remove(0);
        assert_eq!(diagnostic["severity"], 1);
        assert!(diagnostic["message"].as_str().unwrap().contains("did you mean"), "{diagnostic}");
        editor.replace(name, wrong, right);
        assert_eq!(editor.underlined(name), NONE);
    }
}

#[test]
fn columns_count_utf16_units_whatever_the_file_declares() {
    let mut editor = Editor::start(Sandbox::default());
    let chart = "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\">\r\n\
                 <!-- é𝔸 --><state id=\"a\"><transition target=\"nowhere\"/></state></scxml>";
    editor.open("my café.scxml", chart);
    assert_eq!(editor.underlined("my café.scxml"), ["3:nowhere"]);
    editor.open("a.props", "define \"𝔸é\" := true\r\ninvariant \"𝔸\" := x & \"𝔸é\"");
    assert_eq!(editor.definitions("a.props", "x & \"𝔸^é"), ["a.props:1:\"𝔸é\""]);
}

#[test]
fn properties_are_resolved_against_the_design_beside_them() {
    let mut editor = Editor::on_examples(&["ordering.props", "ordering.obgg"]);
    assert_eq!(editor.underlined("ordering.props"), NONE);
    editor.replace("ordering.props", "node1.seq_rp = 0", "node1.seq_x = 0");
    assert_eq!(editor.underlined("ordering.props"), ["2:node1.seq_x"]);

    // The design's buffer counts, and not its file.
    editor.open("ordering.obgg", &editor.sandbox.read("ordering.obgg").replace("seq_s", "seq_x"));
    assert_eq!(editor.underlined("ordering.props"), NONE);
    editor.replace("ordering.obgg", "entity Node", "entity");
    let diagnostics = editor.diagnostics("ordering.props");
    assert_eq!((diagnostics.len(), &diagnostics[0]["code"]), (1, &"D004".into()));
    editor.close("ordering.obgg");
    assert_eq!(editor.underlined("ordering.obgg"), NONE);
    assert_eq!(editor.underlined("ordering.props"), ["2:node1.seq_x"]);
}

#[test]
fn properties_with_no_design_are_only_parsed() {
    let mut editor = Editor::start(Sandbox::default());
    editor.open("alone.props", "invariant a := anything = 1\nltl b := G (x & & y)");
    assert_eq!(editor.underlined("alone.props"), ["2:&"]);
}

#[test]
fn a_host_line_beside_a_chart_settles_its_warning() {
    let chart = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0">
        <state id="a"><transition event="e" cond="isReady()" target="a"/></state></scxml>"#;
    let mut editor = Editor::start(Sandbox::default());
    editor.open("m.scxml", chart);
    assert_eq!(editor.diagnostics("m.scxml")[0]["severity"], 2);
    editor.open("m.props", "host \"isReady()\" := any bool\ninvariant p := In(b)");
    assert_eq!(editor.underlined("m.scxml"), NONE);
    assert_eq!(editor.diagnostics("m.props").len(), 1);
}

#[test]
fn an_error_in_an_included_file_shows_with_its_place() {
    let mut editor = Editor::start(Sandbox::with("the parts/lib.csp", "channel a\nP = b -> STOP\n"));
    editor.open("main.csp", "include \"the parts/lib.csp\"\nSystem = a -> P\n");
    let diagnostic = editor.diagnostics("main.csp").remove(0);
    assert!(diagnostic["message"].as_str().unwrap().contains("(lib.csp:2)"), "{diagnostic}");
    assert_eq!(diagnostic["relatedInformation"][0]["location"]["uri"], editor.uri("the parts/lib.csp"));
    assert_eq!(editor.definitions("main.csp", "= ^a"), ["the parts/lib.csp:1:a"]);
}
