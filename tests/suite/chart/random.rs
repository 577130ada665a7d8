//! Seeded random charts must run as the W3C's algorithm says, action by action.

use fastrand::Rng;
use serde_json::{Value, json};

use super::algorithm::{Action, Chart, Condition, Interpreter, Kind, MODULUS, State, Transition};
use crate::support::Sandbox;

const INPUTS: [&str; 3] = ["a", "b", "b.c"];

fn actions(random: &mut Rng, states: usize) -> Vec<Action> {
    let action = |random: &mut Rng| match random.u8(..10) {
        0 => Action::Raise("inner".to_owned()),
        1 | 2 => Action::NoteIfIn(random.usize(1..states), random.i64(1..999)),
        _ => Action::Note(random.i64(1..999)),
    };
    (0..random.usize(..3)).map(|_| action(random)).collect()
}

fn grow(chart: &mut Chart, random: &mut Rng, kind: Kind, parent: Option<usize>, depth: usize) {
    let id = chart.states.len();
    chart.states.push(State {
        kind,
        parent,
        default: Default::default(),
        on_entry: Vec::new(),
        on_exit: Vec::new(),
    });
    if kind != Kind::Parallel && (kind != Kind::State || depth > 3 || random.usize(..4) < depth) {
        return;
    }
    if parent.is_some() && random.u8(..3) == 0 {
        let history = Kind::History { deep: random.bool() };
        grow(chart, random, history, Some(id), depth);
    }
    for _ in 0..random.usize(1..4).max(2 - depth.min(1)) {
        let child = match random.u8(..10) {
            0..4 if depth < 3 => Kind::Parallel,
            4 | 5 if kind == Kind::State && (depth > 0 || random.u8(..4) == 0) => Kind::Final,
            _ => Kind::State,
        };
        grow(chart, random, child, Some(id), depth + 1);
    }
}

/// One state, or two that can be active together.
fn targets(chart: &Chart, random: &mut Rng, among: &[usize]) -> Vec<usize> {
    let [a, b] = [(); 2].map(|()| among[random.usize(..among.len())]);
    let common = chart.ancestors(a).into_iter().find(|&common| chart.is_inside(b, common)).unwrap();
    let apart = a != b
        && !chart.is_inside(a, b)
        && !chart.is_inside(b, a)
        && !chart.is_history(a)
        && !chart.is_history(b);
    if apart && chart.states[common].kind == Kind::Parallel { vec![a, b] } else { vec![a] }
}

/// Whether SCION follows the algorithm on a transition: it stays in its region, goes to no history from
/// inside, and does not depend on the order of actions, which SCION runs in an order of its own.
fn is_portable(chart: &Chart, transition: &Transition) -> bool {
    let region = |state: usize| {
        let is_region = |&it: &usize| {
            chart.states[it].parent.is_some_and(|parent| chart.states[parent].kind == Kind::Parallel)
        };
        std::iter::once(state).chain(chart.ancestors(state)).find(is_region).unwrap_or(0)
    };
    let (source, home) = (transition.source, region(transition.source));
    !matches!(transition.condition, Some(Condition::TraceIsMultiple(_)))
        && transition.targets.iter().all(|&target| {
            let is_own_history = chart.is_history(target)
                && chart.states[target]
                    .parent
                    .is_some_and(|parent| parent == source || chart.is_inside(source, parent));
            source != home && chart.is_inside(target, home) && !is_own_history
        })
}

