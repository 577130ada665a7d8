//! The core as a transition system in NuSMV's style: an input picks a move, and each variable's next
//! value is a function of the state and the inputs.
//!
//! Without settling, a move is one of our steps. With it, a step is a rule's move, a move for each
//! settle rule, and a last one that makes the state stable. Some move is possible in every state.

use foldhash::HashMap;
use indexmap::IndexMap;
use la_arena::ArenaMap;

use super::execute::{ErrorSlot, Executor, select};
use super::formula::observe_stable;
use super::interleaving;
use crate::back::scalar::{self, Choices, Legaliser, Memo, Restrictions, add_slot, read, too_large, within};
use crate::diagnostic::Diagnostic;
use crate::ir::core::{
    Block, Core, Domain, Parameter, ParameterId, Rule, SlotId, Sort, Stmt, Term, TermId, View,
};
use crate::ir::{Enumeration, ErrorId, ErrorKind, Interval, Lifetime, Model, ScopeId, Temporal};
use crate::source::Span;

/// NuSMV's stack overflows at about twice as many arms of a `case`. To order its variables it works out
/// every combination of cases, and stops at a division by zero in any.
const RESTRICTIONS: Restrictions =
    Restrictions { most_arms: 4000, guards_lookups: false, combines_cases: true };

const STABLE: i64 = 0;
const SETTLING: i64 = 1;

pub struct System {
    /// With our slots and parameters added, and its properties and fairness rewritten. Its rules are the moves now.
    pub core: Core,
    /// The slots that can change, ours first.
    pub variables: Vec<Variable>,
    /// Holds initially, for the variables that have no one initial value.
    pub initial: TermId,
    pub moves: Vec<Move>,
    pub error: SlotId,
    /// What the values of `error` stand for, from 1 on.
    pub errors: Vec<ErrorId>,
    /// For each kind of error that a move raises, the condition that it has not occurred.
    pub checks: Vec<(ErrorKind, TermId)>,
    /// It is 0 in a state of ours.
    pub phase: SlotId,
    /// Terms that a reader wants a name for.
    pub notions: Vec<(TermId, &'static str)>,
}

pub struct Variable {
    pub slot: SlotId,
    pub term: TermId,
    pub initial: Option<i64>,
    /// `None` if the moves hold the updates.
    pub next: Option<TermId>,
}

pub struct Move {
    pub name: String,
    pub scope: ScopeId,
    /// The condition that the input picks it, if there is such an input.
    pub picked: Option<TermId>,
    /// If there is none: the next value of each variable that it changes, by ascending position.
    pub updates: Vec<(usize, TermId)>,
    pub guard: TermId,
    pub parameters: Vec<ParameterId>,
}

/// A move before it is executed.
struct Draft {
    name: String,
    scope: ScopeId,
    parameters: Vec<ParameterId>,
    guard: TermId,
    body: Block,
    is_ours: bool,
}

impl Draft {
    fn of(rule: Rule, guard: TermId, last: Option<Stmt>) -> Draft {
        let Rule { name, scope, parameters, mut body, .. } = rule;
        body.extend(last);
        Draft { name, scope, parameters, guard, body, is_ours: false }
    }

