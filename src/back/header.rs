//! The comment that opens every printed file.
