//! The order of the work, the assertions, and the choice of the process that properties speak of.

use super::compiler::Compiler;
use super::csp::item::{Builtin, Closure, Env, Head, Item};
use super::csp::value::unsupported;
use super::declared::{Global, Variants};
use super::errors::{Outcome, syntax};
use super::form::DEFAULT_SIZE;
use super::script::Place;
use super::script::ast::{self, Bracket, Declaration, Expr, Items, Kind};
use super::types::Ty;
use super::{Options, codes};
use crate::diagnostic::{Diagnostic, Reported};
use crate::ir::{Assertion, Claim, Model, Offer, Process, ProcessId, Property, Semantics, Test};

/// What a script with no spec may call its system, most usual first.
const SYSTEM_NAMES: &[&str] = &["SYSTEM", "MAIN", "Main", "main"];

impl<'a> Compiler<'a> {
    /// `main` is what `--main` says, and that as a process if it reads as one.
    pub fn run(
        mut self,
        options: &Options,
        main: Option<(&str, &'a Outcome<Expr>)>,
    ) -> Result<Model, Reported> {
        let (repeats, specs) = (self.declare_names(), 0..self.script.specs.len());
        for spec in specs.clone() {
            let declared = self.declare_parameters(spec);
            self.report(declared);
        }
        let parameters_sound = self.diagnostics.finish();
        self.check_names();
        parameters_sound?;
        self.check_paragraphs();
        let z_sound = self.diagnostics.finish().is_ok();
        self.settle_types();
        for (channel, again, place, span) in repeats {
            let compared = self.compare_channel(channel, again, place, span);
            self.report(compared);
        }
        if z_sound {
            self.check_axioms();
        }
        let machines: Vec<_> = specs.map(|spec| if z_sound { self.z_part(spec) } else { Ok(None) }).collect();
        for (spec, machine) in machines.into_iter().enumerate() {
            let machine = self.report(machine).flatten();
            let joined = self.join_spec(spec, machine);
            self.report(joined);
        }
        let processes = self.compile_definitions();
        self.compile_assertions();
        let is_document = self.script.specs.is_empty()
            && processes.is_empty()
            && self.model.properties.is_empty()
            && (self.script.has_prose || !self.script.paragraphs.is_empty());
        if !is_document {
            self.report_operations_outside_specs();
        }
        let chosen = match main {
            _ if is_document && !z_sound => Ok(()),
            _ if is_document => self.document(options, main.map(|(name, _)| name)),
            _ => self.choose_system(options, main.map(|(_, process)| process), &processes),
        };
        self.report(chosen);
        self.finish_processes().into_iter().for_each(|error| self.diagnostics.push(error));
        self.finish()
    }

    fn finish(mut self) -> Result<Model, Reported> {
        self.close_windows();
        for (local, ty) in std::mem::take(&mut self.copies.local_types) {
            self.model.locals[local].ty = self.types.export(&ty);
        }
        self.model.about.bounds.append(&mut self.z.chosen);
        if !self.unsized_sets.is_empty() {
            let note = format!(
                "A given set with no --size has {DEFAULT_SIZE} members: {}.",
                self.unsized_sets.join(", ")
            );
            self.model.about.notes.push(note);
        }
        let model = self.model.clone();
        self.check_unused();
        self.diagnostics.finish().map(|()| model)
    }

    fn frames(&self) -> Vec<Env<'a>> {
        [self.namespace(None).frame.clone()]
            .into_iter()
            .chain(self.specs.iter().map(|spec| spec.frame.clone()))
            .collect()
    }

    /// Reports every name that nothing declares, even in definitions that nothing uses.
    fn check_names(&mut self) {
        let fields: Vec<_> =
            self.model.channels.iter().flat_map(|(channel, _)| self.field_names(channel)).collect();
        for frame in self.namespaces.iter().map(|namespace| namespace.frame.clone()).collect::<Vec<_>>() {
            let parameters = frame.place.map(|spec| self.specs[spec].parameters.clone()).unwrap_or_default();
            for (name, span) in frame.group.definitions.values().flat_map(|definition| &definition.free) {
                let in_spec = frame.place.is_some()
                    && (fields.iter().any(|field| *field.text == **name)
                        || parameters.iter().any(|parameter| parameter.name == *name));
                if !(in_spec
                    || self.is_declared(name, &frame)
                    || self.spec_named(name).is_some()
                    || Builtin::named(name).is_some())
                {
                    self.diagnostics.push(self.unknown_name(name, *span, &frame));
                }
            }
        }
    }

