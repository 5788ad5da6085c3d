//! The table functions that read text files.

use datafusion::common::Result;
use datafusion::logical_expr::planner::RelationPlannerContext;
use datafusion::prelude::SessionContext;
use datafusion_ragged::internal::{Invocation, Resolver, TABLE_FUNCTIONS, TableFunction};

use crate::files::source::locate;
use crate::read::csv::columns::infer_columns;
use crate::read::csv::function::READ_CSV;
use crate::read::handle::SessionHandle;
use crate::read::lines::READ_LINES;
use crate::read::wait::wait;

pub(crate) static READERS: &[&TableFunction] = &[&READ_CSV, &READ_LINES];

/// Every table function that the shell has.
pub fn table_functions() -> impl Iterator<Item = &'static TableFunction> {
    TABLE_FUNCTIONS.iter().chain(READERS).copied()
}

/// Finds a reader's file, and a CSV file's columns.
#[derive(Debug)]
pub(crate) struct FileResolver(SessionHandle);

impl FileResolver {
    pub(crate) fn new(ctx: &SessionContext) -> Self {
        Self(SessionHandle::new(ctx))
    }
}

impl Resolver for FileResolver {
    fn resolve(
        &self,
        invocation: &mut Invocation,
        _: &mut dyn RelationPlannerContext,
    ) -> Result<()> {
        let state = self.0.state()?;
        wait(async {
            locate(&mut invocation.options, &state).await?;
            if std::ptr::eq(invocation.function, &READ_CSV) {
                infer_columns(&mut invocation.options, &state).await?;
            }
            Ok(())
        })
    }
}
