//! Calls: `In()`, the part of ECMAScript's library that is exact on finite data, and host code.

use super::causes::Reason;
use super::evaluate::{Evaluation, Purpose};
use super::objects::LENGTH;
use super::value::{Case, Constant, Dynamic};
use crate::diagnostic::Diagnostic;
use crate::front::chart::codes;
use crate::front::chart::script::ast::{Excerpt, Expression, Node, Operator};
use crate::front::chart::script::lists;
use crate::ir::{Binary, index_of};

/// The globals of ECMAScript and of its usual hosts that change none of a chart's data.
const PURE: &str = "Math JSON Date String Number Boolean Array Error RegExp console print parseInt parseFloat isNaN \
    isFinite encodeURI encodeURIComponent decodeURI decodeURIComponent qDebug QStringLiteral";

/// The methods of strings, numbers, dates, patterns and arrays that change nothing.
const QUERIES: &str = "charAt charCodeAt concat endsWith getDate getDay getFullYear getHours getMinutes getMonth \
    getSeconds getTime hasOwnProperty includes indexOf join lastIndexOf match padEnd padStart replace slice split \
    startsWith substr substring toFixed toISOString toLowerCase toPrecision toString toUpperCase trim";

/// The methods of arrays that change nothing but through the function that they are given.
const WALKS: &str = "every filter find findIndex forEach map reduce some";

/// The methods of arrays that change the array and nothing else.
const CHANGES: &str = "copyWithin fill pop push reverse shift sort splice unshift";

pub(super) fn is_pure(name: &str) -> bool {
    lists(PURE, name)
}

fn text_method(text: &str, method: &str, arguments: &[Constant]) -> Option<Constant> {
    use Constant::{Bool, Int, Text};
    let length = text.is_ascii().then_some(text.len() as i64)?;
    let from_end = |index: i64| if index < 0 { length + index } else { index };
    let clamp = |index: i64| index.clamp(0, length) as usize;
    let part = |start: i64, end: i64| Constant::text(text.get(clamp(start)..clamp(end)).unwrap_or(""));
    let position = |found: Option<usize>| Int(found.map_or(-1, |index| index as i64));
    Some(match (method, arguments) {
        ("toString", []) => Constant::text(text),
        ("trim", []) => Constant::text(text.trim()),
        ("toLowerCase", []) => Constant::text(&text.to_lowercase()),
        ("toUpperCase", []) => Constant::text(&text.to_uppercase()),
        ("charAt", [Int(index)]) => part(*index, index + 1),
        ("slice" | "substr", [Int(start)]) => part(from_end(*start), length),
        ("slice", [Int(start), Int(end)]) => part(from_end(*start), from_end(*end)),
        ("substr", [Int(start), Int(count)]) => part(from_end(*start), from_end(*start).max(0) + count),
        ("substring", [Int(start)]) => part(*start, length),
        ("substring", [Int(start), Int(end)]) => part(*start.min(end), *start.max(end)),
        ("indexOf", [Text(sought)]) => position(text.find(&**sought)),
        ("lastIndexOf", [Text(sought)]) => position(text.rfind(&**sought)),
        ("includes", [Text(sought)]) => Bool(text.contains(&**sought)),
        ("startsWith", [Text(sought)]) => Bool(text.starts_with(&**sought)),
        ("endsWith", [Text(sought)]) => Bool(text.ends_with(&**sought)),
        ("replace", [Text(old), Text(new)]) if !new.contains('$') && new.len() <= old.len() + 64 => {
            Constant::text(&text.replacen(&**old, new, 1))
        }
        _ => return None,
    })
}

fn parse_int(text: &str) -> Option<Constant> {
    let text = text.trim_start();
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let count = digits.bytes().take_while(u8::is_ascii_digit).count();
    match count {
        _ if digits.starts_with("0x") || digits.starts_with("0X") => None,
        0 => Some(Constant::NaN),
        _ => text[..text.len() - digits.len() + count]
            .parse::<i32>()
            .ok()
            .map(|value| Constant::Int(value.into())),
    }
}

