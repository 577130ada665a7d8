//! Object-based graph grammars.
