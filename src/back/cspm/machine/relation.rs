//! A plain machine, in the manner of Z: a state is a tuple, and each way through a rule is a set
//! comprehension. Only what a rule really leaves free is drawn from a set.

use super::{View, Written};
use crate::back::cspm::Printer;
use crate::back::cspm::code::{Code, Item};
use crate::back::cspm::expr::Drawn;
use crate::ir::{Block, Lifetime, Machine, MachineId, Model, Rule, Stmt, VariableId};

/// The most ways through one rule.
const MAX_WAYS: usize = 24;

/// Each rule spells the whole state out, so there is a limit to rules times variables.
const MAX_AREA: usize = 4_000;

/// One way through a rule, so far.
#[derive(Clone)]
struct Way {
    statements: Vec<Code>,
    view: View,
    notes: Vec<String>,
    error: Option<Code>,
}

pub(super) fn suits(model: &Model, machine: &Machine) -> bool {
    machine.settle.is_empty()
        && machine.variables.iter().all(|&id| model.variables[id].scope == machine.scope)
        && machine.variables.len() * machine.rules.len() <= MAX_AREA
        && machine.all_rules().all(|rule| ways(model, &rule.body).is_some())
}

/// How many ways lead through a block, and how many end in an error; `None` if it is not plain.
fn ways(model: &Model, block: &[Stmt]) -> Option<(usize, usize)> {
    let (mut through, mut failing) = (1, 0);
    for stmt in block {
        let (each, fail) = match stmt {
            Stmt::Assign { .. } | Stmt::Choose(_) | Stmt::Mark(_) => (1, 0),
            Stmt::Call(id) if matches!(model.procedures[*id].body[..], [Stmt::Assign { .. }]) => (1, 0),
            Stmt::Call(_) | Stmt::Output(_) => return None,
            Stmt::Fail(_) => (0, 1),
            Stmt::Branch { arms, otherwise } => {
                let mut blocks = arms.iter().map(|(_, arm)| arm).chain([otherwise]);
                blocks
                    .try_fold((0, 0), |sum, arm| ways(model, arm).map(|arm| (sum.0 + arm.0, sum.1 + arm.1)))?
            }
        };
        (through, failing) = (through * each, failing + through * fail);
        if through + failing > MAX_WAYS {
            return None;
        }
    }
    Some((through, failing))
}

