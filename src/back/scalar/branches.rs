//! A branch runs the first arm that holds, and a target may need to know more than that.

use foldhash::HashSet;

use crate::ir::core::{Block, Comparison, Core, Stmt, Term, TermId, Terms};

/// The most arms whose order matters that one branch keeps.
const LONGEST_CHAIN: usize = 16;

/// Whether it is plain that no two of the conditions hold at once.
pub fn are_exclusive<T>(terms: &Terms, arms: &[(TermId, T)]) -> bool {
    exclusive_prefix(terms, arms) == arms.len()
}

/// How many arms, from the first on, each ask for other values of one and the same term.
pub fn exclusive_prefix<T>(terms: &Terms, arms: &[(TermId, T)]) -> usize {
    let Some(&(first, _)) = arms.first() else { return 0 };
    let length = |subject: TermId| {
        let mut seen = HashSet::default();
        let is_new = |&&(condition, _): &&(TermId, T)| {
            let test = tests(terms, condition).find(|(tested, _)| *tested == subject);
            test.is_some_and(|(_, values)| values.into_iter().all(|value| seen.insert(value)))
        };
        arms.iter().take_while(is_new).count()
    };
    tests(terms, first).map(|(subject, _)| length(subject)).max().unwrap_or(1).max(1)
}

/// The conjuncts that say that a term has one of some values.
fn tests(terms: &Terms, condition: TermId) -> impl Iterator<Item = (TermId, Vec<i64>)> {
    let equation = |id: TermId| match terms[id] {
        Term::Compare(Comparison::Equal, subject, value) if let Some(value) = terms.as_constant(value) => {
            (subject, value)
        }
        Term::Not(subject) => (subject, 0),
        _ => (id, 1),
    };
    terms.conjuncts(condition).into_iter().filter_map(move |conjunct| {
        let parts = if let Term::Any(parts) = &terms[conjunct] { parts.clone() } else { vec![conjunct] };
        let (subjects, values): (Vec<_>, Vec<_>) = parts.into_iter().map(equation).unzip();
        let subject = *subjects.first()?;
        subjects.iter().all(|&other| other == subject).then_some((subject, values))
    })
}

/// Turns each long branch whose order matters into a tree of short ones.
pub(super) fn balance(core: &mut Core, block: Block) -> Block {
    let balanced = |stmt| match stmt {
        Stmt::Branch { arms, otherwise } => {
            let arms = arms.into_iter().map(|(condition, arm)| (condition, balance(core, arm))).collect();
            let otherwise = balance(core, otherwise);
            split(&mut core.terms, arms, otherwise)
        }
        other => other,
    };
    block.into_iter().map(balanced).collect()
}

fn split(terms: &mut Terms, mut arms: Vec<(TermId, Block)>, otherwise: Block) -> Stmt {
    if arms.len() <= LONGEST_CHAIN || are_exclusive(terms, &arms) {
        return Stmt::Branch { arms, otherwise };
    }
    let later = arms.split_off(arms.len() / 2);
    let any_earlier = terms.any(arms.iter().map(|&(condition, _)| condition));
    let arms = vec![(any_earlier, vec![split(terms, arms, Vec::new())])];
    Stmt::Branch { arms, otherwise: vec![split(terms, later, otherwise)] }
}
