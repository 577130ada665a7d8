//! The identifiers of a core's slots, variants and properties.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use la_arena::ArenaMap;

use crate::back::namer::Namer;
use crate::ir::core::{Core, SlotId, Sort, Term, TermId};
use crate::ir::{EnumId, index_of};

/// A target's rules for names.
pub struct Spelling {
    pub is_reserved: fn(&str) -> bool,
    pub is_reserved_for_variables: fn(&str) -> bool,
    /// Whether a variant's name stands for its index, so that two enumerations may not share it freely.
    pub variants_are_numbers: bool,
}

pub struct Names {
    /// For any further name. It avoids all that a variable must.
    pub namer: Namer,
    pub slots: ArenaMap<SlotId, String>,
    /// Those that a slot can hold or a used term can give.
    pub variants: BTreeMap<(EnumId, i64), String>,
    /// One for each of the core's properties.
    pub properties: Vec<String>,
    /// One for each of its views.
    pub views: Vec<String>,
}

/// The terms that take a view's name. Any other view is just another name for its value.
pub fn viewed(core: &Core) -> HashSet<TermId> {
    core.views
        .iter()
        .map(|view| view.value)
        .filter(|&value| !core.terms[value].children().is_empty())
        .collect()
}

impl Names {
    /// What `core` has beyond `source` is ours, and gives way to the user's names.
    pub fn new(core: &Core, source: &Core, used: &[TermId], spelling: &Spelling) -> Self {
        let leaves = used.iter().filter(|&&id| !matches!(core.terms[id], Term::Cases { .. }));
        let domains =
            core.slots.values().map(|slot| slot.domain).chain(leaves.map(|&id| core.terms.domain(id)));
        let mut variants = BTreeMap::new();
        for domain in domains.collect::<HashSet<_>>() {
            if let Sort::Enum(enumeration) = domain.sort {
                variants.extend(domain.range.values().map(|index| ((enumeration, index), String::new())));
            }
        }
        let variant = |(enumeration, index): (EnumId, i64)| {
            &core.enumerations[enumeration].variants[index as usize].name
        };
        let is_users = |(enumeration, _): (EnumId, i64)| index_of(enumeration) < source.enumerations.len();

        let mut namer = Namer::new(spelling.is_reserved_for_variables);
        namer.hold(source.slots.values().map(|slot| &slot.name));
        let values: HashSet<&str> =
            variants.keys().filter(|&&key| is_users(key)).map(|&key| variant(key).as_str()).collect();
        namer.hold(values.iter().copied());
        namer.hold(source.properties.iter().map(|property| &property.name));
        namer.hold(core.views.iter().map(|view| &view.name));
        let views = core.views.iter().map(|view| namer.source(&view.name)).collect();
        let mut slots = ArenaMap::new();
        for (id, slot) in core.slots.iter() {
            let name = match slot.name.as_str() {
                name if index_of(id) >= source.slots.len() => namer.fresh(name),
                name if values.contains(name) => namer.source_as(name, &format!("{name}_state")),
                name => namer.source(name),
            };
            slots.insert(id, name);
        }

        namer.reserve(spelling.is_reserved);
        let mut given = HashMap::<(&str, i64), (EnumId, String)>::default();
        for (&key, name) in &mut variants {
            let meaning = (variant(key).as_str(), if spelling.variants_are_numbers { key.1 } else { 0 });
            *name = match given.get(&meaning) {
                _ if !is_users(key) => namer.fresh(meaning.0),
                Some((owner, name)) if *owner != key.0 => name.clone(),
                _ => namer.source(meaning.0),
            };
            given.insert(meaning, (key.0, name.clone()));
        }
        let properties = core.properties.iter().map(|property| namer.source(&property.name)).collect();
        namer.reserve(spelling.is_reserved_for_variables);
        Names { namer, slots, variants, properties, views }
    }

    /// The name of the first view that shows each of the [`viewed`] terms.
    pub fn of_viewed(&self, core: &Core) -> HashMap<TermId, String> {
        let named = core.views.iter().zip(&self.views).rev().map(|(view, name)| (view.value, name.clone()));
        let viewed = viewed(core);
        named.filter(|(value, _)| viewed.contains(value)).collect()
    }

    /// The views that do not name their term.
    pub fn aliases(&self, core: &Core) -> Vec<(&str, TermId)> {
        let named = self.of_viewed(core);
        let views = self.views.iter().zip(&core.views).map(|(name, view)| (name.as_str(), view.value));
        views.filter(|(name, value)| named.get(value).is_none_or(|first| first != name)).collect()
    }

    pub fn variant(&self, enumeration: EnumId, index: i64) -> &str {
        &self.variants[&(enumeration, index)]
    }
}