fn generate(random: &mut Rng) -> Chart {
    let mut chart = Chart { states: Vec::new(), transitions: Vec::new() };
    grow(&mut chart, random, Kind::State, None, 0);
    let count = chart.states.len();
    let inside =
        |chart: &Chart, outer| (1..count).filter(|&it| chart.is_inside(it, outer)).collect::<Vec<_>>();
    for id in 0..count {
        let owner = chart.states[id].parent.filter(|_| chart.is_history(id)).unwrap_or(id);
        if chart.is_compound(id) || owner != id {
            let mut among = inside(&chart, owner);
            among.retain(|&it| owner == id || !chart.is_history(it));
            let content = if id == 0 || random.bool() { Vec::new() } else { actions(random, count) };
            chart.states[id].default = (targets(&chart, random, &among), content);
        }
        if id == 0 || owner != id {
            continue;
        }
        (chart.states[id].on_entry, chart.states[id].on_exit) =
            (actions(random, count), actions(random, count));
        for _ in 0..if chart.states[id].kind == Kind::Final { 0 } else { random.usize(..4) } {
            let around = chart.ancestors(id);
            let mut among = inside(
                &chart,
                around[random.usize(..around.len()).max(random.usize(..2)).min(around.len() - 1)
                    * random.usize(..2)],
            );
            // The algorithm may enter a region twice if a history is reached from a `<parallel>` inside its parent.
            among.retain(|&it| {
                let parent = chart.states[it].parent.unwrap();
                let mut between = around
                    .iter()
                    .chain([&id])
                    .filter(|&&state| state == parent || chart.is_inside(state, parent));
                !chart.is_history(it)
                    || !chart.is_inside(id, parent)
                    || between.all(|&state| chart.states[state].kind == Kind::State)
            });
            let event = match random.u8(..16) {
                0 => None,
                1 => Some("*".to_owned()),
                2 | 3 => Some("inner".to_owned()),
                4 => Some("done.state".to_owned()),
                5 => Some(format!("done.state.s{id}")),
                _ => Some(INPUTS[random.usize(..3)].to_owned()),
            };
            let condition = match random.u8(..if event.is_none() { 2 } else { 8 }) {
                0 => Some(Condition::In(random.usize(1..count))),
                1 => Some(Condition::TraceIsMultiple(random.i64(2..5))),
                _ => None,
            };
            let targets = if event.is_some() && random.u8(..4) == 0 {
                Vec::new()
            } else {
                targets(&chart, random, &among)
            };
            chart.transitions.push(Transition {
                source: id,
                event,
                condition,
                targets,
                internal: random.u8(..3) == 0,
                actions: actions(random, count),
            });
        }
    }
    chart
}

fn ids(states: &[usize]) -> String {
    let mut ids: Vec<_> = states.iter().map(|state| format!("s{state}")).collect();
    ids.sort();
    ids.join(" ")
}

