//! Names, operators and collections.

use super::item::{Builtin, Env, FOREIGN_BUILTINS, Item, Typed};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::Global;
use crate::front::csp_z::errors::{Outcome, infinite, syntax};
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::script::ast::{self, Bracket, Chain, Expr, Items, Kind, Statement};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{Binary, Clause, ExprId, Fold, LocalId, Shape, Type, Unary};
use crate::source::Span;

pub fn unsupported(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error(codes::UNSUPPORTED, format!("{what} not supported")).label(span, "here")
}

pub fn misplaced(found: &str, wanted: &str, span: Span) -> Diagnostic {
    Diagnostic::error(codes::TYPE, format!("expected {wanted}, found {found}")).label(span, "here")
}

impl<'a> Compiler<'a> {
    pub fn new_local(&mut self, name: &str, span: Span, ty: &Ty) -> (LocalId, Typed) {
        let local = self.model.local(name, span, Type::Any);
        self.copies.local_types.push((local, ty.clone()));
        (local, Typed { expr: self.model.exprs.local(local), ty: ty.clone() })
    }

    pub fn draw(
        &mut self,
        name: &str,
        span: Span,
        from: ExprId,
        ty: &Ty,
        clauses: &mut Vec<Clause>,
    ) -> Typed {
        let (local, value) = self.new_local(name, span, ty);
        self.copies.sources.insert(local, from);
        clauses.push(Clause::Draw { local, from });
        value
    }

    pub fn expect(&mut self, found: &Ty, wanted: &Ty, span: Span) -> Outcome<()> {
        if self.types.unify(found, wanted) {
            return Ok(());
        }
        let [found, wanted] = [found, wanted].map(|ty| format!("`{}`", self.types.show(ty, &self.model)));
        let error = misplaced(&found, &wanted, span);
        Err(if found.contains("=>") && wanted.contains("Event") {
            error.hint("give the channel all its fields, or write `{| … |}`")
        } else {
            error
        })
    }

