//! `list_diff` and `list_keep` over relations.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{ArrayRef, LargeStringArray, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};

use super::mask::{Mask, Part};
use super::output::Output;
use super::positions::IdxType;
use super::relation::Relation;
use super::repeats::Repeats;
use super::spilling::{Hybrid, Probe, Verdicts};
use crate::equality::{check_comparable, matchable_plain_keys, plain_keys, plain_type};
use crate::error::{Result, check_named, invalid};
use crate::monitor::{Monitor, Reservation};
use crate::parallel::for_each;

/// The options of [`TableDiff::try_new`]. An [`IdxType`] alone converts into them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TableDiffOptions {
    idx_type: IdxType,
    keys: Option<Vec<String>>,
    part: Part,
    repeats: Repeats,
    monitor: Option<Arc<dyn Monitor>>,
}

impl TableDiffOptions {
    /// The options of `list_keep`, which gives exactly the rows that the difference removes.
    pub fn keep() -> Self {
        Self {
            part: Part::Present,
            ..Self::default()
        }
    }

    /// Sets the type of `idx`.
    pub fn with_idx_type(self, idx_type: IdxType) -> Self {
        Self { idx_type, ..self }
    }

    /// Compares these columns, which both relations have. A NULL in one is a value like any other.
    /// The result then has all of `x`'s columns as they are, and `idx`.
    pub fn with_keys(self, keys: Vec<String>) -> Self {
        Self {
            keys: Some(keys),
            ..self
        }
    }

    /// Sets how many rows of `x` one row of `y` matches.
    pub fn with_repeats(self, repeats: Repeats) -> Self {
        Self { repeats, ..self }
    }

    /// Has `monitor` approve the memory that `y` takes. If it gives out files, what does not fit spills:
    /// see [`TableDiff::is_spilled`].
    pub fn with_monitor(self, monitor: Arc<dyn Monitor>) -> Self {
        Self {
            monitor: Some(monitor),
            ..self
        }
    }
}

impl From<IdxType> for TableDiffOptions {
    fn from(idx_type: IdxType) -> Self {
        Self::default().with_idx_type(idx_type)
    }
}

/// The rows of a relation `x` whose first column is not in a one-column relation `y`.
///
/// The result has the columns `value`, `idx`, and then `x`'s further ones. Only `y` is held. Once
/// it is complete, batches of `x` may be passed in any order and from many threads. If repeats count,
/// they must come in order, no more of `y` may follow them, and only [`TableDiff::probe`] can be shared among threads.
///
/// ```
/// use arrow_array::record_batch;
/// use ragged_kernels::diff::{IdxType, TableDiff};
///
/// let x = record_batch!(("word", Utf8, ["the", "cat", "the", "mat"]))?;
/// let y = record_batch!(("stop", Utf8, ["the"]))?;
/// let diff = TableDiff::try_new(&x.schema(), &y.schema(), IdxType::Int64)?;
/// diff.exclude(&y)?;
/// let expected = record_batch!(("value", Utf8, ["cat", "mat"]), ("idx", Int64, [1, 3]))?;
/// assert_eq!(diff.filter(&x, 0)?.columns(), expected.columns());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct TableDiff {
    x: Relation,
    y: Relation,
    hashed: Hybrid,
    repeats: Repeats,
    /// Where their order matters, the rows of `x` that have come.
    rows_seen: AtomicUsize,
    output: Output,
}

