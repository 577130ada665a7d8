//! Runs the real binary on files in a temporary folder.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A file of the project's `examples/`.
pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

/// A path in the outside suites, which are read in place.
pub fn suite(path: &str) -> PathBuf {
    let root = std::env::var_os("SPECTRANS_SUITES").expect("SPECTRANS_SUITES should name the suites' folder");
    Path::new(&root).join(path)
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    /// What was put there, for snapshots.
    inputs: Vec<(String, String)>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Sandbox { folder: tempfile::tempdir().unwrap(), inputs: Vec::new() }
    }
}

impl Sandbox {
    /// A sandbox with one file in it.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        Sandbox::default().file(name, contents)
    }

    /// A sandbox with copies of some examples.
    pub fn examples(names: &[&str]) -> Self {
        let copy = |sandbox: Sandbox, name: &&str| sandbox.file(name, std::fs::read(example(name)).unwrap());
        names.iter().fold(Sandbox::default(), copy)
    }

    pub fn file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, &contents).unwrap();
        self.inputs.push((name.to_owned(), String::from_utf8_lossy(contents.as_ref()).into_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, set to run in the sandbox.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    pub fn spectrans(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_spectrans"))
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.spectrans().args(arguments).output().unwrap();
        let mut story = String::new();
        for (name, text) in &self.inputs {
            writeln!(story, "----- {name}\n{}", text.trim_end()).unwrap();
        }
        let quoted = |word: &&str| if word.contains(' ') { format!("'{word}'") } else { word.to_string() };
        writeln!(story, "----- spectrans {}", arguments.iter().map(quoted).collect::<Vec<_>>().join(" "))
            .unwrap();
        Outcome {
            code: output.status.code().expect("the binary should exit, not be killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            story,
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    story: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}{}", self.story, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}{}{}", self.story, self.stdout, self.stderr))
    }

    /// The verdicts of `check --json`, in order.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let verdict = |property: &serde_json::Value| property["verdict"].as_str().unwrap().to_owned();
        self.json()["properties"].as_array().unwrap().iter().map(verdict).collect()
    }

    /// Compares the inputs, the command and its output with `snapshots/FOLDER/NAME.snap`.
    #[track_caller]
    pub fn snapshot(&self, folder: &str, name: &str) {
        let text = format!("{}{}{}----- exit code {}", self.story, self.stderr, self.stdout, self.code);
        insta::with_settings!({
            snapshot_path => Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots").join(folder),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(name, text) });
    }
}
