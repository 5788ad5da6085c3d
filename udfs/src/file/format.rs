//! What makes a format that is only ever written, such as `STORED AS PACKED`, known to `COPY`.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::Session;
use datafusion::common::{GetExt, Result, Statistics, plan_err};
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use datafusion::datasource::file_format::{FileFormat, FileFormatFactory};
use datafusion::datasource::physical_plan::{
    CsvSource, FileOutputMode, FileScanConfig, FileSinkConfig, FileSource,
};
use datafusion::datasource::sink::{DataSink, DataSinkExec};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::object_store::{ObjectMeta, ObjectStore};
use datafusion::physical_expr::LexRequirement;
use datafusion::physical_plan::ExecutionPlan;

/// A format of one file, which takes no options and is no table.
#[derive(Clone, Copy, Debug)]
pub struct WriteOnlyFormat {
    /// The end of a file's name, and the word after `STORED AS`.
    pub extension: &'static str,
    /// The error for whoever reads such a file as a table.
    pub not_a_table: &'static str,
    /// Checks the columns, and makes the writer.
    pub sink: fn(FileSinkConfig, &RuntimeEnv) -> Result<Arc<dyn DataSink>>,
}

impl WriteOnlyFormat {
    fn copy(&self) -> String {
        format!("COPY ... STORED AS {}", self.extension.to_uppercase())
    }
}

impl GetExt for WriteOnlyFormat {
    fn get_ext(&self) -> String {
        self.extension.to_owned()
    }
}

impl FileFormatFactory for WriteOnlyFormat {
    fn create(
        &self,
        _: &dyn Session,
        options: &HashMap<String, String>,
    ) -> Result<Arc<dyn FileFormat>> {
        match options.keys().min() {
            Some(option) => plan_err!("{} takes no options, got '{option}'", self.copy()),
            None => Ok(Arc::new(*self)),
        }
    }

    fn default(&self) -> Arc<dyn FileFormat> {
        Arc::new(*self)
    }
}

#[async_trait]
impl FileFormat for WriteOnlyFormat {
    fn get_ext(&self) -> String {
        self.extension.to_owned()
    }

    fn get_ext_with_compression(&self, _: &FileCompressionType) -> Result<String> {
        Ok(self.extension.to_owned())
    }

    fn compression_type(&self) -> Option<FileCompressionType> {
        None
    }

    async fn create_writer_physical_plan(
        &self,
        input: Arc<dyn ExecutionPlan>,
        state: &dyn Session,
        config: FileSinkConfig,
        order: Option<LexRequirement>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        if !config.table_partition_cols.is_empty()
            || config.file_output_mode == FileOutputMode::Directory
        {
            return plan_err!(
                "{} writes one file: it takes no PARTITIONED BY and no directory",
                self.copy()
            );
        }
        let sink = (self.sink)(config, state.runtime_env())?;
        Ok(Arc::new(DataSinkExec::new(input, sink, order)))
    }

    async fn infer_schema(
        &self,
        _: &dyn Session,
        _: &Arc<dyn ObjectStore>,
        _: &[ObjectMeta],
    ) -> Result<SchemaRef> {
        plan_err!("{}", self.not_a_table)
    }

    async fn infer_stats(
        &self,
        _: &dyn Session,
        _: &Arc<dyn ObjectStore>,
        _: SchemaRef,
        _: &ObjectMeta,
    ) -> Result<Statistics> {
        plan_err!("{}", self.not_a_table)
    }

    async fn create_physical_plan(
        &self,
        _: &dyn Session,
        _: FileScanConfig,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan_err!("{}", self.not_a_table)
    }

    /// The trait allows no refusal here. The source goes only to `create_physical_plan`, which refuses.
    fn file_source(&self, schema: TableSchema) -> Arc<dyn FileSource> {
        Arc::new(CsvSource::new(schema))
    }
}
