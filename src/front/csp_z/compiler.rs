//! The state that every step from a script to a model shares.

use foldhash::HashMap;

use super::codes;
use super::csp::item::Copies;
use super::declared::{Channel, Global, Namespace, Spec, Sum, Window};
use super::errors::Outcome;
use super::form::{Form, Range};
use super::script::{Place, Script};
use super::toolkit::{Tool, Toolkit};
use super::types::Unifier;
use super::z::tables::Tables;
use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ir::interpret::Interpreter;
use crate::ir::{
    Binary, Bound, ChannelId, Clause, EnumId, ErrorId, ErrorSite, Expr, ExprId, Extent, Interval, Model,
    Unary, Value,
};
use crate::source::{Sources, Span};

pub struct Compiler<'a> {
    pub script: &'a Script,
    pub sources: &'a Sources,
    pub bounds: &'a Bounds,
    pub diagnostics: &'a mut Diagnostics,
    pub model: Model,
    pub types: Unifier,
    pub toolkit: Toolkit,
    /// The script's, and then each spec's.
    pub namespaces: Vec<Namespace<'a>>,
    pub channels: HashMap<ChannelId, Channel<'a>>,
    pub sums: HashMap<EnumId, Sum<'a>>,
    pub windows: Vec<Window>,
    pub specs: Vec<Spec<'a>>,
    /// The given sets that have the default size.
    pub unsized_sets: Vec<std::rc::Rc<str>>,
    pub copies: Copies<'a>,
    pub z: Tables,
    errors: HashMap<(String, Span), ErrorId>,
}

/// The finite part of an infinite choice.
pub struct Cut {
    pub inner: Form,
    /// `inner`, and values that stand for the rest. It is `inner` where the user chose the cut.
    pub outer: Form,
}

impl<'a> Compiler<'a> {
    pub fn new(
        model: Model,
        script: &'a Script,
        sources: &'a Sources,
        bounds: &'a Bounds,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let (types, toolkit, namespaces, channels, sums, windows, specs, unsized_sets, copies, z, errors) =
            Default::default();
        Compiler {
            script,
            sources,
            bounds,
            diagnostics,
            model,
            types,
            toolkit,
            namespaces,
            channels,
            sums,
            windows,
            specs,
            unsized_sets,
            copies,
            z,
            errors,
        }
    }

