//! `graph_shortest_paths`: how far each node is from its nearest source, and by what way.
//!
//! Without weights it is `search/breadth_first.rs`, and with them `search/dijkstra.rs`. Either takes time about
//! linear in the edges that it reaches.

use std::sync::Arc;

use super::build::{Direction, Distance, Measure, NodeSet, Order, View, WeightType};
use super::call::{Algorithm, ColumnType, Input, Signature, Sources};
use super::output::{RowStream, Rows};
use super::search::{Dijkstra, Length, Lengths, Radius, breadth_first};
use crate::error::Result;

const NAME: &str = "graph_shortest_paths";

/// The options of [`Graph::shortest_paths`](super::Graph::shortest_paths).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShortestPathsOptions {
    /// The edge column that holds weights.
    pub weight: Option<String>,
    /// The greatest distance that is in the result.
    pub max_distance: Option<Distance>,
    /// Which way edges lead.
    pub direction: Direction,
    /// The edge column whose values along each path make a last column, `edges`.
    pub edge_id: Option<String>,
}

impl ShortestPathsOptions {
    /// Sets the edge column that holds weights.
    pub fn with_weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Sets the greatest distance that is in the result.
    pub fn with_max_distance(mut self, max_distance: Distance) -> Self {
        self.max_distance = Some(max_distance);
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }

    /// Sets the edge column whose values along each path make a last column, `edges`.
    pub fn with_edge_id(mut self, column: impl Into<String>) -> Self {
        self.edge_id = Some(column.into());
        self
    }

    fn bound(&self, weight_type: WeightType) -> Result<u128> {
        (self.max_distance).map_or(Ok(u128::MAX), |bound| weight_type.within(NAME, bound))
    }
}

impl Algorithm for ShortestPathsOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            direction: self.direction,
            order: self
                .edge_id
                .as_ref()
                .map_or(Order::Any, |_| Order::LeastFirst),
            edge_id: self.edge_id.as_deref(),
            numbers: self
                .weight
                .as_deref()
                .map(|weight| (Measure::Weight, weight)),
            sources: Sources::or_roots(self.direction),
            columns: vec![
                ("node", ColumnType::Node),
                ("distance", ColumnType::Weight),
                ("depth", ColumnType::Count),
                ("parent", ColumnType::Node),
                ("source", ColumnType::Node),
                ("path", ColumnType::Path),
            ],
            nullable: &["parent"],
            ordering: &["distance", "node"],
            ..Signature::default()
        }
    }

    fn check(&self, weight_type: WeightType) -> Result<()> {
        self.bound(weight_type).map(drop)
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let (graph, bound) = (input.graph()?, self.bound(input.weight_type)?);
        let decimals = Arc::clone(&graph.decimals);
        let rows = match (&self.weight, input.weight_type) {
            (None, _) => search(input, graph, None::<WeightType>, bound),
            (_, WeightType::Decimal(_)) => search(input, graph, Some(decimals), bound),
            (_, lengths) => search(input, graph, Some(lengths), bound),
        };
        Ok(rows?.into_streams())
    }
}

/// With no `lengths`, each edge weighs 1.
fn search<L: Lengths>(
    mut input: Input,
    graph: View,
    lengths: Option<L>,
    bound: u128,
) -> Result<Rows> {
    let graph = match &lengths {
        _ if bound == u128::MAX => input.narrow(graph, Radius::Depth(None))?,
        None => input.narrow(graph, Radius::Depth(bound.try_into().ok()))?,
        Some(lengths) => {
            let add = |distance: u128, value| {
                let distance = distance
                    .try_into()
                    .unwrap_or(L::Length::MAX)
                    .min(lengths.too_great());
                lengths.add(distance, lengths.of(value)).into()
            };
            input.narrow(graph, Radius::Distance(bound, &add))?
        }
    };
    let (nodes, ids) = (graph.node_count(), input.edge_ids()?);
    let bytes = 36 + size_of::<L::Length>() + 12 * usize::from(ids.is_some());
    let reservation = graph.reservation.sibling(bytes * nodes)?;
    let sources = match &input.sources {
        Some(sources) => NodeSet::of(nodes, sources.iter().copied()),
        None => graph.roots()?,
    };
    // The first three columns need no parents.
    let with_parents = input.columns_read > 3;
    let tree = match lengths {
        Some(lengths) => Dijkstra::search(&graph, &sources, lengths, bound, with_parents)?,
        None => breadth_first(&graph, &sources, bound, with_parents)?,
    };
    let len = tree.order.len();
    if input.sources.is_none() && len < nodes {
        graph.check_all_are_reached(&sources)?;
    }
    Ok(Rows::new(
        &graph.nodes,
        len,
        tree.into_columns(&graph, ids),
        reservation,
    ))
}
