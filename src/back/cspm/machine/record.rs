//! Any machine, level by level: a state is a record, and statements are functions from a state to a
//! state or, where they choose, to a set of states. A step under way keeps its outputs and its error
//! in the record, so that it settles before any of it is seen.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Written;
use crate::back::cspm::Printer;
use crate::back::cspm::code::{Code, Item, Level};
use crate::back::cspm::expr::Drawn;
use crate::ir::{
    Block, Expr, Lifetime, Machine, MarkKind, Model, ProcedureId, Rule, ScopeId, Stmt, VariableId, walk,
};
use crate::source::Span;

/// A record is a tree of tuples this wide, so that its accessors stay short.
const WIDTH: usize = 8;

/// How many updates are written within each other before one gets a name.
const MAX_NESTED: usize = 4;

struct Field {
    get: String,
    set: String,
}

impl Field {
    fn read(&self, state: Code) -> Code {
        Code::call(&self.get, [state])
    }

    fn write(&self, state: Code, value: Code) -> Code {
        Code::call(&self.set, [state, value])
    }

    fn is_empty(&self, state: Code) -> Code {
        Code::call("null", [self.read(state)])
    }
}

#[derive(Clone, Copy, Default)]
struct Effects {
    chooses: bool,
    fails: bool,
    outputs: bool,
}

pub(in crate::back::cspm) struct Record {
    variables: IndexMap<VariableId, Field>,
    /// The outputs that have yet to be seen.
    sent: Option<Field>,
    /// Empty, or the one error.
    error: Option<Field>,
    procedures: HashMap<ProcedureId, (String, Effects)>,
}

impl Record {
    pub fn read(&self, variable: VariableId, state: Code) -> Code {
        self.variables[&variable].read(state)
    }

    /// The state without its outputs, and the test that it is no error, if either can differ.
    pub fn quiet(&self, state: Code) -> Option<(Code, Vec<Code>)> {
        self.sent.as_ref().or(self.error.as_ref())?;
        let tests = self.error.iter().map(|error| error.is_empty(state.clone())).collect();
        Some((self.sent.iter().fold(state, |state, sent| sent.write(state, Code::seq([]))), tests))
    }

    fn effects(&self, block: &[Stmt]) -> Effects {
        let mut all = Effects::default();
        walk(block, &mut |stmt| {
            let own = match stmt {
                Stmt::Call(procedure) => self.procedures[procedure].1,
                _ => Effects {
                    chooses: matches!(stmt, Stmt::Choose(_)),
                    fails: matches!(stmt, Stmt::Fail(_)),
                    outputs: matches!(stmt, Stmt::Output(_)),
                },
            };
            all = Effects {
                chooses: all.chooses | own.chooses,
                fails: all.fails | own.fails,
                outputs: all.outputs | own.outputs,
            };
        });
        all
    }
}

/// The procedures that a machine calls, each after those that it calls.
fn procedures(model: &Model, machine: &Machine, repeat: &Block) -> Vec<ProcedureId> {
    let mut found = std::collections::BTreeSet::new();
    let mut pending: Vec<&Block> = machine.all_rules().map(|rule| &rule.body).chain([repeat]).collect();
    while let Some(block) = pending.pop() {
        walk(block, &mut |stmt| {
            if let Stmt::Call(id) = *stmt
                && found.insert(id)
            {
                pending.push(&model.procedures[id].body);
            }
        });
    }
    found.into_iter().collect()
}

/// The tree of tuples over `count` fields, with `leaf` at `index` and `other` for each subtree beside it.
fn pattern(count: usize, index: usize, leaf: &str, other: &mut impl FnMut() -> String) -> String {
    if count == 1 {
        return leaf.to_owned();
    }
    let size = subtree(count);
    let part = |position: usize| match position == index / size {
        true => pattern(size.min(count - position * size), index % size, leaf, other),
        false => other(),
    };
    format!("({})", (0..count.div_ceil(size)).map(part).collect::<Vec<_>>().join(", "))
}

fn subtree(count: usize) -> usize {
    std::iter::successors(Some(1), |size| Some(size * WIDTH)).find(|size| size * WIDTH >= count).unwrap_or(1)
}

fn tree(fields: &[Code]) -> Code {
    match fields {
        [] | [_] => Code::tuple(fields.to_vec()),
        _ => Code::tuple(fields.chunks(subtree(fields.len())).map(tree).collect()),
    }
}

