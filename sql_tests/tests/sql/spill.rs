//! Table functions under a memory limit, through DataFusion's disk manager.

use std::path::Path;

use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::StreamExt;
use ragged_sql_tests::{context, error, rows};

use crate::pressure::pool_empties;

const X: &str = "(SELECT 'a longer key ' || (value * 7 % 90000) AS k, value % 3 AS g, [value] AS l FROM range(150000))";
const Y: &str =
    "(SELECT 'a longer key ' || (value * 2 % 130000) AS k, value % 3 AS g FROM range(80000))";
const EDGES: &str = "(SELECT value % 3000, (value % 3000 + value % 17 + 1) FROM range(1500000))";

fn limited(folder: &Path, disk: u64) -> SessionContext {
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_limit(3 << 20, 1.0)
        .with_temp_file_path(folder)
        .with_max_temp_directory_size(disk);
    let config = SessionConfig::new().with_target_partitions(2);
    let ctx = SessionContext::new_with_config_rt(config, runtime.build_arc().unwrap());
    datafusion_ragged::register_all(&ctx).unwrap();
    ctx
}

async fn assert_is_clean(ctx: &SessionContext) {
    let disk = &ctx.runtime_env().disk_manager;
    // Work that was told to stop takes a moment. The bound is there to end a hang.
    for _ in 0..3000 {
        if disk.spilling_progress().active_files_count == 0 {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    assert_eq!(
        (
            disk.used_disk_space(),
            disk.temp_dir_paths()[0].read_dir().unwrap().count()
        ),
        (0, 0)
    );
    pool_empties(ctx).await;
}

fn queries() -> [String; 6] {
    [
        format!("SELECT * FROM list_diff({X}, (SELECT k FROM {Y})) ORDER BY idx"),
        format!("SELECT count(*), sum(idx) FROM list_keep({X}, (SELECT k FROM {Y}))"),
        format!("SELECT count(*), sum(idx * l[1]) FROM list_diff({X}, {Y}, keys => ['k', 'g'])"),
        format!(
            "SELECT value, idx FROM list_keep({X}, (SELECT k FROM {Y}), repeats => 'count') ORDER BY idx LIMIT 40000"
        ),
        format!("SELECT * FROM graph_toposort({EDGES}) ORDER BY idx"),
        format!("SELECT count(*), sum(depth) FROM graph_closure({EDGES}, [5, 2990])"),
    ]
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_rows_as_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let ctx = limited(folder.path(), u64::MAX);
    for sql in queries() {
        assert!(
            rows(&ctx, &sql).await == rows(&context(2, 8192), &sql).await,
            "{sql}"
        );
        assert_is_clean(&ctx).await;
        let plan = rows(&ctx, &format!("EXPLAIN ANALYZE {sql}")).await.concat();
        let node = plan
            .lines()
            .find(|line| line.contains("function="))
            .unwrap();
        assert!(
            node.contains("spilled_bytes=") && !node.contains("spilled_bytes=0.0 B"),
            "{plan}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_limit_on_disk_is_obeyed() {
    let folder = tempfile::tempdir().unwrap();
    let ctx = limited(folder.path(), 3 << 20);
    for sql in queries() {
        let error = error(&ctx, &sql).await;
        assert!(
            error.contains("cannot spill to disk") && error.contains("max_temp_directory_size"),
            "{error}"
        );
        assert_is_clean(&ctx).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn files_are_private_and_go_with_a_query_that_is_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let ctx = limited(folder.path(), u64::MAX);
    let mut batches = ctx
        .sql(&queries()[0])
        .await
        .unwrap()
        .execute_stream()
        .await
        .unwrap();
    batches.next().await.unwrap().unwrap();
    let disk = &ctx.runtime_env().disk_manager;
    let files = Vec::from_iter(disk.temp_dir_paths()[0].read_dir().unwrap());
    assert!(disk.used_disk_space() > 0 && !files.is_empty());
    #[cfg(unix)]
    for file in files {
        let mode = std::os::unix::fs::PermissionsExt::mode(
            &file.unwrap().metadata().unwrap().permissions(),
        );
        assert_eq!(mode & 0o077, 0);
    }
    drop(batches);
    assert_is_clean(&ctx).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_spill_says_what_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    for (call, needs) in [
        (
            format!("graph_reduction({EDGES})"),
            "bytes of memory for each edge",
        ),
        (
            "graph_toposort((SELECT value, value + 1 FROM range(900000)))".to_owned(),
            "memory for each node",
        ),
    ] {
        let error = error(
            &limited(folder.path(), u64::MAX),
            &format!("SELECT count(*) FROM {call}"),
        )
        .await;
        assert!(
            error.starts_with("Resources exhausted") && error.contains(needs),
            "{error}"
        );
    }
}
