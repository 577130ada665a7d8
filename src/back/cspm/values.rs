//! Values, the sets that types stand for, and tests of membership that list no set.

use std::fmt::Write as _;

use super::Printer;
use super::code::{Code, Item, Level};
use super::names::channels;
use crate::back::header::WIDTH;
use crate::ir::{Binary, Expr, ExprId, Interval, TableId, Type, Unary, Value};

/// Tables are sequences of sequences this long, so that a look-up takes few steps.
const ROW: usize = 32;

/// The largest integer that FDR promises to handle.
const LARGEST: u64 = i32::MAX as u64;

/// The ends of a range, where it has them.
fn ends(range: Option<Interval>) -> (Option<i64>, Option<i64>) {
    let end = |end: i64| Some(end).filter(|end| end.unsigned_abs() < i64::MAX as u64);
    range.map_or((None, None), |range| (end(range.low), end(range.high)))
}

pub(super) fn range(low: Code, high: Option<Code>) -> Code {
    let high = high.map_or("".into(), |high| high.at_least(Level::Sum));
    Code::Glued(Level::Atom, vec!["{".into(), low.at_least(Level::Sum), "..".into(), high, "}".into()])
}

impl Printer<'_> {
    fn int(&mut self, value: i64) -> Code {
        if value.unsigned_abs() > LARGEST {
            self.too_large.get_or_insert(value);
        }
        Code::int(value)
    }

    pub(super) fn value(&mut self, value: &Value) -> Code {
        let mut each = |values: &mut dyn Iterator<Item = &Value>| {
            values.map(|value| self.value(value)).collect::<Vec<_>>()
        };
        let fields = each(&mut value.fields().iter());
        match value {
            Value::Bool(value) => value.to_string().into(),
            Value::Int(value) => self.int(*value),
            Value::Variant(tag) | Value::Tagged(tag, _) => Code::dotted(&self.names.variants[tag], fields),
            Value::Event(event) => Code::dotted(&self.names.channels[&event.channel], fields),
            Value::Tuple(_) => Code::tuple(fields),
            Value::Set(members) => Code::set(each(&mut members.iter())),
            Value::Seq(items) => Code::seq(each(&mut items.iter())),
            Value::Bag(counts) => {
                map(counts.iter().map(|(key, &count)| (self.value(key), self.int(count))).collect())
            }
            Value::Map(entries) => {
                map(entries.iter().map(|(key, value)| (self.value(key), self.value(value))).collect())
            }
        }
    }

    /// The set of a type's values.
    pub(super) fn values(&mut self, ty: &Type) -> Code {
        match ty {
            Type::Bool => "Bool".into(),
            Type::Int(interval) => match ends(*interval) {
                (Some(low), high) => range(self.int(low), high.map(|high| self.int(high))),
                (None, _) => "Int".into(),
            },
            Type::Enum(enumeration) => self.names.types[enumeration].as_str().into(),
            // Without the events that we add.
            Type::Event if self.plan.adds_events && !self.names.channels.is_empty() => {
                let channels = channels(self.model).map(|(id, _)| self.names.channels[&id].as_str().into());
                Code::list("{| ", channels, " |}")
            }
            Type::Event => "Events".into(),
            Type::Tuple(fields) => self.product(fields.iter().map(|field| ("x", field))),
            Type::Set(element) => Code::call("Set", [self.values(element)]),
            Type::Seq { element, capacity: None } => Code::call("Seq", [self.values(element)]),
            Type::Seq { element, capacity: Some(capacity) } => {
                let elements = self.values(element);
                self.helper("seqs", [elements, Code::int((*capacity).into())])
            }
            Type::Bag { element, capacity } => {
                let counts = range(Code::int(1), capacity.map(|capacity| Code::int(capacity.into())));
                let elements = self.values(element);
                self.helper("maps", [elements, counts])
            }
            Type::Map { key, value } => {
                let sides = [self.values(key), self.values(value)];
                self.helper("maps", sides)
            }
            Type::Any => Code::set([]),
        }
    }

    /// The set of tuples with a field of each type, which is given a name.
    pub(super) fn product<'t>(&mut self, fields: impl Iterator<Item = (&'t str, &'t Type)>) -> Code {
        self.scoped(|this| {
            let (mut names, mut generators) = (Vec::new(), Vec::new());
            for (name, ty) in fields {
                let (values, name) = (this.values(ty), Code::from(this.names.bind(name)));
                generators.push(Code::generator(name.clone(), "<-", values));
                names.push(name);
            }
            Code::set_of(Code::tuple(names), generators)
        })
    }

    pub(super) fn member(&mut self, element: Code, set: ExprId) -> Code {
        self.test_by_form(&element, set).unwrap_or_else(|| Code::call("member", [element, self.expr(set)]))
    }

    pub(super) fn subset(&mut self, part: Code, set: ExprId) -> Code {
        if self.has_form(set) {
            return self.every(part, |this, element| this.member(element, set));
        }
        Code::compare(part, "<=", self.expr(set))
    }

    /// Whether the set's form tells its members, and listing them would be slow or endless. A range
    /// with a name is listed once, so it keeps its name.
    fn has_form(&self, set: ExprId) -> bool {
        match self.model.exprs[set] {
            Expr::Values(Type::Event) => false,
            Expr::Values(_) | Expr::Binary(Binary::Range, ..) | Expr::Unary(Unary::Subsets, _) => true,
            Expr::Constant(constant) => {
                let value = self.model.constants[constant].value;
                let size = |low, high| {
                    Some(Interval::new(self.model.exprs.as_int(low)?, self.model.exprs.as_int(high)?).size())
                };
                match self.model.exprs[value] {
                    Expr::Binary(Binary::Range, low, high) => {
                        size(low, high).is_some_and(|size| size > 100_000)
                    }
                    Expr::Values(Type::Int(Some(range))) => range.size() > 100_000,
                    _ => self.has_form(value),
                }
            }
            _ => false,
        }
    }

    fn test_by_form(&mut self, element: &Code, set: ExprId) -> Option<Code> {
        if !self.has_form(set) {
            return None;
        }
        let (model, element) = (self.model, element.clone());
        Some(match &model.exprs[set] {
            Expr::Values(ty) => self.fits(element, ty),
            &Expr::Binary(_, low, high) => {
                let (low, high) = (self.expr(low), self.expr(high));
                self.between(Some(low), element, Some(high))
            }
            &Expr::Unary(_, universe) => self.subset(element, universe),
            &Expr::Constant(constant) => self.member(element, model.constants[constant].value),
            _ => return None,
        })
    }

    fn between(&mut self, low: Option<Code>, value: Code, high: Option<Code>) -> Code {
        match (low, high) {
            (Some(low), Some(high)) if !value.is_word() => self.helper("between", [low, value, high]),
            (low, high) => {
                let above = low.map(|low| Code::compare(low, "<=", value.clone()));
                Code::all(
                    above.into_iter().chain(high.map(|high| Code::compare(value, "<=", high))).collect(),
                )
            }
        }
    }

    fn fits(&mut self, value: Code, ty: &Type) -> Code {
        let mut tests = Vec::new();
        let model = self.model;
        let mut each = |this: &mut Self, members: Code, ty: &Type| {
            if model.restricts(ty) {
                tests.push(this.every(members, |this, member| this.fits(member, ty)));
            }
        };
        let mut size = None;
        match ty {
            _ if !model.restricts(ty) => {}
            Type::Bool | Type::Event | Type::Any => {}
            Type::Int(range) => {
                let (low, high) = ends(*range);
                let (low, high) = (low.map(|low| self.int(low)), high.map(|high| self.int(high)));
                return self.between(low, value, high);
            }
            Type::Enum(_) => return Code::call("member", [value, self.values(ty)]),
            Type::Tuple(fields) => {
                let restricted = fields.iter().enumerate().filter(|(_, ty)| model.restricts(ty));
                let test = |(index, ty)| {
                    let field = self.field(value.clone(), index, fields.len());
                    self.fits(field, ty)
                };
                return Code::all(restricted.map(test).collect());
            }
            Type::Set(element) => each(self, value, element),
            Type::Seq { element, capacity } => {
                size = capacity
                    .map(|capacity| Code::compare(length(value.clone()), "<=", Code::int(capacity.into())));
                each(self, Code::call("set", [value]), element);
            }
            Type::Bag { element, capacity } => {
                let counts = Type::Int(capacity.map(|capacity| Interval::new(i64::MIN, capacity.into())));
                each(self, entries(value), &Type::Tuple(vec![(**element).clone(), counts]));
            }
            Type::Map { key, value: held } => {
                each(self, entries(value), &Type::Tuple(vec![(**key).clone(), (**held).clone()]))
            }
        }
        Code::all(size.into_iter().chain(tests).collect())
    }

    /// Whether each member of a set passes the test.
    fn every(&mut self, set: Code, test: impl FnOnce(&mut Self, Code) -> Code) -> Code {
        self.scoped(|this| {
            let member = Code::from(this.names.bind("x"));
            let statements =
                vec![Code::generator(member.clone(), "<-", set), test(this, member.clone()).negated()];
            Code::call("empty", [Code::set_of(member, statements)])
        })
    }

    pub(super) fn field(&mut self, tuple: Code, index: usize, of: usize) -> Code {
        let name = match (index, of) {
            (_, 1) => return tuple,
            (0, 2) => "first".to_owned(),
            (1, 2) => "second".to_owned(),
            _ => format!("field_{}_of_{of}", index + 1),
        };
        self.accessor(&name, tuple, |name, x| format!("{name}(({})) = {x}", blanks(of, index, x).join(", ")))
    }

    pub(super) fn lookup(&mut self, table: TableId, index: Code) -> Code {
        let name = &self.model.tables[table].name;
        Code::call(
            self.tables.entry(table).or_insert_with(|| self.names.namer.fresh(&format!("{name}_at"))),
            [index],
        )
    }

    /// The function that looks an entry up, and the data.
    pub(super) fn table(&mut self, table: TableId, name: &str) -> Vec<Item> {
        let entries = &self.model.tables[table].entries;
        let rows = self.names.namer.fresh(&format!("{}_table", self.model.tables[table].name));
        let (at, [i]) = (self.helper_name("at"), self.names.brief(["i"]));
        let mut strides = vec![1];
        while strides[0] * ROW < entries.len() {
            strides.insert(0, strides[0] * ROW);
        }
        let lookup = strides.iter().fold(rows.clone(), |outer, &stride| {
            let divided = if stride == 1 { String::new() } else { format!(" / {stride}") };
            let wrapped = if stride == strides[0] { String::new() } else { format!(" % {ROW}") };
            format!("{at}({outer}, {i}{divided}{wrapped})")
        });
        let mut text = format!("{name}({i}) = {lookup}\n{rows} =\n  ");
        let mut line_start = text.len();
        for (position, entry) in entries.iter().enumerate() {
            let edges = |next: usize, end| {
                strides.iter().filter(move |&&stride| end || next.is_multiple_of(stride * ROW))
            };
            text.extend(edges(position, false).map(|_| '<'));
            match *entry {
                Value::Int(value @ 0..) if value as u64 <= LARGEST => drop(write!(text, "{value}")),
                _ if let Code::Text(_, word) = self.value(entry) => text.push_str(&word),
                _ => {}
            }
            let is_last = position + 1 == entries.len();
            text.extend(edges(position + 1, is_last).map(|_| '>'));
            if text.len() - line_start + 12 > WIDTH && !is_last {
                text.push_str(",\n  ");
                line_start = text.len();
            } else if !is_last {
                text.push_str(", ");
            }
        }
        text.extend(entries.is_empty().then_some("<>"));
        vec![Item::Raw(text), Item::Gap]
    }
}

/// A pattern for each of `count` fields, which binds only one of them.
pub(super) fn blanks(count: usize, index: usize, name: &str) -> Vec<&str> {
    (0..count).map(|position| if position == index { name } else { "_" }).collect()
}

pub(super) fn length(sequence: Code) -> Code {
    Code::Glued(Level::Length, vec!["#".into(), sequence.at_least(Level::Atom)])
}

fn entries(map: Code) -> Code {
    Code::call("set", [Code::call("mapToList", [map])])
}

fn map(entries: Vec<(Code, Code)>) -> Code {
    if entries.is_empty() {
        return "emptyMap".into();
    }
    Code::call(
        "mapFromList",
        [Code::seq(entries.into_iter().map(|(key, value)| Code::tuple(vec![key, value])))],
    )
}
