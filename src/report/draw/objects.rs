//! Objects that send each other messages, as a diagram.
//!
//! In the IR, a *mailbox* is a bag with a [`Role::Message`] channel of the same name, and an *object* is a
//! scope whose rules each take a message from one of its mailboxes.

use std::collections::{BTreeMap, BTreeSet};

use super::diagram::{Diagram, Node, Shape};
use crate::ir::{
    ChannelId, Clause, Expr, Machine, Model, Reading, Role, Rule, ScopeId, Stmt, Unary, Value, VariableId,
    walk,
};

pub struct Objects<'a> {
    pub(super) model: &'a Model,
    machine: &'a Machine,
    /// The mailbox that each channel fills.
    mailboxes: BTreeMap<ChannelId, VariableId>,
}

impl<'a> Objects<'a> {
    /// `None` if the model has no mailbox.
    pub fn of(model: &'a Model) -> Option<Self> {
        let machine = &model.machines[model.sole_machine()?];
        let variables: BTreeMap<&str, VariableId> =
            model.variables.iter().map(|(id, it)| (it.name.as_str(), id)).collect();
        // A channel's name ends in `!` where a rule has the same.
        let mailboxes: BTreeMap<ChannelId, VariableId> = (model.channels.iter())
            .filter(|(_, channel)| channel.role == Role::Message)
            .filter_map(|(id, channel)| Some((id, *variables.get(channel.name.trim_end_matches('!'))?)))
            .collect();
        (!mailboxes.is_empty()).then_some(Objects { model, machine, mailboxes })
    }

    pub(super) fn scopes(&self) -> impl Iterator<Item = ScopeId> {
        self.model
            .scopes
            .iter()
            .filter(|(_, scope)| scope.parent == Some(self.machine.scope))
            .map(|(id, _)| id)
    }

    /// The mailbox from which a rule takes a message.
    fn taken_by(&self, rule: &Rule) -> Option<VariableId> {
        let Clause::Draw { from, .. } = rule.clauses.first()? else { return None };
        let Expr::Unary(Unary::Support, bag) = self.model.exprs[*from] else { return None };
        if let Expr::Variable(mailbox) = self.model.exprs[bag] { Some(mailbox) } else { None }
    }

    /// The name of a mailbox's messages.
    fn message(&self, mailbox: VariableId) -> &'a str {
        unqualified(&self.model.variables[mailbox].name)
    }

    pub fn diagram(&self) -> Diagram {
        let model = self.model;
        let mut diagram = Diagram::new(&model.about.name);
        // A reference to an object is a variant of its name, in a type that is named after its entity.
        let entities: BTreeMap<&String, &String> = model
            .enumerations
            .values()
            .flat_map(|it| it.variants.iter().map(|variant| (&variant.name, &it.name)))
            .collect();
        let mut nodes = BTreeMap::new();
        let mut named = BTreeMap::new();
        for scope in self.scopes() {
            let name = &model.scopes[scope].name;
            let title = entities.get(name).map_or(name.clone(), |entity| format!("{name} : {entity}"));
            nodes.insert(scope, diagram.add(Node::new(None, Shape::Plain, title)));
            named.insert(name.as_str(), nodes[&scope]);
        }
        let bags: BTreeSet<&String> =
            self.mailboxes.values().map(|&mailbox| &model.variables[mailbox].name).collect();
        for observable in self.machine.observables.iter().filter(|it| !bags.contains(&it.name)) {
            if let Some((owner, name)) = observable.name.split_once('.')
                && let (Some(&node), Some((_, Reading::Value { expr, ty }))) =
                    (named.get(owner), observable.cases.first())
            {
                diagram.nodes[node].details.push(match model.exprs.as_literal(*expr) {
                    Some(value) => format!("{name} = {}", model.show(value)),
                    None => format!("{name} : {}", model.show_type(ty)),
                });
            }
        }
        let mut dots = BTreeMap::new();
        let sent_at_start = outputs(&self.machine.start);
        for (channel, &mailbox) in &self.mailboxes {
            if model.variables[mailbox].initial == Value::bag([]) && !sent_at_start.contains(channel) {
                continue;
            }
            if let Some(&to) = nodes.get(&model.variables[mailbox].scope) {
                let dot = *dots.entry(to).or_insert_with(|| diagram.add(Node::new(None, Shape::Start, "")));
                diagram.connect(dot, to, self.message(mailbox));
            }
        }
        for rule in &self.machine.rules {
            let (Some(&from), Some(taken)) = (nodes.get(&rule.scope), self.taken_by(rule)) else { continue };
            diagram.nodes[from].details.push(format!(
                "rule {} on {}",
                unqualified(&rule.name),
                self.message(taken)
            ));
            for &mailbox in outputs(rule).iter().filter_map(|channel| self.mailboxes.get(channel)) {
                if let Some(&to) = nodes.get(&model.variables[mailbox].scope) {
                    diagram.connect(from, to, self.message(mailbox));
                }
            }
        }
        diagram
    }
}

fn unqualified(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, member)| member)
}

fn outputs(rule: &Rule) -> Vec<ChannelId> {
    let mut channels = Vec::new();
    walk(&rule.body, &mut |stmt| {
        if let Stmt::Output(action) = stmt {
            channels.push(action.channel);
        }
    });
    channels
}