impl Evaluation<'_, '_> {
    pub(super) fn call(&mut self, callee: &Node, arguments: &[Node], at: &Excerpt) -> Dynamic {
        let global = callee.root().filter(|name| !self.exists(name)).map(|name| &**name);
        match (global, arguments) {
            (Some("In"), [state]) if callee.as_name().is_some() => return self.is_in(state),
            (Some(name), _) if is_pure(name) && !callee.at.text().contains(".prototype.") => {
                return self.library(callee, arguments, at);
            }
            _ => {}
        }
        let Expression::Member(parts) = &callee.bare().kind else {
            let function = self.value(callee);
            let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
            return self.invoke(function, None, &arguments, at);
        };
        let (receiver, key) = (self.value(&parts[0]), self.value(&parts[1]));
        let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        let method = parts[1].as_text().map_or("", |method| method);
        let is_query = lists(QUERIES, method) && !arguments.iter().any(Dynamic::may_be_function);
        self.each(receiver, |this, case| {
            let receiver = this.only(case.clone());
            let is_own = |owner: &Constant| {
                this.keys(owner).is_some_and(|(keys, _)| keys.iter().any(|key| **key == *method))
            };
            match case {
                Case::Is(Constant::Unknown(cause)) if is_query => {
                    this.risk(cause);
                    receiver
                }
                Case::Is(owner) if owner.is_nullish() || method.is_empty() || is_own(&owner) => {
                    let function = this.member(receiver.clone(), key.clone(), at);
                    this.invoke(function, Some(receiver), &arguments, at)
                }
                Case::Is(owner) if let (true, Some(function)) = (lists(WALKS, method), arguments.first()) => {
                    this.walk(&owner, method, function, at)
                }
                _ => match this.method(case, method, &arguments, at) {
                    Some(result) => result,
                    None if is_query => this.unknown(Reason::Unsupported, at),
                    None => this.host_call(Some(receiver), &arguments, at),
                },
            }
        })
    }

    pub(super) fn invoke(
        &mut self,
        function: Dynamic,
        receiver: Option<Dynamic>,
        arguments: &[Dynamic],
        at: &Excerpt,
    ) -> Dynamic {
        self.each(function, |this, function| match function {
            Case::Is(Constant::Function(function, closure)) => {
                this.apply((&function, closure), receiver.clone(), arguments, at)
            }
            Case::Is(Constant::Unknown(_)) => this.host_call(receiver.clone(), arguments, at),
            _ => this.throw(),
        })
    }

    /// `forEach` is exact on an array whose length is known. The others only have their effects followed.
    fn walk(&mut self, array: &Constant, method: &str, function: &Dynamic, at: &Excerpt) -> Dynamic {
        // It skips the holes of an array, which are held here as `undefined`.
        let is_filled =
            |element: &Dynamic| element.0.iter().all(|(_, case)| *case != Case::Is(Constant::Undefined));
        let elements =
            self.fixed_elements(array, at).filter(|all| method == "forEach" && all.iter().all(is_filled));
        let Some(elements) = elements else {
            if let Constant::Unknown(cause) = array {
                self.risk(*cause);
            }
            return self.call_back(function, at);
        };
        for index in 0..elements.len() {
            let element = self.field(array, &index.to_string(), at);
            let arguments =
                [element, self.constant(Constant::Int(index as i64)), self.constant(array.clone())];
            self.invoke(function.clone(), None, &arguments, at);
        }
        self.constant(Constant::Undefined)
    }

    fn is_in(&mut self, argument: &Node) -> Dynamic {
        let chart = self.data.chart;
        let states = &chart.sessions[self.session].states;
        // The null data model, and some editors, leave out the quotes.
        let name = match argument.as_name().filter(|name| !self.exists(name) && states.contains_key(*name)) {
            Some(name) => self.constant(Constant::Text(name.clone())),
            None => self.value(argument),
        };
        self.each_constant(name, &argument.at, |this, name| {
            let Constant::Text(name) = name else {
                return this.constant(if let Constant::Unknown(_) = name {
                    name
                } else {
                    Constant::Bool(false)
                });
            };
            let active = match states.get(&name) {
                Some(&state) if this.purpose == Purpose::Guard => this.data.active[index_of(state)],
                Some(&state) => {
                    let flag = this.data.watch(state);
                    this.exprs().variable(flag)
                }
                None => {
                    let known = chart
                        .states
                        .values()
                        .filter(|state| state.session == this.session && state.parent.is_some());
                    let diagnostic =
                        Diagnostic::warning(codes::UNKNOWN_STATE, format!("no state is called `{name}`"))
                            .label(argument.at.span, "so this `In()` is always false");
                    if argument.as_text().is_some() {
                        this.data.warn_of_name(diagnostic, &name, known.map(|state| &state.name));
                    }
                    this.exprs().bool(false)
                }
            };
            this.only(Case::Bool(active))
        })
    }

