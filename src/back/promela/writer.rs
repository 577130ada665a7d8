//! Lays out the file: constants, variables level by level, macros, procedures, the process and claims.

use std::fmt::{self, Write};

use foldhash::{HashMap, HashSet};

use super::claim::{Kind, Setting};
use super::declaration::bits;
use super::expression::{Binding, Expressions};
use super::process::Process;
use super::program::Program;
use super::statement::{Lines, Statements, hang, has_code};
use crate::back::header::{Comments, Header};
use crate::back::scalar::{Sharing, by_scope, levels, walk_calls};
use crate::ir::core::{ProcedureId, SlotId, Stmt, Term, walk};

/// SPIN keeps an `inline`, with its macros spelled out, in 64 KB.
const LONGEST_INLINE: usize = 50_000;

/// SPIN lets them nest 16 deep.
const DEEPEST_INLINE: usize = 12;

/// The bytes of a state that a verifier has room for by default, and what it needs of them itself.
const DEFAULT_VECTOR: usize = 1024;
const VECTOR_OVERHEAD: usize = 64;

pub struct File<'a> {
    pub program: &'a Program,
    pub expressions: &'a Expressions<'a>,
    pub sharing: &'a Sharing,
    pub procedures: HashMap<ProcedureId, String>,
    pub labels: [String; 2],
}

/// The option that makes room for a state, if it needs one.
pub fn vector_option(program: &Program) -> Option<String> {
    // A field may be padded to a word.
    let bits = program.core.slots.values().map(|slot| bits(slot.domain.range) as usize);
    let bytes = bits.map(|bits| if bits > 1 { 2 * bits } else { bits }).sum::<usize>() / 8 + VECTOR_OVERHEAD;
    (bytes > DEFAULT_VECTOR).then(|| format!("-DVECTORSZ={}", bytes.next_power_of_two()))
}

fn write_lines(text: &mut String, lines: Lines) -> fmt::Result {
    hang("  ", lines).iter().try_for_each(|line| writeln!(text, "{line}"))
}