    /// Works out every type. One of Z that cannot be held is an error only where it is used.
    fn settle_types(&mut self) {
        for id in self.model.enumerations.iter().map(|(id, _)| id).collect::<Vec<_>>() {
            if let (Err(error), Variants::Datatype(_)) = (self.members(id), self.sums[&id].declared) {
                self.diagnostics.push(error);
            }
        }
        for namespace in 0..self.namespaces.len() {
            for (name, (global, span)) in self.namespaces[namespace].names.clone() {
                let settled = match global {
                    Global::Head(Head::Channel(channel)) => self.channel_fields(channel),
                    other => self.named_fields(&other, &name, span),
                };
                self.report(settled);
            }
        }
    }

    /// Compiles each definition that has no parameters, and gives the processes among those at the top.
    fn compile_definitions(&mut self) -> Vec<(&'a str, ProcessId)> {
        let mut processes = Vec::new();
        for frame in self.frames() {
            for closure in (0..frame.group.definitions.len())
                .map(|index| Closure::new(&frame, index))
                .filter(|closure| closure.wants().is_none())
            {
                let compiled = self.compile(&closure);
                processes.extend(
                    self.report(compiled)
                        .flatten()
                        .filter(|_| frame.place.is_none())
                        .map(|process| (closure.definition().name, process)),
                );
                self.finish_processes().into_iter().for_each(|error| self.diagnostics.push(error));
            }
        }
        processes
    }

    /// Checks the types in each definition that nothing calls, as far as its parameters need not be known.
    fn check_unused(&mut self) {
        for frame in self.frames() {
            for mut closure in (0..frame.group.definitions.len()).map(|index| Closure::new(&frame, index)) {
                let (span, name) = closure.definition().identity();
                if self.copies.counts.contains_key(&(span, name)) || closure.wants().is_none() {
                    continue;
                }
                while let Some(count) = closure.wants() {
                    for _ in 0..count {
                        let ty = self.types.fresh();
                        closure.arguments.push(Item::Value(self.new_local("x", span, &ty).1));
                    }
                    closure.lists += 1;
                }
                self.copies.guessed = false;
                let errors = [Vec::from_iter(self.compile(&closure).err()), self.finish_processes()].concat();
                for mut error in
                    errors.into_iter().filter(|error| error.code == codes::TYPE.id && !self.copies.guessed)
                {
                    error.labels.retain(|label| label.span != span);
                    self.diagnostics.push(error);
                }
            }
        }
    }

    fn compile_assertions(&mut self) {
        for (place, declaration) in &self.script.declarations {
            let Declaration::Assertion(assertion) = declaration else { continue };
            let compiled = self.assertion(assertion, *place);
            if let Some(claim) = self.report(compiled) {
                let lines = self
                    .sources
                    .snippet(assertion.span)
                    .lines()
                    .map(|line| line.split("--").next().unwrap_or_default());
                let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
                self.model.properties.push(Property::new(
                    &text,
                    assertion.span,
                    &text,
                    Claim::Assertion(claim),
                ));
            }
        }
    }

