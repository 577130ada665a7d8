//! The ranges and sizes that the user gave with `--bound` and `--size`.

use std::cell::RefCell;

use indexmap::{IndexMap, IndexSet};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ir::Interval;

crate::codes! {
    UNUSED_BOUND = "B001", "`--bound` or `--size` names nothing that takes one";
}

/// Remembers which names were asked for, so that a misspelt option is an error.
#[derive(Debug)]
pub struct Given<T> {
    values: IndexMap<String, T>,
    asked: RefCell<IndexSet<String>>,
}

impl<T> Default for Given<T> {
    fn default() -> Self {
        Given { values: IndexMap::new(), asked: RefCell::default() }
    }
}

impl<T> FromIterator<(String, T)> for Given<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(values: I) -> Self {
        Given { values: values.into_iter().collect(), asked: RefCell::default() }
    }
}

impl<T: Copy> Given<T> {
    pub fn get(&self, name: &str) -> Option<T> {
        self.asked.borrow_mut().insert(name.to_owned());
        self.values.get(name).copied()
    }

    fn report_unused(&self, option: &str, diagnostics: &mut Diagnostics) {
        let asked = self.asked.borrow();
        for name in self.values.keys().filter(|name| !asked.contains(*name)) {
            let message = format!("nothing called `{name}` takes a `{option}`");
            diagnostics.push(Diagnostic::error(UNUSED_BOUND, message).suggest(name, asked.iter()));
        }
    }
}

#[derive(Debug, Default)]
pub struct Bounds {
    /// `--bound NAME=LO..HI`
    pub ranges: Given<Interval>,
    /// `--size NAME=N`
    pub sizes: Given<u32>,
}

impl Bounds {
    pub fn report_unused(&self, diagnostics: &mut Diagnostics) {
        self.ranges.report_unused("--bound", diagnostics);
        self.sizes.report_unused("--size", diagnostics);
    }
}
