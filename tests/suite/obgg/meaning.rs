//! What grammars mean, on systems that are small enough to count independently.

use super::{counts, verdicts};
use crate::support::Sandbox;

fn grammar(text: &str) -> Sandbox {
    Sandbox::with("g.obgg", text)
}

const PING: &str = "entity Player {
  other: Player
  hits: 0..2 = 0
  message Ping(n: 0..3)
  rule Ping on Ping(n) when n > 0 { hits := hits + 1  send other.Ping(n - 1) }
}
initial { a = Player { other: b }  b = Player { other: a }  send a.Ping(2) }
";

#[test]
fn a_rule_takes_one_message_and_acts_at_once() {
    grammar(PING).run(&["obgg", "g.obgg", "--to", "ir"]).exits(0).snapshot("obgg", "ping");
    let swap = grammar(
        "entity E { x: 0..1  y: 0..1  seen: 0..1 = 0  message Go  message Tell(v: 0..1)
           rule Swap on Go { x := y  y := x  send self.Tell(y) }
           rule Hear on Tell(v) { seen := v } }
         initial { e = E { x: 0, y: 1 }  send e.Go }",
    );
    assert_eq!(
        verdicts(&swap, &["g.obgg"], &[["--ltl", "F (end & e.x = 1 & e.y = 0 & e.seen = 1)"]]),
        ["holds"]
    );
}

#[test]
fn a_message_that_no_rule_takes_is_a_deadlock() {
    grammar(PING).run(&["check", "g.obgg"]).exits(1).snapshot("obgg", "deadlock");
    let claims =
        [["--ltl", "X event(a.Ping.2) & X X event(b.Ping)"], ["--invariant", "event(a.Ping) -> b.hits = 0"]];
    assert_eq!(verdicts(&grammar(PING), &["g.obgg"], &claims), ["holds", "holds"]);
}

#[test]
fn the_order_of_sending_does_not_split_states() {
    let text = "entity E { message Go  message M(a: bool, b: 0..1)
        rule One on Go { send self.M(true, 0)  send self.M(false, 1) }
        rule Other on Go { send self.M(false, 1)  send self.M(true, 0) }
        rule Take on M(_, _) {} }
      initial { e = E {}  send e.Go }";
    assert_eq!(counts(&grammar(text), &["g.obgg"]), [5, 0]);
}

#[test]
fn any_chooses_freely() {
    let text = "type Colour = red | green
      enum Light { off, green, on }
      entity E { n: 0..9  c: Colour  type: Light = green  message Go
        rule Pick on Go { let k = any 0..n  n := k + k  c := any Colour  type := on } }
      initial { e = E { n: any 1..2, c: green }  send e.Go }";
    assert_eq!(counts(&grammar(text), &["g.obgg"]), [2 + 3 * 2, 0]);
}

#[test]
fn references_travel_in_messages() {
    let text = "entity Cell { next: Cell  hit: bool = false  message Link(to: Cell)  message Hit
        rule Link on Link(to) { next := to  send next.Hit }
        rule Hit on Hit { hit := true } }
      initial { a = Cell { next: b }  b = Cell { next: b }  c = Cell { next: c }  send a.Link(c) }";
    let claims = [["--ltl", "F G (b.hit & a.next = c)"], ["--invariant", "!c.hit"]];
    assert_eq!(verdicts(&grammar(text), &["g.obgg"], &claims), ["holds", "holds"]);
}

#[test]
fn division_rounds_down() {
    let text = "const K = -7 / 2
      entity E { x: -9..9  q: -9..9 = 0  r: -9..9 = K  message Go  rule Go on Go { q := x / 2  r := x % 2 } }
      initial { e = E { x: -7 }  send e.Go }";
    assert_eq!(
        verdicts(&grammar(text), &["g.obgg"], &[["--ltl", "e.r = -4 & X (e.q = -4 & e.r = 1)"]]),
        ["holds"]
    );
}

#[test]
fn faults_name_their_place() {
    let faults = [
        ("x := x + 2", "`e.x` leaves its range, 0..1"),
        ("send self.M(x - 1)", "the argument `v` of `M` leaves its range, 0..1"),
        ("x := 1 / x", "division by zero"),
        ("let made = new E { x: x + 2 }", "`x` of a new `E` leaves its range"),
        ("x := any 1..x", "empty range"),
    ];
    for (body, message) in faults {
        let text = format!(
            "entity E {{ x: 0..1  message M(v: 0..1)\nrule R on M(v) {{\n{body} }} }}\ninitial {{ e = E {{ x: 0 }}  send e.M(0) }}"
        );
        let report = grammar(&text).run(&["check", "g.obgg"]).exits(1).stdout;
        assert!(report.contains(message) && report.contains("g.obgg:3"), "{report}");
    }
}

