//! Which schemas of a Z document are its events, when `--operations` does not say.
//!
//! An operation is left out only where that loses no change of state: another one takes all its
//! steps, or it is a fragment that others are built from.

use super::roles::{Declared, is_field};
use super::schema::Schema;
use super::term::{Name, Op, Term};
use crate::front::csp_z::compiler::Compiler;

#[derive(Default)]
pub struct Events {
    pub chosen: Vec<Declared>,
    /// Operations that only serve to build others.
    pub parts: Vec<Declared>,
    /// Schemas that nothing uses and that speak of the next state, but that are no operations.
    pub strays: Vec<Declared>,
}

impl Compiler<'_> {
    pub fn events_by_shape(&self, schemas: &[Declared], state: &Declared, init: Option<&Declared>) -> Events {
        let is_init = |schema: &&Declared| init.is_some_and(|init| init.name == schema.name);
        let others = || schemas.iter().filter(|schema| !is_init(schema) && !schema.name.contains(' '));
        let operations: Vec<&Declared> = others().filter(|schema| schema.operates_on(state)).collect();
        let mut events = Events::default();
        for schema in others() {
            let has = |name: &str| schema.schema.components.contains_key(name);
            let components = || state.schema.components.keys();
            if schema.operates_on(state) {
                let mut wholes =
                    operations.iter().filter(|whole| self.is_part_of(schema, [**whole])).peekable();
                let is_part = wholes.peek().is_some()
                    && (is_fragment(&schema.schema, &state.schema)
                        || wholes.any(|whole| takes_steps_of(&whole.schema, &schema.schema)));
                if is_part { &mut events.parts } else { &mut events.chosen }.push(schema.clone());
            } else if components().any(|name| has(&primed(name))) && !self.is_part_of(schema, schemas) {
                match as_operation(schema, &state.schema) {
                    Some(operation) => events.chosen.push(operation),
                    None => events.strays.extend((!schema.is_called_init()).then(|| schema.clone())),
                }
            }
        }
        events
    }
}

fn primed(name: &str) -> String {
    format!("{name}'")
}

/// A schema that relates some of the state before and after and no other state, with its own variables hidden.
pub fn as_operation(declared: &Declared, state: &Schema) -> Option<Declared> {
    let has = |name: &str| declared.schema.components.contains_key(name);
    let is_own = |name: &str| {
        !is_field(name) && !state.components.contains_key(name.strip_suffix('\'').unwrap_or(name))
    };
    let fits = state.components.keys().any(|name| has(name) && has(&primed(name)))
        && !declared.schema.components.keys().any(|name| is_own(name) && name.ends_with('\''));
    fits.then(|| Declared { schema: declared.schema.hiding(is_own, declared.span), ..declared.clone() })
}

/// Whether it changes nothing, or says nothing of some part of the next state.
fn is_fragment(part: &Schema, state: &Schema) -> bool {
    let invariant = state.decorated("'").conjuncts;
    let equated =
        |conjunct: &Term| conjunct.operands(&Op::Equal).map(|sides| sides.to_vec()).unwrap_or_default();
    let names = |conjunct: &Term, name: &str| {
        equated(conjunct).iter().any(|side| side.as_name() == Some(&Name::of(name)))
    };
    let is_kept =
        |name: &str| part.conjuncts.iter().any(|each| names(each, name) && names(each, &primed(name)));
    let is_settled = |name: &str| {
        invariant.iter().any(|conjunct| names(conjunct, name))
            || part.conjuncts.difference(&invariant).any(|conjunct| conjunct.free.contains(&Name::of(name)))
    };
    state.components.keys().all(|name| is_kept(name))
        || !state.components.keys().all(|name| is_settled(&primed(name)))
}

/// Whether `whole` only adds to the part other cases, and inputs and outputs of its own.
fn takes_steps_of(whole: &Schema, part: &Schema) -> bool {
    fn follows(conjunct: &Term, part: &Schema) -> bool {
        let is_new = |name: &Name| is_field(name.text()) && !part.components.contains_key(name.text());
        let is_new_output = |name: &Name| is_new(name) && name.text().ends_with('!');
        match conjunct.as_op() {
            _ if part.conjuncts.contains(conjunct) => true,
            Some((Op::Or, cases)) => cases.iter().any(|case| follows(case, part)),
            Some((Op::And, parts)) => parts.iter().all(|each| follows(each, part)),
            Some((Op::Equal, sides)) if sides.iter().filter_map(Term::as_name).any(is_new_output) => true,
            _ => {
                let mut locals =
                    conjunct.free.iter().filter(|name| matches!(name, Name::Local(..))).peekable();
                locals.peek().is_some() && locals.all(is_new)
            }
        }
    }
    whole.conjuncts.iter().all(|conjunct| follows(conjunct, part))
}
