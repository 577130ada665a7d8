//! Identifiers. In a pattern, the name of a channel or a constructor is a constant, so no bound name
//! is ever spelled like a global one.

use foldhash::{HashMap, HashSet};

use crate::back::namer::Namer;
use crate::ir::{Channel, ChannelId, ConstantId, DefinitionId, EnumId, FunctionId, Model, Role, Tag};

const RESERVED: &str = "and or not if then else let within channel assert datatype subtype nametype external \
    transparent module exports endmodule instance Timed true false include print \
    union inter diff Union Inter member card empty set seq Set Seq length null head tail concat elem \
    emptyMap mapFromList mapToList mapLookup mapMember mapUpdate mapUpdateMultiple mapDelete Map \
    STOP SKIP DIV CHAOS RUN BUFFER WEAK_BUFFER SIGNAL_BUFFER TSTOP TSKIP WAIT timed_priority \
    Int Bool Char Proc Events True False extensions productions error show \
    spec end_spec chan lchan local_channel";

/// The last few words are CSP_Z's own, so that what we print can be read back.
pub(super) fn is_reserved(name: &str) -> bool {
    static WORDS: std::sync::LazyLock<HashSet<&str>> =
        std::sync::LazyLock::new(|| RESERVED.split_whitespace().collect());
    WORDS.contains(name)
}

pub(super) struct Names {
    pub namer: Namer,
    pub channels: HashMap<ChannelId, String>,
    pub types: HashMap<EnumId, String>,
    pub variants: HashMap<Tag, String>,
    pub constants: HashMap<ConstantId, String>,
    pub functions: HashMap<FunctionId, String>,
    pub definitions: HashMap<DefinitionId, String>,
    /// What a pattern would take for a constant.
    pub constructors: HashSet<String>,
    /// The stems of the user's variables and locals.
    own: HashSet<String>,
    /// For each stem, its spellings: the second is for use while the first is bound.
    spellings: HashMap<String, Vec<String>>,
    bound: Vec<String>,
    depths: HashMap<String, usize>,
}

/// A name without its Z decoration, and its primes, which CSP_M allows.
fn split(name: &str) -> (&str, String) {
    let stem = name.trim_end_matches(['\'', '?', '!']);
    (stem, name[stem.len()..].replace(['?', '!'], ""))
}

/// Messages between the parts of a model are no events.
pub(super) fn channels(model: &Model) -> impl Iterator<Item = (ChannelId, &Channel)> {
    model.channels.iter().filter(|(_, channel)| channel.role != Role::Message)
}

impl Names {
    /// Names what is global in the source; `is_global` tells that of a process.
    pub fn new(model: &Model, is_global: impl Fn(DefinitionId) -> bool) -> Self {
        let locals = model.locals.values().filter(|local| !local.span.is_none()).map(|local| &local.name);
        let inner =
            model.definitions.iter().filter(|&(id, _)| !is_global(id)).map(|(_, process)| &process.name);
        let variables: HashSet<&String> = model.variables.values().map(|variable| &variable.name).collect();
        let mut own: HashSet<String> =
            locals.chain(inner).chain(variables.iter().copied()).map(|name| split(name).0.into()).collect();
        let variants = || {
            model.enumerations.iter().flat_map(|(enumeration, declared)| {
                (0..)
                    .zip(&declared.variants)
                    .map(move |(index, variant)| (Tag { enumeration, index }, &variant.name))
            })
        };
        let events = || channels(model).map(|(id, channel)| (id, &channel.name));
        let definitions = || {
            model.definitions.iter().filter(|&(id, _)| is_global(id)).map(|(id, process)| (id, &process.name))
        };
        let types = || model.enumerations.iter().map(|(id, enumeration)| (id, &enumeration.name));
        let constants = || model.constants.iter().map(|(id, constant)| (id, &constant.name));
        let functions = || {
            model
                .functions
                .iter()
                .filter(|(_, function)| !function.toolkit)
                .map(|(id, function)| (id, &function.name))
        };

        // A parameter that is named after the constructor that it matches is not the user's own.
        for (_, name) in variants().filter(|(_, name)| !variables.contains(name)) {
            own.remove(name);
        }
        let mut namer = Namer::new(is_reserved);
        namer.hold(own.iter());
        namer.hold(events().map(|(_, name)| name).chain(variants().map(|(_, name)| name)));
        namer.hold(definitions().map(|(_, name)| name).chain(constants().map(|(_, name)| name)));
        namer.hold(types().map(|(_, name)| name).chain(functions().map(|(_, name)| name)));
        let channels: HashMap<_, _> = events().map(|(id, name)| (id, namer.source(name))).collect();
        let variants: HashMap<_, _> = variants().map(|(tag, name)| (tag, namer.source(name))).collect();
        Names {
            constructors: channels.values().chain(variants.values()).cloned().collect(),
            definitions: definitions().map(|(id, name)| (id, namer.source(name))).collect(),
            constants: constants().map(|(id, name)| (id, namer.source(name))).collect(),
            functions: functions().map(|(id, name)| (id, namer.source(name))).collect(),
            types: types()
                .map(|(id, name)| match variables.contains(name) {
                    true => (id, namer.fresh(&format!("{name}_Values"))),
                    false => (id, namer.source(name)),
                })
                .collect(),
            channels,
            variants,
            namer,
            own,
            spellings: HashMap::default(),
            bound: Vec::new(),
            depths: HashMap::default(),
        }
    }

    /// Whether a constructor, a channel or a word of CSP_M is spelled so.
    pub fn is_constant(&self, name: &str) -> bool {
        self.constructors.contains(name) || is_reserved(name)
    }

    /// A channel of ours.
    pub fn event(&mut self, hint: &str) -> String {
        let name = self.namer.fresh(hint);
        self.constructors.insert(name.clone());
        name
    }

    /// A name that hides nothing, until it is released.
    pub fn bind(&mut self, name: &str) -> String {
        let (stem, primes) = split(name);
        let key = format!("{stem}{primes}");
        let depth = self.depths.entry(key.clone()).or_default();
        let spellings = self.spellings.entry(stem.to_owned()).or_default();
        if spellings.len() == *depth {
            spellings.push(if self.own.remove(stem) {
                self.namer.source(stem)
            } else {
                self.namer.fresh(stem)
            });
        }
        *depth += 1;
        self.bound.push(key);
        format!("{}{primes}", spellings[*depth - 1])
    }

    /// Several names that are not used beyond the text at hand.
    pub fn brief<const N: usize>(&mut self, names: [&str; N]) -> [String; N] {
        let mark = self.mark();
        let names = names.map(|name| self.bind(name));
        self.release(mark);
        names
    }

    pub fn mark(&self) -> usize {
        self.bound.len()
    }

    /// Frees the names bound since the mark.
    pub fn release(&mut self, mark: usize) {
        for key in self.bound.drain(mark..) {
            self.depths.entry(key).and_modify(|depth| *depth -= 1);
        }
    }
}
