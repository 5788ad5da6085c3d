//! `graph_toposort`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{Question, ToposortOptions};

use super::operator::prepare;
use super::parameters::{EDGES, ONE_DIRECTION, SOURCES};
use crate::help::Help;
use crate::options::choice;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_TOPOSORT: TableFunction = TableFunction {
    help: Help {
        name: "graph_toposort",
        description: "A topological order, level by level and ascending within a level: node, idx \
            (0-based), level, component. From sorts first, so a build order takes (dependency, \
            dependant). With sources, sorts only them and what they reach.",
        parameters: &[
            EDGES,
            SOURCES,
            Parameter::new(
                "on_cycle",
                Kind::Choice(&["error", "skip", "group"]),
                "'error' (the default) names a cycle, 'skip' leaves out cycles and what follows \
                 them, 'group' sorts each cycle as one node.",
            ),
            Parameter::new(
                "style",
                Kind::Choice(&["plain", "paddle"]),
                "'plain' (the default), or 'paddle' for PaddlePaddle's sort.",
            ),
            ONE_DIRECTION,
        ],
        required: 1,
        advice: &[(
            "has a cycle",
            ". Use on_cycle => 'group' to sort each cycle as one node, on_cycle => 'skip' to leave \
             out cycles and all that follows them, or graph_cycles to list them",
        )],
        example: "SELECT node FROM graph_toposort((SELECT 'libc', 'git')) WHERE idx = 0; -- libc",
    },
    prepare: |options| {
        let mut sort = ToposortOptions::default();
        sort.on_cycle = options.choice("on_cycle")?;
        sort.style = options.choice("style")?.unwrap_or_default();
        sort.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Question::Toposort(sort), options)
    },
};

/// A topological order of all nodes, or of `sources` and what they reach: `node`, `idx`, `level`,
/// `component`.
pub fn graph_toposort(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: ToposortOptions,
) -> Result<DataFrame> {
    GRAPH_TOPOSORT.on_frames(
        edges,
        sources,
        [
            ("on_cycle", options.on_cycle.and_then(choice)),
            ("style", choice(options.style)),
            ("direction", choice(options.direction)),
        ],
    )
}
