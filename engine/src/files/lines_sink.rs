//! `COPY ... STORED AS LINES`, which writes what `read_lines` reads.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::datasource::physical_plan::FileSinkConfig;
use datafusion::datasource::sink::DataSink;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType};
use datafusion_ragged::internal::{KernelContext, Location, WriteOnlyFormat};
use futures::TryStreamExt;

use super::names::extension;

const COPY: &str = "COPY ... STORED AS LINES";
const NAME: &str = "LinesSink";
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) const LINES: WriteOnlyFormat = WriteOnlyFormat {
    extension: "lines",
    not_a_table: "a file of lines is read with FROM read_lines('path')",
    sink: |config, runtime| Ok(Arc::new(LinesSink::try_new(config, runtime)?)),
};

#[derive(Debug)]
struct LinesSink {
    location: Location,
    schema: SchemaRef,
}

impl LinesSink {
    fn try_new(config: FileSinkConfig, runtime: &RuntimeEnv) -> Result<Self> {
        let (schema, path) = (config.output_schema, config.original_url);
        let [column] = &schema.fields()[..] else {
            return plan_err!("{COPY} takes one column, got {}", schema.fields().len());
        };
        let value_type = match column.data_type() {
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        if !value_type.is_string() && !value_type.is_null() {
            return plan_err!("{COPY}: `{}` must be text, got {value_type}", column.name());
        }
        if extension(&path).1.is_some() {
            return plan_err!("{COPY} does not compress, and '{path}' names a compressed file");
        }
        let location = Location::resolve(COPY, &path, runtime)?;
        Ok(Self { location, schema })
    }
}

impl DisplayAs for LinesSink {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        f.write_str(NAME)
    }
}

#[async_trait]
impl DataSink for LinesSink {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    async fn write_all(
        &self,
        mut data: SendableRecordBatchStream,
        task: &Arc<TaskContext>,
    ) -> Result<u64> {
        let context = KernelContext::new(NAME, Arc::clone(task), &ExecutionPlanMetricsSet::new());
        let _cancel = context.cancel_on_drop();
        let reservation = MemoryConsumer::new(NAME).register(task.memory_pool());
        let (mut text, mut rows) = (String::new(), 0);
        while let Some(batch) = data.try_next().await? {
            for value in cast(batch.column(0), &DataType::Utf8View)?.as_string_view() {
                rows += 1;
                let Some(value) = value else {
                    return exec_err!("{COPY}: row {rows} is NULL, which no line can stand for");
                };
                if value.contains(['\n', '\r']) {
                    return exec_err!("{COPY}: row {rows} holds a line break");
                }
                // A reader takes one such character at the start for the file's own mark.
                if rows == 1 && value.starts_with(BYTE_ORDER_MARK) {
                    text += BYTE_ORDER_MARK;
                }
                text.extend([value, "\n"]);
            }
            reservation.try_resize(text.capacity())?;
        }
        self.location.write(text.into_bytes(), &context).await?;
        Ok(rows)
    }
}
