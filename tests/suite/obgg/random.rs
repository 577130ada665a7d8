//! Random grammars, run by a plain simulation here and by every engine.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use fastrand::Rng;

use super::verdicts;
use crate::support::Sandbox;

const OBJECTS: usize = 3;
const MESSAGES: usize = 2;

/// A value in 0..2.
#[derive(Clone, Copy)]
enum Number {
    Constant(usize),
    Attribute,
    Argument,
    Sum,
    Any,
}

#[derive(Clone, Copy)]
enum Reference {
    This,
    Peer,
    Sender,
}

/// One that sends twice uses up the object's fuel, so that messages cannot multiply for ever.
struct Rule {
    message: usize,
    unless_equal: Option<(Number, Number)>,
    x: Number,
    peer: Reference,
    sends: Vec<(Reference, usize, Number)>,
}

/// Each object's `x`, `peer` and fuel; and each message's receiver, kind, argument and sender, sorted.
type State = ([(usize, usize, bool); OBJECTS], Vec<[usize; 4]>);

impl Number {
    fn random(random: &mut Rng, kinds: usize) -> Number {
        [Number::Constant(random.usize(0..3)), Number::Attribute, Number::Argument, Number::Sum, Number::Any]
            [random.usize(0..kinds)]
    }

    fn text(self) -> String {
        match self {
            Number::Constant(value) => value.to_string(),
            Number::Attribute => "x".into(),
            Number::Argument => "v".into(),
            Number::Sum => "(x - v + 1) % 3".into(),
            Number::Any => "any 1..2".into(),
        }
    }

    fn values(self, x: usize, v: usize) -> Vec<usize> {
        match self {
            Number::Constant(value) => vec![value],
            Number::Attribute => vec![x],
            Number::Argument => vec![v],
            Number::Sum => vec![(x + 4 - v) % 3],
            Number::Any => vec![1, 2],
        }
    }
}

impl Reference {
    fn random(random: &mut Rng) -> Reference {
        [Reference::This, Reference::Peer, Reference::Peer, Reference::Sender][random.usize(0..4)]
    }

    fn text(self) -> &'static str {
        ["self", "peer", "from"][self as usize]
    }
}

impl Rule {
    fn random(random: &mut Rng, message: usize) -> Rule {
        let send = |random: &mut Rng| {
            (Reference::random(random), random.usize(0..MESSAGES), Number::random(random, 5))
        };
        Rule {
            message,
            unless_equal: (random.u8(0..3) == 0)
                .then(|| (Number::random(random, 4), Number::random(random, 4))),
            x: Number::random(random, 5),
            peer: Reference::random(random),
            sends: (0..[0, 1, 1, 1, 2][random.usize(0..5)]).map(|_| send(random)).collect(),
        }
    }

    fn text(&self, index: usize) -> String {
        let splits = self.sends.len() > 1;
        let differ = self
            .unless_equal
            .map_or("true".into(), |(one, other)| format!("{} != {}", one.text(), other.text()));
        let (fuelled, burn) = if splits { (" && fuel", "fuel := false") } else { ("", "") };
        let mut text = format!("  rule R{index} on M{}(v, from) when {differ}{fuelled} {{\n", self.message);
        writeln!(text, "    x := {}  peer := {}  {burn}", self.x.text(), self.peer.text()).unwrap();
        for (target, message, argument) in &self.sends {
            writeln!(text, "    send {}.M{message}({}, self)", target.text(), argument.text()).unwrap();
        }
        text + "  }\n"
    }

