//! Lays out the file: inputs, then the levels of the hierarchy, definitions and properties.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use pretty::{Arena, DocAllocator};

use super::expression::{Binding, Expressions};
use super::interleaving::{Stretch, halves, unwritten};
use super::system::{Move, System, Variable};
use super::table::Tables;
use crate::back::header::{Comments, Header, WIDTH};
use crate::back::scalar::{Doc, Sharing, by_scope, chain, kind_name, levels, render};
use crate::ir::core::{Domain, Sort, Term, TermId};
use crate::ir::{ErrorKind, Lifetime, MarkKind, Temporal};

/// The most values of an integer whose bits may stay together in NuSMV's order.
const UNINTERLEAVED: u128 = 32;

pub struct File<'a> {
    pub system: &'a System,
    pub expressions: &'a Expressions<'a>,
    pub sharing: &'a Sharing,
    pub tables: &'a Tables,
    pub checks: &'a [(ErrorKind, String)],
    /// The name of each move's relation, unless an input picks it.
    pub moves: &'a [Option<String>],
}

fn keeps(stretch: &Stretch) -> String {
    format!("__keep_{}_to_{}", stretch.start + 1, stretch.end)
}

fn comment(f: &mut Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    writeln!(f, "{indent}{}", Comments::Dashes.line(text))
}

/// Writes the keyword and the lines, if there are any.
fn section(f: &mut Formatter<'_>, keyword: &str, lines: impl IntoIterator<Item = String>) -> fmt::Result {
    for (position, line) in lines.into_iter().enumerate() {
        if position == 0 {
            writeln!(f, "{keyword}")?;
        }
        writeln!(f, "  {line}")?;
    }
    Ok(())
}

impl fmt::Display for File<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\nMODULE main", self.header())?;
        self.inputs(f)?;
        self.levels(f)?;
        self.disjunction(f)?;
        self.initial(f)?;
        self.definitions(f)?;
        self.properties(f)
    }
}

