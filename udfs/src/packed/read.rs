//! `read_packed` and `read_packed_bytes`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::object_store::{self, ObjectStoreExt};
use datafusion::prelude::{DataFrame, SessionContext};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use ragged_kernels::packed::{PackedStrings, to_bytes_array, to_text_array};

use crate::file::location::Location;
use crate::help::Help;
use crate::options::Options;
use crate::parameter::{Kind, Parameter};
use crate::table::context::KernelContext;
use crate::table::function::{Bind, TableFunction};
use crate::table::operator::{Demand, Operator, in_batches};
use crate::table::plan::call::Call;

const PATH: Parameter = Parameter::new("path", Kind::Path, "The path or URL of one file.");

pub(crate) static READ_PACKED: TableFunction = TableFunction {
    help: Help {
        name: "read_packed",
        description: "The strings of a file that COPY ... STORED AS PACKED wrote, as text: value, idx (0-based).",
        parameters: &[PATH],
        required: 1,
        advice: &[],
        example: "SELECT * FROM read_packed('vocabulary.packed');",
    },
    prepare: |options| Ok(prepare(&READ_PACKED, DataType::Utf8View, options)),
};

pub(crate) static READ_PACKED_BYTES: TableFunction = TableFunction {
    help: Help {
        name: "read_packed_bytes",
        description: "As read_packed, for strings that need not be UTF-8.",
        parameters: &[PATH],
        required: 1,
        advice: &[],
        example: "SELECT * FROM read_packed_bytes('vocabulary.packed');",
    },
    prepare: |options| Ok(prepare(&READ_PACKED_BYTES, DataType::BinaryView, options)),
};

/// The strings of a packed file as text: `value`, `idx`.
pub fn read_packed(ctx: &SessionContext, path: &str) -> Result<DataFrame> {
    read(&READ_PACKED, ctx, path)
}

/// The strings of a packed file as bytes: `value`, `idx`.
pub fn read_packed_bytes(ctx: &SessionContext, path: &str) -> Result<DataFrame> {
    read(&READ_PACKED_BYTES, ctx, path)
}

fn read(function: &'static TableFunction, ctx: &SessionContext, path: &str) -> Result<DataFrame> {
    let (state, invocation) = (ctx.state(), function.invoke([("path", Some(path.into()))])?);
    let plan = Call::try_new(invocation, vec![], state.config_options())?.into_plan()?;
    Ok(DataFrame::new(state, plan))
}

fn prepare(function: &TableFunction, value_type: DataType, options: &Options) -> Bind {
    let (function, path) = (
        function.help.name,
        options.text("path").unwrap_or_default().to_owned(),
    );
    Box::new(move |_| {
        Ok(Arc::new(ReadPacked {
            function,
            path,
            value_type,
        }))
    })
}

#[derive(Debug)]
struct ReadPacked {
    function: &'static str,
    path: String,
    value_type: DataType,
}

impl ReadPacked {
    async fn load(
        &self,
        context: &KernelContext,
        reservation: &MemoryReservation,
    ) -> Result<ArrayRef> {
        let file = Location::resolve(self.function, &self.path, &context.task.runtime_env())?;
        let unreadable = |error| self.unreadable(error);
        let found = file.store.get(&file.path).await.map_err(unreadable)?;
        let size = found.meta.size;
        if size > i32::MAX as u64 {
            return Err(self.failure(format_args!(
                "its {size} bytes are past the limit of 2^31 - 1"
            )));
        }
        reservation.try_grow(size as usize)?;
        let buffer = Buffer::from(found.bytes().await.map_err(unreadable)?);

        let bad = |error| match error {
            ArrowError::ComputeError(fault) => self.failure(fault),
            other => other.into(),
        };
        reservation
            .try_grow(size_of::<u128>() * PackedStrings::try_new(&buffer).map_err(bad)?.len())?;
        let is_text = self.value_type == DataType::Utf8View;
        let convert = move || match is_text {
            true => to_text_array(buffer).map(|text| Arc::new(text) as ArrayRef),
            false => to_bytes_array(buffer).map(|bytes| Arc::new(bytes) as ArrayRef),
        };
        context.offload(|| Ok(convert())).await?.map_err(bad)
    }

    fn unreadable(&self, error: object_store::Error) -> DataFusionError {
        match error {
            object_store::Error::NotFound { .. } => self.failure("no such file"),
            other => self.failure(other),
        }
    }

    fn failure(&self, fault: impl std::fmt::Display) -> DataFusionError {
        exec_datafusion_err!("{}: cannot read '{}': {fault}", self.function, self.path)
    }
}

impl Operator for ReadPacked {
    fn name(&self) -> &'static str {
        "ReadPackedExec"
    }

    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![
            Field::new("value", self.value_type.clone(), false),
            Field::new("idx", DataType::Int64, false),
        ]))
    }

    fn ordering(&self) -> &'static [&'static str] {
        &["idx"]
    }

    fn run(
        self: Arc<Self>,
        _: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let read = async move {
            let reservation = context.monitor.reservation();
            let values = self.load(&context, &reservation).await?;
            Ok(in_batches(
                values.len(),
                context.batch_size(),
                move |rows| {
                    let _held = &reservation;
                    let idx = Int64Array::from_iter_values(rows.start as i64..rows.end as i64);
                    let value = values.slice(rows.start, rows.len());
                    let all = [("value", value, false), ("idx", Arc::new(idx) as _, false)];
                    Ok(RecordBatch::try_from_iter_with_nullable(all)?.project(&demand.columns)?)
                },
            ))
        };
        read.try_flatten_stream().boxed()
    }
}
