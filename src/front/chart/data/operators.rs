//! ECMAScript's operators and coercions. Another language gets them only where all agree.

use super::causes::Reason;
use super::evaluate::Evaluation;
use super::logic::Logic;
use super::value::{Case, Constant, Dynamic, Object, RecordKind, Truth};
use crate::front::chart::script::ast::{Excerpt, Expression, Node, Operator, Prefix};
use crate::front::chart::script::{Dialect, MAX_INTEGER};
use crate::ir::{Binary, ExprId};

/// A longer string is unknown, so that no loop can double one for ever.
const MAX_TEXT_BYTES: usize = 4096;

/// `Number(text)`, unless that is a fraction or huge.
fn parse_number(text: &str) -> Option<Constant> {
    let text = text.trim();
    let lower = text.to_ascii_lowercase();
    if text.is_empty() {
        return Some(Constant::Int(0));
    }
    match text.parse::<i32>() {
        Ok(value) => Some(Constant::Int(value.into())),
        Err(_)
            if lower.parse::<f64>().is_ok()
                || ["0x", "0b", "0o"].iter().any(|base| lower.starts_with(base)) =>
        {
            None
        }
        Err(_) => Some(Constant::NaN),
    }
}

impl Evaluation<'_, '_> {
    pub(super) fn truth(&mut self, value: Dynamic, at: &Excerpt) -> Truth {
        let dialect = self.dialect();
        let (mut yes, mut maybe) = (Vec::new(), Vec::new());
        for (guard, case) in value.0 {
            match case {
                Case::Bool(value) => yes.push(self.exprs().both(guard, value)),
                Case::Int(number) if dialect != Dialect::Other => {
                    let zero = self.is(number, 0);
                    yes.push(self.exprs().unless(guard, zero));
                }
                Case::Is(Constant::Unknown(cause)) => {
                    self.cause = Some(cause);
                    maybe.push(guard);
                }
                _ if !dialect.coerces() => {
                    self.cause = Some(self.because(Reason::Unsupported, at));
                    maybe.push(guard);
                }
                Case::Is(Constant::Undefined | Constant::Null | Constant::NaN) => {}
                Case::Is(Constant::Text(text)) if text.is_empty() => {}
                _ => yes.push(guard),
            }
        }
        Truth { yes: self.exprs().any(yes), maybe: self.exprs().any(maybe) }
    }

    /// An integer, `NaN` or unknown.
    fn as_number(&mut self, case: Case, at: &Excerpt) -> Case {
        let constant = match case {
            Case::Int(_) | Case::Is(Constant::Unknown(_)) => return case,
            _ if !self.dialect().coerces() => None,
            Case::Bool(value) => {
                let (one, zero) = (self.exprs().int(1), self.exprs().int(0));
                return Case::Int(self.exprs().if_else(value, one, zero));
            }
            Case::Is(Constant::Null) => Some(Constant::Int(0)),
            Case::Is(Constant::Undefined | Constant::NaN) => Some(Constant::NaN),
            Case::Is(Constant::Text(text)) => parse_number(&text),
            Case::Is(_) => None,
        };
        match constant {
            Some(constant) => Case::of(self.exprs(), constant),
            None => Case::unknown(self.because(Reason::Unsupported, at)),
        }
    }

    pub(super) fn number(&mut self, value: Dynamic, at: &Excerpt) -> Dynamic {
        let cases: Vec<_> =
            value.0.into_iter().map(|(guard, case)| (guard, self.as_number(case, at))).collect();
        Dynamic::merge(self.exprs(), cases)
    }

    pub(super) fn spell(&mut self, value: Dynamic, at: &Excerpt) -> Dynamic {
        self.each_constant(value, at, |this, constant| match (constant.spelling(), constant) {
            (Some(text), _) => this.constant(Constant::Text(text)),
            (None, unknown @ Constant::Unknown(_)) => this.constant(unknown),
            (None, _) => this.unknown(Reason::Unsupported, at),
        })
    }

