//! What is compared with what.

use crate::inputs::Input::{self, *};
use crate::measure::{Bench, Cost, Measured};
use crate::peers::{self, LOG_PROPERTY, Verified};
use crate::table::Target::{Ahead, Within};
use crate::table::{Unit, alone, cell, compare, compare_both, line};

pub type Group = (&'static str, fn(&Bench));

pub const GROUPS: &[Group] = &[
    ("spin-states", spin_states),
    ("pan-ideal", pan_against_ideal),
    ("pan-uscxml", pan_against_uscxml),
    ("largest", largest),
    ("nusmv-logs", nusmv_on_logs),
    ("translate-chart", translating_charts),
    ("translate-log", translating_logs),
    ("libcspm", libcspm),
    ("check-chart", |bench| against_spin(bench, &[Parallel(9), History(17), Parallel(11)])),
    ("check-csp-z", |bench| against_spin(bench, &[Register(6), Philosophers(12)])),
    ("check-obgg", |bench| against_spin(bench, &[Ordering(3), Ordering(4)])),
    ("check-ltl", ltl_against_spin),
    ("scaling", scaling),
    ("instant", instant),
    ("features", features),
];

impl Bench {
    fn command(&self, command: &str, input: Input, options: &[&str]) -> Measured<Cost> {
        Ok(self.ours(&[&[command, &input.file(self)?], options].concat())?.cost)
    }

    fn translate(&self, input: Input, output: &str, options: &[&str]) -> Measured<Cost> {
        self.command(input.notation().0, input, &[&["-o", output], options].concat())
    }

    fn in_spin(&self, input: Input) -> Measured<Verified> {
        self.translate(input, "ours.pml", &[])?;
        peers::spin(self, "ours.pml", false)
    }

    fn in_nusmv(&self, input: Input, property: &[&str]) -> Measured<Cost> {
        self.translate(input, "ours.smv", property)?;
        peers::nusmv(self, "ours.smv")
    }
}

fn whole(verified: Measured<Verified>) -> Measured<Cost> {
    verified.map(|verified| verified.build + verified.search)
}

fn spin_states(bench: &Bench) {
    // The history of a level counts only while the level is left, and an unrecorded one is its default.
    for (input, real) in [(Parallel(8), 65536.0), (History(6), 128.0), (Ring(40), 40.0)] {
        let stored = bench.in_spin(input).map(|verified| verified.stored);
        let more = stored.as_ref().ok().map(|stored| stored - real);
        let (what, ours) = (format!("States that SPIN stores, `{input}`"), cell(&stored, f64::to_string));
        let difference = more.map(|more| format!("{more} more")).unwrap_or_default();
        let cells = [&what, &ours, "the chart's states", &real.to_string(), &difference, "at most 2 more"];
        line(cells, more.map(|more| more <= 2.0));
    }
}

fn pan_against_ideal(bench: &Bench) {
    let ideal = bench.file("ideal.pml", |out| peers::ideal_promela(out, 10));
    let ideal = peers::fitted(bench, ideal.and_then(|()| peers::spin(bench, "ideal.pml", false)));
    let ours = peers::fitted(bench, bench.in_spin(Parallel(10)));
    compare("pan on `parallel 10`", &ours, "Promela written directly", &ideal, Unit::Time, Within(2.0));
}

fn pan_against_uscxml(bench: &Bench) {
    let ours = peers::fitted(bench, bench.in_spin(Parallel(8)));
    let theirs = peers::fitted(bench, peers::uscxml_in_spin(bench, 8));
    compare_both("pan on `parallel 8`", &ours, "uscxml's Promela", &theirs, Ahead(50.0));
}

fn largest(bench: &Bench) {
    let goal = Some("it is checked");
    alone("SPIN on `ring 3000`", &whole(bench.in_spin(Ring(3000))), goal);
    alone("NuSMV on `ring 3000`", &bench.in_nusmv(Ring(3000), &["--ctl", "AG EF In(s2999)"]), goal);
    let property = ["--ctl", "AG EF (In(r0s3) & In(r99s3))"];
    alone("NuSMV on `parallel 100`", &bench.in_nusmv(Parallel(100), &property), goal);
}

fn nusmv_on_logs(bench: &Bench) {
    for (runs, length) in [(10, 2000), (250, 100)] {
        let (input, against) = (Log { runs, length, levels: 32 }, "a flat `TRANS`");
        let flat = bench.file("flat.smv", |out| peers::flat_trans(out, runs, length, 32));
        let flat = flat.and_then(|()| peers::nusmv(bench, "flat.smv"));
        let ours = bench.in_nusmv(input, &["--ctl", LOG_PROPERTY]);
        compare(&format!("NuSMV on `{input}`"), &ours, against, &flat, Unit::Time, Ahead(5.0));
        let ours = bench.command("check", input, &["--ctl", LOG_PROPERTY, "--engine", "nusmv"]);
        compare(
            &format!("`check --engine nusmv` on `{input}`"),
            &ours,
            against,
            &flat,
            Unit::Time,
            Ahead(10.0),
        );
    }
}

fn against_reading(bench: &Bench, input: Input, reader: &str, factor: f64) {
    let ours = bench.translate(input, "ours.smv", &[]);
    let reading = input.file(bench).and_then(|file| peers::reading(bench, &file));
    compare(&format!("Translating `{input}`"), &ours, reader, &reading, Unit::Time, Within(factor));
}

fn translating_charts(bench: &Bench) {
    let (ours, theirs) = (bench.translate(Ring(100), "ours.pml", &[]), peers::uscxml(bench, Ring(100)));
    compare("Translating `ring 100`", &ours, "uscxml", &theirs, Unit::Time, Ahead(1000.0));
    for input in [Ring(100), Ring(30_000), Parallel(3000)] {
        against_reading(bench, input, "parsing the XML", 10.0);
    }
}

fn translating_logs(bench: &Bench) {
    against_reading(bench, Log { runs: 100_000, length: 100, levels: 4 }, "reading it with `csv`", 2.0);
    let input = Log { runs: 2000, length: 100, levels: 4 };
    let ours = bench.translate(input, "ours.smv", &["--vars", "mode", "--merge", "window=2"]);
    let theirs = input.file(bench).and_then(|file| peers::pm4py(bench, &file));
    compare(&format!("Translating `{input}`"), &ours, "PM4Py", &theirs, Unit::Time, Ahead(50.0));
}

fn libcspm(bench: &Bench) {
    let explore = |file| {
        // It reports a fault in a script in colour, and exits with 0 all the same.
        let finished = bench.peer("cspmexplorer", &[file])?;
        (!finished.output.contains('\x1b')).then_some(finished.cost).ok_or(format!("libcspm rejects {file}"))
    };
    let ours = |size| bench.translate(Counter(size), "ours.csp", &[]).and_then(|_| explore("ours.csp"));
    let paper =
        bench.file("paper.csp", |out| peers::filtering_cspm(out, 2000)).and_then(|()| explore("paper.csp"));
    let small = ours(2000);
    compare("libcspm on `counter 2000`", &small, "the paper's scheme", &paper, Unit::Time, Ahead(50.0));
    compare("libcspm on `counter 20000`", &ours(20_000), "`counter 2000`", &small, Unit::Time, Within(12.0));
}

fn check_against(what: &str, ours: &Measured<Cost>, theirs: Measured<Verified>) {
    let states = theirs.as_ref().map(|verified| format!(" ({} states)", verified.stored)).unwrap_or_default();
    compare_both(&format!("{what}{states}"), ours, "`spin -a`, `gcc -O2`, pan", &whole(theirs), Ahead(2.0));
}

fn against_spin(bench: &Bench, inputs: &[Input]) {
    for &input in inputs {
        check_against(
            &format!("`check` on `{input}`"),
            &bench.command("check", input, &[]),
            bench.in_spin(input),
        );
    }
}

fn ltl_against_spin(bench: &Bench) {
    let safety = "G (In(r0s0) -> X (In(r0s0) | In(r0s1)))";
    let liveness = "G F In(r0s0) & G F In(r0s2) -> G F In(r0s1)";
    for (kind, formula) in [("safety", safety), ("liveness", liveness)] {
        let (input, options) = (Parallel(9), ["--ltl", formula]);
        let theirs = bench.translate(input, "ours.pml", &options);
        let theirs = theirs.and_then(|_| peers::spin(bench, "ours.pml", kind == "liveness"));
        check_against(&format!("LTL {kind} on `{input}`"), &bench.command("check", input, &options), theirs);
    }
}

fn scaling(bench: &Bench) {
    let log = |runs| Log { runs, length: 1000, levels: 32 };
    for (small, large) in [
        (Ring(1000), Ring(10_000)),
        (Parallel(100), Parallel(1000)),
        (Philosophers(10), Philosophers(100)),
        (Token(100), Token(1000)),
        (log(20), log(200)),
    ] {
        // The worst of the three targets stands for the notation.
        let growth = |output| {
            let [small, large] = [small, large].map(|input| bench.translate(input, output, &[]));
            let ratios = small.as_ref().ok().zip(large.as_ref().ok());
            let ratio =
                ratios.map(|(small, large)| (large.seconds / small.seconds).max(large.bytes / small.bytes));
            (ratio.unwrap_or(f64::INFINITY), output, small, large)
        };
        let routes = ["smv", "pml", "csp"].map(|extension| format!("ours.{extension}"));
        if let Some((_, output, few, many)) =
            routes.iter().map(|output| growth(output.as_str())).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            let what =
                format!("Translating `{large}`, worst route (`{}`)", output.trim_start_matches("ours"));
            compare_both(&what, &many, &format!("`{small}`"), &few, Within(12.0));
        }
    }
    for (small, large) in [(Ring(1000), Ring(10_000)), (log(20), log(200))] {
        let [few, many] = [small, large].map(|input| bench.command("check", input, &[]));
        compare_both(&format!("`check` on `{large}`"), &many, &format!("`{small}`"), &few, Within(12.0));
    }
}

