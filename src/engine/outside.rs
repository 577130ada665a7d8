//! Finds and runs an outside checker.
