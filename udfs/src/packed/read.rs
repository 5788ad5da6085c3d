//! `read_packed` and `read_packed_bytes`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, RecordBatch};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::catalog::Session;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::object_store::{self, ObjectStoreExt};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use ragged_kernels::packed::{PackedStrings, to_bytes_array, to_text_array};

use super::location::Location;
use crate::table::call::Invocation;
use crate::table::exec::{Operator, TableExec, in_batches};
use crate::table::work::Work;

/// No offset reaches past this, so later bytes are never read.
const LONGEST: u64 = i32::MAX as u64;

/// Reads one packed file.
#[derive(Debug)]
pub struct ReadPacked {
    call: Invocation,
    path: String,
    value_type: DataType,
    columns: Vec<usize>,
}

impl ReadPacked {
    /// For these `columns` of the full result.
    pub fn try_new(call: &Invocation, columns: Vec<usize>) -> Result<Self> {
        let (value_type, path) = match (call.name.as_str(), call.text("path")) {
            ("read_packed", Some(path)) => (DataType::Utf8View, path),
            ("read_packed_bytes", Some(path)) => (DataType::BinaryView, path),
            _ => return internal_err!("{call} reads no packed file"),
        };
        Ok(Self {
            call: call.clone(),
            path: path.to_owned(),
            value_type,
            columns,
        })
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        let all = [
            Field::new("value", self.value_type.clone(), false),
            Field::new("idx", DataType::Int64, false),
        ];
        Arc::new(Schema::new(
            self.columns
                .iter()
                .map(|i| all[*i].clone())
                .collect::<Vec<_>>(),
        ))
    }

    pub(crate) async fn plan(
        self,
        state: &dyn Session,
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let file = Location::resolve(&self.call.name, &self.path, state.runtime_env())?;
        file.store
            .head(&file.path)
            .await
            .map_err(|error| self.unreadable(error))?;
        Ok(Arc::new(TableExec::new(Arc::new(self), vec![], limit)))
    }

    async fn load(&self, work: &Work, reservation: &MemoryReservation) -> Result<ArrayRef> {
        let file = Location::resolve(&self.call.name, &self.path, &work.context.runtime_env())?;
        let unreadable = |error| self.unreadable(error);
        let mut found = file.store.get(&file.path).await.map_err(unreadable)?;
        found.range.end = found.range.end.min(LONGEST);
        reservation.try_grow(found.range.end as usize)?;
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
        work.offload(|| Ok(convert())).await?.map_err(bad)
    }

    fn unreadable(&self, error: object_store::Error) -> DataFusionError {
        match error {
            object_store::Error::NotFound { .. } => self.failure("no such file"),
            other => self.failure(other),
        }
    }

    fn failure(&self, fault: impl std::fmt::Display) -> DataFusionError {
        exec_datafusion_err!("{}: cannot read '{}': {fault}", self.call.name, self.path)
    }
}

impl Operator for ReadPacked {
    fn name(&self) -> &'static str {
        "ReadPackedExec"
    }

    fn invocation(&self) -> &Invocation {
        &self.call
    }

    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn schema(&self) -> SchemaRef {
        Self::schema(self)
    }

    fn run(
        self: Arc<Self>,
        _: Vec<SendableRecordBatchStream>,
        _: Option<usize>,
        work: Work,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let read = async move {
            let reservation = work.monitor.reservation();
            let values = self.load(&work, &reservation).await?;
            Ok(in_batches(values.len(), work.batch_size(), move |rows| {
                let _held = &reservation;
                let idx = Int64Array::from_iter_values(rows.start as i64..rows.end as i64);
                let value = values.slice(rows.start, rows.len());
                let all = [("value", value, false), ("idx", Arc::new(idx) as _, false)];
                Ok(RecordBatch::try_from_iter_with_nullable(all)?.project(&self.columns)?)
            }))
        };
        read.try_flatten_stream().boxed()
    }
}
