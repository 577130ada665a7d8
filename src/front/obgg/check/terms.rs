//! Checks expressions, and folds those that are constant.

use indexmap::IndexMap;

use super::{Checker, error};
use crate::front::obgg::codes;
use crate::front::obgg::syntax::{Expr, Form, Name, Operator, Type, TypeForm};
use crate::front::obgg::typed::{Sort, Term, Typed};
use crate::ir::floor_divide;
use crate::source::Span;

const INT: Sort = Sort::Int(None);
const WRONG: (Term, Sort) = (Term::Int(0), Sort::Unknown);

/// The names that an expression may use, beyond constants and the values of enumerations.
#[derive(Clone, Default)]
pub struct Scope {
    /// The entity whose rule it is in.
    pub entity: Option<usize>,
    pub locals: IndexMap<String, Typed>,
    /// In a graph and its stubs: each object's index and entity.
    pub objects: IndexMap<String, (usize, usize)>,
}

impl Scope {
    pub fn of(entity: usize) -> Scope {
        Scope { entity: Some(entity), ..Scope::default() }
    }
}

impl Checker<'_> {
    pub(super) fn constant(&mut self, expr: &Expr, wanted: Sort) -> (Term, Sort) {
        let (term, sort) = self.expect(expr, wanted, &Scope::default());
        if sort == Sort::Unknown || matches!(term, Term::Bool(_) | Term::Int(_) | Term::Variant { .. }) {
            return (term, sort);
        }
        let error = error(codes::CONSTANT, expr.span, "this has no constant value");
        self.diagnostics.push(error.hint("a constant may not use `any`, or divide by zero"));
        WRONG
    }

    /// The value that an attribute or an argument starts with. A constant must be within its range.
    pub(super) fn field(&mut self, expr: &Expr, place: &Typed, scope: &Scope) -> Term {
        let (term, sort) = self.expect(expr, place.sort, scope);
        if let (Term::Int(value), Sort::Int(_), Sort::Int(Some(range))) = (&term, sort, place.sort)
            && !range.contains(*value)
            && scope.entity.is_none()
        {
            let message = format!("{value} is outside the range of `{}`, {range}", place.name.text);
            self.diagnostics
                .push(error(codes::CONSTANT, expr.span, message).label(place.written, "declared here"));
        }
        term
    }

    pub(super) fn expect(&mut self, expr: &Expr, wanted: Sort, scope: &Scope) -> (Term, Sort) {
        let (term, sort) = self.term(expr, wanted, scope);
        let fits = match (sort, wanted) {
            (Sort::Unknown, _) | (_, Sort::Unknown) | (Sort::Int(_), Sort::Int(_)) => true,
            (Sort::Reference(one), Sort::Reference(other)) => {
                self.grammar.family(one) == self.grammar.family(other)
            }
            _ => sort == wanted,
        };
        if !fits {
            let message = format!("expected {}, but this is {}", self.describe(wanted), self.describe(sort));
            self.diagnostics.push(error(codes::TYPE, expr.span, message));
            return WRONG;
        }
        (term, sort)
    }

    /// `hint` only settles which enumeration a value is of.
    fn term(&mut self, expr: &Expr, hint: Sort, scope: &Scope) -> (Term, Sort) {
        match &*expr.form {
            Form::Bool(value) => (Term::Bool(*value), Sort::Bool),
            Form::Int(value) => (Term::Int(*value), INT),
            Form::Path(path) => self.path(path, hint, scope),
            Form::Not(operand) => match self.expect(operand, Sort::Bool, scope) {
                (_, Sort::Unknown) => WRONG,
                (Term::Bool(value), _) => (Term::Bool(!value), Sort::Bool),
                (operand, _) => (Term::Not(Box::new(operand)), Sort::Bool),
            },
            Form::Negate(operand) => {
                let operand = self.expect(operand, INT, scope);
                self.binary(Operator::Subtract, [(Term::Int(0), INT), operand], expr.span)
            }
            Form::Binary(left, operator, right) => {
                let sides = match operator {
                    Operator::Equal | Operator::Unequal => self.alike([left, right], Sort::Unknown, scope),
                    Operator::And | Operator::Or => {
                        [left, right].map(|side| self.expect(side, Sort::Bool, scope))
                    }
                    _ => [left, right].map(|side| self.expect(side, INT, scope)),
                };
                self.binary(*operator, sides, expr.span)
            }
            Form::If(condition, then, otherwise) => {
                let (condition, _) = self.expect(condition, Sort::Bool, scope);
                let [(then, sort), (otherwise, _)] = self.alike([then, otherwise], hint, scope);
                let term = match condition {
                    Term::Bool(true) => then,
                    Term::Bool(false) => otherwise,
                    _ => Term::If(Box::new([condition, then, otherwise])),
                };
                (term, if let Sort::Int(_) = sort { INT } else { sort })
            }
            Form::Any(ty) => self.any(ty, scope),
        }
    }

    /// Two expressions of one sort. A value that several enumerations have takes the other side's.
    fn alike(&mut self, [left, right]: [&Expr; 2], hint: Sort, scope: &Scope) -> [(Term, Sort); 2] {
        let is_value = |expr: &Expr| matches!(&*expr.form, Form::Path(path) if self.variants.contains_key(&path[0].text));
        let flipped = is_value(left) && !is_value(right);
        let (first, second) = if flipped { (right, left) } else { (left, right) };
        let first = self.term(first, hint, scope);
        let second = self.expect(second, first.1, scope);
        if flipped { [second, first] } else { [first, second] }
    }

    fn binary(&mut self, operator: Operator, sides: [(Term, Sort); 2], span: Span) -> (Term, Sort) {
        let [(left, left_sort), (right, right_sort)] = sides;
        if left_sort == Sort::Unknown || right_sort == Sort::Unknown {
            return WRONG;
        }
        let folded = fold(operator, &left, &right);
        if let Some(Term::Int(value)) = folded
            && i32::try_from(value).is_err()
        {
            self.diagnostics.push(error(codes::CONSTANT, span, format!("{value} does not fit in 32 bits")));
            return WRONG;
        }
        let sort = match operator {
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Modulo => {
                INT
            }
            _ => Sort::Bool,
        };
        (folded.unwrap_or_else(|| Term::Binary(operator, Box::new([left, right]), span)), sort)
    }

    fn any(&mut self, ty: &Type, scope: &Scope) -> (Term, Sort) {
        let sort = match &ty.form {
            TypeForm::Range(low, high) => match [low, high].map(|end| self.expect(end, INT, scope)) {
                [(_, Sort::Unknown), _] | [_, (_, Sort::Unknown)] => Sort::Unknown,
                [(Term::Int(low), _), (Term::Int(high), _)] => self.range(low, high, ty.span),
                [(low, _), (high, _)] => return (Term::Between(Box::new([low, high]), ty.span), INT),
            },
            _ => self.sort(ty, &Name { text: "choice".to_owned(), span: ty.span }),
        };
        if sort == INT {
            self.diagnostics
                .push(error(codes::TYPE, ty.span, "`any` needs a range").hint("write `any 0..7`"));
        }
        (Term::Any(sort), sort)
    }

    pub(super) fn path(&mut self, path: &[Name], hint: Sort, scope: &Scope) -> (Term, Sort) {
        match path {
            [name] => self.name(name, hint, scope),
            [this, name] if this.text == "self" => self.attribute(name, scope),
            [first, .., last] => {
                if self.name(first, Sort::Unknown, scope).1 != Sort::Unknown {
                    let message = format!("`{}` is another object's attribute", last.text);
                    let hint = "an object sees only its own attributes; send the value in a message";
                    self.diagnostics
                        .push(error(codes::FOREIGN_ATTRIBUTE, first.span.to(last.span), message).hint(hint));
                }
                WRONG
            }
            [] => WRONG,
        }
    }

    pub(super) fn attribute(&mut self, name: &Name, scope: &Scope) -> (Term, Sort) {
        let entity = scope.entity.map(|entity| &self.grammar.entities[entity]);
        if let Some((index, _, attribute)) = entity.and_then(|entity| entity.attributes.get_full(&name.text))
        {
            return (Term::Attribute(index), attribute.sort);
        }
        let message = match entity {
            Some(entity) => format!("`{}` has no attribute `{}`", entity.name.text, name.text),
            None => "only a rule has attributes".to_owned(),
        };
        let choices = entity.into_iter().flat_map(|entity| entity.attributes.keys());
        self.diagnostics.push(error(codes::UNKNOWN_NAME, name.span, message).suggest(&name.text, choices));
        WRONG
    }

    fn name(&mut self, name: &Name, hint: Sort, scope: &Scope) -> (Term, Sort) {
        let text = &name.text;
        let attributes = scope.entity.map(|entity| &self.grammar.entities[entity].attributes);
        if let Some(entity) = scope.entity.filter(|_| text == "self") {
            return (Term::This, Sort::Reference(entity));
        }
        if let Some((index, _, local)) = scope.locals.get_full(text) {
            return (Term::Local(index), local.sort);
        }
        if attributes.is_some_and(|attributes| attributes.contains_key(text)) {
            return self.attribute(name, scope);
        }
        let enumerations = self.variants.get(text).map_or(&[][..], |enumerations| enumerations);
        let hinted = enumerations.iter().find(|&&enumeration| hint == Sort::Enum(enumeration));
        if let Some(&(index, entity)) = scope.objects.get(text).filter(|_| hinted.is_none()) {
            return (Term::Object(index), Sort::Reference(entity));
        }
        if let Some(constant) = self.constants.get(text).filter(|_| hinted.is_none()) {
            return constant.clone();
        }
        if let Some(&enumeration) = hinted.or(enumerations.first())
            && let Some(index) = self.grammar.enumerations[enumeration].variants.get_index_of(text)
        {
            return (Term::Variant { enumeration, index }, Sort::Enum(enumeration));
        }
        let owner = self.grammar.entities.iter().find(|entity| entity.attributes.contains_key(text));
        let diagnostic = match owner.filter(|_| scope.entity.is_some()) {
            Some(owner) => {
                let message = format!(
                    "`{text}` is an attribute of `{}`, which this object cannot see",
                    owner.name.text
                );
                error(codes::FOREIGN_ATTRIBUTE, name.span, message)
            }
            None => error(codes::UNKNOWN_NAME, name.span, format!("nothing here is called `{text}`")),
        };
        let near = scope.locals.keys().chain(attributes.into_iter().flat_map(IndexMap::keys));
        let choices =
            near.chain(scope.objects.keys()).chain(self.constants.keys()).chain(self.variants.keys());
        self.diagnostics.push(diagnostic.suggest(text, choices));
        WRONG
    }
}

