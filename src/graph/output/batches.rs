//! Turning a result's compact rows into record batches, a few at a time.

use std::collections::VecDeque;
use std::fmt::{self, Debug, Formatter};
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::{
    BooleanArray, RecordBatch, RecordBatchOptions, RecordBatchReader, new_empty_array,
    new_null_array,
};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};

use super::rows::{Column, RowStream, Rows, Selection};
use crate::error::Result;

/// A batch ends once its paths may take this much, so that its size does not depend on their length.
const PATH_BYTES: usize = 4 << 20;

type Filter = dyn Fn(&RecordBatch) -> std::result::Result<BooleanArray, ArrowError> + Send + Sync;

/// Every so many of a call's searches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Share {
    index: usize,
    count: NonZeroUsize,
}

impl Share {
    pub(crate) const ALL: Self = Self {
        index: 0,
        count: NonZeroUsize::MIN,
    };

    pub(crate) fn of<T>(self, searches: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        searches.skip(self.index).step_by(self.count.get())
    }
}

/// Which part of a result is given, and how.
#[derive(Clone)]
#[non_exhaustive]
pub struct OutputOptions {
    pub(crate) columns: Option<Vec<usize>>,
    pub(crate) limit: usize,
    pub(crate) share: Share,
    batch_size: usize,
    path_filter: Option<Arc<Filter>>,
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self {
            columns: None,
            limit: usize::MAX,
            share: Share::ALL,
            batch_size: 8192,
            path_filter: None,
        }
    }
}

impl OutputOptions {
    /// Gives only the columns at these indices.
    pub fn with_columns(mut self, columns: Vec<usize>) -> Self {
        self.columns = Some(columns);
        self
    }

    /// Ends each stream of batches after this many rows.
    pub fn with_limit(mut self, limit: usize) -> Self {
        self.limit = limit;
        self
    }

    /// Gives only share `index` of `count`, for a question that [divides](crate::graph::Question::divides).
    /// On equal graphs, wherever they were built, the shares together give each row once.
    pub fn with_share(mut self, index: usize, count: NonZeroUsize) -> Self {
        self.share = Share { index, count };
        self
    }

    /// Sets the most rows in a batch, which is 8,192 by default.
    pub fn with_batch_size(mut self, rows: usize) -> Self {
        self.batch_size = rows.max(1);
        self
    }

    /// Leaves out the rows for which `keep` is not true, before their paths are written out.
    ///
    /// `keep` sees the chosen columns, with NULLs in place of paths. If no path is among the
    /// columns there is nothing to save, and it is not called.
    pub fn with_path_filter(
        mut self,
        keep: impl Fn(&RecordBatch) -> std::result::Result<BooleanArray, ArrowError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.path_filter = Some(Arc::new(keep));
        self
    }

    pub(crate) fn has_filter(&self) -> bool {
        self.path_filter.is_some()
    }
}

impl Debug for OutputOptions {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        (f.debug_struct("OutputOptions"))
            .field("columns", &self.columns)
            .field("limit", &self.limit)
            .field("batch_size", &self.batch_size)
            .finish_non_exhaustive()
    }
}

/// Some of a result's columns.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    schema: SchemaRef,
    columns: Vec<usize>,
}

impl Projection {
    pub(crate) fn try_new(all: &SchemaRef, columns: Option<&[usize]>) -> Result<Self> {
        Ok(match columns {
            None => Self {
                schema: Arc::clone(all),
                columns: (0..all.fields().len()).collect(),
            },
            Some(columns) => Self {
                schema: Arc::new(all.project(columns)?),
                columns: columns.to_vec(),
            },
        })
    }

    pub(crate) fn has_paths(&self) -> bool {
        (self.schema.fields().iter()).any(|field| field.data_type().is_list())
    }

    /// How many of the result's first columns hold all of these.
    pub(crate) fn columns_read(&self) -> usize {
        self.columns.iter().max().map_or(0, |last| last + 1)
    }

