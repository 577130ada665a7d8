//! The Z toolkit, against values worked out from its definitions, on each way in which a value may be held.

use super::{run, schema, zed};

/// Each fact is the precondition of one operation and its negation of another, so exactly half are enabled.
#[track_caller]
fn all_true(facts: &str) {
    let facts: Vec<&str> = facts.lines().map(str::trim).filter(|fact| !fact.is_empty()).collect();
    let mut text = zed(r"C ::= red | green | blue \\ T ::= leaf | node \ldata 0 \upto 3 \rdata");
    text += r"\begin{axdef} fact : \nat \fun \nat \\ double : \num \fun \num \\ \_ \near \_ : \num \rel \num \where
        fact(0) = 1 \\ \forall n : \nat_1 @ fact(n) = n * fact(n - 1) \\ double = (\lambda n : \num @ 2 * n) \\
        \forall a, b : \num @ a \near b \iff a - b \in -1 \upto 1 \end{axdef}";
    text += &schema("Point", r"x, y : 0 \upto 3", "x < y");
    text += &schema(
        "State",
        r"s : \seq (0 \upto 3); f : C \pfun 0 \upto 9; g : C \pfun C; r : 0 \upto 3 \rel 0 \upto 3; b : \bag C; n : -7 \upto 7; p : Point",
        r"\# s \leq 3",
    );
    text += &schema(
        "Init",
        "State",
        r"s = \langle 3, 1, 3 \rangle; f = \{ red \mapsto 5, green \mapsto 7 \}; g = \{ red \mapsto blue \}
          \\ r = \{ (0, 1), (1, 2), (1, 3) \}; b = \lbag red, red, blue \rbag; n = -7; p = \lblot x == 1, y == 2 \rblot",
    );
    for (index, fact) in facts.iter().enumerate() {
        text += &schema(&format!("Yes{index}"), r"\Xi State", fact);
        text += &schema(&format!("No{index}"), r"\Xi State", &format!(r"\lnot ({fact})"));
    }
    let outcome =
        run("a.tex", &format!("%%inrel \\near\n{text}"), "check", &["--json", "--invariant", "!deadlock"]);
    let report = outcome.json();
    let never_enabled = report["findings"].to_string();
    for (index, fact) in facts.iter().enumerate() {
        let enabled = |name: &str| !never_enabled.contains(&format!("`{name}{index}`"));
        assert!(enabled("Yes") && !enabled("No"), "{fact}\n{never_enabled}\n{}", report["errors"]);
    }
    outcome.exits(0);
}

#[test]
fn numbers_and_sets() {
    all_true(
        r"n \div 2 = -4 \land n \mod 2 = 1 \land 7 \div (n + 5) = -4 \land 7 \mod (n + 5) = -1
          n < 0 \leq 0 < - n \land succ~n = -6
          min (\ran s) = 1 \land max (\ran f) = 7
          \ran s \cup \{ 0 \} = \{ 0, 1, 3 \} \land \ran s \cap \nat_1 = \{ 1, 3 \} \land \ran s \setminus \{ 1 \} \subset \ran s
          \bigcup \{ \dom r, \ran r \} = 0 \upto 3 \land \bigcap \{ \dom r, \ran r \} = \{ 1 \}
          \# (\power (\ran s)) = 4 \land \# (\dom f \cross C) = 6 \land \dom f \in \power_1 C
          \{ i : \dom s | s(i) = 3 @ i * 2 \} = \{ 2, 6 \}
          (\mu i : \nat | i + n = 0) = 7 \land (\LET k == n + 1 @ k * k) = 36
          (\exists_1 i : \dom s @ s~i = 1) \land \lnot (\exists_1 i : \dom s @ s~i = 3)
          \forall n : 0 \upto n + 8 @ n < 2
          \IF n > 0 \THEN 1 \div 0 \ELSE 2 = 2",
    );
}

#[test]
fn relations_and_functions() {
    all_true(
        r"f(green) = 7 \land g~red = blue \land r(0) = 1 \land \dom f = \{ red, green \} \land \# f = 2
          f \oplus \{ red \mapsto 0 \} = \{ (red, 0), (green, 7) \} \land g \oplus \{ red \mapsto red \} = \id \{ red \}
          \{ red \} \ndres f = f \rres \{ 7 \} \land \{ red \} \dres f = f \nrres \{ 7 \}
          \{ 1 \} \dres r = r \nrres \{ 1 \} \land \{ 1 \} \ndres r = r \rres \{ 1 \}
          r \limg \{ 1 \} \rimg = \{ 2, 3 \} \land f \inv \limg \{ 5 \} \rimg = \{ red \}
          r \comp r = \{ (0, 2), (0, 3) \} \land r^{2} = r \circ r \land s \comp r = \{ (2, 2), (2, 3) \}
          r \plus = r \cup \{ (0, 2), (0, 3) \} \land (9, 9) \in r \star \land r \star \limg \{ 1 \} \rimg = 1 \upto 3
          f \in C \pinj \nat \land f \notin C \fun \nat \land r \notin \nat \pfun \nat \land r \inv \in 1 \upto 3 \surj 0 \upto 1
          first (n, 1) = n \land (n, 1, 2).3 = 2
          double~n = -14 \land n \near -6 \land \lnot n \near 0
          fact(3) = 6
          node(s(2)) \in \ran node \land (node \inv)(node(s(1))) = 3 \land \# T = 5
          p.x + p.y = 3 \land \# Point = 6 \land (\exists Point @ \theta Point = p \land x = 1)",
    );
}

#[test]
fn sequences_and_bags() {
    all_true(
        r"head~s = 3 \land last~(front~s) = 1 \land tail~s = \langle 1, 3 \rangle \land rev~(tail~s) = front~s
          s = \{ 1 \mapsto 3, 2 \mapsto 1, 3 \mapsto 3 \} \land s \oplus \{ 2 \mapsto 0 \} = \langle 3, 0, 3 \rangle
          s \filter \{ 3 \} = \{ 1, 3 \} \extract s \land squash (\{ 1 \} \ndres s) = tail~s \land (1 \upto 2) \dres s = front~s
          \dcat \langle s, \langle \rangle, tail~s \rangle = s \cat \langle 1, 3 \rangle
          front~s \prefix s \land tail~s \suffix s \land \langle 1 \rangle \inseq s \land \lnot tail~s \prefix s
          s \in \seq_1 \nat \land s \notin \iseq \nat \land tail~s \in \iseq \nat
          \langle \dom f, \{ blue \} \rangle \partition C \land \lnot \disjoint \langle \dom f, \dom g \rangle
          count~b~red = 2 \land b \bcount green = 0 \land blue \inbag b \land items~s = \{ 3 \mapsto 2, 1 \mapsto 1 \}
          b \uplus \lbag blue \rbag = 2 \otimes \lbag red, blue \rbag \land b \uminus \lbag blue, blue \rbag = \lbag red, red \rbag
          \lbag red \rbag \subbageq b \land \lnot b \subbageq \lbag red, blue \rbag",
    );
}
