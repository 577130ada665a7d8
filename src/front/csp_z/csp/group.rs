//! Definitions that can see each other, and the names that each of them needs.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::errors::{counted, duplicate};
use crate::front::csp_z::script::ast::{
    Binary, Binding, Chain, Expr, Field, Items, Kind, Links, Operator, Statement,
};
use crate::source::Span;

#[derive(Debug)]
pub struct Definition<'a> {
    /// Empty for a lambda, and for a process that is an argument.
    pub name: &'a str,
    pub span: Span,
    /// How many parameters each pair of brackets has.
    pub arities: Vec<usize>,
    pub clauses: Vec<Clause<'a>>,
    /// The name is a part of this pattern, which the body must match.
    pub within: Option<&'a Expr>,
    pub free: IndexMap<&'a str, Span>,
}

#[derive(Debug)]
pub struct Clause<'a> {
    pub patterns: Vec<&'a Expr>,
    pub body: &'a Expr,
}

impl<'a> Definition<'a> {
    fn new(name: &'a str, span: Span, arities: Vec<usize>) -> Self {
        Definition { name, span, arities, clauses: Vec::new(), within: None, free: IndexMap::new() }
    }

    fn add(&mut self, patterns: Vec<&'a Expr>, body: &'a Expr) {
        let mut names = Names { bound: HashMap::default(), stack: Vec::new(), free: &mut self.free };
        patterns.iter().for_each(|pattern| names.bind(pattern));
        names.visit(body);
        self.clauses.push(Clause { patterns, body });
    }

    /// Tells it from every other definition.
    pub fn identity(&self) -> (Span, &'a str) {
        (self.span, self.name)
    }
}

#[derive(Debug, Default)]
pub struct Group<'a> {
    pub definitions: IndexMap<&'a str, Definition<'a>>,
}

impl<'a> Group<'a> {
    pub fn anonymous(patterns: Option<&'a [Expr]>, body: &'a Expr, span: Span) -> Self {
        let mut definition =
            Definition::new("", span, patterns.iter().map(|patterns| patterns.len()).collect());
        definition.add(patterns.into_iter().flatten().collect(), body);
        Group { definitions: IndexMap::from([("", definition)]) }
    }

    /// `is_constant` tells channels and constructors, which a pattern does not bind.
    pub fn add(
        &mut self,
        binding: &'a Binding,
        is_constant: impl Fn(&str) -> bool,
    ) -> Result<(), Diagnostic> {
        let Some((name, span, lists)) = heading(&binding.left) else {
            for (name, span) in variables(&binding.left).into_iter().filter(|(name, _)| !is_constant(name)) {
                let mut definition =
                    Definition { within: Some(&binding.left), ..Definition::new(name, span, Vec::new()) };
                definition.add(Vec::new(), &binding.right);
                if let Some(first) = self.definitions.insert(name, definition) {
                    return Err(duplicate(name, span, first.span));
                }
            }
            return Ok(());
        };
        let apart = self.definitions.last().is_some_and(|(last, _)| *last != name);
        let arities: Vec<usize> = lists.iter().map(|list| list.len()).collect();
        let definition =
            self.definitions.entry(name).or_insert_with(|| Definition::new(name, span, arities.clone()));
        if !definition.clauses.is_empty() && (arities.is_empty() || definition.arities.is_empty()) {
            return Err(duplicate(name, span, definition.span));
        }
        if !definition.clauses.is_empty() && apart {
            return Err(
                duplicate(name, span, definition.span).hint("the clauses of a function stand together")
            );
        }
        if definition.arities != arities {
            let count = |arities: &[usize]| counted(arities.iter().sum(), "parameter");
            return Err(Diagnostic::error(
                codes::ARITY,
                format!("the clauses of `{name}` differ in their parameters"),
            )
            .label(span, count(&arities))
            .label(definition.span, count(&definition.arities)));
        }
        definition.add(lists.into_iter().flatten().collect(), &binding.right);
        Ok(())
    }

