//! XES, the event logs of process mining. A trace is a run, and its attributes start with `case:`.

use std::error::Error;
use std::io::{BufRead, Take};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::{Columns, Reader, Row};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::MAX_NESTING;
use crate::front::traces::codes;
use crate::front::traces::input::{Failure, Input, MAX_RECORD_BYTES, Remark};

const TRACE_NAME: &str = "case:concept:name";

/// What an open element is.
enum Element {
    Log,
    Trace,
    Event,
    /// An attribute of a trace or an event, with its column's name. Nested ones are joined by dots.
    Attribute(String),
    Other,
}

pub struct Xes {
    xml: quick_xml::Reader<Take<Input>>,
    buffer: Vec<u8>,
    broken: bool,
    log: Log,
}

#[derive(Default)]
struct Log {
    columns: Columns,
    open: Vec<Element>,
    traces: u64,
    trace_attributes: Vec<(String, String)>,
    trace_has_events: bool,
    in_event: bool,
}

impl Xes {
    pub fn new(input: Input) -> Xes {
        let mut xml = quick_xml::Reader::from_reader(std::io::Read::take(input, 0));
        xml.config_mut().expand_empty_elements = true;
        Xes { xml, buffer: Vec::new(), broken: false, log: Log::default() }
    }

    fn next_event(&mut self, row: &mut Row) -> Result<bool, Failure> {
        loop {
            self.buffer.clear();
            self.xml.get_mut().set_limit(MAX_RECORD_BYTES as u64);
            self.xml.get_mut().fill_buf()?;
            let line = self.xml.get_ref().get_ref().line();
            match self
                .xml
                .read_event_into(&mut self.buffer)
                .map_err(|error| malformed(line, root_cause(&error)))?
            {
                Event::Start(tag) => self.log.start(&tag, line, row)?,
                Event::End(_) => {
                    if let Some(Element::Event) = self.log.open.pop() {
                        self.log.finish_event(row)?;
                        return Ok(true);
                    }
                }
                Event::Eof if self.log.open.is_empty() => return Ok(false),
                Event::Eof => return Err(malformed(line, "the file ends before `</log>`").into()),
                _ => {}
            }
        }
    }
}

impl Log {
    fn start(&mut self, tag: &BytesStart<'_>, line: u64, row: &mut Row) -> Result<(), Box<Remark>> {
        if self.open.len() == MAX_NESTING {
            return Err(malformed(line, format!("elements nest more than {MAX_NESTING} deep")));
        }
        let element = match (self.open.last(), tag.local_name().into_inner()) {
            (None, "log") => Element::Log,
            (None, other) => return Err(malformed(line, format!("expected `<log>`, not `<{other}>`"))),
            (Some(Element::Log), "trace") => {
                self.traces += 1;
                self.trace_attributes.clear();
                self.trace_has_events = false;
                Element::Trace
            }
            (Some(Element::Trace), "event") => {
                row.clear();
                (row.line, row.section) = (line, self.traces);
                (self.in_event, self.trace_has_events) = (true, true);
                Element::Event
            }
            (Some(Element::Log), "event") => return Err(malformed(line, "this event is in no `<trace>`")),
            (Some(Element::Trace), _) => self.attribute("case:", tag, line, row)?,
            (Some(Element::Event), _) => self.attribute("", tag, line, row)?,
            (Some(Element::Attribute(name)), "values") => Element::Attribute(name.clone()),
            (Some(Element::Attribute(name)), _) => self.attribute(&format!("{name}."), tag, line, row)?,
            (Some(Element::Log | Element::Other), _) => Element::Other,
        };
        self.open.push(element);
        Ok(())
    }

    fn attribute(
        &mut self,
        prefix: &str,
        tag: &BytesStart<'_>,
        line: u64,
        row: &mut Row,
    ) -> Result<Element, Box<Remark>> {
        let get = |name| match tag.try_get_attribute(name).map_err(|error| malformed(line, error))? {
            Some(found) => found
                .normalized_value(XmlVersion::Implicit1_0)
                .map(Some)
                .map_err(|error| malformed(line, error)),
            None => Ok(None),
        };
        let key = get("key")?.ok_or_else(|| malformed(line, "this attribute has no `key`"))?;
        let name = format!("{prefix}{key}");
        match get("value")? {
            Some(value) if self.in_event => self.add(&name, &value, row)?,
            Some(_) if self.trace_has_events => {
                return Err(malformed(line, "a trace's attributes must come before its events"));
            }
            Some(value) => self.trace_attributes.push((name.clone(), value.into_owned())),
            None => {}
        }
        Ok(Element::Attribute(name))
    }

    /// The items of a list share a key, and are numbered from the second on.
    fn add(&mut self, name: &str, value: &str, row: &mut Row) -> Result<(), Box<Remark>> {
        let mut column = super::column(&mut self.columns, name, row.line)?;
        let mut item = 1;
        while !row.cell(column).is_empty() {
            item += 1;
            column = super::column(&mut self.columns, &format!("{name}.{item}"), row.line)?;
        }
        row.set(column, value.as_bytes());
        Ok(())
    }

    fn finish_event(&mut self, row: &mut Row) -> Result<(), Box<Remark>> {
        self.in_event = false;
        let name = super::column(&mut self.columns, TRACE_NAME, row.line)?;
        row.set(name, self.traces.to_string().as_bytes());
        for (name, value) in &self.trace_attributes {
            row.set(super::column(&mut self.columns, name, row.line)?, value.as_bytes());
        }
        Ok(())
    }
}

fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e dyn Error {
    error.source().map_or(error, root_cause)
}

fn malformed(line: u64, reason: impl std::fmt::Display) -> Box<Remark> {
    Remark::at(line, Diagnostic::error(codes::MALFORMED, format!("this is not valid XES: {reason}")))
}

impl Reader for Xes {
    fn next(&mut self, row: &mut Row) -> Result<bool, Failure> {
        if self.broken {
            return Ok(false);
        }
        self.next_event(row).inspect_err(|_| self.broken = true)
    }

    fn columns(&self) -> &Columns {
        &self.log.columns
    }
}
