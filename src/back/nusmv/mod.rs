//! The NuSMV printer.
