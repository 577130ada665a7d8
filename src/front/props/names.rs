//! What a name in an expression stands for: a variable, a constant or a value.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::codes;
use super::resolver::{Resolved, Resolver, all};
use super::term::{Expectation, Term, Typed};
use super::token::quote;
use super::tree::{Kind, Node};
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::Interpreter;
use crate::ir::{
    ChannelId, ConstantId, Expr, ExprId, Interval, LocationId, MachineId, Model, Probe, Reading,
};
use crate::ir::{Tag, Type, Value};

/// Everything with a given name, in the model's order.
pub type Index<T> = BTreeMap<String, Vec<T>>;

fn index<'n, T>(entries: impl Iterator<Item = (&'n String, T)>) -> Index<T> {
    let mut index = Index::new();
    entries.for_each(|(name, item)| index.entry(name.clone()).or_default().push(item));
    index
}

pub struct Names {
    /// The machine, and the position among its observables.
    variables: Index<(MachineId, usize)>,
    machines: Index<MachineId>,
    constants: Index<ConstantId>,
    pub variants: Index<Tag>,
    pub locations: Index<LocationId>,
    pub channels: Index<ChannelId>,
}

impl Names {
    pub fn new(model: &Model) -> Names {
        let machines =
            || model.machines.iter().filter(|(id, _)| model.sole_machine().is_none_or(|sole| sole == *id));
        let variables = machines().flat_map(|(id, machine)| {
            machine.observables.iter().enumerate().map(move |(position, it)| (&it.name, (id, position)))
        });
        let variants = model.enumerations.iter().flat_map(|(enumeration, it)| {
            it.variants
                .iter()
                .zip(0..)
                .map(move |(variant, index)| (&variant.name, Tag { enumeration, index }))
        });
        Names {
            variables: index(variables),
            machines: index(machines().map(|(id, machine)| (&machine.name, id))),
            constants: index(model.constants.iter().map(|(id, constant)| (&constant.name, id))),
            variants: index(variants),
            locations: index(model.locations.iter().map(|(id, location)| (&location.name, id))),
            channels: index(model.channels.iter().map(|(id, channel)| (&channel.name, id))),
        }
    }

