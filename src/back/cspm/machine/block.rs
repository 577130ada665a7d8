//! Statements, as functions from a record to a record or, where they choose, to a set of them.

use super::layout::{Effects, Record};
use crate::back::cspm::Printer;
use crate::back::cspm::code::{Code, Item, Level};
use crate::ir::{Block, Expr, Stmt, VariableId};

/// How many updates are written within each other before one gets a name.
const MAX_NESTED: usize = 4;

fn is_failure(block: &Block) -> bool {
    matches!(block[..], [Stmt::Fail(_)])
}

/// A state, as a set of one if `wanted`.
fn lifted(state: Code, wanted: bool) -> Code {
    if wanted { Code::set([state]) } else { state }
}

impl Printer<'_> {
    /// The state after a block, or the set of them if it chooses. `state` is one word.
    pub(super) fn block(&mut self, record: &Record, block: &[Stmt], state: Code) -> Code {
        self.scoped(|this| {
            let (mut notes, mut stages) = (Vec::new(), Vec::new());
            let (mut current, mut before, mut nested) = (state, Effects::default(), 0);
            // Whether `current` is a set.
            let mut is_many = false;
            for stmt in this.merged(block, &mut notes) {
                let effects = record.effects(std::slice::from_ref(&stmt));
                if is_many
                    || (!current.is_word()
                        && (before.fails
                            || current.is_open()
                            || nested == MAX_NESTED
                            || !this.reads_once(&stmt)))
                {
                    let name = Code::from(this.names.bind("s"));
                    stages.push((name.clone(), std::mem::replace(&mut current, name), is_many));
                    nested = 0;
                }
                let done = this.statement(record, &stmt, current.clone());
                current = match record.error.as_ref().filter(|_| before.fails) {
                    Some(error) => {
                        Code::if_else(error.is_empty(current.clone()), done, lifted(current, effects.chooses))
                    }
                    None => done,
                };
                (is_many, nested) = (effects.chooses, nested + 1);
                before.fails |= effects.fails;
            }
            if !stages.iter().any(|&(_, _, is_many)| is_many) {
                let items =
                    stages.into_iter().map(|(name, value, _)| Item::Define(name, value)).collect::<Vec<_>>();
                return if items.is_empty() { current } else { Code::Let(items, current.into()) }
                    .noted(notes);
            }
            let stage = |(name, value, is_many): (Code, Code, bool)| {
                Code::generator(name, "<-", lifted(value, !is_many))
            };
            let statements = stages.into_iter().map(stage).collect();
            let results = Code::set_of(current, statements);
            if is_many { Code::call("Union", [results]) } else { results }.noted(notes)
        })
    }

    /// The statements that do something, with each check joined to the statement that it guards.
    fn merged(&self, block: &[Stmt], notes: &mut Vec<String>) -> Vec<Stmt> {
        let mut merged: Vec<Stmt> = Vec::new();
        for stmt in block {
            match (stmt, merged.last_mut()) {
                (Stmt::Mark(mark), _) => notes.extend(self.note(*mark)),
                (_, Some(Stmt::Branch { arms, otherwise }))
                    if otherwise.is_empty() && arms.iter().all(|(_, arm)| is_failure(arm)) =>
                {
                    otherwise.push(stmt.clone());
                }
                _ => merged.push(stmt.clone()),
            }
        }
        merged
    }

    /// Whether the statement's code names the state only once.
    fn reads_once(&self, stmt: &Stmt) -> bool {
        let exprs = &self.model.exprs;
        match stmt {
            Stmt::Call(_) | Stmt::Fail(_) => true,
            Stmt::Assign { .. } => {
                exprs.reachable(stmt.exprs()).into_iter().all(|id| !matches!(exprs[id], Expr::Variable(_)))
            }
            _ => false,
        }
    }

    fn statement(&mut self, record: &Record, stmt: &Stmt, state: Code) -> Code {
        let model = self.model;
        self.view.state = Some(state.clone());
        match stmt {
            Stmt::Assign { updates, .. } => {
                let values = updates.iter().map(|&(variable, value)| (variable, self.expr(value))).collect();
                self.update(record, state, values)
            }
            Stmt::Branch { arms, otherwise } => {
                let chooses = record.effects(std::slice::from_ref(stmt)).chooses;
                let conditions: Vec<Code> = arms.iter().map(|&(condition, _)| self.expr(condition)).collect();
                let mut arm = |arm: &Block| {
                    lifted(self.block(record, arm, state.clone()), chooses && !record.effects(arm).chooses)
                };
                let taken = conditions.into_iter().zip(arms.iter().map(|(_, block)| arm(block))).collect();
                Code::cases(taken, arm(otherwise))
            }
            Stmt::Choose(variable) => {
                let (values, [value]) =
                    (self.values(&model.variables[*variable].ty), self.names.brief(["v"]).map(Code::from));
                Code::set_of(
                    record.variables[variable].write(state, value.clone()),
                    vec![Code::generator(value, "<-", values)],
                )
            }
            Stmt::Output(action) if let Some(sent) = &record.sent => {
                let fields = self.exprs(&action.fields);
                let event = Code::seq([Code::dotted(&self.names.channels[&action.channel], fields)]);
                sent.write(state.clone(), Code::infix(Level::Concat, "^", vec![sent.read(state), event]))
            }
            Stmt::Fail(error) if let Some(field) = &record.error => {
                field.write(state, Code::seq([self.error_event(&model.errors[*error])]))
            }
            Stmt::Call(procedure) => Code::call(&record.procedures[procedure].0, [state]),
            Stmt::Output(_) | Stmt::Fail(_) | Stmt::Mark(_) => state,
        }
    }

    pub(super) fn update(
        &mut self,
        record: &Record,
        mut state: Code,
        values: Vec<(VariableId, Code)>,
    ) -> Code {
        self.scoped(|this| {
            let mut items = Vec::new();
            for (count, (variable, value)) in values.into_iter().enumerate() {
                if count > 0 && count.is_multiple_of(MAX_NESTED) {
                    let name = Code::from(this.names.bind("partly"));
                    items.push(Item::Define(name.clone(), std::mem::replace(&mut state, name)));
                }
                state = record.variables[&variable].write(state, value);
            }
            Code::let_in(items, state)
        })
    }
}
