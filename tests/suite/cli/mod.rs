//! The command line: files, exit codes, and the manual's examples.

mod files;
mod manual;
mod verdicts;