    pub fn namespace(&self, place: Place) -> &Namespace<'a> {
        &self.namespaces[place.map_or(0, |spec| spec + 1)]
    }

    pub fn namespace_mut(&mut self, place: Place) -> &mut Namespace<'a> {
        &mut self.namespaces[place.map_or(0, |spec| spec + 1)]
    }

    /// The places whose names can be seen from this one, innermost first.
    pub fn visible(place: Place) -> impl Iterator<Item = Place> {
        place.map(Some).into_iter().chain([None])
    }

    pub fn global(&self, name: &str, place: Place) -> Option<&Global<'a>> {
        Self::visible(place).find_map(|place| self.namespace(place).names.get(name)).map(|(global, _)| global)
    }

    /// Records the error, if there is one.
    pub fn report<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// A phrase of the source on one line, shortened to fit in a message.
    pub fn quote(&self, span: Span) -> String {
        const LONGEST: usize = 60;
        let text = self.sources.snippet(span).split_whitespace().take(LONGEST).collect::<Vec<_>>().join(" ");
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text,
        }
    }

    pub fn error(&mut self, site: ErrorSite) -> ErrorId {
        *self.errors.entry((site.message.clone(), site.span)).or_insert_with(|| self.model.errors.alloc(site))
    }

    pub fn fault(&mut self, message: impl Into<String>, span: Span) -> ErrorId {
        self.error(ErrorSite::fault(message, span))
    }

    pub fn unary(&mut self, op: Unary, operand: ExprId) -> ExprId {
        match (op, &self.model.exprs[operand]) {
            (Unary::Field { index, .. }, Expr::Build(_, parts))
                if parts.iter().all(|&part| self.is_atom(part)) =>
            {
                parts[index as usize]
            }
            _ => self.model.exprs.unary(op, operand),
        }
    }

    pub fn binary(&mut self, op: Binary, left: ExprId, right: ExprId) -> ExprId {
        self.model.exprs.binary(op, left, right)
    }

    pub fn field(&mut self, tuple: ExprId, index: usize, of: usize) -> ExprId {
        if of == 1 { tuple } else { self.unary(Unary::Field { index: index as u32, of: of as u32 }, tuple) }
    }

    /// A tuple, except that one field stands for itself, and no field at all is `true`.
    pub fn record(&mut self, fields: &[ExprId]) -> ExprId {
        match fields {
            [] => self.model.exprs.bool(true),
            [only] => *only,
            _ => self.model.exprs.build(crate::ir::Shape::Tuple, fields.iter().copied()),
        }
    }

    pub fn tool(&mut self, tool: Tool, arguments: &[ExprId]) -> ExprId {
        self.toolkit.call(&mut self.model, tool, arguments)
    }

    pub fn values(&mut self, form: &Form) -> ExprId {
        self.model.exprs.add(Expr::Values(form.export()))
    }

    /// `measure(collection) = count`
    pub fn has_size(&mut self, measure: Unary, collection: ExprId, count: usize) -> ExprId {
        let (size, count) = (self.unary(measure, collection), self.model.exprs.int(count as i64));
        self.model.exprs.equal(size, count)
    }

    pub fn is_not_empty(&mut self, measure: Unary, collection: ExprId) -> ExprId {
        let empty = self.has_size(measure, collection, 0);
        self.model.exprs.not(empty)
    }

    /// Whether it costs nothing to repeat the expression.
    pub fn is_atom(&self, expr: ExprId) -> bool {
        match &self.model.exprs[expr] {
            Expr::Build(_, parts) => parts.is_empty(),
            other => matches!(
                other,
                Expr::Literal(_) | Expr::Constant(_) | Expr::Variable(_) | Expr::Local(_) | Expr::Values(_)
            ),
        }
    }

    /// The body, under those of the clauses that bind a name to a value.
    pub fn under_lets(&mut self, clauses: &[Clause], body: ExprId) -> ExprId {
        clauses.iter().rev().fold(body, |body, clause| match *clause {
            Clause::Let { local, value } if self.model.exprs[body] == Expr::Local(local) => value,
            Clause::Let { local, value } => self.model.exprs.add(Expr::Let { local, value, body }),
            _ => body,
        })
    }

    /// The value of an expression that reads no variable and no local.
    pub fn evaluate(&self, expr: ExprId, span: Span) -> Outcome<Value> {
        Interpreter::new(&self.model).evaluate_closed(expr, &Vec::new()).map_err(|error| {
            Diagnostic::error(codes::CONSTANT, format!("this has no value: {}", error.message))
                .label(span, "needed before the model runs")
                .label(if error.span == span { Span::NONE } else { error.span }, "it fails here")
        })
    }

    /// The form of the members of a closed set, and whether every value of that form is a member.
    pub fn member_form(&self, set: ExprId, span: Span) -> Outcome<(Form, bool)> {
        match self.model.exprs[set] {
            Expr::Constant(constant) => self.member_form(self.model.constants[constant].value, span),
            Expr::Values(ref ty) => Ok((Form::of_export(ty), true)),
            Expr::Unary(Unary::Subsets, inner) => {
                self.member_form(inner, span).map(|(form, exact)| (form.set(), exact))
            }
            Expr::Binary(Binary::Range, low, high) => {
                match (self.evaluate(low, span)?, self.evaluate(high, span)?) {
                    (Value::Int(low), Value::Int(high)) => {
                        Ok((Form::Int(Range::new(low, high.max(low))), low <= high))
                    }
                    _ => Ok((Form::INT, false)),
                }
            }
            _ => {
                let value = self.evaluate(set, span)?;
                let form = Form::of_value(&value).element();
                let count = form.count(&self.model);
                let exact = matches!(&value, Value::Set(members) if count == Some(members.len() as u64));
                Ok((form, exact))
            }
        }
    }

    /// What `--bound` and `--size` say of a choice. Each is only asked if the form could take it.
    pub fn given(&self, name: &str, form: &Form) -> (Option<Interval>, Option<u32>) {
        let names = || [name, name.trim_end_matches(['?', '!', '\''])].into_iter().rev();
        let (ints, seqs) =
            (|part: &Form| matches!(part, Form::Int(_)), |part: &Form| matches!(part, Form::Seq(..)));
        let range = names().filter(|_| form.any_part(&ints)).find_map(|name| self.bounds.ranges.get(name));
        (range, names().filter(|_| form.any_part(&seqs)).find_map(|name| self.bounds.sizes.get(name)))
    }

    /// Cuts a choice by the options or by default, with room for `needed`, and records the result.
    pub fn cut(&mut self, name: &str, whole: &Form, needed: &Form) -> Cut {
        let (range, size) = self.given(name, whole);
        let mut inner = whole.cut(range, size);
        if range.is_none() && size.is_none() {
            inner = inner.join(needed);
        }
        self.record_cut(name.trim_end_matches(['?', '!', '\'']), whole, &inner);
        Cut { outer: whole.beyond(&inner, range, size), inner }
    }

    fn record_cut(&mut self, name: &str, whole: &Form, cut: &Form) {
        match (whole, cut) {
            (Form::Int(whole), Form::Int(cut)) if whole != cut => {
                self.record_bound(name, Extent::Range(Interval::new(cut.low, cut.high)))
            }
            (Form::Seq(_, whole), Form::Seq(_, Some(cut))) if *whole != Some(*cut) => {
                self.record_bound(name, Extent::Size(*cut))
            }
            _ => {}
        }
        whole.parts().into_iter().zip(cut.parts()).for_each(|(whole, cut)| self.record_cut(name, whole, cut));
    }

    pub fn record_bound(&mut self, name: &str, extent: Extent) {
        for bound in self.model.about.bounds.iter_mut().filter(|bound| bound.name == name) {
            match (&mut bound.extent, extent) {
                (Extent::Range(known), Extent::Range(range)) => return *known = known.hull(range),
                (Extent::Size(known), Extent::Size(size)) => return *known = size.max(*known),
                _ => {}
            }
        }
        self.model.about.bounds.push(Bound { name: name.into(), extent });
    }
}

/// The options that cut a choice of this form, for a message.
pub fn options_for(name: &str, whole: &Form) -> String {
    let name = name.trim_end_matches(['?', '!', '\'']);
    let range = whole.any_part(&|part| matches!(part, Form::Int(range) if !range.is_finite()));
    let size = whole.any_part(&|part| matches!(part, Form::Seq(_, None)));
    let options = [
        (range || !size).then(|| format!("`--bound {name}=LO..HI`")),
        size.then(|| format!("`--size {name}=N`")),
    ];
    options.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}
