//! Statements: a simultaneous assignment of values becomes a sequence of assignments to slots.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::Scalarizer;
use super::expr::Frame;
use super::layout::Storage;
use crate::ir::core::{self, Slot, SlotId, Term, TermId};
use crate::ir::{ExprId, Lifetime, LocalId, ProcedureId, Stmt, VariableId};

/// A rule's locals are terms over the slots as they were before the body. Where the body has since
/// assigned such a slot, they read a copy that is taken first.
#[derive(Default)]
struct Body {
    header: Frame,
    assigned: HashSet<SlotId>,
    copied: IndexSet<SlotId>,
}

impl Scalarizer<'_> {
    pub(super) fn body(&mut self, block: &[Stmt], header: Frame) -> core::Block {
        let mut body = Body { header, ..Body::default() };
        let statements = self.block(block, &mut body);
        let mut block: core::Block = body.copied.iter().map(|&slot| self.save(slot, "old")).collect();
        block.extend(statements);
        block
    }

    fn slot_term(&mut self, slot: SlotId) -> TermId {
        self.core.terms.slot(slot, self.core.slots[slot].domain)
    }

    /// The temporary that holds a slot's value for a purpose.
    fn copy_of(&mut self, slot: SlotId, purpose: &'static str) -> SlotId {
        *self.copies.entry((slot, purpose)).or_insert_with(|| {
            let original = self.core.slots[slot].clone();
            let name = format!("{purpose}_{}", original.name);
            self.core.slots.alloc(Slot { name, lifetime: Lifetime::Rule, ..original })
        })
    }

    fn save(&mut self, slot: SlotId, purpose: &'static str) -> core::Stmt {
        core::Stmt::Assign(self.copy_of(slot, purpose), self.slot_term(slot))
    }

    fn slots_read(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<SlotId> {
        let slot = |term| if let Term::Slot(slot) = self.core.terms[term] { Some(slot) } else { None };
        self.core.terms.reachable(roots).into_iter().filter_map(slot).collect()
    }

    /// Makes terms read the copies of these slots.
    fn redirect(&mut self, slots: &[SlotId], purpose: &'static str) -> HashMap<TermId, TermId> {
        let pair = |&slot: &SlotId| {
            let copy = self.copy_of(slot, purpose);
            (self.slot_term(slot), self.slot_term(copy))
        };
        slots.iter().map(pair).collect()
    }

    fn frame_for(&mut self, exprs: &[ExprId], body: &mut Body) -> Frame {
        if body.header.locals.is_empty() {
            return Frame::default();
        }
        let used: HashSet<LocalId> =
            exprs.iter().flat_map(|&e| self.free.of(&self.model.exprs, e).to_vec()).collect();
        let mut locals: Vec<_> =
            body.header.locals.iter().filter(|(local, _)| used.contains(local)).cloned().collect();
        if body.assigned.is_empty() {
            return Frame::new(locals);
        }
        for (_, value) in &mut locals {
            let mut terms = Vec::new();
            value.map_terms(&mut |term| {
                terms.push(term);
                term
            });
            let mut stale = self.slots_read(terms);
            stale.retain(|slot| body.assigned.contains(slot));
            let mut done = self.redirect(&stale, "old");
            *value = value.map_terms(&mut |term| self.core.terms.rewrite(term, &mut done, &mut |_, _| None));
            body.copied.extend(stale);
        }
        Frame::new(locals)
    }

    fn block(&mut self, block: &[Stmt], body: &mut Body) -> core::Block {
        let mut lowered = Vec::new();
        for stmt in block {
            let frame = &mut self.frame_for(&stmt.exprs(), body);
            match stmt {
                Stmt::Assign { updates, .. } => self.assign(updates, frame, body, &mut lowered),
                Stmt::Branch { arms, otherwise } => {
                    let mut kept = Vec::new();
                    for (condition, arm) in arms {
                        let condition = self.test(*condition, frame);
                        if self.core.terms.as_bool(condition) != Some(false) {
                            kept.push((condition, self.block(arm, body)));
                        }
                    }
                    lowered.push(core::Stmt::Branch { arms: kept, otherwise: self.block(otherwise, body) });
                }
                Stmt::Choose(variable) => self.choose(*variable, body, &mut lowered),
                Stmt::Call(procedure) => {
                    let (procedure, assigned) = self.procedure(*procedure);
                    if !body.header.locals.is_empty() || self.in_procedure {
                        body.assigned.extend(assigned.iter());
                    }
                    lowered.push(core::Stmt::Call(procedure));
                }
                Stmt::Output(action) => lowered.push(core::Stmt::Output(action.channel)),
                Stmt::Fail(error) => lowered.push(core::Stmt::Fail(*error)),
                Stmt::Mark(mark) => lowered.push(core::Stmt::Mark(*mark)),
            }
        }
        lowered
    }

    /// The core's procedure, and the slots that it may assign.
    fn procedure(&mut self, id: ProcedureId) -> (core::ProcedureId, std::rc::Rc<HashSet<SlotId>>) {
        if let Some(known) = self.procedures.get(&id) {
            return known.clone();
        }
        let procedure = &self.model.procedures[id];
        let mut body = Body::default();
        let was_in_procedure = std::mem::replace(&mut self.in_procedure, true);
        let block = self.block(&procedure.body, &mut body);
        self.in_procedure = was_in_procedure;
        let lowered = core::Procedure { name: procedure.name.clone(), scope: procedure.scope, body: block };
        let known = (self.core.procedures.alloc(lowered), std::rc::Rc::new(body.assigned));
        self.procedures.insert(id, known.clone());
        known
    }

    fn assign(
        &mut self,
        updates: &[(VariableId, ExprId)],
        frame: &mut Frame,
        body: &mut Body,
        out: &mut core::Block,
    ) {
        let mut pairs = Vec::new();
        for &(variable, value) in updates {
            let (layout, value) = (self.variable(variable), self.evaluate(value, frame));
            pairs.extend(self.fill(&layout, &value));
        }
        self.assign_at_once(pairs, body, out);
    }

    /// Assigns a slot only once nothing still to be assigned reads it; a cycle is cut with a copy.
    fn assign_at_once(&mut self, pairs: Vec<(TermId, TermId)>, body: &mut Body, out: &mut core::Block) {
        if let [(scalar, value)] = pairs[..]
            && let Term::Slot(slot) = self.core.terms[scalar]
            && scalar != value
        {
            body.assigned.insert(slot);
            return out.push(core::Stmt::Assign(slot, value));
        }
        let mut pending = Vec::new();
        let mut readers: HashMap<SlotId, usize> = HashMap::default();
        for (scalar, value) in pairs {
            let Term::Slot(slot) = self.core.terms[scalar] else { continue };
            if scalar != value {
                let mut reads = self.slots_read([value]);
                reads.retain(|&read| read != slot);
                reads.iter().for_each(|&read| *readers.entry(read).or_default() += 1);
                pending.push((slot, value, reads));
                body.assigned.insert(slot);
            }
        }
        while !pending.is_empty() {
            let waiting = pending.len();
            pending.retain(|(slot, value, reads)| {
                let is_read = readers.get(slot).is_some_and(|&count| count > 0);
                if !is_read {
                    out.push(core::Stmt::Assign(*slot, *value));
                    for read in reads {
                        readers.entry(*read).and_modify(|count| *count = count.saturating_sub(1));
                    }
                }
                is_read
            });
            if pending.len() == waiting {
                let most_read = pending.iter().rev().map(|(slot, ..)| *slot).max_by_key(|slot| readers[slot]);
                let Some(slot) = most_read else { break };
                out.push(self.save(slot, "was"));
                readers.insert(slot, 0);
                let mut done = self.redirect(&[slot], "was");
                for (_, value, _) in &mut pending {
                    *value = self.core.terms.rewrite(*value, &mut done, &mut |_, _| None);
                }
            }
        }
    }

    /// Chooses every scalar freely, and then clears the places that are not in use.
    fn choose(&mut self, variable: VariableId, body: &mut Body, out: &mut core::Block) {
        let layout = self.variable(variable);
        let pairs = self.fill(&layout, &layout);
        for &(scalar, _) in &pairs {
            if let Term::Slot(slot) = self.core.terms[scalar] {
                out.push(core::Stmt::Choose(slot));
                body.assigned.insert(slot);
            }
        }
        self.assign_at_once(pairs, body, out);
    }

    /// A variable's slots, which are laid out when it is first met.
    pub(super) fn variable(&mut self, id: VariableId) -> super::symbol::Symbol {
        if let Some(layout) = self.layouts.variables.get(&id) {
            return layout.clone();
        }
        let variable = &self.model.variables[id];
        let at = std::mem::replace(&mut self.span, variable.span);
        let storage = &mut Storage::Slots { scope: variable.scope, lifetime: variable.lifetime };
        let (layout, initial) =
            (self.lay_out(&variable.name, variable.storage(), storage), self.lift(&variable.initial));
        for (scalar, value) in self.fill(&layout, &initial) {
            if let (&Term::Slot(slot), Some(value)) =
                (&self.core.terms[scalar], self.core.terms.as_constant(value))
            {
                let slot = &mut self.core.slots[slot];
                slot.initial = value.clamp(slot.domain.range.low, slot.domain.range.high);
            }
        }
        self.span = at;
        self.layouts.variables.insert(id, layout.clone());
        layout
    }
}
