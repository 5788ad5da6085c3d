//! `graph_reduction`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{OnCycle, Question};

use super::operator::prepare;
use super::parameters::EDGES;
use crate::help::Help;
use crate::options::choice;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_REDUCTION: TableFunction = TableFunction {
    help: Help {
        name: "graph_reduction",
        description: "Which dependencies need not be stated: from_node, to_node, and implied, which is \
            true if a longer path joins the same two nodes.",
        parameters: &[
            EDGES,
            Parameter::new(
                "on_cycle",
                Kind::Choice(&["error", "group"]),
                "'error' (the default) names a cycle, 'group' counts each cycle as one node.",
            ),
        ],
        required: 1,
        advice: &[(
            "has a cycle",
            ". Use on_cycle => 'group' to count each cycle as one node",
        )],
        example: "SELECT to_node FROM graph_reduction((VALUES (1, 2), (2, 3), (1, 3))) WHERE implied; -- 3",
    },
    prepare: |options| {
        let on_cycle = options.choice("on_cycle")?.unwrap_or_default();
        prepare(Question::Reduction(on_cycle), options)
    },
};

/// Each distinct edge, and whether a longer path implies it: `from_node`, `to_node`, `implied`.
pub fn graph_reduction(edges: DataFrame, on_cycle: OnCycle) -> Result<DataFrame> {
    GRAPH_REDUCTION.on_frames(edges, None, [("on_cycle", choice(on_cycle))])
}
