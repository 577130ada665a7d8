//! The names that a grammar declares.

use std::path::Path;

use super::{Kind, Reach, Symbols};
use crate::front::Context;
use crate::front::obgg::parse;
use crate::front::obgg::syntax::{Creation, ItemKind, Member, Name, Part, Rule, Statement, Type, TypeForm};
use crate::source::{Sources, Span};

pub fn declare(path: &Path, cx: &mut Context<'_>, symbols: &mut Symbols) {
    let Ok(file) = cx.load(path, Span::NONE) else { return };
    for item in parse(file, cx.sources, cx.diagnostics) {
        let kind = match &item.kind {
            ItemKind::Constant(_) => Kind::Constant,
            ItemKind::Type(_) => Kind::Type,
            ItemKind::Entity(_) => Kind::Entity,
            ItemKind::Graph(_) => Kind::Graph,
        };
        symbols.add(kind, &item.name.text, item.name.span, item.span, Reach::Global);
        let mut block = Block { symbols, sources: cx.sources, span: item.span };
        match &item.kind {
            ItemKind::Constant(_) => {}
            ItemKind::Type(ty) => block.variants(ty),
            ItemKind::Entity(members) => members.iter().for_each(|member| block.member(member, members)),
            ItemKind::Graph(parts) => parts.iter().for_each(|part| block.part(part)),
        }
    }
}

/// Declares what is in one item.
struct Block<'a> {
    symbols: &'a mut Symbols,
    sources: &'a Sources,
    span: Span,
}

fn entity_of(ty: &Type) -> Option<String> {
    if let TypeForm::Named(name) = &ty.form { Some(name.text.clone()) } else { None }
}

impl Block<'_> {
    fn variants(&mut self, ty: &Type) {
        if let TypeForm::Variants(names) = &ty.form {
            for name in names {
                self.symbols.add(Kind::Value, &name.text, name.span, name.span, Reach::Global);
            }
        }
    }

    fn member(&mut self, member: &Member, siblings: &[Member]) {
        let reach = Reach::Member(self.span);
        match member {
            Member::Attribute { name, ty, .. } => {
                self.symbols.add(Kind::Attribute, &name.text, name.span, ty.span, reach).owner =
                    entity_of(ty);
                self.variants(ty);
            }
            Member::Message { name, parameters } => {
                let written =
                    |(name, ty): &(Name, Type)| format!("{}: {}", name.text, self.sources.snippet(ty.span));
                let ty = format!("({})", parameters.iter().map(written).collect::<Vec<_>>().join(", "));
                self.symbols.add(Kind::Message, &name.text, name.span, name.span, reach).ty = Some(ty);
                parameters.iter().for_each(|(_, ty)| self.variants(ty));
            }
            Member::Rule(rule) => {
                let parameters = siblings.iter().find_map(|sibling| match sibling {
                    Member::Message { name, parameters } if name.text == rule.message.text => {
                        Some(&parameters[..])
                    }
                    _ => None,
                });
                self.rule(rule, parameters.unwrap_or_default());
            }
        }
    }

    /// `declared` are the parameters of its message.
    fn rule(&mut self, rule: &Rule, declared: &[(Name, Type)]) {
        self.symbols.add(Kind::Rule, &rule.name.text, rule.name.span, rule.span, Reach::Member(self.span));
        let from = |name: &Name| Reach::Local(name.span.to(rule.span));
        for (index, name) in rule.parameters.iter().enumerate() {
            let local = self.symbols.add(Kind::Local, &name.text, name.span, name.span, from(name));
            if let Some((_, ty)) = declared.get(index) {
                (local.owner, local.ty) = (entity_of(ty), Some(self.sources.snippet(ty.span).into()));
            }
        }
        for statement in &rule.body {
            match statement {
                Statement::Let(name, value) => {
                    _ = self.symbols.add(Kind::Local, &name.text, name.span, value.span, from(name))
                }
                Statement::New(name, creation) => self.object(name, creation, from(name)),
                Statement::Assign(..) | Statement::Send(_) => {}
            }
        }
    }

    fn part(&mut self, part: &Part) {
        match part {
            Part::Object(name, creation) => self.object(name, creation, Reach::Member(self.span)),
            Part::Stub(_, rules) => rules.iter().for_each(|rule| self.rule(rule, &[])),
            Part::Send(_) => {}
        }
    }

    fn object(&mut self, name: &Name, Creation { entity, .. }: &Creation, reach: Reach<Span>) {
        let object = self.symbols.add(Kind::Object, &name.text, name.span, name.span, reach);
        (object.owner, object.ty) = (Some(entity.text.clone()), Some(entity.text.clone()));
    }
}