    /// What a name stands for, without evaluating a definition.
    pub fn lookup(&mut self, name: &str, span: Span, env: &Env<'a>) -> Outcome<Item<'a>> {
        if let Some(item) = env.find(name) {
            return Ok(item);
        }
        for place in Self::visible(env.place) {
            let namespace = self.namespace(place);
            if let Some(item) = namespace.frame.find(name) {
                return Ok(item);
            }
            if let Some((global, _)) = namespace.names.get(name) {
                return self.global_item(global.clone(), name, span);
            }
            if namespace.paragraphs.contains_key(name) {
                return self.z_item(name, span, place);
            }
        }
        if self.spec_named(name).is_some() {
            return Err(misplaced("a process", "a value", span));
        }
        Builtin::named(name).map(Item::Builtin).ok_or_else(|| self.unknown_name(name, span, env))
    }

    pub fn is_declared(&self, name: &str, env: &Env<'a>) -> bool {
        env.find(name).is_some()
            || Self::visible(env.place).map(|place| self.namespace(place)).any(|namespace| {
                namespace.frame.find(name).is_some()
                    || namespace.names.contains_key(name)
                    || namespace.paragraphs.contains_key(name)
            })
    }

    pub fn spec_named(&self, name: &str) -> Option<usize> {
        self.script.specs.iter().position(|spec| spec.name.text == name)
    }

    pub fn unknown_name(&self, name: &str, span: Span, env: &Env<'a>) -> Diagnostic {
        if FOREIGN_BUILTINS.contains(&name) {
            return unsupported(&format!("`{name}` is"), span);
        }
        let error =
            Diagnostic::error(codes::UNKNOWN_NAME, format!("`{name}` is not declared")).label(span, "here");
        let mut names: Vec<&str> = env.names();
        for namespace in Self::visible(env.place).map(|place| self.namespace(place)) {
            names.extend(namespace.names.keys().chain(namespace.paragraphs.keys()).map(|name| &**name));
            names.extend(namespace.frame.names());
        }
        names.extend(self.script.specs.iter().map(|spec| spec.name.text.as_str()));
        names.extend(Builtin::ALL.iter().map(|builtin| builtin.signature().0));
        error.suggest(name, names.into_iter().filter(|name| !name.is_empty()))
    }

    pub fn global_item(&mut self, global: Global<'a>, name: &str, span: Span) -> Outcome<Item<'a>> {
        match global {
            Global::Head(head) => self.head_item(head, span),
            Global::Sum(id) => {
                Ok(Item::Value(Typed { expr: self.members(id)?.set, ty: Ty::enumeration(id).set() }))
            }
            named => {
                let fields = self.named_fields(&named, name, span)?;
                self.product(&fields, Sort::Dotted, span)
            }
        }
    }

    pub fn item(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<Item<'a>> {
        let span = expr.span;
        let (expr, ty) = match &expr.kind {
            Kind::Name(_) | Kind::Call(..) | Kind::Lambda(..) => {
                let item = self.unevaluated(expr, env)?;
                return self.force(item, span);
            }
            Kind::Chain(Chain::Dot, _) => return self.dotted(expr, env),
            Kind::Collection(Bracket::Set, Items::Range(low, None), statements) if statements.is_empty() => {
                let low = self.typed(low, &Ty::int(), env)?;
                let low = self.evaluate(low, span)?.as_int().unwrap_or_default();
                return Ok(Item::Unbounded(Form::Int(Range::from(low))));
            }
            Kind::Int(value) => (self.model.exprs.int(*value), Ty::int()),
            Kind::Bool(value) => (self.model.exprs.bool(*value), Ty::bool()),
            Kind::Text(_) => return Err(unsupported("strings, other than in `error(\"…\")`, are", span)),
            Kind::Wildcard | Kind::Binary(ast::Binary::Within | ast::Binary::Both, ..) => {
                return Err(misplaced("a pattern", "a value", span));
            }
            Kind::Communication(..) => {
                return Err(syntax("an event with `?` or `!` needs `->` after it", span));
            }
            Kind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.value(part, env)).collect::<Outcome<Vec<_>>>()?;
                return Ok(Item::Value(self.joined(Sort::Tuple, &parts)));
            }
            Kind::Unary(op, operand) => self.unary_value(*op, operand, env)?,
            Kind::Binary(op, left, right) if !is_process_operator(expr) => {
                self.binary_value(*op, left, right, span, env)?
            }
            Kind::Chain(op @ (Chain::And | Chain::Or), parts) => {
                let parts = self.each_typed(parts, &Ty::bool(), env)?;
                (
                    if *op == Chain::And { self.model.exprs.all(parts) } else { self.model.exprs.any(parts) },
                    Ty::bool(),
                )
            }
            Kind::Chain(Chain::Concat, parts) => {
                let ty = self.types.fresh().seq();
                let parts = self.each_typed(parts, &ty, env)?;
                (self.combine(Binary::Concat, &parts), ty)
            }
            Kind::If(_) => self.conditional(expr, env)?,
            Kind::Let(bindings, body) => {
                let (inner, lets) = self.enter_let(bindings, body, span, env)?;
                let body = self.value(body, &inner)?;
                (self.under_lets(&lets, body.expr), body.ty)
            }
            Kind::Collection(bracket, items, statements) => {
                self.collection(*bracket, items, statements, span, env)?
            }
            Kind::Map(entries) => {
                let (key_ty, value_ty, mut pairs) = (self.types.fresh(), self.types.fresh(), Vec::new());
                for (key, value) in entries {
                    let pair = [self.typed(key, &key_ty, env)?, self.typed(value, &value_ty, env)?];
                    pairs.push(self.record(&pair));
                }
                (self.model.exprs.build(Shape::Map, pairs), Ty::of(Sort::Map, [key_ty, value_ty]))
            }
            _ => return Err(process_as_value(span)),
        };
        Ok(Item::Value(Typed { expr, ty }))
    }

