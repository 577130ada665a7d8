//! Rule headers: clauses become parameters and a guard.

use super::Scalarizer;
use super::expr::Frame;
use super::layout::Storage;
use super::symbol::{Entry, Keyed, Symbol};
use crate::ir::core::{self, Domain, ParameterId, Term, TermId};
use crate::ir::{Binary, Clause, Expr, ExprId, Interval, Rule, Shape, Unary};

/// A draw from the state, such as a pending message, becomes a rule for each possible element if
/// there are no more than this. Each such rule touches only its own element's slots.
const MAX_COPIES: usize = 64;

/// A rule's header so far.
#[derive(Clone)]
struct Header {
    name: String,
    frame: Frame,
    parameters: Vec<ParameterId>,
    guard: Vec<TermId>,
    copies_left: usize,
}

impl Scalarizer<'_> {
    /// The core's rules for one rule: none if it is never enabled.
    pub(super) fn rules(&mut self, rule: &Rule) -> Vec<core::Rule> {
        self.lower_rule(rule, MAX_COPIES)
    }

    pub(super) fn single_rule(&mut self, rule: &Rule) -> core::Rule {
        self.lower_rule(rule, 0).pop().unwrap_or_else(|| core::Rule {
            name: rule.name.clone(),
            span: rule.span,
            scope: rule.scope,
            channel: None,
            fields: Vec::new(),
            parameters: Vec::new(),
            guard: self.core.terms.bool(false),
            body: Vec::new(),
        })
    }

    fn lower_rule(&mut self, rule: &Rule, copies_left: usize) -> Vec<core::Rule> {
        self.span = rule.span;
        let (name, frame) = (rule.name.clone(), Frame::default());
        let header = Header { name, frame, parameters: Vec::new(), guard: Vec::new(), copies_left };
        let mut rules = Vec::new();
        self.clauses(rule, &rule.clauses, header, &mut rules);
        rules
    }

    fn clauses(&mut self, rule: &Rule, clauses: &[Clause], mut header: Header, rules: &mut Vec<core::Rule>) {
        for (index, &clause) in clauses.iter().enumerate() {
            match clause {
                Clause::Require { condition, .. } => {
                    let condition = self.test(condition, &mut header.frame);
                    if self.core.terms.as_bool(condition) == Some(false) {
                        return;
                    }
                    header.guard.push(condition);
                }
                Clause::Let { local, value } => {
                    let value = self.evaluate(value, &mut header.frame);
                    header.frame = header.frame.with(local, value);
                }
                Clause::Draw { local, from } => {
                    if let Some(elements) = self.few_in_state(from, &mut header) {
                        for (present, element) in &elements {
                            let mut copy =
                                Header { frame: header.frame.with(local, element.clone()), ..header.clone() };
                            copy.copies_left /= elements.len();
                            copy.guard.push(*present);
                            if let Some(value) = self.constant_value(element).filter(|_| elements.len() > 1) {
                                copy.name = self.name_with(&copy.name, &value);
                            }
                            self.clauses(rule, &clauses[index + 1..], copy, rules);
                        }
                        return;
                    }
                    let element = self.draw(&self.model.locals[local].name, from, &mut header);
                    header.frame = header.frame.with(local, element);
                }
            }
        }
        rules.extend(self.finish(rule, header));
    }

    fn finish(&mut self, rule: &Rule, mut header: Header) -> Option<core::Rule> {
        let guard = self.core.terms.all(header.guard);
        if self.core.terms.as_bool(guard) == Some(false) {
            return None;
        }
        let mut fields = Vec::new();
        for &field in rule.event.iter().flat_map(|action| &action.fields) {
            let field = self.evaluate(field, &mut header.frame);
            self.identify(&field, &mut fields);
        }
        Some(core::Rule {
            name: header.name,
            span: rule.span,
            scope: rule.scope,
            channel: rule.event.as_ref().map(|action| action.channel),
            fields,
            parameters: header.parameters,
            guard,
            body: self.body(&rule.body, header.frame),
        })
    }

    /// Scalars that are equal exactly when the values are, whichever rule they come from.
    fn identify(&mut self, value: &Symbol, scalars: &mut Vec<TermId>) {
        match value {
            Symbol::Undefined => {}
            Symbol::Scalar(term) => scalars.push(*term),
            Symbol::Tuple(fields) => fields.iter().for_each(|field| self.identify(field, scalars)),
            _ => match self.split(value) {
                Some(cases) => {
                    let number = |(value, when)| {
                        (when, self.core.terms.int(self.numbered.insert_full(value).0 as i64))
                    };
                    let arms: Vec<_> = cases.into_iter().map(number).collect();
                    let none = self.core.terms.int(0);
                    scalars.push(self.core.terms.cases(arms, none));
                }
                None => drop(value.map_terms(&mut |term| {
                    scalars.push(term);
                    term
                })),
            },
        }
    }

    /// The elements of a set that depends on the state, if each can have a rule of its own.
    fn few_in_state(&mut self, from: ExprId, header: &mut Header) -> Option<Vec<(TermId, Symbol)>> {
        if !header.parameters.is_empty() || self.has_own_form(from) {
            return None;
        }
        let from = self.evaluate(from, &mut header.frame);
        let few = matches!(&from, Symbol::Keyed(_, entries) if entries.len() <= header.copies_left);
        (few && self.constant_value(&from).is_none()).then(|| self.elements(&from))
    }

    /// Whether an element of this set is drawn without listing the set.
    fn has_own_form(&self, set: ExprId) -> bool {
        match &self.model.exprs[self.unnamed(set)] {
            Expr::Values(_) | Expr::Binary(Binary::Range, ..) | Expr::Unary(Unary::Subsets, _) => true,
            Expr::Build(Shape::Set, members) => members.len() == 1,
            _ => false,
        }
    }

    /// Any element of a set or a sequence, in fresh parameters.
    fn draw(&mut self, name: &str, from: ExprId, header: &mut Header) -> Symbol {
        let Header { frame, parameters, guard, .. } = header;
        let storage = &mut Storage::Parameters(parameters);
        match &self.model.exprs[self.unnamed(from)] {
            Expr::Build(Shape::Set, members) if members.len() == 1 => self.evaluate(members[0], frame),
            Expr::Values(ty) => {
                let element = self.lay_out(name, ty, storage);
                guard.push(self.admits(ty, &element));
                for (scalar, canonical) in self.fill(&element, &element) {
                    guard.push(self.core.terms.equal(scalar, canonical));
                }
                element
            }
            Expr::Binary(Binary::Range, low, high) => {
                let (low, high) = (self.evaluate(*low, frame), self.evaluate(*high, frame));
                let (low, high) = (self.number(&low), self.number(&high));
                let element = self.scalar(name, Domain::int(self.hull(low, high)), storage);
                guard.push(self.between(low, element, high));
                Symbol::Scalar(element)
            }
            Expr::Unary(Unary::Subsets, universe) => {
                let mut members = Vec::new();
                for (member, entry) in self.evaluate(*universe, frame).entries().iter() {
                    let chosen = self.scalar(&self.name_with(name, member), Domain::BOOL, storage);
                    guard.push(self.core.terms.implies(chosen, entry.weight));
                    members.push((member.clone(), Entry::bare(chosen)));
                }
                self.keyed(Keyed::Set, members)
            }
            _ => {
                let from = self.evaluate(from, frame);
                let elements = self.elements(&from);
                let (element, present) = self.pick(name, elements, storage);
                guard.push(present);
                element
            }
        }
    }

    /// One of the elements, and whether it is there. Scalars stand for themselves, others are numbered.
    fn pick(
        &mut self,
        name: &str,
        elements: Vec<(TermId, Symbol)>,
        storage: &mut Storage<'_>,
    ) -> (Symbol, TermId) {
        let constant = |element: &Symbol| match (element, element.head().map(|term| &self.core.terms[term])) {
            (Symbol::Scalar(_), Some(&Term::Constant(sort, number))) => Some((sort, number)),
            _ => None,
        };
        let constants: Option<Vec<_>> = elements.iter().map(|(_, element)| constant(element)).collect();
        let themselves = constants.and_then(|constants| {
            let range =
                constants.iter().map(|&(_, number)| Interval::point(number)).reduce(Interval::hull)?;
            let dense = range.size() <= 4 * constants.len() as u128;
            dense.then(|| {
                (Domain { sort: constants[0].0, range }, constants.iter().map(|c| c.1).collect::<Vec<_>>())
            })
        });
        let last = elements.len() as i64 - 1;
        let (domain, numbers) =
            themselves.clone().unwrap_or_else(|| (Domain::int(Interval::new(0, last)), (0..=last).collect()));
        let choice = self.scalar(name, domain, storage);
        let chosen: Vec<TermId> = numbers.iter().map(|&number| self.core.terms.is(choice, number)).collect();
        let mut ways = chosen.clone();
        ways.iter_mut()
            .zip(&elements)
            .for_each(|(way, (present, _))| *way = self.core.terms.and(*way, *present));
        let covered = std::collections::BTreeSet::from_iter(&numbers).len() as u128 == domain.range.size();
        let is_sure = covered && ways == chosen && !ways.is_empty();
        let present = if is_sure { self.core.terms.bool(true) } else { self.core.terms.any(ways) };
        let element = match themselves {
            Some(_) => Symbol::Scalar(choice),
            None => self
                .select(chosen.into_iter().zip(elements).map(|(is, (_, element))| (is, element)).collect()),
        };
        (element, present)
    }
}
