//! Turns the merged graph into a machine over constant tables.

use std::sync::Arc;

use super::domain::{Domain, Entry, Sort};
use super::merge::Graph;
use super::values::Valuations;
use crate::ir::{Action, Binary, Channel, Clause, Enumeration, Expr, ExprId, Model, Observable, Reading};
use crate::ir::{Role, Rule, Stmt, Table, Tag, Type, Value, Variable};
use crate::source::Span;

/// Adds the machine to an empty model. Its one variable is the number of the state.
pub fn lower(model: &mut Model, graph: &Graph, domains: &[Domain], valuations: &Valuations) {
    let machine = model.machine(model.about.name.clone(), Span::NONE, Model::ROOT);
    model.run_alone(machine);
    let states = Type::range(0, i64::from(graph.states()) - 1);
    let variable =
        model.declare(machine, Variable::new("node", Span::NONE, Model::ROOT, states, Value::Int(0)));
    let node = model.exprs.variable(variable);
    let mut tables = Tables { model, node };

    let of_states = (0..graph.states()).map(|state| graph.valuations[graph.node_of(state) as usize]);
    // Where few valuations recur, the variables' tables are indexed by valuation.
    let (index, rows): (ExprId, Vec<u32>) =
        if domains.len() > 1 && 8 * valuations.list.len() < graph.states() as usize {
            let mut rows = indexmap::IndexSet::new();
            let numbers: Vec<i64> = of_states.map(|valuation| rows.insert_full(valuation).0 as i64).collect();
            (tables.integers("valuation", numbers, node).0, rows.into_iter().collect())
        } else {
            (node, of_states.collect())
        };
    let (mut fields, mut observables) = (Vec::new(), Vec::new());
    for (column, domain) in domains.iter().enumerate() {
        let entry = |&row: &u32| domain.entries[valuations.list[row as usize][column] as usize];
        let entries: Vec<Entry> = rows.iter().map(entry).collect();
        observables.push(tables.observable(domain, &entries, index, &mut fields));
    }

    let sets = fields.iter().map(|(_, ty)| tables.model.exprs.add(Expr::Values(ty.clone()))).collect();
    let channel = Channel { name: "state".into(), span: Span::NONE, fields: sets, role: Role::Output };
    let channel = tables.model.channels.alloc(channel);
    let show = Stmt::Output(Action { channel, fields: fields.into_iter().map(|(field, _)| field).collect() });
    let nodes = tables.model.exprs.int(graph.nodes().into());
    let running = tables.model.exprs.binary(Binary::Less, node, nodes);

    let mut start = Rule::new("start", Span::NONE, Model::ROOT);
    let first = tables.draw("first", graph.initial, &mut start);
    start.body = vec![Stmt::assign(variable, first, Span::NONE), show.clone()];
    let mut step = Rule::new("step", Span::NONE, Model::ROOT);
    let next = tables.successor(graph, &mut step);
    step.body = vec![Stmt::assign(variable, next, Span::NONE), Stmt::when(running, vec![show])];

    let finished = model.exprs.not(running);
    let machine = &mut model.machines[machine];
    (machine.start, machine.rules) = (start, vec![step]);
    (machine.finished, machine.observables) = (finished, observables);
}

struct Tables<'a> {
    model: &'a mut Model,
    node: ExprId,
}

