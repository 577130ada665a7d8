//! Checks temporal properties with an engine, and trusts no answer further than it goes.

use std::collections::BTreeSet;

use super::guesses::prefer_real_runs;
use super::questions::Questions;
use super::replay::{Judge, Replayed, Replayer, is_stuck};
use super::search::{Search, search};
use super::{Answer, ErrorState, Finding, FindingKind, Narrator, Trace, Verdict, blocked, unreachable};
use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::{self, Answers, Budget, Engine, ErrorRun, Run, Undecided};
use crate::ir::interpret::{Instance, Interpreter, System};
use crate::ir::{About, ErrorKind, ExprId, MarkId, MarkKind, Model, Temporal};
use crate::prepare;
use crate::source::{Sources, Span};

#[derive(Default)]
pub struct Checked {
    pub about: About,
    /// One for each temporal property, with the run that its trace tells.
    pub answers: Vec<(Answer, Option<Replayed>)>,
    pub errors: Vec<ErrorState>,
    pub findings: Vec<Finding>,
    pub unfinished: Option<String>,
    /// Why the findings of a kind may be incomplete.
    pub gaps: Vec<(FindingKind, String)>,
}

/// `model` is one machine.
pub fn check(
    mut model: Model,
    engine: &dyn Engine,
    budget: &Budget<'_>,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Checked, Reported> {
    let questions = Questions::add_to(&mut model);
    let budget = &Budget { enough: Some(questions.asked).filter(|&asked| asked > 0), ..*budget };
    let Search { sliced, lowered, mut answers } = search(&model, engine, budget, diagnostics)?;
    // Runs are shown with every variable, so they are replayed on the whole model, free of limits.
    model.variables.values_mut().for_each(|variable| variable.room = None);
    model.fairness.clone_from(&sliced.fairness);
    let (whole, part) = (Interpreter::new(&model), Interpreter::new(&sliced));
    let Some(machine) = model.sole_machine() else { return Err(Reported) };
    let (whole, part) = (whole.instance(machine, &[]), part.instance(machine, &[]));
    prefer_real_runs(
        &mut answers,
        &questions,
        &Replayer { machine: &whole, lowered: &lowered },
        engine,
        budget,
    );
    let reader =
        Reader { model: &model, whole: &whole, part: &part, lowered: &lowered, sources, answers: &answers };
    Ok(reader.read(&questions, sliced.about.clone()))
}

/// Turns an engine's answers into the user's.
struct Reader<'a> {
    model: &'a Model,
    whole: &'a Instance<'a>,
    /// The sliced machine, which has the limits.
    part: &'a Instance<'a>,
    lowered: &'a crate::lower::Lowered,
    sources: &'a Sources,
    answers: &'a Answers,
}

pub const NO_REPLAY: &str = "internal error: the engine's run is not one of the model's; please report this";
const NO_REFUTATION: &str =
    "internal error: the engine's run does not refute the property; please report this";

