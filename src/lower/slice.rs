//! Drops variables that nothing of interest depends on. Steps, events, marks and faults stay as they are.

use foldhash::HashSet;

use crate::ir::{
    Block, ChannelId, Expr, ExprId, Lifetime, Model, Probe, Reading, Stmt, Variable, VariableId, expand, walk,
};

/// Drops the temporaries that are never read, such as the fields of an event that nothing asks for.
pub fn drop_unread_temporaries(model: &mut Model) {
    slice(model, |variable| variable.lifetime == Lifetime::State, true);
}

/// Drops all that the properties cannot depend on, together with any limit on it.
pub fn keep_what_properties_need(model: &mut Model) {
    slice(model, |_| false, false);
}

struct Relevance<'m> {
    model: &'m Model,
    variables: HashSet<VariableId>,
    read: HashSet<ExprId>,
    /// Whether the fields of every output matter, and not only those that a property names.
    outputs_matter: bool,
}

fn slice(model: &mut Model, is_wanted: impl Fn(&Variable) -> bool, outputs_matter: bool) {
    if model.variables.values().all(&is_wanted) {
        return;
    }
    let variables =
        model.variables.iter().filter(|(_, variable)| is_wanted(variable)).map(|(id, _)| id).collect();
    let mut relevance = Relevance { model, variables, read: HashSet::default(), outputs_matter };
    relevance.close();
    let Relevance { variables: kept, read, .. } = relevance;
    if kept.len() == model.variables.len() {
        return;
    }
    let Model { exprs, machines, procedures, .. } = model;
    let is_kept = |expr: ExprId| {
        read.contains(&expr)
            || exprs
                .reachable([expr])
                .into_iter()
                .all(|e| !matches!(exprs[e], Expr::Variable(v) if !kept.contains(&v)))
    };
    for machine in machines.values_mut() {
        machine.variables.retain(|variable| kept.contains(variable));
        machine.observables.retain(|observable| {
            observable.cases.iter().all(|(when, reading)| match reading {
                Reading::Value { expr, .. } | Reading::Decimal { units: expr, .. } => {
                    is_kept(*when) && is_kept(*expr)
                }
                Reading::Word(_) | Reading::Unknown(_) => is_kept(*when),
            })
        });
    }
    let bodies = machines.values_mut().flat_map(|machine| machine.all_rules_mut()).map(|rule| &mut rule.body);
    for body in bodies.chain(procedures.values_mut().map(|procedure| &mut procedure.body)) {
        *body = expand(std::mem::take(body), &mut |mut stmt, block: &mut Block| {
            let stays = match &mut stmt {
                Stmt::Assign { updates, .. } => {
                    updates.retain(|(variable, _)| kept.contains(variable));
                    !updates.is_empty()
                }
                Stmt::Choose(variable) => kept.contains(variable),
                Stmt::Branch { arms, .. } => arms.iter().all(|(condition, _)| read.contains(condition)),
                Stmt::Output(action) => action.fields.iter().all(|&field| is_kept(field)),
                Stmt::Fail(_) | Stmt::Call(_) | Stmt::Mark(_) => true,
            };
            block.extend(stays.then_some(stmt));
        });
    }
}

impl Relevance<'_> {
    fn close(&mut self) {
        let model = self.model;
        let mut roots = model.atoms();
        roots.extend(model.locations.values().map(|location| location.active));
        for machine in model.machines.values() {
            roots.push(machine.finished);
            for rule in machine.all_rules() {
                roots.extend(rule.clauses.iter().map(|clause| clause.expr()));
                roots.extend(rule.event.iter().flat_map(|action| &action.fields));
            }
        }
        roots.into_iter().for_each(|root| self.need(root));
        let probed = |&expr: &ExprId| match model.exprs[expr] {
            Expr::Probe(Probe::Occurred { channel, .. }) => Some(channel),
            _ => None,
        };
        let probed: HashSet<ChannelId> = self.read.iter().filter_map(probed).collect();
        for body in model.bodies() {
            walk(body, &mut |stmt| self.need_if_it_can_fail_or_is_probed(stmt, &probed));
        }
        loop {
            let before = self.variables.len();
            for body in model.bodies() {
                self.follow(body);
            }
            if self.variables.len() == before {
                break;
            }
        }
    }

    fn need(&mut self, expr: ExprId) {
        if self.read.insert(expr) {
            if let Expr::Variable(variable) = self.model.exprs[expr] {
                self.variables.insert(variable);
            }
            self.model.exprs[expr].children().into_iter().for_each(|child| self.need(child));
        }
    }

    fn need_if_it_can_fail_or_is_probed(&mut self, stmt: &Stmt, probed: &HashSet<ChannelId>) {
        let model = self.model;
        let may_raise = |expr| !model.exprs[expr].is_plain() && model.may_raise(expr);
        match stmt {
            Stmt::Assign { updates, .. } => {
                let may_fail = |&&(variable, value): &&(VariableId, ExprId)| {
                    let ty = &model.variables[variable].ty;
                    let fits = model.exprs.as_literal(value).is_some_and(|value| model.admits(ty, value));
                    (!fits && model.restricts(ty)) || may_raise(value)
                };
                self.variables.extend(updates.iter().filter(may_fail).map(|&(variable, _)| variable));
            }
            Stmt::Output(action)
                if self.outputs_matter
                    || probed.contains(&action.channel)
                    || action.fields.iter().copied().any(may_raise) =>
            {
                action.fields.iter().for_each(|&field| self.need(field));
            }
            _ => {}
        }
    }

    /// Needs what the block's kept statements read, and returns whether it has any.
    fn follow(&mut self, block: &[Stmt]) -> bool {
        let mut has_effect = false;
        for stmt in block.iter().rev() {
            has_effect |= match stmt {
                Stmt::Assign { updates, .. } => {
                    let kept: Vec<_> =
                        updates.iter().filter(|(variable, _)| self.variables.contains(variable)).collect();
                    kept.iter().for_each(|&&(_, value)| self.need(value));
                    !kept.is_empty()
                }
                Stmt::Choose(variable) => self.variables.contains(variable),
                Stmt::Branch { arms, otherwise } => {
                    let mut matters = self.follow(otherwise);
                    arms.iter().for_each(|(_, arm)| matters |= self.follow(arm));
                    matters = matters || arms.iter().any(|&(condition, _)| self.model.may_raise(condition));
                    arms.iter().filter(|_| matters).for_each(|&(condition, _)| self.need(condition));
                    matters
                }
                Stmt::Output(_) | Stmt::Fail(_) | Stmt::Call(_) | Stmt::Mark(_) => true,
            };
        }
        has_effect
    }
}
