//! The command-line program: the only code, with the language server, that touches the terminal.

mod arguments;
mod files;
mod simulate;
mod terminal;
mod testgen;
mod translate;
mod verify;
mod watchdog;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};

use self::arguments::{Arguments, DiagnosticFormat, Shaping, Verb};
use self::files::Disk;
use crate::bounds::Bounds;
use crate::check::Status;
use crate::design::{self, Design, Notation, Session};
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::props::Request;
use crate::front::{Requests, obgg};
use crate::report::draw;

pub mod codes {
    crate::codes! {
        USAGE = "U002", "The options do not fit each other, or the notation";
        UNWRITABLE = "U003", "The output cannot be written, or would replace an input";
    }
}

/// Passes recurse as deep as their input nests. The stack is only reserved, not used.
const STACK_BYTES: usize = 512 << 20;

/// Under `ulimit -v`, even what is only reserved counts, so most of the room is left to the search.
fn stack_bytes() -> usize {
    #[cfg(target_os = "linux")]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        return STACK_BYTES.min(usize::try_from(limit / 6).unwrap_or(STACK_BYTES));
    }
    STACK_BYTES
}

pub fn main() -> ExitCode {
    let matches = arguments::command().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    exit_on_abort(&arguments.verb);
    let status = std::thread::scope(|scope| {
        let worker = std::thread::Builder::new()
            .stack_size(stack_bytes())
            .spawn_scoped(scope, || run(&arguments, &matches));
        // A crash must never read as a verdict.
        worker.map_or_else(|_| run(&arguments, &matches), |worker| worker.join().unwrap_or(Status::Undecided))
    });
    ExitCode::from(status as u8)
}

/// When the system refuses memory, the runtime says so and aborts. That becomes one of our exit codes.
fn exit_on_abort(verb: &Verb) {
    let searches = matches!(verb, Verb::Check(_) | Verb::Stats(_) | Verb::Testgen(_));
    let status = if searches { Status::Undecided } else { Status::BadInput };
    let always = std::sync::Arc::new(true.into());
    // Without the handler, an abort is still no verdict.
    let _ =
        signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGABRT, status as i32, always);
}

fn run(arguments: &Arguments, matches: &ArgMatches) -> Status {
    let disk = Disk::default();
    let matches = matches.subcommand().map_or(matches, |(_, matches)| matches);
    let mut shell =
        Shell { session: Session::new(&disk), disk: &disk, matches, format: arguments.diagnostics };
    let status = shell.dispatch(&arguments.verb).unwrap_or(Status::BadInput);
    shell.show_diagnostics();
    status
}

/// One run of the program.
struct Shell<'a> {
    session: Session<'a>,
    disk: &'a Disk,
    matches: &'a ArgMatches,
    format: DiagnosticFormat,
}

