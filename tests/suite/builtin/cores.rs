//! Builds cores: piece by piece, and at random.

use fastrand::Rng;
use la_arena::Arena;
use spectrans::ir::core::{Arithmetic, Array, Block, Comparison, Core, Domain, Parameter, Procedure};
use spectrans::ir::core::{Property, Rule, Settling, Slot, SlotId, Sort, Stmt, TermId, Terms};
use spectrans::ir::{
    Channel, ErrorId, ErrorSite, Interval, Lifetime, Mark, MarkId, MarkKind, Model, Role, Temporal,
};
use spectrans::source::Span;

pub fn empty() -> Core {
    let (model, mut terms) = (Model::new("test"), Terms::default());
    Core {
        about: model.about,
        scopes: model.scopes,
        enumerations: Arena::new(),
        channels: Arena::new(),
        marks: Arena::new(),
        errors: Arena::new(),
        finished: terms.bool(false),
        terms,
        slots: Arena::new(),
        parameters: Arena::new(),
        arrays: Arena::new(),
        procedures: Arena::new(),
        start: None,
        rules: Vec::new(),
        settling: None,
        repeat: Vec::new(),
        views: Vec::new(),
        properties: Vec::new(),
        fairness: Vec::new(),
        omitted: Vec::new(),
    }
}

pub fn slot(core: &mut Core, domain: Domain, initial: i64, lifetime: Lifetime) -> (SlotId, TermId) {
    let id = core.slots.alloc(Slot { name: "x".into(), scope: Model::ROOT, domain, initial, lifetime });
    (id, core.terms.slot(id, domain))
}

/// A slot of the state, over `0..=high`.
pub fn counter(core: &mut Core, high: i64) -> (SlotId, TermId) {
    slot(core, Domain::int(Interval::new(0, high)), 0, Lifetime::State)
}

/// Adds one to a counter, modulo its size.
pub fn advance(core: &mut Core, (id, value): (SlotId, TermId)) -> Stmt {
    let (one, size) = (core.terms.int(1), core.terms.int(core.slots[id].domain.range.high + 1));
    let sum = core.terms.arithmetic(Arithmetic::Add, value, one);
    Stmt::Assign(id, core.terms.arithmetic(Arithmetic::Modulo, sum, size))
}

pub fn rule(guard: TermId, body: Block) -> Rule {
    let (name, span, scope) = ("rule".into(), Span::NONE, Model::ROOT);
    Rule { name, span, scope, channel: None, fields: Vec::new(), parameters: Vec::new(), guard, body }
}

pub fn mark(core: &mut Core, kind: MarkKind) -> MarkId {
    core.marks.alloc(Mark { label: "mark".into(), span: Span::NONE, scope: Model::ROOT, kind })
}

pub fn fault(core: &mut Core) -> ErrorId {
    core.errors.alloc(ErrorSite::fault("fault", Span::NONE))
}

pub fn claim(core: &mut Core, claim: Temporal<TermId>) {
    core.properties.push(Property { name: "p".into(), text: String::new(), claim });
}

/// `count` counters over `0..=high` that advance independently, and their values.
pub fn grid(count: usize, high: i64) -> (Core, Vec<TermId>) {
    let mut core = empty();
    let counters: Vec<_> = (0..count).map(|_| counter(&mut core, high)).collect();
    for &counter in &counters {
        let step = rule(core.terms.bool(true), vec![advance(&mut core, counter)]);
        core.rules.push(step);
    }
    (core, counters.into_iter().map(|counter| counter.1).collect())
}

/// Makes cores with every kind of term and statement. Terms are reused, so that they are shared.
pub struct Generator {
    random: Rng,
    core: Core,
    integers: Vec<TermId>,
    conditions: Vec<TermId>,
    faulty: bool,
}

