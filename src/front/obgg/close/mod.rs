//! Closes one entity with stubs and a driver, so that it can be checked on its own.

mod print;
mod replies;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use self::replies::{Outcome, Replies};
use super::syntax::{self, Creation, INITIAL, Item, ItemKind, Part};
use super::typed::{Grammar, STUB_SUFFIX, Sort, Term};
use super::{check, codes};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, Severity};
use crate::front::Context;

const DEFAULT_MESSAGES: u32 = 2;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "closing")]
pub struct CloseOptions {
    /// The entity to verify on its own
    #[arg(long, value_name = "NAME")]
    pub entity: String,

    /// Drive it with this message, such as 'SndMsg(0)' [default: those of its `partial` block]
    #[arg(long, value_name = "MESSAGE", conflicts_with = "messages")]
    pub send: Vec<String>,

    /// Drive it with any messages that it exports, up to N in all [default, with no `partial` block: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub messages: Option<u32>,
}

/// The closed system, as a grammar.
pub fn close(path: &Path, options: &CloseOptions, cx: &mut Context) -> Result<String, Reported> {
    let (items, grammar) = super::load(&[path.to_owned()], cx)?;
    let subject = subject(&items, &grammar, &options.entity).map_err(|error| cx.diagnostics.fail(error))?;
    let partial = partial(&items, &options.entity, cx)?;
    let closure = Closure::new(&items, &grammar, subject, partial, options);
    let text = print::print(&closure, cx.sources);

    // `--send` is the user's own text, and is checked where it now stands.
    let file = cx.sources.add(format!("{}, closed", options.entity), &text);
    let mut found = Diagnostics::default();
    let closed = super::parse(file, cx.sources, &mut found);
    let checked = found.finish().and_then(|()| check::check(&closed, &mut found));
    let errors = found.drain().into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    errors.for_each(|error| cx.diagnostics.push(error));
    checked.map(|_| text)
}

fn subject(items: &[Item], grammar: &Grammar, name: &str) -> Result<usize, Diagnostic> {
    let entities =
        items.iter().filter(|item| matches!(item.kind, ItemKind::Entity(_))).map(|item| &item.name.text);
    match entities.clone().position(|entity| entity == name) {
        Some(entity) if grammar.family(entity) == entity => Ok(entity),
        Some(_) => Err(Diagnostic::error(codes::STUB, format!("`{name}` is itself a stub"))),
        None => Err(Diagnostic::error(codes::UNKNOWN_NAME, format!("no entity is called `{name}`"))
            .suggest(name, entities)),
    }
}

fn parts(item: &Item) -> &[Part] {
    if let ItemKind::Graph(parts) = &item.kind { parts } else { &[] }
}

fn objects(item: &Item) -> impl Iterator<Item = (&String, &Creation)> {
    parts(item).iter().filter_map(|part| {
        if let Part::Object(name, creation) = part { Some((&name.text, creation)) } else { None }
    })
}

/// The block that `--main` names, or else the first, if it holds one object of the entity and no other.
fn partial<'g>(items: &'g [Item], entity: &str, cx: &mut Context) -> Result<Option<&'g Item>, Reported> {
    let is_alone = |item: &&Item| objects(item).map(|(_, creation)| &creation.entity.text).eq([entity]);
    let mut fitting = items.iter().filter(|item| item.name.text != INITIAL).filter(is_alone);
    let Some(main) = &cx.requests.main else { return Ok(fitting.next()) };
    let found = fitting.clone().find(|item| item.name.text == *main);
    found.map(Some).ok_or_else(|| {
        let message = format!("no `partial` block called `{main}` holds just one `{entity}`");
        cx.diagnostics.fail(
            Diagnostic::error(codes::NO_GRAPH, message).suggest(main, fitting.map(|item| &item.name.text)),
        )
    })
}

enum Driver<'g> {
    Given(&'g [String]),
    /// The messages of a `partial` block.
    Partial(&'g str, Vec<&'g syntax::Send>),
    Any(u32),
}

/// The entity that stands for one kind of neighbour.
#[derive(Default)]
struct Stub<'g> {
    /// Each message that it is sent, with the entity that declares it and the ways to answer it.
    messages: IndexMap<&'g str, (usize, Vec<Outcome>)>,
    /// The rules that the `partial` block gives it. They replace the answers to their messages.
    written: &'g [syntax::Rule],
    objects: Vec<String>,
}

impl Stub<'_> {
    fn replies(&self) -> bool {
        self.written.iter().any(|rule| !rule.body.is_empty())
            || self.messages.values().flat_map(|(_, outcomes)| outcomes).any(|outcome| !outcome.is_empty())
    }
}

struct Closure<'g> {
    items: &'g [Item],
    grammar: &'g Grammar,
    subject: usize,
    /// The one object of the subject, and how the source sets it up, if it does.
    object: String,
    creation: Option<&'g Creation>,
    /// The messages that the subject sends to others.
    imports: BTreeSet<&'g str>,
    /// By family.
    stubs: BTreeMap<usize, Stub<'g>>,
    /// The object that each reference of the subject points to.
    references: IndexMap<&'g str, String>,
    driver: Driver<'g>,
}

