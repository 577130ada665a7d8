//! Which locals an expression reads without binding them.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Expr, ExprId, Exprs, LocalId};

/// Remembers its answers, which hold for one arena.
#[derive(Default)]
pub struct FreeLocals {
    known: foldhash::HashMap<ExprId, Rc<[LocalId]>>,
    none: Rc<[LocalId]>,
}

impl FreeLocals {
    /// In ascending order.
    pub fn of(&mut self, exprs: &Exprs, expr: ExprId) -> Rc<[LocalId]> {
        if exprs[expr].is_plain() {
            return self.none.clone();
        }
        if let Some(known) = self.known.get(&expr) {
            return known.clone();
        }
        let mut free = BTreeSet::new();
        match &exprs[expr] {
            Expr::Local(local) => drop(free.insert(*local)),
            Expr::Let { local, value, body } => {
                free.extend(self.of(exprs, *body).iter().filter(|&read| read != local));
                free.extend(self.of(exprs, *value).iter());
            }
            Expr::Fold { clauses, body, .. } => {
                free.extend(self.of(exprs, *body).iter());
                for clause in clauses.iter().rev() {
                    free.retain(|&read| Some(read) != clause.local());
                    free.extend(self.of(exprs, clause.expr()).iter());
                }
            }
            other => other.children().into_iter().for_each(|child| free.extend(self.of(exprs, child).iter())),
        }
        let free = if free.is_empty() { self.none.clone() } else { free.into_iter().collect() };
        self.known.insert(expr, free.clone());
        free
    }
}
