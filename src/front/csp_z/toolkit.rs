//! The operators of Z and CSP_M that the IR lacks, as total, polymorphic functions.
//!
//! Relations are sets of pairs. A caller guards the operators that the source leaves undefined.

use crate::ir::{
    Binary, Clause, Expr, ExprId, Fold, Function, FunctionId, LocalId, Model, Shape, Type, Unary, Value,
};
use crate::source::Span;

macro_rules! tools {
    ($($tool:ident = $name:literal ($($parameter:literal),*);)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Tool { $($tool),* }

        impl Tool {
            const ALL: &[Tool] = &[$(Tool::$tool),*];

            fn signature(self) -> (&'static str, &'static [&'static str]) {
                match self { $(Tool::$tool => ($name, &[$($parameter),*])),* }
            }
        }
    };
}

tools! {
    Dom = "dom"("r");
    Ran = "ran"("r");
    Image = "image"("r", "s");
    Apply = "apply"("f", "a");
    IsFunction = "is_function"("r");
    Inverse = "inverse"("r");
    Compose = "comp"("r", "q");
    Override = "oplus"("r", "q");
    KeepDomain = "dres"("s", "r");
    DropDomain = "ndres"("s", "r");
    KeepRange = "rres"("r", "s");
    DropRange = "nrres"("r", "s");
    Identity = "id"("s");
    Closure = "closure"("r");
    ClosureThrough = "closure_through"("r", "s");
    Iterate = "iter"("n", "r");
    Intersect = "bigcap"("s");
    Graph = "graph"("s");
    IsSeq = "is_seq"("r");
    Squash = "squash"("f");
    Take = "take"("s", "n");
    Drop = "drop"("s", "n");
    Last = "last"("s");
    Front = "front"("s");
    Reverse = "rev"("s");
    Join = "dcat"("s");
    IsPrefix = "prefix"("s", "t");
    IsSuffix = "suffix"("s", "t");
    IsInfix = "inseq"("s", "t");
    MapOfList = "map_of_list"("s");
}

/// The tools that a model has so far.
#[derive(Debug, Default)]
pub struct Toolkit {
    made: foldhash::HashMap<Tool, FunctionId>,
}

impl Toolkit {
    /// A model that has every tool, and nothing else.
    pub fn complete() -> Model {
        let (mut model, mut toolkit) = (Model::new("toolkit"), Toolkit::default());
        for &tool in Tool::ALL {
            toolkit.function(&mut model, tool);
        }
        model
    }

    pub fn call(&mut self, model: &mut Model, tool: Tool, arguments: &[ExprId]) -> ExprId {
        let function = self.function(model, tool);
        model.exprs.add(Expr::Call(function, arguments.to_vec()))
    }

    fn function(&mut self, model: &mut Model, tool: Tool) -> FunctionId {
        if let Some(&function) = self.made.get(&tool) {
            return function;
        }
        let (name, parameters) = tool.signature();
        let parameters: Vec<LocalId> =
            parameters.iter().map(|&name| model.local(name, Span::NONE, Type::Any)).collect();
        let arguments: Vec<ExprId> = parameters.iter().map(|&local| model.exprs.local(local)).collect();
        let function = model.functions.alloc(Function {
            name: name.into(),
            span: Span::NONE,
            scope: Model::ROOT,
            parameters,
            result: Type::Any,
            body: arguments[0],
            toolkit: true,
        });
        self.made.insert(tool, function);
        let mut writer = Writer { toolkit: self, model, clauses: Vec::new() };
        let body = writer.body(tool, arguments[0], arguments[arguments.len() - 1]);
        model.functions[function].body = body;
        function
    }
}

/// Writes one tool's body, a comprehension at a time.
struct Writer<'a> {
    toolkit: &'a mut Toolkit,
    model: &'a mut Model,
    clauses: Vec<Clause>,
}

