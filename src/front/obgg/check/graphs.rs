//! Checks the initial graph and the partial systems, and gives the latter their stubs.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::terms::Scope;
use super::{Checker, error};
use crate::front::obgg::codes;
use crate::front::obgg::syntax::{self, INITIAL, Name, Part};
use crate::front::obgg::typed::{Entity, Graph, Object, Rule, STUB_SUFFIX, Sort, Term, Typed};
use crate::source::Span;

impl Checker<'_> {
    pub(super) fn graph(&mut self, name: &Name, parts: &[Part]) -> Graph {
        let is_partial = name.text != INITIAL;
        let declared: Vec<_> = parts
            .iter()
            .filter_map(
                |part| if let Part::Object(name, creation) = part { Some((name, creation)) } else { None },
            )
            .collect();
        self.distinct(declared.iter().map(|(name, _)| *name));
        let mut scope = Scope::default();
        let mut known = Vec::new();
        for &(name, creation) in &declared {
            match self.entity(&creation.entity) {
                Some(entity) => {
                    scope.objects.insert(name.text.clone(), (known.len(), entity));
                    known.push((name, creation, entity));
                }
                None => {
                    let unknown =
                        Typed { name: name.clone(), sort: Sort::Unknown, written: name.span, default: None };
                    scope.locals.insert(name.text.clone(), unknown);
                }
            }
        }

        let mut graph = Graph::default();
        let mut stubs: Vec<(Name, usize)> = Vec::new();
        for &(name, creation, entity) in &known {
            let stub = |attribute: &Typed| {
                let (Sort::Reference(real), true) = (attribute.sort, is_partial) else { return None };
                let owner = if known.len() > 1 { format!("{}_", name.text) } else { String::new() };
                let text = format!("{owner}{}_stub", attribute.name.text);
                stubs.push((Name { text, span: attribute.name.span }, real));
                Some(Term::Object(known.len() + stubs.len() - 1))
            };
            let fields = self.fields(entity, creation, &scope, stub);
            graph.objects.push(Object { name: name.clone(), entity, fields });
        }
        let mut stub_entities = IndexMap::new();
        for (mut name, real) in stubs {
            while scope.objects.contains_key(&name.text) {
                name.text.push('_');
            }
            scope.objects.insert(name.text.clone(), (graph.objects.len(), real));
            let entity = *stub_entities.entry(real).or_insert_with(|| self.stub_entity(real));
            graph.objects.push(Object { name, entity, fields: Vec::new() });
        }

        self.distinct(
            parts.iter().filter_map(|part| if let Part::Stub(name, _) = part { Some(name) } else { None }),
        );
        for part in parts {
            match part {
                Part::Send(send) => graph.sends.extend(self.send(send, &scope)),
                Part::Stub(name, rules) => {
                    self.stub_rules(name, rules, &stub_entities, &graph.objects[..known.len()], &scope)
                }
                Part::Object(..) => {}
            }
        }
        self.consume_the_rest(&graph, stub_entities.values().copied());
        graph
    }

    fn stub_entity(&mut self, real: usize) -> usize {
        let Entity { name, family, messages, .. } = &self.grammar.entities[real];
        self.grammar.entities.push(Entity {
            name: Name { text: format!("{}{STUB_SUFFIX}", name.text), span: name.span },
            family: *family,
            attributes: IndexMap::new(),
            messages: messages.clone(),
            rules: Vec::new(),
        });
        self.grammar.entities.len() - 1
    }

    /// A stub has no attributes. It may name the objects, and a reference of the real entity stands
    /// for the object of that type, if there is just one.
    fn stub_rules(
        &mut self,
        name: &Name,
        rules: &[syntax::Rule],
        stub_entities: &IndexMap<usize, usize>,
        objects: &[Object],
        scope: &Scope,
    ) {
        let Some(real) = self.entity(name) else { return };
        let Some(&stub) = stub_entities.get(&real) else {
            let error = error(codes::STUB, name.span, format!("there is no stub of `{}` here", name.text));
            return self
                .diagnostics
                .push(error.hint("a `partial` block has a stub for each reference that it leaves unset"));
        };
        let mut scope = Scope { objects: scope.objects.clone(), ..Scope::of(stub) };
        for (name, attribute) in &self.grammar.entities[real].attributes {
            let mut fitting =
                (0..objects.len()).filter(|&index| attribute.sort == Sort::Reference(objects[index].entity));
            if let (Some(only), None) = (fitting.next(), fitting.next()) {
                scope.objects.entry(name.clone()).or_insert((only, objects[only].entity));
            }
        }
        self.grammar.entities[stub].rules = self.rules(rules.iter(), scope);
    }

    /// A stub takes each message that it may be sent and has no rule for, and forgets the others.
    fn consume_the_rest(&mut self, graph: &Graph, stubs: impl Iterator<Item = usize>) {
        let grammar = &mut self.grammar;
        let mut sent = BTreeMap::<usize, BTreeSet<String>>::new();
        for entity in grammar.with_creations(graph.objects.iter().map(|object| object.entity)) {
            let is_stub = grammar.family(entity) != entity;
            for send in grammar.entities[entity].sends().filter(|send| is_stub || send.target != Term::This) {
                sent.entry(grammar.family(send.entity)).or_default().insert(send.message.clone());
            }
        }
        for send in graph.sends.iter().filter(|send| match send.target {
            Term::Object(index) => graph.objects[index].entity != send.entity,
            _ => true,
        }) {
            sent.entry(grammar.family(send.entity)).or_default().insert(send.message.clone());
        }
        for stub in stubs {
            let Entity { family, messages, rules, .. } = &mut grammar.entities[stub];
            let handled: BTreeSet<String> = rules.iter().map(|rule| rule.message.clone()).collect();
            messages.retain(|name, _| {
                handled.contains(name) || sent.get(family).is_some_and(|sent| sent.contains(name))
            });
            for (name, message) in messages.iter().filter(|(name, _)| !handled.contains(*name)) {
                let span = message.name.span;
                let mut text = format!("Consume{name}");
                while rules.iter().any(|rule| rule.name.text == text) {
                    text.push('_');
                }
                let (name, locals) = (name.clone(), message.parameters.clone());
                rules.push(Rule {
                    name: Name { text, span: Span::NONE },
                    span,
                    message: name,
                    locals,
                    guard: None,
                    body: Vec::new(),
                });
            }
        }
    }
}
