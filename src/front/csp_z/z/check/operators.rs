//! The mathematical toolkit: the type of each operator, and its meaning as a term.

use super::{Context, Named};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::latex::ast::{Expr, Ident, Paragraph};
use crate::front::csp_z::types::Ty;
use crate::front::csp_z::z::term::{Arrow, At, Binder, Op, Restriction, Term, Variable};
use crate::source::Span;

impl<'a> Compiler<'a> {
    /// An operator of the toolkit or of the document, with its operands.
    pub(super) fn operator_z(
        &mut self,
        op: &Ident,
        operands: &[&'a Expr],
        relation: bool,
        span: Span,
        cx: &Context,
    ) -> Outcome<(Term, Ty)> {
        let signature = self.signature(&op.text, operands.len()).filter(|_| !self.is_known(&op.text, cx));
        if let Some((parameters, result)) = signature {
            let terms = operands.iter().zip(&parameters).map(|(operand, ty)| self.typed_z(operand, ty, cx));
            let terms = terms.collect::<Outcome<Vec<_>>>()?;
            return Ok((self.meaning_of(&op.text, &terms, &result, At(span)), result));
        }
        if self.is_generic_abbreviation(&op.text, cx) {
            let actuals = operands.iter().map(|operand| self.set(operand, cx)).collect::<Outcome<_>>()?;
            if let Some(Named::Value(term, ty)) = self.named(op, Some(actuals), cx)? {
                return Ok((term, ty));
            }
        }
        let Some(Named::Value(term, ty)) = self.named(op, None, cx)? else {
            return Err(self.unknown_z_name(op, cx));
        };
        let types: Vec<Ty> = operands.iter().map(|_| self.types.fresh()).collect();
        let argument = types.iter().cloned().reduce(Ty::pair).unwrap_or_else(Ty::bool);
        let result = if relation { Ty::bool() } else { self.types.fresh() };
        self.expect_z(
            &ty,
            &if relation { argument.set() } else { argument.relation(result.clone()) },
            op.span,
        )?;
        let terms = operands.iter().zip(&types).map(|(operand, ty)| self.typed_z(operand, ty, cx));
        let argument = Term::op(Op::Tuple, terms.collect::<Outcome<Vec<_>>>()?, span);
        Ok((
            if relation {
                At(span).member(&argument, &term)
            } else {
                At(span).op(Op::Apply, [&term, &argument])
            },
            result,
        ))
    }

    fn is_generic_abbreviation(&self, name: &str, cx: &Context) -> bool {
        let index = Self::visible(cx.place).find_map(|place| self.namespace(place).paragraphs.get(name));
        let paragraph = index.map(|&index| &self.script.paragraphs[index].1);
        matches!(paragraph, Some(Paragraph::Definition { formals, .. }) if !formals.is_empty())
    }

    pub(super) fn is_toolkit_function(&mut self, name: &str) -> bool {
        self.signature(name, 1).is_some()
    }

    /// A name of the toolkit where it is not applied. An operator is then the set of its pairs.
    pub(super) fn toolkit_value(&mut self, name: &Ident) -> Option<(Term, Ty)> {
        let at = At(name.span);
        let all = |form: Form, ty: Ty| Some((at.op(Op::All(form), []), ty.set()));
        match &*name.text {
            r"\nat" => return all(Form::Int(Range::from(0)), Ty::int()),
            r"\nat_1" => return all(Form::Int(Range::from(1)), Ty::int()),
            r"\num" | "Int" => return all(Form::INT, Ty::int()),
            r"\bool" | "Bool" => return all(Form::Bool, Ty::bool()),
            "true" | "True" => return Some((at.all([]), Ty::bool())),
            "false" | "False" => return Some((at.any([]), Ty::bool())),
            r"\emptyset" => return Some((at.op(Op::Set, []), self.types.fresh().set())),
            r"\emptyseq" | r"\nil" => {
                return Some((at.op(Op::Seq, []), Ty::int().relation(self.types.fresh())));
            }
            r"\emptybag" => return Some((at.op(Op::Set, []), self.types.fresh().relation(Ty::int()))),
            _ => {}
        }
        let (parameters, result) = self.signature(&name.text, 2).or_else(|| self.signature(&name.text, 1))?;
        let variable = |ty: &Ty| Variable { ty: Some(ty.clone()), ..self.z.variable("x", name.span) };
        let variables: Vec<Variable> = parameters.iter().map(variable).collect();
        let terms: Vec<Term> = variables.iter().map(Variable::term).collect();
        let (body, tuple) =
            (self.meaning_of(&name.text, &terms, &result, at), Term::op(Op::Tuple, terms, name.span));
        let argument = parameters.into_iter().reduce(Ty::pair)?;
        Some(match result == Ty::bool() {
            true => (Term::bind(Binder::Set, variables, body, tuple, name.span), argument.set()),
            false => (
                Term::bind(
                    Binder::Lambda,
                    variables,
                    at.all([]),
                    at.op(Op::Tuple, [&tuple, &body]),
                    name.span,
                ),
                argument.relation(result),
            ),
        })
    }

    /// The types of an operator's operands, and of its result.
    fn signature(&mut self, name: &str, arity: usize) -> Option<(Vec<Ty>, Ty)> {
        let (x, y, z) = (self.types.fresh(), self.types.fresh(), self.types.fresh());
        let [x, y, z] = [&x, &y, &z].map(|ty| move || ty.clone());
        let (int, bool) = (Ty::int, Ty::bool);
        let (set, relation) = (|| x().set(), || x().relation(y()));
        let (seq, bag, homogeneous) = (|| int().relation(x()), || x().relation(int()), || x().relation(x()));
        let (parameters, result) = match name {
            "-" | "succ" if arity == 1 => (vec![int()], int()),
            "+" | "-" | "*" | r"\div" | r"\mod" => (vec![int(), int()], int()),
            "<" | ">" | r"\leq" | r"\geq" => (vec![int(), int()], bool()),
            "=" | r"\neq" => (vec![x(), x()], bool()),
            r"\in" | r"\notin" => (vec![x(), set()], bool()),
            r"\subseteq" | r"\subset" | r"\supseteq" | r"\supset" => (vec![set(), set()], bool()),
            r"\upto" => (vec![int(), int()], int().set()),
            r"\#" => (vec![set()], int()),
            "min" | "max" => (vec![int().set()], int()),
            r"\cup" | r"\cap" | r"\setminus" | r"\symdiff" => (vec![set(), set()], set()),
            r"\bigcup" | r"\bigcap" => (vec![set().set()], set()),
            r"\power" | r"\power_1" | r"\finset" | r"\finset_1" | "Set" => (vec![set()], set().set()),
            r"\mapsto" => (vec![x(), y()], x().pair(y())),
            "first" => (vec![x().pair(y())], x()),
            "second" => (vec![x().pair(y())], y()),
            _ if name == r"\rel" || arrow(name).is_some() => (vec![set(), y().set()], relation().set()),
            r"\dom" | "dom" => (vec![relation()], set()),
            r"\ran" | "ran" => (vec![relation()], y().set()),
            r"\id" => (vec![set()], homogeneous()),
            r"\comp" => (vec![relation(), y().relation(z())], x().relation(z())),
            r"\circ" => (vec![y().relation(z()), relation()], x().relation(z())),
            r"\dres" | r"\ndres" => (vec![set(), relation()], relation()),
            r"\rres" | r"\nrres" => (vec![relation(), y().set()], relation()),
            r"\inv" => (vec![relation()], y().relation(x())),
            r"\limg" => (vec![relation(), set()], y().set()),
            r"\oplus" => (vec![relation(), relation()], relation()),
            r"\plus" | r"\star" => (vec![homogeneous()], homogeneous()),
            r"\bsup" => (vec![homogeneous(), int()], homogeneous()),
            "iter" => (vec![int()], homogeneous().relation(homogeneous())),
            r"\seq" | r"\seq_1" | r"\iseq" | "Seq" | "seq" => (vec![set()], seq().set()),
            r"\cat" => (vec![seq(), seq()], seq()),
            "head" | "last" => (vec![seq()], x()),
            "tail" | "front" | "rev" | "squash" => (vec![seq()], seq()),
            r"\filter" => (vec![seq(), set()], seq()),
            r"\extract" => (vec![int().set(), seq()], seq()),
            r"\dcat" => (vec![int().relation(seq())], seq()),
            r"\prefix" | r"\suffix" | r"\inseq" | r"\infix" => (vec![seq(), seq()], bool()),
            r"\disjoint" => (vec![y().relation(set())], bool()),
            r"\partition" => (vec![y().relation(set()), set()], bool()),
            r"\bag" => (vec![set()], bag().set()),
            "count" => (vec![bag()], bag()),
            r"\bcount" => (vec![bag(), x()], int()),
            r"\otimes" => (vec![int(), bag()], bag()),
            r"\inbag" => (vec![x(), bag()], bool()),
            r"\subbageq" => (vec![bag(), bag()], bool()),
            r"\uplus" | r"\uminus" => (vec![bag(), bag()], bag()),
            "items" => (vec![seq()], bag()),
            _ => return None,
        };
        (parameters.len() == arity).then_some((parameters, result))
    }

    fn meaning_of(&mut self, name: &str, operands: &[Term], result: &Ty, at: At) -> Term {
        if let Some(op) = primitive(name, operands.len()) {
            return Term::op(op, operands.iter().cloned(), at.0);
        }
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let variable = self.z.variable("x", at.0);
        let (x, empty) = (&variable.term(), &at.op(Op::Set, []));
        let restrict =
            |side, keep, relation, set| at.op(Op::Restrict(Restriction { side, keep }), [relation, set]);
        match name {
            ">" => at.op(Op::Less, [b, a]),
            r"\geq" => at.op(Op::AtMost, [b, a]),
            r"\neq" => at.not(&at.equal(a, b)),
            r"\notin" => at.not(&at.member(a, b)),
            r"\supseteq" => at.op(Op::Subset, [b, a]),
            r"\subset" => at.all([at.op(Op::Subset, [a, b]), at.not(&at.op(Op::Subset, [b, a]))]),
            r"\supset" => at.all([at.op(Op::Subset, [b, a]), at.not(&at.op(Op::Subset, [a, b]))]),
            "succ" => at.op(Op::Add, [a, &at.int(1)]),
            r"\symdiff" => at.op(Op::Union, [&at.op(Op::Difference, [a, b]), &at.op(Op::Difference, [b, a])]),
            r"\power_1" | r"\finset_1" => {
                at.filter(&variable, &at.op(Op::Power, [a]), at.not(&at.equal(x, empty)))
            }
            r"\seq_1" => at.filter(&variable, &at.op(Op::Seqs, [a]), at.not(&at.equal(x, empty))),
            r"\iseq" => at.filter(
                &variable,
                &at.op(Op::Seqs, [a]),
                at.equal(&at.op(Op::Card, [&at.op(Op::Ran, [x])]), &at.op(Op::Card, [x])),
            ),
            r"\rel" => at.op(Op::Power, [&at.op(Op::Product, [a, b])]),
            r"\circ" => at.op(Op::Compose, [b, a]),
            r"\dres" | r"\ndres" => restrict(0, name == r"\dres", b, a),
            r"\rres" | r"\nrres" => restrict(1, name == r"\rres", a, b),
            r"\extract" => at.op(Op::Squash, [&restrict(0, true, b, a)]),
            r"\star" => at.op(Op::Union, [&self.identity_of(result, at), &at.op(Op::Closure, [a])]),
            r"\bsup" => iterated(a, b, &self.identity_of(result, at), at),
            "iter" => {
                let Ty::Is(_, pairs) = result else { return empty.clone() };
                let Ty::Is(_, sides) = &pairs[0] else { return empty.clone() };
                let identity = self.identity_of(&sides[0], at);
                at.bind(
                    Binder::Lambda,
                    &variable,
                    at.all([]),
                    at.op(Op::Tuple, [x, &iterated(x, a, &identity, at)]),
                )
            }
            r"\disjoint" => self.disjoint(a, at),
            r"\partition" => {
                at.all([self.disjoint(a, at), at.equal(&at.op(Op::UnionAll, [&at.op(Op::Ran, [a])]), b)])
            }
            _ => self.on_bags(name, a, b, &variable, at),
        }
    }

    /// The identity on all that a relation of this type could relate.
    fn identity_of(&self, relation: &Ty, at: At) -> Term {
        let mut ty = relation.clone();
        for _ in 0..2 {
            ty = if let Ty::Is(_, parts) = self.types.head(&ty) { parts[0].clone() } else { ty };
        }
        at.op(Op::Identity, [&at.op(Op::Carrier(ty), [])])
    }

    fn disjoint(&mut self, family: &Term, at: At) -> Term {
        let variables = vec![self.z.variable("p", at.0), self.z.variable("q", at.0)];
        let (p, q) = (&variables[0].term(), &variables[1].term());
        let distinct = at.all([at.member(p, family), at.member(q, family), at.not(&at.equal(p, q))]);
        let shared = at.op(Op::Intersection, [&at.side(p, 1), &at.side(q, 1)]);
        Term::bind(Binder::Forall, variables, distinct, at.equal(&shared, &at.op(Op::Set, [])), at.0)
    }

    /// A bag is a function to the positive integers.
    fn on_bags(&mut self, name: &str, a: &Term, b: &Term, variable: &Variable, at: At) -> Term {
        let (x, dom) = (&variable.term(), |bag| at.op(Op::Dom, [bag]));
        let count = |bag, member| {
            at.op(Op::If, [&at.member(member, &dom(bag)), &at.op(Op::Apply, [bag, member]), &at.int(0)])
        };
        let positive = |members: Term, count: Term| {
            let condition = at.all([at.member(x, &members), at.op(Op::Less, [&at.int(0), &count])]);
            at.bind(Binder::Lambda, variable, condition, at.op(Op::Tuple, [x, &count]))
        };
        match name {
            r"\bag" => {
                at.op(Op::Functions(Arrow::default()), [a, &at.op(Op::All(Form::Int(Range::from(1))), [])])
            }
            "count" => at.bind(Binder::Lambda, variable, at.all([]), at.op(Op::Tuple, [x, &count(a, x)])),
            r"\bcount" => count(a, b),
            r"\inbag" => at.member(a, &dom(b)),
            r"\subbageq" => at.bind(
                Binder::Forall,
                variable,
                at.member(x, &dom(a)),
                at.op(Op::AtMost, [&count(a, x), &count(b, x)]),
            ),
            r"\uplus" => at.lambda(
                variable,
                &at.op(Op::Union, [&dom(a), &dom(b)]),
                &at.op(Op::Add, [&count(a, x), &count(b, x)]),
            ),
            r"\uminus" => positive(dom(a), at.op(Op::Subtract, [&count(a, x), &count(b, x)])),
            r"\otimes" => positive(dom(b), at.op(Op::Multiply, [a, &count(b, x)])),
            _ => self.bag_of(a),
        }
    }

    pub(super) fn bag_of(&mut self, sequence: &Term) -> Term {
        let (at, variable) = (At(sequence.span), self.z.variable("x", sequence.span));
        match sequence.operands(&Op::Seq) {
            Some([]) => at.op(Op::Set, []),
            Some([only]) => at.op(Op::Set, [&at.op(Op::Tuple, [only, &at.int(1)])]),
            _ => {
                let copies = at.op(Op::Filter, [sequence, &at.op(Op::Set, [&variable.term()])]);
                at.lambda(&variable, &at.op(Op::Ran, [sequence]), &at.op(Op::Card, [&copies]))
            }
        }
    }
}

fn iterated(relation: &Term, times: &Term, identity: &Term, at: At) -> Term {
    let forwards = at.op(Op::Iterate, [times, relation]);
    if matches!(times.as_op(), Some((Op::Int(1..), _))) {
        return forwards;
    }
    let backwards = at.op(Op::Iterate, [&at.op(Op::Negate, [times]), &at.op(Op::Inverse, [relation])]);
    let others = at.op(Op::If, [&at.equal(times, &at.int(0)), identity, &backwards]);
    at.op(Op::If, [&at.op(Op::Less, [&at.int(0), times]), &forwards, &others])
}

fn arrow(name: &str) -> Option<Arrow> {
    let (total, injective, surjective) = match name {
        r"\pfun" | r"\ffun" => (false, false, false),
        r"\fun" => (true, false, false),
        r"\pinj" | r"\finj" => (false, true, false),
        r"\inj" => (true, true, false),
        r"\psurj" => (false, false, true),
        r"\surj" => (true, false, true),
        r"\bij" => (true, true, true),
        _ => return None,
    };
    Some(Arrow { total, injective, surjective })
}

/// The operators that are terms as they stand.
#[rustfmt::skip]
fn primitive(name: &str, arity: usize) -> Option<Op> {
    Some(match name {
        "-" if arity == 1 => Op::Negate,
        "+" => Op::Add, "-" => Op::Subtract, "*" => Op::Multiply, r"\div" => Op::Divide,
        r"\mod" => Op::Modulo, "<" => Op::Less, r"\leq" => Op::AtMost, "=" => Op::Equal, r"\in" => Op::In,
        r"\subseteq" => Op::Subset, r"\upto" => Op::Range, r"\#" => Op::Card, "min" => Op::Min,
        "max" => Op::Max, r"\cup" => Op::Union, r"\cap" => Op::Intersection, r"\setminus" => Op::Difference,
        r"\bigcup" => Op::UnionAll, r"\bigcap" => Op::IntersectionAll,
        r"\power" | r"\finset" | "Set" => Op::Power, r"\mapsto" => Op::Tuple,
        "first" => Op::Field { index: 0, of: 2 }, "second" => Op::Field { index: 1, of: 2 },
        r"\dom" | "dom" => Op::Dom, r"\ran" | "ran" => Op::Ran, r"\id" => Op::Identity, r"\comp" => Op::Compose,
        r"\inv" => Op::Inverse, r"\limg" => Op::Image, r"\oplus" => Op::Override, r"\plus" => Op::Closure,
        r"\seq" | "Seq" | "seq" => Op::Seqs, r"\cat" => Op::Concat, "head" => Op::Head, "last" => Op::Last,
        "tail" => Op::Tail, "front" => Op::Front, "rev" => Op::Reverse, "squash" => Op::Squash,
        r"\filter" => Op::Filter, r"\dcat" => Op::Join, r"\prefix" => Op::Prefix, r"\suffix" => Op::Suffix,
        r"\inseq" | r"\infix" => Op::Infix,
        _ => return arrow(name).map(Op::Functions),
    })
}
