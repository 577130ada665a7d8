//! Whatever the chart, its picture nests and connects as it does, and nothing overlaps.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::geometry::Picture;
use crate::support::{Sandbox, suite};

/// A chart, with the parent of each state and its transitions.
pub struct RandomChart {
    pub text: String,
    parents: Vec<Option<usize>>,
    transitions: BTreeSet<String>,
    names: Vec<String>,
}

impl RandomChart {
    pub fn new(seed: u64) -> Self {
        let random = &mut fastrand::Rng::with_seed(seed);
        let count = random.usize(1..22);
        let word = |random: &mut fastrand::Rng| {
            let length = if random.u8(..8) == 0 { random.usize(..60) } else { random.usize(..8) };
            (0..length)
                .map(|_| random.choice(['i', 'e', 'W', 'M', 'm', 'Q', 'é', 'Ж', '_']).unwrap())
                .collect::<String>()
        };
        let mut chart = RandomChart {
            text: String::new(),
            parents: (0..count)
                .map(|state| (state > 0 && random.u8(..3) > 0).then(|| random.usize(..state)))
                .collect(),
            transitions: BTreeSet::new(),
            names: (0..count).map(|state| format!("s{state}{}", word(random))).collect(),
        };
        let mut moves = vec![String::new(); count];
        for number in 0..random.usize(..3 * count) {
            let (from, to, event) =
                (random.usize(..count), random.usize(..count), format!("e{number}{}", word(random)));
            moves[from] += &format!("<transition event=\"{event}\" target=\"{}\"/>\n", chart.names[to]);
            chart.transitions.insert(format!("{} -{event}-> {}", chart.names[from], chart.names[to]));
        }
        chart.text = super::chart(&chart.inside(None, &moves, random));
        chart
    }

    fn inside(&self, parent: Option<usize>, moves: &[String], random: &mut fastrand::Rng) -> String {
        let write = |state: usize| {
            let tag =
                if self.parents.contains(&Some(state)) && random.u8(..3) == 0 { "parallel" } else { "state" };
            format!(
                "<{tag} id=\"{}\">\n{}{}</{tag}>\n",
                self.names[state],
                moves[state],
                self.inside(Some(state), moves, random)
            )
        };
        (0..self.parents.len()).filter(|&state| self.parents[state] == parent).map(write).collect()
    }
}

#[test]
fn random_charts_are_drawn_as_they_are() {
    for seed in 0..80 {
        let chart = RandomChart::new(seed);
        let picture =
            Picture::read(&Sandbox::with("m.scxml", &chart.text).run(&["draw", "m.scxml"]).exits(0).stdout);
        picture.assert_tidy(&chart.text);
        for (name, parent) in chart.names.iter().zip(&chart.parents) {
            assert_eq!(
                picture.around(name),
                parent.map(|parent| chart.names[parent].as_str()),
                "{}",
                chart.text
            );
        }
        let drawn: BTreeSet<String> =
            picture.connections().into_iter().filter(|it| !it.starts_with("-->")).collect();
        assert_eq!(drawn, chart.transitions, "{}", chart.text);
    }
}

#[test]
fn a_picture_is_the_same_every_time() {
    let sandbox = Sandbox::with("m.scxml", RandomChart::new(3).text);
    assert_eq!(sandbox.run(&["draw", "m.scxml"]).exits(0).stdout, sandbox.run(&["draw", "m.scxml"]).stdout);
}

fn outside_charts() -> Vec<PathBuf> {
    let (mut folders, mut charts) = (vec![suite("charts")], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it == "scxml" || it == "xml") {
                charts.push(path);
            }
        }
    }
    charts
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_charts_that_can_be_read_are_drawn_tidily() {
    let mut drawn = 0;
    for path in outside_charts() {
        let path = path.to_str().unwrap();
        let outcome = Sandbox::default().run(&["draw", path]);
        assert!(
            outcome.code == 0 || (outcome.code == 2 && !outcome.stderr.contains("error[D")),
            "{path}: {}",
            outcome.stderr
        );
        if outcome.code == 0 {
            Picture::read(&outcome.stdout).assert_tidy(path);
            drawn += 1;
        }
    }
    assert!(drawn >= 20, "only {drawn} charts were drawn");
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_log_has_its_known_nodes_and_edges() {
    let path = suite("logs/process-intelligence-solutions+pm4py/receipt.csv");
    for (merge, nodes, edges) in [("time", 202, 329), ("state", 27, 99)] {
        let outcome = Sandbox::default().run(&[
            "draw",
            path.to_str().unwrap(),
            "--vars",
            "concept:name",
            "--merge",
            merge,
        ]);
        let picture = Picture::read(&outcome.exits(0).stdout);
        picture.assert_tidy(merge);
        // Every run starts alike, so there is one dot with one arrow.
        assert_eq!((picture.shapes.len(), picture.arrows.len()), (nodes + 1, edges + 1));
    }
}
