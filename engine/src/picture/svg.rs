//! A graph laid out in layers, as SVG.

use std::collections::BTreeMap;

use datafusion::common::{Result, exec_err};
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::render::get_shape_size;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::drawing::{Drawing, printable};

/// A larger picture cannot be read, and the time of its layout grows steeply.
const MOST_NODES: usize = 150;
const MOST_EDGES: usize = 300;

pub(super) fn check_size(drawing: &Drawing) -> Result<()> {
    if drawing.nodes.len() > MOST_NODES || drawing.edges.len() > MOST_EDGES {
        return exec_err!(
            "the graph is past the limit of {MOST_NODES} nodes and {MOST_EDGES} edges for SVG. Copy it to a .dot \
             file, which Graphviz can draw, or select a part of it"
        );
    }
    Ok(())
}

pub(super) fn render(drawing: &Drawing) -> String {
    const ACROSS: Orientation = Orientation::LeftToRight;
    let (mut graph, mut svg) = (VisualGraph::new(ACROSS), SVGWriter::new());
    let node_style = StyleAttr::new(
        Color::new(0x2b6c_b0ff),
        1,
        Some(Color::new(0xebf4_ffff)),
        6,
        14,
    );
    let handles = BTreeMap::from_iter(drawing.nodes.iter().map(|node| {
        let shape = ShapeKind::new_box(&printable(node));
        let size = get_shape_size(ACROSS, &shape, node_style.font_size, false);
        // The library allows a full square for each character, and text is narrower.
        let size = Point::new(0.62 * size.x + 12.0, size.y + 4.0);
        (
            node,
            graph.add_node(Element::create(shape, node_style.clone(), ACROSS, size)),
        )
    }));
    for [from, to, label] in &drawing.edges {
        let mut arrow = Arrow::simple(&printable(label));
        arrow.look = StyleAttr::new(Color::new(0x7180_96ff), 1, None, 0, 12);
        graph.add_edge(arrow, handles[from], handles[to]);
    }
    if !handles.is_empty() {
        graph.do_it(false, false, false, &mut svg);
    }
    // Black text needs a background of its own on a dark page, and a curve must not be filled.
    let svg = svg
        .finalize()
        .replace("fill=\"transparent\"", "fill=\"none\"");
    svg.replacen(
        "<defs>",
        "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n<defs>",
        1,
    )
}
