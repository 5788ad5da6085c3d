//! Running `list_diff` and `list_keep` over relations.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{Result, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::prelude::DataFrame;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryFutureExt, TryStreamExt};
use ragged_kernels::diff::{IdxType, Repeats, TableDiff, TableDiffOptions};

use super::second_pass;
use crate::error::from_kernel;
use crate::options::{Options, choice};
use crate::parameter::names;
use crate::table::context::{KernelContext, joined};
use crate::table::function::{Bind, TableFunction};
use crate::table::operator::{Demand, Operator, in_batches};
use crate::table::share::{share, share_slow};

pub(super) fn prepare(kernel: TableDiffOptions, options: &Options) -> Result<Bind, ArrowError> {
    let repeats = options.choice("repeats")?.unwrap_or_default();
    let mut kernel = kernel
        .with_idx_type(options.choice("idx_type")?.unwrap_or_default())
        .with_repeats(repeats);
    let keys = options.column_names("keys");
    if let Some(keys) = &keys {
        kernel = kernel.with_keys(keys.clone());
    }
    Ok(Box::new(move |inputs| {
        let [x, y] = inputs else {
            return internal_err!("a difference takes two relations");
        };
        // A logical plan may call a column nullable where its physical plan does not, and the other way.
        let fields = x
            .fields()
            .iter()
            .map(|field| field.as_ref().clone().with_nullable(true));
        let x = Schema::new(Vec::from_iter(fields));
        let diff = TableDiff::try_new(&x, y, kernel.clone()).map_err(from_kernel)?;
        Ok(Arc::new(DiffOperator {
            schema: diff.schema(),
            x,
            keys,
            repeats,
            kernel,
        }))
    }))
}

/// The options of a table difference on frames. An [`IdxType`] alone converts into them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiffOptions {
    /// The type of `idx`.
    pub idx_type: IdxType,
    /// The columns to compare, which both frames have. The result is then all of `x`'s columns, and `idx`.
    pub keys: Option<Vec<String>>,
    /// How many rows of `x` one row of `y` matches.
    pub repeats: Repeats,
}

impl DiffOptions {
    /// Sets the type of `idx`.
    pub fn with_idx_type(self, idx_type: IdxType) -> Self {
        Self { idx_type, ..self }
    }

    /// Sets how many rows of `x` one row of `y` matches.
    pub fn with_repeats(self, repeats: Repeats) -> Self {
        Self { repeats, ..self }
    }

    /// Sets the columns to compare.
    pub fn with_keys(self, keys: &[&str]) -> Self {
        let keys = Some(keys.iter().map(|key| (*key).to_owned()).collect());
        Self { keys, ..self }
    }
}

impl From<IdxType> for DiffOptions {
    fn from(idx_type: IdxType) -> Self {
        Self::default().with_idx_type(idx_type)
    }
}

pub(super) fn on_frames(
    function: &'static TableFunction,
    [x, y]: [DataFrame; 2],
    options: DiffOptions,
) -> Result<DataFrame> {
    let keys =
        (options.keys.as_ref()).map(|keys| names(&Vec::from_iter(keys.iter().map(String::as_str))));
    function.on_frames(
        x,
        [y],
        [
            ("idx_type", choice(options.idx_type)),
            ("keys", keys),
            ("repeats", choice(options.repeats)),
        ],
    )
}

/// Holds `y`, and streams `x` past it.
#[derive(Debug)]
pub struct DiffOperator {
    x: Schema,
    keys: Option<Vec<String>>,
    /// If they count, the rows of `x` must be seen in order.
    pub repeats: Repeats,
    kernel: TableDiffOptions,
    schema: SchemaRef,
}

impl DiffOperator {
    /// The kernel for the result's `columns`, with no row of `y` yet.
    pub fn kernel(
        &self,
        y: &Schema,
        columns: &[usize],
        context: Option<&KernelContext>,
    ) -> Result<TableDiff> {
        let mut options = self.kernel.clone();
        if let Some(context) = context {
            options = options.with_monitor(Arc::clone(&context.monitor) as _);
        }
        let diff = TableDiff::try_new(&self.x, y, options);
        diff.and_then(|diff| diff.project(columns))
            .map_err(from_kernel)
    }

