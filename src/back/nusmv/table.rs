//! NuSMV has no constant arrays, so a lookup becomes a decision diagram.
//!
//! The diagram tests the variables that the index is computed from, so NuSMV never does arithmetic on
//! indexes: on logs that is several times faster than a disjunction of edges.

use std::collections::BTreeMap;
use std::fmt::Write;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::expression::{Binding, Expressions};
use super::system::System;
use super::words::{NARROW, Word};
use crate::back::header::WIDTH;
use crate::back::scalar::{Evaluator, render, too_large};
use crate::diagnostic::Diagnostic;
use crate::ir::Interval;
use crate::ir::core::{Core, Sort, Term, TermId};

/// The most combinations of values that one diagram is worked out for.
const MOST_ROWS: u128 = 1 << 25;

/// The most tests that one definition nests. NuSMV spends more on a definition than on a test.
const DEEPEST: usize = 5;

pub struct Table {
    /// The terms that its value is a function of. Parameters come before slots, as in NuSMV's order.
    pub selectors: Vec<TermId>,
    /// Conditions on them, outside which its value is not used.
    care: Vec<TermId>,
}

pub type Tables = BTreeMap<TermId, Table>;

/// Picks the terms to print as diagrams. No lookup is left outside them.
pub fn find(system: &System) -> Result<Tables, Diagnostic> {
    let terms = &system.core.terms;
    let inputs = |id: TermId| {
        let mut inputs = terms.reachable([id]);
        inputs.retain(|&id| matches!(terms[id], Term::Slot(_) | Term::Parameter(_)));
        inputs.sort_by_key(|&id| (matches!(terms[id], Term::Slot(_)), id));
        inputs
    };
    let rows = |selectors: &[TermId]| {
        selectors.iter().fold(1u128, |rows, &id| rows.saturating_mul(terms.domain(id).range.size()))
    };
    let mut tables = Tables::new();
    if system.core.arrays.is_empty() {
        return Ok(tables);
    }
    let guarding: HashSet<_> =
        terms.reachable(system.moves.iter().map(|step| step.guard)).into_iter().collect();
    let guards: HashMap<_, _> = system
        .moves
        .iter()
        .flat_map(|step| step.parameters.iter().map(|&parameter| (parameter, step.guard)))
        .collect();
    let (mut pending, mut seen) = (system.roots(), HashSet::default());
    let mut reads = Readings::default();
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let index = if let Term::Lookup(_, index) = terms[id] { Some(index) } else { None };
        let is_condition = terms.domain(id).sort == Sort::Bool;
        let selectors = match reads.of(&system.core, id) {
            Reading { wide_entries: true, .. } => Some(inputs(id)),
            // A condition has two values, so far more of its diagram is shared than of its operands'.
            Reading { looks_up: true, only: Some(slot), .. } if is_condition && rows(&[slot]) > NARROW => {
                Some(vec![slot])
            }
            _ => index.map(|_| inputs(id)),
        };
        // A diagram over many variables may be far larger than its array.
        let is_compact = |selectors: &Vec<TermId>| {
            let slots = selectors.iter().filter(|&&id| matches!(terms[id], Term::Slot(_))).count();
            rows(selectors) <= if slots <= 1 { MOST_ROWS } else { NARROW }
        };
        let Some(selectors) = selectors.filter(is_compact).or(index.map(|index| vec![index])) else {
            pending.extend(terms[id].children());
            continue;
        };
        if rows(&selectors) > MOST_ROWS {
            return Err(too_large("a table"));
        }
        let guard = selectors
            .iter()
            .find_map(|&id| if let Term::Parameter(p) = terms[id] { guards.get(&p) } else { None });
        let mut care =
            guard.filter(|_| !guarding.contains(&id)).map_or(Vec::new(), |&guard| terms.conjuncts(guard));
        care.retain(|&conjunct| inputs(conjunct).iter().all(|input| selectors.contains(input)));
        pending.extend(&selectors);
        tables.insert(id, Table { selectors, care });
    }
    Ok(tables)
}