    fn library(&mut self, callee: &Node, nodes: &[Node], at: &Excerpt) -> Dynamic {
        let name = callee.at.line();
        if let ("Math.floor", [only]) = (&*name, nodes)
            && let Expression::Binary(Operator::Divide, parts) = &only.bare().kind
        {
            return self.floor(&parts[0], &parts[1], at);
        }
        if let Expression::Member(parts) = &callee.kind
            && parts[0].as_name().is_none()
        {
            self.value(&parts[0]);
        }
        let mut arguments: Vec<_> = nodes.iter().map(|argument| self.value(argument)).collect();
        if name == "parseInt"
            && arguments.get(1).and_then(|base| base.constant(&self.data.model.exprs))
                == Some(Constant::Int(10))
        {
            arguments.pop();
        }
        match (&*name, &arguments[..]) {
            _ if arguments.iter().any(Dynamic::may_be_function) => self.host_call(None, &arguments, at),
            ("JSON.parse", _) => self.fallible(at),
            ("String" | "QStringLiteral", [value]) => self.spell(value.clone(), at),
            ("Number" | "Math.floor" | "Math.ceil" | "Math.round" | "Math.trunc", [value]) => {
                self.number(value.clone(), at)
            }
            ("Array.isArray", [value]) => self.is_array(value.clone()),
            ("Boolean", [value]) => {
                let truth = self.truth(value.clone(), at);
                self.boolean(truth)
            }
            ("isNaN", [value]) => {
                let number = self.number(value.clone(), at);
                self.each(number, |this, case| match case {
                    Case::Is(Constant::Unknown(_)) => this.only(case),
                    _ => this.constant(Constant::Bool(!matches!(case, Case::Int(_)))),
                })
            }
            ("parseInt", [value]) => self.each(value.clone(), |this, case| match case {
                Case::Int(_) | Case::Is(Constant::Unknown(_)) => this.only(case),
                Case::Bool(_) => this.constant(Constant::NaN),
                Case::Is(constant) => match constant.spelling().and_then(|text| parse_int(&text)) {
                    Some(number) => this.constant(number),
                    None => this.unknown(Reason::Unsupported, at),
                },
            }),
            ("Math.pow", [base, exponent])
                if let Some(Constant::Int(exponent @ 0..=31)) = exponent.constant(&self.data.model.exprs) =>
            {
                let one = self.constant(Constant::Int(1));
                (0..exponent).fold(one, |power, _| self.binary(Operator::Multiply, power, base.clone(), at))
            }
            ("Math.abs", [value]) => {
                let zero = self.constant(Constant::Int(0));
                let opposite = self.binary(Operator::Subtract, zero, value.clone(), at);
                self.extreme(value.clone(), opposite, true, at)
            }
            ("Math.max" | "Math.min", [first, rest @ ..]) if !rest.is_empty() => rest
                .iter()
                .fold(first.clone(), |best, next| self.extreme(best, next.clone(), name == "Math.max", at)),
            _ => self.unknown(Reason::Unsupported, at),
        }
    }

    fn on_integers(
        &mut self,
        [left, right]: [Dynamic; 2],
        at: &Excerpt,
        mut apply: impl FnMut(&mut Self, crate::ir::ExprId, crate::ir::ExprId) -> Dynamic,
    ) -> Dynamic {
        let (left, right) = (self.number(left, at), self.number(right, at));
        self.each(left, |this, left| {
            this.each(right.clone(), |this, right| match (&left, right) {
                (Case::Int(a), Case::Int(b)) => apply(this, *a, b),
                (Case::Int(_), other) => this.only(other),
                (other, _) => this.only(other.clone()),
            })
        })
    }

    fn floor(&mut self, dividend: &Node, divisor: &Node, at: &Excerpt) -> Dynamic {
        let operands = [self.value(dividend), self.value(divisor)];
        self.on_integers(operands, at, |this, a, b| {
            let (by_zero, quotient) = (this.is(b, 0), this.floored(Binary::Divide, a, b));
            let (unknown, quotient) = (this.unknown(Reason::Unsupported, at), this.only(Case::Int(quotient)));
            Dynamic::select(this.exprs(), by_zero, unknown, quotient)
        })
    }

