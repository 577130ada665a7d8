//! Execution logs, merged into one model.
