//! Diagnostics that every front end shares.

crate::codes! {
    UNREADABLE = "F001", "A file cannot be read";
    TOO_LARGE = "F002", "The input is past a limit on size or nesting";
    SYNTAX = "F003", "The text does not follow the notation's grammar";
}
