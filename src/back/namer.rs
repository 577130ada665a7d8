//! Makes any source name a legal, unique and recognisable identifier.
//!
//! Every target reads an ASCII letter followed by letters, digits and underscores, so targets differ
//! only in the words that they reserve.

use foldhash::{HashMap, HashSet};

/// Longer names are cut: SPIN and its verifiers keep identifiers in fixed buffers.
const LONGEST: usize = 64;

/// A source name that a file spells differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming {
    pub source: String,
    pub target: String,
}

/// One namespace.
#[derive(Clone, Debug)]
pub struct Namer {
    is_reserved: fn(&str) -> bool,
    taken: HashSet<String>,
    held: HashSet<String>,
    /// The last number tried for each stem, so that many equal names take linear time.
    numbers: HashMap<String, usize>,
    renamed: Vec<Renaming>,
}

impl Namer {
    /// A reserved name gets an underscore at its end, which is taken to make it free.
    pub fn new(is_reserved: fn(&str) -> bool) -> Self {
        Namer {
            is_reserved,
            taken: HashSet::default(),
            held: HashSet::default(),
            numbers: HashMap::default(),
            renamed: Vec::new(),
        }
    }

    /// Keeps each spelling for the first source name that has it, so that `a_b` stays `a_b` even if
    /// `a.b`, or a name of ours, is asked for earlier.
    pub fn hold<S: Into<String>>(&mut self, names: impl IntoIterator<Item = S>) {
        self.held.extend(names.into_iter().map(Into::into));
    }

    /// A new identifier for something that the user named. A change of spelling is remembered.
    pub fn source(&mut self, name: &str) -> String {
        self.held.remove(name);
        self.source_as(name, name)
    }

    /// The same, for a name that is better spelled like `hint`.
    pub fn source_as(&mut self, name: &str, hint: &str) -> String {
        let target = self.fresh(hint);
        if target != name {
            self.renamed.push(Renaming { source: name.to_owned(), target: target.clone() });
        }
        target
    }

    /// A new identifier for something of ours.
    pub fn fresh(&mut self, hint: &str) -> String {
        let stem = legal(hint);
        let mut name = if (self.is_reserved)(&stem) { format!("{stem}_") } else { stem.clone() };
        while self.taken.contains(&name) || self.held.contains(&name) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{}_{number}", stem.trim_end_matches('_'));
        }
        self.taken.insert(name.clone());
        name
    }

    /// Changes what is reserved from here on, for a kind of name that has more to avoid than others.
    pub fn reserve(&mut self, is_reserved: fn(&str) -> bool) {
        self.is_reserved = is_reserved;
    }

    /// In the order asked for.
    pub fn renamed(&self) -> &[Renaming] {
        &self.renamed
    }
}

/// The nearest thing to `name` that has the shape of an identifier.
fn legal(name: &str) -> String {
    let ascii = deunicode::deunicode(name);
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut legal = words.collect::<Vec<_>>().join("_");
    if legal.is_empty() {
        legal.push_str(if name.is_empty() { "blank" } else { "symbol" });
    } else if ascii.starts_with('-') && legal.starts_with(|c: char| c.is_ascii_digit()) {
        legal.insert_str(0, "minus_");
    } else if !legal.starts_with(|c: char| c.is_ascii_alphabetic()) {
        legal.insert_str(0, if legal.starts_with('_') { "v" } else { "v_" });
    }
    legal.truncate(LONGEST);
    legal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn namer() -> Namer {
        Namer::new(|name| name == "if")
    }

    #[test]
    fn any_text_becomes_a_recognisable_identifier() {
        for (source, target) in [
            ("count", "count"),
            ("if", "if_"),
            ("Fork(0).holder", "Fork_0_holder"),
            ("Esperando água", "Esperando_agua"),
            ("2nd", "v_2nd"),
            ("-1", "minus_1"),
            ("_pid", "v_pid"),
            ("*/", "symbol"),
            ("", "blank"),
        ] {
            assert_eq!(namer().source(source), target);
        }
    }

    #[test]
    fn names_never_collide() {
        let mut namer = namer();
        let long = "x".repeat(200);
        let sources = ["a", "a", "a_2", "a.", "if", "if_", "if", &long, &format!("{long}y")];
        let targets: HashSet<String> = sources.iter().map(|name| namer.source(name)).collect();
        assert_eq!(targets.len(), sources.len());
    }

    #[test]
    fn a_held_name_keeps_its_spelling_and_only_changes_are_remembered() {
        let mut namer = namer();
        namer.hold(["a.b", "a_b", "step"]);
        assert_eq!(namer.fresh("step"), "step_2");
        assert_eq!(["a.b", "a_b", "step"].map(|name| namer.source(name)), ["a_b_2", "a_b", "step"]);
        assert_eq!(namer.renamed(), [Renaming { source: "a.b".into(), target: "a_b_2".into() }]);
    }
}
