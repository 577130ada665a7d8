//! Tests of props.
