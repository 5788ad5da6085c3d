//! `graph_paths`: every path from a source that repeats no node.
//!
//! It is a depth-first walk that takes each node off the path again on its way back (backtracking, as in
//! Rubin, "Enumerating all simple paths in a graph", 1978). With targets, a breadth-first search back from
//! them first finds how near each node is to one, and the walk never steps where none can be reached in
//! time. Paths can be exponentially many, so the result streams. In a graph with no cycle, the time is
//! that of the rows' own steps.

use super::build::{Direction, Measure, NONE, NodeSet, Numbers, Order, View};
use super::call::{Algorithm, ColumnType, Input, Role, Signature, Sources};
use super::output::{Column, RowStream, Rows};
use super::search::{PathSum, Radius, Walk, distances, hops_from, products};
use crate::error::{Result, failed};
use crate::monitor::Reservation;

const NAME: &str = "graph_paths";

/// The options of [`Graph::paths`](super::Graph::paths).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PathsOptions {
    /// The most edges on a path.
    pub max_depth: Option<u64>,
    /// The edge column that orders each node's successors, ahead of the nodes' own order.
    pub order_by: Option<String>,
    /// The edge column that holds weights.
    pub weight: Option<String>,
    /// The edge column that holds quantities.
    pub quantity: Option<String>,
    /// The edge column whose values along each path make a last column, `edges`.
    pub edge_id: Option<String>,
    /// Which way edges lead.
    pub direction: Direction,
}

impl PathsOptions {
    /// Sets the most edges on a path.
    pub fn with_max_depth(mut self, max_depth: u64) -> Self {
        self.max_depth = Some(max_depth);
        self
    }

    /// Sets the edge column that orders each node's successors, ahead of the nodes' own order.
    pub fn with_order_by(mut self, column: impl Into<String>) -> Self {
        self.order_by = Some(column.into());
        self
    }

    /// Sets the edge column that holds weights.
    pub fn with_weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Sets the edge column that holds quantities.
    pub fn with_quantity(mut self, column: impl Into<String>) -> Self {
        self.quantity = Some(column.into());
        self
    }

    /// Sets the edge column whose values along each path make a last column, `edges`.
    pub fn with_edge_id(mut self, column: impl Into<String>) -> Self {
        self.edge_id = Some(column.into());
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for PathsOptions {
    fn signature(&self) -> Signature<'_> {
        let mut columns = vec![
            ("source", ColumnType::Node),
            ("node", ColumnType::Node),
            ("idx", ColumnType::Count),
            ("depth", ColumnType::Count),
            ("path", ColumnType::Path),
        ];
        columns.extend(
            self.weight
                .as_ref()
                .map(|_| ("distance", ColumnType::Weight)),
        );
        columns.extend(
            self.quantity
                .as_ref()
                .map(|_| ("quantity", ColumnType::RowNumber)),
        );
        Signature {
            name: NAME,
            direction: self.direction,
            order: Order::ById,
            order_by: self.order_by.as_deref(),
            edge_id: self.edge_id.as_deref(),
            numbers: self
                .weight
                .as_deref()
                .map(|weight| (Measure::Weight, weight)),
            row_numbers: self
                .quantity
                .as_deref()
                .map(|quantity| (Measure::Quantity, quantity)),
            sources: Sources::or_roots(self.direction),
            roles: &[Role::Targets],
            columns,
            ordering: &["idx"],
            ..Signature::default()
        }
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = input.narrow(input.graph()?, Radius::Depth(self.max_depth))?;
        let (quantities, mut sums) = (input.row_numbers()?, Vec::new());
        let order = match (&self.order_by, &self.edge_id) {
            (Some(_), None) => Some(repeats_together(&graph, quantities.as_deref())?),
            _ => None,
        };
        if self.weight.is_some() {
            sums.push(distances(&graph, input.weight_type));
        }
        sums.extend(quantities.map(|quantities| products(quantities, input.row_number_type)));
        let nodes = graph.node_count();
        let sources = match input.sources.take() {
            Some(sources) => sources,
            None => {
                let roots = graph.roots()?;
                graph.check_all_are_reached(&roots)?;
                roots.iter().collect()
            }
        };
        let hops = input.targets.take().map(|targets| {
            let reversed = graph.edges.reversed(&graph.reservation)?;
            hops_from(&reversed, &NodeSet::of(nodes, targets), &graph.reservation)
        });
        let max_depth = self.max_depth.unwrap_or(u64::MAX).min(nodes as u64);
        let mut paths = AllPaths {
            _reservation: graph
                .reservation
                .sibling(4 * sources.len() + 16 * sums.len() * max_depth as usize)?,
            hops: hops.transpose()?,
            started: NodeSet::new(nodes),
            sources: sources.into_iter(),
            source: NONE,
            walk: Walk::try_new(graph, input.edge_ids()?, order, max_depth)?,
            given: 0,
            limit: input.limit,
            with_paths: input.with_paths,
            max_depth,
            sums,
        };
        Ok(vec![Box::new(std::iter::from_fn(move || {
            paths.next_rows().transpose()
        }))])
    }
}

/// The positions of the edges, with each repeat moved up to the first of its kind, which has the least key.
fn repeats_together(graph: &View, quantities: Option<&Numbers>) -> Result<Vec<u32>> {
    let (edges, targets) = (&graph.edges, graph.edges.targets());
    let _scratch = graph
        .reservation
        .sibling(4 * (targets.len() + graph.node_count()))?;
    let (mut order, mut first) = (
        Vec::from_iter(0..targets.len() as u32),
        vec![NONE; graph.node_count()],
    );
    // The quantities of repeats are added, and floats must be added in one order.
    let quantity =
        |edge: usize| quantities.map(|numbers| numbers.values[edges.all_rows()[edge] as usize]);
    for node in 0..graph.node_count() as u32 {
        graph.reservation.check_at(node as usize)?;
        (edges.span(node).rev()).for_each(|edge| first[targets[edge] as usize] = edge as u32);
        let key = |edge: &u32| {
            (
                first[targets[*edge as usize] as usize],
                quantity(*edge as usize),
            )
        };
        order[edges.span(node)].sort_unstable_by_key(key);
    }
    Ok(order)
}

struct AllPaths {
    walk: Walk,
    sources: std::vec::IntoIter<u32>,
    started: NodeSet,
    source: u32,
    /// For each node, the fewest edges to a target, if there are targets.
    hops: Option<(Vec<u32>, Reservation)>,
    max_depth: u64,
    sums: Vec<Box<dyn PathSum>>,
    given: usize,
    limit: usize,
    with_paths: bool,
    _reservation: Reservation,
}

enum Progress {
    /// The path is a row, and ends at this node.
    Found(u32),
    Moved,
    Ended,
}

impl AllPaths {
    fn hops(&self, node: u32) -> u32 {
        self.hops
            .as_ref()
            .map_or(0, |(hops, _)| hops[node as usize])
    }

