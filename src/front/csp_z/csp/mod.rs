//! From CSP_M to the IR, checking types on the way.
//!
//! The IR is first-order and has no local definitions. So each definition is compiled once for each
//! shape of what it is given and what it captures: values become parameters, while channels,
//! processes and functions are built into the copy.

mod builtins;
mod calls;
mod dots;
pub mod group;
pub mod item;
mod lets;
mod pattern;
mod prefix;
mod process;
mod sets;
pub mod value;
