//! Turns a grammar and one of its graphs into a machine.
//!
//! Each object has a scope, with a variable for each attribute and a bag for each kind of message.
//! Objects that rules create are taken in turn from a pool for each entity.

mod step;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use self::step::Step;
use super::typed::{Action, Grammar, Graph, Message, Sort, Term};
use crate::ir::{
    Binary, Channel, ChannelId, EnumId, Enumeration, ErrorId, ErrorSite, Expr, ExprId, MachineId,
};
use crate::ir::{Model, Observable, Reading, Role, ScopeId, Tag, Type, Value, Variable, VariableId};
use crate::source::Span;

/// What an object's attributes read as until a rule creates it.
const ABSENT: &str = "absent";

/// A bag has a counter for each combination of arguments. Where the declared ranges would give more
/// than this, they are left open, so that sizing narrows them to what is sent.
const MAX_COUNTERS: u128 = 256;

/// The objects of one entity that rules may create.
#[derive(Clone, Debug)]
pub struct Pool {
    /// How many have been created.
    pub made: VariableId,
    pub exhausted: ErrorId,
    objects: Vec<usize>,
}

struct Object {
    name: String,
    entity: usize,
    scope: ScopeId,
    /// A reference to it.
    tag: Tag,
    exists: ExprId,
    attributes: Vec<Holder>,
    /// For each message, those that are pending, and the channel that shows one being sent.
    mailboxes: IndexMap<String, (VariableId, ChannelId)>,
}

#[derive(Clone, Copy)]
enum Holder {
    Variable(VariableId),
    /// A reference that never changes.
    Fixed(ExprId),
}

struct Lowering<'g> {
    grammar: &'g Grammar,
    model: Model,
    machine: MachineId,
    enumerations: Vec<EnumId>,
    /// For each family of entities, the type of its references and its objects, in that type's order.
    families: BTreeMap<usize, (EnumId, Vec<usize>)>,
    objects: Vec<Object>,
    pools: BTreeMap<usize, Pool>,
}

/// `sizes` gives the size of the pool of each entity that rules create.
pub fn lower(
    name: &str,
    grammar: &Grammar,
    graph: &Graph,
    sizes: &BTreeMap<usize, u32>,
) -> (Model, BTreeMap<usize, Pool>) {
    let mut model = Model::new(name);
    let machine = model.machine(name, Span::NONE, Model::ROOT);
    model.run_alone(machine);
    let enumerations = (grammar.enumerations.iter())
        .map(|ty| model.enumerations.alloc(Enumeration::plain(&ty.name.text, ty.name.span, &ty.variants)))
        .collect();
    let (families, objects, pools) = Default::default();
    let mut lowering = Lowering { grammar, model, machine, enumerations, families, objects, pools };
    lowering.name_objects(graph, sizes);
    for object in 0..lowering.objects.len() {
        lowering.declare(object, graph.objects.get(object).map(|object| &object.fields[..]));
    }
    lowering.model.machines[machine].start = Step::start(&mut lowering, graph);
    for object in 0..lowering.objects.len() {
        for rule in &grammar.entities[lowering.objects[object].entity].rules {
            let rule = Step::rule(&mut lowering, object, rule);
            lowering.model.machines[machine].rules.push(rule);
        }
    }
    lowering.model.machines[machine].finished = lowering.nothing_pending();
    (lowering.model, lowering.pools)
}