impl Writer<'_> {
    /// `first` and `second` are the parameters.
    fn body(&mut self, tool: Tool, first: ExprId, second: ExprId) -> ExprId {
        match tool {
            Tool::Dom | Tool::Ran | Tool::Inverse => {
                let (_, x, y) = self.draw_pair("p", first);
                let member = match tool {
                    Tool::Dom => x,
                    Tool::Ran => y,
                    _ => self.pair(y, x),
                };
                self.collect(Fold::Set, member)
            }
            Tool::Image => {
                let (_, x, y) = self.draw_pair("p", first);
                self.require(Binary::Member, x, second);
                self.collect(Fold::Set, y)
            }
            Tool::Apply => {
                let (_, x, y) = self.draw_pair("p", first);
                self.require(Binary::Equal, x, second);
                let results = self.collect(Fold::Set, y);
                self.unary(Unary::Only, results)
            }
            Tool::IsFunction => {
                let domain = self.call(Tool::Dom, &[first]);
                let (keys, pairs) = (self.unary(Unary::Card, domain), self.unary(Unary::Card, first));
                self.binary(Binary::Equal, keys, pairs)
            }
            Tool::Compose => {
                let (_, x, middle) = self.draw_pair("p", first);
                let (_, y, z) = self.draw_pair("t", second);
                self.require(Binary::Equal, middle, y);
                let member = self.pair(x, z);
                self.collect(Fold::Set, member)
            }
            Tool::Override => {
                let domain = self.call(Tool::Dom, &[second]);
                let kept = self.call(Tool::DropDomain, &[domain, first]);
                self.binary(Binary::Union, kept, second)
            }
            Tool::KeepDomain | Tool::DropDomain => self.restrict(second, 0, first, tool == Tool::KeepDomain),
            Tool::KeepRange | Tool::DropRange => self.restrict(first, 1, second, tool == Tool::KeepRange),
            Tool::Identity => {
                let x = self.draw("x", first);
                let member = self.pair(x, x);
                self.collect(Fold::Set, member)
            }
            Tool::Closure => {
                let domain = self.call(Tool::Dom, &[first]);
                let points = self.unary(Unary::Sorted, domain);
                self.call(Tool::ClosureThrough, &[first, points])
            }
            Tool::ClosureThrough => self.warshall(first, second),
            Tool::Iterate => {
                let one = self.int(1);
                let (done, fewer) = (self.binary(Binary::AtMost, first, one), self.plus(first, -1));
                let shorter = self.call(Tool::Iterate, &[fewer, second]);
                let longer = self.call(Tool::Compose, &[second, shorter]);
                self.model.exprs.if_else(done, second, longer)
            }
            Tool::Intersect => {
                let all = self.unary(Unary::Flatten, first);
                let x = self.draw("x", all);
                let outer = std::mem::take(&mut self.clauses);
                let set = self.draw("t", first);
                let member = self.binary(Binary::Member, x, set);
                let in_each = self.collect(Fold::Forall, member);
                self.clauses = [outer, vec![Clause::require(in_each)]].concat();
                self.collect(Fold::Set, x)
            }
            Tool::IsSeq => {
                let (one, count) = (self.int(1), self.unary(Unary::Card, first));
                let (domain, indexes) =
                    (self.call(Tool::Dom, &[first]), self.binary(Binary::Range, one, count));
                self.binary(Binary::Equal, domain, indexes)
            }
            Tool::Squash => {
                let domain = self.call(Tool::Dom, &[first]);
                let indexes = self.unary(Unary::Sorted, domain);
                let index = self.draw("i", indexes);
                let item = self.call(Tool::Apply, &[first, index]);
                self.collect(Fold::Seq, item)
            }
            _ => self.on_sequence(tool, first, second),
        }
    }

    fn on_sequence(&mut self, tool: Tool, items: ExprId, second: ExprId) -> ExprId {
        let (zero, length) = (self.int(0), self.unary(Unary::Length, items));
        let last = self.plus(length, -1);
        let indexes = self.binary(Binary::Range, zero, last);
        match tool {
            Tool::Graph => {
                let index = self.draw("i", indexes);
                let (position, item) = (self.plus(index, 1), self.binary(Binary::At, items, index));
                let member = self.pair(position, item);
                self.collect(Fold::Set, member)
            }
            Tool::Take | Tool::Drop | Tool::Reverse => {
                let in_order = self.unary(Unary::Sorted, indexes);
                let mut index = self.draw("i", in_order);
                match tool {
                    Tool::Take => self.require(Binary::Less, index, second),
                    Tool::Drop => self.require(Binary::AtMost, second, index),
                    _ => index = self.binary(Binary::Subtract, last, index),
                }
                let item = self.binary(Binary::At, items, index);
                self.collect(Fold::Seq, item)
            }
            Tool::Last => self.binary(Binary::At, items, last),
            Tool::Front => self.call(Tool::Take, &[items, last]),
            Tool::Join => {
                let part = self.draw("t", items);
                let item = self.draw("x", part);
                self.collect(Fold::Seq, item)
            }
            Tool::IsPrefix => {
                let start = self.call(Tool::Take, &[second, length]);
                self.binary(Binary::Equal, items, start)
            }
            Tool::IsSuffix | Tool::IsInfix => {
                let whole = self.unary(Unary::Length, second);
                let spare = self.binary(Binary::Subtract, whole, length);
                if tool == Tool::IsSuffix {
                    let end = self.call(Tool::Drop, &[second, spare]);
                    return self.binary(Binary::Equal, items, end);
                }
                let starts = self.binary(Binary::Range, zero, spare);
                let start = self.draw("i", starts);
                let rest = self.call(Tool::Drop, &[second, start]);
                let found = self.call(Tool::IsPrefix, &[items, rest]);
                self.collect(Fold::Exists, found)
            }
            _ => {
                let (head, tail) = (self.unary(Unary::Head, items), self.unary(Unary::Tail, items));
                let (entry, later) = (self.model.exprs.build(Shape::Map, [head]), self.call(tool, &[tail]));
                let (done, empty) =
                    (self.binary(Binary::Equal, length, zero), self.model.exprs.literal(Value::map([])));
                let merged = self.binary(Binary::Override, entry, later);
                self.model.exprs.if_else(done, empty, merged)
            }
        }
    }

    fn restrict(&mut self, relation: ExprId, side: usize, set: ExprId, keep: bool) -> ExprId {
        let (pair, x, y) = self.draw_pair("p", relation);
        let member = self.binary(Binary::Member, [x, y][side], set);
        let condition = if keep { member } else { self.model.exprs.not(member) };
        self.clauses.push(Clause::require(condition));
        self.collect(Fold::Set, pair)
    }

    /// Adds the paths through each of `points` in turn, so that the recursion has a known depth.
    fn warshall(&mut self, relation: ExprId, points: ExprId) -> ExprId {
        let (point, rest) = (self.unary(Unary::Head, points), self.unary(Unary::Tail, points));
        let point = self.model.exprs.build(Shape::Set, [point]);
        let into = self.call(Tool::KeepRange, &[relation, point]);
        let through = self.call(Tool::Compose, &[into, relation]);
        let larger = self.binary(Binary::Union, relation, through);
        let later = self.call(Tool::ClosureThrough, &[larger, rest]);
        let (zero, length) = (self.int(0), self.unary(Unary::Length, points));
        let done = self.binary(Binary::Equal, length, zero);
        self.model.exprs.if_else(done, relation, later)
    }

    fn draw(&mut self, name: &str, from: ExprId) -> ExprId {
        let local = self.model.local(name, Span::NONE, Type::Any);
        self.clauses.push(Clause::Draw { local, from });
        self.model.exprs.local(local)
    }

    /// A member of a relation, and its two sides.
    fn draw_pair(&mut self, name: &str, from: ExprId) -> (ExprId, ExprId, ExprId) {
        let pair = self.draw(name, from);
        let [x, y] = [0, 1].map(|index| self.unary(Unary::Field { index, of: 2 }, pair));
        (pair, x, y)
    }

    fn require(&mut self, op: Binary, left: ExprId, right: ExprId) {
        let condition = self.binary(op, left, right);
        self.clauses.push(Clause::require(condition));
    }

    fn collect(&mut self, fold: Fold, body: ExprId) -> ExprId {
        self.model.exprs.fold(fold, std::mem::take(&mut self.clauses), body)
    }

    fn call(&mut self, tool: Tool, arguments: &[ExprId]) -> ExprId {
        self.toolkit.call(self.model, tool, arguments)
    }

    fn pair(&mut self, first: ExprId, second: ExprId) -> ExprId {
        self.model.exprs.build(Shape::Tuple, [first, second])
    }

    fn int(&mut self, value: i64) -> ExprId {
        self.model.exprs.int(value)
    }

    fn plus(&mut self, value: ExprId, step: i64) -> ExprId {
        let size = self.int(step.abs());
        self.binary(if step < 0 { Binary::Subtract } else { Binary::Add }, value, size)
    }

    fn unary(&mut self, op: Unary, operand: ExprId) -> ExprId {
        self.model.exprs.unary(op, operand)
    }

    fn binary(&mut self, op: Binary, left: ExprId, right: ExprId) -> ExprId {
        self.model.exprs.binary(op, left, right)
    }
}
