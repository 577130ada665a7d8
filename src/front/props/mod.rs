//! The property language.
//!
//! [`parse`] runs before the model is read, since front ends want to know what the properties
//! mention. [`resolve`] then checks them against the model, and adds them to it.

mod atoms;
mod classify;
pub mod codes;
mod compare;
mod expression;
mod formula;
mod functions;
mod names;
mod number;
mod pattern;
mod resolver;
mod script;
mod term;
mod token;
mod tree;

pub use self::resolver::resolve;
pub use self::script::{Declaration, Request, Script, parse};
pub use self::token::quote;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::unwrap_used)]
    grammar,
    "/props.rs"
);
