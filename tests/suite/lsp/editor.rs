//! A small editor that talks to the real binary.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;

pub struct Editor {
    pub sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    pub capabilities: Value,
    texts: BTreeMap<String, String>,
    /// The latest for each URI.
    published: BTreeMap<String, Value>,
    messages: u64,
}

impl Editor {
    pub fn start(sandbox: Sandbox) -> Self {
        let mut server = sandbox
            .spectrans()
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let (capabilities, texts, published) = Default::default();
        let mut editor = Editor { sandbox, server, replies, capabilities, texts, published, messages: 0 };
        editor.capabilities =
            editor.request("initialize", json!({ "capabilities": {} }))["result"]["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    /// With some examples on disk, and the first of them open.
    pub fn on_examples(names: &[&str]) -> Self {
        let mut editor = Editor::start(Sandbox::examples(names));
        editor.open(names[0], &editor.sandbox.read(names[0]));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.messages += 1;
        let body = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.replies.read_line(&mut header).unwrap(), 0, "the server has gone");
        }
        let mut body = vec![0; header.strip_prefix("Content-Length:").unwrap().trim().parse().unwrap()];
        self.replies.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if message["method"] == "textDocument/publishDiagnostics" {
            self.published.insert(
                message["params"]["uri"].as_str().unwrap().into(),
                message["params"]["diagnostics"].clone(),
            );
        }
        message
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.messages;
        self.send(json!({ "id": id, "method": method, "params": params }));
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    pub fn exit_code(&mut self) -> i32 {
        drop(self.server.stdin.take());
        self.server.wait().unwrap().code().unwrap()
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.sandbox.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.texts.insert(name.into(), text.into());
        let item = json!({ "uri": self.uri(name), "languageId": "", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
    }

    /// Changes the buffer, and not the file.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        assert!(self.texts[name].contains(old), "{old}");
        let text = self.texts[name].replacen(old, new, 1);
        self.texts.insert(name.into(), text.clone());
        let document = json!({ "uri": self.uri(name), "version": self.messages });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn outline(&mut self, name: &str) -> Value {
        self.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": self.uri(name) } }))["result"].take()
    }

    /// The server publishes what is due before it answers a request.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.outline(name);
        self.published[&self.uri(name)].as_array().unwrap().clone()
    }

    /// Asks at the `^` in a piece of the file's text.
    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        let text = &self.texts[name];
        let offset = text.find(&marked.replace('^', "")).expect(marked) + marked.find('^').unwrap();
        let before: Vec<&str> = text[..offset].split('\n').collect();
        let position =
            json!({ "line": before.len() - 1, "character": before[before.len() - 1].encode_utf16().count() });
        let at = json!({ "textDocument": { "uri": self.uri(name) }, "position": position });
        self.request(&format!("textDocument/{method}"), at)["result"].take()
    }

    pub fn hover(&mut self, name: &str, marked: &str) -> String {
        self.ask("hover", name, marked)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Each as `file:line:text`.
    pub fn definitions(&mut self, name: &str, marked: &str) -> Vec<String> {
        let found = self.ask("definition", name, marked);
        let show = |location: &Value| {
            let name =
                location["uri"].as_str().unwrap().strip_prefix(&self.uri("")).unwrap().replace("%20", " ");
            format!("{name}:{}", self.excerpt(&name, &location["range"]))
        };
        found.as_array().into_iter().flatten().map(show).collect()
    }

    /// The line of a range, counted from 1, and the text in it.
    pub fn excerpt(&self, name: &str, range: &Value) -> String {
        let number = |end: &str, key: &str| range[end][key].as_u64().unwrap() as usize;
        let text = self.texts.get(name).cloned().unwrap_or_else(|| self.sandbox.read(name));
        let line: Vec<u16> = text.split('\n').nth(number("start", "line")).unwrap().encode_utf16().collect();
        let end = if number("end", "line") == number("start", "line") {
            number("end", "character")
        } else {
            line.len()
        };
        format!(
            "{}:{}",
            number("start", "line") + 1,
            String::from_utf16(&line[number("start", "character")..end]).unwrap()
        )
    }

    /// The excerpt of each diagnostic.
    pub fn underlined(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name).iter().map(|diagnostic| self.excerpt(name, &diagnostic["range"])).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