/// The value of an operator on constants, whose integers fit in 32 bits.
fn fold(operator: Operator, left: &Term, right: &Term) -> Option<Term> {
    Some(match (left, right) {
        (&Term::Int(left), &Term::Int(right)) => match operator {
            Operator::Add => Term::Int(left + right),
            Operator::Subtract => Term::Int(left - right),
            Operator::Multiply => Term::Int(left * right),
            Operator::Divide => Term::Int(floor_divide(left, right)?.0),
            Operator::Modulo => Term::Int(floor_divide(left, right)?.1),
            Operator::Equal => Term::Bool(left == right),
            Operator::Unequal => Term::Bool(left != right),
            Operator::Less => Term::Bool(left < right),
            Operator::AtMost => Term::Bool(left <= right),
            Operator::Greater => Term::Bool(left > right),
            Operator::AtLeast => Term::Bool(left >= right),
            Operator::And | Operator::Or => return None,
        },
        (Term::Bool(_), Term::Bool(_)) | (Term::Variant { .. }, Term::Variant { .. }) => {
            Term::Bool(match operator {
                Operator::And => [left, right] == [&Term::Bool(true); 2],
                Operator::Or => [left, right] != [&Term::Bool(false); 2],
                _ => (left == right) == (operator == Operator::Equal),
            })
        }
        _ => return None,
    })
}