    /// The same, with the whole of `y`.
    async fn load(
        &self,
        y: SendableRecordBatchStream,
        columns: &[usize],
        context: &KernelContext,
    ) -> Result<Arc<TableDiff>> {
        let diff = self.kernel(&y.schema(), columns, Some(context))?;
        context
            .consume(diff, y, TableDiff::exclude_batches)
            .await
            .map(Arc::new)
    }

    /// Probes the batches of `x` on all cores, and emits the result in order.
    async fn filter(
        &self,
        diff: Arc<TableDiff>,
        x: SendableRecordBatchStream,
        context: KernelContext,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let (x, prober) = (numbered(x, context.batch_size()), Arc::clone(&diff));
        if self.repeats == Repeats::Ignore && !diff.is_spilled() {
            return Ok(
                context.map_in_order(x, move |(batch, before)| prober.filter(&batch, before))
            );
        }
        let probed = context.map_in_order(x, move |(batch, before)| {
            Ok((prober.probe(&batch)?, before))
        });
        if diff.is_spilled() {
            return second_pass::run(diff, probed, context).await;
        }
        let kept = probed.map(move |probed| {
            let ((probed, before), _timer) = (probed?, context.time.timer());
            diff.finish(probed, before).map_err(from_kernel)
        });
        Ok(kept.boxed())
    }
}

impl Operator for DiffOperator {
    fn name(&self) -> &'static str {
        "ListDiffExec"
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> &'static [&'static str] {
        &["idx"]
    }

    fn columns_read(&self, input: usize, columns: &Schema, wanted: &[&str]) -> Vec<usize> {
        let is_read = |i: &usize| {
            let name = columns.field(*i).name();
            let is_compared = self
                .keys
                .as_ref()
                .map_or(*i == 0, |keys| keys.contains(name));
            is_compared || input == 0 && wanted.contains(&name.as_str())
        };
        (0..columns.fields().len()).filter(is_read).collect()
    }

    fn streams(&self) -> bool {
        true
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let difference = async move {
            let (x, y) = (inputs.remove(0), inputs.remove(0));
            let diff = self.load(y, &demand.columns, &context).await?;
            self.filter(diff, x, context).await
        };
        difference.try_flatten_stream().boxed()
    }

    /// Each stream takes a batch of `x`, and probes it itself.
    fn run_shared(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
        count: usize,
    ) -> Vec<BoxStream<'static, Result<RecordBatch>>> {
        // The earliest of some repeats is found only in order.
        if self.repeats == Repeats::Count {
            return share_slow(self.run(inputs, demand, context), count);
        }
        let (x, y, time) = (inputs.remove(0), inputs.remove(0), context.time.clone());
        // In a task of its own, as polling `y` may take long.
        let start = async move {
            let diff = self.load(y, &demand.columns, &context).await?;
            if diff.is_spilled() {
                return Ok(self
                    .filter(diff, x, context)
                    .await?
                    .map_ok(Turn::Kept)
                    .boxed());
            }
            let probe = move |(batch, before)| Turn::Probe(Arc::clone(&diff), batch, before);
            Ok(numbered(x, context.batch_size()).map_ok(probe).boxed())
        };
        let turns = async { joined(SpawnedTask::spawn(start)).await };
        let take = move |turn: Result<Turn>| match turn? {
            Turn::Probe(diff, batch, before) => {
                let _timer = time.timer();
                diff.filter(&batch, before).map_err(from_kernel)
            }
            Turn::Kept(batch) => Ok(batch),
        };
        let shares = share(turns.try_flatten_stream().boxed(), count).into_iter();
        shares
            .map(|turns| turns.map(take.clone()).boxed())
            .collect()
    }
}

/// What one of several streams gets when it is its turn.
enum Turn {
    /// A batch of `x`, with the number of rows before it.
    Probe(Arc<TableDiff>, RecordBatch, usize),
    /// Rows of the result, if `y` has spilled.
    Kept(RecordBatch),
}

/// The batches of `x`, of at most `batch_size` rows, each with the number of rows before it.
fn numbered(
    x: SendableRecordBatchStream,
    batch_size: usize,
) -> impl Stream<Item = Result<(RecordBatch, usize)>> + Send {
    let split = move |batch: RecordBatch| {
        in_batches(batch.num_rows(), batch_size, move |rows| {
            Ok(batch.slice(rows.start, rows.len()))
        })
    };
    let mut rows = 0;
    x.map_ok(split).try_flatten().map_ok(move |batch| {
        let before = rows;
        rows += batch.num_rows();
        (batch, before)
    })
}