impl Reader<'_> {
    fn read(&self, questions: &Questions, about: About) -> Checked {
        let start = self.part.initial();
        let mut errors = self.errors();
        if start.is_empty() {
            let (message, span) =
                ("nothing satisfies the initial condition".into(), self.part.machine().start.span);
            errors.push(ErrorState { kind: ErrorKind::Fault, message, span, is_certain: true, trace: None });
        }
        let unfinished = self.answers.unfinished.as_ref().map(|Undecided(reason)| reason.clone());
        let worst = errors.iter().min_by_key(|error| error.kind);
        let doubt = worst.map(|error| Verdict::Unknown { reason: error.message.clone(), span: error.span });
        let doubt = doubt.or(unfinished.clone().map(Verdict::unknown));
        let passed = self.answers.passed.clone().map(|mut passed| {
            passed.extend(start.iter().flat_map(|step| &step.trail.marks));
            passed
        });
        let decide = |index| self.answer(index, doubt.as_ref(), passed.as_ref());
        let mut checked = Checked {
            about,
            answers: Vec::new(),
            errors,
            findings: Vec::new(),
            unfinished,
            gaps: Vec::new(),
        };
        for index in 0..questions.asked {
            let (mut answer, run) = decide(index);
            if answer.verdict == Verdict::Holds {
                self.note_vacuity(index, questions, &mut answer, &mut checked);
            }
            checked.answers.push((answer, run));
        }
        match questions.deadlock.map(decide) {
            Some((Answer { verdict: Verdict::Fails, trace, .. }, _)) => {
                let finding =
                    Finding::new(FindingKind::Deadlock, "", "the model can deadlock".into(), Span::NONE);
                checked.findings.push(Finding { trace, ..finding });
            }
            Some((Answer { verdict: Verdict::Unknown { reason, .. }, .. }, _)) => {
                checked.gaps.push((FindingKind::Deadlock, reason))
            }
            _ => {}
        }
        match passed.filter(|_| doubt.is_none()) {
            Some(passed) => checked.findings.extend(unreachable::findings(self.model, &passed)),
            None => {
                let reason = "only a full search by the built-in engine shows what is unreachable";
                checked.gaps.push((FindingKind::Unreachable, reason.into()));
            }
        }
        checked
    }

    fn replay(&self, run: &Run) -> Option<Replayed> {
        Replayer { machine: self.whole, lowered: self.lowered }.replay(run)
    }

    fn tell(&self, run: &Replayed) -> Trace {
        let narrator = Narrator::new(self.whole.interpreter(), self.whole.machine(), self.sources);
        let mut trace = narrator.trace(&run.visits, run.loop_from);
        if let Some(last) = run.visits.last().filter(|last| is_stuck(self.whole, &last.state)) {
            if self.whole.finished(&last.state) {
                trace.notes.push("The model has ended here.".into());
            } else {
                trace.notes.push("No step is possible here: a deadlock.".into());
                trace.notes.extend(blocked::explain(self.whole, &last.state, self.sources));
            }
        }
        trace
    }

    /// `doubt` is why no "holds" can be trusted.
    fn answer(
        &self,
        index: usize,
        doubt: Option<&Verdict>,
        passed: Option<&BTreeSet<MarkId>>,
    ) -> (Answer, Option<Replayed>) {
        let property = &self.model.properties[index];
        let may_happen = |&(id, _): &(MarkId, _)| passed.is_none_or(|passed| passed.contains(&id));
        let is_guess = |(_, mark): &(MarkId, &crate::ir::Mark)| matches!(mark.kind, MarkKind::Guess { .. });
        let some_guess = self.model.marks.iter().filter(is_guess).find(may_happen).map(|(id, _)| id);
        let some_guess = some_guess.or(property.doubts.first().map(|&(_, mark)| mark));
        let mut replayed = None;
        let verdict = match (self.answers.verdicts.get(index), property.temporal()) {
            (Some(engine::Verdict::Unknown(Undecided(reason))), _) => {
                doubt.cloned().unwrap_or(Verdict::unknown(reason))
            }
            (Some(engine::Verdict::Holds), Some(claim)) => {
                let guess = some_guess.filter(|_| prepare::is_existential(claim));
                doubt.cloned().or(guess.map(|guess| self.leaning_on(guess))).unwrap_or(Verdict::Holds)
            }
            (Some(engine::Verdict::Fails(run)), Some(claim)) => match self.replay(run) {
                None => Verdict::unknown(NO_REPLAY),
                Some(run) => {
                    let judge = Judge::new(self.whole, replayed.insert(run));
                    match judge.refutes(&self.as_the_engine_saw(index, claim), &self.model.fairness) {
                        Some(false) => Verdict::unknown(NO_REFUTATION),
                        Some(true) => {
                            judge.guess(Some(property)).map_or(Verdict::Fails, |guess| self.leaning_on(guess))
                        }
                        None => doubt
                            .cloned()
                            .or(some_guess.map(|g| self.leaning_on(g)))
                            .unwrap_or(Verdict::Fails),
                    }
                }
            },
            _ => Verdict::unknown("internal error: the engine gave no verdict"),
        };
        let trace = replayed.as_ref().map(|run| self.tell(run));
        (Answer::new(property, verdict, trace), replayed)
    }

    /// Atoms that lower to one term become one atom, since that can make a shorter run refute the claim.
    fn as_the_engine_saw(&self, index: usize, claim: &Temporal<ExprId>) -> Temporal<ExprId> {
        let mut terms = self.lowered.core.properties[index].claim.atoms().into_iter();
        let mut first = foldhash::HashMap::default();
        claim.map(&mut |&atom| *first.entry(terms.next()).or_insert(atom))
    }

    fn leaning_on(&self, guess: MarkId) -> Verdict {
        let mark = &self.model.marks[guess];
        let hint = if let MarkKind::Guess { hint } = &mark.kind { hint.as_str() } else { "" };
        let reason = format!("the answer rests on a guess: {}; {hint}", mark.label);
        Verdict::Unknown { reason: reason.trim_end_matches([';', ' ']).to_owned(), span: mark.span }
    }

    fn note_vacuity(&self, index: usize, questions: &Questions, answer: &mut Answer, checked: &mut Checked) {
        let property = &self.model.properties[index];
        let is_so = |question: usize| self.answers.verdicts.get(question) == Some(&engine::Verdict::Holds);
        let mut triggers = property.triggers.iter().zip(&questions.never[index]);
        let is_invariant = matches!(property.temporal(), Some(Temporal::Invariant(_)));
        let (why, span, undecides) = if !is_invariant && questions.no_fair_run.is_some_and(is_so) {
            ("no run satisfies the fairness conditions".to_owned(), property.span, true)
        } else if let Some((trigger, _)) = triggers.clone().find(|&(_, &question)| is_so(question)) {
            let why = match trigger.is_assumption {
                true => format!("no run satisfies the assumption `{}`", trigger.text),
                false => format!("`{}` never occurs", trigger.text),
            };
            (why, trigger.span, trigger.is_assumption)
        } else {
            let open = triggers.find_map(|(trigger, &question)| match self.answers.verdicts.get(question) {
                Some(engine::Verdict::Unknown(Undecided(reason))) => Some((trigger, reason.clone())),
                _ => None,
            });
            return checked.gaps.extend(open.map(|(_, reason)| (FindingKind::Vacuous, reason)));
        };
        answer.vacuous = true;
        let message = format!("`{}` says nothing, because {why}", property.name);
        checked.findings.push(Finding::new(FindingKind::Vacuous, &property.name, message, span));
        if undecides {
            answer.verdict = Verdict::Unknown { reason: why, span };
        }
    }

    fn errors(&self) -> Vec<ErrorState> {
        let mut errors: Vec<ErrorState> = Vec::new();
        for error in self.answers.errors.iter().map(|run| self.error(run)) {
            if !errors.iter().any(|known| (&known.message, known.span) == (&error.message, error.span)) {
                errors.push(error);
            }
        }
        errors
    }

    /// The reference interpreter says what the error is: it can tell a loop from long settling.
    fn error(&self, run: &ErrorRun) -> ErrorState {
        let site = &self.lowered.core.errors[run.error];
        let state = |site: &crate::ir::ErrorSite, is_certain, trace| ErrorState {
            kind: site.kind,
            message: site.message.clone(),
            span: site.span,
            is_certain,
            trace,
        };
        let Some(replayed) = self.replay(&Run { states: run.states.clone(), loop_from: None }) else {
            return ErrorState {
                message: format!("{} ({NO_REPLAY})", site.message),
                ..state(site, false, None)
            };
        };
        let steps =
            replayed.visits.last().map_or_else(|| self.part.initial(), |last| self.part.steps(&last.state));
        let failing = steps.iter().filter_map(|step| Some((&step.trail, step.next.as_ref().err()?)));
        let failing = failing
            .min_by_key(|(trail, error)| (*error != site, error.kind, trail.guesses(self.model).count()));
        let mut trace = self.tell(&replayed);
        let mut is_certain = Judge::new(self.whole, &replayed).guess(None).is_none();
        let Some((trail, error)) = failing else { return state(site, is_certain, Some(trace)) };
        is_certain &= trail.guesses(self.model).next().is_none();
        trace.notes.push(match (&trail.event, replayed.visits.is_empty()) {
            (_, true) => "The start ends in the error.".into(),
            (Some(event), _) => format!("Then `{}` ends in the error.", self.model.show_event(event)),
            (None, _) => "The next step ends in the error.".into(),
        });
        state(error, is_certain, Some(trace))
    }
}
