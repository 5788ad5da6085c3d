//! `CREATE GRAPH` and `DROP GRAPH`.
//!
//! They are parsed and planned as the same statements on a table, and differ only when they run.

use std::sync::Arc;

use datafusion::common::{Result, exec_err, plan_err};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, LogicalPlanBuilder};
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use datafusion_ragged::internal::KeptGraph;

/// Turns each statement on a graph into one on a table, and returns the positions of the words changed.
pub(super) fn as_tables(tokens: &mut [TokenWithSpan]) -> Vec<usize> {
    let (mut words, mut changed) = (Vec::new(), Vec::new());
    for (at, TokenWithSpan { token, .. }) in tokens.iter_mut().enumerate() {
        match &*token {
            Token::Whitespace(_) => continue,
            Token::SemiColon => words.clear(),
            _ if words.len() > 4 => continue,
            other => words.push(other.to_string().to_uppercase()),
        }
        if ["CREATE GRAPH", "CREATE OR REPLACE GRAPH", "DROP GRAPH"]
            .contains(&words.join(" ").as_str())
        {
            *token = Token::make_keyword("TABLE");
            changed.push(at);
        }
    }
    changed
}

/// Runs `plan` as a statement on a graph. An old table or graph is replaced only once the new one is whole.
pub(super) async fn execute(ctx: &SessionContext, plan: LogicalPlan) -> Result<DataFrame> {
    match &plan {
        LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(create)) => {
            let name = &create.name;
            match (
                ctx.table_exist(name.clone())?,
                create.or_replace,
                create.if_not_exists,
            ) {
                (_, true, true) => {
                    return exec_err!("'IF NOT EXISTS' cannot coexist with 'REPLACE'");
                }
                (true, false, false) => {
                    return exec_err!("a table or a graph '{name}' already exists");
                }
                (true, false, true) => {}
                _ => {
                    let edges = DataFrame::new(ctx.state(), LogicalPlan::clone(&create.input));
                    let graph = KeptGraph::build(edges).await?;
                    ctx.deregister_table(name.clone())?;
                    ctx.register_table(name.clone(), Arc::new(graph))?;
                }
            }
        }
        LogicalPlan::Ddl(DdlStatement::DropTable(dropped)) => {
            let name = &dropped.name;
            match ctx.table_provider(name.clone()).await {
                Ok(table) if table.is::<KeptGraph>() => drop(ctx.deregister_table(name.clone())?),
                Ok(_) => return exec_err!("'{name}' is a table or a view, and no graph"),
                Err(_) if dropped.if_exists => {}
                Err(_) => return exec_err!("there is no graph '{name}'"),
            }
        }
        _ => return plan_err!("a graph is made by CREATE GRAPH name AS query"),
    }
    let nothing = LogicalPlanBuilder::empty(false).build()?;
    Ok(DataFrame::new(ctx.state(), nothing))
}
