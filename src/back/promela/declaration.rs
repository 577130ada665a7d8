//! Constants, tables and variables.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::expression::Expressions;
use super::statement::Lines;
use crate::back::header::{Comments, WIDTH};
use crate::ir::Interval;
use crate::ir::core::{Array, ArrayId, SlotId, Sort};

/// SPIN's parser fails on an initialiser ten times as long, and a C compiler is slow on it.
const LONGEST_INITIALISER: usize = 1000;

/// So many entries fit in the 64 KB that SPIN has for one piece of embedded C.
const CHUNK: usize = 4000;

pub const INT: Interval = Interval::new(-(i32::MAX as i64), i32::MAX as i64);
const SHORT: Interval = Interval::new(i16::MIN as i64, i16::MAX as i64);
const BYTE: Interval = Interval::new(0, u8::MAX as i64);

/// How many bits a variable with this range takes.
pub fn bits(range: Interval) -> u32 {
    match range.low {
        0.. => (i64::BITS - range.high.leading_zeros()).max(1),
        _ if SHORT.covers(range) => i16::BITS,
        _ => i32::BITS,
    }
}

/// In Promela and in C.
fn entry_type(array: &Array) -> (&'static str, &'static str) {
    match array.domain.range {
        range if BYTE.covers(range) => ("byte", "unsigned char"),
        range if SHORT.covers(range) => ("short", "short"),
        _ => ("int", "int"),
    }
}

/// An initialiser takes no negative number.
fn has_initialiser(array: &Array) -> bool {
    array.entries.len() <= LONGEST_INITIALISER && array.domain.range.low >= 0
}

/// The items between commas, on full lines.
fn filled(items: impl Iterator<Item = String>) -> Lines {
    let mut lines = Lines::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < WIDTH - 12 => line.extend([", ", &item]),
            Some(line) => {
                line.push(',');
                lines.push(item);
            }
            None => lines.push(item),
        }
    }
    lines
}

impl Expressions<'_> {
    fn used_arrays(&self) -> impl Iterator<Item = (&String, &Array)> {
        self.core.arrays.iter().filter_map(|(id, array): (ArrayId, _)| Some((self.arrays.get(&id)?, array)))
    }

    pub fn write_constants(&self, text: &mut String) -> fmt::Result {
        let (mut defined, mut current) = (BTreeSet::new(), None);
        for (&(enumeration, index), name) in
            self.names.variants.iter().filter(|&(_, name)| defined.insert(name))
        {
            if current.replace(enumeration) != Some(enumeration) {
                writeln!(
                    text,
                    "\n{}",
                    Comments::Stars.line(&format!("Values of {}", self.core.enumerations[enumeration].name))
                )?;
            }
            writeln!(text, "#define {name} {index}")?;
        }
        for (position, (name, array)) in self.used_arrays().enumerate() {
            if position == 0 {
                writeln!(text, "\n/* Tables. They never change, so they are kept out of the state. */")?;
            }
            write!(text, "hidden {} {name}[{}]", entry_type(array).0, array.entries.len().max(1))?;
            if has_initialiser(array) && !array.entries.is_empty() {
                let sort = if array.domain.sort == Sort::Bool { Sort::Int } else { array.domain.sort };
                write!(
                    text,
                    " = {{\n  {} }}",
                    filled(array.entries.iter().map(|&entry| self.constant(sort, entry))).join("\n  ")
                )?;
            }
            writeln!(text, ";")?;
        }
        Ok(())
    }

    /// Statements that fill the tables that have no initialiser.
    pub fn fill_tables(&self) -> Lines {
        let mut lines = Lines::new();
        for (name, array) in self.used_arrays().filter(|(_, array)| !has_initialiser(array)) {
            for (number, chunk) in array.entries.chunks(CHUNK).enumerate() {
                lines.push(format!("c_code {{ static const {} _entries[] = {{", entry_type(array).1));
                lines.extend(
                    filled(chunk.iter().map(i64::to_string)).into_iter().map(|line| format!("  {line}")),
                );
                lines.push(format!(
                    "  }}; memcpy({name} + {}, _entries, sizeof _entries); }};",
                    number * CHUNK
                ));
            }
        }
        lines
    }

    pub fn declaration(&self, id: SlotId) -> String {
        let (name, slot) = (&self.names.slots[id], &self.core.slots[id]);
        let (sort, range) = (slot.domain.sort, slot.domain.range);
        let (initial, bits) = (self.constant(sort, slot.initial), bits(range));
        let declaration = match (sort, range.low) {
            (Sort::Bool, _) => format!("bool {name} = {initial};"),
            (_, 0..) => format!("unsigned {name} : {bits} = {initial};"),
            _ => format!("{} {name} = {initial};", if bits == i16::BITS { "short" } else { "int" }),
        };
        if sort == Sort::Int { format!("{declaration} /* {range} */") } else { declaration }
    }
}
