//! CSP_Z, plain CSP_M, and Z documents in LaTeX.
//!
//! `script` and `latex` parse. `csp` and `z` each compile their part, and ask each other for names as
//! they go, so both work on one [`compiler::Compiler`]. `system` has the order of the work.

pub mod codes;
mod compiler;
mod csp;
mod declared;
mod document;
mod errors;
mod fields;
mod form;
pub(crate) mod latex;
mod mappings;
mod names;
pub(crate) mod script;
mod spec;
mod system;
mod toolkit;
mod types;
mod z;

use std::path::PathBuf;

use self::compiler::Compiler;
pub use self::mappings::check_mappings;
use super::Context;
use crate::diagnostic::Reported;
use crate::ir::Model;
use crate::source::Span;

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "csp_z")]
pub struct Options {
    /// The state schema of a Z document, if its shape does not tell
    #[arg(long, value_name = "SCHEMA")]
    pub state: Option<String>,
    /// The initial schema of a Z document, if its name and shape do not tell
    #[arg(long, value_name = "SCHEMA")]
    pub init: Option<String>,
    /// The schemas that are a Z document's events [default: each operation that is no part of another]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub operations: Vec<String>,
}

/// Reads the files as one script.
pub fn read(paths: &[PathBuf], options: &Options, cx: &mut Context) -> Result<Model, Reported> {
    let mut reader = script::Reader::default();
    paths.iter().for_each(|path| reader.file(path, Span::NONE, cx));
    cx.diagnostics.finish()?;
    let script = reader.finish();
    let main = cx.requests.main.as_deref().map(|text| (text, script::process_option("--main", text, cx)));
    let mut model =
        Model::new(paths.first().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy());
    model.about.files.clone_from(&script.files);
    let compiler = Compiler::new(model, &script, cx.sources, cx.bounds, cx.diagnostics);
    compiler.run(options, main.as_ref().map(|(text, process)| (*text, process)))
}

/// A model with every operator that `--mappings` can replace, and nothing else.
pub fn toolkit_model() -> Model {
    toolkit::Toolkit::complete()
}
