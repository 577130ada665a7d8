//! The places that hold data, and the variables that stand for them.
//!
//! A place with one kind of value gets a plain variable, or none if the value never changes. Any
//! other gets an enumeration of its kinds, and an integer beside it if one of them is a number.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexSet;

use super::Data;
use super::causes::{CauseId, Reason};
use super::value::{Case, Constant, Dynamic, Object};
use crate::front::chart::tree::{Chart, SessionId};
use crate::ir::{Binary, EnumId, Enumeration, Expr, ExprId, Lifetime, Tag, Type, Value, VariableId};
use crate::source::Span;

/// A place that can hold more values than this, beyond the strings that the chart spells out, keeps only the first few.
const MAX_COMPUTED: usize = 32;
const MAX_KEPT_OF_MANY: usize = 2;
/// A value whose expression is larger than this, written out, is unknown.
const MAX_EXPRESSION: usize = 20_000;
/// An integer with more values than this is left to the sizing stage.
const MAX_FEW: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Global(SessionId, Rc<str>),
    Field(Object, Rc<str>),
    /// What every field that the chart never sets reads as.
    Rest(Object),
    /// A variable of a call or a block, by its frame. It does not outlive an evaluation.
    Local(usize, Rc<str>),
    /// An element of the copy that a `<foreach>` walks: by the loop's span and occurrence, and a key.
    Copy(SessionId, Span, usize, Rc<str>),
}

impl Place {
    pub(super) fn lasts(&self) -> bool {
        !matches!(self, Place::Local(..) | Place::Field(Object::Fresh(_), _) | Place::Rest(Object::Fresh(_)))
    }
}

/// The values that a place can hold.
#[derive(Debug, Default)]
pub(super) struct Shape {
    pub span: Span,
    /// All but the integers, and at most one unknown.
    pub constants: IndexSet<Constant>,
    integers: BTreeSet<i64>,
    any_integer: bool,
    computed: usize,
    /// Something may write it at any time, so it is never known.
    spoilt: Option<CauseId>,
}

impl Shape {
    fn has_integers(&self) -> bool {
        self.any_integer || !self.integers.is_empty()
    }

    fn kinds(&self) -> usize {
        self.constants.len() + usize::from(self.has_integers())
    }

    pub fn varies(&self) -> bool {
        self.kinds() > 1 || self.any_integer || self.integers.len() > 1
    }

    fn index_of(&self, constant: &Constant) -> Option<usize> {
        match constant {
            Constant::Int(_) => self.has_integers().then_some(self.constants.len()),
            Constant::Unknown(_) => {
                self.constants.iter().position(|known| matches!(known, Constant::Unknown(_)))
            }
            _ => self.constants.get_index_of(constant),
        }
    }

    fn add_integers(&mut self, values: Option<Vec<i64>>) -> bool {
        let before = (self.any_integer, self.integers.len());
        if !self.any_integer {
            self.integers.extend(values.iter().flatten());
            self.any_integer = values.is_none() || self.integers.len() > MAX_FEW;
        }
        before != (self.any_integer, self.integers.len())
    }

