//! What atoms mean: numbers, names, collections, instances, and values that are missing.

use super::{example_text, expect};

#[test]
fn arithmetic_is_exact_and_division_rounds_down() {
    expect(
        "a.csv",
        "n,t\n-7,0.1\n-7,80.5\n",
        "",
        &[
            ("holds", "invariant n / 2 = -4 & n % 2 = 1 & n mod -2 = -1 & -n / 2 = 3 & 7 / -2 = -4"),
            ("holds", "invariant abs(n) = 7 & min(n, 0) = n & max(n, t) = t & 1 + 2 * 3 - 4 - 1 = 2"),
            ("holds", "ltl t + 0.2 = 0.30 & t * t = 0.01 & t * 10 = 1"),
            ("holds", "invariant t <= 80.5 & t < 80.51 & t != 80.49 & 0.09 < t & t > n"),
            ("fails", "invariant t < 80.5"),
            ("fails", "invariant t <= 80.49"),
            ("holds", "invariant n < -6.5 & n > -7.5 & n != -7.1 & n = -7.0 & -7.5 <= n & !(-6.5 <= n)"),
            ("holds", "invariant t in 0..81 & n in {-7, 1} & !(n in {1..3})"),
        ],
    );
}

#[test]
fn a_zero_divisor_counts_against_the_property_unless_it_is_guarded() {
    expect(
        "a.csv",
        "d\n2\n0\n",
        "",
        &[
            ("fails", "invariant 4 / d >= 0"),
            ("fails", "invariant !(4 / d < 0)"),
            ("fails", "invariant 4 % d = 9 -> false"),
            ("fails", "ltl !F 4 / d = 9"),
            ("fails", "invariant (4 / d = 2) = (4 / d = 2)"),
            ("holds", "invariant d != 0 -> 4 / d = 2"),
            ("holds", "invariant 4 / d = 2 | d = 0"),
            ("holds", "ltl 4 / d = 2"),
        ],
    );
}

#[test]
fn names_compare_by_their_spelling() {
    let log = "org:resource,mode,wanted,n\nAnn,Safety Mode,idle,1\nBob,idle,idle,\n";
    expect(
        "a.csv",
        log,
        "define resting := idle",
        &[
            ("holds", "ltl \"org:resource\" = Ann & X (Bob = 'org:resource')"),
            ("holds", "ltl mode = \"Safety Mode\" & mode != wanted & X mode = wanted & X mode = resting"),
            ("holds", "invariant mode in {idle, \"Safety Mode\"} & mode != \"crashed\""),
            ("holds", "ltl n = 1 & X (n = \"\" & n != 1 & !(n < 5) & !(n >= 5) & !(n + 1 = 1))"),
            ("holds", "ltl X (prev(n) = 1 & prev(mode) != mode) & X X prev(n) = \"\""),
        ],
    );
}

#[test]
fn an_accent_may_be_typed_either_way() {
    expect(
        "a.csv",
        "state\nn\u{e3}o\n",
        "",
        &[("fails", "invariant state != 'na\u{303}o'"), ("holds", "invariant state = n\u{e3}o")],
    );
}

#[test]
fn sequences_and_events_with_values() {
    expect(
        "a.cspz",
        &example_text("queue.cspz"),
        "",
        &[
            ("holds", "invariant #items <= 3 & size(Queue.items) = items.length"),
            ("fails", "invariant size(items) < 3"),
            ("holds", "ltl items = <> & items = [] & empty(items)"),
            ("holds", "invariant event(put.1) -> last(items) = 1 & 1 in items"),
            ("holds", "invariant event(get.0) -> head(prev(items)) = 0 & tail(prev(items)) = items"),
            ("holds", "invariant event(put) <-> event(put.0) | event(put.1)"),
            ("holds", "invariant items = <0, 1> -> items[0] = 0 & items(2) = 1 & items = [0, 1]"),
            ("fails", "invariant items != <0, 1>"),
            ("fails", "invariant head(items) >= 0"),
        ],
    );
}

