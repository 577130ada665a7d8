//! Tests of csp_z.
