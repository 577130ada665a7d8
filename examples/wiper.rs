//! A windscreen-wiper controller, instrumented to log its runs. `docs/wiper.md` checks them.
//!
//!     cargo run --example wiper -- faulty > runs.csv
//!     cargo run --example wiper -- fixed 1000 20 > runs.csv      1000 runs of 20 cycles

use std::io::{self, Write};
use std::process::ExitCode;

/// How many sweeps follow a spray.
const SWEEPS: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Idle,
    Wiping,
    Spraying,
    /// Sweeps off the water that was sprayed.
    Drying,
}

#[derive(Default)]
struct Controller {
    is_faulty: bool,
    mode: Mode,
    sweeps: u8,
    motor: u8,
    pump: bool,
}

impl Controller {
    /// `lever` is the speed that the driver asks for, from 0 to 2; `button` asks for water.
    fn cycle(&mut self, lever: u8, button: bool) {
        self.mode = match self.mode {
            _ if button => Mode::Spraying,
            // The fault: the lever is looked at before the end of a spray is noticed.
            Mode::Spraying if self.is_faulty && lever > 0 => Mode::Wiping,
            Mode::Spraying => Mode::Drying,
            Mode::Drying if self.sweeps < SWEEPS => Mode::Drying,
            _ if lever > 0 => Mode::Wiping,
            _ => Mode::Idle,
        };
        self.sweeps = if self.mode == Mode::Drying { self.sweeps + 1 } else { 0 };
        self.motor = if self.mode == Mode::Drying { lever.max(1) } else { lever };
        self.pump = button;
    }
}

/// Drives the controller with random inputs, and logs a row after each cycle.
pub fn record(is_faulty: bool, runs: u64, cycles: u64, log: &mut impl Write) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    writeln!(log, "run,mode,lever,button,motor,pump")?;
    for run in 1..=runs {
        let mut controller = Controller { is_faulty, ..Controller::default() };
        for _ in 0..cycles {
            let (lever, button) = (random.u8(0..=2), random.u8(0..4) == 0);
            controller.cycle(lever, button);
            let Controller { mode, motor, pump, .. } = controller;
            writeln!(log, "{run},{mode:?},{lever},{button},{motor},{pump}")?;
        }
    }
    log.flush()
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number = |index: usize, default| arguments.get(index).map_or(Ok(default), |text| text.parse());
    let (Some(version @ ("faulty" | "fixed")), Ok(runs), Ok(cycles)) =
        (arguments.first().map(String::as_str), number(1, 8), number(2, 8))
    else {
        eprintln!("usage: wiper faulty|fixed [RUNS [CYCLES]]");
        return ExitCode::from(2);
    };
    match record(version == "faulty", runs, cycles, &mut io::BufWriter::new(io::stdout().lock())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot write the log: {error}");
            ExitCode::FAILURE
        }
    }
}
