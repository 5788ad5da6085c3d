//! `list_diff` and `list_keep` over relations.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};

use super::mask::{Mask, Part};
use super::multiset::Matches;
use super::positions::{IdxType, positions};
use super::repeats::Repeats;
use super::subtrahend::Subtrahend;
use crate::equality::{check_comparable, check_uuids};
use crate::error::{Result, check_named, find_column, invalid, wrong_type};
use crate::monitor::{Monitor, Reservation};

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
    /// The result then has all of `x`'s columns as they are, and `idx`, which replaces an `idx` of `x`
    /// that is no key.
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

    /// Has `monitor` approve the memory that `y` takes.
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
/// they must come in order, and only [`TableDiff::probe`] can be shared among threads.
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
    function: &'static str,
    x: Relation,
    y: Relation,
    hashed: Subtrahend,
    /// If repeats count, the rows of `x` that have come.
    rows_seen: AtomicUsize,
    part: Part,
    idx_type: IdxType,
    schema: SchemaRef,
    /// For each column of `schema`, the column of `x` that it shows, or `None` for `idx`.
    columns: Vec<Option<usize>>,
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
        let is_replaced = |column: &usize| keys.is_some() && !x.key_columns.contains(column);
        if let Some(old) = fields
            .iter()
            .position(|field| field.name() == "idx")
            .filter(is_replaced)
        {
            fields.remove(old);
            columns.remove(old);
        }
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
            function,
            hashed: Subtrahend::new(&x.key_type(), options.repeats, reservation),
            rows_seen: AtomicUsize::new(0),
            x,
            y,
            part: options.part,
            idx_type: options.idx_type,
            schema: Arc::new(Schema::new(fields)),
            columns,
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

    /// Adds a batch to `y`. Any number of threads may do so at once.
    pub fn exclude(&self, y: &RecordBatch) -> Result<()> {
        self.hashed.extend(&self.y.keys(self.function, y, &self.x)?)
    }

    /// The kept rows of a batch of `x` that has `rows_before` rows before it.
    pub fn filter(&self, x: &RecordBatch, rows_before: usize) -> Result<RecordBatch> {
        self.finish(self.probe(x)?, rows_before)
    }

    /// The slow half of [`TableDiff::filter`], which takes batches in any order even if repeats count.
    pub fn probe(&self, x: &RecordBatch) -> Result<Probed> {
        let keys = self.x.keys(self.function, x, &self.y)?;
        let outcome = match &self.hashed {
            Subtrahend::Set(set) => Outcome::Absent(set.absent(&keys)?),
            Subtrahend::Multiset(multiset) => Outcome::Matches(multiset.find(&keys)?),
        };
        Ok(Probed {
            x: x.clone(),
            outcome,
        })
    }

    /// The other half, for a batch that this difference has probed.
    pub fn finish(&self, probed: Probed, rows_before: usize) -> Result<RecordBatch> {
        let Probed { x, outcome } = probed;
        let mut kept = match (outcome, &self.hashed) {
            (Outcome::Absent(absent), Subtrahend::Set(_)) => absent,
            (Outcome::Matches(matches), Subtrahend::Multiset(multiset)) => {
                if self.rows_seen.fetch_add(x.num_rows(), Ordering::Relaxed) != rows_before {
                    return Err(invalid(
                        self.function,
                        "if repeats count, the batches of `x` must come in order",
                    ));
                }
                multiset.cancel(matches)
            }
            _ => {
                return Err(invalid(
                    self.function,
                    "another difference probed this batch",
                ));
            }
        };
        self.part.select(&mut kept);
        let all = 0..x.num_rows();
        let columns = self.columns.iter().map(|column| match column {
            Some(column) => kept.filter(x.column(*column)),
            None => positions(
                self.function,
                &kept,
                std::slice::from_ref(&all),
                rows_before,
                self.idx_type,
            ),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(kept.count()));
        RecordBatch::try_new_with_options(self.schema(), columns.collect::<Result<_>>()?, &options)
    }
}

/// A batch of `x` between [`TableDiff::probe`] and [`TableDiff::finish`].
#[derive(Debug)]
pub struct Probed {
    x: RecordBatch,
    outcome: Outcome,
}

#[derive(Debug)]
enum Outcome {
    Absent(Mask),
    Matches(Matches),
}

/// The columns of `x` or `y`, and which of them are compared.
#[derive(Debug)]
struct Relation {
    argument: &'static str,
    types: Vec<DataType>,
    key_columns: Vec<usize>,
    key_fields: Vec<FieldRef>,
}

impl Relation {
    /// Without `keys`, the first column is compared.
    fn try_new(
        function: &str,
        argument: &'static str,
        schema: &Schema,
        keys: Option<&[String]>,
    ) -> Result<Self> {
        let mut key_columns = Vec::from_iter(keys.is_none().then_some(0));
        for name in keys.into_iter().flatten() {
            let column = find_column(function, "keys", argument, schema, name)?;
            if key_columns.contains(&column) {
                return Err(invalid(function, format!("`keys` names '{name}' twice")));
            }
            key_columns.push(column);
        }
        let nullable = |column: &usize| Arc::new(schema.field(*column).clone().with_nullable(true));
        Ok(Self {
            argument,
            types: schema
                .fields()
                .iter()
                .map(|field| field.data_type().clone())
                .collect(),
            key_fields: key_columns.iter().map(nullable).collect(),
            key_columns,
        })
    }

    /// Several columns are compared as one struct.
    fn key_type(&self) -> DataType {
        match &self.key_fields[..] {
            [only] => only.data_type().clone(),
            several => DataType::Struct(several.into()),
        }
    }

    /// The keys of `batch`, to compare with those of the `other` relation.
    fn keys(&self, function: &str, batch: &RecordBatch, other: &Self) -> Result<ArrayRef> {
        let (argument, expected, got) = (self.argument, self.types.len(), batch.num_columns());
        if got != expected {
            return Err(invalid(
                function,
                format!("`{argument}` must have {expected} columns, got {got}"),
            ));
        }
        let mut pairs = self.types.iter().zip(batch.columns());
        if let Some((expected, got)) = pairs.find(|(expected, got)| *expected != got.data_type()) {
            return Err(wrong_type(
                function,
                argument,
                &expected.to_string(),
                got.data_type(),
            ));
        }
        let mut keys = Vec::from_iter(
            self.key_columns
                .iter()
                .map(|i| Arc::clone(batch.column(*i))),
        );
        for (column, field) in keys.iter().zip(&other.key_fields) {
            check_uuids(function, column, field.data_type())?;
        }
        match keys.len() {
            1 => Ok(keys.remove(0)),
            _ => Ok(Arc::new(StructArray::try_new(
                self.key_fields.as_slice().into(),
                keys,
                None,
            )?)),
        }
    }
}
