//! The built-in explicit-state checker.
