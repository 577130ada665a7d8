//! `check --report`.

use serde_json::{Value, json};

use super::browser::evaluate;
use super::geometry::Picture;
use super::{MARKUP, chart};
use crate::support::Sandbox;

#[track_caller]
fn page(sandbox: &Sandbox, arguments: &[&str], code: i32) -> String {
    sandbox.run(&[&["check", "--report", "out.html"], arguments].concat()).exits(code);
    sandbox.read("out.html")
}

fn data(page: &str) -> Value {
    let (_, rest) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn pictures(page: &str) -> Vec<&str> {
    page.split("<figure hidden>").skip(1).map(|rest| rest.split_once("</figure>").unwrap().0).collect()
}

#[test]
fn the_page_has_every_verdict_and_needs_no_other_file() {
    let arguments = ["database.scxml", "--invariant", "In(A) | In(F)", "--invariant", "!In(T12)"];
    let page = page(&Sandbox::examples(&arguments[..1]), &arguments, 1);
    assert!(page.contains(">holds</span> <strong>p1</strong><code>In(A) | In(F)</code></li>"));
    assert!(page.contains(">fails</span> <strong>p2</strong><code>!In(T12)</code><button"));
    for reference in ["src=", "href=", "url(", "@import", "https:"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn a_log_run_has_its_lines_and_its_path_in_the_graph() {
    let sandbox = Sandbox::examples(&["wiper-faulty.csv", "wiper.props"]);
    let data = data(&page(&sandbox, &["wiper-faulty.csv", "wiper.props"], 1));
    let steps = &data["runs"][0]["steps"];
    assert_eq!([&steps[0]["source"]["line"], &steps[1]["source"]["line"]], [20, 21]);
    assert_eq!(data["sources"][0][1]["21"], sandbox.read("wiper-faulty.csv").lines().nth(20).unwrap());
    // A node, and the arrow to it.
    assert_eq!(steps[1]["lit"].as_array().unwrap().len(), 2);
}

#[test]
fn a_sequence_chart_joins_each_message_to_the_step_that_takes_it() {
    let grammar = "entity A { peer: A  n: 0..2  message Go  message Put(k: 1..2)\n\
                     rule Start on Go { send peer.Put(1) send peer.Put(2) }\n\
                     rule Take on Put(k) when k + n == 2 || k == 1 && n == 2 { n := k } }\n\
                   initial { a = A { peer: b, n: 0 } b = A { peer: a, n: 0 } send a.Go }";
    let page = page(&Sandbox::with("g.obgg", grammar), &["g.obgg", "--invariant", "b.n != 1"], 1);
    let svg = pictures(&page)[data(&page)["runs"][0]["picture"].as_u64().unwrap() as usize];
    let picture = Picture::read(svg);
    picture.assert_tidy(svg);
    let lines: Vec<_> = picture.shapes.iter().map(|shape| shape.lines.join(" on ")).collect();
    assert_eq!(lines, ["1. a.Start on Go", "2. b.Take on Put(2)", "3. b.Take on Put(1)"]);
    let expected = ["-Go-> 1. a.Start", "1. a.Start -Put(1)-> 3. b.Take", "1. a.Start -Put(2)-> 2. b.Take"];
    assert_eq!(Vec::from_iter(picture.connections()), expected);
}

#[test]
fn the_systems_graph_is_not_shown_for_the_run_of_another_process() {
    let script = "channel a, b\nSystem = a -> b -> STOP\nOther = a -> STOP\n\
                  assert System :[deadlock free]\nassert Other :[deadlock free]\n";
    let data = data(&page(&Sandbox::with("s.csp", script), &["s.csp"], 1));
    assert_eq!([&data["runs"][0]["picture"], &data["runs"][1]["picture"]], [&json!(0), &json!(null)]);
}

#[test]
fn a_long_run_keeps_both_its_ends() {
    let counter = r#"<datamodel><data id="n" expr="0"/></datamodel>
        <state id="s"><transition event="up" cond="n &lt; 2500"><assign location="n" expr="n + 1"/></transition></state>"#;
    let data =
        data(&page(&Sandbox::with("m.scxml", chart(counter)), &["m.scxml", "--invariant", "n < 2500"], 1));
    let run = &data["runs"][0];
    assert_eq!([&run["steps"][999]["number"], &run["steps"][1000]["number"]], [999, 1501]);
    assert_eq!(run["steps"][1999]["values"], json!([["n", "2500"]]));
    assert!(run["notes"].to_string().contains("501 steps in the middle"));
}

const HELPERS: &str = "
    const texts = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility()).map((it) => it.textContent);
    const press = (key) => document.dispatchEvent(new KeyboardEvent('keydown', { key }));
    const click = (selector) => document.querySelector(selector).click();
    const view = () => [texts('#position')[0], texts('.node.lit text').join(), texts('.arrow.lit text').join()];";

#[test]
#[ignore = "needs Chromium"]
fn browser_steps_through_runs_with_buttons_and_keys() {
    let arguments = ["database.scxml", "--invariant", "!In(T12)", "--ltl", "F In(F) | F In(T1)"];
    let page = page(&Sandbox::examples(&arguments[..1]), &arguments, 1);
    let script = "
        const seen = [view()];
        click('#next'); seen.push(view());
        press('ArrowRight'); seen.push(view(), texts('#source h3, #source .lit td:last-child').map((text) => text.trim()));
        press('ArrowRight'); press('ArrowLeft'); seen.push(view());
        press('Home'); seen.push(view());
        click('#steps tr:last-child'); seen.push(view());
        click('[data-run=\"1\"]'); press('End');
        const round = [1, 2, 3].map(() => { click('#next'); return view()[1]; });
        return [...seen, round.sort()];";
    let (start, first, second) = (
        ["step 0 of 2", "A,W", ""],
        ["step 1 of 2", "A,T1,T11", "add"],
        ["step 2 of 2", "A,T1,T12", "lambda1"],
    );
    let source = ["database.scxml:15", r#"<transition event="lambda1" target="T12"/>"#];
    let round = ["A,T2,T21", "A,T2,T22", "A,W"];
    assert_eq!(
        evaluate(&page, &format!("{HELPERS}{script}")),
        json!([start, first, second, source, first, start, second, round])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_variables_beside_a_sequence_chart() {
    let arguments = ["ordering.obgg", "--main", "Reordering", "--invariant", "node1.seq_rp != 3"];
    let page = page(&Sandbox::examples(&arguments[..1]), &arguments, 1);
    let script =
        "press('End'); const changed = texts('#variables .lit td'); return [view()[1], changed.slice(0, 2)];";
    assert_eq!(
        evaluate(&page, &format!("{HELPERS}{script}")),
        json!(["1. node1.Receive,SndMsg(3)", ["node1.seq_rp", "3"]])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn browser_shows_names_as_text() {
    let page = page(&Sandbox::with("m.scxml", MARKUP), &["m.scxml"], 1);
    let script = "press('End');
        return [document.querySelectorAll('b, i, img').length, texts('#steps td:not(:first-child)'), texts('#source .lit').length];";
    let steps = ["(start)", "In(</script><img/src=x>)", "go<i>", r#"In(a"];x\N&lt;)"#];
    assert_eq!(evaluate(&page, &format!("{HELPERS}{script}")), json!([0, steps, 1]));
}
