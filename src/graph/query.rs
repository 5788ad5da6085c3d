//! The graph functions from relations to a relation, as SQL and Python call them.

use std::str::FromStr;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, new_empty_array};
use arrow_ord::ord::make_comparator;
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, SortOptions};

use super::builder::{GraphBuilder, held_bytes};
use super::node_type::{check_nodes, common_type};
use super::table::GraphTable;
use super::toposort::OnCycle;
use crate::error::{Result, check_named, choose, failed, invalid, wrong_type};
use crate::layout::{Lists, element_field, logical};
use crate::monitor::{Lease, Monitor};

/// Whose topological sort to reproduce. Parses from `plain` and `paddle`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SortStyle {
    /// [`Graph::toposort`](super::Graph::toposort).
    #[default]
    Plain,
    /// [`Graph::toposort_paddle`](super::Graph::toposort_paddle).
    Paddle,
}

impl FromStr for SortStyle {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "style",
            text,
            &[("plain", Self::Plain), ("paddle", Self::Paddle)],
        )
    }
}

/// One of the graph functions, with its options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Traversal(pub(super) Kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Dfs { order_by: Option<String> },
    Toposort(OnCycle),
    Paddle,
    Cycles,
}

impl Traversal {
    /// `graph_dfs`, with the columns `node`, `idx`, `depth` and `parent`. Successors go in ascending
    /// order of the edge column `order_by` (NULLs last), and then of node.
    pub fn dfs(order_by: Option<&str>) -> Self {
        let order_by = order_by.map(str::to_owned);
        Self(Kind::Dfs { order_by })
    }

    /// `graph_toposort`, with the columns `node`, `idx`, `level` and `component`.
    /// [`SortStyle::Paddle`] takes no `on_cycle`.
    pub fn toposort(on_cycle: Option<OnCycle>, style: SortStyle) -> Result<Self> {
        match (style, on_cycle) {
            (SortStyle::Plain, _) => Ok(Self(Kind::Toposort(on_cycle.unwrap_or_default()))),
            (SortStyle::Paddle, None) => Ok(Self(Kind::Paddle)),
            (SortStyle::Paddle, Some(_)) => Err(invalid(
                "graph_toposort",
                "`style` 'paddle' takes no `on_cycle`",
            )),
        }
    }

    /// `graph_cycles`, with the columns `node` and `component`.
    pub fn cycles() -> Self {
        Self(Kind::Cycles)
    }

    fn function(&self) -> &'static str {
        match self.0 {
            Kind::Dfs { .. } => "graph_dfs",
            Kind::Toposort(_) | Kind::Paddle => "graph_toposort",
            Kind::Cycles => "graph_cycles",
        }
    }

    fn schema(&self, node_type: &DataType) -> SchemaRef {
        let node = |name| {
            Field::new(
                name,
                node_type.clone(),
                node_type.is_null() || name == "parent",
            )
        };
        let count = |name| Field::new(name, DataType::Int64, false);
        Arc::new(Schema::new(match self.0 {
            Kind::Dfs { .. } => vec![node("node"), count("idx"), count("depth"), node("parent")],
            Kind::Cycles => vec![node("node"), node("component")],
            _ => vec![
                node("node"),
                count("idx"),
                count("level"),
                node("component"),
            ],
        }))
    }
}

/// A [`Traversal`] that is taking in its edges and sources.
///
/// ```
/// use arrow_array::record_batch;
/// use ragged_kernels::graph::{GraphQuery, Traversal};
///
/// let edges = record_batch!(("from", Int64, [1, 2, 3]), ("to", Int64, [2, 3, 2]))?;
/// let mut query = GraphQuery::try_new(Traversal::cycles(), &edges.schema(), None)?;
/// query.add_edges(&edges)?;
/// let cycles = query.finish(None)?;
/// let expected = record_batch!(("node", Int64, [2, 3]), ("component", Int64, [2, 2]))?;
/// assert_eq!(cycles.batch(0..cycles.len(), None)?.columns(), expected.columns());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct GraphQuery {
    traversal: Traversal,
    schema: SchemaRef,
    edge_columns: Vec<usize>,
    builder: GraphBuilder,
    sources: Option<Vec<ArrayRef>>,
    sources_are_listed: bool,
    lease: Lease,
}

impl GraphQuery {
    /// Checks the columns of `edges`, whose first two are *from* and *to*, and those of `sources`.
    ///
    /// `sources` has one column. If that holds nodes, they go in ascending order. If it holds a
    /// list, it has one row, and the list gives the order.
    pub fn try_new(traversal: Traversal, edges: &Schema, sources: Option<&Schema>) -> Result<Self> {
        Self::with_lease(traversal, edges, sources, Lease::default())
    }

    /// As [`GraphQuery::try_new`], with memory approved and cancellation decided by `monitor`.
    pub fn try_new_monitored(
        traversal: Traversal,
        edges: &Schema,
        sources: Option<&Schema>,
        monitor: Arc<dyn Monitor>,
    ) -> Result<Self> {
        Self::with_lease(traversal, edges, sources, Lease::new(monitor))
    }

