//! Folds repeated warnings, so that a large chart does not bury its reader.

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Diagnostics};

/// Subjects of one kind beyond this many share one warning.
const SHOWN_OF_A_KIND: usize = 4;
const NAMED_IN_A_LIST: usize = 8;
/// Finding a near spelling takes a look at every name, so only the first diagnostics get one.
pub const MAX_HINTED: usize = 100;

pub struct Warning {
    pub kind: &'static str,
    pub subject: String,
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Warning {
    fn from(diagnostic: Diagnostic) -> Self {
        Warning { kind: diagnostic.code, subject: diagnostic.message.clone(), diagnostic }
    }
}

/// The first few of some names, as a list.
pub fn some_of<'n>(names: impl ExactSizeIterator<Item = &'n String>) -> String {
    let more = (names.len() > NAMED_IN_A_LIST).then_some("…");
    Vec::from_iter(names.take(NAMED_IN_A_LIST).map(String::as_str).chain(more)).join(", ")
}

pub fn report(warnings: impl IntoIterator<Item = Warning>, diagnostics: &mut Diagnostics) {
    let mut kinds = IndexMap::<_, IndexMap<_, (Diagnostic, foldhash::HashSet<_>)>>::new();
    for Warning { kind, subject, diagnostic } in warnings {
        let place = diagnostic.labels.first().map(|label| label.span);
        let (_, places) =
            kinds.entry(kind).or_default().entry(subject).or_insert((diagnostic, <_>::default()));
        places.insert(place);
    }
    for mut subjects in kinds.into_values() {
        let folded = subjects.split_off(subjects.len().min(SHOWN_OF_A_KIND + 1));
        if let Some((_, (last, _))) = subjects.last_mut().filter(|_| !folded.is_empty()) {
            last.hints.push(format!("the same goes for {} more: {}", folded.len(), some_of(folded.keys())));
        }
        for (mut diagnostic, places) in subjects.into_values() {
            match (diagnostic.labels.first_mut(), places.len() - 1) {
                (None, _) | (_, 0) => {}
                (Some(label), 1) => label.text += ", and in 1 other place",
                (Some(label), others) => label.text += &format!(", and in {others} other places"),
            }
            diagnostics.push(diagnostic);
        }
    }
}
