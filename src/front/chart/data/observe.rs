//! Shows the data to properties and in runs, by the names that the chart's code would use.

use super::cells::label;
use super::evaluate::{Evaluation, Purpose, Setting};
use super::events::Trigger;
use super::value::{Case, Constant, Dynamic};
use super::{Data, Place};
use crate::front::chart::script::ast::Excerpt;
use crate::ir::{Mark, Observable, Reading, Type};
use crate::source::Span;

const MAX_DEPTH: usize = 4;
/// How many fields are shown of one variable.
const MAX_FIELDS: usize = 256;

impl Data<'_> {
    pub fn observe(&mut self) {
        let globals = self.knowledge.shapes.iter().filter_map(|(place, shape)| match place {
            Place::Global(session, name) => Some((*session, name.clone(), shape.span)),
            _ => None,
        });
        for (session, name, span) in globals.collect::<Vec<_>>() {
            let shown = self.chart.qualified(session, &name);
            let setting = Setting { session, trigger: Trigger::Nothing, starting: false };
            let mut evaluation = Evaluation::new(self, setting, Purpose::Query);
            let value = evaluation.load(&Place::Global(session, name));
            evaluation.observe(shown, value, span, MAX_DEPTH, &mut MAX_FIELDS.clone());
        }
    }
}

impl Evaluation<'_, '_> {
    fn observe(&mut self, name: String, value: Dynamic, span: Span, depth: usize, room: &mut usize) {
        let mut keys = indexmap::IndexSet::new();
        for (_, case) in &value.0 {
            if let Case::Is(owner) = case {
                keys.extend(self.keys(owner).into_iter().flat_map(|(keys, _)| keys));
            }
        }
        let is_plain = |(_, case): &(_, Case)| {
            !matches!(case, Case::Is(Constant::Object(_) | Constant::Record(_) | Constant::Function(..)))
        };
        if value.0.iter().any(is_plain) {
            self.show(&name, &value, span);
        }
        for key in keys {
            if depth == 0 || *room == 0 {
                return;
            }
            *room -= 1;
            let field = self.each(value.clone(), |this, case| match case {
                Case::Is(owner @ (Constant::Object(_) | Constant::Record(_))) => {
                    this.field(&owner, &key, &Excerpt::nowhere())
                }
                Case::Is(Constant::Unknown(_)) => this.only(case),
                _ => this.constant(Constant::Undefined),
            });
            let path =
                if key.parse::<u32>().is_ok() { format!("{name}[{key}]") } else { format!("{name}.{key}") };
            self.observe(path, field, span, depth - 1, room);
        }
    }

    fn show(&mut self, name: &str, value: &Dynamic, span: Span) {
        let mut cases = Vec::new();
        for (guard, case) in &value.0 {
            let reading = match case {
                Case::Bool(expr) => Reading::Value { expr: *expr, ty: Type::Bool },
                Case::Int(expr) => Reading::Value { expr: *expr, ty: Type::INT },
                Case::Is(Constant::Text(text)) => Reading::Word(text.to_string()),
                Case::Is(Constant::Unknown(cause)) => {
                    let mark = self.data.knowledge.causes.mark(*cause, self.data.scopes[&self.session]);
                    let span = if mark.span.is_none() { span } else { mark.span };
                    Reading::Unknown(self.data.model.marks.alloc(Mark { span, ..mark }))
                }
                Case::Is(constant) => Reading::Word(label(constant)),
            };
            cases.push((*guard, reading));
        }
        if let Some((guard, _)) = cases.last_mut() {
            *guard = self.exprs().bool(true);
        }
        self.data.model.machines[self.data.machine].observables.push(Observable {
            name: name.to_owned(),
            span,
            cases,
        });
    }
}
