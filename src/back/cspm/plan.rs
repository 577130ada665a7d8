//! What is decided before a word is printed: the probes, the error events, and what stands where.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use crate::diagnostic::{Diagnostics, Reported};
use crate::ir::core::Omission;
use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::Space;
use crate::ir::{
    Block, Claim, DefinitionId, ErrorKind, Expr, ExprId, MachineId, Model, Operator, Probe, Process,
    ProcessId,
};
use crate::ir::{Clause, Rule, Type};
use crate::ir::{Replicator, Role, ScopeId, Stmt, Temporal, expand, index_of, walk};
use crate::logic::{self, Automaton};
use crate::lower;
use crate::source::Span;

/// How many moves are explored to show that a model keeps to its ranges and always settles.
const PROOF_BUDGET: usize = 20_000;

/// The interpreter's fuel for that search: a single step may have very many outcomes.
const PROOF_FUEL: u64 = 2_000_000;

/// How a property is asserted.
pub(super) enum Asserted {
    AsWritten,
    DeadlockFree,
    /// In every state, each of the atoms has the truth value given.
    Invariant(Vec<(ExprId, bool)>),
    /// An automaton that can reach its accepting state on what violates the property.
    Watched(Automaton<ExprId>),
    Omitted(Omission),
}

#[derive(Default)]
pub(super) struct Plan {
    /// One for each property.
    pub asserted: Vec<Asserted>,
    /// The system as one machine, for probes; it may be the system itself.
    pub probed: Option<MachineId>,
    /// What a state with no step does to the probes' variables.
    pub repeat: Block,
    /// Error events are looked for in the probed copy: it has more, or an alphabetised parallel blocks them.
    pub errors_are_probed: bool,
    /// No step can settle forever.
    pub always_settles: bool,
    pub adds_events: bool,
    /// The processes that stand in the `let` of each definition.
    pub inner: HashMap<DefinitionId, Vec<DefinitionId>>,
    /// The interface and the machine that do.
    pub governed: HashMap<DefinitionId, (ExprId, ProcessId)>,
}

/// The model to print, whose machines raise errors only through [`Stmt::Fail`].
pub(super) fn prepare(source: &Model, diagnostics: &mut Diagnostics) -> Result<(Model, Plan), Reported> {
    let mut plan = Plan { asserted: asserted(source), ..Plan::default() };
    let faults = LazyCell::new(|| reachable_faults(source));
    let mut model = checked(source.clone(), &faults);
    let is_alphabetised = |process: &Process| {
        matches!(
            process,
            Process::Binary { operator: Operator::Alphabetised(..), .. }
                | Process::Replicated { operator: Replicator::Alphabetised(_), .. }
        )
    };
    plan.errors_are_probed =
        can_fail(&model) && parts(source, source.system).into_iter().any(is_alphabetised);
    let is_probed = |asserted: &Asserted| matches!(asserted, Asserted::Invariant(_) | Asserted::Watched(_));
    if plan.errors_are_probed || plan.asserted.iter().any(is_probed) {
        let mut copy = source.clone();
        // Only what is asserted gets variables to watch it.
        let mut kept = plan.asserted.iter().map(is_probed);
        copy.properties.retain(|_| kept.next() == Some(true));
        copy.properties.iter_mut().for_each(|property| property.doubts.clear());
        copy.fairness.clear();
        let mut copy = lower::compose::compose(&copy, diagnostics)?;
        plan.errors_are_probed |= copy.errors.len() > source.errors.len();
        plan.repeat = lower::monitors(&mut copy).repeat;
        plan.probed = copy.sole_machine();
        let mut watched = asserted(&copy).into_iter();
        for asserted in plan.asserted.iter_mut().filter(|asserted| is_probed(asserted)) {
            *asserted = watched.next().unwrap_or(Asserted::DeadlockFree);
        }
        model = checked(copy, &faults);
        (model.system, model.properties) = (source.system, source.properties.clone());
    }
    plan.always_settles = model.machines.values().all(|machine| machine.settle.is_empty())
        || faults.as_ref().is_some_and(HashSet::is_empty);
    plan.adds_events = !model.machines.is_empty();
    plan.nest(&model);
    Ok((model, plan))
}

