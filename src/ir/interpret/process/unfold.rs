//! From the text of a process, and the values of its locals, to a term.

use std::rc::Rc;

use foldhash::HashMap;

use super::events::{EventSet, SetId, sorted};
use super::syntax::nests_forever;
use super::term::{Join, Pool, Space, Term, TermId};
use crate::ir::interpret::{Environment, Locals};
use crate::ir::{
    Binary, DefinitionId, ErrorSite, Expr, ExprId, FreeLocals, LocalId, Operator, Process, ProcessId,
    Replicator, Shape, Type, Unary, Value,
};
use crate::source::Span;

/// How many calls may be unfolded within each other before a step is taken.
const MAX_CALLS: usize = 10_000;

/// A process with the locals that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClosureId(u32);

#[derive(Default)]
pub(super) struct Unfolded {
    closures: Pool<(ProcessId, Locals)>,
    terms: HashMap<ClosureId, TermId>,
    /// The bodies of the calls under way.
    calls: Pool<ClosureId>,
    /// The innermost call that first gave each term.
    origins: HashMap<TermId, (DefinitionId, Vec<Value>)>,
    free: FreeLocals,
    read: HashMap<ProcessId, Rc<[LocalId]>>,
    nests_forever: HashMap<ProcessId, bool>,
    sets: HashMap<(ExprId, Locals), SetId>,
}

type Unfolding<T = TermId> = Result<T, ErrorSite>;

impl<'i> Space<'i> {
    /// The term of a process that reads no local. Its machines have not started.
    pub fn root(&mut self, process: ProcessId) -> TermId {
        let closure = self.close(process, &Vec::new());
        self.open(closure)
    }

    /// The call that unfolds to this term, if one does.
    pub fn origin(&self, term: TermId) -> Option<(DefinitionId, &[Value])> {
        self.unfolded.origins.get(&term).map(|(definition, arguments)| (*definition, &arguments[..]))
    }

    pub(super) fn close(&mut self, process: ProcessId, locals: &Locals) -> ClosureId {
        let read = self.read_by(process);
        let live = locals.iter().filter(|(local, _)| read.binary_search(local).is_ok()).cloned().collect();
        let (index, is_new) = self.unfolded.closures.insert_full((process, live));
        if is_new {
            self.bulk +=
                self.unfolded.closures[index].1.iter().map(|(_, value)| 4 + weight(value)).sum::<usize>();
        }
        ClosureId(index as u32)
    }

    pub(super) fn closure(&self, closure: ClosureId) -> (&'i Process, Locals) {
        let (process, locals) = &self.unfolded.closures[closure.0 as usize];
        (&self.interpreter.model.processes[*process], locals.clone())
    }

    pub(super) fn open(&mut self, closure: ClosureId) -> TermId {
        if let Some(&term) = self.unfolded.terms.get(&closure) {
            return term;
        }
        let (process, locals) = self.unfolded.closures[closure.0 as usize].clone();
        let term = self.unfold(process, &locals).unwrap_or_else(|error| self.fail(error));
        self.unfolded.terms.insert(closure, term);
        term
    }

    fn read_by(&mut self, id: ProcessId) -> Rc<[LocalId]> {
        if let Some(read) = self.unfolded.read.get(&id) {
            return read.clone();
        }
        let process = &self.interpreter.model.processes[id];
        let mut read = self.locals_in(process.own_exprs());
        for operand in process.operands() {
            read.extend(self.read_by(operand).iter());
        }
        self.unfolded.read.entry(id).or_insert(sorted(read).into()).clone()
    }

    fn locals_in(&mut self, roots: Vec<ExprId>) -> Vec<LocalId> {
        let exprs = &self.interpreter.model.exprs;
        roots.into_iter().flat_map(|root| self.unfolded.free.of(exprs, root).to_vec()).collect()
    }