    fn ours(name: &str, guard: TermId, body: Block) -> Draft {
        Draft {
            name: name.to_owned(),
            scope: Model::ROOT,
            parameters: Vec::new(),
            guard,
            body,
            is_ours: true,
        }
    }
}

/// The initial states, before any settling.
struct Beginning {
    constants: ArenaMap<SlotId, i64>,
    condition: TermId,
}

struct Builder {
    core: Core,
    errors: ErrorSlot,
}

impl System {
    pub fn new(source: &Core) -> Result<System, Diagnostic> {
        let mut core = scalar::prepare(source);
        let errors = scalar::raised_errors(&core);
        let names = errors
            .iter()
            .zip(1..)
            .map(|(&error, n)| format!("{}_{n}", scalar::kind_name(core.errors[error].kind)));
        let names: Vec<_> = std::iter::once("none".to_owned()).chain(names).collect();
        let domain = enumerate(&mut core, "error", names);
        let error = add_slot(&mut core, "error", domain, 0, Lifetime::State);
        let values = errors.iter().copied().zip(1..).collect::<HashMap<_, _>>();
        let mut builder = Builder { core, errors: ErrorSlot { slot: error, values } };

        let beginning = builder.beginning();
        let settles = builder.core.settling.is_some();
        let phases =
            [Some("stable"), settles.then_some("settling"), beginning.is_none().then_some("starting")];
        let domain =
            enumerate(&mut builder.core, "phase", phases.into_iter().flatten().map(String::from).collect());
        let first = if builder.core.start.is_some() { domain.range.high } else { STABLE };
        let phase = add_slot(&mut builder.core, "phase", domain, first, Lifetime::State);
        builder.finish(phase, beginning, errors)
    }

    /// Every term that is printed, once for each time.
    pub fn roots(&self) -> Vec<TermId> {
        let variables =
            self.variables.iter().flat_map(|variable| variable.next.into_iter().chain([variable.term]));
        let moves = self.moves.iter().flat_map(|step| {
            step.updates.iter().map(|&(_, value)| value).chain(step.picked).chain([step.guard])
        });
        let atoms = self.core.properties.iter().flat_map(|property| property.claim.atoms()).copied();
        let checks = self.checks.iter().map(|&(_, check)| check);
        variables
            .chain(moves)
            .chain(atoms)
            .chain(checks)
            .chain(self.core.fairness.clone())
            .chain(self.core.views.iter().map(|view| view.value))
            .chain([self.initial])
            .collect()
    }
}

fn enumerate(core: &mut Core, name: &str, variants: Vec<String>) -> Domain {
    let range = Interval::new(0, variants.len() as i64 - 1);
    Domain {
        sort: Sort::Enum(core.enumerations.alloc(Enumeration::plain(name, Span::NONE, variants))),
        range,
    }
}

impl Builder {
    /// Whether the slot outlives a move.
    fn is_variable(&self, slot: SlotId) -> bool {
        let slot = &self.core.slots[slot];
        let shortest = if self.core.settling.is_some() { Lifetime::Step } else { Lifetime::State };
        slot.lifetime >= shortest && slot.domain.range.size() > 1
    }

    fn slots(&self) -> Vec<SlotId> {
        self.core.slots.iter().map(|(id, _)| id).collect()
    }

    /// Level by level, which is NuSMV's order of variables too. Everything depends on our own.
    fn order(&self, phase: SlotId) -> Vec<SlotId> {
        let levels = scalar::levels(&self.core, self.core.slots.values().map(|slot| slot.scope));
        let ranks: HashMap<_, _> = levels.iter().map(|level| level.scope).zip(0..).collect();
        let mut order = self.slots();
        order.sort_by_key(|&slot| {
            (slot != phase, slot != self.errors.slot, ranks[&self.core.slots[slot].scope])
        });
        order
    }

    fn initial_term(&mut self, slot: SlotId) -> TermId {
        self.core.terms.constant(self.core.slots[slot].domain.sort, self.core.slots[slot].initial)
    }

    /// `None` if the start is too hard to state as a condition, and must be a move.
    fn beginning(&mut self) -> Option<Beginning> {
        let mut constants: ArenaMap<_, _> =
            self.core.slots.iter().map(|(id, slot)| (id, slot.initial)).collect();
        let Some(start) = self.core.start.clone() else {
            return Some(Beginning { constants, condition: self.core.terms.bool(true) });
        };
        let values = self.slots().into_iter().map(|slot| (slot, self.initial_term(slot))).collect();
        let procedures = self.core.procedures.clone();
        let mut executor = Executor::new(&procedures, &self.errors, values);
        let mut conjuncts = vec![executor.term(&mut self.core, start.guard)];
        let changes = executor.body(&mut self.core, &start.body)?;
        let parameters = Vec::from_iter(start.parameters.into_iter().chain(executor.inputs()));
        for (slot, value) in changes {
            if self.is_variable(slot) {
                let fallback = self.initial_term(slot);
                let value = clamp(&mut self.core, slot, value, fallback, &mut Memo::default());
                if let Some(constant) = self.core.terms.as_constant(value) {
                    constants.insert(slot, constant);
                } else {
                    constants.remove(slot);
                    let slot = read(&mut self.core, slot);
                    conjuncts.push(self.core.terms.equal(slot, value));
                }
            }
        }
        let relation = self.core.terms.all(conjuncts);
        Some(Beginning {
            constants,
            condition: Choices::satisfying(&mut self.core, &parameters, relation)?.enabled,
        })
    }

