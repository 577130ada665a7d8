//! Execution logs: many recorded runs, merged into one model.
//!
//! A *survey* of each file's first rows leads to a *plan* of which column is what. A *scan* then
//! streams the rows into the merged graph. The plan assumes what is cheapest, such as that runs do
//! not interleave; where the scan proves it wrong, the plan is mended and the scan starts again.

mod cell;
mod clock;
pub mod codes;
mod decimal;
mod derive;
mod domain;
mod formats;
mod input;
mod lower;
mod merge;
mod names;
pub mod open_ended;
mod options;
mod plan;
mod recording;
mod scan;
mod survey;
mod time;
mod values;

use std::path::PathBuf;

use self::derive::Slot;
use self::domain::{Domain, Sort};
use self::formats::Patterns;
use self::input::Failure;
use self::merge::Merger;
pub use self::options::{Fill, Merge, Options};
use self::plan::{Grouping, Plan, Planner};
pub use self::recording::{Merged, RecordedRun, Recording};
use self::scan::{Interruption, Scan};
use self::survey::Logs;
use self::values::Valuations;
use super::Context;
use crate::diagnostic::{Diagnostic, Reported, Severity};
use crate::ir::Model;
use crate::source::Span;

pub fn read(paths: &[PathBuf], options: &Options, cx: &mut Context) -> Result<(Model, Recording), Reported> {
    let patterns = Patterns::compile(options, cx.diagnostics);
    cx.diagnostics.finish()?;
    let logs = Logs { paths: paths.to_vec(), options: options.clone(), patterns };
    let (mut plan, mut notes) = make_plan(&logs, false, cx)?;
    loop {
        let mut scan = Scan::new(&logs, &plan, Merger::new(options.merge.unwrap_or_default()));
        let outcome = scan.run(cx.loader);
        let Scan { follower: merger, valuations, mut remarks, .. } = scan;
        let last_word = match outcome {
            Ok(()) => None,
            Err(Interruption::Regroup(file)) => {
                let grouping = match plan.files[file].grouping {
                    Grouping::Ascending => Grouping::Contiguous,
                    Grouping::Contiguous | Grouping::Interleaved => Grouping::Interleaved,
                };
                // The later files are likely alike, and a new start for each would take quadratic time.
                plan.files[file..].iter_mut().for_each(|later| later.grouping = grouping);
                continue;
            }
            Err(Interruption::NewColumn) => {
                (plan, notes) = make_plan(&logs, true, cx)?;
                continue;
            }
            Err(Interruption::Unreadable(file, error)) => {
                return Err(cx.unreadable(&paths[file], Span::NONE, &error));
            }
            Err(Interruption::TooManyErrors) => {
                Some(Diagnostic::note(codes::SKIPPED, "the rest is not read"))
            }
        };
        let variables = plan.variables.iter().zip(&valuations.variables);
        let domains: Vec<Domain> =
            variables.map(|(variable, values)| Domain::new(&variable.name, values)).collect();
        if keep_spellings(&mut plan, &domains, &valuations) {
            continue;
        }
        remarks.extend(
            domains.iter().zip(&valuations.variables).flat_map(|(domain, values)| domain.doubts(values)),
        );
        notes.into_iter().for_each(|note| cx.diagnostics.push(note));
        input::report(remarks, paths, options.encoding, cx);
        last_word.into_iter().for_each(|note| cx.diagnostics.push(note));
        cx.diagnostics.finish()?;
        return build(logs, plan, merger, &domains, &valuations, cx);
    }
}