    fn extreme(&mut self, left: Dynamic, right: Dynamic, greatest: bool, at: &Excerpt) -> Dynamic {
        self.on_integers([left, right], at, |this, a, b| {
            let exprs = this.exprs();
            let less = exprs.binary(Binary::Less, a, b);
            let result = if greatest { exprs.if_else(less, b, a) } else { exprs.if_else(less, a, b) };
            this.only(Case::Int(result))
        })
    }

    fn method(
        &mut self,
        receiver: Case,
        method: &str,
        arguments: &[Dynamic],
        at: &Excerpt,
    ) -> Option<Dynamic> {
        let value = self.only(receiver.clone());
        match (receiver, method, arguments) {
            _ if !self.dialect().coerces() || arguments.iter().any(Dynamic::may_be_function) => None,
            (Case::Is(Constant::Text(text)), ..) => {
                Some(self.text_method(&text, method, arguments, Vec::new(), at))
            }
            (Case::Int(_) | Case::Bool(_), "toString", []) => Some(self.spell(value, at)),
            (Case::Is(_), "hasOwnProperty", [key]) => Some(self.binary(Operator::In, key.clone(), value, at)),
            (Case::Is(array), ..) => self.array_method(&array, method, arguments, at),
            _ => None,
        }
    }

    fn text_method(
        &mut self,
        text: &str,
        method: &str,
        rest: &[Dynamic],
        known: Vec<Constant>,
        at: &Excerpt,
    ) -> Dynamic {
        let Some((next, rest)) = rest.split_first() else {
            return match text_method(text, method, &known).filter(|_| self.spend(1, at).is_none()) {
                Some(result) => self.constant(result),
                None => self.unknown(Reason::Unsupported, at),
            };
        };
        self.each_constant(next.clone(), at, |this, next| match next {
            Constant::Unknown(_) => this.constant(next),
            _ if known.len() > 1 => this.unknown(Reason::Unsupported, at),
            _ => this.text_method(text, method, rest, [&known[..], &[next]].concat(), at),
        })
    }

    /// The elements of an array whose length is fixed.
    fn fixed_elements(&mut self, array: &Constant, at: &Excerpt) -> Option<Vec<Dynamic>> {
        let (length, elements) = self.elements(array, at)?;
        (length.constant(&self.data.model.exprs)? == Constant::Int(elements.len() as i64)).then_some(elements)
    }

    fn array_method(
        &mut self,
        array: &Constant,
        method: &str,
        arguments: &[Dynamic],
        at: &Excerpt,
    ) -> Option<Dynamic> {
        self.keys(array).filter(|(_, is_array)| *is_array)?;
        match (method, arguments) {
            ("push", [item]) => {
                let (owner, length) = (self.constant(array.clone()), self.field(array, LENGTH, at));
                self.set_member(owner, length, item.clone(), at);
                Some(self.field(array, LENGTH, at))
            }
            ("indexOf" | "includes", [sought]) => {
                let mut index = self.constant(Constant::Int(-1));
                for (position, element) in self.fixed_elements(array, at)?.into_iter().enumerate().rev() {
                    let equal = self.binary(Operator::Equal { strict: true }, element, sought.clone(), at);
                    let (found, later) = (self.truth(equal, at), index);
                    index = self.conditional(
                        found,
                        |this| this.constant(Constant::Int(position as i64)),
                        |_| later,
                    );
                }
                let zero = self.constant(Constant::Int(0));
                Some(if method == "includes" {
                    self.binary(Operator::AtLeast, index, zero, at)
                } else {
                    index
                })
            }
            ("concat" | "slice", _) if method == "concat" || arguments.is_empty() => {
                let mut items = self.fixed_elements(array, at)?;
                for argument in arguments {
                    match &argument.0[..] {
                        [(_, Case::Is(other @ (Constant::Object(_) | Constant::Record(_))))] => {
                            items.extend(self.fixed_elements(other, at)?);
                        }
                        [(_, Case::Int(_) | Case::Bool(_) | Case::Is(Constant::Text(_)))] => {
                            items.push(argument.clone())
                        }
                        _ => return None,
                    }
                }
                Some(self.array(items, at))
            }
            _ if matches!(array, Constant::Record(_)) && !lists(QUERIES, method) => {
                self.change_record(at);
                None
            }
            _ if lists(CHANGES, method) => {
                let (Constant::Object(object), cause) = (array, self.because(Reason::Unsupported, at)) else {
                    return None;
                };
                self.forget_object(*object, cause, at);
                Some(self.only(Case::unknown(cause)))
            }
            _ => None,
        }
    }
}
