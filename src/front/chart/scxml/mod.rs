//! Reads SCXML: its states and transitions here, and what they do in [`content`].

mod content;
mod expansion;
mod schema;
pub mod xml;

use std::path::Path;
use std::rc::Rc;

use self::xml::{Attribute, Element, Files};
use super::codes;
use super::script::Dialect;
use super::tree::{Chart, Descriptor, InvokeId, SessionId, StateId, Transition, TransitionId, next_id};
use super::warnings::MAX_HINTED;
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::Context;
use crate::ir::LocationKind;
use crate::source::{FileId, Span};

pub fn read(
    title: &str,
    path: &Path,
    file: FileId,
    files: &mut Files,
    cx: &mut Context,
) -> Result<Chart, Reported> {
    let root = files.parse(path, file, cx)?;
    files.open.push(path.to_owned());
    let mut chart = Chart::default();
    let title = root.value("name").unwrap_or(title);
    Reader::session(&root, title, None, &mut chart, files, cx)?;
    Ok(chart)
}

/// Reads one session.
struct Reader<'a, 'cx> {
    chart: &'a mut Chart,
    files: &'a mut Files,
    cx: &'a mut Context<'cx>,
    session: SessionId,
    /// Lists of ids, to be resolved when every state is known.
    references: Vec<(Referrer, String, Span)>,
    unnamed: Vec<StateId>,
}

enum Referrer {
    Transition(TransitionId),
    Default(StateId),
}

impl Reader<'_, '_> {
    fn session(
        element: &Element,
        title: &str,
        invoked_by: Option<InvokeId>,
        chart: &mut Chart,
        files: &mut Files,
        cx: &mut Context,
    ) -> Result<SessionId, Reported> {
        if !element.is("scxml") {
            let message = format!("a chart starts with `<scxml>`, not `<{}>`", element.name);
            return Err(cx
                .diagnostics
                .fail(Diagnostic::error(codes::MISPLACED, message).label(element.span, "here")));
        }
        schema::check(element, cx.diagnostics);
        let session = chart.add_session(title, element.span, Dialect::named(element.value("datamodel")));
        let mut reader = Reader { chart, files, cx, session, references: Vec::new(), unnamed: Vec::new() };
        let binds_late = reader.choice(element, "binding", ["early", "late"]);
        let own = &mut reader.chart.sessions[session];
        (own.invoked_by, own.name, own.binds_late) =
            (invoked_by, element.value("name").map(Rc::from), binds_late);
        let root = own.root;
        reader.fill(root, element);
        if reader.chart.states[root].children.is_empty() {
            reader.error(
                Diagnostic::error(codes::MISSING, "this chart has no state").label(element.span, "here"),
            );
        }
        reader.resolve();
        Ok(session)
    }

    fn error(&mut self, diagnostic: Diagnostic) {
        self.cx.diagnostics.push(diagnostic);
    }

    /// Whether an attribute has the second of its two values.
    fn choice(&mut self, element: &Element, name: &str, values: [&str; 2]) -> bool {
        let Some(Attribute { value, span, .. }) = element.attribute(name) else { return false };
        if !values.contains(&value.trim()) {
            let diagnostic = Diagnostic::error(codes::BAD_VALUE, format!("`{name}` cannot be `{value}`"));
            self.error(diagnostic.label(*span, "here").suggest(value, values));
        }
        value.trim() == values[1]
    }

    fn state(&mut self, element: &Element, parent: StateId) {
        let kind = match element.name.as_str() {
            "history" => LocationKind::History { deep: self.choice(element, "type", ["shallow", "deep"]) },
            "parallel" => LocationKind::Parallel,
            "final" => LocationKind::Final,
            _ if self.choice(element, "final", ["false", "true"]) => LocationKind::Final,
            _ => LocationKind::Atomic,
        };
        let name: Rc<str> = element.value("id").unwrap_or(&element.name).into();
        let id = self.chart.add_state(name.clone(), element.span, kind, self.session, Some(parent));
        if element.value("id").is_none() {
            self.unnamed.push(id);
        } else if let Some(first) = self.chart.sessions[self.session].states.insert(name.clone(), id) {
            let diagnostic = Diagnostic::error(codes::DUPLICATE, format!("two states are called `{name}`"))
                .label(element.span, "the second")
                .label(self.chart.states[first].span, "the first")
                .hint("an id must be unique in its chart, even among states that have different parents");
            self.error(diagnostic);
        }
        if let LocationKind::History { .. } = kind {
            return self.default(id, element);
        }
        if let Some(source) = element.attribute("src") {
            // The failure is recorded, and the rest of the state is still worth checking.
            let _ = self.import(id, element, source);
        }
        self.fill(id, element);
    }

