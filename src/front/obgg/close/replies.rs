//! What a neighbour may send back to the entity that is being closed.

use std::collections::{BTreeMap, BTreeSet};

use crate::front::obgg::typed::{Grammar, Send, Term};
use crate::front::syntax::MAX_NESTING;

/// A message with more ways to be answered than this gets a rule for each reply by itself.
const MAX_OUTCOMES: usize = 32;

/// The messages that come back, in the order of the subject's declarations.
pub type Outcome = Vec<usize>;

pub struct Replies<'g> {
    grammar: &'g Grammar,
    subject: usize,
    /// Whether the whole system has other objects of the subject's entity.
    has_peers: bool,
    known: BTreeMap<(usize, &'g str), BTreeSet<Outcome>>,
}

fn silence() -> BTreeSet<Outcome> {
    BTreeSet::from([Outcome::new()])
}

impl<'g> Replies<'g> {
    pub fn new(grammar: &'g Grammar, subject: usize, has_peers: bool) -> Self {
        Replies { grammar, subject, has_peers, known: BTreeMap::new() }
    }

    /// Each way in which a message to a neighbour may be answered, by it or by those that it tells.
    /// Guards are ignored, and a chain of messages that leads back to itself is followed once.
    pub fn to(&mut self, entity: usize, message: &'g str) -> BTreeSet<Outcome> {
        self.known.clear();
        self.follow(entity, message, 0)
    }

    fn follow(&mut self, entity: usize, message: &'g str, depth: usize) -> BTreeSet<Outcome> {
        if let Some(known) = self.known.get(&(entity, message)) {
            return known.clone();
        }
        self.known.insert((entity, message), silence());
        let rules = || self.grammar.entities[entity].rules.iter().filter(move |rule| rule.message == message);
        let rules: Vec<_> = rules().filter(|_| depth < MAX_NESTING).collect();
        // Where every rule has a guard, the message may never be taken.
        let mut outcomes =
            if rules.iter().all(|rule| rule.guard.is_some()) { silence() } else { BTreeSet::new() };
        for rule in rules {
            let mut combined = silence();
            for send in rule.sends() {
                combined = combine(&combined, &self.after(send, depth));
            }
            outcomes.extend(combined);
        }
        let outcomes = limited(outcomes);
        self.known.insert((entity, message), outcomes.clone());
        outcomes
    }

    fn after(&mut self, send: &'g Send, depth: usize) -> BTreeSet<Outcome> {
        let reply = self.grammar.entities[self.subject].messages.get_index_of(&send.message);
        let may_be_subject = self.grammar.family(send.entity) == self.subject && send.target != Term::This;
        let Some(reply) = reply.filter(|_| may_be_subject) else {
            return self.follow(send.entity, &send.message, depth + 1);
        };
        let mut outcomes = BTreeSet::from([vec![reply]]);
        // An argument of the message that asked is taken to name the one who asked.
        let answers_caller = depth == 0 && matches!(send.target, Term::Local(_));
        if self.has_peers && !answers_caller {
            outcomes.extend(self.follow(send.entity, &send.message, depth + 1));
        }
        outcomes
    }
}

fn combine(first: &BTreeSet<Outcome>, second: &BTreeSet<Outcome>) -> BTreeSet<Outcome> {
    let pairs = first.iter().flat_map(|one| second.iter().map(move |other| [&one[..], other].concat()));
    let sorted = |mut outcome: Outcome| {
        outcome.sort_unstable();
        outcome
    };
    limited(pairs.map(sorted).collect())
}

fn limited(outcomes: BTreeSet<Outcome>) -> BTreeSet<Outcome> {
    if outcomes.len() <= MAX_OUTCOMES && outcomes.iter().all(|outcome| outcome.len() <= MAX_OUTCOMES) {
        return outcomes;
    }
    outcomes.into_iter().flatten().map(|reply| vec![reply]).chain(silence()).collect()
}
