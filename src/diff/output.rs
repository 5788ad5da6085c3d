//! The columns of a table difference's result.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;

use super::mask::{Mask, Part};
use super::positions::{IdxType, positions};
use crate::error::{Result, invalid};

#[derive(Debug)]
pub(super) struct Output {
    pub(super) function: &'static str,
    pub(super) part: Part,
    pub(super) idx_type: IdxType,
    pub(super) schema: SchemaRef,
    /// For each column of `schema`, the column of `x` that it shows, or `None` for `idx`.
    pub(super) columns: Vec<Option<usize>>,
}

impl Output {
    pub(super) fn project(self, columns: &[usize]) -> Result<Self> {
        Ok(Self {
            schema: Arc::new(self.schema.project(columns)?),
            columns: columns.iter().map(|column| self.columns[*column]).collect(),
            ..self
        })
    }

    /// The columns of `x` that the result shows.
    pub(super) fn carried(&self, x: &RecordBatch) -> Result<RecordBatch> {
        x.project(&Vec::from_iter(self.columns.iter().flatten().copied()))
    }

    /// The result for those `carried` columns, given which of their rows are `absent` from `y`.
    pub(super) fn select(
        &self,
        carried: &RecordBatch,
        mut absent: Mask,
        rows_before: usize,
    ) -> Result<RecordBatch> {
        self.part.select(&mut absent);
        self.rows(carried, &absent, rows_before)
    }

    pub(super) fn rows(
        &self,
        carried: &RecordBatch,
        kept: &Mask,
        rows_before: usize,
    ) -> Result<RecordBatch> {
        let (all, mut carried) = (0..carried.num_rows(), carried.columns().iter());
        let columns = self.columns.iter().map(|column| match column {
            Some(_) => kept.filter(
                carried
                    .next()
                    .ok_or_else(|| invalid(self.function, "a deferred column is missing"))?,
            ),
            None => positions(
                self.function,
                kept,
                std::slice::from_ref(&all),
                rows_before,
                self.idx_type,
            ),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(kept.count()));
        RecordBatch::try_new_with_options(
            Arc::clone(&self.schema),
            columns.collect::<Result<_>>()?,
            &options,
        )
    }
}