    pub(super) fn unary(&mut self, prefix: Prefix, operand: &Node, at: &Excerpt) -> Dynamic {
        let from = |this: &mut Self, number: i64| {
            let (left, right) = (this.constant(Constant::Int(number)), this.value(operand));
            this.binary(Operator::Subtract, left, right, at)
        };
        match prefix {
            Prefix::Sign(Operator::Add) => {
                let value = self.value(operand);
                self.number(value, at)
            }
            Prefix::Sign(_) => from(self, 0),
            Prefix::TypeOf => {
                // `typeof` is the safe way to ask after a name that may not exist.
                let safe = operand.as_name().is_some();
                let outer = self.host.may_fail;
                self.host.may_fail &= !safe;
                let value = self.value(operand);
                self.host.may_fail = outer;
                self.each(value, |this, case| this.constant(type_of(case)))
            }
            Prefix::Delete if matches!(operand.bare().kind, Expression::Member(_)) => {
                let undefined = self.constant(Constant::Undefined);
                self.assign(operand, undefined);
                self.constant(Constant::Bool(true))
            }
            Prefix::New
                if operand
                    .root()
                    .is_some_and(|name| self.exists(name) || !super::builtins::is_pure(name)) =>
            {
                self.host_code(Reason::Unsupported, at)
            }
            Prefix::Delete => self.host_code(Reason::Unsupported, at),
            Prefix::New | Prefix::Complement | Prefix::Not => {
                self.value(operand);
                self.unknown(Reason::Unsupported, at)
            }
        }
    }

    pub(super) fn instance_of(&mut self, value: &Node, class: &Node, at: &Excerpt) -> Dynamic {
        let value = self.value(value);
        match class.as_name().map(|name| &**name) {
            Some("Array") => self.is_array(value),
            _ => self.unknown(Reason::Unsupported, at),
        }
    }

    pub(super) fn is_array(&mut self, value: Dynamic) -> Dynamic {
        self.each(value, |this, case| match case {
            Case::Is(Constant::Unknown(_)) => this.only(case),
            Case::Is(owner) => {
                this.constant(Constant::Bool(this.keys(&owner).is_some_and(|(_, is_array)| is_array)))
            }
            _ => this.constant(Constant::Bool(false)),
        })
    }

    pub fn binary(&mut self, operator: Operator, left: Dynamic, right: Dynamic, at: &Excerpt) -> Dynamic {
        if let Some(cause) = self.spend(left.0.len() * right.0.len() / 8, at) {
            return self.only(Case::unknown(cause));
        }
        self.each(left, |this, left| {
            this.each(right.clone(), |this, right| this.operate(operator, left.clone(), right, at))
        })
    }

    fn operate(&mut self, operator: Operator, left: Case, right: Case, at: &Excerpt) -> Dynamic {
        use Operator::*;
        let is_text = |case: &Case| matches!(case, Case::Is(Constant::Text(_)));
        let dialect = self.dialect();
        match (operator, &left, &right) {
            (_, Case::Is(Constant::Unknown(cause)), _) | (_, _, Case::Is(Constant::Unknown(cause))) => {
                self.only(Case::unknown(*cause))
            }
            (Equal { strict } | Unequal { strict }, ..) => match self.equal(left, right, strict, at) {
                Some(equal) if operator == (Equal { strict }) => self.only(Case::Bool(equal)),
                Some(equal) => {
                    let unequal = self.exprs().not(equal);
                    self.only(Case::Bool(unequal))
                }
                None => self.unknown(Reason::Unsupported, at),
            },
            (Greater, ..) => self.operate(Less, right, left, at),
            (AtLeast, ..) => self.operate(AtMost, right, left, at),
            (In, _, Case::Is(owner)) if dialect.coerces() => {
                let key = self.only(left.clone());
                self.each_constant(key, at, |this, key| this.has(owner, &key, at))
            }
            (Add, ..) if dialect.coerces() && (is_text(&left) || is_text(&right)) => {
                self.concatenate(left, right, at)
            }
            (Add, ..) if dialect != Dialect::Other && is_text(&left) && is_text(&right) => {
                self.concatenate(left, right, at)
            }
            (Less | AtMost, Case::Is(Constant::Text(a)), Case::Is(Constant::Text(b))) => {
                let order = a.encode_utf16().cmp(b.encode_utf16());
                self.constant(Constant::Bool(if operator == Less { order.is_lt() } else { order.is_le() }))
            }
            (BitAnd | BitOr, Case::Bool(a), Case::Bool(b)) => {
                let exprs = self.exprs();
                let joined =
                    Case::Bool(if operator == BitAnd { exprs.both(*a, *b) } else { exprs.either(*a, *b) });
                let result = if dialect.coerces() { self.as_number(joined, at) } else { joined };
                self.only(result)
            }
            _ => match (self.as_number(left, at), self.as_number(right, at), operator) {
                (Case::Int(a), Case::Int(b), _) => self.arithmetic(operator, a, b, at),
                (unknown @ Case::Is(Constant::Unknown(_)), ..)
                | (_, unknown @ Case::Is(Constant::Unknown(_)), _) => self.only(unknown),
                (.., Less | AtMost) => self.constant(Constant::Bool(false)),
                (.., Add | Subtract | Multiply | Divide | Remainder) => self.constant(Constant::NaN),
                _ => self.unknown(Reason::Unsupported, at),
            },
        }
    }

