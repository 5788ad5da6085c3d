//! What `datafusion-proto` would lose or change on the way to the scheduler, put into a form that arrives.

use std::sync::Arc;

use datafusion::catalog::{Session, TableProvider};
use datafusion::common::config::ConfigFileType;
use datafusion::common::parsers::CsvQuoteStyle;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, ScalarValue, TableReference, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::file_format::csv::CsvFormatFactory;
use datafusion::datasource::file_format::json::JsonFormatFactory;
use datafusion::datasource::file_format::parquet::ParquetFormatFactory;
use datafusion::datasource::file_format::{FileFormatFactory, format_as_file_type};
use datafusion::datasource::listing::{ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::logical_expr::dml::CopyTo;
use datafusion::logical_expr::{
    EmptyRelation, Expr, FetchType, LogicalPlan, LogicalPlanBuilder, SkipType, lit,
};
use datafusion::optimizer::AnalyzerRule;
use futures::TryStreamExt;

const REFUSAL: &str = "cannot run on a cluster";

/// `node` as it has to be sent, or a refusal. Its inputs have been through this already.
pub(crate) fn for_the_wire(node: LogicalPlan, session: &dyn Session) -> Result<LogicalPlan> {
    match with_parsed_names(node)? {
        LogicalPlan::EmptyRelation(empty) if !empty.schema.fields().is_empty() => {
            with_columns(&empty)
        }
        LogicalPlan::Copy(copy) => with_options_in_format(copy, session),
        LogicalPlan::RecursiveQuery(_) => {
            plan_err!(
                "WITH RECURSIVE {REFUSAL}. A graph function may do the same, or else use `ragged`"
            )
        }
        LogicalPlan::Limit(limit) => match (limit.get_skip_type()?, limit.get_fetch_type()?) {
            (SkipType::Literal(skip), FetchType::Literal(fetch))
                if skip.saturating_add(fetch.unwrap_or(0)) > u32::MAX as usize =>
            {
                plan_err!("a LIMIT or an OFFSET past 2^32 - 1 {REFUSAL}")
            }
            _ => Ok(LogicalPlan::Limit(limit)),
        },
        other => Ok(other),
    }
}

/// A column's table is sent as text and parsed again, so `'d.parquet'` would arrive as the table
/// `parquet` of the schema `d`. Here each name becomes what it will be parsed as, which prints the same.
fn with_parsed_names(node: LogicalPlan) -> Result<LogicalPlan> {
    let parse = |name: &mut TableReference| {
        *name = TableReference::parse_str_normalized(&name.to_string(), true)
    };
    let in_expr = |mut expr: Expr| {
        match &mut expr {
            Expr::Column(column) | Expr::OuterReferenceColumn(_, column) => {
                column.relation.iter_mut().for_each(parse)
            }
            Expr::Alias(alias) => alias.relation.iter_mut().for_each(parse),
            _ => {}
        }
        Ok(Transformed::yes(expr))
    };
    let mut node = node
        .map_expressions(|expr| expr.transform_up(in_expr))?
        .data;
    match &mut node {
        LogicalPlan::TableScan(scan) => {
            parse(&mut scan.table_name);
            let columns = scan.projected_schema.as_ref().clone();
            scan.projected_schema = Arc::new(columns.replace_qualifier(scan.table_name.clone()));
        }
        LogicalPlan::SubqueryAlias(alias) => parse(&mut alias.alias),
        LogicalPlan::Unnest(unnest) => {
            (unnest.exec_columns.iter_mut())
                .flat_map(|column| &mut column.relation)
                .for_each(parse);
        }
        _ => {}
    }
    node.recompute_schema()
}

/// An empty relation loses its columns, so this spells them out.
fn with_columns(empty: &EmptyRelation) -> Result<LogicalPlan> {
    let columns = empty.schema.iter().map(|(table, field)| {
        let value = match field.is_nullable() {
            true => field.data_type().try_into()?,
            false => ScalarValue::new_default(field.data_type())?,
        };
        Ok(lit(value).alias_qualified(table.cloned(), field.name()))
    });
    let row = LogicalPlanBuilder::empty(true).project(columns.collect::<Result<Vec<_>>>()?)?;
    LogicalPlanBuilder::from(with_parsed_names(row.build()?)?)
        .limit(0, Some(empty.produce_one_row.into()))?
        .build()
}

/// A `COPY` loses its options, such as a delimiter or a compression. Those of its format arrive.
fn with_options_in_format(mut copy: CopyTo, session: &dyn Session) -> Result<LogicalPlan> {
    if let Some(option) = copy
        .options
        .keys()
        .find(|option| !option.starts_with("format."))
    {
        return plan_err!("COPY with the option '{option}' {REFUSAL}");
    }
    let options = |format| -> Result<_> {
        let mut options = session.default_table_options();
        options.set_config_format(format);
        options.alter_with_string_hash_map(&copy.options)?;
        Ok(options)
    };
    let format: Arc<dyn FileFormatFactory> = match copy.file_type.get_ext().as_str() {
        "csv" => {
            let mut csv = options(ConfigFileType::CSV)?.csv;
            // Each of these two arrives as the other.
            csv.quote_style = match csv.quote_style {
                CsvQuoteStyle::Always => CsvQuoteStyle::Necessary,
                CsvQuoteStyle::Necessary => CsvQuoteStyle::Always,
                other => other,
            };
            Arc::new(CsvFormatFactory::new_with_options(csv))
        }
        "json" => Arc::new(JsonFormatFactory::new_with_options(
            options(ConfigFileType::JSON)?.json,
        )),
        "parquet" => Arc::new(ParquetFormatFactory::new_with_options(
            options(ConfigFileType::PARQUET)?.parquet,
        )),
        _ => return Ok(LogicalPlan::Copy(copy)),
    };
    copy.file_type = format_as_file_type(format);
    Ok(LogicalPlan::Copy(copy))
}

/// A pattern is dropped, so that its whole folder would be read. This is `table` with none.
pub(crate) async fn without_patterns(
    table: &ListingTable,
    session: &dyn Session,
) -> Result<ListingTable> {
    let (mut options, mut paths) = (table.options().clone(), Vec::new());
    for path in table.table_paths() {
        match path.get_glob().as_ref().map(|pattern| pattern.as_str()) {
            None => paths.push(path.clone()),
            // DataFusion gives a folder such a pattern.
            Some(pattern)
                if let Some(ending) = pattern.strip_prefix('*')
                    && !ending.contains(['*', '?', '[', '/'])
                    && table.table_paths().len() == 1 =>
            {
                options.file_extension = ending.to_owned();
                paths.push(ListingTableUrl::try_new(path.get_url().clone(), None)?);
            }
            Some(_) if !options.table_partition_cols.is_empty() => {
                return plan_err!(
                    "a pattern with PARTITIONED BY {REFUSAL}. Query the pattern in quotes"
                );
            }
            Some(pattern) => {
                let store = session.runtime_env().object_store(path)?;
                let files = path.list_all_files(session, store.as_ref(), &options.file_extension);
                let mut files: Vec<_> = files.await?.try_collect().await?;
                if files.is_empty() {
                    return plan_err!("cannot read '{pattern}': no such file");
                }
                files.sort_by(|a, b| a.location.cmp(&b.location));
                for file in files {
                    let mut url = path.get_url().clone();
                    url.set_path(&file.location.as_ref().replace('%', "%25"));
                    paths.push(ListingTableUrl::try_new(url, None)?);
                }
            }
        }
    }
    let stored = table.schema().fields().len() - options.table_partition_cols.len();
    let stored = table.schema().project(&Vec::from_iter(0..stored))?;
    let config = ListingTableConfig::new_with_multi_paths(paths).with_listing_options(options);
    ListingTable::try_new(config.with_schema(Arc::new(stored)))
}

/// For the scheduler. An `OFFSET` alone arrives with the greatest `LIMIT`, which overflows on its way
/// to an executor, and then gives no rows.
#[derive(Debug)]
pub(crate) struct RestoreOffsets;

impl AnalyzerRule for RestoreOffsets {
    fn name(&self) -> &str {
        "ragged_restore_offsets"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let restore = |mut node| {
            if let LogicalPlan::Limit(limit) = &mut node {
                limit.fetch.take_if(|fetch| **fetch == lit(i64::MAX));
            }
            Ok(Transformed::yes(node))
        };
        plan.transform_up_with_subqueries(restore).data()
    }
}
