//! The instructions, and a whole compiled core.

use super::layout::{Field, Layout};
use crate::ir::core::Arithmetic;
use crate::ir::{ErrorId, MarkId};

/// Holds one integer. Constants have registers too, and no two instructions compute into the same
/// one unless they are arms of one choice.
pub type Register = u32;

/// A position in the code; while assembling, the number of a label.
pub type Address = u32;

/// The register that tells whether no rule is enabled.
pub const STUCK: Register = 0;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Op {
    Load {
        to: Register,
        field: Field,
    },
    Store {
        from: Register,
        field: Field,
    },
    /// Stores constants in some fields of one word.
    Set {
        word: u32,
        mask: u64,
        bits: u64,
    },
    Move {
        to: Register,
        from: Register,
    },
    Add {
        to: Register,
        left: Register,
        right: Register,
    },
    Compute {
        op: Arithmetic,
        to: Register,
        left: Register,
        right: Register,
    },
    Min {
        to: Register,
        left: Register,
        right: Register,
    },
    Max {
        to: Register,
        left: Register,
        right: Register,
    },
    Lookup {
        to: Register,
        array: u32,
        index: Register,
    },
    /// Gets the value of a shared term, and calls `target` for it unless `memo` is up to date.
    Recall {
        parametric: bool,
        to: Register,
        memo: u32,
        target: Address,
    },
    /// Returns from a `Recall`.
    Remember {
        from: Register,
    },

    Jump {
        target: Address,
    },
    IfBits {
        word: u32,
        target: Address,
        mask: u64,
        bits: u64,
    },
    UnlessBits {
        word: u32,
        target: Address,
        mask: u64,
        bits: u64,
    },
    IfEqual {
        left: Register,
        right: Register,
        target: Address,
    },
    UnlessEqual {
        left: Register,
        right: Register,
        target: Address,
    },
    IfLess {
        left: Register,
        right: Register,
        target: Address,
    },
    UnlessLess {
        left: Register,
        right: Register,
        target: Address,
    },
    /// Jumps through a table with an entry for each value of the field.
    SwitchField {
        table: u32,
        field: Field,
    },
    /// Jumps through a table of `length` entries from `low` on, and one more for any other value.
    Switch {
        on: Register,
        table: u32,
        length: u32,
        low: i64,
    },
    /// Gives a parameter its first value, or jumps if it has none.
    First {
        parameter: Register,
        low: Register,
        high: Register,
        target: Address,
    },
    /// Gives a parameter its next value and jumps, if it has one.
    Next {
        parameter: Register,
        high: Register,
        target: Address,
    },
    Call {
        target: Address,
    },
    Return,

    /// A rule is enabled. When its body has run in every way, the frame is restored and `target` follows.
    Begin {
        target: Address,
    },
    /// Runs the rest of the body once for each value; `field` holds the highest when it is called.
    Choose {
        field: Field,
    },
    Mark {
        mark: MarkId,
    },
    /// Records a value that a slot is given.
    Note {
        slot: u32,
        from: Register,
    },
    /// Ends the body with a result.
    Emit,
    /// Ends the body in an error state.
    Fail {
        error: ErrorId,
    },
    /// Records that an atom holds.
    Holds {
        atom: u32,
    },
    Halt,
}

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut Address> {
        match self {
            Op::Recall { target, .. }
            | Op::Jump { target }
            | Op::IfBits { target, .. }
            | Op::UnlessBits { target, .. }
            | Op::IfEqual { target, .. }
            | Op::UnlessEqual { target, .. }
            | Op::IfLess { target, .. }
            | Op::UnlessLess { target, .. }
            | Op::First { target, .. }
            | Op::Next { target, .. }
            | Op::Call { target }
            | Op::Begin { target } => Some(target),
            _ => None,
        }
    }
}

/// What a search wants to know of the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose<'a> {
    /// Their events.
    Count,
    /// The marks that they pass.
    Check,
    /// What they assign to the slots that are true here.
    Survey(&'a [bool]),
}

pub struct Program<'a> {
    pub core: &'a crate::ir::core::Core,
    pub layout: Layout,
    pub ops: Vec<Op>,
    pub tables: Vec<Address>,
    pub arrays: Vec<&'a [i64]>,
    /// Their first values.
    pub registers: Vec<i64>,
    pub memos: usize,
    pub atoms: usize,
    pub entries: Entries,
}

#[derive(Clone, Copy)]
pub struct Entries {
    pub start: Address,
    pub rules: Address,
    pub settle: Address,
    pub repeat: Address,
    pub atoms: Address,
}
