//! Checks that a model is well typed and well scoped. A failure is our bug, never the user's.

mod typer;

use foldhash::HashSet;

pub use self::typer::Typer;
use super::{Action, Clause, Expr, ExprId, Field, FreeLocals, LocalId, Machine, Model, Offer, Operator};
use super::{
    Claim, ProcedureId, Process, ProcessId, Reading, Replicator, Rule, Stmt, Test, Type, VariableId,
};

/// What is wrong with a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(pub String);

impl Invalid {
    fn within(self, place: impl FnOnce() -> String) -> Invalid {
        Invalid(format!("in {}: {}", place(), self.0))
    }
}

/// A model that has passed validation.
#[derive(Clone, Debug)]
pub struct Valid(Model);

impl std::ops::Deref for Valid {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.0
    }
}

impl Valid {
    pub fn to_model(&self) -> Model {
        self.0.clone()
    }

    pub fn into_model(self) -> Model {
        self.0
    }
}

impl Model {
    pub fn validate(self) -> Result<Valid, Invalid> {
        Validator::new(&self).model()?;
        Ok(Valid(self))
    }

    /// In test builds, stops at the first pass that breaks a model.
    pub fn debug_validate(&self, pass: &str) {
        debug_assert_eq!(Validator::new(self).model(), Ok(()), "after the pass `{pass}`");
    }
}

type Checked = Result<(), Invalid>;

fn require(condition: bool, problem: impl FnOnce() -> String) -> Checked {
    if condition { Ok(()) } else { Err(Invalid(problem())) }
}

struct Validator<'m> {
    model: &'m Model,
    typer: Typer<'m>,
    free: FreeLocals,
    locals: Vec<LocalId>,
    /// The variables that may be read, and the expressions and procedures known to read only those.
    variables: HashSet<VariableId>,
    cleared: HashSet<ExprId>,
    called: HashSet<ProcedureId>,
    calling: Vec<ProcedureId>,
    may_probe: bool,
}

impl<'m> Validator<'m> {
    fn new(model: &'m Model) -> Self {
        let (free, locals, variables, cleared, called, calling) = Default::default();
        Validator {
            model,
            typer: Typer::new(model),
            free,
            locals,
            variables,
            cleared,
            called,
            calling,
            may_probe: false,
        }
    }

    fn model(&mut self) -> Checked {
        let model = self.model;
        for constant in model.constants.values() {
            self.expr(constant.value, &constant.ty)
                .map_err(|e| e.within(|| format!("constant {}", constant.name)))?;
        }
        for table in model.tables.values() {
            let fits = table.entries.iter().all(|entry| model.admits(&table.ty, entry));
            require(fits, || format!("table {} has an entry outside its type", table.name))?;
        }
        for function in model.functions.values() {
            self.locals.clone_from(&function.parameters);
            self.expr(function.body, &function.result)
                .map_err(|e| e.within(|| format!("function {}", function.name)))?;
        }
        for definition in model.definitions.values() {
            self.locals.clone_from(&definition.parameters);
            self.process(definition.body).map_err(|e| e.within(|| format!("process {}", definition.name)))?;
        }
        self.locals.clear();
        model
            .channels
            .values()
            .flat_map(|c| &c.fields)
            .try_for_each(|&field| self.expr(field, &Type::set(Type::Any)))?;
        self.process(model.system)?;
        for property in &model.properties {
            if let Claim::Assertion(assertion) = &property.claim {
                self.process(assertion.process)?;
                if let Test::Refines { specification, .. } = assertion.test {
                    self.process(specification)?;
                }
            }
        }
        for machine in model.machines.values() {
            self.machine(machine).map_err(|e| e.within(|| format!("machine {}", machine.name)))?;
        }
        self.variables =
            model.machines.values().flat_map(|machine| machine.variables.iter().copied()).collect();
        self.locals =
            model.machines.values().flat_map(|machine| machine.parameters.iter().copied()).collect();
        model.locations.values().try_for_each(|location| self.expr(location.active, &Type::Bool))?;
        self.may_probe = true;
        model.atoms().into_iter().try_for_each(|atom| self.expr(atom, &Type::Bool))
    }

