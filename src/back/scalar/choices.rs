//! When a rule is enabled, and how to choose its parameters one by one without a dead end.
//!
//! This is bucket elimination (Dechter, 1999). From the last parameter to the first, the conjuncts
//! that mention it are replaced by the condition that some value satisfies them all.

use foldhash::HashMap;

use super::{Memo, substitute, too_large, within};
use crate::diagnostic::Diagnostic;
use crate::ir::core::{Arithmetic, Comparison, Core, Domain, ParameterId, Rule, Term, TermId};

/// How many terms the elimination of one rule's parameters may visit.
const EFFORT: u128 = 2_000_000;

pub struct Choices {
    /// Reads no parameter.
    pub enabled: TermId,
    /// If the rule is enabled, each has a value to take, whatever the earlier ones took.
    pub picks: Vec<Pick>,
}

pub struct Pick {
    pub parameter: ParameterId,
    pub among: Among,
}

/// Its terms read earlier parameters only.
pub enum Among {
    Range {
        low: TermId,
        high: TermId,
    },
    /// Each value with its condition, and the same as one condition on the parameter.
    Values {
        values: Vec<(i64, TermId)>,
        condition: TermId,
    },
}

impl Choices {
    pub fn of(core: &mut Core, rule: &Rule) -> Result<Choices, Diagnostic> {
        Choices::satisfying(core, &rule.parameters, rule.guard).ok_or_else(|| {
            too_large(&format!("the condition under which `{}` is enabled", rule.name))
                .label(rule.span, "its choices have too many combinations")
        })
    }

    /// `None` if that takes too much work.
    pub fn satisfying(core: &mut Core, parameters: &[ParameterId], guard: TermId) -> Option<Choices> {
        let mut buckets = Buckets {
            positions: parameters
                .iter()
                .zip(1..)
                .map(|(&parameter, position)| (parameter, position))
                .collect(),
            levels: HashMap::default(),
            conjuncts: vec![Vec::new(); parameters.len() + 1],
            effort: EFFORT,
        };
        buckets.file(core, guard);
        let mut picks = Vec::new();
        for &parameter in parameters.iter().rev() {
            let conjuncts = buckets.conjuncts.pop()?;
            let condition = core.terms.all(conjuncts);
            let (among, possible) = buckets.eliminate(core, parameter, condition)?;
            buckets.file(core, possible);
            picks.push(Pick { parameter, among });
        }
        picks.reverse();
        Some(Choices { enabled: core.terms.all(buckets.conjuncts.concat()), picks })
    }
}

/// The condition that no rule is enabled.
pub fn stuck(core: &mut Core, choices: &[Choices]) -> TermId {
    let some = core.terms.any(choices.iter().map(|choices| choices.enabled));
    core.terms.not(some)
}

struct Buckets {
    /// Counted from 1.
    positions: HashMap<ParameterId, usize>,
    /// The position of the last parameter that a term reads, or 0.
    levels: HashMap<TermId, usize>,
    conjuncts: Vec<Vec<TermId>>,
    effort: u128,
}

impl Buckets {
    fn level(&mut self, core: &Core, id: TermId) -> usize {
        if let Some(&level) = self.levels.get(&id) {
            return level;
        }
        let level = match &core.terms[id] {
            Term::Parameter(parameter) => self.positions.get(parameter).copied(),
            term => term.children().into_iter().map(|child| self.level(core, child)).max(),
        };
        *self.levels.entry(id).or_insert(level.unwrap_or(0))
    }

    fn file(&mut self, core: &Core, condition: TermId) {
        for conjunct in core.terms.conjuncts(condition) {
            let level = self.level(core, conjunct);
            self.conjuncts[level].push(conjunct);
        }
    }

    /// The values that satisfy the condition, and the condition that there is one.
    fn eliminate(
        &mut self,
        core: &mut Core,
        parameter: ParameterId,
        condition: TermId,
    ) -> Option<(Among, TermId)> {
        let domain = core.parameters[parameter].domain;
        let subject = core.terms.parameter(parameter, domain);
        if let Some((low, high)) = self.bounds(core, subject, domain, condition) {
            let satisfies = self.instance(core, condition, subject, low)?;
            let exists = within(&mut core.terms, low, domain.range);
            return Some((Among::Range { low, high }, core.terms.and(exists, satisfies)));
        }
        self.effort = self.effort.checked_sub(domain.range.size())?;
        let mut values = Vec::new();
        for value in domain.range.values() {
            let constant = core.terms.constant(domain.sort, value);
            let instance = self.instance(core, condition, subject, constant)?;
            if core.terms.as_bool(instance) != Some(false) {
                values.push((value, instance));
            }
        }
        let possible = core.terms.any(values.iter().map(|&(_, instance)| instance));
        Some((Among::Values { values, condition }, possible))
    }

    /// The least and the greatest value, if the condition is an equation or only sets bounds.
    fn bounds(
        &mut self,
        core: &mut Core,
        subject: TermId,
        domain: Domain,
        condition: TermId,
    ) -> Option<(TermId, TermId)> {
        let level = self.level(core, subject);
        let [mut low, mut high] =
            [domain.range.low, domain.range.high].map(|end| core.terms.constant(domain.sort, end));
        let mut only_bounds = true;
        for conjunct in core.terms.conjuncts(condition) {
            let (op, other, is_upper) = match core.terms[conjunct] {
                Term::Compare(op, left, right) if left == subject && self.level(core, right) < level => {
                    (op, right, true)
                }
                Term::Compare(op, left, right) if right == subject && self.level(core, left) < level => {
                    (op, left, false)
                }
                _ => {
                    only_bounds = false;
                    continue;
                }
            };
            if op == Comparison::Equal {
                return Some((other, other));
            }
            let terms = &mut core.terms;
            let gap = terms.int((op == Comparison::Less).into());
            if is_upper {
                let bound = terms.arithmetic(Arithmetic::Subtract, other, gap);
                let is_tighter = terms.compare(Comparison::AtMost, bound, high);
                high = terms.if_else(is_tighter, bound, high);
            } else {
                let bound = terms.arithmetic(Arithmetic::Add, other, gap);
                let is_tighter = terms.compare(Comparison::AtMost, low, bound);
                low = terms.if_else(is_tighter, bound, low);
            }
        }
        only_bounds.then_some((low, high))
    }

    fn instance(
        &mut self,
        core: &mut Core,
        condition: TermId,
        subject: TermId,
        value: TermId,
    ) -> Option<TermId> {
        let level = self.level(core, subject);
        let mut memo = Memo::from_iter([(subject, value)]);
        let result = substitute(core, condition, &mut memo, &mut |core, id| {
            (self.level(core, id) < level).then_some(id)
        });
        self.effort = self.effort.checked_sub(memo.len() as u128)?;
        Some(result)
    }
}
