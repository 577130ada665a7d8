//! Expressions: literals, fields and indices, and the way to every other kind.

use super::codes;
use super::formula::Setting;
use super::functions::sides;
use super::resolver::{Resolved, Resolver, all};
use super::term::{Expectation, Proviso, Term, Typed, alike, unbounded};
use super::tree::{Infix, Kind, Node};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::MAX_NESTING;
use crate::ir::{Binary, Shape, Type, Unary, Value};

impl<'a> Resolver<'a> {
    pub fn term(&mut self, node: &'a Node, expected: &Expectation) -> Resolved<Term> {
        self.enter(node, &|this, node| this.expression(node, expected))
    }

    fn expression(&mut self, node: &'a Node, expected: &Expectation) -> Resolved<Term> {
        if let Some(term) = self.named(node, expected)? {
            return Ok(term);
        }
        let truth = match (&node.kind, &node.operands[..]) {
            _ if self.is_formula(node) => {
                let setting = std::mem::replace(&mut self.setting, Setting::Operand);
                let truth = self.condition(node);
                self.setting = setting;
                truth?
            }
            (Kind::Location(name), _) => self.location(node, name)?,
            (Kind::Event(text), _) => self.event(node, text)?,
            (Kind::Name(name) | Kind::Quoted(name), _) => return self.stray(node, name, expected),
            (Kind::Number(digits), _) => return self.literal_number(node, digits),
            (Kind::Negate, [operand]) => return self.negate(node, operand),
            (Kind::Size, [operand]) => return self.size_of(operand),
            (Kind::Index, [whole, index]) => return self.element(whole, index, 0),
            (Kind::Call, _) => return self.call(node, expected),
            (Kind::Infix(Infix::Dot), [whole, part]) => return self.dotted(node, whole, part, expected),
            (Kind::Infix(Infix::Range), [low, high]) => return self.range(low, high),
            (Kind::Infix(Infix::In), [element, whole]) => self.membership(element, whole)?,
            (Kind::Infix(operator), [left, right]) => match super::number::arithmetic(*operator) {
                Some(operator) => return self.calculate(node, operator, left, right),
                None => self.comparison(node, *operator, left, right)?,
            },
            (Kind::Set, [only]) if only.kind == Kind::Infix(Infix::Range) => {
                return self.term(only, expected);
            }
            _ => return self.collection(node, expected),
        };
        Ok(truth.term(&mut self.model.exprs))
    }

    /// Whether it is spelled out rather than read from the model, so that the other side of a
    /// comparison should say what it is.
    pub fn is_literal(&self, node: &Node) -> bool {
        let expansions = std::iter::successors(Some(node), |node| Some(self.definition(node)?.1));
        let node = expansions.take(MAX_NESTING).last().unwrap_or(node);
        match &node.kind {
            Kind::Name(name) | Kind::Quoted(name) => !self.names.is_declared(name),
            kind => matches!(kind, Kind::Number(_) | Kind::Set | Kind::Sequence | Kind::Tuple),
        }
    }

    pub fn describe(&self, term: &Term) -> String {
        let describe = |value: &Typed| match &value.ty {
            Type::Bool => "a condition".into(),
            Type::Int(_) if value.scale > 0 => "a decimal number".into(),
            Type::Int(_) => "a number".into(),
            ty => format!("of type `{}`", self.model.show_type(ty)),
        };
        let kinds: indexmap::IndexSet<String> =
            term.values.iter().map(|(_, value)| describe(value)).collect();
        if kinds.is_empty() { "a name".into() } else { Vec::from_iter(kinds).join(" or ") }
    }

    pub fn mismatch(&self, node: &Node, term: &Term, wanted: &str) -> Diagnostic {
        Diagnostic::error(codes::TYPE, format!("`{}` is not {wanted}", self.text(node.span)))
            .label(node.span, format!("this is {}", self.describe(term)))
    }

    /// The case of an operand that `fits` an operator.
    pub fn operand(
        &mut self,
        node: &'a Node,
        expected: &Expectation,
        (wanted, fits): (&str, &dyn Fn(&Typed) -> bool),
        proviso: &mut Proviso,
    ) -> Resolved<Typed> {
        let term = self.term(node, expected)?;
        let Some((case, value)) = term.values.iter().find(|(_, value)| fits(value)) else {
            return self.fail(self.mismatch(node, &term, wanted));
        };
        proviso.rely_on(&term, *case);
        Ok(value.clone())
    }