    fn stuck(&mut self, rules: &[Rule]) -> Result<TermId, Diagnostic> {
        let choices: Result<Vec<_>, _> = rules.iter().map(|rule| Choices::of(&mut self.core, rule)).collect();
        Ok(scalar::stuck(&mut self.core, &choices?))
    }

    fn drafts(
        &mut self,
        phase: SlotId,
        starts: bool,
        failed: TermId,
        (rules, stuck): (Vec<Rule>, TermId),
    ) -> Result<Vec<Draft>, Diagnostic> {
        let settle_rules =
            self.core.settling.as_mut().map_or(Vec::new(), |settling| std::mem::take(&mut settling.rules));
        let settled = self.stuck(&settle_rules)?;
        let core = &mut self.core;
        let (now, running) = (read(core, phase), core.terms.not(failed));
        let during = |core: &mut Core, phase: i64, guard: TermId| {
            let in_phase = core.terms.is(now, phase);
            core.terms.all([running, in_phase, guard])
        };
        let go_on = scalar::set(core, phase, if settle_rules.is_empty() { STABLE } else { SETTLING });
        let mut drafts = Vec::new();
        let mut draft = |core: &mut Core, rule: Rule, phase: i64, last: Option<&Stmt>| {
            let guard = during(core, phase, rule.guard);
            drafts.push(Draft::of(rule, guard, last.cloned()));
        };
        if let Some(start) = core.start.clone().filter(|_| starts) {
            draft(core, start, core.slots[phase].initial, Some(&go_on));
        }
        rules.into_iter().for_each(|rule| draft(core, rule, STABLE, Some(&go_on)));
        if !settle_rules.is_empty() {
            settle_rules.into_iter().for_each(|rule| draft(core, rule, SETTLING, None));
            let brief: Vec<_> = core
                .slots
                .iter()
                .filter(|(_, slot)| slot.lifetime == Lifetime::Step)
                .map(|(id, _)| id)
                .collect();
            let mut body: Block = brief.into_iter().map(|slot| scalar::reset(core, slot)).collect();
            body.push(scalar::set(core, phase, STABLE));
            drafts.push(Draft::ours("come_to_rest", during(core, SETTLING, settled), body));
        }
        let is_stable = core.terms.is(now, STABLE);
        let must_repeat = core.terms.and(is_stable, stuck);
        let mut repeat = core.repeat.clone();
        repeat.retain(
            |stmt| !matches!(stmt, Stmt::Assign(slot, _) if core.slots[*slot].lifetime != Lifetime::State),
        );
        drafts.push(Draft::ours("repeat", core.terms.or(failed, must_repeat), repeat));
        drafts.retain(|draft| core.terms.as_bool(draft.guard) != Some(false));
        Ok(drafts)
    }