impl Generator {
    pub fn core(seed: u64) -> Core {
        let mut random = Rng::with_seed(seed);
        let faulty = random.u8(..3) == 0;
        let mut this =
            Generator { random, core: empty(), integers: Vec::new(), conditions: Vec::new(), faulty };
        let entries = vec![2, -1, 0, 3];
        this.core.arrays.alloc(Array {
            name: "a".into(),
            domain: Domain::int(Interval::new(-1, 3)),
            entries,
        });
        for name in ["a", "b"] {
            this.core.channels.alloc(Channel::plain(name, Span::NONE, Role::Offered));
        }
        for lifetime in [Lifetime::State, Lifetime::Step, Lifetime::State, Lifetime::Rule, Lifetime::State] {
            if this.random.u8(..4) == 0 {
                // It pushes what follows into other words.
                let wide = Interval::new(i64::MIN >> this.random.u8(..40), i64::MAX >> this.random.u8(..40));
                slot(&mut this.core, Domain::int(wide), -5, lifetime);
            }
            let domain = this.domain();
            let term = slot(&mut this.core, domain, this.random.i64(domain.range.values()), lifetime).1;
            this.offer(term);
        }
        for _ in 0..this.random.u8(..3) {
            let body = this.block(2);
            this.core.procedures.alloc(Procedure { name: "p".into(), scope: Model::ROOT, body });
        }
        this.core.start = (this.random.u8(..4) > 0).then(|| this.start());
        this.core.rules = (0..this.random.u8(2..9)).map(|_| this.rule(2)).collect();
        if this.random.u8(..3) == 0 {
            let rules = (0..this.random.u8(1..4)).map(|_| this.rule(4)).collect();
            let limit = this.pick(&[0, 1, 3, 20]);
            this.core.settling = Some(Settling { rules, limit, error: fault(&mut this.core) });
        }
        if let Some((id, last)) = this.core.slots.iter().next_back().filter(|_| this.random.bool()) {
            this.core.repeat =
                vec![Stmt::Assign(id, this.core.terms.constant(last.domain.sort, last.initial))];
        }
        this.core.finished = this.condition(1);
        this.core
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn domain(&mut self) -> Domain {
        let low = self.random.i64(-2..2);
        let range = Interval::new(low, low + self.random.i64(0..6));
        if self.random.u8(..4) == 0 { Domain::BOOL } else { Domain::int(range) }
    }

    fn offer(&mut self, term: TermId) -> TermId {
        let is_condition = self.core.terms.domain(term).sort == Sort::Bool;
        if is_condition { &mut self.conditions } else { &mut self.integers }.push(term);
        term
    }

    /// One of the earlier terms, and more often one of the first few, which are slots.
    fn reuse(random: &mut Rng, terms: &[TermId]) -> Option<TermId> {
        let count = if random.bool() { terms.len().min(3) } else { terms.len() };
        random.choice(&terms[..count]).copied()
    }

    fn integer(&mut self, depth: u8) -> TermId {
        use Arithmetic::{Add, Divide, Modulo, Multiply, Subtract};
        let term = match self.random.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => return self.core.terms.int(self.random.i64(-2..5)),
            1..4 => return Self::reuse(&mut self.random, &self.integers).unwrap_or(self.core.terms.int(1)),
            4 => {
                let (index, (id, array)) = (self.integer(depth - 1), self.core.arrays.iter().next().unwrap());
                self.core.terms.lookup(id, array.domain, index)
            }
            5 => {
                let (arms, otherwise) = (self.arms(depth - 1, Self::integer), self.integer(depth - 1));
                self.core.terms.cases(arms, otherwise)
            }
            _ => {
                let (left, right) = (self.integer(depth - 1), self.integer(depth - 1));
                let op = self.pick(&[Add, Add, Subtract, Subtract, Multiply, Divide, Modulo]);
                self.core.terms.arithmetic(op, left, right)
            }
        };
        self.offer(term)
    }

    fn equation(&mut self, subject: TermId) -> TermId {
        let range = self.core.terms.domain(subject).range;
        self.core.terms.is(
            subject,
            self.random.i64(range.low.max(-40).min(range.high)..=range.high.min(40).max(range.low)),
        )
    }

    fn membership(&mut self, subject: TermId) -> TermId {
        let parts: Vec<_> = (0..self.random.u8(2..5)).map(|_| self.equation(subject)).collect();
        self.core.terms.any(parts)
    }

    fn condition(&mut self, depth: u8) -> TermId {
        let (subject, below) = (self.integer(depth.saturating_sub(1)), depth.saturating_sub(1));
        let term = match self.random.u8(..if depth == 0 { 5 } else { 9 }) {
            0 => Self::reuse(&mut self.random, &self.conditions).unwrap_or(self.core.terms.bool(true)),
            1 => self.equation(subject),
            2 => self.membership(subject),
            3 | 4 => {
                let (op, right) = (
                    self.pick(&[Comparison::Equal, Comparison::Less, Comparison::AtMost]),
                    self.integer(below),
                );
                self.core.terms.compare(op, subject, right)
            }
            5 => {
                let operand = self.condition(below);
                self.core.terms.not(operand)
            }
            kind => {
                let [first, second, third] = [(); 3].map(|()| self.condition(below));
                match kind {
                    6 => self.core.terms.and(first, second),
                    7 => self.core.terms.any([first, second, third]),
                    _ => self.core.terms.if_else(first, second, third),
                }
            }
        };
        self.offer(term)
    }

