//! The part of a model that bears on a goal, so that a search can leave the rest alone.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::goals::{GoalId, Goals, Kind};
use crate::ir::{Clause, Expr, ExprId, Machine, Model, ProcedureId, Role, Rule, Stmt, VariableId, index_of};

/// The rules that can bring some goals nearer, and the variables that tell how near they are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cone {
    /// Both are sorted indices.
    pub variables: Vec<usize>,
    pub rules: Vec<usize>,
}

impl Cone {
    pub fn whole(model: &Model, machine: &Machine) -> Cone {
        Cone { variables: (0..model.variables.len()).collect(), rules: (0..machine.rules.len()).collect() }
    }
}

/// A model that can do all that this one can, and in which cones are smaller.
///
/// An input that several regions listen for is a step if any of them takes it. That disjunction in
/// its guard would tie them all together, so it is dropped.
pub fn relaxed(model: &Model) -> Model {
    let mut relaxed = model.clone();
    let is_input = |rule: &&mut Rule| {
        rule.event.as_ref().is_some_and(|it| model.channels[it.channel].role == Role::Input)
    };
    let inputs = relaxed.machines.values_mut().flat_map(|machine| &mut machine.rules).filter(is_input);
    for clause in inputs.flat_map(|rule| &mut rule.clauses) {
        let Clause::Require { condition, .. } = clause else { continue };
        let conjuncts =
            if let Expr::All(parts) = &model.exprs[*condition] { parts.clone() } else { vec![*condition] };
        *condition =
            relaxed.exprs.all(conjuncts.into_iter().filter(|&it| !matches!(model.exprs[it], Expr::Any(_))));
    }
    relaxed
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Goal(GoalId),
    Variable(VariableId),
    Expr(ExprId),
    /// Whether control gets to a rule, a procedure, or an arm of a branch.
    Rule(usize),
    Procedure(ProcedureId),
    Arm(usize),
}

struct Dependencies<'a> {
    model: &'a Model,
    goals: &'a Goals,
    on: HashMap<Item, Vec<Item>>,
    called: Vec<ProcedureId>,
    arms: usize,
}

/// The goals, grouped by their cones, with the smallest cones last.
pub fn cones(model: &Model, goals: &Goals) -> Vec<(Cone, Vec<GoalId>)> {
    let Some(machine) = model.sole_machine().map(|machine| &model.machines[machine]) else {
        return Vec::new();
    };
    let mut dependencies = Dependencies { model, goals, on: HashMap::default(), called: Vec::new(), arms: 0 };
    for (index, rule) in machine.rules.iter().chain(&machine.settle).enumerate() {
        dependencies.add(Item::Rule(index), rule.clauses.iter().map(|clause| Item::Expr(clause.expr())));
        if let Some(&goal) = rule.event.as_ref().and_then(|event| goals.by_channel.get(&event.channel)) {
            dependencies.add(Item::Goal(goal), [Item::Rule(index)]);
        }
        dependencies.block(&rule.body, Item::Rule(index));
    }
    while let Some(procedure) = dependencies.called.pop() {
        dependencies.block(&model.procedures[procedure].body, Item::Procedure(procedure));
    }
    for pair in goals.of_kind(Kind::Pair) {
        dependencies.add(Item::Goal(pair), goals.list[pair].needs.iter().copied().map(Item::Goal));
    }
    let mut groups: IndexMap<Cone, Vec<GoalId>> = IndexMap::new();
    for (goal, it) in goals.list.iter().enumerate() {
        groups
            .entry(dependencies.cone(it.serves.unwrap_or(goal), machine.rules.len()))
            .or_default()
            .push(goal);
    }
    groups.sort_by_key(|cone, _| std::cmp::Reverse(cone.variables.len()));
    groups.into_iter().collect()
}

impl Dependencies<'_> {
    fn add(&mut self, item: Item, on: impl IntoIterator<Item = Item>) {
        self.on.entry(item).or_default().extend(on);
    }

    fn block(&mut self, block: &[Stmt], context: Item) {
        for stmt in block {
            match stmt {
                Stmt::Assign { updates, .. } => {
                    updates
                        .iter()
                        .for_each(|&(to, value)| self.add(Item::Variable(to), [context, Item::Expr(value)]));
                }
                Stmt::Choose(variable) => self.add(Item::Variable(*variable), [context]),
                Stmt::Mark(mark) => {
                    self.goals.by_mark[index_of(*mark)]
                        .iter()
                        .for_each(|&goal| self.add(Item::Goal(goal), [context]));
                }
                Stmt::Call(procedure) => {
                    if !self.on.contains_key(&Item::Procedure(*procedure)) {
                        self.called.push(*procedure);
                    }
                    self.add(Item::Procedure(*procedure), [context]);
                }
                Stmt::Branch { arms, otherwise } => {
                    let last = arms.iter().fold(context, |earlier, (condition, arm)| {
                        self.arms += 1;
                        let here = Item::Arm(self.arms);
                        self.add(here, [earlier, Item::Expr(*condition)]);
                        self.block(arm, here);
                        here
                    });
                    self.block(otherwise, last);
                }
                Stmt::Output(_) | Stmt::Fail(_) => {}
            }
        }
    }

    /// Rules from `visible` on are settle rules, which a search does not choose.
    fn cone(&self, goal: GoalId, visible: usize) -> Cone {
        let (mut cone, mut seen, mut pending) = (Cone::default(), HashSet::default(), vec![Item::Goal(goal)]);
        while let Some(item) = pending.pop() {
            if !seen.insert(item) {
                continue;
            }
            pending.extend(self.on.get(&item).into_iter().flatten());
            match item {
                Item::Variable(variable) => cone.variables.push(index_of(variable)),
                Item::Rule(rule) if rule < visible => cone.rules.push(rule),
                Item::Expr(expr) => match &self.model.exprs[expr] {
                    Expr::Variable(variable) => pending.push(Item::Variable(*variable)),
                    other => pending.extend(other.children().into_iter().map(Item::Expr)),
                },
                _ => {}
            }
        }
        cone.variables.sort_unstable();
        cone.rules.sort_unstable();
        cone
    }
}
