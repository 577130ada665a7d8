//! What the two printers of the core share.
