//! Machines. Each becomes `Init`, the set of its initial states; `com(state)`, the set of its steps
//! as pairs of an event and a next state; and a process that runs them.
//!
//! A plain machine is written as [`relation`]s over a tuple. One with levels, procedures, outputs or
//! settling is written as functions over a [`record`].

mod block;
mod layout;
mod record;
mod relation;

use std::rc::Rc;

use foldhash::HashMap;

use super::Printer;
use super::code::{Code, Item, Level};
use super::process::hide;
use crate::ir::{Block, ExprId, MachineId, MarkId, MarkKind, Rule, VariableId};

/// How expressions read the state.
#[derive(Clone, Default)]
pub(super) struct View {
    /// Each variable's value, where the state is taken apart.
    values: HashMap<VariableId, Code>,
    record: Option<Rc<layout::Record>>,
    state: Option<Code>,
    /// The functions that tell whether a state has no step, and whether it has finished.
    pub stops: Option<(String, Option<String>)>,
}

impl View {
    pub fn of(values: impl IntoIterator<Item = (VariableId, Code)>) -> View {
        View { values: values.into_iter().collect(), ..View::default() }
    }

    fn state(&self) -> Code {
        self.state.clone().unwrap_or_else(|| "_".into())
    }

    pub fn read(&self, variable: VariableId) -> Code {
        match &self.record {
            Some(record) => record.read(variable, self.state()),
            None => self.values[&variable].clone(),
        }
    }

    /// `end` if `finished`, and else `deadlock`.
    pub fn has_stopped(&self, finished: bool) -> Code {
        let Some((stuck, has_finished)) = &self.stops else { return "false".into() };
        let stuck = Code::call(stuck, [self.state()]);
        match has_finished.as_ref().map(|name| Code::call(name, [self.state()])) {
            None if finished => "false".into(),
            None => stuck,
            Some(done) => Code::all(vec![stuck, if finished { done } else { done.negated() }]),
        }
    }
}

/// The names of what has been written of a machine.
pub(super) struct Written {
    id: MachineId,
    prefix: &'static str,
    pub init: String,
    pub com: String,
    /// Pairs of an event and the error that it leads to; a record holds its error itself.
    fails: Option<String>,
    /// The errors of the start; likewise.
    init_fails: Option<String>,
    pub finished: Option<String>,
    record: Option<Rc<layout::Record>>,
    has_internal_steps: bool,
}

