//! Collecting a graph from batches of edges, on any number of threads.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_buffer::BooleanBuffer;
use arrow_schema::SchemaRef;

use super::blocks::Blocks;
use super::codes::Coder;
use super::columns::{Columns, NumberColumn, only, read_numbers, valid};
use super::decimals::Decimals;
use super::edges::{Edges, Layout};
use super::node_keys::NodeKeys;
use super::nodes::{Nodes, check_count};
use super::ranks::rank;
use crate::equality::check_uuids;
use crate::error::{Result, failed, invalid};
use crate::monitor::Reservation;
use crate::parallel::{for_each, lock};

/// Rows coded at once: few enough to stay in cache, and to size the hash set closely.
pub(crate) const CHUNK: usize = 8192;

/// A batch of the wrong types is refused whole. After any other error a part of the batch may be in the
/// graph, so [`Collector::finish`] fails too.
pub(crate) struct Collector {
    keys: NodeKeys,
    schema: SchemaRef,
    coder: Coder,
    edges: Blocks,
    /// Nodes that need not be in any edge.
    lone: Blocks,
    /// The column that goes into the blocks, beside the ends.
    numbers: Option<NumberColumn>,
    decimals: Mutex<Decimals>,
    columns: Mutex<Columns>,
    incomplete: AtomicBool,
    reservation: Reservation,
}

impl Collector {
    /// For a graph that holds only what `layout` needs, or with none, every column.
    pub(crate) fn new(
        keys: NodeKeys,
        schema: SchemaRef,
        layout: Option<&Layout>,
        reservation: &Reservation,
    ) -> Self {
        let held = layout.map_or_else(
            || (0..schema.fields().len()).collect(),
            Layout::held_columns,
        );
        Self {
            coder: Coder::new(keys.function, keys.key_type(), reservation),
            keys,
            edges: Blocks::new(reservation),
            lone: Blocks::new(reservation),
            numbers: layout.and_then(|layout| layout.numbers),
            decimals: Mutex::new(Decimals::new(reservation)),
            columns: Mutex::new(Columns::new(Arc::clone(&schema), held, reservation)),
            schema,
            incomplete: AtomicBool::new(false),
            reservation: reservation.new_empty(),
        }
    }

    /// Another like this one, which must hold no further column.
    pub(crate) fn new_empty(&self) -> Self {
        Self::new(
            self.keys.clone(),
            Arc::clone(&self.schema),
            Some(&Layout::default()),
            &self.reservation,
        )
    }

    /// As [`Collector::add_edges`] for each batch, on all threads.
    pub(crate) fn add_batches(&self, batches: &[RecordBatch]) -> Result<()> {
        let added = for_each(&self.reservation, batches.iter(), |batch| {
            self.add_edges(batch)
        });
        // It is not known which of several got in.
        added.inspect_err(|_| {
            if batches.len() > 1 {
                self.mark_incomplete();
            }
        })
    }

    /// Adds an edge for each row. A row with one NULL end declares the other as a node.
    pub(crate) fn add_edges(&self, batch: &RecordBatch) -> Result<()> {
        let function = self.keys.function;
        let (columns, fields) = (batch.columns(), self.schema.fields());
        let mut pairs = columns.iter().zip(fields);
        if columns.len() != fields.len()
            || pairs.any(|(column, field)| !column.data_type().equals_datatype(field.data_type()))
        {
            let fault = format!(
                "a batch of `edges` has the columns {}, not {}",
                batch.schema(),
                self.schema
            );
            return Err(invalid(function, fault));
        }
        let (from, to) = (&columns[0], &columns[1]);
        check_uuids(function, from, to.data_type())?;
        check_uuids(function, to, from.data_type())?;
        let no_edge = from.logical_null_count().max(to.logical_null_count());
        check_count(
            function,
            "edges",
            self.edges.codes() / 2 + from.len() - no_edge,
        )?;
        self.in_chunks(batch.num_rows(), |start, len| {
            self.add_chunk(&batch.slice(start, len))
        })
    }

