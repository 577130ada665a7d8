//! `<invoke>`: a child chart is a session of its own, which starts as its parent's macrostep ends.

use super::actions::Site;
use super::timers::Timer;
use super::{Compiler, Piece};
use crate::front::chart::data::causes::Reason;
use crate::front::chart::data::events::{Message, Origin, Trigger};
use crate::front::chart::data::{Evaluation, Place, Purpose, Setting};
use crate::front::chart::script::ast::Excerpt;
use crate::front::chart::tree::{Chart, InvokeId, Service, SessionId, StateId};
use crate::ir::{Block, Enumeration, ExprId, Lifetime, Stmt, Tag, Type, Value, VariableId, index_of};

#[derive(Clone, Copy)]
pub(super) enum Status {
    Idle,
    Starting,
    Running,
}

impl Compiler<'_> {
    fn status(&mut self, invoke: InvokeId, status: Status) -> (VariableId, Value) {
        let (variable, enumeration) = self.statuses.get(&invoke).copied().unwrap_or_else(|| {
            let own = &self.chart.invokes[invoke];
            let statuses = Enumeration::plain("statuses", own.span, ["idle", "starting", "running"]);
            let shared = self.statuses.values().next().map(|&(_, enumeration)| enumeration);
            let enumeration = shared.unwrap_or_else(|| self.data.model.enumerations.alloc(statuses));
            let (idle, session) =
                (Value::Variant(Tag { enumeration, index: 0 }), self.chart.states[own.state].session);
            (
                self.data.declare(
                    session,
                    &format!("invoke_{}", own.id),
                    Type::Enum(enumeration),
                    idle,
                    Lifetime::State,
                ),
                enumeration,
            )
        });
        self.statuses.insert(invoke, (variable, enumeration));
        (variable, Value::Variant(Tag { enumeration, index: status as u32 }))
    }

    pub(super) fn has_status(&mut self, invoke: InvokeId, status: Status) -> ExprId {
        let (variable, value) = self.status(invoke, status);
        self.exprs().holds(variable, value)
    }

    pub(super) fn set_status(&mut self, invoke: InvokeId, status: Status) -> Stmt {
        let (variable, value) = self.status(invoke, status);
        self.set(variable, value)
    }

    pub(super) fn is_running(&mut self, invoke: InvokeId) -> ExprId {
        self.has_status(invoke, Status::Running)
    }

    pub(super) fn schedule_invoke(&mut self, invoke: InvokeId) -> Stmt {
        self.set_status(invoke, Status::Starting)
    }

    /// Starts an invocation, and sets up the data of its child.
    pub(super) fn launch(&mut self, invoke: InvokeId, states: &[StateId]) -> Block {
        let own = &self.chart.invokes[invoke];
        let site = Site::alone(self.chart.states[own.state].session, Trigger::Matching(&[]), own.span);
        let child = if let Service::Chart(child) = own.service { Some(child) } else { None };
        let setting =
            child.map_or(site.setting, |session| Setting { session, starting: true, ..site.setting });
        let mut block = vec![self.set_status(invoke, Status::Idle)];
        block.extend(
            self.evaluate(site, Purpose::Action, |code| {
                code.write_id(own.id_location.as_ref(), Some(&own.id))
            }),
        );
        let mut code = Evaluation::new(&mut self.data, setting, Purpose::Action);
        code.session = site.setting.session;
        let at = Excerpt::new("<invoke>", own.span);
        for (name, value) in code.parameters(&own.parameters) {
            let declares = |child: &SessionId| {
                self.chart.states[self.chart.sessions[*child].root].data.iter().any(|it| it.name == name)
            };
            if let Some(child) = child.filter(declares) {
                let value = code.copy(value, &at);
                code.store(Place::Global(child, name), value, &at);
            }
        }
        let effects = code.finish(own.span);
        let mut start = vec![self.set_status(invoke, Status::Running)];
        match own.service {
            Service::Chart(child) => self.run(child).setup = self.set_up(child, states),
            Service::UnknownChart => {
                let cause = self.data.cause(Reason::UnknownChart, &*own.id, own.span);
                start.push(self.guess_mark(cause, own.span));
            }
            Service::Outside => {
                let cause = self.data.cause(Reason::Service, &*own.id, own.span);
                self.data.knowledge.causes.matters(cause);
            }
        }
        block.extend(self.perform(effects, site, start, |this| this.fail(site, None)));
        block
    }

    /// Sets up a session's data and enters its first states.
    pub(super) fn start_session(&mut self, session: SessionId) -> Block {
        let mut block = std::mem::take(&mut self.run(session).setup);
        block.extend(self.run(session).alert.map(|flag| self.set_flag(flag, true)));
        block.extend(self.enter(self.root(session), &[]));
        block
    }

    fn halt(&mut self, session: SessionId) -> Stmt {
        let halt =
            self.run(session).halt.unwrap_or_else(|| self.procedure("halt", self.root(session), Vec::new()));
        self.run(session).halt = Some(halt);
        Stmt::Call(halt)
    }

    pub(super) fn cancel_invokes(&mut self, state: StateId) -> Block {
        self.chart.states[state].invokes.iter().flat_map(|&invoke| self.cancel_invoke(invoke)).collect()
    }

    fn cancel_invoke(&mut self, invoke: InvokeId) -> Block {
        let stop = vec![self.set_status(invoke, Status::Idle)];
        let Service::Chart(child) = self.chart.invokes[invoke].service else { return stop };
        let root = self.root(child);
        let exit = [stop.clone(), self.exit_inside(root, root), vec![self.halt(child)]].concat();
        let running = self.is_running(invoke);
        self.branch([(running, exit)], stop)
    }

    /// What follows a final state at a session's top level. That of the chart itself stays active.
    pub(super) fn end_session(&mut self, state: StateId) -> Block {
        let session = self.chart.states[state].session;
        let mut block = Vec::new();
        if let Some((invoke, parent)) =
            self.chart.sessions[session].invoked_by.zip(self.chart.parent_of(session))
        {
            let own = &self.chart.invokes[invoke];
            let done = Message {
                invoke: Some(invoke),
                ..Message::new(format!("done.invoke.{}", own.id), Origin::Platform)
            };
            block = self.with_done_data(state, done, |this, message, slots| {
                this.post(parent, message, slots, own.span)
            });
            block.push(self.set_status(invoke, Status::Idle));
        }
        block.push(self.halt(session));
        block
    }

    /// The chart keeps its states and data when it ends, and a child keeps nothing.
    pub(super) fn fill_halts(&mut self) {
        for (session, _) in self.chart.sessions.iter() {
            let Some(halt) = self.run(session).halt else { continue };
            let timers: Vec<Timer> =
                self.timers.all.iter().filter(|(key, _)| key.owner == session).map(|(_, it)| *it).collect();
            let run = self.run(session);
            let mut variables: Vec<VariableId> =
                run.internal.variables().chain(run.external.variables()).collect();
            if session != Chart::TOP {
                let stopped: foldhash::HashSet<_> =
                    timers.iter().flat_map(|timer| timer.variables()).collect();
                variables = self.data.owned.get(&session).cloned().unwrap_or_default();
                variables.retain(|id| {
                    !stopped.contains(id) && self.data.model.variables[*id].lifetime != Lifetime::Rule
                });
            }
            let body = self.stop(&timers).into_iter().chain(self.reset(variables)).collect();
            self.data.model.procedures[halt].body = body;
        }
    }

    /// Runs the `<finalize>` for an event from an invocation, if its state is still active.
    pub(super) fn finalize(&mut self, invoke: InvokeId, session: SessionId) -> Block {
        let own = &self.chart.invokes[invoke];
        let block = self
            .piece(Piece::Finalize(invoke), |this| this.block(&own.finalize, session, Trigger::From(invoke)));
        self.when(self.data.active[index_of(own.state)], block)
    }
}
