//! What is known of the Z part so far.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::schema::Schema;
use super::term::{Name, Term, Variable};
use crate::front::csp_z::errors::Lazy;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::script::Place;
use crate::front::csp_z::types::Ty;
use crate::ir::{Bound, ChannelId, Clause, EnumId, ErrorId, ExprId, FunctionId, Tag};
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Tables {
    /// For each of the script's paragraphs.
    pub checked: Vec<Lazy<()>>,
    pub entries: HashMap<(Place, Rc<str>), Entry>,
    pub constants: Vec<Constant>,
    /// The conjuncts of all declarations of constants and all constraints on them.
    pub axioms: Vec<(Place, Term)>,
    /// Axioms that are true because a definition was made of them.
    pub defining: HashSet<Term>,
    pub references: IndexSet<Reference>,
    pub payloads: HashMap<Tag, Lazy<(Term, Ty)>>,
    pub records: HashMap<ChannelId, Vec<RecordField>>,
    /// Given sets of which a constant has taken the first member.
    pub pinned: HashSet<EnumId>,
    /// The options that gave constants their values.
    pub chosen: Vec<Bound>,
    pub fresh: u32,
    pub depth: usize,
    pub work: usize,
    pub exhausted_at: Option<Span>,
}

impl Tables {
    /// A variable that is like no other.
    pub fn variable(&mut self, text: &str, span: Span) -> Variable {
        self.fresh += 1;
        Variable { name: Name::Local(text.into(), self.fresh), span, ty: None }
    }
}

#[derive(Clone, Debug)]
pub enum Entry {
    Constant(usize),
    Schema(Schema),
    /// The index of its paragraph, which is checked anew for each use.
    Generic(usize),
}

/// One schema's use of another, by their paragraphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub from: usize,
    pub to: usize,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manner {
    Plain,
    /// With `\Delta`, `\Xi` or a prime.
    AsState,
    /// Under `\pre`.
    Precondition,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: Rc<str>,
    pub span: Span,
    pub place: Place,
    pub ty: Ty,
    /// The set that it is declared in, and the axioms that mention it.
    pub declared: Option<Term>,
    pub axioms: Vec<Term>,
    pub meaning: Lazy<Meaning>,
    pub value: Lazy<Val>,
    pub recursion: Option<Recursion>,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Defined(Term),
    /// Its axioms allow more than one value, as far as we can tell, so a machine chooses one as it starts.
    Loose,
    Parameter,
}

/// A recursive function, as two of the IR.
#[derive(Clone, Debug)]
pub struct Recursion {
    pub value: FunctionId,
    pub defined: FunctionId,
    pub parameter: Form,
    pub result: Form,
    /// It may be undefined for want of a bound.
    pub limit: Option<ErrorId>,
}

/// A field that is declared in Z.
#[derive(Clone, Debug)]
pub struct RecordField {
    pub set: Term,
    pub ty: Ty,
    pub form: Form,
}

/// A way for a term to have no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt {
    /// It may be evaluated only if no earlier doubt of its list holds.
    pub when: ExprId,
    pub error: ErrorId,
}

#[derive(Clone, Debug)]
pub struct Val {
    pub expr: ExprId,
    pub form: Form,
}

impl Val {
    pub fn new(expr: ExprId, form: Form) -> Val {
        Val { expr, form }
    }
}

/// What is bound, and what is known to hold, where a term is evaluated.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// A variable with doubts holds a stand-in where one of them is true.
    pub values: HashMap<Name, (Val, Vec<Doubt>)>,
    pub facts: HashSet<ExprId>,
    /// Expressions that are known to equal a literal.
    pub literals: HashMap<ExprId, ExprId>,
    /// For a set, the sets that are known to be within it.
    pub subsets: HashMap<ExprId, Vec<ExprId>>,
}

/// The evaluation of some terms. Its results may be evaluated only if none of its doubts holds.
pub struct Eval<'s> {
    pub scope: &'s Scope,
    pub doubts: Vec<Doubt>,
}

impl<'s> Eval<'s> {
    pub fn new(scope: &'s Scope) -> Self {
        Eval { scope, doubts: Vec::new() }
    }
}

/// Adds the doubts that the list does not have.
pub fn add_doubts(list: &mut Vec<Doubt>, more: impl IntoIterator<Item = Doubt>) {
    for doubt in more {
        if list.iter().all(|known| known.when != doubt.when) {
            list.push(doubt);
        }
    }
}

/// One way to satisfy some conjuncts.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// They pass wherever no conjunct is false.
    pub clauses: Vec<Clause>,
    pub scope: Scope,
    /// One of them holds exactly where some conjunct is undefined.
    pub doubts: Vec<Doubt>,
}
