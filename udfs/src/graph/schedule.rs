//! `graph_schedule`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{Question, ScheduleOptions};

use super::operator::prepare;
use super::parameters::EDGES;
use crate::help::Help;
use crate::options::column;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_SCHEDULE: TableFunction = TableFunction {
    help: Help {
        name: "graph_schedule",
        description: "When each task can start, and which ones hold up the end: node, start, finish, \
            slack (0 on a critical path), parent (the predecessor that finishes last).",
        parameters: &[
            EDGES,
            Parameter::new(
                "durations",
                Kind::Relation,
                "A relation of node and duration, with one row for each node.",
            ),
            Parameter::new(
                "lag",
                Kind::Text,
                "The column of edges that holds the least time from a finish to the next start. It may be negative.",
            ),
        ],
        required: 2,
        advice: &[],
        example: "SELECT max(finish) FROM graph_schedule((VALUES (1, 2)), (VALUES (1, 5), (2, 3))); -- 8",
    },
    prepare: |options| {
        let mut schedule = ScheduleOptions::default();
        schedule.lag = options.column("lag");
        prepare(Question::Schedule(schedule), options)
    },
};

/// The earliest schedule, given `durations` of (node, duration): `node`, `start`, `finish`, `slack`,
/// `parent`.
pub fn graph_schedule(
    edges: DataFrame,
    durations: DataFrame,
    options: ScheduleOptions,
) -> Result<DataFrame> {
    GRAPH_SCHEDULE.on_frames(edges, [durations], [("lag", column(options.lag))])
}
