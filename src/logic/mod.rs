//! Temporal logic, for any type of atom: automata, fragments, patterns, and evaluation on words.
//!
//! A *word* gives each atom a truth value at each position. Atoms are opaque here, so two different
//! atoms are taken to be independent. Functions on LTL formulas look through path quantifiers.

mod automaton;
mod buchi;
pub mod build;
mod fragment;
mod normal;
pub mod patterns;
mod reduce;
mod safety;
mod tableau;
mod weaken;
mod word;

pub use self::automaton::{Automaton, Edge, Literal, State, TooLarge};
pub use self::buchi::{buchi, violations};
pub use self::fragment::{as_invariant, as_ltl, ctl_to_ltl, is_propositional, is_universal};
pub use self::safety::{bad_prefixes, is_safety};
pub use self::weaken::open_ended;
pub use self::word::{holds_on_lasso, violated_after};
