//! The files that the editor has open, and what is known of each.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use lsp_types::{DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams};
use lsp_types::{PublishDiagnosticsParams, Uri};

use super::analysis::{Analysis, Language, analyse};
use super::answers;
use super::text::{Text, path_of, uri_of};
use crate::front::Loader;

#[derive(Default)]
pub struct Workspace {
    documents: BTreeMap<PathBuf, Document>,
    /// Their diagnostics have yet to be withdrawn.
    closed: Vec<Uri>,
}

pub struct Document {
    uri: Uri,
    version: i32,
    pub path: PathBuf,
    pub text: Text,
    language: Language,
    pub analysis: Analysis,
    /// Every file that the analysis looked for, found or not.
    depends_on: BTreeSet<PathBuf>,
    is_stale: bool,
}

impl Workspace {
    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(&path_of(uri))
    }

    /// An open file keeps the editor's own spelling of its URI.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        find(&self.documents, path).map(|document| document.uri.clone()).or_else(|| uri_of(path))
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: item }: DidOpenTextDocumentParams) {
        let path = path_of(&item.uri);
        let Some(language) =
            Language::of(&path).or_else(|| Language::of(&path.with_added_extension(&item.language_id)))
        else {
            return;
        };
        let document = Document {
            uri: item.uri,
            version: item.version,
            path: path.clone(),
            text: Text::new(item.text),
            language,
            analysis: Analysis::default(),
            depends_on: BTreeSet::new(),
            is_stale: true,
        };
        self.documents.insert(path.clone(), document);
        self.touch(&path);
    }

    pub fn change(&mut self, changes: DidChangeTextDocumentParams) {
        let path = path_of(&changes.text_document.uri);
        let Some(document) = self.documents.get_mut(&path) else { return };
        for change in changes.content_changes {
            let old = &document.text;
            let (start, end) =
                change.range.map_or((0, old.content.len()), |it| (old.offset(it.start), old.offset(it.end)));
            document.text =
                Text::new([&old.content[..start], &change.text, &old.content[end.max(start)..]].concat());
        }
        document.version = changes.text_document.version;
        self.touch(&path);
    }

    pub fn close(&mut self, DidCloseTextDocumentParams { text_document }: DidCloseTextDocumentParams) {
        let path = path_of(&text_document.uri);
        self.closed.extend(self.documents.remove(&path).map(|document| document.uri));
        self.touch(&path);
    }

    pub fn doubt_all(&mut self) {
        self.documents.values_mut().for_each(|document| document.is_stale = true);
    }

    fn touch(&mut self, path: &Path) {
        for document in self.documents.values_mut() {
            document.is_stale |=
                document.path == path || document.depends_on.iter().any(|other| is_same(other, path));
        }
    }

    /// Reads what has changed, and gives the diagnostics to publish.
    pub fn refresh(&mut self) -> Vec<PublishDiagnosticsParams> {
        let withdraw = |uri| PublishDiagnosticsParams::new(uri, Vec::new(), None);
        let mut news: Vec<_> = self.closed.drain(..).map(withdraw).collect();
        let stale: Vec<PathBuf> =
            self.documents.values().filter(|it| it.is_stale).map(|it| it.path.clone()).collect();
        for path in stale {
            let files = Buffers { documents: &self.documents, asked: RefCell::default() };
            let Document { language, analysis: before, uri, version, .. } = &self.documents[&path];
            let analysis = analyse(&path, *language, &files, before);
            news.push(PublishDiagnosticsParams::new(
                uri.clone(),
                answers::diagnostics(self, &analysis),
                Some(*version),
            ));
            let depends_on = files.asked.into_inner();
            if let Some(document) = self.documents.get_mut(&path) {
                (document.analysis, document.depends_on, document.is_stale) = (analysis, depends_on, false);
            }
        }
        news
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one == other
        || matches!((fs::canonicalize(one), fs::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}

fn find<'a>(documents: &'a BTreeMap<PathBuf, Document>, path: &Path) -> Option<&'a Document> {
    documents.get(path).or_else(|| documents.values().find(|document| is_same(&document.path, path)))
}

/// Files as the editor has them or, if it has not, as they are on disk.
struct Buffers<'a> {
    documents: &'a BTreeMap<PathBuf, Document>,
    asked: RefCell<BTreeSet<PathBuf>>,
}

impl Loader for Buffers<'_> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + Send>> {
        self.asked.borrow_mut().insert(path.to_owned());
        match find(self.documents, path) {
            // The mark says that this is UTF-8, whatever encoding an XML declaration names.
            Some(document) => Ok(Box::new(Cursor::new(format!(
                "\u{feff}{}",
                document.text.content.trim_start_matches('\u{feff}')
            )))),
            None if fs::metadata(path)?.is_file() => Ok(Box::new(File::open(path)?)),
            None => Err(io::Error::other("it is not a plain file")),
        }
    }
}
