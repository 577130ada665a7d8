//! The CSP_M printer.

mod round_trip;
mod text;
