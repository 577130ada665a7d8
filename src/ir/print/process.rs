//! Processes as text, in a notation like CSP_M's. Every compound operand is bracketed.

use super::{Doc, Printer};
use crate::ir::{Clause, ExprId, Field, Offer, Operator, Process, ProcessId, Replicator};

impl<'a> Printer<'a> {
    pub(super) fn processes(&self) -> Vec<Doc<'a>> {
        let definitions = self.model.definitions.values().map(|definition| {
            self.defined(
                self.signature("process", &definition.name, &definition.parameters),
                self.process(definition.body),
            )
        });
        definitions.chain([self.defined(self.text("system"), self.process(self.model.system))]).collect()
    }

    fn inner(&self, id: ProcessId) -> Doc<'a> {
        match self.model.processes[id] {
            Process::Stop | Process::Skip | Process::Diverge | Process::Call { .. } => self.process(id),
            _ => self.process(id).parens(),
        }
    }

    fn call(&self, name: &str, arguments: &[ExprId]) -> Doc<'a> {
        if arguments.is_empty() { self.name(name) } else { self.applied(self.name(name), arguments) }
    }

    fn process(&self, id: ProcessId) -> Doc<'a> {
        let model = self.model;
        match &model.processes[id] {
            Process::Stop => self.text("STOP"),
            Process::Skip => self.text("SKIP"),
            Process::Diverge => self.text("DIV"),
            Process::Chaos(events) => self.call("CHAOS", &[*events]),
            Process::Run(events) => self.call("RUN", &[*events]),
            Process::Prefix { offer, then, .. } => self.joined([self.offer(offer), self.inner(*then)], "->"),
            Process::Guard { condition, then } => {
                self.joined([self.operand(*condition), self.inner(*then)], "&")
            }
            Process::If { condition, then, otherwise } => {
                let first =
                    self.joined([self.text("if ").append(self.expr(*condition)), self.inner(*then)], "then");
                self.joined([first, self.inner(*otherwise)], "else")
            }
            Process::Let { local, value, body } => self.joined(
                [self.clause(Clause::Let { local: *local, value: *value }, ""), self.inner(*body)],
                "in",
            ),
            Process::Binary { operator, left, right, .. } => {
                self.joined([self.inner(*left), self.inner(*right)], &self.operator(*operator))
            }
            Process::Replicated { operator, clauses, body, .. } => {
                let clauses = self.list(" ", clauses.iter().map(|&clause| self.clause(clause, "")), "");
                self.joined([self.text(self.replicator(*operator)).append(clauses), self.inner(*body)], "@")
            }
            Process::Hide { process, events } => {
                self.joined([self.inner(*process), self.operand(*events)], "\\")
            }
            Process::Rename { process, pairs } => {
                self.inner(*process).append(self.expr(*pairs).enclose("[[", "]]"))
            }
            Process::Call { definition, arguments, .. } => {
                self.call(&model.definitions[*definition].name, arguments)
            }
            Process::Machine { machine, arguments } => {
                self.text("machine ").append(self.call(&model.machines[*machine].name, arguments))
            }
            Process::Governed { control, interface, data } => {
                let operator = format!("governs on {}", model.show_expr(*interface));
                self.joined([self.inner(*control), self.inner(*data)], &operator)
            }
        }
    }

    fn offer(&self, offer: &Offer) -> Doc<'a> {
        match offer {
            Offer::Event(event) => self.operand(*event),
            Offer::Channel { channel, fields } => fields.iter().fold(
                self.name(&self.model.channels[*channel].name),
                |doc, field| match *field {
                    Field::Output(value) => doc.append("!").append(self.operand(value)),
                    Field::Input { local, from } => doc
                        .append("?")
                        .append(self.local(local))
                        .append(from.map(|set| self.text(":").append(self.operand(set)))),
                },
            ),
        }
    }

    fn operator(&self, operator: Operator) -> String {
        let show = |set| self.model.show_expr(set);
        match operator {
            Operator::ExternalChoice => "[]".into(),
            Operator::InternalChoice => "|~|".into(),
            Operator::Sequence => ";".into(),
            Operator::Interrupt => "/\\".into(),
            Operator::Timeout => "[>".into(),
            Operator::Interleave => "|||".into(),
            Operator::Interface(events) => format!("[| {} |]", show(events)),
            Operator::Alphabetised(left, right) => format!("[{} || {}]", show(left), show(right)),
            Operator::Linked(links) => format!("[link {}]", show(links)),
        }
    }

    fn replicator(&self, replicator: Replicator) -> String {
        self.operator(match replicator {
            Replicator::ExternalChoice => Operator::ExternalChoice,
            Replicator::InternalChoice => Operator::InternalChoice,
            Replicator::Sequence => Operator::Sequence,
            Replicator::Interleave => Operator::Interleave,
            Replicator::Interface(events) => Operator::Interface(events),
            Replicator::Linked(links) => Operator::Linked(links),
            Replicator::Alphabetised(events) => return format!("|| [{}]", self.model.show_expr(events)),
        })
    }
}
