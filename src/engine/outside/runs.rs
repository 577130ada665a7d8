//! Makes verdicts of what an outside checker shows.

use foldhash::HashMap;

use crate::back::scalar::{self, Choices, Evaluator, Memo};
use crate::diagnostic::Diagnostic;
use crate::engine::{ErrorRun, Run, Undecided, Verdict};
use crate::ir::core::{Core, Term, TermId, Valuation};
use crate::ir::{ErrorId, Temporal};
use crate::logic;

/// The stable states of a checker's trace, up to the first error.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub states: Vec<Valuation>,
    /// The states that may follow the last one. A checker's own variables tell which is meant.
    pub loops: Vec<usize>,
    pub error: Option<ErrorId>,
}

impl Trace {
    pub fn into_error_run(self) -> Option<ErrorRun> {
        Some(ErrorRun { error: self.error?, states: self.states })
    }
}

pub fn refused(diagnostic: Diagnostic) -> Undecided {
    Undecided(std::iter::once(diagnostic.message).chain(diagnostic.hints).collect::<Vec<_>>().join("; "))
}

pub fn initial_valuation(core: &Core) -> Valuation {
    core.slots.values().map(|slot| slot.initial).collect()
}

/// Tells whether a trace is a counterexample.
pub struct Judge {
    core: Core,
    /// Each atom, with `Stuck` spelled out.
    spelled: Memo,
}

impl Judge {
    pub fn new(source: &Core) -> Result<Judge, Undecided> {
        let mut core = source.clone();
        let choices =
            source.rules.iter().map(|rule| Choices::of(&mut core, rule)).collect::<Result<Vec<_>, _>>();
        let stuck = scalar::stuck(&mut core, &choices.map_err(refused)?);
        let mut memo = Memo::from_iter([(core.terms.stuck(), stuck)]);
        let atoms = source.properties.iter().flat_map(|property| property.claim.atoms());
        let spell = |&atom: &TermId| (atom, scalar::substitute(&mut core, atom, &mut memo, &mut |_, _| None));
        let spelled = atoms.chain(&source.fairness).map(spell).collect();
        Ok(Judge { core, spelled })
    }

    /// The verdict on a property that the checker finds false. `None` if the trace does not show that.
    pub fn failure(&self, property: usize, trace: Trace, errors_are_reached: bool) -> Option<Verdict> {
        let Trace { mut states, loops, .. } = trace;
        let claim = &self.core.properties[property].claim;
        let Some(formula) = logic::as_ltl(claim) else {
            if errors_are_reached {
                let reason = "an error state can be reached, and no single run refutes this formula";
                return Some(Verdict::Unknown(Undecided(reason.to_owned())));
            }
            return (!states.is_empty())
                .then(|| Verdict::Fails(Run { states, loop_from: loops.first().copied() }));
        };
        let fairness = if matches!(claim, Temporal::Invariant(_)) { &[][..] } else { &self.core.fairness };
        let atoms = formula.atoms().into_iter().chain(fairness);
        let truth: HashMap<TermId, Vec<bool>> =
            atoms.map(|&atom| (atom, self.truth(self.spelled[&atom], &states))).collect();
        let mut holds = |atom: &TermId, position: usize| truth[atom][position];
        if fairness.is_empty()
            && let Some(length) = logic::violated_after(&formula, states.len(), &mut holds)
            && !states.is_empty()
        {
            states.truncate(length.max(1));
            return Some(Verdict::Fails(Run { states, loop_from: None }));
        }
        let is_fair = |from: usize| fairness.iter().all(|atom| truth[atom][from..].contains(&true));
        let refutes =
            |&from: &usize| is_fair(from) && !logic::holds_on_lasso(&formula, states.len(), from, &mut holds);
        let loop_from = loops.into_iter().find(refutes)?;
        Some(Verdict::Fails(Run { states, loop_from: Some(loop_from) }))
    }

    fn truth(&self, atom: TermId, states: &[Valuation]) -> Vec<bool> {
        let terms = &self.core.terms;
        let slot =
            |id| if let Term::Slot(slot) = terms[id] { Some((id, crate::ir::index_of(slot))) } else { None };
        let (inputs, slots): (Vec<_>, Vec<_>) = terms.reachable([atom]).into_iter().filter_map(slot).unzip();
        let mut evaluator = Evaluator::new(&self.core, atom, &inputs);
        let holds = |state: &Valuation| {
            evaluator.evaluate(&slots.iter().map(|&slot| state[slot]).collect::<Vec<_>>()) != 0
        };
        states.iter().map(holds).collect()
    }
}
