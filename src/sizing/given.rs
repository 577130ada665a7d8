//! Gives variables the room that the user chose.

use super::room::{Filler, fill, holes, widen};
use crate::bounds::{Bounds, Given};
use crate::ir::{Interval, Model};

/// The name under which `--size` takes the limit on settling.
pub const MICROSTEPS: &str = "microsteps";

struct FromOptions<'a> {
    bounds: &'a Bounds,
    name: &'a str,
}

/// An option may name a variable in full, as `node1.Msg`, or every variable called `Msg`.
fn look_up<T: Copy>(given: &Given<T>, name: &str) -> Option<T> {
    let general = name.rsplit_once('.').and_then(|(_, last)| given.get(last));
    given.get(name).or(general)
}

impl Filler for FromOptions<'_> {
    fn range(&mut self, _: Option<Interval>, initial: Option<Interval>, _: bool) -> Option<Interval> {
        look_up(&self.bounds.ranges, self.name)
            .map(|given| initial.map_or(given, |initial| given.hull(initial)))
    }

    fn capacity(&mut self, initial: u32, _: bool) -> Option<u32> {
        look_up(&self.bounds.sizes, self.name).map(|given| given.max(initial))
    }
}

pub fn apply_given(model: &mut Model, bounds: &Bounds) {
    for variable in model.variables.values_mut() {
        let mut holes = holes(variable.storage());
        if !holes.is_empty() {
            widen(variable.storage(), &variable.initial, &mut holes);
            let room = fill(variable.storage(), &holes, &mut FromOptions { bounds, name: &variable.name });
            variable.room = (room != variable.ty).then_some(room);
        }
    }
    if model.machines.values().any(|machine| !machine.settle.is_empty()) {
        model.microsteps = bounds.sizes.get(MICROSTEPS);
    }
}
