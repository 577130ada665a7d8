//! Compiles rules and statements, and with them a whole core.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::assembler::{Signature, signature};
use super::layout::{Field, Layout};
use super::program::{Address, Entries, Op, Program, Purpose, Register};
use super::tables::Link;
use super::terms::Compiler;
use crate::ir::core::{Arithmetic, Comparison, Core, ParameterId, Rule, Stmt, Term, TermId, walk};
use crate::ir::index_of;

/// How many tables in a row may lead to a rule.
const INDEX_DEPTH: usize = 8;

impl<'a> Program<'a> {
    /// `atoms` are the conditions to evaluate in each state.
    pub fn compile(core: &'a Core, atoms: &[TermId], purpose: Purpose<'_>) -> Self {
        let fields = core.rules.iter().map(|rule| rule.fields.len()).max().unwrap_or(0);
        let layout = Layout::new(core, if purpose == Purpose::Count { 1 + fields } else { 0 });
        let mut compiler = Compiler::new(core, layout, &roots(core, atoms, purpose));
        let procedures = core.procedures.iter().map(|_| compiler.code.label()).collect();
        let bodies = Bodies { purpose, procedures };

        let start = compiler.entry(|this| match &core.start {
            Some(start) => bodies.rules(this, std::slice::from_ref(start), false),
            None => bodies.body(this, &[], None),
        });
        let rules = compiler.entry(|this| bodies.rules(this, &core.rules, purpose == Purpose::Count));
        let settle = compiler.entry(|this| bodies.rules(this, core.settle_rules(), false));
        let repeat = compiler.entry(|this| bodies.body(this, &core.repeat, None));
        let atoms_entry = compiler.entry(|this| {
            for (atom, &condition) in (0..).zip(atoms) {
                let past = this.code.label();
                this.jump(condition, false, past);
                this.code.emit(Op::Holds { atom });
                this.code.place(past);
            }
        });
        for (procedure, &label) in core.procedures.values().zip(&bodies.procedures) {
            compiler.code.enter(label);
            bodies.block(&mut compiler, &procedure.body);
            compiler.code.emit(Op::Return);
        }
        let memos = compiler.routines();
        let (ops, tables, registers) = compiler.code.finish();
        Program {
            core,
            layout: compiler.layout,
            ops,
            tables,
            arrays: core.arrays.values().map(|array| &array.entries[..]).collect(),
            registers,
            memos,
            atoms: atoms.len(),
            entries: Entries { start, rules, settle, repeat, atoms: atoms_entry },
        }
    }
}

fn roots(core: &Core, atoms: &[TermId], purpose: Purpose<'_>) -> Vec<TermId> {
    let mut roots = atoms.to_vec();
    roots.extend(core.all_rules().flat_map(|rule| core.terms.conjuncts(rule.guard)));
    if purpose == Purpose::Count {
        roots.extend(core.rules.iter().flat_map(|rule| &rule.fields));
    }
    let procedures = core.procedures.values().map(|procedure| &procedure.body);
    for block in core.all_rules().map(|rule| &rule.body).chain(procedures).chain([&core.repeat]) {
        walk(block, &mut |stmt| match stmt {
            Stmt::Assign(_, value) => roots.push(*value),
            Stmt::Branch { arms, .. } => roots.extend(arms.iter().map(|arm| arm.0)),
            _ => {}
        });
    }
    roots
}

/// A rule, and the conjuncts of its guard that are yet to be tested.
type Candidate<'a> = (&'a Rule, Vec<TermId>);

struct Bodies<'a> {
    purpose: Purpose<'a>,
    procedures: Vec<Address>,
}

