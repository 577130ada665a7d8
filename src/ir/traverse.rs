//! Ways through the parts of a model.

use indexmap::IndexSet;

use super::{Block, Claim, Expr, ExprId, Exprs, Model, ProcessId, Test};

impl Model {
    /// The body of every rule and procedure.
    pub fn bodies(&self) -> impl Iterator<Item = &Block> {
        let rules = self.machines.values().flat_map(|machine| machine.all_rules());
        rules.map(|rule| &rule.body).chain(self.procedures.values().map(|procedure| &procedure.body))
    }

    /// The system, and each process that an assertion names.
    pub fn root_processes(&self) -> Vec<ProcessId> {
        let mut roots = vec![self.system];
        for property in &self.properties {
            if let Claim::Assertion(assertion) = &property.claim {
                roots.push(assertion.process);
                if let Test::Refines { specification, .. } = assertion.test {
                    roots.push(specification);
                }
            }
        }
        roots
    }

    /// The atoms of the temporal properties, their doubts, and the fairness conditions.
    pub fn atoms(&self) -> Vec<ExprId> {
        let mut atoms = Vec::new();
        for property in &self.properties {
            atoms.extend(property.temporal().into_iter().flat_map(|claim| claim.atoms()));
            atoms.extend(property.doubts.iter().map(|(condition, _)| condition));
        }
        atoms.extend(&self.fairness);
        atoms
    }

    /// Replaces each of [`Model::atoms`].
    pub fn map_atoms(&mut self, mut replace: impl FnMut(&mut Exprs, ExprId) -> ExprId) {
        let mut replace = |&atom: &ExprId| replace(&mut self.exprs, atom);
        for property in &mut self.properties {
            if let Claim::Temporal(claim) = &mut property.claim {
                *claim = claim.map(&mut replace);
            }
            property.doubts.iter_mut().for_each(|(condition, _)| *condition = replace(condition));
        }
        self.fairness.iter_mut().for_each(|condition| *condition = replace(condition));
    }

    /// Every distinct expression under the roots, through functions and constants too.
    pub fn expressions_under(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<ExprId> {
        let mut seen: IndexSet<ExprId, foldhash::fast::RandomState> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&id) = seen.get_index(next) {
            seen.extend(self.exprs[id].children());
            match self.exprs[id] {
                Expr::Call(function, _) => drop(seen.insert(self.functions[function].body)),
                Expr::Constant(constant) => drop(seen.insert(self.constants[constant].value)),
                _ => {}
            }
            next += 1;
        }
        seen.into_iter().collect()
    }

    pub fn may_raise(&self, expr: ExprId) -> bool {
        !self.errors.is_empty()
            && self
                .expressions_under([expr])
                .into_iter()
                .any(|id| matches!(self.exprs[id], Expr::Checked { .. }))
    }
}