    fn unfold(&mut self, id: ProcessId, locals: &Locals) -> Unfolding {
        let interpreter = self.interpreter;
        let env = || Environment::new(&[], locals.clone());
        let process = &interpreter.model.processes[id];
        if let Process::Binary { span, .. } | Process::Replicated { span, .. } = *process
            && *self.unfolded.nests_forever.entry(id).or_insert_with(|| nests_forever(interpreter.model, id))
        {
            let message = "this operator comes to contain itself, so the process grows without end; \
                           keep it outside the recursion";
            return Err(ErrorSite::limit(message, span));
        }
        let term = match *process {
            Process::Stop => Term::Stop,
            Process::Skip => Term::Skip,
            Process::Diverge => Term::Diverge,
            Process::Chaos(events) => Term::Chaos(self.listed(events, locals)?),
            Process::Run(events) => Term::Run(self.listed(events, locals)?),
            Process::Prefix { .. }
            | Process::Binary { operator: Operator::InternalChoice, .. }
            | Process::Replicated { operator: Replicator::InternalChoice, .. } => {
                Term::Waiting(self.close(id, locals))
            }
            Process::Guard { condition, then } if interpreter.test(condition, &mut env())? => {
                return self.unfold(then, locals);
            }
            Process::Guard { .. } => Term::Stop,
            Process::If { condition, then, otherwise } => {
                let taken = if interpreter.test(condition, &mut env())? { then } else { otherwise };
                return self.unfold(taken, locals);
            }
            Process::Let { local, value, body } => {
                let value = interpreter.evaluate(value, &mut env())?;
                return self.unfold(body, &[&locals[..], &[(local, value)]].concat());
            }
            Process::Binary { operator, left, right, .. } => self.binary(operator, left, right, locals)?,
            Process::Replicated { operator, ref clauses, body, .. } => {
                return self.replicate(operator, interpreter.solutions(clauses, locals)?, body, locals);
            }
            Process::Hide { process, events } => {
                Term::Hide(self.unfold(process, locals)?, self.set(events, locals)?)
            }
            Process::Rename { process, pairs } => {
                let pairs = self.events.relation_of(&interpreter.evaluate(pairs, &mut env())?)?;
                Term::Rename(self.unfold(process, locals)?, pairs)
            }
            Process::Call { definition, ref arguments, span } => {
                return self.call(definition, interpreter.evaluate_all(arguments, &mut env())?, span);
            }
            Process::Machine { machine, ref arguments } => {
                self.unstarted(machine, interpreter.evaluate_all(arguments, &mut env())?)
            }
            Process::Governed { control, interface, data } => {
                let join = Join::Governed(self.set(interface, locals)?);
                Term::Parallel(join, self.unfold(control, locals)?, self.unfold(data, locals)?)
            }
        };
        Ok(self.term(term))
    }

    fn call(&mut self, id: DefinitionId, arguments: Vec<Value>, span: Span) -> Unfolding {
        let definition = &self.interpreter.model.definitions[id];
        let locals = definition.parameters.iter().copied().zip(arguments.iter().cloned()).collect();
        let body = self.close(definition.body, &locals);
        let name = &definition.name;
        if self.unfolded.calls.len() == MAX_CALLS {
            let message = format!("`{name}` recurses more than {MAX_CALLS} deep before any event");
            return Err(ErrorSite::limit(message, span));
        }
        if !self.unfolded.calls.insert(body) {
            let message =
                format!("`{name}` calls itself before any event: guard the recursion with a prefix");
            return Err(ErrorSite::fault(message, span));
        }
        let term = self.open(body);
        self.unfolded.calls.pop();
        self.unfolded.origins.entry(term).or_insert((id, arguments));
        Ok(term)
    }

    fn binary(
        &mut self,
        operator: Operator,
        left: ProcessId,
        right: ProcessId,
        locals: &Locals,
    ) -> Unfolding<Term> {
        let first = self.unfold(left, locals)?;
        let join = match operator {
            Operator::ExternalChoice | Operator::InternalChoice => {
                return Ok(Term::External([first, self.unfold(right, locals)?].into()));
            }
            Operator::Sequence => return Ok(Term::Sequence(first, [self.close(right, locals)].into())),
            Operator::Timeout => return Ok(Term::Timeout(first, self.close(right, locals))),
            Operator::Interrupt => return Ok(Term::Interrupt(first, self.unfold(right, locals)?)),
            Operator::Alphabetised(own, other) => {
                let second = self.unfold(right, locals)?;
                let sides = [(first, self.set(own, locals)?), (second, self.set(other, locals)?)];
                let (term, _) = self.alphabetised(&sides);
                return Ok(self[term].clone());
            }
            Operator::Interleave => Join::Interface(self.events.set(EventSet::default())),
            Operator::Interface(events) => Join::Interface(self.set(events, locals)?),
            Operator::Linked(pairs) => self.links(pairs, locals)?,
        };
        Ok(Term::Parallel(join, first, self.unfold(right, locals)?))
    }

    fn replicate(
        &mut self,
        operator: Replicator,
        each: Vec<Locals>,
        body: ProcessId,
        locals: &Locals,
    ) -> Unfolding {
        let bodies: Vec<ClosureId> = each.iter().map(|locals| self.close(body, locals)).collect();
        let Some((&first, rest)) = bodies.split_first() else {
            return Ok(self.term(if let Replicator::ExternalChoice = operator {
                Term::Stop
            } else {
                Term::Skip
            }));
        };
        if let Replicator::Sequence = operator {
            return Ok(self.sequence(first, rest));
        }
        let terms: Vec<TermId> = bodies.iter().map(|&body| self.open(body)).collect();
        Ok(match operator {
            Replicator::ExternalChoice | Replicator::InternalChoice | Replicator::Sequence => {
                self.term(Term::External(terms.into()))
            }
            Replicator::Interleave => {
                let join = Join::Interface(self.events.set(EventSet::default()));
                self.balanced(join, &terms)
            }
            Replicator::Interface(events) => {
                let join = Join::Interface(self.set(events, locals)?);
                self.balanced(join, &terms)
            }
            Replicator::Linked(pairs) => {
                let join = self.links(pairs, locals)?;
                self.balanced(join, &terms)
            }
            Replicator::Alphabetised(alphabet) => {
                let side = |(term, locals)| Ok((term, self.set(alphabet, locals)?));
                let sides: Vec<_> = terms.into_iter().zip(&each).map(side).collect::<Unfolding<_>>()?;
                self.alphabetised(&sides).0
            }
        })
    }

