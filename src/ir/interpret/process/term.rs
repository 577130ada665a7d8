//! The states of processes. Equal terms share one id.

use std::ops::Index;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::Running;
use super::events::{Events, RelationId, SetId, sorted};
use super::moves::{DetailId, Move};
use super::unfold::{ClosureId, Unfolded};
use crate::ir::interpret::{Instance, Interpreter, System, Trail, Valuation};
use crate::ir::{ErrorKind, ErrorSite, MachineId, Value};
use crate::source::Span;

/// How deep the operators of one state may nest.
const MAX_DEPTH: u16 = 1_000;

/// How many operators may run side by side in one state.
const MAX_SIZE: u32 = 100_000;

pub(super) type Pool<T> = IndexSet<T, foldhash::fast::RandomState>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A machine with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Stop,
    Skip,
    Diverge,
    Chaos(SetId),
    Run(SetId),
    /// A prefix or an internal choice, which has yet to take its step.
    Waiting(ClosureId),
    /// At least two operands, sorted, none of them `STOP` or a choice itself.
    External(Box<[TermId]>),
    /// What runs, and what comes after it.
    Sequence(TermId, Box<[ClosureId]>),
    Interrupt(TermId, TermId),
    Timeout(TermId, ClosureId),
    Parallel(Join, TermId, TermId),
    /// Does no event outside the set.
    Confine(TermId, SetId),
    Hide(TermId, SetId),
    Rename(TermId, RelationId),
    /// Not a state: it stands for each initial state of the machine.
    Unstarted(InstanceId),
    Machine(InstanceId, Valuation),
    /// Not a state: a step to it ends in the error. A term with such an operand is that error.
    Error(u32),
}

/// How two processes run in parallel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Join {
    Interface(SetId),
    /// The same, but the right side stops when the left one has finished.
    Governed(SetId),
    Linked(RelationId),
}

impl Term {
    /// The operands that run now.
    pub fn operands(&self) -> impl Iterator<Item = TermId> + '_ {
        let (few, many) = match *self {
            Term::External(ref operands) => ([None, None], &operands[..]),
            Term::Interrupt(left, right) | Term::Parallel(_, left, right) => {
                ([Some(left), Some(right)], &[][..])
            }
            Term::Sequence(only, _)
            | Term::Timeout(only, _)
            | Term::Confine(only, _)
            | Term::Hide(only, _)
            | Term::Rename(only, _) => ([Some(only), None], &[][..]),
            _ => ([None, None], &[][..]),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }

    /// A copy with the operand at one position replaced.
    pub(super) fn with(&self, position: usize, operand: TermId) -> Term {
        let mut term = self.clone();
        match &mut term {
            Term::External(operands) => operands[position] = operand,
            Term::Interrupt(left, right) | Term::Parallel(_, left, right) => {
                *(if position == 0 { left } else { right }) = operand
            }
            Term::Sequence(only, _)
            | Term::Timeout(only, _)
            | Term::Confine(only, _)
            | Term::Hide(only, _)
            | Term::Rename(only, _) => *only = operand,
            _ => {}
        }
        term
    }
}

/// What is worked out once for each term.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    size: u32,
    depth: u16,
    finished: bool,
    pub unstarted: bool,
    /// Its moves have been asked for.
    pub visited: bool,
}

/// The terms of one model, as far as they have been met, and the moves between them.
pub struct Space<'i> {
    pub(super) interpreter: &'i Interpreter<'i>,
    pub events: Events,
    terms: Pool<Term>,
    pub(super) facts: Vec<Facts>,
    instances: Pool<(MachineId, Vec<Value>)>,
    errors: Pool<(ErrorKind, String, Span)>,
    pub(super) unfolded: Unfolded,
    /// How many values and moves are kept.
    pub(super) bulk: usize,
    /// Trails without their events.
    pub(super) details: Pool<Trail>,
    pub(super) merged: HashMap<(DetailId, DetailId), DetailId>,
    pub(super) moves: HashMap<TermId, Rc<[Move]>>,
}

impl<'i> Space<'i> {
    pub fn new(interpreter: &'i Interpreter<'i>) -> Self {
        Space {
            interpreter,
            events: Events::default(),
            terms: Pool::default(),
            facts: Vec::new(),
            instances: Pool::default(),
            errors: Pool::default(),
            unfolded: Unfolded::default(),
            bulk: 0,
            details: Pool::from_iter([Trail::default()]),
            merged: HashMap::default(),
            moves: HashMap::default(),
        }
    }

    /// The memory in use, in units of about a hundred bytes.
    pub fn load(&self) -> usize {
        self.terms.len() + self.bulk / 4
    }

