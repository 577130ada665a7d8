//! Comparisons and membership.

use super::codes;
use super::resolver::{Resolved, Resolver, all};
use super::term::{Expectation, Proviso, Term, Truth, Typed, alike};
use super::tree::{Infix, Kind, Node};
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, ExprId, Tag, Type, Unary};

impl<'a> Resolver<'a> {
    pub fn comparison(
        &mut self,
        node: &Node,
        operator: Infix,
        left: &'a Node,
        right: &'a Node,
    ) -> Resolved<Truth> {
        let swapped = self.is_literal(left) && !self.is_literal(right);
        let (leader, follower) = if swapped { (right, left) } else { (left, right) };
        let first = self.term(leader, &Expectation::default())?;
        let mut expected = first.expectation();
        if let Kind::Quoted(text) = &follower.kind
            && self.may_be_unknown(&first)
            && !self.names.is_declared(text)
        {
            expected.words.push(text.clone());
        }
        let second = self.term(follower, &expected)?;
        let (first, second) = if swapped { (second, first) } else { (first, second) };
        let (left, right) = ((left, &first), (right, &second));
        match operator {
            Infix::Less => self.relate(node, Binary::Less, left, right),
            Infix::AtMost => self.relate(node, Binary::AtMost, left, right),
            Infix::Greater => self.relate(node, Binary::Less, right, left),
            Infix::AtLeast => self.relate(node, Binary::AtMost, right, left),
            Infix::Unequal => Ok(self.relate(node, Binary::Equal, left, right)?.not(&mut self.model.exprs)),
            _ => self.relate(node, Binary::Equal, left, right),
        }
    }

    /// `Equal`, `Less` or `AtMost`, case by case. Some pair of cases must be comparable.
    fn relate(
        &mut self,
        node: &Node,
        operator: Binary,
        (left_node, left): (&Node, &Term),
        (right_node, right): (&Node, &Term),
    ) -> Resolved<Truth> {
        let mut ways = Vec::new();
        for (left_case, left_value) in &left.values {
            for (right_case, right_value) in &right.values {
                let holds = self.relate_values(node, operator, left_value, right_value)?;
                ways.extend(holds.map(|holds| vec![*left_case, *right_case, holds]));
            }
        }

        let is_name = |term: &Term| term.values.is_empty() && operator == Binary::Equal;
        if ways.is_empty() && ![left, right].iter().any(|term| self.may_be_unknown(term) || is_name(term)) {
            let message =
                if operator == Binary::Equal { "these can never be equal" } else { "these have no order" };
            let diagnostic = [(left_node, left), (right_node, right)].iter().fold(
                Diagnostic::error(codes::TYPE, message),
                |diagnostic, (node, term)| {
                    diagnostic.label(node.span, format!("this is {}", self.describe(term)))
                },
            );
            return self.fail(diagnostic);
        }
        if operator == Binary::Equal {
            for (one, other) in [(left, right), (right, left)] {
                for (case, word) in &one.words {
                    ways.push(vec![*case, self.is_named(other, word)]);
                }
            }
        }
        let exprs = &mut self.model.exprs;
        let ways: Vec<_> = ways.into_iter().map(|way| exprs.all(way)).collect();
        let (holds, missing) = (exprs.any(ways), exprs.or(left.missing, right.missing));
        Ok(Truth::unless_missing(exprs, holds, missing))
    }

    fn relate_values(
        &mut self,
        node: &Node,
        operator: Binary,
        left: &Typed,
        right: &Typed,
    ) -> Resolved<Option<ExprId>> {
        let exprs = &mut self.model.exprs;
        Ok(Some(match (&left.ty, &right.ty, operator) {
            (Type::Int(_), Type::Int(_), _) => self.compare_numbers(node, operator, left, right)?,
            (ours, theirs, Binary::Equal) if alike(ours, theirs) => exprs.equal(left.expr, right.expr),
            // Two columns of a log each have an enumeration of their own.
            (Type::Enum(ours), Type::Enum(_), Binary::Equal) => {
                let names: Vec<_> =
                    self.model.enumerations[*ours].variants.iter().map(|it| it.name.clone()).collect();
                let shared = names.iter().filter_map(|name| {
                    let both = [self.is_variant(right, name)?, self.is_variant(left, name)?];
                    Some(self.model.exprs.all(both))
                });
                let shared: Vec<_> = shared.collect();
                self.model.exprs.any(shared)
            }
            (ours @ Type::Set(_), theirs, _) if alike(ours, theirs) => {
                let within = exprs.binary(Binary::Subset, left.expr, right.expr);
                let differ = exprs.unequal(left.expr, right.expr);
                if operator == Binary::Less { exprs.and(within, differ) } else { within }
            }
            _ => return Ok(None),
        }))
    }

    fn is_variant(&mut self, value: &Typed, name: &str) -> Option<ExprId> {
        let is_bare = |tag: &Tag| self.model.variant(*tag).fields.is_empty();
        let tag = self.names.variant_among(name, std::slice::from_ref(&value.ty)).filter(is_bare)?;
        let variant = self.model.exprs.variant(tag);
        Some(self.model.exprs.equal(value.expr, variant))
    }

    /// Where the term is the word, or a variant of that name.
    fn is_named(&mut self, term: &Term, name: &str) -> ExprId {
        let mut ways: Vec<_> =
            term.words.iter().filter(|(_, word)| word == name).map(|(case, _)| *case).collect();
        for (case, value) in &term.values {
            ways.extend(self.is_variant(value, name).map(|is| self.model.exprs.and(*case, is)));
        }
        self.model.exprs.any(ways)
    }

    pub fn membership(&mut self, element: &'a Node, whole: &'a Node) -> Resolved<Truth> {
        self.enter(whole, &|this, whole| {
            let (conjunction, parts) = match (&whole.kind, &whole.operands[..]) {
                (Kind::Set, [range]) if range.kind == Kind::Infix(Infix::Range) => {
                    return this.membership(element, range);
                }
                (Kind::Infix(Infix::Range), [low, high]) => {
                    let bounds = [(Infix::AtLeast, low), (Infix::AtMost, high)];
                    (
                        true,
                        bounds.map(|(operator, end)| this.comparison(whole, operator, element, end)).into(),
                    )
                }
                (Kind::Set | Kind::Sequence, items) if !items.is_empty() => (
                    false,
                    items.iter().map(|item| this.comparison(whole, Infix::Equal, element, item)).collect(),
                ),
                _ => return this.is_member(element, whole),
            };
            Ok(Truth::join(&mut this.model.exprs, conjunction, &all(parts)?))
        })
    }

    fn is_member(&mut self, element: &'a Node, whole: &'a Node) -> Resolved<Truth> {
        let mut proviso = Proviso::default();
        let collection = self.collection_operand(whole, &mut proviso)?;
        let element = self.operand_like(element, collection.ty.parts()[0], &mut proviso)?;
        let exprs = &mut self.model.exprs;
        let set = match collection.ty {
            Type::Seq { .. } => exprs.unary(Unary::Elements, collection.expr),
            Type::Bag { .. } => exprs.unary(Unary::Support, collection.expr),
            Type::Map { .. } => exprs.unary(Unary::Keys, collection.expr),
            _ => collection.expr,
        };
        let holds = exprs.binary(Binary::Member, element.expr, set);
        Ok(proviso.truth(exprs, holds))
    }
}
