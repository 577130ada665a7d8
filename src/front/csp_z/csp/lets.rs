//! Local definitions. CSP_M evaluates them only when they are needed, and the IR's `let` does not wait.

use std::rc::Rc;

use super::group::{Group, demanded_with};
use super::item::{Closure, Env, Item, Typed};
use super::pattern::Match;
use super::value::unsupported;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::script::ast::{Binding, Expr};
use crate::ir::{self, Clause, ExprId, Process, ProcessId};
use crate::source::Span;

impl<'a> Compiler<'a> {
    pub fn group(&mut self, bindings: &'a [Binding], span: Span, env: &Env<'a>) -> Outcome<Rc<Group<'a>>> {
        if let Some(group) = self.copies.groups.get(&span) {
            return Ok(group.clone());
        }
        let mut group = Group::default();
        bindings
            .iter()
            .try_for_each(|binding| group.add(binding, |name| self.head_named(name, env.place).is_some()))?;
        Ok(self.copies.groups.entry(span).or_insert(Rc::new(group)).clone())
    }

    /// What the body of a `let` sees, and the values to bind around it. A value that may fail and may
    /// not be needed stays a definition, and is evaluated where it is used.
    pub fn enter_let(
        &mut self,
        bindings: &'a [Binding],
        body: &'a Expr,
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<(Env<'a>, Vec<Clause>)> {
        let frame = env.with_group(self.group(bindings, span, env)?);
        let (mut lets, mut demanded) = (Vec::new(), None);
        for index in frame.group.in_order() {
            let closure = Closure::new(&frame, index);
            if closure.wants().is_some() || self.is_process_closure(&closure) {
                continue;
            }
            let ((span, name), ty) = (closure.definition().identity(), self.types.fresh());
            let item = match self.function_body(&closure, &ty)? {
                Item::Value(value) if !self.is_atom(value.expr) => {
                    if self.may_raise(value.expr)
                        && !demanded.get_or_insert_with(|| demanded_with(bindings, body)).contains(name)
                    {
                        continue;
                    }
                    let (local, named) = self.new_local(name, span, &value.ty);
                    lets.push(Clause::Let { local, value: value.expr });
                    Item::Value(named)
                }
                // It would hold its own frame, and capturing it would never end.
                Item::Closure(_) => continue,
                item => item,
            };
            frame.items.borrow_mut().insert(name, item);
        }
        Ok((frame, lets))
    }

    fn may_raise(&mut self, expr: ExprId) -> bool {
        self.model.exprs.reachable([expr]).into_iter().any(|part| match self.model.exprs[part] {
            ir::Expr::Checked { .. } => true,
            ir::Expr::Call(function, _) => {
                if let Some(&known) = self.copies.may_raise.get(&function) {
                    return known;
                }
                // A recursion may not end, and a function with no parameters yet is being compiled.
                self.copies.may_raise.insert(function, true);
                let ir::Function { body, toolkit, ref parameters, .. } = self.model.functions[function];
                let raises = !toolkit && (parameters.is_empty() || self.may_raise(body));
                self.copies.may_raise.insert(function, raises);
                raises
            }
            _ => false,
        })
    }

    /// The value that `name` has when `pattern` matches `whole`.
    pub fn part_of(
        &mut self,
        name: &str,
        pattern: &'a Expr,
        whole: &'a Expr,
        env: &Env<'a>,
    ) -> Outcome<Item<'a>> {
        let (whole, mut found) = (self.value(whole, env)?, Match::default());
        let mut lets = Vec::new();
        let whole = self.aliased("whole", pattern.span, whole, &mut lets);
        self.match_item(pattern, Item::Value(whole), env.place, &mut found)?;
        let part =
            found.bound.swap_remove(name).ok_or_else(|| unsupported("this pattern is", pattern.span))?;
        let Typed { expr, ty } = self.as_value(part, pattern.span)?;
        found.lets.retain(|clause| clause.local().is_some_and(|local| self.model.locals[local].name == name));
        let (matches, expr) = (self.model.exprs.all(found.conditions), self.under_lets(&found.lets, expr));
        let error =
            self.fault(format!("the value does not match `{}`", self.quote(pattern.span)), pattern.span);
        let checked = self.model.exprs.checked(matches, error, expr);
        Ok(Item::Value(Typed { expr: self.under_lets(&lets, checked), ty }))
    }

    /// The value under a name of its own, unless it is as short as one.
    pub fn aliased(&mut self, name: &str, span: Span, value: Typed, lets: &mut Vec<Clause>) -> Typed {
        if self.is_atom(value.expr) {
            return value;
        }
        let (local, named) = self.new_local(name, span, &value.ty);
        lets.push(Clause::Let { local, value: value.expr });
        named
    }

    pub fn process_under_lets(&mut self, lets: &[Clause], body: ProcessId) -> ProcessId {
        lets.iter().rev().fold(body, |body, clause| match *clause {
            Clause::Let { local, value } => self.model.processes.alloc(Process::Let { local, value, body }),
            _ => body,
        })
    }
}
