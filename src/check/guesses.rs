//! Looks for real runs where an engine's first ones lean on what the model leaves open.

use super::questions::Questions;
use super::replay::{Judge, Replayer};
use crate::engine::{Answers, Budget, Engine, Run, Verdict};
use crate::ir::core::{Block, Core, Stmt};
use crate::ir::{ErrorId, ErrorKind, ErrorSite, MarkKind};
use crate::logic;
use crate::source::Span;

/// Replaces each counterexample that leans on a guess by one that does not, if a second search finds one.
pub fn prefer_real_runs(
    answers: &mut Answers,
    questions: &Questions,
    replayer: &Replayer<'_>,
    engine: &dyn Engine,
    budget: &Budget<'_>,
) {
    let (model, core) = (replayer.machine.interpreter().model, &replayer.lowered.core);
    if !model.is_abstracted() {
        return;
    }
    let leans = |index: usize| match &answers.verdicts[index] {
        Verdict::Fails(run) if logic::as_ltl(&core.properties[index].claim).is_some() => {
            leans_on_guess(replayer, run, index)
        }
        _ => false,
    };
    let doubted: Vec<usize> =
        (0..questions.asked).chain(questions.deadlock).filter(|&index| leans(index)).collect();
    let is_fault = |error: ErrorId| core.errors[error].kind == ErrorKind::Fault;
    if doubted.is_empty() && !answers.errors.iter().any(|run| is_fault(run.error)) {
        return;
    }
    let (mut certain, guessed) = without_guesses(core);
    let question = |&index: &usize| questions.where_known.get(index).copied().flatten().unwrap_or(index);
    certain.properties = doubted.iter().map(|index| core.properties[question(index)].clone()).collect();
    // Two properties may be one question, and a target wants each name once.
    (0..)
        .zip(&mut certain.properties)
        .for_each(|(number, property)| property.name = format!("again_{number}"));
    let Ok(second) =
        engine.check(&certain, &Budget { enough: Some(doubted.len()).filter(|&n| n > 0), ..*budget })
    else {
        return;
    };
    for (index, verdict) in doubted.into_iter().zip(second.verdicts) {
        if matches!(verdict, Verdict::Fails(_)) {
            answers.verdicts[index] = verdict;
        }
    }
    answers
        .errors
        .splice(0..0, second.errors.into_iter().filter(|run| run.error != guessed && is_fault(run.error)));
}

fn leans_on_guess(replayer: &Replayer<'_>, run: &Run, property: usize) -> bool {
    let property = &replayer.machine.interpreter().model.properties[property];
    replayer.replay(run).is_some_and(|run| Judge::new(replayer.machine, &run).guess(Some(property)).is_some())
}

/// The core in which each guess ends its step in an error, and that error. Its runs are all real.
fn without_guesses(core: &Core) -> (Core, ErrorId) {
    fn cut(block: &mut Block, core: &Core, error: ErrorId) {
        let is_guess = |stmt: &Stmt| matches!(stmt, Stmt::Mark(mark) if matches!(core.marks[*mark].kind, MarkKind::Guess { .. }));
        if let Some(first) = block.iter().position(is_guess) {
            block.truncate(first);
            block.push(Stmt::Fail(error));
        }
        for stmt in block {
            if let Stmt::Branch { arms, otherwise } = stmt {
                arms.iter_mut().map(|(_, arm)| arm).chain([otherwise]).for_each(|arm| cut(arm, core, error));
            }
        }
    }
    let mut certain = core.clone();
    let error = certain.errors.alloc(ErrorSite::limit("a guess", Span::NONE));
    let settle = certain.settling.iter_mut().flat_map(|settling| &mut settling.rules);
    let rules = certain.start.iter_mut().chain(&mut certain.rules).chain(settle);
    let procedures = certain.procedures.values_mut().map(|procedure| &mut procedure.body);
    rules.map(|rule| &mut rule.body).chain(procedures).for_each(|body| cut(body, core, error));
    (certain, error)
}