    pub(super) fn sequence(&mut self, first: ClosureId, rest: &[ClosureId]) -> TermId {
        let first = self.open(first);
        if rest.is_empty() { first } else { self.term(Term::Sequence(first, rest.into())) }
    }

    /// A balanced tree lets states share their halves.
    fn balanced(&mut self, join: Join, terms: &[TermId]) -> TermId {
        if let [only] = *terms {
            return only;
        }
        let (left, right) = terms.split_at(terms.len() / 2);
        let term = Term::Parallel(join, self.balanced(join, left), self.balanced(join, right));
        self.term(term)
    }

    /// With the union of the alphabets.
    fn alphabetised(&mut self, sides: &[(TermId, SetId)]) -> (TermId, SetId) {
        if let [(only, alphabet)] = *sides {
            return (self.term(Term::Confine(only, alphabet)), alphabet);
        }
        let (left, right) = sides.split_at(sides.len() / 2);
        let ((left, own), (right, other)) = (self.alphabetised(left), self.alphabetised(right));
        let join = Join::Interface(self.events.intersection(own, other));
        (self.term(Term::Parallel(join, left, right)), self.events.union(own, other))
    }

    fn links(&mut self, pairs: ExprId, locals: &Locals) -> Unfolding<Join> {
        Ok(Join::Linked(self.events.relation_of(&self.interpreter.evaluate_closed(pairs, locals)?)?))
    }

    fn set(&mut self, events: ExprId, locals: &Locals) -> Unfolding<SetId> {
        let read = self.locals_in(vec![events]);
        let key = (events, locals.iter().filter(|(local, _)| read.contains(local)).cloned().collect());
        if let Some(&set) = self.unfolded.sets.get(&key) {
            return Ok(set);
        }
        let mut set = EventSet::default();
        self.gather(events, locals, &mut set)?;
        let set = self.events.set(set);
        self.unfolded.sets.insert(key, set);
        Ok(set)
    }

    /// Adds the events of a set, without listing those of a whole channel.
    fn gather(&mut self, events: ExprId, locals: &Locals, set: &mut EventSet) -> Unfolding<()> {
        let model = self.interpreter.model;
        match model.exprs[events] {
            Expr::Events(channel, ref prefix) if prefix.is_empty() => set.channels.push(channel),
            Expr::Values(Type::Event) => {
                set.channels.extend(model.channels.iter().map(|(channel, _)| channel))
            }
            Expr::Constant(constant) => self.gather(model.constants[constant].value, locals, set)?,
            Expr::Binary(Binary::Union, left, right) => {
                self.gather(left, locals, set)?;
                self.gather(right, locals, set)?;
            }
            Expr::Binary(Binary::Difference, whole, taken)
                if model.exprs[whole] == Expr::Values(Type::Event) =>
            {
                let taken = self.set(taken, locals)?;
                let EventSet { channels, events } = self.events.members(taken).clone();
                let split = sorted(events.iter().map(|&event| self.events[event].channel));
                for (channel, _) in model.channels.iter().filter(|(channel, _)| !channels.contains(channel)) {
                    if split.binary_search(&channel).is_err() {
                        set.channels.push(channel);
                        continue;
                    }
                    for event in self.interpreter.events(channel, &[])? {
                        let event = self.events.event(event);
                        set.events.extend(Some(event).filter(|&event| !self.events.contains(taken, event)));
                    }
                }
            }
            Expr::Unary(Unary::Flatten, sets) if let Expr::Build(Shape::Set, parts) = &model.exprs[sets] => {
                parts.iter().try_for_each(|&part| self.gather(part, locals, set))?;
            }
            _ => {
                set.events.extend(self.events.events_of(&self.interpreter.evaluate_closed(events, locals)?)?)
            }
        }
        Ok(())
    }

    /// A set with every event listed.
    fn listed(&mut self, events: ExprId, locals: &Locals) -> Unfolding<SetId> {
        let events = self.events.events_of(&self.interpreter.evaluate_closed(events, locals)?)?;
        Ok(self.events.set(EventSet { channels: Vec::new(), events }))
    }
}

/// How many values a value is made of.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Set(members) => members.iter().map(weight).sum::<usize>(),
        Value::Seq(items) => items.iter().map(weight).sum(),
        Value::Bag(counts) => counts.keys().map(weight).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
        other => other.fields().iter().map(weight).sum(),
    }
}