/// Gives the plan with its notes, which wait until the plan is known to be the last.
fn make_plan(logs: &Logs, whole: bool, cx: &mut Context) -> Result<(Plan, Vec<Diagnostic>), Reported> {
    let surveys: Vec<_> = (0..logs.paths.len())
        .map(|file| logs.survey(file, whole, cx.loader).map_err(|failure| report(logs, file, failure, cx)))
        .collect();
    let mut surveys = surveys.into_iter().collect::<Result<Vec<_>, _>>()?;
    survey::align_names(&mut surveys);
    if surveys.iter().all(|survey| survey.columns.is_empty() && !survey.flawed) {
        return Err(no_rows(logs, cx));
    }
    let (mut plan, said) = Planner::plan(logs, &surveys, &cx.requests.mentioned, cx.sources);
    if said.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        if surveys.iter().any(|survey| !survey.complete) {
            return make_plan(logs, true, cx);
        }
        said.into_iter().for_each(|diagnostic| cx.diagnostics.push(diagnostic));
        return Err(Reported);
    }
    for (file, clock) in
        plan.files.iter_mut().enumerate().filter_map(|(file, plan)| Some((file, plan.clock.as_mut()?)))
    {
        clock.order = logs
            .date_order(file, clock.day.unwrap_or(clock.column), cx.loader)
            .map_err(|failure| report(logs, file, failure, cx))?;
    }
    Ok((plan, said))
}

fn report(logs: &Logs, file: usize, failure: Failure, cx: &mut Context) -> Reported {
    let remark = match failure {
        Failure::File(error) => return cx.unreadable(&logs.paths[file], Span::NONE, &error),
        Failure::Line(remark) => *remark,
    };
    input::report(vec![(file, remark)], &logs.paths, logs.options.encoding, cx);
    Reported
}

fn no_rows(logs: &Logs, cx: &mut Context) -> Reported {
    let message = match &logs.paths[..] {
        [only] => format!("`{}` has no rows", only.display()),
        _ => "none of the logs has a row".to_owned(),
    };
    cx.diagnostics.fail(Diagnostic::error(codes::NO_ROWS, message))
}

/// Whether a column that has proved to be text had `1.10` taken for `1.1`. The plan then forbids it.
fn keep_spellings(plan: &mut Plan, domains: &[Domain], valuations: &Valuations) -> bool {
    let mut mended = false;
    for ((variable, domain), values) in plan.variables.iter_mut().zip(domains).zip(&valuations.variables) {
        if domain.sort == Sort::Text && values.respelled {
            (variable.verbatim, mended) = (true, true);
        }
    }
    mended
}

fn build(
    logs: Logs,
    plan: Plan,
    merger: Merger,
    domains: &[Domain],
    valuations: &Valuations,
    cx: &mut Context,
) -> Result<(Model, Recording), Reported> {
    if valuations.list.is_empty() {
        return Err(no_rows(&logs, cx));
    }
    for (column, variable) in plan.variables.iter().enumerate() {
        let first = valuations.list[0][column];
        if let Slot::Derived(index) = variable.slot
            && valuations.list.iter().all(|valuation| valuation[column] == first)
        {
            let value = valuations.variables[column].list[first as usize].shown();
            let note =
                Diagnostic::note(codes::CONSTANT, format!("`{}` is `{value}` on every row", variable.name));
            cx.diagnostics.push(note.label(plan.derivations.list[index].span, "derived here"));
        }
    }
    let entries = |valuation: usize| {
        valuations.list[valuation].iter().zip(domains).map(|(&value, domain)| domain.entries[value as usize])
    };
    let mut sorted: Vec<usize> = (0..valuations.list.len()).collect();
    sorted.sort_unstable_by(|&one, &other| entries(one).cmp(entries(other)));
    let mut rank = vec![0; sorted.len()];
    sorted.into_iter().zip(0..).for_each(|(valuation, position)| rank[valuation] = position);
    let graph = merger.into_graph(&rank);

    let file_name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let files: Vec<String> = logs.paths.iter().map(file_name).collect();
    let stem =
        files.first().and_then(|file| file.split('.').next()).filter(|stem| !matches!(*stem, "" | "-"));
    let mut model = Model::new(stem.unwrap_or("runs"));
    model.about.files = files;
    lower::lower(&mut model, &graph, domains, valuations);
    let recording = Recording { logs, plan, graph, rank };
    model.about.notes = recording.notes();
    Ok((model, recording))
}
