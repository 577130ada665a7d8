//! XML files as trees of elements, decoded and with their includes in place.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use super::expansion::Expansion;
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::chart::codes;
use crate::front::chart::script::ast::Excerpt;
use crate::front::{self, Context, syntax};
use crate::source::{FileId, Span};

/// How deep files may lead to files.
const MAX_OPEN: usize = 100;

const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";

pub struct Element {
    /// With its prefix, if it is foreign.
    pub name: String,
    /// The namespace, unless it is SCXML's.
    pub foreign: Option<String>,
    /// The start tag.
    pub span: Span,
    /// Those in no namespace.
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    pub text: Option<Excerpt>,
    /// The file that it stands in.
    pub path: Rc<Path>,
}

pub struct Attribute {
    pub name: String,
    pub value: String,
    /// Of the value.
    pub span: Span,
    /// As the file has it, if that differs.
    raw: Option<Box<str>>,
}

impl Attribute {
    pub fn code(&self) -> Excerpt {
        match &self.raw {
            Some(raw) => unescaped(&self.value, raw, self.span),
            None => Excerpt::new(&self.value, self.span),
        }
    }
}

impl Element {
    /// An attribute that is blank counts as absent, as editors leave them so.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name && !attribute.value.trim().is_empty())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.trim())
    }

    pub fn is(&self, name: &str) -> bool {
        self.foreign.is_none() && self.name == name
    }

    /// Takes out the element that has this id.
    pub fn extract(self, id: &str) -> Option<Element> {
        if self.value("id") == Some(id) {
            return Some(self);
        }
        self.children.into_iter().find_map(|child| child.extract(id))
    }
}

/// The file that a `src` or an `href` names, unless it is on the network.
pub fn local_path(base: &Path, reference: &str) -> Option<PathBuf> {
    let path = match reference.split_once(':') {
        Some(("file", path)) => path.strip_prefix("//").unwrap_or(path),
        Some((_, rest)) if rest.starts_with("//") => return None,
        // The host's own resources, such as `qrc:/charts/a.scxml`, are looked for beside the chart.
        Some((scheme, rest)) if scheme.len() > 1 => rest.rsplit('/').next().unwrap_or(rest),
        _ => reference,
    };
    let joined = base.parent().unwrap_or(base).join(path.replace("%20", " "));
    Some(joined.components().filter(|part| *part != Component::CurDir).collect())
}

/// `a/../b` as `b`.
fn without_detours(path: &Path) -> Vec<Component<'_>> {
    let mut parts = Vec::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if parts.pop_if(|last| part == Component::ParentDir && matches!(last, Component::Normal(_))).is_none()
        {
            parts.push(part);
        }
    }
    parts
}

#[derive(Default)]
pub struct Files {
    pub names: indexmap::IndexSet<String>,
    /// The files that are being read, outermost first.
    pub open: Vec<PathBuf>,
    /// How deep the element at hand lies, counted through every file that leads to it.
    pub depth: usize,
    expansion: Expansion,
}

impl Files {
    /// Reads a file in the encoding that its byte-order mark or its XML declaration gives.
    pub fn load(&mut self, path: &Path, wanted_at: Span, cx: &mut Context) -> Result<FileId, Reported> {
        let too_large = |limit: String| {
            let message = format!(
                "with its includes and entities written out, this chart may pass the limit of {limit}"
            );
            Diagnostic::error(front::codes::TOO_LARGE, message)
        };
        if self.open.len() > MAX_OPEN {
            return Err(cx.diagnostics.fail(too_large(format!("{MAX_OPEN} files inside each other"))));
        }
        self.expansion.check().map_err(|limit| cx.diagnostics.fail(too_large(limit)))?;
        let bytes = cx.load_bytes(path, wanted_at)?;
        self.names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
        let (text, ..) = declared_encoding(&bytes).unwrap_or(encoding_rs::UTF_8).decode(&bytes);
        self.expansion.add(&text);
        self.expansion.check().map_err(|limit| cx.diagnostics.fail(too_large(limit)))?;
        Ok(cx.sources.add(path.display().to_string(), &text))
    }

    /// Where a file stands among those that are being read, however its path is spelt.
    pub fn position_of(&self, path: &Path) -> Option<usize> {
        let wanted = without_detours(path);
        self.open.iter().position(|open| without_detours(open) == wanted)
    }

    /// The file that an attribute names, which must be local and must not be one that is being read.
    pub fn locate(
        &self,
        base: &Path,
        reference: &str,
        span: Span,
        cx: &mut Context,
    ) -> Result<PathBuf, Reported> {
        let Some(path) = local_path(base, reference) else {
            let diagnostic =
                Diagnostic::error(codes::NOT_LOCAL, format!("`{reference}` is not a local file"))
                    .label(span, "nothing is fetched")
                    .hint("save a copy beside the chart, and name that");
            return Err(cx.diagnostics.fail(diagnostic));
        };
        let Some(start) = self.position_of(&path) else { return Ok(path) };
        let cycle: Vec<_> =
            self.open[start..].iter().chain([&path]).map(|file| file.display().to_string()).collect();
        let message = format!("these files include each other: {}", cycle.join(" -> "));
        Err(cx.diagnostics.fail(Diagnostic::error(codes::CYCLE, message).label(span, "here")))
    }