    fn add(&mut self, constant: &Constant) -> bool {
        match constant {
            Constant::Int(value) => self.add_integers(Some(vec![*value])),
            _ => self.index_of(constant).is_none() && self.constants.insert(constant.clone()),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Cell {
    /// What its session starts with, where that is a constant.
    initial: Option<Constant>,
    /// Made at its first use at run time.
    layout: Option<Layout>,
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    kind: KindVariable,
    integer: Option<VariableId>,
}

#[derive(Clone, Copy, Debug)]
enum KindVariable {
    Needless,
    Bool(VariableId),
    Enumerated(VariableId, EnumId),
}

impl Data<'_> {
    pub(super) fn shape(&mut self, place: &Place, span: Span) -> &mut Shape {
        if !self.knowledge.shapes.contains_key(place) {
            self.knowledge.grew = true;
            self.knowledge.shapes.insert(place.clone(), Shape { span, ..Shape::default() });
        }
        &mut self.knowledge.shapes[place]
    }

    pub(super) fn owner(&self, place: &Place) -> SessionId {
        match place {
            Place::Global(session, _) | Place::Copy(session, ..) => *session,
            Place::Field(Object::Kept(object), _) | Place::Rest(Object::Kept(object)) => {
                self.knowledge.objects.keys()[*object].session
            }
            _ => Chart::TOP,
        }
    }

    pub(super) fn name(&self, place: &Place) -> String {
        match place {
            Place::Field(Object::Kept(object), key) => {
                format!("{}.{key}", self.knowledge.objects[*object].name)
            }
            Place::Rest(Object::Kept(object)) => format!("{}.others", self.knowledge.objects[*object].name),
            Place::Copy(.., key) => format!("foreach.{key}"),
            Place::Global(_, name) | Place::Field(_, name) | Place::Local(_, name) => name.to_string(),
            Place::Rest(_) => "others".to_owned(),
        }
    }

    /// What a place holds before anything is stored there, unless nothing can read it by then.
    fn initial(&mut self, place: &Place) -> Option<Constant> {
        if let Some(initial) = self.cells.get(place).and_then(|cell| cell.initial.clone()) {
            return Some(initial);
        }
        let Place::Global(_, name) = place else { return None };
        if self.declared.contains(place) {
            return Some(Constant::Undefined);
        }
        let span = self.knowledge.shapes.get(place).map_or(Span::NONE, |shape| shape.span);
        Some(Constant::Unknown(self.cause(Reason::HostName, &**name, span)))
    }

    /// Whether nothing has read or written the place at run time so far.
    pub(super) fn is_pristine(&self, place: &Place) -> bool {
        self.cells.get(place).is_none_or(|cell| cell.layout.is_none())
    }

    pub(super) fn preset(&mut self, place: &Place, value: Constant, span: Span) {
        self.shape(place, span);
        self.cells.entry(place.clone()).or_default().initial = Some(value);
    }

    pub(super) fn spoil(&mut self, place: &Place, cause: CauseId, span: Span) {
        if place.lasts() {
            self.knowledge.causes.matters(cause);
            self.knowledge.grew |= self.shape(place, span).spoilt.replace(cause).is_none();
        }
    }

    /// Lets a place hold a constant. It has one unknown, whose cause stands for all that are stored there.
    fn allow(&mut self, place: &Place, constant: &Constant) -> bool {
        let span = self.shape(place, Span::NONE).span;
        let Constant::Unknown(source) = *constant else { return self.knowledge.shapes[place].add(constant) };
        let held = self.cause(Reason::Held, self.name(place), span);
        self.knowledge.causes.derive(held, source);
        self.knowledge.shapes[place].add(&Constant::Unknown(held))
    }

    fn layout(&mut self, place: &Place) -> Layout {
        if let Some(layout) = self.cells.get(place).and_then(|cell| cell.layout) {
            return layout;
        }
        let initial = self.initial(place);
        self.shape(place, Span::NONE);
        self.knowledge.grew |= initial.as_ref().is_some_and(|initial| self.allow(place, initial));
        self.lay_out(place, initial)
    }

    fn lay_out(&mut self, place: &Place, initial: Option<Constant>) -> Layout {
        let (name, shape) = (self.name(place), &self.knowledge.shapes[place]);
        let index = initial.as_ref().and_then(|initial| shape.index_of(initial)).unwrap_or(0);
        let few: Vec<i64> =
            if shape.any_integer { Vec::new() } else { shape.integers.iter().copied().collect() };
        let has_integer = shape.any_integer || few.len() > 1;
        let is_bool = shape.constants.iter().all(|constant| matches!(constant, Constant::Bool(_)));
        let number = shape.has_integers().then(|| "number".to_owned());
        let labels = super::events::distinct_names(shape.constants.iter().map(label).chain(number));
        let (kinds, span) = (shape.kinds(), shape.span);
        let kind_name = if has_integer { format!("{name}_kind") } else { name.clone() };
        let kind = if kinds <= 1 {
            KindVariable::Needless
        } else if is_bool && !shape.has_integers() {
            let initial = Value::Bool(initial == Some(Constant::Bool(true)));
            KindVariable::Bool(self.variable(place, &kind_name, Type::Bool, initial))
        } else {
            let enumeration =
                self.model.enumerations.alloc(Enumeration::plain(format!("{name}_values"), span, labels));
            let initial = Value::Variant(Tag { enumeration, index: index as u32 });
            KindVariable::Enumerated(
                self.variable(place, &kind_name, Type::Enum(enumeration), initial),
                enumeration,
            )
        };
        let integer = has_integer.then(|| {
            let ty = few.first().zip(few.last()).map_or(Type::INT, |(&low, &high)| Type::range(low, high));
            let value =
                if let Some(Constant::Int(value)) = initial { value } else { *few.first().unwrap_or(&0) };
            let variable = self.variable(place, &name, ty, Value::Int(value));
            self.few.extend((!few.is_empty()).then_some((variable, few)));
            variable
        });
        let layout = Layout { kind, integer };
        self.cells.entry(place.clone()).or_default().layout = Some(layout);
        layout
    }

    fn variable(&mut self, place: &Place, name: &str, ty: Type, initial: Value) -> VariableId {
        let lifetime = if let Place::Copy(..) = place { Lifetime::Rule } else { Lifetime::State };
        let variable = self.declare(self.owner(place), name, ty, initial, lifetime);
        self.model.variables[variable].span = self.knowledge.shapes[place].span;
        variable
    }

    /// While its session is `starting`, a place that only constants were stored to is that constant.
    pub(super) fn load(&mut self, place: &Place, starting: bool) -> Dynamic {
        let spoilt = self.knowledge.shapes.get(place).and_then(|shape| shape.spoilt).map(Constant::Unknown);
        if let Some(constant) =
            spoilt.or_else(|| (starting && self.is_pristine(place)).then(|| self.initial(place))?)
        {
            let case = Case::of(&mut self.model.exprs, constant);
            return Dynamic::only(&mut self.model.exprs, case);
        }
        let layout = self.layout(place);
        let (shape, exprs) = (&self.knowledge.shapes[place], &mut self.model.exprs);
        let mut cases: Vec<Case> =
            shape.constants.iter().map(|constant| Case::of(exprs, constant.clone())).collect();
        let integer = layout.integer.map(|variable| exprs.variable(variable));
        cases.extend(integer.or_else(|| shape.integers.first().map(|&only| exprs.int(only))).map(Case::Int));
        let guarded: Vec<_> = match layout.kind {
            KindVariable::Needless => cases.into_iter().map(|case| (exprs.bool(true), case)).collect(),
            KindVariable::Bool(variable) => vec![(exprs.bool(true), Case::Bool(exprs.variable(variable)))],
            KindVariable::Enumerated(variable, enumeration) => (0..)
                .zip(cases)
                .map(|(index, case)| {
                    (exprs.holds(variable, Value::Variant(Tag { enumeration, index })), case)
                })
                .collect(),
        };
        Dynamic::merge(exprs, guarded)
    }

    /// Makes room for a value, and returns it with what gets no room made unknown.
    fn admit(&mut self, place: &Place, value: Dynamic, span: Span) -> Dynamic {
        self.shape(place, span);
        self.layout(place);
        let mut grew = false;
        let mut cases = value.0;
        let parts = cases.iter().flat_map(|(guard, case)| [Some(*guard), case.expression()]);
        if self.is_huge(parts.flatten()) {
            let cause = self.cause(Reason::Growing, self.name(place), span);
            cases = Dynamic::only(&mut self.model.exprs, Case::unknown(cause)).0;
        }
        for (_, case) in &mut cases {
            if let Case::Is(constant) = case
                && !self.has_room(place, constant)
            {
                *case = Case::unknown(self.cause(Reason::Growing, self.name(place), span));
            }
            let integers = if let Case::Int(value) = case { self.integers(*value, false) } else { None };
            let shape = &mut self.knowledge.shapes[place];
            grew |= match (case.constant(&self.model.exprs), &case) {
                (Some(constant), _) => self.allow(place, &constant),
                (None, Case::Int(_)) => shape.add_integers(integers),
                (None, _) => shape.add(&Constant::Bool(false)) | shape.add(&Constant::Bool(true)),
            };
            if let Case::Is(Constant::Unknown(cause)) = case {
                self.knowledge.causes.matters(*cause);
            }
        }
        if grew {
            self.knowledge.grew = true;
            let initial = self.initial(place);
            self.lay_out(place, initial);
        }
        Dynamic::merge(&mut self.model.exprs, cases)
    }

    /// Shared parts count each time, as some targets repeat them.
    pub(super) fn is_huge(&mut self, roots: impl IntoIterator<Item = ExprId>) -> bool {
        roots.into_iter().map(|root| self.size(root)).sum::<usize>() >= MAX_EXPRESSION
    }

    fn size(&mut self, expr: ExprId) -> usize {
        if let Some(&size) = self.sizes.get(&expr) {
            return size;
        }
        let parts: usize = self.model.exprs[expr].children().into_iter().map(|part| self.size(part)).sum();
        self.sizes.insert(expr, MAX_EXPRESSION.min(parts + 1));
        self.sizes[&expr]
    }

    fn has_room(&mut self, place: &Place, constant: &Constant) -> bool {
        let name = (self.owner(place), self.name(place));
        let shape = &mut self.knowledge.shapes[place];
        let is_computed = match constant {
            _ if constant.is_fleeting() => return false,
            Constant::Text(text) => !self.chart.vocabulary.strings.contains(text),
            Constant::Record(_) => true,
            _ => false,
        };
        if !is_computed || shape.constants.contains(constant) {
            return true;
        }
        shape.computed += 1;
        if shape.computed > MAX_COMPUTED && self.knowledge.overgrown.insert(name.clone()) {
            self.knowledge.is_misled = true;
        }
        shape.computed <= MAX_KEPT_OF_MANY || !self.knowledge.overgrown.contains(&name)
    }

    /// The assignments that put a value in a place.
    pub(super) fn store(&mut self, place: &Place, value: Dynamic, span: Span) -> Vec<(VariableId, ExprId)> {
        let value = self.admit(place, value, span);
        let layout = self.layout(place);
        self.stores.push(place.clone());
        let (shape, exprs) = (&self.knowledge.shapes[place], &mut self.model.exprs);
        let mut updates = Vec::new();
        match (layout.kind, &value.0[..]) {
            (KindVariable::Bool(variable), [(_, Case::Bool(value))]) => updates.push((variable, *value)),
            (KindVariable::Enumerated(variable, enumeration), cases) => {
                let mut arms = Vec::new();
                for (guard, case) in cases {
                    let mut tag = |constant: &Constant| {
                        exprs
                            .variant(Tag { enumeration, index: shape.index_of(constant).unwrap_or(0) as u32 })
                    };
                    let kind = match case {
                        Case::Is(constant) => tag(constant),
                        Case::Int(_) => tag(&Constant::Int(0)),
                        Case::Bool(value) => {
                            let (yes, no) = (tag(&Constant::Bool(true)), tag(&Constant::Bool(false)));
                            exprs.if_else(*value, yes, no)
                        }
                    };
                    arms.push((*guard, kind));
                }
                updates.extend(arms.pop().map(|(_, last)| (variable, exprs.cases(arms, last))));
            }
            _ => {}
        }
        if let Some(variable) = layout.integer {
            let idle = exprs.literal(self.model.variables[variable].initial.clone());
            let numbers = value.0.iter().filter_map(|(guard, case)| match case {
                Case::Int(value) => Some((*guard, *value)),
                _ => None,
            });
            updates.push((variable, exprs.cases(numbers, idle)));
        }
        updates.retain(|&(variable, value)| exprs[value] != Expr::Variable(variable));
        updates
    }

    /// The values of an integer expression, if they are few. Following `arithmetic` would let a
    /// counter grow by one value in each pass.
    pub(super) fn integers(&self, expr: ExprId, arithmetic: bool) -> Option<Vec<i64>> {
        let mut budget = 4 * MAX_FEW;
        Some(self.integers_within(expr, arithmetic, &mut budget)?.into_iter().collect())
    }

    fn integers_within(&self, expr: ExprId, arithmetic: bool, budget: &mut usize) -> Option<BTreeSet<i64>> {
        *budget = budget.checked_sub(1)?;
        let mut of = |expr: ExprId| self.integers_within(expr, arithmetic, budget);
        let values: BTreeSet<i64> = match &self.model.exprs[expr] {
            Expr::Literal(Value::Int(value)) => [*value].into(),
            Expr::Variable(variable) => self.few.get(variable)?.iter().copied().collect(),
            Expr::Cases { arms, otherwise } => {
                let parts: Option<Vec<_>> =
                    arms.iter().map(|arm| arm.1).chain([*otherwise]).map(of).collect();
                parts?.into_iter().flatten().collect()
            }
            Expr::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply), left, right)
                if arithmetic =>
            {
                let (left, right) = (of(*left)?, of(*right)?);
                let pairs =
                    left.iter().flat_map(|a| right.iter().map(move |b| op.on_integers(*a, *b)?.as_int()));
                pairs.collect::<Option<_>>()?
            }
            _ => return None,
        };
        (values.len() <= MAX_FEW).then_some(values)
    }
}

pub(super) fn label(constant: &Constant) -> String {
    match constant {
        Constant::Text(text) if text.is_empty() => "empty".to_owned(),
        Constant::Function(..) => "function".to_owned(),
        Constant::Unknown(_) => "unknown".to_owned(),
        other => other.spelling().map_or("object".to_owned(), |text| text.to_string()),
    }
}
