//! Calls of definitions, and the copies that are compiled for them.

use std::rc::Rc;

use foldhash::HashSet;

use super::group::{Group, variables};
use super::item::{Builtin, Closure, Copy, Env, Item, Lifter, Shape, Typed};
use super::pattern::Match;
use super::value::{is_process_operator, misplaced, process_as_value, unsupported};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::{Outcome, circular, counted};
use crate::front::csp_z::script::ast::{Expr, Kind};
use crate::front::csp_z::types::{Sort, Ty};
use crate::front::syntax::{MAX_NESTING, too_deep};
use crate::ir::{
    self, Constant, Definition, ExprId, Function, FunctionId, LocalId, Process, ProcessId, Type,
};
use crate::source::Span;

/// How many copies one definition may have.
const MAX_COPIES: usize = 1000;
/// How many parts a type may have.
const MAX_TYPE: usize = 100_000;

/// A closure with its arguments, taken apart.
struct Call<'a> {
    shape: Vec<Shape<'a>>,
    names: Vec<&'a str>,
    arguments: Vec<ExprId>,
    /// The arguments' types, as a tuple.
    ty: Ty,
}

pub fn wrong_arity(name: &str, wanted: usize, given: usize, span: Span) -> Diagnostic {
    let message = format!("`{name}` takes {}, not {given}", counted(wanted, "argument"));
    Diagnostic::error(codes::ARITY, message).label(span, "here")
}

impl<'a> Compiler<'a> {
    /// A name, a lambda or a call, with the last definition in it not yet evaluated.
    pub fn unevaluated(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<Item<'a>> {
        let (callee, arguments) = match &expr.kind {
            Kind::Name(name) => return self.lookup(name, expr.span, env),
            Kind::Lambda(patterns, body) => return Ok(self.anonymous(Some(patterns), body, expr.span, env)),
            Kind::Call(callee, arguments) => (callee, arguments),
            _ => return self.item(expr, env),
        };
        let function = match self.unevaluated(callee, env)? {
            Item::Closure(closure) if closure.wants().is_none() && self.is_process_closure(&closure) => {
                return Err(wrong_arity(&self.quote(callee.span), 0, arguments.len(), expr.span));
            }
            function => self.force(function, callee.span)?,
        };
        match function {
            Item::Builtin(builtin) => self.builtin(builtin, arguments, expr.span, env),
            Item::Closure(mut closure) if closure.wants() == Some(arguments.len()) => {
                for argument in arguments {
                    closure.arguments.push(self.argument(argument, env)?);
                }
                Ok(Item::Closure(Closure { lists: closure.lists + 1, ..closure }))
            }
            Item::Closure(closure) => {
                let error = wrong_arity(
                    &self.quote(callee.span),
                    closure.wants().unwrap_or(0),
                    arguments.len(),
                    expr.span,
                );
                Err(error.label(closure.definition().span, "defined here"))
            }
            other => Err(self.not_callable(&other, "a function", callee.span)),
        }
    }

    pub fn not_callable(&mut self, item: &Item<'a>, wanted: &str, span: Span) -> Diagnostic {
        match item {
            Item::Value(value) => {
                self.copies.guessed |= self.types.is_unknown(&value.ty);
                misplaced(&format!("`{}`", self.types.show(&value.ty, &self.model)), wanted, span)
            }
            Item::Closure(_) | Item::Builtin(_) => {
                misplaced("a function", wanted, span).hint("give it its arguments")
            }
            Item::Dotted(_) | Item::Unbounded(_) => misplaced("a value", wanted, span),
        }
    }