    pub fn value(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<Typed> {
        let item = self.item(expr, env)?;
        self.as_value(item, expr.span)
    }

    pub fn as_value(&mut self, item: Item<'a>, span: Span) -> Outcome<Typed> {
        match item {
            Item::Value(value) => Ok(value),
            Item::Dotted(parts) => self.dotted_value(parts, span),
            Item::Unbounded(_) => Err(infinite(span)),
            Item::Closure(closure) if closure.wants().is_none() => Err(process_as_value(span)),
            Item::Builtin(builtin) if builtin.is_process() => Err(process_as_value(span)),
            Item::Closure(_) | Item::Builtin(_) => Err(misplaced("a function", "a value", span)
                .hint("a function may be an argument; to return one or to store one is not supported")),
        }
    }

    pub fn typed(&mut self, expr: &'a Expr, ty: &Ty, env: &Env<'a>) -> Outcome<ExprId> {
        let value = self.value(expr, env)?;
        self.expect(&value.ty, ty, expr.span).map(|()| value.expr)
    }

    fn each_typed(&mut self, exprs: &'a [Expr], ty: &Ty, env: &Env<'a>) -> Outcome<Vec<ExprId>> {
        exprs.iter().map(|expr| self.typed(expr, ty, env)).collect()
    }

    /// A tuple or a dotted value; of one part, that part.
    pub fn joined(&mut self, sort: Sort, parts: &[Typed]) -> Typed {
        if let [only] = parts {
            return only.clone();
        }
        let expr = self.record(&parts.iter().map(|part| part.expr).collect::<Vec<_>>());
        Typed { expr, ty: Ty::of(sort, parts.iter().map(|part| part.ty.clone())) }
    }

    /// An associative operator over one or more operands, as a tree of little depth.
    pub fn combine(&mut self, op: Binary, parts: &[ExprId]) -> ExprId {
        if let [only] = parts {
            return *only;
        }
        let (left, right) = parts.split_at(parts.len().div_ceil(2));
        let (left, right) = (self.combine(op, left), self.combine(op, right));
        self.binary(op, left, right)
    }

    fn conditional(&mut self, mut expr: &'a Expr, env: &Env<'a>) -> Outcome<(ExprId, Ty)> {
        let (ty, mut arms) = (self.types.fresh(), Vec::new());
        while let Kind::If(parts) = &expr.kind {
            arms.push((self.typed(&parts[0], &Ty::bool(), env)?, self.typed(&parts[1], &ty, env)?));
            expr = &parts[2];
        }
        let otherwise = self.typed(expr, &ty, env)?;
        Ok((self.model.exprs.cases(arms, otherwise), ty))
    }

    fn unary_value(&mut self, op: ast::Unary, operand: &'a Expr, env: &Env<'a>) -> Outcome<(ExprId, Ty)> {
        let (op, ty) = match op {
            ast::Unary::Not => {
                let operand = self.typed(operand, &Ty::bool(), env)?;
                return Ok((self.model.exprs.not(operand), Ty::bool()));
            }
            ast::Unary::Negate => (Unary::Negate, Ty::int()),
            ast::Unary::Length => (Unary::Length, self.types.fresh().seq()),
        };
        let operand = self.typed(operand, &ty, env)?;
        Ok((self.unary(op, operand), Ty::int()))
    }

    fn binary_value(
        &mut self,
        op: ast::Binary,
        left: &'a Expr,
        right: &'a Expr,
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<(ExprId, Ty)> {
        use ast::Binary::*;
        let ty = if matches!(op, Add | Subtract | Multiply | Divide | Modulo) {
            Ty::int()
        } else {
            self.types.fresh()
        };
        let (left, right) = (self.typed(left, &ty, env)?, self.typed(right, &ty, env)?);
        let truth = match op {
            Add => return Ok((self.binary(Binary::Add, left, right), ty)),
            Subtract => return Ok((self.binary(Binary::Subtract, left, right), ty)),
            Multiply => return Ok((self.binary(Binary::Multiply, left, right), ty)),
            Divide | Modulo => {
                let error = self.fault(format!("`{}` divides by zero", self.quote(span)), span);
                let op = if op == Divide { Binary::Divide } else { Binary::Modulo };
                return Ok((self.model.exprs.checked_division(op, left, right, error), ty));
            }
            Less | AtMost => self.order(left, right, &ty, op == Less, span)?,
            Greater | AtLeast => self.order(right, left, &ty, op == Greater, span)?,
            Unequal => self.model.exprs.unequal(left, right),
            _ => self.model.exprs.equal(left, right),
        };
        Ok((truth, Ty::bool()))
    }

    /// Sets are ordered by inclusion, sequences by prefix, and tuples as words are.
    fn order(&mut self, left: ExprId, right: ExprId, ty: &Ty, strict: bool, span: Span) -> Outcome<ExprId> {
        self.copies.guessed |= self.types.is_unknown(ty);
        let at_most = match self.types.head(ty) {
            Ty::Is(Sort::Set, _) => self.binary(Binary::Subset, left, right),
            Ty::Is(Sort::Seq, _) => self.tool(Tool::IsPrefix, &[left, right]),
            Ty::Is(Sort::Tuple, parts) => {
                let mut result = self.model.exprs.bool(!strict);
                for (index, part) in parts.iter().enumerate().rev() {
                    let (left, right) =
                        (self.field(left, index, parts.len()), self.field(right, index, parts.len()));
                    let (same, before) =
                        (self.model.exprs.equal(left, right), self.order(left, right, part, true, span)?);
                    result = self.model.exprs.if_else(same, result, before);
                }
                return Ok(result);
            }
            _ => {
                self.expect(ty, &Ty::int(), span)
                    .map_err(|error| error.hint("only integers, sets, sequences and tuples are ordered"))?;
                return Ok(self.binary(if strict { Binary::Less } else { Binary::AtMost }, left, right));
            }
        };
        let differ = if strict { self.model.exprs.unequal(left, right) } else { self.model.exprs.bool(true) };
        Ok(self.model.exprs.and(at_most, differ))
    }

    /// The clauses of some statements, whose generators draw from collections of this sort.
    pub fn statements(
        &mut self,
        statements: &'a [Statement],
        sort: Sort,
        env: &Env<'a>,
    ) -> Outcome<(Vec<Clause>, Env<'a>)> {
        let (mut clauses, mut env) = (Vec::new(), env.clone());
        for statement in statements {
            match statement {
                Statement::Condition(condition) => {
                    clauses.push(Clause::require(self.typed(condition, &Ty::bool(), &env)?))
                }
                Statement::Generator(pattern, source) => {
                    let element = self.types.fresh();
                    let from = self.typed(source, &Ty::of(sort.clone(), [element.clone()]), &env)?;
                    self.draw_pattern(pattern, from, &element, &mut clauses, &mut env)?;
                }
            }
        }
        Ok((clauses, env))
    }

    fn collection(
        &mut self,
        bracket: Bracket,
        items: &'a Items,
        statements: &'a [Statement],
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<(ExprId, Ty)> {
        let (sort, shape, fold) = if bracket == Bracket::Seq {
            (Sort::Seq, Shape::Seq, Fold::Seq)
        } else {
            (Sort::Set, Shape::Set, Fold::Set)
        };
        let (mut clauses, env) = self.statements(statements, sort.clone(), env)?;
        let element = self.types.fresh();
        let ty = Ty::of(sort, [element.clone()]);
        let each = match items {
            Items::Listed(items) if bracket == Bracket::Productions && !items.is_empty() => {
                let mut sets = Vec::new();
                for item in items {
                    let start = self.item(item, &env)?;
                    let set = self.productions(start, item.span)?;
                    self.expect(&set.ty, &ty, item.span)?;
                    sets.push(set.expr);
                }
                self.combine(Binary::Union, &sets)
            }
            Items::Listed(items) => match self.each_typed(items, &element, &env)?[..] {
                [only] if !clauses.is_empty() => return Ok((self.model.exprs.fold(fold, clauses, only), ty)),
                ref items => self.model.exprs.build(shape, items.iter().copied()),
            },
            Items::Range(low, high) => {
                self.expect(&element, &Ty::int(), span)?;
                let high = high.as_ref().ok_or_else(|| infinite(span))?;
                let (low, high) = (self.typed(low, &element, &env)?, self.typed(high, &element, &env)?);
                let range = self.binary(Binary::Range, low, high);
                if bracket == Bracket::Seq { self.unary(Unary::Sorted, range) } else { range }
            }
        };
        if clauses.is_empty() {
            return Ok((each, ty));
        }
        let member = self.draw("x", span, each, &element, &mut clauses);
        Ok((self.model.exprs.fold(fold, clauses, member.expr), ty))
    }
}

pub fn is_process_operator(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        Kind::Prefix(..)
            | Kind::Compose(..)
            | Kind::Replicated(..)
            | Kind::Rename(..)
            | Kind::Chain(Chain::ExternalChoice | Chain::Interleave, _)
            | Kind::Binary(ast::Binary::Guard | ast::Binary::Hide | ast::Binary::Project, ..)
    )
}

pub fn process_as_value(span: Span) -> Diagnostic {
    misplaced("a process", "a value", span)
        .hint("a process may be an argument; tuples, sets and sequences of processes are not supported")
}
