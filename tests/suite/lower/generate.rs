//! Random machines that use every type, operator and statement of the IR.

use fastrand::Rng;
use spectrans::ir::*;
use spectrans::source::Span;

pub struct Generator {
    rng: Rng,
    model: Model,
    types: Vec<Type>,
    colour: EnumId,
    message: EnumId,
    total: FunctionId,
    variables: Vec<VariableId>,
    locals: Vec<LocalId>,
}

fn small() -> Type {
    Type::range(0, 2)
}

pub fn machine(seed: u64) -> Model {
    let mut generator = Generator::new(seed);
    let machine = generator.model.machine("random", Span::NONE, Model::ROOT);
    for index in 0..3 {
        let ty = generator.any_type();
        let initial = generator.pick(generator.model.values(&ty).unwrap());
        let lifetime =
            if index == 2 { generator.pick(vec![Lifetime::Rule, Lifetime::State]) } else { Lifetime::State };
        let variable =
            Variable::new(format!("v{index}"), Span::NONE, Model::ROOT, ty, initial).lasting(lifetime);
        let id = generator.model.declare(machine, variable);
        generator.variables.push(id);
    }
    if generator.rng.bool() {
        let target = generator.variables[0];
        generator.model.machines[machine].start.body = vec![Stmt::Choose(target)];
    }
    for index in 0..3 {
        let rule = generator.rule(index);
        generator.model.machines[machine].rules.push(rule);
    }
    generator.model.run_alone(machine);
    generator.model
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut model = Model::new("random");
        let colour = model.enumerations.alloc(Enumeration::plain("Colour", Span::NONE, ["red", "green"]));
        let mut message = Enumeration::plain("Message", Span::NONE, ["data", "stop"]);
        message.variants[0].fields = vec![Type::range(-1, 1), Type::Bool];
        let message = model.enumerations.alloc(message);
        let pair = Type::Tuple(vec![Type::Bool, Type::Enum(colour)]);
        let types = vec![
            Type::Bool,
            Type::range(-2, 3),
            small(),
            Type::Enum(colour),
            Type::Enum(message),
            pair.clone(),
            Type::set(small()),
            Type::set(pair),
            Type::seq(small(), Some(2)),
            Type::seq(Type::set(Type::Bool), Some(2)),
            Type::bag(Type::Enum(colour), Some(2)),
            Type::map(Type::Enum(colour), small()),
            Type::set(Type::seq(Type::Bool, Some(1))),
        ];
        let total = recursive_sum(&mut model);
        Generator {
            rng: Rng::with_seed(seed),
            model,
            types,
            colour,
            message,
            total,
            variables: vec![],
            locals: vec![],
        }
    }

    fn pick<T>(&mut self, mut choices: Vec<T>) -> T {
        choices.swap_remove(self.rng.usize(..choices.len()))
    }

    fn any_type(&mut self) -> Type {
        self.pick(self.types.clone())
    }

    fn rule(&mut self, index: usize) -> Rule {
        let mut rule = Rule::new(format!("r{index}"), Span::NONE, Model::ROOT);
        self.locals.clear();
        rule.clauses = self.clauses(2, false);
        let carried = self.any_type();
        let fields = vec![self.model.exprs.add(Expr::Values(carried.clone()))];
        let channel = Channel { name: format!("c{index}"), span: Span::NONE, fields, role: Role::Offered };
        let field = self.expr(&carried, 1);
        rule.event = Some(Action { channel: self.model.channels.alloc(channel), fields: vec![field] });
        rule.body = self.block(2);
        rule
    }

    fn block(&mut self, depth: u32) -> Block {
        let statement = |this: &mut Self| match this.rng.u8(..8) {
            0 => Stmt::Choose(this.pick(this.variables.clone())),
            1 | 2 if depth > 0 => {
                let arms = (0..this.rng.usize(1..3))
                    .map(|_| (this.expr(&Type::Bool, 2), this.block(depth - 1)))
                    .collect();
                Stmt::Branch { arms, otherwise: this.block(depth - 1) }
            }
            _ => {
                let mut targets = this.variables.clone();
                this.rng.shuffle(&mut targets);
                targets.truncate(this.rng.usize(1..3));
                let update = |id: VariableId| (id, this.expr(&this.model.variables[id].ty.clone(), 2));
                Stmt::Assign { updates: targets.into_iter().map(update).collect(), span: Span::NONE }
            }
        };
        (0..self.rng.usize(1..3)).map(|_| statement(self)).collect()
    }

    /// Leaves the clauses' locals in scope.
    fn clauses(&mut self, depth: u32, in_order: bool) -> Vec<Clause> {
        let ty = self.any_type();
        let ty = if self.model.values(&ty).unwrap().len() > 8 { small() } else { ty };
        let in_order = in_order || self.rng.u8(..5) == 0;
        let from =
            self.expr(&if in_order { Type::seq(ty.clone(), Some(2)) } else { Type::set(ty.clone()) }, depth);
        let mut clauses = vec![Clause::Draw { local: self.bind(ty), from }];
        if self.rng.bool() {
            let ty = self.any_type();
            let value = self.expr(&ty, depth);
            clauses.push(Clause::Let { local: self.bind(ty), value });
        }
        if self.rng.bool() {
            clauses.push(Clause::require(self.expr(&Type::Bool, depth)));
        }
        clauses
    }

    fn bind(&mut self, ty: Type) -> LocalId {
        let local = self.model.local(format!("x{}", self.model.locals.len()), Span::NONE, ty);
        self.locals.push(local);
        local
    }

    fn leaf(&mut self, ty: &Type) -> ExprId {
        let is_alike = |other: &Type| other == ty || matches!((other, ty), (Type::Int(_), Type::Int(_)));
        let variables = self.variables.iter().filter(|&&id| is_alike(&self.model.variables[id].ty));
        let locals = self.locals.iter().filter(|&&id| is_alike(&self.model.locals[id].ty));
        let named: Vec<Expr> =
            variables.map(|&id| Expr::Variable(id)).chain(locals.map(|&id| Expr::Local(id))).collect();
        let leaf = match ty {
            _ if !named.is_empty() && self.rng.u8(..5) > 0 => self.pick(named),
            Type::Set(element) if self.rng.bool() && self.model.values(element).unwrap().len() < 9 => {
                Expr::Values((**element).clone())
            }
            _ => Expr::Literal(self.literal(ty)),
        };
        self.model.exprs.add(leaf)
    }

    fn literal(&mut self, ty: &Type) -> Value {
        let mut few =
            |element: &Type| (0..self.rng.usize(..3)).map(|_| self.literal(element)).collect::<Vec<_>>();
        match ty {
            Type::Set(element) => Value::set(few(element)),
            Type::Seq { element, .. } => Value::seq(few(element)),
            _ => self.pick(self.model.values(ty).unwrap()),
        }
    }

    fn unary(&mut self, op: Unary, operand: &Type, depth: u32) -> ExprId {
        let operand = self.expr(operand, depth);
        self.model.exprs.unary(op, operand)
    }

    fn binary(&mut self, op: Binary, left: &Type, right: &Type, depth: u32) -> ExprId {
        let (left, right) = (self.expr(left, depth), self.expr(right, depth));
        self.model.exprs.binary(op, left, right)
    }

    /// A partial operator: mostly with a fallback, so that runs go on, and sometimes with a fault.
    fn partial(&mut self, defined: ExprId, value: ExprId, ty: &Type) -> ExprId {
        if self.rng.u8(..4) == 0 {
            let error = self.model.errors.alloc(ErrorSite::fault("undefined", Span::NONE));
            return self.model.exprs.checked(defined, error, value);
        }
        let fallback = self.leaf(ty);
        self.model.exprs.if_else(defined, value, fallback)
    }

    fn exceeds(&mut self, size: Unary, collection: ExprId, least: i64) -> ExprId {
        let (least, size) = (self.model.exprs.int(least), self.model.exprs.unary(size, collection));
        self.model.exprs.binary(Binary::Less, least, size)
    }

    fn fold(&mut self, fold: Fold, body: &Type, depth: u32) -> ExprId {
        let bound = self.locals.len();
        let clauses = self.clauses(depth, fold == Fold::Seq);
        let body = self.expr(body, depth);
        self.locals.truncate(bound);
        self.model.exprs.fold(fold, clauses, body)
    }

    fn build(&mut self, shape: Shape, parts: &[Type], depth: u32) -> ExprId {
        let parts: Vec<ExprId> = parts.iter().map(|part| self.expr(part, depth)).collect();
        self.model.exprs.build(shape, parts)
    }

    fn expr(&mut self, ty: &Type, depth: u32) -> ExprId {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let sequence = Type::seq(ty.clone(), Some(2));
        match self.rng.u8(..14) {
            0 => self.leaf(ty),
            1 => {
                let (condition, then, otherwise) =
                    (self.expr(&Type::Bool, depth), self.expr(ty, depth), self.expr(ty, depth));
                self.model.exprs.if_else(condition, then, otherwise)
            }
            2 => {
                let items = self.expr(&sequence, depth);
                let index = self.rng.i64(0..2);
                let (defined, place) =
                    (self.exceeds(Unary::Length, items, index), self.model.exprs.int(index));
                let item = if index == 0 {
                    Expr::Unary(Unary::Head, items)
                } else {
                    Expr::Binary(Binary::At, items, place)
                };
                let item = self.model.exprs.add(item);
                self.partial(defined, item, ty)
            }
            _ => self.of_its_kind(ty, depth),
        }
    }

    fn of_its_kind(&mut self, ty: &Type, depth: u32) -> ExprId {
        let choice = self.rng.usize(..);
        match ty {
            Type::Bool => self.condition(depth),
            Type::Int(_) => self.number(depth),
            Type::Enum(enumeration) => {
                let tag = Tag { enumeration: *enumeration, index: (choice % 2) as u32 };
                self.build(Shape::Variant(tag), &self.model.variant(tag).fields.clone(), depth)
            }
            Type::Tuple(fields) => self.build(Shape::Tuple, fields, depth),
            Type::Set(element) => self.set(element, depth),
            Type::Seq { element, .. } => match choice % 5 {
                0 => self.binary(Binary::Concat, ty, ty, depth),
                1 => self.unary(Unary::Sorted, &Type::set((**element).clone()), depth),
                2 => self.fold(Fold::Seq, element, depth),
                3 => {
                    let items = self.expr(ty, depth);
                    let (defined, tail) =
                        (self.exceeds(Unary::Length, items, 0), self.model.exprs.unary(Unary::Tail, items));
                    self.partial(defined, tail, ty)
                }
                _ => self.build(Shape::Seq, &[(**element).clone()], depth),
            },
            Type::Bag { element, .. } => match choice % 4 {
                0 => self.binary(Binary::BagSum, ty, ty, depth),
                1 => self.binary(Binary::BagDifference, ty, ty, depth),
                2 => self.fold(Fold::Bag, element, depth),
                _ => self.build(Shape::Bag, &[(**element).clone(), (**element).clone()], depth),
            },
            Type::Map { key, value } => match choice % 3 {
                0 => self.binary(Binary::Override, ty, ty, depth),
                1 => self.binary(Binary::Remove, ty, key, depth),
                _ => {
                    let entry = Type::Tuple(vec![(**key).clone(), (**value).clone()]);
                    self.build(Shape::Map, &[entry.clone(), entry], depth)
                }
            },
            Type::Event | Type::Any => unreachable!("no such type is asked for"),
        }
    }

    fn set(&mut self, element: &Type, depth: u32) -> ExprId {
        let ty = Type::set(element.clone());
        match (self.rng.u8(..9), element) {
            (0, _) => self.binary(Binary::Union, &ty, &ty, depth),
            (1, _) => self.binary(Binary::Intersection, &ty, &ty, depth),
            (2, _) => self.binary(Binary::Difference, &ty, &ty, depth),
            (3, _) => self.fold(Fold::Set, element, depth),
            (4, _) => self.unary(Unary::Elements, &Type::seq(element.clone(), Some(2)), depth),
            (5, Type::Int(_)) => self.binary(Binary::Range, element, element, depth),
            (5, Type::Set(inner)) if **inner == Type::Bool => self.unary(Unary::Subsets, element, depth),
            (5, &Type::Enum(id)) if id == self.colour => {
                self.unary(Unary::Support, &self.types[10].clone(), depth)
            }
            (6, &Type::Enum(id)) if id == self.colour => {
                self.unary(Unary::Keys, &self.types[11].clone(), depth)
            }
            (6, Type::Bool) => self.unary(Unary::Flatten, &Type::set(ty), depth),
            (choice, _) => self.build(Shape::Set, &vec![element.clone(); 1 + usize::from(choice % 2)], depth),
        }
    }

    fn condition(&mut self, depth: u32) -> ExprId {
        let (ty, set) = (self.any_type(), Type::set(small()));
        match self.rng.u8(..10) {
            0 | 1 => self.binary(Binary::Equal, &ty, &ty, depth),
            2 => {
                let op = self.pick(vec![Binary::Less, Binary::AtMost]);
                self.binary(op, &small(), &small(), depth)
            }
            3 => self.binary(Binary::Member, &small(), &set, depth),
            4 => self.binary(Binary::Subset, &set, &set, depth),
            5 => {
                let fold = self.pick(vec![Fold::Forall, Fold::Exists]);
                self.fold(fold, &Type::Bool, depth)
            }
            6 => self.unary(Unary::Field { index: 0, of: 2 }, &self.types[5].clone(), depth),
            choice => {
                let parts = vec![self.expr(&Type::Bool, depth), self.expr(&Type::Bool, depth)];
                self.model.exprs.add(match choice {
                    7 => Expr::Not(parts[0]),
                    8 => Expr::All(parts),
                    _ => Expr::Any(parts),
                })
            }
        }
    }

    fn number(&mut self, depth: u32) -> ExprId {
        let (int, colour) = (self.types[1].clone(), Type::Enum(self.colour));
        let (defined, value) = match self.rng.u8(..12) {
            0 | 1 => {
                let op = self.pick(vec![Binary::Add, Binary::Subtract, Binary::Multiply]);
                return self.binary(op, &int, &int, depth);
            }
            2 => return self.unary(Unary::Negate, &int, depth),
            3 => return self.unary(Unary::Card, &self.types[7].clone(), depth),
            4 => return self.binary(Binary::Count, &self.types[10].clone(), &colour, depth),
            5 => return self.fold(Fold::Sum, &int, depth),
            6 => {
                let items = self.expr(&self.types[8].clone(), depth);
                return self.model.exprs.add(Expr::Call(self.total, vec![items]));
            }
            7 | 8 => {
                let (dividend, divisor, zero) =
                    (self.expr(&int, depth), self.expr(&int, depth), self.model.exprs.int(0));
                let op = self.pick(vec![Binary::Divide, Binary::Modulo]);
                (self.model.exprs.unequal(divisor, zero), self.model.exprs.binary(op, dividend, divisor))
            }
            9 => {
                let (set, op) =
                    (self.expr(&Type::set(small()), depth), self.pick(vec![Unary::Least, Unary::Greatest]));
                (self.exceeds(Unary::Card, set, 0), self.model.exprs.unary(op, set))
            }
            10 => {
                let (map, key) = (self.expr(&self.types[11].clone(), depth), self.expr(&colour, depth));
                let keys = self.model.exprs.unary(Unary::Keys, map);
                (
                    self.model.exprs.binary(Binary::Member, key, keys),
                    self.model.exprs.binary(Binary::Get, map, key),
                )
            }
            _ => {
                let (message, data) = (
                    self.expr(&Type::Enum(self.message), depth),
                    Tag { enumeration: self.message, index: 0 },
                );
                (
                    self.model.exprs.unary(Unary::Is(data), message),
                    self.model.exprs.unary(Unary::Payload(data, 0), message),
                )
            }
        };
        self.partial(defined, value, &int)
    }
}

