//! The columns of edges that are held as they came, and found by each edge's row.

use std::sync::{Arc, Mutex};

use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, new_empty_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, SchemaRef};
use arrow_select::concat::concat;
use arrow_select::filter::{filter, filter_record_batch};

use super::decimals::Decimals;
use super::memo::Memo;
use super::node_keys::show;
use super::weights::Weights;
use crate::error::{Result, failed};
use crate::layout::{StringRows, Strings, decode, logical};
use crate::monitor::Reservation;
use crate::parallel::lock;

/// A column of `edges`, by its position, and how its numbers are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NumberColumn {
    pub(crate) position: usize,
    pub(crate) weights: Weights,
}

/// A column of numbers as the algorithms take them.
#[derive(Debug)]
pub(crate) struct Numbers {
    /// For each row.
    pub(crate) values: Vec<u64>,
    pub(crate) decimals: Arc<Decimals>,
    pub(crate) _reservation: Reservation,
}

#[derive(Debug)]
pub(crate) struct Columns {
    /// Of all columns, held or not.
    schema: SchemaRef,
    /// The positions of those that are held.
    held: Vec<usize>,
    /// The rows that are edges, in the order of their numbers.
    edges: Vec<RecordBatch>,
    /// The rows with a NULL end, if all columns are held.
    others: Vec<RecordBatch>,
    rows: usize,
    whole: Memo<usize, (ArrayRef, Reservation)>,
    numbers: Memo<NumberColumn, Numbers>,
    reservation: Reservation,
}

impl Columns {
    pub(super) fn new(schema: SchemaRef, held: Vec<usize>, reservation: &Reservation) -> Self {
        Self {
            schema,
            held,
            edges: Vec::new(),
            others: Vec::new(),
            rows: 0,
            whole: Memo::default(),
            numbers: Memo::default(),
            reservation: reservation.new_empty(),
        }
    }

    /// Holds `batch`, and returns the numbers of the rows that are edges, or none if no column is held.
    pub(super) fn push(
        &mut self,
        batch: &RecordBatch,
        is_edge: &BooleanBuffer,
    ) -> Result<Vec<u32>> {
        if self.held.is_empty() {
            return Ok(Vec::new());
        }
        let (batch, first) = (batch.project(&self.held)?, self.rows as u32);
        let bytes = batch.columns().iter().map(|column| held_bytes(column));
        self.reservation.grow(bytes.sum::<Result<_>>()?)?;
        let part =
            |rows: BooleanBuffer| filter_record_batch(&batch, &BooleanArray::new(rows, None));
        let edges = match is_edge.count_set_bits() == batch.num_rows() {
            true => batch.clone(),
            false => part(is_edge.clone())?,
        };
        if edges.num_rows() < batch.num_rows() && self.held.len() == self.schema.fields().len() {
            self.others.push(part(!is_edge)?);
        }
        self.rows += edges.num_rows();
        self.edges.push(edges);
        Ok((first..self.rows as u32).collect())
    }

    /// Every row that was given, if all columns are held.
    pub(crate) fn batches(&self) -> impl Iterator<Item = &RecordBatch> {
        self.edges.iter().chain(&self.others)
    }

    fn column<'a>(&self, batch: &'a RecordBatch, position: usize) -> &'a ArrayRef {
        batch.column(self.held.partition_point(|held| *held < position))
    }

    /// One column as one array, with no dictionary. It is kept for later calls.
    pub(crate) fn whole(&self, position: usize, call: &Reservation) -> Result<ArrayRef> {
        let whole = self.whole.get_or_try(position, || {
            let (array, mut reservation) = self.concat(position, call)?;
            reservation.move_to(&self.reservation)?;
            Ok((array, reservation))
        });
        Ok(Arc::clone(&whole?.0))
    }

    /// The same, for one use.
    pub(super) fn concat(
        &self,
        position: usize,
        call: &Reservation,
    ) -> Result<(ArrayRef, Reservation)> {
        let mut parts = vec![new_empty_array(logical(
            self.schema.field(position).data_type(),
        ))];
        let mut reservation = call.new_empty();
        for batch in &self.edges {
            let column = self.column(batch, position);
            reservation.grow(held_bytes(column)?)?;
            parts.push(decode(column)?);
        }
        let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        Ok((concat(&parts)?, reservation))
    }

    /// The two ends must be held too, for an error to name its edge. They are kept for later calls.
    pub(crate) fn numbers(
        &self,
        function: &str,
        column: NumberColumn,
        call: &Reservation,
    ) -> Result<Arc<Numbers>> {
        self.numbers.get_or_try(column, || {
            let mut reservation = call.sibling(8 * self.rows)?;
            let (mut values, decimals) = (
                Vec::with_capacity(self.rows),
                Mutex::new(Decimals::new(call)),
            );
            for batch in &self.edges {
                call.check()?;
                let (all, numbers) = (
                    BooleanBuffer::new_set(batch.num_rows()),
                    self.column(batch, column.position),
                );
                let ends = &batch.columns()[..2];
                values.extend(read_numbers(
                    function,
                    ends,
                    numbers,
                    &all,
                    column.weights,
                    &decimals,
                )?);
            }
            let mut decimals = std::mem::take(&mut *lock(&decimals));
            decimals.reservation.move_to(&self.reservation)?;
            reservation.move_to(&self.reservation)?;
            Ok(Numbers {
                values,
                decimals: Arc::new(decimals),
                _reservation: reservation,
            })
        })
    }
}

/// The `numbers` in the given `rows`. An error names the edge or the node, among `owners`, whose is bad.
pub(crate) fn read_numbers(
    function: &str,
    owners: &[ArrayRef],
    numbers: &ArrayRef,
    rows: &BooleanBuffer,
    weights: Weights,
    decimals: &Mutex<Decimals>,
) -> Result<Vec<u64>> {
    (weights.read(&only(numbers, rows)?, decimals)?).map_err(|(nth, fault)| {
        let row = rows.set_indices().nth(nth).unwrap_or_default();
        let kind = if owners.len() == 1 { "node" } else { "edge" };
        let owners = Vec::from_iter(owners.iter().map(|nodes| show(nodes, row)));
        failed(
            function,
            format!("the {kind} {} {fault}", owners.join(" -> ")),
        )
    })
}

pub(crate) fn valid(array: &dyn Array) -> BooleanBuffer {
    match array.logical_nulls() {
        Some(nulls) => nulls.into_inner(),
        None => BooleanBuffer::new_set(array.len()),
    }
}

pub(super) fn only(array: &ArrayRef, rows: &BooleanBuffer) -> Result<ArrayRef> {
    filter(array, &BooleanArray::new(rows.clone(), None))
}

/// The bytes that `array`'s own rows take, not those of a larger array or dictionary that it shares.
fn held_bytes(array: &dyn Array) -> Result<usize> {
    match array.data_type() {
        DataType::Dictionary(..) => held_bytes(&decode(array)?),
        DataType::Utf8View | DataType::BinaryView => {
            let views = Strings::new(array, array.len())?.0.into_views()?;
            Ok(16 * array.len() + views.total_size(0..array.len()))
        }
        _ => array.to_data().get_slice_memory_size(),
    }
}
