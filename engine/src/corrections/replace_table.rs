//! A `CREATE OR REPLACE TABLE` that fails or is interrupted leaves no table at all.
//!
//! `create_memory_table` drops the old table before it runs the query.
//! <https://docs.rs/datafusion/55.2.0/src/datafusion/execution/context/mod.rs.html>

use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::common::Result;
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use datafusion::prelude::{DataFrame, SessionContext};

/// As `SessionContext::execute_logical_plan`, but a table is replaced only once the new one is whole.
pub(crate) async fn execute(ctx: &SessionContext, mut plan: LogicalPlan) -> Result<DataFrame> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) = &mut plan else {
        return ctx.execute_logical_plan(plan).await;
    };
    if !table.or_replace || table.if_not_exists {
        return ctx.execute_logical_plan(plan).await;
    }
    let draft = format!("__ragged_draft_{}", DRAFTS.fetch_add(1, Ordering::Relaxed));
    let name = std::mem::replace(&mut table.name, draft.as_str().into());
    let nothing = ctx.execute_logical_plan(plan).await?;
    if let Some(new) = ctx.deregister_table(draft)? {
        ctx.deregister_table(name.clone())?;
        ctx.register_table(name, new)?;
    }
    Ok(nothing)
}
