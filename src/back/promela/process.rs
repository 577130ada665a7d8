//! The one process: a loop in which each round is one of our steps.

use super::claim::Kind;
use super::program::{Action, Program, Repeats};
use super::statement::{Lines, Statements, braced, guarded, selection};
use crate::back::header::Comments;
use crate::back::scalar::{by_scope, levels};
use crate::ir::core::SlotId;

/// Opens each line of values that a probed model prints.
pub const VALUES: &str = "values:";

/// Ends the lines of one state.
pub const STATE_ENDS: &str = "state ends";

/// The most values that one `printf` gets.
const PRINTED: usize = 16;

pub struct Process<'a> {
    pub program: &'a Program,
    pub statements: &'a Statements<'a>,
    /// The label of the settling loop, and that of what follows it.
    pub labels: [String; 2],
    /// Whether the claims are all invariants, which the process asserts itself.
    pub asserts_claims: bool,
    /// SPIN leaves a variable out of the state unless something reads it.
    pub unread: Vec<SlotId>,
}

impl Process<'_> {
    /// Whether all rules go on to the same statements.
    fn has_epilogue(&self) -> bool {
        !self.program.settle.is_empty() || self.program.probe.is_some()
    }

    /// The step that leads to an initial state, if one is needed.
    pub fn setup(&self) -> Lines {
        let Program { core, start, settle, probe, .. } = self.program;
        let mut lines = self.statements.expressions.fill_tables();
        match start {
            Some(start) if core.terms.as_bool(start.guard) == Some(false) => {
                return vec!["end_with_no_initial_state: false;".to_owned()];
            }
            Some(start) => lines.extend(self.statements.effect(start)),
            None if lines.is_empty() && probe.is_none() => return lines,
            None => {}
        }
        let settles = start.is_some() && !settle.is_empty();
        if settles || probe.is_some() {
            lines.push(format!("goto {};", self.labels[usize::from(!settles)]));
        }
        braced("atomic", guarded("true", lines))
    }

    pub fn main_loop(&self) -> Lines {
        let inside = self.has_epilogue();
        let mut options = self.by_level(&self.program.rules, inside);
        options.extend(self.repeat(inside));
        if inside && !options.is_empty() {
            options = vec![braced("atomic", [selection("if", "fi", options), self.epilogue()].concat())];
        } else if inside {
            options = vec![braced("atomic", guarded("false", self.epilogue()))];
        }
        let expressions = self.statements.expressions;
        for claim in self.program.claims.iter().filter(|_| self.asserts_claims) {
            if let Kind::Invariant(condition) = claim.kind {
                let property = &self.program.core.properties[claim.property];
                let check = guarded(
                    &expressions.negation(condition),
                    vec![format!("assert({});", expressions.text(condition))],
                );
                let comment = Comments::Stars.line(&format!("{}: {}", property.name, property.text));
                options.push([vec![comment], braced("d_step", check)].concat());
            }
        }
        if !self.unread.is_empty() {
            let comment = "/* Never taken: it keeps variables that nothing reads in the state. */".to_owned();
            let reads = self.unread.iter().map(|&slot| format!("assert({});", expressions.names.slots[slot]));
            options.push([vec![comment], braced("atomic", guarded("false", reads.collect()))].concat());
        }
        if options.is_empty() {
            options.push(vec!["false;".to_owned()]);
        }
        selection("do", "od", options)
    }

    fn by_level(&self, actions: &[Action], inside: bool) -> Vec<Lines> {
        let mut groups = by_scope(actions.iter().map(|action| (action.scope, action)));
        let levels = levels(&self.program.core, actions.iter().map(|action| action.scope));
        let mut options = Vec::new();
        for level in &levels {
            for (position, action) in groups.remove(&level.scope).unwrap_or_default().into_iter().enumerate()
            {
                let title = (position == 0 && levels.len() > 1).then(|| Comments::Stars.line(&level.title));
                options.push(title.into_iter().chain(self.statements.action(action, inside)).collect());
            }
        }
        options
    }

    fn repeat(&self, inside: bool) -> Option<Lines> {
        let (comment, guard) = match self.program.repeats {
            Repeats::Never => return None,
            Repeats::Always => ("A state with no step repeats.", "else".to_owned()),
            Repeats::When(ends) => {
                ("A finished model is no deadlock.", self.statements.expressions.text(ends))
            }
        };
        let mut body = self.statements.block(&self.program.repeat);
        if !self.program.settle.is_empty() {
            body.push(format!("goto {};", self.labels[1]));
        }
        let lines = guarded(&guard, body);
        Some(
            [vec![Comments::Stars.line(comment)], if inside { lines } else { braced("atomic", lines) }]
                .concat(),
        )
    }

    fn epilogue(&self) -> Lines {
        let mut lines = Lines::new();
        if !self.program.settle.is_empty() {
            let mut options = self.by_level(&self.program.settle, true);
            options.push(vec!["else -> break;".to_owned()]);
            lines.push(format!("{}: /* The step goes on until none of these applies. */", self.labels[0]));
            lines.extend(selection("do", "od", options));
        }
        lines.push(format!("{}: skip;", self.labels[1]));
        lines.extend(self.statements.block(&self.program.rest));
        if let Some(probe) = &self.program.probe {
            let shown = [self.print(&probe.shown), vec![format!("printf(\"{STATE_ENDS}\\n\");")]].concat();
            lines.extend(shown.chunks(PRINTED).flat_map(|chunk| braced("d_step", chunk.to_vec())));
            lines.extend(self.statements.block(&probe.forget));
        }
        lines
    }

    fn print(&self, slots: &[SlotId]) -> Lines {
        let print = |slots: &[SlotId]| {
            let names: Vec<_> =
                slots.iter().map(|&slot| self.statements.expressions.names.slots[slot].as_str()).collect();
            format!("printf(\"{VALUES}{}\\n\", {});", " %d".repeat(slots.len()), names.join(", "))
        };
        slots.chunks(PRINTED).map(print).collect()
    }
}
