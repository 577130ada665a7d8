//! A spec: `main` in parallel with the machine of its Z part, with its local channels hidden.

use std::rc::Rc;

use super::codes;
use super::compiler::Compiler;
use super::csp::item::{Closure, Frame, Head, Item, Typed};
use super::declared::{Extent, Field, Parameter};
use super::errors::{Outcome, counted, duplicate};
use super::form::{Form, Holder};
use super::z::emit::narrow::Forms;
use super::z::emit::solve::Setting;
use super::z::machine::{Branch, Built};
use super::z::roles::{Declared, is_field};
use super::z::schema::Schema;
use super::z::tables::{Entry, Meaning, RecordField, Scope, Val};
use super::z::term::{At, Name, Term};
use crate::diagnostic::Diagnostic;
use crate::ir::{Action, Binary, ChannelId, Expr, ExprId, MachineId, Process, Rule, Shape};

const OPERATION_PREFIX: &str = "com_";

impl<'a> Compiler<'a> {
    /// Makes a spec's parameters known to its Z part.
    pub fn declare_parameters(&mut self, spec: usize) -> Outcome<()> {
        for (names, set) in &self.script.specs[spec].parameters {
            let declared = set.as_ref().map(|set| self.z_field(set, None)).transpose()?;
            for name in names {
                let (ty, z_ty) = declared.as_ref().map_or_else(
                    || (self.types.fresh(), self.types.fresh()),
                    |(field, z)| (field.ty.clone(), z.ty.clone()),
                );
                let index =
                    self.new_constant(&name.text, name.span, Some(spec), z_ty, Some(Meaning::Parameter));
                if let Some(Entry::Constant(first)) =
                    self.z.entries.insert((Some(spec), name.text.clone()), Entry::Constant(index))
                {
                    return Err(duplicate(&name.text, name.span, self.z.constants[first].span));
                }
                let (local, _) = self.new_local(&name.text, name.span, &ty);
                self.model.definitions[self.specs[spec].definition].parameters.push(local);
                let finite = declared.as_ref().filter(|(field, _)| matches!(field.extent, Extent::Finite));
                let form = declared.as_ref().map(|(field, z)| {
                    if matches!(field.extent, Extent::Finite) { z.form.clone() } else { z.form.widened() }
                });
                self.specs[spec].parameters.push(Parameter {
                    name: &name.text,
                    constant: index,
                    ty,
                    set: finite.map(|(field, _)| field.set),
                    form,
                });
            }
        }
        Ok(())
    }

    /// The machine of a spec, if it has a Z part.
    pub fn z_part(&mut self, spec: usize) -> Outcome<Option<MachineId>> {
        let (place, name) = (Some(spec), &self.script.specs[spec].name);
        let (own, global) = (self.schemas(place), self.schemas(None));
        let operations: Vec<Declared> =
            own.iter().filter(|schema| schema.name.starts_with(OPERATION_PREFIX)).cloned().collect();
        let visible: Vec<Declared> = own
            .iter()
            .chain(global.iter().filter(|outer| own.iter().all(|inner| inner.name != outer.name)))
            .cloned()
            .collect();
        let called = |name: &str| own.iter().find(|schema| &*schema.name == name);
        let state = called("State").map_or_else(
            || self.find_state(&visible, &operations, called("Init"), "call it `State`"),
            |state| Ok(Some(state)),
        )?;
        self.report_unused_operations(&own, &visible, spec);
        if state.is_none() && operations.is_empty() {
            return Ok(None);
        }
        let init = match (state, called("Init")) {
            (Some(state), None) => self.find_init(&visible, state, "call it `Init`")?,
            (_, init) => init,
        };
        state.into_iter().for_each(|state| self.warn_without_init(state, init, "add a schema called `Init`"));
        let (machine, mut scope) =
            (self.model.machine(&name.text, name.span, self.namespace(place).scope), Scope::default());
        for Parameter { name, constant, ty, form, .. } in self.specs[spec].parameters.clone() {
            let (z_ty, span) = (self.z.constants[constant].ty.clone(), self.z.constants[constant].span);
            let form = form.unwrap_or_else(|| {
                if self.types.is_unknown(&z_ty) { Form::Nothing } else { Form::of_type(&z_ty, &self.types) }
            });
            let (local, seen) = (self.model.local(name, span, form.export()), form.ty(&mut self.types));
            self.expect(&seen, &ty, span)?;
            self.model.machines[machine].parameters.push(local);
            scope
                .values
                .insert(Name::Global(constant), (Val::new(self.model.exprs.local(local), form), Vec::new()));
        }
        let built = self.start_machine(machine, place, scope, state, init, &operations)?;
        let mut idle = self.specs[spec].channels.clone();
        for operation in &operations {
            let added = self.channel_of(operation, spec).and_then(|channel| {
                idle.retain(|&other| other != channel);
                self.warn_of_frame(operation, state);
                self.add_communication(&built, operation, channel)
            });
            self.report(added);
        }
        idle.into_iter().try_for_each(|channel| self.add_idle_rule(machine, channel))?;
        Ok(Some(machine))
    }

