//! What is printed, read back as CSP_Z, must behave as the source does.
//!
//! With `SPECTRANS_KEEP_CSPM` set to a folder, each printed file is also left there, for other tools.

use std::hash::BuildHasher;

use spectrans::back::cspm;
use spectrans::design::Options;
use spectrans::diagnostic::Diagnostics;
use spectrans::ir::interpret::Interpreter;
use spectrans::ir::{Action, Channel, ChannelId, Event, Expr, Model, Role, Rule, Shape, Value, walk};
use spectrans::prepare;
use spectrans::source::Span;

use crate::process::generate::specification;
use crate::process::graph::{Graph, unfold};
use crate::process::{read, read_with, seeds};
use crate::support::{Sandbox, example, suite};

/// A longer file takes the reference interpreter too long.
const MAX_BYTES: usize = 40_000;

/// A value with no name in it, since names may be spelled differently.
fn shape(value: &Value) -> String {
    let each = |values: &mut dyn Iterator<Item = &Value>| values.map(shape).collect::<Vec<_>>().join(",");
    match value {
        Value::Variant(tag) | Value::Tagged(tag, _) => {
            format!("#{}({})", tag.index, each(&mut value.fields().iter()))
        }
        Value::Tuple(fields) if fields.is_empty() => shape(&Value::Int(0)),
        Value::Tuple(fields) if fields.len() == 1 => shape(&fields[0]),
        Value::Tuple(items) | Value::Seq(items) => format!("({})", each(&mut items.iter())),
        Value::Set(members) => format!("{{{}}}", each(&mut members.iter())),
        Value::Bag(counts) => {
            shape(&Value::map(counts.iter().map(|(key, &count)| (key.clone(), Value::Int(count)))))
        }
        Value::Map(entries) => format!("{}>{}", each(&mut entries.keys()), each(&mut entries.values())),
        Value::Bool(_) | Value::Int(_) | Value::Event(_) => format!("{value:?}"),
    }
}

fn graph(model: &Model, channels: &[ChannelId]) -> Option<Graph> {
    let name = |event: &Event| {
        let position = channels.iter().position(|&channel| channel == event.channel)?;
        Some(format!("{position}:{}", event.fields.iter().map(shape).collect::<Vec<_>>().join(".")))
    };
    Graph::of(model, model.system, name)
}

/// The number of states, if there are few enough to compare.
fn round_trip(source: Model, story: &str) -> Option<usize> {
    let diagnostics = &mut Diagnostics::default();
    let source = prepare::sized(source, diagnostics).unwrap();
    let text = cspm::print(&source, &cspm::Options::default(), diagnostics).unwrap().text;
    if let Some(folder) = std::env::var_os("SPECTRANS_KEEP_CSPM") {
        let name = format!("{:016x}.csp", foldhash::fast::FixedState::default().hash_one(&text));
        std::fs::write(std::path::Path::new(&folder).join(name), &text).unwrap();
    }
    if text.len() > MAX_BYTES {
        return None;
    }
    let events = source.channels.iter().filter(|(_, channel)| channel.role != Role::Message);
    let channels: Vec<ChannelId> = events.map(|(id, _)| id).collect();
    let expected = graph(&source, &channels)?;
    let printed = read(&text);
    // The source's channels are declared first, in order; the rest are errors or hidden.
    let mut declared: Vec<_> = printed.channels.iter().collect();
    declared.sort_by_key(|(_, channel)| channel.span);
    let declared: Vec<ChannelId> = declared.iter().take(channels.len()).map(|&(id, _)| id).collect();
    let found = graph(&printed, &declared)?;
    // Where an alphabet blocks error events, only the probed copy shows them.
    if !text.contains("\nProbed =") {
        assert_eq!(found.has_error(), expected.has_error(), "{story}\n{text}");
    }
    // After an error in one process, those beside it go on in CSP_M.
    if !expected.has_error() || source.sole_machine().is_some() {
        assert_eq!(found.differs_from(&expected), None, "{story}\n{text}");
    }
    Some(expected.size())
}

/// Printed machines recurse more deeply than a test's own stack allows.
fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 30).spawn(test).unwrap().join().unwrap();
}

fn case(name: &str, options: &Options) -> Option<usize> {
    round_trip(read_with(name, &std::fs::read_to_string(example(name)).unwrap(), options).into_model(), name)
}

