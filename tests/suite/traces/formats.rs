//! One log in every format, and as people save it, is one model.

use std::io::Write as _;

use super::{invariants, merged, model};
use crate::support::Sandbox;

const CLEAN: &str =
    "run,state,s.temp,on\n1,Idle,20.5,true\n1,\"Très, chaud\",1080.25,false\n2,Idle,-3,true\n2,Idle,,false\n";

#[track_caller]
fn is_the_clean_log(name: &str, contents: impl AsRef<[u8]>, options: &[&str]) {
    let sandbox = Sandbox::with("clean/log.csv", CLEAN).file(name, contents);
    assert_eq!(model(&sandbox, &[&[name], options].concat()), model(&sandbox, &["clean/log.csv"]));
}

#[test]
fn tables_as_people_save_them() {
    let with = |separator: &str| CLEAN.replace(", ", "~").replace(',', separator).replace('~', ", ");
    let variants = [
        with(";"),
        with("\t"),
        with("|"),
        with(" , "),
        with(";").replace("20.5", "20,5").replace("1080.25", "1.080,25"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replacen("true", "True", 1).replace("false", "FALSE"),
        CLEAN.replace("20.5", "2.050e1").replace("-3", "−3.0"),
        CLEAN.replace("Idle", "\"Idle\"").replace("run,", "\"Case ID\","),
        CLEAN.replace('è', "e\u{300}"),
        CLEAN.replace("on\n", "on\n,,[°C],-\n"),
        format!("Furnace log\n\n{CLEAN}"),
        format!("Furnace log,,,\n{CLEAN}"),
        format!("Furnace 2, north, by day, week 3\n{CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        format!("Exported by,the plant\nDate,2024-01-02\n\n{CLEAN}"),
        format!("# made by logger 2, on Monday\n{CLEAN}"),
    ];
    variants.iter().for_each(|text| is_the_clean_log("log.csv", text, &[]));
}

#[test]
fn encodings_and_compression() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    is_the_clean_log("log.csv", utf16(u16::to_le_bytes), &[]);
    is_the_clean_log("log.csv", utf16(u16::to_be_bytes), &[]);
    is_the_clean_log("log.csv", encoding_rs::WINDOWS_1252.encode(CLEAN).0, &["--encoding", "latin1"]);
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    is_the_clean_log("log.csv.gz", zipped.finish().unwrap(), &[]);
}

#[test]
fn json() {
    let rows = [
        r#"{"run": 1, "state": "Idle", "s": {"temp": 20.50}, "on": true}"#,
        r#"{"on": false, "s": {"temp": 1080.25}, "state": "Tr\u00e8s, chaud", "run": 1}"#,
        r#"{"run": "2", "state": "Idle", "s.temp": -3, "on": true}"#,
        r#"{"run": 2, "state": "Idle", "s": {"temp": null}, "on": false}"#,
    ];
    is_the_clean_log("log.jsonl", rows.join("\n"), &[]);
    is_the_clean_log("log.log", rows.join("\r\n\r\n"), &[]);
    is_the_clean_log("log.json", format!("[\n{}\n]", rows.join(",\n").replace(", \"", ",\n\"")), &[]);
}

#[test]
fn json_as_python_writes_it() {
    let sandbox =
        Sandbox::with("log.jsonl", "{\"x\": NaN, \"say\": \"NaN \\\" NaN\"}\n{\"x\": 1, \"say\": \"b\"}");
    assert_eq!(
        invariants(&sandbox, &["log.jsonl"], &["x = NaN | x = 1", "x = 1", "x = 1 | say != b"]),
        ["holds", "fails", "holds"]
    );
}

#[test]
fn a_key_that_first_appears_late_is_a_variable() {
    let log = "{\"a\": 1}\n".repeat(10_500) + "{\"a\": 1, \"alarm\": true}\n";
    let sandbox = Sandbox::with("log.jsonl", log);
    assert_eq!(merged(&sandbox, &["log.jsonl", "--merge", "state"]), [1, 2, 2, 1]);
    assert_eq!(merged(&sandbox, &["log.jsonl", "--merge", "state", "--vars", "alarm"]), [1, 2, 2, 1]);
}

#[test]
fn xes() {
    let event = |state: &str, temp: &str, on: bool| {
        let temp = format!(r#"<container key="s"><float key="temp" value="{temp}"/></container>"#);
        format!(
            r#"<event><string key="state" value="{state}"/>{temp}<boolean key="on" value="{on}"/></event>"#
        )
    };
    let trace = |first, second| {
        format!("<trace><string key='concept:name' value='same'/>\n{first}\n{second}</trace>")
    };
    let log = format!(
        "<?xml version='1.0'?>\n<log xmlns='http://www.xes-standard.org/'><global><int key='x' value='0'/></global>{}<trace/>{}</log>",
        trace(event("Idle", "20.5", true), event("Tr&#232;s, chaud", "1080.25", false)),
        trace(event("Idle", "-3", true), event("Idle", "", false)),
    );
    is_the_clean_log("log.xes", log, &[]);
}

#[test]
fn plain_text() {
    let log = "boot\n[Idle] 20.5 true\n[Très, chaud] 1080.25 false\n--\n--\n[Idle] -3 true\n[Idle] false\n";
    let pattern = r"\[(?<state>.*)\] (?:(?<s.temp>\S+) )?(?<on>\w+)";
    is_the_clean_log("log.txt", log, &["--regex", pattern, "--separator", "--"]);
}

#[test]
fn standard_input() {
    let sandbox = Sandbox::with("log.csv", CLEAN);
    let input = std::fs::File::open(sandbox.path("log.csv")).unwrap();
    let arguments = ["check", "-", "--from", "traces", "--invariant", "on", "--json"];
    let output = sandbox.spectrans().args(arguments).stdin(input).output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json["properties"][0]["trace"]["steps"][1]["source"], "-:3");
}

#[test]
fn lines_are_counted_through_blank_rows_and_quoted_breaks() {
    let sandbox =
        Sandbox::with("log.csv", "Title\r\n\r\nx,note\r\n1,\"a\r\nb\"\r\n\r\n2,\"say \"\"c\"\"\"\r\n");
    let json = sandbox.run(&["check", "log.csv", "--invariant", "x = 1", "--json"]).json();
    let steps = &json["properties"][0]["trace"]["steps"];
    assert_eq!([&steps[0]["source"], &steps[1]["source"]], ["log.csv:4", "log.csv:7"]);
    assert_eq!([&steps[0]["state"]["note"], &steps[1]["state"]["note"]], ["a\nb", "say \"c\""]);
}

#[test]
fn the_header_is_told_from_titles_and_from_rows() {
    let two_rows = [
        "Bench 3, north\n\nmode,x\nq,1\nr,2\n",
        "Log of Monday; bench 3\nmode;x;y\nq;1;2\nr;2;2\n",
        "mode,x\nrun,a\nstop,b\n",
        "mode,x\n\nq,NA\nr,2\n",
        "mode x\nq 1\nr 2\n",
    ];
    for log in two_rows {
        let sandbox = Sandbox::with("log.csv", log);
        assert_eq!(merged(&sandbox, &["log.csv", "--vars", "mode,x"]), [1, 2, 1, 1], "{log}");
    }
    let text =
        Sandbox::with("app.log", "2024-01-01 10:00:00,123 INFO start\n2024-01-01 10:00:01,123 INFO stop\n");
    assert!(text.run(&["stats", "app.log"]).exits(2).stderr.contains("--regex"));
}
