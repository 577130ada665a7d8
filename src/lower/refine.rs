//! Simplifies the core's statements with what guards and branches have already established. Most
//! range checks go this way: under `x < 60`, `x + 1` cannot pass 60.

use foldhash::HashMap;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::ir::Interval;
use crate::ir::core::{Block, Comparison, Core, SlotId, Sort, Stmt, Term, TermId, Terms, walk};

/// A range for each term about which something is known.
type Facts = HashMap<TermId, Interval>;

struct Refiner<'c> {
    terms: &'c mut Terms,
    reads: HashMap<TermId, Vec<SlotId>>,
}

pub(super) fn refine(core: &mut Core) -> Result<(), Diagnostic> {
    let mut refiner = Refiner { terms: &mut core.terms, reads: HashMap::default() };
    for procedure in core.procedures.values_mut() {
        procedure.body = refiner.block(std::mem::take(&mut procedure.body), &mut Facts::default());
    }
    let settle = core.settling.iter_mut().flat_map(|settling| &mut settling.rules);
    for rule in core.start.iter_mut().chain(&mut core.rules).chain(settle) {
        let mut facts = Facts::default();
        rule.guard = refiner.guard(rule.guard, &mut facts);
        rule.body = refiner.block(std::mem::take(&mut rule.body), &mut facts);
    }
    core.rules.retain(|rule| core.terms.as_bool(rule.guard) != Some(false));
    refuse_overflow(core)
}

/// Arithmetic on terms saturates, which is only right if it never has to.
fn refuse_overflow(core: &Core) -> Result<(), Diagnostic> {
    let mut roots: Vec<TermId> = core.all_rules().map(|rule| rule.guard).collect();
    roots.extend(core.properties.iter().flat_map(|property| property.claim.atoms()).chain(&core.fairness));
    for body in core.all_rules().map(|rule| &rule.body).chain(core.procedures.values().map(|p| &p.body)) {
        walk(body, &mut |stmt| match stmt {
            Stmt::Assign(_, value) => roots.push(*value),
            Stmt::Branch { arms, .. } => roots.extend(arms.iter().map(|(condition, _)| condition)),
            _ => {}
        });
    }
    let saturates = |term: TermId| {
        let range = core.terms.domain(term).range;
        matches!(core.terms[term], Term::Arithmetic(..)) && (range.low == i64::MIN || range.high == i64::MAX)
    };
    if core.terms.reachable(roots).into_iter().any(saturates) {
        let message = "the model's arithmetic may not fit in 64 bits";
        return Err(Diagnostic::error(codes::TOO_WIDE, message).hint("narrow its integers with `--bound`"));
    }
    Ok(())
}