impl Bodies<'_> {
    fn rules(&self, this: &mut Compiler<'_>, rules: &[Rule], with_events: bool) {
        let candidates = rules.iter().map(|rule| (rule, this.core.terms.conjuncts(rule.guard))).collect();
        self.index(this, candidates, with_events, INDEX_DEPTH);
    }

    /// Tries every candidate. Those that test one term for different values are reached by a table.
    fn index(&self, this: &mut Compiler<'_>, candidates: Vec<Candidate<'_>>, events: bool, depth: usize) {
        let mut popularity = HashMap::<TermId, usize>::default();
        for &conjunct in candidates.iter().flat_map(|(_, conjuncts)| conjuncts) {
            if depth > 0 && !this.is_parametric(conjunct) {
                *popularity.entry(this.restriction(conjunct).0).or_default() += 1;
            }
        }
        // A rule that shares no subject is a group of its own, so that rules keep their order.
        let mut groups =
            IndexMap::<Result<TermId, usize>, Vec<(usize, Candidate<'_>)>, RandomState>::default();
        for (number, candidate) in candidates.into_iter().enumerate() {
            let subjects = candidate.1.iter().map(|&conjunct| this.restriction(conjunct).0).enumerate();
            let best = subjects.rev().max_by_key(|(_, subject)| popularity.get(subject));
            match best.filter(|(_, subject)| popularity.get(subject) > Some(&1)) {
                Some((position, subject)) => {
                    groups.entry(Ok(subject)).or_default().push((position, candidate))
                }
                None => groups.entry(Err(number)).or_default().push((0, candidate)),
            }
        }
        for (subject, group) in groups {
            let Some(subject) = subject.ok().filter(|_| group.len() > 1) else {
                group.into_iter().for_each(|(_, candidate)| self.rule(this, candidate, events));
                continue;
            };
            let mut cases = IndexMap::<Vec<i64>, Vec<Candidate<'_>>, RandomState>::default();
            for (position, (rule, mut conjuncts)) in group {
                let values = this.restriction(conjuncts.remove(position)).1;
                cases.entry(values).or_default().push((rule, conjuncts));
            }
            let past = this.code.label();
            let links = this.dispatch(subject, cases.keys().map(Vec::as_slice), past);
            for (Link { label, onward }, candidates) in links.into_iter().zip(cases.into_values()) {
                this.code.place(label);
                self.index(this, candidates, events, depth - 1);
                this.switch(subject, onward, past);
            }
            this.code.place(past);
        }
    }

    /// Loops over the parameters, and tests each conjunct as soon as those that it reads are bound.
    fn rule(&self, this: &mut Compiler<'_>, (rule, conjuncts): Candidate<'_>, with_event: bool) {
        let mut levels = Levels { parameters: &rule.parameters, known: HashMap::default() };
        let mut by_level = vec![Vec::new(); rule.parameters.len() + 1];
        conjuncts.into_iter().for_each(|conjunct| by_level[levels.of(this, conjunct)].push(conjunct));

        let past = this.code.label();
        this.require(&by_level[0], past);
        let (mut skip, mut loops) = (past, Vec::new());
        for (level, &id) in rule.parameters.iter().enumerate() {
            let range = this.core.parameters[id].domain.range;
            let (mut low, mut high) = (this.code.constant(range.low), this.code.constant(range.high));
            for &conjunct in &by_level[level + 1] {
                let (from, up_to) =
                    this.bounds(conjunct, id, &mut |this, term| levels.of(this, term) <= level);
                low = from.map_or(low, |right| this.combine(|to| Op::Max { to, left: low, right }));
                high = up_to.map_or(high, |right| this.combine(|to| Op::Min { to, left: high, right }));
            }
            let (parameter, head) = (this.parameter(id), this.code.label());
            this.code.emit(Op::First { parameter, low, high, target: skip });
            this.code.place(head);
            skip = this.code.label();
            this.require(&by_level[level + 1], skip);
            loops.push((skip, Op::Next { parameter, high, target: head }));
        }
        self.body(this, &rule.body, with_event.then_some(rule));
        for (label, next) in loops.into_iter().rev() {
            this.code.place(label);
            this.code.emit(next);
        }
        this.code.place(past);
    }

    fn body(&self, this: &mut Compiler<'_>, block: &[Stmt], event_of: Option<&Rule>) {
        let (past, writes) = (this.code.label(), this.code.writes);
        this.code.emit(Op::Begin { target: past });
        if let Some(rule) = event_of {
            let first = this.layout.state_end;
            this.set(Field::whole(first), rule.channel.map_or(0, |channel| index_of(channel) as i64 + 1));
            for (word, &field) in (first + 1..).zip(&rule.fields) {
                this.assign(Field::whole(word), field);
            }
        }
        self.block(this, block);
        this.code.emit(Op::Emit);
        this.code.writes = writes;
        this.code.place(past);
    }

    fn block(&self, this: &mut Compiler<'_>, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                &Stmt::Assign(slot, value) => {
                    if matches!(self.purpose, Purpose::Survey(watched) if watched[index_of(slot)]) {
                        let from = this.value(value);
                        this.code.emit(Op::Note { slot: index_of(slot) as u32, from });
                    }
                    this.assign(this.layout.field(slot), value);
                    this.code.wrote(signature(slot));
                }
                Stmt::Branch { arms, otherwise } => {
                    this.select(arms, otherwise, |this, arm| self.block(this, arm))
                }
                &Stmt::Choose(slot) => {
                    let field = this.layout.field(slot);
                    this.set(field, this.core.slots[slot].domain.range.high);
                    this.code.emit(Op::Choose { field });
                    // A later call of this very procedure may overwrite its registers before we return here.
                    this.code.wrote(Signature::MAX);
                }
                &Stmt::Fail(error) => this.code.emit(Op::Fail { error }),
                &Stmt::Call(procedure) => {
                    this.code.emit(Op::Call { target: self.procedures[index_of(procedure)] });
                    this.code.wrote(Signature::MAX);
                }
                &Stmt::Mark(mark) if self.purpose == Purpose::Check => this.code.emit(Op::Mark { mark }),
                Stmt::Mark(_) | Stmt::Output(_) => {}
            }
        }
    }
}