    fn expr(&mut self, expr: ExprId, ty: &Type) -> Checked {
        self.typer.expect(expr, ty)?;
        let model = self.model;
        if let Some(&local) =
            self.free.of(&model.exprs, expr).iter().find(|local| !self.locals.contains(local))
        {
            return Err(Invalid(format!(
                "`{}` is not bound in `{}`",
                model.locals[local].name,
                model.show_expr(expr)
            )));
        }
        self.reads(expr)
    }

    fn reads(&mut self, expr: ExprId) -> Checked {
        let model = self.model;
        if !model.exprs[expr].is_plain() && !self.cleared.insert(expr) {
            return Ok(());
        }
        match &model.exprs[expr] {
            Expr::Variable(variable) => self.owns(*variable),
            Expr::Probe(_) if !self.may_probe => Err(Invalid("a probe stands outside a property".into())),
            other => other.children().into_iter().try_for_each(|child| self.reads(child)),
        }
    }

    fn owns(&self, variable: VariableId) -> Checked {
        require(self.variables.contains(&variable), || {
            format!("the variable `{}` is out of reach", self.model.variables[variable].name)
        })
    }

    /// Leaves the clauses' locals bound.
    fn clauses(&mut self, clauses: &[Clause]) -> Checked {
        for &clause in clauses {
            self.typer.clause(clause)?;
            self.expr(clause.expr(), &Type::Any)?;
            self.locals.extend(clause.local());
        }
        Ok(())
    }

    fn machine(&mut self, machine: &Machine) -> Checked {
        let model = self.model;
        self.variables = machine.variables.iter().copied().collect();
        self.cleared.clear();
        self.called.clear();
        for variable in machine.variables.iter().map(|&id| &model.variables[id]) {
            let fits = model.admits(&variable.ty, &variable.initial)
                && model.admits(variable.storage(), &variable.initial);
            require(fits, || format!("`{}` starts outside its type", variable.name))?;
        }
        require(machine.settle.iter().chain([&machine.start]).all(|rule| rule.event.is_none()), || {
            "a start or settle rule has an event".into()
        })?;
        for rule in machine.all_rules() {
            self.rule(rule, machine).map_err(|e| e.within(|| format!("rule {}", rule.name)))?;
        }
        self.locals.clone_from(&machine.parameters);
        for (when, reading) in machine.observables.iter().flat_map(|observable| &observable.cases) {
            self.expr(*when, &Type::Bool)?;
            match reading {
                Reading::Value { expr, ty } => self.expr(*expr, ty)?,
                Reading::Decimal { units, .. } => self.expr(*units, &Type::INT)?,
                Reading::Word(_) | Reading::Unknown(_) => {}
            }
        }
        self.expr(machine.finished, &Type::Bool)
    }

    fn rule(&mut self, rule: &Rule, machine: &Machine) -> Checked {
        self.locals.clone_from(&machine.parameters);
        self.clauses(&rule.clauses)?;
        rule.event.iter().try_for_each(|action| self.action(action))?;
        self.block(&rule.body, machine)
    }

    fn action(&mut self, action: &Action) -> Checked {
        let fields = self.typer.fields_of(action.channel)?;
        self.arguments(&action.fields, fields.iter())
    }