    /// The definitions' indexes, each after those that it needs, as far as recursion allows.
    pub fn in_order(&self) -> Vec<usize> {
        fn visit(group: &Group, index: usize, seen: &mut HashSet<usize>, order: &mut Vec<usize>) {
            if seen.insert(index) {
                let needed = group.definitions[index]
                    .free
                    .keys()
                    .filter_map(|name| group.definitions.get_index_of(name));
                needed.for_each(|needed| visit(group, needed, seen, order));
                order.push(index);
            }
        }
        let (mut seen, mut order) = Default::default();
        (0..self.definitions.len()).for_each(|index| visit(self, index, &mut seen, &mut order));
        order
    }
}

/// Splits `f(a, b)(c)` into its name and its lists of parameters.
fn heading(left: &Expr) -> Option<(&str, Span, Vec<&[Expr]>)> {
    match &left.kind {
        Kind::Name(name) => Some((name, left.span, Vec::new())),
        Kind::Call(inner, parameters) => {
            let (name, span, mut lists) = heading(inner)?;
            lists.push(parameters);
            Some((name, span, lists))
        }
        _ => None,
    }
}

/// The names in a pattern.
pub fn variables(pattern: &Expr) -> Vec<(&str, Span)> {
    match &pattern.kind {
        Kind::Name(name) => vec![(name, pattern.span)],
        Kind::Tuple(parts) | Kind::Chain(_, parts) | Kind::Collection(_, Items::Listed(parts), _) => {
            parts.iter().flat_map(variables).collect()
        }
        Kind::Binary(_, left, right) => [variables(left), variables(right)].concat(),
        _ => Vec::new(),
    }
}

fn defined(binding: &Binding) -> Vec<(&str, Span)> {
    heading(&binding.left).map_or_else(|| variables(&binding.left), |(name, span, _)| vec![(name, span)])
}

/// Finds the names that an expression does not bind.
struct Names<'a, 'f> {
    bound: HashMap<&'a str, usize>,
    stack: Vec<&'a str>,
    free: &'f mut IndexMap<&'a str, Span>,
}

