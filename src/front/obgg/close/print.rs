//! Writes a closed system as a grammar. What comes from the source keeps its layout and comments.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;

use super::{Closure, Driver, Stub};
use crate::front::obgg::lexer::{self, Token};
use crate::front::obgg::syntax::{Item, ItemKind, Rule, Statement};
use crate::front::obgg::typed::{Entity, Message, Sort, Typed};
use crate::source::Sources;

pub(super) fn print(closure: &Closure<'_>, sources: &Sources) -> String {
    let entity = &closure.grammar.entities[closure.subject];
    let printer = Printer { closure, sources, entity };
    let of_kind = |wanted: fn(&ItemKind) -> bool| closure.items.iter().filter(move |item| wanted(&item.kind));
    let definitions = of_kind(|kind| matches!(kind, ItemKind::Constant(_) | ItemKind::Type(_)));
    let definitions: Vec<&str> = definitions.map(|item| sources.snippet(item.span)).collect();

    let mut blocks = vec![printer.heading(), definitions.join("\n")];
    blocks.extend(
        of_kind(|kind| matches!(kind, ItemKind::Entity(_)))
            .nth(closure.subject)
            .map(|item| printer.subject(item)),
    );
    blocks.extend(closure.stubs.iter().map(|(&family, stub)| printer.stub(family, stub)));
    if let Driver::Any(count) = closure.driver {
        blocks.push(printer.driver(count));
    }
    blocks.push(printer.graph());
    blocks.retain(|block| !block.is_empty());
    (blocks.join("\n\n") + "\n").replace("\r\n", "\n")
}

struct Printer<'a> {
    closure: &'a Closure<'a>,
    sources: &'a Sources,
    entity: &'a Entity,
}

/// A heading and its groups of lines, with a blank line between the groups.
fn block(heading: &str, groups: &[Vec<String>]) -> String {
    let indented =
        |group: &Vec<String>| group.join("\n").lines().map(|line| format!("  {line}\n")).collect::<String>();
    let groups: Vec<String> = groups.iter().filter(|group| !group.is_empty()).map(indented).collect();
    if groups.is_empty() {
        format!("{heading} {{}}")
    } else {
        format!("{heading} {{\n{}}}", groups.join("\n"))
    }
}

fn call(name: &str, arguments: impl Iterator<Item = String>) -> String {
    let arguments: Vec<String> = arguments.collect();
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
}

fn creation(entity: &str, fields: &[String]) -> String {
    if fields.is_empty() { format!("{entity} {{}}") } else { format!("{entity} {{ {} }}", fields.join(", ")) }
}

fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut edited, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        if let Some(kept) = text.get(copied..range.start) {
            edited.extend([kept, &replacement]);
            copied = range.end;
        }
    }
    edited + &text[copied..]
}

fn binds(rule: &Rule, name: &str) -> bool {
    let lets = |statement: &Statement| matches!(statement, Statement::Let(own, _) | Statement::New(own, _) if own.text == name);
    rule.parameters.iter().any(|own| own.text == name) || rule.body.iter().any(lets)
}

/// `name`, with underscores added until it is not taken.
fn unlike(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.push('_');
    }
    name
}

