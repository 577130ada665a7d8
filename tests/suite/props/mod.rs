//! Temporal logic and the property language.

mod automata;
mod fragments;
mod random;
