//! The language server, over its real standard input and output.

mod diagnostics;
mod editor;
mod navigation;
mod protocol;