impl Lowering<'_> {
    fn name_objects(&mut self, graph: &Graph, sizes: &BTreeMap<usize, u32>) {
        let always = self.model.exprs.bool(true);
        for object in &graph.objects {
            self.add_object(object.name.text.clone(), object.name.span, object.entity, always);
        }
        let mut names: IndexSet<String> = self.objects.iter().map(|object| object.name.clone()).collect();
        for (&entity, &size) in sizes {
            let name = &self.grammar.entities[entity].name;
            let counter = format!("{}.made", name.text);
            let counter =
                Variable::new(counter, name.span, Model::ROOT, Type::range(0, size.into()), Value::Int(0));
            let made = self.model.declare(self.machine, counter);
            self.model.observe(self.machine, made);
            let message = format!(
                "`{0}` needs more objects than it has room for; raise `--size {0}={size}`",
                name.text
            );
            let exhausted = self.model.errors.alloc(ErrorSite::limit(message, name.span));
            let first = self.objects.len();
            for number in 1..=size {
                let mut text = format!("{}{number}", name.text);
                while !names.insert(text.clone()) {
                    text.push('_');
                }
                let (number, made) = (self.model.exprs.int(number.into()), self.model.exprs.variable(made));
                let exists = self.model.exprs.binary(Binary::AtMost, number, made);
                self.add_object(text, name.span, entity, exists);
            }
            self.pools
                .insert(entity, Pool { made, exhausted, objects: (first..self.objects.len()).collect() });
        }
    }

    fn family(&mut self, entity: usize) -> &mut (EnumId, Vec<usize>) {
        let family = self.grammar.family(entity);
        let name = &self.grammar.entities[family].name;
        // A type needs a value even where there is no object to refer to.
        let empty = || {
            (self.model.enumerations.alloc(Enumeration::plain(&name.text, name.span, [ABSENT])), Vec::new())
        };
        self.families.entry(family).or_insert_with(empty)
    }

    fn add_object(&mut self, name: String, span: Span, entity: usize, exists: ExprId) {
        let number = self.objects.len();
        let (enumeration, members) = self.family(entity);
        let tag = Tag { enumeration: *enumeration, index: members.len() as u32 };
        members.push(number);
        let variants = &mut self.model.enumerations[tag.enumeration].variants;
        variants.truncate(tag.index as usize);
        variants.push(crate::ir::Variant { name: name.clone(), fields: Vec::new() });
        let scope = self.model.scope(&name, span, Model::ROOT);
        let (attributes, mailboxes) = Default::default();
        self.objects.push(Object { name, entity, scope, tag, exists, attributes, mailboxes });
    }

    fn type_of(&mut self, sort: Sort) -> Type {
        match sort {
            Sort::Bool | Sort::Unknown => Type::Bool,
            Sort::Int(range) => Type::Int(range),
            Sort::Enum(index) => Type::Enum(self.enumerations[index]),
            Sort::Reference(entity) => Type::Enum(self.family(entity).0),
        }
    }

    fn literal(&self, term: &Term) -> Option<Value> {
        Some(match *term {
            Term::Bool(value) => Value::Bool(value),
            Term::Int(value) => Value::Int(value),
            Term::Variant { enumeration, index } => {
                Value::Variant(Tag { enumeration: self.enumerations[enumeration], index: index as u32 })
            }
            Term::Object(object) => Value::Variant(self.objects[object].tag),
            _ => return None,
        })
    }

    /// What one pending message is kept as: its one argument, or else the tuple of them.
    fn contents(&mut self, message: &Message) -> Type {
        let mut types: Vec<Type> =
            message.parameters.iter().map(|parameter| self.type_of(parameter.sort)).collect();
        let count = |ty: &Type| if let Type::Int(Some(range)) = ty { range.size() } else { 1 };
        if types.iter().map(count).fold(1, u128::saturating_mul) > MAX_COUNTERS {
            types.iter_mut().filter(|ty| count(ty) > 1).for_each(|ty| *ty = Type::INT);
        }
        <[Type; 1]>::try_from(types).map_or_else(Type::Tuple, |[only]| only)
    }

    fn channel(&mut self, name: String, span: Span, message: &Message, role: Role) -> ChannelId {
        let field = |parameter: &super::typed::Typed| {
            let values = Expr::Values(self.type_of(parameter.sort));
            self.model.exprs.add(values)
        };
        let fields = message.parameters.iter().map(field).collect();
        self.model.channels.alloc(Channel { name, span, fields, role })
    }

    /// `fields` are those of an object of the graph.
    fn declare(&mut self, object: usize, fields: Option<&[Term]>) {
        let Object { entity, scope, .. } = self.objects[object];
        let (entity, owner) = (&self.grammar.entities[entity], self.objects[object].name.clone());
        let assigned = entity.actions().filter_map(|action| match action {
            Action::Assign { attribute, .. } => Some(*attribute),
            _ => None,
        });
        let assigned: BTreeSet<usize> = assigned.collect();
        for (index, attribute) in entity.attributes.values().enumerate() {
            let (name, span) = (format!("{owner}.{}", attribute.name.text), attribute.name.span);
            let ty = self.type_of(attribute.sort);
            let given = fields.and_then(|fields| self.literal(&fields[index]));
            let holder = match (given, attribute.sort) {
                (Some(value), Sort::Reference(_)) if !assigned.contains(&index) => {
                    Holder::Fixed(self.model.exprs.literal(value))
                }
                (given, _) => {
                    let initial = given.or_else(|| self.model.simplest(&ty)).unwrap_or(Value::Int(0));
                    Holder::Variable(
                        self.model
                            .declare(self.machine, Variable::new(&name, span, scope, ty.clone(), initial)),
                    )
                }
            };
            self.objects[object].attributes.push(holder);
            let expr = self.attribute(object, index);
            self.observe(object, name, span, Reading::Value { expr, ty });
        }
        let rules: BTreeSet<&String> = entity.rules.iter().map(|rule| &rule.name.text).collect();
        for (kind, message) in &entity.messages {
            let (name, span) = (format!("{owner}.{kind}"), message.name.span);
            let ty = Type::bag(self.contents(message), None);
            let pending =
                self.model.declare(self.machine, Variable::new(&name, span, scope, ty, Value::bag([])));
            // A rule keeps its name when a message has the same.
            let sent = if rules.contains(kind) { format!("{name}!") } else { name.clone() };
            let channel = self.channel(sent, span, message, Role::Message);
            self.objects[object].mailboxes.insert(kind.clone(), (pending, channel));
            if message.parameters.is_empty() {
                let exprs = &mut self.model.exprs;
                let (bag, token) = (exprs.variable(pending), exprs.literal(Value::tuple([])));
                let count = Reading::Value { expr: exprs.binary(Binary::Count, bag, token), ty: Type::INT };
                let cases = vec![(exprs.bool(true), count)];
                self.model.machines[self.machine].observables.push(Observable { name, span, cases });
            } else {
                self.model.observe(self.machine, pending);
            }
        }
    }

    fn observe(&mut self, object: usize, name: String, span: Span, reading: Reading) {
        let exprs = &mut self.model.exprs;
        let (exists, always) = (self.objects[object].exists, exprs.bool(true));
        let mut cases = vec![(exists, reading)];
        cases.extend((exists != always).then(|| (always, Reading::Word(ABSENT.to_owned()))));
        self.model.machines[self.machine].observables.push(Observable { name, span, cases });
    }

    fn attribute(&mut self, object: usize, index: usize) -> ExprId {
        match self.objects[object].attributes[index] {
            Holder::Variable(variable) => self.model.exprs.variable(variable),
            Holder::Fixed(value) => value,
        }
    }

    fn nothing_pending(&mut self) -> ExprId {
        let exprs = &mut self.model.exprs;
        let none = exprs.literal(Value::bag([]));
        let mailboxes = self.objects.iter().flat_map(|object| object.mailboxes.values());
        let is_empty = |&(pending, _): &(VariableId, ChannelId)| {
            let bag = exprs.variable(pending);
            exprs.equal(bag, none)
        };
        let empty: Vec<ExprId> = mailboxes.map(is_empty).collect();
        exprs.all(empty)
    }
}
