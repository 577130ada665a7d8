//! Writes SVG. Looks are plain attributes, which every viewer knows; classes let a page restyle them.

use super::caption::{Caption, FONT_FAMILY, Font};
use super::diagram::{Diagram, NodeId, Shape};
use super::layout::{LOOP_REACH, Layout, PADDING, Point, Rect, Route, Size, heading_height};
use crate::report::text::printable;

pub const INK: &str = "#1f2937";
pub const LINE: &str = "#566173";
pub const PLAIN_COLOURS: (&str, &str) = ("#e6effc", "#41669e");

const HEAD_LENGTH: i32 = 8;

/// Users' text as the content or an attribute of an XML or HTML element.
pub fn escape(text: &str) -> String {
    let visible = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(visible).into_owned()
}

/// What a page's script knows a node by.
pub fn node_part(node: NodeId) -> String {
    format!("n{node}")
}

pub fn arrow_part(arrow: usize) -> String {
    format!("a{arrow}")
}

/// A step of a sequence chart, with the message that it takes.
pub fn step_part(step: usize) -> String {
    format!("s{step}")
}

/// The colours inside a node and of its border.
pub fn colours(diagram: &Diagram, node: NodeId, is_container: bool) -> (&'static str, &'static str) {
    match diagram.nodes[node].shape {
        Shape::Start => (INK, INK),
        Shape::Trouble => ("#fdecec", "#c0362c"),
        Shape::Outside => ("#ffffff", "#9aa3b1"),
        Shape::History { .. } => ("#ffffff", LINE),
        _ if is_container && diagram.ancestry(node).count() % 2 == 1 => ("#f6f8fb", "#7d8aa0"),
        _ if is_container => ("#ffffff", "#7d8aa0"),
        Shape::Plain | Shape::Final | Shape::Parallel => PLAIN_COLOURS,
    }
}

pub fn document(title: &str, Size { width, height }: Size, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"{FONT_FAMILY}\" fill=\"{INK}\" role=\"img\" aria-label=\"{}\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{body}</svg>\n",
        escape(title)
    )
}

pub fn picture(diagram: &Diagram, layout: &Layout) -> String {
    let children = diagram.children();
    let mut body = String::new();
    body.extend(
        layout.nodes.iter().enumerate().map(|(id, &rect)| node(diagram, id, rect, !children[id].is_empty())),
    );
    for (index, ((&(from, _), labels), route)) in diagram.arrows.iter().zip(&layout.routes).enumerate() {
        let line = if route.points.is_empty() { self_loop(layout.nodes[from]) } else { line(route) };
        let label = route.label.map_or(String::new(), |rect| label(&Caption::alternatives(labels), rect));
        body += &format!(
            "<g class=\"arrow\" data-part=\"{}\">{}{line}{label}</g>\n",
            arrow_part(index),
            tooltip(labels)
        );
    }
    document(&diagram.title, layout.size, &body)
}

/// The whole text, of which a caption may show only a part.
fn tooltip<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let lines: Vec<String> =
        lines.into_iter().filter(|line| !line.is_empty()).map(|line| escape(line)).collect();
    if lines.is_empty() { String::new() } else { format!("<title>{}</title>", lines.join("&#10;")) }
}

pub fn rectangle(
    Rect { corner: Point { x, y }, size: Size { width, height } }: Rect,
    radius: i32,
    looks: &str,
) -> String {
    format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\" {looks}/>")
}

