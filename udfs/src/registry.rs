//! Adding the functions to a session.

use std::sync::Arc;

use datafusion::catalog::TableFunction;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};

use crate::functions::{TABLE_FUNCTIONS, scalar_functions};
use crate::packed::sink::PACKED;
use crate::pruning::{PRUNING_RULE, PrefixPruning};
use crate::stored_order::{STORED_ORDER_RULE, StoredOrder};
use crate::table::plan::catalog::{CatalogLookup, LOOKUP};
use crate::table::plan::planner::Planner;

fn planner() -> Arc<Planner> {
    Arc::new(Planner {
        functions: TABLE_FUNCTIONS,
        resolver: None,
    })
}

/// Adds every function, and `COPY ... STORED AS PACKED`, to `ctx`.
///
/// Replaces scalar functions of the same names. It also turns off the setting
/// `enable_subquery_sort_elimination`, so that positions in a sorted CTE or view follow its order. All
/// else that the session holds stays as it is.
pub fn register_all(ctx: &SessionContext) -> Result<()> {
    if ctx.table_function(LOOKUP).is_err() {
        ctx.register_udtf(LOOKUP, Arc::new(CatalogLookup::default()));
        ctx.register_relation_planner(planner())?;
    }
    ctx.remove_optimizer_rule(PRUNING_RULE);
    ctx.add_optimizer_rule(Arc::new(PrefixPruning));
    ctx.remove_optimizer_rule(STORED_ORDER_RULE);
    ctx.add_optimizer_rule(Arc::new(StoredOrder));
    keep_inner_sorts(ctx.state_ref().write().config_mut());
    for function in scalar_functions() {
        ctx.register_udf(Arc::unwrap_or_clone(function));
    }
    ctx.state_ref()
        .write()
        .register_file_format(Arc::new(PACKED), true)
}

/// The SQL planner would drop a CTE's `ORDER BY` before any function of ours could see it. A sort that
/// nothing needs is still dropped later.
fn keep_inner_sorts(config: &mut SessionConfig) {
    let parser = &mut config.options_mut().sql_parser;
    parser.enable_subquery_sort_elimination = false;
}

mod private {
    pub trait Sealed {}
    impl Sealed for super::SessionStateBuilder {}
}

/// [`register_all`] for a session that is still being built.
///
/// ```
/// use datafusion::execution::SessionStateBuilder;
/// use datafusion_ragged::SessionStateBuilderExt;
///
/// let state = SessionStateBuilder::new().with_default_features().with_ragged().build();
/// assert!(state.scalar_functions().contains_key("list_diff"));
/// ```
pub trait SessionStateBuilderExt: private::Sealed {
    /// Adds every function, and `COPY ... STORED AS PACKED`. Call it after any method that replaces
    /// the builder's settings, functions, planners or formats.
    fn with_ragged(self) -> Self;
}

impl SessionStateBuilderExt for SessionStateBuilder {
    fn with_ragged(mut self) -> Self {
        keep_inner_sorts(self.config().get_or_insert_default());
        self.scalar_functions()
            .get_or_insert_default()
            .extend(scalar_functions());
        let lookup = TableFunction::new(LOOKUP.to_owned(), Arc::new(CatalogLookup::default()));
        let functions = self.table_functions().get_or_insert_default();
        if functions
            .insert(LOOKUP.to_owned(), Arc::new(lookup))
            .is_some()
        {
            return self;
        }
        self.relation_planners()
            .get_or_insert_default()
            .push(planner());
        self.file_formats()
            .get_or_insert_default()
            .push(Arc::new(PACKED));
        self.with_optimizer_rule(Arc::new(PrefixPruning))
            .with_optimizer_rule(Arc::new(StoredOrder))
    }
}
