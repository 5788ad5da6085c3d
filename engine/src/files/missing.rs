//! Refusing to read a table whose file is not there. DataFusion would take it for an empty one.

use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::{ListingTable, ListingTableUrl};
use datafusion::datasource::source_as_provider;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion_ragged::internal::Call;

use super::listing::{list, unreadable};

pub(crate) async fn check_files_exist(plan: &LogicalPlan, state: &SessionState) -> Result<()> {
    for url in locations(plan)? {
        // Elsewhere, a folder exists only through its files, and listing it costs a request.
        if url.scheme() != "file" && url.is_collection() {
            continue;
        }
        let pattern = url.get_glob().as_ref().map(|pattern| pattern.as_str());
        // DataFusion gives a folder a pattern of its own, which reaches into its partitions.
        let pattern = pattern
            .filter(|pattern| !pattern.starts_with("*."))
            .unwrap_or_default();
        let location = format!("{} {pattern}", url.as_str());
        if list(&location, state.runtime_env()).await?.is_none() {
            let name = format!("{}{pattern}", url.as_str());
            return Err(unreadable(
                name.trim_start_matches("file://"),
                "no such file",
            ));
        }
    }
    Ok(())
}

fn locations(plan: &LogicalPlan) -> Result<Vec<ListingTableUrl>> {
    let (mut plans, mut found) = (vec![plan.clone()], Vec::new());
    while let Some(plan) = plans.pop() {
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node
                && let Ok(provider) = source_as_provider(&scan.source)
            {
                plans.extend(
                    provider
                        .downcast_ref::<Call>()
                        .into_iter()
                        .flat_map(|call| call.inputs.clone()),
                );
                found.extend(
                    provider
                        .downcast_ref::<ListingTable>()
                        .into_iter()
                        .flat_map(|t| t.table_paths().clone()),
                );
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    Ok(found)
}