/// What a term is computed from.
#[derive(Clone, Copy)]
struct Reading {
    looks_up: bool,
    /// Such a term, `first[node + 1] - first[node]` say, has a smaller diagram than its operands.
    wide_entries: bool,
    /// The slot, if it reads one and nothing else.
    only: Option<TermId>,
}

#[derive(Default)]
struct Readings(HashMap<TermId, Reading>);

impl Readings {
    fn of(&mut self, core: &Core, id: TermId) -> Reading {
        if let Some(&reading) = self.0.get(&id) {
            return reading;
        }
        let term = &core.terms[id];
        let varying =
            term.children().into_iter().filter(|&operand| core.terms.as_constant(operand).is_none());
        let operands: Vec<_> = varying.map(|operand| self.of(core, operand)).collect();
        let only = operands.first().and_then(|first| first.only);
        let mut reading = Reading {
            looks_up: operands.iter().any(|operand| operand.looks_up),
            wide_entries: false,
            only: only.filter(|_| operands.iter().all(|operand| operand.only == only)),
        };
        match term {
            Term::Slot(_) => reading.only = Some(id),
            Term::Lookup(..) => {
                reading.looks_up = true;
                reading.wide_entries = core.terms.domain(id).range.size() > NARROW;
            }
            Term::Arithmetic(..) | Term::Compare(..) => {
                reading.wide_entries = operands.iter().any(|operand| operand.wide_entries);
            }
            _ => {}
        }
        *self.0.entry(id).or_insert(reading)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Child {
    Value(i64),
    /// Its position among the diagram's nodes.
    Node(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Bit {
        selector: usize,
        bit: u32,
        set: Child,
        clear: Child,
    },
    /// The last arm also takes the values that no arm lists.
    Switch {
        selector: usize,
        arms: Vec<(Vec<i64>, Child)>,
    },
}

struct Diagram<'a> {
    selectors: Vec<(Interval, Option<Word>)>,
    value: Evaluator<'a>,
    care: Vec<Evaluator<'a>>,
    row: Vec<i64>,
    nodes: IndexSet<Node, RandomState>,
}

impl Diagram<'_> {
    /// The node for the selectors from this one on, or `None` if its value does not matter.
    fn build(&mut self, selector: usize) -> Option<Child> {
        let Some(&(range, word)) = self.selectors.get(selector) else {
            let matters = self.care.iter_mut().all(|condition| condition.evaluate(&self.row) != 0);
            return matters.then(|| Child::Value(self.value.evaluate(&self.row)));
        };
        if let Some(word) = word {
            return self.bits(selector, word, word.width, 0);
        }
        let mut arms = IndexMap::<Child, Vec<i64>, RandomState>::default();
        for value in range.values() {
            self.row[selector] = value;
            if let Some(node) = self.build(selector + 1) {
                arms.entry(node).or_default().push(value);
            }
        }
        if arms.len() <= 1 {
            return arms.keys().next().copied();
        }
        let arms = arms.into_iter().map(|(node, values)| (values, node)).collect();
        Some(self.node(Node::Switch { selector, arms }))
    }

    fn node(&mut self, node: Node) -> Child {
        Child::Node(self.nodes.insert_full(node).0)
    }

    /// For the values that are `base` but for their last `free` bits.
    fn bits(&mut self, selector: usize, word: Word, free: u32, base: i128) -> Option<Child> {
        let range = self.selectors[selector].0;
        let has_sign = word.signed && free == word.width;
        if !has_sign && (base > range.high.into() || base + (1 << free) <= range.low.into()) {
            return None;
        }
        let Some(bit) = free.checked_sub(1) else {
            self.row[selector] = base as i64;
            return self.build(selector + 1);
        };
        let weight = if has_sign { -(1 << bit) } else { 1 << bit };
        match (self.bits(selector, word, bit, base), self.bits(selector, word, bit, base + weight)) {
            (Some(clear), Some(set)) if clear != set => {
                Some(self.node(Node::Bit { selector, bit, set, clear }))
            }
            (clear, set) => clear.or(set),
        }
    }
}

impl Expressions<'_> {
    /// The definition of a table's name, and those that it needs. Names that start with two
    /// underscores are left out of NuSMV's traces, and no other name of ours starts so.
    pub fn table(&self, id: TermId, table: &Table, number: usize, text: &mut String) -> std::fmt::Result {
        let (core, selectors) = (self.core, &table.selectors);
        let mut diagram = Diagram {
            selectors: selectors.iter().map(|&id| (core.terms.domain(id).range, self.word(id))).collect(),
            value: Evaluator::new(core, id, selectors),
            care: table.care.iter().map(|&condition| Evaluator::new(core, condition, selectors)).collect(),
            row: vec![0; selectors.len()],
            nodes: IndexSet::default(),
        };
        let domain = core.terms.domain(id);
        let root = diagram.build(0).unwrap_or(Child::Value(domain.range.low));
        let mut uses = vec![0usize; diagram.nodes.len()];
        let mut count = |child| {
            if let Child::Node(index) = child {
                uses[index] += 1;
            }
        };
        for node in &diagram.nodes {
            match *node {
                Node::Bit { set, clear, .. } => [set, clear].into_iter().for_each(&mut count),
                Node::Switch { ref arms, .. } => arms.iter().for_each(|&(_, child)| count(child)),
            }
        }

        let subject =
            |&id: &TermId| render(usize::MAX, |arena| self.value(arena, id, None, Binding::Operand));
        let subjects: Vec<String> = selectors.iter().map(subject).collect();
        let (mut bits, mut helpers) = (HashSet::default(), String::new());
        // Each node's text, and how many tests that nests.
        let mut spelled: Vec<(String, usize)> = Vec::with_capacity(diagram.nodes.len());
        let word = self.word(id);
        let spell = |spelled: &mut [(String, usize)], child| match child {
            Child::Value(value) => (self.constant(domain.sort, value, word), 0),
            Child::Node(index) if uses[index] > 1 => spelled[index].clone(),
            Child::Node(index) => std::mem::take(&mut spelled[index]),
        };
        for (index, node) in diagram.nodes.iter().enumerate() {
            let (spelling, depth) = match *node {
                Node::Bit { selector, bit, set, clear } => {
                    let name = format!("__t{number}_{selector}_bit{bit}");
                    if bits.insert((selector, bit)) {
                        writeln!(helpers, "  {name} := bool({}[{bit}:{bit}]);", subjects[selector])?;
                    }
                    let (set, clear) = (spell(&mut spelled, set), spell(&mut spelled, clear));
                    (format!("({name} ? {} : {})", set.0, clear.0), 1 + set.1.max(clear.1))
                }
                Node::Switch { selector, ref arms } => {
                    let sort = core.terms.domain(selectors[selector]).sort;
                    let arm = |(position, (values, child)): (usize, &(Vec<i64>, Child))| {
                        let values: Vec<_> =
                            values.iter().map(|&value| self.constant(sort, value, None)).collect();
                        let test = match &values[..] {
                            _ if position + 1 == arms.len() => "TRUE".to_owned(),
                            [only] => format!("{} = {only}", subjects[selector]),
                            _ => format!("{} in {{{}}}", subjects[selector], values.join(", ")),
                        };
                        format!("{test} : {};", spell(&mut spelled, *child).0)
                    };
                    let arms: Vec<String> = arms.iter().enumerate().map(arm).collect();
                    let flat = format!("case {} esac", arms.join(" "));
                    if flat.len() < WIDTH * 2 / 3 {
                        (flat, DEEPEST)
                    } else {
                        (format!("case\n    {}\n  esac", arms.join("\n    ")), DEEPEST + 1)
                    }
                }
            };
            if Child::Node(index) != root && (depth > DEEPEST || uses[index] > 1) {
                writeln!(helpers, "  __t{number}_{index} := {spelling};")?;
                spelled.push((format!("__t{number}_{index}"), 0));
            } else {
                spelled.push((spelling, depth));
            }
        }
        write!(text, "  {} := {};\n{helpers}", self.definitions[&id], spell(&mut spelled, root).0)
    }
}
