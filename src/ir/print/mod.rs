//! The model as text, for people: `--to ir`.

mod expr;
mod process;

use std::cell::RefCell;

use indexmap::IndexSet;
use pretty::{Arena, DocAllocator, DocBuilder};

use super::{Action, Claim, ExprId, Lifetime, LocalId, Machine, MarkKind, Model, Rule, ScopeId, Stmt};

const WIDTH: usize = 100;

type Doc<'a> = DocBuilder<'a, Arena<'a>>;

struct Printer<'a> {
    model: &'a Model,
    arena: &'a Arena<'a>,
    /// How many nodes each expression is printed with.
    sizes: RefCell<foldhash::HashMap<ExprId, usize>>,
    /// The expressions that are printed once, under a number.
    numbered: RefCell<IndexSet<ExprId>>,
}

impl Model {
    /// On one line.
    pub fn show_expr(&self, expr: ExprId) -> String {
        let arena = Arena::new();
        Printer::new(self, &arena).spelled_out(expr).pretty(usize::MAX / 2).to_string()
    }

    pub fn to_text(&self) -> String {
        let arena = Arena::new();
        let printer = Printer::new(self, &arena);
        let sections = [
            printer.declarations(),
            printer.machines(),
            printer.processes(),
            printer.claims(),
            printer.numbered_exprs(),
        ];
        let render = |doc: Doc<'_>| format!("{}\n", doc.pretty(WIDTH));
        let sections = sections.into_iter().filter(|section| !section.is_empty());
        sections
            .map(|section| section.into_iter().map(render).collect::<String>())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl<'a> Printer<'a> {
    fn new(model: &'a Model, arena: &'a Arena<'a>) -> Self {
        Printer { model, arena, sizes: RefCell::default(), numbered: RefCell::default() }
    }

    fn text(&self, text: impl Into<String>) -> Doc<'a> {
        self.arena.text(text.into())
    }

    /// Quoted unless it is one plain word.
    fn name(&self, name: &str) -> Doc<'a> {
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.'?!".contains(c));
        self.text(if is_plain { name.to_owned() } else { format!("{name:?}") })
    }

    fn list(&self, open: &'a str, items: impl IntoIterator<Item = Doc<'a>>, close: &'a str) -> Doc<'a> {
        self.arena
            .intersperse(items, self.text(",").append(self.arena.line()))
            .align()
            .group()
            .enclose(open, close)
    }

    fn defined(&self, head: Doc<'a>, body: Doc<'a>) -> Doc<'a> {
        head.append(" =").append(self.arena.line().append(body).nest(2).group())
    }