impl File<'_> {
    pub fn write(&self, text: &mut String, statements: &mut Statements<'_>) -> fmt::Result {
        let Program { core, claims, probe, .. } = self.program;
        let asserts_claims =
            probe.is_none() && claims.iter().all(|claim| matches!(claim.kind, Kind::Invariant(_)));
        let mut asserts = false;
        walk_calls(core, self.program.blocks(), &mut |stmt| asserts |= matches!(stmt, Stmt::Fail(_)));
        text.push_str(&self.header(asserts_claims, asserts));
        self.expressions.write_constants(text)?;
        self.variables(text)?;
        let lengths = self.macros(text)?;
        self.inlines(text, statements, &lengths)?;

        let labels = self.labels.clone();
        let process =
            Process { program: self.program, statements, labels, asserts_claims, unread: self.unread() };
        let setup = process.setup();
        let setting = Setting { expressions: self.expressions, sets_up: !setup.is_empty(), asserts };
        writeln!(text, "\nactive proctype model() {{")?;
        write_lines(text, [setup, process.main_loop()].concat())?;
        writeln!(text, "}}")?;

        let never_starts =
            self.program.start.as_ref().is_some_and(|start| core.terms.as_bool(start.guard) == Some(false));
        for claim in claims.iter().filter(|_| !asserts_claims) {
            let property = &core.properties[claim.property];
            writeln!(text, "\n{}", Comments::Stars.line(&format!("{}: {}", property.name, property.text)))?;
            writeln!(text, "never {} {{", self.expressions.names.properties[claim.property])?;
            if never_starts { writeln!(text, "  false") } else { setting.write(text, &claim.kind) }?;
            writeln!(text, "}}")?;
        }
        Ok(())
    }

    fn header(&self, asserts_claims: bool, asserts: bool) -> String {
        let (Program { core, claims, .. }, names) = (self.program, &self.expressions.names);
        let vector = vector_option(self.program).map_or(String::new(), |option| format!(" {option}"));
        let command = |choice: String| format!("spin -run{vector} -a -b -m1000000{choice} FILE");
        let commands: Vec<_> = if asserts_claims || claims.len() == 1 {
            vec![command(String::new())]
        } else {
            claims
                .iter()
                .map(|claim| command(format!(" -ltl {}", names.properties[claim.property])))
                .collect()
        };
        let subject = match claims.len() {
            0 => "The model is free of deadlock, which SPIN calls an invalid end state,",
            1 => "The property holds",
            _ if asserts_claims => "The properties hold",
            _ => "Each command checks one property, which holds",
        };
        let mut reading = vec![format!(
            "{subject} if the search completes with \"errors: 0\". It is not complete if SPIN runs out of memory, \
             or reaches the depth limit, which `-m` raises."
        )];
        if asserts {
            reading.push("A step that fails violates an assertion, whose comment tells why.".to_owned());
        }
        if !self.expressions.fill_tables().is_empty() {
            reading.push("Embedded C fills the tables, so replay a trail with `./pan -r`.".to_owned());
        }
        Header {
            about: &core.about,
            renamed: names.namer.renamed(),
            omitted: &core.omitted,
            commands: &commands,
            reading: &reading,
        }
        .print(Comments::Stars)
    }

    fn unread(&self) -> Vec<SlotId> {
        let core = &self.program.core;
        let slot = |&id| if let Term::Slot(slot) = core.terms[id] { Some(slot) } else { None };
        let read: HashSet<_> = core.terms.reachable(self.program.roots()).iter().filter_map(slot).collect();
        self.declared().into_iter().filter(|slot| !read.contains(slot)).collect()
    }

    /// A temporary that nothing mentions is left out.
    fn declared(&self) -> Vec<SlotId> {
        let core = &self.program.core;
        let slot = |&id| if let Term::Slot(slot) = core.terms[id] { Some(slot) } else { None };
        let mut mentioned: HashSet<_> = self.sharing.used.iter().filter_map(slot).collect();
        walk_calls(core, self.program.blocks(), &mut |stmt| {
            if let Stmt::Assign(slot, _) | Stmt::Choose(slot) = stmt {
                mentioned.insert(*slot);
            }
        });
        let slots = core
            .slots
            .iter()
            .filter(|(id, slot)| slot.lifetime == crate::ir::Lifetime::State || mentioned.contains(id));
        slots.map(|(id, _)| id).collect()
    }

    fn variables(&self, text: &mut String) -> fmt::Result {
        let core = &self.program.core;
        let (lasting, temporary): (Vec<_>, Vec<_>) = self
            .declared()
            .into_iter()
            .partition(|&slot| core.slots[slot].lifetime == crate::ir::Lifetime::State);
        let mut groups = by_scope(lasting.iter().map(|&slot| (core.slots[slot].scope, slot)));
        let in_use = lasting
            .iter()
            .map(|&slot| core.slots[slot].scope)
            .chain(self.program.rules.iter().map(|rule| rule.scope));
        for level in levels(core, in_use) {
            writeln!(text, "\n{}", Comments::Stars.line(&level.title))?;
            let slots = groups.remove(&level.scope).unwrap_or_default();
            slots
                .into_iter()
                .try_for_each(|slot| writeln!(text, "{}", self.expressions.declaration(slot)))?;
        }
        if !temporary.is_empty() {
            writeln!(text, "\n/* Used within a step, and reset before it ends */")?;
        }
        temporary.into_iter().try_for_each(|slot| writeln!(text, "{}", self.expressions.declaration(slot)))
    }

    /// Returns the length of each, with those in it spelled out.
    fn macros(&self, text: &mut String) -> Result<HashMap<&str, usize>, fmt::Error> {
        let mut lengths = HashMap::default();
        for (position, &id) in self.sharing.shared.iter().enumerate() {
            if position == 0 {
                writeln!(text, "\n/* Named expressions */")?;
            }
            let (name, definition) = (&self.expressions.macros[&id], self.expressions.definition(id));
            writeln!(text, "#define {name} {definition}")?;
            lengths.insert(name.as_str(), expanded_length(&definition, &lengths));
        }
        for (name, value) in self.expressions.names.aliases(&self.program.core) {
            writeln!(text, "#define {name} {}", self.expressions.operand(value, Binding::Operand))?;
        }
        Ok(lengths)
    }

    fn inlines(
        &self,
        text: &mut String,
        statements: &mut Statements<'_>,
        macros: &HashMap<&str, usize>,
    ) -> fmt::Result {
        let mut depths = HashMap::<ProcedureId, usize>::default();
        for &id in &self.program.procedures {
            let procedure = &self.program.core.procedures[id];
            let mut depth = 0;
            walk(&procedure.body, &mut |stmt| {
                if let Stmt::Call(called) = stmt {
                    depth = depth.max(depths[called]);
                }
            });
            let is_plain = statements.weights[&id].fits_a_d_step();
            let mut lines =
                if is_plain { statements.plain(&procedure.body) } else { statements.block(&procedure.body) };
            if !has_code(&lines) {
                lines.push("skip;".to_owned());
            }
            let length: usize = lines.iter().map(|line| expanded_length(line, macros) + "  \n".len()).sum();
            if depth < DEEPEST_INLINE && length <= LONGEST_INLINE {
                depth += 1;
                writeln!(text, "\ninline {}() {{", self.procedures[&id])?;
                write_lines(text, lines)?;
                writeln!(text, "}}")?;
                statements.inlines.insert(id, self.procedures[&id].clone());
            }
            depths.insert(id, depth);
        }
        Ok(())
    }
}

fn expanded_length(text: &str, macros: &HashMap<&str, usize>) -> usize {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter_map(|word| macros.get(word)).fold(text.len(), |length, more| length.saturating_add(*more))
}
