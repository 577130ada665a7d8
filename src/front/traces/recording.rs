//! What was recorded: the way back from the merged model to the lines of the logs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::input::{Input, Remark};
use super::merge::Graph;
use super::options::Merge;
use super::plan::Plan;
use super::scan::{Follower, Interruption, Scan};
use super::survey::Logs;
use crate::front::Loader;
use crate::ir::Model;
use crate::source::Place;

#[derive(Debug)]
pub struct Recording {
    pub(super) logs: Logs,
    pub(super) plan: Plan,
    pub(super) graph: Graph,
    /// The order of the valuations, which is that of each node's successors.
    pub(super) rank: Vec<u32>,
}

/// The size of the merged graph, before its end states are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Merged {
    pub runs: u64,
    pub nodes: u64,
    pub edges: u64,
    pub initial: u64,
}

/// One run of the logs, as a path of the model.
#[derive(Clone, Debug, Default)]
pub struct RecordedRun {
    /// What the run column calls it; empty if there is none.
    pub name: String,
    pub file: String,
    /// The values of the model's one variable; the last is an end state.
    pub states: Vec<u32>,
    /// The line of each state. The end state has that of the last row.
    pub lines: Vec<u64>,
}

impl RecordedRun {
    pub fn place(&self, step: usize) -> Place {
        Place { file: self.file.clone(), line: self.lines[step] }
    }
}

impl Recording {
    pub fn merged(&self) -> Merged {
        let graph = &self.graph;
        let edges = (graph.successors.len() - graph.ends.len()) as u64;
        Merged { runs: graph.runs, nodes: graph.nodes().into(), edges, initial: graph.initial.into() }
    }

    /// How the model was made, for the header of a translation.
    pub(super) fn notes(&self) -> Vec<String> {
        let Merged { runs, nodes, edges, .. } = self.merged();
        let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (runs, merged, edges) = (count(runs, "run"), count(nodes, "node"), count(edges, "edge"));
        let mut notes = vec![
            format!("{runs}, merged by {} into {merged} and {edges}.", self.merge()),
            format!("From node {nodes} on, each is the end of a run and keeps its last values."),
        ];
        notes.extend(self.logs.options.derive.iter().map(|text| format!("Derived: {}.", text.trim())));
        if self.is_open_ended() {
            notes.push(
                "Open-ended: an obligation that is still open when a run ends is not a failure.".into(),
            );
        }
        notes
    }

    pub fn merge(&self) -> Merge {
        self.logs.options.merge.unwrap_or_default()
    }

    fn is_open_ended(&self) -> bool {
        self.logs.options.open_ended
    }

    /// Fits the properties to the logs. Call it once, when they have been added to the model.
    pub fn adapt_properties(&self, model: &mut Model) {
        if self.is_open_ended() {
            super::open_ended::weaken(model);
        }
    }

    pub fn is_end(&self, state: u32) -> bool {
        state >= self.graph.nodes()
    }

    /// Reads the logs again, and shows each run to `visit` as it ends.
    pub fn each_run(&self, loader: &dyn Loader, visit: &mut dyn FnMut(&RecordedRun)) -> io::Result<()> {
        let mut scan = Scan::new(&self.logs, &self.plan, Tracer { recording: self, visit, runs: 0 });
        match scan.run(loader) {
            Ok(()) if scan.follower.runs == self.graph.runs => Ok(()),
            Err(Interruption::Unreadable(_, error)) => Err(error),
            _ => Err(io::Error::other("the logs have changed since they were merged")),
        }
    }

    /// The text of some lines of a log, which is named as in a [`Place`].
    pub fn lines(
        &self,
        loader: &dyn Loader,
        file: &str,
        wanted: &BTreeSet<u64>,
    ) -> io::Result<BTreeMap<u64, String>> {
        let path = self.logs.paths.iter().find(|path| path.display().to_string() == file);
        let (mut input, _) =
            Input::open(loader, path.ok_or(io::ErrorKind::NotFound)?, self.logs.options.encoding)?;
        wanted
            .iter()
            .map(|&line| Ok((line, String::from_utf8_lossy(&input.skip_to(line)?).into_owned())))
            .collect()
    }

    fn next(&self, from: Option<u32>, valuation: u32) -> Option<u32> {
        let rank_of =
            |state: u32| self.graph.valuations.get(state as usize).map(|&own| self.rank[own as usize]);
        let wanted = *self.rank.get(valuation as usize)?;
        let before = |state: u32| rank_of(state).is_some_and(|rank| rank < wanted);
        let found = match from {
            None => self.graph.valuations[..self.graph.initial as usize]
                .partition_point(|&own| self.rank[own as usize] < wanted) as u32,
            Some(node) => {
                let successors = self.graph.successors(node);
                *successors.get(successors.partition_point(|&state| before(state)))?
            }
        };
        (rank_of(found) == Some(wanted)).then_some(found)
    }
}

/// Follows each run through the graph.
struct Tracer<'a> {
    recording: &'a Recording,
    visit: &'a mut dyn FnMut(&RecordedRun),
    /// How many runs were paths of the graph.
    runs: u64,
}

impl Follower for Tracer<'_> {
    /// Each step's valuation, and its line.
    type Run = (Vec<u32>, Vec<u64>);

    fn step(&mut self, run: &mut Self::Run, valuation: u32, line: u64) -> Result<(), Box<Remark>> {
        run.0.push(valuation);
        run.1.push(line);
        Ok(())
    }

    fn finish(&mut self, (mut states, mut lines): Self::Run, file: usize, name: &[u8]) {
        let mut node = None;
        for state in &mut states {
            let Some(next) = self.recording.next(node, *state) else { return };
            (*state, node) = (next, Some(next));
        }
        let end = node.and_then(|node| self.recording.graph.successors(node).last());
        let Some(&end) = end.filter(|&&end| self.recording.is_end(end)) else { return };
        states.push(end);
        lines.extend(lines.last().copied());
        let file = self.recording.logs.paths[file].display().to_string();
        (self.visit)(&RecordedRun { name: super::cell::shown(name), file, states, lines });
        self.runs += 1;
    }
}