fn asserted(model: &Model) -> Vec<Asserted> {
    let fair = !model.fairness.is_empty();
    let decide = |claim: &Temporal<ExprId>| {
        if let Some(atoms) = logic::as_invariant(claim, fair) {
            let is_deadlock = |id| model.exprs[id] == Expr::Probe(Probe::Deadlock);
            return Ok(match atoms[..] {
                [(atom, false)] if is_deadlock(atom) => Asserted::DeadlockFree,
                [(atom, true)] if matches!(model.exprs[atom], Expr::Not(inner) if is_deadlock(inner)) => {
                    Asserted::DeadlockFree
                }
                _ => Asserted::Invariant(atoms),
            });
        }
        if fair {
            return Err("refinement cannot assume fairness".to_owned());
        }
        let formula = logic::as_ltl(claim).ok_or("no linear-time formula is known to mean the same")?;
        let automaton = logic::bad_prefixes(&formula).map_err(|error| error.to_string())?;
        let automaton =
            automaton.ok_or("it is not a safety property: no finite trace shows that it fails")?;
        Ok(Asserted::Watched(automaton))
    };
    let each = model.properties.iter().map(|property| match &property.claim {
        Claim::Assertion(_) => Asserted::AsWritten,
        Claim::Temporal(claim) => decide(claim)
            .unwrap_or_else(|reason| Asserted::Omitted(Omission { name: property.name.clone(), reason })),
    });
    each.collect()
}

/// Makes errors explicit, without the checks of ranges that never fail, and drops messages.
fn checked(mut model: Model, faults: &LazyCell<Faults, impl FnOnce() -> Faults>) -> Model {
    // A step whose event cannot be evaluated has none, so its fields are evaluated with its clauses.
    for id in Vec::from_iter(model.machines.iter().map(|(id, _)| id)) {
        let mut rules = std::mem::take(&mut model.machines[id].rules);
        rules.iter_mut().for_each(|rule| name_raising_fields(&mut model, rule));
        model.machines[id].rules = rules;
    }
    let written = model.errors.len();
    lower::checks(&mut model);
    let is_idle = |arm: &Block| match arm[..] {
        [Stmt::Fail(error)] if index_of(error) >= written => faults
            .as_ref()
            .is_some_and(|faults| !faults.contains(&(model.errors[error].kind, model.errors[error].span))),
        _ => false,
    };
    let rules =
        model.machines.values_mut().flat_map(|machine| machine.all_rules_mut()).map(|rule| &mut rule.body);
    for body in rules.chain(model.procedures.values_mut().map(|procedure| &mut procedure.body)) {
        *body = expand(std::mem::take(body), &mut |stmt, block| match stmt {
            Stmt::Branch { mut arms, otherwise } => {
                arms.retain(|(_, arm)| !is_idle(arm));
                if arms.is_empty() {
                    block.extend(otherwise)
                } else {
                    block.push(Stmt::Branch { arms, otherwise })
                }
            }
            Stmt::Output(action) if model.channels[action.channel].role == Role::Message => {}
            other => block.push(other),
        });
    }
    model
}

fn name_raising_fields(model: &mut Model, rule: &mut Rule) {
    for field in rule.event.iter_mut().flat_map(|action| &mut action.fields) {
        if model.may_raise(*field) {
            let local = model.local("field", Span::NONE, Type::Any);
            rule.clauses
                .push(Clause::Let { local, value: std::mem::replace(field, model.exprs.local(local)) });
        }
    }
}