    /// The drafts' `<state src="file#id">`, which takes its content from elsewhere.
    fn import(&mut self, state: StateId, element: &Element, source: &Attribute) -> Result<(), Reported> {
        let (reference, id) = source.value.split_once('#').unwrap_or((&source.value, ""));
        let path = self.files.locate(&element.path, reference, source.span, self.cx)?;
        let file = self.files.load(&path, source.span, self.cx)?;
        let root = self.files.parse(&path, file, self.cx)?;
        let content = if id.is_empty() { root } else { xml::fragment(root, id, source.span, self.cx)? };
        schema::check(&content, self.cx.diagnostics);
        self.files.open.push(path);
        self.fill(state, &content);
        self.files.open.pop();
        Ok(())
    }

    fn fill(&mut self, id: StateId, element: &Element) {
        self.files.depth += 1;
        if let Some(initial) = element.attribute("initial").or(element.attribute("initialstate")) {
            self.references.push((Referrer::Default(id), initial.value.clone(), initial.span));
        }
        for child in element.children.iter().filter(|child| child.foreign.is_none()) {
            match child.name.as_str() {
                "state" | "parallel" | "final" | "history" => self.state(child, id),
                "initial" => self.default(id, child),
                "transition" => self.transition(id, child),
                "onentry" => {
                    let actions = self.actions(&child.children);
                    self.chart.states[id].on_entry.push(actions);
                }
                "onexit" => {
                    let actions = self.actions(&child.children);
                    self.chart.states[id].on_exit.push(actions);
                }
                "script" => {
                    let script = self.action(child);
                    self.chart.sessions[self.session].scripts.extend(script);
                }
                "datamodel" => self.data(id, child),
                "donedata" => self.chart.states[id].done_data = self.payload(child),
                "invoke" => self.invoke(id, child),
                _ => {}
            }
        }
        self.files.depth -= 1;
        let last = self.chart.states.iter().next_back().map_or(id, |(last, _)| last);
        let state = &mut self.chart.states[id];
        state.last = last;
        state.kind = match (state.kind, state.children.is_empty()) {
            (LocationKind::Atomic, false) => LocationKind::Compound,
            (LocationKind::Parallel, true) => LocationKind::Atomic,
            (kind, _) => kind,
        };
        if let (true, Some(&history)) = (state.children.is_empty(), state.histories.first()) {
            let diagnostic = Diagnostic::error(codes::MISPLACED, "this history has no states to remember");
            self.error(diagnostic.label(self.chart.states[history].span, "its parent has no child state"));
        }
    }

    /// The transition of an `<initial>` or a `<history>`.
    fn default(&mut self, state: StateId, element: &Element) {
        for (index, transition) in element.children.iter().filter(|child| child.is("transition")).enumerate()
        {
            if index > 0 || transition.attribute("cond").is_some() {
                let message = format!("`<{}>` takes one transition, with no condition", element.name);
                self.error(Diagnostic::error(codes::MISPLACED, message).label(transition.span, "here"));
            } else if let Some(target) = self.required(transition, "target") {
                self.references.push((Referrer::Default(state), target.value.clone(), target.span));
                self.chart.states[state].default_actions = self.actions(&transition.children);
            }
        }
    }

    fn transition(&mut self, source: StateId, element: &Element) {
        let transition = Transition {
            span: element.span,
            source,
            descriptors: element
                .value("event")
                .unwrap_or("")
                .split_whitespace()
                .map(Descriptor::parse)
                .collect(),
            condition: self.expression(element, "cond"),
            targets: Vec::new(),
            internal: self.choice(element, "type", ["external", "internal"]),
            actions: self.actions(&element.children),
        };
        if let Some(target) = element.attribute("target") {
            let referrer = Referrer::Transition(next_id(&self.chart.transitions));
            self.references.push((referrer, target.value.clone(), target.span));
        }
        self.chart.transitions.alloc(transition);
    }

