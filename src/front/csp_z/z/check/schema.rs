//! The schema calculus.

use std::rc::Rc;

use super::{Context, Named, type_error};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::{Outcome, syntax};
use crate::front::csp_z::latex::ast::{self, Calculus, Connective, Expr, Ident, Kind};
use crate::front::csp_z::types::Ty;
use crate::front::csp_z::z::schema::Schema;
use crate::front::csp_z::z::tables::{Manner, Reference};
use crate::front::csp_z::z::term::{At, Name, Op, Substitution, Term};
use crate::source::Span;

/// Splits the last decoration from a name.
fn undecorated(name: &str) -> Option<(&str, &str)> {
    let subscript = || {
        name.trim_end_matches(|c: char| c.is_ascii_digit())
            .strip_suffix('_')
            .filter(|base| base.len() + 1 < name.len())
    };
    let base = name.strip_suffix(['\'', '?', '!']).or_else(subscript)?;
    Some(name.split_at(base.len()))
}

impl<'a> Compiler<'a> {
    /// What a name means, be it a decorated schema or one with `\Delta` or `\Xi`.
    pub(super) fn named(
        &mut self,
        name: &Ident,
        actuals: Option<Vec<(Term, Ty)>>,
        cx: &Context,
    ) -> Outcome<Option<Named>> {
        self.named_as(name, actuals, Manner::Plain, cx)
    }

    fn named_as(
        &mut self,
        name: &Ident,
        actuals: Option<Vec<(Term, Ty)>>,
        manner: Manner,
        cx: &Context,
    ) -> Outcome<Option<Named>> {
        let other = |text: &str| Ident { text: text.into(), span: name.span };
        let own = cx.paragraph.is_some()
            && self.namespace(cx.place).paragraphs.get(&name.text).copied() == cx.paragraph;
        if !(own && name.text.contains(' '))
            && let Some((named, paragraph)) = self.declared(name, actuals.clone(), cx)?
        {
            if let (Some(from), Some(to), Named::Schema(_)) = (cx.paragraph, paragraph, &named) {
                self.z.references.insert(Reference {
                    from,
                    to,
                    manner: if cx.under_pre { Manner::Precondition } else { manner },
                });
            }
            return Ok(Some(named));
        }
        if let Some((greek, base)) = name.text.split_once(' ') {
            let Some(Named::Schema(state)) =
                self.named_as(&other(base), actuals.clone(), Manner::AsState, cx)?
            else {
                return Ok(None);
            };
            let mut both = state.clone();
            self.merge(&mut both, state.decorated("'"), name.span)?;
            if greek == r"\Xi" {
                if let Some((Named::Schema(delta), _)) =
                    self.declared(&other(&format!(r"\Delta {base}")), actuals, cx)?
                {
                    self.merge(&mut both, delta, name.span)?;
                }
                let term = |text: &str| Term::name(Name::of(text), name.span);
                both.conjuncts.extend(
                    state
                        .components
                        .keys()
                        .map(|each| At(name.span).equal(&term(&format!("{each}'")), &term(each))),
                );
            }
            return Ok(Some(Named::Schema(both)));
        }
        let Some((base, stroke)) = undecorated(&name.text).filter(|(base, _)| cx.find(base).is_none()) else {
            return Ok(None);
        };
        Ok(
            match self.named_as(
                &other(base),
                actuals,
                if stroke == "'" { Manner::AsState } else { manner },
                cx,
            )? {
                Some(Named::Schema(schema)) => Some(Named::Schema(schema.decorated(stroke))),
                _ => None,
            },
        )
    }

