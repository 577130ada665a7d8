//! Resolves a grammar's names and checks its types.

mod graphs;
mod rules;
mod terms;

use indexmap::{IndexMap, IndexSet};

use self::terms::Scope;
use super::codes;
use super::syntax::{self, Item, ItemKind, Member, Name, TypeForm};
use super::typed::{Entity, Enumeration, Grammar, Message, STUB_SUFFIX, Sort, Term, Typed};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Reported};
use crate::ir::Interval;
use crate::source::Span;

pub fn check(items: &[Item], diagnostics: &mut Diagnostics) -> Result<Grammar, Reported> {
    let mut checker = Checker {
        grammar: Grammar::default(),
        diagnostics,
        types: IndexMap::from([("bool".to_owned(), Sort::Bool), ("int".to_owned(), Sort::Int(None))]),
        constants: IndexMap::new(),
        variants: IndexMap::new(),
    };
    checker.distinct(
        items.iter().filter(|item| !matches!(item.kind, ItemKind::Graph(_))).map(|item| &item.name),
    );
    checker
        .distinct(items.iter().filter(|item| matches!(item.kind, ItemKind::Graph(_))).map(|item| &item.name));
    let entities: Vec<(&Name, &[Member])> = items
        .iter()
        .filter_map(|item| {
            if let ItemKind::Entity(members) = &item.kind { Some((&item.name, &members[..])) } else { None }
        })
        .collect();
    checker.name_entities(&entities);
    items.iter().for_each(|item| checker.definition(item));
    entities.iter().enumerate().for_each(|(entity, (_, members))| checker.signature(entity, members));
    for (entity, (_, members)) in entities.iter().enumerate() {
        checker.fits_family(entity);
        let rules = members
            .iter()
            .filter_map(|member| if let Member::Rule(rule) = member { Some(rule) } else { None });
        checker.grammar.entities[entity].rules = checker.rules(rules, Scope::of(entity));
    }
    for item in items {
        if let ItemKind::Graph(parts) = &item.kind {
            let graph = checker.graph(&item.name, parts);
            checker.grammar.graphs.insert(item.name.text.clone(), graph);
        }
    }
    checker.diagnostics.finish()?;
    (0..entities.len()).for_each(|entity| checker.warn_of_unhandled(entity));
    Ok(checker.grammar)
}

struct Checker<'a> {
    grammar: Grammar,
    diagnostics: &'a mut Diagnostics,
    /// Entities are among them.
    types: IndexMap<String, Sort>,
    constants: IndexMap<String, (Term, Sort)>,
    /// The enumerations that have each variant.
    variants: IndexMap<String, Vec<usize>>,
}

fn error(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, message).label(span, "here")
}

