//! The specification patterns of Dwyer, Avrunin and Corbett (1999), built from their meaning.
//!
//! A *scope* picks stretches of a run. Each includes the state that opens it and not the one that
//! closes it. A pattern is stated by what would violate it in one stretch, and that is the same
//! in all five scopes; the published formulas, some of which are wrong, are not used.

use super::build::{always, and, eventually, negation, next, not, on_some_path, or, until, weak_until};
use super::build::{substitute, with_operands};
use super::ctl_to_ltl;
use crate::ir::Formula;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// `p` never holds.
    Absence,
    /// `p` holds at some point.
    Existence,
    /// `p` holds in at most this many separate spells.
    BoundedExistence(u32),
    /// `p` always holds.
    Universality,
    /// `s, p`: no `p` comes before the first `s`.
    Precedence,
    /// `p, s`: each `p` has an `s`, then or later.
    Response,
    /// `p, s, t`: no `s` that a `t` follows comes before the first `p`.
    PrecedenceChain,
    /// `s, t, p`: no `p` comes before the first `t` that follows an `s`.
    ChainPrecedence,
    /// `p, s, t`: each `p` has an `s`, then or later, which a `t` follows.
    ResponseChain,
    /// `s, t, p`: the first `t` that follows each `s` has a `p`, then or later.
    ChainResponse,
    /// `p, s, t, z`: as `ResponseChain`, with no `z` from the `s` until the `t`.
    ConstrainedChain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Globally,
    /// `r`: up to the first `r`, if there is one.
    Before,
    /// `q`: from the first `q` on.
    After,
    /// `q, r`: from each `q & !r` up to the next `r`, if there is one.
    Between,
    /// `q, r`: from each `q & !r` up to the next `r`, or else forever.
    AfterUntil,
}

/// A formula over the pattern's arguments followed by the scope's, by position.
type Template = Formula<usize>;

impl Pattern {
    /// How many formulas it takes.
    pub fn arity(self) -> usize {
        match self {
            Pattern::Absence | Pattern::Existence | Pattern::BoundedExistence(_) | Pattern::Universality => 1,
            Pattern::Precedence | Pattern::Response => 2,
            Pattern::ConstrainedChain => 4,
            _ => 3,
        }
    }

    /// The argument without which the pattern asks for nothing.
    pub fn trigger(self) -> Option<usize> {
        match self {
            Pattern::Absence | Pattern::Existence | Pattern::BoundedExistence(_) | Pattern::Universality => {
                None
            }
            Pattern::Response
            | Pattern::ResponseChain
            | Pattern::ChainResponse
            | Pattern::ConstrainedChain => Some(0),
            Pattern::Precedence | Pattern::PrecedenceChain => Some(1),
            Pattern::ChainPrecedence => Some(2),
        }
    }

    /// `arguments` are the pattern's and then the scope's.
    pub fn ltl<A: Clone>(self, scope: Scope, arguments: &[Formula<A>]) -> Formula<A> {
        substitute(&negation(&self.violation(scope)), &|&index| arguments[index].clone())
    }

    /// A CTL formula that holds of the same models as the LTL one, if we know of any.
    pub fn ctl<A: Clone>(self, scope: Scope, arguments: &[Formula<A>]) -> Option<Formula<A>> {
        let template = negation(&on_some_paths(&self.violation(scope)));
        ctl_to_ltl(&template).map(|_| substitute(&template, &|&index| arguments[index].clone()))
    }

    fn violation(self, scope: Scope) -> Template {
        let [first, second] = [0, 1].map(|offset| Formula::Atom(self.arity() + offset));
        let within =
            |end: &Template, must_end| self.violation_in(&Stretch { end: Some(end.clone()), must_end });
        let unbounded = || self.violation_in(&Stretch { end: None, must_end: false });
        match scope {
            Scope::Globally => unbounded(),
            Scope::Before => within(&first, true),
            Scope::After => until(not(first.clone()), and(first, unbounded())),
            Scope::Between | Scope::AfterUntil => {
                let violation = within(&second, scope == Scope::Between);
                eventually(and(and(first, not(second)), violation))
            }
        }
    }

    fn violation_in(self, stretch: &Stretch) -> Template {
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| move || Formula::Atom(index));
        let first = |wanted: Template, then| stretch.reaches(Some(not(wanted.clone())), and(wanted, then));
        match self {
            Pattern::Absence => stretch.sometime(stretch.last(a())),
            Pattern::Universality => stretch.sometime(stretch.last(not(a()))),
            Pattern::Existence => stretch.throughout(not(a())),
            Pattern::BoundedExistence(spells) => (0..spells)
                .fold(stretch.sometime(stretch.last(a())), |rest, _| {
                    stretch.sometime(and(a(), stretch.sometime(and(not(a()), rest))))
                }),
            Pattern::Precedence => stretch.ahead_of(a(), stretch.last(b())),
            Pattern::Response => stretch.sometime(and(a(), stretch.throughout(not(b())))),
            Pattern::PrecedenceChain => {
                stretch.ahead_of(a(), and(b(), next(stretch.sometime(stretch.last(c())))))
            }
            Pattern::ChainPrecedence => {
                let between = and(a(), next(stretch.ahead_of(b(), stretch.last(c()))));
                stretch.reaches(Some(not(a())), or(stretch.last(c()), between))
            }
            Pattern::ResponseChain => {
                let unfinished = first(b(), next(stretch.throughout(not(c()))));
                stretch.sometime(and(a(), or(stretch.throughout(not(b())), unfinished)))
            }
            Pattern::ChainResponse => {
                stretch.sometime(and(a(), next(first(b(), stretch.throughout(not(c()))))))
            }
            Pattern::ConstrainedChain => {
                let chain = and(and(b(), not(d())), next(stretch.reaches(Some(not(d())), c())));
                stretch.sometime(and(a(), stretch.throughout(not(chain))))
            }
        }
    }
}

/// What is left of one stretch of a scope.
struct Stretch {
    end: Option<Template>,
    /// A stretch that never ends does not count.
    must_end: bool,
}

impl Stretch {
    /// `goal` holds somewhere in it, and `meanwhile` until then.
    fn reaches(&self, meanwhile: Option<Template>, goal: Template) -> Template {
        let inside = self.end.clone().map(not);
        let goal = inside.clone().into_iter().fold(goal, |goal, inside| and(inside, goal));
        match inside.into_iter().chain(meanwhile).reduce(and) {
            Some(meanwhile) => until(meanwhile, goal),
            None => eventually(goal),
        }
    }

    fn sometime(&self, goal: Template) -> Template {
        self.reaches(None, goal)
    }

    /// `goal` holds strictly before the first `other`.
    fn ahead_of(&self, other: Template, goal: Template) -> Template {
        self.reaches(Some(not(other.clone())), and(not(other), goal))
    }

    fn throughout(&self, kept: Template) -> Template {
        match self.end.clone() {
            None => always(kept),
            Some(end) if self.must_end => until(kept, end),
            Some(end) => weak_until(kept, end),
        }
    }

    /// The last thing that a violation needs: after it, the stretch only has to count.
    fn last(&self, now: Template) -> Template {
        self.end.clone().filter(|_| self.must_end).map(eventually).into_iter().fold(now, and)
    }
}

fn on_some_paths(template: &Template) -> Template {
    let rebuilt = with_operands(template, on_some_paths);
    match template {
        Formula::Atom(_) | Formula::Not(_) | Formula::And(_) | Formula::Or(_) => rebuilt,
        _ => on_some_path(rebuilt),
    }
}
