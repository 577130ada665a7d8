//! What a script declares, for CSP_M and Z to look up.

use std::rc::Rc;

use indexmap::IndexMap;

use super::csp::item::{Env, Head};
use super::errors::Lazy;
use super::form::Form;
use super::latex::ast as z;
use super::script::Place;
use super::script::ast::{ChannelType, Expr};
use super::types::Ty;
use crate::ir::{ChannelId, ConstantId, DefinitionId, EnumId, ErrorSite, ExprId, ScopeId};
use crate::source::Span;

/// The names of the whole script, or of one spec.
#[derive(Debug)]
pub struct Namespace<'a> {
    pub scope: ScopeId,
    pub names: IndexMap<Rc<str>, (Global<'a>, Span)>,
    /// Its functions, constants and processes.
    pub frame: Env<'a>,
    /// The paragraph that declares each of its other Z names.
    pub paragraphs: IndexMap<Rc<str>, usize>,
}

#[derive(Clone, Debug)]
pub enum Global<'a> {
    Head(Head),
    Sum(EnumId),
    Nametype(&'a Expr, Place, Lazy<Rc<[Field]>>),
    Subtype(&'a [Expr], Place, Lazy<Rc<[Field]>>),
}

/// One field of a channel or of a constructor.
#[derive(Clone, Debug)]
pub struct Field {
    pub ty: Ty,
    pub set: ExprId,
    pub extent: Extent,
}

#[derive(Clone, Debug)]
pub enum Extent {
    Finite,
    /// All the values of this form. Declaring a channel or a constructor turns it into one of the others.
    Infinite(Form),
    /// The user cut it, and to leave it is this limit.
    Cut(ErrorSite),
    /// The index of its window.
    Window(usize),
}

/// The part of a channel's infinite field that is tried. It is settled when all uses are known.
#[derive(Clone, Debug)]
pub struct Window {
    /// What `--bound` and `--size` call it.
    pub name: String,
    pub whole: Form,
    /// Values that are known to be needed.
    pub needed: Form,
    /// Something chooses a value freely, so the field has to be finite.
    pub opened: bool,
    /// The values that are tried.
    pub inner: ConstantId,
    /// The field's set: `inner`, and values that stand for the rest.
    pub outer: ConstantId,
}

#[derive(Clone, Debug)]
pub struct Channel<'a> {
    pub declared: &'a ChannelType,
    pub place: Place,
    pub fields: Lazy<Rc<[Field]>>,
}

/// A datatype, a free type or a given set.
#[derive(Clone, Debug)]
pub struct Sum<'a> {
    pub declared: Variants<'a>,
    pub place: Place,
    pub members: Lazy<Rc<Members>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Variants<'a> {
    Given,
    Plain,
    Datatype(&'a [Expr]),
    Free(&'a [(z::Ident, Option<z::Expr>)]),
}

#[derive(Debug)]
pub struct Members {
    /// For each variant.
    pub fields: Vec<Rc<[Field]>>,
    pub set: ExprId,
    /// The enumeration has no values but these.
    pub exact: bool,
}

#[derive(Clone, Debug)]
pub struct Spec<'a> {
    pub definition: DefinitionId,
    pub parameters: Vec<Parameter<'a>>,
    /// Its definitions, which see the parameters.
    pub frame: Env<'a>,
    pub channels: Vec<ChannelId>,
    pub hidden: Vec<ChannelId>,
}

#[derive(Clone, Debug)]
pub struct Parameter<'a> {
    pub name: &'a str,
    /// What it is to the Z part, and its form there if its set is declared.
    pub constant: usize,
    pub form: Option<Form>,
    pub ty: Ty,
    /// What an argument must be in, if that is declared and finite.
    pub set: Option<ExprId>,
}