#[test]
fn the_cases_read_back_as_they_were() {
    on_large_stack(|| {
        for name in [
            "cuckoo.cspz",
            "queue.cspz",
            "philosophers.cspz",
            "database.scxml",
            "pdc.bhm",
            "xy.log",
            "wiper-fixed.log",
        ] {
            assert!(case(name, &Options::default()).is_some(), "{name}");
        }
        assert!(case("wiper-faulty.csv", &Options::default()).is_some());
        assert!(
            case("ordering.obgg", &Options { main: Some("Reordering".into()), ..Options::default() })
                .is_some()
        );
        let text = std::fs::read_to_string(example("ordering.obgg")).unwrap();
        let narrow = regex::Regex::new(r"WINDOW = \d+").unwrap().replace(&text, "WINDOW = 1");
        assert!(
            round_trip(read_with("narrow.obgg", &narrow, &Options::default()).into_model(), "narrow")
                .is_some()
        );
    });
}

#[test]
fn a_large_part_that_recurs_is_written_once() {
    // A divisor is written where it is tested too.
    let quotient = format!(r"700 \div ({}100)", "n + ".repeat(120));
    let text = format!(
        r"\begin{{zed}} S \defs [n : -3 \upto 7] \\ Init \defs [S | n = 0] \\
          Op \defs [\Delta S | n' = {quotient} \lor n' = n + 1] \end{{zed}}"
    );
    let printed = Sandbox::with("in.tex", &text).run(&["csp_z", "in.tex"]).exits(0).stdout;
    assert!((120..150).contains(&printed.matches(" +").count()), "{printed}");
    on_large_stack(move || {
        let model = read_with("in.tex", &text, &Options::default()).into_model();
        assert_eq!(round_trip(model, &text), Some(8));
    });
}

#[test]
fn random_specifications_read_back_as_they_were() {
    let each = seeds(100).map(specification).filter_map(|text| round_trip(read(&text).into_model(), &text));
    let sizes: Vec<usize> = each.collect();
    assert!(sizes.iter().filter(|&&size| size >= 8).count() >= 40, "{sizes:?}");
}

/// A random machine that can show each variable in an event; `None` if it does an event that is not one.
fn watched_machine(seed: u64) -> Option<Model> {
    let mut model = crate::lower::generate::machine(seed);
    let machine = model.sole_machine()?;
    // CSP_M cannot even build a variant with a field out of range, so front ends check them first.
    let builds = |expr: &Expr| matches!(expr, Expr::Build(Shape::Variant(_), parts) if !matches!(model.exprs.as_int(parts[0]), Some(-1..=1)));
    let mut roots: Vec<_> = model.machines[machine]
        .all_rules()
        .flat_map(|rule| &rule.clauses)
        .map(|clause| clause.expr())
        .collect();
    model.bodies().for_each(|body| walk(body, &mut |stmt| roots.extend(stmt.exprs())));
    if model.expressions_under(roots).into_iter().any(|id| builds(&model.exprs[id])) {
        return None;
    }
    for id in model.machines[machine].variables.clone() {
        let fields = vec![model.exprs.add(Expr::Values(model.variables[id].ty.clone()))];
        let channel =
            model.channels.alloc(Channel { fields, ..Channel::plain("see", Span::NONE, Role::Offered) });
        let event = Some(Action { channel, fields: vec![model.exprs.variable(id)] });
        model.machines[machine].rules.push(Rule { event, ..Rule::new("see", Span::NONE, Model::ROOT) });
    }
    let interpreter = Interpreter::new(&model);
    let is_carried = |event: &Event| {
        let mut fields = event.fields.iter().zip(&model.channels[event.channel].fields);
        fields.all(|(value, &set)| interpreter.contains(set, &[value], &mut Default::default()) == Ok(true))
    };
    let states = unfold(&interpreter.instance(machine, &[])).filter(|states| states.len() < 40)?;
    let mut trails = states.iter().flat_map(|(_, steps)| steps).map(|step| &step.trail);
    trails.all(|trail| trail.event.iter().chain(&trail.outputs).all(is_carried)).then(|| model.clone())
}

#[test]
fn random_machines_read_back_as_they_were() {
    on_large_stack(|| {
        let machine = |seed| round_trip(watched_machine(seed)?, &format!("seed {seed}"));
        let sizes: Vec<usize> = seeds(200).filter_map(machine).collect();
        assert!(sizes.iter().filter(|&&size| size >= 5).count() >= 8, "{sizes:?}");
    });
}

