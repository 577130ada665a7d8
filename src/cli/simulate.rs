//! `simulate`, from a list of events or at a prompt.

use std::io::{self, IsTerminal};

use super::arguments::Simulate;
use super::{Shell, terminal};
use crate::check::{ErrorState, Narrator, Status, Trace};
use crate::diagnostic::Reported;
use crate::ir::ErrorSite;
use crate::ir::interpret::Interpreter;
use crate::prepare;
use crate::report::{json, text};
use crate::simulate::{Halt, Simulation};

/// A run, and how it ended.
#[derive(Default)]
struct Played {
    trace: Trace,
    halt: Option<Halt>,
    offered: Vec<String>,
}

impl Shell<'_> {
    pub(super) fn simulate(&mut self, arguments: &Simulate) -> Result<Status, Reported> {
        let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
        if arguments.events.is_empty() && is_interactive && !arguments.common.json {
            return self.converse(arguments);
        }
        let Played { trace, halt, .. } = self.play(arguments, &arguments.events)?;
        let (mut errors, mut refusal) = (Vec::new(), None);
        match halt {
            Some(Halt::UnknownEvent(diagnostic)) => return Err(self.session.diagnostics.fail(diagnostic)),
            Some(Halt::Refused { event, offered }) => refusal = Some(refused(&event, &offered)),
            Some(Halt::Error(error)) => errors.push(error_state(error)),
            None => {}
        }
        let sources = &self.session.sources;
        if arguments.common.json {
            let mut object =
                serde_json::json!({ "steps": trace.steps.iter().map(json::step).collect::<Vec<_>>() });
            refusal.iter().for_each(|refusal| object["refused"] = refusal.as_str().into());
            errors.iter().for_each(|error| object["errors"] = vec![json::error(error, sources)].into());
            self.print_json(&object)?;
        } else {
            let errors = errors.iter().map(|error| text::error(error, sources, terminal::style()));
            let refusal = refusal.iter().map(|refusal| format!("{refusal}\n"));
            self.print(
                [text::table(&trace, "")].into_iter().chain(refusal).chain(errors).collect::<String>(),
            )?;
        }
        Ok(if refusal.is_some() { Status::Failure } else { Status::of_errors(&errors) })
    }

    /// The events shape the model, so it is read anew for each list of them.
    fn play(&mut self, arguments: &Simulate, events: &[String]) -> Result<Played, Reported> {
        let files = std::slice::from_ref(&arguments.file);
        let design = self.read(files, arguments.common.from, &arguments.shaping, Some(events.to_vec()))?;
        let model = prepare::one_machine(&design.model, &mut self.session.diagnostics)?;
        let interpreter = Interpreter::new(&model);
        let machine = interpreter.instance(model.sole_machine().ok_or(Reported)?, &[]);
        let mut simulation = match Simulation::start(&machine) {
            Ok(simulation) => simulation,
            Err(error) => return Ok(Played { halt: Some(Halt::Error(error)), ..Played::default() }),
        };
        let halt = events.iter().find_map(|event| simulation.send(event).err());
        let mut trace = Narrator::new(&interpreter, machine.machine(), &self.session.sources)
            .trace(&simulation.run(), None);
        if design.recording.is_some() {
            // A log's outputs only repeat its state, for CSP_M.
            trace.steps.iter_mut().for_each(|step| step.outputs.clear());
        }
        Ok(Played { trace, halt, offered: simulation.offered() })
    }

    fn converse(&mut self, arguments: &Simulate) -> Result<Status, Reported> {
        let mut events = Vec::new();
        loop {
            let Played { trace, halt, offered } = self.play(arguments, &events)?;
            let mut steps = trace.steps.iter().rev();
            let said = match halt {
                None => {
                    let changes = steps.next().map(|last| text::changes(last, steps.next()).join(", "));
                    changes.filter(|changes| !changes.is_empty()).unwrap_or("Nothing changes.".into())
                }
                Some(Halt::UnknownEvent(diagnostic)) => text::printable(&diagnostic.message),
                Some(Halt::Refused { event, offered }) => refused(&event, &offered),
                Some(Halt::Error(error)) => {
                    let errors = [error_state(error)];
                    self.print(text::error(&errors[0], &self.session.sources, terminal::style()))?;
                    return Ok(Status::of_errors(&errors));
                }
            };
            events.truncate(trace.steps.len().saturating_sub(1));
            if offered.is_empty() {
                return self.print(format!("{said}\nNo event can come next.\n"));
            }
            let menu: String = (1..)
                .zip(&offered)
                .map(|(n, event)| format!("{n:>3}  {}\n", text::printable(event)))
                .collect();
            self.print(format!("{said}\n{menu}A number or an event, or nothing to stop: "))?;
            let Some(typed) =
                io::stdin().lines().next().and_then(Result::ok).filter(|line| !line.trim().is_empty())
            else {
                return Ok(Status::Success);
            };
            let picked =
                typed.trim().parse::<usize>().ok().and_then(|number| offered.get(number.checked_sub(1)?));
            events.push(picked.map_or(typed.trim(), String::as_str).to_owned());
        }
    }
}

fn refused(event: &str, offered: &[String]) -> String {
    let offer = if offered.is_empty() { "nothing".to_owned() } else { offered.join(", ") };
    text::printable(&format!("`{event}` cannot happen here; the model offers {offer}"))
}

fn error_state(ErrorSite { kind, message, span }: ErrorSite) -> ErrorState {
    ErrorState { kind, message, span, is_certain: true, trace: None }
}
