//! Rules that save time or memory, and change no answer.

mod even_partitions;
mod path_batches;
mod sorted_lists;

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::SessionContext;
use datafusion_ragged::internal::ShareResults;

use even_partitions::EvenPartitions;
use path_batches::SmallPathBatches;
use sorted_lists::SortedLists;

/// Gives `ctx` the shell's plans, which change no answer.
///
/// Cores get equal parts of a table in memory, a call's result goes straight to the cores that read it,
/// rows with paths come in small batches, and an ordered `array_agg` of a whole table sorts once.
pub fn register_tuning(ctx: &SessionContext) {
    let builder =
        SessionStateBuilder::new_from_existing(ctx.state()).with_session_id(ctx.session_id());
    *ctx.state_ref().write() = with_tuning(builder).build();
}

pub(crate) fn with_tuning(builder: SessionStateBuilder) -> SessionStateBuilder {
    builder
        .with_optimizer_rule(Arc::new(SortedLists))
        .with_physical_optimizer_rule(Arc::new(EvenPartitions))
        .with_physical_optimizer_rule(Arc::new(SmallPathBatches))
        .with_physical_optimizer_rule(Arc::new(ShareResults))
}
