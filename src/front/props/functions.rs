//! The functions that properties can call.

use super::codes;
use super::pattern::PATTERNS;
use super::resolver::{Resolved, Resolver};
use super::term::{Expectation, Proviso, Term, Typed, unbounded};
use super::tree::Node;
use crate::ir::{Binary, Clause, ExprId, Fold, Type, Unary};
use crate::source::Span;

const FUNCTIONS: [&str; 19] = [
    "prev", "rise", "In", "event", "size", "empty", "head", "last", "tail", "count", "member", "union",
    "inter", "diff", "dom", "ran", "abs", "min", "max",
];

impl<'a> Resolver<'a> {
    pub fn arguments<const N: usize>(
        &mut self,
        call: &Node,
        arguments: &'a [Node],
    ) -> Resolved<&'a [Node; N]> {
        arguments.try_into().or_else(|_| {
            let name = self.text(call.operands[0].span);
            let message = format!("`{name}` takes {N} argument{}", if N == 1 { "" } else { "s" });
            self.fail(self.error(codes::TYPE, call.span, message))
        })
    }

    pub fn call(&mut self, node: &'a Node, expected: &Expectation) -> Resolved<Term> {
        let (callee, arguments) = (&node.operands[0], &node.operands[1..]);
        let name = node.as_call().map(|(name, _)| name);
        let is_data = |name: &str| self.names.is_declared(name) || self.script.definitions.contains_key(name);
        let Some(name) = name.filter(|name| FUNCTIONS.contains(name) || !is_data(name)) else {
            let [index] = self.arguments(node, arguments)?;
            return self.element(callee, index, 1);
        };
        let mut proviso = Proviso::default();
        let result = match name {
            "prev" => return self.previous(node, arguments, expected),
            "size" | "card" | "length" | "len" => {
                let [whole] = self.arguments(node, arguments)?;
                return self.size_of(whole);
            }
            "member" | "elem" => {
                let [element, whole] = self.arguments(node, arguments)?;
                return Ok(self.membership(element, whole)?.term(&mut self.model.exprs));
            }
            "empty" => {
                let [whole] = self.arguments(node, arguments)?;
                let whole = self.collection_operand(whole, &mut proviso)?;
                let (size, zero) = (self.measure(&whole), self.model.exprs.int(0));
                Typed::new(self.model.exprs.equal(size, zero), Type::Bool)
            }
            "head" | "last" | "tail" => {
                let [sequence] = self.arguments(node, arguments)?;
                self.end_of(name, sequence, &mut proviso)?
            }
            "count" => {
                let [whole, element] = self.arguments(node, arguments)?;
                let is_bag = |value: &Typed| matches!(value.ty, Type::Bag { .. });
                let bag = self.operand(whole, &Expectation::default(), ("a bag", &is_bag), &mut proviso)?;
                let element = self.operand_like(element, bag.ty.parts()[0], &mut proviso)?;
                Typed::new(self.model.exprs.binary(Binary::Count, bag.expr, element.expr), Type::INT)
            }
            "union" => self.on_sets(Binary::Union, node, &mut proviso)?,
            "inter" => self.on_sets(Binary::Intersection, node, &mut proviso)?,
            "diff" => self.on_sets(Binary::Difference, node, &mut proviso)?,
            "dom" | "ran" => {
                let [relation] = self.arguments(node, arguments)?;
                self.side_of(relation, usize::from(name == "ran"), &mut proviso)?
            }
            "abs" | "min" | "max" => self.extreme(name, node, &mut proviso)?,
            _ => {
                if let Some(term) = self.tagged(name, &Vec::from_iter(arguments), expected)? {
                    return Ok(term);
                }
                let diagnostic =
                    self.error(codes::UNKNOWN_NAME, callee.span, format!("there is no function `{name}`"));
                return self.fail(
                    diagnostic.suggest(name, FUNCTIONS.into_iter().chain(PATTERNS.map(|(name, ..)| name))),
                );
            }
        };
        Ok(proviso.term(&mut self.model.exprs, result))
    }

    fn previous(&mut self, node: &Node, arguments: &'a [Node], expected: &Expectation) -> Resolved<Term> {
        let [operand] = self.arguments(node, arguments)?;
        if self.in_previous {
            let diagnostic = self.error(codes::TYPE, node.span, "`prev` looks only one step back");
            return self.fail(diagnostic.hint("look forwards with `X` for the other step"));
        }
        self.in_previous = true;
        let term = self.term(operand, expected);
        self.in_previous = false;
        term
    }

    pub fn collection_operand(&mut self, node: &'a Node, proviso: &mut Proviso) -> Resolved<Typed> {
        let fits = |value: &Typed| !matches!(value.ty, Type::Tuple(_)) && !value.ty.parts().is_empty();
        self.operand(
            node,
            &Expectation::default(),
            ("a set, a sequence, a bag or a function", &fits),
            proviso,
        )
    }

    pub fn size_of(&mut self, node: &'a Node) -> Resolved<Term> {
        let mut proviso = Proviso::default();
        let whole = self.collection_operand(node, &mut proviso)?;
        let size = Typed::new(self.measure(&whole), Type::INT);
        Ok(proviso.term(&mut self.model.exprs, size))
    }

    /// A clause that draws from a set, and what it draws.
    fn draw(&mut self, from: ExprId, element: &Type) -> (Clause, ExprId) {
        let local = self.model.local("element", Span::NONE, element.clone());
        (Clause::Draw { local, from }, self.model.exprs.local(local))
    }

    fn measure(&mut self, whole: &Typed) -> ExprId {
        let exprs = &mut self.model.exprs;
        match &whole.ty {
            Type::Seq { .. } => exprs.unary(Unary::Length, whole.expr),
            Type::Map { .. } => {
                let keys = exprs.unary(Unary::Keys, whole.expr);
                exprs.unary(Unary::Card, keys)
            }
            Type::Bag { element, .. } => {
                let support = exprs.unary(Unary::Support, whole.expr);
                let (clause, element) = self.draw(support, element);
                let copies = self.model.exprs.binary(Binary::Count, whole.expr, element);
                self.model.exprs.fold(Fold::Sum, vec![clause], copies)
            }
            _ => exprs.unary(Unary::Card, whole.expr),
        }
    }

    /// A clause that draws from a set of pairs, and the two sides of what it draws.
    fn draw_pair(&mut self, relation: &Typed) -> (Clause, [ExprId; 2]) {
        let (clause, pair) = self.draw(relation.expr, relation.ty.parts()[0]);
        (clause, [0, 1].map(|index| self.model.exprs.unary(Unary::Field { index, of: 2 }, pair)))
    }

    /// The set of what a set of pairs relates `key` to.
    pub fn image(&mut self, relation: &Typed, key: ExprId) -> ExprId {
        let (clause, [from, to]) = self.draw_pair(relation);
        let matches = Clause::require(self.model.exprs.equal(from, key));
        self.model.exprs.fold(Fold::Set, vec![clause, matches], to)
    }

    /// The domain (side 0) or the range (side 1) of a map or of a set of pairs.
    fn side_of(&mut self, node: &'a Node, side: usize, proviso: &mut Proviso) -> Resolved<Typed> {
        let fits = |value: &Typed| sides(&value.ty).is_some();
        let relation =
            self.operand(node, &Expectation::default(), ("a function or a relation", &fits), proviso)?;
        let types = sides(&relation.ty).unwrap_or([&Type::Any; 2]);
        let (clause, both) = if matches!(relation.ty, Type::Set(_)) {
            self.draw_pair(&relation)
        } else {
            let keys = self.model.exprs.unary(Unary::Keys, relation.expr);
            let (clause, key) = self.draw(keys, types[0]);
            (clause, [key, self.model.exprs.binary(Binary::Get, relation.expr, key)])
        };
        Ok(Typed::new(
            self.model.exprs.fold(Fold::Set, vec![clause], both[side]),
            Type::set(types[side].clone()),
        ))
    }

    fn end_of(&mut self, function: &str, node: &'a Node, proviso: &mut Proviso) -> Resolved<Typed> {
        let is_sequence = |value: &Typed| matches!(value.ty, Type::Seq { .. });
        let sequence = self.operand(node, &Expectation::default(), ("a sequence", &is_sequence), proviso)?;
        let exprs = &mut self.model.exprs;
        let (length, one) = (exprs.unary(Unary::Length, sequence.expr), exprs.int(1));
        let is_not_empty = exprs.binary(Binary::AtMost, one, length);
        proviso.require(exprs, is_not_empty);
        let element = sequence.ty.parts()[0].clone();
        Ok(match function {
            "head" => Typed::new(exprs.unary(Unary::Head, sequence.expr), element),
            "tail" => Typed::new(exprs.unary(Unary::Tail, sequence.expr), sequence.ty),
            _ => {
                let last = exprs.binary(Binary::Subtract, length, one);
                Typed::new(exprs.binary(Binary::At, sequence.expr, last), element)
            }
        })
    }

    fn on_sets(&mut self, operator: Binary, node: &'a Node, proviso: &mut Proviso) -> Resolved<Typed> {
        let [left, right] = self.arguments(node, &node.operands[1..])?;
        let is_set = |value: &Typed| matches!(value.ty, Type::Set(_));
        let left = self.operand(left, &Expectation::default(), ("a set", &is_set), proviso)?;
        let right = self.operand_like(right, &left.ty, proviso)?;
        let ty = if left.ty == Type::set(Type::Any) { &right.ty } else { &left.ty };
        Ok(Typed::new(self.model.exprs.binary(operator, left.expr, right.expr), unbounded(ty)))
    }

    fn extreme(&mut self, function: &str, node: &'a Node, proviso: &mut Proviso) -> Resolved<Typed> {
        let (left, right) = if function == "abs" {
            let [operand] = self.arguments(node, &node.operands[1..])?;
            let number = self.number(operand, proviso)?;
            (self.negated(node, &number)?, number)
        } else {
            let [left, right] = self.arguments(node, &node.operands[1..])?;
            let (left, right) = (self.number(left, proviso), self.number(right, proviso));
            self.aligned(node, &left?, &right?)?
        };
        let exprs = &mut self.model.exprs;
        let (low, high) = if function == "min" { (&left, &right) } else { (&right, &left) };
        let picks_left = exprs.binary(Binary::AtMost, low.expr, high.expr);
        Ok(Typed { expr: exprs.if_else(picks_left, left.expr, right.expr), ty: Type::INT, scale: left.scale })
    }
}

/// The types that a map or a set of pairs relates.
pub fn sides(ty: &Type) -> Option<[&Type; 2]> {
    match ty {
        Type::Map { key, value } => Some([key, value]),
        Type::Set(pair) if matches!(**pair, Type::Tuple(_)) => pair.parts().try_into().ok(),
        _ => None,
    }
}
