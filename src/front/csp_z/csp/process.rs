//! The process operators.

use super::calls::wrong_arity;
use super::item::{Builtin, Env, Item};
use super::value::{misplaced, unsupported};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::script::ast::{self, Chain, Expr, Kind};
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{self, Binary, Clause, ErrorSite, ExprId, Operator, Process, ProcessId, Replicator, Type};
use crate::source::Span;

/// A choice or an interleaving of more parts than this becomes a balanced tree.
const LONGEST_CHAIN: usize = 64;

impl<'a> Compiler<'a> {
    pub fn process(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<ProcessId> {
        let span = expr.span;
        let process = match &expr.kind {
            Kind::Name(_) => return self.named_process(expr, expr, None, env),
            Kind::Call(callee, arguments) => return self.named_process(expr, callee, Some(arguments), env),
            Kind::Prefix(event, then) => return self.prefix(event, then, env),
            Kind::Let(bindings, body) => {
                let (inner, lets) = self.enter_let(bindings, body, span, env)?;
                let body = self.process(body, &inner)?;
                return Ok(self.process_under_lets(&lets, body));
            }
            Kind::Chain(chain @ (Chain::ExternalChoice | Chain::Interleave), parts) => {
                let operator =
                    if *chain == Chain::Interleave { Operator::Interleave } else { Operator::ExternalChoice };
                let parts = self.processes(parts, env)?;
                return Ok(self.chain(operator, &parts, span));
            }
            Kind::If(parts) => {
                let condition = self.typed(&parts[0], &Ty::bool(), env)?;
                Process::If {
                    condition,
                    then: self.process(&parts[1], env)?,
                    otherwise: self.process(&parts[2], env)?,
                }
            }
            Kind::Binary(ast::Binary::Guard, condition, then) => Process::Guard {
                condition: self.typed(condition, &Ty::bool(), env)?,
                then: self.process(then, env)?,
            },
            Kind::Binary(op @ (ast::Binary::Hide | ast::Binary::Project), process, set) => {
                let (process, mut events) = (self.process(process, env)?, self.events(set, env)?);
                if *op == ast::Binary::Project {
                    let all = self.model.exprs.add(ir::Expr::Values(Type::Event));
                    events = self.binary(Binary::Difference, all, events);
                }
                Process::Hide { process, events }
            }
            Kind::Rename(process, links) => {
                Process::Rename { process: self.process(process, env)?, pairs: self.links(links, env)? }
            }
            Kind::Compose(operator, left, right) => {
                let left = self.process(left, env)?;
                Process::Binary {
                    left,
                    operator: self.operator(operator, env)?,
                    right: self.process(right, env)?,
                    span,
                }
            }
            Kind::Replicated(operator, statements, body) => {
                let ordered = matches!(**operator, ast::Operator::Sequence | ast::Operator::Linked(_));
                let (clauses, inner) =
                    self.statements(statements, if ordered { Sort::Seq } else { Sort::Set }, env)?;
                let sees_generators =
                    matches!(**operator, ast::Operator::Alphabet(_) | ast::Operator::Linked(_));
                let operator = match self.operator(operator, if sees_generators { &inner } else { env })? {
                    Operator::Linked(pairs) if self.reads_any(pairs, &clauses) => {
                        return Err(unsupported("links that depend on the replicated variable are", span)
                            .hint("rename each process, so that one pair of channels links them all"));
                    }
                    Operator::InternalChoice => Replicator::InternalChoice,
                    Operator::Sequence => Replicator::Sequence,
                    Operator::Interleave => Replicator::Interleave,
                    Operator::Interface(set) => Replicator::Interface(set),
                    Operator::Alphabetised(set, _) => Replicator::Alphabetised(set),
                    Operator::Linked(pairs) => Replicator::Linked(pairs),
                    _ => Replicator::ExternalChoice,
                };
                Process::Replicated { operator, clauses, body: self.process(body, &inner)?, span }
            }
            _ => {
                let item = self.item(expr, env)?;
                return Err(self.not_callable(&item, "a process", span));
            }
        };
        Ok(self.model.processes.alloc(process))
    }

    fn reads_any(&self, expr: ExprId, clauses: &[Clause]) -> bool {
        let is_bound = |local| clauses.iter().any(|clause| clause.local() == Some(local));
        let exprs = &self.model.exprs;
        exprs
            .reachable([expr])
            .into_iter()
            .any(|id| matches!(exprs[id], ir::Expr::Local(local) if is_bound(local)))
    }

    /// The parts of a choice are independent, so each may have its own error.
    fn processes(&mut self, parts: &'a [Expr], env: &Env<'a>) -> Outcome<Vec<ProcessId>> {
        let outcomes: Vec<_> = parts.iter().map(|part| self.process(part, env)).collect();
        self.copies.other_errors.extend(outcomes.iter().filter_map(|outcome| outcome.clone().err()));
        outcomes.into_iter().collect()
    }

    fn chain(&mut self, operator: Operator, parts: &[ProcessId], span: Span) -> ProcessId {
        if let [only] = parts {
            return *only;
        }
        let (left, right) =
            parts.split_at(if parts.len() > LONGEST_CHAIN { parts.len() / 2 } else { parts.len() - 1 });
        let (left, right) = (self.chain(operator, left, span), self.chain(operator, right, span));
        self.model.processes.alloc(Process::Binary { operator, left, right, span })
    }

    fn events(&mut self, set: &'a Expr, env: &Env<'a>) -> Outcome<ExprId> {
        self.typed(set, &Ty::event().set(), env)
    }

    fn operator(&mut self, operator: &'a ast::Operator, env: &Env<'a>) -> Outcome<Operator> {
        Ok(match operator {
            ast::Operator::ExternalChoice => Operator::ExternalChoice,
            ast::Operator::InternalChoice => Operator::InternalChoice,
            ast::Operator::Sequence => Operator::Sequence,
            ast::Operator::Interrupt => Operator::Interrupt,
            ast::Operator::Timeout => Operator::Timeout,
            ast::Operator::Interleave => Operator::Interleave,
            ast::Operator::Interface(set) => Operator::Interface(self.events(set, env)?),
            ast::Operator::Alphabetised(left, right) => {
                Operator::Alphabetised(self.events(left, env)?, self.events(right, env)?)
            }
            ast::Operator::Alphabet(set) => {
                self.events(set, env).map(|set| Operator::Alphabetised(set, set))?
            }
            ast::Operator::Linked(links) => Operator::Linked(self.links(links, env)?),
        })
    }

    fn named_process(
        &mut self,
        expr: &'a Expr,
        callee: &'a Expr,
        arguments: Option<&'a [Expr]>,
        env: &Env<'a>,
    ) -> Outcome<ProcessId> {
        if let Some(name) = callee.name() {
            let hidden = match self.defined(name, env) {
                Some(Item::Closure(closure)) => self.is_process_closure(&closure),
                _ => false,
            };
            if let Some(spec) = self.spec_named(name).filter(|_| !hidden) {
                return self.call_spec(spec, arguments.unwrap_or_default(), expr.span, env);
            }
        }
        let item = match self.unevaluated(callee, env)? {
            Item::Builtin(builtin) => {
                return self.builtin_process(builtin, arguments.unwrap_or_default(), expr.span, env);
            }
            item if arguments.is_none() => item,
            _ => self.unevaluated(expr, env)?,
        };
        match item {
            Item::Closure(closure) => match closure.wants() {
                None => self.call_process(&closure, expr.span),
                Some(count) => Err(wrong_arity(&self.quote(expr.span), count, 0, expr.span)
                    .label(closure.definition().span, "defined here")),
            },
            other => Err(self.not_callable(&other, "a process", expr.span)),
        }
    }

    fn builtin_process(
        &mut self,
        builtin: Builtin,
        arguments: &'a [Expr],
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<ProcessId> {
        let process = match (builtin, arguments) {
            (Builtin::Stop, []) => Process::Stop,
            (Builtin::Skip, []) => Process::Skip,
            (Builtin::Diverge, []) => Process::Diverge,
            (Builtin::Chaos, [set]) => Process::Chaos(self.events(set, env)?),
            (Builtin::Run, [set]) => Process::Run(self.events(set, env)?),
            (Builtin::Compression, [process]) => return self.process(process, env),
            (Builtin::Error, [message]) => {
                let (never, error) = (self.model.exprs.bool(false), self.raised(message, span));
                Process::Guard {
                    condition: self.insisting(never, error),
                    then: self.model.processes.alloc(Process::Stop),
                }
            }
            _ if builtin.is_process() => {
                return Err(wrong_arity(builtin.signature().0, builtin.signature().1, arguments.len(), span));
            }
            _ => return Err(misplaced("a value", "a process", span)),
        };
        Ok(self.model.processes.alloc(process))
    }

    pub fn call_spec(
        &mut self,
        spec: usize,
        given: &'a [Expr],
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<ProcessId> {
        let (definition, parameters) = (self.specs[spec].definition, self.specs[spec].parameters.clone());
        let name = &self.script.specs[spec].name;
        if given.len() != parameters.len() {
            return Err(wrong_arity(&name.text, parameters.len(), given.len(), span)
                .label(name.span, "declared here"));
        }
        let mut arguments = Vec::new();
        for (argument, parameter) in given.iter().zip(parameters) {
            let value = self.typed(argument, &parameter.ty, env)?;
            let message = format!(
                "`{}` is outside the set of this parameter of `{}`",
                self.quote(argument.span),
                name.text
            );
            arguments.push(
                parameter.set.map_or(value, |set| {
                    self.kept_within(value, set, ErrorSite::fault(message, argument.span))
                }),
            );
        }
        Ok(self.model.processes.alloc(Process::Call { definition, arguments, span }))
    }
}
