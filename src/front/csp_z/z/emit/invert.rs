//! Equations whose unknowns stand under an operator that can be undone.

use super::solve::Problem;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::z::tables::Eval;
use crate::front::csp_z::z::term::{At, Op, Term};

impl Compiler<'_> {
    /// A relation whose domain, range or size is within nothing is empty.
    pub fn emptied(&mut self, part: &Term, whole: &Term, at: At, problem: &Problem) -> Option<Term> {
        let collection = match part.as_op() {
            Some((Op::Dom | Op::Ran | Op::Card, [collection])) => collection,
            _ => part,
        };
        problem.unknown(collection).filter(|name| !problem.forms[*name].parts().is_empty())?;
        let mut eval = Eval::new(&problem.solved.scope);
        let form = self.speculate(|this| this.val(whole, &mut eval))?.form;
        ((form.is_empty() || form == Form::Int(Range::point(0))) && eval.doubts.is_empty())
            .then(|| at.equal(collection, &at.op(Op::Set, [])))
    }

    /// `pattern = value`, with the pattern's outermost operator undone.
    pub fn invert(&mut self, pattern: &Term, value: &Term, at: At, problem: &mut Problem) -> Option<Term> {
        if problem.solvable(pattern).is_empty() {
            return self.emptied(pattern, value, at, problem);
        }
        let (size, is_seq) = (at.op(Op::Card, [value]), at.op(Op::IsSeq, [value]));
        Some(match pattern.as_op()? {
            (Op::Tuple, parts) => {
                at.all(parts.iter().enumerate().map(|(index, part)| {
                    at.equal(part, &at.op(Op::Field { index, of: parts.len() }, [value]))
                }))
            }
            (Op::Construct(tag), [inner]) => {
                at.all([at.op(Op::Is(*tag), [value]), at.equal(inner, &at.op(Op::Payload(*tag), [value]))])
            }
            (Op::Negate, [inner]) => at.equal(inner, &at.op(Op::Negate, [value])),
            (Op::Add, [known, rest] | [rest, known]) if problem.is_known(known) => {
                at.equal(rest, &at.op(Op::Subtract, [value, known]))
            }
            (Op::Subtract, [rest, known]) if problem.is_known(known) => {
                at.equal(rest, &at.op(Op::Add, [value, known]))
            }
            (Op::Subtract, [known, rest]) if problem.is_known(known) => {
                at.equal(rest, &at.op(Op::Subtract, [known, value]))
            }
            (Op::Set, [only]) => at.all([at.equal(&size, &at.int(1)), at.member(only, value)]),
            (Op::Seq, items) => {
                let item = |(index, item)| at.equal(item, &at.op(Op::Apply, [value, &at.int(index)]));
                at.all(
                    [is_seq, at.equal(&size, &at.int(items.len() as i64))]
                        .into_iter()
                        .chain((1..).zip(items).map(item)),
                )
            }
            (Op::Concat, [first, second]) => {
                let ends = |item: &Term, one, rest: &Term, others| {
                    at.all([
                        is_seq.clone(),
                        at.op(Op::Less, [&at.int(0), &size]),
                        at.equal(item, &at.op(one, [value])),
                        at.equal(rest, &at.op(others, [value])),
                    ])
                };
                let length = |part: &Term| match part.operands(&Op::Seq) {
                    Some(items) => Some(at.int(items.len() as i64)),
                    None => problem.is_known(part).then(|| at.op(Op::Card, [part])),
                };
                let split = match (first.operands(&Op::Seq), second.operands(&Op::Seq)) {
                    (Some([item]), _) => return Some(ends(item, Op::Head, second, Op::Tail)),
                    (_, Some([item])) => return Some(ends(item, Op::Last, first, Op::Front)),
                    _ => length(first)
                        .or_else(|| length(second).map(|length| at.op(Op::Subtract, [&size, &length]))),
                };
                let split = split.unwrap_or_else(|| {
                    let point = self.z.variable("split", at.0);
                    problem.add(&point, Form::INT);
                    point.term()
                });
                let inside = at.member(&split, &at.op(Op::Range, [&at.int(0), &size]));
                at.all([
                    is_seq,
                    inside,
                    at.equal(first, &at.op(Op::Take, [value, &split])),
                    at.equal(second, &at.op(Op::Drop, [value, &split])),
                ])
            }
            _ => return None,
        })
    }
}
