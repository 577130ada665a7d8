//! Random operations, solved by the front end, against trying every value of every variable.

use std::collections::BTreeSet;

use super::{counts, schema};

/// A value for each of `INTEGERS`, and then for each of `SETS` as a mask.
type Values = [i64; 7];
const INTEGERS: [&str; 5] = ["a", "b", "a'", "b'", "k?"];
const SETS: [&str; 2] = ["s", "s'"];

/// A phrase of Z, and what it means.
type Phrase<T> = (String, Box<dyn Fn(&Values) -> T>);

fn integer(random: &mut fastrand::Rng, depth: u32) -> Phrase<i64> {
    match random.u32(0..if depth == 0 { 4 } else { 8 }) {
        0 => {
            let value = random.i64(0..4);
            (value.to_string(), Box::new(move |_| value))
        }
        1..4 => {
            let at = random.usize(..INTEGERS.len());
            (INTEGERS[at].into(), Box::new(move |values| values[at]))
        }
        4 => {
            let (text, set) = set(random, depth - 1);
            (format!(r"(\# {text})"), Box::new(move |values| set(values).len() as i64))
        }
        choice => {
            let ((left, a), (right, b)) = (integer(random, depth - 1), integer(random, depth - 1));
            let (op, apply): (_, fn(i64, i64) -> i64) = match choice {
                5 => ("+", |a, b| a + b),
                6 => ("-", |a, b| a - b),
                _ => ("*", |a, b| a * b),
            };
            (format!("({left} {op} {right})"), Box::new(move |values| apply(a(values), b(values))))
        }
    }
}

fn set(random: &mut fastrand::Rng, depth: u32) -> Phrase<BTreeSet<i64>> {
    match random.u32(0..if depth == 0 { 3 } else { 6 }) {
        0 | 1 => {
            let at = random.usize(..SETS.len());
            (
                SETS[at].into(),
                Box::new(move |values| (0..2).filter(|bit| values[5 + at] >> bit & 1 == 1).collect()),
            )
        }
        2 => {
            let (text, member) = integer(random, 0);
            (format!(r"\{{ {text} \}}"), Box::new(move |values| BTreeSet::from([member(values)])))
        }
        3 => {
            let ((left, low), (right, high)) = (integer(random, 0), integer(random, 0));
            (
                format!(r"({left} \upto {right})"),
                Box::new(move |values| (low(values)..=high(values)).collect()),
            )
        }
        choice => {
            let ((left, a), (right, b)) = (set(random, depth - 1), set(random, depth - 1));
            let meaning = move |values: &Values| {
                if choice == 4 { &a(values) | &b(values) } else { &a(values) - &b(values) }
            };
            (
                format!("({left} {} {right})", if choice == 4 { r"\cup" } else { r"\setminus" }),
                Box::new(meaning),
            )
        }
    }
}

fn predicate(random: &mut fastrand::Rng, depth: u32) -> Phrase<bool> {
    match random.u32(0..if depth == 0 { 7 } else { 13 }) {
        choice @ 0..4 => {
            let ((left, a), (right, b)) = (integer(random, 0), integer(random, 2));
            let (op, test): (_, fn(&i64, &i64) -> bool) =
                [("=", i64::eq as _), ("=", i64::eq as _), ("<", i64::lt as _), (r"\geq", i64::ge as _)]
                    [choice as usize];
            (format!("{left} {op} {right}"), Box::new(move |values| test(&a(values), &b(values))))
        }
        4 => {
            let ((left, member), (right, set)) = (integer(random, 1), set(random, 1));
            (format!(r"{left} \in {right}"), Box::new(move |values| set(values).contains(&member(values))))
        }
        choice @ (5 | 6) => {
            let ((left, a), (right, b)) = (set(random, 0), set(random, 1));
            let meaning = move |values: &Values| {
                if choice == 5 { a(values) == b(values) } else { a(values).is_subset(&b(values)) }
            };
            (format!("{left} {} {right}", if choice == 5 { "=" } else { r"\subseteq" }), Box::new(meaning))
        }
        choice @ (7 | 8) => {
            let (at, (range, set), (text, body)) =
                (random.usize(..INTEGERS.len()), set(random, 1), predicate(random, depth - 1));
            let meaning = move |values: &Values| {
                let mut truths = set(values).into_iter().map(|value| {
                    body(&std::array::from_fn(|index| if index == at { value } else { values[index] }))
                });
                if choice == 7 { truths.any(|truth| truth) } else { truths.all(|truth| truth) }
            };
            (
                format!(
                    "({} {} : {range} @ {text})",
                    if choice == 7 { r"\exists" } else { r"\forall" },
                    INTEGERS[at]
                ),
                Box::new(meaning),
            )
        }
        choice => {
            let ((left, a), (right, b)) = (predicate(random, depth - 1), predicate(random, depth - 1));
            let (op, join): (_, fn(bool, bool) -> bool) = match choice {
                9 => (r"\lor", |a, b| a || b),
                10 => (r"\implies", |a, b| !a || b),
                11 => (r"\iff", |a, b| a == b),
                _ => (r"\land \lnot", |a, b| a && !b),
            };
            (format!("({left} {op} ({right}))"), Box::new(move |values| join(a(values), b(values))))
        }
    }
}

#[test]
fn solving_finds_exactly_the_steps_that_satisfy_the_schema() {
    const OPERATIONS: usize = 8;
    let states: Vec<[i64; 3]> =
        (0..80).map(|n| [n % 5, n / 5 % 4 - 1, n / 20]).filter(|[a, b, _]| b <= a).collect();
    for seed in 0..std::env::var("SPECTRANS_SEEDS").map_or(6, |seeds| seeds.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text =
            schema("S", r"a : \nat; b : \num; s : \power (0 \upto 1)", r"-1 \leq b \leq a \leq 4 \\ b < 3")
                + &schema("Init", "S", "true");
        let mut steps = 0;
        for operation in 0..OPERATIONS {
            let (texts, tests): (Vec<_>, Vec<_>) =
                (0..random.u32(2..5)).map(|_| predicate(&mut random, 2)).unzip();
            text += &schema(&format!("Op{operation}"), r"\Delta S; k? : 0 \upto 3", &texts.join("\\\\\n"));
            for ([a, b, s], [next_a, next_b, next_s]) in
                states.iter().flat_map(|&from| states.iter().map(move |&to| (from, to)))
            {
                steps += (0..4)
                    .filter(|&k| tests.iter().all(|test| test(&[a, b, next_a, next_b, k, s, next_s])))
                    .count() as u64;
            }
        }
        assert_eq!(counts("a.tex", &text, &[]), (states.len() as u64, steps), "seed {seed}\n{text}");
    }
}
