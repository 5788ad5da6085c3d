//! `graph_components`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{ComponentKind, Question};

use super::operator::prepare;
use super::parameters::EDGES;
use crate::help::Help;
use crate::options::choice;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_COMPONENTS: TableFunction = TableFunction {
    help: Help {
        name: "graph_components",
        description: "Which records belong together: node, and component, the smallest node of its \
            connected component.",
        parameters: &[
            EDGES,
            Parameter::new(
                "kind",
                Kind::Choice(&["weak", "strong"]),
                "'weak' (the default) ignores which way edges point. 'strong' needs a path each way.",
            ),
        ],
        required: 1,
        advice: &[],
        example: "SELECT component FROM graph_components((VALUES (2, 3), (1, 3), (8, 9))) WHERE node = 2; -- 1",
    },
    prepare: |options| {
        let kind = options.choice("kind")?.unwrap_or_default();
        prepare(Question::Components(kind), options)
    },
};

/// Each node with the smallest node of its component: `node`, `component`.
pub fn graph_components(edges: DataFrame, kind: ComponentKind) -> Result<DataFrame> {
    GRAPH_COMPONENTS.on_frames(edges, None, [("kind", choice(kind))])
}
