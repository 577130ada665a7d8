//! Test suites from models.