    fn batch(&self, rows: &Rows, selection: &Selection) -> Result<RecordBatch> {
        let columns = self.columns.iter().zip(self.schema.fields());
        let arrays =
            columns.map(
                |(column, field)| match (&rows.columns[*column], field.data_type()) {
                    (_, DataType::Null) => Ok(new_null_array(&DataType::Null, selection.len())),
                    (_, data_type) if selection.len() == 0 => Ok(new_empty_array(data_type)),
                    (column, data_type) => column.to_array(selection, &rows.nodes, data_type),
                },
            );
        let options = RecordBatchOptions::new().with_row_count(Some(selection.len()));
        let arrays = arrays.collect::<Result<_>>()?;
        RecordBatch::try_new_with_options(Arc::clone(&self.schema), arrays, &options)
    }

    /// The length of each row's path, if paths are among the columns.
    fn path_lens<'a>(&self, rows: &'a Rows) -> Option<&'a [u32]> {
        self.columns
            .iter()
            .find_map(|column| match &rows.columns[*column] {
                Column::Paths(paths) => Some(&paths.lens[..]),
                _ => None,
            })
    }

    fn without_paths(&self) -> Self {
        let fields = self
            .schema
            .fields()
            .iter()
            .map(|field| match field.data_type() {
                DataType::List(_) => Arc::new(Field::new(field.name(), DataType::Null, true)),
                _ => Arc::clone(field),
            });
        Self {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            ..self.clone()
        }
    }
}

/// The batches of a result, or of one thread's share of it. Each is computed when it is asked for.
pub struct GraphBatches {
    stream: RowStream,
    projection: Projection,
    /// Its limit counts down.
    options: OutputOptions,
    current: Option<Rows>,
    /// The first of the current rows that has not been looked at.
    next: usize,
    /// Rows that passed the filter, and wait for their paths.
    passed: VecDeque<usize>,
}

impl GraphBatches {
    pub(crate) fn new(stream: RowStream, projection: Projection, options: OutputOptions) -> Self {
        Self {
            stream,
            projection,
            options,
            current: None,
            next: 0,
            passed: VecDeque::new(),
        }
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while self.options.limit > 0 {
            let unfinished = |rows: &&Rows| self.next < rows.len || !self.passed.is_empty();
            let Some(rows) = self.current.as_ref().filter(unfinished) else {
                // Dropped first, so that its memory is free for the next.
                self.current = None;
                (self.current, self.next) = (self.stream.next().transpose()?, 0);
                match self.current {
                    Some(_) => continue,
                    None => break,
                }
            };
            let most = self.options.batch_size.min(self.options.limit);
            let range = self.next..rows.len.min(self.next.saturating_add(most));
            let batch = match self.projection.path_lens(rows) {
                None => {
                    self.next = range.end;
                    self.projection.batch(rows, &Selection::Range(range))?
                }
                Some(_) if self.passed.is_empty() => {
                    self.next = range.end;
                    self.passed = self.passing(rows, range)?;
                    continue;
                }
                Some(lens) => {
                    let (mut nodes, room) = (0, PATH_BYTES.div_ceil(rows.nodes.largest_value()));
                    let fitting = self.passed.iter().take_while(|row| {
                        let has_room = nodes < room;
                        nodes += lens[**row] as usize;
                        has_room
                    });
                    let listed = Vec::from_iter(self.passed.drain(..fitting.count()));
                    self.projection.batch(rows, &Selection::Listed(&listed))?
                }
            };
            self.options.limit -= batch.num_rows();
            return Ok(Some(batch));
        }
        Ok(None)
    }

    fn passing(&self, rows: &Rows, range: std::ops::Range<usize>) -> Result<VecDeque<usize>> {
        let Some(keep) = &self.options.path_filter else {
            return Ok(range.collect());
        };
        let selection = Selection::Range(range.clone());
        let kept = keep(&self.projection.without_paths().batch(rows, &selection)?)?;
        let kept = range.zip(&kept).filter(|(_, kept)| *kept == Some(true));
        Ok(kept.map(|(row, _)| row).collect())
    }
}

impl Iterator for GraphBatches {
    type Item = std::result::Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch()
            .inspect_err(|_| self.options.limit = 0)
            .transpose()
    }
}

impl RecordBatchReader for GraphBatches {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.projection.schema)
    }
}

impl Debug for GraphBatches {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "GraphBatches({})", self.projection.schema)
    }
}
