//! Z documents with no CSP part.

use super::{counts, run, schema, zed};
use crate::support::{Sandbox, suite};

/// A counter over 0..3 that starts at 0, with these paragraphs after it.
fn counter(rest: &str) -> String {
    schema("S", r"n : \nat", r"n \leq 3") + &schema("InitS", "S'", "n' = 0") + rest
}

fn exit_code(text: &str, options: &[&str]) -> i32 {
    run("a.tex", text, "check", &[options, &["--invariant", "true"]].concat()).code
}

/// Each case gives paragraphs that follow the operation `Up`, with the states and transitions of the whole.
fn assert_counts_beside_up(cases: &[(&str, (u64, u64))]) {
    let up = schema("Up", r"\Delta S", "n' = n + 1");
    for &(paragraphs, expected) in cases {
        assert_eq!(
            counts("a.tex", &counter(&(up.clone() + &zed(paragraphs))), &[]),
            expected,
            "{paragraphs}"
        );
    }
}

#[test]
fn latex_may_be_written_in_many_ways() {
    let plain = counter(&schema("Up", r"\Delta S \\ by\_how? : 1 \upto 2", r"n' = n + by\_how?"));
    let dressed = r"\documentclass{article}\usepackage{zed-csp}
        \newcommand{\bz}{\begin{zed}}
        \begin{document} 100\% prose, with \verb|\begin{zed}| in it. % \begin{schema}{Gone}
        \begin{zsection} \SECTION a \parents standard\_toolkit \end{zsection}
        \begin{schema}{S} n : \mathbb{N} % a comment
        \ST n \le 3 \\ \end{schema}
        \begin{verbatim} \begin{zed} nonsense \end{zed} \end{verbatim}
        \begin{zed} InitS ~~\defs~~ [\, S~' | n' = 0 \,]. \end{zed}
        \begin{theorem}{ok} \exists S' @ InitS \end{theorem}
        \begin{schema}{Up} \Delta S; \mathit{by_how}? : 1 .. 2 \where
          n' = \\[2mm] \t1 n \\ \quad + by\_how? \also n \not= 9 \land \\ n \not\in \emptyset \end{schema}
        \end{document} \begin{zed} nonsense \end{zed}";
    assert_eq!(counts("a.tex", &plain, &[]), (4, 5));
    assert_eq!(counts("a.tex", dressed, &[]), (4, 5));
    assert_eq!(counts("a.tex", &format!("\u{feff}{}", dressed.replace('\n', "\r\n")), &[]), (4, 5));
}

#[test]
fn the_schema_calculus_builds_operations() {
    let cases = [
        (r"Two \defs Up \semi Up", (4, 5)),
        (r"Total \defs Up \lor [\Xi S | \lnot \pre Up]", (4, 4)),
        (r"Down \defs Up[n'/n, n/n'] \\ Any \defs Down \lor Up", (4, 6)),
        (
            r"Jump \defs [\Delta S; k? : 2 \upto 3 | n' = k?] \hide (k?) \\ Both \defs Jump \land \lnot Up",
            (4, 17),
        ),
        (
            r"Tell \defs [\Xi S; v! : \nat | v! = n] \\ Set \defs [k! : \nat | k! = 2] \pipe [\Delta S; k? : \nat | n' = k?] \lor Up \land [| false]",
            (4, 11),
        ),
    ];
    assert_counts_beside_up(&cases);
}

#[test]
fn an_operation_is_left_out_only_if_no_change_of_state_is_lost() {
    let cases = [
        // `Up` alone goes beyond what is built from it.
        (r"Low \defs [Up | n = 0]", (4, 4)),
        (r"Told \defs Up \land [r! : \nat | r! = 7] \lor [\Xi S; r! : \nat | n = 3 \land r! = 0]", (4, 4)),
        (r"Frame \defs \Delta S \\ Zero \defs [Frame | n = 3 \land n' = 0]", (4, 4)),
        (r"Full \defs [\Xi S | n = 3] \\ Never \defs [Full | n = 0]", (4, 3)),
        (r"Back \defs [\Delta S; old : \nat | old = n = 3 \land n' = old - 2]", (4, 4)),
    ];
    assert_counts_beside_up(&cases);
}