    fn finish(
        mut self,
        phase: SlotId,
        beginning: Option<Beginning>,
        errors: Vec<ErrorId>,
    ) -> Result<System, Diagnostic> {
        let error = self.errors.slot;
        let error_term = read(&mut self.core, error);
        let running = self.core.terms.is(error_term, 0);
        let failed = self.core.terms.not(running);
        let rules = std::mem::take(&mut self.core.rules);
        let stuck = self.stuck(&rules)?;
        let drafts = self.drafts(phase, beginning.is_none(), failed, (rules, stuck))?;
        let Beginning { constants, condition } = match (beginning, self.core.start.clone()) {
            (Some(beginning), _) => beginning,
            (None, start) => {
                let cannot_start = self.stuck(start.as_slice())?;
                let constants = self.core.slots.iter().map(|(id, slot)| (id, slot.initial)).collect();
                Beginning { constants, condition: self.core.terms.not(cannot_start) }
            }
        };

        let (kept, dropped): (Vec<_>, Vec<_>) =
            self.order(phase).into_iter().partition(|&slot| self.is_variable(slot));
        let mut values: ArenaMap<_, _> =
            kept.iter().map(|&slot| (slot, read(&mut self.core, slot))).collect();
        values.extend(dropped.iter().map(|&slot| (slot, self.initial_term(slot))).collect::<Vec<_>>());
        let fixed = Memo::from_iter(dropped.iter().map(|&slot| (read(&mut self.core, slot), values[slot])));
        let variable = |&slot: &SlotId| {
            let initial = if slot == phase {
                Some(self.core.slots[phase].initial)
            } else {
                constants.get(slot).copied()
            };
            Variable { slot, term: values[slot], initial, next: None }
        };
        let mut variables: Vec<_> = kept.iter().map(variable).collect();
        values.insert(error, self.initial_term(error));

        let Builder { mut core, errors: error_slot } = self;
        let mut finisher = Finisher::new(&mut core, fixed, stuck);
        let procedures = std::mem::take(&mut core.procedures);
        let mut executor = Executor::new(&procedures, &error_slot, values);
        let positions: HashMap<_, _> = kept.into_iter().zip(0..).collect();
        let (mut moves, mut footprints) = (Vec::new(), Vec::new());
        for Draft { name, scope, parameters, guard, body, is_ours } in drafts {
            let changes = executor
                .body(&mut core, &body)
                .ok_or_else(|| too_large(&format!("the effect of `{name}`")))?;
            let mut updates = Vec::new();
            for (slot, value) in changes.into_iter().filter(|(slot, _)| positions.contains_key(slot)) {
                let (value, unchanged) = (finisher.legaliser.term(&mut core, value), read(&mut core, slot));
                updates
                    .push((positions[&slot], clamp(&mut core, slot, value, unchanged, &mut Memo::default())));
            }
            updates.sort_unstable();
            let guard = finisher.term(&mut core, guard);
            // The guards of our own moves only say that no other move is possible.
            let touched = updates.iter().flat_map(|&(position, value)| [variables[position].term, value]);
            footprints.extend((!is_ours).then(|| touched.chain([guard]).collect()));

            moves.push(Move { name, scope, picked: None, guard, parameters, updates });
        }
        if !interleaving::pays(
            &core.terms,
            &Vec::from_iter(variables.iter().map(|variable| variable.term)),
            &footprints,
        ) {
            pick_by_input(&mut core, &mut moves, &mut variables, &mut finisher.legaliser);
        }

        let now = read(&mut core, phase);
        let is_stable = core.terms.is(now, STABLE);
        let observed = core.terms.or(is_stable, failed);
        restate_properties(&mut core, &mut finisher, observed, failed);
        let counts = core.terms.and(is_stable, running);
        for condition in std::mem::take(&mut core.fairness) {
            let condition = finisher.term(&mut core, condition);
            core.fairness.push(core.terms.and(counts, condition));
        }
        // NuSMV is slow to read a large table, even one that nothing uses.
        let is_small = core.arrays.values().all(|array| array.entries.len() as u128 <= super::words::NARROW);
        for view in std::mem::take(&mut core.views) {
            let value = finisher.term(&mut core, view.value);
            let is_wanted = is_small || core.properties.is_empty();
            core.views.extend(is_wanted.then_some(View { value, ..view }));
        }
        let checks = checks(&mut core, error_term, &errors);
        let notions = vec![(finisher.term(&mut core, stuck), "stuck"), (observed, "observable")];
        let initial = finisher.legaliser.term(&mut core, condition);
        Ok(System { core, variables, initial, moves, error, errors, checks, phase, notions })
    }
}

/// Adds the input that picks a move, and makes each variable's next value a function of it.
fn pick_by_input(core: &mut Core, moves: &mut [Move], variables: &mut [Variable], legaliser: &mut Legaliser) {
    let domain = enumerate(core, "move", moves.iter().map(|step| step.name.clone()).collect());
    let input = core.parameters.alloc(Parameter { name: "move".to_owned(), domain });
    let input = core.terms.parameter(input, domain);
    let mut cases = vec![Vec::new(); variables.len()];
    for (step, index) in moves.iter_mut().zip(0..) {
        let picked = *step.picked.insert(core.terms.is(input, index));
        step.updates.drain(..).for_each(|(position, value)| cases[position].push((picked, value)));
    }
    for (variable, cases) in variables.iter_mut().zip(cases) {
        let next = select(core, cases, variable.term);
        variable.next = Some(legaliser.shorten(&mut core.terms, next));
    }
}

/// Makes a term over the state fit to print.
struct Finisher {
    /// Starts with the value of each slot that is no variable.
    fixed: Memo,
    legaliser: Legaliser,
}

impl Finisher {
    fn new(core: &mut Core, mut fixed: Memo, stuck: TermId) -> Self {
        let stuck = scalar::substitute(core, stuck, &mut fixed, &mut |_, _| None);
        Finisher { fixed, legaliser: Legaliser::new(RESTRICTIONS, stuck) }
    }