    fn anonymous(
        &mut self,
        patterns: Option<&'a [Expr]>,
        body: &'a Expr,
        span: Span,
        env: &Env<'a>,
    ) -> Item<'a> {
        Item::Closure(Closure::new(&env.with_group(Rc::new(Group::anonymous(patterns, body, span))), 0))
    }

    fn argument(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<Item<'a>> {
        if !self.is_process(expr, env, &mut HashSet::default()) {
            return self.item(expr, env);
        }
        Ok(expr
            .name()
            .and_then(|name| self.defined(name, env))
            .unwrap_or_else(|| self.anonymous(None, expr, expr.span, env)))
    }

    /// What a name stands for, if it is a parameter or a definition.
    pub fn defined(&self, name: &str, env: &Env<'a>) -> Option<Item<'a>> {
        env.find(name).or_else(|| {
            let namespaces = Self::visible(env.place).map(|place| self.namespace(place));
            namespaces
                .take_while(|namespace| !namespace.names.contains_key(name))
                .find_map(|namespace| namespace.frame.find(name))
        })
    }

    fn is_process(&mut self, expr: &'a Expr, env: &Env<'a>, seen: &mut HashSet<(Span, &'a str)>) -> bool {
        match &expr.kind {
            Kind::If(parts) => self.is_process(&parts[1], env, seen) || self.is_process(&parts[2], env, seen),
            Kind::Let(bindings, body) => self
                .group(bindings, expr.span, env)
                .is_ok_and(|group| self.is_process(body, &env.with_group(group), seen)),
            Kind::Call(callee, _) | Kind::Lambda(_, callee) => self.is_process(callee, env, seen),
            Kind::Name(name) => match self.defined(name, env) {
                Some(Item::Closure(closure)) => self.gives_process(&closure, seen),
                Some(Item::Builtin(builtin)) => builtin.is_process(),
                _ if self.is_declared(name, env) => false,
                _ => self.spec_named(name).is_some() || Builtin::named(name).is_some_and(Builtin::is_process),
            },
            _ => is_process_operator(expr),
        }
    }

    fn gives_process(&mut self, closure: &Closure<'a>, seen: &mut HashSet<(Span, &'a str)>) -> bool {
        let definition = closure.definition();
        if let Some(&known) = self.copies.is_process.get(&definition.identity()) {
            return known;
        }
        seen.insert(definition.identity())
            && definition.clauses.iter().any(|clause| {
                let names = clause.patterns.iter().flat_map(|pattern| variables(pattern));
                let env = closure.frame.with_items(names.map(|(name, _)| (name, Item::Dotted(Vec::new()))));
                self.is_process(clause.body, &env, seen)
            })
    }

    /// Whether it is a process, once it has all its arguments.
    pub fn is_process_closure(&mut self, closure: &Closure<'a>) -> bool {
        let answer = self.gives_process(closure, &mut HashSet::default());
        if closure.frame.closed || answer {
            self.copies.is_process.insert(closure.definition().identity(), answer);
        }
        answer
    }

    /// Evaluates a definition or a built-in that has all its arguments.
    pub fn force(&mut self, item: Item<'a>, span: Span) -> Outcome<Item<'a>> {
        match item {
            Item::Closure(closure) if closure.wants().is_none() => {
                if self.is_process_closure(&closure) {
                    return Err(process_as_value(span));
                }
                self.call_function(&closure, span)
            }
            Item::Builtin(builtin) if builtin.signature().1 == 0 => {
                self.builtin(builtin, &[], span, &Env::default())
            }
            other => Ok(other),
        }
    }

    fn take_apart(&mut self, closure: &Closure<'a>, span: Span) -> Outcome<Call<'a>> {
        let mut lifter = Lifter::new(&self.model.exprs, &[]);
        lifter.closure(closure);
        let Lifter { shape, values, too_large, .. } = lifter;
        let ty = Ty::of(Sort::Tuple, values.iter().map(|(_, value)| value.ty.clone()));
        if too_large || self.types.outgrows(&ty, MAX_TYPE) {
            return Err(endless(closure, span));
        }
        let (names, arguments) = values.into_iter().map(|(name, value)| (name, value.expr)).unzip();
        Ok(Call { shape, names, arguments, ty })
    }

    /// The closure with a new parameter for each of its values. `ty` is a tuple of their types.
    fn parameterise(
        &mut self,
        closure: &Closure<'a>,
        names: &[&str],
        ty: &Ty,
        span: Span,
    ) -> Outcome<(Closure<'a>, Vec<LocalId>)> {
        let definition = closure.definition();
        let copies = self.copies.counts.entry(definition.identity()).or_default();
        *copies += 1;
        if *copies > MAX_COPIES {
            return Err(endless(closure, span));
        }
        let types = self.types.parts(ty, &Sort::Tuple).unwrap_or_default();
        let (locals, values): (Vec<_>, Vec<_>) =
            names.iter().zip(&*types).map(|(name, ty)| self.new_local(name, definition.span, ty)).unzip();
        Ok((Lifter::new(&self.model.exprs, &values).closure(closure), locals))
    }

    fn call_function(&mut self, closure: &Closure<'a>, span: Span) -> Outcome<Item<'a>> {
        let call = self.take_apart(closure, span)?;
        let seed = self.types.scheme(&call.ty);
        let copies = self.copies.functions.get(&call.shape).cloned().unwrap_or_default();
        let found = copies.iter().position(|(made_for, copy)| match copy {
            Copy::Unfinished { parameters, .. } => self.types.unify(parameters, &call.ty),
            _ => *made_for == seed,
        });
        let at = found.unwrap_or(copies.len());
        if found.is_none() {
            let (parameters, result) = (self.types.instantiate(&seed), self.types.fresh());
            let unfinished =
                Copy::Unfinished { parameters: parameters.clone(), result: result.clone(), id: None };
            self.copies.functions.entry(call.shape.clone()).or_default().push((seed, unfinished));
            self.copies.depth += 1;
            let copy = self.compile_function(closure, &call, at, &parameters, &result, span);
            self.copies.depth -= 1;
            *self.copy(&call, at) = copy.unwrap_or_else(Copy::Failed);
        }
        let (id, ty) = match self.copy(&call, at).clone() {
            Copy::Static(item) => return Ok(item),
            Copy::Constant { expr, ty } => {
                return Ok(Item::Value(Typed { expr, ty: self.types.instantiate(&ty) }));
            }
            Copy::Failed(error) => return Err(called_at(error, &call, span)),
            Copy::Unfinished { .. } if call.arguments.is_empty() || closure.lists == 0 => {
                return Err(circular(closure.definition().name, span));
            }
            Copy::Unfinished { parameters, result, id } => {
                let id = id.unwrap_or_else(|| self.new_function(closure));
                *self.copy(&call, at) = Copy::Unfinished { parameters, result: result.clone(), id: Some(id) };
                (id, result)
            }
            Copy::Function { id, signature } => {
                let (signature, result) = (self.types.instantiate(&signature), self.types.fresh());
                self.expect(&call.ty.clone().pair(result.clone()), &signature, span)?;
                (id, result)
            }
        };
        Ok(Item::Value(Typed { expr: self.model.exprs.add(ir::Expr::Call(id, call.arguments)), ty }))
    }

    fn copy(&mut self, call: &Call<'a>, at: usize) -> &mut Copy<'a> {
        &mut self.copies.functions.entry(call.shape.clone()).or_default()[at].1
    }

    fn new_function(&mut self, closure: &Closure<'a>) -> FunctionId {
        let (definition, scope) = (closure.definition(), self.namespace(closure.frame.place).scope);
        let name = if definition.name.is_empty() { "lambda" } else { definition.name }.into();
        let body = self.model.exprs.bool(false);
        self.model.functions.alloc(Function {
            name,
            span: definition.span,
            scope,
            parameters: Vec::new(),
            result: Type::Any,
            body,
            toolkit: false,
        })
    }

    fn compile_function(
        &mut self,
        closure: &Closure<'a>,
        call: &Call<'a>,
        at: usize,
        parameters: &Ty,
        result: &Ty,
        span: Span,
    ) -> Outcome<Copy<'a>> {
        if self.copies.depth > MAX_NESTING {
            return Err(too_deep(span));
        }
        let (inside, locals) = self.parameterise(closure, &call.names, parameters, span)?;
        let body = match self.function_body(&inside, result)? {
            Item::Value(body) => body,
            item if locals.is_empty() => return Ok(Copy::Static(item)),
            item => self.as_value(item, closure.definition().span)?,
        };
        self.expect(&body.ty, result, closure.definition().span)?;
        if self.types.outgrows(result, MAX_TYPE) {
            return Err(endless(closure, span));
        }
        if locals.is_empty() {
            let (span, name) = closure.definition().identity();
            let (scope, ty) = (self.namespace(closure.frame.place).scope, self.types.export(result));
            let constant =
                self.model.constants.alloc(Constant { name: name.into(), span, scope, ty, value: body.expr });
            return Ok(Copy::Constant {
                expr: self.model.exprs.add(ir::Expr::Constant(constant)),
                ty: self.types.scheme(result),
            });
        }
        let id = match self.copy(call, at) {
            Copy::Unfinished { id: Some(id), .. } => *id,
            _ => self.new_function(closure),
        };
        let function = &mut self.model.functions[id];
        (function.parameters, function.result, function.body) =
            (locals, self.types.export(result), body.expr);
        Ok(Copy::Function { id, signature: self.types.scheme(&parameters.clone().pair(result.clone())) })
    }

    /// Each clause that may apply, with what it takes for that.
    fn clauses(&mut self, closure: &Closure<'a>) -> Outcome<Vec<(Match<'a>, &'a Expr)>> {
        let mut matches = Vec::new();
        for clause in &closure.definition().clauses {
            let mut found = Match::default();
            for (pattern, argument) in clause.patterns.iter().zip(&closure.arguments) {
                self.match_item(pattern, argument.clone(), closure.frame.place, &mut found)?;
            }
            matches.push((found, clause.body));
        }
        Ok(matches)
    }

    pub fn function_body(&mut self, closure: &Closure<'a>, result: &Ty) -> Outcome<Item<'a>> {
        let definition = closure.definition();
        if let (Some(pattern), [clause]) = (definition.within, &definition.clauses[..]) {
            return self.part_of(definition.name, pattern, clause.body, &closure.frame);
        }
        let mut arms = Vec::new();
        for (found, body) in self.clauses(closure)? {
            let env = closure.frame.with_items(found.bound);
            let item = self.item(body, &env)?;
            if definition.clauses.len() == 1 && found.conditions.is_empty() && found.lets.is_empty() {
                return Ok(item);
            }
            let value = self.as_value(item, body.span)?;
            self.expect(&value.ty, result, body.span)?;
            arms.push((self.model.exprs.all(found.conditions), self.under_lets(&found.lets, value.expr)));
        }
        let Some((last, value)) = arms.pop() else {
            return Err(unsupported("this definition is", definition.span));
        };
        let error = self.no_clause(closure);
        let otherwise = self.model.exprs.checked(last, error, value);
        Ok(Item::Value(Typed { expr: self.model.exprs.cases(arms, otherwise), ty: result.clone() }))
    }

    fn no_clause(&mut self, closure: &Closure<'a>) -> ir::ErrorId {
        let (span, name) = closure.definition().identity();
        self.fault(
            format!("no clause of `{}` matches its arguments", if name.is_empty() { "\\" } else { name }),
            span,
        )
    }

    pub fn call_process(&mut self, closure: &Closure<'a>, span: Span) -> Outcome<ProcessId> {
        let (defined_at, name) = closure.definition().identity();
        if name.is_empty() {
            return self.process_body(closure);
        }
        let call = self.take_apart(closure, span)?;
        let copies = self.copies.processes.get(&call.shape).cloned().unwrap_or_default();
        let definition =
            match copies.into_iter().find(|(parameters, _)| self.types.unify(parameters, &call.ty)) {
                Some((_, definition)) => definition,
                None => {
                    let (inside, parameters) = self.parameterise(closure, &call.names, &call.ty, span)?;
                    let (scope, body) = (self.namespace(closure.frame.place).scope, self.model.system);
                    let definition = self.model.definitions.alloc(Definition {
                        name: name.into(),
                        span: defined_at,
                        scope,
                        parameters,
                        body,
                    });
                    self.copies.processes.entry(call.shape).or_default().push((call.ty, definition));
                    self.copies.waiting.push_back((inside, definition));
                    definition
                }
            };
        Ok(self.model.processes.alloc(Process::Call { definition, arguments: call.arguments, span }))
    }

    fn process_body(&mut self, closure: &Closure<'a>) -> Outcome<ProcessId> {
        if let Some(pattern) = closure.definition().within {
            return Err(process_as_value(pattern.span));
        }
        let mut arms = Vec::new();
        for (found, body) in self.clauses(closure)? {
            let body = self.process(body, &closure.frame.with_items(found.bound))?;
            arms.push((self.model.exprs.all(found.conditions), self.process_under_lets(&found.lets, body)));
        }
        let mut result = None;
        for (condition, then) in arms.into_iter().rev() {
            let process = match (self.model.exprs.as_bool(condition), result) {
                (Some(true), _) => {
                    result = Some(then);
                    continue;
                }
                (_, Some(otherwise)) => Process::If { condition, then, otherwise },
                (_, None) => {
                    let error = self.no_clause(closure);
                    Process::Guard { condition: self.insisting(condition, error), then }
                }
            };
            result = Some(self.model.processes.alloc(process));
        }
        Ok(result.unwrap_or(self.model.system))
    }

    /// True, or else the error.
    pub fn insisting(&mut self, condition: ExprId, error: ir::ErrorId) -> ExprId {
        let truth = self.model.exprs.bool(true);
        self.model.exprs.checked(condition, error, truth)
    }

    /// Compiles the processes that have been called so far, and gives the errors in them.
    pub fn finish_processes(&mut self) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        while let Some((closure, definition)) = self.copies.waiting.pop_front() {
            match self.process_body(&closure) {
                Ok(body) => self.model.definitions[definition].body = body,
                Err(error) => errors.push(error),
            }
        }
        errors.append(&mut self.copies.other_errors);
        errors
    }

    /// Compiles a definition that has all its arguments, whatever it is. Gives it if it is a process.
    pub fn compile(&mut self, closure: &Closure<'a>) -> Outcome<Option<ProcessId>> {
        let span = closure.definition().span;
        if self.is_process_closure(closure) {
            return self.call_process(closure, span).map(Some);
        }
        match self.call_function(closure, span) {
            // `P = P` has no operator to tell it by.
            Err(error)
                if error.code == codes::CIRCULAR.id
                    && closure.definition().clauses.iter().all(|clause| clause.body.name().is_some()) =>
            {
                self.call_process(closure, span).map(Some)
            }
            other => other.map(|_| None),
        }
    }
}

/// The types of the arguments decide how a body is compiled, so an error in it may be the caller's.
fn called_at(error: Diagnostic, call: &Call, span: Span) -> Diagnostic {
    let blames_caller = error.code == codes::TYPE.id && error.labels.len() == 1 && !call.arguments.is_empty();
    if blames_caller { error.label(span, "with the arguments of this call") } else { error }
}

fn endless(closure: &Closure, span: Span) -> Diagnostic {
    let message = format!(
        "the arguments of `{}` grow without end, or past what can be compiled",
        closure.definition().name
    );
    Diagnostic::error(codes::UNSUPPORTED, message)
        .label(span, "called here")
        .hint("a recursion may pass on a process or a function, but not build a larger one each time")
}