#[test]
fn the_state_is_the_one_that_is_initialised() {
    let text = zed(r"A \defs [a : 0 \upto 2] \\ B \defs [b : 0 \upto 1] \\ S \defs A \land B \\
        InitialiseAll \defs [\Delta S | a' = b' = 0] \\ Up \defs [\Delta A | a' = a + 1] \\
        Look \defs [\Xi B | b = 1]");
    assert_eq!(counts("a.tex", &text, &[]), (3, 2));
}

#[test]
fn macros_are_expanded_and_false_branches_skipped() {
    let text = r"\newcommand{\dom}{\mathop{\rm dom}} \def\top{3} \def\same#1{#1} \newcommand*\St{\mathit{S}}
        \newcommand{\inc}[2][1]{#2' = #2 + #1} \newcommand{\most}{\hat{n}_{\mathrm{max}}}
        \iffalse $\finset X$ \ifx a \fi \begin{zed} Jump \defs [\Delta S | n' = 0] \end{zed} \fi"
        .to_owned()
        + &zed(r"\most == \top \\ \St \defs [n : 0 \upto \most] \\ Init \defs [\St' | n' = 0] \\
            One \defs [\Delta \St | \inc{n} \land n \in \dom \{ 0 \mapsto 0 \}] \\ Two \defs [\Delta S | \inc[\same{\same 2}] n]");
    assert_eq!(counts("a.tex", &text, &[]), (4, 3));
}

#[test]
fn bounds_pass_through_sets_and_the_values_of_functions() {
    let bank = |state: &str, rest: &str| {
        zed(&format!(
            r"A ::= a \\ S \defs [{state}] \\ Init \defs [S | f = \{{ a \mapsto 0 \}}] \\
              Pay \defs [\Delta S; k? : \nat_1 | f' = f \oplus \{{ a \mapsto f~a + k? \}} {rest}]"
        ))
    };
    let banks = [
        bank(r"f : A \fun 0 \upto 10", ""),
        bank(r"f : A \fun \nat | \forall x : A @ f~x \leq 10", ""),
        bank(r"f : A \pfun \nat | \forall x : \ran f @ x < 11", ""),
        bank(r"f : A \pfun \nat; d : \power A | d = \dom f \land (\forall x : d @ f(x) \leq 10)", ""),
    ];
    for text in banks {
        assert_eq!((counts("a.tex", &text, &[]), exit_code(&text, &[])), ((11, 55), 0), "{text}");
    }
    let set = zed(r"S \defs [s : \power (8 \upto 9)] \\ Init \defs [S | s = \{\}] \\
        Add \defs [\Delta S; k? : \nat | s' = s \cup \{ k? \}]");
    assert_eq!((counts("a.tex", &set, &[]), exit_code(&set, &[])), ((4, 8), 0));
    // Only one value is bounded here, so the other still grows.
    let partly = zed(r"A ::= a | b \\ S \defs [f : A \fun \nat | \forall x : \{ a \} @ f~x \leq 1] \\
        Init \defs [S | f = A \cross \{ 0 \}] \\ Up \defs [\Delta S; k? : 5 \upto 6 | f' = f \oplus \{ b \mapsto k? \}]");
    assert_eq!(counts("a.tex", &partly, &[]), (3, 6));
}

#[test]
fn an_operation_is_promoted_through_theta() {
    let text = zed(r"[ID] \\ Local \defs [v : 0 \upto 1] \\ Global \defs [all : ID \fun Local]")
        + &zed(
            r"Init \defs [Global | \forall i : ID @ (all~i).v = 0] \\ Set \defs [\Delta Local | v = 0 \land v' = 1]",
        )
        + &schema(
            r"\Phi Local",
            r"\Delta Global; \Delta Local; i? : ID",
            r"\theta Local = all~i? \\ all' = all \oplus \{ i? \mapsto \theta Local' \}",
        )
        + &zed(r"SetOne \defs \exists \Delta Local @ \Phi Local \land Set");
    assert_eq!(counts("a.tex", &text, &[]), (8, 12));
}

#[test]
fn generic_schemas_are_instantiated() {
    let text = zed(
        r"Stack[X] == [items : \seq X | \# items \leq 2] \\ S == Stack[0 \upto 1] \\ Init == [S | items = \emptyset]",
    ) + r"\begin{schema}{Push}[X] \Delta Stack[X]; x? : X \where items' = \langle x? \rangle \cat items \end{schema}"
        + &zed(r"PushBit == Push[0 \upto 1] \land \Delta S");
    assert_eq!(counts("a.tex", &text, &[]), (7, 6));
}

#[test]
fn a_free_variable_takes_any_value_and_the_invariant_blocks() {
    assert_eq!(counts("a.tex", &counter(&schema("Any", r"\Delta S", "n' > n")), &[]), (4, 6));
}

#[test]
fn a_false_conjunct_wins_over_an_undefined_one_in_any_order() {
    for predicate in
        [r"n' = 3 \div n \\ n > 0", r"n > 0 \\ n' = 3 \div n", r"3 \div n = 1 \\ n' = n \\ n' > 1"]
    {
        assert_eq!(exit_code(&counter(&schema("Op", r"\Delta S", predicate)), &[]), 0, "{predicate}");
    }
    assert_eq!(exit_code(&counter(&schema("Op", r"\Delta S", r"n' = 3 \div n \\ n < 2")), &[]), 1);
}

#[test]
fn an_infinite_choice_is_narrowed_or_else_is_a_limit() {
    let operation = |predicate| counter(&schema("Op", r"\Delta S; k? : \nat", predicate));
    assert_eq!(counts("a.tex", &operation(r"n' = n + k?"), &[]), (4, 10));
    assert_eq!(counts("a.tex", &operation(r"k? \leq 20 \\ n' = k? \div 20"), &[]), (2, 42));
    let open = operation(r"k? * k? = 400 \\ n' = 1");
    assert_eq!(exit_code(&open, &[]), 3);
    assert_eq!(counts("a.tex", &open, &["--bound", "k=0..30"]), (2, 2));
    assert_eq!(exit_code(&operation(r"n > 0 \\ n' = k? \mod 2"), &[]), 0);
}

#[test]
fn a_loose_constant_takes_each_of_its_values() {
    let text = r"\begin{axdef} top : \nat \where top \leq 2 \end{axdef}".to_owned()
        + &counter(&schema("Up", r"\Delta S", r"n < top \\ n' = n + 1"));
    assert_eq!(counts("a.tex", &text, &[]), (6, 3));
    assert_eq!(counts("a.tex", &text, &["--bound", "top=2..2"]), (3, 2));
}

#[test]
fn a_function_may_be_given_point_by_point() {
    let text = zed("[ID]")
        + &schema("S", r"f : ID \fun \nat", r"\forall i : ID @ f~i \leq 21")
        + &schema("Init", "S", r"\forall i : ID @ f~i = 20")
        + &schema("Up", r"\Delta S; i? : ID", r"f'~i? = f~i? + 1 \\ \forall j : ID | j \neq i? @ f'~j = f~j");
    assert_eq!(counts("a.tex", &text, &[]), (8, 12));
    assert_eq!(exit_code(&text, &[]), 0);
    let ir = run("a.tex", &text, "csp_z", &["--to", "ir"]).exits(0).stdout;
    assert!(!ir.contains("f' in"), "{ir}");
    let gap = text + &schema("Gap", r"\Delta S; i? : ID", "f'~i? = 0");
    assert_eq!(exit_code(&gap, &["--size", "ID=5"]), 3);
}

#[test]
fn a_sequence_that_is_put_in_is_no_longer_than_the_room_for_it() {
    let text = schema("S", r"s : \seq \{ 0 \}", r"\# s \leq 5")
        + &schema("Init", "S", r"s = \langle \rangle")
        + &schema("Add", r"\Delta S; t? : \seq \{ 0 \}", r"s' = s \cat t?");
    assert_eq!((counts("a.tex", &text, &[]), exit_code(&text, &[])), ((6, 21), 0));
}

#[test]
fn the_tail_of_a_sequence_of_one_is_still_a_relation() {
    let text =
        zed(r"S \defs [s : \seq (0 \upto 1) | \# s \leq 1] \\ Init \defs [S | s = \langle 1 \rangle] \\
        Op \defs [\Delta S | s' = (tail~s) \rres \{ v : \nat | v > 0 \}]");
    // The second step takes the tail of nothing.
    assert_eq!(exit_code(&text, &[]), 1);
}

#[test]
fn a_recursive_function_is_applied_to_the_state() {
    let text = r"\begin{axdef} sum : \seq \nat \fun \nat \where sum \langle \rangle = 0 \\
        \forall x : \nat; s : \seq \nat @ sum (\langle x \rangle \cat s) = x + sum~s \end{axdef}"
        .to_owned()
        + &schema("S", r"s : \seq (0 \upto 2)", r"\# s \leq 3 \land sum~s \leq 4")
        + &schema("Init", "S", r"s = \langle \rangle")
        + &schema("Add", r"\Delta S; x? : 0 \upto 2", r"s' = s \cat \langle x? \rangle");
    // Of the 40 sequences, one sums to 6 and three to 5.
    assert_eq!(counts("a.tex", &text, &[]), (36, 35));
}

#[test]
fn an_initial_schema_may_have_cases() {
    let text = schema("S", r"m, n : \nat", "true")
        + &schema("Init", "S'", r"m' = 20 \land n' \in 1 \upto 2 \lor n' = 30 \land m' = n' + 1")
        + &schema("Look", r"\Xi S", "true");
    assert_eq!(counts("a.tex", &text, &[]), (3, 3));
}

#[test]
fn options_settle_the_state_the_start_and_the_operations() {
    let text = counter(&zed(
        r"Up \defs [\Delta S | n' = n + 1] \\ Two \defs Up \semi Up \\ Late \defs [S' | n' = 2] \\
          T \defs [b : 0 \upto 1] \\ InitT \defs [T | b = 0] \\ Flip \defs [\Delta T | b' \neq b]",
    ));
    run("a.tex", &text, "stats", &[]).exits(2);
    assert_eq!(counts("a.tex", &text, &["--state", "T"]), (2, 2));
    assert_eq!(counts("a.tex", &text, &["--init", "Late", "--operations", "Up"]), (2, 1));
}

#[test]
fn a_document_is_solved_into_rules() {
    Sandbox::examples(&["library.tex"])
        .run(&["csp_z", "library.tex", "--to", "ir"])
        .exits(0)
        .snapshot("csp_z", "library");
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_birthday_book_has_the_states_that_prob_finds() {
    let book = suite("z/community-z-users+czt/birthdaybook.tex");
    let stats = Sandbox::default().run(&[
        "stats",
        book.to_str().unwrap(),
        "--size",
        "NAME=5",
        "--size",
        "DATE=6",
        "--json",
    ]);
    assert_eq!(stats.exits(0).json()["states"], 16_807);
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_documents_translate_or_name_their_fault() {
    let index = std::fs::read_to_string(suite("z/INDEX.tsv")).unwrap();
    for file in index.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let outcome = Sandbox::default().run(&["csp_z", suite("z").join(file).to_str().unwrap()]);
        match file.rsplit('/').next().unwrap() {
            // It has two type errors, on purpose.
            "example.tex" => assert_eq!(outcome.exits(2).stderr.matches("error[Z002]").count(), 2),
            "tut.tex" => assert!(outcome.exits(2).stderr.contains("--state")),
            "Sched.tex" => assert!(outcome.exits(2).stderr.contains("`--")),
            _ => drop(outcome.exits(0)),
        }
    }
}
