//! The file system: reading inputs, and writing outputs whole or not at all.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::front::Loader;

#[derive(Default)]
pub struct Disk {
    /// What the user named. Only these may be pipes or standard input.
    named: RefCell<Vec<PathBuf>>,
    /// A pipe can be read once, and front ends may read twice.
    copies: RefCell<BTreeMap<PathBuf, Arc<Mutex<File>>>>,
    opened: RefCell<Vec<PathBuf>>,
}

/// One of the readers of a pipe's copy. The copy has no name, so it is gone however the program ends.
struct CopyReader {
    copy: Arc<Mutex<File>>,
    position: u64,
}

impl Read for CopyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        copy.seek(SeekFrom::Start(self.position))?;
        copy.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Loader for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        let is_named = self.named.borrow().iter().any(|named| named == path);
        if !(is_named && is_standard(path)) {
            let kind = fs::metadata(path)?.file_type();
            self.opened.borrow_mut().push(path.to_owned());
            if kind.is_file() {
                return Ok(Box::new(File::open(path)?));
            }
            if kind.is_dir() || !is_named {
                return Err(io::Error::other(if kind.is_dir() {
                    "it is a folder"
                } else {
                    "it is not a plain file"
                }));
            }
        }
        let mut copies = self.copies.borrow_mut();
        if !copies.contains_key(path) {
            let mut copy = tempfile::tempfile()?;
            match is_standard(path) {
                true => io::copy(&mut io::stdin(), &mut copy)?,
                false => io::copy(&mut File::open(path)?, &mut copy)?,
            };
            copies.insert(path.to_owned(), Arc::new(Mutex::new(copy)));
        }
        Ok(Box::new(CopyReader { copy: copies[path].clone(), position: 0 }))
    }
}

impl Disk {
    pub fn allow(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.named.borrow_mut().extend(paths);
    }

    /// Whether the file has been read, under this name or another.
    pub fn is_input(&self, path: &Path) -> bool {
        self.opened.borrow().iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false))
    }
}

/// Replaces a file in one step, keeping its permissions and any link to it.
pub fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fs::write(path, text);
    }
    let path = if existing.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().prefix(".spectrans-").make_in(folder, |name| File::create_new(name))?;
    file.write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
