//! The atoms that are not about data: `In(…)`, `event(…)`, `end` and `deadlock`.

use super::codes;
use super::resolver::{Resolved, Resolver};
use super::term::Truth;
use super::token::{unquote, unquoted};
use super::tree::{Kind, Node};
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::{Environment, Interpreter};
use crate::ir::{ChannelId, Expr, ExprId, Probe, Value};

/// Splits at each dot outside brackets and quotes.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, character) in unquoted(text) {
        match character {
            '(' | '{' | '[' | '<' => depth += 1,
            ')' | '}' | ']' | '>' => depth = depth.saturating_sub(1),
            '.' if depth == 0 => pieces.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    pieces.push(&text[start..]);
    pieces
}

fn joined(pieces: &[&str]) -> String {
    pieces.iter().map(|piece| unquote(piece.trim())).collect::<Vec<_>>().join(".")
}

impl<'a> Resolver<'a> {
    pub fn location(&mut self, node: &Node, name: &str) -> Resolved<Truth> {
        let Some(locations) = self.names.locations.get(name) else {
            let diagnostic =
                self.error(codes::UNKNOWN_NAME, node.span, format!("the model has no state `{name}`"));
            return self.fail(if self.names.locations.is_empty() {
                diagnostic.hint("only statecharts have states that `In` can name")
            } else {
                diagnostic.suggest(name, self.names.locations.keys())
            });
        };
        let active = self.model.exprs.any(locations.iter().map(|&it| self.model.locations[it].active));
        Ok(Truth::exact(self.timed(active)))
    }

    /// `end` or `deadlock`, if the node is one of these words.
    pub fn run_word(&mut self, node: &Node) -> Resolved<Option<Truth>> {
        let (word, probe) = match &node.kind {
            Kind::Name(word) if word == "end" => (word, Probe::End),
            Kind::Name(word) if word == "deadlock" => (word, Probe::Deadlock),
            _ => return Ok(None),
        };
        if self.names.is_variable(word) {
            let warning = Diagnostic::warning(codes::SHADOWED, format!("`{word}` here is not the variable"));
            let hint = format!("write `\"{word}\"` for the variable");
            self.diagnostics.push(warning.label(node.span, "no step is possible").hint(hint));
        }
        self.of_the_present(node, [probe]).map(Some)
    }

    fn of_the_present(&mut self, node: &Node, probes: impl IntoIterator<Item = Probe>) -> Resolved<Truth> {
        if self.in_previous {
            let diagnostic =
                self.error(codes::TYPE, node.span, "`prev` applies only to variables and `In(…)`");
            return self
                .fail(diagnostic.hint("look forwards instead: `p -> X q` says what `prev(p) -> q` would"));
        }
        let probes: Vec<_> =
            probes.into_iter().map(|probe| self.model.exprs.add(Expr::Probe(probe))).collect();
        Ok(Truth::exact(self.model.exprs.any(probes)))
    }

    /// The longest run of pieces that names a channel does so; the rest are its first fields.
    pub fn event(&mut self, node: &Node, text: &str) -> Resolved<Truth> {
        let text = unquote(text);
        let pieces = if self.names.channels.contains_key(&text) { vec![&text[..]] } else { pieces(&text) };
        let named = |length: usize| Some((self.names.channels.get(&joined(&pieces[..length]))?, length));
        let whole = self.names.channels.get(&text).map(|channels| (channels, pieces.len()));
        let Some((channels, length)) = whole.or_else(|| (1..=pieces.len()).rev().find_map(named)) else {
            let diagnostic =
                self.error(codes::UNKNOWN_NAME, node.span, format!("the model has no event `{text}`"));
            return self.fail(if self.names.channels.is_empty() {
                diagnostic.hint("its steps have no events; compare a variable instead")
            } else {
                diagnostic.suggest(&text, self.names.channels.keys())
            });
        };
        let readings =
            channels.iter().map(|&channel| self.occurrence(node, &text, channel, &pieces[length..]));
        let readings: Vec<_> = readings.collect();
        if let Some(Err(diagnostic)) = readings.first().filter(|_| readings.iter().all(Result::is_err)) {
            return self.fail(diagnostic.clone());
        }
        self.of_the_present(node, readings.into_iter().flatten())
    }

    fn occurrence(
        &self,
        node: &Node,
        text: &str,
        channel: ChannelId,
        mut rest: &[&str],
    ) -> Result<Probe, Diagnostic> {
        let (name, sets) = (&self.model.channels[channel].name, &self.model.channels[channel].fields);
        let mut fields = Vec::new();
        while let Some(piece) = rest.first() {
            let Some(&set) = sets.get(fields.len()) else {
                let message = format!("the model has no event `{text}`");
                let hint = format!(
                    "`{name}` carries {} value{}",
                    sets.len(),
                    if sets.len() == 1 { "" } else { "s" }
                );
                return Err(self.error(codes::UNKNOWN_NAME, node.span, message).hint(hint));
            };
            let (value, length) = self.field(set, rest).map_err(|choices| {
                let message = format!("`{name}` never carries `{}` there", piece.trim());
                self.error(codes::UNKNOWN_NAME, node.span, message).suggest(piece.trim(), choices)
            })?;
            fields.push(value);
            rest = &rest[length..];
        }
        Ok(Probe::Occurred { channel, fields })
    }

    /// The member of the set that the first pieces spell, and how many they are; or else all its members.
    fn field(&self, set: ExprId, pieces: &[&str]) -> Result<(Value, usize), Vec<String>> {
        let interpreter = Interpreter::new(self.model);
        let first = joined(&pieces[..1]);
        let constant = || self.evaluate(self.model.constants[self.constant_named(&first)?].value);
        let number = first.trim_matches(['(', ')']).parse().ok().map(Value::Int);
        let is_member =
            |value: &Value| interpreter.contains(set, &[value], &mut Environment::default()) == Ok(true);
        if let Some(value) = number.or_else(constant).filter(is_member) {
            return Ok((value, 1));
        }
        let members = interpreter.draws(set, &mut Environment::default()).unwrap_or_default();
        let shown: Vec<_> = members.iter().map(|member| self.model.show(member)).collect();
        let spells = |shown: &str, length: usize| {
            let compact = |text: &str| text.split_whitespace().collect::<String>();
            pieces.get(..length).is_some_and(|pieces| compact(&joined(pieces)) == compact(shown))
        };
        let mut lengths = shown.iter().map(|shown| (shown, self::pieces(shown).len())).zip(members);
        match lengths.find(|((shown, length), _)| spells(shown, *length)) {
            Some(((_, length), member)) => Ok((member, length)),
            None => Err(shown),
        }
    }
}
