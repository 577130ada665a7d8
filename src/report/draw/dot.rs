//! Writes Graphviz's DOT. A container is a cluster, and its arrows end at a hidden point inside it.

use super::caption::Caption;
use super::diagram::{Diagram, NodeId, Shape};
use super::svg::{INK, LINE, colours};

pub fn graph(diagram: &Diagram) -> String {
    let children = diagram.children();
    let mut text = format!(
        "digraph {} {{\n  graph [compound=true, fontname=Helvetica, fontsize=13, labeljust=l];\n  \
         node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=12, fontcolor=\"{INK}\"];\n  \
         edge [fontname=Helvetica, fontsize=11, color=\"{LINE}\"];\n",
        quoted(&Caption::new(&diagram.title, []))
    );
    children[diagram.nodes.len()].iter().for_each(|&id| node(diagram, &children, id, "  ", &mut text));
    for (&(from, to), labels) in &diagram.arrows {
        let mut attributes = vec![format!("label={}", quoted(&Caption::alternatives(labels)))];
        for (attribute, end, other) in [("ltail", from, to), ("lhead", to, from)] {
            if !children[end].is_empty() && !diagram.ancestry(other).any(|outer| outer == end) {
                attributes.push(format!("{attribute}=cluster{end}"));
            }
        }
        text += &format!("  n{from} -> n{to} [{}];\n", attributes.join(", "));
    }
    text + "}\n"
}

fn node(diagram: &Diagram, children: &[Vec<NodeId>], id: NodeId, indent: &str, text: &mut String) {
    let shape = diagram.nodes[id].shape;
    let (fill, border) = colours(diagram, id, !children[id].is_empty());
    let mut attributes =
        format!("label={}, fillcolor=\"{fill}\", color=\"{border}\"", quoted(&diagram.nodes[id].caption()));
    let dashed = if shape == Shape::Outside || diagram.is_region(id) { ",dashed" } else { "" };
    let style = format!(", style=\"rounded,filled{dashed}\"");
    if children[id].is_empty() {
        attributes += match shape {
            Shape::Start => ", shape=point, width=0.15",
            Shape::History { .. } => ", shape=circle, margin=0, width=0.4",
            Shape::Final => ", peripheries=2",
            _ if dashed.is_empty() => "",
            _ => &style,
        };
        *text += &format!("{indent}n{id} [{attributes}];\n");
        return;
    }
    *text += &format!("{indent}subgraph cluster{id} {{\n{indent}  graph [{attributes}{style}];\n");
    *text += &format!("{indent}  n{id} [shape=point, style=invis];\n");
    children[id].iter().for_each(|&child| node(diagram, children, child, &format!("{indent}  "), text));
    *text += &format!("{indent}}}\n");
}

/// Graphviz reads backslash escapes and HTML entities in a label.
fn quoted(caption: &Caption) -> String {
    let escape = |line: &str| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", caption.lines.iter().map(|(_, line)| escape(line)).collect::<Vec<_>>().join("\\n"))
}
