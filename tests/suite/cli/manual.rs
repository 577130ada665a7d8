//! The manual must be true: its commands run, and its table of codes is whole.

use std::path::{Path, PathBuf};

use crate::support::{Sandbox, example};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { files_under(&path, extension) } else { vec![path] };
    paths.into_iter().flat_map(expand).filter(|path| path.to_string_lossy().ends_with(extension)).collect()
}

/// The commands of a page's `console` blocks, each with the output shown under it.
fn transcript(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()) {
        for line in block.lines() {
            match (line.strip_prefix("$ "), commands.last_mut()) {
                (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    *command = format!("{command}\n{line}")
                }
                (None, Some((_, shown))) => shown.push(line.trim_end()),
                (None, None) => panic!("output before any command: {line}"),
            }
        }
    }
    commands
}

/// A line of `...` stands for any lines.
fn matches(shown: &[&str], actual: &[&str]) -> bool {
    match shown.split_first() {
        None => actual.iter().all(|line| line.is_empty()),
        Some((line, rest)) if ["...", "…"].contains(&line.trim()) => {
            (0..=actual.len()).any(|n| matches(rest, &actual[n..]))
        }
        Some((line, rest)) => {
            actual.first().unwrap_or(&"") == line && matches(rest, actual.get(1..).unwrap_or(&[]))
        }
    }
}

fn needs_a_checker(command: &str) -> bool {
    ["NuSMV ", "spin ", "--engine nusmv", "--engine spin"].iter().any(|sign| command.contains(sign))
}

/// Runs each page's commands in order, in a folder with the examples both in it and under `examples/`.
fn run_pages(with_checkers: bool) {
    let binary = Path::new(env!("CARGO_BIN_EXE_spectrans"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut problems = Vec::new();
    let mut count = 0;
    for page in files_under(&root().join("docs"), ".md").into_iter().chain([root().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let commands = transcript(&text);
        if with_checkers && !commands.iter().any(|(command, _)| needs_a_checker(command)) {
            continue;
        }
        let mut sandbox = Sandbox::default();
        for file in files_under(&example(""), "") {
            let (name, bytes) = (
                file.strip_prefix(example("")).unwrap().display().to_string(),
                std::fs::read(&file).unwrap(),
            );
            sandbox = sandbox.file(&name, &bytes).file(&format!("examples/{name}"), &bytes);
        }
        for (command, shown) in
            commands.iter().filter(|(command, _)| with_checkers || !needs_a_checker(command))
        {
            let script = format!("exec 2>&1\n{command}");
            let output = sandbox.command("sh").args(["-c", &script]).env("PATH", &path).output().unwrap();
            let actual = String::from_utf8_lossy(&output.stdout);
            let is_right = match shown.is_empty() {
                true => matches!(output.status.code(), Some(0 | 1)),
                false => matches(shown, &actual.lines().map(str::trim_end).collect::<Vec<_>>()),
            };
            problems.extend((!is_right).then(|| format!("{}:\n$ {command}\n{actual}", page.display())));
            count += 1;
        }
    }
    assert!(count > 0 && problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn commands_print_what_the_manual_shows() {
    run_pages(false);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn commands_with_outside_checkers_print_what_the_manual_shows() {
    run_pages(true);
}

/// The id and the summary of each line `NAME = "X001", "summary";` in the sources.
fn declared_codes() -> Vec<(String, String)> {
    let declaration = regex::Regex::new(r#"[A-Z_]+ =\s*"([A-Z]\d{3})",\s*"((?:[^"\\]|\\.)*)";"#).unwrap();
    let mut codes = Vec::new();
    for file in files_under(&root().join("src"), ".rs") {
        let text = std::fs::read_to_string(file).unwrap();
        let unescape =
            |summary: &str| summary.replace("\\\"", "\"").replace("\\\\", "\\").replace('|', "\\|");
        codes
            .extend(declaration.captures_iter(&text).map(|found| (found[1].to_owned(), unescape(&found[2]))));
    }
    codes.sort();
    codes
}

#[test]
fn every_code_is_unique_and_in_the_manual() {
    let codes = declared_codes();
    assert!(codes.len() > 20 && codes.windows(2).all(|pair| pair[0].0 != pair[1].0), "{codes:?}");
    let table: String = codes.iter().map(|(id, summary)| format!("| {id} | {summary} |\n")).collect();
    let page = std::fs::read_to_string(root().join("docs/diagnostics.md")).unwrap();
    assert!(
        page.ends_with(&format!("| Code | Meaning |\n|---|---|\n{table}")),
        "the table should be:\n{table}"
    );
}
