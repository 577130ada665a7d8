//! Compiles design notations to model checkers, and brings verdicts back in the source's terms.

pub mod back;
pub mod bounds;
pub mod diagnostic;
pub mod engine;
pub mod front;
pub mod ir;
pub mod logic;
pub mod lower;
pub mod lsp;
pub mod report;
pub mod sizing;
pub mod source;
pub mod testgen;