fn content(actions: &[Action]) -> String {
    let note = |number| format!(r#"<assign location="trace" expr="(trace * 31 + {number}) % {MODULUS}"/>"#);
    let text = |action: &Action| match action {
        Action::Note(number) => note(*number),
        Action::NoteIfIn(state, number) => format!(r#"<if cond="In('s{state}')">{}</if>"#, note(*number)),
        Action::Raise(event) => format!(r#"<raise event="{event}"/>"#),
    };
    actions.iter().map(text).collect()
}

fn print(chart: &Chart, id: usize) -> String {
    let state = &chart.states[id];
    let default = format!(
        r#"<transition target="{}">{}</transition>"#,
        ids(&state.default.0),
        content(&state.default.1)
    );
    let mut body =
        if chart.is_compound(id) { format!("<initial>{default}</initial>") } else { String::new() };
    let tag = match state.kind {
        Kind::History { deep } => {
            return format!(
                r#"<history id="s{id}" type="{}">{default}</history>"#,
                if deep { "deep" } else { "shallow" }
            );
        }
        Kind::State => "state",
        Kind::Parallel => "parallel",
        Kind::Final => "final",
    };
    for transition in chart.transitions.iter().filter(|transition| transition.source == id) {
        let condition = match transition.condition {
            Some(Condition::In(state)) => format!("In('s{state}')"),
            Some(Condition::TraceIsMultiple(factor)) => format!("trace % {factor} == 0"),
            None => String::new(),
        };
        let (event, targets) = (transition.event.as_deref().unwrap_or(""), ids(&transition.targets));
        let (kind, content) =
            (if transition.internal { "internal" } else { "external" }, content(&transition.actions));
        body += &format!(
            r#"<transition event="{event}" cond="{condition}" target="{targets}" type="{kind}">{content}</transition>"#
        );
    }
    body.extend(
        (0..chart.states.len()).filter(|&it| chart.states[it].parent == Some(id)).map(|it| print(chart, it)),
    );
    if id == 0 {
        return format!(r#"<datamodel><data id="trace" expr="0"/></datamodel>{body}"#);
    }
    let (on_entry, on_exit) = (content(&state.on_entry), content(&state.on_exit));
    format!("\n<{tag} id=\"s{id}\"><onentry>{on_entry}</onentry><onexit>{on_exit}</onexit>{body}</{tag}>")
}

fn seeds() -> u64 {
    std::env::var("SPECTRANS_SEEDS").map_or(100, |count| count.parse().unwrap())
}

/// The active atomic states, and `trace`.
type Observation = (String, i64);

/// Some events after each of which the chart settles, and what the algorithm gives at the start and after each.
fn walk(chart: &Chart, random: &mut Rng) -> Option<(Vec<&'static str>, Vec<Observation>)> {
    let settles = |oracle: &Interpreter| INPUTS.iter().all(|event| oracle.clone().send(event).is_some());
    let mut oracle = Interpreter::start(chart).filter(settles)?;
    let (mut events, mut expected) = (Vec::new(), vec![(ids(&oracle.atomic()), oracle.trace)]);
    for event in (0..16).map(|_| INPUTS[random.usize(..3)]) {
        if oracle.send(event).is_none() || !settles(&oracle) {
            break;
        }
        events.push(event);
        expected.push((ids(&oracle.atomic()), oracle.trace));
    }
    Some((events, expected))
}

fn simulate(text: &str, events: &[&str]) -> Vec<Observation> {
    let observed = |step: &Value| (super::names(&step["active"]), step["state"]["trace"].as_i64().unwrap());
    super::steps(&super::chart(text), &[&["--closed"], events].concat()).iter().map(observed).collect()
}

#[test]
fn random_charts_follow_the_algorithm() {
    let mut compared = 0;
    for seed in 0..seeds() {
        let mut random = Rng::with_seed(seed);
        let chart = generate(&mut random);
        let Some((events, expected)) = walk(&chart, &mut random) else { continue };
        let text = print(&chart, 0);
        assert_eq!(simulate(&text, &events), expected, "seed {seed}, events {events:?}\n{text}");
        compared += events.len();
    }
    assert!(compared > 3 * seeds() as usize, "only {compared} steps were compared");
}

#[test]
#[ignore = "needs Node.js, and SPECTRANS_SCION set to a node_modules folder with @scion-scxml/scxml"]
fn random_charts_run_the_same_in_scion() {
    let mut sandbox = Sandbox::with("run.js", include_str!("../testgen/run_scion.js"));
    let mut folders = Vec::new();
    for seed in 0..seeds() {
        let mut random = Rng::with_seed(seed);
        let mut chart = generate(&mut random);
        chart.transitions = chart.transitions.iter().filter(|it| is_portable(&chart, it)).cloned().collect();
        let Some((events, _)) = walk(&chart, &mut random) else { continue };
        let blanks = ["event", "cond", "target"].map(|name| format!(" {name}=\"\""));
        let text = blanks.iter().fold(print(&chart, 0), |text, blank| text.replace(blank, ""));
        let found = simulate(&text, &events);
        let active = |step: usize| Vec::from_iter(found[step].0.split(' '));
        let step = |(index, name)| json!({"event": {"name": name}, "nextConfiguration": active(index + 1)});
        let steps = Vec::from_iter(events.iter().enumerate().map(step));
        let script = json!({"initialConfiguration": active(0), "events": steps});
        sandbox = sandbox
            .file(&format!("{seed}/chart.scxml"), super::document(&text))
            .file(&format!("{seed}/run.json"), script.to_string());
        folders.push(seed.to_string());
    }
    let modules = std::env::var_os("SPECTRANS_SCION").expect("SPECTRANS_SCION should be set");
    let output =
        sandbox.command("node").env("NODE_PATH", modules).arg("run.js").args(&folders).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        report.ends_with(&format!("{} passed, 0 failed\n", folders.len())),
        "{report}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
