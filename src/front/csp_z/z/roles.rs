//! Tells the state, the initial schema and the operations by their shapes.

use std::rc::Rc;

use foldhash::HashSet;

use super::schema::Schema;
use super::tables::{Entry, Manner, Reference};
use crate::diagnostic::{Code, Diagnostic};
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::latex::ast::Paragraph;
use crate::front::csp_z::script::Place;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Declared {
    pub name: Rc<str>,
    pub span: Span,
    pub paragraph: usize,
    pub schema: Schema,
}

pub fn is_field(name: &str) -> bool {
    name.ends_with(['?', '!'])
}

impl Declared {
    fn has(&self, state: &Declared, stroke: &str) -> bool {
        state
            .schema
            .components
            .keys()
            .all(|name| self.schema.components.contains_key(&*format!("{name}{stroke}")))
    }

    fn count(&self) -> usize {
        self.schema.components.keys().filter(|name| !is_field(name)).count()
    }

    /// It has the state before and after, inputs, outputs, and nothing else.
    pub fn operates_on(&self, state: &Declared) -> bool {
        self.has(state, "")
            && self.has(state, "'")
            && self.count() == 2 * state.count()
            && !self.name.contains(' ')
    }

    pub fn is_called_init(&self) -> bool {
        let name = self.name.to_lowercase();
        ["init", "initial", "initialise", "initialize", "initialisation", "initialization"]
            .iter()
            .any(|word| name.ends_with(word))
            || (name.starts_with("init") && !name.starts_with("initiat"))
    }

    /// How surely this is the state's initial schema, if it may be.
    fn initialises(&self, state: &Declared) -> Option<u8> {
        let alone = |stroke| {
            self.has(state, stroke) && self.count() == state.count() && self.paragraph != state.paragraph
        };
        let names = ["init".to_owned(), format!("init{}", state.name), format!("{}init", state.name)];
        let exactly =
            names.iter().any(|name| name.replace('_', "").eq_ignore_ascii_case(&self.name.replace('_', "")));
        match (alone("'"), alone("")) {
            (primed, plain) if exactly && (primed || plain || self.operates_on(state)) => Some(4),
            (true, _) => Some(if self.is_called_init() { 3 } else { 1 }),
            (_, true) if self.is_called_init() => Some(2),
            _ if self.is_called_init() && self.operates_on(state) && !self.schema.reads(&state.schema) => {
                Some(0)
            }
            _ => None,
        }
    }
}

/// The state of a document that has no operations yet: the one schema that is initialised, or the only one.
pub fn idle_state(schemas: &[Declared]) -> Option<&Declared> {
    let mut found: Vec<&Declared> = plain_states(schemas).collect();
    narrow(&mut found, |state| schemas.iter().any(|schema| schema.initialises(state).is_some()));
    if let [only] = found[..] { Some(only) } else { None }
}

/// The schemas with no decorated component, but for initial ones.
fn plain_states(schemas: &[Declared]) -> impl Iterator<Item = &Declared> {
    let is_plain =
        |state: &Declared| !state.schema.components.keys().any(|name| name.ends_with(['\'', '?', '!']));
    schemas.iter().filter(move |state| is_plain(state) && !state.is_called_init())
}

fn listed<'d>(schemas: impl IntoIterator<Item = &'d Declared>) -> String {
    schemas.into_iter().map(|schema| format!("`{}`", schema.name)).collect::<Vec<_>>().join(", ")
}

pub fn named<'d>(schemas: &'d [Declared], name: &str, option: &str, code: Code) -> Outcome<&'d Declared> {
    let name = name.replace("\\_", "_");
    schemas.iter().find(|schema| *schema.name == name).ok_or_else(|| {
        Diagnostic::error(code, format!("`{option}` names `{name}`, which is not a schema"))
            .suggest(&name, schemas.iter().map(|schema| &schema.name))
    })
}