/// How many of a rule's parameters must be bound before a term can be evaluated.
struct Levels<'a> {
    parameters: &'a [ParameterId],
    known: HashMap<TermId, usize>,
}

impl Levels<'_> {
    fn of(&mut self, this: &Compiler<'_>, id: TermId) -> usize {
        if !this.is_parametric(id) {
            return 0;
        }
        if let Some(&level) = self.known.get(&id) {
            return level;
        }
        let level = match &this.core.terms[id] {
            Term::Parameter(own) => self.parameters.iter().position(|other| other == own).map(|at| at + 1),
            term => term.children().into_iter().map(|child| self.of(this, child)).max(),
        };
        *self.known.entry(id).or_insert(level.unwrap_or(0))
    }
}

impl Compiler<'_> {
    fn entry(&mut self, write: impl FnOnce(&mut Self)) -> Address {
        let label = self.code.label();
        let address = self.code.enter(label);
        write(self);
        self.code.emit(Op::Halt);
        address
    }

    fn set(&mut self, field: Field, value: i64) {
        self.code.emit(Op::Set { word: field.word, mask: field.place(), bits: field.encode(value) });
    }

    fn assign(&mut self, field: Field, value: TermId) {
        match self.core.terms.as_constant(value) {
            Some(constant) => self.set(field, constant),
            None => {
                let from = self.value(value);
                self.code.emit(Op::Store { from, field });
            }
        }
    }

    fn combine(&mut self, op: impl FnOnce(Register) -> Op) -> Register {
        let to = self.code.register();
        self.code.emit(op(to));
        to
    }

    /// A lower and an upper bound that a conjunct puts on a parameter, from terms that are `ready`.
    /// They need not be tight, since the conjunct is still tested.
    fn bounds(
        &mut self,
        conjunct: TermId,
        parameter: ParameterId,
        ready: &mut impl FnMut(&Self, TermId) -> bool,
    ) -> (Option<Register>, Option<Register>) {
        let terms = &self.core.terms;
        let Term::Compare(op, left, right) = terms[conjunct] else { return (None, None) };
        let (mut unknown, bound, mut upper) = match (ready(self, left), ready(self, right)) {
            (false, true) => (left, right, true),
            (true, false) => (right, left, false),
            _ => return (None, None),
        };
        // Undoes the sums around the parameter, as long as none of them can saturate.
        let mut undo = Vec::new();
        while let Term::Arithmetic(op @ (Arithmetic::Add | Arithmetic::Subtract), a, b) = terms[unknown]
            && [a, b, bound].iter().all(|&term| is_small(terms.domain(term).range))
        {
            let (inner, inverse) = match (op, ready(self, a), ready(self, b)) {
                (Arithmetic::Add, true, _) => (b, (Arithmetic::Subtract, a, false)),
                (Arithmetic::Add, _, true) => (a, (Arithmetic::Subtract, b, false)),
                (_, _, true) => (a, (Arithmetic::Add, b, false)),
                (_, true, _) => (b, (Arithmetic::Subtract, a, true)),
                _ => break,
            };
            unknown = inner;
            undo.push(inverse);
        }
        if terms[unknown] != Term::Parameter(parameter) {
            return (None, None);
        }
        let mut bound = self.value(bound);
        for (op, other, flipped) in undo {
            let other = self.value(other);
            let (left, right) = if flipped { (other, bound) } else { (bound, other) };
            bound = self.combine(|to| Op::Compute { op, to, left, right });
            upper ^= flipped;
        }
        let exact = op == Comparison::Equal;
        ((exact || !upper).then_some(bound), (exact || upper).then_some(bound))
    }
}

fn is_small(range: crate::ir::Interval) -> bool {
    range.low.unsigned_abs().max(range.high.unsigned_abs()) < 1 << 40
}