    fn block(&self, head: Doc<'a>, lines: impl IntoIterator<Item = Doc<'a>>) -> Doc<'a> {
        let lines = self.arena.concat(lines.into_iter().map(|line| self.arena.hardline().append(line)));
        head.append(" {").append(lines.nest(2)).append(self.arena.hardline()).append("}")
    }

    fn signature(&self, keyword: &str, name: &str, parameters: &[LocalId]) -> Doc<'a> {
        let head = self.text(format!("{keyword} ")).append(self.name(name));
        if parameters.is_empty() {
            return head;
        }
        head.append(self.list("(", parameters.iter().map(|&local| self.local(local)), ")"))
    }

    fn declarations(&self) -> Vec<Doc<'a>> {
        let model = self.model;
        let mut lines = vec![self.signature("model", &model.about.name, &[])];
        lines.extend(model.about.notes.iter().map(|note| self.text(format!("note {note:?}"))));
        for enumeration in model.enumerations.values() {
            let variants = enumeration.variants.iter().map(|variant| {
                let fields =
                    variant.fields.iter().map(|field| self.text(format!(".({})", model.show_type(field))));
                self.name(&variant.name).append(self.arena.concat(fields))
            });
            lines.push(
                self.defined(self.signature("enum", &enumeration.name, &[]), self.list("{", variants, "}")),
            );
        }
        for constant in model.constants.values() {
            lines.push(
                self.defined(self.signature("constant", &constant.name, &[]), self.expr(constant.value)),
            );
        }
        for table in model.tables.values() {
            let entries: Vec<String> = table.entries.iter().map(|entry| model.show(entry)).collect();
            let rows = entries.chunks(12).map(|row| self.text(row.join(", ")));
            lines.push(self.defined(self.signature("table", &table.name, &[]), self.list("[", rows, "]")));
        }
        for function in model.functions.values() {
            let head = self.signature("function", &function.name, &function.parameters);
            lines.push(self.defined(head, self.expr(function.body)));
        }
        for channel in model.channels.values() {
            let fields = channel.fields.iter().map(|&field| self.text(" . ").append(self.expr(field)));
            let head = self.signature(&format!("{:?}", channel.role).to_lowercase(), &channel.name, &[]);
            lines.push(head.append(self.arena.concat(fields)));
        }
        lines
    }

    fn machines(&self) -> Vec<Doc<'a>> {
        let procedures = self.model.procedures.values();
        let procedures = procedures
            .map(|p| self.block(self.signature("procedure", &p.name, &[]), self.statements(&p.body)));
        procedures.chain(self.model.machines.values().map(|machine| self.machine(machine))).collect()
    }

    fn machine(&self, machine: &Machine) -> Doc<'a> {
        let model = self.model;
        let mut by_scope = vec![Vec::new(); model.scopes.len()];
        for variable in machine.variables.iter().map(|&id| &model.variables[id]) {
            let keyword = match variable.lifetime {
                Lifetime::State => "variable",
                Lifetime::Step => "step variable",
                Lifetime::Rule => "rule variable",
            };
            let room = variable
                .room
                .as_ref()
                .map_or(String::new(), |room| format!(" within {}", model.show_type(room)));
            let rest =
                format!(": {}{room} = {}", model.show_type(&variable.ty), model.show(&variable.initial));
            by_scope[super::index_of(variable.scope)]
                .push(self.signature(keyword, &variable.name, &[]).append(rest));
        }
        let mut lines = self.scope_tree(by_scope);
        if !machine.start.clauses.is_empty() || !machine.start.body.is_empty() {
            lines.push(self.rule(self.text("start"), &machine.start));
        }
        lines.extend(
            machine.rules.iter().map(|rule| self.rule(self.signature("rule", &rule.name, &[]), rule)),
        );
        lines.extend(
            machine.settle.iter().map(|rule| self.rule(self.signature("settle", &rule.name, &[]), rule)),
        );
        lines.push(self.defined(self.text("finished"), self.expr(machine.finished)));
        self.block(self.signature("machine", &machine.name, &machine.parameters), lines)
    }

    /// Nests each scope's lines in its parent's, and leaves out the scopes that have none.
    fn scope_tree(&self, mut by_scope: Vec<Vec<Doc<'a>>>) -> Vec<Doc<'a>> {
        let mut inner: Vec<Vec<Doc<'a>>> = vec![Vec::new(); by_scope.len()];
        let mut gather = |inner: &mut [Vec<Doc<'a>>], id: ScopeId| {
            let mut lines = std::mem::take(&mut by_scope[super::index_of(id)]);
            lines.extend(inner[super::index_of(id)].drain(..).rev());
            lines
        };
        for (id, scope) in self.model.scopes.iter().rev() {
            let Some(parent) = scope.parent else { continue };
            let lines = gather(&mut inner, id);
            if !lines.is_empty() {
                inner[super::index_of(parent)]
                    .push(self.block(self.signature("scope", &scope.name, &[]), lines));
            }
        }
        gather(&mut inner, Model::ROOT)
    }

    fn rule(&self, head: Doc<'a>, rule: &Rule) -> Doc<'a> {
        let keyword = if rule.hidden { "hidden event " } else { "event " };
        let event = rule.event.iter().map(|action| self.text(keyword).append(self.action(action)));
        let clauses = rule.clauses.iter().map(|&clause| self.clause(clause, "when "));
        self.block(head, clauses.chain(event).chain(self.statements(&rule.body)))
    }

    fn action(&self, action: &Action) -> Doc<'a> {
        self.dotted(&self.model.channels[action.channel].name, &action.fields)
    }

    fn statements(&self, block: &[Stmt]) -> Vec<Doc<'a>> {
        let model = self.model;
        let statement = |stmt: &Stmt| match stmt {
            Stmt::Assign { updates, .. } => {
                let update = |&(id, value): &(super::VariableId, ExprId)| {
                    self.name(&model.variables[id].name).append(" := ").append(self.expr(value))
                };
                self.list("", updates.iter().map(update), "")
            }
            Stmt::Branch { arms, otherwise } => {
                let arms = arms.iter().map(|(when, arm)| (self.text("if ").append(self.expr(*when)), arm));
                let arms = arms.map(|(head, arm)| self.block(head, self.statements(arm)));
                let otherwise = (!otherwise.is_empty())
                    .then(|| self.block(self.text(" else"), self.statements(otherwise)));
                self.arena.intersperse(arms, " else ").append(otherwise)
            }
            Stmt::Choose(variable) => self.signature("choose", &model.variables[*variable].name, &[]),
            Stmt::Output(action) => self.text("output ").append(self.action(action)),
            Stmt::Fail(error) => self.error(*error),
            Stmt::Call(procedure) => self.signature("call", &model.procedures[*procedure].name, &[]),
            Stmt::Mark(mark) => {
                let mark = &model.marks[*mark];
                self.signature(
                    if matches!(mark.kind, MarkKind::Guess { .. }) { "guess" } else { "mark" },
                    &mark.label,
                    &[],
                )
            }
        };
        block.iter().map(statement).collect()
    }

    fn error(&self, error: super::ErrorId) -> Doc<'a> {
        let error = &self.model.errors[error];
        self.text(format!("{} {:?}", format!("{:?}", error.kind).to_lowercase(), error.message))
    }

    fn claims(&self) -> Vec<Doc<'a>> {
        let fairness =
            self.model.fairness.iter().map(|&condition| self.text("fairness ").append(self.expr(condition)));
        let properties = self.model.properties.iter().map(|property| match &property.claim {
            Claim::Temporal(claim) => self.temporal(&property.name, claim),
            Claim::Assertion(_) => self.signature("assert", &property.text, &[]),
        });
        fairness.chain(properties).collect()
    }
}
