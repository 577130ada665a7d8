//! Finds the Z in a LaTeX document, and obeys the directives of fuzz and CZT on the way.

use std::ops::Range;
use std::path::Path;

use super::tex::{Macro, after_false, command, group};
use super::words::{Class, Words};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::source::Span;

const Z_ENVIRONMENTS: &[&str] = &["zed", "syntax", "schema", "axdef", "gendef"];
/// What these hold is not part of the specification, even if it looks like Z.
const SHOWN_ENVIRONMENTS: &[&str] =
    &["verbatim", "verbatim*", "Verbatim", "lstlisting", "minted", "comment", "alltt", "schema*"];
const DEFINERS: &[&str] =
    &["newcommand", "renewcommand", "providecommand", "DeclareMathOperator", "DeclareRobustCommand", "def"];

#[derive(Debug)]
pub enum Found {
    /// A Z environment begins here.
    Environment,
    /// `\input` or `\include`, and the name of its file.
    Input(Range<usize>),
    /// The sections that a section of ISO Z builds on.
    Parents(Range<usize>),
    /// A `\where` that is in no environment that we read.
    Stray(Range<usize>),
    /// A command whose braces are never closed.
    Unclosed(Range<usize>),
    LineStart,
    End,
}

/// Whether a text has a box of Z, or the dividing line of one.
pub fn holds_z(text: &str) -> bool {
    text.contains(r"\where") || Z_ENVIRONMENTS.iter().any(|name| text.contains(&format!("\\begin{{{name}}}")))
}

/// To skip such Z would change the model in silence.
pub fn unread(span: Span) -> Diagnostic {
    Diagnostic::error(codes::Z_UNSUPPORTED, "this Z is in an environment that is not read")
        .label(span, "here")
        .hint("Z is read from `schema`, `zed`, `axdef`, `gendef` and `syntax`, written out by those names")
        .hint("in a LaTeX document, a line `%%unchecked` skips the environment after it")
}

/// Whether the text around the Z environments is prose, and not CSP_M.
pub fn is_document(path: &Path, text: &str) -> bool {
    let starts_line = |command: &str| text.lines().any(|line| line.trim_start().starts_with(command));
    let extension =
        path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_lowercase();
    [r"\documentclass", r"\documentstyle", r"\begin{document}", r"\section"].into_iter().any(starts_line)
        || (matches!(&*extension, "tex" | "zed" | "ltx") && !starts_line("spec "))
}

/// Whether `%% ` hides Z from LaTeX, as it does for fuzz, or starts a comment.
pub fn reads_hidden(text: &str) -> bool {
    let packages = text.lines().filter(|line| line.starts_with(r"\usepackage"));
    let mut names =
        packages.flat_map(|line| line.split('%').take(1)).flat_map(|line| line.split(['{', '}', ',']));
    !names.any(|name| matches!(name.trim(), "czt" | "oz" | "z-eves" | "ltcadiz" | "circus"))
}

