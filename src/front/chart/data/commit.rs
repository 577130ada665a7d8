//! Turns a finished evaluation into statements of the model, or into a condition.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::causes::{CauseId, Reason};
use super::evaluate::{Evaluation, Purpose, Setting};
use super::logic::Logic;
use super::value::{Case, Constant, Dynamic, Object, Truth};
use super::{Data, Kept, Place, Site};
use crate::front::chart::script::ast::{Excerpt, Node};
use crate::ir::{Block, ExprId, Stmt};
use crate::source::Span;

/// A condition whose `any` lines can be answered in more ways than this is taken to be unknown.
const MAX_ANSWERS: usize = 1024;

/// What running some code does. Its expressions all read the data as it was before.
pub struct Effects {
    /// The choices that the expressions read.
    pub choices: Block,
    pub stores: Block,
    pub throws: Truth,
    /// When it runs host code, which then fails if [`Data::host_fails`] says so.
    pub risked: ExprId,
    pub cause: Option<CauseId>,
}

/// How a condition can turn out. Host lines leave a real choice, and unknowns a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    /// It cannot be false.
    pub must: ExprId,
    /// It can be true, if only by a guess.
    pub may: ExprId,
    /// It can really be true.
    pub can: ExprId,
    /// It can really be false.
    pub can_fail: ExprId,
    pub throws: Truth,
    pub cause: Option<CauseId>,
}

impl Condition {
    pub fn is_certain(&self) -> bool {
        self.must == self.may
    }
}

impl Evaluation<'_, '_> {
    fn throws(&mut self) -> Truth {
        let (thrown, may_throw) = (self.thrown, self.may_throw);
        Truth { yes: thrown, maybe: self.exprs().unless(may_throw, thrown) }
    }

    /// After too much work, anything may have happened.
    fn admit_exhaustion(&mut self) {
        if let Some(cause) = self.exhausted {
            let thrown = self.thrown;
            self.live = self.exprs().not(thrown);
            self.forget_all(cause, &Excerpt::nowhere());
            self.risk(cause);
        }
    }

    pub fn finish(mut self, span: Span) -> Effects {
        self.admit_exhaustion();
        let mut stores = IndexMap::new();
        let mut kept = HashMap::default();
        let lasting: Vec<Place> = self.written.keys().filter(|place| place.lasts()).cloned().collect();
        for place in &lasting {
            stores.insert(place.clone(), self.held(place));
        }
        for place in lasting {
            let always = self.exprs().bool(true);
            let value = self.held(&place);
            // An object that is made again replaces the old one, and with it any change to that.
            if value.0.iter().any(|(_, case)| matches!(case, Case::Is(Constant::Object(Object::Fresh(_))))) {
                stores[&place] = self.keep(value, &place, always, &mut kept, &mut stores);
            }
        }
        let mut updates = Vec::new();
        for (place, value) in stores {
            let at = self
                .written
                .get(&place)
                .map(|written| written.at.span)
                .filter(|at| !at.is_none())
                .unwrap_or(span);
            let is_preset = self.setting.starting && self.data.owner(&place) == self.setting.session;
            match value.constant(&self.data.model.exprs) {
                Some(constant) if is_preset && self.data.is_pristine(&place) && !constant.is_fleeting() => {
                    if let Constant::Unknown(cause) = constant {
                        self.data.knowledge.causes.matters(cause);
                    }
                    self.data.preset(&place, constant, at);
                }
                _ => updates.extend(self.data.store(&place, value, at)),
            }
        }
        let stores = if updates.is_empty() { Vec::new() } else { vec![Stmt::Assign { updates, span }] };
        Effects {
            throws: self.throws(),
            risked: self.host.risked,
            choices: self.host.choices,
            stores,
            cause: self.cause,
        }
    }

    /// Moves the new objects in a value into the data model, where `guard` holds.
    fn keep(
        &mut self,
        mut value: Dynamic,
        holder: &Place,
        guard: ExprId,
        kept: &mut HashMap<usize, usize>,
        stores: &mut IndexMap<Place, Dynamic>,
    ) -> Dynamic {
        for (way, case) in &mut value.0 {
            let Case::Is(Constant::Object(Object::Fresh(fresh))) = *case else { continue };
            let is_first = !kept.contains_key(&fresh);
            let index = *kept.entry(fresh).or_insert_with(|| self.site(fresh, holder));
            if self.data.knowledge.objects[index].is_lost {
                *case = Case::unknown(self.because(Reason::Aliased, &self.fresh[fresh].at.clone()));
                continue;
            }
            *case = Case::Is(Constant::Object(Object::Kept(index)));
            if !is_first {
                continue;
            }
            let guard = self.exprs().both(guard, *way);
            let keys = self.data.knowledge.objects[index].keys.clone();
            let [from, to] = [Object::Fresh(fresh), Object::Kept(index)];
            let fields = keys.into_iter().map(|key| {
                let source = if self.fresh[fresh].keys.contains(&key) {
                    Place::Field(from, key.clone())
                } else {
                    Place::Rest(from)
                };
                (source, Place::Field(to, key))
            });
            for (source, place) in fields.chain([(Place::Rest(from), Place::Rest(to))]).collect::<Vec<_>>() {
                let new = self.held(&source);
                let mut new = self.keep(new, &place, guard, kept, stores);
                if !self.setting.starting && !self.exprs().is_true(guard) {
                    let old = stores.get(&place).cloned().unwrap_or_else(|| self.held(&place));
                    new = Dynamic::select(self.exprs(), guard, new, old);
                }
                stores.insert(place, new);
            }
        }
        value
    }

