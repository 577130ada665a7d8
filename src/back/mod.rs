//! The back ends: a folder per target, each from the IR to text. None knows a notation.

pub mod cspm;
pub mod header;
pub mod namer;
pub mod nusmv;
pub mod promela;
pub mod scalar;

use crate::ir::core::Omission;

/// A file for a checker.
#[derive(Clone, Debug)]
pub struct Printed {
    pub text: String,
    /// The properties that it does not carry. Its header names them too.
    pub omitted: Vec<Omission>,
}
