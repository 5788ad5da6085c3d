//! A `COPY` or an `INSERT` that fails leaves a partial file, which reads as a valid one.
//!
//! The writers take a failure for the end of the rows, and finish their files. A `COPY` also takes
//! its file's name for a pattern, adds to a folder that has files, and writes a NULL partition as 0.
//! <https://docs.rs/datafusion-datasource/55.3.0/src/datafusion_datasource/write/demux.rs.html>
//!
//! So they write a [`Draft`], which takes its place once it is whole.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, exec_err};
use datafusion::datasource::file_format::file_type_to_format;
use datafusion::datasource::listing::{ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::dml::{CopyTo, InsertOp};
use datafusion::logical_expr::{
    ColumnarValue, DmlStatement, Expr, LogicalPlan, LogicalPlanBuilder, ReturnFieldArgs,
    ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, WriteOp, lit,
};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use datafusion_ragged::internal::WriteOnlyFormat;
use futures::{TryStreamExt, stream};

use crate::files::draft::Draft;
use crate::read::csv::external::stored_files;
use crate::read::csv::own_output::WrittenCsv;

pub(super) async fn plan(
    plan: &LogicalPlan,
    session: &dyn Session,
    planner: &(dyn QueryPlanner + Send + Sync),
) -> Result<Arc<dyn ExecutionPlan>> {
    let Some((drafting, draft)) = redirect(plan)? else {
        return planner.create_physical_plan(plan, session).await;
    };
    let input = planner.create_physical_plan(&drafting, session).await?;
    let draft = Arc::new(draft);
    let csv = match plan {
        LogicalPlan::Copy(copy) if copy.file_type.get_ext() == "csv" => {
            WrittenCsv::new(&copy.output_url, &copy.options)
        }
        _ => None,
    };
    Ok(Arc::new(CommitExec { input, draft, csv }))
}

/// `plan` as it writes a draft, if it writes files.
fn redirect(plan: &LogicalPlan) -> Result<Option<(LogicalPlan, Draft)>> {
    let mut plan = plan.clone();
    let draft = match &mut plan {
        LogicalPlan::Analyze(analyze) => redirect(&analyze.input)?.map(|(input, draft)| {
            analyze.input = Arc::new(input);
            draft
        }),
        LogicalPlan::Copy(copy) => redirect_copy(copy)?,
        LogicalPlan::Dml(insert) if insert.op == WriteOp::Insert(InsertOp::Append) => {
            redirect_insert(insert)?
        }
        _ => None,
    };
    Ok(draft.map(|draft| (plan, draft)))
}

fn redirect_copy(copy: &mut CopyTo) -> Result<Option<Draft>> {
    // Ours write nothing until they have all rows.
    let format = file_type_to_format(&copy.file_type);
    if format.is_ok_and(|format| format.is::<WriteOnlyFormat>()) {
        return Ok(None);
    }
    let is_one_file = copy.options.remove("single_file_output");
    let wants_folder =
        !copy.partition_by.is_empty() || is_one_file.is_some_and(|value| value.trim() == "false");
    let draft = Draft::for_copy(&copy.output_url, wants_folder)?;
    copy.output_url = draft.url()?.into();
    copy.input = refusing_null_keys(&copy.input, &copy.partition_by)?;
    Ok(Some(draft))
}

fn redirect_insert(insert: &mut DmlStatement) -> Result<Option<Draft>> {
    let table = stored_files(source_as_provider(&insert.target)?);
    let Some(table) = table.downcast_ref::<ListingTable>() else {
        return Ok(None);
    };
    // DataFusion refuses to add to a table of one file.
    let Some(folder) = table
        .table_paths()
        .first()
        .filter(|url| url.is_collection())
    else {
        return Ok(None);
    };
    let draft = Draft::for_insert(folder.get_url())?;
    let options = table.options().clone();
    let keys = Vec::from_iter(options.table_partition_cols.iter().map(|key| key.0.clone()));
    // The columns that name folders come last, and are in no file.
    let schema = insert.target.schema();
    let stored = schema.project(&Vec::from_iter(0..schema.fields().len() - keys.len()))?;
    let config = ListingTableConfig::new(ListingTableUrl::try_new(draft.url()?, None)?)
        .with_listing_options(options)
        .with_schema(Arc::new(stored));
    insert.target = provider_as_source(Arc::new(ListingTable::try_new(config)?));
    insert.input = refusing_null_keys(&insert.input, &keys)?;
    Ok(Some(draft))
}

fn refusing_null_keys(rows: &Arc<LogicalPlan>, keys: &[String]) -> Result<Arc<LogicalPlan>> {
    if keys.is_empty() {
        return Ok(Arc::clone(rows));
    }
    let columns = rows.schema().columns().into_iter().map(|column| {
        let value = Expr::Column(column.clone());
        match keys.contains(&column.name) {
            true => (partition_key().call(vec![value, lit(&column.name)]))
                .alias_qualified(column.relation, column.name),
            false => value,
        }
    });
    let checked = LogicalPlanBuilder::from(Arc::clone(rows)).project(columns)?;
    Ok(Arc::new(checked.build()?))
}

/// A function of a column and its name, which gives the column unless it holds a NULL.
pub(super) fn partition_key() -> ScalarUDF {
    PartitionKey(Signature::any(2, Volatility::Immutable)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct PartitionKey(Signature);

impl ScalarUDFImpl for PartitionKey {
    fn name(&self) -> &str {
        "partition_key"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(Arc::clone(&arguments.arg_fields[0]))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let keys = call.args[0].to_array(call.number_rows)?;
        match &call.args[1] {
            ColumnarValue::Scalar(name) if keys.logical_null_count() > 0 => exec_err!(
                "the partition column `{name}` holds a NULL, which cannot name a folder. Give those \
                 rows a value with coalesce, or leave them out"
            ),
            _ => Ok(keys.into()),
        }
    }
}

/// Runs a plan that writes `draft`, and then puts the draft in its place.
#[derive(Clone, Debug)]
struct CommitExec {
    input: Arc<dyn ExecutionPlan>,
    draft: Arc<Draft>,
    csv: Option<WrittenCsv>,
}

impl DisplayAs for CommitExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for CommitExec {
    fn name(&self) -> &str {
        "CommitExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let input = children.swap_remove(0);
        Ok(Arc::new(Self {
            input,
            ..Self::clone(&self)
        }))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    /// What writes has one partition, with the count of rows.
    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let Self { input, draft, csv } = self.clone();
        let write = async move {
            let runtime = context.runtime_env();
            let open = Arc::clone(&draft).open(&runtime).await?;
            let counts = input
                .execute(partition, open.context(&context))?
                .try_collect::<Vec<_>>()
                .await;
            let counts = counts.map_err(|error| draft.explain(error))?;
            if let Some(csv) = csv {
                for file in draft.files()? {
                    csv.settle_header(&file).await?;
                }
            }
            open.commit(&runtime).await?;
            Ok::<_, DataFusionError>(stream::iter(counts.into_iter().map(Ok)))
        };
        let counts = stream::once(write).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            counts,
        )))
    }
}
