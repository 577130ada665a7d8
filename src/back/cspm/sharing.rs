//! Expressions share their parts, and written out as trees they can grow exponentially. So a large
//! one with several uses becomes a function of what it reads.

use foldhash::HashMap;

use super::Printer;
use super::code::{Code, Item};
use super::machine::View;
use crate::ir::{Expr, ExprId, Exprs, FreeLocals, VariableId};

/// An expression of at most this many operators and operands reads better where it stands.
const LARGEST_REPEATED: usize = 64;

#[derive(Default)]
pub(super) struct Sharing {
    pub definitions: Vec<Item>,
    /// The size of each expression met so far, and how many operators have it as an operand.
    met: HashMap<ExprId, (usize, usize)>,
    /// The name of each one's function, and the variables that it reads.
    functions: HashMap<ExprId, (String, Vec<VariableId>)>,
    free: FreeLocals,
}

impl Sharing {
    fn meet(&mut self, exprs: &Exprs, id: ExprId) -> &mut (usize, usize) {
        let mut size = 1usize;
        if !self.met.contains_key(&id) {
            for part in exprs[id].children() {
                let (own, uses) = self.meet(exprs, part);
                (size, *uses) = (size.saturating_add(*own), *uses + 1);
            }
        }
        self.met.entry(id).or_insert((size, 0))
    }
}

impl Printer<'_> {
    /// A call that stands for the expression, if it is large and has several uses.
    pub(super) fn shared(&mut self, id: ExprId) -> Option<Code> {
        let &mut (size, uses) = self.sharing.meet(&self.model.exprs, id);
        if size <= LARGEST_REPEATED || uses < 2 {
            return None;
        }
        let (name, variables) = self.sharing.functions.get(&id).cloned().or_else(|| self.share(id))?;
        let locals = self.sharing.free.of(&self.model.exprs, id);
        let locals = locals.iter().map(|&local| self.local(local));
        Some(Code::call(&name, variables.into_iter().map(|variable| self.view.read(variable)).chain(locals)))
    }

    /// Defines the function, unless the expression asks whether the machine has stopped.
    fn share(&mut self, id: ExprId) -> Option<(String, Vec<VariableId>)> {
        let model = self.model;
        let mut variables = Vec::new();
        for part in model.exprs.reachable([id]) {
            match model.exprs[part] {
                Expr::Variable(variable) => variables.push(variable),
                Expr::Probe(_) => return None,
                _ => {}
            }
        }
        let (name, locals) = (self.names.namer.fresh("part"), self.sharing.free.of(&model.exprs, id));
        let definition = self.scoped(|this| {
            let mut parameters = Vec::from_iter(
                variables.iter().map(|&id| Code::from(this.names.bind(&model.variables[id].name))),
            );
            let view = View::of(variables.iter().copied().zip(parameters.clone()));
            let outer = std::mem::replace(&mut this.view, view);
            parameters.extend(this.bind_all(&locals));
            let body = this.written_out(id);
            this.view = outer;
            Item::define(&name, parameters, body)
        });
        self.sharing.definitions.push(definition);
        Some(self.sharing.functions.entry(id).or_insert((name, variables)).clone())
    }
}
