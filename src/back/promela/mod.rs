//! The Promela printer.
