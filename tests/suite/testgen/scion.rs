//! The scripts run in SCION, an SCXML interpreter that shares nothing with ours.

use super::charts;
use crate::support::{Sandbox, example};

#[test]
#[ignore = "needs Node.js, and SPECTRANS_SCION set to a node_modules folder with @scion-scxml/scxml"]
fn suites_pass_in_the_scion_interpreter() {
    let is_chart = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "scxml");
    let examples =
        std::fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path()).filter(is_chart);
    let examples = examples.map(|path| std::fs::read_to_string(path).unwrap());
    let mut sandbox = Sandbox::with("run.js", include_str!("run_scion.js"));
    let mut folders = Vec::new();
    for (index, chart) in examples.chain((0..40).map(charts::random)).enumerate() {
        for (method, options) in [
            ("cover", ["--cover", "pairs"]),
            ("himost", ["--patterns", "abs,rec"]),
            ("cover", ["--seed", "0"]),
        ] {
            let folder = format!("{index}{method}{}", options[1]);
            let file = format!("{folder}/chart.scxml");
            sandbox = sandbox.file(&file, &chart);
            let outcome = sandbox
                .run(&[&["testgen", &file, "--scion", &folder, "--method", method], &options[..]].concat());
            assert_eq!(outcome.code, 0, "{chart}{}", outcome.stderr);
            folders.push(folder);
        }
    }
    let modules = std::env::var_os("SPECTRANS_SCION").expect("SPECTRANS_SCION should be set");
    let output =
        sandbox.command("node").env("NODE_PATH", modules).arg("run.js").args(folders).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    println!("{report}");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(report.contains(" 0 failed") && !report.starts_with("0 passed"));
}