impl Printer<'_> {
    /// The names of what it defines start with `prefix`, and stay bound.
    pub(super) fn machine(&mut self, id: MachineId, prefix: &'static str, items: &mut Vec<Item>) -> Written {
        let machine = &self.model.machines[id];
        let mut written = Written {
            id,
            prefix,
            init: self.names.bind(&format!("{prefix}Init")),
            com: self.names.bind(&format!("{prefix}com")),
            fails: None,
            init_fails: None,
            finished: None,
            record: None,
            has_internal_steps: machine.rules.iter().any(|rule| self.is_internal(rule, id)),
        };
        if relation::suits(self.model, machine) {
            self.relations(&mut written, items);
        } else {
            self.record(&mut written, items);
        }
        if self.model.exprs.as_bool(machine.finished) != Some(false) {
            let name = self.names.bind(&format!("{prefix}finished"));
            items.push(self.of_state(&written, &name, [], |this| this.expr(machine.finished)));
            written.finished = Some(name);
        }
        written
    }

    /// `name(state, more) = body`, where the body may read the variables.
    pub(super) fn of_state<const N: usize>(
        &mut self,
        written: &Written,
        name: &str,
        more: [Code; N],
        body: impl FnOnce(&mut Self) -> Code,
    ) -> Item {
        self.scoped(|this| {
            let state = match written.record {
                Some(_) => this.names.bind("s").into(),
                None => this.take_apart(written.id),
            };
            (this.view.record, this.view.state) = (written.record.clone(), Some(state.clone()));
            Item::define(name, std::iter::once(state).chain(more), body(this))
        })
    }

    /// A probed copy shows its hidden events: nothing runs beside it.
    fn is_internal(&self, rule: &Rule, machine: MachineId) -> bool {
        let is_copy = self.plan.probed == Some(machine) && self.model.sole_machine().is_none();
        rule.event.is_none() || (rule.hidden && !is_copy)
    }

    pub(super) fn internal(&mut self) -> String {
        self.own_event("internal", "A step with no event of its own.")
    }

    fn event(&mut self, rule: &Rule, machine: MachineId) -> Code {
        match &rule.event {
            Some(action) if !self.is_internal(rule, machine) => {
                let fields = self.exprs(&action.fields);
                Code::dotted(&self.names.channels[&action.channel], fields)
            }
            _ => self.internal().into(),
        }
    }

    fn rule_name(&mut self, written: &Written, kind: &str, rule: &Rule) -> String {
        let name = rule.name.strip_prefix("com_").unwrap_or(&rule.name);
        self.names.bind(&format!("{}{kind}_{name}", written.prefix))
    }

    /// The comment for a mark, if it has one.
    fn note(&self, mark: MarkId) -> Option<String> {
        let mark = &self.model.marks[mark];
        matches!(mark.kind, MarkKind::Transition { .. } | MarkKind::Guess { .. }).then(|| mark.label.clone())
    }

    /// `name(state)`, the union of each of the functions at that state.
    fn gather(&mut self, name: &str, functions: &[String]) -> Item {
        let [state] = self.names.brief(["state"]).map(Code::from);
        let sets = functions.iter().map(|function| Code::call(function, [state.clone()])).collect();
        Item::define(name, [state], Code::union(sets))
    }

    /// Whether a state has no step, not even to an error.
    pub(super) fn is_stuck(&self, written: &Written, state: &str) -> Code {
        let none = |steps: &String| Code::call("empty", [Code::call(steps, [state.into()])]);
        Code::all(std::iter::once(&written.com).chain(&written.fails).map(none).collect())
    }

    /// Defines the process `name`, which runs the machine.
    pub(super) fn machine_process(&mut self, written: &Written, name: &str, items: &mut Vec<Item>) {
        let running = self.names.bind(&format!("{}Z", written.prefix));
        let arrived = self.arrival(written, &running, items).unwrap_or_else(|| running.clone());
        let [state, event, next] = self.names.brief(["state", "event", "next"]);
        let steps = |set: &str, then: &str| {
            let pair =
                Code::generator(format!("({event}, {next})").into(), ":", Code::call(set, [(&state).into()]));
            Code::replicated(
                "[]",
                vec![pair],
                Code::prefixed((&event).into(), "->", Code::call(then, [(&next).into()])),
            )
        };
        let mut choices = vec![steps(&written.com, &arrived)];
        choices.extend(written.fails.as_ref().map(|fails| steps(fails, &self.failed())));
        let mut body = Code::composed("[]", choices);
        if let Some(finished) = &written.finished {
            let has_ended =
                Code::all(vec![Code::call(finished, [(&state).into()]), self.is_stuck(written, &state)]);
            body = Code::if_else(has_ended, "SKIP".into(), body);
        }
        items.push(Item::define(&running, [(&state).into()], body));
        let mut start = self.any_start(written, &state, Code::call(&arrived, [(&state).into()]));
        if let Some(errors) = &written.init_fails {
            let error = Code::generator((&event).into(), ":", errors.into());
            let failure = Code::replicated("[]", vec![error], Code::call(&self.failed(), [event.into()]));
            start = Code::if_else(Code::call("empty", [errors.into()]), start, failure);
        }
        if written.has_internal_steps {
            start = hide(start, Code::set([self.internal().into()]));
        }
        items.push(Item::define(name, [], start));
    }

    /// `|~|` over the initial states, which is an error if there are none.
    fn any_start(&self, written: &Written, state: &str, body: Code) -> Code {
        let init = Code::from(&written.init);
        let choice = Code::replicated("|~|", vec![Code::generator(state.into(), ":", init.clone())], body);
        if self.model.machines[written.id].start.clauses.is_empty() && written.init_fails.is_none() {
            return choice;
        }
        Code::if_else(Code::call("empty", [init]), "STOP".into(), choice)
    }

    /// `probed_steps(state)` and `probed_starts`: the steps and starts that do not fail, without
    /// their outputs. A state with no step repeats.
    pub(super) fn probed_steps(
        &mut self,
        written: &Written,
        stuck: &str,
        repeat: &Block,
        items: &mut Vec<Item>,
    ) -> [String; 2] {
        let (steps, internal) = (self.names.bind("probed_steps"), self.internal());
        let [state, event, next] = self.names.brief(["state", "event", "next"]);
        let (mut starts, mut taken) = (written.init.clone(), Code::call(&written.com, [(&state).into()]));
        if let Some(record) = &written.record
            && let Some((quiet, tests)) = record.quiet((&next).into())
        {
            let drawn =
                |pattern: Code, from| [vec![Code::generator(pattern, "<-", from)], tests.clone()].concat();
            starts = self.names.bind("probed_starts");
            items.push(Item::define(
                &starts,
                [],
                Code::set_of(quiet.clone(), drawn((&next).into(), (&written.init).into())),
            ));
            taken = Code::set_of(
                Code::tuple(vec![(&event).into(), quiet]),
                drawn(format!("({event}, {next})").into(), taken),
            );
        }
        let mut repeated = Code::from(&state);
        if !repeat.is_empty() {
            let name = self.names.bind("repeated");
            items.push(self.of_state(written, &name, [], |this| match written.record.clone() {
                Some(record) => this.block(&record, repeat, this.view.state()),
                None => this.after(written.id, repeat),
            }));
            repeated = Code::call(&name, [repeated]);
        }
        let repeat = Code::set([Code::tuple(vec![internal.into(), repeated])]);
        let body = Code::if_else(Code::call(stuck, [(&state).into()]), repeat, taken);
        items.push(Item::define(&steps, [state.into()], body));
        [starts, steps]
    }

    /// An atom with the truth value given.
    pub(super) fn literal(&mut self, atom: ExprId, positive: bool) -> Code {
        let atom = self.expr(atom);
        if positive { atom } else { atom.negated() }.at_least(Level::Or)
    }
}
