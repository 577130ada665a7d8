//! Diagnostics about properties.

crate::codes! {
    UNKNOWN_NAME = "P001", "A property names something that the model does not have";
    AMBIGUOUS_NAME = "P002", "A name in a property could mean several things";
    DUPLICATE = "P003", "Two properties, or two definitions, have the same name";
    CIRCULAR = "P004", "A definition depends on itself";
    TYPE = "P005", "An operand in a property has the wrong type";
    WRONG_LOGIC = "P006", "An operator does not belong in this kind of property";
    PATTERN = "P007", "A pattern or its scope is misused";
    NO_CTL_FORM = "P008", "A pattern has no known CTL form";
    NUMBER = "P009", "A number or a step bound in a property is out of range";
    NEVER_EQUAL = "P010", "A quoted value is one that the other side never takes";
    ZERO_DIVISOR = "P011", "A divisor in a property is, or may be, zero";
    SHADOWED = "P012", "A word of the property language, or a definition, hides a variable";
    EMPTY = "P013", "A file of properties is empty";
}
