//! Tests of draw.
