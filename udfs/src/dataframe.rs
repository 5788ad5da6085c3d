//! A `DataFrame` form of each table function. They work without [`crate::register_all`].
//!
//! The result belongs to the session of the first argument. A `sources` frame has one column:
//! nodes, which go in ascending order, or one row with a list, which gives the order.

use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::{DataFrame, SessionContext};

use crate::help::option_text;
use crate::table::call::{Call, Invocation};
use crate::{IdxType, OnCycle, SortStyle};

/// The options of [`graph_dfs`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DfsOptions {
    /// The edge column that orders each node's successors, ahead of the nodes' own order.
    pub order_by: Option<String>,
}

impl DfsOptions {
    /// Sets the column that orders successors.
    pub fn with_order_by(mut self, column: impl Into<String>) -> Self {
        self.order_by = Some(column.into());
        self
    }
}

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

/// The rows of `x` whose first column is not in `y`'s only one: `value`, `idx`, and `x`'s further
/// columns. If `x` ends in a sort, `idx` counts in that order.
pub fn list_diff(x: DataFrame, y: DataFrame, idx_type: IdxType) -> Result<DataFrame> {
    on_frames(
        "list_diff",
        x,
        Some(y),
        [("idx_type", Some(option_text(idx_type)))],
    )
}

/// A depth-first walk from `sources`: `node`, `idx`, `depth`, `parent`.
pub fn graph_dfs(edges: DataFrame, sources: DataFrame, options: DfsOptions) -> Result<DataFrame> {
    on_frames(
        "graph_dfs",
        edges,
        Some(sources),
        [("order_by", options.order_by)],
    )
}

/// A topological order of all nodes, or of `sources` and what they reach: `node`, `idx`, `level`,
/// `component`.
pub fn graph_toposort(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: ToposortOptions,
) -> Result<DataFrame> {
    let on_cycle = ("on_cycle", options.on_cycle.map(option_text));
    let style = ("style", Some(option_text(options.style)));
    on_frames("graph_toposort", edges, sources, [on_cycle, style])
}

/// The nodes that lie on a cycle: `node`, `component`.
pub fn graph_cycles(edges: DataFrame) -> Result<DataFrame> {
    on_frames("graph_cycles", edges, None, [])
}

/// The strings of a packed file as text: `value`, `idx`.
pub fn read_packed(ctx: &SessionContext, path: &str) -> Result<DataFrame> {
    call(
        ctx.state(),
        "read_packed",
        vec![],
        [("path", Some(path.into()))],
    )
}

/// The strings of a packed file as bytes: `value`, `idx`.
pub fn read_packed_bytes(ctx: &SessionContext, path: &str) -> Result<DataFrame> {
    call(
        ctx.state(),
        "read_packed_bytes",
        vec![],
        [("path", Some(path.into()))],
    )
}

fn on_frames<const N: usize>(
    name: &str,
    first: DataFrame,
    second: Option<DataFrame>,
    options: [(&str, Option<String>); N],
) -> Result<DataFrame> {
    let (state, first) = first.into_parts();
    let second = second.map(DataFrame::into_unoptimized_plan);
    call(
        state,
        name,
        [first].into_iter().chain(second).collect(),
        options,
    )
}

fn call<const N: usize>(
    state: SessionState,
    name: &str,
    inputs: Vec<LogicalPlan>,
    options: [(&str, Option<String>); N],
) -> Result<DataFrame> {
    let given = options
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let invocation = Invocation {
        name: name.to_owned(),
        options: given.collect(),
    };
    let plan = Call::try_new(invocation, inputs, state.config_options())?.into_plan()?;
    Ok(DataFrame::new(state, plan))
}
