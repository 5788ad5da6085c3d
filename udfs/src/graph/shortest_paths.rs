//! `graph_shortest_paths`.

use std::time::Duration;

use datafusion::arrow::error::ArrowError;
use datafusion::common::{ScalarValue, not_impl_err};
use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{Distance, Question, ShortestPathsOptions};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGE_ID, EDGES, SOURCES, WEIGHT};
use crate::help::Help;
use crate::options::{choice, column};
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_SHORTEST_PATHS: TableFunction = TableFunction {
    help: Help {
        name: "graph_shortest_paths",
        description: "How far each node is from its nearest source, and by what way: node, distance, \
            depth, parent, source, path. Without sources, they are the roots. An edge weighs 1 by default. For pairs, use graph_routes.",
        parameters: &[
            EDGES,
            SOURCES,
            WEIGHT,
            Parameter::new(
                "max_distance",
                Kind::Number,
                "The greatest distance to give, of the same kind as the weights.",
            ),
            DIRECTION,
            EDGE_ID,
        ],
        required: 1,
        advice: &[("no root reaches", ". Pass sources to say where paths start")],
        example: "SELECT path FROM graph_shortest_paths((VALUES (1, 2), (2, 3), (1, 3)), 1) WHERE node = 3; -- [1, 3]",
    },
    prepare: |options| {
        let mut paths = ShortestPathsOptions::default();
        paths.weight = options.column("weight");
        paths.edge_id = options.column("edge_id");
        paths.max_distance = options.value("max_distance").map(to_distance).transpose()?;
        paths.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Question::ShortestPaths(paths), options)
    },
};

/// The shortest path to each node from `sources`, or else from the roots: `node`, `distance`,
/// `depth`, `parent`, `source`, `path`.
pub fn graph_shortest_paths(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: ShortestPathsOptions,
) -> Result<DataFrame> {
    let max_distance = options.max_distance.map(from_distance).transpose()?;
    GRAPH_SHORTEST_PATHS.on_frames(
        edges,
        sources,
        [
            ("weight", column(options.weight)),
            ("edge_id", column(options.edge_id)),
            ("max_distance", max_distance),
            ("direction", choice(options.direction)),
        ],
    )
}

/// `value` has one of the types that [`Kind::Number`] gives.
fn to_distance(value: &ScalarValue) -> Result<Distance, ArrowError> {
    let duration = |ticks: i64, of: fn(u64) -> Duration| {
        Some(Distance::Duration(of(ticks.try_into().ok()?)))
    };
    let distance = match *value {
        ScalarValue::Int64(Some(n)) => Some(Distance::Integer(n)),
        ScalarValue::Float64(Some(x)) => Some(Distance::Float(x)),
        ScalarValue::Decimal128(Some(value), _, scale) => Some(Distance::Decimal { value, scale }),
        ScalarValue::DurationSecond(Some(n)) => duration(n, Duration::from_secs),
        ScalarValue::DurationMillisecond(Some(n)) => duration(n, Duration::from_millis),
        ScalarValue::DurationMicrosecond(Some(n)) => duration(n, Duration::from_micros),
        ScalarValue::DurationNanosecond(Some(n)) => duration(n, Duration::from_nanos),
        _ => None,
    };
    let fault = || format!("`max_distance` must not be negative, got {value}");
    distance.ok_or_else(|| ArrowError::InvalidArgumentError(fault()))
}

fn from_distance(distance: Distance) -> Result<ScalarValue> {
    Ok(match distance {
        Distance::Integer(n) => n.into(),
        Distance::Float(x) => x.into(),
        Distance::Decimal { value, scale } => ScalarValue::Decimal128(Some(value), 38, scale),
        Distance::Duration(time) => match i64::try_from(time.as_nanos()) {
            Ok(nanoseconds) => ScalarValue::DurationNanosecond(Some(nanoseconds)),
            Err(_) => {
                ScalarValue::DurationSecond(Some(time.as_secs().try_into().unwrap_or(i64::MAX)))
            }
        },
        other => return not_impl_err!("the distance {other:?}"),
    })
}
