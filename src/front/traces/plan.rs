//! Gives each column its part: the run, the time, a variable, or none.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use indexmap::IndexMap;

use super::clock::Clock;
use super::derive::{Derivations, Slot};
use super::formats::{Columns, Format};
use super::options::Options;
use super::survey::{Logs, Survey, Timing};
use super::time::{DateOrder, Kind, Moment};
use super::{codes, names};
use crate::diagnostic::Diagnostic;
use crate::source::Sources;

/// In a shorter file, a column may have a new value in every row by chance.
const ROWS_FOR_AN_ID: usize = 50;

#[derive(Clone, Debug)]
pub struct Plan {
    /// Its inputs are all the columns that variables come from.
    pub derivations: Derivations,
    pub variables: Vec<Planned>,
    pub files: Vec<FilePlan>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub name: String,
    pub slot: Slot,
    pub declared: Vec<String>,
    /// It is known to be text, so `1.10` and `1.1` differ in it.
    pub verbatim: bool,
}

#[derive(Clone, Debug)]
pub struct FilePlan {
    /// How many columns the plan knows of.
    pub width: usize,
    /// This file's column for each input; one past any column where it has none.
    pub inputs: Vec<usize>,
    /// The columns of the inputs, if they are adjacent and give the valuation as they stand.
    pub side_by_side: Option<RangeInclusive<usize>>,
    pub run: Option<usize>,
    /// Whether the runs are called by numbers, as a rule.
    pub numbered: bool,
    /// Whether the format's own marks end runs.
    pub sections: bool,
    pub clock: Option<Clock>,
    pub grouping: Grouping,
}

/// What is assumed of the order of a file's runs. Each takes more memory than the one before, and
/// is tried when that one proves wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// One after the other, with rising names: nothing is kept of a run that has ended.
    Ascending,
    /// One after the other: a hash is kept of each.
    Contiguous,
    /// Every run stays open until the file ends.
    Interleaved,
}

/// Why a column is no variable unless it is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Time,
    RowId,
    Order,
}

pub struct Planner<'a> {
    logs: &'a Logs,
    options: &'a Options,
    surveys: &'a [Survey],
    mentioned: &'a BTreeSet<String>,
    columns: Columns,
    said: Vec<Diagnostic>,
}

impl<'a> Planner<'a> {
    /// The plan is only good if no diagnostic is an error.
    pub fn plan(
        logs: &'a Logs,
        surveys: &'a [Survey],
        mentioned: &'a BTreeSet<String>,
        sources: &mut Sources,
    ) -> (Plan, Vec<Diagnostic>) {
        let options = &logs.options;
        let columns = surveys.iter().flat_map(|survey| survey.columns.iter().cloned()).collect();
        let mut planner = Planner { logs, options, surveys, mentioned, columns, said: Vec::new() };
        let mut derivations = Derivations::default();
        for text in &options.derive {
            planner.said.extend(derivations.add(text, &planner.columns, sources).err());
        }
        let no_run = options.run.as_deref() == Some("none") && !planner.columns.contains("none");
        let run = options.run.as_ref().filter(|_| !no_run).and_then(|name| planner.column("--run", name));
        let order = options.order.as_ref().and_then(|name| planner.column("--order", name));
        let mut files: Vec<_> =
            (0..surveys.len()).map(|file| planner.file(file, run.as_deref(), order.as_deref())).collect();
        let variables = planner.variables(&files, order.as_deref(), &mut derivations);
        for (file, plan) in files.iter_mut().enumerate() {
            plan.inputs = derivations.inputs.iter().map(|name| planner.input(file, name)).collect();
            if let (Some(&first), Some(&last)) = (plan.inputs.iter().min(), plan.inputs.iter().max()) {
                let as_they_stand = options.fill.is_none() && derivations.list.is_empty();
                plan.side_by_side =
                    (as_they_stand && last - first < plan.inputs.len()).then_some(first..=last);
            }
        }
        (Plan { derivations, variables, files }, planner.said)
    }

    fn column(&mut self, option: &str, name: &str) -> Option<String> {
        let found = names::find(name, self.columns.iter()).cloned();
        if found.is_none() {
            let message = format!("`{option}` names `{}`, but no column is called that", name.trim());
            self.said.push(Diagnostic::error(codes::UNKNOWN_COLUMN, message).suggest(name, &self.columns));
        }
        found
    }

