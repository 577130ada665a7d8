//! HiMoST's way to make tests (Santiago Júnior and Silva, 2017): claim things of arbitrary events,
//! and keep the counterexamples.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::goals::Kind;
use super::graph::{Graph, MoveId, Walk};
use super::plan::cost;
use super::suite::{Experiment, Yield, covered};
use super::{Options, codes};
use crate::bounds::Bounds;
use crate::check::{Answer, Replayed, Verdict, Visit};
use crate::design::Session;
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::{Requests, props};
use crate::ir::{Model, Role};

const MAX_ROWS: usize = 2500;

const DEFAULT_THRESHOLD: usize = 2;

/// The four patterns of the method, in the global scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum)]
pub enum Pattern {
    /// Absence: P never occurs
    Abs,
    /// Response chain: S and then T respond to P
    Rec,
    /// Precedence chain: P precedes S and then T
    Pc1,
    /// Precedence chain: S and then T precede P
    Pc2,
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Pattern::Abs => "ABS",
            Pattern::Rec => "REC",
            Pattern::Pc1 => "PC1",
            Pattern::Pc2 => "PC2",
        }
    }

    /// As the method has it. It is there to fail, so whether it is true to the pattern does not matter.
    fn formula(self, events: [&str; 3]) -> String {
        let [p, s, t] = events.map(|event| format!("event({})", props::quote(event)));
        match self {
            Pattern::Abs => format!("AG !{p}"),
            Pattern::Rec => format!("AG ({p} -> AF ({s} & AX AF {t}))"),
            Pattern::Pc1 => format!("!E[!{p} U ({s} & !{p} & EX EF {t})]"),
            Pattern::Pc2 => format!("!E[!{s} U {p}] & !E[!{p} U ({s} & !{p} & EX E[!{t} U ({p} & !{t})])]"),
        }
    }
}

/// Rows of indices into three sets of these sizes, largest first, in which every two members of
/// different sets meet. No such array has fewer rows, since the two largest sets alone need them all.
pub fn covering_array([first, second, third]: [usize; 3]) -> Vec<[usize; 3]> {
    (0..first).flat_map(|i| (0..second).map(move |j| [i, j, (i + j) % third])).collect()
}

/// The events, dealt into three sets. With fewer than three, some are dealt twice.
fn split(mut events: Vec<String>, seed: u64) -> [Vec<String>; 3] {
    fastrand::Rng::with_seed(seed).shuffle(&mut events);
    let dealt = || events.iter().cycle().take(events.len().max(3));
    [0, 1, 2].map(|set| dealt().skip(set).step_by(3).cloned().collect())
}

pub struct Formulas {
    sets: [Vec<String>; 3],
    rows: usize,
    /// In the order of the model's properties.
    list: IndexSet<(Pattern, String)>,
}

impl Formulas {
    pub fn add_to(
        model: &mut Model,
        options: &Options,
        session: &mut Session<'_>,
    ) -> Result<Formulas, Reported> {
        let stimuli =
            model.channels.values().filter(|channel| !matches!(channel.role, Role::Output | Role::Queued));
        let events: IndexSet<_> = stimuli.map(|channel| channel.name.clone()).collect();
        let sets = split(events.into_iter().collect(), options.seed);
        let refusal = match sets[0].len() * sets[1].len() {
            0 => Some(Diagnostic::error(
                codes::NOTHING_TO_COVER,
                "the model has no events to fill the patterns with",
            )),
            rows if rows > MAX_ROWS => Some(Diagnostic::error(
                codes::TOO_MANY,
                format!("the events need {rows} rows, and the limit is {MAX_ROWS}"),
            )),
            _ => None,
        };
        if let Some(diagnostic) = refusal {
            return Err(session.diagnostics.fail(diagnostic.hint("use `--method cover`")));
        }
        let rows = covering_array(sets.each_ref().map(Vec::len));
        let patterns = <Pattern as clap::ValueEnum>::value_variants().iter().copied();
        let patterns =
            patterns.filter(|pattern| options.patterns.is_empty() || options.patterns.contains(pattern));
        let fill = |pattern: Pattern, row: &[usize; 3]| {
            (pattern, pattern.formula([0, 1, 2].map(|set| &sets[set][row[set]][..])))
        };
        let list: IndexSet<_> =
            patterns.flat_map(|pattern| rows.iter().map(move |row| fill(pattern, row))).collect();

        let requests: Vec<_> = list.iter().map(|(_, formula)| props::Request::Ctl(formula.clone())).collect();
        let script = props::parse(&requests, &mut session.context(&Bounds::default(), &Requests::default()))?;
        props::resolve(&script, model, &session.sources, &mut session.diagnostics)?;
        model.properties.iter_mut().for_each(|property| property.triggers.clear());
        Ok(Formulas { rows: rows.len(), sets, list })
    }

