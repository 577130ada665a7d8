//! A run of objects as a message sequence chart.
//!
//! Each step has a row, with a box on its object's lifeline. A message waits in a lane beside its
//! sender and crosses over in the row of the step that takes it, so one that overtakes another shows.

use std::collections::{BTreeMap, VecDeque};

use super::caption::Caption;
use super::layout::{PADDING, Point, Rect, Size};
use super::objects::Objects;
use super::svg::{self, LINE};
use crate::check::Trace;

const LANE_GAP: i32 = 9;
const MARGIN: i32 = 30;

/// A step in which an object applies a rule.
struct Application {
    step: usize,
    column: usize,
    caption: Caption,
}

/// The rows that send and that take a message. An initial one has no sender.
struct Message {
    sender: Option<usize>,
    taker: Option<usize>,
    /// The receiver's.
    column: usize,
    text: String,
}

pub fn sequence_chart(objects: &Objects<'_>, trace: &Trace) -> String {
    let model = objects.model;
    let names: Vec<&str> = objects.scopes().map(|scope| model.scopes[scope].name.as_str()).collect();
    let heads: Vec<Caption> = names.iter().map(|name| Caption::new(name, [])).collect();
    let (rows, messages) = follow(&names, trace);
    let (lanes, lane_counts) = assign_lanes(&rows, &messages, names.len());

    let mut widths: Vec<i32> = heads.iter().map(|head| head.width + 2 * PADDING).collect();
    rows.iter().for_each(|row| widths[row.column] = widths[row.column].max(row.caption.width + 2 * PADDING));
    let (mut lefts, mut width) = (Vec::new(), 0);
    for (column, count) in lane_counts.iter().enumerate() {
        lefts.push(width + MARGIN + count * LANE_GAP);
        width = lefts[column] + widths.get(column).unwrap_or(&0);
    }
    let frame = |column: usize, y, caption: &Caption| Rect {
        corner: Point { x: lefts[column], y },
        size: Size { width: widths[column], height: caption.height + 12 },
    };
    let mut height = heads.iter().map(|head| head.height).max().unwrap_or(0) + 44;
    let mut frames = Vec::new();
    for row in &rows {
        frames.push(frame(row.column, height, &row.caption));
        height += row.caption.height + 20;
    }
    height += MARGIN;

    let mut body = String::new();
    for (column, head) in heads.iter().enumerate() {
        let rect = frame(column, PADDING, head);
        body += &format!(
            "<path d=\"M{} {}V{}\" stroke=\"#c3cad6\" stroke-dasharray=\"4 4\"/>{}{}\n",
            rect.centre().x,
            rect.bottom(),
            height - PADDING,
            svg::rectangle(rect, 2, &format!("fill=\"#f6f8fb\" stroke=\"{LINE}\"")),
            svg::centred(head, rect)
        );
    }
    for (message, lane) in messages.iter().zip(lanes) {
        let lane = lane.map(|(gutter, index)| lefts[gutter] - MARGIN / 2 - LANE_GAP / 2 - index * LANE_GAP);
        let [sender, taker] = [message.sender, message.taker].map(|row| row.map(|row| frames[row]));
        let part = message
            .taker
            .map_or(String::new(), |row| format!(" data-part=\"{}\"", svg::step_part(rows[row].step)));
        let line = line(sender.zip(lane), taker, height - PADDING);
        body +=
            &format!("<g class=\"arrow\"{part}><title>{}</title>{line}</g>\n", svg::escape(&message.text));
    }
    let (fill, stroke) = svg::PLAIN_COLOURS;
    for (row, &rect) in rows.iter().zip(&frames) {
        let frame = svg::rectangle(rect, 8, &format!("fill=\"{fill}\" stroke=\"{stroke}\""));
        body += &format!(
            "<g class=\"node\" data-part=\"{}\">{frame}{}</g>\n",
            svg::step_part(row.step),
            svg::centred(&row.caption, rect)
        );
    }
    svg::document(&model.about.name, Size { width, height }, &body)
}