impl Compiler<'_> {
    /// The schemas of one place that are not generic.
    pub fn schemas(&self, place: Place) -> Vec<Declared> {
        let declared = |(name, &paragraph): (&Rc<str>, &usize)| match (
            self.z.entries.get(&(place, name.clone()))?,
            &self.script.paragraphs[paragraph].1,
        ) {
            (Entry::Schema(schema), Paragraph::Definition { name, .. }) => {
                Some(Declared { name: name.text.clone(), span: name.span, paragraph, schema: schema.clone() })
            }
            _ => None,
        };
        self.namespace(place).paragraphs.iter().filter_map(declared).collect()
    }

    /// The largest schema that `operations` treat as a state. If `init` is given, the state must fit it.
    pub fn find_state<'d>(
        &self,
        schemas: &'d [Declared],
        operations: &[Declared],
        init: Option<&Declared>,
        remedy: &str,
    ) -> Outcome<Option<&'d Declared>> {
        let framed: HashSet<usize> = self
            .z
            .references
            .iter()
            .filter(|used| used.manner == Manner::AsState)
            .map(|used| used.to)
            .collect();
        let mut found: Vec<&Declared> = schemas
            .iter()
            .filter(|state| {
                state.count() > 0 && operations.iter().any(|operation| operation.operates_on(state))
            })
            .collect();
        found.retain(|state| init.is_none_or(|init| init.has(state, "'") || init.has(state, "")));
        narrow(&mut found, |state| framed.contains(&state.paragraph));
        narrow(&mut found, |state| !state.is_called_init());
        let all = found.clone();
        found.retain(|state| !all.iter().any(|other| other.count() > state.count() && other.has(state, "")));
        let largest = found.clone();
        // The operations may each have only a part of the state that is initialised.
        let is_initialised =
            |state: &Declared| schemas.iter().any(|schema| schema.initialises(state).is_some());
        if found.len() > 1 || found.iter().any(|part| !is_initialised(part)) {
            let includes_all = |whole: &&Declared| {
                largest.iter().all(|part| whole.count() > part.count() && whole.has(part, ""))
            };
            let wholes = Vec::from_iter(
                plain_states(schemas).filter(includes_all).filter(|whole| is_initialised(whole)),
            );
            if let [whole] = wholes[..] {
                return Ok(Some(whole));
            }
        }
        narrow(&mut found, |state| is_initialised(state));
        narrow(&mut found, |state| &*state.name == "State");
        if found.len() <= 1 {
            return Ok(found.pop());
        }
        let error = Diagnostic::error(
            codes::STATE,
            format!("several schemas could be the state: {}", listed(largest.iter().copied())),
        );
        Err(largest
            .iter()
            .fold(error, |error, state| error.label(state.span, "operations change this"))
            .hint(remedy))
    }

    pub fn find_init<'d>(
        &self,
        schemas: &'d [Declared],
        state: &Declared,
        remedy: &str,
    ) -> Outcome<Option<&'d Declared>> {
        let best = schemas.iter().filter_map(|schema| schema.initialises(state)).max();
        let mut found: Vec<&Declared> =
            schemas.iter().filter(|schema| best.is_some() && schema.initialises(state) == best).collect();
        let all = found.clone();
        narrow(&mut found, |init| !self.is_part_of(init, all.iter().copied()));
        if found.len() <= 1 {
            return Ok(found.pop());
        }
        let error = Diagnostic::error(
            codes::INIT,
            format!("several schemas could be the initial one: {}", listed(found.iter().copied())),
        );
        Err(found
            .iter()
            .fold(error, |error, init| {
                error.label(init.span, format!("this describes a state of `{}`", state.name))
            })
            .hint(remedy))
    }

    /// Whether one of the others is built from this schema.
    pub fn is_part_of<'d>(&self, part: &Declared, others: impl IntoIterator<Item = &'d Declared>) -> bool {
        others.into_iter().any(|other| {
            let used = Reference { from: other.paragraph, to: part.paragraph, manner: Manner::Plain };
            self.z.references.contains(&used)
        })
    }
}

/// Keeps those that pass, if any does.
fn narrow<T>(items: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if items.iter().any(&passes) {
        items.retain(passes);
    }
}
