//! Specification patterns by name, with their scopes.

use super::codes;
use super::formula::{Part, Setting, Trigger, size};
use super::resolver::{Resolved, Resolver, all};
use super::script::Logic;
use super::term::Truth;
use super::tree::{Kind, Node};
use crate::ir::Formula;
use crate::logic::patterns::{Pattern, Scope};

/// Each pattern's name, and its parameters as a hint shows them.
pub const PATTERNS: [(&str, Pattern, &str); 11] = [
    ("absence", Pattern::Absence, "p"),
    ("existence", Pattern::Existence, "p"),
    ("bounded_existence", Pattern::BoundedExistence(2), "p, times"),
    ("universality", Pattern::Universality, "p"),
    ("precedence", Pattern::Precedence, "cause, effect"),
    ("response", Pattern::Response, "trigger, reply"),
    ("precedence_chain", Pattern::PrecedenceChain, "cause, effect1, effect2"),
    ("chain_precedence", Pattern::ChainPrecedence, "cause1, cause2, effect"),
    ("response_chain", Pattern::ResponseChain, "trigger, reply1, reply2"),
    ("chain_response", Pattern::ChainResponse, "trigger1, trigger2, reply"),
    ("constrained_chain", Pattern::ConstrainedChain, "trigger, reply1, reply2, forbidden"),
];

/// The highest count that `bounded_existence` takes.
const MAX_SPELLS: u32 = 100;

pub fn is_pattern(name: &str) -> bool {
    PATTERNS.iter().any(|(known, ..)| *known == name)
}

impl<'a> Resolver<'a> {
    /// A pattern, with a scope or without.
    pub fn pattern(&mut self, node: &'a Node) -> Resolved<Part> {
        self.allow(node, None, "patterns")?;
        let (call, scope, bounds) = match node.kind {
            Kind::Scoped(scope) => (&node.operands[0], scope, &node.operands[1..]),
            _ => (node, Scope::Globally, &[][..]),
        };
        let (pattern, arguments) = self.enter(call, &Self::named_pattern)?;
        let formulas = arguments.iter().chain(bounds).map(|it| self.formula(it).map(|part| part.formula));
        let formulas = all(formulas.collect())?;
        let formula = self.instantiate(node, pattern, scope, &formulas)?;

        let bound_formulas = &formulas[arguments.len()..];
        let mut triggers = Vec::new();
        if let (Some(first), Some(last)) = (bounds.first(), bounds.last()) {
            // Nothing makes `false` exist, so this holds only if the scope never applies.
            let nothing = Formula::Atom(Truth::exact(self.model.exprs.bool(false)));
            let never =
                self.instantiate(node, Pattern::Existence, scope, &[&[nothing], bound_formulas].concat())?;
            triggers.push(Trigger { span: first.span.to(last.span), never, is_assumption: false });
        }
        if let Some(index) = pattern.trigger() {
            let absent = [&formulas[index..=index], bound_formulas].concat();
            let never = self.instantiate(node, Pattern::Absence, scope, &absent)?;
            triggers.push(Trigger { span: arguments[index].span, never, is_assumption: false });
        }
        Ok(Part { formula, triggers })
    }

    fn named_pattern(&mut self, call: &'a Node) -> Resolved<(Pattern, &'a [Node])> {
        let (name, arguments) = call.as_call().unwrap_or(("", &[]));
        let Some(&(_, pattern, parameters)) = PATTERNS.iter().find(|(known, ..)| *known == name) else {
            let diagnostic = self.error(codes::PATTERN, call.span, "a scope must follow a pattern");
            return self.fail(diagnostic.suggest(name, PATTERNS.map(|(name, ..)| name)));
        };
        match (pattern, arguments) {
            (Pattern::BoundedExistence(_), [_, count]) => {
                let spells = self.whole_number(count)?;
                let Some(spells) = u32::try_from(spells).ok().filter(|&spells| spells <= MAX_SPELLS) else {
                    let message = format!("the count must be from 0 to {MAX_SPELLS}");
                    return self.fail(self.error(codes::NUMBER, count.span, message));
                };
                Ok((Pattern::BoundedExistence(spells), &arguments[..1]))
            }
            _ if arguments.len() == pattern.arity() => Ok((pattern, arguments)),
            _ => {
                let message = format!("`{name}` has the wrong number of arguments");
                let diagnostic = self.error(codes::PATTERN, call.span, message);
                self.fail(diagnostic.hint(format!("write `{name}({parameters})`")))
            }
        }
    }

    fn instantiate(
        &mut self,
        node: &Node,
        pattern: Pattern,
        scope: Scope,
        arguments: &[Formula<Truth>],
    ) -> Resolved<Formula<Truth>> {
        let sizes: Vec<_> = arguments.iter().map(|argument| Formula::Atom(size(argument))).collect();
        self.grow(pattern.ltl(scope, &sizes).atoms().into_iter().sum())?;
        if self.setting != Setting::Property(Logic::Ctl) {
            return Ok(self.collapse(&pattern.ltl(scope, arguments)));
        }
        let Some(formula) = pattern.ctl(scope, arguments) else {
            let diagnostic =
                self.error(codes::NO_CTL_FORM, node.span, "no CTL formula is known to mean this pattern");
            return self.fail(diagnostic.hint("make this an `ltl` property, where the pattern is exact"));
        };
        Ok(self.collapse(&formula))
    }
}
