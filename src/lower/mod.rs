//! The passes from the full IR to the core.

pub mod compose;
