//! Which columns are runs, times and variables, and what their values are.

use super::{invariants, merged, model};
use crate::support::Sandbox;

#[track_caller]
fn same_model(log: &str, options: &[&str], plain: &str) {
    let sandbox = Sandbox::with("a/log.csv", log).file("b/log.csv", plain);
    let tables =
        |text: String| text.lines().filter(|line| !line.starts_with("note")).collect::<Vec<_>>().join("\n");
    assert_eq!(
        tables(model(&sandbox, &[&["a/log.csv"], options].concat())),
        tables(model(&sandbox, &["b/log.csv"]))
    );
}

#[test]
fn runs_are_found_in_any_order() {
    let plain = "run,x\n1,a\n1,b\n2,c\n2,d\n3,a\n";
    same_model("TRACE,x\nz,a\nz,b\ny,c\ny,d\nx,a\n", &[], plain);
    same_model("case:concept:name,x\n1,a\n2,c\n3,a\n2,d\n1,b\n", &[], plain);
    same_model("job,x\n1,a\n1,b\n2,c\n2,d\n3,a\n", &["--run", "Job"], plain);
    same_model("run,x\n1,a\n,b\n2,c\n,d\n3,a\n", &["--fill", "last"], plain);
}

#[test]
fn each_file_has_runs_of_its_own() {
    let sandbox = Sandbox::with("a.csv", "run,x\n1,a\n1,b\n")
        .file("b.csv", "x;run\nc;1\n")
        .file("c.jsonl", "{\"x\":\"a\"}\n{\"x\":\"c\"}");
    assert_eq!(merged(&sandbox, &["a.csv", "b.csv", "c.jsonl"]), [3, 4, 2, 2]);
}

#[test]
fn a_column_called_run_may_be_a_variable() {
    let sandbox =
        Sandbox::with("switch.csv", "run,x\ntrue,a\nfalse,a\n").file("count.csv", "run,x\n1,a\n2,a\n");
    assert_eq!(merged(&sandbox, &["switch.csv", "--merge", "state"]), [1, 2, 1, 1]);
    assert_eq!(merged(&sandbox, &["count.csv", "--merge", "state", "--run", "none"]), [1, 2, 1, 1]);
}

#[test]
fn times_are_compared_as_times() {
    let pairs = [
        ("9", "10"),
        ("0.25", "0.3"),
        ("2024-01-01T12:00:00+02:00", "2024-01-01T11:00:00Z"),
        ("2024-01-01 09:00:00.5", "2024-01-01 09:00:00.75"),
        ("31/01/2024 23:00", "01/02/2024 01:00"),
        ("1/31/2024 11:00:00 AM", "1/31/2024 1:00:00 PM"),
        ("12/31/2023", "01/01/2024"),
        ("31.01.2024", "01.02.2024"),
        ("31 Jan 2024", "1 Feb 2024"),
        ("10/Oct/2024:13:55:36 +0200", "10/Oct/2024:12:55:36 +0000"),
        ("9:59:59", "10:00:00"),
        ("2024-01-01T12:00:00+02:00", "2024-01-01T11:30:00+01:00"),
        ("2024-01-01 11:00 AM", "2024-01-01 01:00 PM"),
        ("-2", "-1"),
        ("9e1", "1e2"),
    ];
    for (early, late) in pairs {
        same_model(&format!("time,x\n{early},a\n{late},b\n{late},c\n"), &[], "x\na\nb\nc\n");
        let backwards = format!("time,x\n{late},b\n{late},c\n{early},a\n");
        same_model(&backwards, &["--order", "time"], "x\na\nb\nc\n");
        same_model(&backwards, &["--file-order"], "x\nb\nc\na\n");
        let refusal = Sandbox::with("log.csv", backwards).run(&["stats", "log.csv"]).exits(2).stderr;
        assert!(refusal.contains("log.csv:4") && refusal.contains("--order time"), "{refusal}");
    }
}

#[test]
fn rows_are_sorted_before_they_are_filled() {
    let log = "run,n,x,y\n1,2,,q\n2,1,,p\n1,1,a,p\n2,2,b,\n";
    same_model(log, &["--order", "n", "--fill", "last"], "run,x,y\n1,a,p\n1,a,q\n2,,p\n2,b,p\n");
}

