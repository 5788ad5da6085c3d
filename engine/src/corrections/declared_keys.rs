//! A `PRIMARY KEY` or `UNIQUE` constraint is trusted, but never enforced.
//!
//! So where the rows break it, `DISTINCT`, `GROUP BY` and joins give wrong answers. Here it is neither.
//! <https://datafusion.apache.org/library-user-guide/table-constraints.html>

use datafusion::common::Constraints;
use datafusion::logical_expr::{DdlStatement, LogicalPlan};

pub(super) fn forget(plan: &mut LogicalPlan) {
    let constraints = match plan {
        LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) => &mut table.constraints,
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => &mut table.constraints,
        _ => return,
    };
    *constraints = Constraints::default();
}