    pub(super) fn is_schema(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<bool> {
        match &expr.kind {
            Kind::Schema(_) | Kind::Pre(_) | Kind::Calculus(..) => Ok(true),
            Kind::Not(inner) | Kind::Decorate(inner, _) | Kind::Bracketed(inner, _) => {
                self.is_schema(inner, cx)
            }
            Kind::Bind(ast::Binder::Forall | ast::Binder::Exists | ast::Binder::Unique, _, Some(inner)) => {
                self.is_schema(inner, cx)
            }
            Kind::Logic(_, parts) => self.is_schema(&parts[0], cx),
            _ => Ok(matches!(
                expr.ident().map(|name| self.named(&name, None, cx)).transpose()?,
                Some(Some(Named::Schema(_)))
            )),
        }
    }

    pub(super) fn schema(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<Schema> {
        let span = expr.span;
        let schema = match &expr.kind {
            Kind::Schema(text) => self.schema_text(text, cx)?,
            Kind::Decorate(inner, stroke) => self.schema(inner, cx)?.decorated(stroke),
            Kind::Bracketed(inner, items) if is_renaming(items) => self.renamed(inner, items, cx)?,
            Kind::Pre(inner) => self
                .schema(inner, &Context { under_pre: true, ..cx.clone() })?
                .hiding(|name| name.ends_with(['\'', '!']), span),
            Kind::Not(inner) => self.connected(Op::Not, std::slice::from_ref(inner), span, cx)?,
            Kind::Logic(connective, parts) => self.connected(logic(*connective), parts, span, cx)?,
            Kind::Calculus(op, left, right) => self.calculus(*op, left, right, span, cx)?,
            Kind::Bind(
                binder @ (ast::Binder::Forall | ast::Binder::Exists | ast::Binder::Unique),
                text,
                Some(body),
            ) => {
                let bound = self.bound(text, span, cx)?;
                let mut body = self.schema(body, &bound.inside)?;
                self.merge(
                    &mut Schema { components: bound.schema.components.clone(), ..Schema::default() },
                    body.clone(),
                    span,
                )?;
                if *binder == ast::Binder::Exists && bound.restore.is_empty() {
                    self.merge(&mut body, bound.schema.clone(), span)?;
                    return Ok(body.hiding(|name| bound.schema.components.contains_key(name), span));
                }
                body.conjuncts = [self.quantified(*binder, &bound, body.predicate(span), span)].into();
                body.components.retain(|name, _| !bound.schema.components.contains_key(name));
                body
            }
            Kind::Name(_) | Kind::Bracketed(..) => match self.reference(expr, cx)? {
                Named::Schema(schema) => schema,
                Named::Value(..) => return Err(not_a_schema(span)),
            },
            _ => return Err(not_a_schema(span)),
        };
        self.spend(
            span,
            schema.conjuncts.iter().fold(0, |size: usize, conjunct| size.saturating_add(conjunct.size)) / 8,
        )?;
        Ok(schema)
    }

    pub fn merge(&mut self, into: &mut Schema, other: Schema, span: Span) -> Outcome<()> {
        for (name, (ty, declared)) in other.components {
            let (known, first) = into.components.entry(name.clone()).or_insert((ty.clone(), declared));
            if !self.types.unify(known, &ty) {
                let [known, ty] =
                    [&*known, &ty].map(|ty| format!("`{}`", self.types.show_z(ty, &self.model)));
                return Err(type_error(format!("`{name}` has two types"), span)
                    .label(*first, known)
                    .label(declared, ty));
            }
        }
        into.conjuncts.extend(other.conjuncts);
        Ok(())
    }

    fn connected(&mut self, op: Op, parts: &'a [Expr], span: Span, cx: &Context) -> Outcome<Schema> {
        let (schemas, mut whole) = (self.each(parts, |this, part| this.schema(part, cx))?, Schema::default());
        schemas
            .iter()
            .zip(parts)
            .try_for_each(|(schema, part)| self.merge(&mut whole, schema.clone(), part.span))?;
        match op {
            Op::And => {}
            Op::Or => {
                // What all the branches share is said once.
                whole
                    .conjuncts
                    .retain(|conjunct| schemas.iter().all(|schema| schema.conjuncts.contains(conjunct)));
                let own = |(schema, part): (&Schema, &Expr)| {
                    At(part.span).all(schema.conjuncts.difference(&whole.conjuncts).cloned())
                };
                let choice = At(span).any(schemas.iter().zip(parts).map(own));
                whole.conjuncts.insert(choice);
            }
            _ => {
                whole.conjuncts = [Term::op(
                    op,
                    schemas.iter().zip(parts).map(|(schema, part)| schema.predicate(part.span)),
                    span,
                )]
                .into()
            }
        }
        Ok(whole)
    }

    fn calculus(
        &mut self,
        op: Calculus,
        left: &'a Expr,
        right: &'a Expr,
        span: Span,
        cx: &Context,
    ) -> Outcome<Schema> {
        let mut first = self.schema(left, cx)?;
        if op == Calculus::Hide {
            let listed =
                if let Kind::Tuple(names) = &right.kind { &names[..] } else { std::slice::from_ref(right) };
            let hidden = listed.iter().map(|name| component(&first, name)).collect::<Outcome<Vec<_>>>()?;
            return Ok(first.hiding(|name| hidden.iter().any(|hidden| **hidden == *name), span));
        }
        let second = self.schema(right, cx)?;
        if op == Calculus::Project {
            self.merge(&mut first, second.clone(), span)?;
            return Ok(first.hiding(|name| !second.components.contains_key(name), span));
        }
        let (out, into) = if op == Calculus::Compose { ('\'', "") } else { ('!', "?") };
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        for name in first.components.keys() {
            let Some(base) = name.strip_suffix(out) else { continue };
            if let Some((taken, _)) = second.components.get_key_value(&*format!("{base}{into}")) {
                // No name in the source has this character.
                let between: Rc<str> = format!("{base}·").into();
                outgoing.push((name.clone(), between.clone()));
                incoming.push((taken.clone(), between));
            }
        }
        let (mut first, second) =
            (self.with_names(&first, &outgoing, span)?, self.with_names(&second, &incoming, span)?);
        self.merge(&mut first, second, span)?;
        Ok(first.hiding(|name| name.ends_with('·'), span))
    }

    /// `renaming` has each old name, and its new one.
    fn with_names(
        &mut self,
        schema: &Schema,
        renaming: &[(Rc<str>, Rc<str>)],
        span: Span,
    ) -> Outcome<Schema> {
        let names = renaming.iter().map(|(old, new)| (Name::of(old), Term::name(Name::of(new), span)));
        let mut renamed = Schema { conjuncts: schema.substituted(&names.collect()), ..Schema::default() };
        for (name, component) in &schema.components {
            let name = renaming.iter().find(|(old, _)| old == name).map_or(name, |(_, new)| new);
            self.merge(
                &mut renamed,
                Schema { components: [(name.clone(), component.clone())].into(), ..Schema::default() },
                span,
            )?;
        }
        Ok(renamed)
    }

    /// `S[new/old]`, or Z/EVES's `S[name := value]`.
    fn renamed(&mut self, inner: &'a Expr, items: &'a [Expr], cx: &Context) -> Outcome<Schema> {
        let (mut schema, mut renaming, mut values) =
            (self.schema(inner, cx)?, Vec::new(), Substitution::default());
        for item in items {
            match &item.kind {
                Kind::Operator(op, sides) if &*op.text == "/" => {
                    let new = sides[0].ident().ok_or_else(|| syntax("expected a name", sides[0].span))?;
                    renaming.push((component(&schema, &sides[1])?, new.text));
                }
                Kind::Relation(op, sides) if &*op.text == ":=" => {
                    let name = component(&schema, &sides[0])?;
                    values.insert(Name::of(&name), self.typed_z(&sides[1], &schema.components[&name].0, cx)?);
                    schema.components.shift_remove(&name);
                }
                _ => return Err(syntax("expected `new/old`", item.span)),
            }
        }
        schema.conjuncts = schema.substituted(&values);
        self.with_names(&schema, &renaming, inner.span)
    }

    /// A term for each component of a schema, from the variables and constants that are in scope.
    pub(super) fn in_scope(
        &mut self,
        schema: &Schema,
        stroke: &str,
        span: Span,
        cx: &Context,
    ) -> Outcome<Substitution> {
        let mut terms = Substitution::default();
        for (name, (ty, _)) in &schema.components {
            let wanted = Ident { text: format!("{name}{stroke}").into(), span };
            let Some((Named::Value(term, found), _)) = self.declared(&wanted, None, cx)? else {
                return Err(self
                    .unknown_z_name(&wanted, cx)
                    .hint("a schema's components must be in scope where it is used in this way"));
            };
            self.expect_z(&found, ty, span)
                .map_err(|error| error.hint(format!("this is the type of `{}`", wanted.text)))?;
            terms.insert(Name::of(name), term);
        }
        Ok(terms)
    }

    pub(super) fn theta(&mut self, operand: &'a Expr, span: Span, cx: &Context) -> Outcome<(Term, Ty)> {
        let (schema, stroke) = match (&operand.kind, operand.ident()) {
            (Kind::Decorate(inner, stroke), _) => (self.schema(inner, cx)?, stroke.to_string()),
            (_, Some(name)) => {
                let mut base = &*name.text;
                while !self.is_known(base, cx)
                    && let Some((shorter, _)) = undecorated(base)
                {
                    base = shorter;
                }
                match self.named(&Ident { text: base.into(), span: name.span }, None, cx)? {
                    Some(Named::Schema(schema)) => (schema, name.text[base.len()..].to_owned()),
                    Some(Named::Value(..)) => return Err(not_a_schema(name.span)),
                    None => return Err(self.unknown_z_name(&name, cx)),
                }
            }
            _ => (self.schema(operand, cx)?, String::new()),
        };
        let terms = self.in_scope(&schema, &stroke, span, cx)?;
        Ok(schema.binding(|name| terms[&Name::of(name)].clone(), span))
    }
}

pub fn logic(connective: Connective) -> Op {
    match connective {
        Connective::And => Op::And,
        Connective::Or => Op::Or,
        Connective::Implies => Op::Implies,
        Connective::Iff => Op::Iff,
    }
}

pub fn is_renaming(items: &[Expr]) -> bool {
    items.iter().any(|item| match &item.kind {
        Kind::Operator(op, _) | Kind::Relation(op, _) => matches!(&*op.text, "/" | ":="),
        _ => false,
    })
}

fn not_a_schema(span: Span) -> Diagnostic {
    type_error("expected a schema", span)
        .hint("a declaration is `name : set`; predicates go after `\\where` or `|`")
}

fn component(schema: &Schema, name: &Expr) -> Outcome<Rc<str>> {
    let Ident { text, span } = name.ident().ok_or_else(|| syntax("expected a name", name.span))?;
    if schema.components.contains_key(&text) {
        return Ok(text);
    }
    Err(type_error(format!("the schema has no component `{text}`"), span)
        .suggest(&text, schema.components.keys()))
}
