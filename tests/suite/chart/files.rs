//! Files as editors and people save them.

use super::{chart, configurations, document, run};
use crate::support::Sandbox;

const SWITCH: &str = r#"<state id="é"><transition event="flip" target="b"/></state><state id="b"/>"#;

#[track_caller]
fn assert_is_switch(sandbox: Sandbox) {
    assert_eq!(configurations(&sandbox, &["--strict", "flip"]), ["é", "b"]);
}

#[test]
fn encodings_make_no_difference() {
    let declared =
        |encoding: &str| format!("<?xml version='1.0' encoding='{encoding}'?>\r\n{}", document(SWITCH));
    let utf16: Vec<u8> =
        format!("\u{feff}{}", declared("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = declared("ISO-8859-1").chars().map(|character| character as u8).collect();
    let marked = format!("\u{feff}{}", declared("UTF-8")).into_bytes();
    for bytes in [
        utf16,
        latin,
        marked,
        declared("UTF-16").into_bytes(),
        format!("\n\n{}", declared("UTF-8")).into_bytes(),
        format!("<!-- a licence -->\n{}", declared("UTF-8")).into_bytes(),
    ] {
        assert_is_switch(Sandbox::with("chart.scxml", bytes));
    }
}

#[test]
fn bytes_that_are_not_text_are_refused_only_in_a_name() {
    let latin = |text: String| -> Vec<u8> { text.chars().map(|character| character as u8).collect() };
    assert!(
        run(&Sandbox::with("chart.scxml", latin(document(SWITCH))), "scxml", &[])
            .exits(2)
            .stderr
            .contains("UTF-8")
    );
    run(&Sandbox::with("chart.scxml", latin(document("<!-- é --><state/>"))), "scxml", &[]).exits(0);
}

#[test]
fn a_cycle_is_named_however_its_paths_are_spelt() {
    let part =
        r#"<state><xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="../parts/a.xml"/></state>"#;
    let sandbox = chart(r#"<state src="parts/a.xml"/>"#).file("parts/a.xml", part);
    assert!(run(&sandbox, "scxml", &[]).exits(2).stderr.contains("include each other"));
}

#[test]
fn namespaces_versions_and_editor_elements_make_no_difference() {
    let annotated = SWITCH.replace(
        "/></state>",
        r#" qt:x="1"><qt:editorinfo geometry="1;2"/></transition><qt:editorinfo/></state>"#,
    );
    for text in [
        format!("<scxml>{SWITCH}</scxml>"),
        format!(
            r#"<!DOCTYPE scxml><scxml xmlns="http://www.w3.org/2005/01/SCXML" version="0.9" initialstate="é">{SWITCH}</scxml>"#
        ),
        format!(
            r#"<s:scxml xmlns:s="http://www.w3.org/2005/07/scxml">{}</s:scxml>"#,
            SWITCH.replace('<', "<s:").replace("<s:/", "</s:")
        ),
        format!(
            r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" xmlns:qt="http://www.qt.io/2015/02/scxml-ext">{annotated}</scxml>"#
        ),
    ] {
        assert_is_switch(Sandbox::with("chart.scxml", text));
    }
}

#[test]
fn xml_is_an_extension_of_charts() {
    assert_eq!(
        Sandbox::with("a.xml", document(SWITCH)).run(&["stats", "a.xml", "--json"]).json()["states"],
        2
    );
}

#[test]
fn states_without_ids_get_names_that_clash_with_none() {
    let sandbox = chart(r#"<parallel><state/><state id="state_2"/><state/></parallel>"#);
    assert_eq!(configurations(&sandbox, &[]), ["state_2 state_3 state_4"]);
}

#[test]
fn includes_and_sources_are_relative_to_their_file() {
    let include =
        |file: &str| format!(r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{file}"/>"#);
    let sandbox = chart(&format!(
        r#"<script src="parts/code.js"/>{}<state id="b"/>"#,
        include("parts/first.xml")
    ))
    .file("parts/code.js", "function ok() { return limit == 3 }")
    .file(
        "parts/first.xml",
        format!(
            r#"<state id="é"><datamodel><data id="limit" src="file:limit.json"/></datamodel>{}</state>"#,
            include("move.xml")
        ),
    )
    .file("parts/limit.json", "3\n")
    .file("parts/move.xml", r#"<transition event="flip" cond="ok()" target="b"/>"#);
    assert_is_switch(sandbox);
}

#[test]
fn an_external_entity_is_never_read() {
    let text = format!(r#"<!DOCTYPE scxml [<!ENTITY more SYSTEM "more.xml">]><scxml>{SWITCH}&more;</scxml>"#);
    let outcome =
        run(&Sandbox::with("chart.scxml", text).file("more.xml", r#"<state id="hidden"/>"#), "scxml", &[]);
    assert!(!outcome.exits(2).stderr.contains("hidden"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = format!("{}{}", "<state>".repeat(2000), "</state>".repeat(2000));
    let brackets =
        format!(r#"<state><transition cond="{}1{}"/></state>"#, "(".repeat(2000), ")".repeat(2000));
    let on_entry = |actions: String| format!("<state><onentry>{actions}</onentry></state>");
    let script = |code: String| on_entry(format!("<script>{code}</script>"));
    let bodies = [
        deep,
        brackets,
        script("x + ".repeat(6000) + "1"),
        script("if (x) x = 1; else ".repeat(2000) + "x = 0"),
        script(format!("{}x{}", "(".repeat(20), format!("{})", " + x".repeat(1000)).repeat(20))),
        on_entry(format!(r#"<if cond="x">{}</if>"#, r#"<elseif cond="x"/>"#.repeat(2000))),
        on_entry(r#"<foreach array="[1, 2, 3]" item="x">"#.repeat(30) + &"</foreach>".repeat(30)),
        "<state/>".repeat(1_000_001),
    ];
    let entity = |value: String| {
        format!(r#"<!DOCTYPE scxml [<!ENTITY e "{value}">]><scxml>{}</scxml>"#, "&e;".repeat(5000))
    };
    let entities = [entity("x".repeat(100_000)), entity("<state/>".repeat(1000))];
    for text in bodies.iter().map(|body| document(body)).chain(entities) {
        assert!(
            run(&Sandbox::with("chart.scxml", &text), "scxml", &[]).stderr.contains("F002"),
            "{}",
            &text[..200]
        );
    }
}

#[test]
fn long_lists_and_scripts_are_within_the_limits() {
    let code =
        format!("var x = 0; var all = [{}]\n{}", "1, ".repeat(6000), "if (x) { x = 1 }\n".repeat(3000));
    let text = format!(
        r#"<!DOCTYPE scxml [<!ENTITY name "é">]><scxml><script>{code}</script>{}</scxml>"#,
        SWITCH.replace('é', "&name;")
    );
    assert_is_switch(Sandbox::with("chart.scxml", text));
}

#[test]
fn code_that_would_run_for_ever_is_abstracted() {
    for script in [
        "for (var i = 0; i >= 0; i++) x = i",
        "function f() { return f() + f() }\nx = f()",
        "x = 'a'; for (;;) x += x",
    ] {
        let sandbox = chart(&format!(
            r#"<datamodel><data id="x" expr="0"/></datamodel><script>{script}</script><state id="s"/>"#
        ));
        assert!(run(&sandbox, "stats", &[]).exits(0).stderr.contains("S012"), "{script}");
    }
}

#[test]
fn a_behavioural_model_is_a_chart_however_its_lines_wrap() {
    let sandbox = Sandbox::examples(&["pdc.bhm"]);
    let stats = sandbox.run(&["stats", "pdc.bhm", "--json"]).exits(0).json();
    assert_eq!([&stats["states"], &stats["deadlocks"]], [4, 1]);
    let wrapped = sandbox
        .read("pdc.bhm")
        .replace(" - Out Ev ", " -  \r\nOut\r\nEv ")
        .replace(" - Dest", " – Dest")
        .replace("16-be", "16-  \nbe")
        .replace(" 7-", "\n7-");
    let translate = |sandbox: &Sandbox| sandbox.run(&["scxml", "pdc.bhm", "--to", "ir"]).exits(0).stdout;
    assert_eq!(translate(&Sandbox::with("pdc.bhm", wrapped)), translate(&sandbox));
}

#[test]
fn a_behavioural_model_has_outputs() {
    let sandbox =
        Sandbox::with("m.bhm", "Src State: A - Inp Ev Trans: ask - Out Ev Trans: reply - Dest State: A\n");
    assert_eq!(sandbox.run(&["check", "m.bhm", "--json", "--ltl", "X G event(reply)"]).verdicts(), ["holds"]);
}

#[test]
fn a_behavioural_model_has_no_special_event_names() {
    let record = |event, target| {
        format!("Src State: A - Inp Ev Trans: {event} - Out Ev Trans: null - Dest State: {target}\n")
    };
    let sandbox =
        Sandbox::with("m.bhm", [record("v1", "B"), record("v1.5", "C"), record("error", "D")].concat());
    let outcome =
        sandbox.run(&["check", "m.bhm", "--json", "--invariant", "!In(C)", "--invariant", "!In(D)"]);
    assert_eq!(outcome.verdicts(), ["fails", "fails"]);
}
