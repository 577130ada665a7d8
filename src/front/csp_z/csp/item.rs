//! What a name or an expression of CSP_M stands for while it is compiled.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::group::{Definition, Group};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::script::Place;
use crate::front::csp_z::types::{Scheme, Ty};
use crate::ir::{ChannelId, DefinitionId, Expr, ExprId, Exprs, FunctionId, LocalId, Tag};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: ExprId,
    pub ty: Ty,
}

#[derive(Clone, Debug)]
pub enum Item<'a> {
    Value(Typed),
    /// Several values, or a channel or a constructor that lacks some fields.
    Dotted(Vec<Part>),
    /// An infinite set: all the values of a form.
    Unbounded(Form),
    Closure(Closure<'a>),
    Builtin(Builtin),
}

#[derive(Clone, Debug)]
pub enum Part {
    Value(Typed),
    Head(Head),
    /// A head that is only known at run time.
    Partial(Typed),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Channel(ChannelId),
    Constructor(Tag),
}

macro_rules! builtins {
    ($($builtin:ident = $name:literal / $arity:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin { $($builtin),* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$builtin),*];

            /// Its name, and how many arguments it takes.
            pub fn signature(self) -> (&'static str, usize) {
                match self { $(Builtin::$builtin => ($name, $arity)),* }
            }
        }
    };
}

builtins! {
    Stop = "STOP" / 0, Skip = "SKIP" / 0, Diverge = "DIV" / 0, Chaos = "CHAOS" / 1, Run = "RUN" / 1,
    Int = "Int" / 0, Bool = "Bool" / 0, Events = "Events" / 0, True = "True" / 0, False = "False" / 0,
    Union = "union" / 2, Inter = "inter" / 2, Diff = "diff" / 2, UnionAll = "Union" / 1,
    InterAll = "Inter" / 1, Member = "member" / 2, Card = "card" / 1, Empty = "empty" / 1,
    ToSet = "set" / 1, ToSeq = "seq" / 1, Sets = "Set" / 1, Seqs = "Seq" / 1, Maps = "Map" / 2,
    Length = "length" / 1, Null = "null" / 1, Head = "head" / 1, Tail = "tail" / 1, Concat = "concat" / 1,
    Elem = "elem" / 2, EmptyMap = "emptyMap" / 0, MapFromList = "mapFromList" / 1,
    MapToList = "mapToList" / 1, MapLookup = "mapLookup" / 2, MapMember = "mapMember" / 2,
    MapUpdate = "mapUpdate" / 3, MapUpdateMultiple = "mapUpdateMultiple" / 2, MapDelete = "mapDelete" / 2,
    Productions = "productions" / 1, Extensions = "extensions" / 1, Error = "error" / 1,
    Compression = "sbisim" / 1,
}

/// They make a process smaller, and leave its failures and divergences alone.
const COMPRESSIONS: &[&str] = &[
    "wbisim",
    "dbisim",
    "diamond",
    "normal",
    "normalise",
    "normalize",
    "lazynorm",
    "explicate",
    "lazyenumerate",
    "tau_loop_factor",
    "model_compress",
];

/// Built into FDR, and not into this program.
pub const FOREIGN_BUILTINS: &[&str] = &[
    "BUFFER",
    "WEAK_BUFFER",
    "SIGNAL_BUFFER",
    "Char",
    "Proc",
    "show",
    "chase",
    "chase_nocache",
    "prioritise",
    "prioritise_nocache",
    "prioritisepo",
    "deter",
    "loop",
    "failure_watchdog",
    "trace_watchdog",
    "mtransclose",
    "relational_image",
    "relational_inverse_image",
    "transpose",
];

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        let listed = Builtin::ALL.iter().copied().find(|builtin| builtin.signature().0 == name);
        listed.or(COMPRESSIONS.contains(&name).then_some(Builtin::Compression))
    }

    pub fn is_process(self) -> bool {
        use Builtin::*;
        matches!(self, Stop | Skip | Diverge | Chaos | Run | Compression)
    }
}

pub type Env<'a> = Rc<Frame<'a>>;

/// The names that one construct binds.
#[derive(Debug, Default)]
pub struct Frame<'a> {
    /// These hide definitions of the group, whose values they are.
    pub items: RefCell<IndexMap<&'a str, Item<'a>>>,
    pub group: Rc<Group<'a>>,
    pub parent: Option<Env<'a>>,
    pub place: Place,
    /// Neither it nor any frame around it holds a value, so nothing need be captured from it.
    pub closed: bool,
}

