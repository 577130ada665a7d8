//! The core made ready for Promela: parameters are variables that are picked one by one, temporaries
//! are reset by statements, and every term can be computed in C.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::claim::{Claim, claims};
use super::declaration::INT;
use super::probe::{self, Probe};
use crate::back::scalar::{
    self, Among, Choices, Legaliser, Memo, Restrictions, Sharing, add_slot, read, substitute,
};
use crate::diagnostic::Diagnostic;
use crate::ir::core::{Block, Core, Domain, ProcedureId, Rule, SlotId, Stmt, TermId, View};
use crate::ir::{Lifetime, ScopeId};

/// A longer list of cases nests too deeply for SPIN's parser and for readers.
const RESTRICTIONS: Restrictions =
    Restrictions { most_arms: 32, guards_lookups: true, combines_cases: false };

/// A statement whose terms come to more than this, spelled out, computes their shared parts first.
const LARGEST_INLINE: u64 = 200;

/// A condition cannot do so, and SPIN spells out its macros.
const LARGEST_CONDITION: u64 = 200_000;

/// With more values than this to choose from, a loop looks for them.
const MOST_OPTIONS: usize = 32;

pub struct Program {
    /// Its rules have moved to the fields below.
    pub core: Core,
    pub start: Option<Action>,
    pub rules: Vec<Action>,
    pub settle: Vec<Action>,
    /// Runs when settling is over.
    pub rest: Block,
    pub repeat: Block,
    /// Where a state with no step repeats; elsewhere SPIN reports it.
    pub repeats: Repeats,
    pub claims: Vec<Claim>,
    pub probe: Option<Probe>,
    /// Those that are called, callees first.
    pub procedures: Vec<ProcedureId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    Always,
    Never,
    /// The condition also says that no rule is enabled.
    When(TermId),
}

pub struct Action {
    pub name: String,
    pub scope: ScopeId,
    pub guard: TermId,
    pub picks: Vec<(SlotId, Pick)>,
    pub body: Block,
}

/// How to give a variable a value. There always is one.
pub enum Pick {
    Range {
        low: TermId,
        high: TermId,
    },
    Options(Vec<(i64, TermId)>),
    /// Any value of its domain for which this holds.
    Search(TermId),
}

impl Pick {
    fn terms(&self) -> Vec<TermId> {
        match self {
            Pick::Range { low, high } if low == high => vec![*low],
            Pick::Range { low, high } => vec![*low, *high],
            Pick::Options(options) => options.iter().map(|&(_, condition)| condition).collect(),
            Pick::Search(condition) => vec![*condition; 2],
        }
    }
}

fn terms_of(stmt: &Stmt) -> Vec<TermId> {
    match stmt {
        Stmt::Assign(_, value) => vec![*value],
        Stmt::Branch { arms, .. } => arms.iter().map(|&(condition, _)| condition).collect(),
        _ => Vec::new(),
    }
}

fn only_decides_on_outputs(stmt: &Stmt) -> bool {
    let Stmt::Branch { arms, otherwise } = stmt else { return false };
    arms.iter().flat_map(|(_, arm)| arm).chain(otherwise).all(|stmt| matches!(stmt, Stmt::Output(_)))
}

