//! The CSP_M printer.