impl<'g> Closure<'g> {
    fn new(
        items: &'g [Item],
        grammar: &'g Grammar,
        subject: usize,
        partial: Option<&'g Item>,
        options: &'g CloseOptions,
    ) -> Self {
        let initial = items.iter().filter(|item| item.name.text == INITIAL);
        let mut known = partial.into_iter().chain(initial).flat_map(objects);
        let model = known.find(|(_, creation)| creation.entity.text == options.entity);
        let driver = match (partial, options.messages) {
            _ if !options.send.is_empty() => Driver::Given(&options.send),
            (Some(block), None) => {
                let sends = parts(block)
                    .iter()
                    .filter_map(|part| if let Part::Send(send) = part { Some(send) } else { None });
                Driver::Partial(&block.name.text, sends.collect())
            }
            (_, count) => Driver::Any(count.unwrap_or(DEFAULT_MESSAGES)),
        };
        let object =
            model.map_or_else(|| format!("{}1", options.entity.to_lowercase()), |(name, _)| name.clone());
        let ((imports, stubs, references), creation) =
            (Default::default(), model.map(|(_, creation)| creation));
        let mut closure =
            Closure { items, grammar, subject, object, creation, imports, stubs, references, driver };
        closure.import();
        partial.into_iter().for_each(|block| closure.keep_written_rules(block));
        closure.connect();
        closure
    }

    /// The import interface: the messages that the subject sends to others.
    fn import(&mut self) {
        let grammar = self.grammar;
        let entity = &grammar.entities[self.subject];
        let whole = grammar.graphs.get(INITIAL).map(|graph| &graph.objects);
        let is_alone = whole.is_some_and(|objects| {
            objects.iter().filter(|object| object.entity == self.subject).count() == 1
        });
        let is_created =
            grammar.entities.iter().flat_map(|entity| entity.creations()).any(|made| made == self.subject);
        let mut replies = Replies::new(grammar, self.subject, !is_alone || is_created);
        for send in entity.sends().filter(|send| send.target != Term::This) {
            let stub = self.stubs.entry(grammar.family(send.entity)).or_default();
            let outcomes = || (send.entity, replies.to(send.entity, &send.message).into_iter().collect());
            stub.messages.entry(&send.message).or_insert_with(outcomes);
            self.imports.insert(&send.message);
        }
    }

    fn keep_written_rules(&mut self, block: &'g Item) {
        for part in parts(block) {
            let Part::Stub(name, rules) = part else { continue };
            let entity = self.grammar.entities.iter().position(|entity| entity.name.text == name.text);
            let Some(entity) = entity else { continue };
            let stub = self.stubs.entry(self.grammar.family(entity)).or_default();
            stub.written = rules;
            stub.messages.extend(rules.iter().map(|rule| (&*rule.message.text, (entity, Vec::new()))));
        }
    }

    /// Gives each reference a stub of its own, and each type that a message carries at least one.
    fn connect(&mut self) {
        let grammar = self.grammar;
        let entity = &grammar.entities[self.subject];
        let mut names = IndexSet::from([self.object.clone()]);
        let mut fresh = |base: &str| {
            let mut name = format!("{base}_stub");
            while !names.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        for (name, attribute) in &entity.attributes {
            if let Sort::Reference(to) = attribute.sort {
                let object = fresh(name);
                self.stubs.entry(grammar.family(to)).or_default().objects.push(object.clone());
                self.references.insert(name, object);
            }
        }
        let imported = self.stubs.values().flat_map(|stub| &stub.messages);
        let imported = imported.map(|(&name, (owner, _))| &grammar.entities[*owner].messages[name]);
        let carried = entity.messages.values().chain(imported).flat_map(|message| &message.parameters);
        let chosen = entity.rules.iter().flat_map(|rule| rule.choices());
        let sorts: Vec<Sort> = carried.map(|parameter| parameter.sort).chain(chosen).collect();
        for sort in sorts {
            let Sort::Reference(to) = sort else { continue };
            let family = grammar.family(to);
            // What the subject passes on of itself needs no stand-in.
            let is_received = || {
                entity
                    .messages
                    .values()
                    .flat_map(|message| &message.parameters)
                    .any(|parameter| parameter.sort == sort)
            };
            if family != self.subject || is_received() {
                let objects = &mut self.stubs.entry(family).or_default().objects;
                if objects.is_empty() {
                    objects.push(fresh(&grammar.entities[family].name.text.to_lowercase()));
                }
            }
        }
        for made in entity.creations().filter(|&made| made != self.subject) {
            self.stubs.entry(grammar.family(made)).or_default();
        }
    }

    fn stub_name(&self, entity: usize) -> String {
        let name = &self.grammar.entities[self.grammar.family(entity)].name.text;
        format!("{}{STUB_SUFFIX}", name.trim_end_matches(STUB_SUFFIX))
    }

    /// What an entity is called in the closed grammar.
    fn name_of(&self, entity: usize) -> String {
        if entity == self.subject {
            self.grammar.entities[entity].name.text.clone()
        } else {
            self.stub_name(entity)
        }
    }
}
