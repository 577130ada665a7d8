//! The type checker of Z. It works out each paragraph when one of its names is first needed.

mod expression;
mod operators;
mod schema;
mod text;

use std::rc::Rc;

use super::schema::Schema;
use super::tables::{Constant, Entry, Meaning};
use super::term::{Name, Op, Term};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::Variants;
use crate::front::csp_z::errors::{Lazy, Outcome, counted};
use crate::front::csp_z::latex::ast::{Expr, Ident, Paragraph, SchemaText};
use crate::front::csp_z::script::Place;
use crate::front::csp_z::types::{Sort, Ty};
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::ir::Tag;
use crate::source::Span;

/// The names that a phrase can see, beyond the global ones.
#[derive(Clone, Default)]
struct Context {
    place: Place,
    paragraph: Option<usize>,
    under_pre: bool,
    /// Later ones hide earlier ones.
    names: Vec<(Rc<str>, Term, Ty)>,
}

impl Context {
    fn at(place: Place) -> Context {
        Context { place, ..Context::default() }
    }

    fn find(&self, name: &str) -> Option<(&Term, &Ty)> {
        self.names.iter().rfind(|(known, ..)| **known == *name).map(|(_, term, ty)| (term, ty))
    }

    fn with(&self, schema: &Schema) -> Context {
        let mut inner = self.clone();
        let components = schema.components.iter();
        inner.names.extend(
            components
                .map(|(name, (ty, span))| (name.clone(), Term::name(Name::of(name), *span), ty.clone())),
        );
        inner
    }
}

/// What a name stands for.
enum Named {
    Value(Term, Ty),
    Schema(Schema),
}

pub fn type_error(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(codes::Z_TYPE, message).label(span, "here")
}

impl<'a> Compiler<'a> {
    pub fn check_paragraphs(&mut self) {
        for index in 0..self.script.paragraphs.len() {
            let outcome = self.paragraph(index, "", Span::NONE);
            self.report(outcome);
        }
    }

    /// A set that is written among CSP_M, and the type of its members.
    pub fn check_set(&mut self, set: &'a Expr, place: Place) -> Outcome<(Term, Ty)> {
        self.set(set, &Context::at(place))
    }

    /// The set that a constructor of a free type takes its argument from.
    pub fn payload(&mut self, tag: Tag) -> Outcome<Option<(Term, Ty)>> {
        let sum = self.sums[&tag.enumeration].clone();
        let Variants::Free(branches) = sum.declared else { return self.foreign_payload(tag) };
        let (name, Some(set)) = &branches[tag.index as usize] else { return Ok(None) };
        let lazy = self.z.payloads.entry(tag).or_default().clone();
        lazy.force(&name.text, name.span, || self.check_set(set, sum.place)).map(Some)
    }

    pub fn new_constant(
        &mut self,
        name: &Rc<str>,
        span: Span,
        place: Place,
        ty: Ty,
        meaning: Option<Meaning>,
    ) -> usize {
        let (name, lazy) = (name.clone(), meaning.map_or_else(Lazy::default, Lazy::done));
        let constant = Constant {
            name,
            span,
            place,
            ty,
            declared: None,
            axioms: Vec::new(),
            meaning: lazy,
            value: Lazy::default(),
            recursion: None,
        };
        self.z.constants.push(constant);
        self.z.constants.len() - 1
    }

    /// What a paragraph declares under this name, and the paragraph's index.
    pub fn entry(&mut self, name: &str, span: Span, place: Place) -> Outcome<Option<(Entry, Option<usize>)>> {
        let (key, index) = ((place, name.into()), self.namespace(place).paragraphs.get(name).copied());
        if let Some(index) = index.filter(|_| !self.z.entries.contains_key(&key)) {
            self.paragraph(index, name, span)?;
        }
        Ok(self.z.entries.get(&key).map(|entry| (entry.clone(), index)))
    }

