//! Dynamically typed values, as a case for each kind that a value may be at run time.

use std::rc::Rc;

use indexmap::IndexMap;

use super::causes::CauseId;
use super::logic::Logic;
use crate::front::chart::script::ast::Function;
use crate::ir::{ExprId, Exprs};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undefined,
    Null,
    NaN,
    Bool(bool),
    Int(i64),
    Text(Rc<str>),
    Object(Object),
    /// With the frame whose locals it sees, unless it sees only globals.
    Function(Function, Option<usize>),
    Record(Rc<Record>),
    /// Only in an event's data: the integer at this place among those that travel with the event.
    Slot(usize),
    Unknown(CauseId),
}

/// An object or array that code can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// Made by the evaluation that is under way.
    Fresh(usize),
    /// Held in the data model; one stands for all that the same piece of code makes.
    Kept(usize),
}

/// An object or array that nothing changes, such as an event and its data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub kind: RecordKind,
    pub fields: Vec<(Rc<str>, Constant)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    Object,
    Array,
    /// Only one object ever has this content.
    Unique,
}

impl Constant {
    pub fn text(text: &str) -> Constant {
        Constant::Text(text.into())
    }

    pub fn record<'a>(kind: RecordKind, fields: impl IntoIterator<Item = (&'a str, Constant)>) -> Constant {
        let fields = fields.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Constant::Record(Rc::new(Record { kind, fields }))
    }

    /// What `String(…)` makes of it, if it is primitive.
    pub fn spelling(&self) -> Option<Rc<str>> {
        Some(match self {
            Constant::Undefined => "undefined".into(),
            Constant::Null => "null".into(),
            Constant::NaN => "NaN".into(),
            Constant::Bool(value) => value.to_string().into(),
            Constant::Int(value) => value.to_string().into(),
            Constant::Text(text) => text.clone(),
            _ => return None,
        })
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self, Constant::Undefined | Constant::Null)
    }

    /// Whether it means nothing once the event or the call that it came with is over.
    pub fn is_fleeting(&self) -> bool {
        match self {
            Constant::Slot(_) | Constant::Function(_, Some(_)) => true,
            Constant::Record(record) => record.fields.iter().any(|(_, value)| value.is_fleeting()),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Case {
    Bool(ExprId),
    Int(ExprId),
    /// Neither a boolean nor an integer.
    Is(Constant),
}

impl Case {
    pub fn unknown(cause: CauseId) -> Case {
        Case::Is(Constant::Unknown(cause))
    }

    pub fn expression(&self) -> Option<ExprId> {
        if let Case::Bool(value) | Case::Int(value) = self { Some(*value) } else { None }
    }

    pub fn of(exprs: &mut Exprs, constant: Constant) -> Case {
        match constant {
            Constant::Bool(value) => Case::Bool(exprs.bool(value)),
            Constant::Int(value) => Case::Int(exprs.int(value)),
            other => Case::Is(other),
        }
    }

    pub fn constant(&self, exprs: &Exprs) -> Option<Constant> {
        match self {
            Case::Bool(value) => exprs.as_bool(*value).map(Constant::Bool),
            Case::Int(value) => exprs.as_int(*value).map(Constant::Int),
            Case::Is(constant) => Some(constant.clone()),
        }
    }
}

/// Cases under guards, of which exactly one holds wherever the value is used.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dynamic(pub Vec<(ExprId, Case)>);

#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Bool,
    Int,
    /// A `host` line may say what comes with an input, so that is kept apart.
    Unknown {
        is_payload: bool,
    },
    Is(Constant),
}

impl Dynamic {
    pub fn only(exprs: &mut Exprs, case: Case) -> Dynamic {
        Dynamic(vec![(exprs.bool(true), case)])
    }

    /// Leaves one case of each kind.
    pub fn merge(exprs: &mut Exprs, cases: impl IntoIterator<Item = (ExprId, Case)>) -> Dynamic {
        let mut groups: IndexMap<Kind, Vec<(ExprId, Case)>> = IndexMap::new();
        for (guard, case) in cases.into_iter().filter(|(guard, _)| !exprs.is_false(*guard)) {
            let kind = match &case {
                Case::Bool(_) => Kind::Bool,
                Case::Int(_) => Kind::Int,
                Case::Is(Constant::Unknown(cause)) => Kind::Unknown { is_payload: cause.is_payload },
                Case::Is(constant) => Kind::Is(constant.clone()),
            };
            groups.entry(kind).or_default().push((guard, case));
        }
        let guards: Vec<Vec<ExprId>> =
            groups.values().map(|group| group.iter().map(|it| it.0).collect()).collect();
        let total: usize = guards.iter().map(Vec::len).sum();
        let mut cases = Vec::new();
        for (index, group) in groups.into_values().enumerate() {
            let rest = total - group.len();
            // The kind that nearly every case has is most briefly told by the others.
            let guard = if rest == 0 || group.len() > 4 && group.len() > 2 * rest {
                let others = exprs.any(guards[..index].iter().chain(&guards[index + 1..]).flatten().copied());
                exprs.not(others)
            } else {
                exprs.any(guards[index].iter().copied())
            };
            cases.extend(Self::join(exprs, group).map(|case| (guard, case)));
        }
        Dynamic(cases)
    }

    fn join(exprs: &mut Exprs, group: Vec<(ExprId, Case)>) -> Option<Case> {
        let mut arms: Vec<_> =
            group.iter().filter_map(|(guard, case)| Some((*guard, case.expression()?))).collect();
        let varies = arms.windows(2).any(|pair| pair[0].1 != pair[1].1);
        let case = match group.into_iter().next()?.1 {
            Case::Bool(_) if varies => {
                let is_mostly_true = arms.iter().filter(|arm| !exprs.is_true(arm.1)).count() * 4 < arms.len();
                let way = |(guard, value)| {
                    if is_mostly_true { exprs.unless(guard, value) } else { exprs.both(guard, value) }
                };
                let ways: Vec<_> = arms.into_iter().map(way).collect();
                let any = exprs.any(ways);
                Case::Bool(if is_mostly_true { exprs.not(any) } else { any })
            }
            Case::Int(_) if varies => {
                let (_, last) = arms.pop()?;
                arms.retain(|&(_, value)| value != last);
                Case::Int(exprs.cases(arms, last))
            }
            same => same,
        };
        Some(case)
    }

    /// Its cases, each narrowed by a condition.
    pub fn within(self, exprs: &mut Exprs, condition: ExprId) -> Vec<(ExprId, Case)> {
        self.0.into_iter().map(|(guard, case)| (exprs.both(condition, guard), case)).collect()
    }

    pub fn select(exprs: &mut Exprs, condition: ExprId, then: Dynamic, otherwise: Dynamic) -> Dynamic {
        match exprs.as_bool(condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => {
                let opposite = exprs.not(condition);
                let cases = [then.within(exprs, condition), otherwise.within(exprs, opposite)].concat();
                Dynamic::merge(exprs, cases)
            }
        }
    }

    pub fn may_be_function(&self) -> bool {
        self.0.iter().any(|(_, case)| matches!(case, Case::Is(Constant::Function(..))))
    }

    pub fn constant(&self, exprs: &Exprs) -> Option<Constant> {
        if let [(_, only)] = &self.0[..] { only.constant(exprs) } else { None }
    }
}

/// Whether a value counts as true. Where `maybe` holds, that is unknown and `yes` is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Truth {
    pub yes: ExprId,
    pub maybe: ExprId,
}

impl Truth {
    pub fn possible(self, exprs: &mut Exprs) -> ExprId {
        exprs.either(self.yes, self.maybe)
    }

    pub fn not(self, exprs: &mut Exprs) -> Truth {
        let possible = self.possible(exprs);
        Truth { yes: exprs.not(possible), maybe: self.maybe }
    }

    pub fn and(self, exprs: &mut Exprs, other: Truth) -> Truth {
        let (possible, yes) = (other.possible(exprs), exprs.both(self.yes, other.yes));
        let (first, second) = (exprs.both(self.maybe, possible), exprs.both(self.yes, other.maybe));
        Truth { yes, maybe: exprs.either(first, second) }
    }

    pub fn or(self, exprs: &mut Exprs, other: Truth) -> Truth {
        let (yes, maybe) = (exprs.either(self.yes, other.yes), exprs.either(self.maybe, other.maybe));
        Truth { yes, maybe: exprs.unless(maybe, yes) }
    }
}
