//! Constructors for expressions. They fold what is constant and never change what an expression
//! means, its errors included.

use super::{
    Binary, Clause, ErrorId, Expr, ExprId, Exprs, Fold, LocalId, Shape, Tag, Unary, Value, VariableId,
};

impl Exprs {
    /// Adds any expression, simplified.
    pub fn add(&mut self, expr: Expr) -> ExprId {
        match expr {
            Expr::Not(operand) => self.not(operand),
            Expr::All(parts) => self.all(parts),
            Expr::Any(parts) => self.any(parts),
            Expr::Cases { arms, otherwise } => self.cases(arms, otherwise),
            Expr::Unary(op, operand) => self.unary(op, operand),
            Expr::Binary(op, left, right) => self.binary(op, left, right),
            Expr::Checked { condition, error, value } => self.checked(condition, error, value),
            Expr::Build(Shape::Variant(tag), fields) if fields.is_empty() => self.variant(tag),
            other => self.intern(other),
        }
    }

    pub fn literal(&mut self, value: Value) -> ExprId {
        self.intern(Expr::Literal(value))
    }

    pub fn bool(&mut self, value: bool) -> ExprId {
        self.literal(Value::Bool(value))
    }

    pub fn int(&mut self, value: i64) -> ExprId {
        self.literal(Value::Int(value))
    }

    /// A variant with no fields.
    pub fn variant(&mut self, tag: Tag) -> ExprId {
        self.literal(Value::Variant(tag))
    }

    pub fn variable(&mut self, variable: VariableId) -> ExprId {
        self.intern(Expr::Variable(variable))
    }

    pub fn local(&mut self, local: LocalId) -> ExprId {
        self.intern(Expr::Local(local))
    }

    pub fn as_literal(&self, id: ExprId) -> Option<&Value> {
        if let Expr::Literal(value) = &self[id] { Some(value) } else { None }
    }

    pub fn as_bool(&self, id: ExprId) -> Option<bool> {
        self.as_literal(id)?.as_bool()
    }

    pub fn as_int(&self, id: ExprId) -> Option<i64> {
        self.as_literal(id)?.as_int()
    }

    pub fn not(&mut self, operand: ExprId) -> ExprId {
        match self[operand] {
            Expr::Literal(Value::Bool(value)) => self.bool(!value),
            Expr::Not(inner) => inner,
            _ => self.intern(Expr::Not(operand)),
        }
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        self.junction(parts, true)
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        self.junction(parts, false)
    }

    /// A conjunction if `unit` is true, else a disjunction.
    fn junction(&mut self, parts: impl IntoIterator<Item = ExprId>, unit: bool) -> ExprId {
        let mut kept = indexmap::IndexSet::<ExprId, foldhash::fast::RandomState>::default();
        for part in parts {
            match (&self[part], unit) {
                (Expr::Literal(Value::Bool(value)), _) if *value == unit => {}
                (Expr::Literal(Value::Bool(_)), _) => {
                    // Earlier parts stay if they may raise an error before this one decides.
                    if !self.may_raise(kept.iter().copied()) {
                        return part;
                    }
                    kept.insert(part);
                    break;
                }
                (Expr::All(inner), true) | (Expr::Any(inner), false) => kept.extend(inner),
                _ => drop(kept.insert(part)),
            }
        }
        let kept: Vec<ExprId> = kept.into_iter().collect();
        match kept[..] {
            [] => self.bool(unit),
            [only] => only,
            _ => self.intern(if unit { Expr::All(kept) } else { Expr::Any(kept) }),
        }
    }

    /// Conservative: any call may raise.
    fn may_raise(&self, roots: impl IntoIterator<Item = ExprId>) -> bool {
        self.reachable(roots).into_iter().any(|id| matches!(self[id], Expr::Checked { .. } | Expr::Call(..)))
    }

    pub fn and(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.all([left, right])
    }

    pub fn or(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.any([left, right])
    }

    pub fn implies(&mut self, premise: ExprId, conclusion: ExprId) -> ExprId {
        let unless = self.not(premise);
        self.or(unless, conclusion)
    }

    pub fn if_else(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        self.cases([(condition, then)], otherwise)
    }

