//! Values, events and types as text, in the model's own names.

use super::{Event, Model, Type, Value};

impl Model {
    pub fn show(&self, value: &Value) -> String {
        match value {
            Value::Bool(value) => value.to_string(),
            Value::Int(value) => value.to_string(),
            Value::Variant(tag) | Value::Tagged(tag, _) => {
                self.dotted(&self.variant(*tag).name, value.fields())
            }
            Value::Event(event) => self.show_event(event),
            Value::Tuple(fields) => format!("({})", self.listed(fields.iter())),
            Value::Set(members) => format!("{{{}}}", self.listed(members.iter())),
            Value::Seq(items) => format!("<{}>", self.listed(items.iter())),
            Value::Bag(counts) => {
                let copies =
                    counts.iter().flat_map(|(member, &count)| std::iter::repeat_n(member, count as usize));
                format!("[{}]", self.listed(copies))
            }
            Value::Map(entries) => {
                let entry = |(key, value)| format!("{} -> {}", self.show(key), self.show(value));
                format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// As in `put.1`.
    pub fn show_event(&self, event: &Event) -> String {
        self.dotted(&self.channels[event.channel].name, &event.fields)
    }

    pub fn show_type(&self, ty: &Type) -> String {
        let at_most =
            |capacity: &Option<u32>| capacity.map_or(String::new(), |capacity| format!("[{capacity}]"));
        match ty {
            Type::Bool => "bool".into(),
            Type::Int(range) => range.map_or("int".into(), |range| range.to_string()),
            Type::Enum(enumeration) => self.enumerations[*enumeration].name.clone(),
            Type::Event => "event".into(),
            Type::Tuple(fields) => {
                format!(
                    "({})",
                    fields.iter().map(|field| self.show_type(field)).collect::<Vec<_>>().join(", ")
                )
            }
            Type::Set(element) => format!("set of {}", self.show_type(element)),
            Type::Seq { element, capacity } => {
                format!("seq{} of {}", at_most(capacity), self.show_type(element))
            }
            Type::Bag { element, capacity } => {
                format!("bag{} of {}", at_most(capacity), self.show_type(element))
            }
            Type::Map { key, value } => {
                format!("map from {} to {}", self.show_type(key), self.show_type(value))
            }
            Type::Any => "any".into(),
        }
    }

    fn dotted(&self, name: &str, fields: &[Value]) -> String {
        fields.iter().fold(name.to_owned(), |text, field| format!("{text}.{}", self.show(field)))
    }

    fn listed<'a>(&self, values: impl Iterator<Item = &'a Value>) -> String {
        values.map(|value| self.show(value)).collect::<Vec<_>>().join(", ")
    }
}
