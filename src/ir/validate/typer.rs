//! The types of expressions, without ranges or capacities. [`Type::Any`] fits everything.

use foldhash::HashMap;

use super::Invalid;
use crate::ir::{Binary, Clause, Expr, ExprId, Fold, Model, Probe, Shape, Type, Unary, Value};

pub struct Typer<'m> {
    model: &'m Model,
    known: HashMap<ExprId, Type>,
}

type Typed = Result<Type, Invalid>;

/// The type without its ranges and capacities.
pub fn shape_of(ty: &Type) -> Type {
    match ty {
        Type::Int(_) => Type::INT,
        Type::Tuple(fields) => Type::Tuple(fields.iter().map(shape_of).collect()),
        Type::Set(element) => Type::set(shape_of(element)),
        Type::Seq { element, .. } => Type::seq(shape_of(element), None),
        Type::Bag { element, .. } => Type::bag(shape_of(element), None),
        Type::Map { key, value } => Type::map(shape_of(key), shape_of(value)),
        Type::Bool | Type::Enum(_) | Type::Event | Type::Any => ty.clone(),
    }
}

fn any_seq() -> Type {
    Type::seq(Type::Any, None)
}

fn any_bag() -> Type {
    Type::bag(Type::Any, None)
}

fn any_map() -> Type {
    Type::map(Type::Any, Type::Any)
}

fn part(ty: &Type, index: usize) -> Type {
    ty.parts().get(index).map_or(Type::Any, |&part| part.clone())
}

impl<'m> Typer<'m> {
    pub fn new(model: &'m Model) -> Self {
        Typer { model, known: HashMap::default() }
    }