/// The level of a rule's transitions, if they have the same one, and else its own.
fn level_of(model: &Model, rule: &Rule) -> ScopeId {
    let mut scopes = Vec::new();
    walk(&rule.body, &mut |stmt| {
        if let Stmt::Mark(mark) = *stmt
            && let MarkKind::Transition { .. } = model.marks[mark].kind
        {
            scopes.push(model.marks[mark].scope);
        }
    });
    scopes.dedup();
    if let [only] = scopes[..] { only } else { rule.scope }
}

fn is_failure(block: &Block) -> bool {
    matches!(block[..], [Stmt::Fail(_)])
}

impl Printer<'_> {
    pub(super) fn record(&mut self, written: &mut Written, items: &mut Vec<Item>) {
        let model = self.model;
        let machine = &model.machines[written.id];
        let called = procedures(model, machine, &self.plan.repeat);
        let record = Rc::new(self.lay_out(written, &called));
        written.record = Some(record.clone());
        let prefix = written.prefix;
        let [blank, end_rule, end_step, settle] = ["Blank", "end_rule", "end_step", "settle"]
            .map(|name| self.names.bind(&format!("{prefix}{name}")));

        let mut fields: Vec<Code> =
            record.variables.keys().map(|&id| self.value(&model.variables[id].initial)).collect();
        fields.extend(record.sent.iter().chain(&record.error).map(|_| Code::seq([])));
        items.push(Item::comment(
            "A state before the start. Each field has a function to read it, and one to set it.",
        ));
        items.push(Item::define(&blank, [], tree(&fields)));
        let mut levels = BTreeMap::<ScopeId, Vec<Item>>::new();
        let scopes = record.variables.keys().map(|&id| Some(model.variables[id].scope)).chain([None; 2]);
        for (index, (field, scope)) in
            record.variables.values().chain(&record.sent).chain(&record.error).zip(scopes).enumerate()
        {
            let accessors = self.accessors_of(field, index, fields.len());
            scope.map_or(&mut *items, |scope| levels.entry(scope).or_default()).extend(accessors);
        }
        for &id in &called {
            let procedure = &model.procedures[id];
            let item = self.of_state(written, &record.procedures[&id].0, [], |this| {
                this.block(&record, &procedure.body, this.view.state())
            });
            levels.entry(procedure.scope).or_default().push(item);
        }

        // Temporaries are reset by one function at the end of a rule, and one at the end of a step.
        let settles = !machine.settle.is_empty();
        let mut whole = vec![Item::Gap, Item::comment("The steps of the whole")];
        let mut reset = |this: &mut Self, name: String, lifetimes: &[Lifetime]| {
            let ends = |id: &&VariableId| lifetimes.contains(&model.variables[**id].lifetime);
            let ending: Vec<VariableId> = record.variables.keys().filter(ends).copied().collect();
            whole.push((!ending.is_empty()).then(|| {
                this.of_state(written, &name, [], |this| {
                    let values =
                        ending.iter().map(|&id| (id, this.value(&model.variables[id].initial))).collect();
                    this.update(&record, this.view.state(), values)
                })
            })?);
            Some(name)
        };
        let end_rule = reset(
            self,
            end_rule,
            if settles { &[Lifetime::Rule] } else { &[Lifetime::Rule, Lifetime::Step] },
        );
        let end_step = reset(self, end_step, if settles { &[Lifetime::Step] } else { &[] });
        let ending =
            Ending { reset: end_rule.as_deref(), settle: settles.then_some(&settle[..]), announce: None };

        let mut microsteps = Vec::new();
        for rule in &machine.settle {
            let name = self.rule_name(written, "settle", rule);
            let ending = Ending { settle: None, ..ending };
            levels.entry(level_of(model, rule)).or_default().push(self.of_state(
                written,
                &name,
                [],
                |this| this.apply(&record, rule, None, ending),
            ));
            microsteps.push(name);
        }
        if settles {
            self.settling(written, &record, &settle, &microsteps, end_step.as_deref(), &mut whole);
        }
        let announce = self.announce(written, &record, &mut whole);
        let mut steps = Vec::new();
        for rule in &machine.rules {
            let name = self.rule_name(written, "com", rule);
            let ending = Ending { announce: announce.as_deref().filter(|_| rule.event.is_none()), ..ending };
            let item =
                self.of_state(written, &name, [], |this| this.apply(&record, rule, Some(written), ending));
            levels.entry(level_of(model, rule)).or_default().push(item);
            steps.push(name);
        }
        (self.view.record, self.view.state) = (Some(record.clone()), Some(blank.into()));
        whole.push(Item::define(
            &written.init,
            [],
            self.scoped(|this| this.apply(&record, &machine.start, None, ending)),
        ));
        whole.push(self.gather(&written.com, &steps));
        for (scope, level) in levels {
            let scope = &model.scopes[scope];
            let within = scope
                .parent
                .map_or(String::new(), |parent| format!(", within {}", model.scopes[parent].name));
            items.extend([Item::Gap, Item::comment(format!("Level {}{within}", scope.name))]);
            items.extend(level);
        }
        items.extend(whole);
    }

    fn lay_out(&mut self, written: &Written, called: &[ProcedureId]) -> Record {
        let model = self.model;
        let machine = &model.machines[written.id];
        let mut variables = machine.variables.clone();
        variables.sort_by_key(|&id| model.variables[id].scope);
        let variables =
            variables.into_iter().map(|id| (id, self.new_field(&model.variables[id].name))).collect();
        let mut record = Record { variables, sent: None, error: None, procedures: HashMap::default() };
        for &id in called {
            let effects = record.effects(&model.procedures[id].body);
            record.procedures.insert(id, (self.names.bind(&model.procedures[id].name), effects));
        }
        let effects: Vec<Effects> = machine.all_rules().map(|rule| record.effects(&rule.body)).collect();
        let may_loop = !machine.settle.is_empty() && !self.plan.always_settles;
        record.sent = effects.iter().any(|effects| effects.outputs).then(|| self.new_field("outputs"));
        record.error =
            (may_loop || effects.iter().any(|effects| effects.fails)).then(|| self.new_field("errors"));
        record
    }

    fn new_field(&mut self, name: &str) -> Field {
        let get = if self.names.is_constant(name) { format!("get_{name}") } else { name.to_owned() };
        Field { get: self.names.bind(&get), set: self.names.bind(&format!("set_{name}")) }
    }

    fn accessors_of(&mut self, field: &Field, index: usize, count: usize) -> [Item; 2] {
        self.scoped(|this| {
            let value = this.names.bind("v");
            let read = pattern(count, index, &value, &mut || "_".to_owned());
            let mut others = Vec::new();
            let before = pattern(count, index, "_", &mut || others.push_mut(this.names.bind("f")).clone());
            let mut others = others.into_iter();
            let after = pattern(count, index, &value, &mut || others.next().unwrap_or_default());
            [
                Item::define(&field.get, [read.into()], (&value).into()),
                Item::define(&field.set, [before.into(), value.into()], after.into()),
            ]
        })
    }

    /// Applies settle rules to a whole set of states at a time, until none applies.
    fn settling(
        &mut self,
        written: &Written,
        record: &Record,
        settle: &str,
        rules: &[String],
        reset: Option<&str>,
        items: &mut Vec<Item>,
    ) {
        let [microsteps, from] =
            ["microsteps", "settle_from"].map(|name| self.names.bind(&format!("{}{name}", written.prefix)));
        items.push(self.gather(&microsteps, rules));
        let [s, states, fuel, moves, next, stable, rest] =
            self.names.brief(["s", "states", "fuel", "moves", "next", "stable", "rest"]);
        let ended = reset.map_or(s.clone(), |reset| format!("{reset}({s})"));
        let step = match &record.error {
            Some(error) => format!("if null({}({s})) then {microsteps}({s}) else {{}}", error.get),
            None => format!("{microsteps}({s})"),
        };
        let text = |text: String| Code::Text(Level::Atom, text);
        let parts = vec![
            Item::define(&moves, [], text(format!("{{({s}, {step}) | {s} <- {states}}}"))),
            Item::define(&stable, [], text(format!("{{{ended} | ({s}, {next}) <- {moves}, empty({next})}}"))),
            Item::define(&rest, [], text(format!("Union({{{next} | (_, {next}) <- {moves}}})"))),
        ];
        let mut arms = vec![(text(format!("empty({rest})")), Code::from(&stable))];
        let (mut parameters, mut again) = (vec![Code::from(&states)], format!("{settle}({rest})"));
        let mut name = settle;
        if let Some(error) = record.error.as_ref().filter(|_| !self.plan.always_settles) {
            let (limit, site) = self.model.settling_limit(Span::NONE);
            let failed = error.write((&s).into(), Code::seq([self.error_event(&site)]));
            let failed = Code::set_of(failed, vec![text(format!("{s} <- {rest}"))]);
            arms.push((text(format!("{fuel} == 0")), Code::union(vec![(&stable).into(), failed])));
            items.push(Item::define(settle, parameters.clone(), text(format!("{from}({states}, {limit})"))));
            parameters.push((&fuel).into());
            (name, again) = (&from, format!("{from}({rest}, {fuel} - 1)"));
        }
        items.push(Item::define(
            name,
            parameters,
            Code::let_in(parts, Code::cases(arms, text(format!("union({stable}, {again})")))),
        ));
    }

    /// The function that gives a step with no event its first output for one.
    fn announce(&mut self, written: &Written, record: &Record, items: &mut Vec<Item>) -> Option<String> {
        let Field { get, set } = record.sent.as_ref()?;
        self.model.machines[written.id].rules.iter().find(|rule| rule.event.is_none())?;
        let (name, internal, [s]) = (self.names.bind("announced"), self.internal(), self.names.brief(["s"]));
        let first = format!("(head({get}({s})), {set}({s}, tail({get}({s}))))");
        let body = Code::if_else(
            format!("null({get}({s}))").into(),
            format!("({internal}, {s})").into(),
            first.into(),
        );
        items.push(Item::define(&name, [s.into()], body));
        Some(name)
    }

    /// The process that shows a step's outputs or its error, and then runs on; if one is needed.
    pub(super) fn arrival(
        &mut self,
        written: &Written,
        running: &str,
        items: &mut Vec<Item>,
    ) -> Option<String> {
        let record = written.record.as_ref()?;
        record.sent.as_ref().or(record.error.as_ref())?;
        let (name, [s]) =
            (self.names.bind(&format!("{}Arrive", written.prefix)), self.names.brief(["s"]).map(Code::from));
        let first = |field: &Field| Code::call("head", [field.read(s.clone())]);
        let mut arms = Vec::new();
        if let Some(error) = &record.error {
            arms.push((error.is_empty(s.clone()).negated(), Code::call(&self.failed(), [first(error)])));
        }
        if let Some(sent) = &record.sent {
            let rest = sent.write(s.clone(), Code::call("tail", [sent.read(s.clone())]));
            arms.push((
                sent.is_empty(s.clone()).negated(),
                Code::prefixed(first(sent), "->", Code::call(&name, [rest])),
            ));
        }
        items.push(Item::define(&name, [s.clone()], Code::cases(arms, Code::call(running, [s]))));
        Some(name)
    }

    /// The set of states that a rule leads to, each paired with its event if the rule is a `step`.
    fn apply(&mut self, record: &Record, rule: &Rule, step: Option<&Written>, ending: Ending<'_>) -> Code {
        let state = self.view.state();
        let mut statements = self.statements(&rule.clauses, Drawn::Sets, "<-");
        let event = step.map(|written| self.event(rule, written.id));
        let (notes, mut next) = match self.block(record, &rule.body, state) {
            Code::Noted(notes, next) => (notes, *next),
            next => (Vec::new(), next),
        };
        let draw = |this: &mut Self, from: Code, statements: &mut Vec<Code>| {
            let name = Code::from(this.names.bind("next"));
            statements.push(Code::generator(name.clone(), "<-", from));
            name
        };
        if record.effects(&rule.body).chooses {
            next = draw(self, next, &mut statements);
        } else if next.is_open() && ending.settle.is_none() {
            // A long body reads better after its guard.
            next = draw(self, Code::set([next]), &mut statements);
        }
        if let Some(reset) = ending.reset {
            next = Code::call(reset, [next]);
        }
        if let Some(settle) = ending.settle {
            next = draw(self, Code::call(settle, [Code::set([next])]), &mut statements);
        }
        let member = match ending.announce {
            Some(announce) => Code::call(announce, [next]),
            None => Code::tuple(event.into_iter().chain([next]).collect()),
        };
        Code::set_of(member, statements).noted(notes)
    }

    /// The state after a block, or the set of them if it chooses. `state` is one word.
    pub(super) fn block(&mut self, record: &Record, block: &[Stmt], state: Code) -> Code {
        self.scoped(|this| {
            let (mut notes, mut stages) = (Vec::new(), Vec::new());
            let (mut current, mut before, mut nested) = (state, Effects::default(), 0);
            // Whether `current` is a set.
            let mut is_many = false;
            for stmt in this.merged(block, &mut notes) {
                let effects = record.effects(std::slice::from_ref(&stmt));
                if is_many
                    || (!current.is_word()
                        && (before.fails
                            || current.is_open()
                            || nested == MAX_NESTED
                            || !this.reads_once(&stmt)))
                {
                    let name = Code::from(this.names.bind("s"));
                    stages.push((name.clone(), std::mem::replace(&mut current, name), is_many));
                    nested = 0;
                }
                let done = this.statement(record, &stmt, current.clone());
                current = match record.error.as_ref().filter(|_| before.fails) {
                    Some(error) => {
                        Code::if_else(error.is_empty(current.clone()), done, lifted(current, effects.chooses))
                    }
                    None => done,
                };
                (is_many, nested) = (effects.chooses, nested + 1);
                before.fails |= effects.fails;
            }
            if !stages.iter().any(|&(_, _, is_many)| is_many) {
                let items =
                    stages.into_iter().map(|(name, value, _)| Item::Define(name, value)).collect::<Vec<_>>();
                return if items.is_empty() { current } else { Code::Let(items, current.into()) }
                    .noted(notes);
            }
            let stage = |(name, value, is_many): (Code, Code, bool)| {
                Code::generator(name, "<-", lifted(value, !is_many))
            };
            let statements = stages.into_iter().map(stage).collect();
            let results = Code::set_of(current, statements);
            if is_many { Code::call("Union", [results]) } else { results }.noted(notes)
        })
    }

    /// The statements that do something, with each check joined to the statement that it guards.
    fn merged(&self, block: &[Stmt], notes: &mut Vec<String>) -> Vec<Stmt> {
        let mut merged: Vec<Stmt> = Vec::new();
        for stmt in block {
            match (stmt, merged.last_mut()) {
                (Stmt::Mark(mark), _) => notes.extend(self.note(*mark)),
                (_, Some(Stmt::Branch { arms, otherwise }))
                    if otherwise.is_empty() && arms.iter().all(|(_, arm)| is_failure(arm)) =>
                {
                    otherwise.push(stmt.clone());
                }
                _ => merged.push(stmt.clone()),
            }
        }
        merged
    }

    /// Whether the statement's code names the state only once.
    fn reads_once(&self, stmt: &Stmt) -> bool {
        let exprs = &self.model.exprs;
        match stmt {
            Stmt::Call(_) | Stmt::Fail(_) => true,
            Stmt::Assign { .. } => {
                exprs.reachable(stmt.exprs()).into_iter().all(|id| !matches!(exprs[id], Expr::Variable(_)))
            }
            _ => false,
        }
    }

    fn statement(&mut self, record: &Record, stmt: &Stmt, state: Code) -> Code {
        let model = self.model;
        self.view.state = Some(state.clone());
        match stmt {
            Stmt::Assign { updates, .. } => {
                let values = updates.iter().map(|&(variable, value)| (variable, self.expr(value))).collect();
                self.update(record, state, values)
            }
            Stmt::Branch { arms, otherwise } => {
                let chooses = record.effects(std::slice::from_ref(stmt)).chooses;
                let conditions: Vec<Code> = arms.iter().map(|&(condition, _)| self.expr(condition)).collect();
                let mut arm = |arm: &Block| {
                    lifted(self.block(record, arm, state.clone()), chooses && !record.effects(arm).chooses)
                };
                let taken = conditions.into_iter().zip(arms.iter().map(|(_, block)| arm(block))).collect();
                Code::cases(taken, arm(otherwise))
            }
            Stmt::Choose(variable) => {
                let (values, [value]) =
                    (self.values(&model.variables[*variable].ty), self.names.brief(["v"]).map(Code::from));
                Code::set_of(
                    record.variables[variable].write(state, value.clone()),
                    vec![Code::generator(value, "<-", values)],
                )
            }
            Stmt::Output(action) if let Some(sent) = &record.sent => {
                let fields = self.exprs(&action.fields);
                let event = Code::seq([Code::dotted(&self.names.channels[&action.channel], fields)]);
                sent.write(state.clone(), Code::infix(Level::Concat, "^", vec![sent.read(state), event]))
            }
            Stmt::Fail(error) if let Some(field) = &record.error => {
                field.write(state, Code::seq([self.error_event(&model.errors[*error])]))
            }
            Stmt::Call(procedure) => Code::call(&record.procedures[procedure].0, [state]),
            Stmt::Output(_) | Stmt::Fail(_) | Stmt::Mark(_) => state,
        }
    }

    fn update(&mut self, record: &Record, mut state: Code, values: Vec<(VariableId, Code)>) -> Code {
        self.scoped(|this| {
            let mut items = Vec::new();
            for (count, (variable, value)) in values.into_iter().enumerate() {
                if count > 0 && count.is_multiple_of(MAX_NESTED) {
                    let name = Code::from(this.names.bind("partly"));
                    items.push(Item::Define(name.clone(), std::mem::replace(&mut state, name)));
                }
                state = record.variables[&variable].write(state, value);
            }
            Code::let_in(items, state)
        })
    }
}

/// The functions that finish a rule's work.
#[derive(Clone, Copy)]
struct Ending<'a> {
    reset: Option<&'a str>,
    settle: Option<&'a str>,
    announce: Option<&'a str>,
}

/// A state, as a set of one if `wanted`.
fn lifted(state: Code, wanted: bool) -> Code {
    if wanted { Code::set([state]) } else { state }
}
