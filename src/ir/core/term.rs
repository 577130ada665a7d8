//! Scalar terms. Equal terms share one id, and each knows a range that holds all its values.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::{ArrayId, Domain, ParameterId, SlotId, Sort};
use crate::ir::{Interval, floor_divide};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(Sort, i64),
    Slot(SlotId),
    Parameter(ParameterId),
    /// An index outside the array gives its first entry.
    Lookup(ArrayId, TermId),
    Not(TermId),
    All(Vec<TermId>),
    Any(Vec<TermId>),
    /// Both sides have one sort; only integers are ordered.
    Compare(Comparison, TermId, TermId),
    Arithmetic(Arithmetic, TermId, TermId),
    /// The value of the first arm whose condition holds.
    Cases {
        arms: Vec<(TermId, TermId)>,
        otherwise: TermId,
    },
    /// No rule is enabled. Only in properties and fairness conditions.
    Stuck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Less,
    AtMost,
}

impl Comparison {
    pub fn apply(self, left: i64, right: i64) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::Less => left < right,
            Comparison::AtMost => left <= right,
        }
    }

    /// The answer, if it is the same for all operands in these ranges.
    pub fn decide(self, left: Interval, right: Interval) -> Option<bool> {
        match self {
            Comparison::Equal if left == right && left.low == left.high => Some(true),
            Comparison::Equal => (left.high < right.low || right.high < left.low).then_some(false),
            _ if self.apply(left.high, right.low) => Some(true),
            _ => (!self.apply(left.low, right.high)).then_some(false),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Rounds down, and gives 0 for a zero divisor.
    Divide,
    /// Takes the divisor's sign, and gives 0 for a zero divisor.
    Modulo,
}

impl Arithmetic {
    /// Saturates, so that a range that reaches the end of `i64` shows that a term may overflow.
    pub fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Arithmetic::Add => left.saturating_add(right),
            Arithmetic::Subtract => left.saturating_sub(right),
            Arithmetic::Multiply => left.saturating_mul(right),
            Arithmetic::Divide => floor_divide(left, right).map_or(0, |(quotient, _)| quotient),
            Arithmetic::Modulo => floor_divide(left, right).map_or(0, |(_, remainder)| remainder),
        }
    }

    /// A range that holds every result for operands in these ranges.
    pub fn range(self, left: Interval, right: Interval) -> Interval {
        let corners = |divisors: &[i64]| {
            let values =
                [left.low, left.high].into_iter().flat_map(|a| divisors.iter().map(move |&b| (a, b)));
            values.map(|(a, b)| Interval::point(self.apply(a, b))).reduce(Interval::hull)
        };
        let range = match self {
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply => {
                corners(&[right.low, right.high])
            }
            Arithmetic::Divide => {
                let extremes = [right.low, -1, 0, 1, right.high];
                corners(&extremes.into_iter().filter(|&b| right.contains(b)).collect::<Vec<_>>())
            }
            Arithmetic::Modulo => {
                Some(Interval::new(right.low.saturating_add(1).min(0), right.high.saturating_sub(1).max(0)))
            }
        };
        range.unwrap_or(Interval::point(0))
    }
}

impl Term {
    pub fn children(&self) -> Vec<TermId> {
        match *self {
            Term::Constant(..) | Term::Slot(_) | Term::Parameter(_) | Term::Stuck => Vec::new(),
            Term::Lookup(_, only) | Term::Not(only) => vec![only],
            Term::All(ref parts) | Term::Any(ref parts) => parts.clone(),
            Term::Compare(_, left, right) | Term::Arithmetic(_, left, right) => vec![left, right],
            Term::Cases { ref arms, otherwise } => {
                arms.iter().flat_map(|&(condition, value)| [condition, value]).chain([otherwise]).collect()
            }
        }
    }

    pub fn map(&self, mut f: impl FnMut(TermId) -> TermId) -> Term {
        match self {
            Term::Constant(..) | Term::Slot(_) | Term::Parameter(_) | Term::Stuck => self.clone(),
            Term::Lookup(array, index) => Term::Lookup(*array, f(*index)),
            Term::Not(operand) => Term::Not(f(*operand)),
            Term::All(parts) => Term::All(parts.iter().map(|&part| f(part)).collect()),
            Term::Any(parts) => Term::Any(parts.iter().map(|&part| f(part)).collect()),
            Term::Compare(op, left, right) => Term::Compare(*op, f(*left), f(*right)),
            Term::Arithmetic(op, left, right) => Term::Arithmetic(*op, f(*left), f(*right)),
            Term::Cases { arms, otherwise } => Term::Cases {
                arms: arms.iter().map(|&(condition, value)| (f(condition), f(value))).collect(),
                otherwise: f(*otherwise),
            },
        }
    }
}

