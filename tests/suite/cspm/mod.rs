//! Tests of cspm.
