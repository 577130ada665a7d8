//! Diagnostics about graph grammars.

crate::codes! {
    UNKNOWN_NAME = "G001", "A name is not declared";
    DUPLICATE = "G002", "A name is declared twice, or an attribute is given two values";
    TYPE = "G003", "A value has the wrong type";
    UNKNOWN_MESSAGE = "G004", "The receiver does not declare the message";
    ARGUMENTS = "G005", "A message has the wrong number of arguments";
    UNSET = "G006", "An object's attribute or reference is left unset";
    FOREIGN_ATTRIBUTE = "G007", "A rule reads or writes another object's attribute";
    CONSTANT = "G008", "A constant has no value, or one outside its range";
    NO_GRAPH = "G009", "There is no such initial graph or partial system";
    STUB = "G010", "A stub does not fit the entity that it stands for";
    UNHANDLED = "G011", "No rule takes a message";
}
