//! Prints a model as CSP_M, for FDR. It takes the full IR, so the file keeps the shape of the source.

mod claims;
mod code;
mod expr;
mod library;
mod machine;
mod names;
mod plan;
mod process;
mod sharing;
mod values;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use self::code::{Code, Item, Level};
use self::library::Library;
pub use self::library::is_helper;
use self::machine::View;
use self::names::Names;
use self::plan::{Asserted, Plan};
use self::sharing::Sharing;
use super::Printed;
use super::header::{Comments, Header};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::ir::{
    DefinitionId, ErrorKind, ErrorSite, FunctionId, LocalId, MachineId, Model, Process, ProcessId, TableId,
    Typer, Valid,
};

pub mod codes {
    crate::codes! {
        LARGE_INTEGER = "R004", "An integer is too large for FDR";
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// CSP_M definitions that replace the helpers and the toolkit's operators of the same names.
    pub mappings: Option<String>,
}

/// What one assertion of a file is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// By its position among the model's properties.
    Property(usize),
    /// Deadlock freedom, asserted of a model with no property.
    Deadlock,
    /// That this error is never reached.
    Error(ErrorSite),
}

pub fn print(model: &Valid, options: &Options, diagnostics: &mut Diagnostics) -> Result<Printed, Reported> {
    script(model, options, diagnostics).map(|(printed, _)| printed)
}

/// The file, and the subject of each of its assertions in order.
pub fn script(
    source: &Valid,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<(Printed, Vec<Subject>), Reported> {
    let (model, plan) = plan::prepare(source, diagnostics)?;
    let mut printer = Printer::new(&model, &plan, options);
    let is_written = |function: &crate::ir::Function| !function.toolkit && !function.span.is_none();
    printer
        .functions
        .extend(source.functions.iter().filter(|(_, function)| is_written(function)).map(|(id, _)| id));
    let (items, subjects) = printer.file();
    if let Some(value) = printer.too_large {
        let message = format!("{value} does not fit in the 32 bits that FDR gives an integer");
        diagnostics.push(
            Diagnostic::warning(codes::LARGE_INTEGER, message).hint("FDR may refuse the file, or overflow"),
        );
    }
    let omission = |asserted: &Asserted| {
        if let Asserted::Omitted(omission) = asserted { Some(omission.clone()) } else { None }
    };
    let omitted: Vec<_> = plan.asserted.iter().filter_map(omission).collect();
    let mut reading = vec!["A property holds if its assertion passes.".to_owned()];
    if !printer.errors.is_empty() {
        reading[0] += " That verdict counts only if the assertions on error events pass too: a fault is an error of \
                       the model, and a limit is a bound to raise.";
    }
    let renamed = printer.names.namer.renamed();
    let header = Header {
        about: &source.about,
        renamed,
        omitted: &omitted,
        commands: &["refines FILE".into()],
        reading: &reading,
    };
    let mut text = header.print(Comments::Dashes);
    code::write(&items, &mut text);
    text.truncate(text.trim_end().len() + 1);
    Ok((Printed { text, omitted }, subjects))
}

/// The definitions of a model's toolkit, as a start for `--mappings`.
pub fn mappings(model: &Model) -> String {
    let plan = Plan::default();
    let mut printer = Printer::new(model, &plan, &Options::default());
    for function in model.functions.values().filter(|function| function.toolkit) {
        printer.helper_name(&function.name);
    }
    let mut text = "-- The operators of Z, in CSP_M. Relations are sets of pairs.\n\
                    -- Change or remove any of them, and give the file to --mappings.\n\n"
        .to_owned();
    code::write(&printer.helpers(), &mut text);
    text
}

struct Printer<'m> {
    model: &'m Model,
    plan: &'m Plan,
    typer: Typer<'m>,
    names: Names,
    locals: Vec<(LocalId, Code)>,
    view: View,
    /// For the machine in a spec's `let`, the names of its interface and its process.
    governed: HashMap<ProcessId, (String, String)>,
    // What has been used, and so must be declared.
    library: Library,
    accessors: Vec<Item>,
    sharing: Sharing,
    functions: IndexSet<FunctionId>,
    tables: IndexMap<TableId, String>,
    machines: IndexMap<MachineId, String>,
    errors: IndexMap<(ErrorKind, String), (String, ErrorSite)>,
    own_events: IndexMap<&'static str, (String, &'static str)>,
    failed: Option<String>,
    too_large: Option<i64>,
}