impl Refiner<'_> {
    fn guard(&mut self, guard: TermId, facts: &mut Facts) -> TermId {
        let mut kept = Vec::new();
        for conjunct in self.terms.conjuncts(guard) {
            let conjunct = self.simplify(conjunct, facts);
            self.assume(conjunct, true, facts);
            kept.push(conjunct);
        }
        self.terms.all(kept)
    }

    fn block(&mut self, block: Block, facts: &mut Facts) -> Block {
        let mut refined = Vec::with_capacity(block.len());
        for stmt in block {
            match stmt {
                Stmt::Assign(slot, value) => {
                    let value = self.simplify(value, facts);
                    if self.terms[value] != Term::Slot(slot) {
                        self.forget(slot, facts);
                        refined.push(Stmt::Assign(slot, value));
                    }
                }
                Stmt::Branch { arms, otherwise } => self.branch(arms, otherwise, facts, &mut refined),
                other => {
                    match other {
                        Stmt::Choose(slot) => self.forget(slot, facts),
                        Stmt::Call(_) => facts.clear(),
                        _ => {}
                    }
                    refined.push(other);
                }
            }
            if matches!(refined.last(), Some(Stmt::Fail(_))) {
                break;
            }
        }
        refined
    }

    fn branch(
        &mut self,
        arms: Vec<(TermId, Block)>,
        mut otherwise: Block,
        facts: &mut Facts,
        refined: &mut Block,
    ) {
        let mut kept = Vec::new();
        let before = facts.clone();
        let mut through = |this: &mut Self, arm: Block, mut inside: Facts| {
            let arm = this.block(arm, &mut inside);
            if !matches!(arm.last(), Some(Stmt::Fail(_))) {
                facts.retain(|term, range| inside.get(term).is_some_and(|inside| range.covers(*inside)));
            }
            arm
        };
        for (condition, arm) in arms {
            let condition = self.simplify(condition, &before);
            let mut inside = before.clone();
            match self.terms.as_bool(condition) {
                Some(false) => {}
                Some(true) => {
                    otherwise = arm;
                    break;
                }
                None => {
                    self.assume(condition, true, &mut inside);
                    kept.push((condition, through(self, arm, inside)));
                }
            }
        }
        let mut inside = before;
        if let [(condition, _)] = kept[..] {
            self.assume(condition, false, &mut inside);
        }
        let otherwise = through(self, otherwise, inside);
        while otherwise.is_empty() && kept.pop_if(|(_, arm)| arm.is_empty()).is_some() {}
        if kept.is_empty() {
            refined.extend(otherwise)
        } else {
            refined.push(Stmt::Branch { arms: kept, otherwise })
        }
    }

    fn forget(&mut self, slot: SlotId, facts: &mut Facts) {
        let terms = &*self.terms;
        facts.retain(|&term, _| {
            let slots = || {
                let slot_of = |term| if let Term::Slot(slot) = terms[term] { Some(slot) } else { None };
                terms.reachable([term]).into_iter().filter_map(slot_of).collect()
            };
            !self.reads.entry(term).or_insert_with(slots).contains(&slot)
        });
    }

    fn assume(&mut self, condition: TermId, holds: bool, facts: &mut Facts) {
        facts.insert(condition, Interval::point(holds.into()));
        match (self.terms[condition].clone(), holds) {
            (Term::Not(inner), _) => self.assume(inner, !holds, facts),
            (Term::All(parts), true) | (Term::Any(parts), false) => {
                parts.into_iter().for_each(|part| self.assume(part, holds, facts));
            }
            (Term::Compare(op, left, right), _) => {
                let (a, b) = (
                    self.range(left, facts, &mut Facts::default()),
                    self.range(right, facts, &mut Facts::default()),
                );
                let ordered = |low: Interval, high: Interval, gap: i64| {
                    let lower = Interval::new(low.low, low.high.min(high.high.saturating_sub(gap)));
                    (lower, Interval::new(high.low.max(low.low.saturating_add(gap)), high.high))
                };
                let (a, b) = match (op, holds) {
                    (Comparison::Equal, true) => {
                        let both = Interval::new(a.low.max(b.low), a.high.min(b.high));
                        (both, both)
                    }
                    (Comparison::Equal, false) if b.size() == 1 => {
                        let (at_low, at_high) = (i64::from(a.low == b.low), i64::from(a.high == b.low));
                        (Interval::new(a.low.saturating_add(at_low), a.high.saturating_sub(at_high)), b)
                    }
                    (Comparison::Equal, false) => (a, b),
                    (_, true) => ordered(a, b, (op == Comparison::Less).into()),
                    (_, false) => {
                        let (b, a) = ordered(b, a, (op == Comparison::AtMost).into());
                        (a, b)
                    }
                };
                let narrowed = [(left, a), (right, b)].into_iter().filter(|(_, range)| range.size() > 0);
                facts.extend(narrowed.filter(|&(term, _)| self.terms.as_constant(term).is_none()));
            }
            _ => {}
        }
    }

    /// Replaces each condition that the facts decide.
    fn simplify(&mut self, term: TermId, facts: &Facts) -> TermId {
        if facts.is_empty() || self.terms.as_constant(term).is_some() {
            return term;
        }
        let mut ranges = Facts::default();
        self.range(term, facts, &mut ranges);
        self.terms.rewrite(term, &mut HashMap::default(), &mut |terms, part| {
            let decided = ranges
                .get(&part)
                .filter(|range| range.size() == 1 && terms.domain(part).sort == Sort::Bool)?;
            Some(terms.bool(decided.low != 0))
        })
    }

    fn range(&self, term: TermId, facts: &Facts, ranges: &mut Facts) -> Interval {
        if let Some(&range) = ranges.get(&term) {
            return range;
        }
        let parts: Vec<Interval> =
            self.terms[term].children().into_iter().map(|c| self.range(c, facts, ranges)).collect();
        let computed = match (&self.terms[term], &parts[..]) {
            (Term::Arithmetic(op, ..), &[left, right]) => op.range(left, right),
            (Term::Compare(op, ..), &[left, right]) => {
                op.decide(left, right).map_or(Interval::new(0, 1), |answer| Interval::point(answer.into()))
            }
            _ => self.terms.domain(term).range,
        };
        let known = facts
            .get(&term)
            .map(|fact| Interval::new(fact.low.max(computed.low), fact.high.min(computed.high)));
        let range = known.filter(|range| range.size() > 0).unwrap_or(computed);
        ranges.insert(term, range);
        range
    }
}