impl Printer<'_> {
    pub(super) fn relations(&mut self, written: &mut Written, items: &mut Vec<Item>) {
        let (model, id) = (self.model, written.id);
        let machine = &model.machines[id];
        let can_fail = |rule: &Rule| ways(model, &rule.body).is_some_and(|(_, failing)| failing > 0);
        let state = self.names.bind(&format!("{}State", written.prefix));
        let variables = self.lasting(id).into_iter().map(|id| &model.variables[id]);
        let states = self.product(variables.map(|variable| (&variable.name[..], variable.storage())));
        items.push(Item::define(&state, [], states));
        items.push(Item::define(&written.init, [], self.scoped(|this| this.start(id, false))));
        if can_fail(&machine.start) {
            let name = self.names.bind(&format!("{}Init_fails", written.prefix));
            items.push(Item::define(&name, [], self.scoped(|this| this.start(id, true))));
            written.init_fails = Some(name);
        }
        for failing in [false, true] {
            let mut functions = Vec::new();
            let has_way = |rule: &&Rule| {
                if failing {
                    can_fail(rule)
                } else {
                    ways(model, &rule.body).is_some_and(|(through, _)| through > 0)
                }
            };
            for rule in machine.rules.iter().filter(has_way) {
                let name = self.rule_name(written, if failing { "fails" } else { "com" }, rule);
                items.push(self.of_state(written, &name, [], |this| this.relation(rule, id, failing, true)));
                functions.push(name);
            }
            if !failing {
                items.push(self.gather(&written.com, &functions));
            } else if !functions.is_empty() {
                let name = self.names.bind(&format!("{}fails", written.prefix));
                items.push(self.gather(&name, &functions));
                written.fails = Some(name);
            }
        }
    }

    /// The variables that make up a state.
    fn lasting(&self, machine: MachineId) -> Vec<VariableId> {
        let variables = self.model.machines[machine].variables.iter().copied();
        variables.filter(|&id| self.model.variables[id].lifetime == Lifetime::State).collect()
    }

    fn view_initial_values(&mut self, machine: MachineId) {
        let model = self.model;
        self.view.record = None;
        self.view.values = model.machines[machine]
            .variables
            .iter()
            .map(|&id| (id, self.value(&model.variables[id].initial)))
            .collect();
    }

    /// A pattern that names each variable.
    pub(super) fn take_apart(&mut self, machine: MachineId) -> Code {
        self.view_initial_values(machine);
        for id in self.lasting(machine) {
            self.view.values.insert(id, self.names.bind(&self.model.variables[id].name).into());
        }
        self.put_together(machine, &self.view)
    }

    fn put_together(&self, machine: MachineId, view: &View) -> Code {
        Code::tuple(self.lasting(machine).into_iter().map(|id| view.read(id)).collect())
    }

    /// The state after a block that is one assignment.
    pub(super) fn after(&mut self, machine: MachineId, block: &Block) -> Code {
        let way = Way { statements: Vec::new(), view: self.view.clone(), notes: Vec::new(), error: None };
        let ways = self.follow(block, way, true);
        self.put_together(machine, ways.first().map_or(&self.view, |way| &way.view))
    }

    fn start(&mut self, machine: MachineId, failing: bool) -> Code {
        self.view_initial_values(machine);
        self.relation(&self.model.machines[machine].start, machine, failing, false)
    }

    /// The next states of a rule, or its errors; each may be paired with its event.
    fn relation(&mut self, rule: &Rule, machine: MachineId, failing: bool, paired: bool) -> Code {
        let statements = self.statements(&rule.clauses, Drawn::Sets, "<-");
        let event = paired.then(|| self.event(rule, machine));
        let way = Way { statements, view: self.view.clone(), notes: Vec::new(), error: None };
        let ways =
            self.follow(&rule.body, way, true).into_iter().filter(|way| way.error.is_some() == failing);
        let set = |way: Way| {
            let outcome = way.error.unwrap_or_else(|| self.put_together(machine, &way.view));
            let member = Code::tuple(event.iter().cloned().chain([outcome]).collect());
            Code::set_of(member, way.statements).noted(way.notes)
        };
        Code::union(ways.map(set).collect())
    }

    /// `is_last` tells that nothing reads the variables after the block.
    fn follow(&mut self, block: &[Stmt], mut way: Way, is_last: bool) -> Vec<Way> {
        let Some((stmt, rest)) = block.split_first().filter(|_| way.error.is_none()) else {
            return vec![way];
        };
        let ends = is_last && rest.iter().all(|stmt| matches!(stmt, Stmt::Mark(_)));
        let model = self.model;
        self.view = way.view.clone();
        let mut ways = Vec::new();
        match stmt {
            Stmt::Assign { updates, .. } => {
                for &(variable, value) in updates {
                    let mut value = self.expr(value);
                    if !ends && !value.is_word() {
                        value = self.prime(variable, Code::set([value]), &mut way);
                    }
                    way.view.values.insert(variable, value);
                }
            }
            Stmt::Choose(variable) => {
                let values = self.values(&model.variables[*variable].ty);
                let value = self.prime(*variable, values, &mut way);
                way.view.values.insert(*variable, value);
            }
            Stmt::Branch { arms, otherwise } => {
                for (condition, arm) in arms {
                    self.view = way.view.clone();
                    let mut taken = way.clone();
                    taken.statements.push(self.literal(*condition, true));
                    way.statements.push(self.literal(*condition, false));
                    ways.extend(self.follow(arm, taken, ends));
                }
                ways.extend(self.follow(otherwise, way.clone(), ends));
            }
            Stmt::Call(procedure) => {
                ways = self.follow(&model.procedures[*procedure].body, way.clone(), ends)
            }
            Stmt::Fail(error) => way.error = Some(self.error_event(&model.errors[*error])),
            Stmt::Mark(mark) => way.notes.extend(self.note(*mark)),
            Stmt::Output(_) => {}
        }
        if ways.is_empty() {
            ways.push(way);
        }
        ways.into_iter().flat_map(|way| self.follow(rest, way, is_last)).collect()
    }

    /// Draws a variable's next value.
    fn prime(&mut self, variable: VariableId, from: Code, way: &mut Way) -> Code {
        let name = Code::from(self.names.bind(&format!("{}'", self.model.variables[variable].name)));
        way.statements.push(Code::generator(name.clone(), "<-", from));
        name
    }
}