impl TableDiff {
    /// Checks the two relations' columns, and starts with an empty `y`.
    pub fn try_new(x: &Schema, y: &Schema, options: impl Into<TableDiffOptions>) -> Result<Self> {
        let options = options.into();
        let function = match options.part {
            Part::Absent => "list_diff",
            Part::Present => "list_keep",
        };
        let keys = options.keys.as_deref();
        match (keys, x.fields().len(), y.fields().len()) {
            (Some([]), ..) => {
                return Err(invalid(function, "`keys` must name at least one column"));
            }
            (None, 0, _) => {
                return Err(invalid(
                    function,
                    "`x` must have at least one column, got none",
                ));
            }
            (None, _, 1) => check_named(function, "x", x.fields())?,
            (None, _, count) => {
                return Err(invalid(
                    function,
                    format!("`y` must have one column, got {count}"),
                ));
            }
            (Some(_), ..) => {}
        }
        let mut fields = x.fields().to_vec();
        let (x, y) = (
            Relation::try_new(function, "x", x, keys)?,
            Relation::try_new(function, "y", y, keys)?,
        );
        for (x_key, y_key) in x.key_fields.iter().zip(&y.key_fields) {
            let context = keys.map_or(function.to_owned(), |_| {
                format!("{function}: the key `{}`", x_key.name())
            });
            check_comparable(&context, x_key.data_type(), ("y", y_key.data_type()))?;
        }

        let mut columns = Vec::from_iter((0..fields.len()).map(Some));
        let idx_at = keys.map_or(1, |_| fields.len());
        if keys.is_none() {
            fields[0] = Arc::new(fields[0].as_ref().clone().with_name("value"));
        }
        fields.insert(
            idx_at,
            Arc::new(Field::new("idx", options.idx_type.data_type(), false)),
        );
        columns.insert(idx_at, None);
        let mut names = std::collections::HashSet::new();
        if let Some(name) = fields
            .iter()
            .map(|field| field.name())
            .find(|name| !names.insert(*name))
        {
            let fault =
                format!("`x` has a further column named `{name}`, which the result has already");
            return Err(invalid(function, fault));
        }
        let reservation = options.monitor.map(Reservation::new).unwrap_or_default();
        Ok(Self {
            hashed: Hybrid::new(x.key_type(), options.repeats, reservation),
            x,
            y,
            repeats: options.repeats,
            rows_seen: AtomicUsize::new(0),
            output: Output {
                function,
                part: options.part,
                idx_type: options.idx_type,
                schema: Arc::new(Schema::new(fields)),
                columns,
            },
        })
    }

    /// Computes only these columns of [`TableDiff::schema`].
    pub fn project(mut self, columns: &[usize]) -> Result<Self> {
        self.output = self.output.project(columns)?;
        Ok(self)
    }