    fn concatenate(&mut self, left: Case, right: Case, at: &Excerpt) -> Dynamic {
        let [left, right] = [left, right].map(|case| {
            let value = self.only(case);
            self.spell(value, at)
        });
        self.each(left, |this, left| {
            this.each(right.clone(), |this, right| match (&left, right) {
                (Case::Is(Constant::Text(a)), Case::Is(Constant::Text(b)))
                    if a.len() + b.len() <= MAX_TEXT_BYTES =>
                {
                    this.constant(Constant::Text(format!("{a}{b}").into()))
                }
                (Case::Is(Constant::Unknown(cause)), _) => this.only(Case::unknown(*cause)),
                (_, unknown @ Case::Is(Constant::Unknown(_))) => this.only(unknown),
                _ => this.unknown(Reason::Growing, at),
            })
        })
    }

    fn has(&mut self, owner: &Constant, key: &Constant, at: &Excerpt) -> Dynamic {
        let (Some((keys, _)), Some(key)) = (self.keys(owner), key.spelling()) else {
            return self.unknown(Reason::Unsupported, at);
        };
        if let Constant::Record(_) = owner {
            return self.constant(Constant::Bool(keys.contains(&key)));
        }
        let value = self.field(owner, &key, at);
        self.each(value, |this, case| match case {
            Case::Is(Constant::Unknown(_)) => this.only(case),
            // A field that is missing and one that is undefined are held alike.
            Case::Is(Constant::Undefined) if keys.contains(&key) => this.unknown(Reason::Unsupported, at),
            _ => this.constant(Constant::Bool(case != Case::Is(Constant::Undefined))),
        })
    }

    fn equal(&mut self, left: Case, right: Case, strict: bool, at: &Excerpt) -> Option<ExprId> {
        use Constant::*;
        let answer = match (&left, &right) {
            (Case::Int(a), Case::Int(b)) => return Some(self.exprs().equal(*a, *b)),
            (Case::Bool(a), Case::Bool(b)) => {
                let exprs = self.exprs();
                let (a, b) = if exprs.as_bool(*a).is_some() { (*b, *a) } else { (*a, *b) };
                return Some(match exprs.as_bool(b) {
                    Some(true) => a,
                    Some(false) => exprs.not(a),
                    None => exprs.equal(a, b),
                });
            }
            (Case::Is(Text(a)), Case::Is(Text(b))) => a == b,
            _ if !self.dialect().coerces() => return None,
            (Case::Is(a), Case::Is(b)) if a == b => match a {
                Constant::Object(self::Object::Kept(kept))
                    if !self.data.knowledge.objects[*kept].is_single =>
                {
                    return None;
                }
                Record(record) if record.kind != RecordKind::Unique => return None,
                _ => *a != NaN,
            },
            (Case::Is(a), Case::Is(b)) if a.is_nullish() && b.is_nullish() => !strict,
            (Case::Is(a), _) | (_, Case::Is(a)) if a.is_nullish() => false,
            (Case::Is(a), Case::Is(b)) if a.spelling().is_none() && b.spelling().is_none() => false,
            _ if strict => false,
            _ => match (self.as_number(left, at), self.as_number(right, at)) {
                (Case::Int(a), Case::Int(b)) => return Some(self.exprs().equal(a, b)),
                (Case::Is(Unknown(_)), _) | (_, Case::Is(Unknown(_))) => return None,
                _ => false,
            },
        };
        Some(self.exprs().bool(answer))
    }

