//! `COPY ... STORED AS PACKED`.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::new_empty_array;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::datasource::physical_plan::{FileOutputMode, FileSinkConfig};
use datafusion::datasource::sink::DataSink;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::object_store::ObjectStoreExt;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType};
use futures::TryStreamExt;
use ragged_kernels::packed::PackedBuilder;

use super::location::Location;
use crate::error::from_kernel;
use crate::table::work::Work;

pub(super) const COPY: &str = "COPY ... STORED AS PACKED";

#[derive(Debug)]
pub(super) struct PackedSink {
    location: Location,
    schema: SchemaRef,
}

impl PackedSink {
    pub(super) fn try_new(config: FileSinkConfig, runtime: &RuntimeEnv) -> Result<Self> {
        if !config.table_partition_cols.is_empty()
            || config.file_output_mode == FileOutputMode::Directory
        {
            return plan_err!(
                "{COPY} writes one file: it takes no PARTITIONED BY and no directory"
            );
        }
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
        let work = Work::new(
            "PackedSink",
            Arc::clone(context),
            &ExecutionPlanMetricsSet::new(),
        );
        let reservation = work.monitor.reservation();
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
        let buffer = work.offload(move || Ok(builder.finish())).await?;
        self.location
            .store
            .put(&self.location.path, buffer.into())
            .await?;
        Ok(rows)
    }
}
