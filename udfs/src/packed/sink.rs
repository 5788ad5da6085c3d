//! `COPY ... STORED AS PACKED`.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::new_empty_array;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::datasource::physical_plan::FileSinkConfig;
use datafusion::datasource::sink::DataSink;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType};
use futures::TryStreamExt;
use ragged_kernels::packed::PackedBuilder;

use crate::error::from_kernel;
use crate::file::format::WriteOnlyFormat;
use crate::file::location::Location;
use crate::table::context::KernelContext;

const COPY: &str = "COPY ... STORED AS PACKED";

/// It only writes, since reading has to choose between text and bytes.
pub(crate) const PACKED: WriteOnlyFormat = WriteOnlyFormat {
    extension: "packed",
    not_a_table: "a packed file is read with FROM read_packed('path') or FROM read_packed_bytes('path')",
    sink: |config, runtime| Ok(Arc::new(PackedSink::try_new(config, runtime)?)),
};

#[derive(Debug)]
struct PackedSink {
    location: Location,
    schema: SchemaRef,
}

impl PackedSink {
    fn try_new(config: FileSinkConfig, runtime: &RuntimeEnv) -> Result<Self> {
        let schema = config.output_schema;
        let [column] = &schema.fields()[..] else {
            return plan_err!("{COPY} takes one column, got {}", schema.fields().len());
        };
        if PackedBuilder::new()
            .add_array(&new_empty_array(column.data_type()))
            .is_err()
        {
            return plan_err!(
                "{COPY}: `{}` must be text or bytes, got {}",
                column.name(),
                column.data_type()
            );
        }
        let location = Location::resolve(COPY, &config.original_url, runtime)?;
        Ok(Self { location, schema })
    }
}

impl DisplayAs for PackedSink {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        write!(f, "PackedSink(file={})", self.location.path)
    }
}

#[async_trait]
impl DataSink for PackedSink {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The header needs every length, so nothing is written until the end, and then in one atomic put.
    async fn write_all(
        &self,
        mut data: SendableRecordBatchStream,
        context: &Arc<TaskContext>,
    ) -> Result<u64> {
        let context = KernelContext::new(
            "PackedSink",
            Arc::clone(context),
            &ExecutionPlanMetricsSet::new(),
        );
        let _cancel = context.cancel_on_drop();
        let reservation = context.monitor.reservation();
        let (mut builder, mut rows) = (PackedBuilder::new(), 0);
        while let Some(batch) = data.try_next().await? {
            if batch.column(0).logical_null_count() > 0 {
                return exec_err!(
                    "{COPY}: `{}` holds a NULL, which cannot be packed",
                    self.schema.field(0).name()
                );
            }
            builder.add_array(batch.column(0)).map_err(from_kernel)?;
            rows += batch.num_rows() as u64;
            // Growing and finishing each hold a second copy for a moment.
            reservation.try_resize(2 * builder.size())?;
        }
        let buffer = context.offload(move || Ok(builder.finish())).await?;
        self.location.write(buffer, &context).await?;
        Ok(rows)
    }
}