    pub fn cases(
        &mut self,
        arms: impl IntoIterator<Item = (ExprId, ExprId)>,
        mut otherwise: ExprId,
    ) -> ExprId {
        let mut kept = Vec::new();
        for (condition, value) in arms {
            match self.as_bool(condition) {
                Some(false) => {}
                Some(true) => {
                    otherwise = value;
                    break;
                }
                None => kept.push((condition, value)),
            }
        }
        match kept[..] {
            [] => otherwise,
            [(condition, then)] if self.as_bool(otherwise) == Some(false) => self.and(condition, then),
            [(condition, then)] if self.as_bool(then) == Some(true) => self.or(condition, otherwise),
            _ => self.intern(Expr::Cases { arms: kept, otherwise }),
        }
    }

    pub fn unary(&mut self, op: Unary, operand: ExprId) -> ExprId {
        let folded = match (op, self.as_literal(operand)) {
            (Unary::Negate, Some(Value::Int(value))) => value.checked_neg().map(Value::Int),
            (Unary::Is(tag), Some(value)) => Some(Value::Bool(value.tag() == Some(tag))),
            _ => None,
        };
        self.intern(folded.map_or(Expr::Unary(op, operand), Expr::Literal))
    }

    pub fn binary(&mut self, op: Binary, left: ExprId, right: ExprId) -> ExprId {
        let folded = match (op, self.as_literal(left), self.as_literal(right)) {
            (Binary::Equal, Some(a), Some(b)) => Some(Value::Bool(a == b)),
            (_, Some(Value::Int(a)), Some(Value::Int(b))) => op.on_integers(*a, *b),
            _ => None,
        };
        self.intern(folded.map_or(Expr::Binary(op, left, right), Expr::Literal))
    }

    pub fn equal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.binary(Binary::Equal, left, right)
    }

    pub fn unequal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let equal = self.equal(left, right);
        self.not(equal)
    }

    /// `variable = value`
    pub fn holds(&mut self, variable: VariableId, value: Value) -> ExprId {
        let (variable, value) = (self.variable(variable), self.literal(value));
        self.equal(variable, value)
    }

    pub fn build(&mut self, shape: Shape, parts: impl IntoIterator<Item = ExprId>) -> ExprId {
        self.add(Expr::Build(shape, parts.into_iter().collect()))
    }

    pub fn fold(&mut self, fold: Fold, clauses: Vec<Clause>, body: ExprId) -> ExprId {
        self.intern(Expr::Fold { fold, clauses, body })
    }

    pub fn checked(&mut self, condition: ExprId, error: ErrorId, value: ExprId) -> ExprId {
        if self.as_bool(condition) == Some(true) {
            return value;
        }
        self.intern(Expr::Checked { condition, error, value })
    }

    /// `Divide` or `Modulo`, ending in the error where the divisor is zero.
    pub fn checked_division(&mut self, op: Binary, left: ExprId, right: ExprId, error: ErrorId) -> ExprId {
        let zero = self.int(0);
        let defined = self.unequal(right, zero);
        let value = self.binary(op, left, right);
        self.checked(defined, error, value)
    }
}

impl Binary {
    /// The result on two integers; `None` on overflow, a zero divisor, or an operator on collections.
    pub fn on_integers(self, left: i64, right: i64) -> Option<Value> {
        Some(match self {
            Binary::Equal => Value::Bool(left == right),
            Binary::Less => Value::Bool(left < right),
            Binary::AtMost => Value::Bool(left <= right),
            Binary::Add => Value::Int(left.checked_add(right)?),
            Binary::Subtract => Value::Int(left.checked_sub(right)?),
            Binary::Multiply => Value::Int(left.checked_mul(right)?),
            Binary::Divide => Value::Int(floor_divide(left, right)?.0),
            Binary::Modulo => Value::Int(floor_divide(left, right)?.1),
            _ => return None,
        })
    }
}

/// The quotient rounded down, and the remainder, which has the divisor's sign.
pub fn floor_divide(dividend: i64, divisor: i64) -> Option<(i64, i64)> {
    let (quotient, remainder) = (dividend.checked_div(divisor)?, dividend.checked_rem(divisor)?);
    let rounded_up = remainder != 0 && (remainder < 0) != (divisor < 0);
    Some(if rounded_up { (quotient - 1, remainder + divisor) } else { (quotient, remainder) })
}