/// `total(s) = if s = <> then 0 else head(s) + total(tail(s))`, with a fault for an item of 2.
fn recursive_sum(model: &mut Model) -> FunctionId {
    let parameter = model.local("s", Span::NONE, Type::seq(Type::INT, None));
    let error = model.errors.alloc(ErrorSite::fault("two", Span::NONE));
    let exprs = &mut model.exprs;
    let (items, empty, zero, two) =
        (exprs.local(parameter), exprs.literal(Value::seq([])), exprs.int(0), exprs.int(2));
    let (name, parameters) = ("total".to_owned(), vec![parameter]);
    let function = Function {
        name,
        span: Span::NONE,
        scope: Model::ROOT,
        parameters,
        result: Type::INT,
        body: zero,
        toolkit: false,
    };
    let total = model.functions.alloc(function);
    let (head, tail) = (exprs.unary(Unary::Head, items), exprs.unary(Unary::Tail, items));
    let (allowed, rest) = (exprs.unequal(head, two), exprs.add(Expr::Call(total, vec![tail])));
    let head = exprs.checked(allowed, error, head);
    let (is_empty, sum) = (exprs.equal(items, empty), exprs.binary(Binary::Add, head, rest));
    model.functions[total].body = exprs.if_else(is_empty, zero, sum);
    total
}