impl<'a> Names<'a, '_> {
    fn bind_names(&mut self, names: Vec<(&'a str, Span)>) {
        for (name, _) in names {
            *self.bound.entry(name).or_default() += 1;
            self.stack.push(name);
        }
    }

    fn bind(&mut self, pattern: &'a Expr) {
        self.bind_names(variables(pattern));
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.stack.len();
        visit(self);
        for name in self.stack.drain(depth..) {
            self.bound.entry(name).and_modify(|count| *count -= 1);
        }
    }

    fn each(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.visit(expr));
    }

    fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            match statement {
                Statement::Condition(condition) => self.visit(condition),
                Statement::Generator(pattern, source) => {
                    self.visit(source);
                    self.bind(pattern);
                }
            }
        }
    }

    fn links(&mut self, links: &'a Links) {
        self.scoped(|names| {
            names.statements(&links.statements);
            names.each(links.pairs.iter().flat_map(|(left, right)| [left, right]));
        });
    }

    fn operator(&mut self, operator: &'a Operator) {
        match operator {
            Operator::Interface(set) | Operator::Alphabet(set) => self.visit(set),
            Operator::Alphabetised(left, right) => self.each([left, right]),
            Operator::Linked(links) => self.links(links),
            _ => {}
        }
    }

    /// Leaves the inputs bound.
    fn event(&mut self, event: &'a Expr) {
        let Kind::Communication(head, fields) = &event.kind else { return self.visit(event) };
        self.visit(head);
        for field in fields {
            match field {
                Field::Output(value) => self.visit(value),
                Field::Input { pattern, from, .. } => {
                    self.each(from);
                    self.bind(pattern);
                }
            }
        }
    }

    fn visit(&mut self, expr: &'a Expr) {
        self.scoped(|names| match &expr.kind {
            Kind::Name(name) if names.bound.get(name.as_str()).is_none_or(|&count| count == 0) => {
                names.free.entry(name).or_insert(expr.span);
            }
            Kind::Name(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Text(_) | Kind::Wildcard => {}
            Kind::Tuple(parts) | Kind::Chain(_, parts) => names.each(parts),
            Kind::Call(callee, arguments) => names.each([&**callee].into_iter().chain(arguments)),
            Kind::Lambda(patterns, body) => {
                patterns.iter().for_each(|pattern| names.bind(pattern));
                names.visit(body);
            }
            Kind::Unary(_, operand) => names.visit(operand),
            Kind::Binary(_, left, right) => names.each([&**left, right]),
            Kind::If(parts) => names.each(&**parts),
            Kind::Let(bindings, body) => {
                names.bind_names(bindings.iter().flat_map(defined).collect());
                for binding in bindings {
                    names.scoped(|names| {
                        let lists = heading(&binding.left).map(|(_, _, lists)| lists);
                        lists.into_iter().flatten().flatten().for_each(|pattern| names.bind(pattern));
                        names.visit(&binding.right);
                    });
                }
                names.visit(body);
            }
            Kind::Collection(_, items, statements) => {
                names.statements(statements);
                match items {
                    Items::Listed(items) => names.each(items),
                    Items::Range(low, high) => names.each([&**low].into_iter().chain(high.as_deref())),
                }
            }
            Kind::Map(entries) => names.each(entries.iter().flat_map(|(key, value)| [key, value])),
            Kind::Communication(..) => names.event(expr),
            Kind::Prefix(event, then) => {
                names.event(event);
                names.visit(then);
            }
            Kind::Compose(operator, left, right) => {
                names.operator(operator);
                names.each([&**left, right]);
            }
            Kind::Replicated(operator, statements, body) => {
                let inside = matches!(**operator, Operator::Alphabet(_) | Operator::Linked(_));
                if !inside {
                    names.operator(operator);
                }
                names.statements(statements);
                if inside {
                    names.operator(operator);
                }
                names.visit(body);
            }
            Kind::Rename(process, links) => {
                names.visit(process);
                names.links(links);
            }
        });
    }
}

/// Names whose values are surely needed to evaluate the expression.
pub fn demanded(expr: &Expr) -> HashSet<&str> {
    fn all<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> HashSet<&'a str> {
        exprs.into_iter().flat_map(demanded).collect()
    }
    match &expr.kind {
        Kind::Name(name) => HashSet::from_iter([name.as_str()]),
        Kind::Chain(Chain::And | Chain::Or, parts) => all(parts.first()),
        Kind::Tuple(parts) | Kind::Chain(_, parts) | Kind::Call(_, parts) => all(parts),
        Kind::Collection(_, Items::Listed(parts), statements) if statements.is_empty() => all(parts),
        Kind::Unary(_, first) | Kind::Binary(Binary::Guard, first, _) | Kind::Prefix(first, _) => {
            demanded(first)
        }
        Kind::Binary(_, left, right) => all([&**left, right]),
        Kind::If(parts) => &demanded(&parts[0]) | &(&demanded(&parts[1]) & &demanded(&parts[2])),
        Kind::Let(bindings, body) => {
            let mut names = demanded_with(bindings, body);
            bindings.iter().flat_map(defined).for_each(|(name, _)| _ = names.remove(name));
            names
        }
        _ => HashSet::default(),
    }
}

/// As [`demanded`], for the inside of a `let`.
pub fn demanded_with<'a>(bindings: &'a [Binding], body: &'a Expr) -> HashSet<&'a str> {
    let constants = bindings.iter().filter(|binding| !matches!(binding.left.kind, Kind::Call(..)));
    let mut waiting: HashMap<&str, &Expr> = constants
        .flat_map(|binding| defined(binding).into_iter().map(|(name, _)| (name, &binding.right)))
        .collect();
    let (mut names, mut exprs) = (HashSet::default(), vec![body]);
    while let Some(expr) = exprs.pop() {
        for name in demanded(expr) {
            exprs.extend(waiting.remove(name));
            names.insert(name);
        }
    }
    names
}
