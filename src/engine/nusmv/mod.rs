//! Drives NuSMV, or nuXmv.

mod count;
mod trace;

use std::path::{Path, PathBuf};

use super::outside::runs::{Judge, Trace, refused};
use super::outside::{Output, Tool, Workspace};
use super::{Answers, Budget, Counts, Engine, ErrorRun, Undecided, Verdict};
use crate::back::nusmv::{Encoding, Meaning, Translation, translate};
use crate::back::scalar::collapse;
use crate::ir::core::{Core, TermId};
use crate::ir::{Formula, Temporal};
use crate::logic::{self, build};

const TOOL: Tool = Tool {
    names: &["NuSMV", "nuXmv", "nusmv", "nuxmv"],
    install: "download it from https://nusmv.fbk.eu, then put it on PATH or pass `--engine-path`",
};

/// NuSMV echoes it before the answer to each command, and at the end.
const MARKER: &str = "spectrans_marker";

pub struct NuSmv {
    pub path: Option<PathBuf>,
}

/// A model in a folder.
struct Session<'a> {
    program: &'a Path,
    workspace: Workspace,
    core: &'a Core,
    translation: Translation,
}

impl<'a> Session<'a> {
    fn new(
        program: &'a Path,
        core: &'a Core,
        encoding: Encoding,
        budget: &Budget<'_>,
    ) -> Result<Self, Undecided> {
        let translation = translate(core, encoding).map_err(refused)?;
        let workspace = Workspace::new(budget.deadline)?;
        workspace.write("model.smv", &translation.text)?;
        Ok(Session { program, workspace, core, translation })
    }

    fn settings(&self) -> Result<String, Undecided> {
        let mut settings = "set on_failure_script_quits 1\nunset traces_show_defines\n".to_owned();
        if let Some(order) = self.translation.order.as_ref().filter(|order| !order.is_empty()) {
            self.workspace.write("order", &(order.join("\n") + "\n"))?;
            settings += "set bdd_static_order_heuristics none\nset input_order_file order\n";
        }
        // The checks are for circular definitions and the like, and on tables they take much of the time.
        if !self.core.arrays.is_empty() {
            settings += "set disable_syntactic_checks\n";
        }
        Ok(settings)
    }

    /// What NuSMV prints for each command.
    fn ask(&self, commands: &[String]) -> Result<(Vec<String>, Output), Undecided> {
        let commands: String = commands.iter().map(|command| format!("{command}\necho {MARKER}\n")).collect();
        let settings = self.settings()?;
        let script = format!("{settings}go\necho {MARKER}\n{commands}quit\n");
        self.workspace.write("commands", &script)?;
        let output = self.workspace.run(self.program, ["-source", "commands", "model.smv"])?.successful()?;
        let parts: Vec<_> = output.stdout.split(MARKER).map(str::to_owned).collect();
        if parts.len() != script.matches(MARKER).count() + 1 {
            return Err(output.unreadable());
        }
        Ok((parts[1..parts.len() - 1].to_vec(), output))
    }

    fn error_checks(&self) -> Vec<String> {
        self.translation.checks.iter().map(|(_, name)| format!("check_invar -P {name}")).collect()
    }

    /// A trace for each specification that is false.
    fn traces(&self, answers: &[String], output: &Output) -> Result<Vec<Option<Trace>>, Undecided> {
        let read = |answer: &String| {
            trace::read(answer, self.core, &self.translation).ok_or_else(|| output.unreadable())
        };
        answers.iter().map(read).collect()
    }

    fn error_runs(traces: Vec<Option<Trace>>, output: &Output) -> Result<Vec<ErrorRun>, Undecided> {
        traces
            .into_iter()
            .flatten()
            .map(|trace| trace.into_error_run().ok_or_else(|| output.unreadable()))
            .collect()
    }

    /// A trace for each property that is false, and a run to each kind of error that can be reached.
    fn check(&self) -> Result<(Vec<Option<Trace>>, Vec<ErrorRun>), Undecided> {
        let command = |(property, name): (&crate::ir::core::Property, &String)| match property.claim {
            Temporal::Invariant(_) => format!("check_invar -P {name}"),
            Temporal::Ltl(_) => format!("check_ltlspec -P {name}"),
            Temporal::Ctl(_) => format!("check_ctlspec -P {name}"),
        };
        let properties = self.core.properties.iter().zip(&self.translation.properties).map(command);
        let (answers, output) = self.ask(&properties.chain(self.error_checks()).collect::<Vec<_>>())?;
        let mut traces = self.traces(&answers, &output)?;
        let errors = Self::error_runs(traces.split_off(self.core.properties.len()), &output)?;
        Ok((traces, errors))
    }
}

