//! Collecting a graph from batches of edges.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field};
use arrow_select::filter::filter;

use super::adjacency::Successors;
use super::blocks::{Block, Blocks};
use super::codes::Coder;
use super::decimals::Decimals;
use super::digraph::Graph;
use super::edge_list::{Direction, EdgeList, SortKeys};
use super::node_keys::{NodeKeys, show};
use super::node_type::common_type;
use super::nodes::{Nodes, check_count};
use super::ranks::rank;
use super::weights::Weights;
use crate::equality::check_uuids;
use crate::error::{Result, failed};
use crate::layout::row_count;
use crate::monitor::Reservation;
use crate::parallel::lock;

/// What errors call a graph that no SQL function asked for.
const NAME: &str = "graph";

/// Rows coded at once: few enough to stay in cache, and to size the hash set closely.
const CHUNK: usize = 8192;

/// Builds a [`Graph`] from any number of batches, and holds none of them.
///
/// A batch of the wrong type or length is refused whole. After any other error a part of the batch
/// may be in the graph, so [`GraphBuilder::finish`] fails too.
pub struct GraphBuilder {
    keys: NodeKeys,
    coder: Coder,
    edges: Blocks,
    /// Nodes that a row with one NULL end declares.
    lone: Blocks,
    /// Nodes from a second relation, such as the sources, whose ids the algorithm will want.
    listed: Blocks,
    sort_keys: Mutex<SortKeys>,
    decimals: Mutex<Decimals>,
    incomplete: AtomicBool,
    reservation: Reservation,
}

