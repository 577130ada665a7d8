//! Processes. A spec's own processes and its machine stand in a `let` of its definition.

use super::Printer;
use super::code::{Code, Item, Level};
use super::expr::Drawn;
use super::plan::may_finish;
use crate::ir::{
    ChannelId, Clause, DefinitionId, Expr, ExprId, Field, Fold, Offer, Operator, Process, ProcessId,
    Replicator, Shape,
};

impl Printer<'_> {
    pub(super) fn definition(&mut self, id: DefinitionId) -> Item {
        let (model, plan) = (self.model, self.plan);
        let definition = &model.definitions[id];
        self.scoped(|this| {
            let inner = plan.inner.get(&id).map_or(&[][..], Vec::as_slice);
            for &process in inner {
                let name = this.names.bind(&model.definitions[process].name);
                this.names.definitions.insert(process, name);
            }
            let mut items: Vec<Item> = inner.iter().map(|&process| this.definition(process)).collect();
            let parameters = this.bind_all(&definition.parameters);
            if let Some(&(interface, data)) = plan.governed.get(&id)
                && let Process::Machine { machine, ref arguments } = model.processes[data]
            {
                let (name, events) = (this.names.bind("Interface"), this.expr(interface));
                let heading = [Item::define(&name, [], events), Item::Gap, Item::comment("The CSP part")];
                items.splice(0..0, heading.into_iter().take(if items.is_empty() { 1 } else { 3 }));
                for (&parameter, &argument) in model.machines[machine].parameters.iter().zip(arguments) {
                    let argument = this.expr(argument);
                    this.locals.push((parameter, argument));
                }
                items.extend([Item::Gap, Item::comment("The Z part")]);
                let process = this.names.bind("Z_CSP");
                let written = this.machine(machine, "", &mut items);
                this.machine_process(&written, &process, &mut items);
                this.governed.insert(data, (name, process));
            }
            let name = this.names.definitions[&id].clone();
            let body = this.process(definition.body);
            Item::define(
                &name,
                parameters,
                if items.is_empty() { body } else { Code::Let(items, body.into()) },
            )
        })
    }

    pub(super) fn process(&mut self, id: ProcessId) -> Code {
        match self.model.processes[id] {
            Process::Stop => "STOP".into(),
            Process::Skip => "SKIP".into(),
            Process::Diverge => "DIV".into(),
            Process::Chaos(events) => Code::call("CHAOS", [self.expr(events)]),
            Process::Run(events) => Code::call("RUN", [self.expr(events)]),
            Process::Prefix { ref offer, then, .. } => self.scoped(|this| {
                let event = match *offer {
                    Offer::Channel { channel, ref fields } => this.offer(channel, fields),
                    Offer::Event(event) => this.expr(event),
                };
                Code::prefixed(event, "->", this.process(then))
            }),
            Process::Guard { condition, then } => {
                Code::prefixed(self.expr(condition), "&", self.process(then))
            }
            Process::If { condition, then, otherwise } => {
                Code::if_else(self.expr(condition), self.process(then), self.process(otherwise))
            }
            Process::Let { local, value, body } => self.with(local, value, |this| this.process(body)),
            Process::Binary { operator, left, right, .. } => {
                let mut operands = Vec::new();
                [left, right].into_iter().for_each(|side| self.operands(operator, side, &mut operands));
                Code::composed(self.operator(operator), operands)
            }
            Process::Replicated { operator, ref clauses, body, .. } => {
                self.scoped(|this| this.replicated(operator, clauses, body))
            }
            Process::Hide { process, events } => hide(self.process(process), self.expr(events)),
            Process::Rename { process, pairs } => {
                let process = self.process(process).at_least(Level::Atom);
                Code::Glued(Level::Atom, vec![process, self.pairs(" [[ ", pairs, "<-", " ]]")])
            }
            Process::Call { definition, ref arguments, .. } => {
                let arguments = self.exprs(arguments);
                Code::call(&self.names.definitions[&definition], arguments)
            }
            Process::Machine { machine, ref arguments } => {
                let arguments = self.exprs(arguments);
                let name = &self.model.machines[machine].name;
                Code::call(
                    self.machines.entry(machine).or_insert_with(|| self.names.namer.fresh(name)),
                    arguments,
                )
            }
            Process::Governed { control, interface, data } => self.govern(control, interface, data),
        }
    }

    fn govern(&mut self, control: ProcessId, interface: ExprId, data: ProcessId) -> Code {
        let (interface, data) = match self.governed.get(&data) {
            Some((interface, data)) => (interface.into(), data.into()),
            None => (self.expr(interface), self.process(data)),
        };
        let main = self.process(control);
        if !may_finish(self.model, control) {
            return Code::composed(shared(interface), vec![main, data]);
        }
        let done = Code::from(self.own_event("done", "The Z part ends when `main` does."));
        let ending = Code::prefixed(done.clone(), "->", "SKIP".into());
        let sides =
            vec![Code::composed(";", vec![main, ending.clone()]), Code::composed("/\\", vec![data, ending])];
        let done = Code::set([done]);
        hide(Code::composed(shared(Code::union(vec![interface, done.clone()])), sides), done)
    }

    fn offer(&mut self, channel: ChannelId, fields: &[Field]) -> Code {
        let mut parts = vec![Code::from(&self.names.channels[&channel])];
        let mut after_input = false;
        for (index, &field) in fields.iter().enumerate() {
            match field {
                Field::Output(value) => {
                    let mark = if after_input || index + 1 == fields.len() { "!" } else { "." };
                    parts.extend([mark.into(), self.expr(value).at_least(Level::Atom)]);
                }
                Field::Input { local, from } => {
                    let from = from.map(|from| [":".into(), self.expr(from).at_least(Level::Atom)]);
                    parts
                        .extend(["?".into(), self.bind(local)].into_iter().chain(from.into_iter().flatten()));
                    after_input = true;
                }
            }
        }
        Code::Glued(Level::Dotted, parts)
    }

    /// The operands of a run of one associative operator.
    fn operands(&mut self, outer: Operator, id: ProcessId, found: &mut Vec<Code>) {
        use Operator::{ExternalChoice, Interleave, InternalChoice, Sequence};
        match self.model.processes[id] {
            Process::Binary {
                operator: operator @ (ExternalChoice | InternalChoice | Interleave | Sequence),
                left,
                right,
                ..
            } if std::mem::discriminant(&operator) == std::mem::discriminant(&outer) => {
                self.operands(outer, left, found);
                self.operands(outer, right, found);
            }
            _ => found.push(self.process(id)),
        }
    }

    fn operator(&mut self, operator: Operator) -> Code {
        match operator {
            Operator::ExternalChoice => "[]".into(),
            Operator::InternalChoice => "|~|".into(),
            Operator::Sequence => ";".into(),
            Operator::Interrupt => "/\\".into(),
            Operator::Timeout => "[>".into(),
            Operator::Interleave => "|||".into(),
            Operator::Interface(events) => shared(self.expr(events)),
            Operator::Alphabetised(left, right) => {
                let [left, right] = [left, right].map(|alphabet| self.expr(alphabet).at_least(Level::Atom));
                Code::Glued(Level::Atom, vec!["[ ".into(), left, " || ".into(), right, " ]".into()])
            }
            Operator::Linked(links) => self.pairs("[ ", links, "<->", " ]"),
        }
    }

    fn replicated(&mut self, replicator: Replicator, clauses: &[Clause], body: ProcessId) -> Code {
        let (operator, drawn) = match replicator {
            Replicator::ExternalChoice => (self.operator(Operator::ExternalChoice), Drawn::Sets),
            Replicator::InternalChoice => (self.operator(Operator::InternalChoice), Drawn::Sets),
            Replicator::Sequence => (self.operator(Operator::Sequence), Drawn::Sequences),
            Replicator::Interleave => (self.operator(Operator::Interleave), Drawn::Sets),
            Replicator::Interface(events) => (self.operator(Operator::Interface(events)), Drawn::Sets),
            Replicator::Alphabetised(_) => ("||".into(), Drawn::Sets),
            Replicator::Linked(links) => (self.operator(Operator::Linked(links)), Drawn::Sequences),
        };
        let mut statements = self.statements(clauses, drawn, ":");
        statements.extend(statements.is_empty().then(|| "true".into()));
        let mut body = self.process(body);
        if let Replicator::Alphabetised(alphabet) = replicator {
            let alphabet = Code::list("[ ", [self.expr(alphabet)], " ] ");
            body = Code::Glued(Level::Prefix, vec![alphabet, body.at_least(Level::Atom)]);
        }
        Code::replicated(operator, statements, body)
    }

    /// A set of pairs of events, as renaming and linking spell it.
    fn pairs(&mut self, open: &str, set: ExprId, arrow: &str, close: &'static str) -> Code {
        let exprs = &self.model.exprs;
        let sides = |&id: &ExprId| match &exprs[id] {
            Expr::Build(Shape::Tuple, sides) => <[ExprId; 2]>::try_from(&sides[..]).ok(),
            _ => None,
        };
        let spelled = match &exprs[set] {
            Expr::Build(Shape::Set, pairs) if !pairs.is_empty() => {
                pairs.iter().map(sides).collect::<Option<Vec<_>>>().map(|pairs| (pairs, &[][..]))
            }
            Expr::Fold { fold: Fold::Set, clauses, body } => {
                sides(body).map(|pair| (vec![pair], &clauses[..]))
            }
            _ => None,
        };
        let item = |[from, to]: [Code; 2]| {
            Code::Glued(
                Level::Atom,
                vec![from.at_least(Level::Dotted), format!(" {arrow} ").into(), to.at_least(Level::Dotted)],
            )
        };
        self.scoped(|this| {
            let (statements, items) = match spelled {
                Some((pairs, clauses)) => {
                    let statements = this.statements(clauses, Drawn::Sets, "<-");
                    (
                        statements,
                        pairs.into_iter().map(|pair| item(pair.map(|side| this.expr(side)))).collect(),
                    )
                }
                None => {
                    let (set, pair) = (this.expr(set), this.names.brief(["from", "to"]).map(Code::from));
                    (vec![Code::generator(Code::tuple(pair.to_vec()), "<-", set)], vec![item(pair)])
                }
            };
            Code::Bracketed { open: open.into(), items, statements, close }
        })
    }
}

fn shared(events: Code) -> Code {
    Code::list("[| ", [events], " |]")
}

pub(super) fn hide(process: Code, events: Code) -> Code {
    Code::composed("\\", vec![process, events])
}
