//! The operators that stay while their operands run: parallel, hiding and renaming.

use foldhash::HashMap;

use super::transition::Transition;
use super::{Composed, Composer, codes};
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::process::{EventId, Join, Term, TermId};
use crate::ir::{Clause, ExprId, ScopeId};

const MAX_RULES: usize = 200_000;

/// A part of the system. Its variables, start and settling are already in the composed machine.
pub(super) struct Part {
    pub transitions: Vec<Transition>,
    pub finished: ExprId,
}

impl Composer<'_> {
    pub(super) fn part(&mut self, id: TermId, mut scope: ScopeId) -> Composed<Part> {
        if !self.is_network(id) {
            return Ok(self.sequential(id, scope));
        }
        if let Some((definition, arguments)) = self.space.origin(id).filter(|_| id != self.root) {
            let definition = &self.interpreter.model.definitions[definition];
            scope = self.level(&self.model.show_call(&definition.name, arguments), definition.span, scope);
        }
        let term = self.space[id].clone();
        let inner = match term {
            Term::Parallel(join, left, right) => {
                let (left, right) = (self.part(left, scope)?, self.part(right, scope)?);
                return self.parallel(join, left, right);
            }
            Term::Unstarted(instance) => return self.instance(instance, scope),
            Term::Hide(operand, _) | Term::Confine(operand, _) | Term::Rename(operand, _) => {
                self.part(operand, scope)?
            }
            _ => return Ok(self.sequential(id, scope)),
        };
        let mut transitions = Vec::new();
        for transition in inner.transitions {
            let events = &self.space.events;
            match term {
                Term::Hide(_, hidden) if transition.is_visible() => {
                    transitions.extend(transition.filter(|event| !events.contains(hidden, event)));
                    transitions.extend(transition.filter(|event| events.contains(hidden, event)).map(hide));
                }
                Term::Confine(_, alphabet) if transition.is_visible() => {
                    transitions.extend(transition.filter(|event| events.contains(alphabet, event)));
                }
                Term::Rename(_, relation) if transition.is_visible() => {
                    let pairs = pairs(&transition, |event| events.renamed(relation, event));
                    transitions.extend(self.rename(&transition, pairs));
                }
                _ => transitions.push(transition),
            }
        }
        Ok(Part { transitions, ..inner })
    }

    /// Hiding or renaming around a sequential process is enumerated with it: its recursion may pass there.
    fn is_network(&self, id: TermId) -> bool {
        match self.space[id] {
            Term::Parallel(..) | Term::Unstarted(_) => true,
            Term::Hide(operand, _) | Term::Rename(operand, _) | Term::Confine(operand, _) => {
                self.is_network(operand)
            }
            _ => false,
        }
    }

    fn parallel(&mut self, join: Join, left: Part, right: Part) -> Composed<Part> {
        let mut waiting = HashMap::<_, Vec<Transition>>::default();
        let mut alone = Vec::new();
        for transition in right.transitions {
            let space = &self.space;
            let partners = |event| match join {
                Join::Linked(links) => space.events.preimage(links, event),
                _ => Vec::from_iter(space.needs_partner(join, event).then_some(event)),
            };
            if !transition.is_visible() {
                alone.push(transition);
                continue;
            }
            alone.extend(transition.filter(|event| partners(event).is_empty()));
            let shared = match join {
                Join::Linked(_) => self.rename(&transition, pairs(&transition, partners)),
                _ => Vec::from_iter(transition.filter(|event| space.needs_partner(join, event))),
            };
            for transition in shared {
                waiting.entry(self.channel_of(&transition)).or_default().push(transition);
            }
        }
        let mut transitions = Vec::new();
        for transition in left.transitions {
            if !transition.is_visible() {
                transitions.push(transition);
                continue;
            }
            transitions.extend(transition.filter(|event| !self.space.needs_partner(join, event)));
            for partner in waiting.get(&self.channel_of(&transition)).into_iter().flatten() {
                let joint = self.synchronise(&transition, partner);
                transitions.extend(if let Join::Linked(_) = join { joint.map(hide) } else { joint });
            }
            if transitions.len() > MAX_RULES {
                let message = format!("the system's processes can synchronise in more than {MAX_RULES} ways");
                return Err(Diagnostic::error(codes::TOO_WIDE, message)
                    .label(transition.rule.span, "on this event")
                    .hint("CSP_M output, and assertions, have no such limit"));
            }
        }
        let exprs = &mut self.model.exprs;
        let finished = match join {
            Join::Governed(_) => {
                let running = exprs.not(left.finished);
                if exprs.as_bool(running) != Some(true) {
                    alone
                        .iter_mut()
                        .for_each(|transition| transition.rule.clauses.insert(0, Clause::require(running)));
                }
                left.finished
            }
            Join::Interface(_) | Join::Linked(_) => exprs.and(left.finished, right.finished),
        };
        transitions.append(&mut alone);
        Ok(Part { transitions, finished })
    }

    /// The innermost scope around both.
    pub(super) fn common_scope(&self, mut left: ScopeId, mut right: ScopeId) -> ScopeId {
        // A parent comes before its children.
        while left != right {
            let later = if left > right { &mut left } else { &mut right };
            *later = self.model.scopes[*later].parent.unwrap_or(crate::ir::Model::ROOT);
        }
        left
    }
}

fn hide(mut transition: Transition) -> Transition {
    transition.rule.hidden = true;
    transition
}

fn pairs(transition: &Transition, names: impl Fn(EventId) -> Vec<EventId>) -> Vec<(EventId, EventId)> {
    transition.events.iter().flat_map(|&from| names(from).into_iter().map(move |to| (from, to))).collect()
}
