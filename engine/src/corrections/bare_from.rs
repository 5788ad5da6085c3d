//! `FROM t` alone gives rows with no columns.
//!
//! `select_to_plan` takes the missing list for an empty one.
//! <https://docs.rs/datafusion-sql/55.3.0/src/datafusion_sql/select.rs.html>

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{Select, SelectFlavor, SelectItem, VisitorMut};

pub(super) struct SelectAll;

impl VisitorMut for SelectAll {
    type Break = ();

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            select.flavor = SelectFlavor::Standard;
            select.projection = vec![SelectItem::Wildcard(Default::default())];
        }
        ControlFlow::Continue(())
    }
}
