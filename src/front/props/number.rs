//! Exact arithmetic on whole and decimal numbers.

use super::codes;
use super::resolver::{Resolved, Resolver};
use super::term::{Expectation, Proviso, Term, Typed};
use super::tree::{Infix, Node};
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, ExprId, Interval, Type, Unary};

pub fn arithmetic(operator: Infix) -> Option<Binary> {
    Some(match operator {
        Infix::Add => Binary::Add,
        Infix::Subtract => Binary::Subtract,
        Infix::Multiply => Binary::Multiply,
        Infix::Divide => Binary::Divide,
        Infix::Modulo => Binary::Modulo,
        _ => return None,
    })
}

fn range_of(number: &Typed) -> Option<Interval> {
    if let Type::Int(range) = number.ty { range } else { None }
}

/// Bounds on the result, which may not fit in 64 bits.
fn extremes(operator: Binary, left: Interval, right: Interval) -> (i128, i128) {
    let [a, b, c, d] = [left.low, left.high, right.low, right.high].map(i128::from);
    match operator {
        Binary::Add => (a + c, b + d),
        Binary::Subtract => (a - d, b - c),
        Binary::Multiply => [a * c, a * d, b * c, b * d]
            .into_iter()
            .fold((i128::MAX, i128::MIN), |(low, high), it| (low.min(it), high.max(it))),
        Binary::Divide => (-a.abs().max(b.abs()), a.abs().max(b.abs())),
        _ => (c.min(0), d.max(0)),
    }
}

impl<'a> Resolver<'a> {
    fn too_large<T>(&mut self, node: &Node) -> Resolved<T> {
        self.fail(self.error(codes::NUMBER, node.span, "this may need more than 64 bits"))
    }

    fn constant_number(&mut self, units: i64, scale: u32) -> Typed {
        Typed { expr: self.model.exprs.int(units), ty: Type::Int(Some(Interval::point(units))), scale }
    }

    pub fn literal_number(&mut self, node: &Node, digits: &str) -> Resolved<Term> {
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let fraction = fraction.trim_end_matches('0');
        let Ok(units) = format!("{whole}{fraction}").parse() else { return self.too_large(node) };
        let number = self.constant_number(units, fraction.len() as u32);
        Ok(Term::plain(&mut self.model.exprs, number))
    }

    /// All the numeric cases of an operand, as one.
    pub fn number(&mut self, node: &'a Node, proviso: &mut Proviso) -> Resolved<Typed> {
        let term = self.term(node, &Expectation::of(&Type::INT))?;
        let mut cases = term.values.iter().filter(|(_, value)| matches!(value.ty, Type::Int(_))).cloned();
        let Some((mut applies, mut number)) = cases.next() else {
            if !self.may_be_unknown(&term) {
                return self.fail(self.mismatch(node, &term, "a number"));
            }
            proviso.rely_on(&term, self.model.exprs.bool(false));
            return Ok(self.constant_number(1, 0));
        };
        for (case, other) in cases {
            let (so_far, other) = self.aligned(node, &number, &other)?;
            let expr = self.model.exprs.if_else(case, other.expr, so_far.expr);
            let range = range_of(&so_far).zip(range_of(&other)).map(|(left, right)| left.hull(right));
            (applies, number) =
                (self.model.exprs.or(applies, case), Typed { expr, ty: Type::Int(range), ..other });
        }
        proviso.rely_on(&term, applies);
        Ok(number)
    }

    /// Both numbers, in the finer of their units.
    pub fn aligned(&mut self, node: &Node, left: &Typed, right: &Typed) -> Resolved<(Typed, Typed)> {
        let scale = left.scale.max(right.scale);
        let mut rescale = |number: &Typed| match 10_i64.checked_pow(scale - number.scale) {
            Some(1) => Ok(number.clone()),
            Some(factor) => {
                let factor = self.constant_number(factor, 0);
                self.on_units(node, Binary::Multiply, number, &factor, scale)
            }
            None => self.too_large(node),
        };
        Ok((rescale(left)?, rescale(right)?))
    }