    /// A schema that looks like an operation and is never used would leave its channel unconstrained.
    fn report_unused_operations(&mut self, own: &[Declared], visible: &[Declared], spec: usize) {
        for schema in own.iter().filter(|schema| !schema.name.starts_with(OPERATION_PREFIX)) {
            let has = |name: &str| schema.schema.components.contains_key(name);
            let changes = schema.schema.components.keys().any(|name| has(&format!("{name}'")));
            if !changes
                || schema.is_called_init()
                || schema.name.contains(' ')
                || self.is_part_of(schema, visible)
            {
                continue;
            }
            let is_idle =
                |name: &&String| own.iter().all(|other| *other.name != format!("{OPERATION_PREFIX}{name}"));
            let channels =
                self.specs[spec].channels.iter().map(|&channel| &self.model.channels[channel].name);
            let last_word = schema.name.rsplit('_').next().unwrap_or_default();
            let meant = channels
                .filter(is_idle)
                .find(|name| name.eq_ignore_ascii_case(&schema.name) || name.eq_ignore_ascii_case(last_word));
            let message = format!("`{}` is the operation of no channel, so it never happens", schema.name);
            let diagnostic = match meant {
                Some(name) => {
                    Diagnostic::error(codes::OPERATION, message).hint(format!("call it `com\\_{name}`"))
                }
                None => Diagnostic::warning(codes::OPERATION, message)
                    .hint("the operation of a channel `c` is called `com\\_c`"),
            };
            self.diagnostics.push(diagnostic.label(schema.span, "here"));
        }
    }

    /// Outside a spec, no process would be joined to an operation.
    pub fn report_operations_outside_specs(&mut self) {
        let is_used = |schema: &Declared| self.z.references.iter().any(|used| used.to == schema.paragraph);
        let mut outside = self.schemas(None);
        outside.retain(|schema| schema.name.starts_with(OPERATION_PREFIX) && !is_used(schema));
        for schema in outside {
            let error =
                Diagnostic::error(codes::OPERATION, format!("the operation `{}` is in no spec", schema.name));
            let hint = "put it with its channel and `main`, between `spec NAME` and `end_spec`";
            self.diagnostics.push(error.label(schema.span, "here").hint(hint));
        }
    }

    pub fn warn_of_frame(&mut self, operation: &Declared, state: Option<&Declared>) {
        let mut components = state.into_iter().flat_map(|state| state.schema.components.keys());
        if let Some(name) =
            components.find(|name| !operation.schema.components.contains_key(&*format!("{name}'")))
        {
            let message = format!(
                "`{}` does not declare `{name}'`, so `{name}` is taken not to change",
                operation.name
            );
            let warning = Diagnostic::warning(codes::FRAME, message).label(operation.span, "here");
            self.diagnostics.push(warning.hint("include the state with `\\Delta` or `\\Xi`"));
        }
    }

