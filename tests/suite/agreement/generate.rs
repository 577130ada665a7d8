//! Small random machines with events, several initial states, dead ends, settling and errors, and
//! formulas about them.

use fastrand::Rng;
use spectrans::ir::*;
use spectrans::logic::build::*;
use spectrans::source::Span;

/// How many properties a model has.
pub const FORMULAS: usize = 12;

struct Generator {
    rng: Rng,
    model: Model,
    /// Each with its range.
    variables: Vec<(VariableId, Interval)>,
    channels: Vec<ChannelId>,
    parameter: Option<LocalId>,
    may_fail: bool,
}

pub fn model(seed: u64) -> Model {
    let mut rng = Rng::with_seed(seed);
    let (may_fail, mut model) = (rng.u8(..5) == 0, Model::new("random"));
    let channels =
        ["a", "b", "c"].map(|name| model.channels.alloc(Channel::plain(name, Span::NONE, Role::Offered)));
    let mut this =
        Generator { rng, model, variables: Vec::new(), channels: channels.into(), parameter: None, may_fail };
    let machine = this.model.machine("random", Span::NONE, Model::ROOT);
    for name in ["x", "y"] {
        let low = this.rng.i64(-2..2);
        let range = Interval::new(low, low + this.rng.i64(1..5));
        // NuSMV keeps a wide range in a word.
        let room = if this.rng.u8(..6) == 0 { 1500 } else { 0 };
        let (ty, initial) = (Type::range(low, range.high + room), Value::Int(this.rng.i64(range.values())));
        let variable = this.model.declare(machine, Variable::new(name, Span::NONE, Model::ROOT, ty, initial));
        this.model.observe(machine, variable);
        this.variables.push((variable, range));
    }
    if this.rng.bool() {
        let mut start = this.rule("start", true, false);
        start.body.truncate(1);
        this.model.machines[machine].start = start;
    }
    for index in 0..this.rng.usize(2..6) {
        let (draws, guarded) = (this.rng.u8(..3) == 0, this.rng.u8(..8) > 0);
        let mut rule = this.rule(&format!("r{index}"), draws, guarded);
        rule.event = this.channels.get(this.rng.usize(..4)).map(|&channel| Action::plain(channel));
        this.model.machines[machine].rules.push(rule);
    }
    if this.rng.u8(..3) == 0 {
        this.settling(machine);
    }
    this.model.machines[machine].finished = this.condition();
    this.model.run_alone(machine);
    if this.rng.u8(..4) == 0 {
        this.model.fairness = (0..this.rng.u8(1..3)).map(|_| this.atom()).collect();
    }
    for index in 0..FORMULAS {
        let claim = Claim::Temporal(this.claim());
        this.model.properties.push(Property::new(format!("p{index}"), Span::NONE, "random", claim));
    }
    this.model
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn variable(&mut self) -> (VariableId, Interval) {
        self.variables[self.rng.usize(..2)]
    }

    fn operand(&mut self) -> ExprId {
        let (variable, _) = self.variable();
        match (self.rng.u8(..4), self.parameter) {
            (0, _) => self.model.exprs.int(self.rng.i64(-2..4)),
            (1 | 2, Some(parameter)) => self.model.exprs.local(parameter),
            _ => self.model.exprs.variable(variable),
        }
    }

    fn number(&mut self) -> ExprId {
        let (left, right) = (self.operand(), self.operand());
        let divisor = self.pick(&[-3, -2, 2, 3]);
        let divisor = self.model.exprs.int(divisor);
        match self.pick(&[
            Binary::Add,
            Binary::Add,
            Binary::Subtract,
            Binary::Multiply,
            Binary::Divide,
            Binary::Modulo,
        ]) {
            op @ (Binary::Divide | Binary::Modulo) if self.may_fail => {
                let error = self.model.errors.alloc(ErrorSite::fault("division by zero", Span::NONE));
                self.model.exprs.checked_division(op, left, right, error)
            }
            op @ (Binary::Divide | Binary::Modulo) => self.model.exprs.binary(op, left, divisor),
            op => self.model.exprs.binary(op, left, right),
        }
    }

    fn comparison(&mut self, subject: ExprId, other: ExprId) -> ExprId {
        let op = self.pick(&[Binary::Equal, Binary::Less, Binary::AtMost]);
        let comparison = self.model.exprs.binary(op, subject, other);
        if self.rng.bool() { comparison } else { self.model.exprs.not(comparison) }
    }

    fn condition(&mut self) -> ExprId {
        let (variable, range) = self.variable();
        let (subject, constant) =
            (self.model.exprs.variable(variable), self.model.exprs.int(self.rng.i64(range.values())));
        let other = if self.rng.bool() { constant } else { self.operand() };
        self.comparison(subject, other)
    }

    fn assignment(&mut self) -> Stmt {
        let ((variable, range), value) = (self.variable(), self.number());
        let exprs = &mut self.model.exprs;
        let (size, low) = (exprs.int(range.size() as i64), exprs.int(range.low));
        let offset = exprs.binary(Binary::Modulo, value, size);
        Stmt::assign(variable, exprs.binary(Binary::Add, offset, low), Span::NONE)
    }

    fn statement(&mut self) -> Stmt {
        match self.rng.u8(..6) {
            0 => Stmt::Branch {
                arms: (0..self.rng.u8(1..4)).map(|_| (self.condition(), vec![self.assignment()])).collect(),
                otherwise: vec![self.assignment()],
            },
            1 if self.may_fail => {
                let kind = self.pick(&[ErrorKind::Fault, ErrorKind::Limit]);
                let error =
                    self.model.errors.alloc(ErrorSite { kind, message: "error".into(), span: Span::NONE });
                let (first, second) = (self.condition(), self.condition());
                Stmt::when(self.model.exprs.and(first, second), vec![Stmt::Fail(error)])
            }
            _ => self.assignment(),
        }
    }

    fn rule(&mut self, name: &str, draws: bool, guarded: bool) -> Rule {
        let mut rule = Rule::new(name, Span::NONE, Model::ROOT);
        if draws {
            let local = self.model.local("n", Span::NONE, Type::range(-1, 2));
            rule.clauses
                .push(Clause::Draw { local, from: self.model.exprs.add(Expr::Values(Type::range(-1, 2))) });
            self.parameter = Some(local);
        }
        rule.clauses.extend(guarded.then(|| Clause::require(self.condition())));
        rule.body = (0..self.rng.u8(1..3)).map(|_| self.statement()).collect();
        self.parameter = None;
        rule
    }

    /// Rules leave work to do, and settle rules do it, in any order.
    fn settling(&mut self, machine: MachineId) {
        let work = Variable::new("work", Span::NONE, Model::ROOT, Type::range(0, 2), Value::Int(0));
        let work = self.model.declare(machine, work.lasting(Lifetime::Step));
        let mut definition = self.model.machines[machine].clone();
        for rule in definition.all_rules_mut() {
            rule.body.push(Stmt::assign(work, self.model.exprs.int(self.rng.i64(0..3)), Span::NONE));
        }
        for index in 0..self.rng.u8(1..3) {
            let draws = self.rng.u8(..4) == 0;
            let mut rule = self.rule(&format!("s{index}"), draws, index > 0);
            let exprs = &mut self.model.exprs;
            let (left, zero, one) = (exprs.variable(work), exprs.int(0), exprs.int(1));
            rule.clauses.insert(0, Clause::require(exprs.binary(Binary::Less, zero, left)));
            rule.body.push(Stmt::assign(work, exprs.binary(Binary::Subtract, left, one), Span::NONE));
            definition.settle.push(rule);
        }
        self.model.machines[machine] = definition;
    }

    fn atom(&mut self) -> ExprId {
        let probe = match self.rng.u8(..12) {
            0..3 => Probe::Occurred { channel: self.channels[self.rng.usize(..3)], fields: Vec::new() },
            3 => Probe::Deadlock,
            4 => Probe::End,
            5 => {
                let (variable, _) = self.variable();
                let now = self.model.exprs.variable(variable);
                let before = self.model.exprs.add(Expr::Probe(Probe::Previous(now)));
                return self.comparison(now, before);
            }
            _ => return self.condition(),
        };
        self.model.exprs.add(Expr::Probe(probe))
    }

    fn claim(&mut self) -> Temporal<ExprId> {
        let depth = self.rng.u8(2..5);
        match self.rng.u8(..12) {
            0 => Temporal::Invariant(self.atom()),
            1 | 2 => Temporal::Ctl(self.formula(depth, Some(0))),
            3 | 4 => Temporal::Ctl(self.formula(depth, Some(50))),
            5 => Temporal::Ltl(always(implies(self.formula(0, None), self.formula(depth - 1, None)))),
            _ => Temporal::Ltl(self.formula(depth, None)),
        }
    }

    /// In CTL, `existential` is the percentage of quantifiers that are so.
    fn formula(&mut self, depth: u8, existential: Option<u8>) -> Formula<ExprId> {
        let Some(below) = depth.checked_sub(1).filter(|_| self.rng.u8(..8) > 0) else {
            return Formula::Atom(self.atom());
        };
        let [left, right, leaf] = [below, below / 2, 0].map(|depth| self.formula(depth, existential));
        let path = match self.rng.u8(..12) {
            0 => return not(left),
            1 => return and(left, right),
            2 => return or(left, right),
            3 => return implies(leaf, left),
            4..7 => next(left),
            7 => always(left),
            8 => eventually(left),
            9 => until(left, right),
            10 => until(right, left),
            _ => weak_until(left, right),
        };
        match existential {
            Some(share) if self.rng.u8(..100) < share => on_some_path(path),
            Some(_) => on_all_paths(path),
            None => path,
        }
    }
}
