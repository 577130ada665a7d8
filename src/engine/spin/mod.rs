//! Drives SPIN.