    pub fn parse(&mut self, path: &Path, file: FileId, cx: &mut Context) -> Result<Element, Reported> {
        let text = cx.sources.text(file);
        let offset = text.len() - without_preamble(&text).len();
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&text[offset..], options)
            .map_err(|error| cx.diagnostics.fail(malformed(file, &text, offset, &error)))?;
        let root = document.root_element();
        let own = root.tag_name().namespace().filter(|_| root.tag_name().name() == "scxml");
        self.open.push(path.to_owned());
        let element = Converter { files: self, cx, file, offset, own, path: path.into() }.element(root);
        self.open.pop();
        element
    }
}

/// Blank lines and comments before the declaration are common, although XML forbids them.
fn without_preamble(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        rest = after.trim_start();
    }
    rest
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, rest) = std::str::from_utf8(declaration).ok()?.split_once("encoding")?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Some(encoding_rs::Encoding::for_label(rest.split(['"', '\'']).nth(1)?.as_bytes())?.output_encoding())
}

/// Two names that differ only in such bytes would pass for one.
pub fn undecodable(span: Span) -> Diagnostic {
    Diagnostic::error(front::codes::UNREADABLE, "this has bytes that are not text in the file's encoding")
        .label(span, "here")
        .hint("save the file as UTF-8")
}

fn malformed(file: FileId, text: &str, offset: usize, error: &roxmltree::Error) -> Diagnostic {
    if let roxmltree::Error::NodesLimitReached = error {
        return syntax::too_deep(Span::new(file, offset..offset));
    }
    let position = error.pos();
    let line: usize =
        text[offset..].split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let mut characters = text[offset + line..].char_indices().skip(position.col as usize - 1);
    let range = match (error, characters.next()) {
        (roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream, _) | (_, None) => {
            text.trim_end().len()..text.trim_end().len()
        }
        (_, Some((column, found))) => offset + line + column..offset + line + column + found.len_utf8(),
    };
    let reason = error.to_string().replace(&format!(" at {position}"), "");
    let diagnostic = Diagnostic::error(codes::BAD_XML, format!("this is not well-formed XML: {reason}"))
        .label(Span::new(file, range), "here");
    match error {
        roxmltree::Error::MalformedEntityReference(_)
        | roxmltree::Error::InvalidAttributeValue(_)
        | roxmltree::Error::InvalidChar(_, b'<', _) => {
            diagnostic.hint("in code, write `<` as `&lt;` and `&` as `&amp;`")
        }
        roxmltree::Error::UnknownEntityReference(..) => diagnostic.hint("external entities are never read"),
        _ => diagnostic,
    }
}

struct Converter<'a, 'cx> {
    files: &'a mut Files,
    cx: &'a mut Context<'cx>,
    file: FileId,
    offset: usize,
    /// The namespace of the root, which stands for SCXML's whatever it is.
    own: Option<&'a str>,
    path: Rc<Path>,
}

impl Converter<'_, '_> {
    fn span(&self, range: std::ops::Range<usize>) -> Span {
        Span::new(self.file, range.start + self.offset..range.end + self.offset)
    }

    fn element(&mut self, node: roxmltree::Node) -> Result<Element, Reported> {
        let source = node.document().input_text();
        let tag = node.tag_name();
        let after = node.attributes().next_back().map_or(node.range().start, |last| last.range().end);
        let end =
            source.get(after..).and_then(|rest| rest.find('>')).map_or(after, |index| after + index + 1);
        let span = self.span(node.range().start..end);
        if self.files.depth > syntax::MAX_NESTING {
            return Err(self.cx.diagnostics.fail(syntax::too_deep(span)));
        }
        let is_scxml = |uri: &str| Some(uri) == self.own || uri.contains("w3.org/") && uri.contains("/scxml");
        let foreign = tag.namespace().filter(|uri| !uri.is_empty() && !is_scxml(uri));
        let name = match foreign.and_then(|uri| node.lookup_prefix(uri)) {
            Some(prefix) => format!("{prefix}:{}", tag.name()),
            None => tag.name().to_owned(),
        };
        let plain = node.attributes().filter(|attribute| attribute.namespace().is_none());
        let attributes = plain.map(|attribute| Attribute {
            name: attribute.name().to_owned(),
            value: attribute.value().to_owned(),
            span: self.span(attribute.range_value()),
            raw: source
                .get(attribute.range_value())
                .filter(|raw| raw.len() != attribute.value().len())
                .map(Box::from),
        });
        let mut element = Element {
            name,
            foreign: foreign.map(str::to_owned),
            span,
            attributes: Vec::with_capacity(node.attributes().len()),
            children: Vec::with_capacity(node.children().filter(roxmltree::Node::is_element).count()),
            text: self.text(node, end),
            path: self.path.clone(),
        };
        element.attributes.extend(attributes);
        if let Some(damaged) =
            element.attributes.iter().find(|it| it.value.contains(char::REPLACEMENT_CHARACTER))
        {
            self.cx.diagnostics.push(undecodable(damaged.span));
        }
        self.files.depth += 1;
        let filled = self.add_children(node, &mut element);
        self.files.depth -= 1;
        filled.map(|()| element)
    }

