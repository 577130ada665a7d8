//! A schema whose types are known: its components, and its conjuncts as terms.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::term::{At, Name, Op, Substitution, Term, Variable};
use crate::front::csp_z::types::{Sort, Ty};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub components: IndexMap<Rc<str>, (Ty, Span)>,
    /// What the declarations say is among them.
    pub conjuncts: IndexSet<Term>,
}

impl Schema {
    pub fn variables(&self) -> Vec<Variable> {
        let variable = |(name, (ty, span)): (&Rc<str>, &(Ty, Span))| Variable {
            name: Name::of(name),
            span: *span,
            ty: Some(ty.clone()),
        };
        self.components.iter().map(variable).collect()
    }

    /// Whether it says more of the state than the state's own schema does.
    pub fn reads(&self, state: &Schema) -> bool {
        let mut own = self.conjuncts.difference(&state.conjuncts);
        own.any(|conjunct| conjunct.free.iter().any(|name| state.components.contains_key(name.text())))
    }

    pub fn predicate(&self, span: Span) -> Term {
        At(span).all(self.conjuncts.iter().cloned())
    }

    pub fn decorated(&self, stroke: &str) -> Schema {
        let renamed = |name: &str| format!("{name}{stroke}");
        let names = self
            .components
            .keys()
            .map(|name| (Name::of(name), Term::name(Name::of(&renamed(name)), Span::NONE)));
        let components =
            self.components.iter().map(|(name, component)| (renamed(name).into(), component.clone()));
        Schema { components: components.collect(), conjuncts: self.substituted(&names.collect()) }
    }

    pub fn substituted(&self, by: &Substitution) -> IndexSet<Term> {
        self.conjuncts.iter().map(|conjunct| conjunct.substitute(by)).collect()
    }

    /// The same, but for some components that need only exist.
    pub fn hiding(&self, hidden: impl Fn(&str) -> bool, span: Span) -> Schema {
        let variables: Vec<Variable> =
            self.variables().into_iter().filter(|variable| hidden(variable.name.text())).collect();
        let mentions =
            |conjunct: &Term| variables.iter().any(|variable| conjunct.free.contains(&variable.name));
        let (inside, mut conjuncts): (IndexSet<Term>, _) = self.conjuncts.iter().cloned().partition(mentions);
        if !inside.is_empty() {
            conjuncts.insert(Term::exists(variables, At(span).all(inside), span));
        }
        let components = self.components.iter().filter(|(name, _)| !hidden(name));
        Schema {
            components: components.map(|(name, component)| (name.clone(), component.clone())).collect(),
            conjuncts,
        }
    }

    /// The binding of its components, given a term for each.
    pub fn binding(&self, mut term: impl FnMut(&Rc<str>) -> Term, span: Span) -> (Term, Ty) {
        let mut names: Vec<Rc<str>> = self.components.keys().cloned().collect();
        names.sort();
        let types: Vec<Ty> = names.iter().map(|name| self.components[name].0.clone()).collect();
        (
            Term::op(Op::Tuple, names.iter().map(&mut term), span),
            Ty::of(Sort::Binding(names.clone().into()), types),
        )
    }
}
