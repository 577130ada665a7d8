//! Procedures, which keep the model as small as the chart. Those that share nothing are inlined again.

use la_arena::Arena;

use super::{Compiler, Piece};
use crate::front::chart::tree::{StateId, Transition};
use crate::ir::{Block, LocationKind, Model, Procedure, ProcedureId, Stmt, expand, index_of, walk};

/// A block of this many simple statements is cheaper to read than a call.
const MAX_INLINED: usize = 3;

fn is_small(block: &Block) -> bool {
    let weight = |stmt: &Stmt| match stmt {
        Stmt::Mark(_) => 0,
        Stmt::Assign { updates, .. } => updates.len(),
        Stmt::Branch { .. } => MAX_INLINED + 1,
        _ => 1,
    };
    block.len() <= 3 * MAX_INLINED && block.iter().map(weight).sum::<usize>() <= MAX_INLINED
}

impl Compiler<'_> {
    pub(super) fn procedure(&mut self, verb: &str, state: StateId, body: Block) -> ProcedureId {
        let (own, scope) = (&self.chart.states[state], self.levels[index_of(state)].scope);
        self.data.model.procedures.alloc(Procedure {
            name: format!("{verb} {}", own.name),
            span: own.span,
            scope,
            body,
        })
    }

    /// A block that does the same and is cheap to repeat.
    pub(super) fn share(&mut self, verb: &str, state: StateId, body: Block) -> Block {
        if is_small(&body) { body } else { vec![Stmt::Call(self.procedure(verb, state, body))] }
    }

    /// Whether a piece runs none of the chart's code, and is quicker to make again than to keep.
    fn is_trivial(&self, piece: &Piece) -> bool {
        let is_bare = |state: &StateId| {
            let own = &self.chart.states[*state];
            let does_nothing = own.on_entry.is_empty()
                && own.on_exit.is_empty()
                && own.invokes.is_empty()
                && own.data.is_empty();
            own.kind == LocationKind::Atomic && does_nothing
        };
        match piece {
            Piece::Arrive(state) | Piece::Depart(state) | Piece::Exit(state) => is_bare(state),
            Piece::Take(id, _) => {
                let Transition { source, targets, actions, .. } = &self.chart.transitions[*id];
                let parent =
                    self.chart.states[*source].parent.filter(|&parent| !self.chart.is_parallel(parent));
                let is_sibling =
                    |target: &StateId| is_bare(target) && self.chart.states[*target].parent == parent;
                actions.is_empty() && is_bare(source) && targets.iter().all(is_sibling)
            }
            _ => false,
        }
    }

    pub(super) fn piece(&mut self, piece: Piece, compile: impl FnOnce(&mut Self) -> Block) -> Block {
        if self.is_trivial(&piece) {
            return compile(self);
        }
        if let Some(block) = self.pieces.get(&piece) {
            return block.clone();
        }
        let (verb, state) = match piece {
            Piece::Arrive(state) => ("on entry to", state),
            Piece::Depart(state) => ("on exit from", state),
            Piece::Exit(state) => ("exit", state),
            Piece::Enter(state, _) => ("enter", state),
            Piece::Restore(state) => ("restore", state),
            Piece::Content(transition, _) => ("act in", self.chart.transitions[transition].source),
            Piece::Take(transition, _) => ("move from", self.chart.transitions[transition].source),
            Piece::Finalize(invoke) => ("finalize", self.chart.invokes[invoke].state),
        };
        let body = compile(self);
        let block = self.share(verb, state, body);
        self.pieces.insert(piece, block.clone());
        block
    }
}

enum Fate {
    Moved(Block),
    Copied(Block),
    Kept(ProcedureId),
}

/// Inlines the procedures that are small or have one caller, and drops those that have none.
pub fn tidy(model: &mut Model) {
    let procedures = std::mem::replace(&mut model.procedures, Arena::new());
    let mut calls = vec![0; procedures.len()];
    let count = |block: &Block, calls: &mut Vec<usize>| {
        walk(block, &mut |stmt| {
            if let Stmt::Call(callee) = stmt {
                calls[index_of(*callee)] += 1;
            }
        });
    };
    model
        .machines
        .values()
        .flat_map(|machine| machine.all_rules())
        .for_each(|rule| count(&rule.body, &mut calls));
    for (id, procedure) in procedures.iter().rev() {
        // A small one is copied to each caller, and its own calls with it.
        let copies = if is_small(&procedure.body) { 2 } else { 1 };
        (0..calls[index_of(id)].min(copies)).for_each(|_| count(&procedure.body, &mut calls));
    }
    let mut fates = Vec::new();
    for ((_, procedure), calls) in procedures.into_iter().zip(calls) {
        let was_small = is_small(&procedure.body);
        let body = if calls == 0 { Vec::new() } else { rewrite(procedure.body, &mut fates) };
        fates.push(match calls {
            0 | 1 if !was_small => Fate::Moved(body),
            _ if was_small || body.is_empty() => Fate::Copied(body),
            _ => Fate::Kept(model.procedures.alloc(Procedure { body, ..procedure })),
        });
    }
    for rule in model.machines.values_mut().flat_map(|machine| machine.all_rules_mut()) {
        rule.body = rewrite(std::mem::take(&mut rule.body), &mut fates);
    }
}

fn rewrite(block: Block, fates: &mut [Fate]) -> Block {
    expand(block, &mut |stmt, result| match stmt {
        Stmt::Call(callee) => match &mut fates[index_of(callee)] {
            Fate::Moved(body) => result.append(body),
            Fate::Copied(body) => result.extend_from_slice(body),
            Fate::Kept(id) => result.push(Stmt::Call(*id)),
        },
        Stmt::Branch { arms, otherwise }
            if otherwise.is_empty() && arms.iter().all(|(_, arm)| arm.is_empty()) => {}
        other => result.push(other),
    })
}