    fn term(&mut self, core: &mut Core, term: TermId) -> TermId {
        let term = scalar::substitute(core, term, &mut self.fixed, &mut |_, _| None);
        self.legaliser.term(core, term)
    }
}

fn restate_properties(core: &mut Core, finisher: &mut Finisher, observed: TermId, failed: TermId) {
    for index in 0..core.properties.len() {
        let claim = core.properties[index].claim.clone().map(&mut |&atom| finisher.term(core, atom));
        let terms = &mut core.terms;
        core.properties[index].claim = match scalar::excuse_errors(terms, &claim, failed) {
            Temporal::Invariant(atom) => Temporal::Invariant(terms.implies(observed, atom)),
            Temporal::Ltl(formula) => Temporal::Ltl(observe_stable(terms, &formula, observed, false)),
            Temporal::Ctl(formula) => Temporal::Ctl(observe_stable(terms, &formula, observed, true)),
        };
    }
}

fn checks(core: &mut Core, error: TermId, errors: &[ErrorId]) -> Vec<(ErrorKind, TermId)> {
    let mut raised = IndexMap::<ErrorKind, Vec<TermId>>::new();
    for (&id, value) in errors.iter().zip(1..) {
        raised.entry(core.errors[id].kind).or_default().push(core.terms.is(error, value));
    }
    let check = |(kind, any): (ErrorKind, Vec<TermId>)| {
        let any = core.terms.any(any);
        (kind, core.terms.not(any))
    };
    raised.into_iter().map(check).collect()
}

/// NuSMV wants a value in range even where a guard or an error keeps it from being assigned.
fn clamp(core: &mut Core, slot: SlotId, value: TermId, fallback: TermId, memo: &mut Memo) -> TermId {
    let range = core.slots[slot].domain.range;
    if range.covers(core.terms.domain(value).range) {
        return value;
    }
    if let Some(&result) = memo.get(&value) {
        return result;
    }
    let result = if let Term::Cases { arms, otherwise } = core.terms[value].clone() {
        let arms: Vec<_> =
            arms.into_iter().map(|(test, arm)| (test, clamp(core, slot, arm, fallback, memo))).collect();
        let otherwise = clamp(core, slot, otherwise, fallback, memo);
        core.terms.cases(arms, otherwise)
    } else {
        let fits = within(&mut core.terms, value, range);
        core.terms.if_else(fits, value, fallback)
    };
    memo.insert(value, result);
    result
}
