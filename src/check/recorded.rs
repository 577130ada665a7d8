//! Ties a counterexample on merged logs to the lines that it comes from.
//!
//! Merging adds paths that no run took. So a recorded run that violates the property is shown in
//! place of the engine's path; failing that, the path is told as pieces of recorded runs.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Judge, Narrator, Replayed, Trace, Visit};
use crate::front::Loader;
use crate::front::traces::{Merge, RecordedRun, Recording, open_ended};
use crate::ir::interpret::{Instance, Interpreter, System, Trail};
use crate::ir::{Expr, ExprId, Formula, Model, Probe, Property, Temporal, Value};
use crate::logic;
use crate::source::{Place, Sources};

/// Of the runs that violate a property, the shortest is sought among the first so many.
const COMPARED_RUNS: u64 = 1000;

/// How many of a spliced path's pieces get a note each.
const TOLD_PIECES: usize = 10;

/// The trace to show for a property that `path` refutes.
pub fn explain(
    model: &Model,
    recording: &Recording,
    property: &Property,
    path: &Replayed,
    loader: &dyn Loader,
    sources: &Sources,
) -> Option<Trace> {
    let interpreter = Interpreter::new(model);
    let machine = interpreter.instance(model.sole_machine()?, &[]);
    let mut referee = Referee::new(&machine, property.temporal()?);
    let mut states: Vec<u32> =
        path.visits.iter().filter_map(|visit| Some(visit.state.first()?.as_int()? as u32)).collect();
    let cycle = path.loop_from.filter(|_| states.last().is_some_and(|&last| !recording.is_end(last)));
    // An end state is kept once, and a true cycle gets its closing step.
    states.truncate(
        states.iter().position(|&state| recording.is_end(state)).map_or(states.len(), |end| end + 1),
    );
    states.extend(cycle.map(|target| states[target]));

    let (mut splicer, mut violations, mut best) =
        (Splicer::new(&states), 0, None::<(Violation, RecordedRun)>);
    let read = recording.each_run(loader, &mut |run| {
        if referee.as_mut().is_some_and(|referee| referee.is_violated_by(&run.states)) {
            violations += 1;
            let found = referee
                .as_mut()
                .filter(|_| violations <= COMPARED_RUNS)
                .map(|referee| referee.violation(&run.states));
            if let Some(found) = found.filter(|found| best.as_ref().is_none_or(|(best, _)| found < best)) {
                best = Some((found, run.clone()));
            }
        } else if violations == 0 {
            splicer.compare(run);
        }
    });

    let narrator = Narrator::new(&interpreter, machine.machine(), sources);
    let told = best.as_ref().map_or(&states, |(_, run)| &run.states);
    let end = told.iter().position(|&state| recording.is_end(state));
    let (mut trace, places, by_ending) = match (read, best) {
        (Err(error), _) => {
            let notes = vec![format!("The lines of these steps are not known: {error}.")];
            (Trace { notes, ..narrator.trace(&path.visits, path.loop_from) }, Vec::new(), false)
        }
        (Ok(()), Some((violation, run))) => {
            let visits: Vec<Visit> = (0..violation.length).map(|step| visit(&run.states, step)).collect();
            let loop_from = violation.is_lasso.then(|| visits.len() - 1);
            let others = match violations {
                1 => String::new(),
                _ => format!(" Of the {} runs, {violations} violate the property.", recording.merged().runs),
            };
            let notes = vec![format!("This was recorded, in {}.{others}", name(&run))];
            let places = (0..run.lines.len()).map(|step| run.place(step)).collect();
            (
                Trace { recorded: Some(true), notes, ..narrator.trace(&visits, loop_from) },
                places,
                violation.by_ending,
            )
        }
        (Ok(()), None) => {
            let pieces = splicer.pieces();
            let recorded = pieces.len() == 1 && cycle.is_none();
            let notes = notes(&pieces, cycle.is_some(), referee.is_some(), recording.merge());
            let by_ending =
                end.is_some() && referee.as_mut().is_some_and(|referee| referee.fails_by_ending(&states));
            let trace =
                Trace { recorded: Some(recorded), notes, ..narrator.trace(&path.visits, path.loop_from) };
            (trace, pieces.into_iter().flat_map(|piece| piece.places).collect::<Vec<_>>(), by_ending)
        }
    };
    for (index, step) in trace.steps.iter_mut().enumerate() {
        step.outputs.clear();
        step.source = places.get(index).or(places.last()).cloned();
    }
    let end = end.filter(|&end| end < trace.steps.len());
    trace
        .notes
        .extend(end.map(|end| format!("Step {end} is the end of the run, which keeps its last values.")));
    if by_ending {
        trace.notes.push(
            "It fails only because the run ends. If the runs were cut off, give `--open-ended`.".into(),
        );
    }
    Some(trace)
}