    /// Most of them test one subject, so that they become a table.
    fn arms<T>(&mut self, depth: u8, body: fn(&mut Self, u8) -> T) -> Vec<(TermId, T)> {
        let subject = self.integer(depth);
        let arm = |this: &mut Self| {
            let (equation, other) = (this.equation(subject), this.condition(depth.min(1)));
            let condition = match this.random.u8(..8) {
                0 => other,
                1 => this.membership(subject),
                2..5 => this.core.terms.and(other, equation),
                _ => equation,
            };
            (condition, body(this, depth))
        };
        (0..self.random.u8(1..7)).map(|_| arm(self)).collect()
    }

    fn block(&mut self, depth: u8) -> Block {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u8) -> Stmt {
        let slots = self.core.slots.iter().map(|(id, slot)| (id, slot.domain));
        let (slot, domain) =
            self.pick(&slots.filter(|(_, domain)| domain.range.size() < 9).collect::<Vec<_>>());
        let procedures: Vec<_> = self.core.procedures.iter().map(|(id, _)| id).collect();
        match self.random.u8(..16) {
            0 => Stmt::Choose(slot),
            1 if self.faulty && depth < 2 => Stmt::Fail(fault(&mut self.core)),
            2 => Stmt::Mark(mark(&mut self.core, MarkKind::Operation)),
            3 if !procedures.is_empty() => Stmt::Call(self.pick(&procedures)),
            4..7 if depth > 0 => {
                Stmt::Branch { arms: self.arms(depth - 1, Self::block), otherwise: self.block(0) }
            }
            7..10 => Stmt::Assign(
                slot,
                self.core.terms.constant(domain.sort, self.random.i64(domain.range.values())),
            ),
            _ if domain.sort == Sort::Bool => Stmt::Assign(slot, self.condition(2)),
            _ => {
                let (any, terms) = (self.integer(2), &mut self.core.terms);
                let (size, low) = (terms.int(domain.range.size() as i64), terms.int(domain.range.low));
                let offset = terms.arithmetic(Arithmetic::Modulo, any, size);
                Stmt::Assign(slot, terms.arithmetic(Arithmetic::Add, offset, low))
            }
        }
    }

    /// It leaves many slots free, so that the rules are tried on many valuations.
    fn start(&mut self) -> Rule {
        let mut start = self.rule(0);
        let is_free = |slot: &Slot| slot.lifetime == Lifetime::State && slot.domain.range.size() < 9;
        let free = self.core.slots.iter().filter(|(_, slot)| is_free(slot) && self.random.u8(..4) > 0);
        start.body.truncate(1);
        start.body.extend(free.map(|(id, _)| Stmt::Choose(id)));
        start
    }

    fn rule(&mut self, most_conjuncts: u8) -> Rule {
        let (integers, conditions) = (self.integers.clone(), self.conditions.clone());
        let (mut parameters, mut conjuncts) = (Vec::new(), Vec::new());
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            let (domain, offset, bound) = (self.domain(), self.integer(0), self.integer(1));
            let id = self.core.parameters.alloc(Parameter { name: "p".into(), domain });
            let term = self.core.terms.parameter(id, domain);
            parameters.push(id);
            self.offer(term);
            if domain.sort == Sort::Int {
                self.integers.insert(0, term);
                let (left, right) = self.pick(&[(term, offset), (offset, term)]);
                let (sum, op) = (
                    self.pick(&[Arithmetic::Add, Arithmetic::Subtract]),
                    self.pick(&[Comparison::Equal, Comparison::Less, Comparison::AtMost]),
                );
                let sum = self.core.terms.arithmetic(sum, left, right);
                let (left, right) =
                    self.pick(&[(sum, bound), (bound, sum), (term, bound), (bound, term), (bound, bound)]);
                conjuncts.extend(
                    (left != right && most_conjuncts > 0).then(|| self.core.terms.compare(op, left, right)),
                );
            }
        }
        for _ in 0..self.random.u8(most_conjuncts / 3..=most_conjuncts) {
            let subject = Self::reuse(&mut self.random, &integers).filter(|_| self.random.bool());
            conjuncts.push(match subject {
                Some(subject) if self.random.bool() => self.equation(subject),
                Some(subject) => self.membership(subject),
                None => self.condition(2),
            });
        }
        let channel = self.core.channels.iter().nth(self.random.usize(..3)).map(|(id, _)| id);
        let fields = if channel.is_some_and(|id| self.core.channels[id].name == "a") {
            vec![self.integer(1)]
        } else {
            Vec::new()
        };
        let rule =
            Rule { parameters, channel, fields, ..rule(self.core.terms.all(conjuncts), self.block(2)) };
        if !rule.parameters.is_empty() {
            (self.integers, self.conditions) = (integers, conditions);
        }
        rule
    }
}
