//! Diagnostics about logs.

crate::codes! {
    NO_ROWS = "L001", "A log has no rows, or no variable";
    HEADER = "L002", "A log's header is missing, repeated or names a column twice";
    ROW_LENGTH = "L003", "A row has too few or too many values";
    MALFORMED = "L004", "A line is not valid CSV, JSON or XES";
    ENCODING = "L005", "A log is not in the encoding that it was read in";
    UNDECLARED_VALUE = "L006", "A value is not among those that the log declares";
    UNKNOWN_COLUMN = "L007", "An option names a column that no log has";
    NO_RUN = "L008", "A row does not say which run it belongs to";
    BACKWARDS = "L009", "Time runs backwards within a run";
    NOT_A_TIME = "L010", "A cell of the time or `--order` column cannot be put in order";
    PATTERN = "L011", "A `--regex` is invalid, has no named group or matches no line";
    DERIVATION = "L012", "A `--derive` is ill-typed, or has no value on some row";
    LEFT_OUT = "L013", "A column is not taken as a variable";
    SKIPPED = "L014", "Some lines are not taken as rows";
    READ_AS = "L015", "A column could be read in more than one way";
    SIMILAR_VALUES = "L016", "Two values of a column differ only in spelling";
    MISSING_COLUMN = "L017", "One of several logs lacks a variable";
    CONSTANT = "L018", "A derived variable never changes";
}