    /// A finished term has no move.
    pub fn finished(&self, term: TermId) -> bool {
        self.facts[term.index()].finished
    }

    pub fn is_error(&self, term: TermId) -> bool {
        self.facts[term.index()].size == 0
    }

    pub fn error(&self, term: TermId) -> Option<ErrorSite> {
        let Term::Error(index) = self[term] else { return None };
        let (kind, message, span) = self.errors[index as usize].clone();
        Some(ErrorSite { kind, message, span })
    }

    pub fn instance(&self, instance: InstanceId) -> (MachineId, &[Value]) {
        let (machine, arguments) = &self.instances[instance.0 as usize];
        (*machine, arguments)
    }

    /// The machines of a state, from left to right.
    pub fn running(&self, term: TermId) -> Vec<Running> {
        match &self[term] {
            Term::Machine(instance, variables) => {
                let (machine, arguments) = self.instance(*instance);
                vec![Running { machine, arguments: arguments.to_vec(), variables: variables.clone() }]
            }
            other => other.operands().flat_map(|operand| self.running(operand)).collect(),
        }
    }

    pub(super) fn machine(&self, instance: InstanceId) -> Instance<'i> {
        let (machine, arguments) = self.instance(instance);
        self.interpreter.instance(machine, arguments)
    }

    pub(super) fn unstarted(&mut self, machine: MachineId, arguments: Vec<Value>) -> Term {
        Term::Unstarted(InstanceId(self.instances.insert_full((machine, arguments)).0 as u32))
    }

    pub(super) fn fail(&mut self, error: ErrorSite) -> TermId {
        let index = self.errors.insert_full((error.kind, error.message, error.span)).0;
        self.term(Term::Error(index as u32))
    }

    /// The id of the term's canonical form.
    pub(super) fn term(&mut self, term: Term) -> TermId {
        if let Some(error) = term.operands().find(|&operand| self.is_error(operand)) {
            return error;
        }
        let term = self.canonical(term);
        if let Some(index) = self.terms.get_index_of(&term) {
            return TermId(index as u32);
        }
        let facts = self.facts_of(&term);
        if facts.depth > MAX_DEPTH || facts.size > MAX_SIZE {
            let message = format!(
                "a process grows past {MAX_DEPTH} nested operators or {MAX_SIZE} parts; \
                 keep parallel, `;` and `/\\` outside its recursion"
            );
            return self.fail(ErrorSite::limit(message, Span::NONE));
        }
        self.facts.push(facts);
        TermId(self.terms.insert_full(term).0 as u32)
    }

    /// Merges what a recursion would otherwise pile up.
    fn canonical(&mut self, term: Term) -> Term {
        match term {
            Term::External(operands) => {
                let flat = sorted(
                    operands
                        .iter()
                        .flat_map(|operand| match &self[*operand] {
                            Term::External(inner) => &inner[..],
                            Term::Stop => &[],
                            _ => std::slice::from_ref(operand),
                        })
                        .copied(),
                );
                match flat[..] {
                    [] => Term::Stop,
                    [only] => self[only].clone(),
                    _ => Term::External(flat.into()),
                }
            }
            Term::Hide(inner, outer) => match self[inner] {
                Term::Hide(core, hidden) if hidden == outer => Term::Hide(core, outer),
                Term::Hide(core, hidden) => Term::Hide(core, self.events.union(hidden, outer)),
                _ => term,
            },
            Term::Rename(inner, second) => match self[inner] {
                Term::Rename(core, first) => Term::Rename(core, self.events.chain(first, second)),
                _ => term,
            },
            _ => term,
        }
    }

    fn facts_of(&self, term: &Term) -> Facts {
        let operands = || term.operands().map(|operand| self.facts[operand.index()]);
        let sizes = operands().map(|facts| facts.size);
        Facts {
            size: match term {
                Term::Error(_) => 0,
                Term::External(_) => 1 + sizes.max().unwrap_or(0),
                _ => 1 + sizes.sum::<u32>(),
            },
            depth: 1 + operands().map(|facts| facts.depth).max().unwrap_or(0),
            finished: match term {
                Term::Skip => true,
                Term::Parallel(Join::Governed(_), control, _) => self.finished(*control),
                Term::Parallel(..) | Term::Confine(..) | Term::Hide(..) | Term::Rename(..) => {
                    operands().all(|facts| facts.finished)
                }
                Term::Machine(instance, variables) => {
                    let machine = self.machine(*instance);
                    machine.finished(variables) && machine.steps(variables).is_empty()
                }
                _ => false,
            },
            unstarted: matches!(term, Term::Unstarted(_)) || operands().any(|facts| facts.unstarted),
            visited: false,
        }
    }
}

impl Index<TermId> for Space<'_> {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.index()]
    }
}
