//! A core as bytecode that works on packed states, so that a step never unpacks one.

mod assembler;
mod layout;
mod machine;
mod program;
mod rules;
mod stepper;
mod tables;
mod terms;

pub use self::machine::{Extent, append};
pub use self::program::{Program, Purpose};
pub use self::stepper::Stepper;