    fn resolve(&mut self) {
        for (referrer, names, span) in std::mem::take(&mut self.references) {
            let targets = self.targets(&names, span);
            match referrer {
                Referrer::Transition(transition) => self.chart.transitions[transition].targets = targets,
                Referrer::Default(state) => self.set_default(state, targets, span),
            }
        }
        let mut number = 0;
        for state in std::mem::take(&mut self.unnamed) {
            let taken = &self.chart.sessions[self.session].states;
            let mut names = std::iter::repeat_with(|| {
                number += 1;
                Rc::from(format!("{}_{number}", self.chart.states[state].name))
            });
            if let Some(name) = names.find(|name| !taken.contains_key(name)) {
                self.chart.states[state].name = name;
            }
        }
        self.complete_defaults(self.chart.sessions[self.session].root);
    }

    fn targets(&mut self, names: &str, span: Span) -> Vec<StateId> {
        let states = &self.chart.sessions[self.session].states;
        // Some editors allow spaces in an id.
        if let Some(&only) = states.get(names.trim()) {
            return vec![only];
        }
        let mut targets = Vec::new();
        for name in names.split_whitespace() {
            match states.get(name) {
                Some(&target) => targets.push(target),
                None => {
                    let mut diagnostic =
                        Diagnostic::error(codes::UNKNOWN_STATE, format!("no state is called `{name}`"))
                            .label(span, "here");
                    if self.cx.diagnostics.iter().len() < MAX_HINTED {
                        let own = self.chart.states.values().filter(|state| states.contains_key(&state.name));
                        diagnostic = diagnostic.suggest(name, own.map(|state| &state.name));
                    }
                    self.cx.diagnostics.push(diagnostic);
                }
            }
        }
        targets.sort();
        targets.dedup();
        let chart = &*self.chart;
        // A history stands for all that is inside its parent.
        let extent =
            |state: StateId| chart.states[state].parent.filter(|_| chart.is_history(state)).unwrap_or(state);
        let coexist = |a: StateId, b: StateId| {
            let nested = |outer, inner| chart.contains(extent(outer), inner);
            let common = chart.ancestors(a).find(|&common| chart.contains(common, b));
            match (nested(a, b), nested(b, a)) {
                (false, false) => common.is_some_and(|common| chart.is_parallel(common)),
                _ => !chart.is_history(a) && chart.contains(a, b),
            }
        };
        if let Some(pair) = targets.windows(2).find(|pair| !coexist(pair[0], pair[1])) {
            let [a, b] = [pair[0], pair[1]].map(|state| &chart.states[state].name);
            let diagnostic =
                Diagnostic::error(codes::BAD_TARGETS, format!("`{a}` and `{b}` cannot be entered together"))
                    .label(span, "here")
                    .hint("several targets must lie in different regions of a `<parallel>`");
            self.error(diagnostic);
        }
        targets
    }

    fn set_default(&mut self, state: StateId, targets: Vec<StateId>, span: Span) {
        let chart = &*self.chart;
        let is_history = chart.is_history(state);
        let owner = chart.states[state].parent.filter(|_| is_history).unwrap_or(state);
        let name = |state: StateId| &chart.states[state].name;
        let problem = targets.iter().find_map(|&target| {
            if target == owner || !chart.contains(owner, target) {
                Some(format!("`{}` is not inside `{}`", name(target), name(owner)))
            } else if is_history && chart.states[owner].histories.contains(&target) {
                Some(format!(
                    "the default of a history cannot be `{}`, a history of the same state",
                    name(target)
                ))
            } else if !chart.states[state].default.is_empty() && chart.states[state].default != targets {
                Some(format!("`{}` has two different initial states", name(state)))
            } else {
                None
            }
        });
        match problem {
            Some(message) => self.error(Diagnostic::error(codes::BAD_TARGETS, message).label(span, "here")),
            None => self.chart.states[state].default = targets,
        }
    }

    /// A state starts in its first child, and a history with no default starts as its parent does.
    fn complete_defaults(&mut self, id: StateId) {
        let state = &self.chart.states[id];
        let (children, histories) = (state.children.clone(), state.histories.clone());
        let natural =
            if self.chart.is_parallel(id) { &children[..] } else { &children[..children.len().min(1)] };
        if state.default.is_empty() {
            self.chart.states[id].default = natural.to_vec();
        }
        let initial = &self.chart.states[id].default;
        let fallback =
            if initial.iter().any(|target| histories.contains(target)) { natural } else { initial }.to_vec();
        for history in histories {
            if self.chart.states[history].default.is_empty() {
                self.chart.states[history].default = fallback.clone();
            }
        }
        children.into_iter().for_each(|child| self.complete_defaults(child));
    }
}
