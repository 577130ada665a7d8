//! The helper functions that CSP_M lacks, and the user's replacements for them. Only those in use
//! are printed.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};

use super::Printer;
use super::code::{Code, Item};
use super::names::is_reserved;
use crate::ir::FunctionId;

/// A bag is a map to positive counts.
const HELPERS: &str = "
at(s, i) = if i == 0 then head(s) else at(tail(s), i - 1)
between(low, x, high) = low <= x and x <= high
only(s) = head(seq(s))
sum(s) = if null(s) then 0 else head(s) + sum(tail(s))
least(s) = least_of(only(s), seq(s))
least_of(x, s) = if null(s) then x else least_of(if head(s) < x then head(s) else x, tail(s))
greatest(s) = 0 - least({0 - x | x <- s})
seqs(s, n) = if n == 0 then {<>} else union({<>}, {<x> ^ t | t <- seqs(s, n - 1), x <- s})
keys(m) = {k | (k, _) <- set(mapToList(m))}
map_put(m, s) = if null(s) then m else map_put(map_add(m, head(s)), tail(s))
map_add(m, (k, v)) = mapUpdate(m, k, v)
maps(ks, vs) = maps_over(seq(ks), vs)
maps_over(ks, vs) =
  if null(ks) then {emptyMap}
  else Union({union({m}, {mapUpdate(m, head(ks), v) | v <- vs}) | m <- maps_over(tail(ks), vs)})
count(b, x) = if mapMember(b, x) then mapLookup(b, x) else 0
bag(s) = mapFromList(<(x, length(<y | y <- s, y == x>)) | x <- seq(set(s))>)
bag_sum(a, b) = map_put(a, <(x, count(a, x) + n) | (x, n) <- mapToList(b)>)
bag_diff(a, b) = mapFromList(<(x, n - count(b, x)) | (x, n) <- mapToList(a), count(b, x) < n>)
";

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|[A-Za-z][A-Za-z0-9_]*'*"#));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"--.*|\{-(?s:.*?)-\}"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

enum Source {
    Text(String),
    Function(FunctionId),
}

pub(super) struct Library {
    available: IndexMap<String, Source>,
    /// With their names in the file.
    used: IndexMap<String, String>,
}

/// The definitions of a script, by name. Each starts a line, as far left as the first one.
fn definitions(script: &str) -> IndexMap<String, String> {
    let mut found = IndexMap::<String, String>::new();
    let (mut current, mut margin) = (None, None);
    for line in COMMENT.replace_all(script, "").lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let word = WORD.find(text).filter(|word| word.start() == 0 && !is_reserved(word.as_str()));
        let starts = word.filter(|_| {
            indent <= *margin.get_or_insert(indent) && (text.contains('=') || text.contains("::"))
        });
        current = starts.map(|word| word.as_str().to_owned()).or(current);
        if let Some(name) = &current {
            let definition = found.entry(name.clone()).or_default();
            let before = if definition.is_empty() {
                ""
            } else if starts.is_some() {
                "\n"
            } else {
                "\n  "
            };
            definition.extend([before, text]);
        }
    }
    found
}

/// Whether `--mappings` can replace a helper of this name.
pub fn is_helper(name: &str) -> bool {
    definitions(HELPERS).contains_key(name)
}

impl Library {
    pub fn new(toolkit: impl Iterator<Item = (FunctionId, String)>, mappings: Option<&str>) -> Self {
        let texts = |script| definitions(script).into_iter().map(|(name, text)| (name, Source::Text(text)));
        let toolkit = toolkit.map(|(id, name)| (name, Source::Function(id)));
        let available = texts(HELPERS).chain(toolkit).chain(texts(mappings.unwrap_or_default())).collect();
        Library { available, used: IndexMap::new() }
    }
}

impl Printer<'_> {
    /// A call of a helper, or of an operator of the toolkit.
    pub(super) fn helper(&mut self, name: &str, arguments: impl IntoIterator<Item = Code>) -> Code {
        Code::call(&self.helper_name(name), arguments)
    }

    pub(super) fn helper_name(&mut self, name: &str) -> String {
        self.library.used.entry(name.to_owned()).or_insert_with(|| self.names.namer.fresh(name)).clone()
    }

    /// A call of a helper that depends on the model. `clauses` gets its name, and a name to bind.
    pub(super) fn accessor(
        &mut self,
        hint: &str,
        operand: Code,
        clauses: impl FnOnce(&str, &str) -> String,
    ) -> Code {
        let key = format!(" {hint}");
        if !self.library.used.contains_key(&key) {
            let [x] = self.names.brief(["x"]);
            let name = self.helper_name(&key);
            self.accessors.push(Item::Raw(clauses(&name, &x)));
        }
        self.helper(&key, [operand])
    }

    /// Every helper in use, with those that they use.
    pub(super) fn helpers(&mut self) -> Vec<Item> {
        let (mut items, mut next) = (Vec::new(), 0);
        while let Some((key, name)) = self.library.used.get_index(next) {
            let name = name.clone();
            match self.library.available.get(key) {
                Some(Source::Text(text)) => {
                    let text = text.clone();
                    items.push(Item::Raw(
                        WORD.replace_all(&text, |word: &Captures<'_>| self.respell(&word[0])).into(),
                    ));
                }
                Some(&Source::Function(function)) => items.push(self.function(function, &name)),
                None => {}
            }
            next += 1;
        }
        items.append(&mut self.accessors);
        items
    }

    fn respell(&mut self, word: &str) -> String {
        if self.library.available.contains_key(word) {
            self.helper_name(word)
        } else if self.names.constructors.contains(word) {
            let [name] = self.names.brief([word]);
            name
        } else {
            word.to_owned()
        }
    }
}
