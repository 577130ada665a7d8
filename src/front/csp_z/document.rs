//! A Z document with no CSP part: one machine, whose operations are its events.

use super::compiler::Compiler;
use super::errors::Outcome;
use super::form::Form;
use super::z::emit::solve::Setting;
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
        let operations = self.operations(&schemas, state, init, options)?;
        if options.operations.is_empty() {
            self.warn_of_strays(&schemas, state, init);
        }
        let machine = self.model.machine(&*state.name, state.span, Model::ROOT);
        let built = self.start_machine(machine, None, Scope::default(), Some(state), init, &operations)?;
        for operation in &operations {
            let added = self.add_operation(&built, operation).map_err(|error| {
                match error.code == codes::TOO_MANY.id || error.code == codes::INFINITE.id {
                    true => error
                        .label(operation.span, "in this operation")
                        .hint("or leave the operation out, by naming the others with `--operations`"),
                    false => error,
                }
            });
            self.report(added);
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

    /// A schema that changes some of the state and is used nowhere was surely meant to happen.
    fn warn_of_strays(&mut self, schemas: &[Declared], state: &Declared, init: Option<&Declared>) {
        for schema in schemas
            .iter()
            .filter(|schema| !schema.operates_on(state) && init.is_none_or(|init| init.name != schema.name))
        {
            let has = |name: &str| schema.schema.components.contains_key(name);
            let changes = state.schema.components.keys().any(|name| has(name) && has(&format!("{name}'")));
            if changes && !schema.name.contains(' ') && !self.is_part_of(schema, schemas) {
                let message = format!(
                    "`{}` is not an event, since it is not an operation on `{}`",
                    schema.name, state.name
                );
                let warning = Diagnostic::warning(codes::OPERATION, message).label(schema.span, "left out");
                let warning = warning.hint(
                    "an operation has the whole state before and after, and only inputs and outputs besides",
                );
                self.diagnostics
                    .push(warning.hint("one that `--operations` names keeps the rest of the state as it is"));
            }
        }
    }

    /// Those that the user names; or else all that no other operation is built from.
    fn operations(
        &mut self,
        schemas: &[Declared],
        state: &Declared,
        init: Option<&Declared>,
        options: &Options,
    ) -> Outcome<Vec<Declared>> {
        let shaped = schemas
            .iter()
            .filter(|schema| schema.operates_on(state) && init.is_none_or(|init| init.name != schema.name));
        let shaped: Vec<&Declared> = shaped.collect();
        let chosen: Vec<&Declared> = match &options.operations[..] {
            [] => shaped
                .iter()
                .copied()
                .filter(|schema| !self.is_part_of(schema, shaped.iter().copied()))
                .collect(),
            names => names
                .iter()
                .map(|name| named(schemas, name, "--operations", codes::OPERATION))
                .collect::<Outcome<_>>()?,
        };
        let names = |schemas: &mut dyn Iterator<Item = &&Declared>| {
            schemas.map(|schema| &*schema.name).collect::<Vec<_>>().join(", ")
        };
        let start = init.map_or(String::new(), |init| format!(", and it starts as {} says", init.name));
        let notes = &mut self.model.about.notes;
        notes.push(format!("The state is {}{start}.", state.name));
        let left_out =
            names(&mut shaped.iter().filter(|schema| chosen.iter().all(|chosen| chosen.name != schema.name)));
        if !left_out.is_empty() && options.operations.is_empty() {
            notes.push(format!(
                "These are parts of other operations, and not events (see --operations): {left_out}."
            ));
        }
        let unique: indexmap::IndexMap<_, _> =
            chosen.into_iter().map(|schema| (schema.name.clone(), schema.clone())).collect();
        Ok(unique.into_values().collect())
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

fn no_state(schemas: &[Declared]) -> Diagnostic {
    if schemas.is_empty() {
        return Diagnostic::error(codes::STATE, "this document has no schemas, so it has no state")
            .hint("Z is read from the environments `schema`, `zed`, `axdef`, `gendef` and `syntax`");
    }
    Diagnostic::error(codes::STATE, "no schema has operations, so the state cannot be told")
        .hint("an operation includes `\\Delta S` or `\\Xi S`, and has only inputs and outputs besides")
        .hint("or name the state with `--state NAME`")
}