fn name(run: &RecordedRun) -> String {
    match &*run.name {
        "" => format!("the run that starts at {}", run.place(0)),
        name => format!("run `{name}`, which starts at {}", run.place(0)),
    }
}

/// A step of a run that has ended. Beyond its states, the last one repeats.
fn visit(states: &[u32], step: usize) -> Visit {
    let state = states[step.min(states.len() - 1)];
    Visit { trail: (step < states.len()).then(Trail::default), state: vec![Value::Int(state.into())].into() }
}

/// How a run violates a property. The least is the best to show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Violation {
    by_ending: bool,
    /// How many steps show it.
    length: usize,
    is_lasso: bool,
}

/// Judges one property on many runs. Each is its states, and then the last of them for ever.
struct Referee<'a> {
    formula: Formula<ExprId>,
    /// With `None` for `end`.
    weakened: Formula<Option<ExprId>>,
    is_invariant: bool,
    fairness: &'a [ExprId],
    atoms: Atoms<'a>,
}

impl<'a> Referee<'a> {
    /// `None` for a claim that some path exists, which no one run can violate.
    fn new(machine: &'a Instance<'a>, claim: &Temporal<ExprId>) -> Option<Self> {
        let model = machine.interpreter().model;
        let formula = match claim {
            Temporal::Ctl(formula) => Some(formula.clone()).filter(logic::is_universal),
            _ => logic::as_ltl(claim),
        }?;
        let is_exact =
            |atom: &Option<ExprId>| atom.is_none_or(|atom| open_ended::speaks_of_end(&model.exprs, atom));
        let weakened = logic::open_ended(&formula.map(&mut |&atom| Some(atom)), &None, &is_exact);
        let is_invariant = matches!(claim, Temporal::Invariant(_));
        let fairness = if is_invariant { &[][..] } else { &model.fairness };
        let read = model.exprs.reachable(claim.atoms().into_iter().chain(fairness).copied());
        let reads_events =
            read.into_iter().any(|id| matches!(model.exprs[id], Expr::Probe(Probe::Occurred { .. })));
        let atoms = Atoms { machine, reads_events, known: HashMap::default() };
        Some(Referee { formula, weakened, is_invariant, fairness, atoms })
    }

    fn is_violated_by(&mut self, states: &[u32]) -> bool {
        let holds = &mut |&atom: &ExprId, step| self.atoms.holds(atom, states, step);
        self.fairness.iter().all(|condition| holds(condition, states.len()))
            && !logic::holds_on_lasso(&self.formula, states.len() + 1, states.len(), holds)
    }

    fn fails_by_ending(&mut self, states: &[u32]) -> bool {
        let holds = &mut |atom: &Option<ExprId>, step: usize| match *atom {
            Some(atom) => self.atoms.holds(atom, states, step),
            None => step + 1 >= states.len(),
        };
        logic::holds_on_lasso(&self.weakened, states.len() + 1, states.len(), holds)
            && self.is_violated_by(states)
    }

    fn violation(&mut self, states: &[u32]) -> Violation {
        let holds = &mut |&atom: &ExprId, step| self.atoms.holds(atom, states, step);
        let prefix = match &self.formula {
            Formula::Always(inner) if self.is_invariant => (0..=states.len())
                .find(|&step| inner.atoms().into_iter().any(|atom| !holds(atom, step)))
                .map(|step| step + 1),
            formula => logic::violated_after(formula, states.len() + 1, holds),
        };
        Violation {
            by_ending: self.fails_by_ending(states),
            length: prefix.unwrap_or(states.len()),
            is_lasso: prefix.is_none(),
        }
    }
}

/// The truth of atoms, worked out once for each edge.
struct Atoms<'a> {
    machine: &'a Instance<'a>,
    reads_events: bool,
    known: HashMap<(ExprId, Option<u32>, u32), bool>,
}

