//! The integration tests, as one binary so that they link once.
//!
//! A test that needs an outside checker is `#[ignore]`d. So is one that reads the outside suites, and
//! its name starts with `outside_`. `scripts/test` runs them all.

#![allow(clippy::unwrap_used)]

mod agreement;
mod builtin;
mod chart;
mod cli;
mod csp_z;
mod cspm;
mod draw;
mod lower;
mod lsp;
mod obgg;
mod process;
mod props;
pub mod support;
mod targets;
mod testgen;
mod traces;
