//! What is said of logs that are wrong or doubtful.

use crate::support::Sandbox;

#[track_caller]
fn says(snapshot: &str, file: &str, contents: impl AsRef<[u8]>, options: &[&str], code: i32) {
    let arguments = [&["traces", file, "-o", "out.smv"], options].concat();
    Sandbox::with(file, contents).run(&arguments).exits(code).snapshot("traces", snapshot);
}

#[test]
fn bad_tables() {
    says("no_rows", "log.csv", "run,x\n", &[], 2);
    says("no_header", "log.csv", "1,Idle\n1,Busy\n", &[], 2);
    says("column_twice", "log.csv", "x,y,x\n1,2,3\n", &[], 2);
    says(
        "bad_rows",
        "log.csv",
        "run,x,y\n1,a,b\n1,a\n1,a,b,c\n,a,b\nrun,x,y\n1,\"a\"b,c\n1,a,\"b\n1,a,b\n",
        &[],
        2,
    );
    says("encoding", "log.csv", b"run,x\n1,caf\xe9\n", &[], 2);
}

#[test]
fn bad_times() {
    says("times", "log.csv", "run,time,x\n1,5,a\n2,1,a\n1,4,b\n2,soon,b\n", &[], 2);
    says("ambiguous_dates", "log.csv", "date,x\n01/02/2024,a\n02/01/2024,b\n", &["--order", "date"], 2);
}

#[test]
fn bad_files_of_other_formats() {
    says("dissertation", "log.log", "X\nOn Off\nY\n0 1\nTRACES\nOn 0 Of 1\nOn 0 Off\n", &[], 2);
    says("json", "log.jsonl", "{\"x\": 1}\n{\"x\": 2,}\n[3]\n{\"x\": 1, \"x\": 2}\n", &[], 2);
    says(
        "xes",
        "log.xes",
        "<log>\n<trace>\n<event><int key=\"x\" value=\"1\"/></event>\n<event>\n</trace>",
        &[],
        2,
    );
    says("no_match", "log.txt", "one\ntwo\n", &["--regex", r"(?<n>\d+)"], 2);
    says("patterns", "log.txt", "one\n", &["--regex", "(?<n>", "--regex", r"\w+"], 2);
}

#[test]
fn bad_options() {
    let log = "run,temp,mode\n1,20,a\n1,warm,b\n";
    says("unknown_columns", "log.csv", log, &["--vars", "tmep", "--order", "clock"], 2);
    let derivations = ["hot := tmp > 1", "a := temp >", "b := temp + 1 & true", "c := band(temp, 5, 1)"];
    says("derivations", "log.csv", log, &derivations.map(|text| ["--derive", text]).concat(), 2);
    says("derivation_on_a_row", "log.csv", log, &["--derive", "hot := temp > 1"], 2);
}

#[test]
fn doubts() {
    let log = "Test bench\nrun,time,n,mode\n1,1,10,Idle\n1,2,11,idle\n1,3,\"1,200\",Idle\n2,1,10,Idle\nn/a,1,10,Idle\n";
    says("doubts", "log.csv", log, &["--derive", "odd := run = 3"], 0);
    let sandbox = Sandbox::with("a.csv", "x,mode\n1,a\n").file("b.csv", "x,mdoe\n1,a\n");
    sandbox.run(&["traces", "a.csv", "b.csv", "-o", "out.smv"]).exits(0).snapshot("traces", "missing_column");
}

#[test]
fn a_log_of_errors_is_not_read_to_its_end() {
    let errors = Sandbox::with("log.csv", "x,y\n1,2\n".to_owned() + &"1,2\n1\n1,2\n".repeat(500))
        .run(&["stats", "log.csv"])
        .exits(2);
    assert_eq!(errors.stderr.matches("error[L003]").count(), 20);
}
