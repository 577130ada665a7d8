//! The other tools, and the other ways to write a model for them.

use std::collections::BTreeSet;
use std::io::Write;

use crate::inputs::{Input, MODES, Sample, each, samples};
use crate::measure::{Bench, Cost, Measured, find};

pub struct Verified {
    /// Of `spin -a` and the C compiler.
    pub build: Cost,
    pub search: Cost,
    pub stored: f64,
    depth: f64,
}

/// Verifies a Promela file. Only the search that was given enough depth is counted.
pub fn spin(bench: &Bench, file: &str, liveness: bool) -> Measured<Verified> {
    let (build_flag, run_flag) = if liveness { ("-DNOREDUCE", "-a") } else { ("-DSAFETY", "-n") };
    let build = bench.once(&find("spin")?, &["-a", file])?.cost
        + bench.once(&find("gcc")?, &["-O2", "-w", build_flag, "-o", "pan", "pan.c"])?.cost;
    for depth in ["-m100000", "-m1100000", "-m5000000", "-m20000000"] {
        let search = bench.best(&bench.folder.join("pan"), &[depth, "-b", "-n", run_flag])?;
        if search.output.contains("errors: 0") && !search.output.contains("not completed") {
            return Ok(Verified {
                build,
                stored: search.number_before("states, stored")?,
                depth: search.number_before(", errors:")?,
                search: search.cost,
            });
        }
        if !search.output.contains("depth limit") && !search.output.contains("depth too small") {
            break;
        }
    }
    Err("pan did not finish with no errors".into())
}

/// Runs the last verifier again, with a table and a stack that just fit: by default they take 130 MB.
pub fn fitted(bench: &Bench, verified: Measured<Verified>) -> Measured<Cost> {
    let Verified { stored, depth, .. } = verified?;
    let (table, stack) = (format!("-w{}", stored.log2().ceil()), format!("-m{}", depth + 10.0));
    let search = bench.best(&bench.folder.join("pan"), &[&table, &stack, "-b", "-n"])?;
    (search.number_before("states, stored")? == stored)
        .then_some(search.cost)
        .ok_or("pan stopped early".into())
}

/// Checks a file whose properties all hold.
pub fn nusmv(bench: &Bench, file: &str) -> Measured<Cost> {
    let finished = bench.peer("NuSMV", &[file])?;
    let holds = finished.output.contains("is true") && !finished.output.contains("is false");
    holds.then_some(finished.cost).ok_or("NuSMV did not confirm the property".into())
}

/// The chart `parallel`, as a person would write it for SPIN.
pub fn ideal_promela(out: &mut dyn Write, regions: usize) -> std::io::Result<()> {
    let fields = each(regions, |region| format!("unsigned r{region} : 2;\n"));
    // SPIN leaves out of the state what no condition reads.
    let steps = each(regions, |at| format!("  :: d_step {{ r{at} < 4 -> r{at} = (r{at} + 1) % 4 }}\n"));
    write!(out, "{fields}active proctype chart() {{\n  do\n{steps}  od\n}}\n")
}

/// Translates a chart with uscxml, to `uscxml.pml`.
pub fn uscxml(bench: &Bench, input: Input) -> Measured<Cost> {
    let arguments = ["-tpml", "-i", &input.file(bench)?, "-o", "uscxml.pml"];
    Ok(bench.peer("uscxml-transform", &arguments)?.cost)
}

/// Verifies uscxml's Promela for the chart `parallel`, with a process added that sends any event.
pub fn uscxml_in_spin(bench: &Bench, regions: usize) -> Measured<Verified> {
    uscxml(bench, Input::Parallel(regions))?;
    let model =
        std::fs::read_to_string(bench.folder.join("uscxml.pml")).map_err(|error| error.to_string())?;
    // Its stock property and its tracing would only slow the search.
    let is_wanted = |line: &&str| !line.starts_with("ltl ") && !line.starts_with("#define TRACE_EXECUTION");
    let model: Vec<&str> = model.lines().filter(is_wanted).collect();
    let sends = each(regions, |region| format!("  :: atomic {{ empty(ROOT_eQ) -> ROOT_eQ!E{region} }}\n"));
    let environment = format!("active proctype environment() {{\n  do\n{sends}  od\n}}\n");
    bench.file("uscxml.pml", |out| write!(out, "{}\n{environment}", model.join("\n")))?;
    spin(bench, "uscxml.pml", false)
}