/// A further column of a batch of edges.
#[derive(Clone, Copy)]
pub(super) enum EdgeValues<'a> {
    None,
    SortKeys(&'a ArrayRef),
    Weights(&'a ArrayRef, Weights),
}

impl Graph {
    /// The graph with an edge from each value of `from` to the one beside it in `to`.
    ///
    /// A row with one NULL end declares the other as a node. [`GraphBuilder`] takes many batches.
    pub fn try_new(from: &dyn Array, to: &dyn Array) -> Result<Self> {
        let mut builder = GraphBuilder::try_new(from.data_type(), to.data_type())?;
        builder.add_edges(from, to)?;
        builder.finish()
    }
}

impl GraphBuilder {
    /// A builder for edges whose two ends have these types.
    pub fn try_new(from: &DataType, to: &DataType) -> Result<Self> {
        let field = |name, data_type: &DataType| Field::new(name, data_type.clone(), true);
        let keys = NodeKeys {
            function: NAME,
            node_type: common_type(NAME, &field("from", from), &field("to", to))?,
        };
        Ok(Self::new(keys, &Reservation::default()))
    }

    pub(super) fn new(keys: NodeKeys, reservation: &Reservation) -> Self {
        Self {
            coder: Coder::new(keys.function, keys.key_type(), reservation),
            keys,
            edges: Blocks::new(reservation),
            lone: Blocks::new(reservation),
            listed: Blocks::new(reservation),
            sort_keys: Mutex::new(SortKeys::new(reservation)),
            decimals: Mutex::new(Decimals::new(reservation)),
            incomplete: AtomicBool::new(false),
            reservation: reservation.new_empty(),
        }
    }

    /// Adds an edge for each row. A row with one NULL end declares the other as a node.
    pub fn add_edges(&mut self, from: &dyn Array, to: &dyn Array) -> Result<()> {
        self.add_edges_with(from, to, EdgeValues::None)
    }

    /// Adds nodes that need not be in any edge. NULLs are skipped.
    pub fn add_nodes(&mut self, nodes: &dyn Array) -> Result<()> {
        self.add_listed("sources", nodes, None)
    }

    /// The graph.
    pub fn finish(self) -> Result<Graph> {
        let (edges, _) = self.into_edge_list()?;
        edges.into_graph(Direction::Forward, Successors::Ascending)
    }

    /// `values` is of the same kind with every batch.
    pub(super) fn add_edges_with(
        &self,
        from: &dyn Array,
        to: &dyn Array,
        values: EdgeValues,
    ) -> Result<()> {
        let function = self.keys.function;
        let rows = row_count(function, &[&from, &to])?;
        self.keys.check("edges", from.data_type())?;
        self.keys.check("edges", to.data_type())?;
        check_uuids(function, from, to.data_type())?;
        check_uuids(function, to, from.data_type())?;
        let no_edge = from.logical_null_count().max(to.logical_null_count());
        check_count(function, "edges", self.edges.codes() / 2 + rows - no_edge)?;
        self.in_chunks(rows, |start, len| {
            let ends = [from.slice(start, len), to.slice(start, len)];
            let from = self.keys.encode("edges", &ends[0])?;
            let to = self.keys.encode("edges", &ends[1])?;
            let (has_from, has_to) = (valid(&from), valid(&to));
            let is_edge = &has_from & &has_to;
            let values = match values {
                EdgeValues::None => Vec::new(),
                EdgeValues::SortKeys(column) => {
                    lock(&self.sort_keys).push(&only(&column.slice(start, len), &is_edge)?)?
                }
                EdgeValues::Weights(column, weights) => {
                    self.read(weights, &column.slice(start, len), &is_edge, |row| {
                        format!(
                            "the edge {} -> {}",
                            show(&ends[0], row),
                            show(&ends[1], row)
                        )
                    })?
                }
            };
            self.append(&self.edges, [&from, &to], &is_edge, &values)?;
            self.append(&self.lone, [&from], &(&has_from ^ &is_edge), &[])?;
            self.append(&self.lone, [&to], &(&has_to ^ &is_edge), &[])
        })
    }

    /// Adds the `nodes` of a second relation, each with its number if they have any.
    pub(super) fn add_listed(
        &self,
        argument: &str,
        nodes: &dyn Array,
        values: Option<(&ArrayRef, Weights)>,
    ) -> Result<()> {
        self.keys.check(argument, nodes.data_type())?;
        self.in_chunks(nodes.len(), |start, len| {
            let nodes = nodes.slice(start, len);
            let keys = self.keys.encode(argument, &nodes)?;
            let is_node = valid(&keys);
            let values = values.map(|(column, weights)| {
                let name = |row| format!("the node {}", show(&nodes, row));
                self.read(weights, &column.slice(start, len), &is_node, name)
            });
            let values = values.transpose()?.unwrap_or_default();
            self.append(&self.listed, [&keys], &is_node, &values)
        })
    }

    /// The decimals that the values of the edges, or of the listed nodes, stand for.
    pub(super) fn take_decimals(&self) -> Decimals {
        std::mem::replace(&mut lock(&self.decimals), Decimals::new(&self.reservation))
    }

    /// The rows that are held, of edges and of lone nodes.
    pub(super) fn rows(&self) -> usize {
        self.edges.codes() / 2 + self.lone.codes()
    }

    /// A lower bound on the number of nodes so far.
    pub(super) fn least_nodes(&self) -> usize {
        self.edges.least_nodes()
    }

    /// The edges, and the nodes of the second relation, all by their ids.
    pub(super) fn into_edge_list(self) -> Result<(EdgeList, Vec<Block>)> {
        let function = self.keys.function;
        if self.incomplete.into_inner() {
            let fault = "the graph is incomplete, because adding a batch to it failed";
            return Err(failed(function, fault));
        }
        check_count(function, "edges", self.edges.codes() / 2)?;
        let mut lists = [self.edges, self.lone, self.listed].map(Blocks::finish);
        let (mut all, mut held) = (Vec::from_iter(lists.iter_mut().flatten()), self.reservation);
        let sorted = rank(self.coder, &mut all, &mut held)?;
        let ([blocks, _, listed], reservation) = (lists, held.new_empty());
        let empty = SortKeys::new(&reservation);
        let edges = EdgeList {
            function,
            nodes: Arc::new(Nodes::new(sorted, self.keys, held)),
            blocks,
            sort_keys: std::mem::replace(&mut lock(&self.sort_keys), empty),
            reservation,
        };
        Ok((edges, listed))
    }

    /// Calls `add` with the start and length of each chunk of `rows`.
    fn in_chunks(&self, rows: usize, add: impl Fn(usize, usize) -> Result<()>) -> Result<()> {
        let outcome = (0..rows).step_by(CHUNK).try_for_each(|start| {
            self.reservation.check()?;
            add(start, CHUNK.min(rows - start))
        });
        outcome.inspect_err(|_| self.mark_incomplete())
    }

    /// Makes [`GraphBuilder::finish`] fail, since some edges are missing.
    pub(super) fn mark_incomplete(&self) {
        self.incomplete.store(true, Ordering::Relaxed);
    }

    /// The numbers in the given `rows` of `column`. An error says whose is bad by its row's `name`.
    fn read(
        &self,
        weights: Weights,
        column: &ArrayRef,
        rows: &BooleanBuffer,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<u64>> {
        weights
            .read(&only(column, rows)?, &self.decimals)?
            .map_err(|(nth, fault)| {
                let row = rows.set_indices().nth(nth).unwrap_or_default();
                failed(self.keys.function, format!("{} {fault}", name(row)))
            })
    }

    fn append<const N: usize>(
        &self,
        blocks: &Blocks,
        keys: [&ArrayRef; N],
        rows: &BooleanBuffer,
        values: &[u64],
    ) -> Result<()> {
        if rows.count_set_bits() == 0 {
            return Ok(());
        }
        let keys = keys.iter().map(|keys| only(keys, rows));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let (codes, hashed) = self
            .coder
            .code::<N>(std::array::from_fn(|side| &keys[side]))?;
        blocks.append(&codes, values, hashed)
    }
}

impl Debug for GraphBuilder {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (edges, node_type) = (self.edges.codes() / 2, &self.keys.node_type);
        write!(f, "GraphBuilder({edges} edges of {node_type})")
    }
}

fn valid(array: &dyn Array) -> BooleanBuffer {
    match array.logical_nulls() {
        Some(nulls) => nulls.into_inner(),
        None => BooleanBuffer::new_set(array.len()),
    }
}

fn only(array: &ArrayRef, rows: &BooleanBuffer) -> Result<ArrayRef> {
    filter(array, &BooleanArray::new(rows.clone(), None))
}
