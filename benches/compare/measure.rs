//! Runs programs in a scratch folder, and measures their time and memory.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::ops::Add;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

/// A figure, or why it was not measured.
pub type Measured<T> = Result<T, String>;

/// A run that is over sooner than this is repeated, and the fastest one counts.
const LONG_ENOUGH: Duration = Duration::from_millis(500);
const MOST_REPEATS: usize = 15;

/// No program may take more seconds of processor time.
const CPU_LIMIT: u64 = 60;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The peak.
    pub bytes: f64,
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, next: Cost) -> Cost {
        Cost { seconds: self.seconds + next.seconds, bytes: self.bytes.max(next.bytes) }
    }
}

pub struct Finished {
    pub cost: Cost,
    /// The start of what it printed.
    pub output: String,
}

impl Finished {
    /// The number just before `words`, on the first line that has them.
    pub fn number_before(&self, words: &str) -> Measured<f64> {
        let before =
            self.output.lines().find_map(|line| line.split_once(words)?.0.split_whitespace().next_back());
        before.and_then(|number| number.parse().ok()).ok_or(format!("no `{words}` in the output"))
    }
}

pub struct Bench {
    pub folder: PathBuf,
    pub spectrans: PathBuf,
    /// Times are processor time, and not time on the clock.
    pub cpu: bool,
}

impl Bench {
    /// Writes an input. It is streamed, since a child's peak of memory starts from ours.
    pub fn file(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Measured<()> {
        let create = || {
            let mut file = BufWriter::new(File::create(self.folder.join(name))?);
            write(&mut file)?;
            file.flush()
        };
        create().map_err(|error| format!("{name}: {error}"))
    }

    pub fn ours(&self, arguments: &[&str]) -> Measured<Finished> {
        self.best(&self.spectrans, arguments)
    }

    /// Runs a program that is found on PATH.
    pub fn peer(&self, name: &str, arguments: &[&str]) -> Measured<Finished> {
        self.best(&find(name)?, arguments)
    }

    pub fn best(&self, program: &Path, arguments: &[&str]) -> Measured<Finished> {
        let started = Instant::now();
        let mut best = self.once(program, arguments)?;
        for _ in (0..MOST_REPEATS).take_while(|_| started.elapsed() < LONG_ENOUGH) {
            best.cost.seconds = best.cost.seconds.min(self.once(program, arguments)?.cost.seconds);
        }
        Ok(best)
    }

    /// It is an error unless the exit code is 0.
    pub fn once(&self, program: &Path, arguments: &[&str]) -> Measured<Finished> {
        let name = program.file_name().unwrap_or_default().display();
        let run = || -> std::io::Result<_> {
            let log = self.folder.join("output.txt");
            let (file, mut command) = (File::create(&log)?, Command::new(program));
            command.args(arguments).current_dir(&self.folder).stdin(Stdio::null());
            command.stderr(file.try_clone()?).stdout(file);
            let started = Instant::now();
            let usage = command.spawn()?.wait4()?;
            let time = if self.cpu { usage.rusage.utime + usage.rusage.stime } else { started.elapsed() };
            let mut output = Vec::new();
            File::open(&log)?.take(1 << 16).read_to_end(&mut output)?;
            let cost = Cost { seconds: time.as_secs_f64(), bytes: usage.rusage.maxrss as f64 };
            Ok((usage.status, Finished { cost, output: String::from_utf8_lossy(&output).into_owned() }))
        };
        let (status, finished) = run().map_err(|error| format!("{name}: {error}"))?;
        if !status.success() {
            let start: Vec<_> = finished.output.lines().take(6).collect();
            eprintln!("{name} {}: {status}\n{}", arguments.join(" "), start.join("\n"));
            return Err(format!("{name} failed ({status})"));
        }
        Ok(finished)
    }
}

pub fn find(name: &str) -> Measured<PathBuf> {
    which::which(name).map_err(|_| format!("{name} is not installed"))
}

/// Every child inherits the limit.
pub fn limit_time() -> std::io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    Ok(setrlimit(Resource::Cpu, Rlimit { current: Some(CPU_LIMIT), ..getrlimit(Resource::Cpu) })?)
}
