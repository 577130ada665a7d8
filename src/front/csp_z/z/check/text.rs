//! Schema texts: the declarations and the predicate of a box, a quantifier or a comprehension.

use super::Context;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::{Outcome, syntax};
use crate::front::csp_z::latex::ast::{self, Declaration, SchemaText};
use crate::front::csp_z::types::{Sort, Ty};
use crate::front::csp_z::z::schema::Schema;
use crate::front::csp_z::z::term::{At, Binder, Name, Op, Substitution, Term};
use crate::source::Span;

/// The variables of a quantifier or a comprehension.
pub struct Bound {
    pub schema: Schema,
    pub inside: Context,
    /// The characteristic tuple.
    pub tuple: (Term, Ty),
    /// Gives back their names to outer variables that the declarations use and also hide.
    pub restore: Substitution,
}

impl Bound {
    pub fn close(&self, binder: Binder, body: Term, span: Span) -> Term {
        let (variables, conditions) = (self.schema.variables(), self.schema.conjuncts.iter().cloned());
        let term = match binder {
            Binder::Exists => Term::exists(variables, At(span).all(conditions.chain([body])), span),
            _ => Term::bind(binder, variables, At(span).all(conditions), body, span),
        };
        term.substitute(&self.restore)
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn schema_text(&mut self, text: &'a SchemaText, cx: &Context) -> Outcome<Schema> {
        let (mut schema, _) = self.declarations(text, cx)?;
        self.constrain(&mut schema, text, cx);
        Ok(schema)
    }

    /// An error in the predicate leaves the components sound, so checking goes on with them.
    fn constrain(&mut self, schema: &mut Schema, text: &'a SchemaText, cx: &Context) {
        if let Some(predicate) = &text.predicate {
            let predicate = self.predicate(predicate, &cx.with(schema));
            schema.conjuncts.extend(self.report(predicate).iter().flat_map(Term::conjuncts));
        }
    }

    /// Also gives the parts of the characteristic tuple.
    fn declarations(&mut self, text: &'a SchemaText, cx: &Context) -> Outcome<(Schema, Vec<(Term, Ty)>)> {
        let (mut whole, mut tuple) = (Schema::default(), Vec::new());
        self.each(&text.declarations, |this, declaration| {
            let (names, op, (term, ty)) = match declaration {
                Declaration::Typed(names, set) => (&names[..], Op::In, this.set(set, cx)?),
                Declaration::Equal(name, value) => {
                    (std::slice::from_ref(name), Op::Equal, this.expression(value, cx)?)
                }
                Declaration::Bare(items) => {
                    let [item] = &items[..] else {
                        return Err(syntax("these names need `:` and a set", items[0].span));
                    };
                    let schema = this.schema(item, cx)?;
                    tuple.push(schema.binding(|name| Term::name(Name::of(name), item.span), item.span));
                    return this.merge(&mut whole, schema, item.span);
                }
            };
            names.iter().try_for_each(|name| {
                let variable = Term::name(Name::of(&name.text), name.span);
                // Until the declarations are over, a name that they declare means the outer one.
                let conjunct =
                    Term::op(op.clone(), [variable.clone(), shielded(&term, cx)], name.span.to(term.span));
                tuple.push((variable, ty.clone()));
                let components = [(name.text.clone(), (ty.clone(), name.span))].into();
                this.merge(&mut whole, Schema { components, conjuncts: [conjunct].into() }, name.span)
            })
        })?;
        let hidden = |name: &Name| whole.components.contains_key(name.text());
        let shields = whole
            .conjuncts
            .iter()
            .flat_map(|conjunct| conjunct.free.iter())
            .filter(|name| is_shield(name) && !hidden(name));
        whole.conjuncts = whole.substituted(&unshielding(shields));
        Ok((whole, tuple))
    }

    pub(super) fn bound(&mut self, text: &'a SchemaText, span: Span, cx: &Context) -> Outcome<Bound> {
        self.nested(span, |this| this.bound_here(text, span, cx))
    }

    fn bound_here(&mut self, text: &'a SchemaText, span: Span, cx: &Context) -> Outcome<Bound> {
        let (mut schema, parts) = self.declarations(text, cx)?;
        let restore = unshielding(
            schema.conjuncts.iter().flat_map(|conjunct| conjunct.free.iter()).filter(|name| is_shield(name)),
        );
        self.constrain(&mut schema, text, cx);
        let (terms, mut types): (Vec<Term>, Vec<Ty>) = parts.into_iter().unzip();
        let ty = if types.len() == 1 { types.remove(0) } else { Ty::of(Sort::Tuple, types) };
        Ok(Bound { inside: cx.with(&schema), schema, tuple: (Term::op(Op::Tuple, terms, span), ty), restore })
    }

    pub(super) fn quantified(&mut self, binder: ast::Binder, bound: &Bound, body: Term, span: Span) -> Term {
        match binder {
            ast::Binder::Forall => bound.close(Binder::Forall, body, span),
            ast::Binder::Unique => {
                let mut schema = bound.schema.clone();
                schema.conjuncts.insert(body);
                let all = Term::bind(
                    Binder::Set,
                    schema.variables(),
                    schema.predicate(span),
                    bound.tuple.0.clone(),
                    span,
                );
                At(span).equal(&At(span).op(Op::Card, [&all.substitute(&bound.restore)]), &At(span).int(1))
            }
            _ => bound.close(Binder::Exists, body, span),
        }
    }
}

/// The copy number of an outer variable while declarations that may hide it are read.
const SHIELD: u32 = u32::MAX;

fn is_shield(name: &Name) -> bool {
    matches!(name, Name::Local(_, SHIELD))
}

fn shielded(term: &Term, cx: &Context) -> Term {
    let outer =
        term.free.iter().filter(|name| matches!(name, Name::Local(text, 0) if cx.find(text).is_some()));
    term.substitute(
        &outer
            .map(|name| (name.clone(), Term::name(Name::Local(name.text().into(), SHIELD), term.span)))
            .collect(),
    )
}

fn unshielding<'n>(shields: impl Iterator<Item = &'n Name>) -> Substitution {
    shields.map(|name| (name.clone(), Term::name(Name::of(name.text()), Span::NONE))).collect()
}
