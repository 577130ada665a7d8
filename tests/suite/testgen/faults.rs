//! Suites find faults. With `--nocapture`, these print the figures of docs/testgen.md.

use super::charts::{self, Behaviour, variants};
use super::{database, suite_of};

const METHODS: [&[&str]; 3] = [&[], &["--cover", "pairs"], &["--method", "himost"]];

/// The number of variants, one in `stride`, that behave differently from their chart; and for each
/// method, its suites' cost and how many of those variants fail them.
fn experiment(charts: &[String], stride: usize) -> (usize, [(u64, usize); 3]) {
    let (mut faulty, mut results) = (0, [(0, 0); 3]);
    for chart in charts {
        let original = Behaviour::of(chart);
        let variants =
            variants(chart).into_iter().rev().step_by(stride).map(|variant| Behaviour::of(&variant));
        let variants: Vec<_> = variants.filter(|variant| variant.differs_from(&original)).collect();
        faulty += variants.len();
        for (method, (cost, found)) in METHODS.into_iter().zip(&mut results) {
            let suite = suite_of(chart, method);
            assert!(original.passes(&suite), "{chart}");
            *cost += suite["cost"].as_u64().unwrap();
            *found += variants.iter().filter(|variant| !variant.passes(&suite)).count();
        }
    }
    println!("{} charts, {faulty} faults; (cost, found) for cover, pairs, himost: {results:?}", charts.len());
    (faulty, results)
}

#[test]
fn every_faulty_database_fails_the_covering_suite() {
    let (faulty, [(_, by_cover), (_, by_pairs), (_, by_himost)]) = experiment(&[database()], 1);
    assert!(faulty > 50 && by_himost > 0);
    assert_eq!((by_cover, by_pairs), (faulty, faulty));

    let forgetful = database().replace("target=\"H\"", "target=\"W\"");
    assert!(!Behaviour::of(&forgetful).passes(&suite_of(&database(), &[])));
}

#[test]
#[ignore = "slow"]
fn most_faulty_random_charts_fail_the_covering_suite() {
    let (faulty, [(_, by_cover), ..]) = experiment(&Vec::from_iter((0..20).map(charts::random)), 61);
    assert!(by_cover * 10 >= faulty * 9, "{by_cover} of {faulty}");
}
