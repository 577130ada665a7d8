//! Tests of obgg.