    fn add_children(&mut self, node: roxmltree::Node, element: &mut Element) -> Result<(), Reported> {
        for child in node.children().filter(roxmltree::Node::is_element) {
            let converted = self.element(child)?;
            if child.has_tag_name((XINCLUDE, "include")) {
                self.include(converted, element)?;
            } else {
                element.children.push(converted);
            }
        }
        Ok(())
    }

    fn text(&self, node: roxmltree::Node, start: usize) -> Option<Excerpt> {
        let pieces = || node.children().filter(roxmltree::Node::is_text).filter_map(|piece| piece.text());
        pieces().find(|piece| !piece.trim().is_empty())?;
        let source = node.document().input_text().get(start..node.range().end).unwrap_or("");
        let raw = source.rfind("</").map_or(source, |end| &source[..end]);
        Some(unescaped(&pieces().collect::<String>(), raw, self.span(start..start + raw.len())).trimmed())
    }

    fn include(&mut self, include: Element, parent: &mut Element) -> Result<(), Reported> {
        let href = include.value("href").unwrap_or("");
        let path = self.files.locate(&self.path, href, include.span, self.cx)?;
        let fallback = include.children.iter().position(|child| child.name.ends_with("fallback"));
        if let Some(index) = fallback.filter(|_| self.cx.loader.open(&path).is_err()) {
            parent
                .children
                .extend(include.children.into_iter().skip(index).take(1).flat_map(|it| it.children));
            return Ok(());
        }
        let file = self.files.load(&path, include.span, self.cx)?;
        if include.value("parse") == Some("text")
            && ["script", "data", "content"].iter().any(|name| parent.is(name))
        {
            parent.text = Some(whole_file(file, self.cx));
            return Ok(());
        }
        let root = self.files.parse(&path, file, self.cx)?;
        let root = match include.attribute("xpointer") {
            Some(pointer) => fragment(root, &pointer.value, pointer.span, self.cx)?,
            None => root,
        };
        if root.is("scxml") && !parent.is("content") {
            parent.children.extend(root.children);
        } else {
            parent.children.push(root);
        }
        Ok(())
    }
}

/// Text that the XML parser made from `raw`, with each part traced back to its place there.
fn unescaped(text: &str, raw: &str, span: Span) -> Excerpt {
    let mut anchors = vec![(0, span.start as usize)];
    let (mut rest, mut left, mut in_cdata) = (raw, text, false);
    while let Some(next) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |index| index + end.len());
        let one = left.chars().next().map_or(0, char::len_utf8);
        let (read, made) = match next {
            '\r' if rest.starts_with("\r\n") => (2, one),
            ']' if in_cdata && rest.starts_with("]]>") => (3, 0),
            '<' if !in_cdata && rest.starts_with("<![CDATA[") => (9, 0),
            '<' if !in_cdata => (through(if rest.starts_with("<!--") { "-->" } else { ">" }), 0),
            '&' if !in_cdata => (through(";"), one),
            _ => (next.len_utf8(), one),
        };
        in_cdata ^= made == 0 && (rest.starts_with("]]>") || rest.starts_with("<![CDATA["));
        (rest, left) = (&rest[read..], &left[made..]);
        if read != made {
            anchors.push((text.len() - left.len(), span.end as usize - rest.len()));
        }
    }
    // An entity of the document's own may stand for any number of characters.
    Excerpt::anchored(text, span, if left.is_empty() { anchors } else { Vec::new() })
}

pub fn fragment(root: Element, id: &str, span: Span, cx: &mut Context) -> Result<Element, Reported> {
    root.extract(id).ok_or_else(|| {
        let message = format!("the included file has no element with the id `{id}`");
        cx.diagnostics.fail(Diagnostic::error(codes::UNKNOWN_STATE, message).label(span, "here"))
    })
}

pub fn whole_file(file: FileId, cx: &Context) -> Excerpt {
    let text = cx.sources.text(file);
    Excerpt::new(&text, Span::new(file, 0..text.len()))
}