fn section(title: &str, content: Vec<Item>) -> Vec<Item> {
    if content.is_empty() {
        content
    } else {
        [Item::Gap, Item::comment(title)].into_iter().chain(content).collect()
    }
}

impl<'m> Printer<'m> {
    fn new(model: &'m Model, plan: &'m Plan, options: &Options) -> Self {
        let inner: HashSet<DefinitionId> = plan.inner.values().flatten().copied().collect();
        let toolkit = model.functions.iter().filter(|(_, function)| function.toolkit);
        Printer {
            model,
            plan,
            typer: Typer::new(model),
            names: Names::new(model, |id| !inner.contains(&id)),
            locals: Vec::new(),
            view: View::default(),
            governed: HashMap::default(),
            library: Library::new(
                toolkit.map(|(id, function)| (id, function.name.clone())),
                options.mappings.as_deref(),
            ),
            accessors: Vec::new(),
            sharing: Sharing::default(),
            functions: IndexSet::new(),
            tables: IndexMap::new(),
            machines: IndexMap::new(),
            errors: IndexMap::new(),
            own_events: IndexMap::new(),
            failed: None,
            too_large: None,
        }
    }

    /// What is used is printed first, and what it uses afterwards; the file has them the other way round.
    fn file(&mut self) -> (Vec<Item>, Vec<Subject>) {
        let model = self.model;
        let declarations = self.declarations();
        let constant = |(id, constant): (_, &crate::ir::Constant)| {
            Item::Define((&self.names.constants[&id]).into(), self.expr(constant.value))
        };
        let mut values: Vec<Item> = model.constants.iter().map(constant).collect();
        let mut global: Vec<DefinitionId> = model
            .definitions
            .iter()
            .map(|(id, _)| id)
            .filter(|id| self.names.definitions.contains_key(id))
            .collect();
        global.sort_by_key(|&id| model.definitions[id].span);
        let mut processes = Vec::new();
        for id in global {
            let apart = (self.plan.inner.contains_key(&id) || self.plan.governed.contains_key(&id))
                .then_some(Item::Gap);
            let before = apart.clone().filter(|_| !processes.is_empty());
            processes.extend(before.into_iter().chain([self.definition(id)]).chain(apart));
        }
        let mut whole = vec![Item::Gap];
        let (system, mut written) = self.system(&mut whole);
        let mut failing = system.clone();
        if let Some(copy) = self.plan.probed.filter(|_| written.is_none()) {
            whole.extend([
                Item::Gap,
                Item::comment("The system again, as one machine whose states can be probed"),
            ]);
            let copy = written.insert(self.machine(copy, "probed_", &mut whole));
            if self.plan.errors_are_probed {
                let name = failing.insert(self.names.namer.fresh("Probed"));
                self.machine_process(copy, name, &mut whole);
            }
        }
        let mut claims = self.claims(system.as_deref(), written.as_ref(), &mut whole);
        let mut next = 0;
        while let Some((&id, name)) = self.machines.get_index(next) {
            let name = name.clone();
            processes.extend([Item::Gap, self.scoped(|this| this.machine_definition(id, &name))]);
            next += 1;
        }
        claims.extend(self.error_claims(failing.as_deref()));
        let mut next = 0;
        while let Some(&id) = self.functions.get_index(next) {
            values.push(self.function(id, &self.names.functions[&id].clone()));
            next += 1;
        }
        values.append(&mut self.sharing.definitions);
        let tables = std::mem::take(&mut self.tables)
            .into_iter()
            .flat_map(|(id, name)| self.table(id, &name))
            .collect();
        let helpers = self.helpers();
        let (subjects, assertions): (Vec<_>, Vec<_>) = claims.into_iter().unzip();
        let sections = [
            section("Types and channels", declarations),
            self.own_declarations(),
            section("Helpers", helpers),
            section("Constants and functions", values),
            section("Processes", processes),
            whole,
            section("Assertions", assertions.concat()),
            section("Tables", tables),
        ];
        (sections.into_iter().flatten().collect(), subjects)
    }