impl File<'_> {
    fn header(&self) -> String {
        let (core, names) = (&self.system.core, &self.expressions.names);
        let mut reading = vec![if core.properties.is_empty() {
            "No property was given: pass one to spectrans, or add a specification at the end.".to_owned()
        } else {
            "A property holds if NuSMV says that it \"is true\". The exit code is 0 either way.".to_owned()
        }];
        if !self.checks.is_empty() {
            let checks: Vec<_> = self.checks.iter().map(|(_, name)| name.as_str()).collect();
            reading.push(format!(
                "A step that fails sets `{}`, and nothing happens after it. No other \"is true\" counts unless \
                 the last verdicts, those of {}, are true too.",
                names.slots[self.system.error],
                checks.join(" and "),
            ));
        }
        if core.slots[self.system.phase].domain.range.size() > 1 {
            reading.push(format!(
                "A step of the source takes several moves here. Its states are those in which `{}` has its \
                 first value, and the properties are restated to look at no others.",
                names.slots[self.system.phase],
            ));
        }
        let commands = ["NuSMV FILE".to_owned()];
        Header {
            about: &core.about,
            renamed: names.namer.renamed(),
            omitted: &core.omitted,
            commands: &commands,
            reading: &reading,
        }
        .print(Comments::Dashes)
    }

    fn name(&self, variable: TermId) -> &str {
        match &self.system.core.terms[variable] {
            Term::Slot(slot) => &self.expressions.names.slots[*slot],
            Term::Parameter(parameter) => &self.expressions.parameters[parameter],
            _ => unreachable!("only slots and parameters are declared"),
        }
    }

    fn declaration(&self, variable: TermId) -> String {
        let (name, domain) = (self.name(variable), self.system.core.terms.domain(variable));
        match (self.expressions.declared_word(variable), domain.sort) {
            (Some(word), _) => format!("{name} : {word};"),
            (None, Sort::Bool) => format!("{name} : boolean;"),
            (None, Sort::Int) => format!("{name} : {};", domain.range),
            (None, sort) => render(WIDTH - 2, |arena| {
                let values = domain.range.values().map(|value| self.expressions.constant(sort, value, None));
                let values = arena.intersperse(values, arena.text(",").append(arena.softline()));
                arena.text(format!("{name} : ")).append(values.nest(4).braces()).append(";")
            }),
        }
    }

    /// Keeps a word that is not assigned within its range.
    fn bounds(&self, variable: TermId) -> Option<String> {
        let (word, range) =
            (self.expressions.declared_word(variable)?, self.system.core.terms.domain(variable).range);
        let name = self.name(variable);
        let low = if word.signed || range.low > 0 {
            format!("{name} >= {} & ", word.literal(range.low))
        } else {
            String::new()
        };
        Some(format!("{low}{name} <= {}", word.literal(range.high)))
    }

    /// The one that picks the move comes first.
    fn input_terms(&self) -> Vec<TermId> {
        let terms = &self.system.core.terms;
        let mut inputs = self.sharing.used.clone();
        inputs.retain(|&id| matches!(terms[id], Term::Parameter(_)));
        let selector =
            self.system.moves.first().and_then(|step| terms[step.picked?].children().first().copied());
        inputs.sort_by_key(|&id| Some(id) != selector);
        inputs
    }

    /// NuSMV's own order interleaves the bits of variables that meet. Only wide numbers gain by that.
    pub fn order(&self) -> Option<Vec<String>> {
        let System { core, variables, .. } = self.system;
        let all = [self.input_terms(), variables.iter().map(|variable| variable.term).collect()].concat();
        let is_narrow = |domain: Domain| domain.sort != Sort::Int || domain.range.size() <= UNINTERLEAVED;
        (variables.len() == 1 || all.iter().all(|&id| is_narrow(core.terms.domain(id))))
            .then(|| all.into_iter().map(|id| self.name(id).to_owned()).collect())
    }

    fn inputs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (terms, inputs) = (&self.system.core.terms, self.input_terms());
        if !inputs.is_empty() {
            writeln!(f)?;
            comment(
                f,
                "",
                "The move that is made next, and the values that it chooses. They are not part of the state.",
            )?;
        }
        section(f, "IVAR", inputs.iter().map(|&id| self.declaration(id)))?;
        inputs
            .iter()
            .filter_map(|&id| self.bounds(id))
            .try_for_each(|bounds| writeln!(f, "TRANS {bounds}"))?;

        let mut declared = BTreeSet::new();
        let variables = self.system.variables.iter().map(|variable| variable.term).chain(inputs);
        for domain in variables.map(|id| terms.domain(id)).collect::<foldhash::HashSet<_>>() {
            if let Sort::Enum(enumeration) = domain.sort {
                declared.extend(
                    domain.range.values().map(|value| self.expressions.names.variant(enumeration, value)),
                );
            }
        }
        let mut undeclared = BTreeSet::new();
        let mention = |id: &&TermId| terms.as_constant(**id).is_some() || self.tables.contains_key(id);
        let fixed = self.fixed().map(|(_, slot)| slot.domain);
        for domain in self.sharing.used.iter().filter(mention).map(|&id| terms.domain(id)).chain(fixed) {
            if let Sort::Enum(enumeration) = domain.sort {
                let names =
                    domain.range.values().map(|value| self.expressions.names.variant(enumeration, value));
                undeclared.extend(names.filter(|name| !declared.contains(name)));
            }
        }
        if undeclared.is_empty() {
            return Ok(());
        }
        writeln!(f, "\nCONSTANTS {};", Vec::from_iter(undeclared).join(", "))
    }

    /// The user's slots that have only one value.
    fn fixed(&self) -> impl Iterator<Item = (&String, &crate::ir::core::Slot)> {
        let slots = self.system.core.slots.iter().filter(|&(id, slot)| {
            slot.domain.range.size() == 1
                && slot.lifetime == Lifetime::State
                && id != self.system.phase
                && id != self.system.error
        });
        slots.map(|(id, slot)| (&self.expressions.names.slots[id], slot))
    }

    fn levels(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let core = &self.system.core;
        let mut variables = by_scope(
            self.system.variables.iter().map(|variable| (core.slots[variable.slot].scope, variable)),
        );
        let mut fixed = by_scope(self.fixed().map(|(name, slot)| (slot.scope, (name, slot))));
        let mut moves =
            by_scope(self.system.moves.iter().zip(self.moves).map(|(step, name)| (step.scope, (step, name))));
        let is_shown = |kind: &MarkKind| matches!(kind, MarkKind::Transition { .. } | MarkKind::Guess { .. });
        let mut marks =
            by_scope(core.marks.values().filter(|mark| is_shown(&mark.kind)).map(|mark| (mark.scope, mark)));
        let in_use: Vec<_> =
            variables.keys().chain(fixed.keys()).chain(moves.keys()).chain(marks.keys()).copied().collect();
        for level in levels(core, in_use) {
            writeln!(f)?;
            comment(f, "", &level.title)?;
            for mark in marks.remove(&level.scope).unwrap_or_default() {
                writeln!(f, "--  {}", &Comments::Dashes.line(&mark.label)[2..])?;
            }
            let variables = variables.remove(&level.scope).unwrap_or_default();
            section(f, "VAR", variables.iter().map(|variable| self.declaration(variable.term)))?;
            if variables.iter().any(|variable| variable.slot == self.system.error) {
                self.errors(f)?;
            }
            let fixed = fixed.remove(&level.scope).unwrap_or_default().into_iter();
            let value = |slot: &crate::ir::core::Slot| {
                self.expressions.constant(slot.domain.sort, slot.initial, None)
            };
            section(f, "DEFINE", fixed.map(|(name, slot)| format!("{name} := {};", value(slot))))?;
            section(f, "ASSIGN", variables.iter().flat_map(|variable| self.assignments(variable)))?;
            let moves = moves.remove(&level.scope).unwrap_or_default();
            section(
                f,
                "DEFINE",
                moves.iter().filter_map(|&(step, name)| Some(self.relation(name.as_ref()?, step))),
            )?;
            for (step, _) in moves {
                step.picked.map_or(Ok(()), |picked| self.guard(f, picked, step.guard))?;
            }
        }
        Ok(())
    }

    fn errors(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let core = &self.system.core;
        let sort = core.slots[self.system.error].domain.sort;
        for (&error, value) in self.system.errors.iter().zip(1..) {
            comment(
                f,
                "  ",
                &format!("{}: {}", self.expressions.constant(sort, value, None), core.errors[error].message),
            )?;
        }
        Ok(())
    }

    fn assignments(&self, variable: &Variable) -> impl Iterator<Item = String> {
        let (name, terms) = (self.name(variable.term), &self.system.core.terms);
        let declared = self.expressions.declared_word(variable.term);
        let sort = terms.domain(variable.term).sort;
        let initial = variable
            .initial
            .map(|value| format!("init({name}) := {};", self.expressions.constant(sort, value, declared)));
        let next = variable.next.map(|next| {
            render(WIDTH - 2, |arena| {
                arena
                    .text(format!("next({name}) := "))
                    .append(self.stored(arena, variable, next).nest(2))
                    .append(";")
            })
        });
        initial.into_iter().chain(next)
    }

    /// A value, in the type that the variable is declared with.
    fn stored<'a>(&self, arena: &'a Arena<'a>, variable: &Variable, value: TermId) -> Doc<'a> {
        let declared = self.expressions.declared_word(variable.term);
        let needed = if variable.next.is_some() { Binding::Loosest } else { Binding::Sum };
        let doc = self.expressions.value(arena, value, declared, needed);
        match self.expressions.word(value).zip(declared) {
            Some((computed, declared)) if computed != declared => {
                arena.text("resize(").append(doc).append(format!(", {})", declared.width))
            }
            _ => doc,
        }
    }

    fn condition(&self, opening: &str, condition: TermId) -> String {
        render(WIDTH, |arena| {
            arena
                .text(opening.to_owned())
                .append(self.expressions.condition(arena, condition, Binding::Loosest).nest(2))
        })
    }

    fn guard(&self, f: &mut Formatter<'_>, picked: TermId, guard: TermId) -> fmt::Result {
        let terms = &self.system.core.terms;
        match (terms.as_bool(picked), terms.as_bool(guard)) {
            (_, Some(true)) => Ok(()),
            (Some(_), _) => writeln!(f, "{}", self.condition("TRANS ", guard)),
            (None, _) => {
                writeln!(f, "{}", self.condition(&(self.condition("TRANS ", picked) + " -> "), guard))
            }
        }
    }

    /// A move that no input picks, as a relation between a state and the next.
    fn relation(&self, name: &str, step: &Move) -> String {
        let System { core, variables, .. } = self.system;
        let written: Vec<_> = step.updates.iter().map(|&(position, _)| position).collect();
        render(WIDTH - 2, |arena| {
            let guard = core.terms.as_bool(step.guard) != Some(true);
            let guard = guard.then(|| self.expressions.condition(arena, step.guard, Binding::Comparison));
            let updates = step.updates.iter().map(|&(position, value)| {
                let variable = &variables[position];
                arena
                    .text(format!("next({}) = ", self.name(variable.term)))
                    .append(self.stored(arena, variable, value))
            });
            let kept = unwritten(0..variables.len(), &written)
                .into_iter()
                .map(|stretch| arena.text(keeps(&stretch)));
            let parts = chain(arena, guard.into_iter().chain(updates).chain(kept).collect(), " &");
            arena.text(format!("{name} := ")).append(parts.nest(2)).append(";")
        })
    }

    fn disjunction(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(moves) =
            self.moves.iter().cloned().collect::<Option<Vec<_>>>().filter(|moves| !moves.is_empty())
        else {
            return Ok(());
        };
        let any = render(WIDTH, |arena| {
            let moves = moves.into_iter().map(|name| arena.text(name)).collect();
            arena.text("TRANS ").append(chain(arena, moves, " |").nest(2))
        });
        writeln!(f, "\n-- One move is made at a time\n{any}")?;
        writeln!(f, "\n-- Each of these leaves a stretch of the variables as they are\nDEFINE")?;
        let mut pending = Vec::from_iter(std::iter::once(0..self.system.variables.len()));
        while let Some(stretch) = pending.pop() {
            if let [only] = &self.system.variables[stretch.clone()] {
                writeln!(f, "  {} := next({1}) = {1};", keeps(&stretch), self.name(only.term))?;
            } else {
                let [first, second] = halves(&stretch);
                writeln!(f, "  {} := {} & {};", keeps(&stretch), keeps(&first), keeps(&second))?;
                pending.extend([second, first]);
            }
        }
        Ok(())
    }

    fn initial(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let free = self.system.variables.iter().filter(|variable| variable.initial.is_none());
        let mut lines: Vec<_> = free
            .filter_map(|variable| self.bounds(variable.term))
            .map(|bounds| format!("INIT {bounds}"))
            .collect();
        if self.system.core.terms.as_bool(self.system.initial) != Some(true) {
            lines.push(self.condition("INIT ", self.system.initial));
        }
        if lines.is_empty() { Ok(()) } else { writeln!(f, "\n-- The initial states\n{}", lines.join("\n")) }
    }

    fn definitions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let definition = |&id: &TermId| {
            render(WIDTH - 2, |arena| {
                let value = self.expressions.spell(arena, id, None).0.nest(2);
                arena.text(format!("{} := ", self.expressions.definitions[&id])).append(value).append(";")
            })
        };
        let aliases = self.expressions.names.aliases(&self.system.core).into_iter();
        let aliases = aliases.map(|(name, value)| self.condition(&format!("{name} := "), value) + ";");
        let shared = self.sharing.shared.iter().filter(|id| !self.tables.contains_key(id));
        section(f, "\n-- Named expressions\nDEFINE", shared.map(definition).chain(aliases))?;
        for (number, (&id, table)) in self.tables.iter().enumerate() {
            let mut text = String::new();
            self.expressions.table(id, table, number, &mut text)?;
            write!(f, "{}{text}", if number == 0 { "\n-- Tables\nDEFINE\n" } else { "" })?;
        }
        Ok(())
    }

    fn properties(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let core = &self.system.core;
        if !core.fairness.is_empty() {
            writeln!(f, "\n-- Only runs on which each of these holds again and again count")?;
        }
        core.fairness
            .iter()
            .try_for_each(|&condition| writeln!(f, "{}", self.condition("FAIRNESS ", condition)))?;
        for (property, name) in core.properties.iter().zip(&self.expressions.names.properties) {
            writeln!(f)?;
            comment(f, "", &format!("{}: {}", property.name, property.text))?;
            let (keyword, formula) = match &property.claim {
                Temporal::Invariant(atom) => ("INVARSPEC", &crate::ir::Formula::Atom(*atom)),
                Temporal::Ltl(formula) => ("LTLSPEC", formula),
                Temporal::Ctl(formula) => ("CTLSPEC", formula),
            };
            let opening = format!("{keyword} NAME {name} := ");
            writeln!(
                f,
                "{}",
                render(WIDTH, |arena| arena
                    .text(opening)
                    .append(self.expressions.formula(arena, formula).nest(2)))
            )?;
        }
        for (&(kind, check), (_, name)) in self.system.checks.iter().zip(self.checks) {
            writeln!(f, "\n-- No step ends in a {}", kind_name(kind))?;
            writeln!(f, "{}", self.condition(&format!("INVARSPEC NAME {name} := "), check))?;
        }
        Ok(())
    }
}
