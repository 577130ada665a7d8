//! Enters every name of a script, so that declarations may come in any order.

use std::rc::Rc;

use super::codes;
use super::compiler::Compiler;
use super::csp::group::Group;
use super::csp::item::{Frame, Head};
use super::declared::{Channel, Global, Namespace, Spec, Sum, Variants};
use super::errors::{Lazy, Outcome, duplicate, syntax};
use super::form::DEFAULT_SIZE;
use super::latex::ast::{self as z, Paragraph};
use super::script::Place;
use super::script::ast::{Chain, ChannelType, Declaration, Ident};
use crate::diagnostic::Diagnostic;
use crate::ir::{self, ChannelId, Definition, Enumeration, Extent, Model, Role, Tag};
use crate::source::Span;

/// The most members that a given set may have.
const MAX_GIVEN: u32 = 100_000;

/// A channel's declaration after its first.
pub type Repeat<'a> = (ChannelId, &'a ChannelType, Place, Span);

impl<'a> Compiler<'a> {
    pub fn declare_names(&mut self) -> Vec<Repeat<'a>> {
        let script = self.script;
        self.add_namespace(Model::ROOT, None);
        for (index, spec) in script.specs.iter().enumerate() {
            let Ident { text: name, span } = spec.name.clone();
            if let Some(first) = self.spec_named(&name).filter(|&first| first != index) {
                self.diagnostics.push(duplicate(&name, span, script.specs[first].name.span));
            }
            let scope = self.model.scope(&name, span, Model::ROOT);
            self.add_namespace(scope, Some(index));
            let definition = self.model.definitions.alloc(Definition {
                name,
                span,
                scope,
                parameters: Vec::new(),
                body: self.model.system,
            });
            self.specs.push(Spec {
                definition,
                parameters: Vec::new(),
                channels: Vec::new(),
                hidden: Vec::new(),
                frame: Rc::default(),
            });
        }
        let mut repeats = Vec::new();
        for (place, declaration) in &script.declarations {
            let declared = self.declare(declaration, *place, &mut repeats);
            self.report(declared);
        }
        for (index, (place, paragraph)) in script.paragraphs.iter().enumerate() {
            self.z.checked.push(Lazy::default());
            let declared = self.declare_z(paragraph, index, *place);
            self.report(declared);
        }
        self.declare_definitions();
        self.declare_singletons();
        repeats
    }

    fn add_namespace(&mut self, scope: ir::ScopeId, place: Place) {
        let frame = Rc::new(Frame { place, closed: true, ..Frame::default() });
        self.namespaces.push(Namespace {
            scope,
            names: Default::default(),
            frame,
            paragraphs: Default::default(),
        });
    }

    fn enter(&mut self, name: &str, span: Span, place: Place, global: Global<'a>) -> Outcome<()> {
        let (_, first) = self.namespace_mut(place).names.entry(name.into()).or_insert((global, span));
        if *first == span { Ok(()) } else { Err(duplicate(name, span, *first)) }
    }

    fn declare(
        &mut self,
        declaration: &'a Declaration,
        place: Place,
        repeats: &mut Vec<Repeat<'a>>,
    ) -> Outcome<()> {
        match declaration {
            Declaration::Channel { names, fields, local } => {
                names.iter().try_for_each(|name| self.declare_channel(name, fields, *local, place, repeats))
            }
            Declaration::Nametype { name, ty } => {
                self.enter(&name.text, name.span, place, Global::Nametype(ty, place, Lazy::default()))
            }
            Declaration::Subtype { name, variants } => {
                self.enter(&name.text, name.span, place, Global::Subtype(variants, place, Lazy::default()))
            }
            Declaration::Datatype { name, variants } => {
                let constructors = variants.iter().map(|variant| {
                    let first = variant.operands(Chain::Dot)[0];
                    first
                        .name()
                        .map(|name| (name, first.span))
                        .ok_or_else(|| syntax("expected the name of a constructor", first.span))
                });
                self.declare_sum(
                    &name.text,
                    name.span,
                    &constructors.collect::<Outcome<Vec<_>>>()?,
                    Variants::Datatype(variants),
                    place,
                )
            }
            _ => Ok(()),
        }
    }

    /// A channel of a spec is everybody's, unless it is local.
    fn declare_channel(
        &mut self,
        name: &Ident,
        fields: &'a ChannelType,
        local: bool,
        place: Place,
        repeats: &mut Vec<Repeat<'a>>,
    ) -> Outcome<()> {
        if local && place.is_none() {
            return Err(
                Diagnostic::error(codes::SPEC, "a local channel must be in a spec").label(name.span, "here")
            );
        }
        let known =
            self.namespaces.iter().find_map(|namespace| match namespace.names.get(name.text.as_str()) {
                Some(&(Global::Head(Head::Channel(id)), _)) => Some(id),
                _ => None,
            });
        let id = match known {
            Some(id) if place.is_none() && self.channels[&id].place.is_none() => {
                return Err(duplicate(&name.text, name.span, self.model.channels[id].span));
            }
            Some(id) => {
                repeats.push((id, fields, place, name.span));
                id
            }
            None => {
                let id = self.model.channels.alloc(ir::Channel::plain(&name.text, name.span, Role::Offered));
                self.channels.insert(id, Channel { declared: fields, place, fields: Lazy::default() });
                id
            }
        };
        let global = Global::Head(Head::Channel(id));
        if let Some(spec) = place {
            self.enter(&name.text, name.span, place, global.clone())?;
            self.specs[spec].channels.push(id);
            self.specs[spec].hidden.extend(local.then_some(id));
        }
        if local || self.head_named(&name.text, None) == Some(Head::Channel(id)) {
            Ok(())
        } else {
            self.enter(&name.text, name.span, None, global)
        }
    }

    fn declare_sum(
        &mut self,
        name: &str,
        span: Span,
        constructors: &[(&str, Span)],
        declared: Variants<'a>,
        place: Place,
    ) -> Outcome<()> {
        let enumeration = self.model.enumerations.alloc(Enumeration::plain(
            name,
            span,
            constructors.iter().map(|(name, _)| *name),
        ));
        self.sums.insert(enumeration, Sum { declared, place, members: Lazy::default() });
        // The members of a given set have no names in the source.
        for (index, (name, span)) in (0..).zip(constructors).filter(|_| !matches!(declared, Variants::Given))
        {
            let entered =
                self.enter(name, *span, place, Global::Head(Head::Constructor(Tag { enumeration, index })));
            self.report(entered);
        }
        self.enter(name, span, place, Global::Sum(enumeration))
    }

    fn declare_z(&mut self, paragraph: &'a Paragraph, index: usize, place: Place) -> Outcome<()> {
        match paragraph {
            Paragraph::Given(names) => {
                return names.iter().try_for_each(|name| self.declare_given(name, place));
            }
            Paragraph::Free { name, branches } => {
                let constructors: Vec<_> =
                    branches.iter().map(|(name, _)| (&*name.text, name.span)).collect();
                return self.declare_sum(
                    &name.text,
                    name.span,
                    &constructors,
                    Variants::Free(branches),
                    place,
                );
            }
            _ => {}
        }
        for name in paragraph.defined() {
            let first = *self.namespace_mut(place).paragraphs.entry(name.text.clone()).or_insert(index);
            if first != index {
                let first = self.script.paragraphs[first]
                    .1
                    .defined()
                    .into_iter()
                    .find(|other| other.text == name.text);
                return Err(duplicate(&name.text, name.span, first.map_or(Span::NONE, |first| first.span)));
            }
        }
        Ok(())
    }

    fn declare_given(&mut self, name: &z::Ident, place: Place) -> Outcome<()> {
        let given = self.bounds.sizes.get(&name.text);
        let size = given.unwrap_or(DEFAULT_SIZE).clamp(1, MAX_GIVEN);
        if given.is_some_and(|given| given != size) {
            let message = format!(
                "a given set has from 1 to {MAX_GIVEN} members, and `--size` gives `{}` {}",
                name.text,
                given.unwrap_or(size)
            );
            self.diagnostics.push(
                Diagnostic::error(crate::front::codes::TOO_LARGE, message).label(name.span, "declared here"),
            );
        }
        self.record_bound(&name.text, Extent::Size(size));
        if given.is_none() {
            self.unsized_sets.push(name.text.clone());
        }
        let joint = if name.text.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let members: Vec<String> = (1..=size)
            .map(|number| format!("{}{joint}{number}", name.text.trim_start_matches('\\')))
            .collect();
        let members: Vec<_> = members.iter().map(|member| (member.as_str(), name.span)).collect();
        self.declare_sum(&name.text, name.span, &members, Variants::Given, place)
    }

    fn declare_definitions(&mut self) {
        let mut groups: Vec<Group> = self.namespaces.iter().map(|_| Group::default()).collect();
        for (place, declaration) in &self.script.declarations {
            if let Declaration::Binding(binding) = declaration {
                let added = groups[place.map_or(0, |spec| spec + 1)]
                    .add(binding, |name| self.head_named(name, *place).is_some());
                self.report(added);
            }
        }
        for (namespace, group) in self.namespaces.iter_mut().zip(groups) {
            for definition in group.definitions.values() {
                let clash = namespace
                    .names
                    .get(definition.name)
                    .map(|(_, first)| duplicate(definition.name, definition.span, *first));
                clash.into_iter().for_each(|error| self.diagnostics.push(error));
            }
            namespace.frame = Rc::new(Frame {
                group: group.into(),
                place: namespace.frame.place,
                closed: true,
                ..Frame::default()
            });
        }
    }

    /// `SOUND == Cookoo`, where nothing else declares `Cookoo`, is a type with one value.
    fn declare_singletons(&mut self) {
        for (index, (place, paragraph)) in self.script.paragraphs.iter().enumerate() {
            let Paragraph::Definition { name, body, bare: true, .. } = paragraph else { continue };
            let Some(only) = body.ident().filter(|only| only.text.starts_with(char::is_alphabetic)) else {
                continue;
            };
            let mut parameters = place
                .iter()
                .flat_map(|&spec| &self.script.specs[spec].parameters)
                .flat_map(|(names, _)| names);
            let known = self.is_declared(&only.text, &self.namespace(*place).frame)
                || parameters.any(|parameter| parameter.text == only.text);
            if !known && !["Int", "Bool", "true", "false", "True", "False"].contains(&&*only.text) {
                self.namespace_mut(*place).paragraphs.retain(|_, paragraph| *paragraph != index);
                let declared = self.declare_sum(
                    &name.text,
                    name.span,
                    &[(&only.text, only.span)],
                    Variants::Plain,
                    *place,
                );
                self.report(declared);
            }
        }
    }
}