#[test]
fn messages_that_multiply_are_a_limit() {
    let sandbox = grammar(
        "entity E { message Split  rule R on Split { send self.Split  send self.Split } }\ninitial { e = E {}  send e.Split }",
    );
    for size in [&[][..], &["--size", "Split=20"], &["--size", "e.Split=3"]] {
        let report = sandbox.run(&[&["check", "g.obgg"], size].concat()).exits(3).stdout;
        assert!(report.contains("`e.Split`") && report.contains("--size"), "{report}");
    }
}

fn chain(guard: &str) -> Sandbox {
    grammar(&format!(
        "entity Cell {{ n: 0..20  message Grow  rule Grow on Grow {{ let next = new Cell {{ n: (n + 1) % 21 }}  send next.Go }}
           message Go  rule Go on Go when {guard} {{ send self.Grow }}  rule Stop on Go when !({guard}) {{}} }}
         initial {{ first = Cell {{ n: 0 }}  send first.Grow }}"
    ))
}

#[test]
fn pools_are_sized_for_the_user() {
    assert_eq!(counts(&chain("n < 11"), &["g.obgg"]), [23, 0]);
    assert!(
        chain("n < 11")
            .run(&["check", "g.obgg", "--size", "Cell=10"])
            .exits(3)
            .stdout
            .contains("--size Cell=10")
    );
    assert!(chain("true").run(&["check", "g.obgg"]).exits(3).stdout.contains("`Cell` needs more objects"));
}

#[test]
fn objects_of_one_rule_may_refer_to_each_other() {
    let text = "entity Twin { other: Twin  woken: bool = false  message Wake  rule Wake on Wake { woken := true } 
        message Tell  rule Tell on Tell { send other.Wake } }
      entity Maker { message Go  rule Go on Go { let a = new Twin { other: b }  let b = new Twin { other: a }  send a.Tell } }
      initial { m = Maker {}  send m.Go  send m.Go }";
    let claim = ["--ltl", "F G (Twin2.woken & Twin4.woken & !Twin1.woken & Twin3.other = Twin4)"];
    assert_eq!(verdicts(&grammar(text), &["g.obgg"], &[claim]), ["holds"]);
}

#[test]
fn a_stub_replies_as_its_block_says() {
    let system = |target| {
        grammar(&format!(
            "entity Client {{ server: Server  got: 0..3 = 0  message Start  message Reply(v: 1..3)
               rule Ask on Start {{ send server.Ask(self)  send server.Log }}  rule Take on Reply(v) {{ got := v }} }}
             entity Server {{ client: Client  message Ask(by: Client)  message Log  rule A on Ask(by) {{}}  rule L on Log {{}} }}
             partial Alone {{ c = Client {{}}  send c.Start  stub Server {{ rule Answer on Ask(by) {{ send {target}.Reply(any 1..2) }} }} }}"
        ))
    };
    for target in ["by", "c", "client"] {
        assert_eq!(counts(&system(target), &["g.obgg", "--main", "Alone"]), [1 + 5 * 2, 0]);
    }
}

#[test]
fn an_assumption_that_no_run_satisfies_is_not_a_pass() {
    let claim = "assume F a.hits = 2 guarantee G b.hits = 0";
    let report = grammar(PING).run(&["check", "g.obgg", "--ltl", claim]).exits(3).stdout;
    assert!(report.contains("no run satisfies the assumption"), "{report}");
}

#[test]
fn objects_that_multiply_are_a_limit() {
    let text = "entity E { message M(p: E)  rule R on M(p) { let a = new E {}  let b = new E {}  send a.M(self)  send b.M(a) } }
      initial { e = E {}  send e.M(e) }";
    assert!(grammar(text).run(&["check", "g.obgg"]).exits(3).stdout.contains("--size E=4"));
}

#[test]
fn wide_arguments_cost_only_what_is_sent() {
    let text = "entity E { message M(v: 0..60000, w: -999..999)
        rule Next on M(v, w) when v < 20 { send self.M(v + 1, -w) }  rule Stop on M(v, w) when v == 20 {} }
      initial { e = E {}  send e.M(0, 1) }";
    assert_eq!(counts(&grammar(text), &["g.obgg"]), [22, 0]);
}
