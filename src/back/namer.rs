//! Legal, unique and recognisable names for every target.
