//! Tests of testgen.