    fn channel_of(&mut self, operation: &Declared, spec: usize) -> Outcome<ChannelId> {
        let name = &operation.name[OPERATION_PREFIX.len()..];
        if let Some(Head::Channel(channel)) = self.head_named(name, Some(spec)) {
            if !self.specs[spec].channels.contains(&channel) {
                self.specs[spec].channels.push(channel);
            }
            return Ok(channel);
        }
        let error =
            Diagnostic::error(codes::OPERATION, format!("there is no channel `{name}` for this operation"))
                .label(operation.span, "here");
        Err(error.suggest(
            name,
            self.specs[spec].channels.iter().map(|&channel| &self.model.channels[channel].name),
        ))
    }

    fn add_idle_rule(&mut self, machine: MachineId, channel: ChannelId) -> Outcome<()> {
        let (declared, names) = (&self.model.channels[channel], self.field_names(channel));
        let (mut rule, mut fields) =
            (Rule::new(&declared.name, declared.span, self.model.machines[machine].scope), Vec::new());
        for (index, field) in self.channel_fields(channel)?.iter().enumerate() {
            let from = self.open(field);
            fields.push(
                self.draw(
                    names.get(index).map_or("x", |name| &name.text),
                    rule.span,
                    from,
                    &field.ty,
                    &mut rule.clauses,
                )
                .expr,
            );
        }
        self.model.machines[machine].rules.push(Rule { event: Some(Action { channel, fields }), ..rule });
        Ok(())
    }

    /// For each field of the channel, the schema's variables that stand for it.
    fn field_variables(
        &mut self,
        operation: &Declared,
        channel: ChannelId,
        count: usize,
    ) -> Outcome<Vec<Vec<Rc<str>>>> {
        let (names, declared) = (self.field_names(channel), &self.model.channels[channel]);
        let own: Vec<_> = operation.schema.components.iter().filter(|(name, _)| is_field(name)).collect();
        if names.is_empty() && own.len() == count && count == 1 {
            return Ok(vec![vec![own[0].0.clone()]]);
        }
        let mut variables = vec![Vec::new(); count];
        for (name, (_, span)) in own {
            let plain = &name[..name.len() - 1];
            let Some(index) = names.iter().position(|field| *field.text == *plain) else {
                let error = Diagnostic::error(
                    codes::OPERATION,
                    format!("the channel `{}` has no field `{plain}`", declared.name),
                );
                let error = error
                    .label(*span, "declared here")
                    .label(declared.span, format!("this has {}", counted(count, "field")));
                return Err(if names.is_empty() {
                    error.hint("name its fields, as in `channel c: [x: T; y: U]`")
                } else {
                    error.suggest(plain, names.iter().map(|name| &name.text))
                });
            };
            variables[index].push(name.clone());
        }
        Ok(variables)
    }

    fn add_communication(&mut self, built: &Built, operation: &Declared, channel: ChannelId) -> Outcome<()> {
        let (fields, names) = (self.channel_fields(channel)?, self.field_names(channel));
        let (mut operation, mut forms, mut setting) = (operation.clone(), Forms::new(), Setting::default());
        for (index, mut variables) in
            self.field_variables(&operation, channel, fields.len())?.into_iter().enumerate()
        {
            let span = names.get(index).map_or(self.model.channels[channel].span, |name| name.span);
            let RecordField { set, ty, form } = match self.z.records.get(&channel) {
                Some(records) => records[index].clone(),
                None => self.foreign_field(&fields[index], span)?,
            };
            if variables.is_empty() {
                variables.push(
                    names.get(index).map_or(format!("x{index}?"), |name| format!("{}?", name.text)).into(),
                );
            }
            let (at, terms) =
                (At(span), variables.iter().map(|name| Term::name(Name::of(name), span)).collect::<Vec<_>>());
            let conjuncts = terms
                .iter()
                .skip(1)
                .map(|other| at.equal(&terms[0], other))
                .chain([at.member(&terms[0], &set)])
                .collect();
            let components = variables.iter().map(|name| (name.clone(), (ty.clone(), span))).collect();
            self.merge(&mut operation.schema, Schema { components, conjuncts }, operation.span)?;
            forms.insert(Name::of(&variables[0]), form);
            if let Extent::Window(window) = fields[index].extent {
                self.windows[window].opened = true;
                setting.windows.insert(Name::of(&variables[0]), window);
            }
        }
        let narrowed = self.field_forms(built, &operation, true)?;
        let mut rules = Vec::new();
        for mut branch in self.operation(built, &operation, forms.clone(), setting)? {
            let values = forms
                .keys()
                .zip(&*fields)
                .map(|(name, field)| self.field_value(name, field, &narrowed[name], &mut branch, &operation));
            let values = values.collect();
            rules.push((branch, values));
        }
        self.add_rules(built, &operation, channel, rules);
        Ok(())
    }