fn node(diagram: &Diagram, id: NodeId, rect: Rect, is_container: bool) -> String {
    let node = &diagram.nodes[id];
    let (caption, (fill, stroke)) = (node.caption(), colours(diagram, id, is_container));
    let is_dashed = node.shape == Shape::Outside || diagram.is_region(id);
    let dashes = if is_dashed { " stroke-dasharray=\"6 3\"" } else { "" };
    let radius =
        if matches!(node.shape, Shape::Start | Shape::History { .. }) { rect.size.height / 2 } else { 8 };
    let mut body =
        rectangle(rect, radius, &format!("fill=\"{fill}\" stroke=\"{stroke}\" stroke-width=\"1.2\"{dashes}"));
    let Rect { corner: Point { x, y }, size } = rect;
    if node.shape == Shape::Final {
        let size = Size { width: size.width - 6, height: size.height - 6 };
        body += &rectangle(
            Rect { corner: Point { x: x + 3, y: y + 3 }, size },
            5,
            &format!("fill=\"none\" stroke=\"{stroke}\""),
        );
    }
    if is_container {
        let rule = y + heading_height(&caption);
        body += &format!(
            "<path d=\"M{x} {rule}H{}\" stroke=\"{stroke}\" stroke-opacity=\"0.35\"/>",
            rect.right()
        );
        body += &text(&caption, Point { x: x + PADDING, y: y + 5 }, "start");
    } else if node.details.len() > 1 {
        body += &text(&caption, Point { x: x + PADDING, y: rect.centre().y - caption.height / 2 }, "start");
    } else {
        body += &centred(&caption, rect);
    }
    let tooltip = tooltip([&node.name].into_iter().chain(&node.details));
    let class = if is_container { "node container" } else { "node" };
    format!("<g class=\"{class}\" data-part=\"{}\">{tooltip}{body}</g>\n", node_part(id))
}

pub fn centred(caption: &Caption, rect: Rect) -> String {
    text(caption, Point { y: rect.centre().y - caption.height / 2, ..rect.centre() }, "middle")
}

pub fn text(caption: &Caption, Point { x, mut y }: Point, anchor: &str) -> String {
    let line = |(font, line): &(Font, String)| {
        y += font.line_height();
        let weight = if *font == Font::Name { " font-weight=\"bold\"" } else { "" };
        let (baseline, size) = (y - 4, font.size());
        format!(
            "<text x=\"{x}\" y=\"{baseline}\" font-size=\"{size}\"{weight} text-anchor=\"{anchor}\">{}</text>",
            escape(line)
        )
    };
    caption.lines.iter().map(line).collect()
}

pub fn label(caption: &Caption, rect: Rect) -> String {
    rectangle(rect, 4, "fill=\"#ffffff\" stroke=\"#dde2ea\"") + &centred(caption, rect)
}

/// A line, and a head at `tip` that points in a direction, given as a unit step.
pub fn arrow(path: &str, tip: Point, direction: Point) -> String {
    let (back_x, back_y) = (tip.x - HEAD_LENGTH * direction.x, tip.y - HEAD_LENGTH * direction.y);
    let (wing_x, wing_y) = (4 * direction.y, 4 * direction.x);
    format!(
        "<path class=\"line\" d=\"{path}L{back_x} {back_y}\" fill=\"none\" stroke=\"{LINE}\" stroke-width=\"1.2\"/>\
         <path class=\"head\" d=\"M{} {}L{} {}L{} {}Z\" fill=\"{LINE}\"/>",
        tip.x,
        tip.y,
        back_x + wing_x,
        back_y + wing_y,
        back_x - wing_x,
        back_y - wing_y,
    )
}

fn line(route: &Route) -> String {
    let [first, .., last] = route.points[..] else { return String::new() };
    let mut path = format!("M{} {}", first.x, first.y);
    for pair in route.points.windows(2).filter(|pair| pair[0].x != pair[1].x) {
        let (from, to, middle) = (pair[0], pair[1], pair[0].y.midpoint(pair[1].y));
        path += &format!("L{0} {1}C{0} {middle} {2} {middle} {2} {3}", from.x, from.y, to.x, to.y);
    }
    arrow(&path, last, Point { x: 0, y: (last.y - first.y).signum() })
}

fn self_loop(node: Rect) -> String {
    let (x, upper, lower) = (node.right(), node.centre().y - 7, node.centre().y + 7);
    let (near, far) = (x + HEAD_LENGTH + 2, x + LOOP_REACH);
    let path = format!("M{x} {upper}L{near} {upper}C{far} {upper} {far} {lower} {near} {lower}");
    arrow(&path, Point { x, y: lower }, Point { x: -1, y: 0 })
}