impl Engine for NuSmv {
    fn check(&self, source: &Core, budget: &Budget<'_>) -> Result<Answers, Undecided> {
        let program = TOOL.find(self.path.as_deref())?;
        let mut core = source.clone();
        for (index, property) in source.properties.iter().enumerate() {
            core.properties[index].claim = quickest(&mut core, &property.claim);
        }
        let (traces, errors) = Session::new(&program, &core, Encoding::Readable, budget)?.check()?;
        let judge = Judge::new(source)?;
        let verdict = |property, trace: Option<Trace>| match trace {
            Some(trace) => judge.failure(property, trace, !errors.is_empty()),
            None => Some(Verdict::Holds),
        };
        let mut verdicts: Vec<_> =
            traces.into_iter().enumerate().map(|(index, trace)| verdict(index, trace)).collect();

        // A trace for a CTL formula may stop short. That for its LTL equivalent does not.
        let mut again = Vec::new();
        core.properties.clear();
        for (index, property) in
            source.properties.iter().enumerate().filter(|&(index, _)| verdicts[index].is_none())
        {
            if let Some(formula) = logic::as_ltl(&property.claim) {
                core.properties
                    .push(crate::ir::core::Property { claim: Temporal::Ltl(formula), ..property.clone() });
                again.push(index);
            }
        }
        if !again.is_empty() {
            let (traces, _) = Session::new(&program, &core, Encoding::Readable, budget)?.check()?;
            for (index, trace) in again.into_iter().zip(traces).filter(|(_, trace)| trace.is_some()) {
                verdicts[index] = verdict(index, trace);
            }
        }
        let unexplained = || {
            Verdict::Unknown(Undecided("NuSMV finds it false, but its trace does not show why".to_owned()))
        };
        let verdicts = verdicts.into_iter().map(|verdict| verdict.unwrap_or_else(unexplained)).collect();
        Ok(Answers { verdicts, errors, unfinished: None, passed: None })
    }

    fn count(&self, source: &Core, budget: &Budget<'_>) -> Result<Counts, Undecided> {
        let program = TOOL.find(self.path.as_deref())?;
        let core = Core { properties: Vec::new(), fairness: Vec::new(), ..source.clone() };
        let session = Session::new(&program, &core, Encoding::Readable, budget)?;
        let (answers, output) =
            session.ask(&[vec!["print_reachable_states".to_owned()], session.error_checks()].concat())?;
        let errors = Session::error_runs(session.traces(&answers[1..], &output)?, &output)?;
        let has_phases =
            session.translation.variables.values().any(|variable| variable.meaning == Meaning::Phase);
        let states = match count::printed(&answers[0]) {
            Some(states) if errors.is_empty() && !has_phases => states,
            // NuSMV rounds to six digits, and counts states that are not ours. Its diagram tells more.
            _ => {
                let session = Session::new(&program, &core, Encoding::Bits, budget)?;
                let (_, output) = session.ask(&["dump_fsm -r -o reachable.dot".to_owned()])?;
                let diagram = session.workspace.read("reachable.dot")?;
                count::in_diagram(&diagram, &session.translation).ok_or_else(|| output.unreadable())??
            }
        };
        Ok(Counts { states, errors: errors.into_iter().map(|run| run.error).collect(), ..Counts::default() })
    }
}

/// The same claim in the form that NuSMV decides soonest: an invariant, else CTL, else LTL.
fn quickest(core: &mut Core, claim: &Temporal<TermId>) -> Temporal<TermId> {
    fn on_all_paths(formula: &Formula<TermId>) -> Formula<TermId> {
        let inner = build::with_operands(formula, on_all_paths);
        match formula {
            Formula::Atom(_) | Formula::Not(_) | Formula::And(_) | Formula::Or(_) => inner,
            _ => build::on_all_paths(inner),
        }
    }
    if let Some(literals) = logic::as_invariant(claim, !core.fairness.is_empty()) {
        let literal = |(atom, holds)| if holds { atom } else { core.terms.not(atom) };
        let literals: Vec<_> = literals.into_iter().map(literal).collect();
        return Temporal::Invariant(core.terms.all(literals));
    }
    match claim {
        Temporal::Ltl(formula) => {
            let ctl = on_all_paths(&collapse(&mut core.terms, formula));
            if logic::ctl_to_ltl(&ctl).is_some() { Temporal::Ctl(ctl) } else { claim.clone() }
        }
        _ => claim.clone(),
    }
}
