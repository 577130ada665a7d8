//! Turns a machine over sets, sequences, bags and maps into one over scalars, by running its
//! expressions on symbols.

mod body;
mod expr;
mod layout;
mod operators;
mod rule;
mod symbol;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use la_arena::Arena;

use self::expr::Frame;
pub use self::layout::Layouts;
use self::symbol::Symbol;
use super::codes;
use crate::diagnostic::Diagnostic;
use crate::ir::core::{self, ArrayId, Core, Omission, Settling, SlotId, Terms};
use crate::ir::interpret::Interpreter;
use crate::ir::{
    Block, ExprId, FreeLocals, FunctionId, Lifetime, MachineId, Model, ProcedureId, TableId, Value,
};
use crate::ir::{Expr, Reading};
use crate::source::Span;

/// How many evaluations are allowed for each term that is.
const WORK_PER_TERM: usize = 10;

struct Scalarizer<'m> {
    model: &'m Model,
    machine: MachineId,
    interpreter: Interpreter<'m>,
    core: Core,
    layouts: Layouts,
    /// For each enumeration, whether some variant has fields.
    has_fields: Vec<bool>,
    free: FreeLocals,
    /// The values of expressions that read no local.
    closed: HashMap<ExprId, Symbol>,
    arrays: HashMap<TableId, ArrayId>,
    procedures: HashMap<ProcedureId, (core::ProcedureId, Rc<HashSet<SlotId>>)>,
    in_procedure: bool,
    copies: HashMap<(SlotId, &'static str), SlotId>,
    /// Compound values that events carry.
    numbered: IndexSet<Value>,
    /// The functions being unrolled.
    calls: Vec<FunctionId>,
    work: usize,
    most_terms: usize,
    /// What is being lowered.
    span: Span,
    refusal: Option<Diagnostic>,
}

/// Lowers a machine whose errors are explicit and whose only probes are `end` and `deadlock`.
/// The caller hands the marks over. `starts_settled` says that the variables' initial values are the one initial state.
pub(super) fn scalarize(
    model: &Model,
    machine: MachineId,
    repeat: &Block,
    starts_settled: bool,
    most_terms: usize,
) -> Result<(Core, Layouts), Diagnostic> {
    let mut this = Scalarizer::new(model, machine, most_terms);
    let machine = &model.machines[machine];
    for &variable in &machine.variables {
        if model.variables[variable].lifetime == Lifetime::State {
            this.variable(variable);
        }
    }
    this.core.start = (!starts_settled).then(|| this.single_rule(&machine.start));
    this.core.rules = machine.rules.iter().flat_map(|rule| this.rules(rule)).collect();
    let settle: Vec<core::Rule> = machine.settle.iter().flat_map(|rule| this.rules(rule)).collect();
    if !settle.is_empty() {
        let (limit, error) = model.settling_limit(machine.span);
        let error = this.core.errors.alloc(error);
        this.core.settling = Some(Settling { rules: settle, limit, error });
    }
    this.core.repeat = this.body(repeat, Frame::default());
    this.views();
    this.properties();
    this.refusal.map_or(Ok((this.core, this.layouts)), Err)
}

impl<'m> Scalarizer<'m> {
    fn new(model: &'m Model, machine: MachineId, most_terms: usize) -> Self {
        let mut terms = Terms::default();
        let core = Core {
            about: model.about.clone(),
            scopes: model.scopes.clone(),
            enumerations: model.enumerations.clone(),
            channels: model.channels.clone(),
            marks: Arena::new(),
            errors: model.errors.clone(),
            finished: terms.bool(false),
            terms,
            slots: Arena::new(),
            parameters: Arena::new(),
            arrays: Arena::new(),
            procedures: Arena::new(),
            start: None,
            rules: Vec::new(),
            settling: None,
            repeat: Vec::new(),
            views: Vec::new(),
            properties: Vec::new(),
            fairness: Vec::new(),
            omitted: Vec::new(),
        };
        let has_fields = model.enumerations.values().map(|e| e.variants.iter().any(|v| !v.fields.is_empty()));
        Scalarizer {
            model,
            machine,
            interpreter: Interpreter::new(model),
            core,
            layouts: Layouts::default(),
            has_fields: has_fields.collect(),
            free: FreeLocals::default(),
            closed: HashMap::default(),
            arrays: HashMap::default(),
            procedures: HashMap::default(),
            in_procedure: false,
            copies: HashMap::default(),
            numbered: IndexSet::new(),
            calls: Vec::new(),
            work: 0,
            most_terms,
            span: Span::NONE,
            refusal: None,
        }
    }

    fn views(&mut self) {
        let machine = &self.model.machines[self.machine];
        for observable in &machine.observables {
            if let [(_, Reading::Value { expr, .. })] = observable.cases[..]
                && matches!(self.model.exprs[expr], Expr::Lookup(..))
                && let Symbol::Scalar(value) = self.evaluate(expr, &mut Frame::default())
            {
                self.core.views.push(core::View {
                    name: observable.name.clone(),
                    scope: machine.scope,
                    value,
                });
            }
        }
    }

    fn properties(&mut self) {
        let (model, frame) = (self.model, &mut Frame::default());
        self.core.finished = self.test(model.machines[self.machine].finished, frame);
        self.core.fairness = model.fairness.iter().map(|&condition| self.test(condition, frame)).collect();
        for property in &model.properties {
            self.span = property.span;
            let name = property.name.clone();
            match property.temporal() {
                Some(claim) => {
                    let claim = claim.map(&mut |&atom| self.test(atom, frame));
                    self.core.properties.push(core::Property { name, text: property.text.clone(), claim });
                }
                None => {
                    let reason =
                        "it is an assertion about processes, which CSP_M and the built-in engine take";
                    self.core.omitted.push(Omission { name, reason: reason.into() });
                }
            }
        }
    }

    /// Records why the model cannot be lowered; the rest of the pass then does no more work.
    fn refuse(&mut self, reason: String) -> Symbol {
        self.refusal.get_or_insert_with(|| {
            Diagnostic::error(codes::TOO_WIDE, reason)
                .label(self.span, "here")
                .hint("narrow the ranges and sets that this depends on, with `--bound` and `--size`")
        });
        Symbol::Undefined
    }

    fn may_go_on(&mut self) -> bool {
        self.work += 1;
        if self.work > WORK_PER_TERM * self.most_terms || self.core.terms.count() > self.most_terms {
            self.refuse("this is too large to spell out in scalars".into());
        }
        self.refusal.is_none()
    }
}