impl<'a> Frame<'a> {
    pub fn with_items(self: &Env<'a>, items: impl IntoIterator<Item = (&'a str, Item<'a>)>) -> Env<'a> {
        let items = RefCell::new(items.into_iter().collect());
        Rc::new(Frame { items, parent: Some(self.clone()), place: self.place, ..Frame::default() })
    }

    pub fn with_group(self: &Env<'a>, group: Rc<Group<'a>>) -> Env<'a> {
        Rc::new(Frame { group, parent: Some(self.clone()), place: self.place, ..Frame::default() })
    }

    fn outwards<'e>(self: &'e Env<'a>) -> impl Iterator<Item = &'e Env<'a>> {
        std::iter::successors(Some(self), |frame| frame.parent.as_ref())
    }

    pub fn find(self: &Env<'a>, name: &str) -> Option<Item<'a>> {
        self.outwards().find_map(|frame| {
            let defined =
                || Some(Item::Closure(Closure::new(frame, frame.group.definitions.get_index_of(name)?)));
            frame.items.borrow().get(name).cloned().or_else(defined)
        })
    }

    pub fn names(self: &Env<'a>) -> Vec<&'a str> {
        let own = |frame: &Env<'a>| -> Vec<&'a str> {
            frame.items.borrow().keys().chain(frame.group.definitions.keys()).copied().collect()
        };
        self.outwards().flat_map(own).collect()
    }
}

/// A definition, what it can see, and the arguments that it has been given so far.
#[derive(Clone, Debug)]
pub struct Closure<'a> {
    pub frame: Env<'a>,
    pub index: usize,
    pub arguments: Vec<Item<'a>>,
    /// How many of its lists of parameters the arguments fill.
    pub lists: usize,
}

impl<'a> Closure<'a> {
    pub fn new(frame: &Env<'a>, index: usize) -> Self {
        Closure { frame: frame.clone(), index, arguments: Vec::new(), lists: 0 }
    }

    pub fn definition(&self) -> &Definition<'a> {
        &self.frame.group.definitions[self.index]
    }

    /// How many arguments it takes next, if it takes more.
    pub fn wants(&self) -> Option<usize> {
        self.definition().arities.get(self.lists).copied()
    }

    /// What it needs from the frames around it, itself or through the other definitions of its group.
    fn captures(&self) -> Vec<(&'a str, Item<'a>)> {
        let (frame, mut needed, mut next) = (&self.frame, IndexSet::from([self.index]), 0);
        let mut captured = IndexMap::new();
        while let Some(&index) = needed.get_index(next) {
            for &name in frame.group.definitions[index].free.keys() {
                match frame.find(name) {
                    Some(Item::Closure(other))
                        if other.lists == 0 && other.is_called(name) && Rc::ptr_eq(&other.frame, frame) =>
                    {
                        needed.insert(other.index);
                    }
                    Some(Item::Closure(other))
                        if other.lists == 0 && other.is_called(name) && other.frame.closed => {}
                    item => captured.extend(item.map(|item| (name, item))),
                }
            }
            next += 1;
        }
        captured.sort_keys();
        captured.into_iter().collect()
    }

    fn is_called(&self, name: &str) -> bool {
        self.definition().name == name
    }
}