impl Tables<'_> {
    fn lookup(&mut self, name: &str, ty: Type, entries: Vec<Value>, index: ExprId) -> (ExprId, Type) {
        let table =
            self.model.tables.alloc(Table { name: name.into(), ty: ty.clone(), entries: Arc::new(entries) });
        (self.model.exprs.add(Expr::Lookup(table, index)), ty)
    }

    fn integers(&mut self, name: &str, entries: Vec<i64>, index: ExprId) -> (ExprId, Type) {
        let (low, high) = (entries.iter().copied().min(), entries.iter().copied().max());
        let ty = Type::range(low.unwrap_or(0), high.unwrap_or(0));
        self.lookup(name, ty, entries.into_iter().map(Value::Int).collect(), index)
    }

    /// A parameter of the rule, from 0 to below `count`.
    fn draw(&mut self, name: &str, count: u32, rule: &mut Rule) -> ExprId {
        let ty = Type::range(0, i64::from(count) - 1);
        let from = self.model.exprs.add(Expr::Values(ty.clone()));
        let local = self.model.local(name, Span::NONE, ty);
        rule.clauses.push(Clause::Draw { local, from });
        self.model.exprs.local(local)
    }

    fn successor(&mut self, graph: &Graph, rule: &mut Rule) -> ExprId {
        let degrees: Vec<i64> =
            (0..graph.states()).map(|state| graph.successors(state).len() as i64).collect();
        let widest = degrees.iter().copied().max().unwrap_or(1);
        let (degree, _) = self.integers("degree", degrees, self.node);
        let starts = (0..graph.states()).map(|state| graph.first[graph.node_of(state) as usize].into());
        let (first, _) = self.integers("first_edge", starts.collect(), self.node);

        let local = self.model.local("edge", Span::NONE, Type::range(0, widest - 1));
        let exprs = &mut self.model.exprs;
        let (zero, one, choice) = (exprs.int(0), exprs.int(1), exprs.local(local));
        let last = exprs.binary(Binary::Subtract, degree, one);
        rule.clauses.push(Clause::Draw { local, from: exprs.binary(Binary::Range, zero, last) });
        let edge = exprs.binary(Binary::Add, first, choice);
        self.integers("successor", graph.successors.iter().map(|&state| state.into()).collect(), edge).0
    }

    /// Adds to `fields` what an event shows of the variable.
    fn observable(
        &mut self,
        domain: &Domain,
        entries: &[Entry],
        index: ExprId,
        fields: &mut Vec<(ExprId, Type)>,
    ) -> Observable {
        let name = &domain.name;
        let mut cases = Vec::new();
        if !domain.words.is_empty() {
            // Beside numbers or booleans, one more variant says that there is one.
            let (table, other) = match domain.sort {
                Sort::Text => (name.clone(), None),
                Sort::Bool | Sort::Number { .. } => (format!("{name} kind"), Some("given")),
            };
            let variants = domain.words.iter().map(String::as_str).chain(other);
            let enumeration = self.model.enumerations.alloc(Enumeration::plain(&table, Span::NONE, variants));
            let tag = |index| Tag { enumeration, index };
            let variants = entries.iter().map(|entry| match entry {
                Entry::Word(word) => Value::Variant(tag(*word)),
                Entry::Scalar(_) => Value::Variant(tag(domain.words.len() as u32)),
            });
            let (kind, ty) = self.lookup(&table, Type::Enum(enumeration), variants.collect(), index);
            fields.push((kind, ty));
            for (word, text) in domain.words.iter().enumerate().filter(|_| other.is_some()) {
                let variant = self.model.exprs.variant(tag(word as u32));
                cases.push((self.model.exprs.equal(kind, variant), Reading::Word(text.clone())));
            }
        }
        let scalar = |entry: &Entry| if let Entry::Scalar(value) = entry { Some(*value) } else { None };
        let filler = entries.iter().filter_map(scalar).min().unwrap_or(0);
        let scalars = entries.iter().map(|entry| scalar(entry).unwrap_or(filler));
        match domain.sort {
            Sort::Text => {}
            Sort::Bool => fields.push(self.lookup(
                name,
                Type::Bool,
                scalars.map(|bit| Value::Bool(bit == 1)).collect(),
                index,
            )),
            Sort::Number { .. } => fields.push(self.integers(name, scalars.collect(), index)),
        }
        let (expr, ty) = fields[fields.len() - 1].clone();
        let reading = match domain.sort {
            Sort::Number { scale: scale @ 1.. } => Reading::Decimal { units: expr, scale },
            _ => Reading::Value { expr, ty },
        };
        cases.push((self.model.exprs.bool(true), reading));
        Observable { name: name.clone(), span: Span::NONE, cases }
    }
}
