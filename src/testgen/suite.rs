//! A suite as its users see it.

use indexmap::IndexSet;

use super::Options;
use super::goals::{GoalId, Kind};
use super::graph::{Graph, MoveId, Walk};
use crate::check::{Narrator, Status, TraceStep, Visit};
use crate::ir::interpret::Trail;
use crate::ir::{ErrorKind, MarkKind, Model, Role};
use crate::source::{Place, Sources};

pub struct Suite {
    /// Each distinct step, once. A long suite repeats most of its steps.
    pub steps: Vec<Step>,
    pub tests: Vec<Test>,
    pub coverage: Vec<Coverage>,
    /// What was to be covered and is not.
    pub gaps: Vec<Gap>,
    /// What the search ran into. No test goes there.
    pub faults: Vec<Fault>,
    pub experiment: Option<Experiment>,
}

pub struct Test {
    pub name: String,
    /// Indices into [`Suite::steps`]. The first is the start, and costs nothing.
    pub steps: Vec<usize>,
}

pub struct Step {
    /// The stimulus, and what to expect after it.
    pub shown: TraceStep,
    /// The event comes by itself, when time has passed.
    pub is_timer: bool,
    /// What the tester must bring about.
    pub arrange: Vec<String>,
    /// The model may answer this stimulus in another way too.
    pub has_alternatives: bool,
}

pub struct Coverage {
    /// A plural, such as `transitions`.
    pub what: &'static str,
    pub covered: usize,
    /// Known to be coverable.
    pub reachable: usize,
    /// Neither found nor ruled out.
    pub undecided: usize,
    pub total: usize,
}

pub struct Gap {
    pub what: &'static str,
    pub name: String,
    pub source: Option<Place>,
    pub reason: String,
    pub is_undecided: bool,
}

pub struct Fault {
    pub message: String,
    pub source: Option<Place>,
    /// False in a model that guesses, where the way to the fault may not be real.
    pub is_certain: bool,
}

/// How `himost` came by its tests.
pub struct Experiment {
    /// The events that stand for P, S and T.
    pub sets: [Vec<String>; 3],
    pub rows: usize,
    pub yields: Vec<Yield>,
    /// For each formula that the engine could not decide, why not.
    pub undecided: Vec<String>,
    /// As a `.props` file.
    pub formulas: String,
}

/// The suite that one pattern gives by itself.
pub struct Yield {
    pub pattern: &'static str,
    pub formulas: usize,
    pub counterexamples: usize,
    pub tests: usize,
    pub cost: usize,
    /// How many it covers.
    pub transitions: usize,
}

/// What planning has come to. The flags go by goal.
pub(super) struct Outcome {
    pub walks: Vec<Walk>,
    pub impossible: Vec<bool>,
    pub wanted: Vec<bool>,
    pub experiment: Option<Experiment>,
}

/// For each goal, whether one of the walks covers it.
pub(super) fn covered(graph: &Graph<'_>, walks: &[Walk]) -> Vec<bool> {
    let mut covered = vec![false; graph.goals.list.len()];
    walks.iter().flatten().flat_map(|&step| &graph.moves[step].covers).for_each(|&goal| covered[goal] = true);
    covered
}

impl Suite {
    pub(super) fn new(
        graph: &mut Graph<'_>,
        outcome: Outcome,
        options: &Options,
        sources: &Sources,
    ) -> Suite {
        let mut distinct = IndexSet::new();
        let tests = outcome.walks.iter().zip(1..).map(|(walk, number)| Test {
            name: format!("t{number}"),
            steps: walk.iter().map(|&step| distinct.insert_full(step).0).collect(),
        });
        let tests = tests.collect();
        let steps = distinct.into_iter().map(|step| describe(graph, step, sources)).collect();

        let (goals, covered) = (graph.goals, covered(graph, &outcome.walks));
        let is_undecided = |goal: GoalId| !graph.reached()[goal] && !outcome.impossible[goal];
        let coverage = Kind::REPORTED.into_iter().map(|kind| {
            let count =
                |counts: &dyn Fn(GoalId) -> bool| goals.of_kind(kind).filter(|&goal| counts(goal)).count();
            Coverage {
                what: kind.plural(),
                covered: count(&|goal| covered[goal]),
                reachable: count(&|goal| graph.reached()[goal]),
                undecided: count(&is_undecided),
                total: count(&|_| true),
            }
        });
        let missing = Kind::REPORTED.into_iter().flat_map(|kind| goals.of_kind(kind));
        let gaps = missing.filter(|&goal| outcome.wanted[goal] && !covered[goal]).map(|goal| Gap {
            what: goals.list[goal].kind.plural(),
            name: goals.list[goal].name.clone(),
            source: sources.place(goals.list[goal].span),
            reason: why_not(graph, goal, &outcome, options),
            is_undecided: is_undecided(goal),
        });
        let faults =
            graph.errors.values().filter(|error| error.site.kind == ErrorKind::Fault).map(|error| Fault {
                message: error.site.message.clone(),
                source: sources.place(error.site.span),
                is_certain: !graph.model().is_abstracted(),
            });
        Suite {
            steps,
            tests,
            coverage: coverage.filter(|it| it.total > 0 || it.what == Kind::Transition.plural()).collect(),
            gaps: gaps.collect(),
            faults: faults.collect(),
            experiment: outcome.experiment,
        }
    }