/// A run shows a message as `receiver.Name(arguments)`. Of equal messages, the oldest is the one taken.
fn follow(names: &[&str], trace: &Trace) -> (Vec<Application>, Vec<Message>) {
    let columns: BTreeMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let message = |sender, shown: &str| {
        let (receiver, text) = shown.split_once('.')?;
        Some(Message { sender, taker: None, column: *columns.get(receiver)?, text: text.into() })
    };
    let (mut rows, mut messages) = (Vec::new(), Vec::new());
    let mut pending = BTreeMap::<&str, VecDeque<usize>>::new();
    for (index, step) in trace.steps.iter().enumerate() {
        let row = step.consumed.as_ref().and_then(|consumed| {
            // An event is `object.Rule`, and then the message's arguments again.
            let mut event = step.event.as_ref()?.split('.');
            let (object, rule) = (event.next()?, event.next()?);
            let consumed = format!("{object}.{consumed}");
            let Message { taker, column, text, .. } =
                match pending.get_mut(&*consumed).and_then(VecDeque::pop_front) {
                    Some(waiting) => &mut messages[waiting],
                    None => messages.push_mut(message(None, &consumed)?),
                };
            *taker = Some(rows.len());
            let caption = Caption::new(&format!("{index}. {object}.{rule}"), [&*text]);
            rows.push(Application { step: index, column: *column, caption });
            Some(rows.len() - 1)
        });
        for (output, sent) in step.outputs.iter().filter_map(|output| Some((output, message(row, output)?))) {
            pending.entry(output).or_default().push_back(messages.len());
            messages.push(sent);
        }
    }
    (rows, messages)
}

/// The gutter and the lane of each message that a step sends, and the number of lanes in each gutter.
/// A gutter has the number of the column on its right.
fn assign_lanes(
    rows: &[Application],
    messages: &[Message],
    columns: usize,
) -> (Vec<Option<(usize, i32)>>, Vec<i32>) {
    let mut busy_until = vec![Vec::new(); columns + 1];
    let assign = |message: &Message| {
        let sender = message.sender?;
        let gutter = rows[sender].column + usize::from(message.column >= rows[sender].column);
        let lanes = &mut busy_until[gutter];
        let free = lanes.iter().position(|&until| until < sender).unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(free + 1), 0);
        lanes[free] = message.taker.unwrap_or(usize::MAX);
        Some((gutter, free as i32))
    };
    (messages.iter().map(assign).collect(), busy_until.iter().map(|lanes| lanes.len() as i32).collect())
}

/// A message that is never taken runs on, dashed, to the foot of the chart.
fn line(sender: Option<(Rect, i32)>, taker: Option<Rect>, foot: i32) -> String {
    let facing = |rect: Rect, x: i32| if x < rect.corner.x { rect.corner.x } else { rect.right() };
    let start =
        sender.map(|(rect, lane)| (format!("M{} {}H{lane}", facing(rect, lane), rect.centre().y + 8), lane));
    match (start, taker) {
        (Some((path, lane)), Some(rect)) => {
            let tip = Point { x: facing(rect, lane), y: rect.centre().y - 8 };
            svg::arrow(&format!("{path}V{}", tip.y), tip, Point { x: (tip.x - lane).signum(), y: 0 })
        }
        (Some((path, _)), None) => {
            format!("<path d=\"{path}V{foot}\" fill=\"none\" stroke=\"{LINE}\" stroke-dasharray=\"2 3\"/>")
        }
        (None, Some(rect)) => {
            let tip = Point { x: rect.corner.x, y: rect.centre().y - 8 };
            let dot = format!("<circle cx=\"{}\" cy=\"{}\" r=\"3\"/>", tip.x - 14, tip.y);
            svg::arrow(&format!("M{} {}", tip.x - 14, tip.y), tip, Point { x: 1, y: 0 }) + &dot
        }
        (None, None) => String::new(),
    }
}
