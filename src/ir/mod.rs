//! The intermediate representation, where front ends and back ends meet.
//!
//! [`interpret`] defines what a [`Model`] means. [`core`] is what lowering makes of one.

mod build;
pub mod core;
mod domain;
mod expr;
mod free;
pub mod interpret;
mod machine;
mod model;
mod overflow;
mod print;
mod process;
mod property;
mod show;
mod traverse;
mod types;
mod validate;

pub use self::build::floor_divide;
pub use self::domain::{MAX_LISTED, product};
pub use self::expr::*;
pub use self::free::FreeLocals;
pub use self::machine::*;
pub use self::model::*;
pub use self::process::*;
pub use self::property::*;
pub use self::types::*;
pub use self::validate::{Invalid, Typer, Valid};