    fn arithmetic(&mut self, operator: Operator, a: ExprId, b: ExprId, at: &Excerpt) -> Dynamic {
        let plain = match operator {
            Operator::Less => Binary::Less,
            Operator::AtMost => Binary::AtMost,
            Operator::Add => Binary::Add,
            Operator::Subtract => Binary::Subtract,
            Operator::Multiply => Binary::Multiply,
            Operator::Divide | Operator::Remainder => return self.division(operator, a, b, at),
            _ => return self.bitwise(operator, a, b, at),
        };
        let result = self.exprs().binary(plain, a, b);
        match (plain, self.exprs().as_int(result)) {
            (Binary::Less | Binary::AtMost, _) => self.only(Case::Bool(result)),
            (_, Some(value)) if value.abs() > MAX_INTEGER => self.unknown(Reason::Unsupported, at),
            _ => self.only(Case::Int(result)),
        }
    }

    /// The IR's `Divide` or `Modulo`, with 0 for a divisor of 0.
    pub(super) fn floored(&mut self, op: Binary, a: ExprId, b: ExprId) -> ExprId {
        let (by_zero, exprs) = (self.is(b, 0), self.exprs());
        let (zero, result) = (exprs.int(0), exprs.binary(op, a, b));
        exprs.if_else(by_zero, zero, result)
    }

    pub(super) fn is_negative(&mut self, number: ExprId) -> ExprId {
        let zero = self.exprs().int(0);
        self.exprs().binary(Binary::Less, number, zero)
    }

    /// A quotient is known only if it is whole. A remainder has the dividend's sign.
    fn division(&mut self, operator: Operator, a: ExprId, b: ExprId, at: &Excerpt) -> Dynamic {
        let (modulo, by_zero) = (self.floored(Binary::Modulo, a, b), self.is(b, 0));
        let (whole, a_negative, b_negative) = (self.is(modulo, 0), self.is_negative(a), self.is_negative(b));
        let (quotient, coerces) = (self.floored(Binary::Divide, a, b), self.dialect().coerces());
        let exprs = self.exprs();
        let same_sign = if exprs.is_false(b_negative) {
            exprs.not(a_negative)
        } else {
            exprs.equal(a_negative, b_negative)
        };
        let as_floored = exprs.either(same_sign, whole);
        let (known, result) = match operator {
            Operator::Divide => (whole, quotient),
            _ if coerces => {
                let truncated = exprs.binary(Binary::Subtract, modulo, b);
                (exprs.bool(true), exprs.if_else(as_floored, modulo, truncated))
            }
            _ => (as_floored, modulo),
        };
        let known = exprs.unless(known, by_zero);
        let result = self.only(Case::Int(result));
        let otherwise = match operator {
            Operator::Remainder if coerces => self.constant(Constant::NaN),
            _ => self.unknown(Reason::Unsupported, at),
        };
        Dynamic::select(self.exprs(), known, result, otherwise)
    }

    /// Known only for operands with few values.
    fn bitwise(&mut self, operator: Operator, a: ExprId, b: ExprId, at: &Excerpt) -> Dynamic {
        let (left, right) = (self.only(Case::Int(a)), self.only(Case::Int(b)));
        let is_power = self.dialect() == Dialect::Other;
        self.each_constant(left, at, |this, a| {
            this.each_constant(right.clone(), at, |this, b| {
                let (Constant::Int(a), Constant::Int(b)) = (&a, b) else {
                    return this.unknown(Reason::Unsupported, at);
                };
                let (a, b) = (*a as i32, b as i32);
                this.constant(Constant::Int(i64::from(match operator {
                    Operator::BitAnd => a & b,
                    Operator::BitOr => a | b,
                    Operator::BitXor if !is_power => a ^ b,
                    Operator::ShiftLeft if !is_power => a.wrapping_shl(b as u32),
                    Operator::ShiftRight if !is_power => a.wrapping_shr(b as u32),
                    _ => return this.unknown(Reason::Unsupported, at),
                })))
            })
        })
    }
}

fn type_of(case: Case) -> Constant {
    Constant::text(match case {
        Case::Is(unknown @ Constant::Unknown(_)) => return unknown,
        Case::Bool(_) => "boolean",
        Case::Int(_) | Case::Is(Constant::NaN) => "number",
        Case::Is(Constant::Undefined) => "undefined",
        Case::Is(Constant::Text(_)) => "string",
        Case::Is(Constant::Function(..)) => "function",
        Case::Is(_) => "object",
    })
}
