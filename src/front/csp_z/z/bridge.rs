//! What Z sees of the CSP part, and the CSP part of Z.

use super::check::type_error;
use super::tables::{Entry, Eval, RecordField, Scope};
use super::term::{At, Name, Op, Term};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::csp::item::{Closure, Head, Item, Typed};
use crate::front::csp_z::declared::{Extent, Field, Global, Variants};
use crate::front::csp_z::errors::{Outcome, counted, infinite};
use crate::front::csp_z::form::{Form, Holder};
use crate::front::csp_z::latex::ast::Expr;
use crate::front::csp_z::script::Place;
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{self, EnumId, Tag};
use crate::source::Span;

impl<'a> Compiler<'a> {
    pub fn is_given_set(&self, id: EnumId) -> bool {
        matches!(self.sums[&id].declared, Variants::Given)
    }

    /// A constant of Z, as an item of CSP_M.
    pub fn z_item(&mut self, name: &str, span: Span, place: Place) -> Outcome<Item<'a>> {
        let Some((Entry::Constant(index), _)) = self.entry(name, span, place)? else {
            return Err(type_error(
                format!("`{name}` is a schema or a generic, which CSP_M cannot use"),
                span,
            ));
        };
        let term = Term::name(Name::Global(index), span);
        if let Some(form) = self.exact_form(&term)?.filter(|form| !form.is_finite()) {
            return Ok(Item::Unbounded(form.held_as(Holder::Pairs)));
        }
        let value = self.constant(index, span)?;
        let value = self.convert(&value, &value.form.held_as(Holder::Pairs)).1;
        Ok(Item::Value(Typed { expr: value.expr, ty: value.form.ty(&mut self.types) }))
    }

    /// A field whose set is written in Z.
    pub fn z_field(&mut self, set: &'a Expr, place: Place) -> Outcome<(Field, RecordField)> {
        let (set, ty) = self.check_set(set, place)?;
        self.term_field(set, ty)
    }

    pub fn term_field(&mut self, set: Term, ty: Ty) -> Outcome<(Field, RecordField)> {
        if let Some(&index) = self.open_constants(&set)?.first() {
            return Err(self.loose(index, set.span));
        }
        let scope = Scope::default();
        let known = self.element_form(&set, &scope).unwrap_or(Form::Nothing);
        let form = Form::of_type(&ty, &self.types).meet(&known).held_as(Holder::Pairs);
        let (expr, extent) = if form.is_finite() || known == Form::Nothing {
            let mut eval = Eval::new(&scope);
            let members = self.held(&set, &form.clone().set(), &mut eval)?;
            self.settle_doubts(&eval.doubts, set.span)?;
            (members.expr, Extent::Finite)
        } else {
            (self.values(&form), Extent::Infinite(form.clone()))
        };
        Ok((Field { ty: form.ty(&mut self.types), set: expr, extent }, RecordField { set, ty, form }))
    }

    /// A field that is declared in CSP_M, as Z sees it.
    pub fn foreign_field(&mut self, field: &Field, span: Span) -> Outcome<RecordField> {
        let typed = Form::of_type(&field.ty, &self.types);
        let (form, op) = match &field.extent {
            Extent::Infinite(form) => (form.clone(), Op::All(form.clone())),
            Extent::Window(window) => {
                (self.windows[*window].whole.clone(), Op::All(self.windows[*window].whole.clone()))
            }
            Extent::Cut(_) => (typed.clone(), Op::All(typed)),
            Extent::Finite => {
                let (form, exact) = self.member_form(field.set, span)?;
                (
                    typed.narrowed(&form),
                    Op::Foreign { expr: field.set, form: typed.narrowed(&form).set(), exact },
                )
            }
        };
        Ok(RecordField { set: At(span).op(op, []), ty: self.z_type(&field.ty, span)?, form })
    }

    fn z_type(&self, ty: &Ty, span: Span) -> Outcome<Ty> {
        let Ty::Is(sort, parts) = self.types.head(ty) else { return Ok(ty.clone()) };
        let parts = parts.iter().map(|part| self.z_type(part, span)).collect::<Outcome<Vec<_>>>()?;
        match (sort, &parts[..]) {
            (Sort::Event | Sort::Partial, _) => {
                Err(type_error("Z cannot speak of events and channels", span))
            }
            (Sort::Seq, [item]) => Ok(Ty::int().relation(item.clone())),
            (Sort::Map, [key, value]) => Ok(key.clone().relation(value.clone())),
            (Sort::Dotted, _) => Ok(Ty::of(Sort::Tuple, parts)),
            (sort, _) => Ok(Ty::of(sort, parts)),
        }
    }

    /// The set of the arguments of a constructor of CSP_M.
    pub(super) fn foreign_payload(&mut self, tag: Tag) -> Outcome<Option<(Term, Ty)>> {
        let (fields, span) =
            (self.head_fields(Head::Constructor(tag))?, self.model.enumerations[tag.enumeration].span);
        let fields =
            fields.iter().map(|field| self.foreign_field(field, span)).collect::<Outcome<Vec<_>>>()?;
        let (sets, types): (Vec<Term>, Vec<Ty>) =
            fields.into_iter().map(|field| (field.set, field.ty)).unzip();
        Ok(match (&sets[..], &types[..]) {
            ([], _) => None,
            ([set], [ty]) => Some((set.clone(), ty.clone())),
            _ => Some((Term::op(Op::Product, sets, span), Ty::of(Sort::Tuple, types))),
        })
    }

    /// A name of one place that no Z paragraph defines: a type, a constructor, or a constant of CSP_M.
    pub(super) fn foreign(&mut self, name: &str, span: Span, place: Place) -> Outcome<Option<(Term, Ty)>> {
        let (at, namespace) = (At(span), self.namespace(place));
        let item =
            match (namespace.names.get(name).map(|(global, _)| global.clone()), namespace.frame.find(name)) {
                (Some(Global::Sum(id)), _) => {
                    return Ok(Some((at.op(Op::Sum(id), []), Ty::enumeration(id).set())));
                }
                (Some(Global::Head(Head::Constructor(tag))), _) => {
                    let ty = Ty::enumeration(tag.enumeration);
                    let Some((domain, argument)) = self.payload(tag)? else {
                        return Ok(Some((at.op(Op::Construct(tag), []), ty)));
                    };
                    let each = self.z.variable("x", span);
                    return Ok(Some((
                        at.lambda(&each, &domain, &at.op(Op::Construct(tag), [&each.term()])),
                        argument.relation(ty),
                    )));
                }
                (Some(Global::Head(Head::Channel(_))), _) | (None, None) => return Ok(None),
                (Some(global), _) => self.global_item(global, name, span)?,
                (None, Some(Item::Closure(closure))) if self.is_process_closure(&closure) => return Ok(None),
                (None, Some(item)) => self.force(item, span)?,
            };
        if let Item::Unbounded(form) = item {
            let ty = form.ty(&mut self.types);
            return Ok(Some((at.op(Op::All(form), []), self.z_type(&ty, span)?.set())));
        }
        let Typed { expr, ty } = self.as_value(item, span)?;
        let (form, exact) = match self.types.parts(&ty, &Sort::Set) {
            Some(_) => self.member_form(expr, span).map(|(form, exact)| (form.set(), exact))?,
            None => (Form::of_value(&self.evaluate(expr, span)?), false),
        };
        Ok(Some((at.op(Op::Foreign { expr, form, exact }, []), self.z_type(&ty, span)?)))
    }

    /// The function of CSP_M that has this name, unless Z has one too.
    pub(super) fn foreign_function(&mut self, name: &str, place: Place) -> Option<Closure<'a>> {
        let hidden = Self::visible(place).any(|place| self.namespace(place).paragraphs.contains_key(name));
        match self.defined(name, &self.namespace(place).frame).filter(|_| !hidden)? {
            Item::Closure(closure) if closure.definition().arities.len() == 1 => Some(closure),
            _ => None,
        }
    }

    pub(super) fn foreign_call(
        &mut self,
        closure: Closure<'a>,
        (argument, ty): (Term, Ty),
        span: Span,
    ) -> Outcome<(Term, Ty)> {
        let (count, at) = (closure.wants().unwrap_or(0), At(span));
        let types = if count == 1 {
            Some([ty].into())
        } else {
            self.types.parts(&ty, &Sort::Tuple).filter(|types| types.len() == count)
        };
        let types = types
            .ok_or_else(|| type_error(format!("this function takes {}", counted(count, "argument")), span))?;
        let mut forms: Vec<Form> = types.iter().map(|ty| Form::of_type(ty, &self.types)).collect();
        let stand_in = |form: &Form| {
            let ty = form.ty(&mut self.types);
            Item::Value(self.new_local("x", span, &ty).1)
        };
        let arguments = forms.iter().map(stand_in).collect();
        let result = self.force(Item::Closure(Closure { arguments, lists: 1, ..closure }), span)?;
        let result = self.as_value(result, span)?;
        let ir::Expr::Call(function, _) = self.model.exprs[result.expr] else { return Err(infinite(span)) };
        forms.push(Form::of_type(&result.ty, &self.types));
        let operands = (0..count).map(|index| at.op(Op::Field { index, of: count }, [&argument]));
        Ok((Term::op(Op::Call(function, forms), operands, span), self.z_type(&result.ty, span)?))
    }
}
