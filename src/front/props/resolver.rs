//! Checks a script against a model, and makes its properties.

use indexmap::IndexSet;

use super::codes;
use super::formula::{Part, Setting};
use super::names::Names;
use super::script::{Logic, Script, Statement};
use super::term::{Expectation, Term, Truth};
use super::token::one_line;
use super::tree::{Kind, Node};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Reported};
use crate::front;
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::ir::{Claim, Expr, ExprId, Formula, MarkId, Model, Property, Temporal, Trigger};
use crate::logic::build::{not, rebuild};
use crate::source::{Sources, Span};

/// The most operators and operands in one property, once definitions and step bounds are written out.
const MAX_SIZE: usize = 200_000;

/// Each definition in a long chain could fail anew, at the cost of the whole chain.
const MAX_BAD_DEFINITIONS: usize = 100;

pub type Resolved<T> = Result<T, Reported>;

/// Appends the script's properties and fairness conditions to the model's.
pub fn resolve(
    script: &Script,
    model: &mut Model,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Resolved<()> {
    if script.statements.is_empty() && script.fairness.is_empty() && script.definitions.is_empty() {
        return Ok(());
    }
    let mut resolver = Resolver {
        names: Names::new(model),
        script,
        model,
        sources,
        diagnostics,
        setting: Setting::Fairness,
        whole: Span::NONE,
        expanding: IndexSet::new(),
        used: IndexSet::new(),
        depth: 0,
        size: 0,
        in_previous: false,
        unknowns: IndexSet::new(),
    };
    let fairness: Vec<_> = script.fairness.iter().map(|node| resolver.fairness(node)).collect();
    let doubts: Vec<_> = fairness.iter().flatten().flatten().copied().collect();
    let properties: Vec<_> = script.statements.iter().map(|it| resolver.property(it, &doubts)).collect();
    let checked = script.definitions.keys().map(|name| resolver.check_definition(name));
    let definitions: Vec<_> = checked.filter(Result::is_err).take(MAX_BAD_DEFINITIONS).collect();
    all(fairness).and(all(definitions))?;
    model.properties.extend(all(properties)?);
    Ok(())
}

/// Unlike collecting an iterator, this has tried every item, so that each has had its say.
pub fn all<T>(results: Vec<Resolved<T>>) -> Resolved<Vec<T>> {
    results.into_iter().collect()
}

pub struct Resolver<'a> {
    pub script: &'a Script,
    pub model: &'a mut Model,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub names: Names,
    pub setting: Setting,
    /// The statement at hand.
    whole: Span,
    /// The definitions that are being written out, outermost first.
    expanding: IndexSet<&'a str>,
    used: IndexSet<&'a str>,
    depth: usize,
    size: usize,
    /// Inside `prev(…)`.
    pub in_previous: bool,
    /// Where the statement at hand reads a value that the model does not know, and why it does not.
    pub unknowns: IndexSet<(ExprId, MarkId)>,
}

