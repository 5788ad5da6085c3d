//! `graph_toposort`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{OnCycle, SortStyle, Traversal};

use super::operator::prepare;
use super::parameters::{EDGES, SOURCES};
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
        let style = options.choice("style")?.unwrap_or_default();
        prepare(
            Traversal::toposort(options.choice("on_cycle")?, style)?,
            options,
        )
    },
};

/// The options of [`graph_toposort`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ToposortOptions {
    /// What to do about a cycle; an error unless set. [`SortStyle::Paddle`] takes none.
    pub on_cycle: Option<OnCycle>,
    /// Whose sort to reproduce.
    pub style: SortStyle,
}

impl ToposortOptions {
    /// Sets what to do about a cycle.
    pub fn with_on_cycle(mut self, on_cycle: OnCycle) -> Self {
        self.on_cycle = Some(on_cycle);
        self
    }

    /// Sets whose sort to reproduce.
    pub fn with_style(mut self, style: SortStyle) -> Self {
        self.style = style;
        self
    }
}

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
        ],
    )
}
