//! `close`: an entity with stubs and a driver.

use super::{counts, verdicts};
use crate::support::Sandbox;

fn closed(sandbox: Sandbox, arguments: &[&str]) -> Sandbox {
    let text = sandbox.run(&[&["close"], arguments].concat()).exits(0).stdout;
    sandbox.file("closed.obgg", text)
}

fn node(options: &[&str]) -> Sandbox {
    closed(
        Sandbox::examples(&["ordering.obgg", "ordering.props"]),
        &[&["ordering.obgg", "--entity", "Node"], options].concat(),
    )
}

const SERVICE: &str = "entity Client {
  server: Server
  last: 0..2 = 0
  message Start
  message Reply(value: 1..2)
  rule Ask on Start { send server.Request }
  rule Take on Reply(value) { last := value }
}
entity Server {
  disk: Disk
  message Request
  rule Forward on Request { send disk.Read }
}
entity Disk {
  client: Client
  message Read
  rule Answer on Read { send client.Reply(1) }
}
initial { c = Client { server: s }  s = Server { disk: d }  d = Disk { client: c }  send c.Start }
";

#[test]
fn the_papers_node() {
    let sandbox = node(&[]);
    assert!(
        sandbox
            .read("closed.obgg")
            .contains("// imports: Msg, SndMsg\n// exports: MsgSnd, SndMsg, ProcMsg\n")
    );
    assert_eq!(counts(&sandbox, &["closed.obgg"]), [114, 0]);
    assert_eq!(
        verdicts(&sandbox, &["closed.obgg", "--props", "ordering.props"], &[]),
        ["fails", "fails", "holds"]
    );
}

#[test]
fn a_fixed_driver() {
    // Received, processed, and its delivery consumed.
    assert_eq!(counts(&node(&["--send", "SndMsg(0)"]), &["closed.obgg"]), [4, 0]);
}

#[test]
fn a_free_driver_sends_up_to_the_stated_number() {
    let claims = [
        ["--ctl", "EF node1.seq_s = 2 & EF node1.seq_e = 2"],
        ["--invariant", "node1.seq_s + node1.seq_e <= 2"],
    ];
    assert_eq!(verdicts(&node(&["--messages", "2"]), &["closed.obgg"], &claims), ["holds", "holds"]);
}

#[test]
fn a_stub_gives_every_reply_that_may_come_back() {
    let arguments = ["g.obgg", "--entity", "Client", "--messages", "1"];
    Sandbox::with("g.obgg", SERVICE)
        .run(&[&["close"], &arguments[..]].concat())
        .exits(0)
        .snapshot("obgg", "closed");
    let sandbox =
        closed(Sandbox::with("g.obgg", SERVICE), &["g.obgg", "--entity", "Client", "--send", "Start"]);
    let claims = [["--ltl", "F c.last > 0"], ["--ctl", "EF c.last = 1 & EF c.last = 2"]];
    assert_eq!(verdicts(&sandbox, &["closed.obgg"], &claims), ["holds", "holds"]);
}

#[test]
fn the_rules_of_a_partial_blocks_stubs_are_kept() {
    let partial = "partial Alone {
      c = Client {}
      send c.Start
      stub Server {
        rule Answer on Request {
          send c.Reply(2)
        }
      }
    }";
    let sandbox =
        closed(Sandbox::with("g.obgg", format!("{SERVICE}{partial}")), &["g.obgg", "--entity", "Client"]);
    assert!(sandbox.read("closed.obgg").contains("\n  rule Answer on Request {\n    send c.Reply(2)\n  }\n"));
    assert_eq!(verdicts(&sandbox, &["closed.obgg"], &[["--ltl", "F c.last = 2 & G c.last != 1"]]), ["holds"]);
}

#[test]
fn every_entity_of_the_examples_closes_and_closes_again() {
    let examples = [
        ("ordering.obgg", ["User", "Node"]),
        ("philosophers.obgg", ["Fork", "Philosopher"]),
        ("readers-writers.obgg", ["Store", "Client"]),
        ("workers.obgg", ["Boss", "Worker"]),
    ];
    for (file, entities) in examples {
        for entity in entities {
            let sandbox = closed(Sandbox::examples(&[file]), &[file, "--entity", entity, "--messages", "1"]);
            let again =
                sandbox.run(&["close", "closed.obgg", "--entity", entity, "--messages", "1"]).exits(0).stdout;
            assert_eq!(
                again.lines().take(3).collect::<Vec<_>>(),
                sandbox.read("closed.obgg").lines().take(3).collect::<Vec<_>>()
            );
        }
    }
}

#[test]
fn wrong_requests() {
    let sandbox = Sandbox::with("g.obgg", SERVICE);
    assert!(
        sandbox
            .run(&["close", "g.obgg", "--entity", "Clent"])
            .exits(2)
            .stderr
            .contains("did you mean `Client`?")
    );
    let refusal = sandbox.run(&["close", "g.obgg", "--entity", "Client", "--send", "Reply(3)"]).exits(2);
    assert!(refusal.stderr.contains("3 is outside the range of `value`") && refusal.stdout.is_empty());
}
