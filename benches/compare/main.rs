//! `cargo bench` sets spectrans against its peers, and prints the table of docs/performance.md.

mod inputs;
mod measure;
mod peers;
mod rows;
mod table;

use std::path::PathBuf;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use self::measure::Bench;
use self::rows::GROUPS;

#[derive(Parser)]
struct Arguments {
    /// The groups of rows to measure [default: all]
    #[arg(value_parser = PossibleValuesParser::new(GROUPS.iter().map(|group| group.0)))]
    groups: Vec<String>,
    /// Compare processor time, which a busy machine disturbs less than the time on the clock
    #[arg(long)]
    cpu: bool,
    /// Work in this folder, and leave the inputs there
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Measure this program
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_spectrans"))]
    spectrans: PathBuf,
    /// `cargo bench` passes this, and `cargo test` does not.
    #[arg(long, hide = true)]
    bench: bool,
    #[arg(long, hide = true)]
    read: Option<String>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    if let Some(file) = &arguments.read {
        println!("{}", peers::read(file)?);
    }
    if !arguments.bench {
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let folder = std::path::absolute(arguments.keep.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(&folder)?;
    let bench = Bench { folder, spectrans: std::path::absolute(arguments.spectrans)?, cpu: arguments.cpu };
    measure::limit_time()?;
    table::header();
    for (name, measure) in GROUPS {
        if arguments.groups.is_empty() || arguments.groups.iter().any(|group| group == name) {
            measure(&bench);
        }
    }
    Ok(())
}
