//! The operators on sets, relations and sequences, each on the ways in which its operands may be held.

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder, Range};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::z::tables::{Eval, Val};
use crate::front::csp_z::z::term::{At, Binder, Kind, Op, Restriction, Term};
use crate::ir::{Binary, Clause, Expr, ExprId, Fold, Shape, Unary};

impl Compiler<'_> {
    pub fn collection_value(
        &mut self,
        term: &Term,
        op: &Op,
        operands: &[Term],
        eval: &mut Eval,
    ) -> Outcome<Val> {
        if let Some(comprehension) = self.as_comprehension(op, operands, At(term.span))? {
            return self.val(&comprehension, eval);
        }
        Ok(match (op, operands) {
            (Op::All(_) | Op::Carrier(_) | Op::Functions(_) | Op::Seqs, _) => self.listed(term, eval)?,
            (Op::Sum(id), _) => Val::new(self.members(*id)?.set, Form::Enum(*id).set()),
            (Op::Set | Op::Seq, _) => {
                let items = self.vals(operands, eval)?;
                let (items, form) = self.alike(&items);
                let form = match (op, operands) {
                    (Op::Seq, _) => form.seq(u32::try_from(items.len()).ok()),
                    (_, [only]) if only.operands(&Op::Tuple).is_some_and(|sides| sides.len() == 2) => {
                        Form::function(Holder::Pairs, form.field(0), form.field(1))
                    }
                    _ => form.set(),
                };
                Val::new(
                    self.model.exprs.build(if *op == Op::Seq { Shape::Seq } else { Shape::Set }, items),
                    form,
                )
            }
            (Op::Range, [low, high]) => {
                let (low, high) = (self.val(low, eval)?, self.val(high, eval)?);
                let range =
                    Range::new(low.form.range().low, high.form.range().high.max(low.form.range().low));
                Val::new(self.binary(Binary::Range, low.expr, high.expr), Form::Int(range).set())
            }
            (Op::Card, [set]) => self.val(set, eval).map(|set| self.size(&set))?,
            (Op::Dom | Op::Ran, [relation]) => self
                .val(relation, eval)
                .map(|relation| self.side_of(&relation, usize::from(*op == Op::Ran)))?,
            (Op::Restrict(restriction), [relation, set]) => {
                let (relation, set) = (self.val(relation, eval)?, self.val(set, eval)?);
                self.restricted(&relation, &set, *restriction)
            }
            (Op::Override, [old, new]) => {
                let (old, new) = (self.val(old, eval)?, self.val(new, eval)?);
                self.overridden(&old, &new)
            }
            (
                Op::Concat
                | Op::Head
                | Op::Tail
                | Op::Last
                | Op::Front
                | Op::Reverse
                | Op::Filter
                | Op::Squash
                | Op::Join
                | Op::Take
                | Op::Drop,
                _,
            ) => self.on_sequence(term, op, operands, eval)?,
            _ => {
                let values = self.vals(operands, eval)?;
                self.on_sets(term, op, &values, eval)
            }
        })
    }

    /// An operator with an operand that need not be listed, as a comprehension that only tests it.
    fn as_comprehension(&mut self, op: &Op, operands: &[Term], at: At) -> Outcome<Option<Term>> {
        let each = self.z.variable("x", at.0);
        let x = &each.term();
        Ok(match (op, operands) {
            (Op::Intersection, [left, right]) if self.is_symbolic(left)? || self.is_symbolic(right)? => {
                Some(at.filter(&each, left, at.member(x, right)))
            }
            (Op::Difference, [kept, dropped]) if self.is_symbolic(dropped)? => {
                Some(at.filter(&each, kept, at.not(&at.member(x, dropped))))
            }
            (Op::Restrict(Restriction { side, keep }), [relation, set]) if self.is_symbolic(set)? => {
                let member = at.member(&at.side(x, *side), set);
                Some(at.filter(&each, relation, if *keep { member } else { at.not(&member) }))
            }
            (Op::Image | Op::Restrict(Restriction { side: 0, keep: true }), [relation, set])
                if self.is_symbolic(relation)? || self.is_symbolic(set)? =>
            {
                let other = self.z.variable("y", at.0);
                let pair = at.op(Op::Tuple, [x, &other.term()]);
                let (condition, body) = (
                    at.all([at.member(x, set), at.member(&pair, relation)]),
                    if *op == Op::Image { other.term() } else { pair },
                );
                Some(Term::bind(Binder::Set, vec![each, other], condition, body, at.0))
            }
            (Op::Dom | Op::Ran, [relation]) => match &self.unfolded(relation)?.kind {
                Kind::Bind(Binder::Lambda, variables, condition, pair) => {
                    pair.operands(&Op::Tuple).map(|sides| {
                        Term::bind(
                            Binder::Set,
                            variables.clone(),
                            condition.clone(),
                            sides[usize::from(*op == Op::Ran)].clone(),
                            at.0,
                        )
                    })
                }
                _ => None,
            },
            _ => None,
        })
    }

    pub fn size(&mut self, collection: &Val) -> Val {
        let form = &collection.form;
        let (expr, most) = match form {
            _ if form.is_empty() => (self.model.exprs.int(0), Some(0)),
            Form::Seq(_, longest) => (self.unary(Unary::Length, collection.expr), longest.map(u64::from)),
            Form::Function(holder, key, _) => {
                let set = if *holder == Holder::Map {
                    self.unary(Unary::Keys, collection.expr)
                } else {
                    collection.expr
                };
                (self.unary(Unary::Card, set), key.count(&self.model))
            }
            _ => (self.unary(Unary::Card, collection.expr), form.element().count(&self.model)),
        };
        Val::new(
            expr,
            Form::Int(Range::new(
                0,
                most.and_then(|most| i64::try_from(most).ok()).unwrap_or(Range::ALL.high),
            )),
        )
    }

    /// The domain, for side 0, or the range.
    pub fn side_of(&mut self, relation: &Val, side: usize) -> Val {
        let expr = match (&relation.form, side) {
            (form, _) if form.is_empty() => return self.empty(&Form::Nothing),
            (Form::Seq(..), 0) => {
                let (one, length) = (self.model.exprs.int(1), self.unary(Unary::Length, relation.expr));
                self.binary(Binary::Range, one, length)
            }
            (Form::Seq(..), _) => self.unary(Unary::Elements, relation.expr),
            (Form::Function(Holder::Map, ..), 0) => self.unary(Unary::Keys, relation.expr),
            (Form::Function(Holder::Map, ..), _) => {
                let mut clauses = Vec::new();
                let (_, value) = self.draw_entry(relation, &mut clauses);
                self.model.exprs.fold(Fold::Set, clauses, value.expr)
            }
            _ => self.tool(if side == 0 { Tool::Dom } else { Tool::Ran }, &[relation.expr]),
        };
        Val::new(expr, relation.form.element().field(side).set())
    }

    fn restricted(&mut self, relation: &Val, set: &Val, Restriction { side, keep }: Restriction) -> Val {
        if let (Form::Seq(..), Expr::Binary(Binary::Range, low, high), 0, true) =
            (&relation.form, &self.model.exprs[set.expr], side, keep)
            && self.model.exprs.as_int(*low) == Some(1)
        {
            let arguments = [relation.expr, *high];
            return Val::new(
                self.tool(Tool::Take, &arguments),
                relation.form.narrowed(&set.form.element().pair(Form::Nothing).set()),
            );
        }
        if let Form::Function(Holder::Map, ..) = relation.form {
            let mut clauses = Vec::new();
            let entry: [Val; 2] = self.draw_entry(relation, &mut clauses).into();
            let (tested, set) = self.alike_members(&entry[side], set);
            if let (Expr::Build(Shape::Set, keys), 0, false) = (&self.model.exprs[set.expr], side, keep)
                && let ([key], true) = (&keys[..], tested.expr == entry[0].expr)
            {
                let key = *key;
                return Val::new(self.binary(Binary::Remove, relation.expr, key), relation.form.clone());
            }
            let member = self.binary(Binary::Member, tested.expr, set.expr);
            clauses.push(Clause::require(if keep { member } else { self.model.exprs.not(member) }));
            let pair = self.tuple(entry.into());
            return Val::new(self.model.exprs.fold(Fold::Map, clauses, pair.expr), relation.form.clone());
        }
        let (pairs, set) = self.along(relation, side, set);
        let expr = match (side, keep) {
            (0, _) => self.tool(if keep { Tool::KeepDomain } else { Tool::DropDomain }, &[set, pairs.expr]),
            _ => self.tool(if keep { Tool::KeepRange } else { Tool::DropRange }, &[pairs.expr, set]),
        };
        Val::new(expr, relation_form(pairs.form.element(), relation.form.is_function()))
    }

    /// A relation as a set, and a set whose members are held as one of its sides is.
    fn along(&mut self, relation: &Val, side: usize, set: &Val) -> (Val, ExprId) {
        let (pairs, set) = (self.as_set(relation), self.as_set(set));
        let shared = pairs.form.element().field(side).join(&set.form.element());
        let mut sides = vec![Form::Nothing; 2];
        sides[side] = shared.clone();
        (self.convert(&pairs, &Form::Tuple(sides).set()).1, self.convert(&set, &shared.set()).1.expr)
    }

    fn overridden(&mut self, old: &Val, new: &Val) -> Val {
        let (pair, functions) =
            (old.form.element().join(&new.form.element()), old.form.is_function() && new.form.is_function());
        let as_maps = functions && matches!(old.form, Form::Function(Holder::Map, ..));
        let form = if as_maps {
            Form::function(Holder::Map, pair.field(0), pair.field(1))
        } else {
            relation_form(pair, functions)
        };
        let [old, new] = [old, new].map(|side| self.convert(side, &form).1.expr);
        Val::new(
            if as_maps {
                self.binary(Binary::Override, old, new)
            } else {
                self.tool(Tool::Override, &[old, new])
            },
            form,
        )
    }

    /// A term's value held as `form` is, and what must be true for that.
    pub fn val_as(&mut self, term: &Term, form: &Form, eval: &mut Eval) -> Outcome<(ExprId, Val)> {
        let value = match (form, term.operands(&Op::Union)) {
            (Form::Function(Holder::Map, ..), Some([old, new])) => {
                // The union of two functions that agree is an override, which a map does without its pairs.
                let ((first, old), (second, new)) =
                    (self.val_as(old, form, eval)?, self.val_as(new, form, eval)?);
                let mut clauses = Vec::new();
                let ((key, value), keys) =
                    (self.draw_entry(&new, &mut clauses), self.unary(Unary::Keys, old.expr));
                let (shared, before) = (
                    self.binary(Binary::Member, key.expr, keys),
                    self.binary(Binary::Get, old.expr, key.expr),
                );
                let same = self.model.exprs.equal(before, value.expr);
                let agree = self.model.exprs.implies(shared, same);
                let agree = self.every(&clauses, agree);
                return Ok((self.model.exprs.all([first, second, agree]), self.overridden(&old, &new)));
            }
            _ => self.val(term, eval)?,
        };
        Ok(self.convert(&value, form))
    }

    fn on_sets(&mut self, term: &Term, op: &Op, values: &[Val], eval: &mut Eval) -> Val {
        let sets: Vec<Val> = values.iter().map(|value| self.as_set(value)).collect();
        let (first, last) = (&sets[0], &sets[sets.len() - 1]);
        let member = last.form.element();
        match op {
            Op::Union | Op::Intersection | Op::Difference => {
                let (sides, form) = self.alike(&sets);
                let part =
                    relation_form(self.convert(first, &form).1.form.element(), values[0].form.is_function());
                match op {
                    Op::Union => Val::new(self.binary(Binary::Union, sides[0], sides[1]), form),
                    Op::Intersection => Val::new(self.binary(Binary::Intersection, sides[0], sides[1]), part),
                    _ => Val::new(self.binary(Binary::Difference, sides[0], sides[1]), part),
                }
            }
            Op::Min | Op::Max => {
                self.need_members(Unary::Card, first.expr, "is taken of an empty set", term, eval);
                Val::new(
                    self.unary(if *op == Op::Min { Unary::Least } else { Unary::Greatest }, first.expr),
                    Form::Int(member.range()),
                )
            }
            Op::UnionAll | Op::IntersectionAll => {
                let sets = self.convert(first, &Form::Nothing.set().set()).1;
                let form = sets.form.element().element().set();
                if *op == Op::UnionAll {
                    return Val::new(self.unary(Unary::Flatten, sets.expr), form);
                }
                self.need_members(Unary::Card, sets.expr, "is the intersection of no sets", term, eval);
                Val::new(self.tool(Tool::Intersect, &[sets.expr]), form)
            }
            Op::Power => Val::new(self.unary(Unary::Subsets, first.expr), first.form.clone().set()),
            Op::Product => {
                let mut clauses = Vec::new();
                let parts = sets
                    .iter()
                    .map(|set| self.draw_z("x", set.expr, &set.form.element(), &mut clauses))
                    .collect();
                let tuple = self.tuple(parts);
                Val::new(self.model.exprs.fold(Fold::Set, clauses, tuple.expr), tuple.form.set())
            }
            Op::Identity => Val::new(
                self.tool(Tool::Identity, &[first.expr]),
                relation_form(member.clone().pair(member), true),
            ),
            Op::Inverse => {
                Val::new(self.tool(Tool::Inverse, &[first.expr]), member.field(1).pair(member.field(0)).set())
            }
            Op::Image => {
                let (pairs, set) = self.along(first, 0, last);
                Val::new(self.tool(Tool::Image, &[pairs.expr, set]), pairs.form.element().field(1).set())
            }
            Op::Compose => {
                let middle = first.form.element().field(1).join(&member.field(0));
                let before = self.convert(first, &Form::Nothing.pair(middle.clone()).set()).1.expr;
                let after = self.convert(last, &middle.pair(Form::Nothing).set()).1.expr;
                let form = relation_form(
                    first.form.element().field(0).pair(member.field(1)),
                    values.iter().all(|value| value.form.is_function()),
                );
                Val::new(self.tool(Tool::Compose, &[before, after]), form)
            }
            _ => {
                let point = member.field(0).join(&member.field(1));
                let form = point.clone().pair(point).set();
                let relation = self.convert(last, &form).1.expr;
                Val::new(
                    if *op == Op::Closure {
                        self.tool(Tool::Closure, &[relation])
                    } else {
                        self.tool(Tool::Iterate, &[values[0].expr, relation])
                    },
                    form,
                )
            }
        }
    }

    fn need_members(
        &mut self,
        measure: Unary,
        collection: ExprId,
        problem: &str,
        term: &Term,
        eval: &mut Eval,
    ) {
        let defined = self.is_not_empty(measure, collection);
        self.need(defined, problem, term.span, eval);
    }

    pub fn sequence(&mut self, term: &Term, eval: &mut Eval) -> Outcome<Val> {
        self.held(term, &Form::Nothing.seq(None), eval)
    }

    fn on_sequence(&mut self, term: &Term, op: &Op, operands: &[Term], eval: &mut Eval) -> Outcome<Val> {
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        if *op == Op::Squash {
            let function =
                self.held(first, &Form::function(Holder::Pairs, Form::Nothing, Form::Nothing), eval)?;
            let longest = u32::try_from(self.size(&function).form.range().high).ok();
            return Ok(Val::new(
                self.tool(Tool::Squash, &[function.expr]),
                function.form.element().field(1).seq(longest),
            ));
        }
        let items = if *op == Op::Join {
            self.held(first, &Form::Nothing.seq(None).seq(None), eval)?
        } else {
            self.sequence(first, eval)?
        };
        let (item, longest) = (items.form.element().field(1), longest(&items.form));
        if matches!(op, Op::Head | Op::Tail | Op::Last | Op::Front) {
            self.need_members(Unary::Length, items.expr, "is taken of an empty sequence", term, eval);
        }
        // A form with no room would forget what its items are.
        let shorter = item.clone().seq(longest.map(|longest| longest.saturating_sub(1).max(1)));
        Ok(match op {
            Op::Head => Val::new(self.unary(Unary::Head, items.expr), item),
            Op::Last => Val::new(self.tool(Tool::Last, &[items.expr]), item),
            Op::Tail => Val::new(self.unary(Unary::Tail, items.expr), shorter),
            Op::Front => Val::new(self.tool(Tool::Front, &[items.expr]), shorter),
            Op::Reverse => Val::new(self.tool(Tool::Reverse, &[items.expr]), items.form),
            Op::Join => {
                let longest =
                    longest.zip(self::longest(&item)).and_then(|(count, each)| count.checked_mul(each));
                Val::new(self.tool(Tool::Join, &[items.expr]), item.element().field(1).seq(longest))
            }
            Op::Take | Op::Drop => {
                let count = self.val(last, eval)?.expr;
                Val::new(
                    self.tool(if *op == Op::Take { Tool::Take } else { Tool::Drop }, &[items.expr, count]),
                    items.form,
                )
            }
            Op::Filter => {
                let (set, mut clauses) = (self.val(last, eval)?, Vec::new());
                let each = self.draw_z("x", items.expr, &item, &mut clauses);
                let (tested, set) = self.alike_members(&each, &set);
                clauses.push(Clause::require(self.binary(Binary::Member, tested.expr, set.expr)));
                Val::new(self.model.exprs.fold(Fold::Seq, clauses, each.expr), items.form)
            }
            _ => {
                let more = self.sequence(last, eval)?;
                let longest = longest
                    .zip(self::longest(&more.form))
                    .and_then(|(first, second)| first.checked_add(second));
                let (sides, form) = self.alike(&[items, more]);
                Val::new(
                    self.binary(Binary::Concat, sides[0], sides[1]),
                    form.element().field(1).seq(longest),
                )
            }
        })
    }
}

fn longest(form: &Form) -> Option<u32> {
    if let Form::Seq(_, longest) = form { *longest } else { None }
}

/// The form of a set of these pairs.
fn relation_form(pair: Form, is_function: bool) -> Form {
    match &pair {
        Form::Tuple(_) if is_function => Form::function(Holder::Pairs, pair.field(0), pair.field(1)),
        _ => pair.set(),
    }
}