/// Moves on to the next place that matters.
pub fn next_in_prose(text: &str, at: &mut usize, reads_hidden: bool, words: &mut Words) -> Found {
    let mut unchecked = false;
    while let Some(offset) = text[*at..].find(['\\', '%', '\n']) {
        *at += offset;
        let rest = &text[*at..];
        if rest.starts_with('\n') {
            *at += 1;
            if unchecked {
                continue;
            }
            return Found::LineStart;
        }
        if rest.starts_with('%') {
            let line = rest.split('\n').next().unwrap_or_default();
            let directive = line.strip_prefix("%%").filter(|_| *at == 0 || text[..*at].ends_with('\n'));
            unchecked |= directive.is_some_and(|directive| directive.starts_with("unchecked"));
            directive.into_iter().for_each(|directive| obey(directive, words));
            let hides_z = reads_hidden
                && directive.is_some_and(|rest| {
                    rest.starts_with([' ', '\t']) && rest.trim_start().starts_with(r"\begin")
                });
            *at += if hides_z { 2 } else { line.len() };
            continue;
        }
        let (start, (name, after)) = (*at, command(rest).unwrap_or_default());
        let offset_of = |rest: &str| text.len() - rest.len();
        let braced = after.trim_start_matches("[disabled]").trim_start_matches(' ');
        let definition =
            (DEFINERS.contains(&name) || name.ends_with("newenvironment")).then(|| Macro::defined(after));
        let wants_group = matches!(name, "begin" | "end" | "input" | "include" | "subfile" | "syndef");
        let argument = if wants_group && braced.starts_with('{') { group(braced) } else { Some(("", after)) };
        let (Some(argument), None | Some(Some(_))) = (argument, &definition) else {
            *at = text.len();
            return Found::Unclosed(start..offset_of(after));
        };
        *at = match (name, argument) {
            ("begin", (environment, _)) if Z_ENVIRONMENTS.contains(&environment) && !unchecked => {
                return Found::Environment;
            }
            ("begin", (environment, rest))
                if SHOWN_ENVIRONMENTS.contains(&environment) || (unchecked && environment != "document") =>
            {
                unchecked = false;
                rest.find(&format!("\\end{{{environment}}}")).map_or(text.len(), |end| offset_of(rest) + end)
            }
            ("end", ("document", _)) => break,
            ("where" | "ST", _) => {
                *at = offset_of(after);
                return Found::Stray(start..*at);
            }
            ("parents", _) => {
                *at = offset_of(after) + after.find(r"\end").unwrap_or(0);
                return Found::Parents(offset_of(after)..*at);
            }
            ("input" | "include" | "subfile", (file, rest)) if !file.is_empty() => {
                *at = offset_of(rest);
                return Found::Input(*at - 1 - file.len()..*at - 1);
            }
            ("input", _) if braced.starts_with(char::is_alphanumeric) => {
                *at =
                    offset_of(braced.trim_start_matches(|c: char| !c.is_whitespace() && !"\\%}".contains(c)));
                return Found::Input(offset_of(braced)..*at);
            }
            ("syndef", (word, rest)) => {
                let class = group(rest).unwrap_or_default().0.replace("infun", "inop ");
                obey(&format!("{class} {word}"), words);
                offset_of(rest)
            }
            _ if let Some(Some((defined, body, rest))) = definition => {
                if DEFINERS.contains(&name) {
                    words.define(defined, body);
                    offset_of(rest)
                } else {
                    offset_of(group(rest.trim_start()).map_or(rest, |(_, rest)| rest))
                }
            }
            ("let", _) => offset_of(after.trim_start_matches(|c: char| c != '\n' && c != '}')),
            ("iffalse", _) => offset_of(after_false(after)),
            ("verb", _) => {
                let mut chars = after.strip_prefix('*').unwrap_or(after).chars();
                let quoted = chars.next().and_then(|quote| chars.as_str().split_once([quote, '\n']));
                offset_of(quoted.map_or(after, |(_, rest)| rest))
            }
            ("", _) => offset_of(after.strip_prefix(['\\', '%']).unwrap_or(after)),
            _ => offset_of(after),
        };
    }
    *at = text.len();
    Found::End
}

/// Obeys a line such as `%%inop \op 4`, which says how some words combine.
fn obey(directive: &str, words: &mut Words) {
    let mut parts = directive.split_whitespace();
    let kind = parts.next().filter(|_| !directive.starts_with(char::is_whitespace));
    let (numbers, names): (Vec<&str>, Vec<&str>) = parts.partition(|part| part.parse::<u8>().is_ok());
    let class = match kind.unwrap_or_default() {
        "inop" => {
            Class::Infix(numbers.first().and_then(|number| number.parse().ok()).unwrap_or(3).clamp(1, 6))
        }
        "postop" | "postfun" => Class::Postfix,
        "inrel" => Class::Relation,
        "prerel" => Class::PrefixRelation,
        "ingen" => Class::Generic,
        "pregen" => Class::Prefix,
        "ignore" => return names.into_iter().for_each(|name| words.define(name, Macro::default())),
        _ => return,
    };
    names.into_iter().for_each(|name| words.declare(name, class));
}

/// From `start` to the `\end` of the environment, which a comment may not hide.
pub fn body(text: &str, start: usize, environment: &str, reads_hidden: bool) -> Option<Range<usize>> {
    let (begin, end) = (format!("\\begin{{{environment}}}"), format!("\\end{{{environment}}}"));
    let mut at = start;
    for line in text[start..].split_inclusive('\n') {
        let skipped =
            if reads_hidden && (line.starts_with("%% ") || line.starts_with("%%\t")) { 2 } else { 0 };
        let live = line[skipped..].split('%').next().unwrap_or_default();
        if let Some(offset) = live.find(&end) {
            return Some(start..at + skipped + offset);
        }
        if live.contains(&begin) {
            return None;
        }
        at += line.len();
    }
    None
}