impl Checker<'_> {
    fn distinct<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) {
        let mut seen = foldhash::HashMap::default();
        for name in names.into_iter().filter(|name| name.text != "_") {
            if let Some(first) = seen.insert(&name.text, name.span) {
                let error = error(codes::DUPLICATE, name.span, format!("`{}` is declared twice", name.text));
                self.diagnostics.push(error.label(first, "first declared here"));
            } else if name.text == "self" {
                self.diagnostics.push(error(
                    codes::DUPLICATE,
                    name.span,
                    "`self` always means the object itself",
                ));
            }
        }
    }

    fn name_entities(&mut self, entities: &[(&Name, &[Member])]) {
        for (index, (name, _)) in entities.iter().enumerate() {
            self.types.entry(name.text.clone()).or_insert(Sort::Reference(index));
        }
        for (index, &(name, _)) in entities.iter().enumerate() {
            let family = match self.types.get(name.text.trim_end_matches(STUB_SUFFIX)) {
                Some(&Sort::Reference(real)) => real,
                _ => index,
            };
            let (attributes, messages) = Default::default();
            self.grammar.entities.push(Entity {
                name: name.clone(),
                family,
                attributes,
                messages,
                rules: Vec::new(),
            });
        }
    }

    fn definition(&mut self, item: &Item) {
        match &item.kind {
            ItemKind::Constant(value) => {
                let constant = self.constant(value, Sort::Unknown);
                self.constants.insert(item.name.text.clone(), constant);
            }
            ItemKind::Type(ty) => {
                let mut sort = self.sort(ty, &item.name);
                if let Sort::Reference(_) = sort {
                    self.diagnostics.push(error(
                        codes::TYPE,
                        ty.span,
                        "an entity cannot be given a second name",
                    ));
                    sort = Sort::Unknown;
                }
                self.types.entry(item.name.text.clone()).or_insert(sort);
            }
            ItemKind::Entity(_) | ItemKind::Graph(_) => {}
        }
    }

    /// An enumeration that is new is named after `owner`.
    fn sort(&mut self, ty: &syntax::Type, owner: &Name) -> Sort {
        match &ty.form {
            TypeForm::Named(name) => self.types.get(&name.text).copied().unwrap_or_else(|| {
                let error = error(
                    codes::UNKNOWN_NAME,
                    name.span,
                    format!("no type or entity is called `{}`", name.text),
                );
                self.diagnostics.push(error.suggest(&name.text, self.types.keys()));
                Sort::Unknown
            }),
            TypeForm::Range(low, high) => {
                let [low, high] = [low, high].map(|end| self.constant(end, Sort::Int(None)));
                match (low, high) {
                    ((Term::Int(low), Sort::Int(_)), (Term::Int(high), Sort::Int(_))) => {
                        self.range(low, high, ty.span)
                    }
                    _ => Sort::Unknown,
                }
            }
            TypeForm::Variants(names) if names.is_empty() => {
                self.diagnostics.push(error(codes::TYPE, ty.span, "an enumeration needs at least one value"));
                Sort::Unknown
            }
            TypeForm::Variants(names) => Sort::Enum(self.enumeration(names, owner)),
        }
    }

    fn range(&mut self, low: i64, high: i64, span: Span) -> Sort {
        if low > high {
            self.diagnostics.push(error(codes::CONSTANT, span, format!("the range {low}..{high} is empty")));
            return Sort::Unknown;
        }
        Sort::Int(Some(Interval::new(low, high)))
    }

    /// Two enumerations with the same values are one type.
    fn enumeration(&mut self, names: &[Name], owner: &Name) -> usize {
        self.distinct(names);
        let variants: IndexSet<String> = names.iter().map(|name| name.text.clone()).collect();
        let enumerations = &mut self.grammar.enumerations;
        let mut alike = self.variants.get(&names[0].text).into_iter().flatten();
        if let Some(&known) = alike.find(|&&known| enumerations[known].variants == variants) {
            return known;
        }
        for variant in &variants {
            self.variants.entry(variant.clone()).or_default().push(enumerations.len());
        }
        enumerations.push(Enumeration { name: owner.clone(), variants });
        enumerations.len() - 1
    }

    fn typed(&mut self, name: &Name, ty: &syntax::Type) -> Typed {
        Typed { name: name.clone(), sort: self.sort(ty, name), written: ty.span, default: None }
    }

    /// Attributes and messages share their names, as both are variables of the object.
    fn signature(&mut self, entity: usize, members: &[Member]) {
        self.distinct(members.iter().filter_map(|member| match member {
            Member::Attribute { name, .. } | Member::Message { name, .. } => Some(name),
            Member::Rule(_) => None,
        }));
        for member in members {
            match member {
                Member::Attribute { name, ty, default } => {
                    let mut attribute = self.typed(name, ty);
                    attribute.default =
                        default.as_ref().map(|value| self.field(value, &attribute, &Scope::default()));
                    self.grammar.entities[entity].attributes.entry(name.text.clone()).or_insert(attribute);
                }
                Member::Message { name, parameters } => {
                    self.distinct(parameters.iter().map(|(name, _)| name));
                    let parameters: Vec<_> =
                        parameters.iter().map(|(name, ty)| self.typed(name, ty)).collect();
                    for parameter in parameters.iter().filter(|parameter| parameter.sort == Sort::Int(None)) {
                        let error =
                            error(codes::TYPE, parameter.written, "a message's argument needs a range");
                        self.diagnostics.push(error.hint("write one such as `0..7`"));
                    }
                    let message = Message { name: name.clone(), parameters };
                    self.grammar.entities[entity].messages.entry(name.text.clone()).or_insert(message);
                }
                Member::Rule(_) => {}
            }
        }
    }

    /// A sender cannot tell a stub from the real thing, so both must take a message alike.
    fn fits_family(&mut self, entity: usize) {
        let grammar = &self.grammar;
        let (stub, real) = (&grammar.entities[entity], &grammar.entities[grammar.family(entity)]);
        let sorts = |message: &Message| -> Vec<Sort> {
            let widened = |sort| {
                if let Sort::Reference(to) = sort { Sort::Reference(grammar.family(to)) } else { sort }
            };
            message.parameters.iter().map(|parameter| widened(parameter.sort)).collect()
        };
        for (name, message) in &stub.messages {
            if let Some(model) = real.messages.get(name).filter(|model| sorts(model) != sorts(message)) {
                let text = format!("`{name}` has other parameters here than in `{}`", real.name.text);
                self.diagnostics.push(
                    error(codes::STUB, message.name.span, text).label(model.name.span, "declared here"),
                );
            }
        }
    }

    fn warn_of_unhandled(&mut self, entity: usize) {
        let entity = &self.grammar.entities[entity];
        let handled: foldhash::HashSet<&String> = entity.rules.iter().map(|rule| &rule.message).collect();
        for (name, message) in entity.messages.iter().filter(|(name, _)| !handled.contains(name)) {
            let text = format!("no rule of `{}` takes `{name}`", entity.name.text);
            let warning =
                Diagnostic::warning(codes::UNHANDLED, text).label(message.name.span, "declared here");
            self.diagnostics.push(warning.hint("once sent, it stays pending for ever"));
        }
    }

    fn describe(&self, sort: Sort) -> String {
        match sort {
            Sort::Bool => "true or false".to_owned(),
            Sort::Int(_) | Sort::Unknown => "an integer".to_owned(),
            Sort::Enum(index) => format!("a value of `{}`", self.grammar.enumerations[index].name.text),
            Sort::Reference(entity) => {
                format!("a reference to `{}`", self.grammar.entities[entity].name.text)
            }
        }
    }
}
