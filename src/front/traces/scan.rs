//! One pass over the logs, which sorts their rows into runs.

use std::hash::BuildHasher;
use std::io;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cell::shown;
use super::clock::Stamp;
use super::codes;
use super::decimal::Decimal;
use super::formats::{Reader, Row};
use super::input::{Failure, Remark};
use super::plan::{FilePlan, Grouping, Plan};
use super::survey::Logs;
use super::time::Moment;
use super::values::Valuations;
use crate::diagnostic::Diagnostic;
use crate::front::Loader;

/// After so many bad lines, the rest of the logs is not read.
const MAX_ERRORS: usize = 20;

/// Is told the steps of each run in order, though those of different runs may alternate.
pub trait Follower {
    /// What it keeps of a run that has not ended.
    type Run: Default;

    fn step(&mut self, run: &mut Self::Run, valuation: u32, line: u64) -> Result<(), Box<Remark>>;

    fn finish(&mut self, run: Self::Run, file: usize, name: &[u8]);
}

/// Why a pass was given up.
#[derive(Debug)]
pub enum Interruption {
    /// The file's runs are not grouped as the plan assumed.
    Regroup(usize),
    NewColumn,
    Unreadable(usize, io::Error),
    TooManyErrors,
}

pub struct Scan<'a, F: Follower> {
    logs: &'a Logs,
    plan: &'a Plan,
    pub follower: F,
    pub valuations: Valuations,
    /// Each with the index of its file.
    pub remarks: Vec<(usize, Remark)>,
    errors: usize,
}

#[derive(Default)]
struct Open<R> {
    followed: R,
    time: Stamp,
    held: Option<Box<Held>>,
}

/// What `--fill` and `--order` keep of a run.
#[derive(Default)]
struct Held {
    /// The last value of each input.
    filled: Vec<Vec<u8>>,
    /// The time and the line of each row that waits to be sorted, and its first cell in `cells`.
    rows: Vec<(Moment, u64, usize)>,
    cells: Row,
}

/// The open runs of one file.
struct Runs<R> {
    open: IndexMap<Box<[u8]>, Open<R>, RandomState>,
    /// The run of the row before.
    current: usize,
    section: u64,
    ended: HashSet<u64>,
}

impl<'a, F: Follower> Scan<'a, F> {
    pub fn new(logs: &'a Logs, plan: &'a Plan, follower: F) -> Self {
        Scan { logs, plan, follower, valuations: Valuations::new(plan), remarks: Vec::new(), errors: 0 }
    }

    pub fn run(&mut self, loader: &dyn Loader) -> Result<(), Interruption> {
        for file in 0..self.logs.paths.len() {
            match self.logs.open(file, loader) {
                Ok((_, mut reader)) => {
                    let outcome = self.file(file, &mut *reader);
                    self.remarks.extend(reader.remarks().into_iter().map(|remark| (file, remark)));
                    outcome?;
                }
                Err(failure) => self.fail(file, failure)?,
            }
        }
        Ok(())
    }

    fn fail(&mut self, file: usize, failure: impl Into<Failure>) -> Result<(), Interruption> {
        let remark = match failure.into() {
            Failure::File(error) => return Err(Interruption::Unreadable(file, error)),
            Failure::Line(remark) => *remark,
        };
        let is_past_a_limit = remark.diagnostic.code == crate::front::codes::TOO_LARGE.id;
        self.remarks.push((file, remark));
        self.errors += 1;
        if self.errors < MAX_ERRORS && !is_past_a_limit { Ok(()) } else { Err(Interruption::TooManyErrors) }
    }

    fn file(&mut self, file: usize, reader: &mut dyn Reader) -> Result<(), Interruption> {
        let plan = &self.plan.files[file];
        self.valuations.forget_spellings();
        let mut runs = Runs { open: IndexMap::default(), current: 0, section: 0, ended: HashSet::default() };
        let (mut row, mut numbered) = (Row::default(), plan.numbered);
        loop {
            match reader.next(&mut row) {
                Ok(true) => {}
                Ok(false) => return self.close(file, &mut runs),
                Err(failure) => {
                    self.fail(file, failure)?;
                    continue;
                }
            }
            if row.width() > plan.width && reader.columns().len() > plan.width {
                return Err(Interruption::NewColumn);
            }
            if plan.sections && row.section != runs.section {
                self.close(file, &mut runs)?;
                runs.ended.clear();
                runs.section = row.section;
            }
            let name = plan.run.map_or(&[][..], |column| row.cell(column));
            let carried = self.logs.options.fill.is_some() && !runs.open.is_empty();
            match plan.run {
                Some(column) if name.is_empty() && !carried => {
                    self.fail(file, no_run(&reader.columns()[column], row.line))?;
                    continue;
                }
                Some(_) if name.is_empty() => {}
                _ if runs.open.get_index(runs.current).is_some_and(|(current, _)| **current == *name) => {}
                _ => {
                    self.turn_to(name, file, &mut runs)?;
                    if numbered && Decimal::parse(name).is_none() {
                        self.remarks.push((file, *odd_run(name, row.line)));
                        numbered = false;
                    }
                }
            }
            if let Err(remark) = self.row(file, plan, &row, &mut runs.open[runs.current]) {
                self.fail(file, remark)?;
            }
        }
    }

