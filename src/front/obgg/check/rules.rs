//! Checks rules: the message that each takes, and what it sends, assigns and creates.

use super::terms::Scope;
use super::{Checker, error};
use crate::front::codes::TOO_LARGE;
use crate::front::obgg::codes;
use crate::front::obgg::syntax::{self, Creation, Name, Statement};
use crate::front::obgg::typed::{Action, Message, Rule, Send, Sort, Term, Typed};
use crate::front::syntax::MAX_NESTING;
use crate::source::Span;

impl Checker<'_> {
    pub(super) fn rules<'r>(
        &mut self,
        rules: impl Iterator<Item = &'r syntax::Rule> + Clone,
        mut scope: Scope,
    ) -> Vec<Rule> {
        self.distinct(rules.clone().map(|rule| &rule.name));
        rules.map(|rule| self.rule(rule, &mut scope)).collect()
    }

    fn rule(&mut self, rule: &syntax::Rule, scope: &mut Scope) -> Rule {
        let bound = rule.body.iter().filter_map(|statement| match statement {
            Statement::Let(name, _) | Statement::New(name, _) => Some(name),
            Statement::Assign(..) | Statement::Send(_) => None,
        });
        self.distinct(rule.parameters.iter().chain(bound));
        if rule.body.len() > MAX_NESTING {
            let message = format!("this rule has more than {MAX_NESTING} statements");
            self.diagnostics.push(error(TOO_LARGE, rule.name.span, message));
        }
        let message =
            scope.entity.and_then(|entity| self.message(entity, &rule.message, rule.parameters.len()));
        for (index, name) in rule.parameters.iter().enumerate() {
            let declared = message.as_ref().and_then(|message| message.parameters.get(index));
            bind(scope, name, declared.map_or(Sort::Unknown, |parameter| parameter.sort));
        }
        let guard = rule.guard.as_ref().map(|guard| (self.expect(guard, Sort::Bool, scope).0, guard.span));

        // The objects of one rule come into being together, so they may refer to each other.
        let mut created = Vec::new();
        for statement in &rule.body {
            if let Statement::New(name, creation) = statement {
                let entity = self.entity(&creation.entity);
                created.push((bind(scope, name, entity.map_or(Sort::Unknown, Sort::Reference)), entity));
            }
        }
        let (mut created, mut assigned) = (created.into_iter(), foldhash::HashMap::default());
        let mut action = |statement: &Statement| match statement {
            Statement::Assign(path, value) => {
                let (place, sort) = match &path[..] {
                    [name] => self.attribute(name, scope),
                    _ => self.path(path, Sort::Unknown, scope),
                };
                let (value, _) = self.expect(value, sort, scope);
                let (Term::Attribute(attribute), name) = (place, path.last()?) else { return None };
                if let Some(first) = assigned.insert(attribute, name.span) {
                    let error = error(
                        codes::DUPLICATE,
                        name.span,
                        format!("this rule assigns `{}` twice", name.text),
                    );
                    let hint = "a rule acts at once: every right-hand side reads the values from before it";
                    self.diagnostics.push(error.label(first, "first here").hint(hint));
                }
                Some(Action::Assign { attribute, value, span: name.span })
            }
            Statement::Send(send) => self.send(send, scope).map(Action::Send),
            Statement::Let(name, value) => {
                let (value, sort) = self.expect(value, Sort::Unknown, scope);
                Some(Action::Let { local: bind(scope, name, sort), value })
            }
            Statement::New(_, creation) => {
                let (local, entity) = created.next()?;
                let fields = self.fields(entity?, creation, scope, |_| None);
                Some(Action::New { local, entity: entity?, fields, span: creation.entity.span })
            }
        };
        let body = rule.body.iter().filter_map(&mut action).collect();
        let locals = std::mem::take(&mut scope.locals).into_values().collect();
        Rule {
            name: rule.name.clone(),
            span: rule.span,
            message: rule.message.text.clone(),
            locals,
            guard,
            body,
        }
    }

    pub(super) fn entity(&mut self, name: &Name) -> Option<usize> {
        if let Some(&Sort::Reference(entity)) = self.types.get(&name.text) {
            return Some(entity);
        }
        let error = error(codes::UNKNOWN_NAME, name.span, format!("no entity is called `{}`", name.text));
        let entities = self.types.iter().filter(|(_, sort)| matches!(sort, Sort::Reference(_)));
        self.diagnostics.push(error.suggest(&name.text, entities.map(|(name, _)| name)));
        None
    }

    fn message(&mut self, entity: usize, name: &Name, arguments: usize) -> Option<Message> {
        let entity = &self.grammar.entities[entity];
        let Some(message) = entity.messages.get(&name.text) else {
            let text = format!("`{}` does not declare a message `{}`", entity.name.text, name.text);
            self.diagnostics.push(
                error(codes::UNKNOWN_MESSAGE, name.span, text).suggest(&name.text, entity.messages.keys()),
            );
            return None;
        };
        let wanted = message.parameters.len();
        if arguments != wanted {
            let text = format!(
                "`{}` has {wanted} argument{}, not {arguments}",
                name.text,
                if wanted == 1 { "" } else { "s" }
            );
            self.diagnostics
                .push(error(codes::ARGUMENTS, name.span, text).label(message.name.span, "declared here"));
        }
        Some(message.clone())
    }

    pub(super) fn send(&mut self, send: &syntax::Send, scope: &Scope) -> Option<Send> {
        let (target, sort) = self.path(&send.target, Sort::Unknown, scope);
        let entity = match sort {
            Sort::Reference(entity) => Some(entity),
            Sort::Unknown => None,
            _ => {
                let message = format!("a message goes to an object, but this is {}", self.describe(sort));
                self.diagnostics.push(error(codes::TYPE, send.target.last()?.span, message));
                None
            }
        };
        let message = entity.and_then(|entity| self.message(entity, &send.message, send.arguments.len()));
        let arguments = send.arguments.iter().enumerate().map(|(index, argument)| {
            match message.as_ref().and_then(|message| message.parameters.get(index)) {
                Some(parameter) => self.field(argument, parameter, scope),
                None => self.expect(argument, Sort::Unknown, scope).0,
            }
        });
        let arguments = arguments.collect();
        Some(Send { target, entity: entity?, message: message?.name.text, arguments, span: send.span })
    }

    /// A value for each attribute of a new object. `supply` may have one for an attribute left unset.
    pub(super) fn fields(
        &mut self,
        entity: usize,
        creation: &Creation,
        scope: &Scope,
        mut supply: impl FnMut(&Typed) -> Option<Term>,
    ) -> Vec<Term> {
        let attributes = self.grammar.entities[entity].attributes.clone();
        let mut given = vec![None; attributes.len()];
        let mut misspelt = false;
        for (name, value) in &creation.fields {
            let (Term::Attribute(index), _) = self.attribute(name, &Scope::of(entity)) else {
                misspelt = true;
                continue;
            };
            if given[index].replace(self.field(value, &attributes[index], scope)).is_some() {
                self.diagnostics.push(error(
                    codes::DUPLICATE,
                    name.span,
                    format!("`{}` is set twice", name.text),
                ));
            }
        }
        let value = |(attribute, given): (&Typed, Option<Term>)| {
            given.or_else(|| attribute.default.clone()).or_else(|| supply(attribute)).unwrap_or_else(|| {
                let (kind, hint) = match attribute.sort {
                    Sort::Reference(_) => {
                        ("reference", "only in a `partial` block does it then point to a stub")
                    }
                    _ => ("attribute", "set it here, or give it a default where it is declared: `= VALUE`"),
                };
                let message = format!("the {kind} `{}` is left unset", attribute.name.text);
                let error = error(codes::UNSET, creation.entity.span, message)
                    .label(attribute.name.span, "declared here");
                if !misspelt {
                    self.diagnostics.push(error.hint(hint));
                }
                Term::Int(0)
            })
        };
        attributes.values().zip(given).map(value).collect()
    }
}

/// Adds a local. One that is ignored or declared twice still gets an index of its own.
fn bind(scope: &mut Scope, name: &Name, sort: Sort) -> usize {
    let hidden = name.text == "_" || scope.locals.contains_key(&name.text);
    let key = if hidden { format!("_ {}", scope.locals.len()) } else { name.text.clone() };
    scope.locals.insert_full(key, Typed { name: name.clone(), sort, written: Span::NONE, default: None }).0
}