    fn assertion(&mut self, assertion: &'a ast::Assertion, place: Place) -> Outcome<Assertion> {
        let env = self.namespace(place).frame.clone();
        let (negated, first) = (assertion.negated, self.process(&assertion.process, &env)?);
        let mut found = None;
        if let Some((semantics, implementation)) = &assertion.refined_by {
            let semantics = semantics.ok_or_else(|| {
                unsupported("refinement other than `[T=`, `[F=` and `[FD=` is", assertion.span)
            })?;
            found = Some((
                self.process(implementation, &env)?,
                Test::Refines { specification: first, semantics },
            ));
        }
        for (check, argument) in &assertion.checks {
            let inside =
                check.text.trim_start_matches([':', ' ', '\t', '[']).trim_end_matches([']', ' ', '\t']);
            let (name, model) = inside.split_once('[').unwrap_or((inside, ""));
            let name =
                name.split([' ', '\t', '-']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            let semantics = match model.trim_end_matches(']') {
                "F" => Ok(Semantics::Failures),
                "FD" | "" => Ok(Semantics::FailuresDivergences),
                _ => Err(unsupported(&format!("this check in the model `{model}` is"), check.span)
                    .hint("use `[F]` or `[FD]`")),
            };
            let test = match (name.as_str(), argument) {
                ("partial order reduce", _) => continue,
                ("deadlock free", None) => (first, Test::DeadlockFree(semantics?)),
                ("divergence free" | "livelock free", None) => (first, Test::DivergenceFree),
                ("deterministic", None) => (first, Test::Deterministic(semantics?)),
                ("has trace", Some(trace)) if model == "T" => (
                    self.trace(trace, &env)?,
                    Test::Refines { specification: first, semantics: Semantics::Traces },
                ),
                ("has trace", _) => {
                    return Err(unsupported("`has trace` in another model than `[T]` is", check.span));
                }
                ("tau priority" | "tau priority over", _) => {
                    return Err(unsupported("`tau priority` is", check.span));
                }
                _ => {
                    return Err(syntax(format!("`{name}` is not a check"), check.span)
                        .suggest(&name, ["deadlock free", "divergence free", "deterministic"]));
                }
            };
            if found.replace(test).is_some() {
                return Err(syntax("an assertion makes one claim", check.span));
            }
        }
        let (process, test) = found.ok_or_else(|| {
            syntax("this assertion claims nothing of a process", assertion.span)
                .hint("add `:[deadlock free]`, or a refinement such as `[T= Q`")
        })?;
        Ok(Assertion { negated, process, test })
    }

    /// The process that does these events, and stops.
    fn trace(&mut self, trace: &'a Expr, env: &Env<'a>) -> Outcome<ProcessId> {
        let events = match &trace.kind {
            Kind::Collection(Bracket::Seq, Items::Listed(events), statements) if statements.is_empty() => {
                events
            }
            _ => return Err(syntax("expected a list of events", trace.span)),
        };
        let stop = self.model.processes.alloc(Process::Stop);
        events.iter().rev().try_fold(stop, |then, event| {
            let offer = Offer::Event(self.typed(event, &Ty::event(), env)?);
            Ok(self.model.processes.alloc(Process::Prefix { offer, then, span: event.span }))
        })
    }

    fn choose_system(
        &mut self,
        options: &Options,
        main: Option<&'a Outcome<Expr>>,
        processes: &[(&str, ProcessId)],
    ) -> Outcome<()> {
        if options.state.is_some() || options.init.is_some() || !options.operations.is_empty() {
            return Err(Diagnostic::error(
                codes::STATE,
                "`--state`, `--init` and `--operations` are for a Z document with no CSP part",
            ));
        }
        let env = self.namespace(None).frame.clone();
        if let Some(main) = main {
            self.model.system = self.process(main.as_ref().map_err(Clone::clone)?, &env)?;
            return Ok(());
        }
        let called =
            |wanted: &str| processes.iter().find(|(name, _)| *name == wanted).map(|(_, process)| *process);
        let last_spec =
            self.specs.len().checked_sub(1).filter(|&spec| self.specs[spec].parameters.is_empty());
        let spec =
            self.spec_named("System").filter(|&spec| self.specs[spec].parameters.is_empty()).or(last_spec);
        if let (None, Some(spec)) = (called("System"), spec) {
            self.model.system = self.call_spec(spec, &[], self.script.specs[spec].name.span, &env)?;
            return Ok(());
        }
        let asserted = self.model.properties.iter().find_map(|property| match &property.claim {
            Claim::Assertion(assertion) => Some(assertion.process),
            Claim::Temporal(_) => None,
        });
        let usual = called("System").or_else(|| SYSTEM_NAMES.iter().find_map(|name| called(name)));
        match usual.or(asserted).or(processes.last().map(|(_, process)| *process)) {
            Some(system) => self.model.system = system,
            None if self.diagnostics.finish().is_err() => {}
            None => {
                let error = Diagnostic::error(
                    codes::NO_SYSTEM,
                    "there is no process without parameters to take as the system",
                );
                return Err(
                    error.hint("define `System`, or name a process with `--main`, as in `--main 'P(0)'`")
                );
            }
        }
        Ok(())
    }
}
