//! The diagnostics of CSP_Z: `C` for the CSP part and the whole, `Z` for the Z part.

crate::codes! {
    UNKNOWN_NAME = "C001", "A name is not declared";
    DUPLICATE = "C002", "A name is declared twice";
    TYPE = "C003", "A CSP_M expression has the wrong type";
    ARITY = "C004", "A call or an event has too many or too few parts";
    PATTERN = "C005", "An expression stands where a pattern must";
    UNSUPPORTED = "C006", "A CSP_M construct is outside the supported subset";
    CIRCULAR = "C007", "A definition or an include depends on itself";
    SPEC = "C008", "A `spec` block is malformed";
    CHANNEL_CLASH = "C009", "Two declarations of one channel differ";
    INFINITE = "C010", "An infinite set would have to be listed";
    CONSTANT = "C011", "A type or a constant has no value";
    NO_SYSTEM = "C012", "No process can be taken as the system";
    UNKNOWN_USE = "C013", "The type of a value is not known where it is taken apart";
    Z_UNKNOWN_NAME = "Z001", "A name in Z is not declared";
    Z_TYPE = "Z002", "A Z expression has the wrong type";
    Z_UNSUPPORTED = "Z003", "A Z construct is outside the supported subset";
    STATE = "Z004", "The state schema cannot be told";
    INIT = "Z005", "The initial schema cannot be told";
    OPERATION = "Z006", "An operation does not fit its channel or its state";
    LOOSE = "Z007", "A constant needs one value, and its axioms do not give one";
    AXIOM = "Z008", "An axiom is false";
    FRAME = "Z009", "An operation does not declare part of the next state";
    TOO_MANY = "Z010", "A free choice has too many values to try";
}
