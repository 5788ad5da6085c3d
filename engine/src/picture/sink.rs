//! Collecting the rows of a `COPY` into a picture.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Result, plan_err};
use datafusion::datasource::physical_plan::FileSinkConfig;
use datafusion::datasource::sink::DataSink;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType};
use datafusion_ragged::internal::{KernelContext, Location};
use futures::TryStreamExt;

use super::drawing::Drawing;

const NAME: &str = "PictureSink";

#[derive(Debug)]
pub(super) struct PictureSink {
    location: Location,
    schema: SchemaRef,
    check_size: fn(&Drawing) -> Result<()>,
    render: fn(&Drawing) -> String,
}

impl PictureSink {
    pub(super) fn try_new(
        config: FileSinkConfig,
        runtime: &RuntimeEnv,
        check_size: fn(&Drawing) -> Result<()>,
        render: fn(&Drawing) -> String,
    ) -> Result<Self> {
        let (schema, path) = (config.output_schema, config.original_url);
        if let count @ (..2 | 4..) = schema.fields().len() {
            return plan_err!(
                "a picture takes the columns from and to, and maybe a label, but got {count}"
            );
        }
        Ok(Self {
            location: Location::resolve("COPY", &path, runtime)?,
            schema,
            check_size,
            render,
        })
    }
}

impl DisplayAs for PictureSink {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        f.write_str(NAME)
    }
}

#[async_trait]
impl DataSink for PictureSink {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    async fn write_all(
        &self,
        mut data: SendableRecordBatchStream,
        task: &Arc<TaskContext>,
    ) -> Result<u64> {
        let context = KernelContext::new(NAME, Arc::clone(task), &ExecutionPlanMetricsSet::new());
        let (_cancel, reservation) = (
            context.cancel_on_drop(),
            MemoryConsumer::new(NAME).register(task.memory_pool()),
        );
        let (mut drawing, mut rows, render) = (Drawing::default(), 0, self.render);
        while let Some(batch) = data.try_next().await? {
            drawing.add(&batch)?;
            (self.check_size)(&drawing)?;
            reservation.try_resize(2 * drawing.bytes)?;
            rows += batch.num_rows() as u64;
        }
        let picture = context.offload(move || Ok(render(&drawing))).await?;
        self.location.write(picture.into_bytes(), &context).await?;
        Ok(rows)
    }
}