    /// Defines the system, and gives its name, if the model has one. A sole machine is written at the top level.
    fn system(&mut self, items: &mut Vec<Item>) -> (Option<String>, Option<machine::Written>) {
        let model = self.model;
        match model.processes[model.system] {
            Process::Stop => return (None, None),
            Process::Call { definition, ref arguments, .. }
                if arguments.is_empty() && model.definitions.values().any(|other| other.name == "System") =>
            {
                return (Some(self.names.definitions[&definition].clone()), None);
            }
            _ => {}
        }
        let name = self.names.bind("System");
        let written = model.sole_machine().map(|id| self.machine(id, "", items));
        match &written {
            Some(written) => self.machine_process(written, &name, items),
            None => items.push(Item::define(&name, [], self.process(model.system))),
        }
        (Some(name), written)
    }

    fn machine_definition(&mut self, id: MachineId, name: &str) -> Item {
        let parameters = self.bind_all(&self.model.machines[id].parameters);
        let (mut items, process) = (Vec::new(), self.names.bind("Z_CSP"));
        let written = self.machine(id, "", &mut items);
        self.machine_process(&written, &process, &mut items);
        Item::define(name, parameters, Code::Let(items, Box::new(process.into())))
    }

    fn declarations(&mut self) -> Vec<Item> {
        let model = self.model;
        let mut items = Vec::new();
        for (enumeration, declared) in model.enumerations.iter() {
            let variant = |(index, variant): (u32, &crate::ir::Variant)| {
                let fields: Vec<Code> = variant.fields.iter().map(|ty| self.values(ty)).collect();
                Code::dotted(&self.names.variants[&crate::ir::Tag { enumeration, index }], fields)
            };
            let variants: Vec<Code> = (0..).zip(&declared.variants).map(variant).collect();
            let name = &self.names.types[&enumeration];
            items.push(match variants.is_empty() {
                true => Item::define(name, [], Code::set([])),
                false => Item::Define(format!("datatype {name}").into(), Code::Filled(" |", variants)),
            });
        }
        let channels: Vec<_> = names::channels(model).collect();
        for alike in channels.chunk_by(|(_, a), (_, b)| a.fields == b.fields) {
            let names = alike.iter().map(|(id, _)| Code::from(&self.names.channels[id])).collect();
            let mut parts = vec!["channel ".into(), Code::Filled(",", names)];
            for (index, &field) in alike[0].1.fields.iter().enumerate() {
                parts.extend([
                    if index == 0 { " : " } else { "." }.into(),
                    self.expr(field).at_least(Level::Atom),
                ]);
            }
            items.push(Item::Line(Code::Glued(Level::Open, parts)));
        }
        items
    }

    fn own_declarations(&mut self) -> Vec<Item> {
        let mut items = vec![Item::Gap];
        let errors = self.errors.values().map(|(name, site)| (name, &site.message[..]));
        for (name, meaning) in self.own_events.values().map(|(name, meaning)| (name, *meaning)).chain(errors)
        {
            items.extend([Item::comment(meaning), Item::Raw(format!("channel {name}"))]);
        }
        if let Some(failed) = &self.failed {
            let [event] = self.names.brief(["event"]);
            items.push(Item::comment("An error state repeats its event, so it is no deadlock."));
            items.push(Item::Raw(format!("{failed}({event}) = {event} -> {failed}({event})")));
        }
        items
    }
}
