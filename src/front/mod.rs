//! The front ends: a folder per notation, each from text to the IR. None knows a target.

pub mod chart;
pub mod codes;
mod context;
pub mod csp_z;
pub mod obgg;
pub mod props;
pub mod syntax;
pub mod traces;

pub use self::context::{Context, Host, Loader, Requests};