    fn apply(&self, (objects, pending): &State, taken: usize) -> Vec<State> {
        let [this, message, v, sender] = pending[taken];
        let (x, peer, fuel) = objects[this];
        let splits = self.sends.len() > 1;
        let is_equal = self.unless_equal.is_some_and(|(one, other)| one.values(x, v) == other.values(x, v));
        if message != self.message || is_equal || splits && !fuel {
            return Vec::new();
        }
        let object = |reference: Reference| [this, peer, sender][reference as usize];
        let mut bags = vec![[&pending[..taken], &pending[taken + 1..]].concat()];
        for &(target, message, argument) in &self.sends {
            let sent = |value| {
                bags.iter().map(move |bag| [&bag[..], &[[object(target), message, value, this]]].concat())
            };
            bags = argument.values(x, v).into_iter().flat_map(sent).collect();
        }
        bags.iter_mut().for_each(|bag| bag.sort_unstable());
        let after = |x| {
            let mut objects = *objects;
            objects[this] = (x, object(self.peer), fuel && !splits);
            bags.iter().map(move |bag| (objects, bag.clone()))
        };
        self.x.values(x, v).into_iter().flat_map(after).collect()
    }
}

struct Case {
    text: String,
    states: u64,
    verdicts: [bool; 3],
}

const CLAIMS: [[&str; 2]; 3] =
    [["--invariant", "!deadlock"], ["--ltl", "G (o1.x = 2 -> o0.peer != o0)"], ["--ctl", "AG !end"]];

/// `None` if it has too many states for a quick test.
fn case(seed: u64) -> Option<Case> {
    let random = &mut Rng::with_seed(seed);
    let rules: Vec<Rule> =
        (0..random.usize(2..5)).map(|index| Rule::random(random, index % MESSAGES)).collect();
    let mut text = "entity E {\n  x: 0..2 = 0\n  peer: E\n  fuel: bool\n".to_owned();
    (0..MESSAGES).for_each(|message| writeln!(text, "  message M{message}(v: 0..2, from: E)").unwrap());
    text.extend(rules.iter().enumerate().map(|(index, rule)| rule.text(index)));
    text += "}\ninitial {\n";
    let objects = std::array::from_fn(|object| (0, (object + 1) % OBJECTS, object == 1));
    for (object, (_, peer, fuel)) in objects.iter().enumerate() {
        writeln!(text, "  o{object} = E {{ peer: o{peer}, fuel: {fuel} }}").unwrap();
    }
    text += "  send o0.M0(1, o2)\n  send o1.M1(2, o1)\n}\n";

    let mut queue: Vec<State> = vec![(objects, vec![[0, 0, 1, 2], [1, 1, 2, 1]])];
    let (mut seen, mut verdicts) = (BTreeSet::from_iter(queue.clone()), [true; 3]);
    while let Some(state) = queue.pop() {
        let (objects, pending) = &state;
        let next: Vec<State> = rules
            .iter()
            .flat_map(|rule| (0..pending.len()).flat_map(|taken| rule.apply(&state, taken)))
            .collect();
        verdicts[0] &= !next.is_empty() || pending.is_empty();
        verdicts[1] &= objects[1].0 != 2 || objects[0].1 != 0;
        verdicts[2] &= !pending.is_empty();
        queue.extend(next.into_iter().filter(|next| seen.insert(next.clone())));
        if seen.len() > 1500 {
            return None;
        }
    }
    Some(Case { text, states: seen.len() as u64, verdicts })
}

fn agree(engine: &str, cases: usize) {
    for Case { text, states, verdicts: expected } in (0..).filter_map(case).take(cases) {
        let sandbox = Sandbox::with("g.obgg", &text);
        let counted = sandbox.run(&["stats", "g.obgg", "--json", "--engine", engine]).exits(0).json();
        assert_eq!(counted["states"], states, "{engine} on\n{text}");
        if engine != "reference" {
            let expected = expected.map(|holds| if holds { "holds" } else { "fails" });
            assert_eq!(
                verdicts(&sandbox, &["g.obgg", "--engine", engine], &CLAIMS),
                expected,
                "{engine} on\n{text}"
            );
        }
    }
}

#[test]
fn the_built_in_engine_agrees() {
    agree("builtin", 30);
}

#[test]
fn the_reference_interpreter_agrees() {
    agree("reference", 30);
}

#[test]
#[ignore = "needs SPIN"]
fn spin_agrees() {
    agree("spin", 8);
}

#[test]
#[ignore = "needs NuSMV"]
fn nusmv_agrees() {
    agree("nusmv", 8);
}