/// One step in the description of a closure that leaves its values out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape<'a> {
    /// The value at this position among the parameters.
    Value(usize),
    Partial,
    Head(Head),
    Dotted(usize),
    Unbounded(Form),
    Builtin(Builtin),
    Closure {
        definition: (Span, &'a str),
        arguments: usize,
    },
    Captured(&'a str),
}

/// Takes a closure apart into its shape and its values, and puts it together again with other values.
pub struct Lifter<'a, 'e> {
    exprs: &'e Exprs,
    pub shape: Vec<Shape<'a>>,
    pub values: Vec<(&'a str, Typed)>,
    captured: HashMap<LocalId, usize>,
    replacements: &'e [Typed],
    depth: usize,
    pub too_large: bool,
}

/// How large a closure's shape may be, and how deep closures may hold each other. Only a recursion
/// that builds ever larger arguments comes near.
const MAX_SHAPE: usize = 200_000;
const MAX_DEPTH: usize = 100;

impl<'a, 'e> Lifter<'a, 'e> {
    pub fn new(exprs: &'e Exprs, replacements: &'e [Typed]) -> Self {
        Lifter {
            exprs,
            shape: Vec::new(),
            values: Vec::new(),
            captured: HashMap::default(),
            replacements,
            depth: 0,
            too_large: false,
        }
    }

    pub fn closure(&mut self, closure: &Closure<'a>) -> Closure<'a> {
        self.too_large |= self.depth > MAX_DEPTH || self.shape.len() > MAX_SHAPE;
        if self.too_large {
            return closure.clone();
        }
        self.depth += 1;
        let lifted = self.parts(closure);
        self.depth -= 1;
        lifted
    }

    fn parts(&mut self, closure: &Closure<'a>) -> Closure<'a> {
        let definition = closure.definition();
        self.shape
            .push(Shape::Closure { definition: definition.identity(), arguments: closure.arguments.len() });
        let name = |at: usize| {
            let names = definition.clauses.iter().filter_map(|clause| clause.patterns.get(at)?.name());
            names.into_iter().next_back().unwrap_or("arg")
        };
        let arguments =
            closure.arguments.iter().enumerate().map(|(at, item)| self.item(name(at), item, false)).collect();
        if closure.frame.closed {
            return Closure { arguments, ..closure.clone() };
        }
        let mut items = IndexMap::new();
        for (name, item) in closure.captures() {
            self.shape.push(Shape::Captured(name));
            items.insert(name, self.item(name, &item, true));
        }
        let Frame { group, place, .. } = &*closure.frame;
        let parent = closure.frame.outwards().find(|frame| frame.closed).cloned();
        let frame = Rc::new(Frame {
            items: items.into(),
            group: group.clone(),
            parent,
            place: *place,
            closed: false,
        });
        Closure { frame, arguments, ..closure.clone() }
    }

    fn item(&mut self, name: &'a str, item: &Item<'a>, captured: bool) -> Item<'a> {
        match item {
            Item::Value(value) => return Item::Value(self.value(name, value, captured)),
            Item::Closure(closure) => return Item::Closure(self.closure(closure)),
            Item::Unbounded(form) => self.shape.push(Shape::Unbounded(form.clone())),
            Item::Builtin(builtin) => self.shape.push(Shape::Builtin(*builtin)),
            Item::Dotted(parts) => {
                self.shape.push(Shape::Dotted(parts.len()));
                return Item::Dotted(parts.iter().map(|part| self.part(name, part, captured)).collect());
            }
        }
        item.clone()
    }

    fn part(&mut self, name: &'a str, part: &Part, captured: bool) -> Part {
        match part {
            Part::Value(value) => Part::Value(self.value(name, value, captured)),
            Part::Partial(value) => {
                self.shape.push(Shape::Partial);
                Part::Partial(self.value(name, value, captured))
            }
            Part::Head(head) => {
                self.shape.push(Shape::Head(*head));
                Part::Head(*head)
            }
        }
    }

    /// A local that is captured along several ways becomes one parameter.
    fn value(&mut self, name: &'a str, value: &Typed, captured: bool) -> Typed {
        let position = match self.exprs[value.expr] {
            Expr::Local(local) if captured => *self.captured.entry(local).or_insert(self.values.len()),
            _ => self.values.len(),
        };
        if position == self.values.len() {
            self.values.push((name, value.clone()));
        }
        self.shape.push(Shape::Value(position));
        self.replacements.get(position).unwrap_or(value).clone()
    }
}

/// One copy of a function or a constant.
#[derive(Clone, Debug)]
pub enum Copy<'a> {
    /// Its parameters as a tuple, its result, and its id if it has turned out to be recursive.
    Unfinished {
        parameters: Ty,
        result: Ty,
        id: Option<FunctionId>,
    },
    /// `signature` pairs the parameters with the result.
    Function {
        id: FunctionId,
        signature: Scheme,
    },
    Constant {
        expr: ExprId,
        ty: Scheme,
    },
    /// A constant that is no value of the IR.
    Static(Item<'a>),
    Failed(Diagnostic),
}

/// Everything that has been compiled from definitions.
#[derive(Debug, Default)]
pub struct Copies<'a> {
    /// By shape, each with the types of the arguments that it was made for.
    pub functions: HashMap<Vec<Shape<'a>>, Vec<(Scheme, Copy<'a>)>>,
    pub processes: HashMap<Vec<Shape<'a>>, Vec<(Ty, DefinitionId)>>,
    /// Processes whose bodies are yet to be compiled.
    pub waiting: VecDeque<(Closure<'a>, DefinitionId)>,
    pub counts: HashMap<(Span, &'a str), usize>,
    pub groups: HashMap<Span, Rc<Group<'a>>>,
    pub is_process: HashMap<(Span, &'a str), bool>,
    pub may_raise: HashMap<FunctionId, bool>,
    /// The set that each local was drawn from.
    pub sources: HashMap<LocalId, ExprId>,
    pub local_types: Vec<(LocalId, Ty)>,
    pub depth: usize,
    /// Errors that were found beside the one that was passed up.
    pub other_errors: Vec<Diagnostic>,
    /// Whether a value of unknown type has been taken for a plain one.
    pub guessed: bool,
}