    fn with_lease(
        traversal: Traversal,
        edges: &Schema,
        sources: Option<&Schema>,
        lease: Lease,
    ) -> Result<Self> {
        let function = traversal.function();
        let [from, to, ..] = &edges.fields()[..] else {
            return Err(invalid(function, too_few_columns(edges)));
        };
        check_named(function, "edges", &edges.fields()[..2])?;
        let mut node_type = common_type(function, from.data_type(), to.data_type())?;
        let mut sources_are_listed = false;
        match (sources.map(|schema| &schema.fields()[..]), &traversal.0) {
            (None, Kind::Dfs { .. }) => return Err(invalid(function, "`sources` is missing")),
            (None, Kind::Paddle) => {
                return Err(invalid(function, "`style` 'paddle' needs `sources`"));
            }
            (None, _) => {}
            (Some(_), Kind::Cycles) => {
                return Err(invalid(function, "there is no `sources` argument"));
            }
            (Some([column]), _) => {
                let element = element_field(column.data_type())
                    .filter(|_| !logical(column.data_type()).is_null());
                sources_are_listed = element.is_some();
                let source_type = element.as_ref().unwrap_or(column).data_type();
                if node_type.is_null() {
                    let accepted = "integers, text or bytes";
                    node_type = common_type(function, source_type, source_type)
                        .map_err(|_| wrong_type(function, "sources", accepted, source_type))?;
                }
                check_nodes(function, "sources", source_type, &node_type)?;
            }
            (Some(columns), _) => {
                let fault = format!("`sources` must have one column, got {}", columns.len());
                return Err(invalid(function, fault));
            }
        }
        let mut edge_columns = vec![0, 1];
        if let Kind::Dfs {
            order_by: Some(name),
        } = &traversal.0
        {
            edge_columns.push(order_column(function, edges, name)?);
        }
        Ok(Self {
            schema: traversal.schema(&node_type),
            traversal,
            edge_columns,
            builder: GraphBuilder::of_type(function, node_type, lease.another(0)?)?,
            sources: sources.map(|_| Vec::new()),
            sources_are_listed,
            lease,
        })
    }

    /// The columns of the result.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// Adds a batch of edges.
    pub fn add_edges(&mut self, edges: &RecordBatch) -> Result<()> {
        let edges = edges.project(&self.edge_columns)?;
        (self.builder).add_ordered_edges(edges.column(0), edges.column(1), edges.columns().get(2))
    }

    /// Adds a batch of sources.
    pub fn add_sources(&mut self, sources: &RecordBatch) -> Result<()> {
        let function = self.traversal.function();
        let (Some(held), [column]) = (&mut self.sources, sources.columns()) else {
            return Err(invalid(function, "`sources` differs from its schema"));
        };
        let mut nodes = Arc::clone(column);
        if self.sources_are_listed && !column.is_empty() {
            if held.len() + column.len() > 1 {
                let fault = "`sources` holds more than one list; unnest them into one column";
                return Err(failed(function, fault));
            }
            nodes = Lists::new(column, 1)?.elements;
        } else if column.is_empty() {
            return Ok(());
        }
        self.lease.grow(held_bytes(&nodes)? + 8 * nodes.len())?;
        self.builder.add_nodes(&nodes)?;
        held.push(nodes);
        Ok(())
    }

    /// Runs the traversal, and keeps at most `limit` rows. An error is found whatever the limit.
    pub fn finish(self, limit: Option<usize>) -> Result<GraphTable> {
        let graph = self
            .builder
            .build(matches!(self.traversal.0, Kind::Dfs { .. }))?;
        let mut sources = self.sources.as_ref().map(|_| Vec::new());
        if let Some(found) = &mut sources {
            for nodes in self.sources.iter().flatten() {
                found.extend(graph.find(nodes)?);
            }
            if !self.sources_are_listed {
                found.sort_unstable();
            }
        }
        GraphTable::new(
            graph,
            &self.traversal.0,
            sources.as_deref(),
            limit,
            self.schema,
        )
    }
}

fn too_few_columns(edges: &Schema) -> String {
    let fault = "`edges` must have at least two columns, from and to";
    let Some(only) = edges.fields().first() else {
        return format!("{fault}, got none. Is the file empty?");
    };
    format!(
        "{fault}, got only `{}`. If a CSV file arrived as one column, name its delimiter: \
         CREATE EXTERNAL TABLE ... STORED AS CSV ... OPTIONS ('format.delimiter' ';')",
        only.name()
    )
}

fn order_column(function: &str, edges: &Schema, name: &str) -> Result<usize> {
    let names: Vec<&str> = edges
        .fields()
        .iter()
        .map(|field| field.name().as_str())
        .collect();
    let mut matching = names
        .iter()
        .enumerate()
        .filter(|(_, column)| **column == name);
    let (Some((index, _)), None) = (matching.next(), matching.next()) else {
        let fault = format!(
            "`order_by` must name one column of `edges` ({}), got '{name}'",
            names.join(", ")
        );
        return Err(invalid(function, fault));
    };
    let data_type = edges.field(index).data_type();
    let sample = new_empty_array(logical(data_type));
    match make_comparator(&sample, &sample, SortOptions::default()) {
        Ok(_) => Ok(index),
        Err(_) => Err(wrong_type(
            function,
            "order_by",
            "a column that can be sorted",
            data_type,
        )),
    }
}
