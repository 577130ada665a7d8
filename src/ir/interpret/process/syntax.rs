//! What can be told of a process from its text.

use foldhash::HashSet;

use crate::ir::{ExprId, Field, Model, Offer, Operator, Process, ProcessId, Replicator, Value};

impl Model {
    /// As in `Fork(0)`.
    pub fn show_call(&self, name: &str, arguments: &[Value]) -> String {
        let arguments: Vec<String> = arguments.iter().map(|argument| self.show(argument)).collect();
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
    }
}

impl Process {
    /// The direct subprocesses. It does not follow calls.
    pub fn operands(&self) -> Vec<ProcessId> {
        match *self {
            Process::Prefix { then: only, .. }
            | Process::Guard { then: only, .. }
            | Process::Let { body: only, .. }
            | Process::Replicated { body: only, .. }
            | Process::Hide { process: only, .. }
            | Process::Rename { process: only, .. } => vec![only],
            Process::If { then: left, otherwise: right, .. }
            | Process::Binary { left, right, .. }
            | Process::Governed { control: left, data: right, .. } => vec![left, right],
            Process::Stop
            | Process::Skip
            | Process::Diverge
            | Process::Chaos(_)
            | Process::Run(_)
            | Process::Call { .. }
            | Process::Machine { .. } => Vec::new(),
        }
    }

    /// The expressions of this operator itself.
    pub fn own_exprs(&self) -> Vec<ExprId> {
        match self {
            Process::Stop | Process::Skip | Process::Diverge => Vec::new(),
            Process::Chaos(only)
            | Process::Run(only)
            | Process::Prefix { offer: Offer::Event(only), .. }
            | Process::Guard { condition: only, .. }
            | Process::If { condition: only, .. }
            | Process::Let { value: only, .. }
            | Process::Hide { events: only, .. }
            | Process::Rename { pairs: only, .. }
            | Process::Governed { interface: only, .. } => vec![*only],
            Process::Prefix { offer: Offer::Channel { fields, .. }, .. } => fields
                .iter()
                .filter_map(|field| match *field {
                    Field::Output(value) => Some(value),
                    Field::Input { from, .. } => from,
                })
                .collect(),
            Process::Binary { operator, .. } => match *operator {
                Operator::Interface(only) | Operator::Linked(only) => vec![only],
                Operator::Alphabetised(left, right) => vec![left, right],
                _ => Vec::new(),
            },
            Process::Replicated { operator, clauses, .. } => {
                let own = match *operator {
                    Replicator::Interface(set) | Replicator::Alphabetised(set) | Replicator::Linked(set) => {
                        Some(set)
                    }
                    _ => None,
                };
                clauses.iter().map(|clause| clause.expr()).chain(own).collect()
            }
            Process::Call { arguments, .. } | Process::Machine { arguments, .. } => arguments.clone(),
        }
    }
}

/// Whether an operator that stays while its operands run is reached again from within them, with
/// no parameter that could end the recursion. Its states then have no bound.
pub(super) fn nests_forever(model: &Model, id: ProcessId) -> bool {
    let mut pending = match model.processes[id] {
        Process::Binary { operator: Operator::Sequence | Operator::Interrupt, left, .. } => vec![left],
        Process::Binary {
            operator: Operator::ExternalChoice | Operator::InternalChoice | Operator::Timeout,
            ..
        }
        | Process::Replicated { operator: Replicator::ExternalChoice | Replicator::InternalChoice, .. } => {
            return false;
        }
        ref other => other.operands(),
    }
    .into_iter()
    .map(|operand| (operand, true))
    .collect::<Vec<_>>();
    let mut seen = HashSet::default();
    while let Some((next, has_parameters)) = pending.pop() {
        let process = &model.processes[next];
        let decides = match process {
            Process::Guard { .. } | Process::If { .. } | Process::Replicated { .. } => true,
            Process::Prefix { offer: Offer::Channel { fields, .. }, .. } => {
                fields.iter().any(|field| matches!(field, Field::Input { from: Some(_), .. }))
            }
            _ => false,
        };
        if (decides && has_parameters) || !seen.insert((next, has_parameters)) {
            continue;
        }
        if next == id {
            return true;
        }
        pending.extend(process.operands().into_iter().map(|operand| (operand, has_parameters)));
        if let Process::Call { definition, .. } = *process {
            let definition = &model.definitions[definition];
            pending.push((definition.body, !definition.parameters.is_empty()));
        }
    }
    false
}