    fn on_units(
        &mut self,
        node: &Node,
        operator: Binary,
        left: &Typed,
        right: &Typed,
        scale: u32,
    ) -> Resolved<Typed> {
        let expr = self.model.exprs.binary(operator, left.expr, right.expr);
        if let Some(units) = self.model.exprs.as_int(expr) {
            return Ok(self.constant_number(units, scale));
        }
        let range =
            match range_of(left).zip(range_of(right)).map(|(left, right)| extremes(operator, left, right)) {
                None => None,
                Some((low, high)) => match (low.try_into(), high.try_into()) {
                    (Ok(low), Ok(high)) => Some(Interval::new(low, high)),
                    _ => return self.too_large(node),
                },
            };
        Ok(Typed { expr, ty: Type::Int(range), scale })
    }

    pub fn negate(&mut self, node: &Node, operand: &'a Node) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let number = self.number(operand, &mut proviso)?;
        let negated = self.negated(node, &number)?;
        Ok(proviso.term(&mut self.model.exprs, negated))
    }

    pub fn negated(&mut self, node: &Node, number: &Typed) -> Resolved<Typed> {
        let zero = self.constant_number(0, 0);
        let difference = self.on_units(node, Binary::Subtract, &zero, number, number.scale)?;
        Ok(Typed { expr: self.model.exprs.unary(Unary::Negate, number.expr), ..difference })
    }

    pub fn calculate(
        &mut self,
        node: &Node,
        operator: Binary,
        left: &'a Node,
        right: &'a Node,
    ) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let (first, second) = (self.number(left, &mut proviso), self.number(right, &mut proviso));
        let (first, second) = (first?, second?);
        let result = match operator {
            Binary::Multiply => self.on_units(node, operator, &first, &second, first.scale + second.scale)?,
            Binary::Divide if first.scale + second.scale > 0 => {
                let diagnostic = self.error(codes::TYPE, node.span, "`/` divides only whole numbers");
                return self.fail(diagnostic.hint("multiply the other side of the comparison instead"));
            }
            _ => {
                let (first, second) = self.aligned(node, &first, &second)?;
                if matches!(operator, Binary::Divide | Binary::Modulo) {
                    self.guard_divisor(right, &second, &mut proviso)?;
                }
                self.on_units(node, operator, &first, &second, first.scale)?
            }
        };
        Ok(proviso.term(&mut self.model.exprs, result))
    }

    fn guard_divisor(&mut self, node: &Node, divisor: &Typed, proviso: &mut Proviso) -> Resolved<()> {
        match range_of(divisor) {
            Some(range) if !range.contains(0) => return Ok(()),
            Some(range) if range.size() == 1 => {
                return self.fail(self.error(codes::ZERO_DIVISOR, node.span, "this divides by zero"));
            }
            _ => {}
        }
        let note = Diagnostic::note(
            codes::ZERO_DIVISOR,
            "where this divisor is zero, its comparison counts against the property",
        );
        self.diagnostics.push(note.label(node.span, "may be zero"));
        let exprs = &mut self.model.exprs;
        let zero = exprs.int(0);
        let defined = exprs.unequal(divisor.expr, zero);
        proviso.require(exprs, defined);
        Ok(())
    }

    /// `Equal`, `Less` or `AtMost`.
    pub fn compare_numbers(
        &mut self,
        node: &Node,
        operator: Binary,
        left: &Typed,
        right: &Typed,
    ) -> Resolved<ExprId> {
        // A constant with more decimals than the other side is rounded, so that nothing overflows.
        let between = |constant: &Typed, other: &Typed| {
            let factor = 10_i64.checked_pow(constant.scale.checked_sub(other.scale)?)?;
            let units = self.model.exprs.as_int(constant.expr).filter(|units| units % factor != 0)?;
            Some(units.div_euclid(factor))
        };
        let (below_left, below_right) = (between(left, right), between(right, left));
        let exprs = &mut self.model.exprs;
        Ok(match (below_left, below_right) {
            (Some(_), _) | (_, Some(_)) if operator == Binary::Equal => exprs.bool(false),
            (Some(floor), _) => {
                let floor = exprs.int(floor);
                exprs.binary(Binary::Less, floor, right.expr)
            }
            (_, Some(floor)) => {
                let floor = exprs.int(floor);
                exprs.binary(Binary::AtMost, left.expr, floor)
            }
            (None, None) => {
                let (left, right) = self.aligned(node, left, right)?;
                self.model.exprs.binary(operator, left.expr, right.expr)
            }
        })
    }
}