impl<'a> Resolver<'a> {
    pub fn error(&self, code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).label(span, "here")
    }

    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Resolved<T> {
        Err(self.diagnostics.fail(diagnostic))
    }

    pub fn text(&self, span: Span) -> String {
        one_line(self.sources.snippet(span))
    }

    /// Whether the model may not know the term's value, which could then be of any type.
    pub fn may_be_unknown(&self, term: &Term) -> bool {
        !self.unknowns.is_empty() && self.model.exprs.as_bool(term.missing) != Some(false)
    }

    /// Counts `amount` towards the statement's size.
    pub fn grow(&mut self, amount: usize) -> Resolved<()> {
        self.size = self.size.saturating_add(amount);
        if self.size <= MAX_SIZE {
            return Ok(());
        }
        let message = format!("written out, this formula has more than {MAX_SIZE} parts");
        let diagnostic = self.error(front::codes::TOO_LARGE, self.whole, message);
        self.fail(diagnostic.hint("split it, or lower its step bounds"))
    }

    /// Resolves a node by `resolve`, or what it stands for if it names a definition.
    pub fn enter<T>(
        &mut self,
        node: &'a Node,
        resolve: &impl Fn(&mut Self, &'a Node) -> Resolved<T>,
    ) -> Resolved<T> {
        self.grow(1)?;
        // A node may be entered once as a formula and once as an expression.
        if self.depth > 2 * MAX_NESTING {
            return self.fail(too_deep(self.whole));
        }
        self.depth += 1;
        let result = match self.definition(node) {
            None => resolve(self, node),
            Some((name, _)) if self.expanding.contains(name) => self.fail(self.error(
                codes::CIRCULAR,
                node.span,
                format!("`{name}` is defined in terms of itself"),
            )),
            Some((name, body)) => {
                self.used.insert(name);
                self.expanding.insert(name);
                let result = self.enter(body, resolve);
                self.expanding.pop();
                result
            }
        };
        self.depth -= 1;
        result
    }

    pub fn definition(&self, node: &Node) -> Option<(&'a str, &'a Node)> {
        let Kind::Name(name) = &node.kind else { return None };
        self.script.definitions.get_key_value(name).map(|(name, definition)| (&name[..], &definition.body))
    }

    fn begin(&mut self, node: &Node, setting: Setting) {
        (self.setting, self.whole, self.size) = (setting, node.span, 0);
        self.unknowns.clear();
    }

    /// Adds the condition to the model, and gives its doubts.
    fn fairness(&mut self, node: &'a Node) -> Resolved<Vec<(ExprId, MarkId)>> {
        self.begin(node, Setting::Fairness);
        let truth = self.condition(node)?;
        // The more runs count, the worse for every property.
        self.model.fairness.push(truth.possibly);
        Ok(self.doubts(&Formula::Atom(truth)))
    }

    fn property(&mut self, statement: &'a Statement, fair_doubts: &[(ExprId, MarkId)]) -> Resolved<Property> {
        let Statement { name, logic, body, .. } = statement;
        self.begin(body, Setting::Property(*logic));
        let Part { formula, triggers } = self.formula(body)?;
        let claim = Claim::Temporal(self.claim(*logic, &formula));
        let mut property = Property::new(name, body.span, self.text(body.span), claim);
        property.doubts = self.doubts(&formula);
        if *logic != Logic::Invariant {
            property.doubts.extend(fair_doubts);
        }
        property.triggers.extend(triggers.into_iter().map(|it| Trigger {
            span: it.span,
            text: self.text(it.span),
            never: self.claim(*logic, &it.never),
            is_assumption: it.is_assumption,
        }));
        Ok(property)
    }

    fn claim(&mut self, logic: Logic, formula: &Formula<Truth>) -> Temporal<ExprId> {
        match (logic, formula) {
            (Logic::Invariant, Formula::Atom(truth)) => Temporal::Invariant(truth.surely),
            (Logic::Ctl, _) => Temporal::Ctl(self.worst_case(formula, true)),
            _ => Temporal::Ltl(self.worst_case(formula, true)),
        }
    }

    /// Gives each undecided atom the value that is worst for the formula.
    fn worst_case(&self, formula: &Formula<Truth>, positive: bool) -> Formula<ExprId> {
        let atom = |truth: &Truth| {
            let expr = if positive { truth.surely } else { truth.possibly };
            // Automata know `p` and `!p` for opposites only if they share an atom.
            match self.model.exprs[expr] {
                Expr::Not(inner) => not(Formula::Atom(inner)),
                _ => Formula::Atom(expr),
            }
        };
        let keeps_sign = !matches!(formula, Formula::Not(_));
        rebuild(formula, atom, |operand| self.worst_case(operand, positive == keeps_sign))
    }

    fn doubts(&mut self, formula: &Formula<Truth>) -> Vec<(ExprId, MarkId)> {
        let exprs = &mut self.model.exprs;
        let undecided: Vec<_> = formula.atoms().into_iter().map(|truth| truth.undecided(exprs)).collect();
        let matters = exprs.any(undecided);
        self.unknowns.iter().map(|&(unknown, mark)| (exprs.and(unknown, matters), mark)).collect()
    }

    /// A definition that nothing uses is checked all the same, as a formula or as an expression.
    fn check_definition(&mut self, name: &'a str) -> Resolved<()> {
        let definition = &self.script.definitions[name];
        if self.names.is_variable(name) {
            let warning =
                Diagnostic::warning(codes::SHADOWED, format!("the definition `{name}` hides a variable"));
            let hint = format!("write `\"{name}\"` for the variable");
            self.diagnostics.push(warning.label(definition.name_span, "here").hint(hint));
        }
        // A name for another definition is checked with that one.
        if self.used.contains(name)
            || self.definition(&definition.body).is_some()
            || self.is_literal(&definition.body)
        {
            return Ok(());
        }
        self.begin(&definition.body, Setting::Unused);
        self.enter(&definition.body, &|this, body| {
            if this.is_formula(body) {
                this.formula(body).map(drop)
            } else {
                this.term(body, &Expectation::default()).map(drop)
            }
        })
    }
}