    fn site(&mut self, fresh: usize, holder: &Place) -> usize {
        let (session, fresh) = (self.setting.session, &self.fresh[fresh]);
        let site =
            Site { session, span: fresh.at.span, occurrence: self.data.occurrence(session, fresh.at.span) };
        let name = self.data.name(holder);
        let knowledge = &mut *self.data.knowledge;
        let entry = knowledge.objects.entry(site);
        let index = entry.index();
        let kept = entry.or_insert_with(|| Kept {
            name,
            is_array: fresh.is_array,
            keys: Default::default(),
            first_keys: fresh.keys.len(),
            is_single: self.setting.starting,
            is_lost: false,
        });
        let known = kept.keys.len();
        kept.keys.extend(fresh.keys.iter().cloned());
        knowledge.grew |= kept.keys.len() != known;
        index
    }

    /// A condition is asked any number of times, so what it writes is never known.
    fn spoil(&mut self, at: &Excerpt) {
        self.admit_exhaustion();
        for place in self.written.keys().filter(|place| place.lasts()) {
            let cause = self
                .exhausted
                .unwrap_or_else(|| self.data.cause(Reason::EffectInCondition, at.line(), at.span));
            self.data.spoil(place, cause, at.span);
        }
    }
}

impl Data<'_> {
    /// Evaluates a condition once for each way to answer the `any` lines in it.
    pub fn condition(&mut self, node: &Node, setting: Setting, purpose: Purpose) -> Condition {
        let (always, never) = (self.model.exprs.bool(true), self.model.exprs.bool(false));
        let throws = Truth { yes: always, maybe: never };
        let mut all =
            Condition { must: always, may: never, can: never, can_fail: never, throws, cause: None };
        let mut picks = Vec::new();
        for _ in 0..MAX_ANSWERS {
            let mut evaluation = Evaluation::new(self, setting, purpose);
            evaluation.host.picks = picks;
            let truth = evaluation.test(node);
            evaluation.spoil(&node.at);
            let throws = evaluation.throws();
            all.cause = all.cause.or(evaluation.cause);
            picks = evaluation.host.picks;
            let exprs = &mut self.model.exprs;
            let Truth { yes, maybe } = throws.not(exprs).and(exprs, truth);
            let possible = exprs.either(yes, maybe);
            let (no, may_throw) = (exprs.not(possible), throws.possible(exprs));
            (all.must, all.may) = (exprs.both(all.must, yes), exprs.either(all.may, possible));
            (all.can, all.can_fail) = (exprs.either(all.can, yes), exprs.either(all.can_fail, no));
            all.throws = Truth {
                yes: exprs.both(all.throws.yes, throws.yes),
                maybe: exprs.either(all.throws.maybe, may_throw),
            };
            while picks.pop_if(|(value, last)| value == last).is_some() {}
            let Some((value, _)) = picks.last_mut() else {
                all.throws.maybe = exprs.unless(all.throws.maybe, all.throws.yes);
                if self.is_huge([all.must, all.may, all.throws.yes, all.throws.maybe]) {
                    break;
                }
                return all;
            };
            *value += 1;
        }
        let cause = Some(self.cause(Reason::Growing, node.at.line(), node.at.span));
        let throws = Truth {
            yes: never,
            maybe: if all.throws == (Truth { yes: never, maybe: never }) { never } else { always },
        };
        Condition { must: never, may: always, can: never, can_fail: never, throws, cause }
    }

    /// The cause for an unknown that is sent on, which no `host` line on `_event` describes any more.
    pub fn forwarded(&mut self, id: CauseId) -> CauseId {
        if id.is_payload { self.cause(Reason::Forwarded, "_event.data", Span::NONE) } else { id }
    }

    /// One object stands for all that a piece of code makes. That is exact while a single place
    /// holds it, or while they are all alike; the others are given up.
    pub fn give_up_shared_objects(&mut self) {
        let knowledge = &mut *self.knowledge;
        let count = knowledge.objects.len();
        let (mut holders, mut varies, mut inner) =
            (vec![0; count], vec![false; count], vec![Vec::new(); count]);
        for (place, shape) in &knowledge.shapes {
            let owner = match place {
                Place::Field(Object::Kept(owner), _) | Place::Rest(Object::Kept(owner)) => Some(*owner),
                _ => None,
            };
            owner.into_iter().for_each(|owner| varies[owner] |= shape.varies());
            for constant in &shape.constants {
                if let Constant::Object(Object::Kept(object)) = constant {
                    holders[*object] += 1;
                    owner.into_iter().for_each(|owner| inner[owner].push(*object));
                }
            }
        }
        let mut shared: Vec<usize> = (0..count).filter(|&object| holders[object] > 1).collect();
        while let Some(object) = shared.pop() {
            let kept = &mut knowledge.objects[object];
            if !kept.is_single {
                knowledge.grew |= varies[object] && !kept.is_lost;
                kept.is_lost |= varies[object];
                shared.append(&mut inner[object]);
            }
        }
    }
}
