//! Physical rules that save time or memory, and change no answer.

mod even_partitions;
mod path_batches;

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::SessionContext;
use datafusion_ragged::internal::ShareResults;

use even_partitions::EvenPartitions;
use path_batches::SmallPathBatches;

/// Gives `ctx` the shell's plans, which change no answer.
///
/// Cores get equal parts of a table in memory, a table difference probes on the cores that read its result,
/// and rows with paths come in small batches.
pub fn register_tuning(ctx: &SessionContext) {
    let builder = SessionStateBuilder::new_from_existing(ctx.state())
        .with_session_id(ctx.session_id())
        .with_physical_optimizer_rule(Arc::new(EvenPartitions))
        .with_physical_optimizer_rule(Arc::new(SmallPathBatches))
        .with_physical_optimizer_rule(Arc::new(ShareResults));
    *ctx.state_ref().write() = builder.build();
}
