//! Starting, stopping, and messages that make no sense.

use serde_json::json;

use super::editor::Editor;
use crate::support::Sandbox;

#[test]
fn it_offers_its_features_and_stops_when_told() {
    let mut editor = Editor::start(Sandbox::default());
    for feature in ["definitionProvider", "hoverProvider", "documentSymbolProvider"] {
        assert_eq!(editor.capabilities[feature], true);
    }
    assert!(editor.request("shutdown", json!(null))["result"].is_null());
    editor.notify("exit", json!(null));
    assert_eq!(editor.exit_code(), 0);
}

#[test]
fn leaving_without_shutdown_is_exit_code_one() {
    let mut editor = Editor::start(Sandbox::default());
    editor.notify("exit", json!(null));
    assert_eq!(editor.exit_code(), 1);
    assert_eq!(Editor::start(Sandbox::default()).exit_code(), 1);
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let mut editor = Editor::on_examples(&["ordering.obgg"]);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    let far = json!({ "textDocument": { "uri": editor.uri("ordering.obgg") }, "position": { "line": 999, "character": 999 } });
    assert_eq!(editor.request("textDocument/hover", far).get("result"), Some(&json!(null)));
    assert!(editor.outline("never opened.obgg").is_null());
    assert_eq!(editor.definitions("ordering.obgg", "< ^WINDOW"), ["ordering.obgg:2:WINDOW"]);
}

#[test]
fn diagnostics_come_unasked_for_a_buffer_with_no_file() {
    let mut editor = Editor::start(Sandbox::default());
    let item =
        json!({ "uri": "untitled:Untitled-1", "languageId": "obgg", "version": 7, "text": "const N = M" });
    editor.notify("textDocument/didOpen", json!({ "textDocument": item }));
    let notice = editor.receive()["params"].take();
    assert_eq!((&notice["uri"], &notice["version"]), (&json!("untitled:Untitled-1"), &json!(7)));
    assert_eq!(notice["diagnostics"][0]["range"]["start"], json!({ "line": 0, "character": 10 }));
}

/// Typing passes through every kind of broken text.
#[test]
fn any_position_in_any_half_typed_file_gets_an_answer() {
    let random = &mut fastrand::Rng::with_seed(1);
    for name in ["ordering.obgg", "queue.cspz", "ordering.props"] {
        let mut editor = Editor::on_examples(&[name, "ordering.obgg"]);
        let whole: Vec<char> = editor.sandbox.read(name).chars().collect();
        let mut text: String = whole.iter().collect();
        for _ in 0..40 {
            let cut = random.usize(..whole.len());
            let rest = &whole[(cut + random.usize(..40)).min(whole.len())..];
            let next: String = whole[..cut]
                .iter()
                .chain(random.choice(&['é', '𝔸', '.', '"', '\r', '{']))
                .chain(rest)
                .collect();
            editor.replace(name, &text, &next);
            text = next;
            assert!(editor.diagnostics(name).iter().all(|it| it["code"] != "M002"), "{text}");
            for _ in 0..10 {
                let position = json!({ "line": random.u32(..60), "character": random.u32(..40) });
                let at = json!({ "textDocument": { "uri": editor.uri(name) }, "position": position });
                assert!(editor.request("textDocument/hover", at).get("result").is_some());
            }
        }
    }
}