/// Merged runs as the dissertation writes them for NuSMV: one disjunct of `TRANS` for each edge.
pub fn flat_trans(out: &mut dyn Write, runs: usize, length: usize, levels: u8) -> std::io::Result<()> {
    let show = |sample: Sample, wrap: fn(&str) -> String| {
        let [time, mode, level, pump] = ["time", "mode", "level", "pump"].map(wrap);
        let flag = if sample.pump { "TRUE" } else { "FALSE" };
        format!(
            "{time} = {} & {mode} = {} & {level} = {} & {pump} = {flag}",
            sample.time, MODES[sample.mode], sample.level
        )
    };
    let rows = || samples(runs, length, levels).map(|(_, sample)| sample);
    let initial: BTreeSet<Sample> = rows().filter(|sample| sample.time == 0).collect();
    let initial: Vec<_> =
        initial.into_iter().map(|sample| format!("({})", show(sample, str::to_owned))).collect();
    let successors = rows().skip(1).chain([Sample::default()]);
    let edges: BTreeSet<_> =
        rows().zip(successors).map(|(from, to)| (from, if to.time == 0 { from } else { to })).collect();
    let (last, modes, top) = (length - 1, MODES.join(", "), levels - 1);
    writeln!(
        out,
        "MODULE main\nVAR time : 0..{last}; mode : {{{modes}}}; level : 0..{top}; pump : boolean;"
    )?;
    write!(out, "INIT {}\nTRANS (FALSE", initial.join(" | "))?;
    for (number, (from, to)) in edges.into_iter().enumerate() {
        // One long chain would overflow NuSMV's stack.
        let joint = if number % 200 == 199 { ") | (" } else { " | " };
        writeln!(
            out,
            "{joint}({} & {})",
            show(from, str::to_owned),
            show(to, |name| format!("next({name})"))
        )?;
    }
    writeln!(out, ")\nSPEC {LOG_PROPERTY}")
}

pub const LOG_PROPERTY: &str = "AG (mode = fill -> AX (mode = fill | mode = heat))";

/// The model `counter` in the scheme of the CSP_Z paper, where an operation filters all the states.
pub fn filtering_cspm(out: &mut dyn Write, size: usize) -> std::io::Result<()> {
    let top = size - 1;
    write!(
        out,
        "channel up, wrap
States = {{0..{top}}}
com(n, up) = {{m | m <- States, n < {top}, m == n + 1}}
com(n, wrap) = {{m | m <- States, n == {top}, m == 0}}
Z(n) = [] (after, event) : {{(com(n, c), c) | c <- {{up, wrap}}}} @ after != {{}} & |~| m : after @ event -> Z(m)
main = up -> main [] wrap -> main
Counter = main [| {{up, wrap}} |] (|~| n : {{m | m <- States, m == 0}} @ Z(n))
assert Counter :[deadlock free]
"
    )
}

/// PM4Py's discovery of a transition system from the column `mode`, less the time to import PM4Py.
pub fn pm4py(bench: &Bench, file: &str) -> Measured<Cost> {
    const IMPORT: &str = "import sys, pandas, pm4py";
    const DISCOVER: &str = "
rows = pandas.read_csv(sys.argv[1], dtype=str)
rows['time'] = pandas.to_datetime(rows.index, unit='s')
pm4py.discover_transition_system(rows, activity_key='mode', timestamp_key='time', case_id_key='run')";
    let import = || bench.peer("python3", &["-c", IMPORT]).map_err(|_| "PM4Py is not installed".to_owned());
    let import = import().and_then(|_warmed| import())?.cost;
    let cost = bench.peer("python3", &["-c", &format!("{IMPORT}{DISCOVER}"), file])?.cost;
    Ok(Cost { seconds: cost.seconds - import.seconds, ..cost })
}

/// Reads a file and does no more, in a process of its own: this program, which calls `read`.
pub fn reading(bench: &Bench, file: &str) -> Measured<Cost> {
    Ok(bench.best(&std::env::current_exe().map_err(|error| error.to_string())?, &["--read", file])?.cost)
}

/// How many records or nodes a CSV or XML file has.
pub fn read(file: &str) -> Result<usize, Box<dyn std::error::Error>> {
    if !file.ends_with(".csv") {
        return Ok(roxmltree::Document::parse(&std::fs::read_to_string(file)?)?.descendants().count());
    }
    let (mut reader, mut record, mut count) = (csv::Reader::from_path(file)?, csv::ByteRecord::new(), 0);
    while reader.read_byte_record(&mut record)? {
        count += 1;
    }
    Ok(count)
}