    fn props_file(&self) -> String {
        let mut text =
            String::from("-- HiMoST's formulas. They are meant to fail: each counterexample is a test.\n");
        for (index, (pattern, formula)) in self.list.iter().enumerate() {
            text.push_str(&format!("ctl {}_{} := {formula}\n", pattern.name(), index + 1));
        }
        text
    }

    /// `answers` has one entry for each formula.
    pub fn harvest(
        self,
        graph: &mut Graph<'_>,
        answers: Vec<(Answer, Option<Replayed>)>,
        options: &Options,
    ) -> (Vec<Walk>, Experiment) {
        let mut found: Vec<(Pattern, Walk)> = Vec::new();
        let mut undecided = Vec::new();
        for (&(pattern, _), (answer, run)) in self.list.iter().zip(answers) {
            match (run, answer.verdict) {
                (Some(run), _) => found.push((pattern, follow(graph, &run))),
                (None, Verdict::Unknown { reason, .. }) => undecided.push(reason),
                (None, _) => {}
            }
        }
        let suite_of = |wanted: Option<Pattern>| {
            let walks = found.iter().filter(|(pattern, _)| wanted.is_none_or(|wanted| wanted == *pattern));
            let walks = walks.filter(|(_, walk)| {
                walk.len() > options.threshold.unwrap_or(DEFAULT_THRESHOLD).saturating_add(1)
            });
            let most = options.max_length.map_or(usize::MAX, |steps| steps.saturating_add(1));
            without_redundant(walks.map(|(_, walk)| &walk[..walk.len().min(most)]).collect())
        };
        let patterns: BTreeSet<_> = self.list.iter().map(|&(pattern, _)| pattern).collect();
        let yields = patterns.into_iter().map(|pattern| {
            let walks = suite_of(Some(pattern));
            let covered = covered(graph, &walks);
            Yield {
                pattern: pattern.name(),
                formulas: self.list.iter().filter(|(it, _)| *it == pattern).count(),
                counterexamples: found.iter().filter(|(it, _)| *it == pattern).count(),
                tests: walks.len(),
                cost: cost(&walks),
                transitions: graph.goals.of_kind(Kind::Transition).filter(|&goal| covered[goal]).count(),
            }
        });
        let (yields, formulas) = (yields.collect(), self.props_file());
        (suite_of(None), Experiment { sets: self.sets, rows: self.rows, yields, undecided, formulas })
    }
}

/// Drops each walk that another repeats, or begins with.
fn without_redundant(walks: IndexSet<&[MoveId]>) -> Vec<Walk> {
    let sorted: BTreeSet<_> = walks.iter().copied().collect();
    let is_prefix = |walk: &[MoveId]| sorted.range(walk..).nth(1).is_some_and(|next| next.starts_with(walk));
    walks.iter().filter(|walk| !is_prefix(walk)).map(|walk| walk.to_vec()).collect()
}

/// The moves of a run, once round its loop.
fn follow(graph: &mut Graph<'_>, run: &Replayed) -> Walk {
    let model = graph.model();
    let closing = run.loop_from.filter(|&target| target > 0).map(|target| &run.visits[target]);
    let visits: Vec<&Visit> =
        run.visits.iter().chain(closing).filter(|visit| visit.trail.is_some()).collect();
    let is_queued = |visit: &Visit| {
        let event = visit.trail.as_ref().and_then(|trail| trail.event.as_ref());
        event.is_some_and(|event| model.channels[event.channel].role == Role::Queued)
    };
    let mut walk = Walk::new();
    for steps in visits.chunk_by(|_, next| is_queued(next)) {
        let moves = match (walk.last(), &steps[0].trail) {
            (Some(&last), Some(trail)) => graph.moves_like(graph.moves[last].target, trail),
            _ => graph.starts.clone().collect(),
        };
        let arrives =
            |&step: &MoveId| graph.nodes[graph.moves[step].target].state == steps[steps.len() - 1].state;
        // A run may stop while the model still has events of its own to take.
        let Some(step) =
            moves.into_iter().min_by_key(|step| (!arrives(step), graph.moves[*step].needs_arranging))
        else {
            break;
        };
        walk.push(step);
    }
    walk
}