    fn turn_to(&mut self, name: &[u8], file: usize, runs: &mut Runs<F::Run>) -> Result<(), Interruption> {
        let grouping = self.plan.files[file].grouping;
        let is_new = match grouping {
            Grouping::Ascending => runs.open.keys().all(|last| (last.len(), &**last) < (name.len(), name)),
            Grouping::Contiguous => runs.ended.insert(runs.open.hasher().hash_one(name)),
            Grouping::Interleaved => true,
        };
        if !is_new {
            return Err(Interruption::Regroup(file));
        }
        if grouping != Grouping::Interleaved {
            self.close(file, runs)?;
        }
        let known = runs.open.get_index_of(name);
        runs.current = known.unwrap_or_else(|| runs.open.insert_full(name.into(), Open::default()).0);
        Ok(())
    }

    #[inline]
    fn row(
        &mut self,
        file: usize,
        plan: &FilePlan,
        row: &Row,
        run: &mut Open<F::Run>,
    ) -> Result<(), Box<Remark>> {
        match &plan.clock {
            Some(clock) if self.logs.options.order.is_some() => {
                let held = run.held.get_or_insert_default();
                let key = clock.key(row, held.rows.first().map(|first| first.0))?;
                held.rows.push((key, row.line, held.cells.width()));
                plan.inputs.iter().for_each(|&column| held.cells.push(row.cell(column)));
                return Ok(());
            }
            Some(clock) => clock.advance(&mut run.time, row)?,
            None => {}
        }
        let input = |input: usize| row.cell(plan.inputs[input]);
        match plan.side_by_side.clone().and_then(|columns| row.spelling(columns)) {
            Some(spelling) => {
                let valuation = self.valuations.spelled(spelling, self.plan, (file, row.line), input)?;
                self.follower.step(&mut run.followed, valuation, row.line)
            }
            None => self.step(run, (file, row.line), input),
        }
    }

    #[inline]
    fn step<'r>(
        &mut self,
        run: &mut Open<F::Run>,
        place: (usize, u64),
        input: impl Fn(usize) -> &'r [u8],
    ) -> Result<(), Box<Remark>> {
        let valuation = if self.logs.options.fill.is_some() {
            let filled = &mut run.held.get_or_insert_default().filled;
            filled.resize(self.plan.derivations.inputs.len(), Vec::new());
            for (index, last) in filled.iter_mut().enumerate().filter(|(index, _)| !input(*index).is_empty())
            {
                input(index).clone_into(last);
            }
            self.valuations.of(self.plan, place, |index| &filled[index])?
        } else {
            self.valuations.of(self.plan, place, input)?
        };
        self.follower.step(&mut run.followed, valuation, place.1)
    }

    /// Ends every open run.
    fn close(&mut self, file: usize, runs: &mut Runs<F::Run>) -> Result<(), Interruption> {
        for (name, mut run) in runs.open.drain(..) {
            if let Some(mut held) = run.held.take() {
                held.rows.sort_unstable();
                let sorted = held.rows.iter().map(|&(moment, line, _)| (moment, line));
                if let Some(Err(remark)) =
                    self.plan.files[file].clock.as_ref().map(|clock| clock.confirm_order(sorted))
                {
                    self.fail(file, remark)?;
                }
                for &(_, line, first) in &held.rows {
                    if let Err(remark) =
                        self.step(&mut run, (file, line), |input| held.cells.cell(first + input))
                    {
                        self.fail(file, remark)?;
                    }
                }
            }
            self.follower.finish(run.followed, file, &name);
        }
        Ok(())
    }
}

fn no_run(column: &str, line: u64) -> Box<Remark> {
    let error = Diagnostic::error(codes::NO_RUN, format!("this row has no `{column}`, so it is in no run"))
        .hint("`--fill last` puts it in the run of the row above; `--run` names another column, or `none`");
    Remark::at(line, error)
}

fn odd_run(name: &[u8], line: u64) -> Box<Remark> {
    let message = format!("the runs here have numbers, so `{}` is taken as a run of its own", shown(name));
    Remark::on(line, name, Diagnostic::warning(codes::NO_RUN, message))
}