    /// The more definite of two shapes that fit each other.
    pub(super) fn unify(&self, left: &Type, right: &Type) -> Typed {
        let both = |index| self.unify(&part(left, index), &part(right, index));
        Ok(match (left, right) {
            (Type::Any, known) | (known, Type::Any) => shape_of(known),
            (Type::Int(_), Type::Int(_)) => Type::INT,
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                Type::Tuple((0..a.len()).map(both).collect::<Result<_, _>>()?)
            }
            (Type::Set(_), Type::Set(_)) => Type::set(both(0)?),
            (Type::Seq { .. }, Type::Seq { .. }) => Type::seq(both(0)?, None),
            (Type::Bag { .. }, Type::Bag { .. }) => Type::bag(both(0)?, None),
            (Type::Map { .. }, Type::Map { .. }) => Type::map(both(0)?, both(1)?),
            _ if left == right => left.clone(),
            _ => {
                let (left, right) = (self.model.show_type(left), self.model.show_type(right));
                return Err(Invalid(format!("{left} stands where {right} is wanted")));
            }
        })
    }

    pub(super) fn expect(&mut self, expr: ExprId, wanted: &Type) -> Typed {
        let found = self.type_of(expr)?;
        self.unify(&found, wanted)
            .map_err(|error| error.within(|| format!("`{}`", self.model.show_expr(expr))))
    }

    pub(super) fn expect_each<'t>(
        &mut self,
        exprs: &[ExprId],
        wanted: impl ExactSizeIterator<Item = &'t Type>,
    ) -> Result<(), Invalid> {
        if exprs.len() != wanted.len() {
            return Err(Invalid(format!("{} values stand where {} are wanted", exprs.len(), wanted.len())));
        }
        exprs.iter().zip(wanted).try_for_each(|(&expr, wanted)| self.expect(expr, wanted).map(drop))
    }

    fn common(&mut self, exprs: impl IntoIterator<Item = ExprId>, start: Type) -> Typed {
        exprs.into_iter().try_fold(start, |so_far, expr| self.expect(expr, &so_far))
    }

    /// The types of a channel's fields.
    pub fn fields_of(&mut self, channel: crate::ir::ChannelId) -> Result<Vec<Type>, Invalid> {
        self.model.channels[channel].fields.iter().map(|&field| self.element_of(field)).collect()
    }

    fn element_of(&mut self, set: ExprId) -> Typed {
        Ok(part(&self.expect(set, &Type::set(Type::Any))?, 0))
    }

    pub fn type_of_value(&self, value: &Value) -> Typed {
        let common = |values: &mut dyn Iterator<Item = &Value>| {
            let mut so_far = Type::Any;
            for value in values {
                so_far = self.unify(&self.type_of_value(value)?, &so_far)?;
            }
            Ok(so_far)
        };
        Ok(match value {
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::INT,
            Value::Variant(tag) | Value::Tagged(tag, _) => Type::Enum(tag.enumeration),
            Value::Event(_) => Type::Event,
            Value::Tuple(fields) => {
                Type::Tuple(fields.iter().map(|f| self.type_of_value(f)).collect::<Result<_, _>>()?)
            }
            Value::Set(members) => Type::set(common(&mut members.iter())?),
            Value::Seq(items) => Type::seq(common(&mut items.iter())?, None),
            Value::Bag(counts) => Type::bag(common(&mut counts.keys())?, None),
            Value::Map(entries) => Type::map(common(&mut entries.keys())?, common(&mut entries.values())?),
        })
    }

    pub fn type_of(&mut self, expr: ExprId) -> Typed {
        let model = self.model;
        if let Expr::Literal(scalar @ (Value::Bool(_) | Value::Int(_) | Value::Variant(_))) =
            &model.exprs[expr]
        {
            return self.type_of_value(scalar);
        }
        if let Some(known) = self.known.get(&expr) {
            return Ok(known.clone());
        }
        let ty = match &model.exprs[expr] {
            Expr::Literal(value) => self.type_of_value(value)?,
            Expr::Constant(constant) => shape_of(&model.constants[*constant].ty),
            Expr::Variable(variable) => shape_of(&model.variables[*variable].ty),
            Expr::Local(local) => shape_of(&model.locals[*local].ty),
            Expr::Lookup(table, index) => {
                self.expect(*index, &Type::INT).map(|_| shape_of(&model.tables[*table].ty))?
            }
            Expr::Call(function, arguments) => {
                let function = &model.functions[*function];
                self.expect_each(
                    arguments,
                    function.parameters.iter().map(|&local| &model.locals[local].ty),
                )?;
                shape_of(&function.result)
            }
            Expr::Not(operand) => self.expect(*operand, &Type::Bool)?,
            Expr::All(parts) | Expr::Any(parts) => self.common(parts.iter().copied(), Type::Bool)?,
            Expr::Cases { arms, otherwise } => {
                self.common(arms.iter().map(|&(condition, _)| condition), Type::Bool)?;
                self.common(arms.iter().map(|&(_, value)| value).chain([*otherwise]), Type::Any)?
            }
            Expr::Unary(op, operand) => self.unary(*op, *operand)?,
            Expr::Binary(op, left, right) => self.binary(*op, *left, *right)?,
            Expr::Build(shape, parts) => self.build(*shape, parts)?,
            Expr::Values(ty) => Type::set(shape_of(ty)),
            Expr::Events(channel, prefix) => {
                let fields = self.fields_of(*channel)?;
                self.expect_each(prefix, fields.iter().take(prefix.len()))?;
                Type::set(Type::Event)
            }
            Expr::Fold { fold, clauses, body } => {
                clauses.iter().try_for_each(|&clause| self.clause(clause))?;
                self.fold(*fold, [*body])?
            }
            Expr::Let { local, value, body } => {
                self.expect(*value, &model.locals[*local].ty)?;
                self.type_of(*body)?
            }
            Expr::Checked { condition, value, .. } => {
                self.expect(*condition, &Type::Bool)?;
                self.type_of(*value)?
            }
            Expr::Probe(Probe::Previous(inner) | Probe::Instance { expr: inner, .. }) => {
                self.type_of(*inner)?
            }
            Expr::Probe(_) => Type::Bool,
        };
        self.known.insert(expr, ty.clone());
        Ok(ty)
    }

    pub(super) fn clause(&mut self, clause: Clause) -> Result<(), Invalid> {
        let model = self.model;
        match clause {
            Clause::Draw { local, from } => {
                let element = model.locals[local].ty.clone();
                let in_order = matches!(self.type_of(from)?, Type::Seq { .. });
                self.expect(from, &if in_order { Type::seq(element, None) } else { Type::set(element) })
            }
            Clause::Let { local, value } => self.expect(value, &model.locals[local].ty),
            Clause::Require { condition, .. } => self.expect(condition, &Type::Bool),
        }
        .map(drop)
    }

    fn fold(&mut self, fold: Fold, bodies: impl IntoIterator<Item = ExprId>) -> Typed {
        Ok(match fold {
            Fold::Forall | Fold::Exists => self.common(bodies, Type::Bool)?,
            Fold::Sum => self.common(bodies, Type::INT)?,
            Fold::Set => Type::set(self.common(bodies, Type::Any)?),
            Fold::Seq => Type::seq(self.common(bodies, Type::Any)?, None),
            Fold::Bag => Type::bag(self.common(bodies, Type::Any)?, None),
            Fold::Map => {
                let pair = self.common(bodies, Type::Tuple(vec![Type::Any; 2]))?;
                Type::map(part(&pair, 0), part(&pair, 1))
            }
        })
    }

    fn build(&mut self, shape: Shape, parts: &[ExprId]) -> Typed {
        let each = parts.iter().copied();
        match shape {
            Shape::Tuple => Ok(Type::Tuple(each.map(|part| self.type_of(part)).collect::<Result<_, _>>()?)),
            Shape::Variant(tag) => self
                .expect_each(parts, self.model.variant(tag).fields.iter())
                .map(|()| Type::Enum(tag.enumeration)),
            Shape::Event(channel) => {
                let fields = self.fields_of(channel)?;
                self.expect_each(parts, fields.iter()).map(|()| Type::Event)
            }
            Shape::Set => self.fold(Fold::Set, each),
            Shape::Seq => self.fold(Fold::Seq, each),
            Shape::Bag => self.fold(Fold::Bag, each),
            Shape::Map => self.fold(Fold::Map, each),
        }
    }

    fn unary(&mut self, op: Unary, operand: ExprId) -> Typed {
        let any_set = || Type::set(Type::Any);
        let wanted = match op {
            Unary::Negate => Type::INT,
            Unary::Field { of, .. } => Type::Tuple(vec![Type::Any; of as usize]),
            Unary::Is(tag) | Unary::Payload(tag, _) => Type::Enum(tag.enumeration),
            Unary::IsOn(_) | Unary::EventField(..) => Type::Event,
            Unary::Card | Unary::Subsets | Unary::Only | Unary::Sorted => any_set(),
            Unary::Flatten => Type::set(any_set()),
            Unary::Least | Unary::Greatest => Type::set(Type::INT),
            Unary::Length | Unary::Head | Unary::Tail | Unary::Elements => any_seq(),
            Unary::Support => any_bag(),
            Unary::Keys => any_map(),
        };
        let ty = self.expect(operand, &wanted)?;
        let field = |fields: &[Type], index: u32| {
            fields
                .get(index as usize)
                .map(shape_of)
                .ok_or_else(|| Invalid(format!("there is no field {index}")))
        };
        Ok(match op {
            Unary::Negate | Unary::Card | Unary::Length => Type::INT,
            Unary::Is(_) | Unary::IsOn(_) => Type::Bool,
            Unary::Field { index, .. } => part(&ty, index as usize),
            Unary::Payload(tag, index) => field(&self.model.variant(tag).fields, index)?,
            Unary::EventField(channel, index) => field(&self.fields_of(channel)?, index)?,
            Unary::Subsets => Type::set(ty),
            Unary::Flatten | Unary::Only | Unary::Least | Unary::Greatest | Unary::Head => part(&ty, 0),
            Unary::Tail => ty,
            Unary::Elements | Unary::Support | Unary::Keys => Type::set(part(&ty, 0)),
            Unary::Sorted => Type::seq(part(&ty, 0), None),
        })
    }

    fn binary(&mut self, op: Binary, left: ExprId, right: ExprId) -> Typed {
        let both = [left, right];
        match op {
            Binary::Equal => self.common(both, Type::Any).map(|_| Type::Bool),
            Binary::Less | Binary::AtMost => self.common(both, Type::INT).map(|_| Type::Bool),
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Modulo => {
                self.common(both, Type::INT)
            }
            Binary::Range => self.common(both, Type::INT).map(Type::set),
            Binary::Member => {
                let element = self.element_of(right)?;
                self.expect(left, &element).map(|_| Type::Bool)
            }
            Binary::Subset => self.common(both, Type::set(Type::Any)).map(|_| Type::Bool),
            Binary::Union | Binary::Intersection | Binary::Difference => {
                self.common(both, Type::set(Type::Any))
            }
            Binary::Concat => self.common(both, any_seq()),
            Binary::BagSum | Binary::BagDifference => self.common(both, any_bag()),
            Binary::Override => self.common(both, any_map()),
            Binary::At => {
                self.expect(right, &Type::INT).and(self.expect(left, &any_seq())).map(|seq| part(&seq, 0))
            }
            Binary::Count | Binary::Get | Binary::Remove => {
                let collection =
                    self.expect(left, &if op == Binary::Count { any_bag() } else { any_map() })?;
                self.expect(right, &part(&collection, 0))?;
                Ok(match op {
                    Binary::Count => Type::INT,
                    Binary::Get => part(&collection, 1),
                    _ => collection,
                })
            }
        }
    }
}
