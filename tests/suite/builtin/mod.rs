//! The built-in engine, on cores that are made here and so owe nothing to a front end.

mod budget;
pub mod cores;
pub mod plain;
mod properties;
mod steps;
