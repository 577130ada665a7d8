//! Expressions and formulas as text. Every compound operand is bracketed.

use pretty::DocAllocator;

use super::{Doc, Printer};
use crate::ir::{
    Binary, Clause, Expr, ExprId, Fold, Formula, LocalId, Paths, Probe, Shape, Temporal, Unary, Value,
};

/// A larger expression is printed once, since spelling out what is shared can take exponential room.
const LARGEST_INLINE: usize = 100;

fn infix(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Equal => "=",
        Binary::Less => "<",
        Binary::AtMost => "<=",
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Modulo => "%",
        Binary::Range => "..",
        Binary::Member => "in",
        Binary::Concat => "^",
        _ => return None,
    })
}

impl<'a> Printer<'a> {
    pub(super) fn local(&self, local: LocalId) -> Doc<'a> {
        self.name(&self.model.locals[local].name)
    }

    pub(super) fn joined(&self, parts: impl IntoIterator<Item = Doc<'a>>, operator: &str) -> Doc<'a> {
        self.arena.intersperse(parts, self.arena.line().append(format!("{operator} "))).align().group()
    }

    pub(super) fn applied(&self, name: Doc<'a>, arguments: &[ExprId]) -> Doc<'a> {
        name.append(self.list("(", arguments.iter().map(|&argument| self.expr(argument)), ")"))
    }

    pub(super) fn dotted(&self, name: &str, fields: &[ExprId]) -> Doc<'a> {
        fields.iter().fold(self.name(name), |doc, &field| doc.append(".").append(self.operand(field)))
    }

    pub(super) fn clause(&self, clause: Clause, require: &str) -> Doc<'a> {
        match clause {
            Clause::Draw { local, .. } => self.local(local).append(" <- "),
            Clause::Let { local, .. } => self.text("let ").append(self.local(local)).append(" = "),
            Clause::Require { .. } => self.text(require),
        }
        .append(self.expr(clause.expr()))
    }

    pub(super) fn operand(&self, expr: ExprId) -> Doc<'a> {
        match &self.model.exprs[expr] {
            Expr::Binary(op, ..) if infix(*op).is_some() => self.expr(expr).parens(),
            Expr::All(_) | Expr::Any(_) | Expr::Cases { .. } | Expr::Let { .. } => self.expr(expr).parens(),
            _ => self.expr(expr),
        }
    }

    pub(super) fn expr(&self, expr: ExprId) -> Doc<'a> {
        if self.size(expr) <= LARGEST_INLINE {
            return self.spelled_out(expr);
        }
        self.text(format!("%{}", self.numbered.borrow_mut().insert_full(expr).0 + 1))
    }

    fn size(&self, expr: ExprId) -> usize {
        if let Some(&size) = self.sizes.borrow().get(&expr) {
            return size;
        }
        let parts = self.model.exprs[expr].children().into_iter().map(|part| self.size(part));
        let size = 1 + parts.map(|size| if size > LARGEST_INLINE { 1 } else { size }).sum::<usize>();
        self.sizes.borrow_mut().insert(expr, size);
        size
    }

    /// The definition of each number used so far, and of those that these use.
    pub(super) fn numbered_exprs(&self) -> Vec<Doc<'a>> {
        let numbered = (0..).map_while(|index| self.numbered.borrow().get_index(index).copied());
        (1..)
            .zip(numbered)
            .map(|(number, expr)| self.defined(self.text(format!("%{number}")), self.spelled_out(expr)))
            .collect()
    }

    pub(super) fn spelled_out(&self, expr: ExprId) -> Doc<'a> {
        let model = self.model;
        let operands = |parts: &[ExprId]| parts.iter().map(|&part| self.operand(part)).collect::<Vec<_>>();
        let named = |op: &dyn std::fmt::Debug| self.text(format!("{op:?}").to_lowercase());
        match &model.exprs[expr] {
            Expr::Literal(value) => self.text(model.show(value)),
            Expr::Constant(constant) => self.name(&model.constants[*constant].name),
            Expr::Variable(variable) => self.name(&model.variables[*variable].name),
            Expr::Local(local) => self.local(*local),
            Expr::Lookup(table, index) => {
                self.name(&model.tables[*table].name).append(self.expr(*index).brackets())
            }
            Expr::Call(function, arguments) => {
                self.applied(self.name(&model.functions[*function].name), arguments)
            }
            Expr::Not(operand) => self.text("!").append(self.operand(*operand)),
            Expr::All(parts) => self.joined(operands(parts), "&"),
            Expr::Any(parts) => self.joined(operands(parts), "|"),
            Expr::Cases { arms, otherwise } => {
                let arm = |&(when, value)| {
                    self.text("if ").append(self.expr(when)).append(" then ").append(self.operand(value))
                };
                self.joined(arms.iter().map(arm).chain([self.operand(*otherwise)]), "else")
            }
            Expr::Unary(op, operand) => {
                let name = match *op {
                    Unary::Field { index, .. } => self.text(format!("field{index}")),
                    Unary::Is(tag) => self.name(&format!("is_{}", model.variant(tag).name)),
                    Unary::Payload(tag, index) => {
                        self.name(&format!("{}_field{index}", model.variant(tag).name))
                    }
                    Unary::IsOn(channel) => self.name(&format!("is_{}", model.channels[channel].name)),
                    Unary::EventField(on, index) => {
                        self.name(&format!("{}_field{index}", model.channels[on].name))
                    }
                    _ => named(op),
                };
                self.applied(name, &[*operand])
            }
            Expr::Binary(op, left, right) => match infix(*op) {
                Some(symbol) => self.joined(operands(&[*left, *right]), symbol),
                None => self.applied(named(op), &[*left, *right]),
            },
            Expr::Build(shape, parts) => {
                let items = parts.iter().map(|&part| self.expr(part));
                match *shape {
                    Shape::Tuple => self.list("(", items, ")"),
                    Shape::Variant(tag) => self.dotted(&model.variant(tag).name, parts),
                    Shape::Event(channel) => self.dotted(&model.channels[channel].name, parts),
                    Shape::Set => self.list("{", items, "}"),
                    Shape::Seq => self.list("<", items, ">"),
                    Shape::Bag => self.list("[", items, "]"),
                    Shape::Map => self.list("map{", items, "}"),
                }
            }
            Expr::Values(ty) => self.text(format!("values({})", model.show_type(ty))),
            Expr::Events(channel, prefix) => {
                self.dotted(&model.channels[*channel].name, prefix).enclose("{| ", " |}")
            }
            Expr::Fold { fold, clauses, body } => self.fold(*fold, clauses, *body),
            Expr::Let { local, value, body } => self.joined(
                [self.clause(Clause::Let { local: *local, value: *value }, ""), self.expr(*body)],
                "in",
            ),
            Expr::Checked { condition, error, value } => {
                self.list("checked(", [self.expr(*value), self.expr(*condition), self.error(*error)], ")")
            }
            Expr::Probe(probe) => self.probe(probe),
        }
    }

    fn fold(&self, fold: Fold, clauses: &[Clause], body: ExprId) -> Doc<'a> {
        let clauses = self.list("", clauses.iter().map(|&clause| self.clause(clause, "")), "");
        self.text(format!("{fold:?}").to_lowercase())
            .append(self.joined([self.operand(body), clauses], "|").braces())
    }

    fn probe(&self, probe: &Probe) -> Doc<'a> {
        let model = self.model;
        match probe {
            Probe::Occurred { channel, fields } => {
                self.text(format!("event({})", model.show(&Value::event(*channel, fields.clone()))))
            }
            Probe::Passed(mark) => self.name(&model.marks[*mark].label).enclose("passed(", ")"),
            Probe::Previous(expr) => self.applied(self.text("prev"), &[*expr]),
            Probe::End => self.text("end"),
            Probe::Deadlock => self.text("deadlock"),
            Probe::Instance { machine, arguments, expr } => {
                let arguments = model.show(&Value::tuple(arguments.clone()));
                self.name(&model.machines[*machine].name)
                    .append(arguments)
                    .append(".")
                    .append(self.operand(*expr))
            }
        }
    }

    pub(super) fn temporal(&self, name: &str, claim: &Temporal<ExprId>) -> Doc<'a> {
        let (keyword, body) = match claim {
            Temporal::Invariant(atom) => ("invariant", self.expr(*atom)),
            Temporal::Ltl(formula) => ("ltl", self.formula(formula)),
            Temporal::Ctl(formula) => ("ctl", self.formula(formula)),
        };
        self.defined(self.signature(keyword, name, &[]), body)
    }

    fn formula(&self, formula: &Formula<ExprId>) -> Doc<'a> {
        let parts = formula.children().into_iter().map(|part| self.formula(part));
        let prefix = |operator: &str| self.text(operator).append(self.arena.concat(parts.clone()));
        match formula {
            Formula::Atom(atom) => self.operand(*atom),
            Formula::Not(_) => prefix("!"),
            Formula::Next(_) => prefix("X "),
            Formula::Always(_) => prefix("G "),
            Formula::Eventually(_) => prefix("F "),
            Formula::Quantified(Paths::All, _) => prefix("A"),
            Formula::Quantified(Paths::Some, _) => prefix("E"),
            Formula::And(all) if all.is_empty() => self.text("true"),
            Formula::Or(any) if any.is_empty() => self.text("false"),
            Formula::And(_) => self.joined(parts, "&").parens(),
            Formula::Or(_) => self.joined(parts, "|").parens(),
            Formula::Until(..) => self.joined(parts, "U").brackets(),
            Formula::WeakUntil(..) => self.joined(parts, "W").brackets(),
        }
    }
}