    fn paragraph(&mut self, index: usize, wanted: &str, span: Span) -> Outcome<()> {
        let (place, paragraph) = &self.script.paragraphs[index];
        let cx = Context { paragraph: Some(index), ..Context::at(*place) };
        self.z.checked[index].clone().force(wanted, span, || match paragraph {
            Paragraph::Given(_) => Ok(()),
            Paragraph::Free { branches, .. } => branches
                .iter()
                .filter_map(|(_, set)| set.as_ref())
                .try_for_each(|set| self.set(set, &cx).map(drop)),
            Paragraph::Definition { name, .. }
                if self.namespace(*place).paragraphs.get(&name.text) != Some(&index) =>
            {
                Ok(())
            }
            Paragraph::Definition { formals, .. } | Paragraph::Axioms { formals, .. }
                if !formals.is_empty() =>
            {
                let opaque = formals.iter().map(|formal| Ty::of(Sort::Formal(formal.text.clone()), []));
                let actuals = opaque.map(|ty| (Term::op(Op::Carrier(ty.clone()), [], span), ty)).collect();
                let axioms = self.z.axioms.len();
                let checked = self.instantiate(index, Some(actuals), span);
                self.z.axioms.truncate(axioms);
                self.z
                    .entries
                    .extend(checked?.into_iter().map(|(name, _)| ((*place, name), Entry::Generic(index))));
                Ok(())
            }
            Paragraph::Definition { name, body, .. } => {
                let entry = match self.nested(name.span, |this| this.definition(body, &cx))? {
                    Named::Schema(schema) => Entry::Schema(schema),
                    Named::Value(term, ty) => Entry::Constant(self.new_constant(
                        &name.text,
                        name.span,
                        *place,
                        ty,
                        Some(Meaning::Defined(term)),
                    )),
                };
                self.z.entries.insert((*place, name.text.clone()), entry);
                Ok(())
            }
            Paragraph::Axioms { text, .. } => {
                let constants = self.axioms(text, &cx)?;
                self.z.entries.extend(
                    constants.into_iter().map(|(name, constant)| ((*place, name), Entry::Constant(constant))),
                );
                Ok(())
            }
        })
    }

    /// Guards a step that may follow a definition into another.
    pub fn nested<T>(&mut self, span: Span, step: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.z.depth > MAX_NESTING {
            return Err(too_deep(span));
        }
        self.z.depth += 1;
        let outcome = step(self);
        self.z.depth -= 1;
        outcome
    }

    fn definition(&mut self, body: &'a Expr, cx: &Context) -> Outcome<Named> {
        if self.is_schema(body, cx)? {
            return self.schema(body, cx).map(Named::Schema);
        }
        self.expression(body, cx).map(|(term, ty)| Named::Value(term, ty))
    }

    fn axioms(&mut self, text: &'a SchemaText, cx: &Context) -> Outcome<Vec<(Rc<str>, usize)>> {
        let schema = self.nested(Span::NONE, |this| this.schema_text(text, cx))?;
        let mut constants = Vec::new();
        for (name, (ty, span)) in &schema.components {
            constants.push((name.clone(), self.new_constant(name, *span, cx.place, ty.clone(), None)));
        }
        let global =
            |(name, index): &(Rc<str>, usize)| (Name::of(name), Term::name(Name::Global(*index), Span::NONE));
        let globals = constants.iter().map(global).collect();
        for axiom in schema.conjuncts.iter().map(|conjunct| conjunct.substitute(&globals)) {
            for index in axiom.globals() {
                let constant = &mut self.z.constants[index];
                if let Some([element, set]) = axiom.operands(&Op::In)
                    && element.as_name() == Some(&Name::Global(index))
                {
                    constant.declared.get_or_insert(set.clone());
                }
                if constant.place == cx.place {
                    constant.axioms.push(axiom.clone());
                }
            }
            self.z.axioms.push((cx.place, axiom));
        }
        Ok(constants)
    }

