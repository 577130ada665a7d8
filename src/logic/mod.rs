//! Temporal logic: patterns, fragments and automata.
