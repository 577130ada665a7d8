//! The names that a CSP_Z script declares.

use std::path::Path;

use super::{Kind, Reach, Symbols};
use crate::front::Context;
use crate::front::csp_z::latex::Parameters;
use crate::front::csp_z::latex::ast::{self as z, Paragraph, SchemaText};
use crate::front::csp_z::script::Reader;
use crate::front::csp_z::script::ast::{self as csp, Chain, ChannelType, Declaration};
use crate::source::{Sources, Span};

pub fn declare(path: &Path, cx: &mut Context<'_>, symbols: &mut Symbols) {
    let mut reader = Reader::default();
    reader.file(path, Span::NONE, cx);
    let script = reader.finish();
    let mut inside: Vec<Symbols> = script.specs.iter().map(|_| Symbols::default()).collect();
    for (place, declaration) in &script.declarations {
        place.map_or(&mut *symbols, |spec| &mut inside[spec]).csp(declaration, cx.sources);
    }
    for (place, paragraph) in &script.paragraphs {
        place.map_or(&mut *symbols, |spec| &mut inside[spec]).z(paragraph);
    }
    for (spec, Symbols(mut members)) in script.specs.iter().zip(inside) {
        let extent = members.iter().fold(spec.name.span, |extent, member| extent.to(member.extent));
        symbols.add(Kind::Spec, &spec.name.text, spec.name.span, extent, Reach::Global);
        symbols.parameters(&spec.parameters, Reach::Local(extent));
        for member in
            members.iter_mut().filter(|it| it.reach == Reach::Global && it.extent.file == extent.file)
        {
            member.reach = Reach::Member(extent);
        }
        symbols.0.extend(members);
    }
}

/// The name that a clause or a variant starts with.
fn head(expr: &csp::Expr) -> Option<(&str, Span)> {
    match &expr.kind {
        csp::Kind::Call(function, _) => head(function),
        csp::Kind::Chain(Chain::Dot, parts) => head(parts.first()?),
        _ => Some((expr.name()?, expr.span)),
    }
}

impl Symbols {
    fn csp(&mut self, declaration: &Declaration, sources: &Sources) {
        let mut add =
            |kind, name: &csp::Ident, last| _ = self.add(kind, &name.text, name.span, last, Reach::Global);
        match declaration {
            Declaration::Binding(binding) => {
                if let Some((name, span)) = head(&binding.left) {
                    self.add(Kind::Definition, name, span, binding.right.span, Reach::Global);
                }
            }
            Declaration::Channel { names, fields, .. } => {
                let last = match fields {
                    ChannelType::Dotted(sets) => sets.as_ref().map(|sets| sets.span),
                    ChannelType::Record(fields) => fields.last().and_then(|(_, set)| {
                        let span = set.as_ref()?.span;
                        let bracket = sources.text(span.file).get(span.range().end..)?.find(']')?;
                        Some(Span { end: span.end + bracket as u32 + 1, ..span })
                    }),
                };
                names.iter().for_each(|name| add(Kind::Channel, name, last.unwrap_or(name.span)));
            }
            Declaration::Subtype { name, variants } => {
                add(Kind::Type, name, variants.last().map_or(name.span, |last| last.span))
            }
            Declaration::Nametype { name, ty } => add(Kind::Type, name, ty.span),
            Declaration::Datatype { name, variants } => {
                add(Kind::Type, name, variants.last().map_or(name.span, |last| last.span));
                for (variant, (text, span)) in
                    variants.iter().filter_map(|variant| Some((variant, head(variant)?)))
                {
                    self.add(Kind::Value, text, span, variant.span, Reach::Global).ty =
                        Some(name.text.clone());
                }
            }
            Declaration::Assertion(_) | Declaration::Import | Declaration::Include(_) => {}
        }
    }

    fn parameters(&mut self, parameters: &Parameters, reach: Reach<Span>) {
        for (names, set) in parameters {
            for name in names {
                self.add(
                    Kind::Local,
                    &name.text,
                    name.span,
                    set.as_ref().map_or(name.span, |set| set.span),
                    reach,
                );
            }
        }
    }

    fn z(&mut self, paragraph: &Paragraph) {
        match paragraph {
            Paragraph::Given(names) => names
                .iter()
                .for_each(|name| _ = self.add(Kind::Type, &name.text, name.span, name.span, Reach::Global)),
            Paragraph::Free { name, branches } => {
                let mut last = name.span;
                for (branch, domain) in branches {
                    last = domain.as_ref().map_or(branch.span, |domain| domain.span);
                    self.add(Kind::Value, &branch.text, branch.span, last, Reach::Global).ty =
                        Some(name.text.to_string());
                }
                self.add(Kind::Type, &name.text, name.span, last, Reach::Global);
            }
            Paragraph::Definition { name, body, .. } => {
                let kind =
                    if matches!(body.kind, z::Kind::Schema(_)) { Kind::Schema } else { Kind::Definition };
                let extent = self.add(kind, &name.text, name.span, body.span, Reach::Global).extent;
                if let z::Kind::Schema(text) = &body.kind {
                    self.components(text, Kind::Variable, Reach::Member(extent));
                }
            }
            Paragraph::Axioms { text, .. } => self.components(text, Kind::Constant, Reach::Global),
        }
    }

    fn components(&mut self, text: &SchemaText, kind: Kind, reach: Reach<Span>) {
        for declaration in &text.declarations {
            let (names, set) = match declaration {
                z::Declaration::Typed(names, set) => (&names[..], set),
                z::Declaration::Equal(name, value) => (std::slice::from_ref(name), value),
                z::Declaration::Bare(_) => continue,
            };
            names.iter().for_each(|name| _ = self.add(kind, &name.text, name.span, set.span, reach));
        }
    }
}
