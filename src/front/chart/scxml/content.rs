//! Reads executable content, data and `<invoke>`.

use std::rc::Rc;

use super::Reader;
use super::xml::{self, Attribute, Element};
use crate::diagnostic::{Diagnostic, Reported};
use crate::front::chart::codes;
use crate::front::chart::script::Parser;
use crate::front::chart::script::ast::{Excerpt, Expression, Literal, Node, Statement};
use crate::front::chart::tree::{
    Action, ActionKind, Datum, Invoke, InvokeId, Parameter, Payload, Send, Service, SessionId, StateId,
};
use crate::front::syntax;
use crate::ir::index_of;

/// Elements that editors scatter through a chart, and that do nothing.
fn is_annotation(element: &Element) -> bool {
    let name = element.name.rsplit(':').next().unwrap_or("");
    ["editorinfo", "metadata", "layout", "documentation", "description"].contains(&name)
}

impl Reader<'_, '_> {
    fn parser(&mut self) -> Parser<'_> {
        let dialect = self.chart.sessions[self.session].dialect;
        Parser { dialect, vocabulary: &mut self.chart.vocabulary, diagnostics: self.cx.diagnostics }
    }

    pub(super) fn expression(&mut self, element: &Element, name: &str) -> Option<Node> {
        Some(self.parser().expression(element.attribute(name)?.code()))
    }

    pub(super) fn required<'e>(&mut self, element: &'e Element, name: &str) -> Option<&'e Attribute> {
        let attribute = element.attribute(name);
        if attribute.is_none() {
            let message = format!("this `<{}>` needs the attribute `{name}`", element.name);
            self.error(Diagnostic::error(codes::MISSING, message).label(element.span, "here"));
        }
        attribute
    }

    fn required_expression(&mut self, element: &Element, name: &str) -> Option<Node> {
        self.required(element, name)?;
        self.expression(element, name)
    }

    /// An attribute, or its twin that ends in `expr`.
    fn twin(&mut self, element: &Element, name: &str) -> Option<Node> {
        let computed = self.expression(element, &format!("{name}expr"));
        let Some(fixed) = element.attribute(name) else { return computed };
        if computed.is_some() {
            let message = format!("`<{}>` takes `{name}` or `{name}expr`, not both", element.name);
            self.error(Diagnostic::error(codes::BAD_VALUE, message).label(element.span, "here"));
        }
        self.chart.vocabulary.strings.insert(fixed.value.trim().into());
        Some(Node::text(fixed.value.trim(), fixed.span))
    }

    /// The text of the file that `src` names. One that cannot be had is the host's to supply.
    fn source(&mut self, element: &Element) -> Option<Result<Excerpt, Node>> {
        let source = element.attribute("src")?;
        let path = xml::local_path(&element.path, source.value.trim())
            .filter(|path| self.cx.loader.open(path).is_ok());
        let file = path.and_then(|path| self.files.load(&path, source.span, self.cx).ok());
        if file.is_none() {
            let message = format!("`{}` is not a local file that can be read", source.value);
            let diagnostic =
                Diagnostic::warning(codes::NOT_LOCAL, message).label(source.span, "its content is unknown");
            self.error(diagnostic.hint("save a copy beside the chart"));
        }
        Some(
            file.map(|file| xml::whole_file(file, self.cx))
                .ok_or(Node::new(source.code(), Expression::Unread)),
        )
    }

    /// The value of a `<data>`, an `<assign>` or a `<content>`.
    fn value(&mut self, element: &Element) -> Option<Node> {
        if let Some(expression) = self.expression(element, "expr") {
            return Some(expression);
        }
        let text = match self.source(element) {
            Some(Err(unknown)) => return Some(unknown),
            Some(Ok(text)) => Some(text),
            None => element.text.clone(),
        };
        let is_xml = text.as_ref().is_some_and(|text| text.text().trim_start().starts_with('<'));
        if is_xml || !element.children.iter().all(is_annotation) {
            return Some(Node::new(
                Excerpt::new("XML data", element.span),
                Expression::Literal(Literal::Other),
            ));
        }
        Some(self.parser().content(text?))
    }

    pub(super) fn data(&mut self, state: StateId, datamodel: &Element) {
        for element in datamodel.children.iter().filter(|child| child.is("data")) {
            let Some(id) = element.attribute("name").or_else(|| self.required(element, "id")) else {
                continue;
            };
            let id = element.attribute("id").unwrap_or(id);
            let datum =
                Datum { name: id.value.trim().into(), span: element.span, value: self.value(element) };
            self.chart.states[state].data.push(datum);
        }
    }

    pub(super) fn actions(&mut self, elements: &[Element]) -> Vec<Action> {
        elements.iter().filter_map(|element| self.action(element)).collect()
    }

    pub(super) fn action(&mut self, element: &Element) -> Option<Action> {
        let is_commons = element.foreign.as_ref().is_some_and(|uri| uri.contains("commons.apache.org"));
        let kind = match element.name.as_str() {
            _ if is_annotation(element) => return None,
            // Apache Commons' way to declare a variable.
            name if is_commons && name.ends_with(":var") => self.assign(element)?,
            name if element.foreign.is_some() => ActionKind::Custom(Excerpt::new(name, element.span)),
            "raise" => {
                let event: Rc<str> = self.required(element, "event")?.value.trim().into();
                self.chart.produced.insert((self.session, event.clone()));
                ActionKind::Raise(event)
            }
            "assign" => self.assign(element)?,
            "log" => ActionKind::Log(self.expression(element, "expr")?),
            "script" => ActionKind::Script(match self.source(element) {
                Some(Ok(text)) => self.parser().script(text),
                Some(Err(unknown)) => {
                    self.chart.vocabulary.has_unread_script = true;
                    vec![Statement::Unread(unknown.at)]
                }
                None => self.parser().script(element.text.clone()?),
            }),
            "if" => self.conditional(element),
            "foreach" => {
                let [array, item] = ["array", "item"].map(|name| self.required_expression(element, name));
                let (index, body) = (self.expression(element, "index"), self.actions(&element.children));
                ActionKind::Foreach { array: array?, item: item?, index, body }
            }
            "send" => ActionKind::Send(Box::new(self.send(element))),
            "cancel" => ActionKind::Cancel(
                self.twin(element, "sendid").or_else(|| self.required_expression(element, "sendid"))?,
            ),
            name => ActionKind::Custom(Excerpt::new(name, element.span)),
        };
        self.declare(&kind, element);
        Some(Action { span: element.span, kind })
    }

    /// The variables that scripts and loops declare belong to the session.
    fn declare(&mut self, action: &ActionKind, element: &Element) {
        let mut names = Vec::new();
        match action {
            ActionKind::Foreach { item, index, .. } => {
                names.extend(index.iter().chain([item]).filter_map(Node::as_name).cloned())
            }
            ActionKind::Script(statements) => statements.iter().for_each(|statement| match statement {
                Statement::Declare(_, list) => names.extend(list.iter().map(|(name, _)| name.clone())),
                other => other.hoist(&mut names),
            }),
            _ => {}
        }
        let root = self.chart.sessions[self.session].root;
        self.chart.states[root].data.extend(names.into_iter().map(|name| Datum {
            name,
            span: element.span,
            value: None,
        }));
    }

    fn assign(&mut self, element: &Element) -> Option<ActionKind> {
        let location =
            self.expression(element, "name").or_else(|| self.required_expression(element, "location"))?;
        let nothing =
            || Node::new(Excerpt::new("undefined", element.span), Expression::Name("undefined".into()));
        Some(ActionKind::Assign { location, value: self.value(element).unwrap_or_else(nothing) })
    }

    fn conditional(&mut self, element: &Element) -> ActionKind {
        let starts_arm = |child: &Element| child.is("elseif") || child.is("else");
        if let Some(beyond) =
            element.children.iter().filter(|child| starts_arm(child)).nth(syntax::MAX_NESTING)
        {
            self.error(syntax::too_deep(beyond.span).hint("each `<elseif>` counts as a level"));
        }
        let heads = std::iter::once(element).chain(element.children.iter().filter(|child| starts_arm(child)));
        let arms = heads.zip(element.children.split(starts_arm)).map(|(head, body)| {
            let condition = if head.is("else") { None } else { self.required_expression(head, "cond") };
            (condition, self.actions(body))
        });
        ActionKind::If(arms.collect())
    }

    fn send(&mut self, element: &Element) -> Send {
        let send = Send {
            event: self.twin(element, "event"),
            target: self.twin(element, "target"),
            processor: self.twin(element, "type").or_else(|| self.twin(element, "targettype")),
            delay: self.twin(element, "delay"),
            id: element.value("id").or(element.value("sendid")).map(Rc::from),
            id_location: self.expression(element, "idlocation"),
            payload: self.payload(element),
        };
        if send.target.is_none() && send.processor.is_none() {
            self.chart
                .produced
                .extend(send.event.as_ref().and_then(Node::as_text).map(|name| (self.session, name.clone())));
        }
        send
    }

    pub(super) fn payload(&mut self, element: &Element) -> Payload {
        let content = element.children.iter().find(|child| child.is("content"));
        Payload {
            parameters: self.parameters(element),
            content: content.and_then(|content| self.value(content)),
        }
    }

    fn parameters(&mut self, element: &Element) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        if let Some(list) = element.attribute("namelist") {
            for name in list.value.split_whitespace() {
                let value = self.parser().expression(Excerpt::new(name, list.span));
                parameters.push(Parameter { name: name.into(), value, is_location: true });
            }
        }
        for child in element.children.iter().filter(|child| child.is("param")) {
            let Some(name) = self.required(child, "name") else { continue };
            let computed = self.expression(child, "expr");
            let is_location = computed.is_none();
            let value = computed.or_else(|| self.expression(child, "location"));
            let value = value.unwrap_or_else(|| self.parser().expression(name.code()));
            parameters.push(Parameter { name: name.value.trim().into(), value, is_location });
        }
        parameters
    }

    pub(super) fn invoke(&mut self, state: StateId, element: &Element) {
        let parameters = self.parameters(element);
        let finalize = match element.children.iter().find(|child| child.is("finalize")) {
            Some(finalize) if finalize.children.is_empty() => self.copy_back(&parameters, finalize),
            Some(finalize) => self.actions(&finalize.children),
            None => Vec::new(),
        };
        let generated =
            || format!("{}.{}", self.chart.states[state].name, self.chart.invokes.len() + 1).into();
        let invoke = Invoke {
            span: element.span,
            state,
            id: element.value("id").map_or_else(generated, Rc::from),
            id_location: self.expression(element, "idlocation"),
            service: Service::Outside,
            parameters,
            autoforward: self.choice(element, "autoforward", ["false", "true"]),
            finalize,
        };
        let id = self.chart.invokes.alloc(invoke);
        self.chart.states[state].invokes.push(id);
        self.chart.invokes[id].service = self.service(id, element);
    }

    /// An empty `<finalize>` updates the locations that the child was given.
    fn copy_back(&mut self, parameters: &[Parameter], finalize: &Element) -> Vec<Action> {
        let update = |parameter: &Parameter| {
            let (name, location) = (&parameter.name, parameter.value.at.text());
            let text =
                format!("if (_event.data && {name:?} in _event.data) {location} = _event.data[{name:?}]");
            let script = self.parser().script(Excerpt::new(&text, finalize.span));
            Action { span: finalize.span, kind: ActionKind::Script(script) }
        };
        parameters.iter().filter(|parameter| parameter.is_location).map(update).collect()
    }

    fn service(&mut self, invoke: InvokeId, element: &Element) -> Service {
        let kind = element.value("type").or(element.value("targettype"));
        if kind.is_some_and(|kind| !kind.to_lowercase().contains("scxml")) {
            return Service::Outside;
        }
        let content = element.children.iter().find(|child| child.is("content"));
        let inline = content.and_then(|content| content.children.iter().find(|child| child.is("scxml")));
        let child = match (inline, self.twin(element, "src")) {
            (Some(inline), _) => self.child(invoke, element, inline).ok(),
            (None, Some(source)) => {
                let path = source.as_text().and_then(|reference| xml::local_path(&element.path, reference));
                match path.filter(|path| {
                    self.files.position_of(path).is_none() && self.cx.loader.open(path).is_ok()
                }) {
                    Some(path) => self.child_file(invoke, element, path).ok(),
                    None => None,
                }
            }
            (None, None) if content.is_none() && kind.is_none() => return Service::Outside,
            (None, None) => None,
        };
        child.map_or(Service::UnknownChart, Service::Chart)
    }

    fn child_file(
        &mut self,
        invoke: InvokeId,
        at: &Element,
        path: std::path::PathBuf,
    ) -> Result<SessionId, Reported> {
        let file = self.files.load(&path, at.span, self.cx)?;
        let root = self.files.parse(&path, file, self.cx)?;
        self.files.open.push(path);
        let session = self.child(invoke, at, &root);
        self.files.open.pop();
        session
    }

    fn child(&mut self, invoke: InvokeId, at: &Element, root: &Element) -> Result<SessionId, Reported> {
        let mut title = at.value("id").or(root.value("name")).unwrap_or("child").to_owned();
        if self.chart.sessions.values().any(|session| *self.chart.states[session.root].name == title) {
            title = format!("{title}_{}", index_of(invoke) + 1);
        }
        Reader::session(root, &title, Some(invoke), self.chart, self.files, self.cx)
    }
}
