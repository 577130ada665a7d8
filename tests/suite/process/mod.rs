//! The meaning of processes, their composition, and the engines for assertions.

mod compose;
mod fdr;
pub mod generate;
pub mod graph;
mod laws;
mod refinement;

use std::collections::BTreeMap;
use std::path::PathBuf;

use spectrans::design::{Notation, Options, Session};
use spectrans::ir::Valid;

/// Reads a design from one text, in the notation that its name tells.
#[track_caller]
pub fn read_with(name: &str, text: &str, options: &Options) -> Valid {
    let path = PathBuf::from(name);
    let files = BTreeMap::from([(path.clone(), text.to_owned())]);
    let mut session = Session::new(&files);
    let design = session.read(Notation::of(&path).unwrap(), &[path], options);
    let Ok(design) = design else {
        let place = |span| format!("{:?} `{}`", session.sources.place(span), session.sources.snippet(span));
        let first = session.diagnostics.iter().next().unwrap();
        panic!("{text}\n{}: {:?}", first.message, first.labels.first().map(|label| place(label.span)));
    };
    design.model
}

#[track_caller]
pub fn read(text: &str) -> Valid {
    read_with("model.cspz", text, &Options::default())
}

/// The seeds of a random test; `SPECTRANS_SEEDS` asks for more of them.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPECTRANS_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