    /// The same for a few thousand rows, whose ends may have any types that fit.
    pub(crate) fn add_chunk(&self, batch: &RecordBatch) -> Result<()> {
        let (function, ends) = (self.keys.function, &batch.columns()[..2]);
        let from = self.keys.encode("edges", &ends[0])?;
        let to = self.keys.encode("edges", &ends[1])?;
        let (has_from, has_to) = (valid(&from), valid(&to));
        let is_edge = &has_from & &has_to;
        let values = self.numbers.map(|NumberColumn { position, weights }| {
            read_numbers(
                function,
                ends,
                batch.column(position),
                &is_edge,
                weights,
                &self.decimals,
            )
        });
        let values = values.transpose()?.unwrap_or_default();
        let rows = lock(&self.columns).push(batch, &is_edge)?;
        let (codes, hashed) = self.code([&from, &to], &is_edge)?;
        self.edges.append(&codes, &values, &rows, hashed)?;
        self.add_lone(&from, &(&has_from ^ &is_edge))?;
        self.add_lone(&to, &(&has_to ^ &is_edge))
    }

    /// Adds the `nodes` of an `argument`, which need not be in any edge. NULLs are skipped.
    pub(crate) fn add_nodes(&self, argument: &str, nodes: &dyn Array) -> Result<()> {
        self.in_chunks(nodes.len(), |start, len| {
            let keys = self.keys.encode(argument, &nodes.slice(start, len))?;
            self.add_lone(&keys, &valid(&keys))
        })
    }

    fn add_lone(&self, keys: &ArrayRef, rows: &BooleanBuffer) -> Result<()> {
        let (codes, hashed) = self.code([keys], rows)?;
        self.lone.append(&codes, &[], &[], hashed)
    }

    /// The codes of these `rows` of `keys`, and whether they are hashed.
    fn code<const N: usize>(
        &self,
        keys: [&ArrayRef; N],
        rows: &BooleanBuffer,
    ) -> Result<(Vec<u32>, bool)> {
        if rows.count_set_bits() == 0 {
            return Ok((Vec::new(), false));
        }
        let keys = keys.iter().map(|keys| only(keys, rows));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        self.coder
            .code::<N>(std::array::from_fn(|side| &keys[side]))
    }

    /// The rows that are held, of edges and of lone nodes.
    pub(crate) fn rows(&self) -> usize {
        self.edges.codes() / 2 + self.lone.codes()
    }

    /// A lower bound on the number of nodes so far.
    pub(crate) fn least_nodes(&self) -> usize {
        self.edges.least_nodes()
    }

    pub(crate) fn finish(self) -> Result<Edges> {
        let function = self.keys.function;
        if self.incomplete.into_inner() {
            let fault = "the graph is incomplete, because adding a batch to it failed";
            return Err(failed(function, fault));
        }
        check_count(function, "edges", self.edges.codes() / 2)?;
        let mut lists = [self.edges.finish()?, self.lone.finish()?];
        let (mut all, mut held) = (Vec::from_iter(lists.iter_mut().flatten()), self.reservation);
        let sorted = rank(self.coder, &mut all, &mut held)?;
        let ([blocks, _], reservation) = (lists, held.new_empty());
        Ok(Edges::new(
            Nodes::new(sorted, self.keys, held),
            blocks,
            self.decimals
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
            self.columns
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
            reservation,
        ))
    }

    /// Calls `add` with the start and length of each chunk of `rows`.
    fn in_chunks(&self, rows: usize, add: impl Fn(usize, usize) -> Result<()>) -> Result<()> {
        let outcome = (0..rows).step_by(CHUNK).try_for_each(|start| {
            self.reservation.check()?;
            add(start, CHUNK.min(rows - start))
        });
        outcome.inspect_err(|_| self.mark_incomplete())
    }

    /// Makes [`Collector::finish`] fail, since some edges are missing.
    pub(crate) fn mark_incomplete(&self) {
        self.incomplete.store(true, Ordering::Relaxed);
    }
}

impl Debug for Collector {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (edges, node_type) = (self.edges.codes() / 2, &self.keys.node_type);
        write!(f, "Collector({edges} edges of {node_type})")
    }
}