impl Printer<'_> {
    fn heading(&self) -> String {
        let list = |names: Vec<&str>| {
            if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
        };
        let imports = list(self.closure.imports.iter().copied().collect());
        let exports = list(self.entity.messages.keys().map(String::as_str).collect());
        let driver = match &self.closure.driver {
            Driver::Given(_) => "a fixed set of messages".to_owned(),
            Driver::Partial(name, _) => format!("the messages of the partial system {name}"),
            Driver::Any(count) => format!("any exported messages, up to {count} in all"),
        };
        let name = &self.entity.name.text;
        format!(
            "// {name} on its own, with stubs for its neighbours.\n// imports: {imports}\n// exports: {exports}\n// driver: {driver}"
        )
    }

    fn type_of(&self, typed: &Typed) -> String {
        match typed.sort {
            Sort::Reference(entity) => self.closure.name_of(entity),
            _ => self.sources.snippet(typed.written).to_owned(),
        }
    }

    /// The subject's own text, with its neighbours replaced by their stubs.
    fn subject(&self, item: &Item) -> String {
        let text = self.sources.snippet(item.span);
        let within = |typed: &Typed| {
            (typed.written.start - item.span.start) as usize..(typed.written.end - item.span.start) as usize
        };
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for attribute in self.entity.attributes.values() {
            if let Sort::Reference(entity) = attribute.sort {
                edits.push((within(attribute), self.closure.stub_name(entity)));
            }
        }
        let parameters = self.entity.messages.values().flat_map(|message| &message.parameters);
        edits.extend(parameters.map(|parameter| (within(parameter), self.type_of(parameter))));

        let entities = self.closure.grammar.entities.iter().enumerate().rev();
        let entities: BTreeMap<&str, usize> =
            entities.map(|(index, entity)| (&*entity.name.text, index)).collect();
        let (tokens, _) = lexer::tokens(item.span.file, text);
        for (index, [(_, keyword, _), (start, token, end)]) in tokens.array_windows().enumerate() {
            let Token::Name(name) = token else { continue };
            let Some(&entity) = entities.get(name).filter(|&&entity| entity != self.closure.subject) else {
                continue;
            };
            if *keyword == Token::Any {
                edits.push((*start..*end, self.closure.name_of(entity)));
            } else if *keyword == Token::New {
                let mut depth = 0;
                let closing = tokens[index..].iter().find(|(_, token, _)| {
                    depth += i32::from(*token == Token::Begin) - i32::from(*token == Token::End);
                    *token == Token::End && depth == 0
                });
                let family = self.closure.grammar.family(entity);
                edits.push((
                    *start..closing.map_or(*end, |closing| closing.2),
                    self.stub_object(family, "self"),
                ));
            }
        }
        edited(text, edits)
    }

    /// A rule of the `partial` block, which now reaches the subject through the stub's link.
    fn written_rule(&self, rule: &Rule, family: usize, link: &str) -> String {
        let (text, real) = (self.sources.snippet(rule.span), &self.closure.grammar.entities[family]);
        let means_subject = |name: &str| {
            let refers = |attribute: &Typed| attribute.sort == Sort::Reference(self.closure.subject);
            !binds(rule, name)
                && (name == self.closure.object || real.attributes.get(name).is_some_and(refers))
        };
        let (tokens, _) = lexer::tokens(rule.span.file, text);
        let edits = tokens.array_windows().filter_map(|[(_, before, _), (start, token, end)]| {
            let is_value = !matches!(before, Token::Dot | Token::Rule | Token::On);
            matches!(token, Token::Name(name) if is_value && means_subject(name))
                .then(|| (*start..*end, link.to_owned()))
        });
        // Its lines are indented as its closing brace is.
        let last = text.rsplit_once('\n').map_or("", |(_, last)| last);
        let margin = &last[..last.len() - last.trim_start().len()];
        edited(text, edits.collect()).replace(&format!("\n{margin}"), "\n")
    }

    /// The attribute through which a stub replies, unlike any name that would hide it.
    fn link(&self, stub: &Stub<'_>) -> String {
        let has = |name: &str, message: &Message| {
            message.name.text == name
                || message.parameters.iter().any(|parameter| parameter.name.text == name)
        };
        let messages = || {
            stub.messages
                .iter()
                .map(|(&name, (owner, _))| &self.closure.grammar.entities[*owner].messages[name])
        };
        unlike(&self.closure.object, |name| {
            messages().any(|message| has(name, message)) || stub.written.iter().any(|rule| binds(rule, name))
        })
    }

    fn stub_object(&self, family: usize, subject: &str) -> String {
        let stub = &self.closure.stubs[&family];
        let link = stub.replies().then(|| format!("{}: {subject}", self.link(stub)));
        creation(&self.closure.stub_name(family), link.as_slice())
    }

    fn send_any(&self, target: &str, message: &Message) -> String {
        let arguments = message.parameters.iter().map(|parameter| format!("any {}", self.type_of(parameter)));
        format!("send {target}.{}", call(&message.name.text, arguments))
    }

    fn stub(&self, family: usize, stub: &Stub<'_>) -> String {
        let link = self.link(stub);
        let attributes = Vec::from_iter(stub.replies().then(|| format!("{link}: {}", self.entity.name.text)));
        let mut rules =
            Vec::from_iter(stub.written.iter().map(|rule| self.written_rule(rule, family, &link)));
        let mut names = IndexSet::<String>::from_iter(stub.written.iter().map(|rule| rule.name.text.clone()));
        let mut messages = Vec::new();
        for (&name, (owner, outcomes)) in &stub.messages {
            let parameters = || self.closure.grammar.entities[*owner].messages[name].parameters.iter();
            let declared =
                parameters().map(|parameter| format!("{}: {}", parameter.name.text, self.type_of(parameter)));
            messages.push(format!("message {}", call(name, declared)));
            for outcome in outcomes {
                let replies = || outcome.iter().map(|&reply| &self.entity.messages[reply]);
                let answer: String = replies().map(|reply| &*reply.name.text).collect();
                let rule = if outcome.is_empty() {
                    format!("Consume{name}")
                } else {
                    format!("Answer{name}With{answer}")
                };
                let rule = unlike(&rule, |rule| names.contains(rule));
                let heading = format!(
                    "rule {rule} on {}",
                    call(name, parameters().map(|parameter| parameter.name.text.clone()))
                );
                rules.push(block(&heading, &[replies().map(|reply| self.send_any(&link, reply)).collect()]));
                names.insert(rule);
            }
        }
        block(&format!("entity {}", self.closure.stub_name(family)), &[attributes, messages, rules])
    }

    fn driver(&self, count: u32) -> String {
        let name = &self.entity.name.text;
        let sending = self.entity.messages.values().map(|message| {
            let body = vec![
                self.send_any("target", message),
                "left := left - 1".to_owned(),
                "send self.Next".to_owned(),
            ];
            block(&format!("rule Send{} on Next when left > 0", message.name.text), &[body])
        });
        let rules = sending.chain([block("rule Stop on Next", &[vec!["left := 0".to_owned()]])]).collect();
        let attributes = vec![format!("target: {name}"), format!("left: 0..{count}")];
        block(&format!("entity {name}_Driver"), &[attributes, vec!["message Next".to_owned()], rules])
    }

    fn graph(&self) -> String {
        let Closure { object, stubs, references, driver, creation: given, .. } = self.closure;
        let field = |(name, attribute): (&String, &Typed)| {
            let written = given.and_then(|given| given.fields.iter().find(|(field, _)| field.text == *name));
            let value = match (references.get(name.as_str()), written) {
                (Some(stub), _) => stub.clone(),
                (None, Some((_, value))) => self.sources.snippet(value.span).to_owned(),
                (None, None) if attribute.default.is_some() => return None,
                (None, None) if attribute.sort == Sort::Int(None) => "0".to_owned(),
                (None, None) => format!("any {}", self.type_of(attribute)),
            };
            Some(format!("{name}: {value}"))
        };
        let fields: Vec<String> = self.entity.attributes.iter().filter_map(field).collect();
        let mut lines = vec![format!("{object} = {}", creation(&self.entity.name.text, &fields))];
        for (&family, stub) in stubs {
            lines.extend(
                stub.objects.iter().map(|name| format!("{name} = {}", self.stub_object(family, object))),
            );
        }
        match driver {
            Driver::Given(messages) => {
                lines.extend(messages.iter().map(|message| format!("send {object}.{}", message.trim())))
            }
            Driver::Partial(_, sends) => {
                lines.extend(sends.iter().map(|send| self.sources.snippet(send.span).to_owned()))
            }
            Driver::Any(count) => {
                let driver = unlike("driver", |name| name == object);
                lines.push(format!(
                    "{driver} = {}_Driver {{ target: {object}, left: {count} }}",
                    self.entity.name.text
                ));
                lines.push(format!("send {driver}.Next"));
            }
        }
        block("initial", &[lines])
    }
}