fn instant(bench: &Bench) {
    let version = bench.ours(&["--version"]).map(|finished| finished.cost);
    for (command, example) in [
        ("scxml", "database.scxml"),
        ("csp_z", "queue.cspz"),
        ("obgg", "ordering.obgg"),
        ("traces", "wiper-fixed.log"),
        ("check", "database.scxml"),
        ("check", "cuckoo.cspz"),
        ("check", "wiper-fixed.log"),
        ("stats", "philosophers.cspz"),
        ("simulate", "database.scxml"),
        ("testgen", "database.scxml"),
        ("draw", "database.scxml"),
    ] {
        let path = format!("{}/examples/{example}", env!("CARGO_MANIFEST_DIR"));
        let ours = bench.ours(&[command, &path]).map(|finished| finished.cost);
        compare(&format!("`{command} {example}`"), &ours, "`--version`", &version, Unit::Time, Within(3.0));
    }
}

fn features(bench: &Bench) {
    let events = vec!["next"; 10_000];
    let features: [(&str, &str, Input, &[&str]); 10] = [
        ("", "testgen", Ring(1000), &[]),
        ("", "testgen", Parallel(8), &[]),
        (" by HiMoST's method", "testgen", Ring(100), &["--method", "himost"]),
        (" with 10,000 events", "simulate", Ring(1000), &events),
        ("", "draw", Ring(100), &["-o", "ours.svg"]),
        (", three refinements", "check", Queue(14), &[]),
        (", CTL", "check", Parallel(10), &["--ctl", "AG EF (In(r0s3) & In(r9s3))"]),
        (", a large Z state", "stats", Register(7), &[]),
        (", a chain of states", "stats", Counter(5_000_000), &[]),
        (", deep history and raised events", "stats", Odometer(9), &[]),
    ];
    for (remark, command, input, options) in features {
        alone(&format!("`{command}` on `{input}`{remark}"), &bench.command(command, input, options), None);
    }
}