    pub fn operand_like(&mut self, node: &'a Node, ty: &Type, proviso: &mut Proviso) -> Resolved<Typed> {
        let wanted = match ty {
            Type::Int(_) | Type::Any => "a whole number".into(),
            _ => format!("of type `{}`", self.model.show_type(ty)),
        };
        let fits = |value: &Typed| value.scale == 0 && alike(ty, &value.ty);
        self.operand(node, &Expectation::of(ty), (&wanted, &fits), proviso)
    }

    /// A value of the type that is the same in every state.
    pub fn fixed_value(&mut self, node: &'a Node, ty: &Type) -> Resolved<Value> {
        let value = self.operand_like(node, ty, &mut Proviso::default())?;
        let message = match self.evaluate(value.expr) {
            Some(value) if self.model.admits(ty, &value) => return Ok(value),
            Some(value) => format!("`{}` is not in `{}`", self.model.show(&value), self.model.show_type(ty)),
            None => "this must be a constant".into(),
        };
        self.fail(self.error(codes::TYPE, node.span, message))
    }

    pub fn whole_number(&mut self, node: &'a Node) -> Resolved<i64> {
        Ok(self.fixed_value(node, &Type::INT)?.as_int().unwrap_or_default())
    }

    fn range(&mut self, low: &'a Node, high: &'a Node) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let ends = all([low, high].map(|end| self.operand_like(end, &Type::INT, &mut proviso)).into())?;
        let range = self.model.exprs.binary(Binary::Range, ends[0].expr, ends[1].expr);
        Ok(proviso.term(&mut self.model.exprs, Typed::new(range, Type::set(Type::INT))))
    }

    /// A tuple, a set, a sequence or, where one is expected, a bag.
    fn collection(&mut self, node: &'a Node, expected: &Expectation) -> Resolved<Term> {
        let like = expected.types.iter().find(|ty| !ty.parts().is_empty());
        let part =
            |index: usize| like.and_then(|ty| ty.parts().get(index).copied()).map_or(Type::Any, unbounded);
        let mut proviso = Proviso::default();
        let mut items: Vec<Typed> = Vec::new();
        let mut element = part(0);
        for (index, operand) in node.operands.iter().enumerate() {
            let ty = if node.kind == Kind::Tuple { part(index) } else { element.clone() };
            let item = self.operand_like(operand, &ty, &mut proviso)?;
            if element == Type::Any {
                element = unbounded(&item.ty);
            }
            items.push(item);
        }
        let (shape, ty) = match (&node.kind, like) {
            (Kind::Tuple, _) => {
                (Shape::Tuple, Type::Tuple(items.iter().map(|item| item.ty.clone()).collect()))
            }
            (_, Some(map @ Type::Map { .. })) if items.is_empty() => (Shape::Map, map.clone()),
            (_, Some(Type::Bag { .. })) => (Shape::Bag, Type::bag(element, None)),
            (Kind::Set, _) => (Shape::Set, Type::set(element)),
            _ => (Shape::Seq, Type::seq(element, None)),
        };
        let expr = self.model.exprs.build(shape, items.iter().map(|item| item.expr));
        Ok(proviso.term(&mut self.model.exprs, Typed::new(expr, ty)))
    }

    fn dotted(
        &mut self,
        node: &'a Node,
        whole: &'a Node,
        part: &'a Node,
        expected: &Expectation,
    ) -> Resolved<Term> {
        if let Some(term) = self.owned(whole, part)? {
            return Ok(term);
        }
        let (mut root, mut fields) = (node, Vec::new());
        while let (Kind::Infix(Infix::Dot), [whole, part]) = (&root.kind, &root.operands[..]) {
            fields.insert(0, part);
            root = whole;
        }
        if let Kind::Name(name) = &root.kind
            && let Some(term) = self.tagged(name, &fields, expected)?
        {
            return Ok(term);
        }
        let has_parts =
            |name: &str| self.names.is_declared(name) || self.script.definitions.contains_key(name);
        let is_part = matches!(part.kind, Kind::Number(_)) || part.spelling().as_deref() == Some("length");
        match (&part.kind, node.spelling()) {
            (_, Some(name))
                if !is_part || (fields.len() == 1 && !whole.spelling().is_some_and(|it| has_parts(&it))) =>
            {
                self.stray(node, &name, expected)
            }
            (Kind::Number(digits), _) => self.tuple_field(whole, part, digits.parse().unwrap_or(0)),
            _ if is_part => self.size_of(whole),
            _ => {
                let term = self.term(whole, &Expectation::default())?;
                self.fail(self.mismatch(whole, &term, "something with named parts"))
            }
        }
    }

    /// `Data.1` or `Data(1)`, if `name` is a variant with that many fields.
    pub fn tagged(
        &mut self,
        name: &str,
        fields: &[&'a Node],
        expected: &Expectation,
    ) -> Resolved<Option<Term>> {
        let any = || self.names.variants.get(name)?.first().copied();
        let tag = self.names.variant_among(name, &expected.types).or_else(any);
        let Some(tag) = tag.filter(|&tag| self.model.variant(tag).fields.len() == fields.len()) else {
            return Ok(None);
        };
        let types = self.model.variant(tag).fields.clone();
        let values = all(fields.iter().zip(&types).map(|(field, ty)| self.fixed_value(field, ty)).collect())?;
        let value =
            Typed::new(self.model.exprs.literal(Value::variant(tag, values)), Type::Enum(tag.enumeration));
        Ok(Some(Term::plain(&mut self.model.exprs, value)))
    }

    fn tuple_field(&mut self, whole: &'a Node, part: &Node, number: usize) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let is_tuple = |value: &Typed| matches!(value.ty, Type::Tuple(_));
        let tuple = self.operand(whole, &Expectation::default(), ("a tuple", &is_tuple), &mut proviso)?;
        let fields = tuple.ty.parts();
        let Some(&ty) = number.checked_sub(1).and_then(|index| fields.get(index)) else {
            let message = format!("this tuple's fields are numbered from 1 to {}", fields.len());
            return self.fail(self.error(codes::TYPE, part.span, message));
        };
        let field = Unary::Field { index: number as u32 - 1, of: fields.len() as u32 };
        let field = Typed::new(self.model.exprs.unary(field, tuple.expr), ty.clone());
        Ok(proviso.term(&mut self.model.exprs, field))
    }

    /// The entry of a map or of a relation, or the element of a sequence whose first index is `first`.
    pub fn element(&mut self, whole: &'a Node, index: &'a Node, first: i64) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let has_entries = |value: &Typed| matches!(value.ty, Type::Seq { .. }) || sides(&value.ty).is_some();
        let wanted = ("a sequence or a function", &has_entries as &dyn Fn(&Typed) -> bool);
        let container = self.operand(whole, &Expectation::default(), wanted, &mut proviso)?;
        let [key, ty] = sides(&container.ty).unwrap_or_else(|| [&Type::INT, container.ty.parts()[0]]);
        let key = self.operand_like(index, key, &mut proviso)?.expr;
        let (defined, expr) = match container.ty {
            Type::Set(_) => {
                let image = self.image(&container, key);
                let exprs = &mut self.model.exprs;
                let (count, one) = (exprs.unary(Unary::Card, image), exprs.int(1));
                (exprs.equal(count, one), exprs.unary(Unary::Only, image))
            }
            Type::Map { .. } => {
                let exprs = &mut self.model.exprs;
                let keys = exprs.unary(Unary::Keys, container.expr);
                (exprs.binary(Binary::Member, key, keys), exprs.binary(Binary::Get, container.expr, key))
            }
            _ => {
                let exprs = &mut self.model.exprs;
                let (first, length) = (exprs.int(first), exprs.unary(Unary::Length, container.expr));
                let offset = exprs.binary(Binary::Subtract, key, first);
                let bounds =
                    [exprs.binary(Binary::AtMost, first, key), exprs.binary(Binary::Less, offset, length)];
                (exprs.all(bounds), exprs.binary(Binary::At, container.expr, offset))
            }
        };
        proviso.require(&mut self.model.exprs, defined);
        Ok(proviso.term(&mut self.model.exprs, Typed::new(expr, ty.clone())))
    }
}