#[test]
fn sets_in_the_instances_of_a_spec() {
    expect(
        "a.cspz",
        &example_text("philosophers.cspz"),
        "",
        &[
            ("holds", "invariant Fork(0).holder <= {0, 2} & card(Fork(1).holder) <= 1"),
            ("fails", "invariant Fork(1).holder <= {0, 2}"),
            ("holds", "invariant event(up.1.0) -> Fork(1).holder = {0} & prev(Fork(1).holder) = {}"),
            ("holds", "invariant event(eat.0) -> 0 in inter(Fork(0).holder, Fork(0 + 1).holder)"),
            ("holds", "invariant deadlock -> union(Fork(0).holder, Fork(1).holder) = diff({0..2}, {2})"),
            ("holds", "invariant event(up.2) -> !empty(Fork(2).holder)"),
        ],
    );
}

#[test]
fn tuples_functions_and_tagged_values() {
    let spec = r"
        N == 0 \upto 1
        datatype Packet = Ack | Data.{0..1}
        spec S
          channel go
          channel send : Packet
          main = go -> send.Data.1 -> send.Ack -> STOP
          \begin{schema}{State} pair : N \cross N \\ f : N \pfun N \end{schema}
          \begin{schema}{Init} State' \where pair' = (0, 1) \\ f' = \emptyset \end{schema}
          \begin{schema}{com\_go} \Delta State \where pair' = (1, 0) \\ f' = \{ 0 \mapsto 1 \} \end{schema}
        end_spec";
    expect(
        "a.cspz",
        spec,
        "",
        &[
            ("holds", "ltl pair = (0, 1) & pair.2 = 1 & X pair.1 = 1"),
            ("holds", "ltl f = {} & X (f(0) = 1 & f[0] = 1 & dom(f) = {0} & ran(f) = {1} & #f = 1)"),
            ("fails", "ltl X f(1) >= 0"),
            ("holds", "ltl X X (event(send.Data.1) & !event(send.Data.0) & X event(send.Ack))"),
        ],
    );
}

#[test]
fn an_unknown_value_never_makes_a_property_hold() {
    let chart = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" datamodel="ecmascript">
        <datamodel><data id="x" expr="0"/><data id="y"/></datamodel>
        <state id="a"><transition event="read" target="b"><assign location="x" expr="sensor()"/>
          <assign location="y" expr="other()"/></transition></state>
        <state id="b"/></scxml>"#;
    expect(
        "a.scxml",
        chart,
        "",
        &[
            ("unknown", "invariant x = 0"),
            ("unknown", "invariant x != 5"),
            ("unknown", "ltl !F x = 5"),
            ("unknown", "invariant x != 'failed' & x != true"),
            ("unknown", "invariant In(b) -> y > 3 | y + 1 = 2 | y"),
            ("holds", "invariant In(a) -> x = 0 & y = undefined"),
            ("fails", "invariant x = 1"),
        ],
    );
    expect(
        "a.scxml",
        chart,
        "host \"sensor()\" := any 0..3 -- a reading\nhost \"other\" := unknown",
        &[("holds", "invariant x != 5"), ("fails", "invariant x = 0")],
    );
}

#[test]
fn spins_words_and_a_negated_side_are_read() {
    let chart = r#"<scxml><state id="a"><transition event="go" cond="f()" target="b"/></state><state id="b"/></scxml>"#;
    expect(
        "a.scxml",
        chart,
        "host\u{a0}\"f\"\u{a0}:=\u{a0}true",
        &[
            ("holds", "ltl always (In(a) implies eventually In(b))"),
            ("fails", "ltl always eventually In(a)"),
            ("holds", "ltl In(a) until In(b)"),
            ("holds", "invariant In(a) == !In(b) /\\ (In(a) \\/ In(b))"),
            ("fails", "invariant In(a) != !In(b)"),
        ],
    );
}
