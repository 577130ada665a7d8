//! The operational meaning of processes.