impl Atoms<'_> {
    fn holds(&mut self, atom: ExprId, states: &[u32], step: usize) -> bool {
        let before = step.checked_sub(1);
        let key = (atom, before.map(|before| states[before]), states[step.min(states.len() - 1)]);
        *self.known.entry(key).or_insert_with(|| {
            let mut visits: Vec<Visit> =
                before.into_iter().chain([step]).map(|step| visit(states, step)).collect();
            if let ([before, now], true) = (&mut visits[..], self.reads_events) {
                let taken = self
                    .machine
                    .steps(&before.state)
                    .into_iter()
                    .find(|step| step.next.as_ref() == Ok(&now.state));
                now.trail = taken.map(|step| step.trail);
            }
            let last = visits.len() - 1;
            Judge::new(self.machine, &Replayed { visits, loop_from: None }).holds(atom, last)
        })
    }
}

/// Steps of a path that one run took, one after the other.
struct Piece {
    first: usize,
    places: Vec<Place>,
    run: String,
}

/// Finds the fewest pieces of runs that a path is made of.
struct Splicer<'a> {
    path: &'a [u32],
    steps_at: HashMap<u32, Vec<usize>>,
    /// The longest piece that starts both the path and a run.
    opening: Option<Piece>,
    /// The longest piece from each step of the path.
    longest: BTreeMap<usize, Piece>,
}

impl<'a> Splicer<'a> {
    fn new(path: &'a [u32]) -> Self {
        let mut steps_at = HashMap::<u32, Vec<usize>>::default();
        path.iter().enumerate().for_each(|(step, &state)| steps_at.entry(state).or_default().push(step));
        Splicer { path, steps_at, opening: None, longest: BTreeMap::new() }
    }

    fn compare(&mut self, run: &RecordedRun) {
        for (own, state) in run.states.iter().enumerate() {
            for &first in self.steps_at.get(state).into_iter().flatten() {
                if own > 0 && first > 0 && run.states[own - 1] == self.path[first - 1] {
                    continue;
                }
                let length = run.states[own..]
                    .iter()
                    .zip(&self.path[first..])
                    .take_while(|(one, other)| one == other)
                    .count();
                let beats = |known: Option<&Piece>| known.is_none_or(|known| known.places.len() < length);
                let piece = || Piece {
                    first,
                    places: (own..own + length).map(|step| run.place(step)).collect(),
                    run: name(run),
                };
                if (own, first) == (0, 0) && beats(self.opening.as_ref()) {
                    self.opening = Some(piece());
                } else if beats(self.longest.get(&first)) {
                    self.longest.insert(first, piece());
                }
            }
        }
    }

    /// Each starts where the one before stops.
    fn pieces(self) -> Vec<Piece> {
        let reach = |piece: &Piece| piece.first + piece.places.len();
        let mut pieces = Vec::from_iter(self.opening);
        let mut candidates = self.longest.into_values().peekable();
        while let Some(covered) = pieces.last().map(reach) {
            // A run can only take over at a node that it shares with the one before.
            let next =
                std::iter::from_fn(|| candidates.next_if(|piece| piece.first < covered)).max_by_key(reach);
            let Some(mut next) = next.filter(|next| reach(next) > covered) else { break };
            next.places.drain(..covered - next.first);
            pieces.push(Piece { first: covered, ..next });
        }
        pieces
    }
}

/// `was_judged` says that every recorded run is known to satisfy the property.
fn notes(pieces: &[Piece], has_cycle: bool, was_judged: bool, merge: Merge) -> Vec<String> {
    if let ([only], false) = (pieces, has_cycle) {
        return vec![format!(
            "This path was recorded, in {}, but the verdict rests on the other paths of the merged model too.",
            only.run
        )];
    }
    let verdict = if was_judged { "No recorded run violates the property" } else { "No run took this path" };
    let mut notes = vec![format!("{verdict}: the path is spliced by `--merge {merge}`.")];
    for piece in pieces.iter().take(TOLD_PIECES) {
        let Some(place) = piece.places.first() else { continue };
        notes.push(match piece.first {
            0 => format!("It begins as {}.", piece.run),
            step => format!("At step {step} it goes on with {place}, in {}.", piece.run),
        });
    }
    if pieces.len() > TOLD_PIECES {
        notes.push(format!("It changes runs {} more times.", pieces.len() - TOLD_PIECES));
    }
    notes.extend(has_cycle.then(|| "No run goes round the loop for ever.".to_owned()));
    notes.push("To check only what was recorded, give `--merge prefix`.".to_owned());
    notes
}
