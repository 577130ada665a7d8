//! Counterexamples point at the lines of the logs, and say whether they were recorded.

use serde_json::Value;

use super::merging::{Run, random_log};
use crate::support::Sandbox;

const CROSSING: &str = "run,x\n1,a\n1,m\n1,b\n2,c\n2,m\n2,d\n";

fn sources(trace: &Value) -> Vec<&str> {
    trace["steps"].as_array().unwrap().iter().map(|step| step["source"].as_str().unwrap()).collect()
}

#[test]
fn the_faulty_wipers_counterexample_is_two_recorded_lines() {
    let sandbox = Sandbox::examples(&["wiper-faulty.csv", "wiper.props"]);
    let json =
        sandbox.run(&["check", "wiper-faulty.csv", "--props", "wiper.props", "--json"]).exits(1).json();
    let trace = &json["properties"][0]["trace"];
    assert_eq!(sources(trace), ["wiper-faulty.csv:20", "wiper-faulty.csv:21"]);
    assert_eq!(trace["recorded"], true);
}

#[test]
fn a_spliced_path_says_where_it_changes_runs() {
    let sandbox = Sandbox::with("log.csv", CROSSING);
    let check = ["check", "log.csv", "--ltl", "x = a -> G x != d"];
    sandbox.run(&check).exits(1).snapshot("traces", "spliced");
    sandbox.run(&[&check[..], &["--merge", "prefix"]].concat()).exits(0);
    sandbox.run(&[&check[..], &["--merge", "window=2"]].concat()).exits(0);
}

#[test]
fn a_recorded_violation_is_preferred_to_a_shorter_spliced_one() {
    let sandbox = Sandbox::with("log.csv", format!("{CROSSING}3,a\n3,e\n3,e\n3,d\n"));
    let json = sandbox.run(&["check", "log.csv", "--ctl", "x = a -> AG x != d", "--json"]).json();
    assert_eq!(
        sources(&json["properties"][0]["trace"]),
        ["log.csv:8", "log.csv:9", "log.csv:10", "log.csv:11"]
    );
}

#[test]
fn a_run_that_was_cut_off() {
    let sandbox = Sandbox::with("log.csv", "run,x\n1,ask\n1,answer\n1,ask\n");
    sandbox
        .run(&["check", "log.csv", "--ltl", "G (x = ask -> F x = answer)"])
        .exits(1)
        .snapshot("traces", "cut_off");
    let claims = [
        ("--ltl", "G (x = ask -> F x = answer)", "holds"),
        ("--ltl", "G (x = ask -> X x = answer)", "holds"),
        ("--ctl", "AG (x = ask -> AX x = answer)", "holds"),
        ("--ltl", "G (x = answer -> X x = answer)", "fails"),
        ("--ltl", "G (end -> x = answer)", "fails"),
        ("--invariant", "x = ask", "fails"),
    ];
    for (option, claim, verdict) in claims {
        assert_eq!(
            sandbox.run(&["check", "log.csv", "--open-ended", option, claim, "--json"]).verdicts(),
            [verdict],
            "{claim}"
        );
    }
}

#[test]
fn random_counterexamples_show_the_values_of_their_lines() {
    type Violates = fn(&Run) -> bool;
    let claims: [(&str, Violates); 3] = [
        ("x = 0 -> G y = 0", |run| run[0][0] == 0 && run.iter().any(|step| step[1] == 1)),
        ("G (x = 2 -> F y = 1)", |run| {
            (0..run.len()).any(|at| run[at][0] == 2 && run[at..].iter().all(|step| step[1] == 0))
        }),
        ("!(F x = 1 & F x = 2 & F (x = 0 & y = 1))", |run| {
            [1, 2].iter().all(|&x| run.iter().any(|step| step[0] == x)) && run.contains(&[0, 1])
        }),
    ];
    let mut kinds = [0; 2];
    for seed in 0..60 {
        let (runs, log) = random_log(&mut fastrand::Rng::with_seed(seed));
        let merge = ["time", "state", "window=2", "prefix"][seed as usize % 4];
        let asked: Vec<&str> = claims.iter().flat_map(|(claim, _)| ["--ltl", claim]).collect();
        let json = Sandbox::with("log.csv", &log)
            .run(&[&["check", "log.csv", "--json", "--merge", merge], &asked[..]].concat())
            .json();
        for ((claim, violates), answer) in claims.iter().zip(json["properties"].as_array().unwrap()) {
            let (trace, recorded) = (&answer["trace"], runs.iter().any(violates));
            if answer["verdict"] == "holds" {
                assert!(!recorded, "{claim} on\n{log}");
                continue;
            }
            assert_eq!(trace["recorded"], recorded, "{claim} by {merge} on\n{log}");
            assert!(recorded || merge != "prefix");
            kinds[usize::from(recorded)] += 1;
            for (step, source) in trace["steps"].as_array().unwrap().iter().zip(sources(trace)) {
                let line = log.lines().nth(source["log.csv:".len()..].parse::<usize>().unwrap() - 1).unwrap();
                assert!(
                    line.ends_with(&format!(",{},{}", step["state"]["x"], step["state"]["y"])),
                    "{trace} on\n{log}"
                );
            }
        }
    }
    assert!(kinds.iter().all(|&count| count > 5), "{kinds:?}");
}