impl Shell<'_> {
    fn dispatch(&mut self, verb: &Verb) -> Result<Status, Reported> {
        match verb {
            Verb::CspZ(arguments) => self.translate(Notation::CspZ, arguments),
            Verb::Scxml(arguments) => self.translate(Notation::Scxml, arguments),
            Verb::Traces(arguments) => self.translate(Notation::Traces, arguments),
            Verb::Obgg(arguments) => self.translate(Notation::Obgg, arguments),
            Verb::Check(arguments) => self.check(arguments),
            Verb::Stats(arguments) => self.stats(arguments),
            Verb::Simulate(arguments) => self.simulate(arguments),
            Verb::Testgen(arguments) => self.testgen(arguments),
            Verb::Close(arguments) => {
                self.disk.allow([arguments.file.clone()]);
                let (bounds, requests) =
                    (Bounds::default(), Requests { main: arguments.main.clone(), ..Requests::default() });
                let text = obgg::close(
                    &arguments.file,
                    &arguments.closing,
                    &mut self.session.context(&bounds, &requests),
                )?;
                self.write(arguments.output.as_deref(), &text)
            }
            Verb::Draw(arguments) => {
                let design = self.read(&arguments.files, arguments.from, &arguments.shaping, None)?;
                let output = arguments.output.as_deref();
                let picture = draw::draw(&design, &arguments.picture, output, &mut self.session)?;
                self.write(output, &picture)
            }
            Verb::Lsp { .. } => Ok(crate::lsp::serve().map_or_else(
                |error| {
                    terminal::complain(format!("{error}\n"));
                    Status::Failure
                },
                |()| Status::Success,
            )),
            Verb::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut arguments::command(), "spectrans", &mut script);
                self.print(script)
            }
            Verb::Man { command } => self.manual_page(command.as_deref()),
        }
    }

    fn manual_page(&mut self, verb: Option<&str>) -> Result<Status, Reported> {
        let mut program = arguments::command();
        program.build();
        let Some(command) = verb.map_or(Some(&program), |verb| program.find_subcommand(verb)) else {
            let verb = verb.unwrap_or_default();
            let diagnostic = Diagnostic::error(codes::USAGE, format!("there is no command `{verb}`"));
            let verbs = program.get_subcommands().map(clap::Command::get_name);
            return Err(self.session.diagnostics.fail(diagnostic.suggest(verb, verbs)));
        };
        let mut page = Vec::new();
        clap_mangen::Man::new(command.clone())
            .render(&mut page)
            .map_err(|error| self.unwritable("the page", &error))?;
        self.print(page)
    }

    fn show_diagnostics(&mut self) {
        terminal::show_diagnostics(self.session.diagnostics.drain(), &mut self.session.sources, self.format);
    }

    fn misuse(&mut self, message: String, hint: &str) -> Reported {
        self.session.diagnostics.fail(Diagnostic::error(codes::USAGE, message).hint(hint))
    }

    fn unwritable(&mut self, what: &str, why: &dyn std::fmt::Display) -> Reported {
        self.session
            .diagnostics
            .fail(Diagnostic::error(codes::UNWRITABLE, format!("cannot write {what}: {why}")))
    }

    /// Reads the design in the files. A `.props` file among them counts as `--props`.
    fn read(
        &mut self,
        files: &[PathBuf],
        from: Option<Notation>,
        shaping: &Shaping,
        script: Option<Vec<String>>,
    ) -> Result<Design, Reported> {
        let mut options = design::Options { script, ..shaping.options(self.matches) };
        let is_props = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("props"))
        };
        let (props, files): (Vec<PathBuf>, Vec<PathBuf>) = files.iter().cloned().partition(is_props);
        options.properties.splice(0..0, props.into_iter().map(Request::File));
        let props = options
            .properties
            .iter()
            .filter_map(|request| if let Request::File(path) = request { Some(path) } else { None });
        self.disk.allow(files.iter().chain(props).cloned());
        let notation = self.notation(&files, from)?;
        if let Some(option) = arguments::misplaced_option(self.matches, notation) {
            return Err(self.misuse(format!("`{option}` means nothing for this notation"), "leave it out"));
        }
        let design = self.session.read(notation, &files, &options);
        self.show_diagnostics();
        design
    }

    fn notation(&mut self, files: &[PathBuf], from: Option<Notation>) -> Result<Notation, Reported> {
        let Some(first) = files.first() else {
            return Err(
                self.misuse("there are properties, but no design".into(), "name the design's file too")
            );
        };
        let Some(notation) = from.or_else(|| Notation::of(first)) else {
            let message = format!("the name `{}` does not tell the notation", first.display());
            return Err(self.misuse(message, "give `--from csp_z`, `scxml`, `traces` or `obgg`"));
        };
        if files.len() > 1 && notation != Notation::Traces {
            return Err(self.misuse("only logs can come in several files".into(), "give one file"));
        }
        Ok(notation)
    }

    fn print(&mut self, text: impl AsRef<[u8]>) -> Result<Status, Reported> {
        self.show_diagnostics();
        terminal::print(text)
            .map(|()| Status::Success)
            .map_err(|error| self.unwritable("to standard output", &error))
    }

    fn print_json(&mut self, value: &serde_json::Value) -> Result<Status, Reported> {
        self.print(format!("{value:#}\n"))
    }

    fn refuse_if_input(&mut self, path: &Path) -> Result<(), Reported> {
        match self.disk.is_input(path) {
            true => Err(self.unwritable(&format!("`{}`", path.display()), &"it is one of the inputs")),
            false => Ok(()),
        }
    }

    /// To the file or, with none, to standard output.
    fn write(&mut self, path: Option<&Path>, text: &str) -> Result<Status, Reported> {
        let Some(path) = path.filter(|path| !files::is_standard(path)) else { return self.print(text) };
        self.refuse_if_input(path)?;
        let name = format!("`{}`", path.display());
        files::write_whole(path, text)
            .map(|()| Status::Success)
            .map_err(|error| self.unwritable(&name, &error))
    }
}