/// The arena of terms. Its constructors simplify. A subterm's id is always lower than its parent's.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    nodes: IndexMap<Term, Domain, RandomState>,
}

impl std::ops::Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        self.nodes.get_index(id.index()).expect("a term id comes from its own arena").0
    }
}

impl Terms {
    /// One more than the highest id.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The term's sort, and a range that holds its value in every valuation, reachable or not.
    pub fn domain(&self, id: TermId) -> Domain {
        self.nodes[id.index()]
    }

    pub fn as_constant(&self, id: TermId) -> Option<i64> {
        if let Term::Constant(_, value) = self[id] { Some(value) } else { None }
    }

    pub fn as_bool(&self, id: TermId) -> Option<bool> {
        self.as_constant(id).map(|value| value != 0)
    }

    fn intern(&mut self, term: Term, domain: Domain) -> TermId {
        let only_value = domain.range.low == domain.range.high;
        let term = if only_value { Term::Constant(domain.sort, domain.range.low) } else { term };
        let entry = self.nodes.entry(term);
        let id = TermId(entry.index() as u32);
        entry.or_insert(domain);
        id
    }

    pub fn constant(&mut self, sort: Sort, value: i64) -> TermId {
        self.intern(Term::Constant(sort, value), Domain { sort, range: Interval::point(value) })
    }

    pub fn bool(&mut self, value: bool) -> TermId {
        self.constant(Sort::Bool, value.into())
    }

    pub fn int(&mut self, value: i64) -> TermId {
        self.constant(Sort::Int, value)
    }

    pub fn slot(&mut self, slot: SlotId, domain: Domain) -> TermId {
        self.intern(Term::Slot(slot), domain)
    }

    pub fn parameter(&mut self, parameter: ParameterId, domain: Domain) -> TermId {
        self.intern(Term::Parameter(parameter), domain)
    }

    /// `domain` is the array's.
    pub fn lookup(&mut self, array: ArrayId, domain: Domain, index: TermId) -> TermId {
        self.intern(Term::Lookup(array, index), domain)
    }

    pub fn stuck(&mut self) -> TermId {
        self.intern(Term::Stuck, Domain::BOOL)
    }

    pub fn not(&mut self, operand: TermId) -> TermId {
        match self[operand] {
            Term::Constant(_, value) => self.bool(value == 0),
            Term::Not(inner) => inner,
            Term::Compare(Comparison::Less, left, right) => self.compare(Comparison::AtMost, right, left),
            Term::Compare(Comparison::AtMost, left, right) => self.compare(Comparison::Less, right, left),
            _ => self.intern(Term::Not(operand), Domain::BOOL),
        }
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = TermId>) -> TermId {
        self.junction(parts, true)
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = TermId>) -> TermId {
        self.junction(parts, false)
    }

    pub fn and(&mut self, left: TermId, right: TermId) -> TermId {
        self.all([left, right])
    }

    pub fn or(&mut self, left: TermId, right: TermId) -> TermId {
        self.any([left, right])
    }

    pub fn implies(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        let unless = self.not(premise);
        self.or(unless, conclusion)
    }

    /// A conjunction if `unit` is true, else a disjunction.
    fn junction(&mut self, parts: impl IntoIterator<Item = TermId>, unit: bool) -> TermId {
        let mut kept = IndexSet::<TermId, RandomState>::default();
        for part in parts {
            match (&self[part], unit) {
                (Term::Constant(_, value), _) if (*value != 0) == unit => {}
                (Term::Constant(..), _) => return part,
                (Term::All(inner), true) | (Term::Any(inner), false) => kept.extend(inner),
                _ => drop(kept.insert(part)),
            }
        }
        if kept.iter().any(|&part| matches!(self[part], Term::Not(inner) if kept.contains(&inner))) {
            return self.bool(!unit);
        }
        let kept: Vec<TermId> = kept.into_iter().collect();
        match kept[..] {
            [] => self.bool(unit),
            [only] => only,
            _ => self.intern(if unit { Term::All(kept) } else { Term::Any(kept) }, Domain::BOOL),
        }
    }

    pub fn equal(&mut self, left: TermId, right: TermId) -> TermId {
        self.compare(Comparison::Equal, left, right)
    }

    /// `term = value`, in the term's own sort.
    pub fn is(&mut self, term: TermId, value: i64) -> TermId {
        let value = self.constant(self.domain(term).sort, value);
        self.equal(term, value)
    }

