//! A sequential process as a variable that numbers its states, and rules that move it.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::enumerate::Graph;
use super::network::Part;
use super::transition::{Fields, Transition};
use super::{Composer, codes};
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::process::{EventId, Label, Move, TermId};
use crate::ir::{
    Action, Binary, Block, Clause, ErrorId, ErrorSite, Event, ExprId, MarkId, Model, Rule, ScopeId,
};
use crate::ir::{Stmt, Table, Type, Value, Variable, VariableId};
use crate::source::Span;

/// Up to this many cases are spelled out; more go in a table.
const FEW_CASES: usize = 8;

/// Up to this many rules are made for one channel of one process; more become one rule over tables.
const FEW_RULES: usize = 16;

struct Control {
    name: String,
    scope: ScopeId,
    count: usize,
    /// A process with one state needs none.
    variable: Option<VariableId>,
    state: ExprId,
    /// For moves past the states that were kept.
    cut: Option<ErrorSite>,
}

/// What a move does besides changing the state.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Effect {
    marks: Vec<MarkId>,
    outputs: Vec<Event>,
    error: Option<ErrorId>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    event: Option<EventId>,
    to: usize,
    span: Span,
}

type Errors = IndexMap<Option<TermId>, ErrorId>;

impl Composer<'_> {
    pub(super) fn sequential(&mut self, term: TermId, parent: ScopeId) -> Part {
        let graph = self.enumerate(term);
        let control = self.control(term, &graph, parent);
        let mut errors = Errors::new();
        self.start_at(&control, &graph, &mut errors);
        let mut groups = IndexMap::<_, Vec<Edge>>::new();
        for (from, moves) in graph.moves.iter().enumerate() {
            for &taken in moves {
                let (effect, span) = self.effect(taken, &control, &graph, &mut errors);
                let event = taken.label.event();
                let channel = event.map(|event| self.space.events[event].channel);
                let to = graph.states.get_index_of(&taken.next).unwrap_or(from);
                let key = (channel, matches!(taken.label, Label::Hidden(_)), effect);
                groups.entry(key).or_default().push(Edge { from, event, to, span });
            }
        }
        let mut transitions = Vec::new();
        for ((_, hidden, effect), edges) in groups {
            for mut transition in
                self.spelled_out(&control, &edges).unwrap_or_else(|| vec![self.tabled(&control, &edges)])
            {
                transition.rule.hidden = hidden;
                transition.rule.body.extend(self.statements(&effect));
                transitions.push(transition);
            }
        }
        self.copy_enumerated(&graph, control.state);
        let finished = graph.states.iter().enumerate().filter(|&(_, &state)| self.space.finished(state));
        let finished: Vec<usize> = finished.map(|(index, _)| index).collect();
        Part { transitions, finished: self.is_among(&control, &finished) }
    }

    fn control(&mut self, term: TermId, graph: &Graph, parent: ScopeId) -> Control {
        let (own, span) = match self.space.origin(term) {
            Some((definition, arguments)) => {
                let definition = &self.interpreter.model.definitions[definition];
                // A local definition takes the parameters of its spec, which its level already shows.
                let shown = if definition.scope == Model::ROOT { arguments } else { &[] };
                (self.model.show_call(&definition.name, shown), definition.span)
            }
            None => ("process".to_owned(), Span::NONE),
        };
        let scope = self.level(&own, span, parent);
        let name =
            if parent == Model::ROOT { own } else { format!("{}.{own}", self.model.scopes[parent].name) };
        let name = self.unique(name);
        let count = graph.states.len();
        let variable = (count > 1).then(|| {
            let ty = Type::range(0, count as i64 - 1);
            self.model.declare(self.machine, Variable::new(&name, span, scope, ty, Value::Int(0)))
        });
        let state = match variable {
            Some(variable) => self.model.exprs.variable(variable),
            None => self.model.exprs.int(0),
        };
        let cut = graph.is_cut_short.then(|| {
            let message =
                format!("`{name}` has too many states to list, and only its first {count} are kept");
            let hint = "bound its parameters with a guard, or keep its data in a Z part";
            let warning =
                Diagnostic::warning(codes::CUT_SHORT, &message).label(span, "defined here").hint(hint);
            self.diagnostics.push(warning);
            ErrorSite::limit(format!("{message}; {hint}"), span)
        });
        Control { name, scope, count, variable, state, cut }
    }

    fn effect(
        &mut self,
        taken: Move,
        control: &Control,
        graph: &Graph,
        errors: &mut Errors,
    ) -> (Effect, Span) {
        let step = self.space.step(taken);
        let error = match step.next {
            Ok(next) if graph.states.contains(&next) => None,
            Ok(_) => control.cut.clone().map(|site| (None, site)),
            Err(site) => Some((Some(taken.next), site)),
        };
        let error =
            error.map(|(key, site)| *errors.entry(key).or_insert_with(|| self.model.errors.alloc(site)));
        (Effect { marks: step.trail.marks, outputs: step.trail.outputs, error }, step.trail.span)
    }

    fn statements(&mut self, effect: &Effect) -> Block {
        let exprs = &mut self.model.exprs;
        let outputs = effect.outputs.iter().map(|event| {
            let fields = event.fields.iter().map(|value| exprs.literal(value.clone())).collect();
            Stmt::Output(Action { channel: event.channel, fields })
        });
        effect
            .marks
            .iter()
            .copied()
            .map(Stmt::Mark)
            .chain(outputs)
            .chain(effect.error.map(Stmt::Fail))
            .collect()
    }

    fn start_at(&mut self, control: &Control, graph: &Graph, errors: &mut Errors) {
        let mut clauses = Vec::new();
        let choice = self.choice(graph.starts.len(), &mut clauses);
        let (mut arms, mut states) = (Vec::new(), Vec::new());
        for (index, &start) in graph.starts.iter().enumerate() {
            let (effect, _) = self.effect(start, control, graph, errors);
            let statements = self.statements(&effect);
            if !statements.is_empty() {
                arms.push((self.is(choice, index), statements));
            }
            states.push(number(graph.states.get_index_of(&start.next).unwrap_or(0)));
        }
        let mut body = Vec::new();
        if let Some(variable) = control.variable.filter(|_| states.len() > 1) {
            body.push(Stmt::assign(variable, self.column(control, "start", choice, states), Span::NONE));
        }
        if !arms.is_empty() {
            body.push(Stmt::Branch { arms, otherwise: Vec::new() });
        }
        let start = &mut self.model.machines[self.machine].start;
        start.clauses.extend(clauses);
        start.body.extend(body);
    }

    /// A rule for each prefix and set of events, if they are few.
    fn spelled_out(&mut self, control: &Control, edges: &[Edge]) -> Option<Vec<Transition>> {
        let mut rules = IndexMap::<_, Vec<(usize, usize)>>::new();
        for leaving in edges.chunk_by(|a, b| a.from == b.from) {
            let mut bundles = IndexMap::<_, BTreeSet<EventId>>::new();
            leaving
                .iter()
                .for_each(|edge| bundles.entry((edge.to, edge.span)).or_default().extend(edge.event));
            let mut taken = IndexMap::<_, usize>::new();
            for ((to, span), events) in bundles {
                // A rule has one target from each state.
                let rank = taken.entry((span, events.clone())).or_default();
                *rank += 1;
                rules.entry((span, events, *rank)).or_default().push((leaving[0].from, to));
            }
            if rules.len() > FEW_RULES {
                return None;
            }
        }
        let mut transitions = Vec::new();
        for ((span, events, _), hops) in rules {
            let mut rule = Rule::new(&control.name, span, control.scope);
            let guard = self.is_among(control, &Vec::from_iter(hops.iter().map(|&(from, _)| from)));
            rule.clauses
                .extend((self.model.exprs.as_bool(guard) != Some(true)).then_some(Clause::require(guard)));
            if let Some(variable) = control.variable.filter(|_| hops.iter().any(|(from, to)| from != to)) {
                let cases = hops.iter().map(|&(from, to)| (from, number(to))).collect();
                let next =
                    self.select(&format!("{} next", control.name), control.state, control.count, cases);
                rule.body.push(Stmt::assign(variable, next, span));
            }
            transitions.push(Transition { rule, events: events.into_iter().collect(), fields: Fields::Free });
        }
        Some(transitions)
    }

    /// One rule that picks an edge of the present state.
    fn tabled(&mut self, control: &Control, edges: &[Edge]) -> Transition {
        let mut rule = Rule::new(&control.name, edges[0].span, control.scope);
        let (mut firsts, mut counts) = (vec![0; control.count], vec![0; control.count]);
        for (index, edge) in edges.iter().enumerate().rev() {
            firsts[edge.from] = index;
            counts[edge.from] += 1;
        }
        let choice = self.choice(counts.iter().copied().max().unwrap_or(0), &mut rule.clauses);
        let count = self.column(control, "edges", control.state, counts.into_iter().map(number).collect());
        let first =
            self.column(control, "first edge", control.state, firsts.into_iter().map(number).collect());
        rule.clauses.push(Clause::require(self.model.exprs.binary(Binary::Less, choice, count)));
        let edge = self.model.exprs.binary(Binary::Add, first, choice);
        if let Some(variable) = control.variable {
            let next = self.column(control, "next", edge, edges.iter().map(|edge| number(edge.to)).collect());
            rule.body.push(Stmt::assign(variable, next, rule.span));
        }
        let events: Vec<EventId> = edges.iter().filter_map(|edge| edge.event).collect();
        let width = events.first().map_or(0, |&event| self.space.events[event].fields.len());
        let field = |index: usize| {
            let values = events.iter().map(|&event| self.space.events[event].fields[index].clone()).collect();
            self.column(control, "field", edge, values)
        };
        let fields = Fields::Bound { values: (0..width).map(field).collect(), exact: true };
        Transition { rule, events: BTreeSet::from_iter(events).into_iter().collect(), fields }
    }

    /// Any number below `count`.
    fn choice(&mut self, count: usize, clauses: &mut Vec<Clause>) -> ExprId {
        let (low, high) = (self.model.exprs.int(0), self.model.exprs.int(count as i64 - 1));
        if count <= 1 {
            clauses.extend((count == 0).then(|| Clause::require(self.model.exprs.bool(false))));
            return low;
        }
        let local = self.model.local("choice", Span::NONE, Type::range(0, count as i64 - 1));
        clauses.push(Clause::Draw { local, from: self.model.exprs.binary(Binary::Range, low, high) });
        self.model.exprs.local(local)
    }

    /// Whether the process is in one of the states, which are sorted.
    fn is_among(&mut self, control: &Control, states: &[usize]) -> ExprId {
        if !states.is_empty() && states.len() == control.count {
            return self.model.exprs.bool(true);
        }
        if states.len() <= FEW_CASES {
            let tests: Vec<ExprId> = states.iter().map(|&state| self.is(control.state, state)).collect();
            return self.model.exprs.any(tests);
        }
        let flags = (0..control.count).map(|state| Value::Bool(states.binary_search(&state).is_ok()));
        self.column(control, "ready", control.state, flags.collect())
    }

    fn is(&mut self, index: ExprId, position: usize) -> ExprId {
        let position = self.model.exprs.int(position as i64);
        self.model.exprs.equal(index, position)
    }

    fn column(&mut self, control: &Control, what: &str, index: ExprId, values: Vec<Value>) -> ExprId {
        self.select(
            &format!("{} {what}", control.name),
            index,
            values.len(),
            values.into_iter().enumerate().collect(),
        )
    }

    /// The value of the case that `index`, which is below `count`, names. There is at least one case.
    pub(super) fn select(
        &mut self,
        name: &str,
        index: ExprId,
        count: usize,
        cases: Vec<(usize, Value)>,
    ) -> ExprId {
        let distinct: IndexSet<Value> = cases.iter().map(|(_, value)| value.clone()).collect();
        let last = cases[cases.len() - 1].1.clone();
        if distinct.len() == 1 {
            return self.model.exprs.literal(last);
        }
        if cases.len() <= FEW_CASES {
            return self.spell(index, cases);
        }
        let Some(ty) = scalar_type(&distinct) else {
            let numbered =
                cases.iter().map(|(at, value)| (*at, number(distinct.get_index_of(value).unwrap_or(0))));
            let which = self.select(name, index, count, numbered.collect());
            return self.spell(which, distinct.into_iter().enumerate().collect());
        };
        let mut entries = vec![last; count];
        cases.into_iter().for_each(|(position, value)| entries[position] = value);
        let table = self.model.tables.alloc(Table { name: name.to_owned(), ty, entries: Arc::new(entries) });
        self.model.exprs.add(crate::ir::Expr::Lookup(table, index))
    }

    fn spell(&mut self, index: ExprId, cases: Vec<(usize, Value)>) -> ExprId {
        let mut arms: Vec<(ExprId, ExprId)> = cases
            .into_iter()
            .map(|(at, value)| (self.is(index, at), self.model.exprs.literal(value)))
            .collect();
        let (_, otherwise) = arms[arms.len() - 1];
        arms.retain(|&(_, value)| value != otherwise);
        self.model.exprs.cases(arms, otherwise)
    }
}

fn number(index: usize) -> Value {
    Value::Int(index as i64)
}

/// The type of a table that holds the values, if one can.
fn scalar_type(values: &IndexSet<Value>) -> Option<Type> {
    match (values.iter().min()?, values.iter().max()?) {
        (Value::Bool(_), Value::Bool(_)) => Some(Type::Bool),
        (Value::Int(low), Value::Int(high)) => Some(Type::range(*low, *high)),
        (Value::Variant(tag), Value::Variant(_)) => Some(Type::Enum(tag.enumeration)),
        _ => None,
    }
}