impl Program {
    pub fn new(source: &Core, probed: bool) -> Result<Program, Diagnostic> {
        let mut core = scalar::prepare(source);
        let probe = probed.then(|| probe::attach(&mut core));
        let (start, rules) = (core.start.take(), std::mem::take(&mut core.rules));
        let settle = core.settling.take().map_or(Vec::new(), |settling| settling.rules);
        let choices: Vec<_> =
            rules.iter().map(|rule| Choices::of(&mut core, rule)).collect::<Result<_, _>>()?;
        let stuck = scalar::stuck(&mut core, &choices);
        let mut builder = Builder {
            legaliser: Legaliser::new(RESTRICTIONS, stuck),
            reset_before: if settle.is_empty() { Lifetime::State } else { Lifetime::Step },
            parameters: Memo::default(),
            variables: HashMap::default(),
            temporaries: HashMap::default(),
            sizes: Vec::new(),
        };
        scalar::change_blocks(&mut core, &mut |core, block| builder.block(core, block));

        let rules =
            rules.into_iter().zip(choices).map(|(rule, choices)| builder.action(&mut core, rule, choices));
        let mut rules = rules.collect::<Vec<_>>();
        let mut convert = |rule: Rule| {
            Choices::of(&mut core, &rule).map(|choices| builder.action(&mut core, rule, choices))
        };
        let start = start.map(&mut convert).transpose()?;
        let mut settle = settle.into_iter().map(convert).collect::<Result<Vec<_>, _>>()?;
        let mut start = start;
        if let Some(start) = &mut start {
            start.guard = at_first(&mut core, start.guard);
        }
        let brief: Vec<_> =
            core.slots.iter().filter(|(_, slot)| slot.lifetime == Lifetime::Step).map(|(id, _)| id).collect();
        let rest = brief
            .into_iter()
            .filter(|_| !settle.is_empty())
            .map(|slot| scalar::reset(&mut core, slot))
            .collect();
        for actions in [&mut rules, &mut settle] {
            actions.retain(|action| core.terms.as_bool(action.guard) != Some(false));
        }
        let mut repeat = std::mem::take(&mut core.repeat);
        builder.tidy_up(&mut core, &[], &mut repeat);

        for view in std::mem::take(&mut core.views) {
            let value = builder.legaliser.term(&mut core, view.value);
            let fits =
                core.terms.reachable([value]).into_iter().all(|id| INT.covers(core.terms.domain(id).range));
            core.views.extend(fits.then_some(View { value, ..view }));
        }
        let claims = claims(&mut core, &mut builder.legaliser);
        let ends = core.terms.and(core.finished, stuck);
        let repeats = match core.terms.as_bool(ends) {
            _ if !claims.is_empty() => Repeats::Always,
            Some(false) => Repeats::Never,
            _ if core.terms.as_bool(core.finished) == Some(true) => Repeats::Always,
            _ => Repeats::When(builder.legaliser.term(&mut core, ends)),
        };
        // Only properties look at what a repeat changes.
        if claims.is_empty() {
            repeat.clear();
        }
        let mut program = Program {
            core,
            start,
            rules,
            settle,
            rest,
            repeat,
            repeats,
            claims,
            probe,
            procedures: Vec::new(),
        };
        program.procedures = scalar::walk_calls(&program.core, program.blocks(), &mut |_| {});
        if program.conditions().into_iter().any(|id| builder.size(&program.core, id) > LARGEST_CONDITION) {
            return Err(scalar::too_large("a rule's condition, or a property's,"));
        }
        Ok(program)
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.start.iter().chain(&self.rules).chain(&self.settle)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let forget = self.probe.iter().map(|probe| &probe.forget);
        self.actions().map(|action| &action.body).chain([&self.rest, &self.repeat]).chain(forget)
    }

    /// The terms outside statements.
    fn conditions(&self) -> Vec<TermId> {
        let picks = self.actions().flat_map(|action| &action.picks).flat_map(|(_, pick)| pick.terms());
        let ends = if let Repeats::When(ends) = self.repeats { Some(ends) } else { None };
        let atoms = self.claims.iter().flat_map(Claim::terms);
        self.actions().map(|action| action.guard).chain(picks).chain(ends).chain(atoms).collect()
    }

    /// Every term that the process or a claim computes, once for each time that it is printed.
    pub fn roots(&self) -> Vec<TermId> {
        let mut roots = self.conditions();
        scalar::walk_calls(&self.core, self.blocks(), &mut |stmt| roots.extend(terms_of(stmt)));
        roots
    }
}

/// The term's value where every slot has its initial value.
fn at_first(core: &mut Core, term: TermId) -> TermId {
    substitute(core, term, &mut Memo::default(), &mut |core, id| match core.terms[id] {
        crate::ir::core::Term::Slot(slot) => {
            Some(core.terms.constant(core.slots[slot].domain.sort, core.slots[slot].initial))
        }
        _ => None,
    })
}

struct Builder {
    legaliser: Legaliser,
    /// A rule resets the slots whose lifetime is shorter than this.
    reset_before: Lifetime,
    /// Starts with the variable of each parameter.
    parameters: Memo,
    /// Rules share the variables of parameters that are alike.
    variables: HashMap<(String, Domain), Vec<SlotId>>,
    temporaries: HashMap<TermId, SlotId>,
    /// By term, the size with nothing shared, or 0 if not yet known.
    sizes: Vec<u64>,
}

impl Builder {
    fn size(&mut self, core: &Core, id: TermId) -> u64 {
        self.sizes.resize(core.terms.count(), 0);
        if self.sizes[id.index()] == 0 {
            let operands = core.terms[id].children().into_iter();
            self.sizes[id.index()] =
                operands.fold(1u64, |size, operand| size.saturating_add(self.size(core, operand)));
        }
        self.sizes[id.index()]
    }