    /// All that a generic paragraph declares, for these sets, or else for sets that their use will tell.
    fn instantiate(
        &mut self,
        index: usize,
        actuals: Option<Vec<(Term, Ty)>>,
        span: Span,
    ) -> Outcome<Vec<(Rc<str>, Named)>> {
        let (place, paragraph) = &self.script.paragraphs[index];
        let (Paragraph::Definition { formals, .. } | Paragraph::Axioms { formals, .. }) = paragraph else {
            return Ok(Vec::new());
        };
        let actuals = actuals.unwrap_or_else(|| {
            let unknown = formals.iter().map(|_| self.types.fresh());
            unknown.map(|ty| (Term::op(Op::Carrier(ty.clone()), [], span), ty)).collect()
        });
        if actuals.len() != formals.len() {
            return Err(type_error(
                format!("this takes {} in brackets", counted(formals.len(), "set")),
                span,
            ));
        }
        self.spend(span, 100)?;
        let names = formals
            .iter()
            .zip(actuals)
            .map(|(formal, (set, ty))| (formal.text.clone(), set, ty.set()))
            .collect();
        let cx = Context { names, paragraph: Some(index), ..Context::at(*place) };
        match paragraph {
            Paragraph::Definition { name, body, .. } => {
                Ok(vec![(name.text.clone(), self.nested(span, |this| this.definition(body, &cx))?)])
            }
            Paragraph::Axioms { text, .. } => {
                let constants = self.axioms(text, &cx)?;
                Ok(constants
                    .into_iter()
                    .map(|(name, index)| (name, self.constant_named(index, span)))
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    fn constant_named(&self, index: usize, span: Span) -> Named {
        Named::Value(Term::name(Name::Global(index), span), self.z.constants[index].ty.clone())
    }

    /// What a name means as it stands, without taking it for a decorated schema or a part of the toolkit.
    fn declared(
        &mut self,
        name: &Ident,
        actuals: Option<Vec<(Term, Ty)>>,
        cx: &Context,
    ) -> Outcome<Option<(Named, Option<usize>)>> {
        let (text, span) = (&*name.text, name.span);
        if let Some((term, ty)) = cx.find(text) {
            let term = term.as_name().map_or_else(|| term.clone(), |name| Term::name(name.clone(), span));
            return Ok(Some((Named::Value(term, ty.clone()), None)));
        }
        for place in Self::visible(cx.place) {
            let (named, paragraph) = match self.entry(text, span, place)? {
                Some((Entry::Generic(index), paragraph)) => {
                    let found =
                        self.instantiate(index, actuals, span)?.into_iter().find(|(name, _)| **name == *text);
                    return Ok(found.map(|(_, named)| (named, paragraph)));
                }
                Some((Entry::Constant(index), paragraph)) => (self.constant_named(index, span), paragraph),
                Some((Entry::Schema(schema), paragraph)) => (Named::Schema(schema), paragraph),
                None => match self.foreign(text, span, place)? {
                    Some((term, ty)) => (Named::Value(term, ty), None),
                    None => continue,
                },
            };
            return if actuals.is_some() {
                Err(type_error(format!("`{text}` is not generic"), span))
            } else {
                Ok(Some((named, paragraph)))
            };
        }
        Ok(None)
    }

    fn is_known(&self, name: &str, cx: &Context) -> bool {
        cx.find(name).is_some()
            || Self::visible(cx.place).any(|place| self.z.entries.contains_key(&(place, name.into())))
            || self.is_declared(name, &self.namespace(cx.place).frame)
    }

    fn unknown_z_name(&self, name: &Ident, cx: &Context) -> Diagnostic {
        let error = Diagnostic::error(codes::Z_UNKNOWN_NAME, format!("`{}` is not declared", name.text))
            .label(name.span, "here");
        let plain = name.text.trim_end_matches(['\'', '?', '!']);
        if name.text.ends_with('\'') && cx.find(plain).is_some() {
            return error.hint("include the state with `\\Delta` to speak of the next one");
        }
        let mut names: Vec<&str> = cx.names.iter().map(|(name, ..)| &**name).collect();
        for namespace in Self::visible(cx.place).map(|place| self.namespace(place)) {
            names.extend(namespace.paragraphs.keys().chain(namespace.names.keys()).map(|name| &**name));
        }
        if name.text.starts_with('\\') && !name.text.contains(' ') {
            return error.hint("it is not in the toolkit, and no `\\newcommand` above defines it");
        }
        if &*name.text == "/" {
            return error.hint("integers are divided with `\\div`");
        }
        error.suggest(name.text.rsplit(' ').next().unwrap_or_default(), names)
    }

    fn expect_z(&mut self, found: &Ty, wanted: &Ty, span: Span) -> Outcome<()> {
        if self.types.unify(found, wanted) {
            return Ok(());
        }
        let [found, wanted] = [found, wanted].map(|ty| self.types.show_z(ty, &self.model));
        Err(type_error(format!("expected `{wanted}`, found `{found}`"), span))
    }

    /// Works on each phrase, and records the errors of all of them.
    fn each<P, T>(
        &mut self,
        phrases: &'a [P],
        mut work: impl FnMut(&mut Self, &'a P) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let outcomes: Vec<Outcome<T>> = phrases.iter().map(|phrase| work(self, phrase)).collect();
        outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .for_each(|error| self.diagnostics.push(error.clone()));
        outcomes.into_iter().collect()
    }
}
