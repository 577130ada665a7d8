//! Expressions.

use super::Printer;
use super::code::{Code, Item, Level};
use super::values::{blanks, length, range};
use crate::ir::{Binary, Clause, Expr, ExprId, Fold, FunctionId, LocalId, Probe, Shape, Type, Unary};

/// What a list of statements draws from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Drawn {
    Sets,
    Sequences,
}

impl Printer<'_> {
    pub(super) fn exprs(&mut self, exprs: &[ExprId]) -> Vec<Code> {
        exprs.iter().map(|&expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, id: ExprId) -> Code {
        self.shared(id).unwrap_or_else(|| self.written_out(id))
    }

    pub(super) fn local(&self, local: LocalId) -> Code {
        let bound = self.locals.iter().rfind(|(bound, _)| *bound == local);
        bound.map_or_else(|| "_".into(), |(_, name)| name.clone())
    }

    pub(super) fn written_out(&mut self, id: ExprId) -> Code {
        let model = self.model;
        match &model.exprs[id] {
            Expr::Literal(value) => self.value(value),
            Expr::Constant(constant) => self.names.constants[constant].as_str().into(),
            Expr::Variable(variable) => self.view.read(*variable),
            Expr::Local(local) => self.local(*local),
            Expr::Lookup(table, index) => {
                let index = self.expr(*index);
                self.lookup(*table, index)
            }
            Expr::Call(function, arguments) => {
                let arguments = self.exprs(arguments);
                if model.functions[*function].toolkit {
                    return self.helper(&model.functions[*function].name, arguments);
                }
                self.functions.insert(*function);
                Code::call(&self.names.functions[function], arguments)
            }
            Expr::Not(operand)
                if let Expr::Binary(op @ (Binary::Less | Binary::AtMost), left, right) =
                    model.exprs[*operand] =>
            {
                self.binary(if op == Binary::Less { Binary::AtMost } else { Binary::Less }, right, left)
            }
            Expr::Not(operand) => self.expr(*operand).negated(),
            Expr::All(parts) => Code::all(self.exprs(parts)),
            Expr::Any(parts) => Code::any(self.exprs(parts)),
            Expr::Cases { arms, otherwise } => {
                let arms =
                    arms.iter().map(|&(condition, value)| (self.expr(condition), self.expr(value))).collect();
                Code::cases(arms, self.expr(*otherwise))
            }
            _ if let Some(productions) = self.productions(id) => Code::list("{| ", productions, " |}"),
            Expr::Events(..) => Code::set([]),
            Expr::Unary(op, operand) => self.unary(*op, *operand),
            Expr::Binary(op, left, right) => self.binary(*op, *left, *right),
            Expr::Build(shape, parts) => {
                let parts = self.exprs(parts);
                match shape {
                    Shape::Tuple => Code::tuple(parts),
                    Shape::Variant(tag) => Code::dotted(&self.names.variants[tag], parts),
                    Shape::Event(channel) => Code::dotted(&self.names.channels[channel], parts),
                    Shape::Set => Code::set(parts),
                    Shape::Seq => Code::seq(parts),
                    Shape::Bag | Shape::Map if parts.is_empty() => "emptyMap".into(),
                    Shape::Bag => self.helper("bag", [Code::seq(parts)]),
                    Shape::Map => Code::call("mapFromList", [Code::seq(parts)]),
                }
            }
            Expr::Values(ty) => self.values(ty),
            Expr::Fold { fold, clauses, body } => self.scoped(|this| this.fold(*fold, clauses, *body)),
            Expr::Let { local, value, body } => self.with(*local, *value, |this| this.expr(*body)),
            Expr::Checked { condition, value, .. } if self.fails_by_itself(*condition, *value) => {
                self.expr(*value)
            }
            Expr::Checked { condition, error, value } => {
                let is_plain = |c: &char| (c.is_ascii_graphic() || *c == ' ') && !matches!(c, '"' | '\\');
                let message: String =
                    deunicode::deunicode(&model.errors[*error].message).chars().filter(is_plain).collect();
                let failure = Code::from(format!("error(\"{message}\")"));
                if model.exprs.as_bool(*condition) == Some(false) {
                    return failure;
                }
                Code::if_else(self.expr(*condition), self.expr(*value), failure)
            }
            Expr::Probe(probe) => self.view.has_stopped(matches!(probe, Probe::End)),
        }
    }

    /// `let local = value within …`
    pub(super) fn with(
        &mut self,
        local: LocalId,
        value: ExprId,
        body: impl FnOnce(&mut Self) -> Code,
    ) -> Code {
        self.scoped(|this| {
            // A `let` is recursive, so its name is taken before its value is written.
            let name = this.names.bind(&this.model.locals[local].name);
            let definition = Item::define(&name, [], this.expr(value));
            this.locals.push((local, name.into()));
            Code::let_in(vec![definition], body(this))
        })
    }

    pub(super) fn bind(&mut self, local: LocalId) -> Code {
        let name = Code::from(self.names.bind(&self.model.locals[local].name));
        self.locals.push((local, name.clone()));
        name
    }

    pub(super) fn bind_all(&mut self, locals: &[LocalId]) -> Vec<Code> {
        locals.iter().map(|&local| self.bind(local)).collect()
    }

    /// Forgets the names that `write` binds.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, locals) = (self.names.mark(), self.locals.len());
        let result = write(self);
        self.names.release(mark);
        self.locals.truncate(locals);
        result
    }

    pub(super) fn function(&mut self, id: FunctionId, name: &str) -> Item {
        let function = &self.model.functions[id];
        self.scoped(|this| Item::define(name, this.bind_all(&function.parameters), this.expr(function.body)))
    }

    /// Leaves the clauses' locals bound.
    pub(super) fn statements(&mut self, clauses: &[Clause], drawn: Drawn, arrow: &str) -> Vec<Code> {
        let mut statements = Vec::new();
        for &clause in clauses {
            let code = self.expr(clause.expr());
            let (local, source) = match clause {
                Clause::Require { condition, .. } => {
                    let is_idle = self.model.exprs.as_bool(condition) == Some(true)
                        || matches!(&code, Code::Text(_, word) if word == "true");
                    statements.extend((!is_idle).then(|| code.at_least(Level::Or)));
                    continue;
                }
                Clause::Let { local, .. } if code.is_word() => {
                    self.locals.push((local, code));
                    continue;
                }
                Clause::Let { local, .. } if drawn == Drawn::Sets => (local, Code::set([code])),
                Clause::Let { local, .. } => (local, Code::seq([code])),
                Clause::Draw { local, from } => match (self.typer.type_of(from), drawn) {
                    (Ok(Type::Seq { .. }), Drawn::Sets) => (local, Code::call("set", [code])),
                    (Ok(Type::Set(_)), Drawn::Sequences) => (local, Code::call("seq", [code])),
                    _ => (local, code),
                },
            };
            statements.push(Code::generator(self.bind(local), arrow, source));
        }
        statements
    }

    fn fold(&mut self, fold: Fold, clauses: &[Clause], body: ExprId) -> Code {
        let drawn =
            if matches!(fold, Fold::Sum | Fold::Seq | Fold::Bag) { Drawn::Sequences } else { Drawn::Sets };
        let mut statements = self.statements(clauses, drawn, "<-");
        let code = self.expr(body);
        match fold {
            Fold::Forall | Fold::Exists => {
                if fold == Fold::Forall || self.model.exprs.as_bool(body) != Some(true) {
                    statements
                        .push(if fold == Fold::Forall { code.negated() } else { code }.at_least(Level::Or));
                }
                let none = Code::call("empty", [Code::set_of("true".into(), statements)]);
                if fold == Fold::Forall { none } else { none.negated() }
            }
            Fold::Set => Code::set_of(code, statements),
            Fold::Map => Code::call("mapFromList", [Code::call("seq", [Code::set_of(code, statements)])]),
            Fold::Seq => Code::seq_of(code, statements),
            Fold::Sum => self.helper("sum", [Code::seq_of(code, statements)]),
            Fold::Bag => self.helper("bag", [Code::seq_of(code, statements)]),
        }
    }

    /// The items of `{| … |}`, if the set is a union of such.
    fn productions(&mut self, id: ExprId) -> Option<Vec<Code>> {
        let exprs = &self.model.exprs;
        let (mut pending, mut found) = (vec![id], Vec::new());
        while let Some(next) = pending.pop() {
            match &exprs[next] {
                Expr::Events(channel, prefix) => found.push((channel, prefix)),
                &Expr::Binary(Binary::Union, left, right) => pending.extend([left, right]),
                &Expr::Unary(Unary::Flatten, sets) if let Expr::Build(Shape::Set, parts) = &exprs[sets] => {
                    pending.extend(parts)
                }
                _ => return None,
            }
        }
        let production = |(channel, prefix): (_, &Vec<ExprId>)| {
            let prefix = self.exprs(prefix);
            Code::dotted(&self.names.channels[channel], prefix)
        };
        Some(found.into_iter().rev().map(production).collect()).filter(|items: &Vec<Code>| !items.is_empty())
    }

    /// Whether the condition only guards an operator that is an error in CSP_M too.
    fn fails_by_itself(&self, condition: ExprId, value: ExprId) -> bool {
        let exprs = &self.model.exprs;
        let is_zero = |id| exprs.as_int(id) == Some(0);
        let (positive, is_empty) = match exprs[condition] {
            Expr::Not(inner) if let Expr::Binary(Binary::Equal, operand, zero) = exprs[inner] => {
                (is_zero(zero).then_some(operand), Some((operand, zero)))
            }
            Expr::Binary(Binary::Less, zero, operand)
                if is_zero(zero) && matches!(exprs[operand], Expr::Unary(Unary::Length, _)) =>
            {
                (Some(operand), None)
            }
            _ => (None, None),
        };
        match exprs[value] {
            Expr::Binary(Binary::Divide | Binary::Modulo, _, divisor) => positive == Some(divisor),
            Expr::Unary(Unary::Head | Unary::Tail, items) => {
                positive.is_some_and(|size| exprs[size] == Expr::Unary(Unary::Length, items))
                    || is_empty.is_some_and(|(operand, other)| {
                        operand == items && exprs[other] == Expr::Build(Shape::Seq, Vec::new())
                    })
            }
            _ => false,
        }
    }

    fn unary(&mut self, op: Unary, operand: ExprId) -> Code {
        let code = self.expr(operand);
        let model = self.model;
        let (constructor, count) = match op {
            Unary::Is(tag) | Unary::Payload(tag, _) => {
                (self.names.variants[&tag].clone(), model.variant(tag).fields.len())
            }
            Unary::IsOn(channel) | Unary::EventField(channel, _) => {
                (self.names.channels[&channel].clone(), model.channels[channel].fields.len())
            }
            _ => Default::default(),
        };
        match op {
            Unary::Negate => {
                Code::Glued(Level::Atom, vec!["(-".into(), code.at_least(Level::Atom), ")".into()])
            }
            Unary::Field { index, of } => self.field(code, index as usize, of as usize),
            Unary::Is(_) | Unary::IsOn(_) if count == 0 => Code::compare(code, "==", constructor.into()),
            Unary::Is(_) | Unary::IsOn(_) => self.accessor(&format!("is_{constructor}"), code, |name, _| {
                format!("{name}({constructor}{}) = true\n{name}(_) = false", "._".repeat(count))
            }),
            Unary::Payload(_, index) | Unary::EventField(_, index) => {
                self.accessor(&format!("{constructor}_field_{}", index + 1), code, |name, x| {
                    format!("{name}({constructor}.{}) = {x}", blanks(count, index as usize, x).join("."))
                })
            }
            Unary::Length => length(code),
            Unary::Card => Code::call("card", [code]),
            Unary::Subsets => Code::call("Set", [code]),
            Unary::Flatten => Code::call("Union", [code]),
            Unary::Head => Code::call("head", [code]),
            Unary::Tail => Code::call("tail", [code]),
            Unary::Elements => Code::call("set", [code]),
            Unary::Sorted => Code::call("seq", [code]),
            Unary::Only => self.helper("only", [code]),
            Unary::Least => self.helper("least", [code]),
            Unary::Greatest => self.helper("greatest", [code]),
            Unary::Support | Unary::Keys => self.helper("keys", [code]),
        }
    }

    fn binary(&mut self, op: Binary, left: ExprId, right: ExprId) -> Code {
        let first = self.expr(left);
        match (op, &self.model.exprs[right]) {
            (Binary::Member, &Expr::Unary(Unary::Keys, map)) => {
                return Code::call("mapMember", [self.expr(map), first]);
            }
            (Binary::Member, _) => return self.member(first, right),
            (Binary::Subset, _) => return self.subset(first, right),
            _ => {}
        }
        let second = self.expr(right);
        let infix = match op {
            Binary::Equal => Some((Level::Comparison, "==")),
            Binary::Less => Some((Level::Comparison, "<")),
            Binary::AtMost => Some((Level::Comparison, "<=")),
            Binary::Add => Some((Level::Sum, "+")),
            Binary::Subtract => Some((Level::Sum, "-")),
            Binary::Multiply => Some((Level::Product, "*")),
            Binary::Divide => Some((Level::Product, "/")),
            Binary::Modulo => Some((Level::Product, "%")),
            Binary::Concat => Some((Level::Concat, "^")),
            _ => None,
        };
        match op {
            _ if let Some((level, operator)) = infix => Code::infix(level, operator, vec![first, second]),
            Binary::Range => range(first, Some(second)),
            Binary::Union => Code::call("union", [first, second]),
            Binary::Intersection => Code::call("inter", [first, second]),
            Binary::Difference => Code::call("diff", [first, second]),
            Binary::Get => Code::call("mapLookup", [first, second]),
            Binary::Remove => Code::call("mapDelete", [first, second]),
            Binary::At => self.helper("at", [first, second]),
            Binary::Count => self.helper("count", [first, second]),
            Binary::BagSum => self.helper("bag_sum", [first, second]),
            Binary::BagDifference => self.helper("bag_diff", [first, second]),
            _ => self.helper("map_put", [first, Code::call("mapToList", [second])]),
        }
    }
}
