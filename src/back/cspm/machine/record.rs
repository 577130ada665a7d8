//! Any machine, level by level, as functions over a record. A step under way keeps its outputs and
//! its error in the record, so that it settles before any of it is seen.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Written;
use super::layout::{Field, Record, tree};
use crate::back::cspm::Printer;
use crate::back::cspm::code::{Code, Item, Level};
use crate::back::cspm::expr::Drawn;
use crate::ir::{
    Block, Lifetime, Machine, MarkKind, Model, ProcedureId, Rule, ScopeId, Stmt, VariableId, walk,
};
use crate::source::Span;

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
}

/// The functions that finish a rule's work.
#[derive(Clone, Copy)]
struct Ending<'a> {
    reset: Option<&'a str>,
    settle: Option<&'a str>,
    announce: Option<&'a str>,
}
