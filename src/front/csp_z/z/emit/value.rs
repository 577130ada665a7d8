//! Values other than collections: names, numbers, tuples, constructors and applications.

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::Extent;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder, Range};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::z::check::type_error;
use crate::front::csp_z::z::tables::{Doubt, Eval, Val, add_doubts};
use crate::front::csp_z::z::term::{At, Binder, Kind, Name, Op, Term};
use crate::ir::{Binary, ErrorSite, Expr, Shape, Tag, Unary};
use crate::source::Span;

const OUTSIDE_DOMAIN: &str = "applies a function outside its domain";

impl Compiler<'_> {
    pub fn val(&mut self, term: &Term, eval: &mut Eval) -> Outcome<Val> {
        self.spend(term.span, 1)?;
        let span = term.span;
        let (op, operands) = match &term.kind {
            Kind::Name(name) => return self.name_value(name, span, eval),
            Kind::Bind(Binder::Forall | Binder::Exists, ..) => return self.boolean(term, eval),
            Kind::Bind(binder, variables, condition, body) => {
                return self.collect(*binder, variables, condition, body, span, eval);
            }
            Kind::Op(op, operands) => (op, &operands[..]),
        };
        Ok(match (op, operands) {
            (Op::Int(value), _) => Val::new(self.model.exprs.int(*value), Form::Int(Range::point(*value))),
            (Op::Foreign { expr, form, .. }, _) => Val::new(*expr, form.clone()),
            (
                Op::And
                | Op::Or
                | Op::Not
                | Op::Implies
                | Op::Iff
                | Op::Equal
                | Op::In
                | Op::Less
                | Op::AtMost,
                _,
            )
            | (
                Op::Subset | Op::Prefix | Op::Suffix | Op::Infix | Op::IsFunction | Op::IsSeq | Op::Is(_),
                _,
            ) => self.boolean(term, eval)?,
            (Op::If, [condition, then, otherwise]) => self.if_else(condition, then, otherwise, eval)?,
            (Op::Tuple, _) => self.vals(operands, eval).map(|parts| self.tuple(parts))?,
            (Op::Field { index, of }, [tuple]) => {
                let tuple = self.val(tuple, eval)?;
                Val::new(self.field(tuple.expr, *index, *of), tuple.form.field(*index))
            }
            (Op::Construct(tag), _) => self.construction(*tag, operands.first(), span, eval)?,
            (Op::Payload(tag), [whole]) => {
                let (whole, types) = (self.val(whole, eval)?, self.model.variant(*tag).fields.clone());
                let is = self.unary(Unary::Is(*tag), whole.expr);
                self.need(is, OUTSIDE_DOMAIN, span, eval);
                let part = |(index, ty)| {
                    Val::new(self.unary(Unary::Payload(*tag, index as u32), whole.expr), Form::of_export(ty))
                };
                let parts = types.iter().enumerate().map(part).collect();
                self.tuple(parts)
            }
            (Op::Apply, [function, argument]) => {
                self.nested(span, |this| this.apply(function, argument, span, eval))?
            }
            (Op::Call(function, forms), _) => {
                let arguments = operands
                    .iter()
                    .zip(forms)
                    .map(|(operand, form)| Ok(self.held(operand, form, eval)?.expr));
                let arguments = arguments.collect::<Outcome<_>>()?;
                Val::new(
                    self.model.exprs.add(Expr::Call(*function, arguments)),
                    forms[operands.len()].clone(),
                )
            }
            (Op::Negate, [operand]) => {
                let operand = self.val(operand, eval)?;
                Val::new(self.unary(Unary::Negate, operand.expr), Form::Int(operand.form.range().negated()))
            }
            (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo, [left, right]) => {
                let (left, right) = (self.val(left, eval)?, self.val(right, eval)?);
                self.arithmetic(op, &left, &right, span, eval)
            }
            _ => self.collection_value(term, op, operands, eval)?,
        })
    }

    pub fn vals(&mut self, terms: &[Term], eval: &mut Eval) -> Outcome<Vec<Val>> {
        terms.iter().map(|term| self.val(term, eval)).collect()
    }

    /// A term's value, held as `form` is. It is undefined if it cannot be.
    pub fn held(&mut self, term: &Term, form: &Form, eval: &mut Eval) -> Outcome<Val> {
        let value = self.val(term, eval)?;
        let (fits, value) = self.convert(&value, form);
        self.need(
            fits,
            if matches!(form, Form::Seq(..)) {
                "is not a sequence"
            } else {
                "is outside the domain of its function"
            },
            term.span,
            eval,
        );
        Ok(value)
    }

    fn name_value(&mut self, name: &Name, span: Span, eval: &mut Eval) -> Outcome<Val> {
        if let Some((value, doubts)) = eval.scope.values.get(name) {
            add_doubts(&mut eval.doubts, doubts.iter().copied());
            return Ok(value.clone());
        }
        match name {
            Name::Global(index) => self.constant(*index, span),
            Name::Local(text, _) => {
                Err(type_error(format!("`{text}` is hidden by a declaration here"), span))
            }
        }
    }

    fn boolean(&mut self, predicate: &Term, eval: &mut Eval) -> Outcome<Val> {
        let truth = self.truth(predicate, eval.scope)?;
        add_doubts(&mut eval.doubts, self.exact_doubts(&truth));
        Ok(Val::new(truth.holds, Form::Bool))
    }

    fn if_else(&mut self, condition: &Term, then: &Term, otherwise: &Term, eval: &mut Eval) -> Outcome<Val> {
        let holds = self.boolean(condition, eval)?.expr;
        let mut branches = Vec::new();
        for (guard, term) in [(holds, then), (self.model.exprs.not(holds), otherwise)] {
            if self.model.exprs.as_bool(guard) == Some(false) {
                continue;
            }
            let mut scope = eval.scope.clone();
            self.know(guard, &mut scope);
            let mut inner = Eval::new(&scope);
            branches.push(self.val(term, &mut inner)?);
            add_doubts(&mut eval.doubts, self.guarded(guard, inner.doubts));
        }
        let (values, form) = self.alike(&branches);
        Ok(Val::new(self.model.exprs.if_else(holds, values[0], values[values.len() - 1]), form))
    }

    fn arithmetic(&mut self, op: &Op, left: &Val, right: &Val, span: Span, eval: &mut Eval) -> Val {
        let (a, b) = (left.form.range(), right.form.range());
        let (op, range) = match op {
            Op::Add => (Binary::Add, a.plus(b)),
            Op::Subtract => (Binary::Subtract, a.plus(b.negated())),
            Op::Multiply => (Binary::Multiply, a.times(b)),
            Op::Divide if b.low == b.high && b.low > 0 && a.is_finite() => {
                (Binary::Divide, Range::new(a.low.div_euclid(b.low), a.high.div_euclid(b.low)))
            }
            Op::Divide => {
                (Binary::Divide, if b.low >= 0 { a.hull(Range::point(0)) } else { a.hull(a.negated()) })
            }
            _ => (
                Binary::Modulo,
                Range::new(b.plus(Range::point(1)).low.min(0), b.plus(Range::point(-1)).high.max(0)),
            ),
        };
        if matches!(op, Binary::Divide | Binary::Modulo) && b.covers(Range::point(0)) {
            let zero = self.model.exprs.int(0);
            let defined = self.model.exprs.unequal(right.expr, zero);
            self.need(defined, "divides by zero", span, eval);
        }
        Val::new(self.binary(op, left.expr, right.expr), Form::Int(range))
    }

    fn construction(
        &mut self,
        tag: Tag,
        argument: Option<&Term>,
        span: Span,
        eval: &mut Eval,
    ) -> Outcome<Val> {
        let (members, mut values) = (self.members(tag.enumeration)?, Vec::new());
        if let Some((argument, (domain, _))) = argument.zip(self.payload(tag)?) {
            let (fields, at) = (&members.fields[tag.index as usize], At(span));
            let form = Form::record(self.model.variant(tag).fields.iter().map(Form::of_export).collect());
            let value = self.held(argument, &form, eval)?;
            let inside = self.boolean(&at.member(argument, &domain), eval)?;
            self.need(inside.expr, OUTSIDE_DOMAIN, span, eval);
            for (index, field) in fields.iter().enumerate() {
                values.push(self.field(value.expr, index, fields.len()));
                if let Extent::Cut(limit) = &field.extent {
                    let inside = self.binary(Binary::Member, values[index], field.set);
                    let doubt = Doubt {
                        when: self.model.exprs.not(inside),
                        error: self.error(ErrorSite { span, ..limit.clone() }),
                    };
                    add_doubts(&mut eval.doubts, [doubt]);
                }
            }
        }
        Ok(Val::new(self.model.exprs.build(Shape::Variant(tag), values), Form::Enum(tag.enumeration)))
    }

    fn apply(&mut self, function: &Term, argument: &Term, span: Span, eval: &mut Eval) -> Outcome<Val> {
        if let Some(&Name::Global(index)) = function.as_name()
            && let Some(recursion) = self.recursion(index)?
        {
            let argument = self.held(argument, &recursion.parameter, eval)?.expr;
            let [defined, value] = [recursion.defined, recursion.value]
                .map(|function| self.model.exprs.add(Expr::Call(function, vec![argument])));
            match recursion.limit {
                Some(error) => {
                    add_doubts(&mut eval.doubts, [Doubt { when: self.model.exprs.not(defined), error }])
                }
                None => self.need(defined, OUTSIDE_DOMAIN, span, eval),
            }
            return Ok(Val::new(value, recursion.result));
        }
        if self.is_symbolic(function)? {
            let function = self.unfolded(function)?;
            let description = self.applied(&function, argument, At(span));
            return self.val(&description, eval);
        }
        let function = self.val(function, eval)?;
        let key = self.held(argument, &function.form.element().field(0), eval)?;
        let value = match function.form {
            Form::Seq(..) => {
                let one = self.model.exprs.int(1);
                let index = self.binary(Binary::Subtract, key.expr, one);
                self.binary(Binary::At, function.expr, index)
            }
            Form::Function(Holder::Map, ..) => self.binary(Binary::Get, function.expr, key.expr),
            _ => self.tool(Tool::Apply, &[function.expr, key.expr]),
        };
        if function.form.is_function() {
            let domain = self.side_of(&function, 0).expr;
            let defined = self.is_member(key.expr, &key.form, domain, eval.scope);
            self.need(defined, OUTSIDE_DOMAIN, span, eval);
        } else {
            let keys = self.model.exprs.build(Shape::Set, [key.expr]);
            let image = self.tool(Tool::Image, &[function.expr, keys]);
            let unique = self.has_size(Unary::Card, image, 1);
            self.need(unique, "does not have exactly one value", span, eval);
        }
        Ok(Val::new(value, function.form.element().field(1)))
    }

    /// The application of a symbolic relation, as a definite description.
    pub fn applied(&mut self, function: &Term, argument: &Term, at: At) -> Term {
        if let Kind::Bind(Binder::Lambda, variables, condition, pair) = &function.kind
            && let Some([parameter, result]) = pair.operands(&Op::Tuple)
        {
            let (variables, fresh) = self.refreshed(variables);
            let condition =
                at.all([at.equal(&parameter.substitute(&fresh), argument), condition.substitute(&fresh)]);
            return Term::bind(Binder::Mu, variables, condition, result.substitute(&fresh), at.0);
        }
        let result = self.z.variable("y", at.0);
        at.bind(
            Binder::Mu,
            &result,
            at.member(&at.op(Op::Tuple, [argument, &result.term()]), function),
            result.term(),
        )
    }
}
