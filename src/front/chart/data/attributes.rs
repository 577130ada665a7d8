//! What SCXML's own elements ask of the data model: locations, parameters and arrays to walk.

use std::rc::Rc;

use super::Place;
use super::evaluate::Evaluation;
use super::events::SYSTEM_VARIABLES;
use super::objects::LENGTH;
use super::value::{Case, Constant, Dynamic};
use crate::diagnostic::Diagnostic;
use crate::front::chart::codes;
use crate::front::chart::script::Dialect;
use crate::front::chart::script::ast::Node;
use crate::front::chart::tree::Parameter;

impl Evaluation<'_, '_> {
    /// Whether a `location` names data, as it must. If not, the evaluation has failed.
    pub fn is_location(&mut self, location: &Node) -> bool {
        let is_known = |name: &&Rc<str>| self.exists(name) || SYSTEM_VARIABLES.contains(&&***name);
        let Some(name) = location.root().filter(|name| !is_known(name)) else { return true };
        if self.dialect() != Dialect::EcmaScript || self.host_line(location).is_some() {
            return true;
        }
        let declared = self.data.chart.states.values().filter(|state| state.session == self.session);
        let diagnostic = Diagnostic::warning(codes::ALWAYS_FAILS, format!("`{name}` is not declared"))
            .label(location.at.span, "this raises `error.execution`");
        self.data.warn_of_name(
            diagnostic,
            name,
            declared.flat_map(|state| &state.data).map(|datum| &datum.name),
        );
        self.throw();
        false
    }

    /// Assigns to a location, or to a new variable.
    pub fn assign(&mut self, target: &Node, value: Dynamic) {
        self.update(target, false, |_, _| value);
    }

    pub fn write_id(&mut self, location: Option<&Node>, id: Option<&Rc<str>>) {
        if let Some((location, id)) = location.filter(|location| self.is_location(location)).zip(id) {
            let id = self.constant(Constant::Text(id.clone()));
            self.assign(location, id);
        }
    }

    pub fn parameters(&mut self, parameters: &[Parameter]) -> Vec<(Rc<str>, Dynamic)> {
        let mut fields = Vec::new();
        for Parameter { name, value, is_location } in parameters {
            if !is_location || self.is_location(value) {
                fields.push((name.clone(), self.attribute(value)));
            }
        }
        fields
    }

    /// Copies an array's length and elements, and gives how many elements there may be.
    pub fn copy_array(&mut self, array: &Node, place: &dyn Fn(&str) -> Place) -> usize {
        let (value, at, mut count) = (self.attribute(array), &array.at, 0);
        self.each(value, |this, case| {
            let (length, elements) = match &case {
                Case::Is(Constant::Unknown(_)) => (this.only(case), Vec::new()),
                Case::Is(array) if let Some(found) = this.elements(array, at) => found,
                _ => return this.throw(),
            };
            count = count.max(elements.len());
            this.store(place(LENGTH), length, at);
            for (index, element) in elements.into_iter().enumerate() {
                this.store(place(&index.to_string()), element, at);
            }
            Dynamic::default()
        });
        count
    }
}
