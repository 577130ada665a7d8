//! Collects instructions, resolves labels, and knows which terms are still in registers.

use super::program::{Address, Op, Register, STUCK};
use crate::ir::core::{SlotId, TermId};
use crate::ir::index_of;

/// A set of slots, folded into 64 classes.
pub type Signature = u64;

pub fn signature(slot: SlotId) -> Signature {
    1 << (index_of(slot) % Signature::BITS as usize)
}

/// For each class of slots, the position just after the last instruction that wrote one.
pub type Writes = [Address; Signature::BITS as usize];

#[derive(Clone, Copy)]
struct Label {
    position: Address,
    first_jump: Address,
}

pub struct Assembler {
    ops: Vec<Op>,
    tables: Vec<Address>,
    labels: Vec<Label>,
    registers: Vec<i64>,
    constants: foldhash::HashMap<i64, Register>,
    /// Where the last label stands. No instruction merges with one before it.
    barrier: Address,
    /// For each term that every path to here has computed, its register and where that was finished.
    known: Vec<Option<(Register, Address)>>,
    learned: Vec<(TermId, Address)>,
    pub writes: Writes,
}

impl Assembler {
    pub fn new(terms: usize) -> Self {
        Assembler {
            ops: Vec::new(),
            tables: Vec::new(),
            labels: Vec::new(),
            registers: vec![0; STUCK as usize + 1],
            constants: Default::default(),
            barrier: 0,
            known: vec![None; terms],
            learned: Vec::new(),
            writes: [0; _],
        }
    }

    fn here(&self) -> Address {
        self.ops.len() as Address
    }

    pub fn register(&mut self) -> Register {
        self.registers.push(0);
        self.registers.len() as Register - 1
    }

    pub fn constant(&mut self, value: i64) -> Register {
        *self.constants.entry(value).or_insert_with(|| {
            self.registers.push(value);
            self.registers.len() as Register - 1
        })
    }

    pub fn label(&mut self) -> Address {
        self.labels.push(Label { position: 0, first_jump: Address::MAX });
        self.labels.len() as Address - 1
    }

    fn aim_at(&mut self, label: Address) {
        let here = self.here();
        let first_jump = &mut self.labels[label as usize].first_jump;
        *first_jump = here.min(*first_jump);
    }

    pub fn is_aimed_at(&self, label: Address) -> bool {
        self.labels[label as usize].first_jump != Address::MAX
    }

    pub fn place(&mut self, label: Address) {
        self.barrier = self.here();
        let label = &mut self.labels[label as usize];
        label.position = self.barrier;
        let first_jump = label.first_jump;
        self.forget_after(first_jump);
    }

    /// Starts a piece of code that is entered from anywhere.
    pub fn enter(&mut self, label: Address) -> Address {
        self.place(label);
        self.forget_after(0);
        self.barrier
    }

    fn forget_after(&mut self, position: Address) {
        while let Some((term, _)) = self.learned.pop_if(|&mut (_, finished)| finished > position) {
            self.known[term.index()] = None;
        }
    }

    pub fn emit(&mut self, mut op: Op) {
        if let Some(&mut label) = op.target_mut() {
            self.aim_at(label);
        }
        let open = self.barrier < self.here();
        if !(open && self.ops.last_mut().is_some_and(|last| merge(last, op))) {
            self.ops.push(op);
        }
    }

    /// A jump table, for the next instruction.
    pub fn table(&mut self, labels: Vec<Address>) -> u32 {
        labels.iter().for_each(|&label| self.aim_at(label));
        let table = self.tables.len() as u32;
        self.tables.extend(labels);
        table
    }

    pub fn learn(&mut self, term: TermId, register: Register) {
        self.known[term.index()] = Some((register, self.here()));
        self.learned.push((term, self.here()));
    }

    /// The register that holds a term, if none of the slots that it `reads` was written since.
    pub fn recall(&self, term: TermId, reads: Signature) -> Option<Register> {
        let (register, finished) = self.known[term.index()]?;
        classes(reads).all(|class| self.writes[class] < finished).then_some(register)
    }

    /// Notes that the last instruction wrote these slots.
    pub fn wrote(&mut self, slots: Signature) {
        let here = self.here();
        classes(slots).for_each(|class| self.writes[class] = here);
    }

    /// The code, the jump tables and the registers' first values.
    pub fn finish(mut self) -> (Vec<Op>, Vec<Address>, Vec<i64>) {
        // Jumps go forward, so going backward finds where a chain of them ends.
        let mut landing: Vec<Address> = (0..=self.here()).collect();
        for (position, op) in self.ops.iter().enumerate().rev() {
            if let Op::Jump { target } = op {
                landing[position] = landing[self.labels[*target as usize].position as usize];
            }
        }
        for target in self.ops.iter_mut().filter_map(Op::target_mut).chain(&mut self.tables) {
            *target = landing[self.labels[*target as usize].position as usize];
        }
        for position in 0..self.ops.len() {
            if let Op::Jump { target } = self.ops[position]
                && let end @ (Op::Emit | Op::Return | Op::Halt) = self.ops[target as usize]
            {
                self.ops[position] = end;
            }
        }
        (self.ops, self.tables, self.registers)
    }
}

fn classes(mut slots: Signature) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let class = (slots != 0).then(|| slots.trailing_zeros() as usize);
        slots &= slots.wrapping_sub(1);
        class
    })
}

/// Makes one instruction of two that set, or test, fields of one word.
fn merge(first: &mut Op, second: Op) -> bool {
    match (first, second) {
        (Op::Set { word, mask, bits }, Op::Set { word: same, mask: more, bits: new }) if *word == same => {
            (*mask, *bits) = (*mask | more, *bits & !more | new);
            true
        }
        (
            Op::UnlessBits { word, target, mask, bits },
            Op::UnlessBits { word: same, target: also, mask: more, bits: new },
        ) if (*word, *target, *mask & more) == (same, also, 0) => {
            (*mask, *bits) = (*mask | more, *bits | new);
            true
        }
        _ => false,
    }
}
