//! Symbolic evaluation of expressions.

use std::rc::Rc;

use foldhash::HashMap;

use super::Scalarizer;
use super::operators::Guarded;
use super::symbol::Symbol;
use crate::ir::core::{Array, ArrayId, Domain, TermId};
use crate::ir::{Binary, Clause, ErrorKind, ErrorSite, Expr, ExprId, FunctionId, Interval, LocalId, Probe};
use crate::ir::{Fold, Shape, TableId, Unary, Value};

/// How deep a recursive function is unrolled.
const MAX_UNROLLING: usize = 200;

/// A recursive function whose arguments can take no more values than this is tabulated instead.
const MAX_TABULATED: usize = 4096;

/// The locals in scope, and the values already worked out under them.
#[derive(Clone, Default)]
pub struct Frame {
    pub locals: Vec<(LocalId, Symbol)>,
    known: HashMap<ExprId, Symbol>,
}

impl Frame {
    pub fn new(locals: Vec<(LocalId, Symbol)>) -> Frame {
        Frame { locals, known: HashMap::default() }
    }

    pub fn with(&self, local: LocalId, value: Symbol) -> Frame {
        Frame::new([&self.locals[..], &[(local, value)]].concat())
    }
}

impl Scalarizer<'_> {
    pub(super) fn test(&mut self, condition: ExprId, frame: &mut Frame) -> TermId {
        let symbol = self.evaluate(condition, frame);
        self.condition(&symbol)
    }

    pub(super) fn evaluate(&mut self, expr: ExprId, frame: &mut Frame) -> Symbol {
        if let Some(known) = frame.known.get(&expr).or_else(|| self.closed.get(&expr)) {
            return known.clone();
        }
        if !self.may_go_on() {
            return Symbol::Undefined;
        }
        let symbol = self.evaluate_afresh(expr, frame);
        let memory = if self.free.of(&self.model.exprs, expr).is_empty() {
            &mut self.closed
        } else {
            &mut frame.known
        };
        memory.insert(expr, symbol.clone());
        symbol
    }

    fn evaluate_all(&mut self, exprs: &[ExprId], frame: &mut Frame) -> Vec<Symbol> {
        exprs.iter().map(|&expr| self.evaluate(expr, frame)).collect()
    }

    fn evaluate_afresh(&mut self, expr: ExprId, frame: &mut Frame) -> Symbol {
        let model = self.model;
        match &model.exprs[expr] {
            Expr::Literal(value) => self.lift(value),
            Expr::Constant(_) | Expr::Values(_) => {
                self.interpreted(self.interpreter.evaluate_closed(expr, &Vec::new()))
            }
            Expr::Variable(variable) => self.variable(*variable),
            Expr::Local(local) => frame
                .locals
                .iter()
                .rfind(|(bound, _)| bound == local)
                .map_or(Symbol::Undefined, |(_, v)| v.clone()),
            Expr::Lookup(table, index) => {
                let index = self.evaluate(*index, frame);
                self.look_up(*table, &index)
            }
            Expr::Call(function, arguments) => {
                let arguments = self.evaluate_all(arguments, frame);
                self.call(*function, arguments)
            }
            Expr::Not(operand) => {
                let operand = self.test(*operand, frame);
                Symbol::Scalar(self.core.terms.not(operand))
            }
            Expr::All(parts) => {
                let parts = self.test_until(false, parts, frame);
                Symbol::Scalar(self.core.terms.all(parts))
            }
            Expr::Any(parts) => {
                let parts = self.test_until(true, parts, frame);
                Symbol::Scalar(self.core.terms.any(parts))
            }
            Expr::Cases { arms, otherwise } => self.cases(arms, *otherwise, frame),
            &Expr::Unary(Unary::Sorted, set)
                if let Expr::Binary(Binary::Range, low, high) = model.exprs[self.unnamed(set)] =>
            {
                let (low, high) = (self.evaluate(low, frame), self.evaluate(high, frame));
                self.ascending(&low, &high)
            }
            Expr::Unary(op, operand) => {
                let operand = self.evaluate(*operand, frame);
                self.unary(*op, &operand)
            }
            Expr::Binary(Binary::Member, element, set) => {
                let element = self.evaluate(*element, frame);
                Symbol::Scalar(self.member(&element, *set, frame))
            }
            Expr::Binary(Binary::Subset, part, set) => {
                let part = self.evaluate(*part, frame);
                Symbol::Scalar(self.subset(&part, *set, frame))
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.evaluate(*left, frame), self.evaluate(*right, frame));
                self.binary(*op, &left, &right)
            }
            Expr::Build(shape, parts) => {
                let parts = self.evaluate_all(parts, frame);
                self.build(*shape, parts)
            }
            Expr::Events(channel, prefix) => {
                let prefix = Symbol::tuple(self.evaluate_all(prefix, frame));
                self.tabulate(&prefix, |this, prefix| {
                    let events = this.interpreter.events(*channel, prefix)?;
                    Ok(Value::set(events.into_iter().map(|event| Value::Event(event.into()))))
                })
                .unwrap_or_else(|| self.refuse_split())
            }
            Expr::Fold { fold, clauses, body } => {
                let (mut bodies, always) = (Vec::new(), self.core.terms.bool(true));
                self.unroll(clauses, *body, always, frame, &mut bodies);
                match self.length_kept(*fold, clauses, frame) {
                    Some(length) => {
                        let items = bodies.into_iter().map(|(_, item)| item).collect();
                        Symbol::Seq { length, items: Rc::new(items) }
                    }
                    None => self.gather(*fold, bodies),
                }
            }
            Expr::Let { local, value, body } => {
                let value = self.evaluate(*value, frame);
                self.evaluate(*body, &mut frame.with(*local, value))
            }
            Expr::Checked { value, .. } => self.evaluate(*value, frame),
            Expr::Probe(probe @ (Probe::End | Probe::Deadlock)) => {
                let finished = self.test(model.machines[self.machine].finished, frame);
                let terms = &mut self.core.terms;
                let (stuck, wanted) =
                    (terms.stuck(), if *probe == Probe::End { finished } else { terms.not(finished) });
                Symbol::Scalar(terms.and(stuck, wanted))
            }
            Expr::Probe(_) => self.refuse("internal error: a probe has no monitor".into()),
        }
    }

    /// The length of the sequence that a fold maps, if it keeps each item in its place.
    fn length_kept(&mut self, fold: Fold, clauses: &[Clause], frame: &mut Frame) -> Option<TermId> {
        let (Fold::Seq, [Clause::Draw { from, .. }, rest @ ..]) = (fold, clauses) else { return None };
        let Symbol::Seq { length, .. } = self.evaluate(*from, frame) else { return None };
        rest.iter().all(|clause| matches!(clause, Clause::Let { .. })).then_some(length)
    }

    /// A fault is left to the check that comes before it.
    fn interpreted(&mut self, result: Result<Value, ErrorSite>) -> Symbol {
        match result {
            Ok(value) => self.lift(&value),
            Err(ErrorSite { kind: ErrorKind::Fault, .. }) => Symbol::Undefined,
            Err(ErrorSite { kind: ErrorKind::Limit, message, .. }) => self.refuse(message),
        }
    }

    fn test_until(&mut self, decisive: bool, parts: &[ExprId], frame: &mut Frame) -> Vec<TermId> {
        let mut terms = Vec::new();
        for &part in parts {
            let term = self.test(part, frame);
            terms.push(term);
            if self.core.terms.as_bool(term) == Some(decisive) {
                break;
            }
        }
        terms
    }

    fn cases(&mut self, arms: &[(ExprId, ExprId)], otherwise: ExprId, frame: &mut Frame) -> Symbol {
        let mut taken = Vec::new();
        let mut last = otherwise;
        for &(condition, value) in arms {
            let condition = self.test(condition, frame);
            match self.core.terms.as_bool(condition) {
                Some(false) => {}
                Some(true) => {
                    last = value;
                    break;
                }
                None => taken.push((condition, self.evaluate(value, frame))),
            }
        }
        taken.push((self.core.terms.bool(true), self.evaluate(last, frame)));
        self.select(taken)
    }

    /// The set that an expression names, behind any constants and checks.
    pub(super) fn unnamed(&self, set: ExprId) -> ExprId {
        match self.model.exprs[set] {
            Expr::Constant(constant) => self.unnamed(self.model.constants[constant].value),
            Expr::Checked { value, .. } => self.unnamed(value),
            _ => set,
        }
    }

    fn member(&mut self, element: &Symbol, set: ExprId, frame: &mut Frame) -> TermId {
        let model = self.model;
        let parts = match &model.exprs[self.unnamed(set)] {
            Expr::Values(ty) => return self.admits(ty, element),
            Expr::Unary(Unary::Subsets, universe) => return self.subset(element, *universe, frame),
            Expr::Binary(Binary::Range, low, high) => {
                let (low, high) = (self.evaluate(*low, frame), self.evaluate(*high, frame));
                let (low, element, high) = (self.number(&low), self.number(element), self.number(&high));
                return self.between(low, element, high);
            }
            Expr::Build(Shape::Set, members) => {
                self.evaluate_all(members, frame).iter().map(|member| self.equal(element, member)).collect()
            }
            _ => {
                let set = self.evaluate(set, frame);
                let matches = self.matching(&set, element);
                matches
                    .into_iter()
                    .map(|(is, entry)| self.core.terms.and(is, entry.weight))
                    .collect::<Vec<_>>()
            }
        };
        self.core.terms.any(parts)
    }

    fn subset(&mut self, part: &Symbol, set: ExprId, frame: &mut Frame) -> TermId {
        let mut parts = Vec::new();
        for (present, element) in self.elements(part) {
            let member = self.member(&element, set, frame);
            parts.push(self.core.terms.implies(present, member));
        }
        self.core.terms.all(parts)
    }

    fn unroll(
        &mut self,
        clauses: &[Clause],
        body: ExprId,
        when: TermId,
        frame: &mut Frame,
        bodies: &mut Guarded,
    ) {
        if self.core.terms.as_bool(when) == Some(false) || !self.may_go_on() {
            return;
        }
        let Some((&clause, rest)) = clauses.split_first() else {
            return bodies.push((when, self.evaluate(body, frame)));
        };
        let symbol = self.evaluate(clause.expr(), frame);
        match clause {
            Clause::Let { local, .. } => {
                self.unroll(rest, body, when, &mut frame.with(local, symbol), bodies)
            }
            Clause::Require { .. } => {
                let condition = self.condition(&symbol);
                let when = self.core.terms.and(when, condition);
                self.unroll(rest, body, when, frame, bodies);
            }
            Clause::Draw { local, .. } => {
                for (present, element) in self.elements(&symbol) {
                    let when = self.core.terms.and(when, present);
                    self.unroll(rest, body, when, &mut frame.with(local, element), bodies);
                }
            }
        }
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Symbol>) -> Symbol {
        let function = &self.model.functions[id];
        let all = Symbol::tuple(arguments.iter().cloned());
        if self.calls.contains(&id) || self.constant_value(&all).is_some() {
            let tabulated = self.tabulate(&all, |this, values| {
                let locals = function.parameters.iter().copied().zip(values.iter().cloned()).collect();
                this.interpreter.evaluate_closed(function.body, &locals)
            });
            if let Some(result) = tabulated {
                return result;
            }
        }
        if self.calls.len() == MAX_UNROLLING {
            return self.refuse(format!("`{}` recurses more than {MAX_UNROLLING} deep", function.name));
        }
        self.calls.push(id);
        let locals = function.parameters.iter().copied().zip(arguments).collect();
        let result = self.evaluate(function.body, &mut Frame::new(locals));
        self.calls.pop();
        result
    }

    /// Computes a result for each value of a tuple of arguments, unless they have too many or some
    /// that may never occur lead to a limit.
    fn tabulate(
        &mut self,
        arguments: &Symbol,
        compute: impl Fn(&Self, &[Value]) -> Result<Value, ErrorSite>,
    ) -> Option<Symbol> {
        let cases = self.split(arguments).filter(|cases| cases.len() <= MAX_TABULATED)?;
        let mut arms = Vec::new();
        for (values, when) in cases {
            let result = compute(self, values.fields());
            if result.as_ref().is_err_and(|error| error.kind == ErrorKind::Limit) {
                return None;
            }
            arms.push((when, self.interpreted(result)));
        }
        Some(self.select(arms))
    }

    fn look_up(&mut self, table: TableId, index: &Symbol) -> Symbol {
        let (entries, index) = (&self.model.tables[table].entries, self.number(index));
        if let Some(index) = self.core.terms.as_constant(index) {
            return entries.get(index as usize).map_or(Symbol::Undefined, |entry| self.lift(entry));
        }
        match self.array(table) {
            Some(array) => {
                Symbol::Scalar(self.core.terms.lookup(array, self.core.arrays[array].domain, index))
            }
            None => {
                let arms = (0..)
                    .zip(entries.iter())
                    .map(|(i, v)| (self.core.terms.is(index, i), self.lift(v)))
                    .collect();
                self.select(arms)
            }
        }
    }

    /// `None` if the table is empty, or its entries are not scalars.
    fn array(&mut self, id: TableId) -> Option<ArrayId> {
        if let Some(&array) = self.arrays.get(&id) {
            return Some(array);
        }
        let table = &self.model.tables[id];
        let Symbol::Scalar(first) = self.lift(table.entries.first()?) else { return None };
        let number = |value: &Value| match value {
            Value::Bool(value) => Some(i64::from(*value)),
            Value::Variant(tag) => Some(tag.index.into()),
            _ => value.as_int(),
        };
        let entries: Vec<i64> = table.entries.iter().map(number).collect::<Option<_>>()?;
        let range = entries.iter().map(|&entry| Interval::point(entry)).reduce(Interval::hull)?;
        let domain = Domain { sort: self.core.terms.domain(first).sort, range };
        let array = self.core.arrays.alloc(Array { name: table.name.clone(), domain, entries });
        self.arrays.insert(id, array);
        Some(array)
    }
}
