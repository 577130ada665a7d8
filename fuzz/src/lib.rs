//! What the fuzz targets share: reading one file, which may be refused but must not crash.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use spectrans::{Loader, Notation, ReadOptions, Session};

/// The code of a model that fails validation.
const INTERNAL_ERROR: &str = "M002";

struct Files<'a>(&'a [(&'a str, &'a [u8])]);

impl Loader for Files<'_> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        let (_, bytes) =
            self.0.iter().find(|(name, _)| Path::new(name) == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes.to_vec())))
    }
}

/// Reads the first of the files, in the notation that its name tells.
pub fn read(files: &[(&str, &[u8])], options: &ReadOptions) {
    let path = PathBuf::from(files[0].0);
    let notation = Notation::of(&path).expect("a target names its file well");
    let loader = Files(files);
    let mut session = Session::new(&loader);
    let design = session.read(notation, &[path], options);
    if let Some(internal) = session.diagnostics.iter().find(|diagnostic| diagnostic.code == INTERNAL_ERROR) {
        panic!("{}", internal.message);
    }
    assert_eq!(design.is_ok(), session.diagnostics.finish().is_ok(), "a refusal must come with an error");
}
