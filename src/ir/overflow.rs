//! The errors of outgrowing a range, a capacity or the room for settling.

use super::{Bound, DEFAULT_MICROSTEPS, ErrorSite, Extent, Model, Type, VariableId};
use crate::source::Span;

impl Model {
    pub fn out_of_type(&self, variable: VariableId, span: Span) -> ErrorSite {
        let variable = &self.variables[variable];
        ErrorSite::fault(
            format!("`{}` leaves its range, {}", variable.name, self.show_type(&variable.ty)),
            span,
        )
    }

    pub fn out_of_room(&self, id: VariableId, span: Span) -> ErrorSite {
        let variable = &self.variables[id];
        let options: Vec<String> = self.room_bounds(id).iter().map(|bound| format!("`{bound}`")).collect();
        let message =
            format!("`{}` outgrows the room that it has; raise {}", variable.name, options.join(" or "));
        ErrorSite::limit(message, if span.is_none() { variable.span } else { span })
    }

    /// How many settle rules a step of a target may apply, and the error of a step that needs more.
    pub fn settling_limit(&self, span: Span) -> (u32, ErrorSite) {
        let limit = self.microsteps.unwrap_or(DEFAULT_MICROSTEPS);
        let message =
            format!("a step does not settle within {limit} microsteps; raise `--size microsteps={limit}`");
        (limit, self.endless.clone().unwrap_or(ErrorSite::limit(message, span)))
    }

    /// The options that would give a variable the room that it has.
    pub fn room_bounds(&self, variable: VariableId) -> Vec<Bound> {
        let variable = &self.variables[variable];
        let (mut range, mut size) = (None, None);
        chosen_extents(&variable.ty, variable.storage(), &mut range, &mut size);
        let extents = [range.map(Extent::Range), size.map(Extent::Size)];
        extents.into_iter().flatten().map(|extent| Bound { name: variable.name.clone(), extent }).collect()
    }
}

/// Widens `range` and `size` to cover each place where `room` is narrower than `ty`.
fn chosen_extents(ty: &Type, room: &Type, range: &mut Option<super::Interval>, size: &mut Option<u32>) {
    match (ty, room) {
        _ if ty == room => {}
        (Type::Int(_), Type::Int(Some(chosen))) => {
            *range = Some(range.map_or(*chosen, |range| range.hull(*chosen)))
        }
        _ => {
            if ty.capacity() != room.capacity() {
                *size = (*size).max(room.capacity());
            }
            ty.parts()
                .into_iter()
                .zip(room.parts())
                .for_each(|(ty, room)| chosen_extents(ty, room, range, size));
        }
    }
}
