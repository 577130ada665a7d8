//! Drives FDR's `refines`.
