//! Decides assertions about processes.
