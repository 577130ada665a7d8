//! From Z to the IR: `check` gives typed terms, `emit` evaluates and solves them, and `machine`
//! makes rules of the operations that `roles` finds.

mod bridge;
mod check;
pub mod emit;
pub mod events;
pub mod machine;
pub mod roles;
pub mod schema;
pub mod tables;
pub mod term;
