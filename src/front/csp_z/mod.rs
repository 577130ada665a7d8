//! CSP_Z specifications, plain CSP_M, and Z documents.