    /// A step that has no value for a field fails whichever value the other side offers.
    fn field_value(
        &mut self,
        name: &Name,
        field: &Field,
        narrowed: &Form,
        branch: &mut Branch,
        operation: &Declared,
    ) -> ExprId {
        let solution = &mut branch.solution;
        let (value, mut doubts) = solution.scope.values[name].clone();
        let member = self.binary(Binary::Member, value.expr, field.set);
        if solution.scope.facts.contains(&member) {
            return value.expr;
        }
        if let Extent::Window(window) = field.extent {
            let (form, declared) = (value.form.narrowed(narrowed), &self.windows[window]);
            if form.is_finite() && self.given(&declared.name, &declared.whole) == (None, None) {
                self.windows[window].needed = declared.needed.join(&form.held_as(Holder::Pairs));
            } else {
                let (inner, limit) = self.window_limit(window, operation.span);
                let error = self.error(limit);
                doubts.push(self.outside(&value, inner, error));
                solution.doubts.extend(doubts.last());
            }
        }
        if doubts.is_empty() {
            return value.expr;
        }
        let (doubt, only) = (self.any_doubt(&doubts), self.model.exprs.build(Shape::Set, [value.expr]));
        let from = self.model.exprs.if_else(doubt, field.set, only);
        self.draw(name.text(), operation.span, from, &field.ty, &mut solution.clauses).expr
    }

    /// Compiles the CSP part, and joins it to the machine.
    pub fn join_spec(&mut self, spec: usize, machine: Option<MachineId>) -> Outcome<()> {
        let (declared, name) = (self.specs[spec].clone(), &self.script.specs[spec].name);
        let locals = self.model.definitions[declared.definition].parameters.clone();
        let arguments: Vec<ExprId> = locals.iter().map(|&local| self.model.exprs.local(local)).collect();
        let value = |(parameter, &expr): (&Parameter<'a>, &ExprId)| {
            (parameter.name, Item::Value(Typed { expr, ty: parameter.ty.clone() }))
        };
        let items = std::cell::RefCell::new(declared.parameters.iter().zip(&arguments).map(value).collect());
        let group = self.namespace(Some(spec)).frame.group.clone();
        let frame =
            Rc::new(Frame { items, group, parent: None, place: Some(spec), closed: arguments.is_empty() });
        self.specs[spec].frame = frame.clone();
        let main = frame
            .group
            .definitions
            .get_index_of("main")
            .map(|index| Closure::new(&frame, index))
            .filter(|main| main.wants().is_none());
        let main = main.ok_or_else(|| {
            let error =
                Diagnostic::error(codes::SPEC, format!("the spec `{}` has no process `main`", name.text))
                    .label(name.span, "here");
            error.hint("add `main = …`, with no parameters of its own")
        })?;
        let mut process = self.call_process(&main, name.span)?;
        if let Some(machine) = machine {
            let (interface, data) = (
                self.events_of(&declared.channels),
                self.model.processes.alloc(Process::Machine { machine, arguments }),
            );
            process = self.model.processes.alloc(Process::Governed { control: process, interface, data });
        }
        if !declared.hidden.is_empty() {
            let events = self.events_of(&declared.hidden);
            process = self.model.processes.alloc(Process::Hide { process, events });
        }
        self.model.definitions[declared.definition].body = process;
        Ok(())
    }

    fn events_of(&mut self, channels: &[ChannelId]) -> ExprId {
        let sets: Vec<ExprId> =
            channels.iter().map(|&channel| self.model.exprs.add(Expr::Events(channel, Vec::new()))).collect();
        if sets.is_empty() {
            self.model.exprs.build(Shape::Set, [])
        } else {
            self.combine(Binary::Union, &sets)
        }
    }
}
