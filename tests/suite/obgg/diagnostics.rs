//! What is said of grammars that are wrong.

use crate::support::Sandbox;

#[track_caller]
fn says(snapshot: &str, text: &str, options: &[&str], code: i32) {
    let arguments = [&["obgg", "g.obgg", "-o", "out.pml"], options].concat();
    Sandbox::with("g.obgg", text).run(&arguments).exits(code).snapshot("obgg", snapshot);
}

#[test]
fn syntax() {
    let text = "entity E {\n  x: 0..\n  message M(v 0..1)\n  rule R on M(v) {\n    x = 1\n    send self.M(v)\n    x := $\n  }\n}\n";
    says("syntax", text, &[], 2);
    says("no_name", "entity {", &[], 2);
}

#[test]
fn rules() {
    let text = "entity Node {
  peer: Node
  count: 0..3
  message Ping(n: 0..3)
  rule A on Pnig(n) { send peer.Pong }
  rule B on Ping { count := peer.count }
  rule C on Ping(n) when n { peer.count := 1 }
  rule D on Ping(n) { count := cuont  count := true }
  rule D on Ping(n) { send count.Ping(1)  send peer.Ping(self) }
}
entity Other { message M  rule R on M when count > 0 {} }
";
    says("rules", text, &[], 2);
}

#[test]
fn declarations_and_graphs() {
    let text = "const N = 1 / 0
type Empty = 2..1
entity Node { peer: Node  count: 0..3  mode: Mdoe  message Ping(n: int) }
entity Node_Stub { message Ping(n: bool) }
initial {
  a = Node { count: 4, mode: 0 }
  b = Nod {}
  c = Node { peer: d, mode: 0 }
  stub Node {}
}
";
    says("declarations", text, &[], 2);
}

#[test]
fn graphs_that_are_missing() {
    let text = "entity E { message M }\npartial One { e = E {} }\npartial Two { e = E {} }\n";
    says("no_initial", text, &[], 2);
    says("unknown_main", text, &["--main", "one"], 2);
}

#[test]
fn deep_nesting_is_refused() {
    let text = format!("const N = {}1", "1 + ".repeat(100_000));
    assert!(
        Sandbox::with("g.obgg", text).run(&["obgg", "g.obgg"]).exits(2).stderr.contains("nests more than")
    );
}