    pub fn is_variable(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// Whether it is a variable or a constant.
    pub fn is_declared(&self, name: &str) -> bool {
        self.is_variable(name) || self.constants.contains_key(name)
    }

    pub fn variant_among(&self, name: &str, types: &[Type]) -> Option<Tag> {
        self.variants.get(name)?.iter().copied().find(|tag| types.contains(&Type::Enum(tag.enumeration)))
    }
}

pub fn hint_for_state(name: &str) -> String {
    format!("for the state, write `In({})`", quote(name))
}

fn boolean(word: &str) -> Option<bool> {
    match word {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

impl<'a> Resolver<'a> {
    /// What the node stands for if it is one name, which may have dots in it.
    ///
    /// A name can be both a variable and a value of what it is compared with. In quotes it is then
    /// the value; bare, it is the variable, if that has named values too.
    pub fn named(&mut self, node: &'a Node, expected: &Expectation) -> Resolved<Option<Term>> {
        let Some(name) = node.spelling() else { return Ok(None) };
        // An accent can be typed in two ways, and logs keep the composed one.
        let value = self
            .expected_value(&name, expected)
            .or_else(|| self.expected_value(&name.nfc().collect::<String>(), expected));
        let has_names = |term: &Term| {
            !term.words.is_empty() || term.values.iter().any(|(_, value)| matches!(value.ty, Type::Enum(_)))
        };
        match &node.kind {
            Kind::Number(_) if expected.types.iter().any(|ty| matches!(ty, Type::Int(_))) => Ok(None),
            Kind::Number(_) => Ok(value),
            Kind::Quoted(_) if value.is_some() => Ok(value),
            Kind::Name(word) if let Some(truth) = boolean(word) => {
                let truth = Typed::new(self.model.exprs.bool(truth), Type::Bool);
                let value = value.filter(|_| !expected.types.contains(&Type::Bool));
                Ok(Some(value.unwrap_or_else(|| Term::plain(&mut self.model.exprs, truth))))
            }
            _ => Ok(match self.declared(node, &name)? {
                Some(variable) if value.is_none() => Some(variable),
                Some(variable) if has_names(&variable) => {
                    let warning = Diagnostic::warning(
                        codes::AMBIGUOUS_NAME,
                        format!("`{name}` is both a variable and a value"),
                    );
                    let hint = format!("write `\"{name}\"` for the value");
                    self.diagnostics.push(warning.label(node.span, "taken as the variable").hint(hint));
                    Some(variable)
                }
                _ => value,
            }),
        }
    }

    fn expected_value(&mut self, name: &str, expected: &Expectation) -> Option<Term> {
        match self.names.variant_among(name, &expected.types) {
            Some(tag) => self.bare_variant(tag),
            None => expected
                .words
                .iter()
                .any(|word| word == name)
                .then(|| Term::word(&mut self.model.exprs, name)),
        }
    }

    fn bare_variant(&mut self, tag: Tag) -> Option<Term> {
        let value = Typed::new(self.model.exprs.variant(tag), Type::Enum(tag.enumeration));
        self.model.variant(tag).fields.is_empty().then(|| Term::plain(&mut self.model.exprs, value))
    }

    /// A name that is neither declared nor a value of what it is compared with.
    pub fn stray(&mut self, node: &'a Node, name: &str, expected: &Expectation) -> Resolved<Term> {
        if let Some(truth) = self.run_word(node)? {
            return Ok(truth.term(&mut self.model.exprs));
        }
        let tag = self.names.variants.get(name).and_then(|tags| tags.first().copied());
        if let Some(term) = tag.filter(|_| expected.is_empty()).and_then(|tag| self.bare_variant(tag)) {
            return Ok(term);
        }
        let variants = expected.types.iter().flat_map(|ty| match ty {
            Type::Enum(enumeration) => &self.model.enumerations[*enumeration].variants[..],
            _ => &[],
        });
        let values: Vec<_> = variants.map(|it| &it.name).chain(&expected.words).map(|it| quote(it)).collect();
        let message = format!("`{}` is not a value of what it is compared with", quote(name));
        if matches!(node.kind, Kind::Quoted(_)) && !expected.is_empty() {
            let warning = Diagnostic::warning(codes::NEVER_EQUAL, message).label(node.span, "never equal");
            self.diagnostics.push(warning.suggest(&quote(name), values));
            return Ok(Term::word(&mut self.model.exprs, name));
        }
        if expected.types.iter().any(|ty| matches!(ty, Type::Enum(_))) {
            let diagnostic = self.error(codes::UNKNOWN_NAME, node.span, message).suggest(name, values);
            return self.fail(diagnostic.hint("to compare with a value that never occurs, put it in quotes"));
        }
        let diagnostic =
            self.error(codes::UNKNOWN_NAME, node.span, format!("the model has no variable `{name}`"));
        let diagnostic = if self.names.locations.contains_key(name) {
            diagnostic.hint(hint_for_state(name))
        } else if self.names.channels.contains_key(name) {
            diagnostic.hint(format!("for the event, write `event({name})`"))
        } else {
            let names = self.names.variables.keys().chain(self.script.definitions.keys());
            let spelled = |name: &String| name.split('.').map(quote).collect::<Vec<_>>().join(".");
            let choices = names.chain(self.names.constants.keys()).map(spelled).chain(values);
            diagnostic.suggest(name, choices.chain(["deadlock".into(), "end".into()]))
        };
        self.fail(diagnostic)
    }

    fn declared(&mut self, node: &Node, name: &str) -> Resolved<Option<Term>> {
        if let Some(owners) = self.names.variables.get(name) {
            let machines = &self.model.machines;
            let mut plain = owners.iter().filter(|(machine, _)| machines[*machine].parameters.is_empty());
            if let (Some(&(machine, position)), None) = (plain.next(), plain.next()) {
                return Ok(Some(self.read(machine, &[], position)));
            }
            let choices: Vec<_> =
                owners.iter().map(|&(it, _)| format!("`{}.{name}`", self.heading(it))).collect();
            let diagnostic =
                self.error(codes::AMBIGUOUS_NAME, node.span, format!("say whose `{name}` this is"));
            return self.fail(diagnostic.hint(format!("write {}", choices.join(" or "))));
        }
        let Some(constant) = self.constant_named(name) else { return Ok(None) };
        let (expr, ty) = (self.model.exprs.add(Expr::Constant(constant)), &self.model.constants[constant].ty);
        let value = match matches!(ty, Type::Int(_)).then(|| self.evaluate(expr)) {
            Some(Some(Value::Int(value))) => {
                Typed::new(self.model.exprs.int(value), Type::Int(Some(Interval::point(value))))
            }
            _ => Typed::new(expr, ty.clone()),
        };
        Ok(Some(Term::plain(&mut self.model.exprs, value)))
    }

    /// The global constant with this name, or else the only one.
    pub fn constant_named(&self, name: &str) -> Option<ConstantId> {
        match &self.names.constants.get(name)?[..] {
            [only] => Some(*only),
            several => several.iter().copied().find(|&it| self.model.constants[it].scope == Model::ROOT),
        }
    }

    /// The value of an expression that reads no state.
    pub fn evaluate(&self, expr: ExprId) -> Option<Value> {
        let exprs = &self.model.exprs;
        let reads_state = |part: &ExprId| matches!(exprs[*part], Expr::Variable(_) | Expr::Probe(_));
        let is_closed = !exprs.reachable([expr]).iter().any(reads_state);
        is_closed.then(|| Interpreter::new(self.model).evaluate_closed(expr, &Vec::new()).ok())?
    }

    /// As in `Fork(id)`.
    fn heading(&self, machine: MachineId) -> String {
        let machine = &self.model.machines[machine];
        let parameters: Vec<_> =
            machine.parameters.iter().map(|&it| &self.model.locals[it].name[..]).collect();
        if parameters.is_empty() {
            machine.name.clone()
        } else {
            format!("{}({})", machine.name, parameters.join(", "))
        }
    }

    /// `Queue.items` or `Fork(0).holder`, if `owner` names a machine.
    pub fn owned(&mut self, owner: &'a Node, part: &'a Node) -> Resolved<Option<Term>> {
        let (name, arguments) = match (&owner.kind, owner.as_call()) {
            (Kind::Name(name) | Kind::Quoted(name), _) if !self.names.is_variable(name) => {
                (&name[..], &[][..])
            }
            (_, Some(call)) => call,
            _ => return Ok(None),
        };
        let Some(&machine) = self.names.machines.get(name).and_then(|all| all.first()) else {
            return Ok(None);
        };
        let parameters = self.model.machines[machine].parameters.clone();
        if parameters.len() != arguments.len() {
            let diagnostic =
                self.error(codes::TYPE, owner.span, format!("`{name}` has the wrong number of arguments"));
            return self.fail(diagnostic.hint(format!("write `{}`", self.heading(machine))));
        }
        let values = parameters.iter().zip(arguments).map(|(&parameter, argument)| {
            let ty = self.model.locals[parameter].ty.clone();
            self.fixed_value(argument, &ty)
        });
        let values = all(values.collect())?;
        let (variable, observables) =
            (part.spelling().unwrap_or_default(), &self.model.machines[machine].observables);
        let Some(position) = observables.iter().position(|it| it.name == variable) else {
            let diagnostic =
                self.error(codes::UNKNOWN_NAME, part.span, format!("`{name}` has no variable `{variable}`"));
            return self.fail(diagnostic.suggest(&variable, observables.iter().map(|it| &it.name)));
        };
        Ok(Some(self.read(machine, &values, position)))
    }

    fn read(&mut self, machine: MachineId, arguments: &[Value], position: usize) -> Term {
        let (mut values, mut words, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        let mut no_earlier = self.model.exprs.bool(true);
        for (condition, reading) in self.model.machines[machine].observables[position].cases.clone() {
            let exprs = &mut self.model.exprs;
            let (applies, unless) = (exprs.and(no_earlier, condition), exprs.not(condition));
            no_earlier = exprs.and(no_earlier, unless);
            let case = self.probe(machine, arguments, applies);
            let mut value = match reading {
                Reading::Value { expr, ty } => Typed::new(expr, ty),
                Reading::Decimal { units, scale } => Typed { expr: units, ty: Type::INT, scale },
                Reading::Word(word) => {
                    words.push((case, word));
                    continue;
                }
                Reading::Unknown(mark) => {
                    missing.push(case);
                    self.unknowns.insert((case, mark));
                    continue;
                }
            };
            // The earlier value is recorded at every step, also where this case does not apply.
            if let Some(filler) = self.model.simplest(&value.ty).filter(|_| self.in_previous) {
                let filler = self.model.exprs.literal(filler);
                value.expr = self.model.exprs.if_else(applies, value.expr, filler);
            }
            values.push((case, Typed { expr: self.probe(machine, arguments, value.expr), ..value }));
        }
        Term { values, words, missing: self.model.exprs.any(missing) }
    }

    /// An expression over a machine's variables, as a property sees it.
    fn probe(&mut self, machine: MachineId, arguments: &[Value], expr: ExprId) -> ExprId {
        if self.model.sole_machine().is_some() || self.model.exprs.as_literal(expr).is_some() {
            return self.timed(expr);
        }
        let instance = Probe::Instance { machine, arguments: arguments.to_vec(), expr };
        let instance = self.model.exprs.add(Expr::Probe(instance));
        self.timed(instance)
    }

    /// Its value a step earlier, inside `prev(…)`.
    pub fn timed(&mut self, expr: ExprId) -> ExprId {
        let exprs = &mut self.model.exprs;
        if self.in_previous && exprs.as_literal(expr).is_none() {
            exprs.add(Expr::Probe(Probe::Previous(expr)))
        } else {
            expr
        }
    }
}