/// Where the faults that can be reached are, if a short search sees every state and no limit.
type Faults = Option<HashSet<(ErrorKind, Span)>>;

fn reachable_faults(model: &Model) -> Faults {
    let interpreter = Interpreter::new(model).fuelled(PROOF_FUEL);
    let mut space = Space::new(&interpreter);
    let mut pending = Vec::new();
    for root in model.root_processes() {
        let root = space.root(root);
        pending.extend(space.starts(root).iter().map(|start| start.next));
    }
    let cost = 1 + model.variables.len() / 8;
    let (mut seen, mut faults, mut work) = (HashSet::default(), HashSet::default(), 0);
    while let Some(state) = pending.pop() {
        work += cost;
        let error = space.error(state).map(|error| (error.kind, error.span));
        if matches!(error, Some((ErrorKind::Limit, _))) || work + space.load() > PROOF_BUDGET {
            return None;
        }
        faults.extend(error);
        if seen.insert(state) {
            pending.extend(space.moves(state).iter().map(|taken| taken.next));
        }
    }
    Some(faults)
}

fn can_fail(model: &Model) -> bool {
    let mut found = false;
    model.bodies().for_each(|body| walk(body, &mut |stmt| found |= matches!(stmt, Stmt::Fail(_))));
    found
}

/// Every operator that a process may come to, through calls too.
pub(super) fn parts(model: &Model, root: ProcessId) -> Vec<&Process> {
    let (mut seen, mut pending, mut found) = (HashSet::default(), vec![root], Vec::new());
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            let process = &model.processes[id];
            pending.extend(process.operands());
            if let Process::Call { definition, .. } = *process {
                pending.push(model.definitions[definition].body);
            }
            found.push(process);
        }
    }
    found
}

pub(super) fn may_finish(model: &Model, process: ProcessId) -> bool {
    parts(model, process).into_iter().any(|part| match part {
        Process::Replicated { operator, .. } => {
            !matches!(operator, Replicator::ExternalChoice | Replicator::InternalChoice)
        }
        other => matches!(other, Process::Skip | Process::Machine { .. }),
    })
}

impl Plan {
    /// The processes of a scope, and a machine, go into the `let` of the one definition that uses them.
    fn nest(&mut self, model: &Model) {
        let home = |id: DefinitionId| {
            let definition = &model.definitions[id];
            Some(definition.scope)
                .filter(|&scope| scope != Model::ROOT && model.scopes[scope].name != definition.name)
        };
        let mut users = HashMap::<ScopeId, HashSet<Option<DefinitionId>>>::default();
        let mut uses = HashMap::<MachineId, usize>::default();
        let bodies = model.definitions.iter().map(|(id, definition)| (Some(id), definition.body));
        for (user, body) in bodies.chain(model.root_processes().into_iter().map(|root| (None, root))) {
            let mut pending = vec![body];
            while let Some(next) = pending.pop() {
                match model.processes[next] {
                    Process::Call { definition, .. }
                        if let Some(scope) = home(definition)
                            && user.and_then(home) != Some(scope) =>
                    {
                        users.entry(scope).or_default().insert(user);
                    }
                    Process::Machine { machine, .. } => *uses.entry(machine).or_default() += 1,
                    ref other => pending.extend(other.operands()),
                }
            }
        }
        for (id, definition) in model.definitions.iter() {
            if let Some(users) = home(id).and_then(|scope| users.get(&scope))
                && let [&Some(owner)] = Vec::from_iter(users)[..]
                && home(owner).is_none()
            {
                self.inner.entry(owner).or_default().push(id);
            }
            let body = match model.processes[definition.body] {
                Process::Hide { process, .. } => process,
                _ => definition.body,
            };
            if let Process::Governed { interface, data, .. } = model.processes[body]
                && let Process::Machine { machine, .. } = model.processes[data]
                && uses[&machine] == 1
            {
                self.governed.insert(id, (interface, data));
            }
        }
    }
}
