//! Finds the Z in a LaTeX document, and obeys the directives of fuzz and CZT on the way.

use std::ops::Range;
use std::path::Path;

use super::lexer::group;
use super::words::{Class, Words};

const Z_ENVIRONMENTS: &[&str] = &["zed", "syntax", "schema", "axdef", "gendef"];
/// What these hold is not part of the specification, even if it looks like Z.
const SHOWN_ENVIRONMENTS: &[&str] = &["verbatim", "Verbatim", "lstlisting", "minted", "comment", "alltt"];

#[derive(Debug)]
pub enum Found {
    /// A Z environment begins here.
    Environment,
    /// `\input` or `\include`, and the name of its file.
    Input(Range<usize>),
    /// The sections that a section of ISO Z builds on.
    Parents(Range<usize>),
    LineStart,
    End,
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
        let name =
            &rest[1..rest[1..].find(|c: char| !c.is_ascii_alphabetic()).map_or(rest.len(), |end| end + 1)];
        let after = &rest[1 + name.len()..];
        let offset_of = |rest: &str| text.len() - rest.len();
        let argument =
            group(after.trim_start_matches("[disabled]").trim_start_matches(' ')).unwrap_or(("", after));
        *at = match (name, argument) {
            ("begin", (environment, _)) if Z_ENVIRONMENTS.contains(&environment) && !unchecked => {
                return Found::Environment;
            }
            ("begin", (environment, rest))
                if Z_ENVIRONMENTS.contains(&environment) || SHOWN_ENVIRONMENTS.contains(&environment) =>
            {
                unchecked &= !Z_ENVIRONMENTS.contains(&environment);
                rest.find(&format!("\\end{{{environment}}}")).map_or(text.len(), |end| offset_of(rest) + end)
            }
            ("end", ("document", _)) => break,
            ("parents", _) => {
                *at = offset_of(after) + after.find(r"\end").unwrap_or(0);
                return Found::Parents(offset_of(after)..*at);
            }
            ("input" | "include", (file, rest)) if !file.is_empty() => {
                *at = offset_of(rest);
                return Found::Input(*at - 1 - file.len()..*at - 1);
            }
            ("syndef", (word, rest)) => {
                obey(
                    &format!("{} {word}", group(rest).unwrap_or_default().0.replace("infun", "inop ")),
                    words,
                );
                offset_of(rest)
            }
            ("newcommand" | "renewcommand" | "newenvironment", (_, mut rest)) => {
                rest = rest
                    .strip_prefix('[')
                    .and_then(|rest| rest.split_once(']'))
                    .map_or(rest, |(_, rest)| rest);
                while let Some((_, later)) = group(rest) {
                    rest = later;
                }
                offset_of(rest)
            }
            ("iffalse", _) => after.find(r"\fi").map_or(text.len(), |end| offset_of(after) + end),
            ("verb", _) => {
                let mut chars = after.chars();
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