    fn path(&self, file: usize) -> std::path::Display<'a> {
        self.logs.paths[file].display()
    }

    fn input(&mut self, file: usize, name: &str) -> usize {
        let survey = &self.surveys[file];
        let column = survey.columns.get_index_of(name);
        if column.is_none() && survey.rows > 0 && !matches!(survey.format, Format::Json | Format::Xes) {
            let message = format!("`{}` has no column `{name}`, so it is empty there", self.path(file));
            self.said
                .push(Diagnostic::warning(codes::MISSING_COLUMN, message).suggest(name, &survey.columns));
        }
        column.unwrap_or(usize::MAX)
    }

    fn file(&mut self, file: usize, run: Option<&str>, order: Option<&str>) -> FilePlan {
        let survey = &self.surveys[file];
        let usual = survey.run.first().copied();
        let run = if self.options.run.is_some() {
            run.and_then(|name| survey.columns.get_index_of(name))
        } else {
            usual
        };
        if let (None, [best, other, ..]) = (&self.options.run, &survey.run[..]) {
            let (best, other) = (&survey.columns[*best], &survey.columns[*other]);
            let message = format!("`{best}` is taken as the run column, but `{other}` could be it too");
            self.said.push(Diagnostic::warning(codes::READ_AS, message).hint("say which with `--run`"));
        }
        let column = match order {
            Some(name) => survey.columns.get_index_of(name).or_else(|| {
                let message = format!("`{}` has no column `{name}` to order its rows by", self.path(file));
                self.said
                    .extend((survey.rows > 0).then(|| Diagnostic::error(codes::UNKNOWN_COLUMN, message)));
                None
            }),
            None if self.options.file_order => None,
            None => self.time_column(survey, run),
        };
        FilePlan {
            width: survey.columns.len(),
            inputs: Vec::new(),
            side_by_side: None,
            run,
            numbered: run.is_some_and(|run| survey.profiles[run].is_numeric),
            sections: survey.format != Format::Xes || run == usual || run.is_none(),
            clock: column.map(|column| Clock {
                name: survey.columns[column].clone(),
                column,
                day: day_column(survey, column),
                order: DateOrder::DayFirst,
            }),
            grouping: Grouping::Ascending,
        }
    }

    /// The best-named column of times. Those of a whole case, such as its deadline, order nothing.
    fn time_column(&mut self, survey: &Survey, run: Option<usize>) -> Option<usize> {
        let candidates = (survey.columns.iter().zip(&survey.profiles).enumerate())
            .filter(|&(column, (name, _))| Some(column) != run && !name.starts_with("case:"))
            .filter_map(|(column, (name, profile))| Some((column, name, profile.time?)));
        let rank = |&(column, name, timing): &(usize, &String, Timing)| {
            // Without its date, a time of day falls at every midnight.
            let is_dated = day_column(survey, column).is_some();
            let is_partial = timing == Timing::Readable(Kind::TimeOfDay) && !is_dated;
            (!is_dated, is_partial, names::time_rank(name).unwrap_or(usize::MAX))
        };
        let (column, name, timing) = candidates.min_by_key(rank)?;
        if timing == Timing::Unreadable {
            let message =
                format!("the times in `{name}` are in no known form, so their order is not checked");
            self.said
                .push(Diagnostic::warning(codes::NOT_A_TIME, message).hint("`--file-order` accepts that"));
            return None;
        }
        Some(column)
    }

    fn reason(&self, name: &str, order: Option<&str>) -> Option<Reason> {
        let profiles = || {
            let surveys = self.surveys.iter().filter(|survey| survey.rows > 0);
            surveys.filter_map(|survey| {
                Some((survey.rows, &survey.profiles[survey.columns.get_index_of(name)?]))
            })
        };
        let long_enough = names::is_index(name) || profiles().any(|(rows, _)| rows >= ROWS_FOR_AN_ID);
        if profiles().any(|(_, profile)| profile.time.is_some()) {
            Some(Reason::Time)
        } else if order == Some(name) {
            Some(Reason::Order)
        } else {
            (long_enough && profiles().all(|(_, profile)| profile.numbers_rows)).then_some(Reason::RowId)
        }
    }

    /// The columns that are variables when `--vars` does not say.
    fn usual_columns(
        &mut self,
        files: &[FilePlan],
        order: Option<&str>,
        derivations: &Derivations,
    ) -> Vec<String> {
        let runs: BTreeSet<&String> = files
            .iter()
            .zip(self.surveys)
            .filter_map(|(plan, survey)| Some(&survey.columns[plan.run?]))
            .collect();
        let mut chosen: IndexMap<&String, Option<Reason>> = IndexMap::new();
        for name in self.columns.iter().filter(|name| !runs.contains(name)) {
            if self.mentioned.contains(name) {
                chosen.insert(name, None);
            } else if !derivations.inputs.contains(name) {
                chosen.insert(name, self.reason(name, order));
            }
        }
        // An id only says which row it is where there is something else to say of the row.
        let alone = derivations.list.is_empty() && chosen.values().all(Option::is_some);
        for (name, reason) in &mut chosen {
            reason.take_if(|reason| alone && *reason == Reason::RowId && !names::is_index(name));
        }
        let explanations = [
            (Reason::Time, "as a time", "as times"),
            (Reason::RowId, "as a row id", "as row ids"),
            (Reason::Order, "as it only orders the rows", ""),
        ];
        for (reason, one, many) in explanations {
            let left: Vec<_> = chosen
                .iter()
                .filter(|entry| *entry.1 == Some(reason))
                .map(|(name, _)| format!("`{name}`"))
                .collect();
            let message = match &left[..] {
                [] => continue,
                [name] => format!("{name} is left out, {one}"),
                [rest @ .., last] => format!("{} and {last} are left out, {many}", rest.join(", ")),
            };
            let hint = "to keep a column, name it in `--vars` or in a property";
            self.said.push(Diagnostic::note(codes::LEFT_OUT, message).hint(hint));
        }
        chosen.into_iter().filter(|(_, reason)| reason.is_none()).map(|(name, _)| name.clone()).collect()
    }

    fn variables(
        &mut self,
        files: &[FilePlan],
        order: Option<&str>,
        derivations: &mut Derivations,
    ) -> Vec<Planned> {
        let mut names = Columns::default();
        if self.options.vars.is_empty() {
            names.extend(self.usual_columns(files, order, derivations));
        }
        for name in &self.options.vars {
            let derived = derivations.position(name.trim()).map(|_| name.trim().to_owned());
            names.extend(derived.or_else(|| self.column("--vars", name)));
        }
        let results =
            derivations.list.iter().filter(|derived| !derived.used || self.mentioned.contains(&derived.name));
        names.extend(results.map(|derived| derived.name.clone()));
        let has_rows = self.surveys.iter().any(|survey| survey.rows > 0);
        if names.is_empty() && self.options.vars.is_empty() && has_rows {
            let error = Diagnostic::error(codes::NO_ROWS, "no column is left to be a variable");
            self.said.push(error.hint("name the variables with `--vars`"));
        }
        let plan = |name: String| {
            let profiles = self
                .surveys
                .iter()
                .filter_map(|survey| survey.profiles.get(survey.columns.get_index_of(&name)?));
            let (slot, declared) = match derivations.position(&name) {
                Some(index) => (Slot::Derived(index), derivations.list[index].formula.outcomes()),
                None => {
                    let declared = profiles.flat_map(|profile| profile.declared.iter().cloned()).collect();
                    (Slot::Input(derivations.inputs.insert_full(name.clone()).0), declared)
                }
            };
            Planned { name, slot, declared, verbatim: false }
        };
        names.into_iter().map(plan).collect()
    }
}

/// The column of bare dates that goes with a column of times of day.
fn day_column(survey: &Survey, column: usize) -> Option<usize> {
    let time =
        Some(&survey.profiles[column]).filter(|time| time.time == Some(Timing::Readable(Kind::TimeOfDay)))?;
    survey.profiles.iter().position(|day| {
        let both = [&day.first[..], &time.first].join(&b' ');
        [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(|order| {
            day.time == Some(Timing::Readable(Kind::Date)) && Moment::parse(&both, order).is_some()
        })
    })
}