    pub fn compare(&mut self, op: Comparison, left: TermId, right: TermId) -> TermId {
        let (a, b) = (self.domain(left).range, self.domain(right).range);
        let decided = if left == right { Some(op != Comparison::Less) } else { op.decide(a, b) };
        if let Some(answer) = decided {
            return self.bool(answer);
        }
        match (op, &self[left], &self[right]) {
            (Comparison::Equal, Term::Constant(..), _) => self.equal(right, left),
            (Comparison::Equal, _, Term::Constant(Sort::Bool, 0)) => self.not(left),
            (Comparison::Equal, _, Term::Constant(Sort::Bool, _)) => left,
            (_, Term::Cases { arms, otherwise }, Term::Constant(..)) if self.are_constant(arms) => {
                let (arms, otherwise) = (arms.clone(), *otherwise);
                let arms: Vec<_> = arms.into_iter().map(|(c, v)| (c, self.compare(op, v, right))).collect();
                let otherwise = self.compare(op, otherwise, right);
                self.cases(arms, otherwise)
            }
            _ => self.intern(Term::Compare(op, left, right), Domain::BOOL),
        }
    }

    fn are_constant(&self, arms: &[(TermId, TermId)]) -> bool {
        arms.iter().all(|&(_, value)| self.as_constant(value).is_some())
    }

    pub fn arithmetic(&mut self, op: Arithmetic, left: TermId, right: TermId) -> TermId {
        let (a, b) = (self.domain(left).range, self.domain(right).range);
        match (op, self.as_constant(left), self.as_constant(right)) {
            (_, Some(left), Some(right)) => self.int(op.apply(left, right)),
            (Arithmetic::Add | Arithmetic::Subtract, _, Some(0))
            | (Arithmetic::Multiply | Arithmetic::Divide, _, Some(1)) => left,
            (Arithmetic::Add, Some(0), _) | (Arithmetic::Multiply, Some(1), _) => right,
            (Arithmetic::Modulo, ..) if a.low >= 0 && a.high < b.low => left,
            _ => self.intern(Term::Arithmetic(op, left, right), Domain::int(op.range(a, b))),
        }
    }

    pub fn if_else(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        self.cases([(condition, then)], otherwise)
    }

    pub fn cases(
        &mut self,
        arms: impl IntoIterator<Item = (TermId, TermId)>,
        mut otherwise: TermId,
    ) -> TermId {
        let mut kept = Vec::new();
        for (condition, value) in arms {
            match self.as_bool(condition) {
                Some(false) => {}
                Some(true) => {
                    otherwise = value;
                    break;
                }
                None => kept.push((condition, value)),
            }
        }
        while kept.pop_if(|&mut (_, value)| value == otherwise).is_some() {}
        let Domain { sort, range } = self.domain(otherwise);
        match kept[..] {
            [] => return otherwise,
            [(condition, then)] if sort == Sort::Bool => {
                let unless = self.not(condition);
                match (self.as_bool(then), self.as_bool(otherwise)) {
                    (Some(true), _) => return self.or(condition, otherwise),
                    (Some(false), _) => return self.and(unless, otherwise),
                    (_, Some(true)) => return self.or(unless, then),
                    (_, Some(false)) => return self.and(condition, then),
                    (None, None) => {}
                }
            }
            _ => {}
        }
        let range = kept.iter().fold(range, |range, &(_, value)| range.hull(self.domain(value).range));
        self.intern(Term::Cases { arms: kept, otherwise }, Domain { sort, range })
    }

    /// Rebuilds a term, replacing each outermost subterm for which `replace` has an answer. `done`
    /// holds the answers of earlier calls with the same `replace`.
    pub fn rewrite(
        &mut self,
        root: TermId,
        done: &mut foldhash::HashMap<TermId, TermId>,
        replace: &mut impl FnMut(&mut Terms, TermId) -> Option<TermId>,
    ) -> TermId {
        if let Some(&result) = done.get(&root) {
            return result;
        }
        let result = replace(self, root).unwrap_or_else(|| {
            match self[root].clone().map(|child| self.rewrite(child, done, replace)) {
                same if same == self[root] => root,
                Term::Not(operand) => self.not(operand),
                Term::All(parts) => self.all(parts),
                Term::Any(parts) => self.any(parts),
                Term::Compare(op, left, right) => self.compare(op, left, right),
                Term::Arithmetic(op, left, right) => self.arithmetic(op, left, right),
                Term::Cases { arms, otherwise } => self.cases(arms, otherwise),
                other => self.intern(other, self.domain(root)),
            }
        });
        done.insert(root, result);
        result
    }

    /// Every distinct term under the roots, in the order first met.
    pub fn reachable(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
        let mut seen: IndexSet<TermId, RandomState> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&id) = seen.get_index(next) {
            seen.extend(self[id].children());
            next += 1;
        }
        seen.into_iter().collect()
    }

    /// The conjuncts of a condition.
    pub fn conjuncts(&self, condition: TermId) -> Vec<TermId> {
        match &self[condition] {
            Term::All(parts) => parts.clone(),
            Term::Constant(_, 1) => Vec::new(),
            _ => vec![condition],
        }
    }
}
