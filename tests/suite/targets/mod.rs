//! The NuSMV and Promela back ends, and the drivers of the two checkers.

use crate::support::Sandbox;

fn output(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    let output = sandbox.command(program).args(arguments).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

/// Whether NuSMV finds every specification of the file true.
#[track_caller]
pub fn nusmv_says(file: &str) -> bool {
    let report = output(&Sandbox::with("f.smv", file), "NuSMV", &["f.smv"]);
    assert!(report.contains(" is true") || report.contains(" is false"), "{report}\n{file}");
    !report.contains(" is false")
}

/// Whether SPIN's search of the file ends with no error, and what it prints.
#[track_caller]
pub fn spin_says(file: &str) -> (bool, String) {
    spin_with(file, &[])
}

#[track_caller]
fn spin_with(file: &str, options: &[&str]) -> (bool, String) {
    let arguments = [&["-run", "-O0", "-a", "-b", "-m1000000", "-w18"], options, &["f.pml"]].concat();
    let report = output(&Sandbox::with("f.pml", file), "spin", &arguments);
    assert!(report.contains(", errors: ") && !report.contains("too small"), "{report}\n{file}");
    (report.contains(", errors: 0"), report)
}