#[test]
fn times_and_row_ids_are_left_out_unless_named() {
    let rows = |count: usize| {
        (0..count).map(|row| format!("{},{row}.5,{}\n", row + 100, row % 2)).collect::<String>()
    };
    let sandbox = Sandbox::with("long.csv", format!("n,time,x\n{}", rows(60)))
        .file("short.csv", format!("n,time,x\n{}", rows(6)));
    let nodes = |arguments: &[&str]| merged(&sandbox, &[arguments, &["--merge", "state"]].concat())[1];
    assert_eq!(nodes(&["long.csv"]), 2);
    assert_eq!(nodes(&["short.csv"]), 6);
    assert_eq!(nodes(&["long.csv", "--vars", "time"]), 60);
    assert_eq!(
        invariants(&sandbox, &["long.csv"], &["n < 160 & time < 59.6", "time < 59.5"]),
        ["holds", "fails"]
    );
}

#[test]
fn values_are_never_altered() {
    let log = "code,version,big\n007,1.10,0.1\n7,1.1,0.10000000000000001\nNA,1.2.3,0.1\n";
    let sandbox = Sandbox::with("log.csv", log);
    for (column, values) in [("code", 3), ("version", 3), ("big", 2)] {
        assert_eq!(
            merged(&sandbox, &["log.csv", "--vars", column, "--merge", "state"])[1],
            values,
            "{column}"
        );
    }
    assert_eq!(
        invariants(&sandbox, &["log.csv"], &["big <= 0.1", "big > 0.1 -> code = \"7\""]),
        ["fails", "holds"]
    );
}

#[test]
fn no_order_holds_of_an_empty_cell() {
    let sandbox = Sandbox::with("log.csv", "step,x\na,5\nb,\nc,NA\n");
    let claims = [
        "step != a -> !(x < 9) & !(x >= 9)",
        "step = b -> x = \"\"",
        "step = c -> x = NA",
        "x != 5 | step = a",
    ];
    assert_eq!(invariants(&sandbox, &["log.csv"], &claims), ["holds"; 4]);
}

#[test]
fn derived_variables_replace_what_they_read() {
    let log = "temp,\"fan speed\"\n80.5,0\n80.51,2\n,1\n-0.5,NA\n";
    let derives = |derivation: &str, values: &str| {
        same_model(
            log,
            &["--derive", derivation, "--vars", "d"],
            &format!("d\n{}\n", values.replace(' ', "\n")),
        );
    };
    derives("d := temp > 80.5", "false true false false");
    derives("d := temp >= 80.5 && \"fan speed\" != 0 || temp < -0.1", "false true false true");
    derives("d := temp / 10", "8 8 \"\" -1");
    derives("d := abs(temp - 0.5) * 2 % 100", "60 60.02 \"\" 2");
    derives("d := band(temp, 0, 80.51)", "1 2 \"\" 0");
    derives("d := if temp = '' then -1 else temp > 0 ? 1 : 0", "1 1 -1 0");
    same_model("temp,x\n1,a\n9,b\n", &["--derive", "hot := temp > 5"], "x,hot\na,false\nb,true\n");
    same_model(
        "temp\n1\n9\n",
        &["--derive", "k := temp + 273", "--derive", "temp := k > 280"],
        "temp\nfalse\ntrue\n",
    );
}

#[test]
fn a_band_that_no_row_falls_in_can_be_named() {
    let sandbox = Sandbox::examples(&["furnace.csv"]);
    let options =
        ["furnace.csv", "--derive", "heat := band(temp, cold, 1000, normal, 1200, hot, 1500, molten)"];
    assert_eq!(invariants(&sandbox, &options, &["heat != molten", "heat != hot"]), ["holds", "fails"]);
}

#[test]
fn a_date_and_a_time_of_day_are_one_time() {
    let log = "date,time,x\n2024-01-02,00:10:00,c\n2024-01-01,23:50:00,b\n2024-01-01,09:00:00,a\n";
    same_model(log, &["--order", "time"], "x\na\nb\nc\n");
    let errors = Sandbox::with("log.csv", log).run(&["stats", "log.csv"]).exits(2).stderr;
    assert_eq!(errors.matches("runs backwards").count(), 2, "{errors}");
}

#[test]
fn files_may_order_and_capitalise_their_columns_differently() {
    let sandbox = Sandbox::with("a.csv", "x,y\n1,2\n").file("b.csv", "Y,X\n1,2\n2,1\n");
    assert_eq!(merged(&sandbox, &["a.csv", "b.csv", "--merge", "state"]), [2, 2, 1, 2]);
}
