//! Dropping a query stops its work. Time is no evidence of that, so the memory pool is the witness.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryPool, MemoryReservation, UnboundedMemoryPool};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use ragged_sql_tests::{batches, rows};

use crate::pressure::pool_empties;

/// Counts requests for memory, and holds one of them up until it is told to go on.
#[derive(Debug, Default)]
struct Gate {
    pool: UnboundedMemoryPool,
    requests: AtomicUsize,
    hold_at: AtomicUsize,
    holding: AtomicBool,
}

impl MemoryPool for Gate {
    fn name(&self) -> &str {
        "gate"
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.pool.grow(reservation, bytes);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.pool.shrink(reservation, bytes);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        self.pool.grow(reservation, bytes);
        if bytes >= 1 << 18 && self.requests.fetch_add(1, SeqCst) + 1 == self.hold_at.load(SeqCst) {
            self.holding.store(true, SeqCst);
            let released = (0..30_000).any(|_| {
                std::thread::sleep(Duration::from_millis(1));
                !self.holding.load(SeqCst)
            });
            assert!(released, "the kernel blocks the runtime");
        }
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.pool.reserved()
    }
}

impl Display for Gate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The runtime has one thread, so the query can be dropped only if the kernel runs elsewhere.
#[tokio::test(flavor = "current_thread")]
async fn a_dropped_sort_stops_and_frees_its_memory() {
    let pool = Arc::new(Gate::default());
    let runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::clone(&pool) as _);
    let config = SessionConfig::new().with_target_partitions(1);
    let ctx = SessionContext::new_with_config_rt(config, runtime.build_arc().unwrap());
    datafusion_ragged::register_all(&ctx).unwrap();
    rows(
        &ctx,
        "CREATE TABLE chain AS SELECT value AS a, value + 1 AS b, 1 AS w FROM range(300000)",
    )
    .await;
    for call in [
        "graph_toposort(chain, on_cycle => 'group')",
        "graph_components(chain, kind => 'strong')",
        "graph_shortest_paths(chain, weight => 'w')",
        "graph_closure(chain, max_depth => 0)",
        "graph_quantities(chain, quantity => 'w')",
        "graph_schedule(chain, (SELECT value, 1 FROM range(300001)))",
        "graph_reduction(chain)",
        "graph_dominators(chain)",
    ] {
        let sql = format!("SELECT count(*) FROM {call}");
        pool.requests.store(0, SeqCst);
        pool.hold_at.store(0, SeqCst);
        rows(&ctx, &sql).await;
        let whole = pool.requests.load(SeqCst);
        let mut saved = Vec::new();
        // The last requests come when all edges are in, and only the kernel's own checks can stop it.
        for hold_at in whole.saturating_sub(5).max(1)..whole {
            pool.requests.store(0, SeqCst);
            pool.hold_at.store(hold_at, SeqCst);
            let held = async {
                while !pool.holding.load(SeqCst) {
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
            };
            tokio::select! {
                _ = batches(&ctx, &sql) => panic!("{call} ended while it was held"),
                () = held => {}
            }
            // Tasks that were aborted drop their streams on their next turn.
            tokio::time::sleep(Duration::from_millis(10)).await;
            pool.holding.store(false, SeqCst);
            pool_empties(&ctx).await;
            saved.push(whole - pool.requests.load(SeqCst));
        }
        assert!(
            saved[saved.len() - 2..]
                .iter()
                .any(|requests| *requests > 0),
            "{call}: {saved:?}"
        );
    }
}

/// Each of these would run for years, and gives no row meanwhile or no end of them.
#[tokio::test(flavor = "multi_thread")]
async fn an_endless_search_stops_when_it_is_dropped() {
    let ctx = ragged_sql_tests::context(2, 8192);
    let clique = "(SELECT a.value AS a, b.value AS b FROM range(30) a, range(30) b UNION ALL VALUES (0, 99))";
    let chain = "(SELECT value, value + 1 FROM range(1000000))";
    for call in [
        format!("graph_paths({clique}, 0, targets => 99)"),
        format!("graph_simple_cycles({clique}, max_length => 30)"),
        format!("graph_routes({chain}, (SELECT value, value + 500000 FROM range(500000)))"),
    ] {
        let sql = format!("SELECT count(*) FROM {call}");
        let has_started = async {
            while ctx.runtime_env().memory_pool.reserved() == 0 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        };
        tokio::select! {
            outcome = batches(&ctx, &sql) => panic!("{call} ended: {outcome:?}"),
            () = has_started => pool_empties(&ctx).await,
        }
    }
}