    fn term(&mut self, core: &mut Core, id: TermId) -> TermId {
        let id = substitute(core, id, &mut self.parameters, &mut |_, _| None);
        self.legaliser.term(core, id)
    }

    fn action(&mut self, core: &mut Core, rule: Rule, choices: Choices) -> Action {
        let mut slots = Vec::new();
        for &id in &rule.parameters {
            let (name, domain) = (core.parameters[id].name.clone(), core.parameters[id].domain);
            let alike = self.variables.entry((name.clone(), domain)).or_default();
            let slot = alike.iter().copied().find(|slot| !slots.contains(slot)).unwrap_or_else(|| {
                *alike.push_mut(add_slot(core, &name, domain, domain.range.simplest(), Lifetime::Rule))
            });
            self.parameters.insert(core.terms.parameter(id, domain), read(core, slot));
            slots.push(slot);
        }
        let mut body = self.block(core, rule.body);

        // A parameter that only the event shows would just repeat the step.
        let mut roots = Vec::new();
        crate::ir::core::walk(&body, &mut |stmt| roots.extend(terms_of(stmt)));
        let mut needed: BTreeSet<_> = core.terms.reachable(roots).into_iter().collect();
        let mut picks = Vec::new();
        for (slot, scalar::Pick { among, .. }) in slots.into_iter().zip(choices.picks).rev() {
            let variable = read(core, slot);
            if needed.contains(&variable) && core.terms.as_constant(variable).is_none() {
                let pick = match among {
                    Among::Range { low, high } => {
                        Pick::Range { low: self.term(core, low), high: self.term(core, high) }
                    }
                    Among::Values { values, condition } if values.len() > MOST_OPTIONS => {
                        Pick::Search(self.term(core, condition))
                    }
                    Among::Values { values, .. } => Pick::Options(
                        values.into_iter().map(|(value, test)| (value, self.term(core, test))).collect(),
                    ),
                };
                needed.extend(core.terms.reachable(pick.terms()));
                picks.push((slot, pick));
            }
        }
        picks.reverse();
        self.tidy_up(core, &picks, &mut body);
        Action { name: rule.name, scope: rule.scope, guard: self.term(core, choices.enabled), picks, body }
    }

    /// Ends a body by resetting the temporaries that it may have set.
    fn tidy_up(&self, core: &mut Core, picks: &[(SlotId, Pick)], body: &mut Block) {
        let mut written: BTreeSet<_> = picks.iter().map(|&(slot, _)| slot).collect();
        scalar::walk_calls(core, [&*body], &mut |stmt| {
            if let Stmt::Assign(slot, _) | Stmt::Choose(slot) = stmt {
                written.insert(*slot);
            }
        });
        written.retain(|&slot| core.slots[slot].lifetime < self.reset_before);
        body.extend(written.into_iter().map(|slot| scalar::reset(core, slot)));
    }

    fn block(&mut self, core: &mut Core, block: Block) -> Block {
        let mut result = Block::new();
        for stmt in block.into_iter().filter(|stmt| !only_decides_on_outputs(stmt)) {
            let terms: Vec<_> = terms_of(&stmt).into_iter().map(|id| self.term(core, id)).collect();
            let terms = self.spill(core, terms, &mut result);
            result.push(match stmt {
                Stmt::Assign(slot, _) => Stmt::Assign(slot, terms[0]),
                Stmt::Branch { arms, otherwise } => Stmt::Branch {
                    arms: terms
                        .into_iter()
                        .zip(arms)
                        .map(|(test, (_, arm))| (test, self.block(core, arm)))
                        .collect(),
                    otherwise: self.block(core, otherwise),
                },
                other => other,
            });
        }
        result
    }

    /// If the terms are large because they repeat themselves, computes the repeated parts first.
    fn spill(&mut self, core: &mut Core, roots: Vec<TermId>, before: &mut Block) -> Vec<TermId> {
        if roots.iter().all(|&root| self.size(core, root) <= LARGEST_INLINE) {
            return roots;
        }
        let mut memo = Memo::default();
        for id in Sharing::new(roots.iter().copied(), |id| core.terms[id].children(), |_| false).shared {
            let domain = core.terms.domain(id);
            let fresh = || add_slot(core, "part", domain, domain.range.simplest(), Lifetime::Rule);
            let slot = *self.temporaries.entry(id).or_insert_with(fresh);
            before.push(Stmt::Assign(slot, substitute(core, id, &mut memo, &mut |_, _| None)));
            memo.insert(id, read(core, slot));
        }
        roots.into_iter().map(|root| substitute(core, root, &mut memo, &mut |_, _| None)).collect()
    }
}
