//! Placeholders for the parts that are not written yet. `build.rs` swaps each for the real one.
#![allow(unused, clippy::all, unexpected_cfgs)]

use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::engine::{Answers, Budget, Counts, Engine, Undecided};
use crate::front::{Context, Host};
use crate::ir::{Model, core::Core};
use std::path::PathBuf;

fn missing() -> Diagnostic {
    Diagnostic::error(crate::design::codes::INTERNAL, "this part is not written yet")
}

macro_rules! either {
    ($flag:ident, $name:ident, $real:path, { $($body:tt)* }) => {
        #[cfg($flag)]
        pub use $real as $name;
        #[cfg(not($flag))]
        pub mod $name { use super::*; $($body)* }
    };
}
macro_rules! front {
    ($flag:ident, $name:ident, $real:path, $id:literal, $out:ty, { $($more:tt)* }) => {
        either!($flag, $name, $real, {
            #[derive(Clone, Debug, Default, clap::Args)]
            #[group(id = $id)]
            pub struct Options {}
            pub fn read(_: &[PathBuf], _: &Options, cx: &mut Context) -> Result<$out, Reported> { Err(cx.diagnostics.fail(missing())) }
            $($more)*
        });
    };
}
macro_rules! engine {
    ($flag:ident, $name:ident, $real:path, $ty:ident) => {
        either!($flag, $name, $real, {
            pub struct $ty {
                pub path: Option<PathBuf>,
            }
            impl Engine for $ty {
                fn check(&self, _: &Core, _: &Budget<'_>) -> Result<Answers, Undecided> {
                    Err(Undecided(missing().message))
                }
                fn count(&self, _: &Core, _: &Budget<'_>) -> Result<Counts, Undecided> {
                    Err(Undecided(missing().message))
                }
            }
        });
    };
}
front!(has_chart, chart, crate::front::chart, "c", Model, {});
front!(has_csp_z, csp_z, crate::front::csp_z, "z", Model, {});
front!(has_traces, traces, crate::front::traces, "t", (Model, Recording), {
    pub struct Recording;
    #[derive(Clone, Copy, serde::Serialize)]
    pub struct Merged {
        pub runs: u64,
        pub nodes: u64,
        pub edges: u64,
    }
    impl Recording {
        pub fn merged(&self) -> Merged {
            Merged { runs: 0, nodes: 0, edges: 0 }
        }
    }
});
either!(has_obgg, obgg, crate::front::obgg, {
    pub fn read(_: &[PathBuf], cx: &mut Context) -> Result<Model, Reported> {
        Err(cx.diagnostics.fail(missing()))
    }
});
either!(has_props, props, crate::front::props, {
    #[derive(Clone, Debug)]
    pub enum Request {
        File(PathBuf),
        Invariant(String),
        Ctl(String),
        Ltl(String),
    }
    pub struct Script;
    impl Script {
        pub fn hosts(&self) -> Vec<Host> {
            Vec::new()
        }
        pub fn mentioned(&self) -> std::collections::BTreeSet<String> {
            Default::default()
        }
    }
    pub fn parse(r: &[Request], cx: &mut Context) -> Result<Script, Reported> {
        if r.is_empty() { Ok(Script) } else { Err(cx.diagnostics.fail(missing())) }
    }
    pub fn resolve(
        _: &Script,
        _: &mut Model,
        _: &crate::source::Sources,
        _: &mut Diagnostics,
    ) -> Result<(), Reported> {
        Ok(())
    }
});
either!(has_compose, compose, crate::lower::compose, {
    pub fn compose(model: &Model, d: &mut Diagnostics) -> Result<Model, Reported> {
        model.sole_machine().map(|_| model.clone()).ok_or_else(|| d.fail(missing()))
    }
    pub fn as_temporal(_: &Model, _: &mut Model) {}
});
either!(has_smv, smv, crate::back::nusmv, {
    pub fn print(_: &Core) -> Result<crate::back::Printed, Diagnostic> {
        Err(missing())
    }
});
either!(has_promela, promela, crate::back::promela, {
    pub fn print(_: &Core) -> Result<crate::back::Printed, Diagnostic> {
        Err(missing())
    }
});
either!(has_cspm, cspm, crate::back::cspm, {
    pub struct Options {
        pub mappings: Option<String>,
    }
    pub fn print(_: &Model, _: &Options, d: &mut Diagnostics) -> Result<crate::back::Printed, Reported> {
        Err(d.fail(missing()))
    }
});
engine!(has_nusmv, nusmv, crate::engine::nusmv, NuSmv);
engine!(has_spin, spin, crate::engine::spin, Spin);
either!(has_refinement, refinement, crate::engine::refinement, {
    use crate::ir::*;
    pub enum Outcome {
        Holds,
        Fails(Option<Counterexample>),
        Error { steps: Vec<Move>, error: ErrorSite },
        Unknown(Undecided),
    }
    pub struct Counterexample {
        pub steps: Vec<Move>,
        pub flaw: Flaw,
    }
    pub struct Move {
        pub event: Option<Event>,
        pub hidden: bool,
        pub span: crate::source::Span,
        pub state: Vec<(String, Value)>,
    }
    pub enum Flaw {
        Deadlock,
        Divergence { loop_from: usize },
    }
    impl Flaw {
        pub fn describe(&self, _: &Model) -> String {
            String::new()
        }
    }
    pub fn check(_: &Model, _: &Assertion, _: &Budget<'_>) -> Outcome {
        Outcome::Unknown(Undecided(missing().message))
    }
});
