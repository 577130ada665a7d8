//! Breadth-first search on all cores, with the result that one core would have.
//!
//! Scouts expand consecutive ranges of the queue side by side, and look up the successors in a store
//! that nobody writes. The few that are new are then added in the order of the queue, so neither the
//! number of threads nor the size of the ranges shows in the graph.

mod graph;
mod patience;
mod scout;
mod store;
pub mod survey;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::graph::Edges;
pub use self::graph::{Graph, path_along};
use self::patience::Patience;
use self::scout::{OVERLAP, Scout};
use self::store::Store;
pub use self::store::{ABSENT, CAPACITY, StateId};
use super::code::Program;
use super::watch::Watch;
use crate::engine::Undecided;
use crate::ir::MarkId;

/// A scout's range is chosen to have about so many successors.
const SUCCESSORS_PER_RANGE: usize = 4096;

/// With fewer successors than this in sight, threads cost more than they save.
const SUCCESSORS_FOR_THREADS: usize = 2048;

const RANGES_PER_THREAD: usize = 8;

/// How many states go by between two looks at the clock, and two reports of progress.
const STATES_PER_REPORT: usize = 1024;

pub struct Search<'a> {
    program: &'a Program<'a>,
    watch: &'a Watch<'a>,
    pub graph: Graph,
    scouts: Vec<Scout<'a>>,
    /// `None` if threads cannot be had.
    pool: OnceCell<Option<ThreadPool>>,
    max_states: usize,
    /// A state was left out, because `max_states` had been found.
    overflowed: bool,
    /// Successors per state, of late.
    branching: usize,
    next_report: usize,
    patience: Patience<'a>,
    pub transitions: u64,
    /// Stuck states where the first atom is false, if the program tells events apart.
    pub deadlocks: u64,
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program<'a>, watch: &'a Watch<'a>, keep_edges: bool) -> Self {
        let graph = Graph {
            store: Store::new(program.layout.state_end, program.layout.state_bits),
            initial: 0,
            expanded: 0,
            parents: Vec::new(),
            labels: Vec::new(),
            label_bytes: program.atoms.div_ceil(8),
            edges: keep_edges.then(|| Edges { starts: vec![0], targets: Vec::new() }),
            errors: Default::default(),
        };
        Search {
            program,
            watch,
            graph,
            scouts: Vec::new(),
            pool: OnceCell::new(),
            max_states: watch.budget.max_states.unwrap_or(u64::MAX).min(CAPACITY as u64) as usize,
            overflowed: false,
            branching: 1,
            next_report: STATES_PER_REPORT,
            patience: Patience::new(&program.core.about.outlook, &watch.budget),
            transitions: 0,
            deadlocks: 0,
        }
    }

    /// Goes on until `pause` states are expanded, and tells whether that is all of them.
    pub fn run(&mut self, pause: usize) -> Result<bool, Undecided> {
        if self.scouts.is_empty() {
            self.watch.in_time()?;
            self.scouts.push(Scout::new(self.program, self.watch, self.patience.for_one_state()));
            let outcome = self.scouts[0].start(&self.graph.store);
            self.graph.errors.extend(self.scouts[0].errors.drain(..));
            let outcome = outcome.and_then(|()| self.admit(0));
            self.graph.initial = self.graph.store.count();
            outcome?;
        }
        while self.graph.expanded < self.graph.store.count().min(pause) {
            let review = self.patience.review(&self.graph)?;
            self.advance(self.graph.store.count().min(pause).min(review))?;
            if self.graph.expanded >= self.next_report {
                self.next_report = self.graph.expanded + STATES_PER_REPORT;
                self.watch.budget.progress.inspect(|report| report(self.graph.store.count() as u64));
                self.watch.in_time()?;
            }
        }
        let finished = self.graph.expanded == self.graph.store.count();
        match self.max_states {
            _ if !(finished && self.overflowed) => Ok(finished),
            CAPACITY => Err(super::watch::out_of_memory()),
            most => Err(Undecided(format!("the model has more than {most} states; raise --max-states"))),
        }
    }

    /// Frees all that only served to find more states.
    pub fn into_graph(mut self) -> Graph {
        self.graph.store.close();
        self.graph
    }

    pub fn passed(&self) -> BTreeSet<MarkId> {
        let marks = self.program.core.marks.iter().map(|(id, _)| id).enumerate();
        let is_passed = |index: usize| self.scouts.iter().any(|scout| scout.stepper.machine.passed[index]);
        marks.filter(|&(index, _)| is_passed(index)).map(|(_, id)| id).collect()
    }

    /// Expands some of the states before `end`.
    fn advance(&mut self, end: usize) -> Result<(), Undecided> {
        let (first, store) = (self.graph.expanded, &self.graph.store);
        let mut length = (SUCCESSORS_PER_RANGE / self.branching).max(1);
        let pool = ((end - first) * self.branching >= SUCCESSORS_FOR_THREADS)
            .then(|| self.pool.get_or_init(|| ThreadPoolBuilder::new().build().ok()).as_ref())
            .flatten()
            .filter(|pool| pool.current_num_threads() > 1);
        let range = |number: usize, length: usize| {
            (first + number * length) as StateId..end.min(first + (number + 1) * length) as StateId
        };
        let mut ranges = 1;
        if let Some(pool) = pool {
            length = length.min((end - first).div_ceil(2 * pool.current_num_threads()));
            ranges = (end - first).div_ceil(length).min(RANGES_PER_THREAD * pool.current_num_threads());
            while self.scouts.len() < ranges {
                self.scouts.push(Scout::new(self.program, self.watch, self.patience.for_one_state()));
            }
            let scouts = self.scouts[..ranges].par_iter_mut().with_max_len(1).enumerate();
            pool.install(|| scouts.for_each(|(number, scout)| scout.expand(store, range(number, length))));
        } else {
            self.scouts[0].expand(store, range(0, length));
        }
        for number in 0..ranges {
            self.admit(number)?;
            self.record(number)?;
            // What follows a range that was left unfinished is out of order, and is expanded again.
            if self.graph.expanded < range(number, length).end as usize {
                break;
            }
        }
        Ok(())
    }

    /// Adds a scout's new states to the store.
    fn admit(&mut self, scout: usize) -> Result<(), Undecided> {
        let (scout, Graph { store, parents, .. }) = (&mut self.scouts[scout], &mut self.graph);
        for start in (0..scout.novelties.len()).step_by(OVERLAP) {
            let block = start..scout.novelties.len().min(start + OVERLAP);
            store.reserve(block.len(), self.watch)?;
            self.watch.reserve(parents, block.len())?;
            store.warm(scout.novelties[block.clone()].iter().map(|novelty| novelty.tag));
            for position in block {
                let novelty = scout.novelties[position];
                let state = scout.successor(novelty.index as usize);
                scout.targets[novelty.index as usize] = match store.find(state, novelty.tag) {
                    Ok(id) => id,
                    Err(_) if store.count() >= self.max_states => {
                        self.overflowed = true;
                        ABSENT
                    }
                    Err(place) => {
                        parents.push(novelty.parent);
                        store.insert(state, novelty.tag, place)
                    }
                };
            }
        }
        Ok(())
    }

    /// Takes down what a scout has learned of the states that it expanded.
    fn record(&mut self, scout: usize) -> Result<(), Undecided> {
        let (scout, graph) = (&self.scouts[scout], &mut self.graph);
        for &(error, state) in &scout.errors {
            graph.errors.entry(error).or_insert(state);
        }
        self.watch.reserve(&mut graph.labels, scout.labels.len())?;
        if let Some(Edges { starts, targets }) = &mut graph.edges {
            self.watch.reserve(starts, scout.ends.len())?;
            self.watch.reserve(targets, scout.targets.len())?;
            starts.extend(scout.ends.iter().map(|end| targets.len() + end));
            targets.extend_from_slice(&scout.targets);
        }
        graph.labels.extend_from_slice(&scout.labels);
        graph.expanded += scout.ends.len();
        self.patience.spent += scout.work;
        self.branching = scout.targets.len() / scout.ends.len().max(1) + 1;
        if self.program.layout.event_end > self.program.layout.state_end {
            self.transitions += scout.transitions;
            self.deadlocks += scout.stuck.iter().filter(|&&state| !graph.holds(0, state)).count() as u64;
        }
        scout.outcome.clone()
    }
}