    /// The number of steps in all its tests.
    pub fn cost(&self) -> usize {
        self.tests.iter().map(|test| test.steps.len() - 1).sum()
    }

    pub fn status(&self) -> Status {
        let is_open = self.gaps.iter().any(|gap| gap.is_undecided)
            || self.experiment.as_ref().is_some_and(|experiment| !experiment.undecided.is_empty());
        match (self.faults.iter().any(|fault| fault.is_certain), is_open) {
            (true, _) => Status::Failure,
            (false, true) => Status::Undecided,
            (false, false) => Status::Success,
        }
    }
}

fn describe(graph: &mut Graph<'_>, id: MoveId, sources: &Sources) -> Step {
    let model = graph.model();
    let (trail, origin) = (graph.moves[id].trail.clone(), graph.moves[id].origin);
    let rivals = origin.map_or(graph.starts.clone().collect(), |(node, _)| graph.moves_like(node, &trail));
    let state = |step: MoveId| &graph.nodes[graph.moves[step].target].state;
    // Outcomes that rest on something being arranged are the tester's to rule out.
    let differs = |&rival: &MoveId| {
        let other = &graph.moves[rival];
        !other.needs_arranging && (state(rival) != state(id) || other.trail.outputs != trail.outputs)
    };
    let has_alternatives = !graph.moves[id].needs_arranging && rivals.iter().any(differs);
    let is_timer =
        trail.event.as_ref().is_some_and(|event| model.channels[event.channel].role == Role::Timer);
    let arrange = arrangements(model, &trail, has_alternatives);
    let narrator = Narrator::new(graph.machine.interpreter(), graph.machine.machine(), sources);
    let shown = narrator.step(&Visit { trail: Some(trail), state: state(id).clone() });
    Step { shown: TraceStep { guesses: Vec::new(), ..shown }, is_timer, arrange, has_alternatives }
}

fn arrangements(model: &Model, trail: &Trail, has_alternatives: bool) -> Vec<String> {
    let labels = |is_wanted: fn(&MarkKind) -> bool| {
        let marks = trail.marks.iter().map(|&mark| &model.marks[mark]);
        marks.filter(|mark| is_wanted(&mark.kind)).map(|mark| mark.label.clone()).collect::<Vec<_>>()
    };
    let mut arrangements = labels(|kind| *kind == MarkKind::Arrangement);
    let mut causes = labels(|kind| matches!(kind, MarkKind::Guess { .. }));
    // A chart leaves nothing to chance but what its host decides.
    if has_alternatives && !model.locations.is_empty() {
        causes.push("the host decides".into());
    }
    if !causes.is_empty() {
        let outcome = match &labels(|kind| matches!(kind, MarkKind::Transition { .. }))[..] {
            [] => "no transition fires".into(),
            [only] => format!("`{only}` fires"),
            several => format!("`{}` fire", several.join("` and `")),
        };
        arrangements.push(format!("see to it that {outcome} ({})", causes.join("; ")));
    }
    arrangements
}

fn why_not(graph: &Graph<'_>, id: GoalId, outcome: &Outcome, options: &Options) -> String {
    let goals = &graph.goals.list;
    if graph.reached()[id] {
        return match options.max_length.filter(|_| outcome.experiment.is_none()) {
            Some(most) => format!("no test of at most {most} steps was found for it"),
            None if outcome.experiment.is_some() => "no counterexample comes to it".into(),
            None => "the search stopped before it had a test for it; raise `--max-states`".into(),
        };
    }
    if !outcome.impossible[id] {
        let limit = graph.errors.values().find(|error| error.site.kind == ErrorKind::Limit);
        return match limit.filter(|_| !graph.is_exhausted()) {
            Some(limit) => format!("the search could not tell, because {}", limit.site.message),
            None => "the search stopped before it could tell; raise `--max-states` or `--timeout`".into(),
        };
    }
    if let Some(error) = graph.errors.values().find(|error| error.covers.contains(&id)) {
        return format!("its step ends in an error: {}", error.site.message);
    }
    let unmet =
        goals[id].needs.iter().find(|&&needed| outcome.impossible[needed]).map(|&needed| &goals[needed]);
    match (goals[id].kind, unmet) {
        (_, Some(needed)) if needed.kind == Kind::State => format!("`{}` is never active", needed.name),
        (_, Some(needed)) => format!("`{}` never fires", needed.name),
        (Kind::State, None) => "no transition that can fire enters it".into(),
        (Kind::Restoration | Kind::Recording, None) => "the history is never resumed with that child recorded".into(),
        (Kind::Pair, None) => "the second never fires directly after the first".into(),
        (Kind::Transition, None) if goals[id].needs.is_empty() => "it is never enabled".into(),
        (Kind::Transition, None) => {
            "while its source is active, its event never comes, its condition is false or another transition wins".into()
        }
    }
}
