//! Compiles design notations to model checkers, and brings verdicts back in the source's terms.
//!
//! A [`Session`] reads a [`Design`] through a [`Loader`]; [`Checker::check`] decides its properties,
//! and [`translate()`] prints it for a [`Target`]. When one of them fails, the reasons are in
//! [`Session::diagnostics`].
//!
//! ```
//! use std::collections::BTreeMap;
//! use spectrans::{CheckOptions, Checker, Notation, ReadOptions, Request, Session, Target, Verdict};
//!
//! let chart = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0">
//!   <state id="off"><transition event="press" target="on"/></state>
//!   <state id="on"><transition event="press" target="off"/></state>
//! </scxml>"#;
//! let files = BTreeMap::from([("lamp.scxml".into(), chart.to_owned())]);
//! let mut session = Session::new(&files);
//!
//! let properties = vec![Request::Ltl("G F In(on)".into())];
//! let options = ReadOptions { properties, ..ReadOptions::default() };
//! let design = session.read(Notation::Scxml, &["lamp.scxml".into()], &options)?;
//!
//! let report = Checker::new(&CheckOptions::default()).check(&design, &mut session)?;
//! assert_eq!(report.properties[0].verdict, Verdict::Holds);
//!
//! let text = spectrans::translate(&design.model, Target::Nusmv, &Default::default(), &mut session.diagnostics)?;
//! assert!(text.contains("LTLSPEC"));
//! # Ok::<(), spectrans::Reported>(())
//! ```
//!
//! Passes recurse as deep as their input nests, so give them a thread with a large stack where the
//! input is not your own; the command-line program reserves up to 512 MiB. Only what this page lists is a
//! stable interface. The hidden modules are public for the tests and the benchmarks.

#[doc(hidden)]
pub mod back;
#[doc(hidden)]
pub mod bounds;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod design;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod front;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod logic;
#[doc(hidden)]
pub mod lower;
#[doc(hidden)]
pub mod lsp;
#[doc(hidden)]
pub mod prepare;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod sizing;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod testgen;
#[doc(hidden)]
pub mod translate;

#[doc(inline)]
pub use crate::{
    check::{Answer, Checker, EngineName, ErrorState, Finding, FindingKind, Options as CheckOptions},
    check::{Report, Status, Trace, TraceStep, Verdict},
    design::{Design, Notation, Options as ReadOptions, Session},
    diagnostic::{Diagnostic, Diagnostics, Reported},
    front::{Loader, props::Request},
    translate::{Target, translate},
};
