//! A state as a record: its fields, and the functions that read and set them.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Written;
use crate::back::cspm::Printer;
use crate::back::cspm::code::{Code, Item};
use crate::ir::{ProcedureId, Stmt, VariableId, walk};

/// A record is a tree of tuples this wide, so that its accessors stay short.
const WIDTH: usize = 8;

pub(super) struct Field {
    pub(super) get: String,
    pub(super) set: String,
}

impl Field {
    pub(super) fn read(&self, state: Code) -> Code {
        Code::call(&self.get, [state])
    }

    pub(super) fn write(&self, state: Code, value: Code) -> Code {
        Code::call(&self.set, [state, value])
    }

    pub(super) fn is_empty(&self, state: Code) -> Code {
        Code::call("null", [self.read(state)])
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    pub(super) chooses: bool,
    pub(super) fails: bool,
    pub(super) outputs: bool,
}

pub(in crate::back::cspm) struct Record {
    pub(super) variables: IndexMap<VariableId, Field>,
    /// The outputs that have yet to be seen.
    pub(super) sent: Option<Field>,
    /// Empty, or the one error.
    pub(super) error: Option<Field>,
    pub(super) procedures: HashMap<ProcedureId, (String, Effects)>,
}

impl Record {
    pub fn read(&self, variable: VariableId, state: Code) -> Code {
        self.variables[&variable].read(state)
    }

    /// The state without its outputs, and the test that it is no error, if either can differ.
    pub fn quiet(&self, state: Code) -> Option<(Code, Vec<Code>)> {
        self.sent.as_ref().or(self.error.as_ref())?;
        let tests = self.error.iter().map(|error| error.is_empty(state.clone())).collect();
        Some((self.sent.iter().fold(state, |state, sent| sent.write(state, Code::seq([]))), tests))
    }

    pub(super) fn effects(&self, block: &[Stmt]) -> Effects {
        let mut all = Effects::default();
        walk(block, &mut |stmt| {
            let own = match stmt {
                Stmt::Call(procedure) => self.procedures[procedure].1,
                _ => Effects {
                    chooses: matches!(stmt, Stmt::Choose(_)),
                    fails: matches!(stmt, Stmt::Fail(_)),
                    outputs: matches!(stmt, Stmt::Output(_)),
                },
            };
            all = Effects {
                chooses: all.chooses | own.chooses,
                fails: all.fails | own.fails,
                outputs: all.outputs | own.outputs,
            };
        });
        all
    }
}

/// The tree of tuples over `count` fields, with `leaf` at `index` and `other` for each subtree beside it.
fn pattern(count: usize, index: usize, leaf: &str, other: &mut impl FnMut() -> String) -> String {
    if count == 1 {
        return leaf.to_owned();
    }
    let size = subtree(count);
    let part = |position: usize| match position == index / size {
        true => pattern(size.min(count - position * size), index % size, leaf, other),
        false => other(),
    };
    format!("({})", (0..count.div_ceil(size)).map(part).collect::<Vec<_>>().join(", "))
}

fn subtree(count: usize) -> usize {
    std::iter::successors(Some(1), |size| Some(size * WIDTH)).find(|size| size * WIDTH >= count).unwrap_or(1)
}

pub(super) fn tree(fields: &[Code]) -> Code {
    match fields {
        [] | [_] => Code::tuple(fields.to_vec()),
        _ => Code::tuple(fields.chunks(subtree(fields.len())).map(tree).collect()),
    }
}

impl Printer<'_> {
    pub(super) fn lay_out(&mut self, written: &Written, called: &[ProcedureId]) -> Record {
        let model = self.model;
        let machine = &model.machines[written.id];
        let mut variables = machine.variables.clone();
        variables.sort_by_key(|&id| model.variables[id].scope);
        let variables =
            variables.into_iter().map(|id| (id, self.new_field(&model.variables[id].name))).collect();
        let mut record = Record { variables, sent: None, error: None, procedures: HashMap::default() };
        for &id in called {
            let effects = record.effects(&model.procedures[id].body);
            record.procedures.insert(id, (self.names.bind(&model.procedures[id].name), effects));
        }
        let effects: Vec<Effects> = machine.all_rules().map(|rule| record.effects(&rule.body)).collect();
        let may_loop = !machine.settle.is_empty() && !self.plan.always_settles;
        record.sent = effects.iter().any(|effects| effects.outputs).then(|| self.new_field("outputs"));
        record.error =
            (may_loop || effects.iter().any(|effects| effects.fails)).then(|| self.new_field("errors"));
        record
    }

    fn new_field(&mut self, name: &str) -> Field {
        let get = if self.names.is_constant(name) { format!("get_{name}") } else { name.to_owned() };
        Field { get: self.names.bind(&get), set: self.names.bind(&format!("set_{name}")) }
    }

    pub(super) fn accessors_of(&mut self, field: &Field, index: usize, count: usize) -> [Item; 2] {
        self.scoped(|this| {
            let value = this.names.bind("v");
            let read = pattern(count, index, &value, &mut || "_".to_owned());
            let mut others = Vec::new();
            let before = pattern(count, index, "_", &mut || others.push_mut(this.names.bind("f")).clone());
            let mut others = others.into_iter();
            let after = pattern(count, index, &value, &mut || others.next().unwrap_or_default());
            [
                Item::define(&field.get, [read.into()], (&value).into()),
                Item::define(&field.set, [before.into(), value.into()], after.into()),
            ]
        })
    }
}
