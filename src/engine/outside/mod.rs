//! Runs outside programs: in a temporary folder, with no shell, and leaving no process or file behind.

pub mod runs;

use std::ffi::OsStr;
use std::fs::File;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::Undecided;

/// A program that the user has to install.
pub struct Tool {
    /// What it may be called on PATH, best first.
    pub names: &'static [&'static str],
    /// How to get it, to follow "… is not installed: ".
    pub install: &'static str,
}

impl Tool {
    /// `given` is `--engine-path`: the program, or the folder that holds it.
    pub fn find(&self, given: Option<&Path>) -> Result<PathBuf, Undecided> {
        let found = match given {
            Some(folder) if folder.is_dir() => {
                self.names.iter().find_map(|name| which::which(folder.join(name)).ok())
            }
            Some(program) => which::which(Path::new(".").join(program)).or(which::which(program)).ok(),
            None => self.names.iter().find_map(|name| which::which(name).ok()),
        };
        // It will run in another folder.
        found.and_then(|program| std::path::absolute(program).ok()).ok_or_else(|| {
            let name = self.names.first().unwrap_or(&"the checker");
            Undecided(match given {
                Some(path) => format!("{name} is not at `{}`: {}", path.display(), self.install),
                None => format!("{name} is not installed: {}", self.install),
            })
        })
    }
}

/// What a program that ended by itself left.
#[derive(Clone, Debug)]
pub struct Output {
    program: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Fails unless the exit code is 0.
    pub fn successful(self) -> Result<Output, Undecided> {
        if self.code == 0 {
            Ok(self)
        } else {
            Err(self.complaint(&format!("exited with code {}", self.code)))
        }
    }

    /// For output that a driver cannot make sense of.
    pub fn unreadable(&self) -> Undecided {
        self.complaint("gave no answer that can be read")
    }

    /// Quotes the line most likely to say what went wrong.
    fn complaint(&self, what: &str) -> Undecided {
        let lines =
            || self.stdout.lines().chain(self.stderr.lines()).map(str::trim).filter(|l| !l.is_empty());
        let telling = |line: &&str| ["error", "Error", "line "].iter().any(|word| line.contains(word));
        let quote = lines().find(telling).or_else(|| lines().next_back());
        let quote = quote.map(|line| line.chars().filter(|c| !c.is_control()).take(200).collect::<String>());
        Undecided(format!(
            "{} {what}{}",
            self.program,
            quote.map_or(String::new(), |line| format!(": {line}"))
        ))
    }
}

/// A temporary folder to run programs in. Ctrl-C takes effect once the last one is gone.
pub struct Workspace {
    folder: tempfile::TempDir,
    deadline: Option<Instant>,
    /// Last, so that it is dropped after the folder.
    _reprieve: Reprieve,
}

impl Workspace {
    pub fn new(deadline: Option<Instant>) -> Result<Self, Undecided> {
        let reprieve = Reprieve::new();
        let folder = tempfile::Builder::new().prefix("spectrans-").tempdir().map_err(folder_trouble)?;
        Ok(Workspace { folder, deadline, _reprieve: reprieve })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Undecided> {
        std::fs::write(self.path(name), text).map_err(folder_trouble)
    }

    pub fn read(&self, name: &str) -> Result<String, Undecided> {
        Ok(String::from_utf8_lossy(&std::fs::read(self.path(name)).map_err(folder_trouble)?).into_owned())
    }

    /// Runs a program to its end. It is an error if it is killed or passes the deadline.
    pub fn run(
        &self,
        program: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Output, Undecided> {
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let trouble = |error: std::io::Error| Undecided(format!("cannot run {name}: {error}"));
        let mut child = Command::new(program)
            .args(arguments)
            .current_dir(self.folder.path())
            .env("TMPDIR", self.folder.path())
            .stdin(Stdio::null())
            .stdout(File::create(self.path(".stdout")).map_err(folder_trouble)?)
            .stderr(File::create(self.path(".stderr")).map_err(folder_trouble)?)
            .process_group(0)
            .spawn()
            .map_err(trouble)?;
        let ended = self.watch(&child, &name);
        // The child is not reaped yet, so the group's id is still its own. The group may be empty.
        let _ = rustix::process::kill_process_group(Pid::from_child(&child), Signal::KILL);
        let status = child.wait().map_err(trouble)?;
        ended?;
        let code =
            status.code().ok_or_else(|| Undecided(format!("{name} crashed or was killed ({status})")))?;
        Ok(Output { program: name, code, stdout: self.read(".stdout")?, stderr: self.read(".stderr")? })
    }

    /// Waits until the child has ended, or must be stopped.
    fn watch(&self, child: &Child, name: &str) -> Result<(), Undecided> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let started = Instant::now();
        while let Ok(None) = rustix::process::waitid(WaitId::Pid(Pid::from_child(child)), options) {
            if SIGNALS.caught.load(Ordering::SeqCst) != 0 {
                return Err(Undecided(format!("{name} was interrupted")));
            }
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(Undecided(format!("{name} ran out of time; raise `--timeout`")));
            }
            std::thread::sleep(
                (started.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
        Ok(())
    }
}

fn folder_trouble(error: std::io::Error) -> Undecided {
    Undecided(format!("cannot use a temporary folder: {error}"))
}

struct Signals {
    reprieves: Mutex<usize>,
    /// Whether a signal may end this process at once.
    fatal: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    caught: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { reprieves: Mutex::new(0), fatal: Arc::new(true.into()), caught: Arc::default() };
    // Under `nohup` there is no terminal, and a hang-up must stay ignored.
    let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        // If this fails, the signal only ends us less tidily.
        let _ = signal_hook::flag::register_conditional_default(signal, signals.fatal.clone())
            .and_then(|_| signal_hook::flag::register_usize(signal, signals.caught.clone(), signal as usize));
    }
    signals
});

/// Puts off a fatal signal for as long as it lives.
struct Reprieve;

impl Reprieve {
    fn new() -> Self {
        let mut count = SIGNALS.reprieves.lock().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        SIGNALS.fatal.store(false, Ordering::SeqCst);
        Reprieve
    }
}

impl Drop for Reprieve {
    fn drop(&mut self) {
        let mut count = SIGNALS.reprieves.lock().unwrap_or_else(PoisonError::into_inner);
        *count -= 1;
        if *count == 0 {
            SIGNALS.fatal.store(true, Ordering::SeqCst);
            if let signal @ 1.. = SIGNALS.caught.load(Ordering::SeqCst) {
                let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}