    fn arguments<'t>(&mut self, exprs: &[ExprId], types: impl ExactSizeIterator<Item = &'t Type>) -> Checked {
        self.typer.expect_each(exprs, types)?;
        exprs.iter().try_for_each(|&expr| self.expr(expr, &Type::Any))
    }

    fn block(&mut self, block: &[Stmt], machine: &Machine) -> Checked {
        let model = self.model;
        block.iter().try_for_each(|stmt| match stmt {
            Stmt::Assign { updates, .. } => {
                let mut seen = HashSet::default();
                let differ = updates.len() == 1 || updates.iter().all(|&(variable, _)| seen.insert(variable));
                require(differ, || "a variable is assigned twice at once".into())?;
                updates
                    .iter()
                    .try_for_each(|&(id, value)| self.owns(id).and(self.expr(value, &model.variables[id].ty)))
            }
            Stmt::Branch { arms, otherwise } => {
                arms.iter().try_for_each(|(when, arm)| {
                    self.expr(*when, &Type::Bool).and(self.block(arm, machine))
                })?;
                self.block(otherwise, machine)
            }
            Stmt::Choose(id) => {
                let variable = &model.variables[*id];
                require(variable.ty.is_finite(), || {
                    format!("`{}` is chosen from an infinite type", variable.name)
                })?;
                self.owns(*id)
            }
            Stmt::Output(action) => self.action(action),
            Stmt::Call(id) => {
                self.call(*id, machine).map_err(|e| e.within(|| model.procedures[*id].name.clone()))
            }
            Stmt::Fail(_) | Stmt::Mark(_) => Ok(()),
        })
    }

    fn call(&mut self, id: ProcedureId, machine: &Machine) -> Checked {
        require(!self.calling.contains(&id), || "a procedure calls itself".into())?;
        if self.called.insert(id) {
            let locals = std::mem::replace(&mut self.locals, machine.parameters.clone());
            self.calling.push(id);
            self.block(&self.model.procedures[id].body, machine)?;
            self.calling.pop();
            self.locals = locals;
        }
        Ok(())
    }

    fn process(&mut self, id: ProcessId) -> Checked {
        let model = self.model;
        let (events, pairs) = (Type::set(Type::Event), Type::set(Type::Tuple(vec![Type::Event; 2])));
        let types = |locals: &'m [LocalId]| locals.iter().map(|&local| &model.locals[local].ty);
        let bound = self.locals.len();
        let inner: Vec<ProcessId> = match &model.processes[id] {
            Process::Stop | Process::Skip | Process::Diverge => Vec::new(),
            Process::Chaos(set) | Process::Run(set) => self.expr(*set, &events).map(|()| Vec::new())?,
            Process::Prefix { offer, then, .. } => self.offer(offer).map(|()| vec![*then])?,
            Process::Guard { condition, then } => self.expr(*condition, &Type::Bool).map(|()| vec![*then])?,
            Process::If { condition, then, otherwise } => {
                self.expr(*condition, &Type::Bool).map(|()| vec![*then, *otherwise])?
            }
            Process::Let { local, value, body } => {
                self.clauses(&[Clause::Let { local: *local, value: *value }]).map(|()| vec![*body])?
            }
            Process::Binary { operator, left, right, .. } => {
                match *operator {
                    Operator::Interface(set) => self.expr(set, &events)?,
                    Operator::Alphabetised(left, right) => {
                        self.expr(left, &events).and(self.expr(right, &events))?
                    }
                    Operator::Linked(links) => self.expr(links, &pairs)?,
                    _ => {}
                }
                vec![*left, *right]
            }
            Process::Replicated { operator, clauses, body, .. } => {
                self.clauses(clauses)?;
                match *operator {
                    Replicator::Interface(set) | Replicator::Alphabetised(set) => self.expr(set, &events)?,
                    Replicator::Linked(links) => self.expr(links, &pairs)?,
                    _ => {}
                }
                vec![*body]
            }
            Process::Hide { process, events: set } => self.expr(*set, &events).map(|()| vec![*process])?,
            Process::Rename { process, pairs: set } => self.expr(*set, &pairs).map(|()| vec![*process])?,
            Process::Call { definition, arguments, .. } => self
                .arguments(arguments, types(&model.definitions[*definition].parameters))
                .map(|()| Vec::new())?,
            Process::Machine { machine, arguments } => {
                self.arguments(arguments, types(&model.machines[*machine].parameters)).map(|()| Vec::new())?
            }
            Process::Governed { control, interface, data } => {
                self.expr(*interface, &events).map(|()| vec![*control, *data])?
            }
        };
        inner.into_iter().try_for_each(|inner| self.process(inner))?;
        self.locals.truncate(bound);
        Ok(())
    }

    fn offer(&mut self, offer: &Offer) -> Checked {
        let (channel, fields) = match offer {
            Offer::Event(event) => return self.expr(*event, &Type::Event),
            Offer::Channel { channel, fields } => (*channel, fields),
        };
        let types = self.typer.fields_of(channel)?;
        require(types.len() == fields.len(), || {
            format!("a prefix on {} is incomplete", self.model.channels[channel].name)
        })?;
        for (field, ty) in fields.iter().zip(types) {
            match *field {
                Field::Output(value) => self.expr(value, &ty)?,
                Field::Input { local, from } => {
                    from.into_iter().try_for_each(|from| self.expr(from, &Type::set(ty.clone())))?;
                    self.locals.push(local);
                }
            }
        }
        Ok(())
    }
}
