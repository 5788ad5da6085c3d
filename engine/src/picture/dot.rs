//! A graph in Graphviz's language.

use super::drawing::{Drawing, printable};

pub(super) fn render(drawing: &Drawing) -> String {
    let nodes = drawing
        .nodes
        .iter()
        .map(|node| format!("  {};\n", quoted(node)));
    let edges = drawing
        .edges
        .iter()
        .map(|[from, to, label]| match label.as_str() {
            "" => format!("  {} -> {};\n", quoted(from), quoted(to)),
            label => format!(
                "  {} -> {} [label={}];\n",
                quoted(from),
                quoted(to),
                quoted(label)
            ),
        });
    format!("digraph {{\n{}}}\n", String::from_iter(nodes.chain(edges)))
}

/// Graphviz reads backslash escapes and HTML entities in a label, so both are escaped.
fn quoted(text: &str) -> String {
    let text = printable(text)
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;");
    format!("\"{}\"", text.replace('\n', r"\n"))
}
