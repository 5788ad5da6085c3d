//! `list_diff` over relations.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::comparable::check_comparable;
use super::positions::{IdxType, positions};
use super::subtrahend::{Subtrahend, subtrahend};
use crate::error::{Result, check_named, invalid, wrong_type};
use crate::monitor::{Lease, Monitor};

const NAME: &str = "list_diff";

/// The rows of a relation `x` whose first column is not in a one-column relation `y`.
///
/// The result has the columns `value`, `idx`, and then `x`'s further ones. Only `y` is held. Once
/// it is complete, batches of `x` may be passed in any order and from many threads.
///
/// ```
/// use arrow_array::record_batch;
/// use ragged_kernels::diff::{IdxType, TableDiff};
///
/// let x = record_batch!(("word", Utf8, ["the", "cat", "the", "mat"]))?;
/// let y = record_batch!(("stop", Utf8, ["the"]))?;
/// let mut diff = TableDiff::try_new(&x.schema(), &y.schema(), IdxType::Int64)?;
/// diff.exclude(&y)?;
/// let expected = record_batch!(("value", Utf8, ["cat", "mat"]), ("idx", Int64, [1, 3]))?;
/// assert_eq!(diff.filter(&x, 0)?.columns(), expected.columns());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct TableDiff {
    x_types: Vec<DataType>,
    y_type: DataType,
    y: Box<dyn Subtrahend>,
    idx_type: IdxType,
    schema: SchemaRef,
    /// Which of the full result's columns `schema` has.
    columns: Vec<usize>,
}

impl TableDiff {
    /// Checks the two relations' columns, and starts with an empty `y`.
    pub fn try_new(x: &Schema, y: &Schema, idx_type: IdxType) -> Result<Self> {
        Self::with_lease(x, y, idx_type, Lease::default())
    }

    /// As [`TableDiff::try_new`], with the memory that `y` takes approved by `monitor`.
    pub fn try_new_monitored(
        x: &Schema,
        y: &Schema,
        idx_type: IdxType,
        monitor: Arc<dyn Monitor>,
    ) -> Result<Self> {
        Self::with_lease(x, y, idx_type, Lease::new(monitor))
    }

    fn with_lease(x: &Schema, y: &Schema, idx_type: IdxType, lease: Lease) -> Result<Self> {
        let Some((value, further)) = x.fields().split_first() else {
            return Err(invalid(NAME, "`x` must have at least one column, got none"));
        };
        let [y] = &y.fields()[..] else {
            let fault = format!("`y` must have one column, got {}", y.fields().len());
            return Err(invalid(NAME, fault));
        };
        check_named(NAME, "x", x.fields())?;
        check_comparable(NAME, value.data_type(), y.data_type())?;
        let mut fields = vec![
            value.as_ref().clone().with_name("value"),
            Field::new("idx", idx_type.data_type(), false),
        ];
        for field in further {
            let name = field.name();
            if fields.iter().any(|earlier| earlier.name() == name) {
                let fault = format!(
                    "`x` has a further column named `{name}`, which the result has already; \
                     rename it with AS"
                );
                return Err(invalid(NAME, fault));
            }
            fields.push(field.as_ref().clone());
        }
        Ok(Self {
            x_types: x.fields().iter().map(|f| f.data_type().clone()).collect(),
            y_type: y.data_type().clone(),
            y: subtrahend(value.data_type(), lease)?,
            idx_type,
            columns: (0..fields.len()).collect(),
            schema: Arc::new(Schema::new(fields)),
        })
    }

    /// Computes only these columns of [`TableDiff::schema`].
    pub fn project(mut self, columns: &[usize]) -> Result<Self> {
        self.schema = Arc::new(self.schema.project(columns)?);
        self.columns = columns.iter().map(|column| self.columns[*column]).collect();
        Ok(self)
    }

    /// The columns of the result.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// Adds a batch to `y`.
    pub fn exclude(&mut self, y: &RecordBatch) -> Result<()> {
        check_batch("y", std::slice::from_ref(&self.y_type), y)?;
        self.y.extend(y.column(0))
    }

    /// The kept rows of a batch of `x` that has `rows_before` rows before it.
    pub fn filter(&self, x: &RecordBatch, rows_before: usize) -> Result<RecordBatch> {
        check_batch("x", &self.x_types, x)?;
        let (kept, all) = (self.y.kept(x.column(0))?, 0..x.num_rows());
        let columns = self.columns.iter().map(|column| match column {
            0 => kept.filter(x.column(0)),
            1 => positions(
                NAME,
                &kept,
                std::slice::from_ref(&all),
                rows_before,
                self.idx_type,
            ),
            further => kept.filter(x.column(further - 1)),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(kept.count()));
        RecordBatch::try_new_with_options(self.schema(), columns.collect::<Result<_>>()?, &options)
    }
}

fn check_batch(argument: &str, types: &[DataType], batch: &RecordBatch) -> Result<()> {
    if batch.num_columns() != types.len() {
        let (expected, got) = (types.len(), batch.num_columns());
        let fault = format!("`{argument}` must have {expected} columns, got {got}");
        return Err(invalid(NAME, fault));
    }
    match types
        .iter()
        .zip(batch.columns())
        .find(|(t, c)| *t != c.data_type())
    {
        Some((expected, got)) => Err(wrong_type(
            NAME,
            argument,
            &expected.to_string(),
            got.data_type(),
        )),
        None => Ok(()),
    }
}