    /// The columns of the result.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.output.schema)
    }

    /// Adds a batch to `y`. Any number of threads may do so at once.
    pub fn exclude(&self, y: &RecordBatch) -> Result<()> {
        self.hashed
            .extend(&self.y.keys(self.output.function, y, &self.x)?)
    }

    /// Adds several, on the monitor's threads.
    pub fn exclude_batches(&self, y: &[RecordBatch]) -> Result<()> {
        for_each(&self.hashed.reservation, y.iter(), |batch| {
            self.exclude(batch)
        })
    }

    /// The kept rows of a batch of `x` that has `rows_before` rows before it.
    pub fn filter(&self, x: &RecordBatch, rows_before: usize) -> Result<RecordBatch> {
        self.finish(self.probe(x)?, rows_before)
    }

    /// The slow half of [`TableDiff::filter`], which takes batches in any order even if repeats count.
    pub fn probe(&self, x: &RecordBatch) -> Result<Probed> {
        let probe = self
            .hashed
            .probe(&self.x.keys(self.output.function, x, &self.y)?)?;
        Ok(Probed {
            rows: self.output.carried(x)?,
            probe,
        })
    }

    /// The other half, for a batch that this difference has probed.
    pub fn finish(&self, probed: Probed, rows_before: usize) -> Result<RecordBatch> {
        if self.is_spilled() {
            return Err(invalid(
                self.output.function,
                "`y` has spilled, so the batches of `x` must be deferred",
            ));
        }
        if self.repeats == Repeats::Count {
            self.check_is_next(&probed, rows_before)?;
        }
        self.output
            .select(&probed.rows, self.hashed.absent(probed.probe)?, rows_before)
    }

    /// Whether a part of `y` lies on disk. No row's fate is then known until all of `x` has been seen. So
    /// [`defer`](Self::defer) each batch, then [`resolve`](Self::resolve), and pass the batches again.
    pub fn is_spilled(&self) -> bool {
        self.hashed.is_spilled()
    }

    /// Takes the place of [`TableDiff::finish`] if `y` has spilled. The batches must come in order.
    /// Returns the columns that the caller has to keep for [`Deferred::filter`].
    pub fn defer(&self, probed: Probed, rows_before: usize) -> Result<RecordBatch> {
        self.check_is_next(&probed, rows_before)?;
        self.hashed.defer(probed.probe)?;
        let mut rows = probed.rows;
        if let Some((position, _)) = self.recoverable_key() {
            rows.remove_column(position);
        }
        Ok(rows)
    }

    /// The key's place among the carried columns, and its field, if it need not be stored a second time. Every
    /// string that a difference keeps has spilled as a key, byte for byte.
    fn recoverable_key(&self) -> Option<(usize, FieldRef)> {
        let ([column], [field]) = (&self.x.key_columns[..], &self.x.key_fields[..]) else {
            return None;
        };
        let mut carried = self.output.columns.iter().flatten();
        let position = carried.position(|carried| carried == column)?;
        (field.data_type().is_string() && self.output.part == Part::Absent)
            .then(|| (position, Arc::clone(field)))
    }

    /// Subtracts what has spilled from what was deferred.
    pub fn resolve(self) -> Result<Deferred> {
        Ok(Deferred {
            key: self.recoverable_key(),
            verdicts: self.hashed.resolve()?,
            output: self.output,
            rows_seen: 0,
        })
    }

    fn check_is_next(&self, probed: &Probed, rows_before: usize) -> Result<()> {
        match self
            .rows_seen
            .fetch_add(probed.rows.num_rows(), Ordering::Relaxed)
            == rows_before
        {
            true => Ok(()),
            false => Err(invalid(
                self.output.function,
                "the batches of `x` must come in order",
            )),
        }
    }

    /// Every row of a batch of `x` in the columns of the result, and its *plain key*.
    ///
    /// Plain keys are unsigned integers or bytes, which are equal exactly when the rows match, whatever the
    /// types of `x` and `y`. So a caller can split both by any hash of those, and subtract the parts apart.
    pub fn plain_x(&self, x: &RecordBatch, rows_before: usize) -> Result<(RecordBatch, ArrayRef)> {
        let mut all = Mask::empty(x.num_rows());
        all.set_all(0..x.num_rows());
        let keys = plain_keys(&self.x.keys(self.output.function, x, &self.y)?)?;
        Ok((
            self.output
                .rows(&self.output.carried(x)?, &all, rows_before)?,
            keys,
        ))
    }

    /// The type of the plain keys.
    pub fn plain_type(&self) -> DataType {
        plain_type(&self.x.key_type())
    }

    /// The plain keys of those rows of a batch of `y` that can match any.
    pub fn plain_y(&self, y: &RecordBatch) -> Result<ArrayRef> {
        matchable_plain_keys(
            &self.y.keys(self.output.function, y, &self.x)?,
            &self.x.key_type(),
        )
    }
}

/// A batch of `x` between [`TableDiff::probe`] and [`TableDiff::finish`].
#[derive(Debug)]
pub struct Probed {
    rows: RecordBatch,
    probe: Probe,
}

/// The second pass over `x`, after `y` has spilled.
#[derive(Debug)]
pub struct Deferred {
    verdicts: Verdicts,
    /// The column that comes from the verdicts, and not from the caller.
    key: Option<(usize, FieldRef)>,
    output: Output,
    rows_seen: usize,
}

impl Deferred {
    /// The kept ones of the next `rows` that [`TableDiff::defer`] returned, which may be batched anew.
    pub fn filter(&mut self, rows: &RecordBatch) -> Result<RecordBatch> {
        let (count, before) = (rows.num_rows(), self.rows_seen);
        self.rows_seen += count;
        let Some((position, field)) = &self.key else {
            return self
                .output
                .select(rows, self.verdicts.absent(count)?, before);
        };
        let (absent, keys) = self.verdicts.absent_strings(count)?;
        let keys = cast(&LargeStringArray::try_from_binary(keys)?, field.data_type())?;
        let (mut fields, mut columns) = (rows.schema().fields().to_vec(), rows.columns().to_vec());
        fields.insert(*position, Arc::clone(field));
        columns.insert(*position, keys);
        let rows = RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?;
        self.output.select(&rows, absent, before)
    }
}