#[test]
fn a_log_that_needs_nested_tables_reads_back_as_it_was() {
    let mut rng = fastrand::Rng::with_seed(1);
    let rows = (0..1200)
        .map(|row| format!("{},{},{}\n", row / 30, rng.i8(-9..9), ["on", "off", "if"][rng.usize(..3)]));
    let text = format!("run,level,mode\n{}", rows.collect::<String>());
    on_large_stack(move || {
        assert!(round_trip(read_with("runs.csv", &text, &Options::default()).into_model(), "log").is_some())
    });
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_charts_and_documents_read_back_as_they_were() {
    on_large_stack(|| {
        let (mut pending, mut compared) = (["charts", "scion", "w3c", "z"].map(suite).to_vec(), 0);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(std::fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path
                .extension()
                .is_some_and(|end| ["scxml", "xml", "tex"].iter().any(|known| end == *known))
            {
                let mut session = spectrans::design::Session::new(&Disk);
                let notation = spectrans::design::Notation::of(&path).unwrap();
                let design = session.read(notation, std::slice::from_ref(&path), &Options::default());
                if let Some(design) = design.ok().filter(|design| design.model.to_text().len() < MAX_BYTES) {
                    compared += usize::from(
                        round_trip(design.model.into_model(), &path.display().to_string()).is_some(),
                    );
                }
            }
        }
        println!("{compared} files compared");
        assert!(compared >= 200, "{compared}");
    });
}

struct Disk;

impl spectrans::front::Loader for Disk {
    fn open(&self, path: &std::path::Path) -> std::io::Result<Box<dyn std::io::Read + Send>> {
        Ok(Box::new(std::fs::File::open(path)?))
    }
}

/// The verdicts on the source, which must also be those of the printed file's assertions.
#[track_caller]
fn verdicts_survive(sandbox: &Sandbox, notation: &str, arguments: &[&str]) -> Vec<String> {
    let expected = sandbox.run(&[&["check", "--json"], arguments].concat()).verdicts();
    let printed = sandbox.run(&[&[notation, "-o", "out.csp"], arguments].concat()).exits(0);
    assert!(!printed.stderr.contains("left out"), "{}", printed.stderr);
    assert_eq!(
        sandbox.run(&["check", "out.csp", "--json"]).verdicts(),
        expected,
        "{}",
        sandbox.read("out.csp")
    );
    expected
}

#[test]
fn safety_properties_keep_their_verdicts() {
    let sandbox = Sandbox::examples(&[
        "database.scxml",
        "wiper-faulty.csv",
        "wiper-fixed.log",
        "wiper.props",
        "philosophers.cspz",
        "xy.log",
    ]);
    let claims = |file, claims: &[&'static str]| {
        [vec![file], claims.iter().flat_map(|claim| ["--ltl", claim]).collect()].concat()
    };
    let chart = [
        "G (event(add) -> In(T11))",
        "G (event(add) -> X In(A))",
        "!In(F) W event(exc)",
        "G !deadlock",
        "X X !In(W)",
    ];
    assert_eq!(
        verdicts_survive(&sandbox, "scxml", &claims("database.scxml", &chart)),
        ["holds", "fails", "holds", "holds", "fails"]
    );
    let log = ["G (end -> X end)", "G !end", "X X X X X X end", "G (end -> X = prev(X))", "G (X = prev(X))"];
    assert_eq!(
        verdicts_survive(&sandbox, "traces", &claims("xy.log", &log)),
        ["holds", "fails", "holds", "holds", "fails"]
    );
    let table = [
        "G (deadlock -> X !event(up))",
        "G (event(eat.0) -> Fork(0).holder = Fork(1).holder)",
        "G !event(eat.2)",
        "G (deadlock -> event(up))",
    ];
    assert_eq!(
        verdicts_survive(&sandbox, "csp_z", &claims("philosophers.cspz", &table)),
        ["fails", "holds", "holds", "fails", "fails"]
    );
    assert_eq!(
        verdicts_survive(&sandbox, "traces", &["wiper-fixed.log", "--props", "wiper.props"]),
        ["holds"; 2]
    );
    assert!(
        verdicts_survive(&sandbox, "traces", &["wiper-faulty.csv", "--props", "wiper.props"])
            .contains(&"fails".into())
    );
}

#[test]
fn an_error_state_fails_its_own_assertion_and_is_no_deadlock() {
    let spec = "V == 0 \\upto 2\nspec S(k: V)\nchannel a: [x: V]\nmain = a!k -> main\n\\begin{schema}{State} n : V \\end{schema}\n\
        \\begin{schema}{Init} State' \\where n' = 0 \\end{schema}\n\
        \\begin{schema}{com\\_a} \\Delta State \\\\ x? : V \\where n' = 2 \\div x? \\end{schema}\nend_spec\n";
    for (system, verdict) in [
        ("S(0)", "fails"),
        ("S(1)", "holds"),
        ("S(0) \\ Events", "fails"),
        ("S(0) [ {a.0} || {a.1} ] S(1)", "fails"),
        ("S(2) [ {a.2} || {a.1} ] S(1)", "holds"),
    ] {
        let sandbox =
            Sandbox::with("s.cspz", format!("{spec}System = {system}\nassert S(1) :[deadlock free]"));
        sandbox.run(&["csp_z", "s.cspz", "-o", "s.csp"]).exits(0);
        let verdicts = sandbox.run(&["check", "s.csp", "--json"]).verdicts();
        assert_eq!(verdicts, ["holds", verdict, "holds"], "{}", sandbox.read("s.csp"));
    }
}
