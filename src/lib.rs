//! Compiles design notations to model checkers, and brings verdicts back in the source's terms.

pub mod back;
pub mod bounds;
pub mod check;
pub mod cli;
pub mod design;
pub mod diagnostic;
pub mod engine;
pub mod front;
pub mod ir;
pub mod logic;
pub mod lower;
pub mod lsp;
mod pending;
pub mod prepare;
pub mod report;
pub mod simulate;
pub mod sizing;
pub mod source;
pub mod testgen;
pub mod translate;
