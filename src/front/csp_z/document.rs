//! A Z document with no CSP part: one machine, whose operations are its events.

use super::compiler::Compiler;
use super::errors::Outcome;
use super::form::Form;
use super::z::emit::solve::Setting;
use super::z::events::{Events, as_operation};
use super::z::machine::{Branch, Built};
use super::z::roles::{Declared, idle_state, named};
use super::z::tables::Scope;
use super::{Options, codes};
use crate::diagnostic::Diagnostic;
use crate::ir::{Channel, Model, Role};

impl Compiler<'_> {
    /// `main` is another way to name the state.
    pub fn document(&mut self, options: &Options, main: Option<&str>) -> Outcome<()> {
        let schemas = self.schemas(None);
        let init =
            options.init.as_deref().map(|name| named(&schemas, name, "--init", codes::INIT)).transpose()?;
        let state = match (options.state.as_deref(), main) {
            (Some(name), _) => named(&schemas, name, "--state", codes::STATE)?,
            (None, Some(name)) => named(&schemas, name, "--main", codes::STATE)?,
            (None, None) => {
                let found = self.find_state(&schemas, &schemas, init, "choose one with `--state NAME`")?;
                found.or_else(|| idle_state(&schemas)).ok_or_else(|| no_state(&schemas))?
            }
        };
        let init = init.map_or_else(
            || self.find_init(&schemas, state, "choose one with `--init NAME`"),
            |init| Ok(Some(init)),
        )?;
        self.warn_without_init(state, init, "name one with `--init NAME`");
        let start = init.map_or(String::new(), |init| format!(", and it starts as {} says", init.name));
        self.model.about.notes.push(format!("The state is {}{start}.", state.name));
        let operations = match &options.operations[..] {
            [] => self.usual_operations(&schemas, state, init),
            names => named_operations(&schemas, state, names)?,
        };
        let machine = self.model.machine(&*state.name, state.span, Model::ROOT);
        let built = self.start_machine(machine, None, Scope::default(), Some(state), init, &operations)?;
        let (mut sound, mut errors) = (Vec::new(), Vec::new());
        for operation in &operations {
            self.warn_of_frame(operation, Some(state));
            match self.add_operation(&built, operation) {
                Ok(()) => sound.push(&*operation.name),
                Err(error) => errors.push((operation.span, error)),
            }
        }
        for (span, mut error) in errors {
            if error.code == codes::TOO_MANY.id || error.code == codes::INFINITE.id {
                error = error.label(span, "in this operation");
                error.hints.extend(
                    (!sound.is_empty())
                        .then(|| format!("or leave it out, with `--operations {}`", sound.join(","))),
                );
            }
            self.diagnostics.push(error);
        }
        self.model.run_alone(machine);
        Ok(())
    }

    pub fn warn_without_init(&mut self, state: &Declared, init: Option<&Declared>, remedy: &str) {
        if init.is_none() {
            let message = format!("`{}` has no initial schema, so it may start in any state", state.name);
            self.diagnostics
                .push(Diagnostic::warning(codes::INIT, message).label(state.span, "the state").hint(remedy));
        }
    }

    fn usual_operations(
        &mut self,
        schemas: &[Declared],
        state: &Declared,
        init: Option<&Declared>,
    ) -> Vec<Declared> {
        let Events { chosen, parts, strays } = self.events_by_shape(schemas, state, init);
        for stray in strays {
            let message =
                format!("`{}` is not an event, since it is not an operation on `{}`", stray.name, state.name);
            let warning = Diagnostic::warning(codes::OPERATION, message).label(stray.span, "left out");
            self.diagnostics
                .push(warning.hint("an operation has the state before and after, and no other state"));
        }
        let also_parts = chosen.iter().filter(|schema| self.is_part_of(schema, &chosen));
        let lists = [
            ("These are parts of other operations, and not events", Vec::from_iter(&parts)),
            ("These are events, although other operations are built from them", also_parts.collect()),
        ];
        for (heading, schemas) in lists.into_iter().filter(|(_, schemas)| !schemas.is_empty()) {
            let names = Vec::from_iter(schemas.iter().map(|schema| &*schema.name)).join(", ");
            self.model.about.notes.push(format!("{heading} (see --operations): {names}."));
        }
        chosen
    }

    fn add_operation(&mut self, built: &Built, operation: &Declared) -> Outcome<()> {
        let mut forms = self.field_forms(built, operation, false)?;
        forms.sort_by_key(|name, _| name.text().ends_with('!'));
        let branches = self.operation(built, operation, forms.clone(), Setting::default())?;
        let mut channel = Channel::plain(&*operation.name, operation.span, Role::Offered);
        for (name, declared) in &forms {
            let taken = branches
                .iter()
                .fold(Form::Nothing, |all, branch| all.join(&branch.solution.scope.values[name].0.form));
            let doubtful = branches.iter().any(|branch| !branch.solution.scope.values[name].1.is_empty());
            // A stand-in for a value that is missing need not be one of those declared.
            let form = if doubtful { declared.widened().narrowed(&taken) } else { declared.narrowed(&taken) };
            channel.fields.push(self.values(&if declared.is_finite() && !doubtful {
                declared.clone()
            } else {
                form
            }));
        }
        let channel = self.model.channels.alloc(channel);
        let with_event = |branch: Branch| {
            let fields = forms.keys().map(|name| branch.solution.scope.values[name].0.expr).collect();
            (branch, fields)
        };
        self.add_rules(built, operation, channel, branches.into_iter().map(with_event).collect());
        Ok(())
    }
}

fn named_operations(schemas: &[Declared], state: &Declared, names: &[String]) -> Outcome<Vec<Declared>> {
    let mut operations = Vec::<Declared>::new();
    for name in names {
        let schema = named(schemas, name.trim(), "--operations", codes::OPERATION)?;
        if operations.iter().all(|known| known.name != schema.name) {
            operations.push(as_operation(schema, &state.schema).unwrap_or_else(|| schema.clone()));
        }
    }
    Ok(operations)
}

fn no_state(schemas: &[Declared]) -> Diagnostic {
    if schemas.is_empty() {
        return Diagnostic::error(codes::STATE, "this document has no schemas, so it has no state")
            .hint("Z is read from the environments `schema`, `zed`, `axdef`, `gendef` and `syntax`");
    }
    Diagnostic::error(codes::STATE, "no schema has operations, so the state cannot be told")
        .hint("an operation includes `\\Delta S` or `\\Xi S`, and has only inputs and outputs besides")
        .hint("or name the state with `--state NAME`")
}