    /// Starts at the next source that is new, or takes the walk's next step.
    fn advance(&mut self) -> Result<Progress> {
        let depth = self.walk.len() as u64;
        let step = if depth == 0 {
            let Some(source) = self.sources.find(|source| !self.started.contains(*source)) else {
                return Ok(Progress::Ended);
            };
            self.started.insert(source);
            self.source = source;
            Some((source, 0..0))
        } else if depth > self.max_depth {
            self.walk.leave();
            None
        } else {
            self.walk.next_step()?
        };
        let is_promising = |node: u32| {
            let hops = self.hops(node);
            !self.walk.is_on_path(node) && hops != NONE && depth + u64::from(hops) <= self.max_depth
        };
        let Some((node, edges)) = step.filter(|(node, _)| is_promising(*node)) else {
            return Ok(Progress::Moved);
        };
        self.walk.enter(node, edges.clone().next());
        (self.sums.iter_mut()).for_each(|sum| sum.extend(&self.walk, edges.clone()));
        Ok(if self.hops(node) == 0 {
            Progress::Found(node)
        } else {
            Progress::Moved
        })
    }

    fn next_rows(&mut self) -> Result<Option<Rows>> {
        let mut rows = self
            .walk
            .start_rows(self.with_paths, self.limit - self.given);
        let (mut sources, mut nodes) = (Vec::new(), Vec::new());
        while !self.walk.has_enough(&rows) {
            let node = match self.advance()? {
                Progress::Found(node) => node,
                Progress::Moved => continue,
                Progress::Ended => break,
            };
            self.walk.record(&mut rows)?;
            sources.push(self.source);
            nodes.push(node);
            if let Some(what) = self.sums.iter_mut().find_map(|sum| sum.record().err()) {
                let [source, node] =
                    [self.source, node].map(|node| self.walk.graph.nodes.show(node));
                return Err(failed(
                    NAME,
                    format!("on a path from {source} to {node}, {what}"),
                ));
            }
        }
        let positions = Column::PositionFrom(self.given);
        self.given += nodes.len();
        Ok(self.walk.finish_rows(rows, false, |depths, paths| {
            let mut columns = vec![
                Column::Nodes(sources),
                Column::Nodes(nodes),
                positions,
                depths,
                paths,
            ];
            columns.extend(self.sums.iter_mut().map(|sum| sum.take_column()));
            columns
        }))
    }
}
